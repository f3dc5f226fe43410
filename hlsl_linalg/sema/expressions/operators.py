"""Types HLSL's built-in operators on typed operands, and folds them where their operands are constants."""

from collections.abc import Sequence
from typing import Final

from hlsl_linalg.ir import arithmetic, tree
from hlsl_linalg.ir.intrinsics import FUNCTIONS
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.ir.tree import Constant, ErrorType
from hlsl_linalg.ir.walk import assigned_by, subexpressions
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.expressions import intrinsics
from hlsl_linalg.sema.expressions.conversions import check_assignable, coerce, convert, note_mistake, to_condition
from hlsl_linalg.sema.expressions.numeric import (
    c_integer_type,
    common_element,
    common_shape,
    element_of,
    operand_element,
    with_element,
)
from hlsl_linalg.spec.calls.sharing import SharedResults
from hlsl_linalg.spec.types import BOOL, INT, LITERAL_INT, Enumeration, InterpretedVector, Scalar, Type
from hlsl_linalg.syntax import nodes

_BITWISE: Final = frozenset("~ & | ^ << >>".split())
IN_ORDER: Final = (",", "&&", "||")
"""The operators that evaluate their left operand first."""
_INSTEAD: Final = {
    "*": "use `Multiply(a, b)`, or scale the elements with `Get` and `Set`",
    "+": "use `Accumulate` or `MultiplyAccumulate` on an Accumulator",
    "[]": "use `Get` and `Set`, with `GetCoordinate` for an element's place",
    "?:": "assign it in the branches of an `if`",
}


def refuse(context: Context, symbol: str, operands: Sequence[tree.Expression], node: nodes.Node) -> tree.Expression:
    """An operator whose operands are not all numbers."""
    for operand in operands:
        type = operand.type
        if type.holds_matrix or isinstance(type, InterpretedVector):
            help = _INSTEAD.get(symbol.rstrip("="), "work on its elements with `Get` and `Set`")
            help = help if type.holds_matrix else "its vector is the member `Data`"
            message = f"`{symbol}` does not work on `{type.name}`"
            return context.opaque(node, context.fail("matrix-operator", message, node, help), operands)
    for operand in operands:
        if isinstance(operand.type, ErrorType):
            return context.opaque(node, operand.type, operands)
    spelled = " and ".join([f"`{operand.type.name}`" for operand in operands])
    return context.opaque(node, context.doubt(f"`{symbol}` is applied to {spelled}", node), operands)


def _signature(symbol: str, left: Type, right: Type) -> tuple[Type, Type] | None:
    """What both operands convert to, and the result. None unless the operator works on these by component."""
    left_element, right_element = operand_element(left), operand_element(right)
    if left_element is None or right_element is None or symbol in IN_ORDER:
        return None
    if symbol in ("<<", ">>") and (left_element is not LITERAL_INT or right_element.literal):
        element = left_element
    else:
        element = common_element(left_element, right_element)
    if element is BOOL and symbol not in ("==", "!=", "?:"):
        element = INT
    common = with_element(common_shape(left, right), element)
    if symbol in arithmetic.COMPARISONS:
        return common, with_element(common, BOOL)
    return common, left if left is right and isinstance(left, Enumeration) else common


_SIGNATURES: Final = SharedResults(_signature)


def binary(
    context: Context, node: nodes.Binary, left: tree.Expression, right: tree.Expression
) -> tree.Expression | None:
    """None unless the operator works on these by component."""
    symbol = node.operator
    signature = _SIGNATURES[symbol, left.type, right.type]
    if signature is None:
        return None
    common, result = signature
    start, end = context.base + node.start, context.base + node.end
    if symbol in _BITWISE:
        _check_bitwise(context, symbol, common, left)
    if type(common) is not Scalar:
        left, right = convert(context, left, common, True), convert(context, right, common, True)
        return tree.Binary(start, end, result, symbol, left, right)
    if left.type is not common:
        left = coerce(left, common)
    if right.type is not common:
        right = coerce(right, common)
    if type(left) is Constant and type(right) is Constant:
        value = arithmetic.binary(symbol, left.value, right.value, common)
        if value is not None:
            return Constant(start, end, result, value)
    if type(result) is Scalar:
        return tree.Binary(start, end, result, symbol, left, right)
    return coerce(tree.Binary(start, end, common, symbol, left, right), result)


