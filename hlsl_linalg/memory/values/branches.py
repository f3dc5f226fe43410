"""The branches on unknowns that choose an address."""

from collections.abc import Iterator
from functools import cached_property
from typing import Final

from hlsl_linalg.flow.facts import Barrier, EntryFacts
from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import (
    HAS_PHI,
    HAS_SYMBOL,
    ExitValue,
    Id,
    LoopPhi,
    Operation,
    ScalarValue,
    Select,
    Symbol,
    Term,
)
from hlsl_linalg.memory.values.axes import UNKNOWN, Axes

_MOST_TURNS: Final = 4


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


class LastTurns:
    """Finds the stage in which a loop of unknown length ends, such as `(Count - 1) % 2`: each is some path's."""

    def __init__(self, facts: EntryFacts) -> None:
        self._facts = facts

    @cached_property
    def _lengths(self) -> set[Term]:
        """What decides how often the loops with barriers go round."""
        loops = {each.path.loop for each in self._facts.events if isinstance(each, Barrier) and each.syncs}
        return set(self._facts.analyses.sources_of([loop.again for loop in loops if loop is not None]))

    def find(self, values: list[ScalarValue]) -> Term | None:
        analyses, pending, seen = self._facts.analyses, values[:], set[Term]()
        for term in pending:
            if not isinstance(term, (Operation, ExitValue)) or term in seen or not term.flags & (HAS_SYMBOL | HAS_PHI):
                continue
            seen.add(term)
            if term.loop is None and (isinstance(term, ExitValue) or term.operator in ("%", "&")):
                turns = analyses.ranges.of(term)
                if turns.step and turns.high - turns.low < _MOST_TURNS * turns.step:
                    sources = [each for each in analyses.sources_of([term]) if isinstance(each, (Symbol, Id))]
                    if all(isinstance(each, Symbol) and each in self._lengths for each in sources):
                        return term
            pending += term.operands if isinstance(term, Operation) else ()
        return None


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
