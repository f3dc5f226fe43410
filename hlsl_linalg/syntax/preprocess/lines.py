"""A file without its comments and line continuations, cut into directives and the text between them."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Final

from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.lexing import QUOTED, words_in

_CONTINUATION: Final = r"\\[ \t]*\n"
_COMMENT_OR_QUOTED: Final = re.compile(rf"//.*|/\*(?s:.*?)(?:\*/|\Z)|{QUOTED}")
_DIRECTIVE: Final = re.compile(r"#[^\S\n]*(\w*)[^\S\n]*(.*)")


class Directive:
    """`#name operand`, from `start` to `end`."""

    __slots__ = ("end", "name", "operand", "operand_start", "start")

    def __init__(self, name: str, operand: str, start: int, operand_start: int) -> None:
        self.name = name
        self.operand = operand
        self.start = start
        self.operand_start = operand_start
        self.end = operand_start + len(operand)

    def malformed(self, message: str) -> Fault:
        return Fault("preprocessor", message, self.start, self.end)


class Run:
    """The lines between two directives."""

    __slots__ = ("_words", "start", "text")

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.start = start
        self._words: frozenset[str] | None = None

    @property
    def words(self) -> frozenset[str]:
        if self._words is None:
            self._words = words_in(self.text)
        return self._words


class Lines:
    """Offsets in `text` differ from the file's only by the continuations removed; `span` puts those back."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.unclosed_comment = -1
        self.comments: list[tuple[int, int]] = []
        """Where each comment starts and ends."""
        self.swallowing: list[tuple[int, str]] = []
        """Where a backslash continues a `//` comment onto a line that is no comment, and that line."""
        self._splices: list[int] = []
        self._removed = [0]
        text = file.text
        if "\r" in text:
            text = text.replace("\r\n", " \n").replace("\r", "\n")
        # A byte-order mark, and the end-of-file mark of old editors.
        text = text.replace("\ufeff", " ").replace("\x1a", " ")
        if "\\" in text:
            text = re.sub(_CONTINUATION, self._splice, text)
        self.text = _COMMENT_OR_QUOTED.sub(self._blank_comment, text) + "\n"
        self.pieces = _cut(self.text)

    def span(self, start: int, end: int) -> Span:
        size = len(self.file.text)
        first = min(start + self._removed[bisect_right(self._splices, start)], size)
        last = min(end + self._removed[bisect_left(self._splices, end)], size)
        return Span(self.file, first, max(first, last))

    def offset(self, file_offset: int) -> int:
        """Where a character of the file stands in `text`."""
        splices = range(len(self._splices))
        passed = bisect_right(splices, file_offset, key=lambda index: self._splices[index] + self._removed[index + 1])
        return file_offset - self._removed[passed]

    def _splice(self, match: re.Match[str]) -> str:
        self._splices.append(match.start() - self._removed[-1])
        self._removed.append(self._removed[-1] + len(match[0]))
        return ""

    def _blank_comment(self, match: re.Match[str]) -> str:
        found = match[0]
        if found[0] != "/":
            return found
        self.comments.append(match.span())
        if found[1] == "/":
            if self._splices:
                self._note_swallowed(found, match.start())
        elif not found.endswith("*/", 2):
            self.unclosed_comment = match.start()
        return " " * len(found)

    def _note_swallowed(self, comment: str, start: int) -> None:
        end = start + len(comment)
        joints = self._splices[bisect_right(self._splices, start + 1) : bisect_right(self._splices, end)]
        for joint, following in pairwise([*joints, end]):
            line = comment[joint - start : following - start].strip()
            if line and not line.startswith("//"):
                self.swallowing.append((joint, line))
                return


def _cut(text: str) -> list[Directive | Run]:
    pieces: list[Directive | Run] = []
    position = 0
    for match in _DIRECTIVE.finditer(text):
        start = match.start()
        line = text.rfind("\n", 0, start) + 1
        if text[line:start].strip():
            continue
        between = text[position:line]
        if between and not between.isspace():
            pieces.append(Run(between, position))
        name, operand = match.groups()
        pieces.append(Directive(name, operand.rstrip(), start, match.start(2) if operand else match.end(1)))
        position = match.end() + 1
    if text[position:].strip():
        pieces.append(Run(text[position:], position))
    return pieces
