"""The order of work: every waiting message first, then one document's diagnostics, then housekeeping.

So a lone edit is answered at once, and of a burst of edits only the last is analysed.
"""

import os
import sys
from collections import deque
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from time import monotonic
from typing import Any, BinaryIO, cast

from lsprotocol import types as lsp
from pygls import io_
from pygls.exceptions import JsonRpcContentModified, JsonRpcException, JsonRpcRequestCancelled
from pygls.protocol import JsonRPCProtocol

from hlsl_linalg.project.collector import Sweeper
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.server.protocol.session import Session

Message = dict[str, Any]

_POLL_SECONDS = 1.0
_ASKED_AFTER_EVERY_EDIT = (lsp.TEXT_DOCUMENT_INLAY_HINT, lsp.TEXT_DOCUMENT_CODE_ACTION)


def serve(flags: Settings, configuration_file: str | None) -> None:
    """Run until the editor says `exit` or goes away."""
    # The protocol gets its own descriptors, and whatever else is printed goes to stderr.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)
    session = Session(flags, configuration_file)
    protocol = session.server.protocol
    protocol.set_writer(io_.StdoutWriter(outgoing))
    inbox, sweeper = _Inbox(incoming), Sweeper()
    next_poll = 0.0
    while True:
        if (message := inbox.take()) is not None:
            _handle(protocol, message, inbox.reason_to_drop(message))
            continue
        if session.has_work:
            session.work()
        sweeper.sweep()
        if not session.has_work and monotonic() >= next_poll:
            # Not every editor watches files, and none watches outside its workspace.
            session.look_at_disk()
            next_poll = monotonic() + _POLL_SECONDS
        if not session.has_work:
            inbox.wait(_POLL_SECONDS)


def _handle(protocol: JsonRPCProtocol, message: Message, refusal: JsonRpcException | None) -> None:
    if refusal is None and message.get("method") != lsp.CANCEL_REQUEST:
        try:
            protocol.handle_message(protocol.structure_message(message))
        except JsonRpcException as error:
            refusal = error
    if refusal is not None and "id" in message and "method" in message:
        protocol._send_response(message["id"], error=refusal.to_response_error())


class _Inbox:
    """The messages that have arrived. A thread reads them, as Windows cannot ask whether a pipe has any."""

    def __init__(self, stream: BinaryIO) -> None:
        self._arriving: SimpleQueue[Message] = SimpleQueue()
        self._waiting: deque[Message] = deque()
        Thread(target=self._read, args=[stream], daemon=True).start()

    def _read(self, stream: BinaryIO) -> None:
        try:
            io_.run(Event(), stream, cast(JsonRPCProtocol, self))
        finally:
            self._arriving.put({"jsonrpc": "2.0", "method": lsp.EXIT})

    def structure_message(self, data: Message) -> Message:
        """With `handle_message`, what pygls's reader needs of a protocol."""
        return data

    def handle_message(self, message: object) -> None:
        if isinstance(message, dict) and "jsonrpc" in message:
            self._arriving.put(message)

    def wait(self, seconds: float) -> None:
        with suppress(Empty):
            self._waiting.append(self._arriving.get(timeout=seconds))

    def take(self) -> Message | None:
        while not self._arriving.empty():
            self._waiting.append(self._arriving.get())
        return self._waiting.popleft() if self._waiting else None

    def reason_to_drop(self, request: Message) -> JsonRpcException | None:
        """What a later message says against answering a request."""
        for later in self._waiting if "id" in request and "method" in request else ():
            method = later.get("method")
            if method == lsp.CANCEL_REQUEST and _parameter(later, "id") == request["id"]:
                return JsonRpcRequestCancelled()
            is_edit = method == lsp.TEXT_DOCUMENT_DID_CHANGE and request["method"] in _ASKED_AFTER_EVERY_EDIT
            if is_edit and _parameter(later, "textDocument", "uri") == _parameter(request, "textDocument", "uri"):
                return JsonRpcContentModified()
        return None


def _parameter(message: Message, *keys: str) -> object:
    value = message.get("params")
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
