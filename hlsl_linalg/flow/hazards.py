"""The barrier domain: finds two uses of the same groupshared bytes with no barrier between them."""

from __future__ import annotations

from bisect import bisect_right
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.extents import Extent, Extents, overlap
from hlsl_linalg.flow.facts import CallFacts, EntryFacts, SharedAccess
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.affine import Affine, combine
from hlsl_linalg.flow.graph.evaluation import SAME_GROUP
from hlsl_linalg.flow.graph.terms import (
    GROUP,
    HAS_LANE,
    HAS_OPAQUE,
    HAS_PHI,
    HAS_POSITION,
    HAS_SYMBOL,
    HAS_UNTRACKED,
    THREAD,
    WAVE,
    Loop,
    LoopPhi,
    PathCondition,
    ScalarValue,
    Symbol,
    Term,
    loops_around,
    same,
)
from hlsl_linalg.ir.layout import size_of
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_WAVE, UINT

if TYPE_CHECKING:
    from hlsl_linalg.flow.threads import Thread
    from hlsl_linalg.flow.witness import Trial

_CONFLICTS: Final[dict[str, tuple[tuple[str, bool], ...]]] = {
    "load": (("write", True), ("accumulate", True), ("store", True), ("write", False), ("store", False)),
    "store": (("read", False),),
    "accumulate": (("read", False), ("write", True)),
}
"""For each matrix operation, the kinds of access that it conflicts with, and whether they come first."""
_NEAREST_BARRIERS: Final = 2


@struct
class Hazard:
    first: SharedAccess
    second: SharedAccess
    operation: SharedAccess
    """The one of the two that is to be reported, which is a matrix operation."""
    threads: tuple[Thread, Thread]
    carrier: Loop | None
    """The loop that goes round between the two."""
    is_fenced: bool
    """A barrier lies between them, but one that waits for no other wave."""
    barrier: ScalarValue
    """The last before both."""


@struct
class _Pair:
    """Two accesses that nothing simple keeps apart."""

    first: SharedAccess
    second: SharedAccess
    carriers: list[Loop | None]
    """The loops that may go round between the two, and None if none has to."""
    iterations: dict[Loop, list[int]]
    """Those worth trying of each loop around both, outermost first."""
    needs_two_waves: bool
    has_places: bool
    """Whether an address depends on the thread's place in its group."""


def find_hazards(facts: EntryFacts, ignored: set[CallFacts]) -> list[Hazard]:
    """At most one for each matrix operation."""
    accesses = facts.shared_accesses
    arrays = {access.variable for access in accesses if access.call is not None}
    positions = {each: at for at, each in enumerate(accesses) if each.variable in arrays and each.call not in ignored}
    return _Finder(facts, positions).find()


