"""Finds the accesses that conflict: different threads touch one byte, one of them writes, and nothing orders them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import Barrier, Buffer, Event, MemoryAccess
from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import Loop, loops_around
from hlsl_linalg.memory.addresses.footprints import BY_GROUP, BY_THREAD, BY_WAVE
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.conflicts.excuses import Side, excludes, is_written_alike, writes_of
from hlsl_linalg.memory.conflicts.overlaps import Overlaps
from hlsl_linalg.memory.conflicts.screen import unscreened
from hlsl_linalg.memory.kernel import Kernel, Model, declaration_of
from hlsl_linalg.memory.order.nests import Nest, nest_of
from hlsl_linalg.memory.order.phases import Phases, Stop
from hlsl_linalg.memory.order.schedule import Visit, covers, is_blameless
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_WAVE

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


class Races:
    """Those on one memory."""

    def __init__(self, kernel: Kernel, accesses: list[MemoryAccess]) -> None:
        self._kernel = kernel
        self._accesses = [each for each in accesses if not kernel.is_faulty(each)]
        self._sample = accesses[0]
        self._is_groupshared = not isinstance(self._sample.memory, Buffer)
        self._effects: dict[Event, object] = {each: kernel.effect_of(each) for each in self._accesses}
        self._found: list[Conflict] = []
        self._racing: set[Event] = set()
        self._involved: set[Event] = set()
        self._harmless: set[tuple[object, ...]] = set()
        """The pairs of writes that put the same value wherever they meet."""

    def find(self) -> list[Conflict]:
        effects = set(self._effects.values())
        if None not in effects and len(effects) < 2:
            return []
        if self._sample not in self._kernel.facts.wave_ordered and all(map(self._kernel.is_known, self._accesses)):
            return []
        across = None if self._is_groupshared else self._kernel.across_groups(self._accesses)
        doubtful = [] if across is None else self._doubtful(across)
        if across is None or doubtful or across.schedule.group_axes:
            self._within_groups()
        if across is not None and across.view.compared:
            self._across_groups(across, doubtful)
        return self._found

    def _may_conflict(self, one: Event, other: Event) -> bool:
        return self._effects[one] is None or self._effects[one] != self._effects[other]

    def _within_groups(self) -> None:
        left, leans_on_waves = unscreened(
            next(self._kernel.within_groups([])), self._with_barriers(self._accesses), self._may_conflict
        )
        accesses = [each for each in self._accesses if each in left]
        if (leans_on_waves or accesses) and self._kernel.has_weak_barriers(self._accesses):
            self._kernel.facts.wave_ordered.add(self._sample)
        if accesses:
            nest = nest_of(self._with_barriers(accesses))
            for model in self._kernel.within_groups(accesses):
                self._within_group(model, nest)

    def _by_region(self, model: Model, visits: list[Visit]) -> dict[Region, list[Visit]]:
        found: dict[Region, list[Visit]] = {}
        for visit in visits:
            region = model.regions.of(visit)
            if region is not None and not is_blameless(visit.guards):
                found.setdefault(region, []).append(visit)
        return found

    def _doubtful(self, model: Model) -> list[tuple[list[Side], list[Side]]]:
        """The accesses to a buffer that may share a byte among threads, in whatever order they run, by region."""
        steps = model.schedule.run(nest_of(list(self._accesses)), lambda nest, frame, stepped: False)
        visits = self._by_region(model, [each for each in steps if isinstance(each, Visit)])
        sides = {region: [(visit, region) for visit in own] for region, own in visits.items()}
        overlaps = Overlaps(model, False)
        return [
            (sides[one], sides[other])
            for one, other in overlaps.pairs([*visits], BY_THREAD)
            if not overlaps.is_one_owners(one, other, BY_THREAD)
            and any(self._open_pairs(model, sides[one], sides[other]))
            and overlaps.meet(one, other, BY_THREAD)
        ]

    def _open_pairs(self, model: Model, firsts: list[Side], seconds: list[Side]) -> Iterator[tuple[Side, Side]]:
        """Those that may conflict, of which neither is known to race by the time that it is asked for."""
        for first in firsts:
            for second in seconds:
                if first[0].event in self._racing:
                    break
                is_open = second[0].event not in self._racing and self._may_conflict(first[0].event, second[0].event)
                if is_open and (firsts is seconds or not excludes(model, first, second)):
                    yield first, second

    def _across_groups(self, model: Model, doubtful: list[tuple[list[Side], list[Side]]]) -> None:
        buffers = [each.memory for each in self._accesses if isinstance(each.memory, Buffer)]
        is_coherent = any(variable and variable.is_coherent for variable in map(declaration_of, buffers))
        overlaps, is_elected = Overlaps(model, False), cache(self._kernel.is_elected)
        # An access that races with itself is blamed for that first.
        for is_own in (True, False):
            for firsts, seconds in doubtful:
                if overlaps.is_one_owners(firsts[0][1], seconds[0][1], BY_GROUP):
                    continue
                for first, second in self._open_pairs(model, firsts, seconds):
                    if (first[0].event is second[0].event) != is_own or writes_of(first, second) in self._harmless:
                        continue
                    elected = [is_elected(side[0].event) for side in (first, second)]
                    is_atomic = any(self._effects[side[0].event] == "atomic" for side in (first, second))
                    if (
                        all(elected)
                        or (is_coherent and second[1].is_read)
                        or (any(elected) and (is_coherent or is_atomic))
                    ):
                        continue
                    if not overlaps.meet(first[1], second[1], BY_GROUP):
                        break
                    self._confirm(model, first, second, BY_GROUP, [], True)

    def _with_barriers(self, accesses: list[MemoryAccess]) -> list[Event]:
        """Some accesses, with the barriers that can order them."""
        own = set[Event](accesses)
        kinds = {each.kind == "read" for each in accesses if each.call is None}
        events = self._kernel.facts.events
        # No barrier lies between two of them unless it does so in the text, or in a loop around one.
        start, end = events.index(accesses[0]), events.index(accesses[-1]) + 1
        loops = {*loops_around(events[start].path.loop)[:1], *loops_around(events[end - 1].path.loop)[:1]}
        while start and loops.intersection(loops_around(events[start - 1].path.loop)):
            start -= 1
        while end < len(events) and loops.intersection(loops_around(events[end].path.loop)):
            end += 1
        barriers = {
            each
            for each in events[start:end]
            if isinstance(each, Barrier) and (len(kinds) > 1 or covers(each, self._sample))
        }
        return [each for each in events[start:end] if each in own or each in barriers]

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

    def _within_group(self, model: Model, nest: Nest) -> None:
        phases = Phases(model.schedule, list(model.schedule.run(nest, self._has_order)), self._sample)
        overlaps = Overlaps(model, self._is_groupshared)
        for visit in phases.visits:
            is_moot = (
                not self._may_conflict(visit.event, visit.event)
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

    def _suspects(self, model: Model, overlaps: Overlaps, all: list[Visit], level: int) -> Iterator[tuple[Side, Side]]:
        all = [each for each in all if each.event not in self._racing]
        effects = {self._effects[each.event] for each in all}
        if len(all) < 2 or (len(effects) < 2 and None not in effects):
            return
        visits = self._by_region(model, all)
        pairs = [(one, one, other, other) for one, other in overlaps.pairs([*visits], level)]
        if self._is_groupshared:
            pairs += self._with_unknowns(model, [*visits])
        for key, one, other_key, other in pairs:
            if (key is not other_key or len(visits[key]) > 1) and not overlaps.is_one_owners(one, other, level):
                for at, first in enumerate(visits[key]):
                    for second in visits[other_key][at + 1 if key is other_key else 0 :]:
                        if self._may_conflict(first.event, second.event):
                            yield (first, one), (second, other)

    def _with_unknowns(self, model: Model, regions: list[Region]) -> Iterator[tuple[Region, Region, Region, Region]]:
        """No unknown takes an access out of its array. So it meets what sweeps the array, or anything if scattered."""
        size = self._kernel.size_of(self._sample.variable)
        for region in regions:
            plain = None if region.is_exact else model.regions.without_unknowns(region, size)
            if plain is None:
                continue
            for other in [each for each in regions if each.is_exact and not (each.is_read and region.is_read)]:
                if model.regions.is_scattered(region) or model.footprints.bits(other) == (0, (1 << size) - 1):
                    yield region, plain, other, other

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
        if not excludes(model, first, second) and overlaps.meet(first[1], second[1], level):
            self._confirm(model, first, second, level, skipped, False)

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
        if pair is None:
            return False
        rounds = [each.run.iterations if each.run else {} for each in pair]
        stepped = first[0].iterations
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
        self._found.append(Conflict(*pair, level, is_race, carrier, model.view.size, model.view.compared))
        self._involved |= {each.access for each in pair}
        if is_race:
            self._racing |= {each.access for each in pair if each.access.kind != "read"}
        return True
