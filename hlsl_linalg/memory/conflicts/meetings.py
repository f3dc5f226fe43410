"""Where two accesses can meet with no barrier between them, and who must then make both."""

from collections.abc import Container

from hlsl_linalg.flow.facts import Barrier, Event, MemoryAccess
from hlsl_linalg.flow.graph.terms import Loop, PathCondition, loops_around
from hlsl_linalg.memory.addresses.agreement import SAME_WAVE
from hlsl_linalg.memory.order.schedule import covers
from hlsl_linalg.memory.values.axes import THREADS
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE

Meeting = tuple[int, Loop | None]
"""What two executions that overlap must have in common, if they are in one iteration of which loop."""


@struct
class Place:
    """All that orders an access. Those of an unrolled loop share one."""

    path: PathCondition
    position: int
    """How many barriers come before it in the text."""
    is_read: bool
    is_call: bool
    scope: int


class _Walls:
    """Where some barriers, each with its position, are sure to lie between two accesses."""

    def __init__(self, barriers: dict[int, PathCondition], places: list[Place]) -> None:
        self._barriers = barriers
        self._before: dict[Place, int] = {}
        self._after: dict[Place, int] = {}
        """The nearest that a thread passes whenever it makes an access."""
        self._last: dict[Loop, int] = {}
        """The last that every way round a loop passes."""
        for place in places if barriers else ():
            steps = place.path.steps()
            for position, path in barriers.items():
                if path.depth < len(steps) and steps[path.depth] is path:
                    if position >= place.position:
                        self._after[place] = position
                        break
                    self._before[place] = position

    def part(self, first: Place, second: Place, carrier: Loop | None) -> bool:
        """With a `carrier`, the second is in a later iteration of that loop."""
        after, before = self._after.get(first), self._before.get(second)
        if carrier is None:
            return (after is not None and after < second.position) or (before is not None and before >= first.position)
        for nearest in (after, before):
            if nearest is not None and carrier in loops_around(self._barriers[nearest].loop):
                return True
        if carrier not in self._last:
            inside = [at for at, path in self._barriers.items() if carrier in loops_around(path.loop)]
            passed = [at for at in inside if carrier.back and carrier.back.continues(self._barriers[at])]
            self._last[carrier] = max(passed, default=-1)
        return self._last[carrier] >= first.position


class Order:
    """Of the accesses to one memory, as far as the text tells it."""

    def __init__(self, events: list[Event], accesses: Container[Event], sample: MemoryAccess, waves: int) -> None:
        self._waves = waves
        self.places: dict[MemoryAccess, Place] = {}
        self._meetings: dict[tuple[Place, Place | None], list[Meeting]] = {}
        fences, syncs = dict[int, PathCondition](), dict[int, PathCondition]()
        distinct: dict[tuple[object, ...], Place] = {}
        for event in events:
            if isinstance(event, Barrier):
                if covers(event, sample):
                    if event.syncs:
                        syncs[len(fences)] = event.path
                    fences[len(fences)] = event.path
            elif event in accesses:
                scope = event.call.call.match.scope if event.call else SCOPE_THREAD
                key = event.path, len(fences), event.kind == "read", event.call is not None, scope
                self.places[event] = distinct.get(key) or distinct.setdefault(key, Place(*key))
        places = [*distinct.values()]
        self._syncs = _Walls(syncs, places)
        self._fences = None if len(fences) == len(syncs) else _Walls(fences, places)

    def meetings(self, one: Place, other: Place | None) -> list[Meeting]:
        """Of an access with one that comes later in the text, or with None with itself."""
        meetings = self._meetings.get((one, other))
        if meetings is None:
            meetings = self._meetings[one, other] = []
            outside, around = None, loops_around((other or one).path.loop)
            for loop in loops_around(one.path.loop):
                if loop not in around:
                    break
                needed = self._needed(one, other or one, loop)
                if needed := needed if other is None else needed | self._needed(other, one, loop):
                    meetings.append((needed, outside))
                outside = loop
            if needed := THREADS if other is None else self._needed(one, other, None):
                meetings.append((needed, outside))
        return meetings

    def _needed(self, first: Place, second: Place, carrier: Loop | None) -> int:
        """Who must make both, for the second to come after the first: one thread, one wave, or with 0 anyone."""
        if self._syncs.part(first, second, carrier):
            return 0
        scope = min(first.scope, second.scope)
        if scope > SCOPE_WAVE and not first.is_read:
            return 0
        is_in_order = scope > SCOPE_THREAD or (first.is_read and (first.is_call or second.is_call))
        if is_in_order or (self._fences and self._fences.part(first, second, carrier)):
            return SAME_WAVE if self._waves > 1 else 0
        return THREADS
