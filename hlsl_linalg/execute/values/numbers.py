"""HLSL's scalar types, conversions and operators, on plain arrays."""

import operator
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.values.halves import FLOAT, HALF, as_type
from hlsl_linalg.execute.values.masks import some
from hlsl_linalg.spec.types import Enumeration, NumericMatrix, Scalar, Type, Vector

DType = np.dtype[Any]
Operator = Callable[[Any, Any], Any]
NUMERIC: Final = (Scalar, Enumeration, Vector, NumericMatrix)
BOOL: Final = np.dtype(bool)
UINT: Final = np.dtype(np.uint32)

_PLAIN: Final[dict[str, Operator]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
UNARY: Final[dict[str, Callable[[Any], Any]]] = {"-": operator.neg, "~": operator.invert, "!": np.logical_not}


def dtype_of(type: Type, native_16bit: bool) -> DType:
    """Of a scalar, or of the components of a vector or numeric matrix."""
    scalar = type.element if isinstance(type, (Vector, NumericMatrix)) else type
    scalar = scalar.underlying if isinstance(scalar, Enumeration) else scalar
    assert isinstance(scalar, Scalar)
    if scalar.kind == "bool":
        return BOOL
    return np.dtype(f"{scalar.kind}{32 if scalar.bits == 16 and not native_16bit else scalar.bits}")


def saturate(values: Any, dtype: DType) -> Any:
    """The nearest integers of a type to whole numbers. NaN gives 0."""
    limits = np.iinfo(dtype)
    if values.dtype.kind != "f":
        own = np.iinfo(values.dtype)
        return np.minimum(np.maximum(values, max(limits.min, own.min)), min(limits.max, own.max)).astype(dtype)
    wide = values.astype(np.float64)
    inside = np.where(wide == wide, np.maximum(wide, limits.min), 0).astype(dtype)
    return np.where(wide >= limits.max, dtype.type(limits.max), inside)[()]


def cast(values: Any, dtype: DType) -> Any:
    """Integers wrap. A float becomes an integer as in Direct3D: towards zero, and saturating."""
    if values.dtype.kind == "f" and dtype.kind in "iu":
        return saturate(values, dtype)
    return as_type(values, dtype)


def to_bit_field(values: Any, width: int) -> Any:
    if values.dtype == BOOL:
        return values
    spare = 8 * values.dtype.itemsize - width
    return values << spare >> spare


def binary(symbol: str, dtype: DType) -> Operator:
    if dtype == HALF and symbol in "+-*/":
        # 32 bits are enough for the second rounding to give what one would.
        wide = binary(symbol, FLOAT)
        return lambda left, right: as_type(wide(as_type(left, FLOAT), as_type(right, FLOAT)), HALF)
    if symbol in _PLAIN:
        return _PLAIN[symbol]
    if dtype.kind == "f":
        return operator.truediv if symbol == "/" else np.fmod
    last_bit = dtype.type(8 * dtype.itemsize - 1)
    if symbol == "<<":
        return lambda left, right: left << (right & last_bit)
    if symbol == ">>":
        return lambda left, right: left >> (right & last_bit)
    divide = _quotient if symbol == "/" else _remainder
    all_bits = ~dtype.type(0)

    def division(left: Any, right: Any) -> Any:
        """Direct3D sets every bit where the divisor is 0."""
        if right.ndim == 0 and right:
            return divide(left, right)
        is_zero = right == 0
        return np.where(is_zero, all_bits, divide(left, right))[()] if some(is_zero) else divide(left, right)

    return division


def _quotient(left: Any, right: Any) -> Any:
    quotient = left // right
    if left.dtype.kind == "u":
        return quotient
    return quotient + ((quotient < 0) & (quotient * right != left))


def _remainder(left: Any, right: Any) -> Any:
    # NumPy has vector instructions for a quotient, but none for a remainder.
    return left - _quotient(left, right) * right
