"""Keeps findings in view while a half-typed line hides them.

The values in a function that does not parse prove nothing, so its calls and those of its callees are not judged.
What was found at such a call stays until it can be judged again, or is edited itself.
"""

from hlsl_linalg.project.findings import Finding, Place, Remark
from hlsl_linalg.server.state.documents import Change
from hlsl_linalg.server.state.shaders import Shader
from hlsl_linalg.source.files import Span


def carried_findings(old: Shader, new: Shader) -> list[Finding]:
    if not old.report.findings or not any(each.rule == "syntax" for each in new.report.findings):
        return []
    changes: dict[str, Change] = {}

    def move(place: Place) -> Span | None:
        span, file = old.span(place), new.file(place.file)
        if file and place.file not in changes:
            changes[place.file] = Change.between(span.file, file)
        return changes[place.file].move(span) if file else None

    present = {(each.rule, each.place) for each in new.report.findings}
    carried = []
    for finding in old.report.findings:
        span = move(finding.place)
        # Types are checked in spite of a syntax error, so a mistake in them that is not found again is gone.
        is_of_types = (finding.rule, finding.place) in old.type_errors
        if span is None or is_of_types or (finding.rule, Place.of(span)) in present:
            continue
        change = changes[span.file.path]
        around = (call for call in new.unjudged_calls if call.file is span.file and call.start <= span.start < call.end)
        if any(call.end <= change.start or change.end <= call.start for call in around):
            places = [(note.message, note.place and move(note.place)) for note in finding.notes]
            notes = tuple(Remark(message, Place.of(moved) if moved else None) for message, moved in places)
            carried.append(finding.without_fix()._replace(place=Place.of(span), notes=notes))
    return carried
