"""Component types, and the spec's Data Conversion Rules."""

from typing import Any, Final

import ml_dtypes
import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.values.halves import FLOAT, as_type
from hlsl_linalg.execute.values.numbers import DType, saturate
from hlsl_linalg.spec.components import COMPONENTS

_E4M3: Final = np.dtype(ml_dtypes.float8_e4m3fn)
_E4M3_MAX: Final = 448
_SPECIAL: Final = {"F8_E4M3FN": _E4M3, "F8_E5M2": ml_dtypes.float8_e5m2, "BFloat16": ml_dtypes.bfloat16}
STORED_AS: Final[dict[int, DType]] = {
    each.code: np.dtype(_SPECIAL.get(each.name) or f"{each.name[0].lower()}{each.bits // 8}") for each in COMPONENTS
}
"""By the component's code."""
_EXACT_BITS: Final = ((24, FLOAT), (53, np.dtype(np.float64)))


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


def _wide(dtype: DType) -> DType:
    return dtype if is_integer(dtype) or dtype.itemsize >= 4 else FLOAT


def held_as(component: int) -> DType:
    """In a Matrix, narrow floats are held in 32 bits: NumPy is slow at any arithmetic on them."""
    return _wide(STORED_AS[component])


def widened(values: Array) -> Array:
    result: Array = as_type(values, _wide(values.dtype))
    return result


def converted(values: Array, dtype: DType) -> Array:
    """To nearest, ties to even. Integers and E4M3FN saturate, and other floats overflow to infinity."""
    if values.dtype == dtype:
        return values
    values = widened(values)
    if is_integer(dtype):
        return np.asarray(saturate(values if is_integer(values.dtype) else np.rint(values), dtype))
    if is_integer(values.dtype) and dtype.itemsize < 4:
        values = values.astype(np.float64)
    return np.asarray(as_type(values.clip(-_E4M3_MAX, _E4M3_MAX) if dtype == _E4M3 else values, dtype))


def product(left: Array, right: Array, result: DType) -> Array:
    """In 32 bits, or in 64 if a component has as many. That of integers is exact, or else wraps in 64 bits."""
    if is_integer(left.dtype) and is_integer(right.dtype):
        bits = 8 * (left.itemsize + right.itemsize) + (left.shape[-1] - 1).bit_length()
        # Only floats are multiplied quickly.
        work: Any = next((dtype for exact, dtype in _EXACT_BITS if bits <= exact), np.int64)
        return np.asarray(_matmul(left.astype(work), right.astype(work)).astype(np.int64))
    work = np.float64 if max(left.itemsize, right.itemsize, result.itemsize) == 8 else np.float32
    return _matmul(left.astype(work, copy=False), right.astype(work, copy=False))


def _matmul(left: Array, right: Array) -> Array:
    result: Array = left * right if left.shape[-1] == 1 else left @ right
    return result


def total(products: Array, addend: Array | None, result: DType) -> Array:
    """The sum, rounded once. One of integers wraps if the result is an integer too."""
    if is_integer(products.dtype) and is_integer(result):
        return products.astype(result) if addend is None else products.astype(result) + addend
    if addend is not None:
        products = products + (
            addend.astype(products.dtype) if addend.itemsize < 4 and products.dtype == FLOAT else addend
        )
    return converted(products, result)
