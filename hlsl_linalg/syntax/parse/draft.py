"""A piece of text on its way to tree-sitter: its tokens, its normalised copy, and what was taken out of that."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Final

from hlsl_linalg.syntax.faults import Fault, past_limit
from hlsl_linalg.syntax.lexing import SPELLING, TOKEN, words_in
from hlsl_linalg.syntax.limits import DECLARATION_TOKENS
from hlsl_linalg.syntax.nodes import Attribute, Body, Expression, NamePart, Statement
from hlsl_linalg.syntax.parse.names import Locals, Owners

_NON_ASCII: Final = r"[^ -~\n\t]"
_TOKEN_AND_SPACE: Final = re.compile(rf"(?:{SPELLING})\s*+")
_LOOKAHEAD: Final = [""] * 5
_MASK: Final = ord("X")
SPACE: Final = ord(" ")


class ScopedBody(Body):
    """A body, with the names around it that its parse will need."""

    __slots__ = ("locals", "owners")
    owners: Owners
    locals: Locals


def cut_body(start: int, text: str) -> ScopedBody:
    return ScopedBody(start, start + len(text), text, words_in(text))


class Draft:
    """Every edit keeps every offset, so a node's text is read from `text`, and the tables are keyed by offsets."""

    def __init__(self, text: str, masked: str) -> None:
        """`masked` is the text without what is not to be parsed now."""
        self.text = text
        if len(masked) > DECLARATION_TOKENS and TOKEN.subn("", masked, DECLARATION_TOKENS + 1)[1] > DECLARATION_TOKENS:
            raise past_limit(f"this declaration or body has more than {DECLARATION_TOKENS:,} tokens", 0, 1)
        tokenised = masked.lstrip()
        pieces = _TOKEN_AND_SPACE.findall(tokenised)
        self.count = len(pieces)
        pieces += _LOOKAHEAD
        # A string that is not closed may end in spaces of its own.
        has_quotes = '"' in masked or "'" in masked
        self.tokens: list[str] = TOKEN.findall(masked) + _LOOKAHEAD if has_quotes else list(map(str.rstrip, pieces))
        self.starts = list(accumulate(map(len, pieces), initial=len(masked) - len(tokenised)))
        self._original = (masked if masked.isascii() else re.sub(_NON_ASCII, _ascii, masked)).encode()
        self.normalised = bytearray(self._original)
        self._closers: dict[int, int] = {}

        self.folded: dict[int, Expression] = {}
        """What a placeholder identifier stands for."""
        self.casts: dict[int, Expression | None] = {}
        """What a placeholder `!` stands for: a cast to this type, or `sizeof`."""
        self.ellipses: set[int] = set()
        """The end of each token that a `...` follows."""
        self.modifiers: dict[int, frozenset[str]] = {}
        """By the start of the type."""
        self.attributes: dict[int, tuple[Attribute, ...]] = {}
        """By the start of the type or the statement."""
        self.semantics: dict[int, str] = {}
        """By the start of the name, as are the bit widths."""
        self.bit_widths: dict[int, Expression] = {}
        self.bindings: dict[int, dict[str, tuple[str, ...]]] = {}
        """The words in a `register` or `packoffset`."""
        self.buffer_heads: dict[int, tuple[str, NamePart]] = {}
        """The keyword and name of a `cbuffer`, by the start of its brace."""
        self.result_dimensions: dict[int, tuple[Expression | None, ...]] = {}
        """Of a function that returns an array, by the start of its name."""
        self.underlying: dict[int, Expression] = {}
        """By the start of the enumeration."""
        self.bodies: dict[int, ScopedBody] = {}
        """By the start of the function's name."""
        self.statements: dict[int, tuple[Statement, ...]] = {}
        """What a placeholder `;` stands for."""
        self.has_oddities = False
        """Whether it declares anything but variables and aliases, or has labels outside a `switch`."""

    def end(self, index: int) -> int:
        return self.starts[index] + len(self.tokens[index])

    def fill(self, first: int, after: int, character: bytes) -> None:
        """Overwrite the tokens from `first` up to `after`, and the space between them."""
        start, end = self.starts[first], self.starts[after - 1] + len(self.tokens[after - 1])
        self.normalised[start:end] = character * (end - start)

    def blank(self, first: int, after: int) -> None:
        self.fill(first, after, b" ")

    def mask(self, index: int) -> None:
        """Make a plain identifier of a keyword."""
        self.normalised[self.starts[index]] = _MASK

    def replace(self, first: int, after: int, text: bytes) -> None:
        start, end = self.starts[first], self.end(after - 1)
        self.normalised[start:end] = text.ljust(end - start)

    def fold(self, first: int, after: int, node: Expression) -> None:
        """Put one identifier in the place of several tokens."""
        tokens, starts = self.tokens, self.starts
        start, end = starts[first], starts[after - 1] + len(tokens[after - 1])
        self.folded[start] = node
        self.normalised[start:end] = b"x" * (end - start)
        # `vector<int,2>v` and `return::x` have no space to keep the placeholder apart from its neighbour.
        if starts[after] == end and tokens[after][:1].isidentifier():
            self.normalised[end - 1] = SPACE
        if self._original[start - 1] != SPACE and tokens[first - 1].isidentifier() and self.end(first - 1) == start:
            self.normalised[start] = SPACE
            self.folded[start + 1] = node

    def restore(self, first: int, after: int) -> None:
        """Undo the edits to some tokens."""
        start, end = self.starts[first], self.starts[after]
        self.normalised[start:end] = self._original[start:end]
        tables = self.folded, self.casts, self.modifiers, self.attributes, self.semantics, self.bit_widths, self.bodies
        for table in (*tables, self.bindings, self.result_dimensions, self.underlying, self.statements):
            for index in range(first, after):
                table.pop(self.starts[index], None)

    def split_shift(self, index: int) -> None:
        """Make two `>` of a `>>`."""
        self.tokens[index : index + 1] = [">", ">"]
        self.starts.insert(index + 1, self.starts[index] + 1)
        self.count += 1
        self._closers.clear()

    def index_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def starts_line(self, index: int) -> bool:
        return index == 0 or "\n" in self.text[self.starts[index - 1] : self.starts[index]]

    def fault(self, index: int, message: str) -> Fault:
        index = min(index, self.count - 1)
        return Fault("syntax", message, self.starts[index], self.end(index))

    def expected(self, index: int, what: str) -> "Missing":
        """Something should stand before a token. When that is on a later line, the token before is the one to show."""
        if index > 0 and (index >= self.count or self.starts_line(index)):
            shown, message = index - 1, f"expected {what} after `{_short(self.tokens[index - 1])}`"
        else:
            shown, message = index, f"expected {what} before `{_short(self.tokens[index])}`"
        return Missing(self._lacking(index) or message, self.starts[shown], self.end(shown), index)

    def _lacking(self, index: int) -> str:
        """Names the piece of C++ at which parsing stopped, if HLSL is known to lack it."""
        token, _, third = [*self.tokens[index : index + 3], "", "", ""][:3]
        if token == "namespace" and third == "=":
            return "HLSL has no namespace aliases: write `using namespace`, or a macro"
        if token == "namespace" and third == "::":
            return "HLSL opens one namespace at a time: write `namespace a { namespace b {`"
        if token == "&" and third in (",", ")", "="):
            return "HLSL has no references: pass the value, or declare the parameter `inout`"
        if token == "(" and self.tokens[max(index - 2, 0)] == "operator":
            return "HLSL has no conversion operators: write a method"
        if token == "...":
            return "HLSL has no variadic functions or fold expressions, and variadic templates need `-HV 202x`"
        return "HLSL has no `->`: use `.`, and write a function's result before its name" if token == "->" else ""

    def require(self, index: int, token: str) -> int:
        if self.tokens[index] != token:
            raise self.expected(index, f"`{token}`")
        return index + 1

    def closer(self, index: int, opening: str, closing: str) -> int:
        """The token that closes the bracket at `index`."""
        tokens = self.tokens
        if index in self._closers:
            return self._closers[index]
        opened = []
        while index < self.count and (opening == "{" or tokens[index] != ";"):
            if tokens[index] == opening:
                opened.append(index)
            elif tokens[index] == closing:
                self._closers[opened.pop()] = index
                if not opened:
                    return index
            index += 1
        raise self.expected(index, f"`{closing}`")


class Missing(Fault):
    """A fault that was noticed at the token `index`, which may be later than the one it underlines."""

    def __init__(self, message: str, start: int, end: int, index: int) -> None:
        super().__init__("syntax", message, start, end)
        self.index = index


def _ascii(match: re.Match[str]) -> str:
    return " " if match[0].isspace() else "1" if match[0].isdigit() else "x"


def _short(token: str) -> str:
    shown = token if token.isprintable() else token.encode("unicode_escape").decode()
    return shown if len(shown) <= 40 else shown[:37] + "..."
