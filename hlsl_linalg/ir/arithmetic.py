"""HLSL's operators and conversions on concrete scalars."""

import math
import operator
import struct
from collections.abc import Callable
from typing import Final

from hlsl_linalg.spec.types import HALF, Scalar

Number = int | float

COMPARISONS: Final[dict[str, Callable[[Number, Number], bool]]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def convert(value: Number, type: Scalar) -> Number:
    if type.is_float:
        if type.bits == 64:
            return float(value)
        form = "e" if type is HALF else "f"
        try:
            return float(struct.unpack(form, struct.pack(form, float(value)))[0])
        except OverflowError:
            return math.copysign(math.inf, value)
    if isinstance(value, int):
        return value if type.least <= value <= type.greatest else type.wrap(value)
    if type.kind == "bool":
        return int(value != 0)
    return type.wrap(int(value)) if math.isfinite(value) else 0


def unary(symbol: str, value: Number, type: Scalar) -> Number:
    if symbol == "!":
        return int(not value)
    return convert(-value if symbol == "-" else ~int(value), type)


def binary(symbol: str, left: Number, right: Number, type: Scalar) -> Number | None:
    """`type` is that of the operands. None where the result is undefined."""
    if symbol in COMPARISONS:
        return int(COMPARISONS[symbol](left, right))
    if symbol == "+":
        return convert(left + right, type)
    if symbol == "*":
        return convert(left * right, type)
    if symbol == "-":
        return convert(left - right, type)
    if symbol in ("/", "%") and not right:
        return None
    if type.is_float:
        if symbol == "/":
            return convert(left / right, type)
        return convert(math.fmod(left, right), type) if symbol == "%" and math.isfinite(left) else None
    return type.wrap(_integer_operation(symbol, int(left), int(right), type.bits))


def _integer_operation(symbol: str, left: int, right: int, bits: int) -> int:
    if symbol == "<<":
        return left << (right & (bits - 1))
    if symbol == ">>":
        return left >> (right & (bits - 1))
    if symbol == "&":
        return left & right
    if symbol == "|":
        return left | right
    if symbol == "^":
        return left ^ right
    quotient = abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)
    return quotient if symbol == "/" else left - quotient * right


def bits_of(value: Number, type: Scalar) -> int:
    """The pattern of an integer, or of a float in 32 bits."""
    if type.is_float:
        return int.from_bytes(struct.pack("<f", value), "little")
    return int(value) & ((1 << type.bits) - 1)


def float_of(bits: int) -> float:
    return float(struct.unpack("<f", (bits & 0xFFFFFFFF).to_bytes(4, "little"))[0])
