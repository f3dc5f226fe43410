"""Where a variable may live, and what its declaration says of its place in memory."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.lookup.scopes import ANYWHERE, Scope
from hlsl_linalg.sema.lookup.search import look_up
from hlsl_linalg.spec.types import NumericMatrix, Type, innermost_element
from hlsl_linalg.syntax import nodes

_ORDERS: Final = frozenset(("row_major", "column_major"))


def refuse_storage(context: Context, place: str, node: nodes.Node, help: str = "") -> ErrorType:
    message = f"a Matrix has no size, so it cannot be {place}"
    help = help or "keep its elements there instead, and move them with `Load` and `Store`"
    return context.fail("matrix-storage", message, node, help)


def describe_storage(context: Context, node: nodes.Variable, variable: tree.Variable) -> None:
    qualifiers = node.modifiers | _qualifiers(context.scope, node.type)
    variable.row_major = is_row_major(context, node.type, variable.type, node.modifiers)
    variable.normalized = "unorm" if "unorm" in qualifiers else "snorm" if "snorm" in qualifiers else ""
    variable.is_coherent = "globallycoherent" in qualifiers


def is_row_major(context: Context, node: nodes.Expression, type: Type, modifiers: frozenset[str] = frozenset()) -> bool:
    """`node` spells the type."""
    if not isinstance(innermost_element(type), NumericMatrix):
        return False
    order = (modifiers & _ORDERS) or (_qualifiers(context.scope, node) & _ORDERS)
    return "row_major" in order if order else context.compilation.unit.is_row_major(context.base + node.start)


def _qualifiers(scope: Scope, node: nodes.Expression) -> frozenset[str]:
    """Words such as `row_major` and `unorm` make no new type, so they are sought where the type is spelled."""
    if isinstance(node, nodes.Qualified):
        return node.modifiers | _qualifiers(scope, node.type)
    if isinstance(node, nodes.ArrayOf):
        return _qualifiers(scope, node.element)
    if isinstance(node, nodes.Name) and node.parts[-1].arguments:
        return _qualifiers(scope, node.parts[-1].arguments[0])
    if isinstance(node, nodes.Identifier) and node.text in scope.namespaces.homes:
        for symbol in look_up(scope, node.text, ANYWHERE, True)[:1]:
            if isinstance(symbol.node, nodes.Alias) and not symbol.is_resolving:
                symbol.is_resolving = True
                qualifiers = _qualifiers(symbol.scope, symbol.node.type)
                symbol.is_resolving = False
                return qualifiers
    return frozenset()
