"""The thread group of an entry point, and the ids of its threads."""

from typing import Final

from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import (
    GROUP,
    HAS_GROUP_ID,
    HAS_LANE,
    HAS_POSITION,
    HAS_THREAD_INDEX,
    THREAD,
    WAVE,
    Id,
    ScalarValue,
)
from hlsl_linalg.ir.tree import Entry
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.threads import MAX_GROUP_SIZE, USUAL_WAVE_SIZE
from hlsl_linalg.spec.types import UINT

_LAST_GROUP: Final = 65534


class Group:
    """Every id follows from the group id, the wave size, the wave and the lane, with waves filled in thread order."""

    def __init__(self, entry: Entry, options: Options, builder: TermBuilder) -> None:
        self._builder = builder
        allowed = [size for size in options.wave_sizes if size in entry.wave_sizes or not entry.wave_sizes]
        self.is_assumed = not entry.wave_sizes and not options.wave_sizes
        self.extents = entry.numthreads or (0, 0, 0)
        threads = self.extents[0] * self.extents[1] * self.extents[2]
        self.threads = threads if threads <= MAX_GROUP_SIZE else 0
        """0 if unknown."""
        self.size = Id("WaveGetLaneCount()", HAS_POSITION, GROUP, 0, 0)
        self.lane = Id("WaveGetLaneIndex()", HAS_POSITION | HAS_LANE, THREAD, 0, 0)
        self.wave = Id("GetGroupWaveIndex()", HAS_POSITION, WAVE, 0, 0)
        index = builder.binary("+", builder.binary("*", self.wave, self.size, UINT), self.lane, UINT)
        self.index = Id("SV_GroupIndex", HAS_THREAD_INDEX, THREAD, 0, max(self.threads - 1, 0), index)
        count = builder.binary("/", builder.binary("+", self.size, max(self.threads - 1, 0), UINT), self.size, UINT)
        self._count = Id("GetGroupWaveCount()", 0, GROUP, 0, 0, count)
        self._ids: dict[str, Id] = {}
        self.set_wave_sizes(tuple(sorted(set(allowed or entry.wave_sizes or (USUAL_WAVE_SIZE,)))))

    def set_wave_sizes(self, sizes: tuple[int, ...]) -> None:
        """No term depends on them, but whatever has been worked out from the ids' bounds does."""
        self.wave_sizes = sizes
        self.size.low, self.size.high = narrowest, widest = sizes[0], sizes[-1]
        self.most_waves = -(-self.threads // narrowest)
        self.lane.high, self.wave.high = min(widest, self.threads or widest) - 1, max(self.most_waves - 1, 0)
        self._count.low, self._count.high = -(-self.threads // widest), self.most_waves

    def wave_count(self) -> ScalarValue:
        return self._count

    def group_id(self, axis: int) -> Id:
        name = "SV_GroupID." + "xyz"[axis]
        if name not in self._ids:
            self._ids[name] = Id(name, HAS_GROUP_ID, GROUP, 0, _LAST_GROUP)
        return self._ids[name]

    def thread_id(self, axis: int) -> Id:
        name, extent = "SV_GroupThreadID." + "xyz"[axis], self.extents[axis]
        if name not in self._ids:
            before = (1, self.extents[0], self.extents[0] * self.extents[1])[axis]
            value = self._builder.binary("/", self.index, before, UINT)
            if extent == 1 or before * extent < self.threads:
                value = self._builder.binary("%", value, extent, UINT)
            self._ids[name] = Id(name, HAS_POSITION, GROUP if extent == 1 else THREAD, 0, extent - 1, value)
        return self._ids[name]

    def dispatch_id(self, axis: int) -> Id:
        name, within, extent = "SV_DispatchThreadID." + "xyz"[axis], self.thread_id(axis), self.extents[axis]
        if name not in self._ids:
            value = self._builder.binary(
                "+", self._builder.binary("*", self.group_id(axis), extent, UINT), within, UINT
            )
            self._ids[name] = Id(name, 0, within.level, 0, (_LAST_GROUP + 1) * extent - 1, value)
        return self._ids[name]

    def system_value(self, semantic: str) -> list[ScalarValue]:
        """The components of the id with this semantic; none if it is not an id that we can bound."""
        semantic = semantic.lower()
        if semantic == "sv_groupid":
            return [self.group_id(axis) for axis in range(3)]
        if not self.threads:
            return []
        if semantic == "sv_groupthreadid":
            return [self.thread_id(axis) for axis in range(3)]
        if semantic == "sv_dispatchthreadid":
            return [self.dispatch_id(axis) for axis in range(3)]
        return [self.index] if semantic == "sv_groupindex" else []
