"""Normalises names, types and expressions, so that the grammar can read each in only one way."""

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
    Sizeof,
)
from hlsl_linalg.syntax.parse.convert.expressions import read_island
from hlsl_linalg.syntax.parse.draft import Draft
from hlsl_linalg.syntax.parse.names import IS_202X, TYPE, UNKNOWN, Names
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

_OTHER: Final = 0
_INFIX: Final = 1
_SIGN: Final = 2
_PREFIX: Final = 3
_STEP: Final = 4
_OPENING: Final = 5
_CLOSING: Final = 6
_DOT: Final = 7
_COMMA: Final = 8
_END: Final = 9
_ASSIGNMENTS: Final = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
_ROLES: Final = {
    token: role
    for role, tokens in (
        (_INFIX, " ".join(["* / % & | ^ && || << >> < > <= >= == !=", *_ASSIGNMENTS])),
        (_SIGN, "+ -"),
        (_PREFIX, "! ~"),
        (_STEP, "++ --"),
        (_OPENING, "( [ { ?"),
        (_CLOSING, ") ] } :"),
        (_DOT, "."),
        (_COMMA, ","),
        (_END, " ".join([";", *STATEMENT_KEYWORDS])),
    )
    for token in tokens.split()
} | {"": _END}
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}", "?": ":"}
_SPECIAL: Final = GRAMMAR_KEYWORDS | DECLTYPE | TAGS | {"sizeof", "operator"}
_NEVER_PLAIN: Final = SIZED | DECLTYPE | TAGS | STATEMENT_KEYWORDS | {"operator"}
_NO_NAMES: Final = STATEMENT_KEYWORDS | {"sizeof", "true", "false"}
_TYPE_PREFIXES: Final = MODIFIERS | TAGS
_CONTINUES_A_TYPE: Final = frozenset([")", "(", "[", "*", "&", "&&", "++", "--"])
_SIZED_BASES: Final = ("int", "min16int", "min12int", "uint", "min16uint", "dword")


