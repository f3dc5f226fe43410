"""Tells from the words of declarations alone which of them can matter, so that the rest are never looked at.

Every answer errs on the safe side. Names are compared as plain words, whatever their namespace.
"""

from collections.abc import Set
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
    is_impure: bool = False


class _Outline:
    """What a run of items says by itself. That of an included file is kept for as long as its tree."""

    def __init__(self, items: tuple[nodes.Item, ...]) -> None:
        self.summaries: list[_Summary] = []
        self.by_name: dict[str, list[_Summary]] = {}
        self.words: set[str] = set()
        self.always: list[_Summary] = []
        self.nested: list[tuple[_Summary, nodes.Namespace]] = []
        self.builtin_users: list[str] = []
        for position, item in enumerate(items):
            summary = _Summary(position, item, [])
            if len(item.declarations) == 1 and isinstance(item.declarations[0], nodes.Namespace):
                self.nested.append((summary, item.declarations[0]))
            else:
                self._add(summary)
        self.names = frozenset(self.by_name)
        self.members = frozenset(self.summaries)

    def _add(self, summary: _Summary) -> None:
        words, is_needed = summary.item.words, False
        for declaration in summary.item.declarations:
            is_needed |= _add_declared_names(declaration, summary.names)
            summary.is_impure |= "static" in words and _has_state(declaration)
        if is_needed:
            self.always.append(summary)
        self.summaries.append(summary)
        self.words |= words
        for name in summary.names:
            self.by_name.setdefault(name, []).append(summary)
        if BUILTIN_PREFIX in " ".join(words):
            self.builtin_users += summary.names
        summary.is_impure |= not _IMPURE_WORDS.isdisjoint(words)


def _add_declared_names(declaration: nodes.Statement, names: list[str]) -> bool:
    """Tells whether the declaration matters even if nothing names it."""
    if isinstance(declaration, (nodes.Function, nodes.Variable, nodes.Struct)):
        names.append(declaration.name.text)
        names += [part.text for part in declaration.qualifier]
        return isinstance(declaration, nodes.Function) and _may_be_entry(declaration)
    if isinstance(declaration, nodes.Alias):
        names.append(declaration.name.text)
    elif isinstance(declaration, nodes.Enum):
        names += [declaration.name.text, *[enumerator.name for enumerator in declaration.enumerators]]
    elif isinstance(declaration, nodes.ConstantBuffer):
        return True in [_add_declared_names(member, names) for member in declaration.members]
    else:
        return True
    return False


def _may_be_entry(function: nodes.Function) -> bool:
    is_marked = bool(function.attributes or function.semantic) or "export" in function.modifiers
    return is_marked or any(parameter.semantic for parameter in function.parameters)


def _has_state(declaration: nodes.Statement) -> bool:
    if isinstance(declaration, nodes.Variable):
        return "static" in declaration.modifiers and "const" not in declaration.modifiers
    if isinstance(declaration, nodes.Function):
        return declaration.body is not None and "static" in declaration.body.words
    return isinstance(declaration, nodes.Struct) and any(_has_state(each) for each in declaration.members or ())


def _outline_of(namespace: nodes.Namespace) -> _Outline:
    if not isinstance(namespace.outline, _Outline):
        namespace.outline = _Outline(namespace.items)
    return namespace.outline


def _with_nested(outline: _Outline, outlines: list[_Outline]) -> list[_Outline]:
    for _, namespace in outline.nested:
        _with_nested(_outline_of(namespace), outlines)
    outlines.append(outline)
    return outlines


def _mark_users(marked: set[str], summaries: list[_Summary]) -> list[_Summary]:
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
        *nested, _ = outlines = _with_nested(top, [])
        self.linalg_names = set(api_words)
        """Names through which linalg code may be reached."""
        self._mark_linalg(outlines)
        needed = _needed(nested, top.summaries, {*entry_names, *self.linalg_names}) if nested else top.members
        self.impure_names = {name for summary in needed if summary.is_impure for name in summary.names}
        """Names through which other threads, groupshared memory or mutable statics may be reached."""
        _mark_users(self.impure_names, list(needed))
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


def _needed(outlines: list[_Outline], roots: list[_Summary], words: set[str]) -> set[_Summary]:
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
