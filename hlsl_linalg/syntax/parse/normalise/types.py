"""Normalises names and types, by folding each into one identifier."""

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
from hlsl_linalg.syntax.parse.draft import SPACE, Draft
from hlsl_linalg.syntax.parse.names import IS_202X, TYPE, Names
from hlsl_linalg.syntax.parse.normalise.angles import Angles
from hlsl_linalg.syntax.parse.normalise.keywords import (
    CONTEXTUAL_MODIFIERS,
    DECLTYPE,
    GRAMMAR_KEYWORDS,
    MODIFIERS,
    RESERVED,
    SIZED,
    STATEMENT_KEYWORDS,
    TAGS,
)

_NEVER_PLAIN: Final = SIZED | DECLTYPE | TAGS | STATEMENT_KEYWORDS | {"operator"}
_NO_IDENTIFIERS: Final = _NEVER_PLAIN | {"true", "false"}
_NO_NAMES: Final = STATEMENT_KEYWORDS | {"sizeof", "true", "false"}
CONTINUES_A_NAME: Final = frozenset(["::", "<"])
_TYPE_PREFIXES: Final = MODIFIERS | TAGS
_CONTINUES_A_TYPE: Final = frozenset([")", "(", "[", "*", "&", "&&", "++", "--"])
_SIZED_BASES: Final = ("int", "min16int", "min12int", "uint", "min16uint", "dword")


class TypeNormaliser:
    """Each method takes the index of a token, and returns the index after what it has dealt with."""

    def __init__(self, draft: Draft, names: Names) -> None:
        self.draft = draft
        self.tokens = draft.tokens
        self.starts = draft.starts
        self.plain = set(filter(str.isidentifier, set(draft.tokens) - RESERVED))
        """Its words that mean nothing special, to HLSL or to the grammar. Most names are just one of these."""
        self.names = names
        self.angles = Angles(draft, names)
        self.depth = 0

    def expression(self, index: int, with_commas: bool, has_operand: bool = False, stop: int = -1) -> int:
        """Template arguments and dimensions hold these."""
        raise NotImplementedError

    def name(self, index: int, may_declare: bool = False, is_type: bool = False) -> int:
        """Fold a name, with its `::` and its template arguments, into one identifier."""
        tokens = self.tokens
        token = tokens[index]
        following = tokens[index + 1]
        if (
            following != "::"
            and (token in self.plain or (token not in _NEVER_PLAIN and token.isidentifier()))
            and (following != "<" or not self.angles.arguments(index, may_declare, is_type))
        ):
            if token in GRAMMAR_KEYWORDS:
                self.draft.mask(index)
            return index + 1
        if token in SIZED:
            return self._sized_type(index)
        node, after = self._compound_name(index, may_declare, is_type)
        self.draft.fold(index, after, node)
        return after

    def ellipsis(self, index: int) -> int:
        """Blank the `...` of a variadic template, if one stands here."""
        if self.tokens[index] != "..." or not self.names.entry(IS_202X):
            return index
        self.draft.ellipses.add(self.draft.end(index - 1))
        self.draft.blank(index, index + 1)
        return index + 1

    def node(self, first: int, after: int) -> Expression:
        """The name that `name` has just passed."""
        start = self.starts[first]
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
        if self.tokens[after] in _CONTINUES_A_TYPE and self.draft.normalised[self.starts[first]] != SPACE:
            self.draft.fill(first, after, b"1")

    def island(self, first: int, after: int) -> Expression:
        """Parse a type or an expression now and on its own, for a place where the grammar will not see it."""
        draft = self.draft
        token = self.tokens[first]
        if first >= after:
            raise draft.expected(first, "an expression")
        if after == first + 1:
            start = self.starts[first]
            if token.isdecimal():
                return Literal(start, start + len(token), token)
            if token in self.plain or (token.isidentifier() and token not in _NO_IDENTIFIERS):
                return Identifier(start, start + len(token), token)
        elif self.tokens[after - 1] == "..." and self.ellipsis(after - 1) == after:
            return PackExpansion(draft.starts[first], draft.end(after - 1), self.island(first, after - 1))
        self.descend("template arguments", first)
        node = self._island(first, after)
        self.depth -= 1
        return node

    def descend(self, what: str, index: int) -> None:
        self.depth += 1
        if self.depth > NESTING:
            raise nested_too_deeply(what, self.starts[index], self.draft.end(index))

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
        return Qualified(self.starts[prefix], self.draft.end(end - 1), node, qualifiers) if qualifiers else node

    def _island(self, first: int, after: int) -> Expression:
        draft, tokens = self.draft, self.tokens
        index = start = first if tokens[first] in self.plain else self.skip_prefixes(first)
        if tokens[first] in self.plain and tokens[first + 1] == "::":
            node, index = self._compound_name(first, False, False)
            if index == after:
                return node
            draft.fold(first, index, node)
        elif self.starts_name(start):
            index = self.name(start, start > first)
        if index > start:
            end = self.skip_prefixes(index)
            node = self._qualified(first, start, index, end)
            if tokens[end] == "[" and (start > first or self.kind(node) == TYPE):
                node, end = self.dimensions(node, end)
            if end == after:
                return node
        end = self.expression(index, True, index > start, after)
        if end != after:
            raise draft.expected(end, f"`{tokens[after] or ';'}`")
        return read_island(draft, self.starts[start], draft.end(after - 1))

    def _compound_name(self, index: int, may_declare: bool, is_type: bool) -> tuple[Expression, int]:
        tokens, starts = self.tokens, self.starts
        start = starts[index]
        rooted = tokens[index] == "::"
        if rooted:
            index += 1
        parts: list[NamePart] = []
        while True:
            text = tokens[index]
            after = index + 1
            if text in self.plain and tokens[after] != "<":
                part = NamePart(starts[index], starts[index] + len(text), text, None)
            else:
                part, after = self._name_part(after if text == "template" else index, may_declare, is_type)
            parts.append(part)
            if tokens[after] != "::":
                break
            index = after + 1
        if len(parts) == 1 and not rooted:
            if part.arguments is None:
                return Identifier(part.start, part.end, part.text), after
            if part.text in DECLTYPE:
                return Decltype(start, part.end, part.arguments[0]), after
        return Name(start, part.end, tuple(parts), rooted), after

    def _name_part(self, index: int, may_declare: bool, is_type: bool) -> tuple[NamePart, int]:
        tokens = self.tokens
        draft = self.draft
        text = tokens[index]
        after = index + 1
        marks: list[int] = []
        if text not in self.plain:
            if not is_word(text) or text in STATEMENT_KEYWORDS or text in TAGS:
                raise draft.expected(index, "a name")
            if text in DECLTYPE and tokens[after] == "(":
                marks = [after, draft.closer(after, "(", ")")]
            elif text == "operator":
                after += 2 if tokens[after] in ("(", "[") else 1
                text = "".join(tokens[index:after])
        if tokens[after] == "<":
            marks = self.angles.arguments(after - 1, may_declare, is_type or after > index + 1)
        if not marks:
            return NamePart(self.starts[index], draft.end(after - 1), text, None), after
        arguments = []
        closer = marks[-1]
        if closer > after + 1 or text in DECLTYPE:
            for mark in marks[1:]:
                arguments.append(self.island(after + 1, mark))
                after = mark
        return NamePart(self.starts[index], self.starts[closer] + 1, text, tuple(arguments)), closer + 1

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
        self.draft.fold(first, index, Identifier(self.starts[first], self.draft.end(index - 1), text))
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
