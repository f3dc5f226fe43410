"""Types the body of a function."""

from collections.abc import Callable
from typing import Any, Final

from hlsl_linalg.ir import tree
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import indexing, records, variables
from hlsl_linalg.sema.expressions import conversions, primary
from hlsl_linalg.sema.expressions.numeric import concrete, element_of
from hlsl_linalg.sema.lookup import names
from hlsl_linalg.sema.lookup.builtins import AUTO
from hlsl_linalg.sema.lookup.scopes import Scope, define
from hlsl_linalg.spec.types import INT, VOID
from hlsl_linalg.syntax import nodes

_DECLARE_NOTHING: Final = frozenset((nodes.ExpressionStatement, nodes.If, nodes.Loop, nodes.Block, nodes.Jump))


def type_body(
    compilation: Compilation, function: tree.Function, node: nodes.Function, scope: Scope, base: int
) -> tree.Block | None:
    if node.body is None:
        return None
    if compilation.records_references:
        for written, parameter in zip(node.parameters, function.parameters, strict=True):
            names.refer(Context(compilation, scope, base), written.name, parameter.name, parameter, None)
    scope.is_local = True
    context = Context(compilation, Scope(scope, scope.trail), base + node.body.start)
    context.function = function
    context.forget()
    # An editor is told of each use of a name.
    if not compilation.records_references:
        context.remembers = True
        for parameter in function.parameters:
            context.meanings[parameter.name] = parameter
    return tuple(_add_each(context, compilation.unit.body(node.body).statements, []))


def _block(context: Context, node: nodes.Statement) -> tree.Block:
    outer, statements = context.scope, node.statements if type(node) is nodes.Block else (node,)
    # A scope that declares nothing would only lengthen every lookup, as in a long `else if` chain.
    for statement in statements:
        if type(statement) not in _DECLARE_NOTHING:
            context.scope = Scope(outer, outer.trail)
            typed = _add_each(context, statements, [])
            context.leave(outer)
            return tuple(typed)
    return tuple(_add_each(context, statements, []))


def _add_each(
    context: Context, statements: tuple[nodes.Statement, ...], typed: list[tree.Statement]
) -> list[tree.Statement]:
    for statement in statements:
        _ADDERS.get(type(statement), _add_declaration)(context, statement, typed)
    return typed


def _open(context: Context, statements: tuple[nodes.Statement, ...], typed: list[tree.Statement]) -> Scope:
    """Add what stands in the head of an `if` or `for`, and give the scope to return to after it."""
    outer = context.scope
    if statements:
        context.scope = Scope(outer, outer.trail)
        _add_each(context, statements, typed)
    return outer


def _add_variable(context: Context, node: nodes.Variable, typed: list[tree.Statement]) -> None:
    modifiers, base = node.modifiers, context.base
    storage: tree.Storage = (
        "groupshared" if "groupshared" in modifiers else "static" if "static" in modifiers else "local"
    )
    variable, value = variables.declare_variable(context, node, storage)
    define(context.scope, variable.name, variable, variable.start, variable.end, node, base)
    if context.remembers:
        context.meanings[variable.name] = variable
    else:
        names.refer(context, node.name, variable.name, variable, context.scope.symbols[variable.name][0])
    if storage == "local" and variable.constant is None:
        typed.append(tree.Declare(base + node.start, base + node.end, variable, value))


def _add_declaration(context: Context, node: nodes.Statement, typed: list[tree.Statement]) -> None:
    symbol = indexing.declare(context, node)
    if type(node) is nodes.Alias:
        context.forget_names((node.name.text,))
    else:
        context.forget()
    if symbol is not None:
        indexing.resolve_symbol(context.compilation, symbol)
    if isinstance(node, nodes.Broken) and context.function is not None:
        context.function.is_damaged = True


def _add_assertion(context: Context, node: nodes.StaticAssert, typed: list[tree.Statement]) -> None:
    if context.function is not None and context.function.uses_linalg:
        records.check_assertion(context, node)


def _add_expression(context: Context, node: nodes.ExpressionStatement, typed: list[tree.Statement]) -> None:
    value = primary.TYPERS[type(node.expression)](context, node.expression)
    typed.append(tree.Evaluate(context.base + node.start, context.base + node.end, value))


def _add_if(context: Context, node: nodes.If, typed: list[tree.Statement]) -> None:
    outer = _open(context, node.declarations, typed)
    condition, then = _condition(context, node.condition), _block(context, node.then)
    otherwise = _block(context, node.otherwise) if node.otherwise else ()
    typed.append(tree.If(context.base + node.start, context.base + node.end, condition, then, otherwise))
    context.leave(outer)


def _add_loop(context: Context, node: nodes.Loop, typed: list[tree.Statement]) -> None:
    outer = _open(context, node.initializers, typed)
    if context.compilation.options.hlsl_version < 2021:
        # The loop's variables outlive it.
        outer = context.scope
    test = _condition(context, node.condition) if node.condition else None
    step = primary.type_expression(context, node.step) if node.step else None
    marks = [attribute.name.lower() for attribute in node.attributes] if node.attributes else ()
    start, end, body = context.base + node.start, context.base + node.end, _block(context, node.body)
    typed.append(tree.Loop(start, end, test, step, body, node.tests_first, "unroll" in marks, "loop" in marks))
    context.leave(outer)


def _condition(context: Context, node: nodes.Expression) -> tree.Expression:
    return conversions.to_condition(context, primary.TYPERS[type(node)](context, node))


def _add_jump(context: Context, node: nodes.Jump, typed: list[tree.Statement]) -> None:
    typed.append(tree.Jump(context.base + node.start, context.base + node.end, node.keyword, _returned(context, node)))


def _returned(context: Context, node: nodes.Jump) -> tree.Expression | None:
    function = context.function
    assert function is not None
    if node.value is None:
        if node.keyword == "return" and function.result.holds_matrix:
            return context.opaque(
                node, context.fail("matrix-conversion", f"`{function.name}` must return a value", node)
            )
        if node.keyword == "return" and function.result is not VOID:
            conversions.note_mistake(context, f"`{function.name}` must return a value", context.opaque(node, VOID))
        return None
    value = primary.type_expression(context, node.value)
    if function.result is AUTO:
        function.result = concrete(value.type)
    if function.result is VOID and value.type.holds_matrix:
        context.fail("matrix-conversion", f"`{function.name}` is `void`, but returns a `{value.type.name}`", node)
    return conversions.convert(context, value, function.result)


def _add_switch(context: Context, node: nodes.Switch, typed: list[tree.Statement]) -> None:
    value = primary.type_expression(context, node.value)
    type = element_of(concrete(value.type)) or INT
    outer, context.scope = context.scope, Scope(context.scope, context.scope.trail)
    cases = []
    for case in node.cases:
        label = conversions.coerce(primary.type_expression(context, case.value), type) if case.value else None
        cases.append(tree.Case(label, tuple(_add_each(context, case.statements, []))))
    context.leave(outer)
    value = conversions.convert(context, value, type, True)
    typed.append(tree.Switch(context.base + node.start, context.base + node.end, value, tuple(cases)))


_ADDERS: Final[dict[type, Callable[[Context, Any, list[tree.Statement]], None]]] = {
    nodes.Variable: _add_variable,
    nodes.ExpressionStatement: _add_expression,
    nodes.Block: lambda context, node, typed: typed.extend(_block(context, node)),
    nodes.If: _add_if,
    nodes.Loop: _add_loop,
    nodes.Jump: _add_jump,
    nodes.Switch: _add_switch,
    nodes.StaticAssert: _add_assertion,
}
