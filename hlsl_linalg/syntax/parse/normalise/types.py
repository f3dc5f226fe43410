"""Normalises names and types, by folding each into one identifier."""

from itertools import pairwise
from typing import Final

from hlsl_linalg.syntax.faults import nested_too_deeply
from hlsl_linalg.syntax.lexing import is_word
from hlsl_linalg.syntax.limits import NESTING
from hlsl_linalg.syntax.nodes import (
    TYPE_QUALIFIERS,
    ArrayOf,
    Decltype,
    Expression,
    Identifier,
    Literal,
    Name,
    NamePart,
    PackExpansion,
    Qualified,
)
from hlsl_linalg.syntax.parse.convert.expressions import read_island
from hlsl_linalg.syntax.parse.draft import Draft
from hlsl_linalg.syntax.parse.names import IS_202X, TYPE, Names
from hlsl_linalg.syntax.parse.normalise.angles import Angles
from hlsl_linalg.syntax.parse.normalise.keywords import (
    CONTEXTUAL_MODIFIERS,
    DECLTYPE,
    GRAMMAR_KEYWORDS,
    MODIFIERS,
    SIZED,
    STATEMENT_KEYWORDS,
    TAGS,
)

_NEVER_PLAIN: Final = SIZED | DECLTYPE | TAGS | STATEMENT_KEYWORDS | {"operator"}
_NO_NAMES: Final = STATEMENT_KEYWORDS | {"sizeof", "true", "false"}
_TYPE_PREFIXES: Final = MODIFIERS | TAGS
_CONTINUES_A_TYPE: Final = frozenset([")", "(", "[", "*", "&", "&&", "++", "--"])
_SIZED_BASES: Final = ("int", "min16int", "min12int", "uint", "min16uint", "dword")


