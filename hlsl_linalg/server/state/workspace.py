"""The open documents, and the checked shaders through which each is seen.

Results are pulled: one is reused for as long as its settings and every file that it tried are unchanged.
"""

import os
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import is_header
from hlsl_linalg.project.findings import failure
from hlsl_linalg.project.running.reports import Job, Report, Reporter, Result
from hlsl_linalg.server.queries.probes import Prober
from hlsl_linalg.server.state.carrying import carried_findings
from hlsl_linalg.server.state.files import Files, LiveConfiguration
from hlsl_linalg.server.state.includers import Includers
from hlsl_linalg.server.state.shaders import Compiled, Shader
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.structs import struct

_REMEMBERED_EDITS = 300
_TRIED_INCLUDERS = 16
_LOOKS_LIKE_A_SHADER = re.compile(r"numthreads|SV_Target|SV_TARGET")


@struct
class Document:
    uri: str
    version: int
    file: SourceFile
    includer: str | None = None
    """The shader on disk that it is seen through; empty if none was found, None until one is looked for."""


class Workspace:
    def __init__(self, flags: Settings, configuration_file: str | None) -> None:
        self.folders: list[str] = []
        self.documents: dict[str, Document] = {}
        """By URI, the one changed last at the end."""
        self.files = Files()
        self._configuration = LiveConfiguration(flags, configuration_file)
        self._includers = Includers(self._configuration)
        self._shaders: dict[str, Shader] = {}
        self._start_afresh()

    def _start_afresh(self) -> None:
        """The parser remembers the text that it has seen, and most of that is versions that will never come back."""
        self.reporter = Reporter(self.files)
        self.prober = Prober(self.files)
        self._edits = 0
        for shader in self._shaders.values():
            shader.is_retired = True

    def put(self, document: Document) -> None:
        self.documents.pop(document.uri, None)
        self.documents[document.uri] = document
        self._edits += 1
        self._use_documents()

    def close(self, uri: str) -> None:
        del self.documents[uri]
        self._use_documents()

    def _use_documents(self) -> None:
        self.files.buffers = {each.file.path: each.file for each in self.documents.values()}
        self.files.forget()
        needed = {path for each in self.documents.values() for path in (each.file.path, each.includer)}
        self._shaders = {path: shader for path, shader in self._shaders.items() if path in needed}

    def look_at_disk(self) -> None:
        self.files.forget()
        self._configuration.reload_if_changed()
        if self._edits >= _REMEMBERED_EDITS:
            self._start_afresh()

    def look_for_includers_again(self) -> None:
        for document in self.documents.values():
            document.includer = document.includer or None

    def shaders_of(self, document: Document) -> list[Shader]:
        """The document itself if it is a shader; else those that include it, since alone it lacks their macros."""
        path = document.file.path
        if not is_header(path) and (own := self._shader(path)).report.has_entries:
            return [own]
        others = [self._shader(other) for other in self.files.buffers if other != path and not is_header(other)]
        includers = [each for each in others if path in each.report.includes]
        return (
            [each for each in includers if each.report.has_entries]
            or self._includer_on_disk(document)
            or sorted(includers, key=lambda each: -len(each.report.includes))[:1]
            or [self._shader(path)]
        )

    def other_includers(self, path: str, known: list[Result]) -> list[Result]:
        """The further shaders that compile a file, open or not. Each has a say in a fix to it."""
        opened = (self._shader(other) for other in self.files.buffers if not is_header(other))
        found = {
            shader.job.path: (shader.job, shader.report)
            for shader in chain(self._includers_on_disk(path, None), opened)
            if path in shader.report.includes
        }
        parts = {part for _, report in (*known, *found.values()) for part in report.includes}
        seen = {job.path for job, _ in known}
        return [
            (job, each)
            for job, each in found.values()
            if job.path not in seen and (each.has_entries or job.path not in parts)
        ]

    def each_variant(self, shader: Shader, visit: Callable[[Compiled], object]) -> None:
        if len(shader.kept) == shader.variant_count:
            for compiled in shader.kept:
                visit(compiled)
        else:
            self.reporter.checker.check(
                self.files.open(shader.job.path), shader.job.settings, lambda *each: visit(Compiled(*each))
            )

    def _includer_on_disk(self, document: Document) -> list[Shader]:
        path = document.file.path
        if document.includer and path not in self._shader(document.includer).report.includes:
            document.includer = None
        if document.includer is None and (is_header(path) or not _LOOKS_LIKE_A_SHADER.search(document.file.text)):
            found = next(self._includers_on_disk(path, _TRIED_INCLUDERS), None)
            document.includer = found.job.path if found else ""
        return [self._shader(document.includer)] if document.includer else []

    def _includers_on_disk(self, path: str, most: int | None) -> Iterator[Shader]:
        around = [folder for folder in self.folders if path.startswith(os.path.join(folder, ""))]
        top = min(around, key=len, default=os.path.dirname(os.path.dirname(path)))
        parts = []
        for candidate in islice(self._includers.candidates(path, top), most):
            shader = self._check(self._job(candidate))
            if path in shader.report.includes:
                # One without entry points may be an include itself, and need a context of its own.
                if shader.report.has_entries:
                    yield shader
                else:
                    parts.append(Shader(shader.job, shader.report))
        yield from sorted(parts, key=lambda each: -len(each.report.includes))

    def _shader(self, path: str) -> Shader:
        job, known = self._job(path), self._shaders.get(path)
        if known and known.job == job and not known.is_retired and self.files.still_holds(known.inputs):
            return known
        shader = self._shaders[path] = self._check(job)
        if known and known.job == job and (carried := carried_findings(known, shader)):
            shader.report = shader.report._replace(findings=(*shader.report.findings, *carried))
        return shader

    def _job(self, path: str) -> Job:
        try:
            return Job(path, path, self._configuration.settings_for(path))
        except UserError as error:
            return Job(path, path, Settings(), str(error))

    def _check(self, job: Job) -> Shader:
        shader, problem = Shader(job), job.problem
        self.files.asked = shader.inputs
        self.files.load(job.path)
        try:
            if not problem:
                shader.report = self.reporter.report(job, shader.keep)
        except UserError as error:
            problem = str(error)
        self.files.asked = {}
        if problem:
            shader.report = Report((failure(job.path, "configuration", f"this file is not checked: {problem}"),))
        return shader
