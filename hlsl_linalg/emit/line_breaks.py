"""Breaks long C++ declarations and statements into lines, much as clang-format would."""

import re
from collections.abc import Iterator
from typing import Final

WIDTH: Final = 80
_STEP: Final = 4
_SEPARATORS: Final = (", ", " = ", " || ", " && ", " == ", " / ", " + ")
"""Loosest first."""
_BRACKET: Final = r"[()]|(?<=template )<|(?<=\S)<|(?<=> )>|(?<=\S)>"
"""A comparison has a space before it, and so is no bracket."""


def lay_out(code: str, indent: int) -> list[str]:
    return (" " * indent + _lay(code, indent, indent, 0)).split("\n")


def _groups(code: str) -> Iterator[tuple[int, int]]:
    """The positions of each outermost pair of brackets."""
    depth = start = 0
    for bracket in re.finditer(_BRACKET, code):
        if bracket[0] in "(<":
            start = bracket.start() if depth == 0 else start
            depth += 1
        elif (depth := depth - 1) == 0:
            yield start, bracket.start()


def _split(code: str) -> tuple[list[str], str]:
    """At the loosest separator outside brackets, which stays with the piece before it."""
    groups = list(_groups(code))
    for separator in _SEPARATORS:
        cuts = [
            m.end() for m in re.finditer(re.escape(separator), code) if not any(a < m.start() < b for a, b in groups)
        ]
        if cuts:
            return [
                code[start:end].rstrip() for start, end in zip([0, *cuts], [*cuts, len(code)], strict=True)
            ], separator
    return [code], ""


def _lay(code: str, column: int, indent: int, trailing: int, hangs: bool = False) -> str:
    """`code` starts at `column`, in a line indented by `indent`, and `trailing` characters follow it.

    One that `hangs` indents its further lines, to stand apart from its siblings.
    """
    if column + len(code) + trailing <= WIDTH:
        return code
    pieces, separator = _split(code)
    if separator:
        return _fill(pieces, column, indent if separator == ", " else column, trailing, hangs or separator == " = ")
    start, end = max(_groups(code), key=lambda group: group[1] - group[0], default=(0, 0))
    end -= code[end - 1] == " "
    head, inside, tail = code[: start + 1], code[start + 1 : end], code[end:]
    if not inside:
        return code
    aligned, trailing = column + len(head), trailing + len(tail)
    *others, last = _split(inside)[0]
    if not head[:-1] or aligned + max([len(last) + trailing, *map(len, others)]) <= WIDTH:
        return head + _lay(inside, aligned, aligned, trailing) + tail
    deeper = indent + _STEP
    return f"{head}\n{' ' * deeper}{_lay(inside, deeper, deeper, trailing)}{tail}"


def _fill(pieces: list[str], column: int, indent: int, trailing: int, hangs: bool) -> str:
    """As many pieces on each line as fit whole."""
    margin = column + _STEP * hangs
    is_list = pieces[0].endswith(",")
    text = _lay(pieces[0], column, indent, 0, is_list)
    used = WIDTH if "\n" in text else column + len(text)
    for number, piece in enumerate(pieces[1:], 2):
        after = trailing if number == len(pieces) else 0
        if used + 1 + len(piece) + after <= WIDTH:
            text, used = f"{text} {piece}", used + 1 + len(piece)
        else:
            laid = _lay(piece, margin, margin, after, is_list)
            text, used = f"{text}\n{' ' * margin}{laid}", WIDTH if "\n" in laid else margin + len(laid)
    return text
