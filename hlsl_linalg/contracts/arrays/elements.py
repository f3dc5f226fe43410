"""The types that a buffer's elements may have."""

from math import ceil, floor
from typing import Any, Final

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from hlsl_linalg.contracts.nodes import ELEMENT_TYPES

Array = NDArray[Any]

DTYPES: Final = {word: np.dtype(getattr(ml_dtypes, name, name)) for word, name in ELEMENT_TYPES.items()}
_ONE_IN: Final = 6
float_info: Final[Any] = ml_dtypes.finfo


def is_integer(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iub"


def is_narrow(dtype: np.dtype[Any]) -> bool:
    """A float of 16 bits or fewer."""
    return dtype.itemsize < 4 and not is_integer(dtype)


def spelled(array: Array) -> str:
    word = next((word for word, dtype in DTYPES.items() if dtype == array.dtype), str(array.dtype))
    return f"{word}[{','.join(map(str, array.shape))}]"


def widened(array: Array) -> Array:
    """In 64 bits. Truth values stay as they are."""
    if array.dtype in (np.bool_, np.uint64):
        return array
    # A kernel may write the bits of a signalling NaN.
    with np.errstate(invalid="ignore"):
        return array.astype(np.int64 if is_integer(array.dtype) else np.float64, copy=False)


def rounded(array: Array, dtype: np.dtype[Any]) -> Array:
    """To nearest even. As in linalg, a float saturates in an integer type, and in E4M3FN, which has no infinity."""
    with np.errstate(all="ignore"):
        if is_integer(dtype) and not is_integer(array.dtype):
            limits = np.iinfo(dtype)
            inside = np.rint(np.nan_to_num(array)).clip(limits.min, np.nextafter(float(limits.max + 1), 0))
            return np.asarray(inside.astype(dtype))
        if dtype == DTYPES["e4m3"]:
            largest = float(float_info(dtype).max)
            return np.asarray(np.clip(array.astype(np.float64), -largest, largest).astype(dtype))
        return array.astype(dtype)


def usable_bounds(dtype: np.dtype[Any], low: float, high: float) -> tuple[float, float] | None:
    """None unless the type holds values from one to the other."""
    if not -1e300 < low <= high < 1e300:
        return None
    if is_integer(dtype):
        low, high = ceil(low), floor(high)
        return (low, high) if np.iinfo(dtype).min <= low <= high <= np.iinfo(dtype).max else None
    return (low, high) if max(-low, high) <= float(float_info(dtype).max) else None


def drawn(dtype: np.dtype[Any], shape: tuple[int, ...], seed: int, name: str, bounds: Any = None) -> Array:
    """Random data, the same for the same arguments. Without bounds, floats lie in -1..1 and integers span the type."""
    generator = np.random.default_rng([seed % (1 << 64), *name.encode()])
    if is_integer(dtype):
        low, high = bounds or (np.iinfo(dtype).min, np.iinfo(dtype).max)
        data = np.asarray(generator.integers(low, high, shape, dtype, endpoint=True))
        if bounds and dtype.itemsize >= 4:
            # These are mostly indices and lengths, which go wrong at their ends.
            throws = generator.integers(_ONE_IN, size=shape)
            data[throws == 0], data[throws == 1] = low, high
        return data
    low, high = bounds or (-1, 1)
    data = rounded(generator.uniform(low, high, shape), dtype)
    if bounds:
        # Rounding may carry a value past a bound that the type cannot hold.
        wide = widened(data)
        inside = (low <= wide) & (wide <= high)
        if inside.any():
            data[~inside] = data.flat[inside.argmax()]
        else:
            data[...] = rounded(np.array((low + high) / 2), dtype)
    return data
