"""Scopes, the symbols in them, and C++ name lookup. A symbol is only resolved when somebody asks for it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Final, TypeVar

from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import BOOL, Enumeration, Record, Scalar, Type, Value
from hlsl_linalg.syntax import nodes

ANYWHERE: Final = 1 << 60
"""A position from which every declaration is visible."""
MAX_NAMESPACE_VISITS: Final = 500_000
MATRIX_BASE: Final = "<base>"
"""The first field of a struct that derives from a Matrix."""


@struct
class Trail:
    """The use that made a template be instantiated, and the uses that led to it."""

    name: str
    arguments: tuple[Argument, ...]
    start: int
    end: int
    outer: Trail | None
    depth: int


class _Namespaces:
    """What the scopes of one unit share, so that a lookup need not visit every namespace that is in use."""

    def __init__(self) -> None:
        self.homes: dict[str, Scope] = {}
        """The scope that declares each name, or `CONTESTED`. Most names have one or none, and need no search."""
        self.declaring: dict[str, list[Scope]] = {}
        """The named namespaces that declare each name."""
        self.directive_count = 0
        self.visits = 0
        """How many namespaces lookups have reached through directives."""
        self.on_limit: Callable[[int], None] | None = None
        """Is given the position of a directive, once the visits pass their limit."""
        self.is_spent = False
        """They have, so directives are no longer followed."""

    def give_up(self, scope: Scope) -> None:
        if self.on_limit is not None and not self.is_spent:
            self.on_limit(max(0, *(scope.directives or {}).values()))
        self.is_spent = True


class Scope:
    """A namespace, struct, list of template arguments, function or block."""

    is_local = False
    """Whether it is the body of a function."""
    binds_template = False
    """Whether its names are a template's parameters."""
    is_specialised = False
    """Whether it is the body of an explicit specialisation, where nothing depends on a parameter."""
    global_from = ANYWHERE
    """The position after which its names are in scope everywhere."""
    _nominated: tuple[int, dict[Scope, int]] | None = None
    _uncontested: Iterable[str] = ()

    def __init__(self, parent: Scope | None, trail: Trail | None, name: str = "") -> None:
        self.parent = parent
        self.trail = trail
        self.name = name
        self.symbols: dict[str, list[Symbol]] = {}
        self.namespaces: _Namespaces = parent.namespaces if parent else _Namespaces()
        self.directives: dict[Scope, int] | None = None
        """The namespace of each `using namespace`, with its position."""
        self.is_plain = parent is not None and not name
        """Whether lookup finds only its own symbols here: it is no namespace or struct, and has no directive."""
        self.struct: Struct | None = None

    def add(self, name: str, symbol: Symbol) -> None:
        if name not in self.symbols:
            self.symbols[name] = [symbol]
            homes = self.namespaces.homes
            homes[name] = CONTESTED if name in homes else self
            if self.name:
                self.namespaces.declaring.setdefault(name, []).append(self)
        elif (known := self.symbols[name])[0].scope is self:
            known.append(symbol)
        else:
            # The API's symbols are shared with other shaders.
            self.symbols[name] = [Symbol(-1, -1, self, None, 0, known[0].meaning), symbol]

    def add_built_in(self, symbols: dict[str, list[Symbol]]) -> None:
        """A name that is taken is contested only once this namespace is opened, as few shaders do with `dxil`."""
        namespaces = self.namespaces
        self.symbols |= symbols
        self._uncontested = namespaces.homes.keys() & symbols
        namespaces.homes = dict.fromkeys(symbols, self) | namespaces.homes
        for name in symbols:
            namespaces.declaring.setdefault(name, []).append(self)

    def open(self) -> None:
        """Unqualified lookup may come here from now on."""
        for name in self._uncontested:
            self.namespaces.homes[name] = CONTESTED

    def use(self, namespace: Scope, position: int) -> None:
        """Enter a `using namespace`."""
        namespace.open()
        if self.parent is None:
            namespace.global_from = min(position, namespace.global_from)
        directives = self.directives = self.directives or {}
        directives[namespace] = min(position, directives.get(namespace, position))
        self.is_plain = False
        known = self._nominated
        is_current = known is not None and known[0] == self.namespaces.directive_count
        self.namespaces.directive_count += bool(self.name)
        if known is not None and is_current:
            self._nominate(known[1], {namespace: position})

    def nominated(self) -> dict[Scope, int]:
        """The namespaces that its directives lead to, each with the position from which they do."""
        if self._nominated is not None and self._nominated[0] == self.namespaces.directive_count:
            return self._nominated[1]
        return self._nominate({}, self.directives or {})

    def _nominate(self, found: dict[Scope, int], directives: dict[Scope, int]) -> dict[Scope, int]:
        pending = [] if self.namespaces.visits > MAX_NAMESPACE_VISITS else [(-1, directives)]
        for reached, further in pending:
            self.namespaces.visits += len(further)
            for namespace, start in further.items():
                if max(start, reached) < found.get(namespace, ANYWHERE):
                    found[namespace] = max(start, reached)
                    pending.append((found[namespace], namespace.directives or {}))
        self._nominated = self.namespaces.directive_count, found
        return found


CONTESTED: Final = Scope(None, None)
"""The home of a name that several scopes, or a block or a list of parameters, declare."""


