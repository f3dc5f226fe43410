"""Which revision of the API a shader is written for, when no setting says."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from hlsl_linalg.analysis import Analysis, Checker, add_types
from hlsl_linalg.project import collector
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.revisions import DEFAULT_REVISION
from hlsl_linalg.syntax.preprocess.includes import is_linalg_header

if TYPE_CHECKING:
    from hlsl_linalg.drift.identify import Identity

_PREVIEW = "preview-2605"
_WRONG_FORM = ("other-revision", "argument-count")
_WRONG_SPELLING = (*_WRONG_FORM, "template-arguments", "unknown-name")
"""Other mistakes are of types, and that a call type-checks in one revision is no evidence."""

_Line = tuple[str, int]


class Choice(NamedTuple):
    api: str
    is_guess: bool = False
    header: SourceFile | None = None
    doubts: tuple[Diagnostic, ...] = ()
    first: Analysis | None = None
    """The first variant under this revision, parsed and perhaps typed, if finding the revision took that."""


class RevisionFinder:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._identities: WeakKeyDictionary[SourceFile, Identity | None] = WeakKeyDictionary()

    def find(self, shader: SourceFile, variants: list[Options]) -> Choice:
        """That of the header that it includes; else the preview, if only that has its spellings; else the default."""
        first = None
        wrong_forms: set[_Line] = set()
        wrong_spellings: set[_Line] = set()
        for options in variants:
            if first:
                collector.collect_last_analysis()
            analysis = self._checker.parse(shader, replace(options, api=DEFAULT_REVISION))
            first = first or analysis
            if header := next(filter(is_linalg_header, analysis.includes), None):
                choice = self._of_header(header)
                if choice.api == DEFAULT_REVISION:
                    return choice._replace(first=first)
                return choice
            add_types(analysis)
            wrong_forms |= _lines(analysis, _WRONG_FORM)
            wrong_spellings |= _lines(analysis, _WRONG_SPELLING)
        default = Choice(DEFAULT_REVISION, is_guess=True, first=first)
        if not wrong_forms:
            return default

        first = None
        for options in variants:
            analysis = self._checker.parse(shader, replace(options, api=_PREVIEW))
            first = first or analysis
            add_types(analysis)
            if _lines(analysis, ("other-revision",)) or _lines(analysis, _WRONG_SPELLING) - wrong_spellings:
                return default
            wrong_forms -= _lines(analysis, _WRONG_FORM)
        return Choice(_PREVIEW, is_guess=True, first=first) if wrong_forms else default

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


def _lines(analysis: Analysis, rules: tuple[str, ...]) -> set[_Line]:
    found = analysis.program.diagnostics if analysis.program else []
    return {(each.span.file.path, each.span.line) for each in found if each.rule in rules}
