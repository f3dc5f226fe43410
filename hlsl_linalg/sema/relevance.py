"""Tells from the words of declarations alone which of them can matter, so that the rest are never typed.

Both answers err on the safe side. A name is marked when its declaration mentions a marked name.
"""

from typing import Final

from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.syntax import nodes

BUILTIN_PREFIX: Final = "__builtin_LinAlg"
API_TYPE_NAMES: Final = frozenset(
    (
        "Matrix VectorRef InterpretedVector ComponentType ComponentEnum MatrixUse MatrixUseEnum MatrixScope "
        "MatrixScopeEnum MatrixLayout MatrixLayoutEnum"
    ).split()
)
DISTINCT_MEMBERS: Final = frozenset(("Splat", "MultiplyAccumulate", "InterlockedAccumulate", "GetCoordinate"))
"""Members of a Matrix that little else has."""

_IMPURE_PREFIXES: Final = ("Wave", "Quad", "Interlocked", "GetGroupWave", "DispatchRays", "ddx", "ddy", "fwidth")
_IMPURE_WORDS: Final = frozenset(
    (
        "groupshared discard clip Barrier GroupMemoryBarrier GroupMemoryBarrierWithGroupSync AllMemoryBarrier "
        "AllMemoryBarrierWithGroupSync DeviceMemoryBarrier DeviceMemoryBarrierWithGroupSync IsHelperLane "
        "IncrementCounter DecrementCounter Consume"
    ).split()
)


class _Summary:
    """What a run of items says by itself. An included file's is reused while its tree lives."""

    def __init__(self, items: tuple[nodes.Item, ...]) -> None:
        self.items: list[tuple[frozenset[str], list[str]]] = []
        self.builtin_users: set[str] = set()
        self.impure: set[str] = set()
        self._add(items)

    def _add(self, items: tuple[nodes.Item, ...]) -> None:
        for item in items:
            names: list[str] = []
            for declaration in item.declarations:
                if isinstance(declaration, nodes.Namespace):
                    self._add(declaration.items)
                else:
                    _add_declared_names(declaration, names)
            if not names:
                continue
            self.items.append((item.words, names))
            text = " " + " ".join(item.words)
            if BUILTIN_PREFIX in text:
                self.builtin_users.update(names)
            if (
                not _IMPURE_WORDS.isdisjoint(item.words)
                or any(" " + prefix in text for prefix in _IMPURE_PREFIXES)
                or ("static" in item.words and any(_has_state(each) for each in item.declarations))
            ):
                self.impure.update(names)


def _add_declared_names(declaration: nodes.Statement, names: list[str]) -> None:
    if isinstance(declaration, nodes.Function | nodes.Variable | nodes.Struct):
        # Every way to a member leads through the name of its struct.
        names.append(declaration.name.text)
        names += [part.text for part in declaration.qualifier]
    elif isinstance(declaration, nodes.Alias):
        names.append(declaration.name.text)
    elif isinstance(declaration, nodes.ConstantBuffer):
        for member in declaration.members:
            _add_declared_names(member, names)


def _has_state(declaration: nodes.Statement) -> bool:
    if isinstance(declaration, nodes.Variable):
        return "static" in declaration.modifiers and "const" not in declaration.modifiers
    if isinstance(declaration, nodes.Function):
        return declaration.body is not None and "static" in declaration.body.words
    return isinstance(declaration, nodes.Struct) and any(_has_state(each) for each in declaration.members or ())


def _spread(marked: set[str], items: list[tuple[frozenset[str], list[str]]]) -> set[str]:
    while True:
        unmarked = []
        for item in items:
            if marked.isdisjoint(item[0]):
                unmarked.append(item)
            else:
                marked.update(item[1])
        if len(unmarked) == len(items):
            return marked
        items = unmarked


class Relevance:
    def __init__(self, items: tuple[nodes.Item, ...], dialect: Dialect) -> None:
        summary = _Summary(items)
        seeds = {"linalg", *API_TYPE_NAMES, *DISTINCT_MEMBERS, *dialect.function_names, *summary.builtin_users}
        self.linalg_names = _spread(seeds, summary.items)
        """Names through which linalg code may be reached."""
        self.impure_names = _spread(summary.impure, summary.items)
        """Names through which other threads, groupshared memory or mutable statics may be reached."""
