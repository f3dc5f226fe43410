"""C++ name lookup: the symbols that a name finds in blocks, bases and namespaces."""

from bisect import bisect_right
from typing import Final

from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.sema.lookup.scopes import ANYWHERE, FieldName, Scope, Struct, Symbol
from hlsl_linalg.syntax import nodes

_OBJECTS: Final = frozenset((nodes.Variable, nodes.Function, Variable, FieldName))


def look_up(scope: Scope, name: str, position: int, types_only: bool) -> list[Symbol]:
    """Unqualified lookup, of what is declared before `position`. The result is not to be changed."""
    nominated: dict[Scope, None] | None = None
    while True:
        while scope.is_plain and name not in scope.symbols:
            scope = scope.parent  # type: ignore[assignment]
        if scope.struct is not None:
            search = own_symbols if scope.struct.has_dependent_base else look_in
            found = search(scope, name, ANYWHERE, types_only)
        else:
            found = own_symbols(scope, name, position, types_only) if name in scope.symbols else []
        if scope.directives and name in scope.namespaces.declaring:
            nominated = _nominated_with(scope, name, position, nominated or {})
        if nominated:
            found = found.copy()
            for namespace in nominated:
                # A directive's names join the nearest scope that encloses both it and its namespace.
                if namespace is not scope and (scope.parent is None or _encloses(scope, namespace)):
                    found += own_symbols(namespace, name, position, types_only)
        if found or scope.parent is None:
            return found
        scope = scope.parent


def look_in(scope: Scope, name: str, position: int, types_only: bool) -> list[Symbol]:
    """Qualified lookup, in a namespace or a struct."""
    found = own_symbols(scope, name, position, types_only)
    if not found and scope.directives:
        for namespace in _nominated_with(scope, name, position, {}):
            found += own_symbols(namespace, name, position, types_only)
    if not found and scope.struct is not None and scope.struct.bases:
        return _inherited(scope.struct, name, types_only)
    return found


def _inherited(struct: Struct, name: str, types_only: bool) -> list[Symbol]:
    found = struct.inherited.get((name, types_only))
    if found is None:
        bases = [base.scope for base in struct.bases if isinstance(base, Struct)]
        found = [symbol for base in bases for symbol in look_in(base, name, ANYWHERE, types_only)]
        if found:
            struct.inherited[name, types_only] = found
    return found


def visible_names(scope: Scope) -> set[str]:
    visible: list[Scope] = []
    current: Scope | None = scope
    while current is not None:
        visible += [current, *current.nominated()]
        current = current.parent
    return {name for each in visible for name in each.symbols}


def own_symbols(scope: Scope, name: str, position: int, types_only: bool) -> list[Symbol]:
    found = scope.symbols.get(name)
    if not found:
        return []
    if len(found) > 1:
        return _visible(found, position, types_only)
    only = found[0]
    if only.start > position or only.is_resolving or (types_only and type(only.node or only.meaning) in _OBJECTS):
        return []
    return found


def _visible(found: list[Symbol], position: int, types_only: bool) -> list[Symbol]:
    """Of several declarations of one name in one scope."""
    if not types_only and isinstance(found[0].node, nodes.Function):
        return found[: bisect_right(found, position, key=lambda symbol: symbol.start)]
    found = [each for each in found if each.start <= position and not each.is_resolving]
    if types_only:
        return [each for each in found if not _is_object(each)]
    # A variable or function hides a struct of the same name.
    if found and isinstance(found[0].node, nodes.Struct):
        return [each for each in found if _is_object(each)] or found
    return found


def _is_object(symbol: Symbol) -> bool:
    return type(symbol.node or symbol.meaning) in _OBJECTS


def _nominated_with(scope: Scope, name: str, position: int, found: dict[Scope, None]) -> dict[Scope, None]:
    """Add the namespaces that a scope's directives lead to and that declare a name, in the order in which they do."""
    nominated, homes = scope.nominated(), scope.namespaces.declaring.get(name, [])
    if not scope.namespaces.visit(min(len(homes), len(nominated)), scope):
        return found
    reached = []
    for namespace in nominated if len(nominated) < len(homes) else homes:
        if name in namespace.symbols and nominated.get(namespace, ANYWHERE) < position:
            reached.append(namespace)
    if len(reached) > 1:
        reached.sort(key=lambda namespace: (namespace.symbols[name][0].start, namespace.name))
    for namespace in reached:
        found[namespace] = None
    return found


def _encloses(outer: Scope, inner: Scope | None) -> bool:
    while inner is not None and inner is not outer:
        inner = inner.parent
    return inner is not None
