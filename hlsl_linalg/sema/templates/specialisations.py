"""Finds the specialisation of a template for some arguments, without trying each of thousands."""

from typing import Any

from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import functions, indexing
from hlsl_linalg.sema.lookup.scopes import Argument, Scope, Symbol
from hlsl_linalg.sema.templates import instances, packs
from hlsl_linalg.sema.templates.deduction import Pattern, deduce, placeholder_scope, same_arguments, take_apart
from hlsl_linalg.spec.types import Type, Value
from hlsl_linalg.syntax import nodes

_Templated = nodes.Struct | nodes.Alias | nodes.Variable
_Head = tuple[tuple[Argument, ...], tuple[Type, ...]]
"""Template arguments, and the types of a function's parameters."""
_Path = tuple[int, ...]
"""The way down to a part of a head."""


class _Index:
    """The specialisations of one template, by which parts of their heads are fixed and by what stands there."""

    def __init__(self) -> None:
        self.groups: dict[tuple[_Path, ...], dict[tuple[object, ...], list[Symbol]]] = {}
        self.count = 0
        """How many of the name's definitions it covers."""
        self.is_growing = False

    def add(self, symbol: Symbol, head: _Head) -> None:
        fixed = _fixed_parts(head, (), {})
        self.groups.setdefault(tuple(fixed), {}).setdefault(tuple(fixed.values()), []).append(symbol)

    def matching(self, head: _Head) -> list[Symbol]:
        found = []
        for paths, group in self.groups.items():
            keys = tuple([_key_at(head, path) for path in paths])
            found += group.get(keys, [])
        return found


def _parts(whole: Any) -> tuple[Any, ...]:
    return whole if type(whole) is tuple else take_apart(whole)


def _fixed_parts(whole: Any, path: _Path, found: dict[_Path, object]) -> dict[_Path, object]:
    if type(whole) is tuple or isinstance(whole, Pattern):
        for index, part in enumerate(_parts(whole)):
            _fixed_parts(part, (*path, index), found)
    elif not isinstance(whole, ErrorType):
        found[path] = _key_at(whole, ())
    return found


def _key_at(whole: Any, path: _Path) -> object:
    for index in path:
        parts = _parts(whole)
        whole = parts[index] if index < len(parts) else None
    return whole.value if isinstance(whole, Value) else whole


def candidates(
    compilation: Compilation,
    scope: Scope,
    word: str,
    arguments: tuple[Argument, ...],
    parameters: tuple[Type, ...] = (),
) -> list[Symbol]:
    """The definitions of a name in a scope, in their order, less those that are written for other arguments."""
    if not arguments or word not in compilation.definitions:
        return indexing.definitions_of(compilation, scope, word)
    index = compilation.specialisations.setdefault((scope, word), _Index())
    assert isinstance(index, _Index)
    if index.is_growing:
        # The head of one specialisation needs another instance of the template.
        return indexing.definitions_of(compilation, scope, word)
    index.is_growing = True
    for symbol in indexing.definitions_of(compilation, scope, word, index.count):
        index.add(symbol, _head(compilation, scope, symbol))
    index.count, index.is_growing = len(compilation.definitions[word]), False
    found = sorted(index.matching((arguments, parameters)), key=lambda symbol: symbol.start)
    start = (found or compilation.definitions[word])[0].start
    return found if compilation.try_candidates(max(len(found), len(index.groups)), start, word) else []


def _head(compilation: Compilation, scope: Scope, symbol: Symbol) -> _Head:
    """As much of it as is the same for every instance that it is tried on."""
    node = symbol.node
    assert isinstance(node, (nodes.Function, nodes.Variable, nodes.Struct))
    if not node.templates or packs.is_variadic(node) or (isinstance(node, nodes.Function) and any(node.templates)):
        return (), ()
    abstract = Context(compilation, placeholder_scope(scope, node.templates[-1]), symbol.base, True)
    arguments = instances.resolve_arguments(abstract, node.name.arguments or ())
    return arguments, functions.parameter_types(abstract, node) if isinstance(node, nodes.Function) else ()


def most_specialised(
    primary: Context, symbol: Symbol, word: str, arguments: tuple[Argument, ...]
) -> tuple[_Templated, Context] | None:
    compilation = primary.compilation
    best: tuple[_Templated, Context] | None = None
    best_patterns: tuple[Argument, ...] = ()
    for candidate in candidates(compilation, symbol.scope, word, arguments):
        if packs.is_variadic(candidate.node):
            candidate = packs.expand(compilation, candidate, arguments) or candidate
        node = candidate.node
        if not isinstance(node, (nodes.Struct, nodes.Variable)) or node.name.arguments is None or not node.templates:
            continue
        if symbol.variadic and len(node.name.arguments) != len(arguments):
            continue
        parameters = node.templates[-1]
        abstract = Context(compilation, placeholder_scope(symbol.scope, parameters), candidate.base, True)
        patterns = instances.resolve_arguments(abstract, node.name.arguments)
        deduced = _match(patterns, arguments, len(parameters))
        if deduced is None:
            continue
        context = Context(compilation, Scope(symbol.scope, primary.scope.trail), candidate.base, True)
        if not isinstance(instances.bind(context, parameters, deduced), tuple):
            continue
        # What could not be deduced must come out equal, defaults included.
        spelled = instances.resolve_arguments(context, node.name.arguments)
        defaults = Context(compilation, Scope(symbol.scope, primary.scope.trail), symbol.base, True)
        whole = (
            instances.bind(defaults, symbol.node.templates[-1], spelled)
            if isinstance(symbol.node, _Templated)
            else spelled
        )
        if not isinstance(whole, tuple) or not same_arguments(whole, arguments):
            continue
        is_narrower = best is None or _match(best_patterns, patterns, len(best[0].templates[-1])) is not None
        if is_narrower and (
            best is None or not candidate.variadic or _match(patterns, best_patterns, len(parameters)) is None
        ):
            best, best_patterns = (node, context), patterns
    return best


def _match(patterns: tuple[Argument, ...], actual: tuple[Argument, ...], count: int) -> list[Argument | None] | None:
    deduced: list[Argument | None] = [None] * count
    for pattern, argument in zip(patterns, actual, strict=False):
        if not deduce(pattern, argument, deduced):
            return None
    return deduced
