"""Tells from the words of declarations alone which of them can matter, so that the rest are never looked at.

Every answer errs on the safe side. Names are compared as plain words, whatever their namespace.
"""

from collections.abc import Set
from functools import cached_property
from itertools import count
from typing import Final

from hlsl_linalg.ir.intrinsics import FUNCTIONS, METHODS
from hlsl_linalg.sema.lookup.builtins import WRITABLE_RESOURCES
from hlsl_linalg.spec.revisions.cooperative_vectors import DISTINCT_NAMES
from hlsl_linalg.syntax import nodes

BUILTIN_PREFIX: Final = "__builtin_LinAlg"
DISTINCT_MEMBERS: Final = frozenset(("Splat", "MultiplyAccumulate", "InterlockedAccumulate", "GetCoordinate"))
"""Members of a Matrix that little else has."""

API_WORDS: Final = DISTINCT_MEMBERS.union(
    DISTINCT_NAMES,
    (
        "linalg Matrix VectorRef InterpretedVector ComponentType ComponentEnum MatrixUse MatrixUseEnum MatrixScope "
        "MatrixScopeEnum MatrixLayout MatrixLayoutEnum"
    ).split(),
)
_IMPURE_WORDS: Final = frozenset(
    [
        "groupshared",
        "discard",
        *WRITABLE_RESOURCES,
        *[each.name for each in (*FUNCTIONS.values(), *METHODS.values()) if not each.is_pure],
    ]
)


_QUALIFIABLE: Final = nodes.Variable, nodes.Function, nodes.Struct
_NEED_A_USE: Final = nodes.Variable, nodes.Struct, nodes.Alias, nodes.Enum

_Declared = dict[nodes.Item, list[str]]
"""Some items, with the names that each declares. Every way to a struct's member leads through the struct's name."""


class _Outline:
    """What a run of items says by itself."""

    def __init__(self, items: tuple[nodes.Item, ...]) -> None:
        self.positions = dict(zip(items, count()))
        self.declared: _Declared = {}
        self.nested: dict[nodes.Item, nodes.Namespace] = {}
        self.words: set[str] = set()
        for item in items:
            declarations = item.declarations
            if len(declarations) == 1 and type(declarations[0]) is nodes.Namespace:
                self.nested[item] = declarations[0]
            else:
                self.declared[item] = _declared_names(declarations)
                self.words |= item.words
        self.builtin_users: list[str] = []
        if _mentions_builtin(self.words):
            for item, names in self.declared.items():
                self.builtin_users += names if _mentions_builtin(item.words) else ()


class _NestedOutline(_Outline):
    """That of a namespace or an included file, of which little may be needed. It is kept for as long as its tree."""

    def __init__(self, items: tuple[nodes.Item, ...]) -> None:
        super().__init__(items)
        self.always: _Declared = {}
        self.by_name: dict[str, _Declared] = {}
        for item, names in self.declared.items():
            if _matters_unnamed(item.declarations):
                self.always[item] = names
            for name in names:
                self.by_name.setdefault(name, {})[item] = names
        self.names = frozenset(self.by_name)


def _mentions_builtin(words: Set[str]) -> bool:
    return BUILTIN_PREFIX in " ".join(words)


def _declared_names(declarations: tuple[nodes.Statement, ...]) -> list[str]:
    names = []
    for declaration in declarations:
        if isinstance(declaration, _QUALIFIABLE):
            names.append(declaration.name.text)
            for part in declaration.qualifier:
                names.append(part.text)
        elif isinstance(declaration, nodes.Alias):
            names.append(declaration.name.text)
        elif isinstance(declaration, nodes.Enum):
            names += [declaration.name.text, *[enumerator.name for enumerator in declaration.enumerators]]
        elif isinstance(declaration, nodes.ConstantBuffer):
            names += _declared_names(declaration.members)
    return names


def _matters_unnamed(declarations: tuple[nodes.Statement, ...]) -> bool:
    for declaration in declarations:
        if type(declaration) is nodes.Function:
            if is_marked(declaration):
                return True
        elif type(declaration) is nodes.ConstantBuffer:
            if _matters_unnamed(declaration.members):
                return True
        elif type(declaration) not in _NEED_A_USE:
            return True
    return False


def is_marked(function: nodes.Function) -> bool:
    """Whether it has anything by which an entry point is known."""
    for parameter in function.parameters:
        if parameter.semantic:
            return True
    return bool(function.attributes or function.semantic) or "export" in function.modifiers


