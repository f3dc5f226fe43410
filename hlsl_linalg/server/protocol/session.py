"""One editor's session, from `initialize` to `shutdown`: its notifications, which keep the workspace up to date.

They are read as plain JSON, so that the first diagnostics need not wait for pygls, which serves the requests.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hlsl_linalg import __version__
from hlsl_linalg.server.features.publishing import Publisher
from hlsl_linalg.server.protocol import methods
from hlsl_linalg.server.protocol.client import Client
from hlsl_linalg.server.protocol.positions import path_of
from hlsl_linalg.server.protocol.transport import ErrorCode, Json, Output, ProtocolError, member
from hlsl_linalg.server.state.documents import Document, Point
from hlsl_linalg.server.state.generated import generated_folder
from hlsl_linalg.server.state.workspace import Workspace
from hlsl_linalg.source.files import SourceFile

if TYPE_CHECKING:
    from hlsl_linalg.server.protocol.requests import Requests

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class Session:
    def __init__(self, workspace: Workspace, output: Output, post: Callable[[Json], None], params: Any) -> None:
        """`params` are those of `initialize`. With `post`, another thread can add a message to the editor's."""
        self._workspace = workspace
        self._post = post
        self._requests: Requests | None = None
        self.files_have_changed = False
        try:
            self._client = Client(params["capabilities"], output)
            self._root = [params["rootUri"]] if params.get("rootUri") else []
            self._folders: list[str] = []
            self.publisher = Publisher(workspace, self._client)
            self._change_folders({"event": {"added": params.get("workspaceFolders") or [], "removed": []}})
        except _MALFORMED as error:
            raise ProtocolError(ErrorCode.INVALID_PARAMS, f"malformed parameters: {error!r}") from None
        self._handlers: dict[str, Callable[[Any], object]] = {
            methods.DID_OPEN: self._open,
            methods.DID_CHANGE: self._change,
            methods.DID_SAVE: self._save,
            methods.DID_CLOSE: self._close,
            methods.DID_CHANGE_FILES: self._change_files,
            methods.DID_CHANGE_CONFIGURATION: self._change_files,
            methods.DID_CHANGE_FOLDERS: self._change_folders,
            methods.TEST_ENDED: lambda _: self._collect_tests(),
        }

    def introduction(self) -> Json:
        """The result of `initialize`."""
        capabilities = methods.capabilities(self._client.positions.encoding, self._client.takes_action_literals)
        return {"capabilities": capabilities, "serverInfo": {"name": methods.NAME, "version": __version__}}

    @property
    def requests(self) -> Requests:
        if self._requests is None:
            from hlsl_linalg.server.protocol.requests import Requests

            self._requests = Requests(self._workspace, self._client, lambda: self._post({"method": methods.TEST_ENDED}))
        return self._requests

    def settle(self) -> bool:
        """Call it when all diagnostics are out. Tells whether it has just loaded the code for requests."""
        self._collect_tests()
        is_loading = self._requests is None and self.publisher.has_seen_linalg
        if is_loading or self.publisher.hints_are_stale:
            self.requests.refresh(self.publisher.hints_are_stale)
            self.publisher.hints_are_stale = False
        return is_loading

    def _collect_tests(self) -> None:
        if self._requests and self._requests.tester.collect():
            self.publisher.invalidate()

    def end(self) -> None:
        if self._requests:
            self._requests.tester.cancel_all()

    def take(self, message: Json) -> None:
        """A notification, or a response to a request of ours."""
        if message.get("method") in (None, methods.CANCEL_PROGRESS) and self._requests:
            self._requests.take(message)
        elif handler := self._handlers.get(message.get("method", "")):
            try:
                handler(message.get("params"))
            except _MALFORMED as error:
                print(f"ignored a malformed {message['method']}: {error!r}", file=sys.stderr)

    def turn_to(self, document: Document) -> None:
        self._workspace.turn_to(document)
        self._client.positions.uris[document.path] = document.uri

    def look_at_disk(self) -> None:
        self._workspace.look_at_disk()
        self.publisher.invalidate()

    def _document(self, params: Json) -> Document | None:
        return self._workspace.documents.get(params["textDocument"]["uri"])

    def _open(self, params: Json) -> None:
        item = params["textDocument"]
        path = path_of(item["uri"], next(iter(self._workspace.folders), os.curdir))
        if not path.casefold().startswith(generated_folder().casefold()):
            self._workspace.open(document := Document(item["uri"], item["version"], SourceFile(path, item["text"])))
            self.turn_to(document)
            self.publisher.invalidate()

    def _change(self, params: Json) -> None:
        if document := self._document(params):
            self.turn_to(document)
            self.publisher.invalidate()
            document.version = params["textDocument"]["version"]
            for change in params["contentChanges"]:
                if range := change.get("range"):
                    start, end = sorted(self._point(document, range[key]) for key in ("start", "end"))
                    document.edit(start, end, change["text"])
                else:
                    document.replace(change["text"])

    def _point(self, document: Document, position: Json) -> Point:
        line = max(position["line"], 0)
        if line > document.end.line:
            return document.end
        return Point(line, self._client.positions.column(document.line(line), position["character"]))

    def _save(self, params: Json) -> None:
        self.publisher.release()
        self._change_files(params)

    def _close(self, params: Json) -> None:
        if document := self._document(params):
            self._workspace.close(document)
            self._client.positions.uris.pop(document.path, None)
            self.publisher.withdraw(document)

    def _change_files(self, _: object) -> None:
        self.files_have_changed = True
        self.look_at_disk()

    def _change_folders(self, params: Json) -> None:
        added, removed = ([each["uri"] for each in member(params, "event", key)] for key in ("added", "removed"))
        self._folders = [uri for uri in self._folders if uri not in removed] + added
        self._workspace.folders = [path_of(uri, os.curdir) for uri in self._folders or self._root]
        self._change_files(params)
