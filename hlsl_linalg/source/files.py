"""Source text, places in it, and the interface through which text arrives."""

import re
from bisect import bisect_right
from typing import NamedTuple, Protocol

_LINE_BREAK = re.compile(r"\r\n?|\n")


class SourceFile:
    """One version of a file. `text` is as decoded, line endings included; offsets count its code points."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._line_starts: list[int] = []

    @property
    def line_starts(self) -> list[int]:
        if not self._line_starts:
            self._line_starts = [0, *(match.end() for match in _LINE_BREAK.finditer(self.text))]
        return self._line_starts

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line_text(self, line: int) -> str:
        starts = self.line_starts
        end = starts[line] if line < len(starts) else len(self.text)
        return self.text[starts[line - 1] : end].rstrip("\r\n")


class Span(NamedTuple):
    """A stretch of one file; `end` is exclusive."""

    file: SourceFile
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.file.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.file.position(self.start)[1]


class Loader(Protocol):
    """Where included files come from: the disk, or an editor's buffers."""

    def load(self, path: str) -> SourceFile | None:
        """The file at `path`, or None if there is none. An unchanged file gives the same object each time."""


class MemoryLoader:
    """Files held in a dictionary, by normalised path."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._files = {path: SourceFile(path, text) for path, text in texts.items()}

    def load(self, path: str) -> SourceFile | None:
        return self._files.get(path)