class ExpressionNormaliser:
    """Each method takes the index of a token, and returns the index after what it has dealt with."""

    def __init__(self, draft: Draft, names: Names) -> None:
        self.draft = draft
        self.tokens = draft.tokens
        self.names = names
        self.angles = Angles(draft, names)
        self.depth = 0

    def expression(self, index: int, with_commas: bool, has_operand: bool = False, stop: int = -1) -> int:
        """With `has_operand`, the expression's first name has been dealt with already."""
        tokens = self.tokens
        draft = self.draft
        opened: list[int] = []
        groups: dict[int, bool] = {}  # Each `(` that is no call's, and whether it holds a comma.
        while index != stop:
            token = tokens[index]
            role = _ROLES.get(token, _OTHER)
            if role == _OTHER:
                if has_operand:
                    if not opened or opened[-1] in groups or self.ellipsis(index) == index:
                        break
                    index += 1
                    continue
                following = tokens[index + 1]
                if following != "::" and following != "<" and token.isidentifier() and token not in _SPECIAL:
                    index += 1
                elif token == "sizeof" and following not in ("(", "..."):
                    self._prefix(index, index + 1, None)
                    index += 1
                    continue
                else:
                    index = self._operand(index)
                has_operand = True
                continue
            if role == _OPENING:
                if len(opened) >= NESTING:
                    raise nested_too_deeply("brackets", draft.starts[index], draft.ends[index])
                if token == "(" and not has_operand:
                    after, has_operand = self._group_or_cast(index)
                    if has_operand or after == index + 1:
                        opened.append(index)
                        groups[index] = False
                    index = after
                    continue
                if not (self._opens_list(index, opened) if token == "{" else has_operand):
                    break
                opened.append(index)
                has_operand = False
            elif role == _CLOSING:
                if not opened or _CLOSERS[tokens[opened[-1]]] != token:
                    break
                if not has_operand and (opened[-1] in groups or tokens[index - 1] + token not in ("()", "{}", ",}")):
                    break
                first = opened.pop()
                if groups.get(first):
                    # The grammar takes `(a = 1, b)` for the start of a fold expression.
                    draft.fold(first, index + 1, read_island(draft, draft.ends[first], draft.starts[index]))
                has_operand = token != ":"
            elif role == _DOT:
                if not has_operand:
                    break
                index = self.name(index + 1)
                continue
            elif role in (_INFIX, _COMMA):
                if not has_operand or (role == _COMMA and not opened and not with_commas):
                    break
                if token == "<":
                    draft.normalised[draft.starts[index]] = ord(">")
                elif token in _ASSIGNMENTS and tokens[index - 1][0].isdigit():
                    raise draft.fault(index - 1, "a number cannot be assigned to")
                elif role == _COMMA and opened and opened[-1] in groups:
                    groups[opened[-1]] = True
                has_operand = False
            elif role == _SIGN:
                has_operand = False
            elif role == _END or (role == _PREFIX and has_operand):
                break
            elif role == _PREFIX:
                # The grammar takes `~x` for a destructor.
                draft.replace(index, index + 1, b"!")
            elif has_operand:
                # It binds the `++` of `-x++` too loosely, but a call as it should.
                draft.replace(index, index + 1, b"()")
            index += 1
        if not has_operand:
            raise draft.expected(index, "an expression")
        if opened:
            raise draft.expected(index, f"`{_CLOSERS[tokens[opened[-1]]]}`")
        return index

    def name(self, index: int, may_declare: bool = False, is_type: bool = False) -> int:
        """Fold a name, with its `::` and its template arguments, into one identifier."""
        tokens = self.tokens
        draft = self.draft
        token = tokens[index]
        following = tokens[index + 1]
        if following != "::" and following != "<" and token.isidentifier() and token not in _NEVER_PLAIN:
            if token in GRAMMAR_KEYWORDS:
                draft.fill(index, index + 1, b"x")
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
        start, end = draft.starts[first], draft.ends[index - 1]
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
        self.draft.ellipses.add(self.draft.ends[index - 1])
        self.draft.blank(index, index + 1)
        return index + 1

    def node(self, first: int, after: int) -> Expression:
        """The name that `name` has just passed."""
        start = self.draft.starts[first]
        return self.draft.folded.get(start) or Identifier(start, self.draft.ends[after - 1], self.tokens[first])

    def kind(self, node: Expression) -> int:
        if isinstance(node, Identifier):
            return self.names.kind(node.text, None)
        if isinstance(node, Name):
            parts = node.parts
            return self.names.kind(parts[-1].text, parts[-2].text if len(parts) > 1 else "" if node.rooted else None)
        return TYPE

    def starts_name(self, index: int) -> bool:
        token = self.tokens[index]
        return token == "::" or (is_word(token) and token not in _NO_NAMES)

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
                return Literal(draft.starts[first], draft.ends[first], token)
            if token.isidentifier() and token not in _NEVER_PLAIN and token != "true" and token != "false":
                return Identifier(draft.starts[first], draft.ends[first], token)
        if after > first + 1 and self.ellipsis(after - 1) == after:
            return PackExpansion(draft.starts[first], draft.ends[after - 1], self.island(first, after - 1))
        self.descend("template arguments", first)
        node = self._island(first, after)
        self.depth -= 1
        return node

    def descend(self, what: str, index: int) -> None:
        self.depth += 1
        if self.depth > NESTING:
            raise nested_too_deeply(what, self.draft.starts[index], self.draft.ends[index])

    def type(self, index: int) -> tuple[Expression, int]:
        """A type with its modifiers and dimensions, as in an alias. The caller folds or blanks it."""
        first = self._skip_prefixes(index)
        after = self.name(first, is_type=True)
        end = self._skip_prefixes(after)
        return self.dimensions(self._qualified(index, first, after, end), end)

    def _qualified(self, prefix: int, first: int, after: int, end: int) -> Expression:
        """The name from `first` to `after`, with the qualifiers from `prefix` to `end` around it."""
        node = self.node(first, after)
        if prefix == first and after == end:
            return node
        qualifiers = TYPE_QUALIFIERS.intersection(self.tokens[prefix:first] + self.tokens[after:end])
        return Qualified(self.draft.starts[prefix], self.draft.ends[end - 1], node, qualifiers) if qualifiers else node

    def _island(self, first: int, after: int) -> Expression:
        draft = self.draft
        index = start = self._skip_prefixes(first)
        if self.starts_name(start):
            index = self.name(start, start > first)
            end = self._skip_prefixes(index)
            node = self._qualified(first, start, index, end)
            if self.tokens[end] == "[" and (start > first or self.kind(node) == TYPE):
                node, end = self.dimensions(node, end)
            if end == after:
                return node
        end = self.expression(index, True, index > start, after)
        if end != after:
            raise draft.expected(end, f"`{self.tokens[after] or ';'}`")
        return read_island(draft, draft.starts[start], draft.ends[after - 1])

    def _name_part(self, index: int, parts: list[NamePart], may_declare: bool, is_type: bool) -> int:
        tokens = self.tokens
        draft = self.draft
        text = tokens[index]
        after = index + 1
        marks: list[int] = []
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
                arguments = tuple([self.island(marks[at] + 1, marks[at + 1]) for at in range(len(marks) - 1)])
            after = marks[-1] + 1
        parts.append(NamePart(draft.starts[index], draft.ends[after - 1], text, arguments))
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
        self.draft.fold(first, index, Identifier(self.draft.starts[first], self.draft.ends[index - 1], text))
        return index

    def _skip_prefixes(self, index: int) -> int:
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
        return ArrayOf(element.start, self.draft.ends[index - 1], element, tuple(dimensions)), index

    def _operand(self, index: int) -> int:
        """Any operand but a plain word."""
        tokens = self.tokens
        draft = self.draft
        token = tokens[index]
        after = index + 1
        if token[0].isdigit() or (token[0] == "." and token != "..."):
            if tokens[after] == ".":
                draft.fill(index, after, b"x")
            elif not token.isdigit() or not token.isascii():
                draft.fill(index, after, b"1")
            return after
        if token[0] in "\"'":
            if len(token) < 2 or token[-1] != token[0]:
                raise draft.fault(index, f"expected a closing `{token[0]}` before the end of the line")
            while token[0] == '"' and tokens[after].startswith('"'):
                after += 1
            start, end = draft.starts[index], draft.ends[after - 1]
            draft.fold(index, after, Literal(start, end, " ".join(tokens[index:after])))
        elif token == "sizeof":
            opening = draft.require(self.ellipsis(after), "(") - 1
            closer = draft.closer(opening, "(", ")")
            operand = self.island(opening + 1, closer)
            operand = PackExpansion(operand.start, operand.end, operand) if opening > after else operand
            draft.fold(index, closer + 1, Sizeof(draft.starts[index], draft.ends[closer], operand))
            after = closer + 1
        elif token == "typename":
            draft.blank(index, after)
            after = self.name(after, is_type=True)
        elif token in ("true", "false"):
            draft.fold(index, after, Literal(draft.starts[index], draft.ends[index], token))
        elif self.starts_name(index) and token not in TAGS and not self.is_modifier(index):
            return self.name(index)
        else:
            raise draft.expected(index, "an expression")
        self.disguise_value(index, after)
        return after

    def _group_or_cast(self, opening: int) -> tuple[int, bool]:
        """Deal with a cast; or with the `(` of a group and, returning True, the name that comes first in it."""
        tokens = self.tokens
        first = self._skip_prefixes(opening + 1)
        if not self.starts_name(first):
            if first > opening + 1:
                raise self.draft.expected(first, "a type")
            return first, False
        after = self.name(first, first > opening + 1)
        end = self._skip_prefixes(after)
        is_type = first > opening + 1 or end > after or tokens[first] in SIZED
        if is_type or (tokens[end] in (")", "[") and self._is_cast(self.node(first, after), end)):
            target, end = self.dimensions(self.node(first, after), end)
            self._prefix(opening, self.draft.require(end, ")"), target)
            return end + 1, False
        self.disguise_value(first, after)
        return after, True

    def _is_cast(self, name: Expression, index: int) -> bool:
        tokens = self.tokens
        while tokens[index] == "[":
            index = self.draft.closer(index, "[", "]") + 1
        if tokens[index] != ")":
            return False
        following = tokens[index + 1]
        role = _ROLES.get(following, _OTHER)
        if role in (_SIGN, _STEP):
            return self.kind(name) == TYPE
        if following == "(":
            return self.kind(name) in (TYPE, UNKNOWN)
        # A value in parentheses before another operand is a missing `;` or operator.
        return role in (_OTHER, _PREFIX) and (
            not self.draft.starts_line(index + 1) or self.kind(name) in (TYPE, UNKNOWN)
        )

    def _opens_list(self, brace: int, opened: list[int]) -> bool:
        before = self.tokens[brace - 1]
        return self.tokens[opened[-1]] == "{" and before in ("{", ",") if opened else before == "="

    def _prefix(self, first: int, after: int, target: Expression | None) -> None:
        self.draft.casts[self.draft.starts[first]] = target
        self.draft.replace(first, after, b"!")
