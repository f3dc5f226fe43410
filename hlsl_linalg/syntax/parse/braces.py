"""Pairs braces. Where they do not balance, indentation tells which one is missing or stray."""

import re
from typing import Final

from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.lexing import QUOTED

_BRACE: Final = re.compile(rf"[{{}}]|{QUOTED}")
_QUOTED: Final = re.compile(QUOTED)
_BRACE_OR_LINE: Final = rf"[{{}}]|{QUOTED}|\n[^\S\n]*+(?=[^\s{{])(?!case\b|default\b)"
_FUNCTION_HEAD: Final = r"\[numthreads|(?!else\b)\w[\w:<>, ]{0,200}\s\w+\s*\([^;{}]{0,2000}\)[\s\w:]*\{"
_CONTAINER_HEAD: Final = r"\b(?:namespace|struct|class|cbuffer)\b[^;{}()]*\Z"
_LONGEST_LINE: Final = 2_000


def excess(text: str) -> int:
    """How many more braces the text opens than it closes."""
    if '"' in text or "'" in text:
        text = _QUOTED.sub("", text)
    return text.count("{") - text.count("}")


def indentation(text: str, offset: int) -> int:
    """Of the line that holds an offset, in pairs of columns: a macro's expansion begins with one extra space."""
    reach = max(offset - _LONGEST_LINE, 0)
    line = text[max(text.rfind("\n", reach, offset) + 1, reach) : offset + 1].expandtabs(4)
    return (len(line) - len(line.lstrip())) // 2


def pair_braces(text: str) -> tuple[dict[int, int], bool]:
    """The closing brace of each opening one, and whether every brace has a partner."""
    pairs = {}
    opened = []
    is_balanced = True
    for match in _BRACE.finditer(text):
        found = match[0]
        if found == "{":
            opened.append(match.start())
        elif found == "}":
            if opened:
                pairs[opened.pop()] = match.start()
            else:
                is_balanced = False
    return pairs, is_balanced and not opened


class _Open:
    def __init__(self, offset: int, indent: int, is_suspect: bool) -> None:
        self.offset = offset
        self.indent = indent
        self.is_suspect = is_suspect
        self.has_deeper_lines = False


def balance(text: str, pairs: dict[int, int]) -> tuple[str, list[Fault]]:
    """The text with stray braces blanked and missing ones written over white space, and a fault for each."""
    missing = excess(text)
    characters = list(text)
    faults = []
    opened: list[_Open] = []
    for match in re.finditer(_BRACE_OR_LINE, text):
        start, end = match.span()
        if match[0] == "{":
            indent = indentation(text, start)
            opened.append(_Open(start, indent, start not in pairs or indentation(text, pairs[start]) < indent))
        elif match[0] == "}":
            if opened and not (missing < 0 and _is_stray(text, start, opened[-1])):
                opened.pop()
            else:
                characters[start] = " "
                faults.append(Fault("syntax", "this `}` closes nothing", start, end))
                missing += 1
        elif text[start] == "\n" and missing > 0:
            indent = indentation(text, end)
            closed: list[int] = []
            while opened and len(closed) < missing and _has_ended(text, end, indent, opened[-1]):
                closed.append(opened.pop().offset)
            if opened and indent > opened[-1].indent:
                opened[-1].has_deeper_lines = True
            missing -= len(closed)
            faults += [_unclosed(offset) for offset in closed[:1]]
            for number, offset in enumerate(reversed(closed)):
                # Without room for one more `}`, the `{` goes instead.
                characters[start + number if start + number < end else offset] = "}" if start + number < end else ";"
    faults += [_unclosed(brace.offset) for brace in opened[-1:]]
    return "".join(characters) + "\n" + "}" * len(opened), faults


def _is_stray(text: str, offset: int, innermost: _Open) -> bool:
    is_first_on_line = text[max(offset - _LONGEST_LINE, 0) : offset].rstrip(" \t").endswith("\n")
    return is_first_on_line and indentation(text, offset) > innermost.indent


def _has_ended(text: str, line: int, indent: int, brace: _Open) -> bool:
    """Whether the line that begins at `line` lies beyond a brace that should have been closed."""
    if not brace.is_suspect or indent > brace.indent:
        return False
    if indent < brace.indent or text[line] == "}":
        return indent < brace.indent
    if brace.has_deeper_lines:
        return True
    head = text[max(brace.offset - 200, 0) : brace.offset]
    return re.compile(_FUNCTION_HEAD).match(text, line) is not None and re.search(_CONTAINER_HEAD, head) is None


def _unclosed(offset: int) -> Fault:
    return Fault("syntax", "this `{` is never closed: expected `}`", offset, offset + 1)
