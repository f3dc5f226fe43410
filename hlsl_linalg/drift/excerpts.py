"""Stretches of a document that are parsed on their own, yet reported at their lines in it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hlsl_linalg.source.files import SourceFile, Span


class CodeBlock(NamedTuple):
    heading: str
    """The last one before it."""
    language: str
    lines: range
    """Between the fences, from 1."""


def code_blocks(markdown: SourceFile) -> list[CodeBlock]:
    blocks = []
    heading = fence = language = ""
    first = 0
    for number in range(1, len(markdown.line_starts) + 1):
        line = markdown.line_text(number).strip()
        if fence:
            if line.startswith(fence) and not line.strip(fence[0]):
                blocks.append(CodeBlock(heading, language, range(first, number)))
                fence = ""
        elif opening := re.fullmatch(r"(`{3,}|~{3,})\s*([^\s`]*)[^`]*", line):
            fence, language, first = opening[1], opening[2].lower(), number + 1
        elif line.startswith("#"):
            heading = line
    return blocks


def excerpt(document: SourceFile, stretches: Iterable[range]) -> str:
    """The document with every other line left empty."""
    kept = {number: document.line_text(number) for lines in stretches for number in lines}
    return "".join(f"{kept.get(number, '')}\n" for number in range(1, max(kept, default=0) + 1))


def in_document(span: Span, document: SourceFile) -> Span:
    """The place in the document that has the line and column of a place in an excerpt."""

    def offset(position: int) -> int:
        line, column = span.file.position(position)
        line = min(line, len(document.line_starts))
        return document.line_starts[line - 1] + min(column - 1, len(document.line_text(line)))

    return Span(document, offset(span.start), offset(span.end)) if span.file.path == document.path else span
