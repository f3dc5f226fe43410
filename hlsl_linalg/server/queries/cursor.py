"""What the text before the cursor says, read from tokens alone, since it is usually half typed."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.syntax.lexing import QUOTED, TOKEN

_NOT_CODE = re.compile(rf"//.*|/\*(?s:.*?)(?:\*/|\Z)|{QUOTED}|#(?!INF)(?:\\\r?\n|.)*")
_ENUMERATION_BEGUN = re.compile(r"\benum\b[^;{}]*\{\s*@")
_OPENERS = {")": "(", "]": "[", ">": "<", "}": "{"}
_KEYWORDS = ("if", "for", "while", "switch", "return", "else", "do", "case")
_BEFORE_A_TYPE = "const static groupshared in out inout uniform inline export precise typedef typename".split()


class Token(NamedTuple):
    text: str
    start: int
    end: int


class Name(NamedTuple):
    """`owner.word`, `owner::word` or a lone word."""

    word: str
    access: str = ""
    owner: str = ""
    """As written."""


@dataclass(slots=True)
class Bracket:
    """An open `(` or `<`."""

    mark: str
    callee: Name
    start: int
    """Of the argument that is being typed."""
    earlier: list[str] = field(default_factory=list)
    """The arguments before that one."""


class Cursor(NamedTuple):
    name: Name
    """What is being typed; its word may be empty."""
    word: Span
    """The whole of that word, on both sides of the cursor."""
    brackets: list[Bracket]
    """Innermost last."""
    statement: int
    """Where the statement begins."""
    is_whole_argument: bool
    """Nothing but the name stands in the innermost bracket's argument."""
    is_use: bool
    """The name refers to a type, a value or a function: it is no attribute or semantic, and is not being declared."""


def word_at(file: SourceFile, offset: int) -> Span:
    start = end = offset
    while start > 0 and _is_word(file.text[start - 1]):
        start -= 1
    while end < len(file.text) and _is_word(file.text[end]):
        end += 1
    return Span(file, start, end)


def line_before(file: SourceFile, offset: int) -> str:
    return file.text[file.line_starts[file.position(offset)[0] - 1] : offset]


def _is_word(text: str) -> bool:
    return text.replace("_", "a").isalnum()


def read_cursor(file: SourceFile, offset: int, templates: Container[str]) -> Cursor | None:
    """None in a comment, a string or a directive. A `<` after one of `templates` is never a comparison."""
    word = word_at(file, offset)
    before = re.sub(r"\r(?!\n)", "\n", file.text[: word.start])
    code = _NOT_CODE.sub(lambda match: " " * len(match[0]), before + "@")
    if not code.endswith("@"):
        return None
    scan = _Scan(code, templates)
    for match in TOKEN.finditer(code, code.rfind("}") + 1, word.start):
        for shift, text in enumerate(">>") if match[0] == ">>" else [(0, match[0])]:
            scan.add(Token(text, match.start() + shift, match.start() + shift + len(text)))
    tokens, brackets = scan.tokens, scan.brackets
    name, start = scan.qualified(word.text, len(tokens), word.start)
    is_enumerator = not tokens and _ENUMERATION_BEGUN.search(code, max(code.rfind(";"), 0))
    is_use = not word.text[:1].isdigit() and not is_enumerator and (bool(name.access) or scan.expects_use())
    is_whole = bool(brackets) and not code[brackets[-1].start : start].strip()
    return Cursor(name, word, brackets, tokens[0].start if tokens else word.start, is_whole, is_use)


class _Scan:
    """The tokens of the last statement so far, and its open brackets."""

    def __init__(self, code: str, templates: Container[str]) -> None:
        self._code = code
        self._templates = templates
        self.tokens: list[Token] = []
        self.brackets: list[Bracket] = []
        self._openings: list[int] = []
        self._pairs: dict[int, int] = {}
        """For each closing token, the index of its opening one."""

    def add(self, token: Token) -> None:
        text, tokens, brackets = token.text, self.tokens, self.brackets
        if text in (")", "]", "?", "&&", "||", ";"):
            while brackets and brackets[-1].mark == "<" and (text in ")];" or not self._is_template(brackets[-1])):
                self._close()
        if self._ends_statement(text):
            self.tokens, self.brackets, self._openings, self._pairs = [], [], [], {}
            return
        if text in ("(", "[", "{") or (text == "<" and self._opens_template(token)):
            self._openings.append(len(tokens))
            brackets.append(Bracket(text, self._callee(), token.end))
        elif brackets and _OPENERS.get(text) == brackets[-1].mark:
            self._pairs[len(tokens)] = self._close()
        elif brackets and text == ",":
            brackets[-1].earlier.append(self._code[brackets[-1].start : token.start].strip())
            brackets[-1].start = token.end
        tokens.append(token)

    def expects_use(self) -> bool:
        """Whether a lone word after these tokens would refer to something."""
        index, texts = len(self.tokens) - 1, [token.text for token in self.tokens]
        last, around = self._text(index), self.brackets[-1].callee.word if self.brackets else None
        if last == ":":
            return "?" in texts or texts[0] in ("struct", "class")
        if last == "[":
            return texts[0] != "[" or bool(around)
        if last == ",":
            return around not in (None, "register")
        if last == ">" and index in self._pairs:
            return self._text(self._pairs[index] - 1) == "template"
        if _is_word(last):
            return last in _KEYWORDS or (last in _BEFORE_A_TYPE and (last, around) != ("typename", "template"))
        return around not in ("register", "packoffset")

    def _close(self) -> int:
        self.brackets.pop()
        return self._openings.pop()

    def _is_template(self, bracket: Bracket) -> bool:
        return bracket.callee.word in self._templates

    def _ends_statement(self, text: str) -> bool:
        if text == ";":
            return not (self.brackets and self.brackets[-1].callee.word == "for")
        if text == "{":
            return self._text(len(self.tokens) - 1) not in ("=", ",", "{")
        return text == ":" and self._text(0) in ("case", "default")

    def _opens_template(self, token: Token) -> bool:
        before = self.tokens[-1] if self.tokens else token
        is_known = before.text in self._templates or before.text == "template"
        return is_known or (before.text.isidentifier() and before.end == token.start)

    def _text(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def _callee(self) -> Name:
        last = len(self.tokens) - 1
        if self._text(last) == ">" and last in self._pairs:
            last = self._pairs[last] - 1
        word = self._text(last)
        return self.qualified(word, last, 0)[0] if word.isidentifier() else Name("")

    def qualified(self, word: str, index: int, start: int) -> tuple[Name, int]:
        """The name whose last word is the token at `index`, which begins at `start`, and where the name begins."""
        index -= 1 + (self._text(index - 1) == "template")
        if self._text(index) not in (".", "::"):
            return Name(word), start
        start = self.tokens[self._operand_start(index)].start
        return Name(word, self._text(index), self._code[start : self.tokens[index].start].strip()), start

    def _operand_start(self, end: int) -> int:
        """The first token of the postfix expression or qualified name that ends before the token `end`."""
        while True:
            while end - 1 in self._pairs and not self._is_condition(end - 1):
                end = self._pairs[end - 1]
            if not self._text(end - 1).isidentifier() or self._text(end - 1) in _KEYWORDS:
                return end
            end -= 1 + (self._text(end - 2) == "template")
            if self._text(end - 1) not in (".", "::"):
                return end
            end -= 1

    def _is_condition(self, closing: int) -> bool:
        return self._text(self._pairs[closing] - 1) in ("if", "for", "while")
