"""The messages that have arrived and wait for their turn."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import BinaryIO, NamedTuple

from hlsl_linalg.server.protocol.transport import Json, ProtocolError, member, read_messages

CANCEL = "$/cancelRequest"


class Topic(NamedTuple):
    method: str
    uri: str
    """Empty if the message is about no document."""


def topic_of(message: Json | ProtocolError) -> Topic:
    arguments = member(message, "params", "arguments")
    first = arguments[0] if isinstance(arguments, list) and arguments else None
    uri = member(message, "params", "textDocument", "uri") or first
    return Topic(member(message, "method") or "", uri if isinstance(uri, str) else "")


def cancelled_by(message: Json | ProtocolError) -> int | str | None:
    id = member(message, "params", "id") if member(message, "method") == CANCEL else None
    return id if isinstance(id, int | str) else None


class Inbox:
    """A thread reads them, as Windows cannot ask whether a pipe has any."""

    def __init__(self, stream: BinaryIO, on_arrival: Callable[[], object]) -> None:
        self._arriving: SimpleQueue[Json | ProtocolError] = SimpleQueue()
        self._on_arrival = on_arrival
        self._waiting: deque[Json | ProtocolError] = deque()
        self._topics: Counter[Topic] = Counter()
        self._cancelled: set[object] = set()
        Thread(target=self._read, args=[stream], daemon=True).start()

    def _read(self, stream: BinaryIO) -> None:
        try:
            for message in read_messages(stream):
                self.put(message)
        finally:
            self.put({"method": "exit"})

    def put(self, message: Json | ProtocolError) -> None:
        """Any thread may call it."""
        self._arriving.put(message)
        self._on_arrival()

    def wait(self, seconds: float) -> None:
        with suppress(Empty):
            self._add(self._arriving.get(timeout=max(seconds, 0)))

    def take(self) -> Json | ProtocolError | None:
        self._collect()
        if not self._waiting:
            return None
        message = self._waiting.popleft()
        topic = topic_of(message)
        self._topics[topic] -= 1
        if not self._topics[topic]:
            del self._topics[topic]
        self._cancelled.discard(cancelled_by(message))
        return message

    def topics(self) -> Iterable[Topic]:
        self._collect()
        return self._topics

    def is_cancelled(self, id: object) -> bool:
        return id in self._cancelled

    def _collect(self) -> None:
        while not self._arriving.empty():
            self._add(self._arriving.get())

    def _add(self, message: Json | ProtocolError) -> None:
        self._waiting.append(message)
        self._topics[topic_of(message)] += 1
        if (id := cancelled_by(message)) is not None:
            self._cancelled.add(id)
