"""What the interpreter found out about one entry point. `queries` turns the terms in here into numbers and text."""

from __future__ import annotations

from dataclasses import field
from typing import Literal

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Value
from hlsl_linalg.ir.tree import Call, Entry, Expression, Function, Intrinsic, LinalgCall, Variable
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Role

SharedKind = Literal["read", "write", "load", "store", "accumulate"]
"""Ordinary code reads and writes; the rest are matrix operations."""


@struct
class MatrixOperand:
    expression: Expression
    value: ScalarValue


@struct
class CallFacts:
    """One linalg call as reached through one chain of callers, over all iterations of the loops around it."""

    call: LinalgCall
    callers: tuple[Call, ...]
    """Outermost first."""
    constants: dict[Role, int | None]
    """The offset, stride, layout and align that it has, written or fixed; None where not one constant."""
    path: PathCondition
    arguments: dict[Role, ScalarValue]
    """The same roles as terms, and `memory` if it is a resource."""
    matrices: list[MatrixOperand]
    """The matrices that it reads, the object first."""
    is_trusted: bool
    """False within a function that did not parse, where values and paths prove nothing."""
    clock: int
    """How many of the entry's `assignments` came before it."""
    shared: SharedAccess | None = None
    """The array that it is given, if that is groupshared."""
    bias: tuple[ScalarValue, ...] = ()
    """The buffer and the offset of a `VectorRef`."""


@struct
class SharedAccess:
    """A use of `size` bytes of a groupshared variable from `start` on; for a matrix operation, its whole array."""

    kind: SharedKind
    variable: Variable
    start: ScalarValue
    size: int
    node: Expression
    callers: tuple[Call, ...]
    path: PathCondition
    last_sync: ScalarValue
    """Equal for two accesses when no barrier that waits for the group lies between them."""
    last_fence: ScalarValue
    """Equal when no barrier on groupshared memory at all does."""
    call: CallFacts | None = None
    sealed: tuple[int, int] | None = None
    """If a barrier that waits for the group is sure to follow: how many accesses precede it, and loops surround it."""


@struct
class Assignment:
    """A value that a variable, a parameter or a result was given, kept to explain where values come from."""

    variable: Variable
    value: Value
    start: int
    end: int
    source: Expression | None


@struct
class Refusal:
    """A call that was not followed; it is the last of `calls`."""

    reason: str
    """`recursion`, `depth`, `declaration` or `budget`."""
    calls: tuple[Call, ...]
    excess: str = ""
    """Which budget was spent."""


@struct
class EntryFacts:
    entry: Entry
    analyses: Analyses
    calls: list[CallFacts] = field(default_factory=list)
    """In program order. Calls on paths that constants rule out are absent."""
    shared_accesses: list[SharedAccess] = field(default_factory=list)
    """In program order."""
    syncs: list[tuple[int, PathCondition]] = field(default_factory=list)
    """The barriers that order groupshared memory for the group, each with how many accesses came before it."""
    weak_barriers: list[tuple[int, Intrinsic]] = field(default_factory=list)
    """The others, likewise."""
    assignments: list[Assignment] = field(default_factory=list)
    functions: set[Function] = field(default_factory=set)
    """Those whose bodies were gone through."""
    escaped: set[ScalarValue] = field(default_factory=set)
    """What went into or came out of a function that is not inlined."""
    refusals: list[Refusal] = field(default_factory=list)
