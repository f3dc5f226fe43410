"""Blanks and records what decorates a declaration: attributes, modifiers, semantics and bit widths."""

from typing import Final

from hlsl_linalg.syntax.nodes import Attribute, Expression, Identifier
from hlsl_linalg.syntax.parse.normalise.expressions import ExpressionNormaliser
from hlsl_linalg.syntax.parse.normalise.keywords import MODIFIERS

DECORATION_MARKS: Final = frozenset("[<:")
"""What `annotations` deals with begins with one of these."""


class DecorationNormaliser(ExpressionNormaliser):
    def attributes(self, index: int) -> tuple[int, tuple[Attribute, ...]]:
        """Blank each `[name(arguments)]` and `[[name(arguments)]]`."""
        tokens = self.tokens
        draft = self.draft
        first = index
        found = []
        while tokens[index] == "[":
            is_double = tokens[index + 1] == "["
            index += is_double
            while True:
                name = index = index + 1
                while tokens[index].isidentifier() and tokens[index + 1] == "::":
                    index += 2
                if not tokens[index].isidentifier():
                    raise draft.expected(index, "the name of an attribute")
                text = "".join(tokens[name : index + 1])
                index, arguments = self._attribute_arguments(index + 1)
                found.append(Attribute(draft.starts[name], draft.end(index - 1), text, arguments))
                if tokens[index] != ",":
                    break
            index = draft.require(index, "]")
            if is_double:
                index = draft.require(index, "]")
        if index > first:
            draft.blank(first, index)
        return index, tuple(found)

    def trailing_attributes(self, index: int) -> int:
        return self.attributes(index)[0] if self.tokens[index] == "[" == self.tokens[index + 1] else index

    def modifiers(self, index: int, modifiers: list[str]) -> int:
        first = index
        while self.tokens[index] in MODIFIERS and self.is_modifier(index):
            if self.tokens[index] != "typename":
                modifiers.append(self.tokens[index])
            index += 1
        if index > first:
            self.draft.blank(first, index)
        return index

    def annotations(self, name: int, index: int) -> int:
        """Blank semantics, `register`, `packoffset`, payload qualifiers, bit widths and `<annotations>`."""
        tokens = self.tokens
        draft = self.draft
        while tokens[index] in DECORATION_MARKS:
            first = index = self.trailing_attributes(index)
            if tokens[index] == "<" and self.is_annotation(index):
                while tokens[index + 1] != ">" or tokens[index] not in ("<", ";"):
                    index += 1
                    if index >= draft.count:
                        raise draft.expected(first + 1, "`>`")
                index += 2
            elif tokens[index] != ":":
                return index
            elif tokens[index + 1] in ("register", "packoffset", "read", "write") and tokens[index + 2] == "(":
                index = draft.closer(index + 2, "(", ")") + 1
                words = tuple([token for token in tokens[first + 3 : index] if token[0].isalnum()])
                draft.bindings.setdefault(draft.starts[name], {})[tokens[first + 1]] = words
            elif name != index and self.starts_name(index + 1) and tokens[index + 2] not in ("::", "+", "-", "*", "("):
                draft.semantics[draft.starts[name]] = tokens[index + 1]
                index += 2
            elif tokens[index - 1] == ")" or not self.names.owners:
                raise draft.expected(index + 1, "a semantic")
            else:
                return self._bit_width(name, index)
            draft.blank(first, index)
        return index

    def is_annotation(self, index: int) -> bool:
        tokens = self.tokens
        return (tokens[index + 1] == ">" and tokens[index + 2] != "::") or tokens[index + 3] in ("=", ";")

    def argument_end(self, index: int, closer: str) -> int:
        """The `,` or the `closer` after an attribute's argument or a template parameter's default."""
        tokens = self.tokens
        while tokens[index] not in (",", closer, ";", "", "{", "}", "]"):
            if tokens[index] in ("(", "["):
                index = self.draft.closer(index, tokens[index], ")" if tokens[index] == "(" else "]")
            elif tokens[index + 1] == "<" and tokens[index].isidentifier():
                index = [index, *self.angles.arguments(index, False, False, 1)][-1]
            index += 1
        return index

    def _attribute_arguments(self, index: int) -> tuple[int, tuple[Expression, ...]]:
        if self.tokens[index] != "(":
            return index, ()
        if self.tokens[index + 1] == ")":
            return index + 2, ()
        arguments: list[Expression] = []
        while not arguments or self.tokens[index] == ",":
            first, index = index + 1, self.argument_end(index + 1, ")")
            arguments.append(self.island(first, index))
        return self.draft.require(index, ")"), tuple(arguments)

    def _bit_width(self, name: int, colon: int) -> int:
        draft = self.draft
        after = self.argument_end(colon + 1, ")")
        width = self.island(colon + 1, after)
        draft.blank(colon, after)
        if name == colon:
            name += 1
            draft.replace(name, after, b"x")
            draft.folded[draft.starts[name]] = Identifier(draft.starts[colon], draft.starts[colon], "")
        draft.bit_widths[draft.starts[name]] = width
        return after
