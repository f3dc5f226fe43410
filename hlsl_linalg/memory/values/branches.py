"""The branches on unknowns that choose an address."""

from collections.abc import Iterator

from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import LoopPhi, Operation, ScalarValue, Select, Term
from hlsl_linalg.memory.values.axes import UNKNOWN, Axes


def in_sum(axes: Axes, values: list[ScalarValue]) -> Iterator[Term]:
    """The selects that the values are computed from, and the phis, which may hide more."""
    pending, seen = values[:], set[Term]()
    while pending:
        term = pending.pop()
        if isinstance(term, (Operation, Select, LoopPhi)) and term not in seen and axes.of(term) & UNKNOWN:
            seen.add(term)
            if not isinstance(term, Operation):
                yield term
            pending += () if isinstance(term, LoopPhi) else term.inputs()[isinstance(term, Select) :]


def equations(conditions: tuple[Term, ...]) -> list[tuple[ScalarValue, ...]]:
    """The two sides of each condition that is an equality of integers."""
    tests = [each for each in conditions if isinstance(each, Operation) and each.operator == "=="]
    return [each.operands for each in tests if not each.operand_type.is_float]


def along(builder: TermBuilder, value: ScalarValue, settled: dict[Term, ScalarValue]) -> ScalarValue:
    """A value where some tests, or other terms, are known to be these numbers."""
    known = dict(settled)

    def rebuilt(term: ScalarValue) -> ScalarValue:
        if not isinstance(term, Term):
            return term
        if term not in known and isinstance(term, Operation):
            known[term] = builder.reapply(term, tuple([rebuilt(each) for each in term.operands]))
        elif term not in known and isinstance(term, Select):
            condition, if_true, if_false = parts = [rebuilt(each) for each in term.inputs()]
            is_same = parts == [*term.inputs()]
            known[term] = term if is_same else builder.choice(condition, if_true, if_false, term.type, term.branch)
        return known.get(term, term)

    return rebuilt(value)
