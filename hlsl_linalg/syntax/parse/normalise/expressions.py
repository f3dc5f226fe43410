"""Normalises expressions, so that the grammar can read each in only one way."""

from typing import Final

from hlsl_linalg.syntax.faults import nested_too_deeply
from hlsl_linalg.syntax.lexing import is_closed
from hlsl_linalg.syntax.limits import NESTING
from hlsl_linalg.syntax.nodes import (
    Expression,
    Literal,
    PackExpansion,
    Sizeof,
)
from hlsl_linalg.syntax.parse.convert.expressions import read_island
from hlsl_linalg.syntax.parse.names import TYPE, UNKNOWN
from hlsl_linalg.syntax.parse.normalise.keywords import (
    SIZED,
    STATEMENT_KEYWORDS,
    TAGS,
)
from hlsl_linalg.syntax.parse.normalise.types import CONTINUES_A_NAME, TypeNormaliser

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
_ASSIGNMENT: Final = 10
_LESS: Final = 11
_ROLES: Final = {
    token: role
    for role, tokens in (
        (_INFIX, "* / % & | ^ && || << >> > <= >= == !="),
        (_LESS, "<"),
        (_ASSIGNMENT, "= += -= *= /= %= &= |= ^= <<= >>="),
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


class ExpressionNormaliser(TypeNormaliser):
    def expression(self, index: int, with_commas: bool, has_operand: bool = False, stop: int = -1) -> int:
        """With `has_operand`, the expression's first name has been dealt with already."""
        tokens, plain, draft = self.tokens, self.plain, self.draft
        opened: list[int] = []
        groups: dict[int, bool] = {}  # Each `(` that is no call's, and whether it holds a comma.
        while index != stop:
            token = tokens[index]
            if token not in _ROLES:
                if has_operand:
                    if not opened or opened[-1] in groups or self.ellipsis(index) == index:
                        break
                    index += 1
                    continue
                after = index + 1
                following = tokens[after]
                if (token in plain and following not in CONTINUES_A_NAME) or (token.isdigit() and following != "."):
                    index = after
                elif token == "sizeof" and following not in ("(", "..."):
                    self._prefix(index, after, None)
                    index = after
                    continue
                else:
                    index = self._operand(index)
                has_operand = True
                continue
            role = _ROLES[token]
            if role == _SIGN or (role == _INFIX and has_operand):
                has_operand = False
            elif role == _END:
                break
            elif role == _COMMA:
                if not has_operand or not (opened or with_commas):
                    break
                if opened and opened[-1] in groups:
                    groups[opened[-1]] = True
                has_operand = False
            elif role == _OPENING:
                if len(opened) >= NESTING:
                    raise nested_too_deeply("brackets", draft.starts[index], draft.end(index))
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
                    draft.fold(first, index + 1, read_island(draft, draft.end(first), draft.starts[index]))
                has_operand = token != ":"
            elif role == _DOT:
                if not has_operand:
                    break
                index = self.name(index + 1)
                continue
            elif role in (_ASSIGNMENT, _LESS):
                if not has_operand:
                    break
                if role == _LESS:
                    draft.normalised[draft.starts[index]] = ord(">")
                elif tokens[index - 1][0].isdigit():
                    raise draft.fault(index - 1, "a number cannot be assigned to")
                has_operand = False
            elif role == _PREFIX:
                if has_operand:
                    break
                # The grammar takes `~x` for a destructor.
                draft.replace(index, index + 1, b"!")
            elif role != _STEP:
                break
            elif has_operand:
                # It binds the `++` of `-x++` too loosely, but a call as it should.
                draft.replace(index, index + 1, b"()")
            index += 1
        if not has_operand:
            raise draft.expected(index, "an expression")
        if opened:
            raise draft.expected(index, f"`{_CLOSERS[tokens[opened[-1]]]}`")
        return index

    def _operand(self, index: int) -> int:
        """Any operand but a plain word or a decimal integer."""
        tokens = self.tokens
        draft = self.draft
        token = tokens[index]
        after = index + 1
        if token in self.plain:
            return self.name(index)
        if token[0].isdigit() or (token[0] == "." and token != "..."):
            draft.fill(index, after, b"x" if tokens[after] == "." else b"1")
            return after
        if token[0] in "\"'":
            while token[0] == '"' and tokens[after].startswith('"'):
                after += 1
            for piece in range(index, after):
                if not is_closed(tokens[piece]):
                    raise draft.fault(piece, f"expected a closing `{token[0]}` before the end of the line")
            start, end = draft.starts[index], draft.end(after - 1)
            draft.fold(index, after, Literal(start, end, " ".join(tokens[index:after])))
        elif token == "sizeof":
            opening = draft.require(self.ellipsis(after), "(") - 1
            closer = draft.closer(opening, "(", ")")
            operand = self.island(opening + 1, closer)
            operand = PackExpansion(operand.start, operand.end, operand) if opening > after else operand
            draft.fold(index, closer + 1, Sizeof(draft.starts[index], draft.end(closer), operand))
            after = closer + 1
        elif token == "typename":
            draft.blank(index, after)
            after = self.name(after, is_type=True)
        elif token in ("true", "false"):
            draft.fold(index, after, Literal(draft.starts[index], draft.end(index), token))
        elif self.starts_name(index) and token not in TAGS and not self.is_modifier(index):
            return self.name(index)
        else:
            raise draft.expected(index, "an expression")
        self.disguise_value(index, after)
        return after

    def _group_or_cast(self, opening: int) -> tuple[int, bool]:
        """Deal with a cast; or with the `(` of a group and, returning True, the name that comes first in it."""
        tokens = self.tokens
        first = opening + 1
        if tokens[first] in self.plain and _ROLES.get(tokens[first + 1]) in (_INFIX, _SIGN, _DOT):
            self.disguise_value(first, first + 1)
            return first + 1, True
        first = self.skip_prefixes(first)
        if not self.starts_name(first):
            if first > opening + 1:
                raise self.draft.expected(first, "a type")
            return first, False
        after = self.name(first, first > opening + 1)
        end = self.skip_prefixes(after)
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
