"""Checks one shader on disk, whatever is wrong with it, and keeps only what is to be reported."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from hlsl_linalg.project.disk import DiskLoader
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.findings import Finding, failure, internal_error
from hlsl_linalg.project.settings import Settings

if TYPE_CHECKING:
    from hlsl_linalg.project.checking import FileChecker, Visitor


class Job(NamedTuple):
    name: str
    """The path as the user gave it."""
    path: str
    settings: Settings


class Report(NamedTuple):
    findings: tuple[Finding, ...]
    api: str | None = None


class Reporter:
    def __init__(self, loader: DiskLoader) -> None:
        self.loader = loader
        self._checker: FileChecker | None = None

    @property
    def checker(self) -> FileChecker:
        if self._checker is None:
            # Imported here so that a run which the cache answers never loads the parser.
            from hlsl_linalg.project.checking import FileChecker

            self._checker = FileChecker(self.loader)
        return self._checker

    def report(self, job: Job, visit: Visitor | None = None) -> Report:
        try:
            checked = self.checker.check(self.loader.open(job.path), job.settings, visit)
            findings = tuple(Finding.of(found, checked.variants.get(found, ())) for found in checked.diagnostics)
        except UserError as error:
            return Report((failure(job.path, "unreadable-file", str(error)),))
        except Exception as error:
            # What the checker keeps between files may be half-built now.
            self._checker = None
            return Report((internal_error(job.path, _describe(error)),))
        return Report(findings, checked.api)


def _describe(error: Exception) -> str:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({os.path.basename(frame.filename)}, line {frame.lineno})"
