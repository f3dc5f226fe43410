"""A checked shader, with what requests need of its analysis."""

from collections.abc import Iterator
from dataclasses import field
from typing import NamedTuple

from hlsl_linalg.analysis import Analysis
from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.project.running.reports import Job, Report
from hlsl_linalg.project.running.variants import Variant
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.structs import struct

_KEPT_VARIANTS = 16


class Compiled(NamedTuple):
    analysis: Analysis
    variant: Variant


@struct
class Shader:
    """One file, checked as `check` would."""

    job: Job
    report: Report = field(default_factory=Report)
    inputs: dict[str, SourceFile | None] = field(default_factory=dict)
    variants: list[Variant] = field(default_factory=list)
    """Those that use linalg."""
    kept: list[Compiled] | None = None
    """Their analyses, if the shader was used lately and they are few."""
    type_errors: set[tuple[str, Place]] = field(default_factory=set)
    unjudged_calls: list[Span] = field(default_factory=list)
    """The linalg calls whose values a syntax error hides."""
    testable: dict[str, Span] = field(default_factory=dict)
    """The entry points whose contracts declare buffers, each with the contract's first line."""
    tests: dict[str, Report] = field(default_factory=dict)
    """Of the entry points that the user has had tested since the last change."""
    is_retired: bool = False
    """It holds on to a parser that has been replaced, so it is to be checked again."""

    def add(self, analysis: Analysis, variant: Variant) -> None:
        unit, program = analysis.unit, analysis.program
        if unit is None or program is None:
            return
        self.variants.append(variant)
        self.kept = None if self.kept is None or not self.can_keep else [*self.kept, Compiled(analysis, variant)]
        self.testable |= {each.entry.function.name: each.span for each in analysis.contracts if each.buffers}
        self.type_errors |= {(each.rule, Place.of(each.span)) for each in program.diagnostics}
        if any(each.rule == "syntax" for each in analysis.diagnostics):
            facts = [each for entry in analysis.entries for each in entry.calls]
            judged = {each.call for each in facts} - {each.call for each in facts if not each.is_trusted}
            calls = (call for call in program.linalg_calls if call not in judged)
            self.unjudged_calls += [unit.locate(call.start, call.end)[0] for call in calls]

    def findings(self) -> Iterator[Finding]:
        yield from self.report.findings
        # A test repeats the findings of the check.
        known = {(each.rule, each.place) for each in self.report.findings} if self.tests else ()
        yield from (
            each for test in self.tests.values() for each in test.findings if (each.rule, each.place) not in known
        )

    @property
    def can_keep(self) -> bool:
        return len(self.variants) <= _KEPT_VARIANTS

    def has_tried(self, name: str) -> bool:
        return any(path.endswith(name) for path in self.inputs)

    def file(self, path: str) -> SourceFile | None:
        return next((each for each in self.inputs.values() if each and each.path == path), None)

    def span(self, place: Place) -> Span:
        file = self.file(place.file)
        return place.span_in(file) if file else Span(SourceFile(place.file, ""), 0, 0)
