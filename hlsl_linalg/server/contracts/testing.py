"""The code lens above a contract, and the tests that it starts. Nothing else makes the server execute a shader."""

import os
from collections.abc import Callable
from uuid import uuid4

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from hlsl_linalg.project.configuration.settings import Testing
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.running.reports import Report
from hlsl_linalg.server.contracts.worker import Worker
from hlsl_linalg.server.protocol.methods import CANCEL_TEST, TEST
from hlsl_linalg.server.protocol.translation import Translator
from hlsl_linalg.server.state.documents import Document
from hlsl_linalg.server.state.shaders import Shader
from hlsl_linalg.server.state.workspace import Workspace
from hlsl_linalg.source.wording import counted


class _Test:
    def __init__(self, shader: Shader, entry: str) -> None:
        self.shader = shader
        self.entry = entry
        self.token = str(uuid4())
        self.percentage: int | None = None
        """None until the editor shows its progress."""
        self.worker: Worker


class Tester:
    def __init__(
        self, workspace: Workspace, translator: Translator, server: LanguageServer, wake: Callable[[], object]
    ) -> None:
        """Another thread calls `wake` to have the server call `collect`."""
        self._workspace = workspace
        self._translator = translator
        self._server = server
        self._wake = wake
        self._tests: list[_Test] = []

    def lenses(self, document: Document, _: object) -> list[lsp.CodeLens]:
        lenses = {}
        for shader in reversed(self._workspace.shaders_of(document)):
            for entry, span in shader.testable.items():
                if span.file is document.file:
                    command = self._command(document, shader, entry)
                    lenses[entry] = lsp.CodeLens(self._translator.range(span), command)
        return list(lenses.values())

    def _command(self, document: Document, shader: Shader, entry: str) -> lsp.Command:
        if test := self._running(shader, entry):
            return lsp.Command(f"Cancel the test of {entry}", CANCEL_TEST, arguments=[test.token])
        title = f"{_outcome(entry, shader.tests[entry])}. Test again" if entry in shader.tests else f"Test {entry}"
        return lsp.Command(title, TEST, arguments=[document.uri, entry])

    def _running(self, shader: Shader, entry: str) -> _Test | None:
        return next((each for each in self._tests if (each.shader.job, each.entry) == (shader.job, entry)), None)

    def shader_with(self, uri: str, entry: str) -> Shader:
        document = self._workspace.documents.get(uri)
        for shader in self._workspace.shaders_of(document) if document else ():
            if entry in shader.testable:
                return shader
        raise UserError("this document has no such entry point with a contract that declares its buffers")

    def start(self, shader: Shader, entry: str) -> None:
        if old := self._running(shader, entry):
            self.cancel(old.token)
        job, test = shader.job, _Test(shader, entry)
        testing = Testing(folder=next(iter(self._workspace.folders), os.path.dirname(job.path)))
        settings = job.settings._replace(testing=testing, entries=((entry, dict(job.settings.entries).get(entry)),))
        texts = {file.path: file.text for file in shader.inputs.values() if file}
        test.worker = Worker(
            job._replace(settings=settings), texts, lambda share: self._report(test, share), self._wake
        )
        self._tests.append(test)
        if self._translator.client.declares("window.workDoneProgress"):
            self._server.work_done_progress.create(test.token, lambda _: self._begin(test))
        self.refresh_lenses()

    def _begin(self, test: _Test) -> None:
        if test in self._tests:
            beginning = lsp.WorkDoneProgressBegin(f"Testing {test.entry}", cancellable=True, percentage=0)
            self._server.work_done_progress.begin(test.token, beginning)
            test.percentage = 0

    def _report(self, test: _Test, share: float) -> None:
        if test.percentage is not None and int(share * 100) > test.percentage:
            test.percentage = int(share * 100)
            self._server.work_done_progress.report(test.token, lsp.WorkDoneProgressReport(percentage=test.percentage))

    def cancel(self, token: object) -> None:
        for test in [each for each in self._tests if each.token == token]:
            self._end(test, "Cancelled")

    def cancel_all(self) -> None:
        while self._tests:
            self._tests.pop().worker.stop()

    def collect(self) -> bool:
        """End the tests that are done, or whose shader has changed. Tells whether there are new findings to show."""
        has_news = False
        for test in list(self._tests):
            self._workspace.prepare(True)
            if not self._workspace.is_current(test.shader):
                self._end(test, "Cancelled, as the shader has changed")
            elif report := test.worker.report:
                self._workspace.add_test(test.shader.job.path, test.entry, report)
                self._end(test, outcome := _outcome(test.entry, report))
                if not self._translator.client.declares("workspace.codeLens.refreshSupport"):
                    self._server.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Info, f"{outcome}."))
                has_news = True
        return has_news

    def _end(self, test: _Test, outcome: str) -> None:
        self._tests.remove(test)
        test.worker.stop()
        if test.percentage is not None:
            self._server.work_done_progress.end(test.token, lsp.WorkDoneProgressEnd(message=outcome))
        self.refresh_lenses()

    def refresh_lenses(self) -> None:
        if self._translator.client.declares("workspace.codeLens.refreshSupport"):
            self._server.workspace_code_lens_refresh(None)


def _outcome(entry: str, report: Report) -> str:
    problems = sum(each.severity != "note" for each in report.findings)
    if not report.tested_entries:
        return f"{entry} could not be run"
    return (
        f"{entry} has {counted(problems, 'problem')}" if problems else f"{entry} passed {counted(report.runs, 'run')}"
    )
