"""The types of HLSL's literals and arithmetic, and what an implicit conversion costs."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from operator import attrgetter
from typing import Final

from hlsl_linalg.ir import arithmetic
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.ir.tree import Expression
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Enumeration, NumericMatrix, Scalar, Type, Vector
from hlsl_linalg.syntax.lexing import character_code

MIN10FLOAT: Final = Scalar("min10float", "float", 16)
MIN12INT: Final = Scalar("min12int", "int", 16)

type_of: Final[Callable[[Expression], Type]] = attrgetter("type")

_MINIMUM_PRECISION: Final = (MIN10FLOAT, MIN12INT, types.MIN16FLOAT, types.MIN16INT, types.MIN16UINT)
_RANKS: Final = {MIN10FLOAT: 10, MIN12INT: 12, types.MIN16FLOAT: 15, types.WIDE_HALF: 31}
"""Of the types that promote to another of as many bits."""
_INTEGERS: Final = {
    (type.bits, type.is_signed): type
    for type in (types.INT16, types.UINT16, types.INT, types.UINT, types.INT64, types.UINT64)
}
_RADIXES: Final = ("0x", "0123456789abcdef"), ("0b", "01"), ("", "0123456789")


@cache
def literal_reader(native_16bit: bool, is_like_c: bool) -> Callable[[str], tuple[Scalar, int | float] | None]:
    return lru_cache(maxsize=4096)(partial(_literal, native_16bit, is_like_c))


def _literal(native_16bit: bool, is_like_c: bool, text: str) -> tuple[Scalar, int | float] | None:
    """The type and value of a number, character or boolean; None if it is malformed.

    From HLSL 202x on literals are like C's: one without a suffix no longer adapts to its surroundings.
    """
    if text in ("true", "false"):
        return types.BOOL, int(text == "true")
    if text.startswith("'"):
        code = character_code(text)
        return None if code is None else (types.INT, code)
    lowered = text.lower().replace("1.#inf", "1e999")
    try:
        digits = lowered.rstrip("ul")
        if _is_integer(digits):
            return _integer_literal(digits, lowered[len(digits) :], is_like_c)
        half = types.HALF if native_16bit else types.WIDE_HALF
        type = {"h": half, "f": types.FLOAT, "l": types.DOUBLE}.get(lowered[-1], types.LITERAL_FLOAT)
        digits = lowered if type.literal else lowered[:-1]
        type = types.FLOAT if type.literal and is_like_c else type
        return type, arithmetic.convert(float.fromhex(digits) if "p" in digits else float(digits), type)
    except (ValueError, OverflowError):
        return None


def _is_integer(digits: str) -> bool:
    prefix, allowed = next(each for each in _RADIXES if digits.startswith(each[0]))
    return digits != prefix and not digits[len(prefix) :].strip(allowed)


def _integer_literal(digits: str, suffix: str, is_like_c: bool) -> tuple[Scalar, int]:
    value = int(digits, 8 if digits.startswith("0") and digits.isdigit() else 0)
    is_decimal = digits == "0" or not digits.startswith("0")
    if is_like_c:
        bits = 64 if "l" in suffix or value >> (31 if is_decimal and not suffix else 32) else 32
        type = _INTEGERS[bits, "u" not in suffix and not value >> (bits - 1)]
    elif "ll" in suffix:
        type = _INTEGERS[64, "u" not in suffix]
    elif suffix:
        type = _INTEGERS[32, "u" not in suffix and is_decimal]
    else:
        type = types.LITERAL_INT
    return type, type.wrap(value)


def element_of(type: Type) -> Scalar | None:
    """The scalar that a number, enumerator, vector or numeric matrix computes in."""
    if isinstance(type, Scalar):
        return type
    if isinstance(type, (Vector, NumericMatrix)):
        return type.element
    return type.underlying if isinstance(type, Enumeration) else None


def operand_element(type: Type) -> Scalar | None:
    """As `element_of`, but an enumerator adapts to the other operand, as a literal does."""
    return types.LITERAL_INT if isinstance(type, Enumeration) else element_of(type)


def with_element(shape: Type, element: Scalar) -> Type:
    if isinstance(shape, Vector):
        return types.vector_of(types.UINT if element is types.SIZE else element, shape.length)
    if isinstance(shape, NumericMatrix):
        return types.numeric_matrix_of(element, shape.rows, shape.columns)
    return element


def concrete(type: Type) -> Type:
    """What a literal's type becomes where nothing else decides it."""
    element = element_of(type)
    if element is None or not element.literal:
        return type
    return with_element(type, types.FLOAT if element.is_float else types.INT)


