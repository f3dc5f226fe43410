"""Keeps findings in view while a half-typed line hides them.

The values in a function that does not parse prove nothing, so its calls and those of its callees are not judged.
What was found at such a call stays until it can be judged again, or is edited itself.
"""

from bisect import bisect_left
from typing import NamedTuple

from hlsl_linalg.project.findings import Finding, Place, Remark
from hlsl_linalg.server.state.shaders import Shader
from hlsl_linalg.source.files import SourceFile, Span


class _Change(NamedTuple):
    """Between two versions of a file, as one stretch of the new one."""

    file: SourceFile
    start: int
    end: int
    growth: int

    @classmethod
    def between(cls, old: SourceFile, new: SourceFile) -> "_Change":
        start = len(new.text) if old is new else _common_length(old.text, new.text)
        kept = _common_length(old.text[start:][::-1], new.text[start:][::-1])
        return cls(new, start, len(new.text) - kept, len(new.text) - len(old.text))

    def move(self, span: Span) -> Span | None:
        """None if its own text has changed."""
        if span.end <= self.start:
            return Span(self.file, span.start, span.end)
        moved = Span(self.file, span.start + self.growth, span.end + self.growth)
        return moved if moved.start >= self.end else None


def _common_length(one: str, other: str) -> int:
    return bisect_left(range(min(len(one), len(other))), True, key=lambda last: one[: last + 1] != other[: last + 1])


def carried_findings(old: Shader, new: Shader) -> list[Finding]:
    if not old.report.findings or not any(each.rule == "syntax" for each in new.report.findings):
        return []
    changes: dict[str, _Change] = {}

    def move(place: Place) -> Span | None:
        span, file = old.span(place), new.file(place.file)
        if file and place.file not in changes:
            changes[place.file] = _Change.between(span.file, file)
        return changes[place.file].move(span) if file else None

    unjudged = _unjudged_calls(new)
    # Types are checked in spite of a syntax error, so a mistake in them that is not found again is gone.
    programs = (analysis.program for analysis, _ in old.kept if analysis.program)
    of_types = {(each.rule, Place.of(each.span)) for program in programs for each in program.diagnostics}
    present = {(each.rule, each.place) for each in new.report.findings}
    carried = []
    for finding in old.report.findings:
        span = move(finding.place)
        if span is None or (finding.rule, finding.place) in of_types or (finding.rule, Place.of(span)) in present:
            continue
        change = changes[span.file.path]
        around = (call for call in unjudged if call.file is span.file and call.start <= span.start < call.end)
        if any(call.end <= change.start or change.end <= call.start for call in around):
            places = [(note.message, note.place and move(note.place)) for note in finding.notes]
            notes = tuple(Remark(message, Place.of(moved) if moved else None) for message, moved in places)
            carried.append(finding.without_fix()._replace(place=Place.of(span), notes=notes))
    return carried


def _unjudged_calls(shader: Shader) -> list[Span]:
    spans = []
    for analysis, _ in shader.kept:
        assert analysis.unit is not None and analysis.program is not None
        facts = [each for entry in analysis.entries for each in entry.calls]
        judged = {each.call for each in facts} - {each.call for each in facts if not each.is_trusted}
        calls = (call for call in analysis.program.linalg_calls if call not in judged)
        spans += [analysis.unit.locate(call.start, call.end)[0] for call in calls]
    return spans
