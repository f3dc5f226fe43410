"""Stops an analysis that is under way, as Ctrl-C would, so that no pass has to ask whether to go on."""

import signal
import sys
import time
from _thread import interrupt_main
from collections.abc import Callable
from threading import Event, Thread
from types import FrameType
from typing import TypeVar

Result = TypeVar("Result")

if sys.platform == "win32":
    _SIGNAL = signal.SIGBREAK
else:
    _SIGNAL = signal.SIGUSR1
_TICK_SECONDS = 0.002


class Interrupted(BaseException):
    """No `except Exception` takes it for a fault in the checker."""


class Interrupter:
    """For the main thread, which is the one that handles signals."""

    def __init__(self) -> None:
        self._should_stop: Callable[[], bool] | None = None
        self._is_running = False
        self._has_news = Event()
        signal.signal(_SIGNAL, self._consider)
        # A busy thread holds the interpreter for this long while the one that reads messages waits.
        sys.setswitchinterval(_TICK_SECONDS / 2)
        Thread(target=self._tick, daemon=True).start()

    def run(
        self, action: Callable[[], Result], should_stop: Callable[[], bool], has_news: Callable[[], object]
    ) -> Result:
        """`should_stop` is asked every few milliseconds, once there is news: already, or by `alert`."""
        try:
            self._is_running = True
            if has_news():
                self.alert()
            self._should_stop = should_stop
            return action()
        finally:
            self._should_stop, self._is_running = None, False
            self._has_news.clear()

    def alert(self) -> None:
        """Any thread may call it."""
        if self._is_running:
            self._has_news.set()

    def _tick(self) -> None:
        while self._has_news.wait():
            interrupt_main(_SIGNAL)
            time.sleep(_TICK_SECONDS)

    def _consider(self, _: int, frame: FrameType | None) -> None:
        # Taken away, as a handler can itself be interrupted.
        should_stop, self._should_stop = self._should_stop, None
        try:
            if should_stop and not isinstance(sys.exception(), Interrupted) and should_stop() and _can_stop(frame):
                raise Interrupted
        finally:
            # Python drops an exception that is raised in a finalizer, so one may not be enough.
            self._should_stop = should_stop


def _can_stop(frame: FrameType | None) -> bool:
    """Only in our own code, whose caches the caller can drop: a library or an import could be left half done."""
    module = frame.f_globals.get("__name__", "") if frame else ""
    if not module.startswith("hlsl_linalg.") or module == __name__:
        return False
    while frame is not None and frame.f_code is not Interrupter.run.__code__:
        if frame.f_code.co_name == "<module>":
            return False
        frame = frame.f_back
    return True
