"""What orders two accesses.

An access by one thread, wave or group is a record of 64 bits: its time, its scope, its group and its first thread.
A record of 0 is no access.
"""

from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Kind
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.values.masks import Mask, by_scope, some
from hlsl_linalg.spec.types import SCOPE_WAVE, SCOPES

GROUP_SHIFT: Final = 10
SCOPE_SHIFT: Final = 34
TIME_SHIFT: Final = 36
MAX_TIME: Final = (1 << (63 - TIME_SHIFT)) - 1
ACTOR: Final = (1 << SCOPE_SHIFT) - 1
SCOPE_GROUP: Final = SCOPES.index("ThreadGroup")

LANES: Final = 1
WAVES: Final = 2
GROUPS: Final = 3
"""Between whom two accesses are unordered."""


def advanced(clock: Any, mask: Mask, scope: int, now: int) -> Any:
    """A clock is one number, or an array with one for each group or wave."""
    mask = by_scope(mask, scope)
    return now if mask is True else np.where(mask, now, clock)


class Clocks:
    """When a box of groups last passed what orders one kind of memory, each as the least record that comes later."""

    def __init__(self, machine: Machine, is_groupshared: bool) -> None:
        launch = machine.launch
        self.synced: Any = 1
        """A barrier with group sync that covers this memory."""
        self.fenced: Any = 1
        """Any barrier that covers it."""
        self.met: Any = 1
        """Any barrier, wave intrinsic or matrix operation."""
        self._wave_size = launch.wave_size
        self._has_waves = launch.threads > launch.wave_size
        (x, y, z), (width, height, _) = machine.group_ids, launch.groups
        group = 0 if is_groupshared else ((z * height + y) * width + x) << GROUP_SHIFT
        threads = launch.thread_index
        firsts = threads, threads[..., :1], threads[..., :1, :1]
        self.actors = [group + first + (scope << SCOPE_SHIFT) for scope, first in enumerate(firsts)]
        """By scope, the records of this box but for their time."""

    def shape_with(self, *arrays: Any) -> tuple[int, ...]:
        return np.broadcast(self.synced, self.fenced, self.met, *arrays).shape

    def pass_barrier(self, mask: Mask, now: int, syncs: bool) -> None:
        self.fenced = advanced(self.fenced, mask, SCOPE_WAVE, now)
        if syncs:
            self.synced = advanced(self.synced, mask, SCOPE_GROUP, now)

    def may_be_unordered(self, earlier: Array, kind: Kind, later: Array, scope: int, floor: Any) -> bool:
        """A quick test, which most accesses fail. Records below `floor` are ordered, whoever made them."""
        if not some(is_recent := earlier >= floor):
            return False
        if scope == SCOPE_GROUP:
            return True
        apart = ((earlier ^ later) & (1 << TIME_SHIFT) - 1) * is_recent
        differences = int(np.bitwise_or.reduce(apart, None))
        if differences & ~(self._wave_size - 1 | SCOPE_WAVE << SCOPE_SHIFT):
            return True
        return bool(differences) and some((apart != 0) & (earlier >= (self.met if kind == "read" else self.fenced)))

    def unordered(self, earlier: Array, kind: Kind, later: Array, scope: int) -> Array:
        """`LANES`, `WAVES`, `GROUPS`, or 0. `kind` is that of the earlier access, and `scope` that of the later."""
        apart, their_scope = (earlier ^ later) & ACTOR, (earlier >> SCOPE_SHIFT) & 3
        waves = apart >= self._wave_size
        if self._has_waves and scope == SCOPE_GROUP:
            waves = (their_scope != SCOPE_GROUP) | (kind == "read")
        elif self._has_waves:
            waves |= their_scope == SCOPE_GROUP
        lanes: Any
        if kind == "read":
            lanes = not scope and (their_scope == 0) & (apart != 0) & (earlier >= self.met)
        else:
            lanes = (their_scope == 0 if scope else (their_scope != 0) | (apart != 0)) & (earlier >= self.fenced)
        within = np.where(waves, (earlier >= self.synced) * np.int8(WAVES), lanes)
        return np.where((apart >> GROUP_SHIFT != 0) & (earlier != 0), np.int8(GROUPS), within)
