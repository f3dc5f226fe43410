"""An open document's text, kept as lines so that an edit costs no more than its own size."""

import re
from bisect import bisect_left
from typing import NamedTuple

from hlsl_linalg.project.files.disk import is_header
from hlsl_linalg.source.files import SourceFile, Span

# Not `splitlines`, which also breaks at form feeds and at U+2028, as no editor does.
_AFTER_LINE_BREAK = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")


class Point(NamedTuple):
    """Both count from 0, the column in code points."""

    line: int
    column: int


class Change(NamedTuple):
    """Between two versions of a file, as one stretch of the new one."""

    file: SourceFile
    start: int
    end: int
    growth: int

    @classmethod
    def between(cls, old: SourceFile, new: SourceFile) -> "Change":
        start = len(new.text) if old is new else _common_length(old.text, new.text)
        kept = _common_length(old.text[start:][::-1], new.text[start:][::-1])
        return cls(new, start, len(new.text) - kept, len(new.text) - len(old.text))

    def move(self, span: Span) -> Span | None:
        """None if its own text has changed."""
        if span.end <= self.start:
            return Span(self.file, span.start, span.end)
        moved = Span(self.file, span.start + self.growth, span.end + self.growth)
        return moved if moved.start >= self.end else None


def _common_length(one: str, other: str) -> int:
    return bisect_left(range(min(len(one), len(other))), True, key=lambda last: one[: last + 1] != other[: last + 1])


class Document:
    def __init__(self, uri: str, version: int, file: SourceFile) -> None:
        self.uri = uri
        self.version = version
        self.path = file.path
        self.is_header = is_header(file.path)
        self.includer: str | None = None
        """The shader on disk that it is seen through; empty if none was found, None until one is looked for."""
        self.cursor: Point | None = None
        """The end of the last edit, while the user may still be typing there."""
        self.was_keystroke = False
        """Whether that edit added one character at most."""
        self._file: SourceFile | None = file
        self._lines = _AFTER_LINE_BREAK.split(file.text)

    @property
    def file(self) -> SourceFile:
        if self._file is None:
            self._file = SourceFile(self.path, "".join(self._lines))
        return self._file

    @property
    def end(self) -> Point:
        return Point(len(self._lines) - 1, len(self._lines[-1]))

    def line(self, index: int) -> str:
        return self._lines[index].rstrip("\r\n")

    def edit(self, start: Point, end: Point, text: str) -> None:
        lines = self._lines
        # From the line above, whose `\r` may meet a `\n`.
        first = max(start.line - 1, 0)
        head = "".join(lines[first : start.line]) + lines[start.line][: start.column] + text
        new = _AFTER_LINE_BREAK.split(head + lines[end.line][end.column :])
        lines[first : end.line + 1] = new if end.line == len(lines) - 1 else new[:-1]
        *above, typed = _AFTER_LINE_BREAK.split(head)
        self._file, self.cursor = None, Point(first + len(above), len(typed))
        self.was_keystroke = len(text) <= 1

    def replace(self, text: str) -> None:
        """For an editor that sends the whole text, in which the edit has to be found."""
        new = SourceFile(self.path, text)
        change = Change.between(self.file, new)
        line, column = new.position(change.end)
        self.was_keystroke = change.end - change.start <= 1
        self._file, self._lines, self.cursor = new, _AFTER_LINE_BREAK.split(text), Point(line - 1, column - 1)
