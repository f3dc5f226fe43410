"""Which fixes all shaders agree on, and applying them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.project.running.reports import Job, Report, Reporter, Result
from hlsl_linalg.project.running.variants import variants_of
from hlsl_linalg.source.diagnostics import Edit
from hlsl_linalg.source.files import SourceFile, Span

MOST_FIX_ROUNDS = 10
"""One fix may bring the next to light, so the fixed text is checked again."""

_Edits = tuple[tuple[Place, str], ...]
"""A fix's edits, with the real path of each file, since shaders may reach one file through different links."""


class Change(NamedTuple):
    old: str
    new: str
    fixes: int


class Fixer:
    """Applies fixes to the loader's buffers, so that the result can be checked again before any of it is saved."""

    def __init__(self, reporter: Reporter, may_edit: Callable[[str], bool]) -> None:
        self._may_edit = may_edit
        self._reporter = reporter
        self._loader = reporter.loader
        self._real = cache(os.path.realpath)
        self.changes: dict[str, Change] = {}
        """By each file's real path."""

    @property
    def count(self) -> int:
        return sum(change.fixes for change in self.changes.values())

    def agreed(self, results: list[Result]) -> list[Result]:
        """Withdraw each fix whose text another shader compiles without asking for the same, or which is off limits."""
        asked = [{self._edits_of(each) for each in report.findings if each.edits} for _, report in results]
        by_file: dict[str, set[_Edits]] = {}
        for fix in set().union(*asked):
            for place, _ in fix:
                by_file.setdefault(place.file, set()).add(fix)
        if not by_file:
            return results
        found = (finding for _, report in results for finding in report.findings)
        disputed = {self._edits_of(each) for each in found if not all(self._may_edit(at.file) for at, _ in each.edits)}
        for (job, report), own in zip(results, asked, strict=True):
            # What is missing may change any macro or constant that a fix rests on.
            if any(each.rule == "missing-include" for each in report.findings):
                disputed |= own
            if report.api and not report.is_left_to_includers:
                paths = {self._real(path): path for path in (job.path, *report.includes)}
                others = {fix for real in paths for fix in by_file.get(real, ())} - own - disputed
                disputed |= self._compiled_by(job, report.api, paths, others) if others else set()

        def settle(report: Report) -> Report:
            return report._replace(
                findings=tuple(
                    each.without_fix() if self._edits_of(each) in disputed else each for each in report.findings
                )
            )

        return [(job, settle(report)) for job, report in results]

    def _edits_of(self, finding: Finding) -> _Edits:
        return tuple((place._replace(file=self._real(place.file)), text) for place, text in finding.edits)

    def _compiled_by(self, job: Job, api: str, paths: dict[str, str], fixes: set[_Edits]) -> set[_Edits]:
        starts: dict[tuple[str, int], set[_Edits]] = {}
        for fix in fixes:
            for place, _ in fix:
                file = self._loader.load(paths[place.file]) if place.file in paths else None
                if file and (span := _span(file, place)):
                    starts.setdefault((file.path, span.start), set()).add(fix)
        shader = self._loader.open(job.path)
        compiled = self._reporter.checker.compiled(shader, variants_of(job.settings, api), starts)
        return {fix for start in compiled for fix in starts[start]}

    def apply(self, findings: Iterable[Finding], results: list[Result]) -> set[str]:
        """Apply those fixes that do not overlap, and return the paths whose text is new."""
        paths = {path: self._real(path) for job, report in results for path in (job.path, *report.includes)}
        names = {real: path for path, real in paths.items()}
        files: dict[str, SourceFile] = {}
        counts: Counter[str] = Counter()
        edits: dict[str, list[Edit]] = {}
        for fix in dict.fromkeys(self._edits_of(finding) for finding in findings if finding.edits):
            for place, _ in fix:
                if place.file not in files:
                    files[place.file] = self._loader.open(names[place.file])
            located = [(at.file, Edit(span, text)) for at, text in fix if (span := _span(files[at.file], at))]
            clashes = (_touch(edit.span, other.span) for real, edit in located for other in edits.get(real, ()))
            if len(located) == len(fix) and not any(clashes):
                counts[fix[0][0].file] += 1
                for real, edit in located:
                    edits.setdefault(real, []).append(edit)
        for real, replacements in edits.items():
            text = files[real].text
            old, _, earlier = self.changes.get(real, Change(text, text, 0))
            self.changes[real] = Change(old, _edited(text, replacements), earlier + counts[real])
        changed = {path for path, real in paths.items() if real in edits}
        self._loader.buffers |= {path: SourceFile(path, self.changes[paths[path]].new) for path in changed}
        return changed

    def undo(self, real_paths: list[str]) -> set[str]:
        """Go back to what is on disk for these files, and return the paths whose text is new."""
        changed = {path for path in self._loader.buffers if self._real(path) in real_paths}
        for path in changed:
            del self._loader.buffers[path]
        self.changes = {real: change for real, change in self.changes.items() if real not in real_paths}
        return changed


def _span(file: SourceFile, place: Place) -> Span | None:
    """None if the file has been changed there since it was checked."""
    if place.end_line > len(file.line_starts):
        return None
    is_same = file.line_text(place.line).startswith(place.excerpt, place.excerpt_column - 1)
    return place.span_in(file) if is_same else None


def _touch(one: Span, other: Span) -> bool:
    return one.start <= other.end and other.start <= one.end


def _edited(text: str, edits: list[Edit]) -> str:
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)):
        pieces += [text[done : edit.span.start], with_line_endings(edit)]
        done = edit.span.end
    return "".join(pieces) + text[done:]


def with_line_endings(edit: Edit) -> str:
    """An edit's text, its lines ending like the line that it changes, or else like the one before."""
    file = edit.span.file
    starts = file.line_starts
    if len(starts) == 1:
        return edit.text
    line = min(edit.span.line, len(starts) - 1)
    ending = file.text[starts[line - 1] + len(file.line_text(line)) : starts[line]]
    return re.sub(r"(?<!\r)\n", ending, edit.text)
