"""Matrices that the author has dealt with, though this compilation does nothing with them."""

from collections import Counter

from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.flow.graph.terms import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import expressions_in, operands_of, statements_in, subexpressions
from hlsl_linalg.spec.types import VOID


def idle_uses(facts: EntryFacts) -> list[Value]:
    """Those that are cast to `void`, dropped at once, or named in code that a constant switches off."""
    chains = {call.callers[:end] for call in facts.calls for end in range(1, len(call.callers) + 1)}
    entered = Counter(chain[-1].function for chain in chains)
    reached = Counter[tree.Expression]([*(call.call for call in facts.calls), *(chain[-1] for chain in chains)])
    idle: list[tree.Expression] = []
    for function in facts.functions:
        body = function.body() or ()
        for statement in statements_in(body):
            if isinstance(statement, tree.If) and isinstance(statement.condition, tree.Constant):
                idle += expressions_in(statement.otherwise if statement.condition.value else statement.then)
            elif isinstance(statement, tree.Evaluate):
                node = statement.expression
                if isinstance(node, tree.Convert) or (isinstance(node, tree.LinalgCall) and node.type is not VOID):
                    idle.append(node)
        for node in expressions_in(body):
            is_linalg = isinstance(node, tree.LinalgCall) or (isinstance(node, tree.Call) and node.function.uses_linalg)
            if is_linalg and reached[node] < max(entered[function], 1):
                idle += operands_of(node)
    nodes = set(subexpressions(*idle))
    variables = {node.variable for node in nodes if isinstance(node, tree.Read) and node.type.holds_matrix}
    results = [call.result for call in facts.calls if call.call in nodes]
    return results + [each.value for each in facts.assignments if each.variable in variables]
