"""Sets of threads, and arrays over them. `convention.py` describes the axes.

A scalar that is the same in every thread may also be a NumPy scalar, which is ten times as quick to compute with.
"""

from collections.abc import Iterator
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array

Mask = Any
"""`True` for every thread, `False` for none, or an array of `bool` with some of each."""

ONE: Final = (1, 1, 1, 1, 1)
SCOPE_AXES: Final[tuple[tuple[int, ...], ...]] = ((), (-1,), (-2, -1))
"""By matrix scope, the axes of the threads that act together."""


def with_axes(value: Any) -> Array:
    """A scalar with its five thread axes."""
    array: Array = value if value.ndim else np.array(value, ndmin=5)
    return array


def expand(array: Any, shape: tuple[int, ...]) -> Array:
    """`np.broadcast_to`, but contiguous, and far quicker for small arrays."""
    if array.shape == shape:
        return np.ascontiguousarray(array)
    result = np.empty(shape, array.dtype)
    result[...] = array
    return result


def compact(array: Array) -> Array:
    """A scalar without the axes along which it turns out not to vary, as a component of a vector may have."""
    for axis, length in enumerate(array.shape):
        before = (slice(None),) * axis
        if length > 1 and array[0, 0, 0, 0, 0] == array[(*(0,) * axis, 1, *(0,) * (4 - axis))]:
            first = array[(*before, slice(1))]
            array = array if some(array != first) else first
    return array


def some(condition: Any) -> bool:
    return bool(np.count_nonzero(condition))


def narrow(mask: Mask, condition: Any) -> Mask:
    """The threads of `mask` that meet the condition: the very same object if they all do."""
    if not isinstance(condition, np.ndarray):
        return mask if condition else False
    count = np.count_nonzero(condition)
    if count == condition.size:
        return mask
    if not count or mask is False:
        return False
    if mask is True:
        return condition
    both = mask & condition
    count = np.count_nonzero(both)
    if not count:
        return False
    return mask if count * mask.size == np.count_nonzero(mask) * both.size else both


def without(mask: Mask, other: Mask) -> Mask:
    return narrow(mask, np.logical_not(other))


def union(mask: Mask, other: Mask) -> Mask:
    if mask is False or other is False:
        return other if mask is False else mask
    return narrow(True, mask | other)


def by_scope(mask: Mask, scope: int) -> Mask:
    """The waves or groups that have a thread in the mask."""
    return narrow(True, mask.any(SCOPE_AXES[scope], keepdims=True)) if scope and isinstance(mask, np.ndarray) else mask


def first_active(value: Array, mask: Mask, scope: int) -> Array:
    """For each wave or group, the value of its first thread in the mask."""
    lead = value.shape[: -len(SCOPE_AXES[scope])]
    if value.shape[len(lead) :] == ONE[len(lead) :]:
        return value
    if mask is True:
        return value.reshape(*lead, -1)[..., 0].reshape(lead + ONE[len(lead) :])
    shape = np.broadcast(value, mask).shape
    lead = shape[: len(lead)]
    first = expand(mask, shape).reshape(*lead, -1).argmax(-1, keepdims=True)
    return np.take_along_axis(expand(value, shape).reshape(*lead, -1), first, -1).reshape(lead + ONE[len(lead) :])


def select(array: Any, mask: Mask, shape: tuple[int, ...]) -> Array:
    """The entries of the threads in the mask, in order of thread."""
    whole = expand(array, shape)
    return whole.reshape(-1) if mask is True else whole[expand(mask, shape)]


def partition(value: Any, mask: Mask) -> Iterator[tuple[int, Mask]]:
    """Each integer that some thread of the mask holds, with those threads."""
    if value.size == 1:
        yield value.item(), mask
        return
    for each in np.unique(select(value, mask, np.broadcast(value, mask).shape)):
        yield int(each), narrow(mask, value == each)
