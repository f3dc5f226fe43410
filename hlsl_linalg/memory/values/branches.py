"""The branches on unknowns that choose an address."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Final

from hlsl_linalg.flow.facts import Barrier, EntryFacts
from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import (
    GROUP,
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
    loops_around,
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


class Stages:
    """Finds the stages of a ring of buffers that follow from where a loop starts or ends."""

    def __init__(self, facts: EntryFacts) -> None:
        self._facts = facts

    @cached_property
    def _lengths(self) -> set[Term]:
        """What decides how often the loops with barriers go round."""
        loops = {each.path.loop for each in self._facts.events if isinstance(each, Barrier) and each.syncs}
        return set(self._facts.analyses.sources_of([loop.again for loop in loops if loop is not None]))

    def are_in(self, values: list[ScalarValue]) -> bool:
        stages: list[ScalarValue] = [*self._stages(values)]
        return bool(stages and (self.last(stages) or self.from_zero(stages)))

    def last(self, values: list[ScalarValue]) -> Term | None:
        """The stage in which a loop ends, such as `(Count - 1) % 2`. Each value is some path's."""
        ended = [each for each in self._stages(values) if isinstance(each, ExitValue) or each.loop is None]
        return next((each for each in ended if self._follows_from(each, self._lengths)), None)

    def from_zero(self, values: list[ScalarValue]) -> dict[Term, ScalarValue]:
        """The stages of a loop that starts at an unknown, such as `(First + k) / 16 % 2`, each with 0 for that."""
        analyses, found = self._facts.analyses, dict[Term, ScalarValue]()
        for stage in self._stages(values):
            count, loop = stage.inputs()[0], stage.loop
            if not isinstance(stage, Operation) or loop is None:
                continue
            while isinstance(count, Operation) and count.operator in ("/", ">>") and isinstance(count.operands[1], int):
                count = count.operands[0]
            atoms = analyses.forms.of(count).atoms
            is_even = [atom for atom in atoms if atom.loop is loop] == [loop.counter]
            if is_even and self._follows_from(stage, {*analyses.sources_of([loop.again])}):
                starts = [atom for atom in atoms if atom.flags & HAS_SYMBOL or isinstance(atom, ExitValue)]
                found[stage] = along(analyses.builder, stage, dict.fromkeys(starts, 0))
        return found

    def _follows_from(self, stage: Term, bounds: set[Term]) -> bool:
        """Whether these are all its unknowns, and no loop around it carries it on."""
        sources, around = self._facts.analyses.sources_of([stage]), loops_around(stage.loop)
        if any(isinstance(each, LoopPhi) and each.owner in around for each in sources):
            return False
        return all(each.level == GROUP and each in bounds for each in sources if isinstance(each, (Symbol, Id)))

    def _stages(self, values: list[ScalarValue]) -> Iterator[Term]:
        analyses, pending, seen = self._facts.analyses, values[:], set[Term]()
        for term in pending:
            if not isinstance(term, (Operation, ExitValue)) or term in seen or not term.flags & (HAS_SYMBOL | HAS_PHI):
                continue
            seen.add(term)
            if isinstance(term, ExitValue) or term.operator in ("%", "&"):
                turns = analyses.ranges.of(term)
                if turns.step and turns.high - turns.low < _MOST_TURNS * turns.step:
                    yield term
            pending += term.operands if isinstance(term, Operation) else ()


def equations(conditions: Iterable[Term]) -> list[tuple[ScalarValue, ...]]:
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