def _impure_names(declared: _Declared) -> set[str]:
    impure: set[str] = set()
    for item, names in declared.items():
        if not _IMPURE_WORDS.isdisjoint(item.words) or ("static" in item.words and _has_state(item.declarations)):
            impure.update(names)
    return impure


def _has_state(declarations: tuple[nodes.Statement, ...]) -> bool:
    for declaration in declarations:
        if type(declaration) is nodes.Variable:
            if "static" in declaration.modifiers and "const" not in declaration.modifiers:
                return True
        elif type(declaration) is nodes.Function:
            if declaration.body is not None and "static" in declaration.body.words:
                return True
        elif isinstance(declaration, nodes.Struct) and _has_state(declaration.members or ()):
            return True
    return False


def _outline_of(namespace: nodes.Namespace) -> _NestedOutline:
    if not isinstance(namespace.outline, _NestedOutline):
        namespace.outline = _NestedOutline(namespace.items)
    return namespace.outline


def _nested_in(outline: _Outline, found: list[_NestedOutline]) -> list[_NestedOutline]:
    for namespace in outline.nested.values():
        inner = _outline_of(namespace)
        _nested_in(inner, found).append(inner)
    return found


def _mark_users(marked: set[str], declared: _Declared) -> _Declared:
    """Mark the names of the items that mention a marked name, and give the other items."""
    unmarked = {}
    for item, names in declared.items():
        if marked.isdisjoint(item.words):
            unmarked[item] = names
        else:
            marked.update(names)
    # One pass settles all but the names that are used before they are marked, as after a prototype.
    pending = [item for item in unmarked if not marked.isdisjoint(item.words)]
    if not pending:
        return unmarked
    remaining = {name for names in unmarked.values() for name in names}
    users: dict[str, list[nodes.Item]] = {}
    for item in unmarked:
        for name in item.words & remaining:
            users.setdefault(name, []).append(item)
    for item in pending:
        for name in unmarked.pop(item, ()):
            marked.add(name)
            pending += users.pop(name, ())
    return unmarked


class Relevance:
    def __init__(self, items: tuple[nodes.Item, ...], api_words: Set[str], entry_names: Set[str]) -> None:
        top = _Outline(items)
        nested = _nested_in(top, [])
        self.linalg_names = set(api_words)
        """Names through which linalg code may be reached."""
        self._mark_linalg([*nested, top])
        self.items = items
        """The unit without the included declarations that nothing leads to."""
        self._needed = top.declared
        if nested:
            self._needed = _needed(nested, top.words.union(entry_names, self.linalg_names)) | top.declared
            self.items = _prune(top, self._needed)
        self.impure_names = _impure_names(self._needed)
        """Names through which other threads, groupshared memory or mutable statics may be reached."""
        _mark_users(self.impure_names, self._needed)

    @cached_property
    def used_names(self) -> set[str]:
        """Words that stand somewhere other than in a declaration of that name."""
        return set[str]().union(*[item.words.difference(names) for item, names in self._needed.items()])

    def _mark_linalg(self, outlines: list[_Outline]) -> None:
        for outline in outlines:
            self.linalg_names.update(outline.builtin_users)
        candidates: _Declared = {}
        while True:
            untouched = []
            for outline in outlines:
                if self.linalg_names.isdisjoint(outline.words):
                    untouched.append(outline)
                else:
                    candidates |= outline.declared
            if len(untouched) == len(outlines):
                return
            outlines, candidates = untouched, _mark_users(self.linalg_names, candidates)


def _needed(outlines: list[_NestedOutline], words: set[str]) -> _Declared:
    """The items that matter unnamed, and those that they and the words lead to."""
    needed: _Declared = {}
    found: _Declared = {}
    for outline in outlines:
        found |= outline.always
    seen: set[str] = set()
    while found or words:
        for item in found:
            if item not in needed:
                words |= item.words
        needed |= found
        fresh, words, found = words - seen, set(), {}
        seen |= fresh
        for outline in outlines:
            for name in outline.names & fresh:
                found |= outline.by_name[name]
    return needed


def _prune(outline: _Outline, needed: _Declared) -> tuple[nodes.Item, ...]:
    kept = {outline.positions[item]: item for item in outline.declared.keys() & needed.keys()}
    for item, whole in outline.nested.items():
        items = _prune(_outline_of(whole), needed)
        if items or whole.name:
            part = nodes.Namespace(whole.start, whole.end, whole.name, items)
            kept[outline.positions[item]] = nodes.Item(item.offset, (part,), item.words)
    return tuple([kept[position] for position in sorted(kept)])
