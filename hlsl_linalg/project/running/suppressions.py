"""`// hlsl-linalg: ignore[rule]` comments: where they are, what they cover, and what is wrong with them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hlsl_linalg.project.errors import suggestion
from hlsl_linalg.project.rule_pages import rule_names
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span

MARK = "hlsl-linalg"
_STRING_OR_COMMENT = r'"(?:[^"\\\r\n]|\\.)*"|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)'
_DIRECTIVE = rf"(?://|/\*)[\s/*]*{MARK}\s*:\s*([\w-]*)\s*(?:\[([^\]\r\n]*)\])?"
_KINDS = ("ignore", "ignore-file")


class Suppression(NamedTuple):
    """One rule name in one comment."""

    rule: str
    name: Span
    covered: Span
    code_start: int

    @property
    def first_code(self) -> tuple[str, int]:
        """The path and offset of the first code that it covers."""
        return self.covered.file.path, self.code_start

    def covers(self, diagnostic: Diagnostic) -> bool:
        """A finding in a function, macro or template can also be suppressed at any line that its notes lead to."""
        if diagnostic.rule != self.rule:
            return False
        covered = self.covered
        spans = [diagnostic.span, *(note.span for note in diagnostic.notes if note.span)]
        return any(span.file.path == covered.file.path and covered.start <= span.start <= covered.end for span in spans)

    def unused(self) -> Diagnostic:
        message = f"this comment suppresses `{self.rule}`, which is not reported here"
        return Diagnostic("unused-suppression", "warning", message, self.name, help="remove it")


class Suppressions:
    """The comments in a shader and its includes, and the use that its variants have made of them."""

    def __init__(self) -> None:
        self.invalid: list[Diagnostic] = []
        self.needed: dict[Suppression, None] = {}
        self._paths: set[str] = set()
        self._by_rule: dict[str, list[Suppression]] = {}

    def read(self, files: Iterable[SourceFile]) -> None:
        for file in files:
            if file.path not in self._paths:
                self._paths.add(file.path)
                for found in _comments_of(file):
                    if isinstance(found, Suppression):
                        self._by_rule.setdefault(found.rule, []).append(found)
                    else:
                        self.invalid.append(found)

    def cover(self, diagnostic: Diagnostic) -> bool:
        """Whether any comment covers it. Those that do count as needed."""
        self.read([diagnostic.span.file, *(note.span.file for note in diagnostic.notes if note.span)])
        covering = [each for each in self._by_rule.get(diagnostic.rule, ()) if each.covers(diagnostic)]
        self.needed |= dict.fromkeys(covering)
        return bool(covering)

    def apply(self, diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
        """Those that no comment covers."""
        return (each for each in diagnostics if not self.cover(each))

    def idle(self) -> list[Suppression]:
        return [each for found in self._by_rule.values() for each in found if each not in self.needed]


def _comments_of(file: SourceFile) -> Iterator[Suppression | Diagnostic]:
    """Each suppression of a file, and a diagnostic for each attempt at one that fails."""
    if MARK not in file.text:
        return
    comments = [match for match in re.finditer(_STRING_OR_COMMENT, file.text) if not match[0].startswith('"')]
    code = SourceFile(file.path, re.sub(_STRING_OR_COMMENT, _blank_comment, file.text))
    first_code = _skip_blanks(code.text, 0)
    for comment in comments:
        for directive in re.compile(_DIRECTIVE).finditer(file.text, *comment.span()):
            kind, names = directive.groups()
            if kind in _KINDS and names and names.strip(", \t"):
                line = file.position(comment.start())[0]
                if kind == "ignore-file" or (comment.start() < first_code and not code.line_text(line).strip()):
                    covered, code_start = Span(file, 0, len(file.text)), _first_plain_line(code)
                else:
                    covered = Span(file, *_statement(code, line))
                    code_start = _skip_blanks(code.text, covered.start)
                yield from _named_rules(*directive.span(2), covered, code_start)
            elif names is not None or suggestion(kind, (*_KINDS, "disable", "noqa")):
                wrong = f"unknown directive `{kind}`{suggestion(kind, _KINDS)}"
                message = "this comment names no rule, so it suppresses nothing" if kind in _KINDS else wrong
                yield _invalid(message, Span(file, directive.start(1), directive.start() + len(directive[0].rstrip())))


def _blank_comment(match: re.Match[str]) -> str:
    return match[0] if match[0].startswith('"') else re.sub(r"[^\r\n]", " ", match[0])


def _skip_blanks(text: str, start: int) -> int:
    found = re.compile(r"\S").search(text, start)
    return found.start() if found else len(text)


def _first_plain_line(code: SourceFile) -> int:
    """Where the first line starts that is no preprocessor directive."""
    found = re.search(r"(?m)^[ \t]*([^\s#])", code.text)
    return found.start(1) if found else 0


def _named_rules(start: int, end: int, covered: Span, code_start: int) -> Iterator[Suppression | Diagnostic]:
    for word in re.compile(r"[^\s,]+").finditer(covered.file.text, start, end):
        name = Span(covered.file, *word.span())
        if word[0] in rule_names():
            yield Suppression(word[0], name, covered, code_start)
        else:
            yield _invalid(f"unknown rule `{word[0]}`{suggestion(word[0], rule_names())}", name)


def _invalid(message: str, span: Span) -> Diagnostic:
    return Diagnostic("invalid-suppression", "warning", message, span, help=f"the form is `// {MARK}: ignore[rule]`")


def _statement(code: SourceFile, line: int) -> tuple[int, int]:
    """The whole lines of the statement that a comment stands in, or, on a line of its own, above."""
    count = len(code.line_starts)
    while line < count and not code.line_text(line).strip():
        line += 1
    first = last = line
    while first > 1 and _runs_on(code.line_text(first - 1), code.line_text(first)):
        first -= 1
    while last < count and _runs_on(code.line_text(last), code.line_text(last + 1)):
        last += 1
    return code.line_starts[first - 1], code.line_starts[last - 1] + len(code.line_text(last))


def _runs_on(line: str, following: str) -> bool:
    line, following = line.strip(), following.strip()
    if line.endswith("\\"):
        return True
    return bool(line) and not line.endswith((";", "{", "}")) and "#" not in (line[0], following[:1])
