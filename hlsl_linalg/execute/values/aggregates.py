"""Taking values apart and putting them together, where each thread may want another part."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.values.fragments import Fragment, merge_fragments
from hlsl_linalg.execute.values.masks import ONE, Mask, partition, with_axes
from hlsl_linalg.execute.values.taint import Tainted, Value, data_of, moved

Subscript = Any
"""An `int` if all threads agree, or else an array. It is -1 where it is out of bounds: nothing is written there."""


def merge(mask: Mask, new: Value, old: Value) -> Value:
    """`new` in the threads of the mask, and `old`, if there is one, in the others."""
    if mask is True or old is None or new is old:
        return new
    if type(new) is tuple:
        return tuple([merge(mask, yes, no) for yes, no in zip(new, old, strict=True)])
    if type(new) is Fragment:
        return merge_fragments(mask, new, old)
    if type(new) is Tainted or type(old) is Tainted:
        return moved(lambda yes, no: np.where(mask, yes, no), new, old)
    return np.where(mask, new, old)


def _stack(*scalars: Any) -> Array:
    shape = tuple(map(max, ONE, ONE, *{each.shape for each in scalars if each.ndim}))
    result = np.empty((len(scalars), *shape), scalars[0].dtype)
    for index, each in enumerate(scalars):
        result[index] = each
    return result


def stack(scalars: Sequence[Value]) -> Value:
    """A vector."""
    return moved(_stack, *scalars)


def splat(scalar: Value, length: int) -> Value:
    return moved(lambda each: with_axes(each)[None].repeat(length, 0), scalar)


def _component(vector: Array, index: Subscript) -> Any:
    if not isinstance(index, int):
        return np.take_along_axis(vector, index[None], 0)[0]
    return vector[index, 0, 0, 0, 0, 0] if vector.size == len(vector) else vector[index]


def component(vector: Value, index: Subscript) -> Value:
    if type(vector) is Tainted:
        return moved(lambda each: _component(each, index), vector)
    return _component(vector, index)


def components(vector: Value, indices: Sequence[Subscript]) -> Value:
    if all([isinstance(index, int) for index in indices]):
        return moved(lambda each: each.take(indices, 0), vector)
    return stack([component(vector, index) for index in indices])


def with_component(vector: Value, index: Subscript, scalar: Value) -> Value:
    if not isinstance(index, int):
        return merge(np.arange(len(data_of(vector))).reshape(-1, *ONE) == index, scalar, vector)

    def replaced(whole: Array, part: Any) -> Array:
        result = np.empty(np.broadcast(whole, part).shape, whole.dtype)
        result[...] = whole
        result[index] = part
        return result

    return moved(replaced, vector, scalar) if index >= 0 else vector


def element(array: tuple[Value, ...], index: Subscript, active: Mask) -> Value:
    if isinstance(index, int):
        return array[index]
    if all([isinstance(each, np.generic) for each in array]):
        return np.array(array)[index]
    result = None
    for position, threads in partition(index, active):
        result = merge(threads, array[position], result)
    return result


def with_element(array: tuple[Value, ...], index: Subscript, value: Value, active: Mask) -> tuple[Value, ...]:
    result = list(array)
    for position, threads in [(index, True)] if isinstance(index, int) else partition(index, active):
        if position >= 0:
            result[position] = merge(threads, value, array[position])
    return tuple(result)


def flatten(value: Value) -> list[Value]:
    """The scalars, resources and matrices in a value, in the order of an initialiser list."""
    if type(value) is tuple:
        return [leaf for part in value for leaf in flatten(part)]
    if type(value) is Fragment or data_of(value).ndim <= len(ONE):
        return [value]
    return [component(value, index) for index in range(len(data_of(value)))]