class Symbol:
    """One declaration of a name. `base` is what the offsets of its node count from."""

    signatures: object | None = None
    """Where `functions` keeps what it has worked out for a function."""
    variadic: Symbol | None = None
    """The variadic template that this is an expansion of."""

    def __init__(
        self, start: int, end: int, scope: Scope, node: nodes.Statement | None, base: int, meaning: Meaning | None
    ) -> None:
        self.start = start
        self.end = end
        self.scope = scope
        self.node = node
        self.base = base
        self.meaning = meaning
        self.is_resolving = False


class Struct(Record):
    def __init__(self, name: str, scope: Scope, template: Template | None, arguments: tuple[Argument, ...]) -> None:
        super().__init__(name, [])
        self.scope = scope
        scope.struct, scope.is_plain = self, False
        self.template = template
        self.arguments = arguments
        self.word = name
        """The name without template arguments."""
        self.bases: list[Type] = []
        self.has_dependent_base = False
        self.is_user_defined = True
        self.is_complete = False
        self.nested_count = 1
        """Itself and the structs in its fields, at any depth."""
        self.inheritance_depth = 0
        self.inherited: dict[tuple[str, bool], list[Symbol]] = {}
        """What lookups have found in its bases."""

    def distance_to(self, other: Type) -> int | None:
        """How many of its first bases lie between it and a type that it derives from; None if it does not."""
        for index, base in enumerate(self.bases):
            distance = base.distance_to(other) if isinstance(base, Struct) else None
            if base is other or distance is not None:
                return 0 if index or distance is None else distance + 1
        return None


class UserEnumeration(Enumeration):
    def __init__(self, name: str, underlying: Scalar, scoped: bool, home: Scope) -> None:
        super().__init__(name, underlying, scoped, {})
        self.home = home
        self.members: dict[str, Type | Value] = {}
        self.is_user_defined = True


class Const(Type):
    """`const T`. Only aliases and template arguments keep it: a value has the `plain` type."""

    def __init__(self, plain: Type) -> None:
        super().__init__(f"const {plain.name}")
        self.plain = plain
        self.is_user_defined = plain.is_user_defined


class Template:
    """A struct, alias or variable template. A built-in one has no symbol."""

    def __init__(self, name: str, symbol: Symbol | None = None) -> None:
        self.name = name
        self.symbol = symbol
        self.is_user_defined = symbol is not None
        self.instances: dict[tuple[Argument, ...], Meaning] = {}


class Members(Type):
    """A built-in struct that only holds types and constants, such as `MatrixUse` or `hlsl::is_same<A, B>`."""

    def __init__(self, name: str, members: dict[str, Type | Value]) -> None:
        super().__init__(name)
        self.members = members


@struct
class FieldName:
    index: int


@struct
class Overloads:
    """The functions that a name may mean."""

    symbols: list[Symbol]
    includes_builtin: bool = False
    """Whether the compiler or its headers declare one too, in a namespace or a type."""
    owner: Type | None = None
    """The type that qualified the name."""


Argument = Type | Value | Template
Meaning = Type | Value | Template | Variable | FieldName | Overloads | Scope

_OBJECTS: Final = frozenset((nodes.Variable, nodes.Function, Variable, FieldName))
_Other = TypeVar("_Other")


def unqualified(meaning: Type | _Other) -> Type | _Other:
    return meaning.plain if isinstance(meaning, Const) else meaning


def spell(argument: Argument) -> str:
    if not isinstance(argument, Value):
        return argument.name
    if argument.type is BOOL:
        return "true" if argument.value else "false"
    if isinstance(argument.type, Enumeration):
        for name, value in argument.type.values.items():
            if value == argument.value:
                return name
    return str(argument.value)


def spell_instance(name: str, arguments: tuple[Argument, ...]) -> str:
    if not arguments:
        return name
    text = ", ".join([spell(argument) for argument in arguments])
    # Nested instances can double the length of a name at each level.
    return f"{name}<{text if len(text) < 200 else '...'}>"


def define(
    scope: Scope,
    name: str,
    meaning: Meaning,
    start: int = -1,
    end: int = -1,
    node: nodes.Variable | None = None,
    base: int = 0,
) -> None:
    """It replaces whatever the scope, which is no namespace, has of that name."""
    scope.symbols[name] = [Symbol(start, end, scope, node, base, meaning)]
    scope.namespaces.homes[name] = CONTESTED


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
    return [] if only.start > position or only.is_resolving or (types_only and _is_object(only)) else found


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
    namespaces, nominated = scope.namespaces, scope.nominated()
    homes = namespaces.declaring.get(name) or []
    are_fewer = len(nominated) < len(homes)
    namespaces.visits += len(nominated if are_fewer else homes)
    if namespaces.visits > MAX_NAMESPACE_VISITS:
        namespaces.give_up(scope)
        return found
    if are_fewer:
        homes = _declaring_among(nominated, name)
    for namespace in homes:
        if namespace in nominated and nominated[namespace] < position:
            found[namespace] = None
    return found


def _declaring_among(namespaces: dict[Scope, int], name: str) -> list[Scope]:
    homes = [namespace for namespace in namespaces if name in namespace.symbols]
    return sorted(homes, key=lambda home: (home.symbols[name][0].start, home.name)) if len(homes) > 1 else homes


def _encloses(outer: Scope, inner: Scope | None) -> bool:
    while inner is not None and inner is not outer:
        inner = inner.parent
    return inner is not None
