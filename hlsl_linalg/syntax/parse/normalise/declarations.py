"""Normalises whole declarations: structs, enumerations, templates, aliases and constant buffers."""

from typing import Final

from hlsl_linalg.syntax.nodes import Attribute, Broken, Name, NamePart
from hlsl_linalg.syntax.parse.names import CALLABLE, TYPE, VALUE
from hlsl_linalg.syntax.parse.normalise.declarators import DeclaratorNormaliser
from hlsl_linalg.syntax.parse.normalise.keywords import MODIFIERS, TAGS

_OTHER_DECLARATIONS: Final = frozenset(
    "template using namespace _Static_assert static_assert public protected private".split()
)


class DeclarationNormaliser(DeclaratorNormaliser):
    def members(self, index: int) -> int:
        """The declarations between a pair of braces."""
        raise NotImplementedError

    def declaration(self, index: int, attributes: tuple[Attribute, ...] = (), is_template: bool = False) -> int:
        """A whole declaration, with its `;` or its body."""
        tokens = self.tokens
        token = tokens[index]
        if token in _OTHER_DECLARATIONS:
            if token == "template":
                return self._template(index, attributes)
            if token == "using":
                return self._using(index)
            if token == "namespace" and tokens[index + 2] == "{":
                return self._members_of(tokens[index + 1], self.name(index + 1))
            if token in ("_Static_assert", "static_assert"):
                return self._static_assert(index)
            if token != "namespace" and tokens[index + 1] == ":":
                raise self.draft.fault(index, "HLSL has no access specifiers: every member is public")
        modifiers: list[str] = []
        first = self.modifiers(index, modifiers) if token in MODIFIERS else index
        if tokens[first] in ("cbuffer", "tbuffer"):
            return self._constant_buffer(first)
        kind = VALUE
        if tokens[first] == "typedef":
            kind = TYPE
            first = self.modifiers(first + 1, modifiers)
        if tokens[first] in self.plain:
            after = self.name(first, True, True)
        elif tokens[first] in TAGS and self._defines_tag(first):
            self.draft.has_oddities = True
            after = self._enum(first) if tokens[first] == "enum" else self._struct(first)
            if tokens[after] == ";":
                return after + 1
            if self.draft.starts_line(after) and tokens[after + 1] not in (";", ",", "=", "[", ":"):
                return self._supply_semicolon(after)
        else:
            first, after = self.type_name(first)
        if attributes:
            self.draft.attributes[self.starts[first]] = attributes
        return self.declarators(first, after, modifiers, CALLABLE if is_template else kind)

    def _supply_semicolon(self, after: int) -> int:
        """Keep a type whose definition lacks only its `;`, since so much depends on it."""
        draft = self.draft
        fault = draft.expected(after, "`;`")
        if self.is_local or fault.end == len(draft.normalised):
            raise fault
        draft.normalised[fault.end] = ord(";")
        draft.statements[fault.start] = (Broken(fault.start, fault.end, fault.message, frozenset()),)
        return after

    def _template(self, first: int, attributes: tuple[Attribute, ...]) -> int:
        self.draft.has_oddities = True
        if self.tokens[first + 1] != "<":
            # An explicit instantiation declares nothing.
            after = self.declaration(first + 1)
            self.draft.blank(first, after)
            return after
        self.names.scopes.append({})
        index, more = self.attributes(self._template_head(first))
        index = self.declaration(index, attributes + more, True)
        self.names.scopes.pop()
        return index

    def _template_head(self, first: int) -> int:
        self.descend("template parameters", first)
        index = self.draft.require(first + 1, "<")
        if self.tokens[index] != ">":
            index = self._template_parameter(index)
            while self.tokens[index] == ",":
                index = self._template_parameter(index + 1)
        self.depth -= 1
        return self.draft.require(index, ">")

    def _template_parameter(self, index: int) -> int:
        tokens = self.tokens
        if tokens[index] == "template":
            index = self._template_head(index)
        kind = TYPE
        if tokens[index] in ("typename", "class") and not {"::", "<"} & {tokens[index + 1], tokens[index + 2]}:
            index += 1
        else:
            kind = VALUE
            index = self.modifiers(self.type_name(self.modifiers(index, []))[1], [])
        index = self.ellipsis(index)
        if self.starts_name(index):
            self.names.scopes[-1][tokens[index]] = kind
            index = self.name(index)
        if tokens[index] == "=":
            first, index = index + 1, self.argument_end(index + 1, ">")
            self.draft.fold(first, index, self.island(first, index))
        return index

    def _using(self, index: int) -> int:
        tokens = self.tokens
        first = index + 1 + (tokens[index + 1] == "namespace")
        first = self.modifiers(first, [])
        after = self.name(first, is_type=True)
        node, declared = self.node(first, after), self.declared_word(first, after)
        after = self.trailing_attributes(after)
        if tokens[after] == "=" and first == index + 1:
            target, end = self.type(after + 1)
            self.draft.fold(after + 1, end, target)
            self.declare(declared, TYPE)
            after = self.trailing_attributes(end)
        elif isinstance(node, Name) and tokens[index + 1] != "namespace":
            self.draft.has_oddities = True
            self.declare(node.parts[-1].text, self.kind(node))
        return self.draft.require(after, ";")

    def _static_assert(self, first: int) -> int:
        """The grammar knows it as `static_assert`, with a message that is one string."""
        draft = self.draft
        draft.replace(first, first + 1, b"static_assert")
        index = self.expression(draft.require(first + 1, "("), False)
        if self.tokens[index] == ",":
            if not self.tokens[index + 1].startswith('"'):
                raise draft.expected(index + 1, "a string")
            message, index = index + 1, self.expression(index + 1, False)
            draft.replace(message, index, b'""')
        return draft.require(draft.require(index, ")"), ";")

    def _constant_buffer(self, first: int) -> int:
        """The grammar's own rule fails on `register`, so only the braces are left."""
        draft, name = self.draft, first + 1
        index = self.annotations(name, self.declarator_name(name, False))
        part = NamePart(draft.starts[name], draft.end(name), self.tokens[name], None)
        draft.buffer_heads[draft.starts[index]] = self.tokens[first], part
        draft.blank(first, index)
        draft.has_oddities = True
        return self.members(index)

    def _members_of(self, owner: str, index: int) -> int:
        names = self.names
        owners, is_local = names.owners, self.is_local
        self.draft.has_oddities = True
        names.owners, self.is_local = (*owners, owner), False
        index = self.members(index)
        names.owners, self.is_local = owners, is_local
        return index

    def _defines_tag(self, index: int) -> bool:
        """Whether `struct` or `enum` begins a declaration of that type, and does not only name it."""
        tokens = self.tokens
        index += 1
        if tokens[index] in ("[", "{", ":", "class", "struct"):
            return True
        while tokens[index] and (tokens[index + 1] == "::" or tokens[index + 1] == "<"):
            if tokens[index + 1] == "<":
                index = self.angles.arguments(index, True, True)[-1]
            if tokens[index + 1] == "::":
                index += 2
        return tokens[index + 1] in ("{", ":", ";")

    def _struct(self, first: int) -> int:
        tokens = self.tokens
        self.draft.replace(first, first + 1, b"class")
        name = index = self.attributes(first + 1)[0]
        owner = "(unnamed)"
        if self.starts_name(name):
            index = self.name(name, True, True)
            node = self.node(name, index)
            self.declare(self.declared_word(name, index), TYPE)
            owner = node.parts[-1].text if isinstance(node, Name) else tokens[name]
        if tokens[index] == ";":
            return index
        separator = ":"
        while tokens[index] == separator:
            separator = ","
            index = self.type_name(index + 1)[1]
        return self._members_of(owner, index)

    def _enum(self, first: int) -> int:
        tokens = self.tokens
        names = self.names
        is_scoped = tokens[first + 1] in ("class", "struct")
        name = index = self.attributes(first + 1 + is_scoped)[0]
        if self.starts_name(name):
            index = self.name(name)
            self.declare(self.declared_word(name, index), TYPE)
        if tokens[index] == ":":
            self.draft.underlying[self.starts[first]], after = self.type(index + 1)
            self.draft.blank(index, after)
            index = after
        if tokens[index] == ";":
            return index
        index = self.draft.require(index, "{")
        while tokens[index] != "}":
            names.ledger.declared[f"{tokens[name]}::{tokens[index]}"] = VALUE
            if not is_scoped:
                self.declare(tokens[index], VALUE)
            index = self.trailing_attributes(self.name(index))
            if tokens[index] == "=":
                index = self.expression(index + 1, False)
            if tokens[index] != "}":
                index = self.draft.require(index, ",")
        return index + 1
