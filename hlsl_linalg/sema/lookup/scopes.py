"""Scopes, and the symbols in them. A symbol is only resolved when somebody asks for it."""

from __future__ import annotations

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

    def visit(self, count: int, scope: Scope) -> bool:
        """Whether the directives of a scope may still be followed to so many namespaces."""
        self.visits += count
        if self.visits > MAX_NAMESPACE_VISITS:
            if self.on_limit is not None and not self.is_spent:
                self.on_limit(max(0, *(scope.directives or {}).values()))
            self.is_spent = True
        return not self.is_spent


class Scope:
    """A namespace, struct, list of template arguments, function or block."""

    is_local = False
    """Whether it is the body of a function."""
    binds_template = False
    """Whether its names are a template's parameters."""
    is_specialised = False
    """Whether it is the body of an explicit specialisation, where nothing depends on a parameter."""
    _nominated: tuple[int, dict[Scope, int]] | None = None
    _unlisted: Iterable[str] = ()
    """The built-in names that only qualified lookup has needed so far."""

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
        self.global_from = ANYWHERE
        """The position after which its names are in scope everywhere."""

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
        self.symbols |= symbols
        self._unlisted = symbols

    def open(self) -> None:
        """Unqualified lookup may come here from now on."""
        homes, declaring = self.namespaces.homes, self.namespaces.declaring
        for name in self._unlisted:
            homes[name] = CONTESTED if name in homes else self
            declaring.setdefault(name, []).append(self)
        self._unlisted = ()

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