class TypeNormaliser:
    """Each method takes the index of a token, and returns the index after what it has dealt with."""

    def __init__(self, draft: Draft, names: Names) -> None:
        self.draft = draft
        self.tokens = draft.tokens
        self.names = names
        self.angles = Angles(draft, names)
        self.depth = 0

    def expression(self, index: int, with_commas: bool, has_operand: bool = False, stop: int = -1) -> int:
        """Template arguments and dimensions hold these."""
        raise NotImplementedError

    def name(self, index: int, may_declare: bool = False, is_type: bool = False) -> int:
        """Fold a name, with its `::` and its template arguments, into one identifier."""
        tokens = self.tokens
        draft = self.draft
        token = tokens[index]
        following = tokens[index + 1]
        if (
            following != "::"
            and token.isidentifier()
            and token not in _NEVER_PLAIN
            and (following != "<" or not self.angles.arguments(index, may_declare, is_type))
        ):
            if token in GRAMMAR_KEYWORDS:
                draft.mask(index)
            return index + 1
        if token in SIZED:
            return self._sized_type(index)
        first = index
        rooted = token == "::"
        index += rooted
        parts: list[NamePart] = []
        while True:
            index = self._name_part(index + (tokens[index] == "template"), parts, may_declare, is_type)
            if tokens[index] != "::":
                break
            index += 1
        start, end = draft.starts[first], parts[-1].end
        only = parts[0]
        if len(parts) > 1 or rooted:
            draft.fold(first, index, Name(start, end, tuple(parts), rooted))
        elif only.arguments is None:
            draft.fold(first, index, Identifier(only.start, end, only.text))
        elif only.text in DECLTYPE:
            draft.fold(first, index, Decltype(start, end, only.arguments[0]))
        else:
            draft.fold(first, index, Name(start, end, (only,), False))
        return index

    def ellipsis(self, index: int) -> int:
        """Blank the `...` of a variadic template, if one stands here."""
        if self.tokens[index] != "..." or not self.names.entry(IS_202X):
            return index
        self.draft.ellipses.add(self.draft.end(index - 1))
        self.draft.blank(index, index + 1)
        return index + 1

    def node(self, first: int, after: int) -> Expression:
        """The name that `name` has just passed."""
        start = self.draft.starts[first]
        return self.draft.folded.get(start) or Identifier(start, self.draft.end(after - 1), self.tokens[first])

    def kind(self, node: Expression) -> int:
        if isinstance(node, Identifier):
            return self.names.kind(node.text, None)
        if isinstance(node, Name):
            parts = node.parts
            return self.names.kind(parts[-1].text, parts[-2].text if len(parts) > 1 else "" if node.rooted else None)
        return TYPE

    def starts_name(self, index: int) -> bool:
        token = self.tokens[index]
        return token not in _NO_NAMES and (token.isidentifier() or token == "::" or is_word(token))

    def is_modifier(self, index: int) -> bool:
        token = self.tokens[index]
        return token in MODIFIERS and (token not in CONTEXTUAL_MODIFIERS or self.tokens[index + 1].isidentifier())

    def disguise_value(self, first: int, after: int) -> None:
        """Turn a name into digits, where the grammar might take it for the type of a cast or a declaration."""
        if self.tokens[after] in _CONTINUES_A_TYPE and self.draft.normalised[self.draft.starts[first]] != ord(" "):
            self.draft.fill(first, after, b"1")

    def island(self, first: int, after: int) -> Expression:
        """Parse a type or an expression now and on its own, for a place where the grammar will not see it."""
        draft = self.draft
        token = self.tokens[first]
        if first >= after:
            raise draft.expected(first, "an expression")
        if after == first + 1:
            if token.isdecimal():
                return Literal(draft.starts[first], draft.end(first), token)
            if token.isidentifier() and token not in _NEVER_PLAIN and token != "true" and token != "false":
                return Identifier(draft.starts[first], draft.end(first), token)
        elif self.tokens[after - 1] == "..." and self.ellipsis(after - 1) == after:
            return PackExpansion(draft.starts[first], draft.end(after - 1), self.island(first, after - 1))
        self.descend("template arguments", first)
        node = self._island(first, after)
        self.depth -= 1
        return node

    def descend(self, what: str, index: int) -> None:
        self.depth += 1
        if self.depth > NESTING:
            raise nested_too_deeply(what, self.draft.starts[index], self.draft.end(index))

    def type(self, index: int) -> tuple[Expression, int]:
        """A type with its modifiers and dimensions, as in an alias. The caller folds or blanks it."""
        first = self.skip_prefixes(index)
        after = self.name(first, is_type=True)
        end = self.skip_prefixes(after)
        return self.dimensions(self._qualified(index, first, after, end), end)

    def _qualified(self, prefix: int, first: int, after: int, end: int) -> Expression:
        """The name from `first` to `after`, with the qualifiers from `prefix` to `end` around it."""
        node = self.node(first, after)
        if prefix == first and after == end:
            return node
        qualifiers = TYPE_QUALIFIERS.intersection(self.tokens[prefix:first] + self.tokens[after:end])
        return Qualified(self.draft.starts[prefix], self.draft.end(end - 1), node, qualifiers) if qualifiers else node

    def _island(self, first: int, after: int) -> Expression:
        draft = self.draft
        index = start = self.skip_prefixes(first)
        if self.starts_name(start):
            index = self.name(start, start > first)
            end = self.skip_prefixes(index)
            node = self._qualified(first, start, index, end)
            if self.tokens[end] == "[" and (start > first or self.kind(node) == TYPE):
                node, end = self.dimensions(node, end)
            if end == after:
                return node
        end = self.expression(index, True, index > start, after)
        if end != after:
            raise draft.expected(end, f"`{self.tokens[after] or ';'}`")
        return read_island(draft, draft.starts[start], draft.end(after - 1))

    def _name_part(self, index: int, parts: list[NamePart], may_declare: bool, is_type: bool) -> int:
        tokens = self.tokens
        draft = self.draft
        text = tokens[index]
        after = index + 1
        marks: list[int] = []
        if text in _NEVER_PLAIN or not text.isidentifier():
            if not is_word(text) or text in STATEMENT_KEYWORDS or text in TAGS:
                raise draft.expected(index, "a name")
            if text in DECLTYPE and tokens[after] == "(":
                marks = [after, draft.closer(after, "(", ")")]
            elif text == "operator":
                after += 2 if tokens[after] in ("(", "[") else 1
                text = "".join(tokens[index:after])
        if tokens[after] == "<":
            marks = self.angles.arguments(after - 1, may_declare, is_type or after > index + 1)
        arguments: tuple[Expression, ...] | None = None
        if marks:
            arguments = ()
            if marks[-1] > after + 1 or text in DECLTYPE:
                arguments = tuple([self.island(mark + 1, end) for mark, end in pairwise(marks)])
            after = marks[-1] + 1
        parts.append(NamePart(draft.starts[index], draft.end(after - 1), text, arguments))
        return after

    def _sized_type(self, first: int) -> int:
        tokens = self.tokens
        index = first
        while tokens[index] in SIZED:
            index += 1
        words = tokens[first:index]
        text = "int64_t" if words.count("long") > 1 else "int16_t" if "short" in words else "int"
        if tokens[index].startswith(_SIZED_BASES) and self.names.kind(tokens[index], None) == TYPE:
            text = text if tokens[index] == "int" else tokens[index]
            index += 1
        if "unsigned" in words and "uint" not in text:
            text = text.replace("int", "uint")
        self.draft.fold(first, index, Identifier(self.draft.starts[first], self.draft.end(index - 1), text))
        return index

    def skip_prefixes(self, index: int) -> int:
        while self.tokens[index] in _TYPE_PREFIXES and (self.tokens[index] in TAGS or self.is_modifier(index)):
            self.draft.blank(index, index + 1)
            index += 1
        return index

    def dimensions(self, element: Expression, index: int) -> tuple[Expression, int]:
        dimensions: list[Expression | None] = []
        while self.tokens[index] == "[" and self.tokens[index + 1] != "[":
            closer = self.draft.closer(index, "[", "]")
            dimensions.append(self.island(index + 1, closer) if closer > index + 1 else None)
            index = closer + 1
        if not dimensions:
            return element, index
        return ArrayOf(element.start, self.draft.end(index - 1), element, tuple(dimensions)), index
