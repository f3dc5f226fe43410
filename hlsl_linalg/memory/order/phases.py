"""Splits a schedule at its barriers, and tells which of the parts may still run at the same time.

A barrier parts two accesses for certain if it needs nothing that does not follow from their being reached.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field
from typing import Final

from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.facts import Barrier, MemoryAccess
from hlsl_linalg.flow.graph.terms import BY_IDIOM, GROUP, HAS_OPAQUE, HAS_UNTRACKED, Term
from hlsl_linalg.memory.order.schedule import Schedule, Turn, Visit, covers
from hlsl_linalg.memory.values.axes import GROUPS, NO_AXES, THREADS
from hlsl_linalg.memory.values.view import TooMuch
from hlsl_linalg.source.structs import struct

_MOST_WORK: Final = 400_000
"""Accesses, summed over the pairs of phases."""
_BARRIERS_FOR_AN_ACCESS: Final = 64
"""Looking at this many takes about as long."""


@struct
class Phase:
    """Accesses with no barrier among them."""

    visits: list[Visit] = field(default_factory=list)
    guards: int = -1
    """The conditions that all of them have."""
    later: list[int] = field(default_factory=list)
    """The conditions of each barrier since."""


@struct
class Stop:
    """A barrier in the schedule."""

    visit: Visit | None
    """None where iterations were left out."""
    orders: bool
    """It covers the memory, rather than only making a wave's lanes meet."""
    syncs: bool
    needs: int
    is_exact: bool
    """It needs all its conditions. One that only some threads reach is taken to order memory all the same."""


class Phases:
    def __init__(self, schedule: Schedule, steps: list[Visit | Turn], sample: MemoryAccess) -> None:
        self._schedule = schedule
        self.visits: list[Visit] = []
        self.stops: list[Stop] = []
        self.position: dict[Visit, tuple[int, int]] = {}
        """How many accesses, and how many stops, come before an access."""
        self._ranges: dict[tuple[Term, ...], Ranges | None] = {}
        self._shared: dict[int, tuple[int, int]] = {}
        """The conditions that have been judged at each level, and those that are so uniform."""
        self._sequence: list[Visit | Stop | None] = []
        for step in steps:
            if isinstance(step, Turn):
                self._add(Stop(None, True, True, 0, False) if step.skips and _has_sync(step, sample) else None)
            elif isinstance(step.event, Barrier):
                self._add(self._stop(step, step.event, covers(step.event, sample)))
            else:
                self.position[step] = len(self.visits), len(self.stops)
                self.visits.append(step)
                self._sequence.append(step)

    def _add(self, stop: Stop | None) -> None:
        self._sequence.append(stop)
        if stop is not None:
            self.stops.append(stop)

    def _stop(self, visit: Visit, barrier: Barrier, orders: bool) -> Stop:
        if not orders or barrier.is_unseen:
            return Stop(visit, orders, orders, 0, False)
        tolerated = GROUP if barrier.syncs else BY_IDIOM
        guards = visit.guards
        # A barrier in a loop has the conditions of every iteration so far, so only the new ones are looked at.
        seen, shared = self._shared.get(tolerated, (0, 0))
        for each in (*guards.computed, *guards.unknown) if guards.mask & ~seen else ():
            bit = self._schedule.bit(each)
            shared |= bit if not bit & seen and self._is_shared(each, tolerated, visit) else 0
        self._shared[tolerated] = seen | guards.mask, shared
        needs = guards.mask & shared
        return Stop(visit, True, barrier.syncs, needs, needs == guards.mask)

    def _is_shared(self, condition: Term, tolerated: int, visit: Visit) -> bool:
        view = self._schedule.view
        axes = view.axes_of(condition) & ~(NO_AXES | sum(GROUPS) | visit.stepped)
        if axes & ~THREADS or condition.flags & (HAS_OPAQUE | HAS_UNTRACKED):
            return False
        return not axes or view.analyses.level(condition, None, tolerated) <= tolerated

    def concurrent(self, across_waves: bool) -> Iterator[tuple[Phase, Phase]]:
        """Each phase with itself, and with the earlier ones that no barrier is sure to part from it."""
        current, earlier, work = Phase(), list[Phase](), 0
        for item in [*self._sequence, None]:
            if isinstance(item, Visit):
                current.visits.append(item)
                current.guards &= item.guards.mask
                continue
            if item is not None and not (item.syncs if across_waves else item.orders):
                continue
            if current.visits:
                yield current, current
                for phase in earlier:
                    work += len(phase.visits) + len(current.visits) + len(phase.later) // _BARRIERS_FOR_AN_ACCESS
                    if work > _MOST_WORK:
                        raise TooMuch("too many of its accesses lie between barriers that may be skipped")
                    known = phase.guards | current.guards
                    if all(needs & ~known for needs in phase.later):
                        yield phase, current
                earlier.append(current)
                current = Phase()
            if item is not None:
                earlier = [phase for phase in earlier if item.needs & ~phase.guards]
                for phase in earlier:
                    phase.later.append(item.needs)

    def between(self, first: Visit, second: Visit) -> list[Stop]:
        return self.stops[self.position[first][1] : self.position[second][1]]

    def avoidable(self, first: Visit, second: Visit, across_waves: bool) -> list[Stop] | None:
        """The barriers that must all be skipped for two accesses to conflict; None if one cannot be."""
        known, found = first.guards.mask | second.guards.mask, []
        for at in range(self.position[first][1], self.position[second][1]):
            stop = self.stops[at]
            if stop.syncs if across_waves else stop.orders:
                if (
                    not stop.is_exact
                    or not stop.needs & ~known
                    or self._follows(stop, first)
                    or self._follows(stop, second)
                ):
                    return None
                found.append(stop)
        return found

    def _follows(self, stop: Stop, visit: Visit) -> bool:
        """Whether the ranges show that a barrier's conditions hold where those of an access do."""
        assert stop.visit is not None
        ranges = self._ranges_under(visit.guards.unknown)
        return not stop.visit.guards.computed and all(
            ranges is None or ranges.of(each).low for each in stop.visit.guards.unknown
        )

    def _ranges_under(self, conditions: tuple[Term, ...]) -> Ranges | None:
        if not conditions:
            return self._schedule.view.analyses.ranges
        if conditions not in self._ranges:
            before = self._ranges_under(conditions[:-1])
            self._ranges[conditions] = before and before.assuming(conditions[-1])
        return self._ranges[conditions]


def _has_sync(turn: Turn, sample: MemoryAccess) -> bool:
    return any(isinstance(each, Barrier) and covers(each, sample) for each in turn.nest.events)
