"""Variadic templates. Given the length of its packs, one is rewritten as an ordinary template.

A pack `Ts` of two becomes the parameters `Ts#0` and `Ts#1`, and each expansion becomes two copies of its pattern.
"""

from collections.abc import Sequence
from copy import copy
from operator import attrgetter
from typing import Any, Final

from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.lookup.scopes import Argument, Struct, Symbol
from hlsl_linalg.source.structs import field_names
from hlsl_linalg.spec.types import Type
from hlsl_linalg.syntax import nodes

MAX_NODES: Final = 100_000

_IS_PACK: Final = attrgetter("is_pack")
_Templated = nodes.Function | nodes.Struct | nodes.Alias | nodes.Variable


class _TooLarge(Exception):
    pass


def is_variadic(node: nodes.Statement | None) -> bool:
    return isinstance(node, _Templated) and bool(node.templates) and any(map(_IS_PACK, node.templates[-1]))


def expand(
    compilation: Compilation, symbol: Symbol, given: Sequence[Argument], passed: Sequence[Type] = ()
) -> Symbol | None:
    """The declaration whose packs suit these template arguments and a call's types; None past the limit."""
    node = symbol.node
    assert isinstance(node, _Templated)
    packs = [parameter.name for parameter in node.templates[-1] if parameter.is_pack]
    lengths = dict.fromkeys(packs, max(len(given) - len(node.templates[-1]) + len(packs), 0))
    if isinstance(node, nodes.Function):
        patterns = [
            nodes.PackExpansion(0, 0, each.type) if "..." in each.modifiers else each.type for each in node.parameters
        ]
        _measure(patterns, passed, lengths)
    else:
        _measure(node.name.arguments or (), given, lengths)
    key = symbol, tuple(lengths.values())
    if key not in compilation.expansions:
        was_within = compilation.expanded_nodes <= MAX_NODES
        try:
            node = _Expander(compilation, lengths).rewrite(node)
        except _TooLarge:
            if was_within:
                message = f"variadic templates expand to over {MAX_NODES:,} syntax nodes"
                Context(compilation, symbol.scope, symbol.base).fail("limit-exceeded", message, node.name)
            return None
        compilation.expansions[key] = Symbol(symbol.start, symbol.end, symbol.scope, node, symbol.base, None)
        compilation.expansions[key].variadic = symbol
    return compilation.expansions[key]


def _measure(patterns: Sequence[nodes.Expression], actual: Sequence[Argument], lengths: dict[str, int]) -> None:
    """An expansion takes all that remains of a list, which may be the arguments of a struct in another list."""
    for index, pattern in enumerate(patterns):
        if isinstance(pattern, nodes.PackExpansion):
            lengths.update(dict.fromkeys(lengths.keys() & _words_in(pattern.pattern), max(len(actual) - index, 0)))
        elif isinstance(pattern, nodes.Name) and index < len(actual) and isinstance(struct := actual[index], Struct):
            _measure(pattern.parts[-1].arguments or (), struct.arguments, lengths)


def _words_in(node: Any) -> set[str]:
    """Less those of the expansions in it, which have packs of their own."""
    if isinstance(node, nodes.Node) and not isinstance(node, nodes.PackExpansion):
        node = tuple([getattr(node, name) for name in field_names(type(node))])
    if isinstance(node, tuple):
        return {word for part in node for word in _words_in(part)}
    return {node} if isinstance(node, str) else set()


class _Expander:
    def __init__(self, compilation: Compilation, lengths: dict[str, int]) -> None:
        self._compilation = compilation
        self._lengths = lengths
        self._index = 0
        """Which element of its packs the pattern that is being copied takes."""

    def rewrite(self, node: Any) -> Any:
        if isinstance(node, tuple):
            return tuple([each for element in node for each in self._elements(element)])
        if isinstance(node, nodes.Body):
            return nodes.RewrittenBody(
                node.start, node.end, node.text, node.words, self.rewrite(self._compilation.unit.body(node))
            )
        if not isinstance(node, nodes.Node):
            return node
        if isinstance(node, nodes.Sizeof) and isinstance(node.operand, nodes.PackExpansion):
            pack = node.operand.pattern
            if isinstance(pack, nodes.Identifier) and pack.text in self._lengths:
                return nodes.Literal(node.start, node.end, f"{self._lengths[pack.text]}u")
        self._compilation.expanded_nodes += 1
        if self._compilation.expanded_nodes > MAX_NODES:
            raise _TooLarge
        result = copy(node)
        for name in field_names(type(node)):
            setattr(result, name, self.rewrite(getattr(node, name)))
        if isinstance(result, (nodes.Identifier, nodes.NamePart)) and result.text in self._lengths:
            result.text += f"#{self._index}"
        elif isinstance(result, nodes.Member):
            result.member.text = result.member.text.partition("#")[0]
        return result

    def _elements(self, node: Any) -> list[Any]:
        """What one element of a list becomes. An expansion of an inner template's packs is left for later."""
        if isinstance(node, nodes.TemplateParameter) and node.is_pack and node.name in self._lengths:
            names = [f"{node.name}#{index}" for index in range(self._lengths[node.name])]
            return [
                nodes.TemplateParameter(node.start, node.end, name, self.rewrite(node.type), None) for name in names
            ]
        if isinstance(node, nodes.PackExpansion) and (length := self._length_of(node.pattern)) is not None:
            return self._copies(node.pattern, length)
        is_pack = isinstance(node, nodes.Variable) and "..." in node.modifiers
        if is_pack and (length := self._length_of(node.type)) is not None:
            self._lengths[node.name.text] = length
            parameter = copy(node)
            parameter.modifiers -= {"..."}
            return self._copies(parameter, length)
        return [self.rewrite(node)]

    def _length_of(self, pattern: nodes.Node) -> int | None:
        return min([self._lengths[word] for word in self._lengths.keys() & _words_in(pattern)], default=None)

    def _copies(self, pattern: nodes.Node, length: int) -> list[Any]:
        outer, copies = self._index, []
        for index in range(length):
            self._index = index
            copies.append(self.rewrite(pattern))
        self._index = outer
        return copies
