"""Holds back what is wrong only because the user has not finished typing it."""

import re
from collections.abc import Iterable

from hlsl_linalg.server.features.diagnostics import Shown
from hlsl_linalg.server.queries.cursor import read_cursor
from hlsl_linalg.server.state.documents import Document

_OF_A_LINE = ("syntax", "preprocessor", "invalid-contract", "invalid-suppression")
_OF_A_WORD = ("unknown-name", "missing-include")
_UP_TO_A_STATEMENTS_END = re.compile(r"[^;{}]*[;{}]?")


def without_unfinished(document: Document, shown: list[Shown], earlier: Iterable[Shown]) -> list[Shown]:
    """`earlier` is what the editor shows now."""
    if document.cursor is None or not shown:
        return shown
    file, (line, column) = document.file, document.cursor
    text, line_start = document.line(line), file.line_starts[line]
    offset, line_end = line_start + column, line_start + len(text)
    cursor = read_cursor(file, offset, ())
    start, end = min(line_start, cursor.statement) if cursor else line_start, line_end
    code = text.partition("//")[0].rstrip()
    if cursor and code and code[-1] not in ";{}" and (rest := _UP_TO_A_STATEMENTS_END.match(file.text, line_end)):
        # The line runs on into the next statement.
        end = rest.end()
    known = {(each.finding.rule, each.span.text) for each in earlier}

    def is_unfinished(each: Shown) -> bool:
        rule, span = each.finding.rule, each.span
        if each.finding.place.file != file.path:
            return False
        if rule in _OF_A_LINE:
            is_open_block = span.text == "{" and span.start < offset
            return is_open_block or (start <= span.end and span.start <= end)
        is_at_cursor = rule in _OF_A_WORD and span.start < offset <= span.end
        is_run_into = end > line_end and line_start <= span.start < end and (rule, span.text) not in known
        return document.was_keystroke and (is_at_cursor or (is_run_into and span.end > line_end))

    return [each for each in shown if not is_unfinished(each)]
