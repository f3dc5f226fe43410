"""The state of a box of groups that run in lockstep."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.values.fragments import LaneMapping
from hlsl_linalg.execute.values.masks import Mask, narrow
from hlsl_linalg.execute.values.taint import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import Matrix

if TYPE_CHECKING:
    from hlsl_linalg.execute.events import Observer
    from hlsl_linalg.execute.host.bindings import Bindings
    from hlsl_linalg.execute.memory.storage import Memory

Closure = Callable[["Machine"], Any]
Triple = tuple[int, int, int]
Box = tuple[range, range, range]
"""Group ids along x, y and z."""


@struct
class RunningLoop:
    node: tree.Loop
    is_counted: bool
    """Nothing that it reads from memory decides when it ends."""
    first_step: int
    iteration: int = 0
    is_endless: bool = False
    """It is known to go on past the limit on steps."""


class Poll(NamedTuple):
    """A read of writable memory in a loop, which may be waiting for it to change."""

    loop: RunningLoop
    node: tree.Expression
    memory: Memory
    offsets: Array
    seen: Array


class Launch:
    """What all the groups of one dispatch share."""

    def __init__(
        self, groups: Triple, group_size: Triple, wave_size: int, seed: int, bindings: Bindings, observer: Observer
    ) -> None:
        self.groups = groups
        self.group_size = group_size
        self.wave_size = wave_size
        self.seed = seed
        self.bindings = bindings
        self.observer = observer
        self.threads = group_size[0] * group_size[1] * group_size[2]
        waves, lanes = -(-self.threads // wave_size), min(wave_size, self.threads)
        self.thread_index = np.arange(waves * lanes).reshape(1, 1, 1, waves, lanes)
        self.present: Mask = narrow(True, self.thread_index < self.threads)
        """The lanes that are threads: the last wave may not be full."""
        self.steps = 0
        self.depends_on_mapping = False
        self.depends_on_wave_size = False
        self._mappings: dict[Matrix, LaneMapping] = {}

    def mapping(self, type: Matrix) -> LaneMapping:
        if type not in self._mappings:
            self._mappings[type] = LaneMapping(type, self.seed, self.thread_index, self.threads)
        return self._mappings[type]


class Machine:
    """HLSL has no recursion, so each variable has one slot."""

    def __init__(
        self, launch: Launch, box: Box, slot_count: int, step_limit: int, pause: Callable[[Machine], None]
    ) -> None:
        self.launch = launch
        self.observer = launch.observer
        self.box = box
        self.group_ids = [ids[..., None, None] for ids in np.ix_(*box[::-1])][::-1]
        self.slots: list[Value] = [None] * slot_count
        self.live: list[Mask] = [launch.present] * slot_count
        """For each slot, the threads that may still read it. If all of these assign it, its old value can go."""
        self.active: Mask = launch.present
        self.broken: Mask = False
        self.continued: Mask = False
        self.returned: Mask = False
        self.result: Value = None
        self.loops: list[RunningLoop] = []
        self.calls: list[tree.Call] = []
        self.steps = 0
        self.step_limit = step_limit
        self.next_pause = 0
        self.pause = pause
        """Is called once `steps` reaches `next_pause`."""
        self.coordinates: dict[tree.Expression, tuple[Value, Value]] = {}
        """For a component of an integer vector, the vector that it was last taken from, and its value."""
        self.matrices_made = 0
        self.poll: Poll | None = None
        self.reads: list[Array] | None = None
        """What is read from writable memory, while somebody wants to know."""
        self.groupshared: list[Memory] = []
        self.observed: Any = None
        """What the observer keeps about these groups."""