class _Finder:
    def __init__(self, facts: EntryFacts, positions: dict[SharedAccess, int]) -> None:
        self._analyses = facts.analyses
        self._syncs = facts.syncs
        self._positions = positions
        self._extents = Extents(facts.analyses)
        self._after: dict[tuple[Variable, str, ScalarValue], list[SharedAccess]] = {}
        self._hulls: dict[tuple[Variable, str, ScalarValue], Extent] = {}

    def find(self) -> list[Hazard]:
        for access in self._positions:
            for barrier in self._barriers(access.last_sync):
                self._after.setdefault((access.variable, access.old_kind, barrier), []).append(access)
        hazards = [self._hazard_of(access) for access in self._positions if access.call is not None]
        return [hazard for hazard in hazards if hazard is not None]

    def _barriers(self, last: ScalarValue) -> set[ScalarValue]:
        """Those that may be the last before an access."""
        return {_original(token) for token in self._analyses.origins.sources(last)}

    def _neighbours(self, operation: SharedAccess, kind: str) -> list[SharedAccess]:
        """The accesses of a kind that may follow the same barrier as an operation, and lie near it."""
        found: set[SharedAccess] = set()
        for key in [(operation.variable, kind, barrier) for barrier in self._barriers(operation.last_sync)]:
            if key in self._after and key not in self._hulls:
                extents = [self._extents.of(other) for other in self._after[key]]
                self._hulls[key] = min([low for low, _ in extents]), max([high for _, high in extents])
            if key in self._after and overlap(self._hulls[key], self._extents.of(operation)):
                found.update(self._after[key])
        return sorted(found, key=self._positions.__getitem__)

    def _hazard_of(self, operation: SharedAccess) -> Hazard | None:
        for kind, comes_first in _CONFLICTS[operation.old_kind]:
            for other in self._neighbours(operation, kind):
                hazard = self._between(other, operation) if comes_first else self._between(operation, other)
                if hazard is not None:
                    hazard.operation = operation
                    return hazard
        return None

    def _between(self, first: SharedAccess, second: SharedAccess) -> Hazard | None:
        if not overlap(self._extents.of(first), self._extents.of(second)):
            return None
        if self._is_shared_work(first, second):
            return None
        shared = _shared_loops(first, second)
        end, depth = first.sealed or (self._positions[second] + 1, 0)
        # Loading a matrix and storing it back is no refill.
        follows = self._positions[first] < self._positions[second] and (first.old_kind, second.old_kind) != (
            "load",
            "store",
        )
        carriers: list[Loop | None] = [None] if follows and not self._is_parted(first, second) else []
        carriers += [loop for loop in reversed(shared[depth:]) if self._may_come_round(second.last_sync, loop)]
        if not carriers or self._positions[second] >= end:
            return None
        is_fenced = self._barriers(first.last_fence).isdisjoint(self._barriers(second.last_fence))
        needs_two_waves = is_fenced or _needs_two_waves(first, second)
        if needs_two_waves and self._analyses.group.most_waves <= 1:
            return None
        # The values with which one address reaches the other's bytes, or a barrier is left out, are worth trying.
        subjects = [
            self._analyses.builder.binary("<", one.start, self._extents.of(other)[0], UINT)
            for one, other in ((first, second), (second, first))
        ]
        search = self._analyses.search([*subjects, first.last_sync, second.last_sync], [first.path, second.path])
        iterations = {loop: search.candidates.telling_iterations(loop) for loop in shared}
        has_places = self._extents.has_place(first) or self._extents.has_place(second)
        pair = _Pair(first, second, carriers, iterations, needs_two_waves, has_places)
        return search.find(partial(self._attempt, pair))

    def _is_parted(self, first: SharedAccess, second: SharedAccess) -> bool:
        """Whether a barrier just after one or just before the other is sure to run when both do."""
        start, end = [bisect_right(self._syncs, self._positions[each], key=itemgetter(0)) for each in (first, second)]
        nearest = {*range(start, end)[:_NEAREST_BARRIERS], *range(start, end)[-_NEAREST_BARRIERS:]}
        return any(self._follows_from(self._syncs[at][1], (first.path, second.path)) for at in nearest)

    def _follows_from(self, step: PathCondition, paths: tuple[PathCondition, PathCondition]) -> bool:
        """Whether the whole group takes a path when some of its threads take two others."""
        while step.parent is not None and not any(path.continues(step) for path in paths):
            condition = self._analyses.simplify(step.condition)
            if step.enters_loop or (isinstance(condition, Term) and condition.flags & (HAS_POSITION | HAS_LANE)):
                return False
            if not any(self._analyses.ranges_at(path).of(condition).low for path in paths):
                return False
            step = step.parent
        return True

    def _may_come_round(self, last: ScalarValue, loop: Loop) -> bool:
        """Whether the last barrier may be one from before the present iteration."""
        return any(
            loop not in loops_around(each.loop) or (isinstance(each, LoopPhi) and each.owner is loop)
            if isinstance(each, Term)
            else True
            for each in self._analyses.origins.trail(last)
        )

    def _is_shared_work(self, first: SharedAccess, second: SharedAccess) -> bool:
        """Whether two matrix operations tell no waves apart: the group makes them together, or all store alike."""
        if first.call is None or second.call is None:
            return False
        if any(call.call.match.scope != SCOPE_WAVE for call in (first.call, second.call)):
            return first.old_kind != "load"
        if first.old_kind != "store":
            return False
        level = self._analyses.level(first.call.arguments["offset"], first.path, GROUP)
        return max(level, self._analyses.varying_test(first.path, GROUP)[0]) == GROUP

    def _attempt(self, pair: _Pair, trial: Trial) -> Hazard | None:
        first, second = pair.first, pair.second
        one, two = trial.thread(first.path), trial.thread(second.path, 1, SAME_GROUP)
        one.speaks_for_wave, two.speaks_for_wave = first.call is not None, second.call is not None
        carrier = pair.carriers[trial.choose(len(pair.carriers))]
        for loop, iterations in pair.iterations.items():
            one.iterations[loop] = trial.pick(iterations, trial.search.candidates.has_end(loop))
            two.iterations[loop] = one.iterations[loop] + (loop is carrier)
            if two.iterations[loop] > self._analyses.ranges_at(second.path).of(loop.counter).high:
                return None
            if not one.may_arrive(loop) or not two.may_arrive(loop):
                return None
            if loop is carrier:
                break
        if not overlap(self._extents.of(first, one.iterations), self._extents.of(second, two.iterations)):
            return None
        # Addresses that are the same for every thread are compared once, not for each pair of waves.
        if not pair.has_places and not self._meet_either_way(pair, one, two):
            return None
        if pair.needs_two_waves and not self._pick_two_waves(pair, one, two):
            return None
        barrier = one.get(first.last_sync)
        if not same(barrier, two.get(second.last_sync)) or (isinstance(barrier, Term) and barrier.flags & HAS_OPAQUE):
            return None
        is_fenced = not same(one.get(first.last_fence), two.get(second.last_fence))
        if is_fenced and not pair.needs_two_waves and not self._pick_two_waves(pair, one, two):
            return None
        if pair.has_places and not self._meet_either_way(pair, one, two):
            return None
        if one.arrives() and two.arrives():
            return Hazard(first, second, first, (one, two), carrier, is_fenced, _original(barrier))
        return None

    def _pick_two_waves(self, pair: _Pair, one: Thread, two: Thread) -> bool:
        """A thread whose wave some value has already needed stays in that wave."""
        wave, numbers, size = self._analyses.group.wave, one.trial.numbers, one.place(self._analyses.group.size)
        earlier = self._extents.by_wave(pair.first, one.iterations, size)
        later = self._extents.by_wave(pair.second, two.iterations, size)
        firsts, seconds = [[numbers[key]] if key in numbers else range(len(later)) for key in ((wave, 0), (wave, 1))]
        options = [
            (first, second)
            for second in seconds
            for first in firsts
            if first != second and overlap(earlier[first], later[second])
        ]
        if options:
            numbers[wave, 0], numbers[wave, 1] = options[one.trial.pick(list(range(len(options))))]
        return bool(options)

    def _meet_either_way(self, pair: _Pair, one: Thread, two: Thread) -> bool:
        return self._join(pair.first, one, pair.second, two) or self._join(pair.second, two, pair.first, one)

    def _join(self, operation: SharedAccess, wave: Thread, other: SharedAccess, thread: Thread) -> bool:
        """Whether another access starts within a matrix, whatever the unknown values are."""
        analyses, call = self._analyses, operation.call
        if call is None or call.call.match.access is None:
            return False
        access, size = call.call.match.access, 1 if other.call else other.size
        base, stride = self._address(operation, wave), wave.get(call.arguments["stride"])
        distance = combine(self._address(other, thread), base, -1, 32)
        if distance.atoms and not base.atoms and other.call is None and self._is_scatter(other):
            distance = Affine(distance.constant, {})
        if distance.atoms and other.call is None and self._sweeps_array(other):
            return True
        gap = analyses.ranges.of_affine(distance)
        pitch = stride * access.unit_bytes if isinstance(stride, int) else 0
        layouts = lines_of(access, wave.get(call.arguments["layout"]))
        for lines in layouts:
            if gap.step:
                fills_array = not base.atoms and not base.constant and lines.span(pitch) >= size_of(other.variable.type)
                is_inside = fills_array or (gap.low >= 0 and gap.high < lines.span(pitch))
            else:
                line = min(max((gap.low + size - 1) // pitch, 0), lines.count - 1) if pitch else 0
                is_inside = overlap((gap.low, gap.low + size), (line * pitch, line * pitch + lines.bytes))
            if not is_inside:
                return False
        return bool(layouts)

    def _address(self, access: SharedAccess, thread: Thread) -> Affine:
        forms, call = self._analyses.forms, access.call
        start = forms.of(thread.get(access.start))
        if call is None or call.call.match.access is None:
            return start
        return combine(start, forms.of(thread.get(call.arguments["offset"])), call.call.match.access.unit_bytes, 32)

    def _sweeps_array(self, access: SharedAccess) -> bool:
        """Whether it runs over the whole variable, so that a matrix meets it wherever that lies."""
        start = self._analyses.simplify(access.start)
        is_known = not isinstance(start, Term) or not start.flags & (HAS_SYMBOL | HAS_PHI | HAS_UNTRACKED)
        return is_known and self._extents.of(access) == (0, size_of(access.variable.type))

    def _is_scatter(self, access: SharedAccess) -> bool:
        """Whether all that is unknown in its address is data of the thread's own, which may well be 0."""
        analyses = self._analyses
        atoms = [atom for atom in analyses.forms.of(analyses.simplify(access.start)).atoms if atom.flags & HAS_SYMBOL]
        return all(isinstance(atom, Symbol) and analyses.level(atom, None, WAVE) == THREAD for atom in atoms)


def _needs_two_waves(first: SharedAccess, second: SharedAccess) -> bool:
    """Within a wave, a load is complete before what follows, and so is any matrix operation before the next."""
    return first.old_kind == "load" or (first.call is not None and second.call is not None)


def _original(token: ScalarValue) -> ScalarValue:
    return (token.original or token) if isinstance(token, Symbol) else token


def _shared_loops(first: SharedAccess, second: SharedAccess) -> list[Loop]:
    around = loops_around(second.path.loop)
    return [loop for loop in loops_around(first.path.loop) if loop in around]
