"""Taint says where a suspect value came from: unwritten memory, or the operation that made an infinity or NaN.

It is the number of an origin, and 0 for a sound value. Of two the greater prevails, so poison has the upper half.
"""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.values.masks import expand, some, with_axes

Value = Any
"""An array or NumPy scalar, plain or `Tainted`; a tuple for an array or struct; or a `Fragment`. It never changes."""

TAINT: Final = np.dtype(np.uint16)
POISON: Final = 0x8000
"""The first origin that is poison."""
GAP: Final = 0xFFFD
"""Only in memory: a byte between the rows of an input."""
UNWRITTEN: Final = 0xFFFE
"""Only in memory: a byte that nothing has written."""
UNASSIGNED: Final = 0xFFFF
"""An element of a Matrix that has no value yet."""


class Tainted:
    """Two arrays of one shape."""

    __slots__ = ("data", "taint")

    def __init__(self, data: Array, taint: Array) -> None:
        self.data = data
        self.taint = taint


def tainted(data: Any, taint: Any) -> Value:
    if not some(taint):
        return data
    data = with_axes(data)
    shape = np.broadcast(data, taint).shape
    return Tainted(expand(data, shape), expand(np.asarray(taint, TAINT), shape))


def data_of(value: Value) -> Any:
    return value.data if type(value) is Tainted else value


def taint_of(value: Value) -> Any:
    return value.taint if type(value) is Tainted else np.zeros(value.shape, TAINT)


def moved(function: Callable[..., Any], *values: Value) -> Value:
    """The result of a function that only rearranges values. Their taint moves with them."""
    for value in values:
        if type(value) is Tainted:
            return tainted(function(*map(data_of, values)), function(*map(taint_of, values)))
    return function(*values)


def regrouped(value: Value, dtype: np.dtype[Any]) -> Value:
    """The bytes along the last axis, as another type."""
    data = np.ascontiguousarray(data_of(value))
    if type(value) is not Tainted:
        return data.view(dtype)
    return tainted(data.view(dtype), by_element(value.taint.repeat(data.itemsize, -1), dtype.itemsize))


def by_element(taint: Array, size: int) -> Array:
    """From the taint of each byte along the last axis."""
    result: Array = taint[..., ::size]
    for byte in range(1, size):
        result = np.maximum(result, taint[..., byte::size])
    return result
