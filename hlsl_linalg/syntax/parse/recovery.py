"""Finds where a statement with a mistake in it ends."""

from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.parse.braces import indentation
from hlsl_linalg.syntax.parse.draft import Draft


def statement_end(draft: Draft, first: int, noticed: int) -> int:
    """The token after the statement that begins at `first`, whose mistake was noticed at the token `noticed`.

    It ends at its `;` or `}`; or, being half typed, before a line that is indented no deeper than its first.
    """
    tokens = draft.tokens
    indent = indentation(draft.text, draft.starts[first])
    line = noticed
    while line > first and not draft.starts_line(line):
        line -= 1
    braces = parentheses = 0
    for index in range(first, draft.count):
        token = tokens[index]
        if braces == 0 and index > first:
            if token == "}":
                return index
            if index >= line and _begins_statement(draft, index, indent):
                return index
        if token in ("(", ")"):
            parentheses += 1 if token == "(" else -1
        elif token in ("{", "}"):
            braces += 1 if token == "{" else -1
        if braces > 0 or index < noticed or tokens[index + 1] == "else":
            continue
        if token == ";" and not (parentheses > 0 and "for" in tokens[first : first + 8]):
            return index + 1
        if token == "}" and tokens[index + 1] not in (";", ",", ")", "while"):
            return index + 1
    return draft.count


def cut_short(draft: Draft, first: int, after: int) -> Fault:
    """The fault of a statement that ran on into the next, and was noticed only there."""
    tokens = draft.tokens[first:after]
    last = tokens[-1]
    if last in (".", "::"):
        return draft.expected(after, "a name")
    if not last[-1].isalnum() and last[-1] not in "_)]}>\"'":
        return draft.expected(after, "an expression")
    return draft.expected(after, "`)`" if tokens.count("(") > tokens.count(")") else "`;`")


def _begins_statement(draft: Draft, index: int, indent: int) -> bool:
    token = draft.tokens[index]
    return (
        (token == "[" or (token.isidentifier() and token != "else"))
        and draft.starts_line(index)
        and indentation(draft.text, draft.starts[index]) <= indent
    )
