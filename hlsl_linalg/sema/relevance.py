"""Tells from the words of declarations alone which of them can matter, so that the rest are never looked at.

Every answer errs on the safe side. Names are compared as plain words, whatever their namespace.
"""

from collections.abc import Iterable, Set
from functools import cached_property
from typing import Final

from hlsl_linalg.ir.intrinsics import FUNCTIONS, METHODS
from hlsl_linalg.sema.lookup.builtins import WRITABLE_RESOURCES
from hlsl_linalg.source.structs import struct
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


@struct
class _Summary:
    """Of one item."""

    position: int
    item: nodes.Item
    names: list[str]
    """What it declares. Every way to a struct's member leads through the name of the struct."""


class _Outline:
    """What a run of items says by itself."""

    def __init__(self, items: tuple[nodes.Item, ...]) -> None:
        self.summaries: list[_Summary] = []
        self.nested: list[tuple[_Summary, nodes.Namespace]] = []
        self.words: set[str] = set()
        for position, item in enumerate(items):
            declarations = item.declarations
            if len(declarations) == 1 and type(declarations[0]) is nodes.Namespace:
                self.nested.append((_Summary(position, item, []), declarations[0]))
            else:
                self.summaries.append(_Summary(position, item, _declared_names(declarations)))
                self.words |= item.words
        self.members = frozenset(self.summaries)
        users = self.summaries if _mentions_builtin(self.words) else ()
        self.builtin_users = [name for user in users if _mentions_builtin(user.item.words) for name in user.names]


class _NestedOutline(_Outline):
    """That of a namespace or an included file, of which little may be needed. It is kept for as long as its tree."""

    def __init__(self, items: tuple[nodes.Item, ...]) -> None:
        super().__init__(items)
        self.always = [summary for summary in self.summaries if _matters_unnamed(summary.item.declarations)]
        self.by_name: dict[str, list[_Summary]] = {}
        for summary in self.summaries:
            for name in summary.names:
                self.by_name.setdefault(name, []).append(summary)
        self.names = frozenset(self.by_name)


def _mentions_builtin(words: Set[str]) -> bool:
    return BUILTIN_PREFIX in " ".join(words)


def _declared_names(declarations: tuple[nodes.Statement, ...]) -> list[str]:
    names = []
    for declaration in declarations:
        if isinstance(declaration, (nodes.Variable, nodes.Function, nodes.Struct)):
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
        if isinstance(declaration, nodes.Function):
            if is_marked(declaration):
                return True
        elif isinstance(declaration, nodes.ConstantBuffer):
            if _matters_unnamed(declaration.members):
                return True
        elif not isinstance(declaration, (nodes.Variable, nodes.Struct, nodes.Alias, nodes.Enum)):
            return True
    return False


def is_marked(function: nodes.Function) -> bool:
    """Whether it has anything by which an entry point is known."""
    for parameter in function.parameters:
        if parameter.semantic:
            return True
    return bool(function.attributes or function.semantic) or "export" in function.modifiers


def _impure_names(summaries: Iterable[_Summary]) -> set[str]:
    names: set[str] = set()
    for summary in summaries:
        item = summary.item
        if not _IMPURE_WORDS.isdisjoint(item.words) or ("static" in item.words and _has_state(item.declarations)):
            names.update(summary.names)
    return names


def _has_state(declarations: tuple[nodes.Statement, ...]) -> bool:
    for declaration in declarations:
        if isinstance(declaration, nodes.Variable):
            if "static" in declaration.modifiers and "const" not in declaration.modifiers:
                return True
        elif isinstance(declaration, nodes.Function):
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
    for _, namespace in outline.nested:
        inner = _outline_of(namespace)
        _nested_in(inner, found).append(inner)
    return found


def _mark_users(marked: set[str], summaries: Iterable[_Summary]) -> list[_Summary]:
    """Mark the names of the summaries that mention a marked name, and give the other summaries."""
    unmarked = []
    for summary in summaries:
        if marked.isdisjoint(summary.item.words):
            unmarked.append(summary)
        else:
            marked.update(summary.names)
    # One pass settles all but the names that are used before they are marked, as after a prototype.
    pending = [summary for summary in unmarked if not marked.isdisjoint(summary.item.words)]
    if not pending:
        return unmarked
    names = {name for summary in unmarked for name in summary.names}
    users: dict[str, list[_Summary]] = {}
    for summary in unmarked:
        for name in summary.item.words & names:
            users.setdefault(name, []).append(summary)
    for summary in pending:
        marked.update(summary.names)
        pending += [user for name in summary.names for user in users.pop(name, ())]
    done = set(pending)
    return [summary for summary in unmarked if summary not in done]


class Relevance:
    def __init__(self, items: tuple[nodes.Item, ...], api_words: Set[str], entry_names: Set[str]) -> None:
        top = _Outline(items)
        nested = _nested_in(top, [])
        self.linalg_names = set(api_words)
        """Names through which linalg code may be reached."""
        self._mark_linalg([*nested, top])
        needed = _needed(nested, top.summaries, {*entry_names, *self.linalg_names}) if nested else top.members
        self.impure_names = _impure_names(needed)
        """Names through which other threads, groupshared memory or mutable statics may be reached."""
        _mark_users(self.impure_names, needed)
        self.items = _prune(top, needed) if nested else items
        """The unit without the included declarations that nothing leads to."""
        self._needed = needed

    @cached_property
    def used_names(self) -> set[str]:
        """Words that stand somewhere other than in a declaration of that name."""
        return set[str]().union(*[summary.item.words.difference(summary.names) for summary in self._needed])

    def _mark_linalg(self, outlines: list[_Outline]) -> None:
        for outline in outlines:
            self.linalg_names.update(outline.builtin_users)
        candidates: list[_Summary] = []
        while True:
            untouched = []
            for outline in outlines:
                if self.linalg_names.isdisjoint(outline.words):
                    untouched.append(outline)
                else:
                    candidates += outline.summaries
            if len(untouched) == len(outlines):
                return
            outlines, candidates = untouched, _mark_users(self.linalg_names, candidates)


def _needed(outlines: list[_NestedOutline], roots: list[_Summary], words: set[str]) -> set[_Summary]:
    """The summaries that the roots and the words lead to."""
    needed: set[_Summary] = set()
    found = roots + [summary for outline in outlines for summary in outline.always]
    seen: set[str] = set()
    while found or words:
        for summary in found:
            if summary not in needed:
                needed.add(summary)
                words |= summary.item.words
        fresh, words = words - seen, set()
        seen |= fresh
        touched = [outline for outline in outlines if not outline.names.isdisjoint(fresh)]
        found = [summary for outline in touched for name in outline.names & fresh for summary in outline.by_name[name]]
    return needed


def _prune(outline: _Outline, needed: Set[_Summary]) -> tuple[nodes.Item, ...]:
    kept = {summary.position: summary.item for summary in outline.members & needed}
    for summary, whole in outline.nested:
        items = _prune(_outline_of(whole), needed)
        if items or whole.name:
            part = nodes.Namespace(whole.start, whole.end, whole.name, items)
            kept[summary.position] = nodes.Item(summary.item.offset, (part,), summary.item.words)
    return tuple([kept[position] for position in sorted(kept)])
