"""The `sarif` format, version 2.1.0, for code scanning services and editors' viewers."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from hlsl_linalg import __version__
from hlsl_linalg.project.files.disk import valid_unicode
from hlsl_linalg.project.files.paths import below
from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.project.rule_pages import rule_names, rule_page
from hlsl_linalg.report.checkout import checkout_of
from hlsl_linalg.report.run import Run
from hlsl_linalg.report.terminal import Terminal

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"

Json = dict[str, object]


def render(run: Run, terminal: Terminal) -> Iterator[str]:
    root = checkout_of(run)
    driver = {"name": "hlsl-linalg", "version": __version__, "rules": [_rule(name) for name in rule_names()]}
    sarif_run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": run.status != 2}],
        "originalUriBaseIds": {_ROOT: {"uri": Path(root).as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, root) for finding in run.findings],
    }
    yield json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [sarif_run]}, indent=2)


def _rule(name: str) -> Json:
    page = rule_page(name)
    level = next((level for level in ("error", "warning") if page.level.startswith(level)), "note")
    explanation = page.text.partition("\n\n")[2].partition("\n## ")[0]
    return {
        "id": name,
        "shortDescription": {"text": _plain(page.summary)},
        "fullDescription": {"text": _plain(page.summary)},
        "help": {"text": _plain(explanation), "markdown": page.text},
        "defaultConfiguration": {"level": level},
    }


def _plain(markdown: str) -> str:
    """Prose without its marks. Tables and code are left to the Markdown form."""
    paragraphs = re.sub(r"(?ms)^```.*?^```|^\|.*?$", "", markdown).split("\n\n")
    text = "\n\n".join(" ".join(each.split()) for each in paragraphs if each.strip())
    return re.sub(
        r"`([^`]*)`|\*\*?(\w[^*`]*)\*\*?|\[([^]]*)\]\([^)]*\)", lambda mark: mark[mark.lastindex or 0], text
    ).replace("`", "")


def _result(finding: Finding, root: str) -> Json:
    lines = [finding.message, *(f"note: {note.message}" for note in finding.notes if note.place is None)]
    lines += [f"help: {finding.way_out}"] if finding.way_out else []
    result: Json = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message("\n".join(lines)),
        "locations": [_location(finding.place, root)],
        "relatedLocations": [
            {"id": number, **_location(note.place, root), "message": _message(note.message)}
            for number, note in enumerate(finding.notes)
            if note.place
        ],
    }
    if finding.edits:
        result["fixes"] = [{"description": _message(finding.fix_title), "artifactChanges": _changes(finding, root)}]
    if finding.variants:
        result["properties"] = {"variants": finding.variants}
    return result


def _changes(finding: Finding, root: str) -> list[Json]:
    by_file: dict[str, list[Json]] = {}
    for place, text in finding.edits:
        by_file.setdefault(place.file, []).append({"deletedRegion": _region(place), "insertedContent": {"text": text}})
    return [{"artifactLocation": _artifact(path, root), "replacements": each} for path, each in by_file.items()]


def _message(text: str) -> Json:
    """In a SARIF message, braces make a placeholder and `[text](target)` makes a link."""
    text = valid_unicode(text).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text}


def _location(place: Place, root: str) -> Json:
    return {"physicalLocation": {"artifactLocation": _artifact(place.file, root), "region": _region(place)}}


def _artifact(path: str, root: str) -> Json:
    inside = below(path, root)
    if inside == path:
        return {"uri": Path(path).as_uri()}
    return {"uri": quote(os.fsencode(inside.replace(os.sep, "/"))), "uriBaseId": _ROOT}


def _region(place: Place) -> Json:
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), place[1:5], strict=True))
