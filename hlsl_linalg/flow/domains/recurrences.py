"""The ranges of two kinds of loop phi that widening would lose: a ring's index, and a count of some iterations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.domains import intervals
from hlsl_linalg.flow.domains.intervals import Range, exactly
from hlsl_linalg.flow.graph.terms import (
    HAS_PHI,
    Counter,
    ExitValue,
    LoopPhi,
    Operation,
    ScalarValue,
    Select,
    Symbol,
    Term,
)

if TYPE_CHECKING:
    from hlsl_linalg.flow.domains.ranges import Ranges

_LONGEST_ORBIT: Final = 8
_MOST_TERMS: Final = 40


def orbit(ranges: Ranges, term: LoopPhi) -> Range | None:
    """The few values that a ring's index takes in turn."""
    start, next = ranges.simplifier.simplify(term.initial), ranges.simplifier.simplify(term.next)
    if not isinstance(start, int) or term.type.is_float or not _carries_only(next, term):
        return None
    reached, values = [start], exactly(start)
    for value in reached:
        following = ranges.given({term: exactly(value)}).of(next)
        if following.high - following.low > _LONGEST_ORBIT * following.step or len(reached) > _LONGEST_ORBIT:
            return None
        reached += [at for at in range(following.low, following.high + 1, following.step or 1) if at not in reached]
        values = intervals.join(values, following)
    return values


def _carries_only(value: ScalarValue, own: LoopPhi) -> bool:
    """Whether a value follows in a few steps from one carried value, and from nothing else that a loop changes."""
    pending, seen = [value], set[Term]((own,))
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term not in seen:
            if isinstance(term, (LoopPhi, ExitValue, Counter, Symbol)) or len(seen) >= _MOST_TERMS:
                return False
            seen.add(term)
            pending += term.inputs()
    return True


def tally(ranges: Ranges, term: LoopPhi) -> Range | None:
    """A value to which each iteration adds a bounded amount gets no further than the iterations so far take it."""
    if term.type.is_float:
        return None
    added = _added(ranges.general, ranges.simplifier.simplify(term.next), term, {})
    if added is None:
        return None
    trips = ranges.of(term.owner.counter)
    most = Range(min(added.low, 0) * trips.high, max(added.high, 0) * trips.high, added.multiple)
    values = intervals.total(ranges.general.of_raw(term.initial), most)
    return values if intervals.fits(values, term.type) else None


def _added(ranges: Ranges, value: ScalarValue, own: LoopPhi, seen: dict[Term, Range | None]) -> Range | None:
    if value is own:
        return exactly(0)
    if not isinstance(value, (Select, Operation)):
        return None
    if value not in seen:
        seen[value] = None
        if isinstance(value, Select):
            one, other = _added(ranges, value.if_true, own, seen), _added(ranges, value.if_false, own, seen)
            seen[value] = one and other and intervals.join(one, other)
        elif value.operator == "+":
            before, amount = value.operands
            earlier = None if isinstance(amount, Term) and amount.flags & HAS_PHI else _added(ranges, before, own, seen)
            seen[value] = earlier and intervals.total(earlier, ranges.of(amount))
    return seen[value]
