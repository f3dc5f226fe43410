"""The `json` format: one record for each finding of each shader."""

import json
from collections.abc import Iterator, Sequence

from hlsl_linalg.project.files.disk import valid_unicode
from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.report.run import Run
from hlsl_linalg.report.terminal import Terminal

_POSITION = ("line", "column", "end_line", "end_column")


def render(run: Run, terminal: Terminal) -> Iterator[str]:
    yield json_array([_record(job.name, finding, run) for job, report in run.results for finding in report.findings])


def json_array(records: Sequence[object]) -> str:
    """Each record on a line of its own."""
    return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]" if records else "[]"


def _record(shader: str, finding: Finding, run: Run) -> dict[str, object]:
    edits = [{**_place(edit.place, run), "text": edit.text} for edit in finding.edits]
    return {
        "shader": valid_unicode(shader),
        "rule": finding.rule,
        "severity": finding.severity,
        "message": valid_unicode(finding.message),
        **_place(finding.place, run),
        "label": valid_unicode(finding.label) or None,
        "help": valid_unicode(finding.help) or None,
        "notes": [{"message": valid_unicode(note.message), **_place(note.place, run)} for note in finding.notes],
        "fix": {"title": valid_unicode(finding.fix_title), "edits": edits} if edits else None,
        "variants": finding.variants,
    }


def _place(place: Place | None, run: Run) -> dict[str, object]:
    if place is None:
        return dict.fromkeys(("file", *_POSITION))
    return {"file": valid_unicode(run.name(place.file)), **dict(zip(_POSITION, place[1:5], strict=True))}
