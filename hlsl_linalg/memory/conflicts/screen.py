"""Clears the accesses whose text shows that they conflict with none, so that no loop is stepped through for them.

Where every way from one access to another passes a barrier, their addresses do not matter. Where every way round a loop
does, they can meet only in one iteration of it, and what they take from its counter cancels out.
"""

from collections.abc import Callable
from typing import Final

from hlsl_linalg.flow.domains.intervals import meet
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.facts import Barrier, Event, MemoryAccess
from hlsl_linalg.flow.graph.terms import HAS_SYMBOL, HAS_UNTRACKED, Loop, PathCondition, Term, loops_around
from hlsl_linalg.memory.addresses.agreement import APART, SAME_WAVE
from hlsl_linalg.memory.addresses.equations import Equations
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.order.schedule import Guards, Visit, covers
from hlsl_linalg.memory.values.axes import ANY_GROUP, PHI, THREADS, UNKNOWN
from hlsl_linalg.memory.values.memo import memoized
from hlsl_linalg.memory.values.numbers import UNKNOWN_UNIT
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE

_MOST_ACCESSES: Final = 48
"""The screen goes by pairs. For more than this, the schedule is quicker."""


def unscreened(
    model: Model, events: list[Event], may_conflict: Callable[[Event, Event], bool]
) -> tuple[set[Event], bool]:
    """Of the accesses to one memory and the barriers among them, the accesses that may conflict within any group.

    Also whether it takes the order within a wave to clear the others.
    """
    accesses = [each for each in events if isinstance(each, MemoryAccess)]
    if len(accesses) > _MOST_ACCESSES:
        return set(accesses), False
    screen, left = _Screen(model, events, accesses), set[Event]()
    for at, one in enumerate(accesses):
        for other in accesses[at:]:
            if may_conflict(one, other) and not (one in left and other in left) and not screen.clears(one, other):
                left |= {one, other}
    return left, screen.leans_on_waves


class _Walls:
    """Where some barriers are sure to lie between two accesses."""

    def __init__(self, barriers: list[Barrier], accesses: list[MemoryAccess], order: dict[Event, int]) -> None:
        self._order, self._barriers = order, barriers
        self._before: dict[Event, Barrier] = {}
        self._after: dict[Event, Barrier] = {}
        """The nearest that a thread passes whenever it makes an access."""
        self._inside: dict[Loop, tuple[set[Barrier], int]] = {}
        """Those in a loop, and the place of the last that every way round it passes."""
        for access in accesses if barriers else ():
            steps = set(access.path.steps())
            for barrier in [each for each in barriers if each.path in steps]:
                if order[barrier] > order[access]:
                    self._after[access] = barrier
                    break
                self._before[access] = barrier

    def part(self, first: Event, second: Event, carrier: Loop | None) -> bool:
        """With a `carrier`, the second is in a later iteration of that loop."""
        after, before, order = self._after.get(first), self._before.get(second), self._order
        if carrier is None:
            return bool((after and order[after] < order[second]) or (before and order[before] > order[first]))
        if carrier not in self._inside:
            inside = [each for each in self._barriers if carrier in loops_around(each.path.loop)]
            rounds = set(carrier.back.steps() if carrier.back and inside else ())
            passed = [order[each] for each in inside if each.path in rounds]
            self._inside[carrier] = set(inside), max(passed, default=-1)
        within, last = self._inside[carrier]
        return after in within or before in within or last > order[first]


