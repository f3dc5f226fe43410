"""A contract's operators on plain numbers, which need no NumPy."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Final

from hlsl_linalg.contracts.nodes import ContractError, Node, literal
from hlsl_linalg.ir.arithmetic import COMPARISONS, Number
from hlsl_linalg.source.files import Span

OPERATORS: Final[dict[str, Callable[..., Any]]] = {
    **COMPARISONS,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "~": operator.invert,
    "negative": operator.neg,
    "abs": abs,
    "cdiv": lambda a, b: -(-a // b),
}
"""Those that mean the same for numbers and for arrays."""

_ON_NUMBERS: Final[dict[str, Callable[..., Any]]] = {
    **OPERATORS,
    "~": lambda a: not a if isinstance(a, bool) else ~a,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "not": operator.not_,
    "minimum": min,
    "maximum": max,
    "where": lambda condition, a, b: a if condition else b,
}


def fold(op: str, operands: Sequence[Number], span: Span) -> Number | None:
    """None for what is left to NumPy: its functions, and floats that become infinite or NaN."""
    if op not in _ON_NUMBERS:
        return None
    is_integral = all([isinstance(each, int) for each in operands])
    if is_integral and op in ("**", "<<") and operands[1] > 64 and abs(operands[0]) > (op == "**"):
        raise _too_large(span)
    try:
        result = _ON_NUMBERS[op](*operands)
    except (ArithmeticError, ValueError):
        if is_integral and op != "/":
            raise ContractError(
                "this shifts by a negative count" if op in "<<>>" else "this divides by 0", span
            ) from None
        return None
    except TypeError:
        raise ContractError(f"`{op}` takes integers", span) from None
    return checked(result, span) if isinstance(result, int | float) else None


def checked(number: Number, span: Span) -> Number:
    if isinstance(number, int) and not -(1 << 63) <= number < 1 << 64:
        raise _too_large(span)
    return number


def _too_large(span: Span) -> ContractError:
    return ContractError("this does not fit in 64 bits", span)


def applied(op: str, span: Span, *operands: Node) -> Node:
    """The node for an operation, folded if its operands are numbers."""
    if all([each.is_number for each in operands]):
        number = fold(op, [each.value for each in operands], span)
        if number is not None:
            return literal(number, span)
    return Node(op, span, operands)
