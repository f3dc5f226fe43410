"""Matrices that the author has dealt with, though this compilation does nothing with them."""

from collections import Counter

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import expressions_in, operands_of, statements_in, subexpressions
from hlsl_linalg.spec.types import VOID


def mistaken_calls(facts: EntryFacts) -> list[CallFacts]:
    """Those that go into a value which could not be converted or used, which has been reported."""
    nodes = set(subexpressions(*_lost_operands(facts)))
    return [call for call in facts.calls if call.call in nodes or not nodes.isdisjoint(call.callers)]


def _lost_operands(facts: EntryFacts) -> list[tree.Expression]:
    """The interpreter hands on the variables that a mistake names, but no other values."""
    nodes = [node for function in facts.functions for node in expressions_in(function.body() or ())]
    operands = [each for node in nodes if isinstance(node, tree.Opaque) for each in node.operands]
    return [each for each in operands if tree.root_variable(each) is None]


def idle_uses(facts: EntryFacts) -> list[Value]:
    """Those that are cast to `void`, dropped at once, lost in a mistake, or in code that a constant switches off."""
    chains = {call.callers[:end] for call in facts.calls for end in range(1, len(call.callers) + 1)}
    entered = Counter(chain[-1].function for chain in chains)
    reached = Counter[tree.Expression]([*(call.call for call in facts.calls), *(chain[-1] for chain in chains)])
    idle = _lost_operands(facts)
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
