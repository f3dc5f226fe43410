"""Finds the accesses that conflict: different threads touch one byte, one of them writes, and nothing orders them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import Barrier, Buffer, Event, MemoryAccess
from hlsl_linalg.flow.graph.terms import loops_around
from hlsl_linalg.memory.addresses.footprints import BY_THREAD
from hlsl_linalg.memory.conflicts.excuses import Doubt, Effects
from hlsl_linalg.memory.conflicts.overlaps import Overlaps
from hlsl_linalg.memory.conflicts.screen import unscreened
from hlsl_linalg.memory.kernel import Kernel, Model
from hlsl_linalg.memory.order.nests import nest_of
from hlsl_linalg.memory.order.schedule import Visit, covers
from hlsl_linalg.memory.values.view import TooMuch

if TYPE_CHECKING:
    from hlsl_linalg.memory.conflicts.search import Conflict


class Races:
    """Those on one memory."""

    def __init__(self, kernel: Kernel, accesses: list[MemoryAccess]) -> None:
        self._kernel = kernel
        self._accesses = kernel.placeable(accesses)
        self._sample = accesses[0]
        self._effects = Effects(kernel.effects_of(self._accesses))

    def find(self) -> list[Conflict]:
        if self._effects.are_alike(self._accesses):
            return []
        if self._sample not in self._kernel.facts.wave_ordered and all(map(self._kernel.is_known, self._accesses)):
            return []
        across = self._kernel.across_groups(self._accesses) if isinstance(self._sample.memory, Buffer) else None
        doubtful = [] if across is None else self._doubtful(across)
        left = self._unscreened() if across is None or doubtful or across.schedule.group_axes else []
        if not left and not doubtful:
            return []
        # Imported here, as the form of their addresses clears most accesses.
        from hlsl_linalg.memory.conflicts.search import Search

        search = Search(self._kernel, self._sample, self._effects)
        try:
            if left:
                nest = nest_of(self._with_barriers(left))
                for model in self._kernel.within_groups(left):
                    search.within_group(model, nest)
            if across is not None and across.view.compared:
                search.across_groups(across, doubtful)
        except TooMuch:
            # Once the conflicts that were found are fixed, the rest is judged again.
            if not search.found:
                raise
        return search.found

    def _unscreened(self) -> list[MemoryAccess]:
        """Those that may conflict within a group."""
        kernel = self._kernel
        left, leans_on_waves = unscreened(kernel.first_group, self._sample, self._effects)
        if (leans_on_waves or left) and kernel.has_weak_barriers(self._accesses):
            kernel.facts.wave_ordered.add(self._sample)
        return [each for each in self._accesses if each in left] if left else []

    def _doubtful(self, model: Model) -> list[Doubt]:
        """The accesses to a buffer that may share a byte among threads, in whatever order they run, by region."""
        steps = model.schedule.run(nest_of(list(self._accesses)), lambda nest, frame, stepped: False)
        visits = model.regions.of_each([each for each in steps if isinstance(each, Visit)])
        sides = {region: [(visit, region) for visit in own] for region, own in visits.items()}
        overlaps = Overlaps(model, False)
        return [
            (sides[one], sides[other])
            for one, other in overlaps.pairs([*visits], BY_THREAD)
            if not overlaps.is_one_owners(one, other, BY_THREAD)
            and any(self._effects.open_pairs(model, (sides[one], sides[other])))
            and overlaps.meet(one, other, BY_THREAD)
        ]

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
        return [
            each
            for each in events[start:end]
            if (len(kinds) > 1 or covers(each, self._sample) if isinstance(each, Barrier) else each in own)
        ]
