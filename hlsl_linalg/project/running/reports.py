"""Checks one shader on disk, whatever is wrong with it, and keeps only what is to be reported."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.findings import Finding, failure, internal_error
from hlsl_linalg.syntax.limits import TOO_LONG_A_CHAIN

if TYPE_CHECKING:
    from hlsl_linalg.project.running.cache import Cache
    from hlsl_linalg.project.running.checking import Checked, FileChecker, Visitor
    from hlsl_linalg.project.running.contracts import Progress
    from hlsl_linalg.source.files import SourceFile


class Job(NamedTuple):
    name: str
    """The path as the user gave it."""
    path: str
    settings: Settings
    problem: str = ""
    """Why a folder or glob gave no file."""


class Report(NamedTuple):
    findings: tuple[Finding, ...] = ()
    api: str | None = None
    """None when the file could not be checked."""
    includes: tuple[str, ...] = ()
    has_entries: bool = False
    needed_suppressions: tuple[tuple[str, int, int], ...] = ()
    """Each by its file, line and column."""
    idle_suppressions: tuple[Finding, ...] = ()
    other_inputs: tuple[str, ...] = ()
    """The other paths that it depends on: device profiles, and those tried for an include in vain."""
    is_guess: bool = False
    uses_linalg: bool = False
    linalg_entries: int = 0
    has_contract: bool = False
    tested_entries: int = 0
    untested_entries: int = 0
    """Those that use linalg, or have buffers in a contract, and that `test` did not run."""
    uncompared_entries: int = 0
    runs: int = 0
    is_left_to_includers: bool = False

    @classmethod
    def of(cls, checked: Checked) -> Report:
        return cls(
            tuple(Finding.of(diagnostic, checked.variants.get(diagnostic, ())) for diagnostic in checked.diagnostics),
            checked.api,
            tuple(checked.includes),
            checked.has_entries,
            tuple((span.file.path, span.line, span.column) for span in checked.needed_suppressions),
            tuple(map(Finding.of, checked.idle_suppressions)),
            tuple(sys.intern(path) for path in checked.dependencies if path not in checked.includes),
            checked.is_guess,
            checked.uses_linalg,
            len(checked.linalg_entries),
            checked.tally.has_contract,
            len(checked.tally.tested),
            len((checked.linalg_entries | checked.tally.testable) - checked.tally.tested),
            len(checked.tally.uncompared),
            checked.tally.runs,
        )

    @classmethod
    def from_json(cls, row: list[Any]) -> Report:
        findings, api, includes, has_entries, needed, idle, others, *plain = row
        return cls(
            tuple(map(Finding.from_json, findings)),
            api,
            tuple(map(sys.intern, includes)),
            has_entries,
            tuple(map(tuple, needed)),
            tuple(map(Finding.from_json, idle)),
            tuple(map(sys.intern, others)),
            *plain,
        )


Result = tuple[Job, Report]


class Reporter:
    def __init__(self, loader: DiskLoader, cache: Cache | None = None) -> None:
        self.loader = loader
        self.progress: Progress | None = None
        self._cache = cache
        self._checker: FileChecker | None = None

    @property
    def cache(self) -> Cache | None:
        """The cache speaks of what is on disk, so unsaved text rules it out."""
        return None if self.loader.buffers else self._cache

    def report(self, job: Job, visit: Visitor | None = None) -> Report:
        if job.problem:
            return Report((failure(job.path, "no-files", job.problem),))
        try:
            file = self.loader.open(job.path)
        except UserError as error:
            return Report((failure(job.path, "unreadable-file", str(error)),))
        try:
            return self.check(job, file, visit)
        except (UserError, BrokenPipeError):
            raise
        except RecursionError:
            return Report((failure(job.path, "limit-exceeded", TOO_LONG_A_CHAIN),))
        except Exception as error:
            return Report((internal_error(job.path, describe(error)),))

    def check(self, job: Job, file: SourceFile, visit: Visitor | None = None) -> Report:
        """The report on a file that has been opened. A fault of ours is raised, not reported."""
        try:
            checked = self.checker.check(file, job.settings, visit, self.progress)
        except UserError:
            raise
        except BaseException:
            # What the checker keeps between files may be half-built now.
            self.drop_checker()
            raise
        report = self._with_refusals(Report.of(checked), checked)
        if self.cache:
            self.cache.store(job, {job.path: file, **checked.dependencies}, report)
        return report

    def drop_checker(self) -> None:
        self._checker = None

    def _with_refusals(self, report: Report, checked: Checked) -> Report:
        """To the preprocessor, an include that cannot be read is missing. Say what is really wrong."""
        if not any(each.rule == "missing-include" for each in report.findings):
            return report
        refusals = {path: self.loader.refusal(path) for path, file in checked.dependencies.items() if file is None}

        def explained(finding: Finding) -> Finding:
            for path, reason in refusals.items():
                if reason and finding.rule == "missing-include" and os.path.basename(path) in finding.message:
                    return finding._replace(message=f"cannot use the include {path}: {reason}", help="")
            return finding

        return report._replace(findings=tuple(map(explained, report.findings)))

    @property
    def checker(self) -> FileChecker:
        if self._checker is None:
            # Imported here so that a run which the cache answers never loads the parser.
            from hlsl_linalg.project.running.checking import FileChecker

            self._checker = FileChecker(self.loader)
        return self._checker


def describe(error: Exception) -> str:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({os.path.basename(frame.filename)}, line {frame.lineno})"
