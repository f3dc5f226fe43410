"""Finds a contract's lines among the comments, and the entry point that they stand above."""

import re
from collections.abc import Iterator
from keyword import iskeyword
from typing import Final, NamedTuple

from hlsl_linalg.contracts.nodes import ContractError
from hlsl_linalg.ir.tree import Entry
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.syntax.lexing import QUOTED
from hlsl_linalg.syntax.unit import Unit

MOST_CHARACTERS: Final = 4000
"""In a line, so that Python's parser stays well within its stack."""

_START: Final = re.compile(r"//[\s/!]*(hlsl-linalg\s*:\s*)?")
_KEYWORD: Final = re.compile(r"[\w-]*")
_TOKEN: Final = re.compile(rf"{QUOTED}|[\w.]+|[=<>!]=|\S")
_END_OF_HEADING: Final = re.compile(rf"{QUOTED}|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|#(?:\\\r?\n|[^\r\n])*|([;{{}}])")


class Text(NamedTuple):
    """A piece of a line. What lies between its comments is blanked, so that offsets count as in the file."""

    file: SourceFile
    start: int
    text: str

    @property
    def span(self) -> Span:
        return Span(self.file, self.start, self.start + len(self.text))

    def cut(self, start: int, end: int | None = None) -> "Text":
        """A part of it, without the blanks around that."""
        part = self.text[start:end]
        return Text(self.file, self.start + start + (len(part) - len(part.lstrip())) * bool(part.strip()), part.strip())

    def split(self, *separators: str) -> list[tuple["Text", "Text"]]:
        """Each separator outside brackets with the text after it, after the text before the first.

        One that stands where an operand must is a name, as in `strides strides.x, 1`.
        """
        pieces, depth, follows_operand = [], 0, False
        word, start = self.cut(0, 0), 0
        for token in _TOKEN.finditer(self.text):
            depth += (token[0] in "([{") - (token[0] in ")]}")
            if depth == 0 and follows_operand and token[0] in separators:
                pieces.append((word, self.cut(start, token.start())))
                word, start, follows_operand = self.cut(*token.span()), token.end(), False
            else:
                is_word = token[0][-1].isalnum() or token[0][-1] in "_."
                follows_operand = token[0] in ")]" or (is_word and not is_operator(token[0]))
        return [*pieces, (word, self.cut(start))]


def is_operator(word: str) -> bool:
    return word in ("and", "or", "not", "if", "else")


def is_name(word: str) -> bool:
    """Python's other keywords, such as `lambda`, are names in a shader."""
    return word.isidentifier() and not is_operator(word) and not (iskeyword(word) and word[0].isupper())


class Line(NamedTuple):
    keyword: Text
    rest: Text

    @property
    def span(self) -> Span:
        return Span(self.rest.file, self.keyword.start, self.rest.span.end)

    @property
    def length(self) -> int:
        """Without blanks."""
        return len("".join((self.keyword.text + self.rest.text).split()))


def lines_in(comments: list[Span]) -> Iterator[Line]:
    """The `hlsl-linalg:` lines of one file. Each goes on in the comments below it while a bracket is open."""
    comments = [each for each in comments if each.file.text.startswith("//", each.start)]
    bodies = [_body(comment) for comment in comments]
    index = 0
    while index < len(bodies):
        is_marked, (file, start, text) = bodies[index]
        index += 1
        if not is_marked:
            continue
        parts, end, depth = [text], start + len(text), _depth(text)
        while depth > 0 and index < len(bodies) and _is_next(file, end, comments[index].start):
            more = bodies[index][1]
            parts += [" " * (more.start - end), more.text]
            end, depth, index = more.span.end, depth + _depth(more.text), index + 1
        whole = Text(file, start, "".join(parts))
        length = len(_KEYWORD.findall(text)[0])
        yield Line(whole.cut(0, length), whole.cut(length))


def _body(comment: Span) -> tuple[bool, Text]:
    """Whether a comment has the mark, and what follows that, up to any `#`."""
    start = _START.match(comment.text)
    end = start.end() if start else 0
    if start and not start[1]:
        # A line that goes on may start with `//`, to divide.
        end = len(comment.text) - len(comment.text.lstrip("/"))
    text = comment.text[end:].partition("#")[0].rstrip()
    return bool(start and start[1]), Text(comment.file, comment.start + end, text)


def _depth(text: str) -> int:
    return sum(map(text.count, "([")) - sum(map(text.count, ")]"))


def _is_next(file: SourceFile, end: int, following: int) -> bool:
    """Whether no code stands between two comments."""
    between = file.text[end:following].splitlines()[1:]
    return all([line.lstrip()[:1] in ("", "#", "/") for line in between])


def by_entry(lines: list[Line], unit: Unit, entries: list[Entry]) -> Iterator[tuple[Entry, list[Line]] | ContractError]:
    """Groups the lines of one file. Those above an entry point that is not being compiled are dropped."""
    names = [(unit.locate(entry.function.start, entry.function.end)[0], entry) for entry in entries]
    while lines:
        file, start = lines[0].rest.file, lines[0].keyword.start
        end = _end_of_heading(unit, file, lines[0].span.end)
        block = [line for line in lines if line.keyword.start <= end]
        lines = lines[len(block) :]
        below = [entry for name, entry in names if name.file is file and start < name.start < end]
        if below:
            yield below[0], block
        elif not re.search(r"(?i)numthreads|SV_", file.text[block[-1].span.end : end]):
            help = "move it to the comments above the entry point's `[numthreads]`"
            yield ContractError(
                "this line of a contract does not stand directly above an entry point", block[0].span, help
            )


def _end_of_heading(unit: Unit, file: SourceFile, start: int) -> int:
    """Where the next declaration ends, or its body starts."""
    for found in _END_OF_HEADING.finditer(file.text, start):
        if found[1] and unit.offsets(file, found.start()):
            return found.start()
    return len(file.text)
