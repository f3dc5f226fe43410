"""HLSL's operators, conversions and built-in functions on concrete scalars."""

import math
import operator
import struct
from collections.abc import Callable, Sequence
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

_FLOAT_FUNCTIONS: Final[dict[str, Callable[..., Number]]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": round,
    "sqrt": math.sqrt,
    "rsqrt": lambda x: 1 / math.sqrt(x),
    "rcp": lambda x: 1 / x,
    "exp": math.exp,
    "exp2": math.exp2,
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
    "sin": math.sin,
    "cos": math.cos,
    "pow": math.pow,
    "fmod": math.fmod,
    "frac": lambda x: x - math.floor(x),
    "saturate": lambda x: min(max(x, 0.0), 1.0),
    "step": lambda edge, x: x >= edge,
    "lerp": lambda a, b, t: a + (b - a) * t,
    "ldexp": lambda x, power: x * math.exp2(power),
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
        return type.wrap(value)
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


def intrinsic(name: str, values: Sequence[Number], type: Scalar) -> Number | None:
    """One component of a built-in function whose arguments have `type`. None if it is not one that folds."""
    if not values:
        return None
    first = values[0]
    if name in ("min", "max"):
        return min(values) if name == "min" else max(values)
    if name == "clamp" and len(values) == 3:
        return min(max(first, values[1]), values[2])
    if name == "mad" and len(values) == 3:
        return convert(first * values[1] + values[2], type)
    if name == "abs":
        return convert(abs(first), type)
    if name == "sign":
        return int(first > 0) - int(first < 0)
    if name in ("and", "all"):
        return int(all(values))
    if name in ("or", "any"):
        return int(any(values))
    if name in ("asuint", "asint", "asfloat") and len(values) == 1:
        return _reinterpret(name, first, type)
    if not type.is_float:
        return _bit_function(name, int(first), 32 if type.literal else type.bits)
    try:
        return convert(_FLOAT_FUNCTIONS[name](*values), type) if name in _FLOAT_FUNCTIONS else None
    except (ArithmeticError, ValueError, TypeError):
        return None


def _reinterpret(name: str, value: Number, type: Scalar) -> Number:
    raw = struct.pack("f", value) if type.is_float else struct.pack("I", int(value) & 0xFFFFFFFF)
    result: Number = struct.unpack({"asuint": "I", "asint": "i", "asfloat": "f"}[name], raw)[0]
    return result


def _bit_function(name: str, value: int, bits: int) -> int | None:
    pattern = value & ((1 << bits) - 1)
    if name == "countbits":
        return pattern.bit_count()
    if name == "firstbithigh":
        return ((~value if value < 0 else value).bit_length() - 1) & 0xFFFFFFFF
    if name == "firstbitlow":
        return ((pattern & -pattern).bit_length() - 1) & 0xFFFFFFFF
    if name == "reversebits":
        return int(f"{pattern:0{bits}b}"[::-1], 2)
    return None
