"""Two ways to know that a loop will pass the limit on steps, long before it does."""

from collections import deque
from typing import Any

import numpy as np

from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.values.masks import narrow


def outlasts_limit(machine: Machine, condition: Closure, step: Closure | None) -> bool:
    """Runs ahead through the head of a counted loop, without its body, and leaves the machine as it was."""
    slots, active = machine.slots[:], machine.active
    for _ in range(machine.steps, machine.step_limit + 1):
        machine.active = narrow(machine.active, condition(machine))
        if machine.active is False:
            break
        if step:
            step(machine)
    is_running = machine.active is not False
    machine.slots[:], machine.active = slots, active
    return is_running


class Standstill:
    """Threads that twice go from the same variables to the same, reading the same on the way, do so for ever."""

    def __init__(self) -> None:
        self._states: deque[tuple[Any, ...]] = deque(maxlen=3)

    def is_reached(self, machine: Machine, is_suspected: bool) -> bool:
        """Is asked at even intervals. Only while it is suspected are the reads recorded."""
        if not is_suspected:
            self._states.clear()
            machine.reads = None
            return False
        state = (machine.active, tuple(machine.loops), tuple(machine.slots), machine.reads and tuple(machine.reads))
        self._states.append(state)
        machine.reads = []
        return len(self._states) == self._states.maxlen and all([_are_alike(state, each) for each in self._states])


def _are_alike(one: Any, other: Any) -> bool:
    if one is other:
        return True
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_are_alike, one, other))
    if isinstance(one, np.ndarray | np.generic) and isinstance(other, np.ndarray | np.generic):
        return one.shape == other.shape and one.tobytes() == other.tobytes()
    return False
