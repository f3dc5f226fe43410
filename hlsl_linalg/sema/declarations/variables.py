"""Variables: their types and their initial values."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.ir.tree import ErrorType, Storage
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.declarations import indexing
from hlsl_linalg.sema.declarations.storage import describe_storage, refuse_storage
from hlsl_linalg.sema.expressions import conversions, primary
from hlsl_linalg.sema.expressions.numeric import concrete
from hlsl_linalg.sema.linalg import operations
from hlsl_linalg.sema.lookup import builtins, type_names
from hlsl_linalg.sema.templates import dependence
from hlsl_linalg.spec.types import (
    Array,
    InterpretedVector,
    NumericMatrix,
    Resource,
    Scalar,
    Type,
    Vector,
    array_of,
    innermost_element,
)
from hlsl_linalg.syntax import nodes

_CONSTANT: Final = frozenset(("const", "constexpr"))
_NUMBERS: Final = Scalar, Vector


def declare_variable(
    context: Context, node: nodes.Variable, storage: Storage
) -> tuple[tree.Variable, tree.Expression | None]:
    """A variable and its initial value."""
    name, type = node.name, type_names.resolve_qualified(context, node.type)
    is_const = not _CONSTANT.isdisjoint(node.modifiers)
    variable = tree.Variable(context.base + name.start, context.base + name.end, name.text, type, storage, is_const)
    if node.dimensions or not isinstance(type, _NUMBERS):
        value = _complete(context, node, variable)
    else:
        value = _initial_value(context, node.initializer, type) if node.initializer else None
    if value is not None:
        if storage == "uniform" or storage == "static":
            variable.initializer = value
        if variable.is_const and storage != "uniform":
            if isinstance(value, tree.Constant):
                variable.constant = value
            elif isinstance(value.type, ErrorType) and not variable.type.is_linalg:
                # It may well be a constant, so its uses must not be blamed for being none.
                variable.type = value.type
    return variable, value


def _complete(context: Context, node: nodes.Variable, variable: tree.Variable) -> tree.Expression | None:
    """Settle the type and the storage of what may be more than a number, and give its initial value."""
    type, value = variable.type, None
    if node.dimensions or isinstance(type, type_names.NOT_OF_VALUES):
        qualified = type_names.for_value(context, type, node.type, node.dimensions)
        type = type_names.without_const(qualified)
        variable.is_const |= type is not qualified
    if type.is_linalg and context.scope.trail:
        dependence.check_member_type(context, node.type)
    reports = context.compilation.program.diagnostics
    earlier = len(reports)
    if node.initializer and not (variable.storage == "uniform" and isinstance(innermost_element(type), Resource)):
        is_open = type is builtins.AUTO or (isinstance(type, Array) and not type.length)
        value = _initial_value(context, node.initializer, type, is_open)
        if is_open:
            type = value.type
    variable.type = type
    if type.is_linalg:
        _check_linalg(context, node, type, variable.storage, value)
        if len(reports) > earlier and not isinstance(value, (tree.LinalgCall, tree.Call)):
            context.compilation.suspects[variable.start] = earlier
    elif isinstance(innermost_element(type), (NumericMatrix, Resource)):
        describe_storage(context, node, variable)
    return value


def _check_linalg(
    context: Context, node: nodes.Variable, type: Type, storage: Storage, value: tree.Expression | None
) -> None:
    if isinstance(type, InterpretedVector) and (value is None or isinstance(value, (tree.Construct, tree.Convert))):
        miss = operations.interpretation_flaw(context.compilation.dialect, type)
        if miss is not None:
            context.fail(miss.rule, miss.message, node.type, miss.help)
    if type.holds_matrix and storage == "groupshared":
        refuse_storage(context, "in groupshared memory", node.name)
    elif type.holds_matrix and storage == "uniform":
        refuse_storage(context, "in a constant buffer", node.name, "a global Matrix must be `static`")


def _initial_value(context: Context, node: nodes.Expression, target: Type, is_open: bool = False) -> tree.Expression:
    """A type `is_open` if it is `auto`, or an array without a length."""
    if type(node) is nodes.InitializerList:
        parts = _flatten(context, node)
        if isinstance(target, Array) and not target.length:
            count = sum([leaf_count(part.type) for part in parts])
            target = array_of(target.element, count // max(leaf_count(target.element), 1))
        return conversions.construct(context, parts, target, node)
    value = primary.TYPERS[type(node)](context, node)
    return conversions.convert(context, value, concrete(value.type) if is_open else target)


def _flatten(context: Context, node: nodes.Expression) -> list[tree.Expression]:
    if isinstance(node, nodes.InitializerList):
        return [part for element in node.elements for part in _flatten(context, element)]
    return [primary.type_expression(context, node)]


def declare_global(context: Context, node: nodes.Variable) -> tree.Variable:
    """A variable of a namespace, or a static member."""
    if "groupshared" in node.modifiers:
        return declare_variable(context, node, "groupshared")[0]
    if node.modifiers.isdisjoint(("static", "constexpr")) and not node.templates:
        return declare_variable(context, node, "uniform")[0]
    if node.initializer is None and context.scope.struct is not None:
        for symbol in indexing.definitions_of(context.compilation, context.scope, node.name.text):
            if isinstance(symbol.node, nodes.Variable):
                context, node = Context(context.compilation, context.scope, symbol.base), symbol.node
    return declare_variable(context, node, "static")[0]
