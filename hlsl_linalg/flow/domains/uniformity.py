"""The uniformity domain: whether a value is the same throughout a group or a wave, and if not, why."""

from __future__ import annotations

from hlsl_linalg.flow.domains.fixpoint import Domain
from hlsl_linalg.flow.domains.lanes import Lanes
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.domains.read_back import read_back
from hlsl_linalg.flow.graph.terms import (
    GROUP,
    HAS_LANE,
    HAS_OPAQUE,
    HAS_PHI,
    HAS_POSITION,
    HAS_VOLATILE,
    THREAD,
    WAVE,
    ExitValue,
    Id,
    IndexedSelect,
    LoopPhi,
    Operation,
    ScalarValue,
    Select,
    Symbol,
    Term,
)


def _flags_beyond(tolerated: int) -> int:
    """Only a term with one of these can be less uniform than `tolerated`, unless a loop phi hides it."""
    # An unknown that differs between waves is volatile.
    return HAS_LANE | HAS_POSITION | HAS_VOLATILE if tolerated == GROUP else HAS_LANE


class Screen:
    """Clears the values that are made of nothing less uniform than `tolerated`, without simplifying them."""

    def __init__(self, tolerated: int) -> None:
        self._suspect_flags = _flags_beyond(tolerated)
        self._cleared: set[Term] = set()
        self._has_failed: set[Term] = set()
        """Met in a search that failed, and not searched again, which keeps the cost linear."""

    def clears(self, value: ScalarValue) -> bool:
        if not isinstance(value, Term):
            return True
        if value.flags & self._suspect_flags:
            return False
        if not value.flags & HAS_PHI or value in self._cleared:
            return True
        pending, seen = [value], {value}
        for term in pending:
            if term.flags & self._suspect_flags or term in self._has_failed:
                self._has_failed |= seen
                return False
            if term.flags & HAS_PHI and term not in self._cleared:
                for each in term.inputs():
                    if each not in seen and isinstance(each, Term):
                        seen.add(each)
                        pending.append(each)
        self._cleared |= seen
        return True


class Uniformity(Domain[int]):
    """Levels up to `tolerated` may be overstated, as it would be wasted work to lower them."""

    def __init__(self, ranges: Ranges, lanes: Lanes, tolerated: int, general: Uniformity | None) -> None:
        Domain.__init__(self, ranges.simplifier)
        self._ranges = ranges
        self._lanes = lanes
        self._tolerated = tolerated
        self._suspect_flags = _flags_beyond(tolerated) | HAS_PHI
        self._general = general
        """For earlier iterations, when `ranges` are those of a path."""
        self._causes: dict[Term, tuple[ScalarValue, ...]] = {}
        """The inputs that count, where they are not the term's own."""
        for test, outcome in ranges.limits.items():
            if (
                general is not None
                and isinstance(test, Symbol)
                and test.intrinsic == "WaveActiveAllEqual"
                and outcome.low
            ):
                for each in test.operands:
                    if isinstance(each, Term):
                        self._known[each] = min(general.of(each), WAVE)

    def of_number(self, value: int | float) -> int:
        return GROUP

    def join(self, left: int, right: int) -> int:
        return max(left, right)

    def covers(self, wider: int, narrower: int) -> bool:
        return wider >= narrower

    def carried(self, term: LoopPhi) -> int:
        return Domain.carried(self, term) if self._general is None else self._general.of(term)

    def transfer(self, term: Term) -> int:
        if term.flags & HAS_OPAQUE:
            return GROUP
        if isinstance(term, Symbol):
            return self._unknown(term)
        if isinstance(term, ExitValue):
            general = self._general or self
            return max(general.of_raw(term.value), general.of_raw(term.owner.again))
        level = term.level if isinstance(term, Id) else self._highest(term.inputs())
        if level <= self._tolerated:
            return level
        if isinstance(term, Select):
            condition = self._ranges.of(term.condition)
            if not condition.step:
                self._causes[term] = (term.if_true if condition.low else term.if_false,)
                return self._highest(self._causes[term])
            if (read := read_back(term, self._ranges)) is not None:
                self._causes[term] = (read,)
                return self.of(read)
        if term.type.is_float or not isinstance(term, (Operation, Id, Select, IndexedSelect)):
            return level
        if not self._ranges.of(term).step:
            return GROUP
        refined = self._lanes.refine(term) if isinstance(term, (Operation, Id)) and term.flags & HAS_POSITION else None
        if refined is not None and max(refined[0], self._highest(refined[1])) < level:
            self._causes[term] = refined[1]
            return max(refined[0], self._highest(self._causes[term]))
        return level

    def _highest(self, values: tuple[ScalarValue, ...]) -> int:
        highest = self._tolerated
        for value in values:
            if isinstance(value, Term) and value.flags & self._suspect_flags and (level := self.of(value)) > highest:
                if level == THREAD:
                    return level
                highest = level
        return highest

    def _unknown(self, term: Symbol) -> int:
        if not term.reduced or term.level == THREAD:
            return THREAD if term.level == THREAD else max(term.level, self._highest(term.operands))
        if term.level == WAVE:
            return WAVE
        gathered = self._highest(term.operands[: term.reduced])
        if gathered < THREAD:
            return gathered
        self._causes[term] = term.operands[term.reduced :]
        return max(WAVE, self._highest(self._causes[term]))

    def blame(self, value: Term, level: int) -> list[Term]:
        """A chain of terms that are all as bad as `level`, from `value` down to the one that makes them so."""
        chain: list[Term] = []
        self._extend(chain, value, level, set())
        return chain or [value]

    def _extend(self, chain: list[Term], term: Term, level: int, seen: set[Term]) -> bool:
        seen.add(term)
        chain.append(term)
        if isinstance(term, Symbol) and term.level >= level:
            return True
        owner = (self._general or self) if isinstance(term, (LoopPhi, ExitValue)) else self
        inputs = [self.simplifier.simplify(each) for each in self._causes.get(term, term.inputs())]
        guilty = [each for each in inputs if isinstance(each, Term) and owner.of(each) >= level]
        for each in guilty:
            if each not in seen and owner._extend(chain, each, level, seen):
                return True
        if guilty:
            chain.pop()
        return not guilty
