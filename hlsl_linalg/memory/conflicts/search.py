"""Searches the accesses that the form of their addresses does not clear, phase by phase and pair by pair."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import Barrier, Buffer, Event, MemoryAccess
from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import Loop
from hlsl_linalg.memory.addresses.footprints import BY_GROUP, BY_THREAD, BY_WAVE
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.addresses.scatters import Scatters
from hlsl_linalg.memory.conflicts.excuses import Doubt, Effects, Side, excludes, is_written_alike, writes_of
from hlsl_linalg.memory.conflicts.overlaps import Overlaps
from hlsl_linalg.memory.kernel import Kernel, Model, is_coherent
from hlsl_linalg.memory.order.nests import Nest
from hlsl_linalg.memory.order.phases import Phases, Stop
from hlsl_linalg.memory.order.schedule import Visit, covers, is_blameless
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE

if TYPE_CHECKING:
    from hlsl_linalg.memory.executions import Execution


@struct
class Conflict:
    first: Execution
    second: Execution
    level: int
    """`BY_GROUP` if they are in different groups; `BY_WAVE` if they would be in order within a wave."""
    is_race: bool
    """No barrier can help."""
    carrier: Loop | None
    """The outermost loop that goes round between the two."""
    size: int
    compared: int
    """The axes along which the dispatch has two groups."""


class Search:
    """For the conflicts on one memory."""

    def __init__(self, kernel: Kernel, sample: MemoryAccess, effects: Effects) -> None:
        self._kernel = kernel
        self._sample = sample
        self._is_groupshared = not isinstance(sample.memory, Buffer)
        self._effects = effects
        self.found: list[Conflict] = []
        self._scatters: dict[Model, Scatters] = {}
        self._racing: set[Event] = set()
        self._involved: set[Event] = set()
        self._harmless: set[tuple[object, ...]] = set()
        """The pairs of writes that put the same value wherever they meet."""

    def across_groups(self, model: Model, doubtful: list[Doubt]) -> None:
        is_handed_over, has_waited = any(map(is_coherent, self._effects)), cache(self._kernel.has_waited)
        overlaps, is_elected = Overlaps(model, False), cache(self._kernel.is_elected)
        # An access that races with itself is blamed for that first.
        for is_own in (True, False):
            for firsts, seconds in doubtful:
                if overlaps.is_one_owners(firsts[0][1], seconds[0][1], BY_GROUP):
                    continue
                for first, second in self._effects.open_pairs(model, (firsts, seconds), self._racing):
                    if (first[0].event is second[0].event) != is_own or writes_of(first, second) in self._harmless:
                        continue
                    elected = [is_elected(side[0].event) for side in (first, second)]
                    is_atomic = any(self._effects[side[0].event] == "atomic" for side in (first, second))
                    if (
                        all(elected)
                        or (
                            is_handed_over
                            and (second[1].is_read or has_waited(first[0].event) or has_waited(second[0].event))
                        )
                        or (any(elected) and (is_handed_over or is_atomic))
                    ):
                        continue
                    if not overlaps.meet(first[1], second[1], BY_GROUP):
                        break
                    self._confirm(model, first, second, BY_GROUP, [], True)

    def _has_order(self, nest: Nest, frame: Frame, stepped: int) -> bool:
        """Whether it matters in which iterations of a loop two accesses are."""
        barriers = [each for each in nest.events if isinstance(each, Barrier)]
        accesses = [each for each in nest.events if isinstance(each, MemoryAccess)]
        if any(covers(each, self._sample) for each in barriers):
            return True
        # Two matrix operations of a wave are in order whichever comes first.
        ordinary = [each for each in accesses if each.call is None or each.call.call.match.scope > SCOPE_WAVE]
        has_meeting = bool(barriers) or any(each.call for each in accesses)
        return has_meeting and bool(ordinary) and len({each.kind == "read" for each in accesses}) > 1

    def within_group(self, model: Model, nest: Nest) -> None:
        phases = Phases(model.schedule, list(model.schedule.run(nest, self._has_order)), self._sample)
        overlaps = Overlaps(model, self._is_groupshared)
        for visit in phases.visits:
            is_moot = (
                not self._effects.may_conflict(visit.event, visit.event)
                or is_blameless(visit.guards)
                or self._kernel.is_known(visit.event)
            )
            region = None if is_moot else model.regions.of(visit)
            if region is not None and visit.event not in self._racing and overlaps.meet(region, region, BY_THREAD):
                side = visit, region
                if not self._confirm(model, side, side, BY_THREAD, [], True) and visit.event not in self._involved:
                    self._confirm(model, side, side, BY_THREAD, [], False)
        has_fences = any(stop.orders and not stop.syncs for stop in phases.stops)
        for level in (BY_THREAD, BY_WAVE) if has_fences and model.view.waves > 1 else (BY_THREAD,):
            for earlier, later in phases.concurrent(level == BY_WAVE):
                visits = earlier.visits if earlier is later else earlier.visits + later.visits
                last = phases.position[earlier.visits[-1]]
                is_plain = not has_fences and all(each.orders for each in phases.between(visits[0], visits[-1]))
                if is_plain and all(self._kernel.is_known(each.event) for each in visits):
                    continue
                for one, other in self._suspects(model, overlaps, visits, level):
                    first, second = sorted((one, other), key=lambda side: phases.position[side[0]])
                    if earlier is later or phases.position[first[0]] <= last < phases.position[second[0]]:
                        self._judge(model, phases, overlaps, first, second, level)

    def _suspects(
        self, model: Model, overlaps: Overlaps, among: list[Visit], level: int
    ) -> Iterator[tuple[Side, Side]]:
        among = [each for each in among if each.event not in self._racing]
        events = [each.event for each in among]
        if len(among) < 2 or self._involved.issuperset(events) or self._effects.are_alike(events):
            return
        visits = model.regions.of_each(among)
        pairs = [(one, one, other, other) for one, other in overlaps.pairs([*visits], level)]
        if self._is_groupshared and not all(each.is_exact for each in visits):
            pairs += self._with_unknowns(model, visits)
        pairs = [
            (key, one, other_key, other)
            for key, one, other_key, other in pairs
            if (key is not other_key or len(visits[key]) > 1) and not overlaps.is_one_owners(one, other, level)
        ]
        for moved in [each for each in visits if not each.is_exact]:
            pairs += [(moved, moved, own, own) for own in visits if self._may_shift_onto(model, moved, own)]
        for key, one, other_key, other in pairs:
            for at, first in enumerate(visits[key]):
                for second in visits[other_key][at + 1 if key is other_key else 0 :]:
                    if self._effects.may_conflict(first.event, second.event):
                        yield (first, one), (second, other)

    def _with_unknowns(
        self, model: Model, regions: dict[Region, list[Visit]]
    ) -> Iterator[tuple[Region, Region, Region, Region]]:
        """No unknown takes an access out of its array. So it meets what sweeps the array, or anything if scattered."""
        size = self._kernel.size_of(self._sample.variable)
        if model not in self._scatters:
            self._scatters[model] = Scatters(model, self._kernel.memories[self._sample.memory], size)
        for region, visits in regions.items():
            plain = None if region.is_exact else self._scatters[model].without_unknowns(region, visits)
            if plain is None:
                continue
            for other in [each for each in regions if each.is_exact and not (each.is_read and region.is_read)]:
                if model.regions.is_scattered(region) or model.footprints.bits(other) == (0, (1 << size) - 1):
                    yield region, plain, other, other

    def _may_shift_onto(self, model: Model, moved: Region, own: Region) -> bool:
        """Whether a shared unknown moves one of a read and a write, and in the other each thread has one element."""
        return (
            self._is_groupshared
            and own.is_exact
            and not moved.is_exact
            and moved.is_read != own.is_read
            and moved.scope == own.scope == SCOPE_THREAD
            and moved.pieces[0][0] == own.pieces[0][0]
            and [*own.atoms] == [model.view.analyses.group.index]
            and min(own.atoms.values()) > 0
            and not model.regions.is_scattered(moved)
        )

    def _judge(self, model: Model, phases: Phases, overlaps: Overlaps, first: Side, second: Side, level: int) -> None:
        events = first[0].event, second[0].event
        if (
            not self._racing.isdisjoint(events)
            or self._involved.issuperset(events)
            or writes_of(first, second) in self._harmless
        ):
            return
        skipped = phases.avoidable(first[0], second[0], level == BY_WAVE)
        if skipped is None:
            return
        one, other = events
        assert isinstance(one, MemoryAccess) and isinstance(other, MemoryAccess)
        if one.call and other.call and min(first[1].scope, second[1].scope) > SCOPE_WAVE and one.kind != "read":
            return
        has_met = one.call or other.call or phases.position[first[0]][1] < phases.position[second[0]][1]
        if (one.call and other.call and first[1].scope and second[1].scope) or (one.kind == "read" and has_met):
            level = BY_WAVE
        if level == BY_WAVE and model.view.waves == 1:
            return
        if excludes(model, first, second):
            return
        if overlaps.meet(first[1], second[1], level):
            self._confirm(model, first, second, level, skipped, False)
            return
        moved, own = (second, first) if first[1].is_exact else (first, second)
        if not skipped and self._may_shift_onto(model, moved[1], own[1]):
            from hlsl_linalg.memory.conflicts.shifts import find_shifted

            if pair := find_shifted(model, moved, own, level, self._kernel.size_of(one.variable)):
                self._record(model, first[0], pair if moved is first else (pair[1], pair[0]), level, False)

    def _confirm(self, model: Model, first: Side, second: Side, level: int, skipped: list[Stop], is_race: bool) -> bool:
        writes = writes_of(first, second)
        if writes in self._harmless or (first[0] is second[0] and is_written_alike(model, *first)):
            return False
        # Imported here, as the addresses alone clear most kernels.
        from hlsl_linalg.memory.conflicts.collisions import Collisions

        collisions = Collisions(model, first, second, level, skipped)
        # Each view is asked at one level, but for the order within a wave, which matrix operations always have.
        is_finest = level == BY_THREAD or (
            level == BY_WAVE
            and min(first[1].scope, second[1].scope) >= SCOPE_WAVE
            and not (first[1].coordinates or second[1].coordinates)
        )
        if (is_finest or level == BY_GROUP) and collisions.writes_the_same():
            self._harmless.add(writes)
            return False
        pair = collisions.find(is_race and level != BY_GROUP)
        if pair is not None:
            self._record(model, first[0], pair, level, is_race)
        return pair is not None

    def _record(self, model: Model, first: Visit, pair: tuple[Execution, Execution], level: int, is_race: bool) -> None:
        rounds = [each.run.iterations if each.run else {} for each in pair]
        stepped = first.iterations
        carrier = next(
            (
                loop
                for loop, at in rounds[0].items()
                if rounds[1].get(loop, at) != at and all(loop in each.given for each in pair)
            ),
            None,
        )
        if carrier is not None and carrier not in stepped and rounds[0][carrier] > rounds[1][carrier]:
            pair = pair[1], pair[0]
        self.found.append(Conflict(*pair, level, is_race, carrier, model.view.size, model.view.compared))
        self._involved |= {each.access for each in pair}
        if is_race:
            self._racing |= {each.access for each in pair if each.access.kind != "read"}
