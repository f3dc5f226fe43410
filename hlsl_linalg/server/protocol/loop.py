"""The order of work: waiting messages, the diagnostics of the document in hand, postponed requests, all the rest.

So a lone edit is answered at once, and of a burst of edits only the last is analysed. Work that is under way is
interrupted when it has become stale, or keeps something more urgent waiting.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, BinaryIO, NamedTuple

from hlsl_linalg.project.collector import Sweeper
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.server.features.publishing import surviving
from hlsl_linalg.server.protocol import methods
from hlsl_linalg.server.protocol.inbox import CANCEL, Inbox, cancelled_by, topic_of
from hlsl_linalg.server.protocol.interrupts import Interrupted, Interrupter
from hlsl_linalg.server.protocol.session import Session
from hlsl_linalg.server.protocol.tasks import Task
from hlsl_linalg.server.protocol.transport import ErrorCode, Json, Output, ProtocolError
from hlsl_linalg.server.state.documents import Document
from hlsl_linalg.server.state.workspace import Workspace

_POLL_SECONDS = 1.0
_QUIET_SECONDS = 0.1
"""After an edit, before other documents are checked."""
_PAUSE_SECONDS = 3.0
"""After an edit, before its line counts as finished."""
_SEARCH_SHARE = 0.02
"""Of the time, for searching the disk for includers."""


def serve(flags: Settings, configuration_file: str | None) -> int:
    """Run until the editor says `exit` or goes away, and give the exit status."""
    # The protocol gets its own descriptors, and whatever else is printed goes to stderr.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)
    # On Windows, a library that looks at standard input as it loads would wait for the read that is under way there.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return _Loop(Workspace(flags, configuration_file), incoming, Output(outgoing)).run()


class _Request(NamedTuple):
    message: Json
    document: Document | None
    version: int | None


class _Loop:
    def __init__(self, workspace: Workspace, incoming: BinaryIO, output: Output) -> None:
        self._workspace = workspace
        self._output = output
        self._interrupter = Interrupter()
        self._inbox = Inbox(incoming, self._interrupter.alert)
        self._sweeper = Sweeper()
        self._session: Session | None = None
        self._is_shut_down = self._is_typing = False
        self._postponed: dict[object, _Request] = {}
        self._last_edit = self._next_poll = self._next_search = 0.0

    def run(self) -> int:
        while True:
            message = self._inbox.take()
            if message is None:
                self._inbox.wait(self._work(self._session) if self._session else _POLL_SECONDS)
            elif isinstance(message, ProtocolError):
                self._output.refuse(message.id, message.code, str(message))
            elif message.get("method") == methods.EXIT:
                if self._session:
                    self._session.end()
                return 0 if self._is_shut_down else 1
            elif "id" in message and "method" in message:
                try:
                    self._request(message)
                except ProtocolError as error:
                    self._output.refuse(message["id"], error.code, str(error))
            elif self._session:
                self._notification(self._session, message)

    def _request(self, message: Json) -> None:
        session, (method, uri) = self._session, topic_of(message)
        if self._is_shut_down:
            raise ProtocolError(ErrorCode.INVALID_REQUEST, "the server has been shut down")
        if method == methods.INITIALIZE:
            if session:
                raise ProtocolError(ErrorCode.INVALID_REQUEST, "the server is initialized already")
            self._session = Session(self._workspace, self._output, self._inbox.put, message.get("params"))
            self._output.send(id=message["id"], result=self._session.introduction())
        elif session is None:
            raise ProtocolError(ErrorCode.NOT_INITIALIZED, "the first request must be `initialize`")
        elif method == methods.SHUTDOWN:
            for id in list(self._postponed):
                self._answer(session, self._postponed.pop(id), False)
                self._cancel(id)
            session.end()
            self._session, self._is_shut_down = None, True
            self._output.send(id=message["id"], result=None)
        elif method not in methods.REQUESTS:
            raise ProtocolError(ErrorCode.METHOD_NOT_FOUND, f"this server has no `{method}`")
        else:
            document = self._workspace.documents.get(uri)
            request = _Request(message, document, document.version if document else None)
            if method in methods.ASKED_AFTER_EVERY_EDIT or self._inbox.is_cancelled(message["id"]):
                self._postponed[message["id"]] = request
                return
            if document:
                session.turn_to(document)
            self._answer(session, request, False)

    def _notification(self, session: Session, message: Json) -> None:
        method = message.get("method")
        if method == CANCEL:
            self._cancel(cancelled_by(message))
        if method == methods.DID_CHANGE:
            self._last_edit, self._is_typing = monotonic(), True
        session.take(message)

    def _cancel(self, id: object) -> None:
        if self._postponed.pop(id, None):
            self._output.refuse(id, ErrorCode.CANCELLED, "the request was cancelled")

    def _answer(self, session: Session, request: _Request, is_background: bool) -> None:
        """One that is interrupted is postponed."""
        message, document, version = request
        id = message["id"]
        if document and (self._workspace.documents.get(document.uri), document.version) != (document, version):
            self._output.refuse(id, ErrorCode.CONTENT_MODIFIED, "the document has changed")
            return
        try:
            requests = session.requests
            requests.answer(message, partial(self._run, Task(self._inbox, topic_of(message).uri, is_background, id)))
        except Interrupted:
            self._postponed[id] = request

    def _work(self, session: Session) -> float:
        """Do the most urgent thing, and tell how long to wait for messages before the next."""
        publisher, now = session.publisher, monotonic()
        in_hand = publisher.in_hand
        if self._is_typing and now >= self._last_edit + _PAUSE_SECONDS:
            self._is_typing = False
            publisher.release()
        if in_hand and publisher.is_urgent:
            self._publish(session, in_hand, False)
            return 0
        request = next(reversed(self._postponed.values()), None)
        is_quiet = now >= self._last_edit + _QUIET_SECONDS
        if request and (request.document is in_hand or is_quiet):
            del self._postponed[request.message["id"]]
            self._answer(session, request, request.document is not in_hand)
            return 0
        self._sweeper.sweep()
        if not is_quiet and (request or publisher.has_pending):
            return self._last_edit + _QUIET_SECONDS - now
        if document := publisher.next_pending():
            self._publish(session, document, True)
        elif session.settle():
            self._sweeper = Sweeper()
        elif now >= self._next_poll or session.files_have_changed:
            self._poll(session)
        else:
            return 0 if publisher.is_urgent else self._next_poll - now
        return 0

    def _publish(self, session: Session, document: Document, is_background: bool) -> None:
        has_rival = any(each.document is not document for each in self._postponed.values())
        task = Task(self._inbox, document.uri, is_background, has_rival=has_rival)
        with suppress(Interrupted):
            session.publisher.publish(document, is_background, partial(self._run, task))

    def _poll(self, session: Session) -> None:
        """Not every editor watches files, and none watches outside its workspace."""
        session.look_at_disk()
        started = monotonic()
        if started >= self._next_search or session.files_have_changed:
            with suppress(Interrupted):
                with surviving("searching for includers"):
                    self._run(Task(self._inbox, "", True), self._workspace.look_for_includers)
                self._next_search = started + (monotonic() - started) / _SEARCH_SHARE
                session.files_have_changed = False
        self._next_poll = monotonic() + _POLL_SECONDS

    def _run(self, task: Task, action: Callable[[], Any]) -> Any:
        self._workspace.prepare(task.is_background)
        try:
            return self._interrupter.run(action, task.should_stop, task.is_awaited)
        except Interrupted:
            self._workspace.recover()
            raise
