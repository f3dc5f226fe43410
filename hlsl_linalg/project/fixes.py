"""Which fixes all shaders agree on, and applying them."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from hlsl_linalg.project.disk import decode, read_bytes, relative
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.project.reports import Job, Report, Reporter, Result
from hlsl_linalg.project.variants import variants_of
from hlsl_linalg.source.files import SourceFile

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
                if file and (offsets := _offsets(file, place)):
                    starts.setdefault((file.path, offsets[0]), set()).add(fix)
        shader = self._loader.open(job.path)
        compiled = self._reporter.checker.compiled(shader, variants_of(job.settings, api), starts)
        return {fix for start in compiled for fix in starts[start]}

    def apply(self, findings: Iterable[Finding], results: list[Result]) -> set[str]:
        """Apply those fixes that do not overlap, and return the paths whose text is new."""
        paths = {path: self._real(path) for job, report in results for path in (job.path, *report.includes)}
        names = {real: path for path, real in paths.items()}
        files: dict[str, SourceFile] = {}
        counts: Counter[str] = Counter()
        edits: dict[str, list[tuple[int, int, str]]] = {}
        for fix in dict.fromkeys(self._edits_of(finding) for finding in findings if finding.edits):
            for place, _ in fix:
                if place.file not in files:
                    files[place.file] = self._loader.open(names[place.file])
            located = [(place.file, at, text) for place, text in fix if (at := _offsets(files[place.file], place))]
            clashes = (a <= end and start <= b for real, (start, end), _ in located for a, b, _ in edits.get(real, ()))
            if len(located) == len(fix) and not any(clashes):
                counts[fix[0][0].file] += 1
                for real, (start, end), text in located:
                    edits.setdefault(real, []).append((start, end, text))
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


def _offsets(file: SourceFile, place: Place) -> tuple[int, int] | None:
    """None if the file has been changed there since it was checked."""
    starts = file.line_starts
    if place.end_line > len(starts) or not file.line_text(place.line).startswith(
        place.excerpt, place.excerpt_column - 1
    ):
        return None
    return starts[place.line - 1] + place.column - 1, starts[place.end_line - 1] + place.end_column - 1


def _edited(text: str, replacements: list[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(replacements, key=lambda replacement: replacement[:2]):
        ending = re.compile(r"\r\n?|\n").search(text, text.rfind("\n", 0, start) + 1)
        pieces += [text[done:start], re.sub(r"(?<!\r)\n", ending[0], new) if ending else new]
        done = end
    return "".join(pieces) + text[done:]


def encoded_like(data: bytes, text: str) -> bytes:
    """`text` in the encoding of `data`, with its byte-order mark and with the bytes that could not be decoded."""
    marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return next(filter(data.startswith, marks), b"") + text.encode(decode(data)[1], "surrogateescape")


def replace_file(path: str, text: str, expected: str | None = None) -> None:
    """Give a file new text in one step, keeping its encoding, its mode and any link to it.

    With `expected`, refuse if that is no longer its text.
    """
    from shutil import copymode
    from tempfile import mkstemp

    real, temporary = os.path.realpath(path), ""
    try:
        data = read_bytes(real)
        if expected is not None and encoded_like(data, expected) != data:
            raise UserError("it was changed meanwhile, or would not be saved byte for byte")
        status = os.stat(real)
        # Version control marks files that are not checked out in this way, and a rename would get round it.
        if not status.st_mode & 0o222 or not os.access(real, os.W_OK):
            raise UserError("it is read-only")
        handle, temporary = mkstemp(dir=os.path.dirname(real), prefix=".hlsl-linalg-")
        with open(handle, "wb") as stream:
            stream.write(encoded_like(data, text))
            stream.flush()
            os.fsync(handle)
        with suppress(OSError, AttributeError):
            os.chown(temporary, status.st_uid, status.st_gid)
        copymode(real, temporary)
        os.replace(temporary, real)
    except (UserError, OSError, UnicodeError) as error:
        raise UserError(f"cannot change {relative(path)}: {getattr(error, 'strerror', None) or error}") from None
    finally:
        with suppress(OSError):
            os.remove(temporary)
