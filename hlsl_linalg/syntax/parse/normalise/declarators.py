"""Normalises variables, functions and parameters, and enters each name as a type, a value or a function."""

from typing import Final

from hlsl_linalg.syntax.nodes import ArrayOf, Identifier, Name
from hlsl_linalg.syntax.parse.draft import Draft, ScopedBody, cut_body
from hlsl_linalg.syntax.parse.names import CALLABLE, TYPE, VALUE, Names
from hlsl_linalg.syntax.parse.normalise.decorations import DECORATION_MARKS, DecorationNormaliser
from hlsl_linalg.syntax.parse.normalise.keywords import MODIFIERS, TAGS
from hlsl_linalg.syntax.parse.normalise.types import CONTINUES_A_NAME

_AFTER_A_VARIABLE: Final = frozenset(";,)")
_AFTER_A_TYPE: Final = MODIFIERS | {"["}


class DeclaratorNormaliser(DecorationNormaliser):
    def __init__(self, draft: Draft, names: Names, bodies: dict[int, ScopedBody]) -> None:
        super().__init__(draft, names)
        self.is_local = False
        """Whether declarations are those of a block."""
        self._masked_bodies = bodies

    def declarators(self, first: int, index: int, modifiers: list[str], kind: int, closer: str = ";") -> int:
        """What follows the type that begins at `first`, through to the `closer` or the end of a function's body."""
        tokens = self.tokens
        if modifiers or tokens[index] in _AFTER_A_TYPE:
            index = self._type_suffix(first, index, modifiers)
        while True:
            name = index
            declared: str | None = tokens[name]
            index = after = name + 1
            if declared not in self.plain or tokens[after] in CONTINUES_A_NAME:
                is_parenthesised = declared == "(" and tokens[name + 2] == ")" and tokens[name + 3] != "{"
                name += is_parenthesised
                index = after = self.declarator_name(name, kind == CALLABLE)
                declared = self.declared_word(name, after)
                if is_parenthesised:
                    self.draft.blank(name - 1, name)
                    self.draft.blank(after, after + 1)
                    index += 1
            if tokens[index] == "(":
                self.declare(declared, TYPE if kind == TYPE else CALLABLE)
                index = self._function(name, index)
                if tokens[index - 1] == "}":
                    return index
            else:
                self.declare(declared, kind)
                index = self._variable(name, index, closer == ";")
            if tokens[index] == closer:
                return index + 1
            if tokens[index] != "," or closer != ";":
                raise self.draft.expected(index, f"`{closer}`")
            index += 1

    def typed_name(self, index: int, closer: str) -> int:
        """The declaration in a condition."""
        modifiers: list[str] = []
        first, after = self.type_name(self.modifiers(index, modifiers))
        return self.declarators(first, after, modifiers, VALUE, closer)

    def type_name(self, first: int) -> tuple[int, int]:
        if self.tokens[first] in TAGS:
            self.draft.blank(first, first + 1)
            first += 1
        if self.tokens[first] not in self.plain and not self.starts_name(first):
            raise self.draft.expected(first, "a type")
        return first, self.name(first, True, True)

    def _type_suffix(self, first: int, index: int, modifiers: list[str]) -> int:
        if self.tokens[index] in _AFTER_A_TYPE:
            index = self.modifiers(self.trailing_attributes(index), modifiers)
        if modifiers:
            self.draft.modifiers[self.starts[first]] = frozenset(modifiers)
        return index

    def declarator_name(self, index: int, is_template: bool) -> int:
        tokens = self.tokens
        if tokens[index] == ":" and tokens[index + 1][:1].isalnum():
            return index
        if tokens[index + 1] == "<" and not is_template and self.is_annotation(index + 1) and self.starts_name(index):
            self.draft.mask(index)
            return index + 1
        return self.name(index, True, True)

    def declared_word(self, first: int, after: int) -> str | None:
        """The word that a name declares. One with `::` or template arguments declares nothing new."""
        folded = self.draft.folded.get(self.starts[first])
        if folded is None:
            return self.tokens[first] if after > first else ""
        return folded.text if isinstance(folded, Identifier) else None

    def declare(self, name: str | None, kind: int) -> None:
        if name is None:
            self.draft.has_oddities = True
        elif self.is_local:
            self.names.scopes[-1][name] = kind
        else:
            self.names.declare_member(name, kind)

    def _variable(self, name: int, index: int, may_have_state: bool) -> int:
        """What follows the name of a variable or a parameter."""
        tokens = self.tokens
        draft = self.draft
        if tokens[index] in _AFTER_A_VARIABLE:
            return index
        while tokens[index] == "[" and tokens[index + 1] != "[":
            index = draft.require(index + 1 if tokens[index + 1] == "]" else self.expression(index + 1, False), "]")
        if tokens[index] in DECORATION_MARKS:
            index = self.annotations(name, index)
        if tokens[index] == "=" and tokens[index + 1] != "sampler_state":
            index = self.expression(index + 1, False)
            return self.annotations(name, index) if tokens[index] in DECORATION_MARKS else index
        block = index + 2 if tokens[index] == "=" else index
        if tokens[block] == "{" and may_have_state:
            after = draft.closer(block, "{", "}") + 1
            if tokens[after] in (";", ","):
                draft.blank(index, after)
                return after
        return index

    def _function(self, name: int, index: int) -> int:
        tokens = self.tokens
        draft = self.draft
        names = self.names
        draft.has_oddities = True
        node = draft.folded.get(self.starts[name])
        owners = names.owners
        if isinstance(node, Name):
            names.owners += tuple([part.text for part in node.parts[:-1]])
        names.scopes.append({})
        index += 1
        if tokens[index] != ")":
            index = self._parameter(index)
            while tokens[index] == ",":
                index = self._parameter(index + 1)
        index = first = draft.require(index, ")")
        if tokens[index] != "{":
            array, index = self.dimensions(self.node(name, name + 1), first)
            if isinstance(array, ArrayOf):
                draft.result_dimensions[self.starts[name]] = array.dimensions
                draft.blank(first, index)
            index = self.annotations(name, self.modifiers(index, []))
        if tokens[index] == "{":
            after = draft.closer(index, "{", "}") + 1
            start = draft.starts[index]
            body = self._masked_bodies.get(start) or cut_body(start, draft.text[start : draft.end(after - 1)])
            draft.bodies[draft.starts[name]] = body
            body.owners, body.locals = names.owners, names.locals_among(body.words)
            draft.replace(index, after, b";")
            index = after
        names.scopes.pop()
        names.owners = owners
        return index

    def _parameter(self, index: int) -> int:
        modifiers: list[str] = []
        index = self.modifiers(index, modifiers)
        if self.tokens[index] == "[":
            index = self.modifiers(self.attributes(index)[0], modifiers)
        first, index = self.type_name(index)
        if self.tokens[index] == "..." and self.ellipsis(index) > index:
            modifiers.append("...")
            index += 1
        name = index = self._type_suffix(first, index, modifiers)
        if self.starts_name(name):
            index = self.declarator_name(name, False)
            self.names.scopes[-1][self.tokens[name]] = VALUE
        return self._variable(name if index > name else first, index, False)
