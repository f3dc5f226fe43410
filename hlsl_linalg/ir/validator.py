"""Holds a program to what `tree.py` promises its readers. A violation is a fault of ours, never of the shader."""

from collections.abc import Iterator

from hlsl_linalg.ir import arithmetic, tree
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.ir.printer import print_expression
from hlsl_linalg.ir.walk import expressions_in, statements_in
from hlsl_linalg.spec.types import BOOL, Enumeration, NumericMatrix, Record, Scalar, Type, Vector

Expectation = tuple[tree.Expression | None, Type]
"""An expression, if there is one, and the type that it must have."""


def violations(program: tree.Program) -> list[str]:
    """In the bodies that have been typed so far."""
    found: list[str] = []
    functions = list(dict.fromkeys([entry.function for entry in program.entries] + program.functions))
    seen = set(functions)
    for function in functions:
        nodes = expressions_in(function.typed_body or ())
        callees = {node.function: None for node in nodes if isinstance(node, tree.Call)}
        functions += [callee for callee in callees if callee not in seen]
        seen.update(callees)
        for node, fault in _faults_in(function, nodes):
            found.append(f"in `{function.name}`, `{print_expression(node)}` {fault}")
    return found


def _faults_in(function: tree.Function, nodes: list[tree.Expression]) -> Iterator[tuple[tree.Expression, str]]:
    statements = statements_in(function.typed_body or ())
    expected = [each for statement in statements for each in _expected_by_statement(statement, function)]
    for node, type in expected + [each for parent in nodes for each in _expected_by(parent)]:
        if node and node.type is not type and not any(isinstance(each, tree.ErrorType) for each in (node.type, type)):
            yield node, f"is a `{node.type}`, not a `{type}`"
    own = {function.this, *function.parameters}
    own.update([each.variable for each in statements if isinstance(each, tree.Declare)])
    for node in nodes:
        if isinstance(node, tree.Read) and node.variable.storage in ("local", "in", "out", "inout"):
            if node.variable not in own:
                yield node, "is not declared here"
        elif not _is_well_formed(node):
            yield node, "is malformed"


def _expected_by_statement(statement: tree.Statement, function: tree.Function) -> list[Expectation]:
    if isinstance(statement, tree.Declare):
        return [(statement.value, statement.variable.type)]
    if isinstance(statement, (tree.If, tree.Loop)):
        return [(statement.condition, BOOL)]
    if isinstance(statement, tree.Switch):
        return [(case.value, statement.value.type) for case in statement.cases]
    return [(statement.value, function.result)] if isinstance(statement, tree.Jump) else []


def _expected_by(node: tree.Expression) -> list[Expectation]:
    if isinstance(node, tree.Read):
        return [(node, node.variable.type)]
    if isinstance(node, tree.Member) and isinstance(node.base.type, Record):
        return [(node, node.base.type.fields[node.index].type)]
    if isinstance(node, tree.Unary):
        return [(node.operand, node.type)]
    if isinstance(node, tree.Binary):
        return [
            (node.right, node.left.type),
            (None if node.operator in arithmetic.COMPARISONS else node, node.left.type),
        ]
    if isinstance(node, tree.Logical):
        return [(node, BOOL), (node.left, BOOL), (node.right, BOOL)]
    if isinstance(node, tree.Conditional):
        return [(node.condition, BOOL), (node.if_true, node.type), (node.if_false, node.type)]
    if isinstance(node, tree.Assign):
        return [(node.target, node.type), (None if node.operator else node.value, node.type)]
    if isinstance(node, tree.Call):
        pairs = zip(node.arguments, node.function.parameters, strict=True)
        return [(argument, parameter.type) for argument, parameter in pairs if parameter.storage == "in"]
    if isinstance(node, tree.LinalgCall):
        return list(zip(node.arguments, node.match.parameters, strict=True))
    return []


def _is_well_formed(node: tree.Expression) -> bool:
    if isinstance(node, tree.Constant):
        scalar = node.type.underlying if isinstance(node.type, Enumeration) else node.type
        return isinstance(scalar, Scalar) and repr(arithmetic.convert(node.value, scalar)) == repr(node.value)
    if isinstance(node, tree.Swizzle):
        return len(node.lanes) == leaf_count(node.type) and max(node.lanes) < leaf_count(node.base.type)
    if isinstance(node, tree.Member):
        return isinstance(node.base.type, Record)
    if isinstance(node, tree.Binary):
        return isinstance(node.left.type, (Scalar, Vector, NumericMatrix))
    if isinstance(node, tree.Intrinsic) and node.builtin.by_component and not node.outputs:
        return len({leaf_count(each.type) for each in (node, *node.arguments)}) == 1
    return True
