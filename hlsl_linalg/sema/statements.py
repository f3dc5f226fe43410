"""Types the body of a function."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import indexing, records, variables
from hlsl_linalg.sema.expressions import conversions, primary
from hlsl_linalg.sema.expressions.numeric import concrete, element_of
from hlsl_linalg.sema.lookup import names
from hlsl_linalg.sema.lookup.builtins import AUTO
from hlsl_linalg.sema.lookup.scopes import Scope, define_variable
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
    context = Context(compilation, scope, base + node.body.start)
    context.function = function
    # An editor is told of each use of a name.
    context.remembers = not compilation.records_references
    if context.remembers:
        context.meanings = {parameter.name: parameter for parameter in function.parameters}
    return _block(context, compilation.unit.body(node.body))


def _block(context: Context, node: nodes.Statement) -> tree.Block:
    typed: list[tree.Statement] = []
    _add_scoped(context, node.statements if type(node) is nodes.Block else (node,), typed)
    return tuple(typed)


def _add_scoped(context: Context, statements: tuple[nodes.Statement, ...], typed: list[tree.Statement]) -> None:
    outer = context.scope
    # A scope that declares nothing would only lengthen every lookup, as in a long `else if` chain.
    if not _DECLARE_NOTHING.issuperset(map(type, statements)):
        context.scope = Scope(outer, outer.trail)
    for statement in statements:
        _add(context, statement, typed)
    context.leave(outer)


def _add(context: Context, node: nodes.Statement, typed: list[tree.Statement]) -> None:
    if type(node) is nodes.Variable:
        _add_variable(context, node, typed)
        return
    start, end = context.base + node.start, context.base + node.end
    if type(node) is nodes.ExpressionStatement:
        typed.append(tree.Evaluate(start, end, primary.type_expression(context, node.expression)))
    elif type(node) is nodes.Block:
        _add_scoped(context, node.statements, typed)
    elif type(node) is nodes.If:
        outer = _open(context, node.declarations, typed)
        condition, then = _condition(context, node.condition), _block(context, node.then)
        typed.append(tree.If(start, end, condition, then, _block(context, node.otherwise) if node.otherwise else ()))
        context.leave(outer)
    elif type(node) is nodes.Loop:
        outer = _open(context, node.initializers, typed)
        if context.compilation.options.hlsl_version < 2021:
            # The loop's variables outlive it.
            outer = context.scope
        test = _condition(context, node.condition) if node.condition else None
        step = primary.type_expression(context, node.step) if node.step else None
        marks, body = [attribute.name.lower() for attribute in node.attributes], _block(context, node.body)
        typed.append(tree.Loop(start, end, test, step, body, node.tests_first, "unroll" in marks, "loop" in marks))
        context.leave(outer)
    elif type(node) is nodes.Jump:
        typed.append(tree.Jump(start, end, node.keyword, _returned(context, node)))
    elif type(node) is nodes.Switch:
        typed.append(_switch(context, node))
    elif isinstance(node, nodes.StaticAssert):
        if context.function is not None and context.function.uses_linalg:
            records.check_assertion(context, node)
    else:
        symbol = indexing.declare(context, node)
        context.forget()
        if symbol is not None:
            indexing.resolve_symbol(context.compilation, symbol)
        if isinstance(node, nodes.Broken) and context.function is not None:
            context.function.is_damaged = True


def _open(context: Context, statements: tuple[nodes.Statement, ...], typed: list[tree.Statement]) -> Scope:
    """Add what stands in the head of an `if` or `for`, and give the scope to return to after it."""
    outer = context.scope
    if statements:
        context.scope = Scope(outer, outer.trail)
        for statement in statements:
            _add(context, statement, typed)
    return outer


def _add_variable(context: Context, node: nodes.Variable, typed: list[tree.Statement]) -> None:
    storage: tree.Storage = "static" if "static" in node.modifiers else "local"
    variable, value = variables.declare_variable(
        context, node, "groupshared" if "groupshared" in node.modifiers else storage
    )
    define_variable(context.scope, variable, node, context.base)
    if context.remembers:
        context.meanings[variable.name] = variable
    else:
        names.refer(context, node.name, variable.name, variable, context.scope.symbols[variable.name][0])
    if variable.storage == "local" and variable.constant is None:
        typed.append(tree.Declare(context.base + node.start, context.base + node.end, variable, value))


def _condition(context: Context, node: nodes.Expression) -> tree.Expression:
    return conversions.to_condition(context, primary.type_expression(context, node))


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


def _switch(context: Context, node: nodes.Switch) -> tree.Switch:
    value = primary.type_expression(context, node.value)
    type = element_of(concrete(value.type)) or INT
    outer, context.scope = context.scope, Scope(context.scope, context.scope.trail)
    cases = []
    for case in node.cases:
        label = conversions.coerce(primary.type_expression(context, case.value), type) if case.value else None
        body: list[tree.Statement] = []
        for statement in case.statements:
            _add(context, statement, body)
        cases.append(tree.Case(label, tuple(body)))
    context.leave(outer)
    value = conversions.convert(context, value, type, True)
    return tree.Switch(context.base + node.start, context.base + node.end, value, tuple(cases))
