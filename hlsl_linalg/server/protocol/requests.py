"""The requests, which pygls validates, dispatches and answers."""

from collections.abc import Callable
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from hlsl_linalg import __version__
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.server.contracts.testing import Tester
from hlsl_linalg.server.features.actions import code_actions
from hlsl_linalg.server.features.publishing import Run
from hlsl_linalg.server.features.questions import Questions
from hlsl_linalg.server.protocol import methods
from hlsl_linalg.server.protocol.client import Client
from hlsl_linalg.server.protocol.translation import Translator
from hlsl_linalg.server.protocol.transport import ErrorCode, Json
from hlsl_linalg.server.state.documents import Document
from hlsl_linalg.server.state.workspace import Workspace
from hlsl_linalg.syntax.limits import TOO_LONG_A_CHAIN


class Requests:
    def __init__(self, workspace: Workspace, client: Client, wake: Callable[[], object]) -> None:
        self._workspace = workspace
        self._client = client
        self._server = server = LanguageServer(methods.NAME, __version__)
        server.protocol.set_writer(client.output, include_headers=False)
        self._run: Run
        translator = Translator(client)
        self._questions = questions = Questions(workspace, translator)
        self.tester = tester = Tester(workspace, translator, server, wake)
        self._on(lsp.TEXT_DOCUMENT_CODE_LENS, tester.lenses)
        self._on(lsp.TEXT_DOCUMENT_HOVER, questions.hover)
        self._on(lsp.TEXT_DOCUMENT_DEFINITION, questions.definition)
        self._on(lsp.TEXT_DOCUMENT_COMPLETION, questions.completion)
        self._on(lsp.TEXT_DOCUMENT_SIGNATURE_HELP, questions.signature_help)
        self._on(lsp.TEXT_DOCUMENT_INLAY_HINT, questions.inlay_hints)
        self._on(lsp.TEXT_DOCUMENT_CODE_ACTION, lambda *asked: code_actions(workspace, translator, *asked))

        @server.command(methods.SHOW_DXIL)
        def show_dxil(*uris: str) -> str:
            return self._show_dxil(str(uris[0]) if uris else next(reversed(workspace.documents), ""))

        @server.command(methods.APPLY_EDIT)
        def apply_edit(edit: lsp.WorkspaceEdit) -> None:
            server.workspace_apply_edit(lsp.ApplyWorkspaceEditParams(edit))

        @server.command(methods.TEST)
        def test(uri: str, entry: str) -> None:
            tester.start(self._compute(lambda: tester.shader_with(uri, entry)), entry)

        @server.command(methods.CANCEL_TEST)
        def cancel_test(token: str) -> None:
            tester.cancel(token)

        @server.feature(methods.CANCEL_PROGRESS)
        def cancel_progress(params: lsp.WorkDoneProgressCancelParams) -> None:
            tester.cancel(params.token)

    def answer(self, request: Json, run: Run) -> None:
        self._run = run
        self.take(request)

    def take(self, message: Json) -> None:
        protocol = self._server.protocol
        try:
            protocol.handle_message(protocol.structure_message(message))
        except JsonRpcException:
            if "method" in message:
                self._client.output.refuse(message["id"], ErrorCode.INVALID_PARAMS, "malformed parameters")

    def refresh(self, hints_are_stale: bool) -> None:
        if hints_are_stale and self._client.declares("workspace.inlayHint.refreshSupport"):
            self._server.workspace_inlay_hint_refresh(None)
        if hints_are_stale:
            self.tester.refresh_lenses()

    def _on(self, method: str, answer: Callable[[Document, Any], object]) -> None:
        @self._server.feature(method)
        def handle(params: Any) -> object:
            document = self._workspace.documents.get(params.text_document.uri)
            return document and self._compute(lambda: answer(document, params))

    def _compute(self, action: Callable[[], object]) -> Any:
        try:
            return self._run(action)
        except UserError as error:
            raise JsonRpcException(str(error), ErrorCode.REQUEST_FAILED) from None
        except RecursionError:
            raise JsonRpcException(TOO_LONG_A_CHAIN, ErrorCode.REQUEST_FAILED) from None

    def _show_dxil(self, uri: str) -> str:
        """Have the editor open the listing, if it can, and give it the text."""
        if uri not in self._workspace.documents:
            raise JsonRpcException("open a shader first", ErrorCode.REQUEST_FAILED)
        listing = self._compute(lambda: self._questions.dxil(self._workspace.documents[uri]))
        if self._client.declares("window.showDocument.support"):
            shown = self._client.positions.uri(listing.path)
            self._server.window_show_document(lsp.ShowDocumentParams(shown, take_focus=True))
        else:
            message = f"The expected DXIL is in {listing.path}"
            self._server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, message))
        return str(listing.text)
