"""The preprocessor's output: a tree that mirrors the includes, and remembers where each character came from."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.syntax.preprocess.environment import Effects
from hlsl_linalg.syntax.preprocess.includes import Folders
from hlsl_linalg.syntax.preprocess.lines import Directive, Lines
from hlsl_linalg.syntax.preprocess.macros import Macro, Token


class Copied:
    """Text that stands as it is in the file, from `start` on."""

    __slots__ = ("start", "text")

    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.start = start


class Expanded:
    """What the macro call from `start` to `end` became: its tokens, with a space before each and after the last."""

    __slots__ = ("end", "start", "text", "tokens")

    def __init__(self, tokens: list[Token], start: int, end: int) -> None:
        self.tokens = tokens
        self.start = start
        self.end = end
        self.text = " ".join(["", *[token.text for token in tokens], ""])


class Included:
    __slots__ = ("fragment", "replaced")

    def __init__(self, fragment: Fragment, replaced: dict[Macro, Macro]) -> None:
        self.fragment = fragment
        self.replaced = replaced
        """The macros that a reused fragment was made with, and the equal ones in force this time."""


class Skipped:
    """The lines of a file from `start` to `end`, which the condition in `cause` leaves out."""

    __slots__ = ("cause", "end", "start")

    def __init__(self, cause: Directive, start: int, end: int) -> None:
        self.cause = cause
        self.start = start
        self.end = end


class Fragment:
    """The output of one file under one set of macros."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.parts: list[Copied | Expanded | Included] = []
        self.starts: list[int] = []
        self.skipped: list[Skipped] = []
        self.assignments: list[tuple[int, str, Macro | None]] = []
        """Each `#define` and `#undef`, with the number of parts before it."""
        self.length = 0
        """This and what follows cover the files that it includes too."""
        self.inclusions = 0
        self.mentions_linalg = False
        self.packs_matrices = False
        self.has_failed_call = False
        self.warnings: list[Diagnostic] = []
        self.diagnostics: list[Diagnostic] = []
        self.builtin_includes: list[tuple[str, Span]] = []
        self.lookups: dict[tuple[str, Folders], SourceFile | str | None] = {}
        """Each header looked for, from folders within this fragment, and what was found."""
        self.effects = Effects()
        self.is_closed: bool | None = None
        """Whether it ends between two declarations, once the parser has looked."""

    def add(self, part: Copied | Expanded | Included) -> None:
        self.parts.append(part)
        self.starts.append(self.length)
        self.length += part.fragment.length if isinstance(part, Included) else len(part.text)

    def text(self) -> str:
        return "".join([part.fragment.text() if isinstance(part, Included) else part.text for part in self.parts])

    def text_between(self, start: int, end: int) -> str:
        pieces = []
        for index in range(max(bisect_right(self.starts, start) - 1, 0), bisect_left(self.starts, end)):
            part, first, last = self.parts[index], max(start - self.starts[index], 0), end - self.starts[index]
            pieces.append(
                part.fragment.text_between(first, last) if isinstance(part, Included) else part.text[first:last]
            )
        return "".join(pieces)
