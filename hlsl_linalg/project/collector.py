"""When Python's garbage collector runs.

An analysis is a web of cycles, all in use until it ends, so a collection during one is wasted. They are collected
between analyses instead: by the checker before the next, or by the server while it waits.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLDS = 1_000_000, 10, 10
_FEW_OBJECTS = 300
_YOUNG_COLLECTIONS = 4
_SWEEPS_TO_A_FULL_ONE = 16

_modules_are_young = False


def collect_rarely() -> None:
    """For a process of our own. The threshold still bounds the garbage of one long analysis."""
    global _modules_are_young
    gc.set_threshold(*_THRESHOLDS)
    _modules_are_young = True


def keep_everything() -> None:
    """No collection walks what exists now, not even the interpreter's last."""
    global _modules_are_young
    gc.freeze()
    _modules_are_young = False


@contextmanager
def paused() -> Iterator[None]:
    """For a process that is someone else's."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def collect_last_analysis() -> None:
    """If that has been done already, a second collection would only hasten those of older objects."""
    if _modules_are_young:
        # A collection would walk every module to free one analysis.
        keep_everything()
    elif gc.get_count()[0] > _FEW_OBJECTS:
        gc.collect(0)


class Sweeper:
    """For a process that keeps analyses, which lie in the older generations by the time that they are replaced."""

    def __init__(self) -> None:
        self._sweeps = 0
        keep_everything()

    def sweep(self) -> None:
        if gc.get_count()[1] >= _YOUNG_COLLECTIONS:
            self._sweeps += 1
            gc.collect(1 if self._sweeps % _SWEEPS_TO_A_FULL_ONE else 2)
        else:
            collect_last_analysis()
