"""`// hlsl-linalg: ignore[rule]` comments: where they are, what they cover, and what is wrong with them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from hlsl_linalg.contracts.marks import KEYWORDS, MARK, is_marked
from hlsl_linalg.project.rule_pages import rule_names
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.wording import suggestion

if TYPE_CHECKING:
    from hlsl_linalg.analysis import Analysis

_DIRECTIVE = rf"[ \t]*{MARK}\s*:\s*([\w-]*)\s*(?:\[([^\]\r\n]*)\])?"
_OPENING = r"//[/!]*|/\*[*!]*"
_OPENING_AFTER_CODE = rf"//[^;{{}}]*?//|{_OPENING}"
"""After code, a remark may come first. Elsewhere, what comes first is a line that was commented out."""
_KINDS = ("ignore", "ignore-file")
_WHOLE_FILE, _NOTHING = 0, -1


class Scope(NamedTuple):
    """What a suppression silences."""

    rule: str
    path: str
    statement: int
    """The statement's first line."""


class Suppression(NamedTuple):
    """One rule name in one comment."""

    scope: Scope
    name: Span
    depends_on: int | None
    """The offset of code that it covers, where that may not be compiled although the comment is."""

    def unused(self) -> Diagnostic:
        message = f"this comment suppresses `{self.scope.rule}`, which is not reported here"
        return Diagnostic("unused-suppression", "warning", message, self.name, help="remove it")


class Suppressions:
    """The comments in a shader and its includes, and the use that its variants have made of them."""

    def __init__(self) -> None:
        self.invalid: dict[Diagnostic, None] = {}
        self._seen: dict[Suppression, None] = {}
        self._in_force: set[Scope] = set()
        self._needed: set[Scope] = set()
        self._files: dict[str, _Statements] = {}

    def enter(self, analysis: Analysis) -> None:
        """From now on, the comments that this variant's `#if`s let through count."""
        self._in_force = set()
        for file in filter(is_marked, (analysis.file, *analysis.includes)):
            statements = self._files[file.path] = _Statements(file, analysis.comments(file))
            for found in statements.directives():
                if isinstance(found, Suppression):
                    self._seen[found] = None
                    self._in_force.add(found.scope)
                else:
                    self.invalid[found] = None

    def enter_all(self) -> None:
        """For findings that are of no one variant."""
        self._in_force = {each.scope for each in self._seen}

    def cover(self, diagnostic: Diagnostic) -> bool:
        """Whether a comment covers it, or any line that its notes lead to. Those that do count as needed."""
        spans = [diagnostic.span, *(note.span for note in diagnostic.notes if note.span)]
        covering = self._in_force & {
            Scope(diagnostic.rule, span.file.path, statement)
            for span in spans
            if span.file.path in self._files
            for statement in (_WHOLE_FILE, self._files[span.file.path].first_lines[span.line])
        }
        self._needed |= covering
        return bool(covering)

    def apply(self, diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
        """Those that no comment covers."""
        return (each for each in diagnostics if not self.cover(each))

    def needed(self) -> list[Suppression]:
        return [each for each in self._seen if each.scope in self._needed]

    def idle(self) -> list[Suppression]:
        return [each for each in self._seen if each.scope not in self._needed]


class _Statements:
    """A file's lines, grouped into statements by how they end."""

    def __init__(self, file: SourceFile, comments: list[Span]) -> None:
        self._file = file
        self._comments = comments
        pieces, done = [], 0
        for comment in comments:
            pieces += [file.text[done : comment.start], re.sub(r"[^\r\n]", " ", comment.text)]
            done = comment.end
        code = SourceFile(file.path, "".join(pieces) + file.text[done:])
        self._lines = ["", *(code.line_text(line + 1).strip() for line in range(len(code.line_starts)))]
        self._first_code = len(code.text) - len(code.text.lstrip())
        plain_line = re.search(r"(?m)^[ \t]*([^\s#])", code.text)
        self._first_plain_code = plain_line.start(1) if plain_line else 0

        self.first_lines = [0]
        """For each line, that on which its statement begins."""
        for line in range(1, len(self._lines)):
            self.first_lines.append(self.first_lines[-1] if _runs_on(*self._lines[line - 1 : line + 1]) else line)
        self._covered = [*self.first_lines, _NOTHING]
        """For each line, the statement that a comment there is about."""
        disabled = {each.line for each in comments if re.match(r"//\s*[\w:]+[.(<].*\);\s*(?://|$)", each.text)}
        for line in reversed(range(1, len(self._lines))):
            if not self._lines[line]:
                self._covered[line] = _NOTHING if line in disabled else self._covered[line + 1]

    def directives(self) -> Iterator[Suppression | Diagnostic]:
        """Each suppression, and a diagnostic for each attempt at one that fails. Other directives are contracts."""
        file = self._file
        for comment in self._comments:
            if MARK not in comment.text:
                continue
            opening = _OPENING_AFTER_CODE if self._lines[comment.line] else _OPENING
            directive = re.compile(f"(?:{opening}){_DIRECTIVE}").match(file.text, comment.start, comment.end)
            if directive is None:
                continue
            kind, names = directive.groups()
            if kind in _KINDS and names and names.strip(", \t"):
                yield from self._named_rules(comment, kind, *directive.span(2))
            elif _is_suppression_word(kind) or (names or "").partition(",")[0].strip() in rule_names():
                wrong = f"unknown directive `{kind}`{suggestion(kind, _KINDS)}"
                message = "this comment names no rule, so it suppresses nothing" if kind in _KINDS else wrong
                yield _invalid(message, Span(file, directive.start(1), directive.start() + len(directive[0].rstrip())))

    def _named_rules(self, comment: Span, kind: str, start: int, end: int) -> Iterator[Suppression | Diagnostic]:
        file, statement = self._file, self._covered[comment.line]
        depends_on = None
        if kind == "ignore-file" or (comment.start < self._first_code and not self._lines[comment.line]):
            statement, depends_on = _WHOLE_FILE, self._first_plain_code
        elif statement != _NOTHING and self._lines[statement].startswith("#"):
            depends_on = file.line_starts[statement - 1]
        for word in re.compile(r"[^\s,]+").finditer(file.text, start, end):
            name = Span(file, *word.span())
            if word[0] in rule_names():
                yield Suppression(Scope(word[0], file.path, statement), name, depends_on)
            else:
                yield _invalid(f"unknown rule `{word[0]}`{suggestion(word[0], rule_names())}", name)


def _is_suppression_word(word: str) -> bool:
    """Whether a directive that begins so is meant as a suppression, however misspelt."""
    if word in KEYWORDS:
        return False
    return word in _KINDS or bool(suggestion(word, (*_KINDS, "disable", "suppress", "allow", "noqa"), likeness=0.7))


def _invalid(message: str, span: Span) -> Diagnostic:
    return Diagnostic("invalid-suppression", "warning", message, span, help=f"the form is `// {MARK}: ignore[rule]`")


def _runs_on(line: str, following: str) -> bool:
    if line.endswith("\\"):
        return True
    return bool(line) and not line.endswith((";", "{", "}")) and "#" not in (line[0], following[:1])
