"""Conversions between 16 and 32-bit floats. NumPy's own take 4 to 30 ns for each element, and these about 1."""

from functools import cache
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array

HALF: Final = np.dtype(np.float16)
FLOAT: Final = np.dtype(np.float32)
_FEW: Final = 2048
"""For fewer elements, one slow pass beats several quick ones."""


@cache
def _every_half() -> Array:
    return np.arange(1 << 16, dtype=np.uint16).view(HALF).astype(FLOAT)


def as_type(values: Any, dtype: np.dtype[Any]) -> Any:
    """`values.astype(dtype, copy=False)`."""
    if values.size >= _FEW:
        if values.dtype == HALF and dtype == FLOAT:
            return _every_half().take(values.view(np.uint16), mode="wrap")
        if values.dtype == FLOAT and dtype == HALF:
            return _to_half(values)
    return values.astype(dtype, copy=False)


def _to_half(values: Array) -> Array:
    """Adding a power of two that is 13 bits larger rounds the value, and leaves its mantissa in the low bits."""
    bits = values.view(np.uint32)
    power = bits & 0x7F800000
    if power.max() > 142 << 23:
        return values.astype(HALF)
    np.maximum(power, 113 << 23, out=power)
    power += 13 << 23
    result = np.abs(values)
    result += power.view(FLOAT)
    half = result.view(np.uint32)
    half -= power
    power >>= 13
    half += power
    half -= 126 << 10
    np.right_shift(bits, 16, out=power)
    power &= 0x8000
    half |= power
    return half.astype(np.uint16).view(HALF)
