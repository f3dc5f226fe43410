"""One editor's session: each request of the protocol, and the publishing of diagnostics."""

import logging
import os
from collections.abc import Callable
from functools import reduce
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from hlsl_linalg import __version__
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.server.features import actions, diagnostics
from hlsl_linalg.server.features.requests import Questions
from hlsl_linalg.server.protocol.positions import Positions, path_of
from hlsl_linalg.server.state.generated import generated_folder
from hlsl_linalg.server.state.shaders import Shader
from hlsl_linalg.server.state.workspace import Document, Workspace
from hlsl_linalg.source.files import SourceFile

SHOW_DXIL = "hlsl-linalg.showDxil"


class Session:
    def __init__(self, flags: Settings, configuration_file: str | None) -> None:
        self.server = LanguageServer(diagnostics.SOURCE, __version__)
        self._workspace = Workspace(flags, configuration_file)
        self._positions = Positions()
        self._questions = Questions(self._workspace, self._positions)
        self._pending: list[str] = []
        """The documents whose diagnostics may be out of date, the most urgent last."""
        self._published: dict[str, tuple[list[Shader], int, list[lsp.Diagnostic]]] = {}
        self._hints_are_stale = False
        self._register()

    def _register(self) -> None:
        questions = self._questions
        notifications: dict[str, Callable[[Any], None]] = {
            lsp.TEXT_DOCUMENT_DID_OPEN: self._open,
            lsp.TEXT_DOCUMENT_DID_CHANGE: self._change,
            lsp.TEXT_DOCUMENT_DID_CLOSE: self._close,
            lsp.TEXT_DOCUMENT_DID_SAVE: self._files_changed,
            lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES: self._files_changed,
            lsp.WORKSPACE_DID_CHANGE_CONFIGURATION: self._files_changed,
        }
        for method, handler in notifications.items():
            # pygls's own documents break lines at form feeds and at U+2028, as no editor does.
            self.server.protocol.fm.builtin_features.pop(method, None)
            self._on(method, handler)
        self._on(lsp.INITIALIZE, self._initialize)
        self._on(lsp.SHUTDOWN, lambda _: self._shut_down())
        self._on(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lambda _: self._read_folders())
        kinds = lsp.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL])
        requests: dict[str, tuple[Callable[[Document, Any], object], object]] = {
            lsp.TEXT_DOCUMENT_HOVER: (questions.hover, None),
            lsp.TEXT_DOCUMENT_DEFINITION: (questions.definition, None),
            lsp.TEXT_DOCUMENT_COMPLETION: (questions.completion, lsp.CompletionOptions([".", ":", "<"])),
            lsp.TEXT_DOCUMENT_SIGNATURE_HELP: (questions.signature_help, lsp.SignatureHelpOptions(["(", "<", ","])),
            lsp.TEXT_DOCUMENT_INLAY_HINT: (questions.inlay_hints, None),
            lsp.TEXT_DOCUMENT_CODE_ACTION: (self._code_actions, kinds),
        }
        for method, (answer, options) in requests.items():
            self._on_request(method, answer, options)

        @self.server.command(SHOW_DXIL)
        def show_dxil(*uris: str) -> str:
            return self._show_dxil(str(uris[0]) if uris else next(reversed(self._workspace.documents), ""))

    def _on(self, method: str, handler: Callable[[Any], object], options: object = None) -> None:
        # pygls sets attributes on a handler, which a bound method cannot take.
        self.server.feature(method, options)(lambda params: handler(params))

    def _on_request(self, method: str, answer: Callable[[Document, Any], object], options: object) -> None:
        def handle(params: Any) -> object:
            document = self._workspace.documents.get(params.text_document.uri)
            try:
                return document and answer(document, params)
            except UserError as error:
                raise _failed(str(error)) from None

        self._on(method, handle, options)

    def _initialize(self, _: lsp.InitializeParams) -> None:
        self._positions.use_encoding(self.server.workspace.position_encoding or "utf-16")
        self._read_folders()

    def _shut_down(self) -> None:
        self._workspace.documents.clear()
        self._pending.clear()

    def _read_folders(self) -> None:
        uris = [*self.server.workspace.folders] or filter(None, [self.server.workspace.root_uri])
        self._workspace.folders = [path_of(uri, os.curdir) for uri in uris]
        self._files_changed(None)

    def _open(self, params: lsp.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        path = path_of(item.uri, next(iter(self._workspace.folders), os.curdir))
        if not path.casefold().startswith(generated_folder().casefold()):
            self._positions.uris[path] = item.uri
            self._workspace.put(Document(item.uri, item.version, SourceFile(path, item.text)))
            self.look_at_disk()

    def _change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        if document := self._workspace.documents.get(params.text_document.uri):
            for change in params.content_changes:
                file, text = document.file, change.text
                if isinstance(change, lsp.TextDocumentContentChangePartial):
                    old = self._positions.span(file, change.range)
                    text = file.text[: old.start] + text + file.text[old.end :]
                document.file = SourceFile(file.path, text)
            document.version = params.text_document.version
            self._workspace.put(document)
            self._pending = list(self._workspace.documents)

    def _close(self, params: lsp.DidCloseTextDocumentParams) -> None:
        if document := self._workspace.documents.get(params.text_document.uri):
            self._workspace.close(document.uri)
            self._positions.uris.pop(document.file.path, None)
            self._published.pop(document.uri, None)
            self.server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(document.uri, []))
            self.look_at_disk()

    def _files_changed(self, _: object) -> None:
        self._workspace.look_for_includers_again()
        self.look_at_disk()

    def look_at_disk(self) -> None:
        self._workspace.look_at_disk()
        self._pending = list(self._workspace.documents)

    @property
    def has_work(self) -> bool:
        return bool(self._pending)

    def work(self) -> None:
        """Bring one document's diagnostics up to date."""
        document = self._workspace.documents[self._pending.pop()]
        try:
            self._publish(document)
            if self._hints_are_stale and not self._pending:
                self._hints_are_stale = False
                if self._client_can("workspace.inlay_hint.refresh_support"):
                    self.server.workspace_inlay_hint_refresh(None)
        except BrokenPipeError:
            raise
        except Exception:
            logging.getLogger(__name__).exception("internal error on %s", document.uri)

    def _publish(self, document: Document) -> None:
        shaders = self._workspace.shaders_of(document)
        old_shaders, old_version, old_diagnostics = self._published.get(document.uri, (None, None, None))
        if (shaders, document.version) == (old_shaders, old_version):
            return
        shown = diagnostics.shown_in(document.file, shaders)
        found = [diagnostics.as_diagnostic(each, self._positions) for each in shown]
        self._published[document.uri] = shaders, document.version, found
        self._hints_are_stale |= document.version == old_version
        if (found, document.version) != (old_diagnostics, old_version):
            params = lsp.PublishDiagnosticsParams(document.uri, found, document.version)
            self.server.text_document_publish_diagnostics(params)

    def _code_actions(self, document: Document, params: lsp.CodeActionParams) -> list[lsp.CodeAction | lsp.Command]:
        def wants(kind: str) -> bool:
            if only := params.context.only:
                return any(f"{kind}.".startswith(f"{getattr(each, 'value', each)}.") for each in only)
            # An editor asks by itself at each move of the cursor, and then shows only quick fixes.
            return kind == actions.QUICK_FIX or params.context.trigger_kind != lsp.CodeActionTriggerKind.Automatic

        offered = actions.Actions(self._workspace, document, self._positions)
        found: list[lsp.CodeAction | lsp.Command] = []
        if wants(actions.QUICK_FIX):
            found += offered.quick_fixes(self._positions.span(document.file, params.range))
        if wants(actions.FIX_ALL):
            found += offered.fix_all()
        if wants(SHOW_DXIL) and self._questions.variants(document):
            found.append(lsp.Command("Show the expected DXIL", SHOW_DXIL, arguments=[document.uri]))
        return found

    def _show_dxil(self, uri: str) -> str:
        """Have the editor open the listing, if it can, and give it the text."""
        if uri not in self._workspace.documents:
            raise _failed("open a shader first")
        try:
            listing = self._questions.dxil(self._workspace.documents[uri])
        except UserError as error:
            raise _failed(str(error)) from None
        if self._client_can("window.show_document.support"):
            self.server.window_show_document(lsp.ShowDocumentParams(self._positions.uri(listing.path), take_focus=True))
        else:
            message = f"The expected DXIL is in {listing.path}"
            self.server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, message))
        return listing.text

    def _client_can(self, capability: str) -> bool:
        capabilities: object = self.server.client_capabilities
        return bool(reduce(lambda part, name: getattr(part, name, None), capability.split("."), capabilities))


def _failed(message: str) -> JsonRpcException:
    return JsonRpcException(message, lsp.LSPErrorCodes.RequestFailed.value)
