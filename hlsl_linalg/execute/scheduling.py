"""Which groups run when. Boxes of groups run in lockstep, one box after another, unless a group waits for another."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import Final

import numpy as np

from hlsl_linalg.execute.checks.findings import Draft, Witness
from hlsl_linalg.execute.endless import Standstill
from hlsl_linalg.execute.limits import LONG_LOOP, Limits, Progress
from hlsl_linalg.execute.machine import Box, Closure, Launch, Machine, Poll, Triple

_STEPS_BETWEEN_PAUSES: Final = 256
_RESIDENT_GROUPS: Final = 256
"""How many groups can wait at once."""


class WaitingError(Exception):
    """A group spins on memory that, in lockstep, no other group gets to write."""


class StepLimitError(Exception):
    def __init__(self, machine: Machine, limit: int, waits_for: Poll | None) -> None:
        witness, help = Witness(machine, machine.active), "raise the limit on steps if the loop does end"
        loop = waits_for.loop if waits_for else max(machine.loops, key=lambda each: (each.is_endless, each.iteration))
        verb = "is still" if machine.steps > limit else "would still be"
        message, remarks = f"this loop {verb} running after {limit:,} steps", []
        if waits_for:
            message += f": it waits for byte {witness.value(waits_for.offsets)} of `{waits_for.memory.name}` to change"
            remarks, help = (
                [("it reads that here", waits_for.node)],
                "Direct3D does not promise that other threads go on",
            )
        head = loop.node.condition or (loop.node.start, loop.node.start + 1)
        self.draft: Draft = witness.draft("limit-exceeded", "error", message, head, *remarks, help=help)


def boxes(groups: Triple, most: int) -> Iterator[Box]:
    """As near to cubes as they can be, since groups in a row or a column often share work."""
    sides = [max(each, 1) for each in groups]
    while prod(sides) > most:
        longest = max((2, 1, 0), key=sides.__getitem__)
        sides[longest] = -(-sides[longest] // 2)
    pieces = [
        [range(at, min(at + side, end)) for at in range(0, end, side)] for side, end in zip(sides, groups, strict=True)
    ]
    return ((x, y, z) for z, y, x in product(*reversed(pieces)))


def is_on_a_resource(poll: Poll | None) -> bool:
    """Whether other groups could change what it reads."""
    return poll is not None and not poll.memory.is_groupshared


def _is_same(poll: Poll | None, earlier: Poll | None) -> bool:
    if poll is None or earlier is None or poll is earlier or poll.loop is not earlier.loop:
        return False
    return np.array_equal(poll.offsets, earlier.offsets) and poll.seen.tobytes() == earlier.seen.tobytes()


class Schedule:
    def __init__(
        self, launch: Launch, code: Closure, slot_count: int, limits: Limits, progress: Progress | None
    ) -> None:
        self.launch = launch
        self._code = code
        self._slot_count = slot_count
        self.limit = limits.steps
        self._progress = progress
        self._finished = 0

    def run(self, box: Box, on_pause: Callable[[Machine, Poll | None], None]) -> None:
        """`on_pause` is told now and then what the box waits for, if it does."""
        earlier: Poll | None = None
        standstill, is_alone = Standstill(), prod(self.launch.groups) == 1

        def pause(machine: Machine) -> None:
            nonlocal earlier
            waits_for, earlier = machine.poll if _is_same(machine.poll, earlier) else None, machine.poll
            is_stuck = standstill.is_reached(machine, bool(waits_for) and (is_alone or not is_on_a_resource(waits_for)))
            if machine.steps > self.limit or is_stuck or machine.loops[-1].is_endless:
                raise StepLimitError(machine, self.limit, waits_for)
            machine.next_pause = min(machine.steps + _STEPS_BETWEEN_PAUSES, self.limit + 1)
            self.report()
            on_pause(machine, waits_for)

        machine = Machine(self.launch, box, self._slot_count, self.limit, pause)
        try:
            with np.errstate(all="ignore"):
                self._code(machine)
        finally:
            self.launch.steps += machine.steps
        self._finished += prod(map(len, box))
        self.report()

    def report(self) -> None:
        if self._progress:
            self._progress(self._finished, prod(self.launch.groups))

    def in_lockstep(self, most: int, try_alone: Callable[[Box], None]) -> None:
        is_tried = False

        def on_pause(machine: Machine, waits_for: Poll | None) -> None:
            nonlocal is_tried
            if is_on_a_resource(waits_for) and prod(self.launch.groups) > 1:
                raise WaitingError
            is_long = any([machine.steps - loop.first_step >= LONG_LOOP for loop in machine.loops])
            if is_long and not is_tried and prod(map(len, machine.box)) > 1:
                is_tried = True
                x, y, z = [range(each, each + 1) for each in Witness(machine, machine.active).group]
                try_alone((x, y, z))

        for box in boxes(self.launch.groups, most):
            self.run(box, on_pause)


class Turns:
    """Runs one group at a time, and another whenever that one waits. Threads serve as coroutines: only one runs."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._waiting: deque[threading.Semaphore] = deque()
        self._has_stopped = threading.Semaphore(0)
        self._failure: BaseException | None = None
        self._idle_steps = 0
        """Those spent waiting since a group last finished."""

    def run(self) -> None:
        unstarted = boxes(self._schedule.launch.groups, 1)
        try:
            while self._failure is None:
                if self._waiting and not self._idle_steps:
                    self._waiting.pop().release()
                elif len(self._waiting) < _RESIDENT_GROUPS and (box := next(unstarted, None)):
                    threading.Thread(target=self._run_group, args=(box,), daemon=True).start()
                elif self._waiting:
                    self._waiting.popleft().release()
                else:
                    return
                self._has_stopped.acquire()
            raise self._failure
        except BaseException as error:
            self._failure = error
            for each in self._waiting:
                each.release()
            raise

    def _run_group(self, box: Box) -> None:
        try:
            self._schedule.run(box, self._on_pause)
            self._idle_steps = 0
        except BaseException as error:
            self._failure = self._failure or error
        self._has_stopped.release()

    def _on_pause(self, machine: Machine, waits_for: Poll | None) -> None:
        if is_on_a_resource(waits_for) and self._failure is None:
            self._idle_steps += _STEPS_BETWEEN_PAUSES
            if self._idle_steps > self._schedule.limit:
                raise StepLimitError(machine, self._schedule.limit, waits_for)
            self._waiting.append(turn := threading.Semaphore(0))
            self._has_stopped.release()
            turn.acquire()
        if self._failure is not None:
            raise WaitingError
