"""The open documents, and the checked shaders through which each is seen.

Results are pulled: one is reused for as long as its settings and every file that it tried are unchanged.
"""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice

from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import is_header
from hlsl_linalg.project.findings import failure
from hlsl_linalg.project.running.reports import Job, Report, Reporter, Result
from hlsl_linalg.server.state.carrying import carried_findings
from hlsl_linalg.server.state.documents import Document
from hlsl_linalg.server.state.files import Files, LiveConfiguration
from hlsl_linalg.server.state.includers import Includers
from hlsl_linalg.server.state.shaders import Compiled, Shader

_REMEMBERED_CHECKS = 300
_KEPT_SHADERS = 8
_TRIED_INCLUDERS = 16
_LOOKS_LIKE_A_SHADER = re.compile(r"numthreads|SV_Target|SV_TARGET")


class Workspace:
    def __init__(self, flags: Settings, configuration_file: str | None) -> None:
        self.folders: list[str] = []
        self.documents: dict[str, Document] = {}
        """By URI, the one used last at the end."""
        self.files = Files()
        self._configuration = LiveConfiguration(flags, configuration_file)
        self._includers = Includers(self._configuration)
        self._shaders: dict[str, Shader] = {}
        self._recent: dict[str, None] = {}
        """The shaders that keep their analyses, the one used last at the end."""
        self._edited: set[Document] = set()
        self._is_stale = False
        self._start_afresh()
        self.reporter = self._reporters[False]

    def _start_afresh(self) -> None:
        """The parser remembers the text that it has seen, and most of that is versions that will never come back."""
        # An interruption costs a reporter its caches, so work in the background has one of its own.
        self._reporters = Reporter(self.files), Reporter(self.files)
        self._checks = 0
        for shader in self._shaders.values():
            shader.is_retired = shader.kept is not None and not shader.tests

    def open(self, document: Document) -> None:
        self.documents[document.uri] = document
        self.turn_to(document)
        self._is_stale = True

    def turn_to(self, document: Document) -> None:
        """Call it after an edit, too."""
        self.documents[document.uri] = self.documents.pop(document.uri)
        self._edited.add(document)

    def close(self, document: Document) -> None:
        del self.documents[document.uri]
        self._is_stale = True

    def look_at_disk(self) -> None:
        self._is_stale = True

    def prepare(self, is_background: bool) -> None:
        """Take in what has changed, once for a whole burst of messages. Call it before any of the methods below."""
        if self._is_stale:
            self.files.buffers = {each.path: each.file for each in self.documents.values()}
            self.files.forget()
            self._configuration.reload_if_changed()
            needed = {path for each in self.documents.values() for path in (each.path, each.includer)}
            self._shaders = {path: shader for path, shader in self._shaders.items() if path in needed}
            if self._checks >= _REMEMBERED_CHECKS:
                self._start_afresh()
        else:
            self.files.buffers |= {each.path: each.file for each in self._edited}
        self._is_stale, self._edited = False, set()
        self.reporter = self._reporters[is_background]

    def recover(self) -> None:
        """Drop what an interruption may have left half built."""
        self.reporter.drop_checker()
        self.files.asked = {}
        self._edited = set(self.documents.values())

    def shaders_of(self, document: Document, *, every: bool = False) -> list[Shader]:
        """The document itself if it is a shader; else those that include it, since alone it lacks their macros.

        Without `every`, hundreds of open includers cost no more than a few: the one used last serves, with those that
        had findings of their own in the document.
        """
        path, checked = document.path, self._shader if every else self._kept_shader
        if not document.is_header and (own := checked(path)).report.has_entries:
            return [own]
        includers = map(checked, self._open_includers(path, every))
        found = [each for each in includers if path in each.report.includes]
        return (
            [each for each in found if each.report.has_entries]
            or list(map(checked, self._includer_on_disk(document)))
            or sorted(found, key=lambda each: -len(each.report.includes))[:1]
            or [checked(path)]
        )

    def _open_includers(self, path: str, every: bool) -> Iterator[str]:
        """Judged by their last reports, which each brings up to date for its own diagnostics."""
        told: set[object] = set()
        for other in [each.path for each in reversed(self.documents.values()) if not each.is_header]:
            known = self._shaders.get(other)
            # It may have found another file of this name, or none, before this one was opened.
            is_unsure = known is None or (path not in known.report.includes and known.has_tried(os.path.basename(path)))
            if is_unsure and (every or not told):
                known = self._shader(other)
            if known and other != path and path in known.report.includes:
                findings = [(each.message, each.place) for each in known.report.findings if each.place.file == path]
                if not told.issuperset(news := [known.report.has_entries, *findings]) or every:
                    told.update(news)
                    yield other

    def is_current(self, shader: Shader) -> bool:
        path = shader.job.path
        return path in self._shaders and shader.job == self._job(path) and self.files.still_holds(shader.inputs)

    def add_test(self, path: str, entry: str, report: Report) -> None:
        """Its findings stay until the shader changes."""
        shader = self._shaders[path]
        self._shaders[path] = replace(shader, tests=shader.tests | {entry: report}, is_retired=False)

    def look_for_includers(self) -> None:
        """Of the documents that had none on disk, or only one without an entry point that uses linalg."""
        for document in self.documents.values():
            known = self._shaders.get(document.includer or "")
            if document.includer == "" or (known and not known.report.has_entries):
                document.includer = self._nearest_includer(document)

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
        """Those that use linalg."""
        if shader.kept is None:
            self.reporter.report(shader.job, lambda each, variant: each.unit and visit(Compiled(each, variant)))
        for compiled in shader.kept or ():
            visit(compiled)

    def _includer_on_disk(self, document: Document) -> list[str]:
        if document.includer and document.path not in self._shader(document.includer).report.includes:
            document.includer = None
        if document.includer is None:
            document.includer = self._nearest_includer(document)
        return [document.includer] if document.includer else []

    def _nearest_includer(self, document: Document) -> str:
        text = document.file.text
        # A search can take seconds, which a new file should not wait for.
        is_new = not text.strip() or not os.path.exists(document.path)
        if is_new or (not document.is_header and _LOOKS_LIKE_A_SHADER.search(text)):
            return ""
        found = next(self._includers_on_disk(document.path, _TRIED_INCLUDERS), None)
        return found.job.path if found else ""

    def _includers_on_disk(self, path: str, most: int | None) -> Iterator[Shader]:
        around = [folder for folder in self.folders if path.startswith(os.path.join(folder, ""))]
        top = min(around, key=len, default=os.path.dirname(os.path.dirname(path)))
        parts = []
        for candidate in islice(self._includers.candidates(path, top), most):
            shader = self._check(self._job(candidate), False)
            if path in shader.report.includes:
                # One without entry points may be an include itself, and need a context of its own.
                if shader.report.has_entries:
                    yield shader
                else:
                    parts.append(shader)
        yield from sorted(parts, key=lambda each: -len(each.report.includes))

    def _kept_shader(self, path: str) -> Shader:
        """Only a few keep their analyses, as each collection of garbage walks them."""
        self._recent.pop(path, None)
        self._recent[path] = None
        while len(self._recent) > _KEPT_SHADERS:
            del self._recent[oldest := next(iter(self._recent))]
            if oldest in self._shaders:
                self._shaders[oldest].kept = None
        shader = self._shader(path)
        if shader.kept is None and shader.can_keep:
            shader.kept = self._check(shader.job, True).kept if shader.variants else []
        return shader

    def _shader(self, path: str) -> Shader:
        job, known = self._job(path), self._shaders.get(path)
        if known and known.job == job and not known.is_retired and self.files.still_holds(known.inputs):
            return known
        shader = self._check(job, path in self._recent)
        if known and known.job == job and (carried := carried_findings(known, shader)):
            shader.report = shader.report._replace(findings=(*shader.report.findings, *carried))
        self._shaders[path] = shader
        return shader

    def _job(self, path: str) -> Job:
        try:
            return Job(path, path, self._configuration.settings_for(path))
        except UserError as error:
            return Job(path, path, Settings(), str(error))

    def _check(self, job: Job, keeps_analyses: bool) -> Shader:
        shader, problem = Shader(job, kept=[] if keeps_analyses else None), job.problem
        self._checks += keeps_analyses
        self.files.asked = shader.inputs
        self.files.load(job.path)
        try:
            if not problem:
                shader.report = self.reporter.report(job, shader.add)
        except UserError as error:
            problem = str(error)
        self.files.asked = {}
        if problem:
            shader.report = Report((failure(job.path, "configuration", f"this file is not checked: {problem}"),))
        return shader
