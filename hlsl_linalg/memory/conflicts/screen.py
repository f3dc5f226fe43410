"""Clears the accesses whose text shows that they conflict with none, so that no loop is stepped through for them.

Where every way from one access to another passes a barrier, their addresses do not matter. Where every way round a loop
does, they can meet only in one iteration of it, and what they take from its counter cancels out.
"""

from typing import Final

from hlsl_linalg.flow.domains.intervals import meet
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.facts import Event, MemoryAccess
from hlsl_linalg.flow.graph.terms import HAS_SYMBOL, HAS_UNTRACKED, PathCondition, Term, loops_around
from hlsl_linalg.memory.addresses.agreement import APART
from hlsl_linalg.memory.addresses.equations import Equations
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.conflicts.excuses import Effects
from hlsl_linalg.memory.conflicts.meetings import Meeting, Order
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.values.axes import ANY_GROUP, PHI, THREADS, UNKNOWN
from hlsl_linalg.memory.values.memo import memoized
from hlsl_linalg.memory.values.numbers import UNKNOWN_UNIT

_MOST_ACCESSES: Final = 48
"""The screen goes by pairs. For more than this, the schedule is quicker."""


def unscreened(model: Model, sample: MemoryAccess, effects: Effects) -> tuple[set[Event], bool]:
    """Of the accesses to one memory and the barriers among them, the accesses that may conflict within any group.

    Also whether it takes the order within a wave to clear the others.
    """
    if len(effects) > _MOST_ACCESSES:
        return set(effects), False
    order = Order(model.view.facts.events, effects, sample, model.view.waves)
    screen, left = _Screen(model), set[Event]()
    accesses = [(access, place, effects[access]) for access, place in order.places.items()]
    for at, (one, place, effect) in enumerate(accesses):
        for other, other_place, other_effect in accesses[at:]:
            if effect is None or effect != other_effect:
                meetings = order.meetings(place, None if one is other else other_place)
                if meetings and not (one in left and other in left) and not screen.clears(one, other, meetings):
                    left |= {one, other}
    return left, screen.leans_on_waves


class _Screen:
    def __init__(self, model: Model) -> None:
        self._model, self._view, self._tests_on = model, model.view, model.view.outline.tests_on
        self.leans_on_waves = model.view.waves == 1
        self._shown: dict[tuple[object, ...], int] = {}
        self._bounded: set[MemoryAccess] = set()
        """Those for which the view's ranges hold, so that the ranges of their paths are seldom needed."""
        self._region, self._ranges_on = memoized(self._make_region), memoized(self._make_ranges)

    def clears(self, one: MemoryAccess, other: MemoryAccess, meetings: list[Meeting]) -> bool:
        shown = 0
        for needed, outside in meetings:
            # What is shown for any two iterations of a loop holds within one.
            if needed & ~shown:
                shown = self._agreement(one, other, UNKNOWN | PHI | self._view.axes.counters(outside), needed)
                if needed & ~shown:
                    return False
            self.leans_on_waves |= not shown & THREADS
        return True

    def _agreement(self, one: MemoryAccess, other: MemoryAccess, shared: int, needed: int) -> int:
        first, second = self._region(one), self._region(other)
        if first is None or second is None or abs(first.constant - second.constant) >= UNKNOWN_UNIT // 2:
            return 0
        if one in self._bounded and other in self._bounded:
            agreed = self._model.agreement.of(first, second)
            if not needed & ~agreed:
                return agreed
        key = first.relation_to(second), one.path, other.path, shared
        shown = self._shown.get(key)
        if shown is None:
            tests = self._tests_on(one.path)
            tests = tests if one.path is other.path else [*{*tests} & {*self._tests_on(other.path)}]
            shown = self._model.agreement.given(first, second, self._equations(one, other, shared), tests)
            self._shown[key] = shown
        if needed & ~shown and one is not other:
            equations = self._equations(one, other, shared)
            for side, access in enumerate((one, other)):
                if any(equations.keeps_apart(test, side, first, second) for test in self._tests_on(access.path)):
                    return APART
        return shown

    def _equations(self, one: MemoryAccess, other: MemoryAccess, shared: int) -> Equations:
        return Equations(self._view, (self._ranges_on(one.path), self._ranges_on(other.path)), shared)

    def _make_region(self, access: MemoryAccess) -> Region | None:
        """One that holds all its executions in every group; None if there is no such."""
        view, terms = self._view, self._view.outline.address_of(access)
        guards = self._tests_of_threads(access.path)
        axes = view.axes.of_all(terms)
        if axes & ANY_GROUP:
            return None
        if not axes & ~self._model.schedule.iterations.bounded_axes(access.path):
            self._bounded.add(access)
        if access.call and view.axes.of_all(
            (terms[-1], view.analyses.simplify(access.call.arguments.get("layout", 0)))
        ):
            return None
        region = self._model.regions.at(access, terms, guards, 0)
        if region is None or region.is_exact:
            return region
        return region if max(map(abs, region.atoms.values()), default=0) < UNKNOWN_UNIT // 2 else None

    def _make_ranges(self, path: PathCondition) -> Ranges:
        """Those of a path hold at all the kernel's wave sizes, and so cannot count a loop that steps by the size."""
        view, group = self._view, self._view.analyses.group
        ranges = view.analyses.ranges_at(path)
        if len(group.wave_sizes) == 1:
            return ranges
        terms: list[Term] = [group.wave, group.lane]
        for loop in loops_around(path.loop):
            others = view.axes.of(view.analyses.simplify(loop.again)) & ~(THREADS | view.axes.of(loop.counter))
            if not others and not view.is_open(loop) and self._model.schedule.iterations.is_counted(loop):
                terms.append(loop.counter)
        return ranges.given({each: meet(ranges.of(each), view.ranges.of(each)) or ranges.of(each) for each in terms})

    def _tests_of_threads(self, path: PathCondition) -> tuple[Term, ...]:
        """The conditions that only the thread's place decides. Which lane is the first active one goes by them all."""
        own, are_all = [], True
        for test in self._tests_on(path):
            axes = self._view.axes.of(test)
            if axes == THREADS:
                own.append(test)
            elif axes & THREADS:
                are_all = False
        return tuple(own if are_all else [each for each in own if not each.flags & (HAS_SYMBOL | HAS_UNTRACKED)])
