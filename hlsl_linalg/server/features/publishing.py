"""Keeps the editor's diagnostics up to date."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from hlsl_linalg.project.running.reports import describe
from hlsl_linalg.server.features.diagnostics import Shown, as_diagnostic, shown_in
from hlsl_linalg.server.features.unfinished import without_unfinished
from hlsl_linalg.server.protocol.client import Client
from hlsl_linalg.server.protocol.methods import PUBLISH_DIAGNOSTICS
from hlsl_linalg.server.protocol.transport import Json
from hlsl_linalg.server.state.documents import Document, Point
from hlsl_linalg.server.state.shaders import Shader
from hlsl_linalg.server.state.workspace import Workspace

Run = Callable[[Callable[[], Any]], Any]
"""Calls a function, which it may interrupt."""


@contextmanager
def surviving(activity: str) -> Iterator[None]:
    """A fault of ours outside any request is logged, and the server goes on."""
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        print(f"internal error in {activity}: {describe(error)}", file=sys.stderr)


class _Published(NamedTuple):
    version: int | None = None
    cursor: Point | None = None
    shaders: tuple[Shader, ...] = ()
    shown: Sequence[Shown] = ()
    diagnostics: list[Json] | None = None


class Publisher:
    def __init__(self, workspace: Workspace, client: Client) -> None:
        self._workspace = workspace
        self._client = client
        self._published: dict[Document, _Published] = {}
        self._pending: list[Document] | None = None
        """Those whose diagnostics may be out of date, the next at the end; None for all."""
        self.is_urgent = False
        """Whether those of the document in hand may be."""
        self.hints_are_stale = False
        self.has_seen_linalg = False

    @property
    def in_hand(self) -> Document | None:
        return next(reversed(self._workspace.documents.values()), None)

    def invalidate(self) -> None:
        self._pending, self.is_urgent = None, bool(self._workspace.documents)

    def release(self) -> None:
        """Show what was held back on the line being typed."""
        for document in self._workspace.documents.values():
            if document.cursor:
                document.cursor = None
                self.invalidate()

    def withdraw(self, document: Document) -> None:
        self._published.pop(document, None)
        self._client.output.send(method=PUBLISH_DIAGNOSTICS, params={"uri": document.uri, "diagnostics": []})
        self.invalidate()

    @property
    def has_pending(self) -> bool:
        return self._pending != []

    def next_pending(self) -> Document | None:
        if self._pending is None:
            # A header comes after the shaders, since it needs them all.
            self._pending = sorted(self._workspace.documents.values(), key=lambda each: not each.is_header)
        return self._pending[-1] if self._pending else None

    def publish(self, document: Document, is_thorough: bool, run: Run) -> None:
        """Only a thorough pass sees a header through all of its includers."""
        # If it is interrupted, the others come first.
        self.is_urgent = False
        if is_thorough and self._pending:
            self._pending.insert(0, self._pending.pop())
        with surviving(f"checking {document.uri}"):
            shaders = run(lambda: self._workspace.shaders_of(document, every=is_thorough))
            self._send(document, tuple(shaders), is_thorough)
        if is_thorough and self._pending:
            del self._pending[0]

    def _send(self, document: Document, shaders: tuple[Shader, ...], is_thorough: bool) -> None:
        old = self._published.get(document, _Published())
        has_same_shaders = set(shaders) == set(old.shaders) if is_thorough else set(shaders) <= set(old.shaders)
        if has_same_shaders and (document.version, document.cursor) == (old.version, old.cursor):
            return
        shown = without_unfinished(document, shown_in(document.file, shaders), old.shown)
        diagnostics = [as_diagnostic(each, self._client) for each in shown]
        self._published[document] = _Published(document.version, document.cursor, shaders, shown, diagnostics)
        self.has_seen_linalg |= any(each.variants for each in shaders)
        self.hints_are_stale |= document.version == old.version and not has_same_shaders
        if (diagnostics, document.version) != (old.diagnostics, old.version):
            params = {"uri": document.uri, "version": document.version, "diagnostics": diagnostics}
            self._client.output.send(method=PUBLISH_DIAGNOSTICS, params=params)
