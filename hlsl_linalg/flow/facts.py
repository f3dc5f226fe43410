"""What the interpreter found out about one entry point. `queries` turns the terms in here into numbers and text."""

from __future__ import annotations

from dataclasses import field
from typing import Any, Literal

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Value
from hlsl_linalg.ir.tree import Call, Entry, Expression, Function, Index, LinalgCall, Variable
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import Resource

AccessKind = Literal["read", "write", "atomic"]
AssignmentKind = Literal["declaration", "whole", "part"]
"""Passing an argument declares the parameter."""
Pieces = tuple[tuple[int, int], ...]
"""Runs of bytes, each an offset and a size."""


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
    """Its stride, layout and align, written or fixed, and after `fold_offsets` its offset; None if not one constant."""
    path: PathCondition
    arguments: dict[Role, ScalarValue]
    """Those four roles as terms, and `memory` if it is a resource."""
    matrices: list[MatrixOperand]
    """The matrices that it reads, the object first."""
    is_trusted: bool
    """False within a function that did not parse, where values and paths prove nothing."""
    clock: int
    """How many of the entry's `assignments` came before it."""
    shared: MemoryAccess | None = None
    """The array that it is given, if that is groupshared."""
    bias: tuple[ScalarValue, ...] = ()
    """The buffer and the offset of a `VectorRef`."""
    data: tuple[Value, ...] = ()
    """The scalars and vectors that it computes with."""
    result: Value = 0
    """What it gives; of an operation in place, the matrix as it is afterwards."""


@struct
class Subscript:
    """An index into one dimension of an array or a vector that is groupshared, static or local."""

    node: Index
    index: ScalarValue
    length: int
    callers: tuple[Call, ...]
    path: PathCondition


@struct
class Buffer:
    handle: ScalarValue
    """Equal for all the names of one buffer."""
    type: Resource
    node: Expression


@struct
class MemoryAccess:
    """A use of `size` bytes from `start` on.

    A matrix operation has those of its array, or none in a buffer, and its `call` says where in there the matrix lies.
    """

    kind: AccessKind
    memory: Variable | Buffer
    """A variable is a groupshared one."""
    start: ScalarValue
    size: int
    node: Expression
    callers: tuple[Call, ...]
    path: PathCondition
    value: Value = 0
    """What an ordinary access reads or writes."""
    pieces: Pieces = ()
    """The parts of those bytes that it touches, where padding or a swizzle leaves some out."""
    subscripts: tuple[Subscript, ...] = ()
    call: CallFacts | None = None
    members: tuple[int, ...] = ()
    """The fields by which it goes into structs, outermost first."""

    @property
    def variable(self) -> Variable:
        assert isinstance(self.memory, Variable)
        return self.memory


@struct
class Barrier:
    """A barrier, or with no flag set a wave intrinsic or matrix operation, at which the lanes of a wave meet."""

    node: Expression
    callers: tuple[Call, ...]
    path: PathCondition
    groupshared: bool = False
    device: bool = False
    """It orders the accesses to buffers."""
    syncs: bool = False
    """It waits for every thread of the group."""
    is_unseen: bool = False
    """It stands for code that could not be followed, which may as well have written anything."""


Event = MemoryAccess | Barrier


@struct
class Assignment:
    """A value that a variable, a parameter or a result was given, kept to explain where values come from."""

    variable: Variable
    value: Value
    start: int
    end: int
    source: Expression | None
    callers: tuple[Call, ...]
    path: PathCondition
    kind: AssignmentKind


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
    events: list[Event] = field(default_factory=list)
    """In program order."""
    accesses: list[MemoryAccess] = field(default_factory=list)
    """The events that are no barriers."""
    subscripts: list[Subscript] = field(default_factory=list)
    """Less the constant ones that are in range."""
    start: PathCondition | None = None
    """What the contract lets the entry point take for granted."""
    asks_about_waves: bool = False
    """It calls a wave intrinsic, or asks for its lane, its wave or their number."""
    wave_ordered: set[Event] = field(default_factory=set)
    """The first access to each memory that may lean on the order within a wave. The search for races fills it."""
    assignment_log: list[tuple[Any, ...]] = field(default_factory=list)
    """The fields of each of the `assignments`, which are seldom asked for."""
    functions: set[Function] = field(default_factory=set)
    """Those whose bodies were gone through."""
    escaped: set[ScalarValue] = field(default_factory=set)
    """What went into or came out of a function that is not inlined."""
    handed_on: list[Value] = field(default_factory=list)
    """What code that is not seen may use: its arguments, and what the entry leaves to its caller."""
    refusals: list[Refusal] = field(default_factory=list)
    _assignments: list[Assignment] | None = None

    @property
    def assignments(self) -> list[Assignment]:
        if self._assignments is None:
            self._assignments = [Assignment(*fields) for fields in self.assignment_log]
        return self._assignments
