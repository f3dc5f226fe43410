"""Which revision of the API a shader is written for, when no setting says."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from hlsl_linalg.analysis import Analysis, Checker, add_types
from hlsl_linalg.project import collector
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.revisions import DEFAULT_REVISION
from hlsl_linalg.syntax.preprocess.includes import declares_api

if TYPE_CHECKING:
    from hlsl_linalg.drift.identify import Identity

_PREVIEW = "preview-2605"
_WRONG_FORM = ("other-revision", "argument-count")
_WRONG_SPELLING = (*_WRONG_FORM, "template-arguments")
"""Other mistakes are of types, and that a call type-checks in one revision is no evidence."""


class Choice(NamedTuple):
    api: str
    is_guess: bool = False
    header: SourceFile | None = None
    doubts: tuple[Diagnostic, ...] = ()
    first: Analysis | None = None
    """The first variant under this revision, parsed and perhaps typed, if finding the revision took that."""


class _Reading:
    """What the variants of a shader show under one revision."""

    def __init__(self) -> None:
        self.first: Analysis | None = None
        self.header: SourceFile | None = None
        self.has_old_order = False
        self._mistakes: set[tuple[str, Span]] = set()

    def add(self, analysis: Analysis) -> None:
        self.first = self.first or analysis
        self.header = next(filter(declares_api, analysis.includes), None)
        if self.header is None:
            add_types(analysis)
        if analysis.unit and analysis.program:
            from hlsl_linalg.project.running.spellings import accumulates_vector_first

            self.has_old_order |= accumulates_vector_first(analysis.unit)
            self._mistakes |= {(each.rule, each.span) for each in analysis.program.diagnostics}

    def lines(self, rules: Container[str]) -> set[tuple[str, int]]:
        return {(span.file.path, span.line) for rule, span in self._mistakes if rule in rules}

    @property
    def may_be_preview(self) -> bool:
        return self.has_old_order or bool(self.lines(_WRONG_FORM))

    @property
    def unknown_names(self) -> set[Span]:
        return {span for rule, span in self._mistakes if rule == "unknown-name"}


def hints_at_revision(analysis: Analysis) -> bool:
    """A shader in none of whose variants this holds has the default revision."""
    reading = _Reading()
    reading.add(analysis)
    return bool(reading.header or reading.may_be_preview)


class RevisionFinder:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._identities: WeakKeyDictionary[SourceFile, Identity | None] = WeakKeyDictionary()

    def find(self, shader: SourceFile, variants: list[Options]) -> Choice:
        """That of the header that it includes; else the preview, if only that has its spellings; else the default."""
        newest = self._read(shader, variants, DEFAULT_REVISION)
        if newest.header:
            choice = self._of_header(newest.header)
            return choice._replace(first=newest.first) if choice.api == DEFAULT_REVISION else choice
        if newest.may_be_preview:
            preview = self._read(shader, variants, _PREVIEW)
            has_own_spelling = newest.has_old_order or newest.lines(_WRONG_FORM) - preview.lines(_WRONG_FORM)
            lacks_one = (
                preview.lines(["other-revision"])
                or preview.lines(_WRONG_SPELLING) - newest.lines(_WRONG_SPELLING)
                or preview.unknown_names - newest.unknown_names
            )
            if has_own_spelling and not lacks_one:
                return Choice(_PREVIEW, is_guess=True, first=preview.first)
        return Choice(DEFAULT_REVISION, is_guess=True, first=newest.first)

    def _read(self, shader: SourceFile, variants: list[Options], api: str) -> _Reading:
        reading = _Reading()
        for options in variants:
            if reading.first:
                collector.collect_last_analysis()
            reading.add(self._checker.parse(shader, replace(options, api=api)))
            if reading.header:
                break
        return reading

    def _of_header(self, header: SourceFile) -> Choice:
        if header not in self._identities:
            from hlsl_linalg.drift.identify import identify

            self._identities[header] = identify(header.text)
        api, is_exact = self._identities[header] or (DEFAULT_REVISION, False)
        if is_exact:
            return Choice(api, header=header)
        message = f"this header is of no known revision of the API, so shaders are checked against the nearest, {api}"
        way_out = "choose one with `--api`; `hlsl-linalg header --check` lists the differences"
        return Choice(
            api, True, header, (Diagnostic("unknown-revision", "note", message, Span(header, 0, 0), help=way_out),)
        )
