"""Where braces do not balance, indentation tells which one is missing or stray."""

import re
from typing import Final

from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.lexing import LONGEST_LINE, QUOTED, indentation
from hlsl_linalg.syntax.parse.braces import excess

_BRACE_OR_LINE: Final = rf"[{{}}]|{QUOTED}|\n[^\S\n]*+(?=[^\s{{])(?!case\b|default\b)"
_FUNCTION_HEAD: Final = r"\[numthreads|(?!else\b)\w[\w:<>, ]{0,200}\s\w+\s*\([^;{}]{0,2000}\)[\s\w:]*\{"
_CONTAINER_HEAD: Final = r"\b(?:namespace|struct|class|cbuffer)\b[^;{}()]*\Z"
_NEEDS_SEMICOLON: Final = r"(?:\b(?:struct|class|enum)\b[^;{}()]*|=\s*)\Z"


class _Open:
    def __init__(self, offset: int, indent: int, is_suspect: bool) -> None:
        self.offset = offset
        self.indent = indent
        self.is_suspect = is_suspect
        """Counting alone leaves it open, or closes it further left than its own line."""
        self.has_deeper_lines = False


class Balancer:
    """Writes missing braces over white space and blanks stray ones, with a fault for each mistake."""

    def __init__(self, text: str) -> None:
        self.faults: list[Fault] = []
        self._text = text
        self._characters = list(text)
        self._missing = excess(text)
        self._opened: list[_Open] = []
        self._lines: list[tuple[int, int]] = []
        """The start and indentation of the latest line, and of those before it that are indented less."""

    def balanced(self, pairs: dict[int, int]) -> str:
        text = self._text
        if text.strip():
            self._line(len(text) - len(text.lstrip()))
        for match in re.finditer(_BRACE_OR_LINE, text):
            start, end = match.span()
            if match[0] == "{":
                indent = indentation(text, start)
                is_suspect = start not in pairs or indentation(text, pairs[start]) < indent
                self._opened.append(_Open(start, indent, is_suspect))
            elif match[0] == "}":
                self._closing(start)
            elif text[start] == "\n":
                self._line(end)
        if self._opened:
            self.faults.append(_unclosed(self._opened[-1].offset))
        return "".join([*self._characters, "\n", *[self._closer(brace) for brace in reversed(self._opened)]])

    def _closing(self, offset: int) -> None:
        text = self._text
        is_first_on_line = text[max(offset - LONGEST_LINE, 0) : offset].rstrip(" \t").endswith("\n")
        indent = indentation(text, offset)
        if self._opened and not (self._missing < 0 and is_first_on_line and indent > self._opened[-1].indent):
            self._opened.pop()
            return
        self._missing += 1
        heads = [start for start, depth in self._lines if depth == indent and is_first_on_line]
        head = text[heads[0] : text.find("\n", heads[0])].rstrip() if heads else ";"
        if head[-1] in ";{}" or heads[0] == self._lines[-1][0]:
            self._characters[offset] = " "
            self.faults.append(Fault("syntax", "this `}` closes nothing", offset, offset + 1))
            return
        end = heads[0] + len(head)
        self._characters[end + (text[end + 1] in " \t\n")] = "{"
        if head.count("(") == head.count(")"):
            self.faults.append(Fault("syntax", "expected `{` after this line", end - 1, end))

    def _line(self, start: int) -> None:
        text = self._text
        opened = self._opened
        indent = indentation(text, start)
        if text[start] != "}":
            while self._lines and self._lines[-1][1] >= indent:
                self._lines.pop()
            self._lines.append((start, indent))
        closed: list[_Open] = []
        while opened and len(closed) < self._missing and self._has_ended(start, indent, opened[-1]):
            closed.append(opened.pop())
        if opened and indent > opened[-1].indent:
            opened[-1].has_deeper_lines = True
        if closed:
            self._missing -= len(closed)
            self._close(closed, start)

    def _close(self, closed: list[_Open], line: int) -> None:
        """Close braces, innermost first, in the space before a line."""
        text = self._text
        last = line - 1
        while text[last].isspace():
            last -= 1
        # A half-typed statement before the missing brace is reported by itself.
        if text[last] in ";{}" or self._closer(closed[0]) != "}":
            self.faults.append(_unclosed(closed[0].offset))
        room = list(range(line - 1, last, -1))
        if len(room) > len("".join(map(self._closer, closed))):
            room.remove(text.rfind("\n", last, line))
        for brace in closed:
            if not room:
                self._characters[brace.offset] = ";"
            for character in self._closer(brace)[: len(room)]:
                self._characters[room.pop()] = character

    def _closer(self, brace: _Open) -> str:
        return "};" if re.search(_NEEDS_SEMICOLON, self._head(brace)) else "}"

    def _head(self, brace: _Open) -> str:
        return self._text[max(brace.offset - 200, 0) : brace.offset]

    def _has_ended(self, line: int, indent: int, brace: _Open) -> bool:
        """Whether the line that begins at `line` lies beyond a brace that should have been closed."""
        if indent > brace.indent or (indent == brace.indent and self._text[line] == "}"):
            return False
        if brace.is_suspect and (indent < brace.indent or brace.has_deeper_lines):
            return True
        if brace.is_suspect and self._head(brace).rstrip().endswith("="):
            return True
        is_function = re.compile(_FUNCTION_HEAD).match(self._text, line) is not None
        return is_function and re.search(_CONTAINER_HEAD, self._head(brace)) is None


def _unclosed(offset: int) -> Fault:
    return Fault("syntax", "this `{` is never closed: expected `}`", offset, offset + 1)
