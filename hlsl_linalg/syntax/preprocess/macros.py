"""Macro definitions, and the tokens that they are made of."""

from __future__ import annotations

import re
from typing import Final

from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.lexing import TOKEN, is_word
from hlsl_linalg.syntax.preprocess.lines import Lines

COMPUTED: Final = ("__LINE__", "__FILE__", "__COUNTER__", "_Pragma")
QUERIES: Final = tuple(
    """__has_include __has_include_next __has_feature __has_extension __has_builtin __has_attribute __has_cpp_attribute
    __has_declspec_attribute __has_warning __is_identifier""".split()
)
"""Operators of `#if`, which count as defined."""
PACK_MATRIX: Final = "#pragma pack_matrix"
LEGACY_EXPANSION: Final = "-flegacy-macro-expansion"
"""Settings that are held as macros, so that an include is reused only under the same ones."""

_HEAD: Final = re.compile(r"((?!\d)[\w$]+)(\([^)]*\)?)?\s*")


class Token:
    """`start` and `end` count in the file being read, or with a `call` in the file that defines its macro."""

    __slots__ = ("call", "end", "painted", "spaced", "start", "text")

    def __init__(self, text: str, start: int, end: int, spaced: bool, call: MacroCall | None) -> None:
        self.text = text
        self.start = start
        self.end = end
        self.spaced = spaced
        self.call = call
        self.painted = False
        """It named a macro inside that macro's own expansion, and will never be expanded."""

    def respaced(self, spaced: bool) -> Token:
        token = Token(self.text, self.start, self.end, spaced, self.call)
        token.painted = self.painted
        return token

    @property
    def site(self) -> tuple[int, int]:
        """Its place in the file being read: where it is spelled, or the call that made it."""
        return (self.start, self.end) if self.call is None else (self.call.start, self.call.end)


class MacroCall:
    """One use of a macro. `start` and `end` enclose the outermost call that led to it, in the file being read."""

    __slots__ = ("anchor", "end", "macro", "start")

    def __init__(self, macro: Macro, name: Token, last: Token) -> None:
        self.macro = macro
        self.anchor = last if name.call is None else name
        """A token of the call, from the body of an outer macro if any is."""
        self.start, self.end = name.site
        if last is not name:
            start, end = last.site
            self.start, self.end = min(self.start, start), max(self.end, end)


class Macro:
    __slots__ = ("_body", "is_variadic", "lines", "name", "parameters", "start", "text")

    def __init__(self, name: str, text: str, lines: Lines | None = None, start: int = 0) -> None:
        self.name = name
        self.text = text
        self.lines = lines
        """None when no file defines it."""
        self.start = start
        self.parameters: tuple[str, ...] | None = None
        self.is_variadic = False
        self._body: list[Token] | None = None

    @property
    def body(self) -> list[Token]:
        if self._body is None:
            self._body = tokenise(self.text, self.start)
        return self._body

    def means_the_same(self, other: Macro) -> bool:
        return self.text == other.text and self.parameters == other.parameters and self.is_variadic == other.is_variadic


def tokenise(text: str, start: int) -> list[Token]:
    tokens = []
    end = 0
    for match in TOKEN.finditer(text):
        spaced = match.start() > end
        end = match.end()
        tokens.append(Token(match[0], start + match.start(), start + end, spaced, None))
    return tokens


def read_definition(text: str, lines: Lines | None, start: int) -> Macro:
    """The macro that the operand of a `#define` describes."""
    head = _HEAD.match(text)
    if head is None:
        raise Fault("preprocessor", "`#define` needs the name of a macro", start, start + len(text))
    macro = Macro(head[1], text[head.end() :], lines, start + head.end())
    if head[2]:
        _read_parameters(macro, head[2], start + head.start(2))
    if "#" in macro.text:
        _check_operators(macro)
    return macro


def _read_parameters(macro: Macro, text: str, start: int) -> None:
    end = start + len(text)
    if not text.endswith(")"):
        raise Fault("preprocessor", f"expected `)` after the parameters of `{macro.name}`", start, end)
    names = [name.strip() for name in text[1:-1].split(",")] if text[1:-1].strip() else []
    if names and names[-1].endswith("..."):
        macro.is_variadic = True
        names[-1] = names[-1][:-3].strip() or "__VA_ARGS__"
    if not all(map(is_word, names)) or len(set(names)) < len(names):
        raise Fault("preprocessor", f"the parameters of `{macro.name}` must be distinct names", start, end)
    macro.parameters = tuple(names)


def _check_operators(macro: Macro) -> None:
    body = macro.body
    for token in (body[0], body[-1]):
        if token.text == "##":
            raise Fault("preprocessor", "`##` needs a token on each side", token.start, token.end)
    if macro.parameters is None:
        return
    for index, token in enumerate(body):
        if token.text == "#" and (token is body[-1] or body[index + 1].text not in macro.parameters):
            message = f"`#` must be followed by a parameter of `{macro.name}`"
            raise Fault("preprocessor", message, token.start, token.end)
