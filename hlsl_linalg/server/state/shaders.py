"""A checked shader, with what requests need of its analysis."""

from dataclasses import field
from typing import NamedTuple

from hlsl_linalg.analysis import Analysis
from hlsl_linalg.project.findings import Place
from hlsl_linalg.project.running.reports import Job, Report
from hlsl_linalg.project.running.variants import Variant
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.structs import struct

_KEPT_VARIANTS = 8


class Compiled(NamedTuple):
    analysis: Analysis
    variant: Variant


@struct
class Shader:
    """One file, checked as `check` would."""

    job: Job
    report: Report = field(default_factory=Report)
    inputs: dict[str, SourceFile | None] = field(default_factory=dict)
    kept: list[Compiled] = field(default_factory=list)
    """The first few variants that use linalg."""
    variant_count: int = 0
    is_retired: bool = False
    """It holds on to a parser that has been replaced, so it is to be checked again."""

    def keep(self, analysis: Analysis, variant: Variant) -> None:
        self.variant_count += 1
        if analysis.unit and len(self.kept) < _KEPT_VARIANTS:
            self.kept.append(Compiled(analysis, variant))

    def file(self, path: str) -> SourceFile | None:
        return next((each for each in self.inputs.values() if each and each.path == path), None)

    def span(self, place: Place) -> Span:
        file = self.file(place.file)
        return place.span_in(file) if file else Span(SourceFile(place.file, ""), 0, 0)