def in_order(context: Context, node: nodes.Binary, left: tree.Expression, right: tree.Expression) -> tree.Expression:
    symbol, start, end = node.operator, context.base + node.start, context.base + node.end
    if symbol == ",":
        if isinstance(left, Constant) and isinstance(right, Constant):
            return Constant(start, end, right.type, right.value)
        return tree.Comma(start, end, right.type, left, right)
    if _evaluates_both(context, (left, right), (right,)):
        return intrinsics.call_intrinsic(context, FUNCTIONS["and" if symbol == "&&" else "or"], (left, right), node)
    left, right = to_condition(context, left), to_condition(context, right)
    if isinstance(left, Constant) and left.value == (symbol == "||"):
        return Constant(start, end, BOOL, left.value)
    if isinstance(left, Constant) and isinstance(right, Constant):
        return Constant(start, end, BOOL, right.value)
    return tree.Logical(start, end, left.type if isinstance(left.type, ErrorType) else right.type, symbol, left, right)


def _check_bitwise(context: Context, symbol: str, type: Type, place: tree.Expression) -> None:
    if symbol in _BITWISE and (element_of(type) or INT).is_float:
        note_mistake(context, f"`{symbol}` works on integers, not on a `{type.name}`", place)


def _evaluates_both(context: Context, tests: Sequence[tree.Expression], later: Sequence[tree.Expression]) -> bool:
    """Before HLSL 2021, `&&`, `||` and `?:` work by component and never skip an operand.

    For scalars that shows only in side effects. Without those they stay branches, from which the analysis learns more.
    """
    is_old = context.compilation.options.hlsl_version < 2021
    if not is_old or not all([element_of(each.type) for each in (*tests, *later)]):
        return False
    has_effects = any([isinstance(node, tree.Call) or assigned_by(node) for node in subexpressions(*later)])
    return has_effects or any([leaf_count(test.type) > 1 for test in tests])


def unary(context: Context, node: nodes.Unary, operand: tree.Expression) -> tree.Expression:
    symbol, start, end = node.operator, context.base + node.start, context.base + node.end
    element = element_of(operand.type)
    if element is None:
        return refuse(context, symbol, (operand,), node)
    if symbol in ("++", "--"):
        check_assignable(context, operand)
        one = coerce(Constant(start, end, INT, 1), with_element(operand.type, element))
        return tree.Assign(start, end, operand.type, operand, symbol[0], one, node.postfix)
    element = BOOL if symbol == "!" else INT if element is BOOL else element
    operand = coerce(operand, with_element(operand.type, element))
    _check_bitwise(context, symbol, operand.type, operand)
    if symbol == "+":
        return operand
    if isinstance(operand, Constant) and not (symbol == "~" and element.is_float):
        return Constant(start, end, element, arithmetic.unary(symbol, operand.value, element))
    return tree.Unary(start, end, operand.type, symbol, operand)


def assignment(
    context: Context, node: nodes.Assignment, target: tree.Expression, value: tree.Expression
) -> tree.Expression:
    symbol, start, end = node.operator[:-1], context.base + node.start, context.base + node.end
    if not symbol:
        value = convert(context, value, target.type)
    else:
        signature = _SIGNATURES[symbol, target.type, value.type]
        if signature is None:
            return refuse(context, node.operator, (target, value), node)
        common = signature[0]
        _check_bitwise(context, symbol, common, target)
        value = convert(context, value, with_element(target.type, element_of(common) or INT), True)
    check_assignable(context, target)
    if type(target) is Constant or type(target) is tree.Opaque:
        return tree.Opaque(start, end, target.type, (target, value))
    return tree.Assign(start, end, target.type, target, symbol, value)


def conditional(
    context: Context,
    node: nodes.Conditional,
    condition: tree.Expression,
    if_true: tree.Expression,
    if_false: tree.Expression,
) -> tree.Expression:
    if _evaluates_both(context, (condition,), (if_true, if_false)):
        return intrinsics.call_intrinsic(context, FUNCTIONS["select"], (condition, if_true, if_false), node)
    condition = to_condition(context, condition)
    start, end = context.base + node.start, context.base + node.end
    type = if_true.type
    if type is not if_false.type or type.is_linalg:
        signature = _SIGNATURES["?:", type, if_false.type]
        if signature is None:
            return refuse(context, "?:", (condition, if_true, if_false), node)
        type = signature[0]
        if context.compilation.options.hlsl_version > 2021 and isinstance(type, Scalar) and not type.is_float:
            type = c_integer_type(element_of(if_true.type) or type, element_of(if_false.type) or type)
    if_true, if_false = coerce(if_true, type), coerce(if_false, type)
    if isinstance(condition, Constant):
        chosen = if_true if condition.value else if_false
        if isinstance(chosen, Constant):
            return Constant(start, end, type, chosen.value)
    elif isinstance(condition.type, ErrorType):
        type = condition.type
    return tree.Conditional(start, end, type, condition, if_true, if_false)