class _Screen:
    def __init__(self, model: Model, events: list[Event], accesses: list[MemoryAccess]) -> None:
        self._model, self._view, self._tests_on = model, model.view, model.view.outline.tests_on
        order = {each: at for at, each in enumerate(events)}
        fences = [each for each in events if isinstance(each, Barrier) and covers(each, accesses[0])]
        syncs = [each for each in fences if each.syncs]
        self._syncs = _Walls(syncs, accesses, order)
        self._fences = None if fences == syncs else _Walls(fences, accesses, order)
        self.leans_on_waves = model.view.waves == 1
        self._shown: dict[tuple[object, ...], int] = {}
        self._region, self._ranges_on = memoized(self._make_region), memoized(self._make_ranges)

    def clears(self, one: MemoryAccess, other: MemoryAccess) -> bool:
        """`one` does not come after `other` in the text."""
        shown = 0
        for needed, outside in self._meetings(one, other):
            # What is shown for any two iterations of a loop holds within one.
            if needed & ~shown:
                shown = self._agreement(one, other, UNKNOWN | PHI | self._view.axes.counters(outside), needed)
                if needed & ~shown:
                    return False
            self.leans_on_waves |= not shown & THREADS
        return True

    def _meetings(self, one: MemoryAccess, other: MemoryAccess) -> list[tuple[int, Loop | None]]:
        """What two executions that overlap must have in common, if they are in one iteration of which loop."""
        meetings: list[tuple[int, Loop | None]] = []
        outside, around = None, loops_around(other.path.loop)
        for loop in loops_around(one.path.loop):
            if loop not in around:
                break
            needed = self._needed(one, other, loop)
            if needed := needed if one is other else needed | self._needed(other, one, loop):
                meetings.append((needed, outside))
            outside = loop
        if needed := THREADS if one is other else self._needed(one, other, None):
            meetings.append((needed, outside))
        return meetings

    def _needed(self, first: MemoryAccess, second: MemoryAccess, carrier: Loop | None) -> int:
        """Who must make both, for the second to come after the first: one thread, one wave, or with 0 anyone."""
        if self._syncs.part(first, second, carrier):
            return 0
        scope = min([each.call.call.match.scope if each.call else SCOPE_THREAD for each in (first, second)])
        if scope > SCOPE_WAVE and first.kind != "read":
            return 0
        is_in_order = scope > SCOPE_THREAD or (first.kind == "read" and (first.call or second.call))
        if is_in_order or (self._fences and self._fences.part(first, second, carrier)):
            return SAME_WAVE if self._view.waves > 1 else 0
        return THREADS

    def _agreement(self, one: MemoryAccess, other: MemoryAccess, shared: int, needed: int) -> int:
        first, second = self._region(one), self._region(other)
        if first is None or second is None or abs(first.constant - second.constant) >= UNKNOWN_UNIT // 2:
            return 0
        key = first.relation_to(second), one.path, other.path, shared
        equations = Equations(self._view, (self._ranges_on(one.path), self._ranges_on(other.path)), shared)
        if key not in self._shown:
            tests = {*self._tests_on(one.path)} & {*self._tests_on(other.path)}
            self._shown[key] = self._model.agreement.given(first, second, equations, tests)
        for side, access in enumerate((one, other)) if needed & ~self._shown[key] and one is not other else ():
            if any(equations.keeps_apart(test, side, first, second) for test in self._tests_on(access.path)):
                return APART
        return self._shown[key]

    def _make_region(self, access: MemoryAccess) -> Region | None:
        """One that holds all its executions in every group; None if there is no such."""
        view, terms = self._view, self._view.outline.address_of(access)
        guards = Guards(self._tests_of_threads(access.path))
        layout = view.analyses.simplify(access.call.arguments.get("layout", 0)) if access.call else 0
        if view.axes.of_all(terms) & ANY_GROUP or view.axes.of(terms[-1]) or view.axes.of(layout):
            return None
        region = self._model.regions.of(Visit(access, view.stepper.root, 0, guards, terms))
        return region if region and max(map(abs, region.atoms.values()), default=0) < UNKNOWN_UNIT // 2 else None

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
        axes, tests = self._view.axes, self._tests_on(path)
        own = [each for each in tests if axes.of(each) == THREADS]
        are_all = not any(axes.of(each) & THREADS and axes.of(each) != THREADS for each in tests)
        return tuple([each for each in own if are_all or not each.flags & (HAS_SYMBOL | HAS_UNTRACKED)])