@cache
def common_element(left: Scalar, right: Scalar) -> Scalar:
    if left is right:
        return left
    if left.literal and right.literal:
        return types.LITERAL_FLOAT
    if left.is_float != right.is_float:
        floating, other = (left, right) if left.is_float else (right, left)
        widens = floating is types.WIDE_HALF and not other.literal and other is not types.BOOL
        return types.FLOAT if floating.literal or widens else floating
    sized = [type for type in (left, right) if not type.literal and type is not types.BOOL]
    if not sized:
        return types.INT
    if left.is_float:
        widest = max(sized, key=_rank)
        return types.FLOAT if widest is types.WIDE_HALF and len(sized) > 1 else widest
    if sized == [MIN12INT]:
        return MIN12INT
    is_signed = all(type.is_signed for type in sized)
    if all(type in _MINIMUM_PRECISION for type in sized):
        return types.MIN16INT if is_signed else types.MIN16UINT
    common = _INTEGERS[max(type.bits for type in sized), is_signed]
    return left if left is types.SIZE and common is types.UINT else common


def c_integer_type(left: Scalar, right: Scalar) -> Scalar:
    """C's usual arithmetic conversions, which the `?:` of HLSL 202x applies to two different integer scalars."""
    promoted = [types.INT if type.bits < 32 or type is types.BOOL else type for type in (left, right)]
    return max(promoted, key=lambda type: (type.bits, not type.is_signed))


def _rank(type: Scalar) -> int:
    return _RANKS.get(type, type.bits)


def common_shape(left: Type, right: Type) -> Type:
    """A lone component spreads over the other operand; otherwise the larger one is cut short."""
    if isinstance(right, Scalar):
        return left
    left_count, right_count = leaf_count(left), leaf_count(right)
    if left_count == 1 or right_count == 1:
        return left if left_count > 1 else right
    return left if left_count <= right_count else right


def conversion_cost(source: Type, target: Type) -> int | None:
    """How unwelcome an implicit conversion between numeric types is, in DXC's order; None if there is none."""
    source_element, target_element = element_of(source), element_of(target)
    if source_element is None or target_element is None or isinstance(target, Enumeration):
        return None
    if isinstance(source, Enumeration) and source.scoped:
        return None
    source_count, target_count = leaf_count(source), leaf_count(target)
    if 1 < source_count < target_count:
        return None
    common = common_element(source_element, target_element)
    costs = [source_count < target_count, *[False] * 6, target_count < source_count]
    for side, (before, after) in enumerate(((common, target_element), (source_element, common))):
        if after is not before and not (before.literal and before.is_float == after.is_float):
            costs[1 + side + 2 * _severity(before, after)] = True
    # Each kind of cost outweighs any sum of the lesser ones. The lowest bit says only that the types differ.
    return 1 + sum(1 << (7 * rank + 7) for rank, applies in enumerate(costs) if applies)


def _severity(source: Scalar, target: Scalar) -> int:
    """0 for a promotion, 1 for a change of sign, 2 for any other cast."""
    if source.is_float != target.is_float or types.BOOL in (source, target):
        return 2
    if source in _MINIMUM_PRECISION and source.is_signed != target.is_signed:
        return 2
    if _rank(source) < _rank(target):
        return 0
    return 1 if source.bits == target.bits and not source.is_float else 2
