"""Findings as an editor shows them in one document."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from hlsl_linalg.project.files.disk import valid_unicode
from hlsl_linalg.project.findings import Finding
from hlsl_linalg.server.protocol.client import Client
from hlsl_linalg.server.protocol.methods import NAME
from hlsl_linalg.server.protocol.transport import Json
from hlsl_linalg.server.state.files import name_of
from hlsl_linalg.server.state.includers import INCLUDE
from hlsl_linalg.server.state.shaders import Shader
from hlsl_linalg.source.files import SourceFile, Span

_SEVERITIES = {"error": 1, "warning": 2, "note": 3}


class Shown(NamedTuple):
    finding: Finding
    shader: Shader
    span: Span
    """Where it is underlined in the document."""


def shown_in(file: SourceFile, shaders: Iterable[Shader]) -> list[Shown]:
    """A shader also shows what is found in its includes, at the place in it that leads there."""
    found: dict[object, Shown] = {}
    for shader in shaders:
        for finding in shader.findings():
            if finding.place.file == file.path:
                span = shader.span(finding.place)
            elif shader.job.path == file.path:
                span = _way_to(finding, shader, file)
            elif finding.is_failure:
                span = Span(file, 0, 0)
            else:
                continue
            found.setdefault((finding.rule, finding.place, finding.message, span), Shown(finding, shader, span))
    return list(found.values())


def _way_to(finding: Finding, shader: Shader, file: SourceFile) -> Span:
    """The last of its notes in the file, which is the outermost call, or else the `#include`."""
    for note in reversed(finding.notes):
        if note.place and note.place.file == file.path:
            return shader.span(note.place)
    lines = {match[1].casefold(): Span(file, *match.span()) for match in INCLUDE.finditer(file.text)}
    span = Span(file, 0, 0)
    # Includes are listed in the order in which they were reached.
    for path in shader.report.includes:
        span = lines.get(name_of(path), span)
        if path == finding.place.file:
            break
    return span


def as_diagnostic(shown: Shown, client: Client) -> Json:
    finding, shader, span = shown
    lines = [finding.message, finding.label]
    related = [(note.message, shader.span(note.place)) for note in finding.notes if note.place]
    if finding.place.file != span.file.path:
        lines[0] = f"in {os.path.basename(finding.place.file)}:{finding.place.line}: {finding.message}"
        related = [("found here", shader.span(finding.place)), *(each for each in related if each[1] != span)]
    elif shader.job.path != span.file.path:
        lines.append(f"note: found in checking {os.path.basename(shader.job.path)}")
    lines += [f"note: {note.message}" for note in finding.notes if not note.place]
    optional = {}
    if not client.declares("textDocument.publishDiagnostics.relatedInformation"):
        lines += [f"note: {os.path.basename(at.file.path)}:{at.line}: {message}" for message, at in related]
    elif related:
        optional["relatedInformation"] = [
            {"location": client.positions.location(at), "message": valid_unicode(message)} for message, at in related
        ]
    lines += [f"help: {finding.way_out}"] * bool(finding.way_out)
    return {
        "range": client.positions.range(span),
        "message": valid_unicode("\n".join(filter(None, lines))),
        "severity": _SEVERITIES[finding.severity],
        "code": finding.rule,
        "source": NAME,
        **optional,
    }
