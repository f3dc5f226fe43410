"""When work that is under way has to give way to the messages that wait."""

from math import inf
from time import monotonic

from hlsl_linalg.server.protocol import methods
from hlsl_linalg.server.protocol.inbox import Inbox

# An interruption costs the checker its caches, so work in the foreground first gets a chance to finish.
_BRIEF_SECONDS = 0.03
_LONG_SECONDS = 1.0


class Task:
    """Work that begins now: on the diagnostics of a document, or on the request with this `id`."""

    def __init__(self, inbox: Inbox, uri: str, is_background: bool, id: object = None, has_rival: bool = False) -> None:
        """A rival is a postponed request about another document."""
        self._inbox = inbox
        self._uri = uri
        self.is_background = is_background
        self._id = id
        self._has_rival = has_rival
        self._started = monotonic()

    def is_awaited(self) -> bool:
        return self._has_rival or bool(self._inbox.topics())

    def should_stop(self) -> bool:
        limits = [self._patience(*topic) for topic in self._inbox.topics()]
        return monotonic() - self._started >= min([*limits, _LONG_SECONDS if self._has_rival else inf])

    def _patience(self, method: str, uri: str) -> float:
        """How long the task may run while such a message waits."""
        if self.is_background:
            return 0
        if method in (methods.SHUTDOWN, methods.EXIT) if self._id is None else self._inbox.is_cancelled(self._id):
            return _BRIEF_SECONDS
        if not uri:
            return _LONG_SECONDS if method == methods.EXIT else inf
        if uri != self._uri:
            return _LONG_SECONDS if method in methods.ASKED_AFTER_EVERY_EDIT else _BRIEF_SECONDS
        return {methods.DID_CLOSE: _BRIEF_SECONDS, methods.DID_CHANGE: _LONG_SECONDS}.get(method, inf)
