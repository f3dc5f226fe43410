"""A contract's functions on arrays. Each pays for its result, and for its work, before NumPy is called."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import partial
from math import prod
from typing import Any, Final

import numpy as np

from hlsl_linalg.contracts.arrays.elements import DTYPES, Array, is_integer, rounded, widened
from hlsl_linalg.contracts.scalars import OPERATORS
from hlsl_linalg.execute.linalg.layouts import to_layout

_LEAST_CHARGE: Final = 256
"""What a call of NumPy costs, however small its arrays."""
_FLOAT_PRODUCTS: Final = 256
_OTHER_PRODUCTS: Final = 8
"""So many multiplications count as one element: where BLAS does them, and where it does not."""
_MOST_OPERANDS: Final = 16
_PADDINGS: Final = ("constant", "edge", "reflect", "symmetric", "wrap")


class ExhaustedError(Exception):
    """The allowance is used up."""


class Allowance:
    """Bounds time and memory together, by counting every element that is made, though it may since have been freed."""

    def __init__(self, memory: int) -> None:
        self.memory = memory
        self.spent = 0

    def charge(self, shape: Iterable[int]) -> None:
        # An empty array may have a huge axis, which a later call would fill.
        count = max(prod([max(int(size), 1) for size in shape]), _LEAST_CHARGE)
        if (self.spent + count) * 8 > self.memory:
            raise ExhaustedError
        self.spent += count

    def stored(self, value: Any) -> Array:
        """An array, of whatever type it has."""
        if isinstance(value, tuple):
            if all([isinstance(each, int | float) for each in value]):
                self.charge([len(value)])
                return _numeric(np.array(value))
            return _join(np.stack, self, value, 0)
        if isinstance(value, int | float | np.ndarray | np.generic):
            return _numeric(np.asarray(value))
        raise TypeError("this needs a number or an array")

    def array(self, value: Any) -> Array:
        found = self.stored(value)
        if found.itemsize < 8:
            self.charge(found.shape)
        return widened(found)

    def number(self, value: Any) -> Array:
        """For arithmetic, in which a truth value is 0 or 1."""
        found = self.array(value)
        return found.astype(np.int64) if found.dtype == np.bool_ else found


def _numeric(array: Array) -> Array:
    if array.dtype == object:
        raise TypeError("these numbers have no common type")
    return array


def _integers(value: Any, depth: int = 1) -> Any:
    """An axis, a shape or widths: None, an integer, or tuples of them."""
    if isinstance(value, tuple) and depth:
        return tuple([_integers(each, depth - 1) for each in value])
    return None if value is None else operator.index(value)


def _elementwise(function: Callable[..., Any], takes_truths: bool, allowance: Allowance, *values: Any) -> Any:
    widen = allowance.array if takes_truths else allowance.number
    # A plain number takes the type of the array beside it, so that a `u64` stays one.
    operands = [each if each is None or type(each) in (int, float) else widen(each) for each in values]
    allowance.charge(_broadcast([np.shape(each) for each in operands]))
    is_plain = not any([isinstance(each, np.ndarray) for each in operands])
    return function(np.asarray(operands[0]) if is_plain else operands[0], *operands[1:])


def _broadcast(shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(f"the shapes {' and '.join([str(list(s)) for s in shapes if s])} do not broadcast") from None


def _reduce(function: Callable[..., Any], allowance: Allowance, a: Any, axis: Any, keepdims: Any) -> Any:
    array = allowance.number(a)
    allowance.charge(array.shape)
    return function(array, axis=_integers(axis), keepdims=bool(keepdims))


def _softmax(allowance: Allowance, x: Any, axis: Any) -> Any:
    array, axis = allowance.number(x), _integers(axis)
    allowance.charge([3, *array.shape])
    powers = np.exp(array - array.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def _products(function: Callable[..., Any], allowance: Allowance, arrays: list[Array], count: int) -> Any:
    """A sum of `count` products in all. Integers go through floats where that is exact, which is far quicker."""
    is_integral = all([is_integer(each.dtype) for each in arrays])
    for each in arrays:
        allowance.charge(each.shape)
    largest = [max(int(each.max(initial=1)), -int(each.min(initial=0))) for each in arrays] if is_integral else [0]
    is_exact = count * prod(largest) < 1 << 53
    allowance.charge([count // (_FLOAT_PRODUCTS if is_exact and len(arrays) == 2 else _OTHER_PRODUCTS)])
    if is_integral and is_exact:
        return np.asarray(function(*[each.astype(np.float64) for each in arrays])).astype(np.int64)
    return function(*arrays)


def _matmul(allowance: Allowance, left: Any, right: Any) -> Any:
    a, b = allowance.number(left), allowance.number(right)
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-min(2, b.ndim)]:
        raise ValueError(f"the shapes {list(a.shape)} and {list(b.shape)} cannot be multiplied")
    shape = (*_broadcast([a.shape[:-2], b.shape[:-2]]), *a.shape[-2:-1], *b.shape[-1:][: b.ndim - 1])
    allowance.charge(shape)
    return _products(np.matmul, allowance, [a, b], prod(shape) * a.shape[-1])


def _einsum(allowance: Allowance, subscripts: str, *operands: Any) -> Any:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    is_well_formed = all([re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term) for term in (*terms, output)])
    if not is_well_formed or len(terms) != len(operands) or len(terms) > _MOST_OPERANDS:
        raise ValueError(f"`einsum` needs letters for each of its arrays, and takes at most {_MOST_OPERANDS}")
    arrays = [allowance.number(each) for each in operands]
    sizes: dict[str, int] = {}
    batches = []
    for term, array in zip(terms, arrays, strict=True):
        before, ellipsis, after = term.partition("...")
        rest = array.ndim - len(before + after)
        if rest < 0 or (rest and not ellipsis):
            raise ValueError(f"`{term}` does not fit the shape {list(array.shape)}")
        batches.append(array.shape[len(before) : len(before) + rest])
        for letter, size in zip(
            before + after, array.shape[: len(before)] + array.shape[len(before) + rest :], strict=True
        ):
            if size != 1 and sizes.get(letter, 1) not in (1, size):
                raise ValueError(f"`{letter}` is {sizes[letter]} long in one place and {size} in another")
            sizes[letter] = max(sizes.get(letter, 1), size)
    batch = _broadcast(batches)
    kept = output if arrow else [letter for letter in sizes if inputs.count(letter) == 1]
    allowance.charge([*batch, *[sizes.get(letter, 1) for letter in kept]])
    # The greedy order makes no intermediate larger than the operands or the result.
    contract = partial(np.einsum, inputs + arrow + output, optimize="greedy")
    return _products(contract, allowance, arrays, prod([*batch, *sizes.values()]))


def _join(function: Callable[..., Any], allowance: Allowance, parts: Any, axis: Any) -> Array:
    if not isinstance(parts, tuple):
        raise TypeError("the arrays to join go in one tuple, as in `stack((A, B), axis=1)`")
    arrays = [allowance.array(each) for each in parts]
    for each in arrays:
        allowance.charge(each.shape)
    return np.asarray(function(arrays, axis=_integers(axis, 0)))


def _reshape(allowance: Allowance, a: Any, shape: Any) -> Array:
    array = allowance.stored(a)
    allowance.charge(array.shape)
    return array.reshape(_integers(shape))


def _repeat(allowance: Allowance, a: Any, repeats: Any, axis: Any) -> Array:
    array, counts = allowance.array(a), allowance.number(repeats)
    if not is_integer(counts.dtype):
        raise TypeError("`repeat` takes integer counts")
    allowance.charge([*array.shape, counts.max(initial=1)])
    return np.repeat(array, counts, _integers(axis, 0))


def _pad(allowance: Allowance, a: Any, pad_width: Any, mode: Any, constant_values: Any) -> Any:
    array, given = allowance.array(a), np.array(_integers(pad_width, 2))
    if not isinstance(mode, str) or mode not in _PADDINGS:
        raise ValueError(f"the modes of `pad` are {', '.join(_PADDINGS)}")
    if given.shape not in [(), (1,), (2,), (1, 1), (1, 2), (array.ndim, 1), (array.ndim, 2)]:
        raise ValueError(f"the shape {list(array.shape)} needs {array.ndim} pairs of widths")
    widths = np.broadcast_to(given, (array.ndim, 2)).tolist()
    allowance.charge([size + before + after for size, (before, after) in zip(array.shape, widths, strict=True)])
    if mode != "constant":
        return np.pad(array, widths, mode)  # type: ignore[call-overload]
    return np.pad(array, widths, constant_values=allowance.array(constant_values))


def _arange(allowance: Allowance, *values: Any) -> Array:
    numbers: list[Any] = [None if each is None else allowance.number(each).item() for each in values]
    start, stop, step = numbers
    start, stop = (0, start) if stop is None else (start, stop)
    allowance.charge([(stop - start) // step + 1])
    return widened(_numeric(np.arange(start, stop, step)))


def _astype(allowance: Allowance, x: Any, type: str) -> Array:
    array = allowance.array(x)
    allowance.charge(array.shape)
    return rounded(array, DTYPES[type])


def _view(allowance: Allowance, buffer: Any, type: str) -> Array:
    array = allowance.stored(buffer)
    allowance.charge(array.shape)
    array = np.ascontiguousarray(array)
    if array.shape[-1] * array.itemsize % DTYPES[type].itemsize:
        raise ValueError(
            f"the last axis has {array.shape[-1] * array.itemsize} bytes, which is no whole number of `{type}`"
        )
    return array.view(np.uint8).view(DTYPES[type])


def _to_layout(allowance: Allowance, matrix: Any, layout: str) -> Array:
    array = allowance.array(matrix)
    if array.ndim != 2:
        raise ValueError(f"`to_layout` takes a matrix, not the shape {list(array.shape)}")
    allowance.charge([16, *array.shape])
    return to_layout(array, layout)


def subscript(allowance: Allowance, base: Any, index: Any) -> Any:
    array = allowance.stored(base)
    parts = [_index_part(allowance, each) for each in (index if isinstance(index, tuple) else (index,))]
    picks = [each for each in parts if isinstance(each, np.ndarray)]
    if picks:
        rest = array[tuple([slice(0, 1) if isinstance(each, np.ndarray) else each for each in parts])]
        allowance.charge([*rest.shape, *_broadcast([each.shape for each in picks])])
    return array[tuple(parts)]


def _index_part(allowance: Allowance, part: Any) -> Any:
    if isinstance(part, slice):
        return slice(*_integers((part.start, part.stop, part.step)))
    if part is None or part is ...:
        return part
    found = allowance.array(part)
    if found.dtype.kind not in "iu":
        raise TypeError("an index must be an integer, or an array of integers")
    return found if found.ndim else int(found)


_ON_TRUTHS: Final[dict[str, Callable[..., Any]]] = {
    **{op: OPERATORS[op] for op in "& | ^ ~".split()},
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "where": np.where,
    "if": np.where,
}
_ON_NUMBERS: Final = OPERATORS | {
    name: getattr(np, name) for name in "maximum minimum clip exp log sqrt tanh sin cos".split()
}
_REDUCTIONS: Final[dict[str, Callable[..., Any]]] = {
    "sum": np.sum,
    "mean": np.mean,
    "amax": np.max,
    "max": np.max,
    "min": np.min,
}

FUNCTIONS: Final[dict[str, Callable[..., Any]]] = {
    **{name: partial(_elementwise, function, False) for name, function in _ON_NUMBERS.items()},
    **{name: partial(_elementwise, function, True) for name, function in _ON_TRUTHS.items()},
    **{name: partial(_reduce, function) for name, function in _REDUCTIONS.items()},
    "@": _matmul,
    "einsum": _einsum,
    "softmax": _softmax,
    "concatenate": partial(_join, np.concatenate),
    "stack": partial(_join, np.stack),
    "reshape": _reshape,
    "transpose": lambda allowance, a, axes: allowance.stored(a).transpose(_integers(axes)),
    "repeat": _repeat,
    "pad": _pad,
    "arange": _arange,
    "astype": _astype,
    "view": _view,
    "to_layout": _to_layout,
    "index": subscript,
    "slice": lambda _, *parts: slice(*parts),
    "tuple": lambda _, *parts: parts,
}
"""Each takes the allowance, and then a node's operands."""
