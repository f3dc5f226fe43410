"""What the interpreter tells of a run. It knows nothing of what is wrong with any of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.refusal import Node
from hlsl_linalg.execute.values.masks import Mask
from hlsl_linalg.execute.values.numbers import DType
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.builtin import Barrier
from hlsl_linalg.source.structs import struct

if TYPE_CHECKING:
    from hlsl_linalg.execute.machine import Machine
    from hlsl_linalg.execute.memory.storage import Memory

Kind = Literal["read", "write", "atomic"]


@struct
class Access:
    """Each thread of the mask touches runs of bytes. So does each wave or group, if `scope` is wider."""

    node: tree.Expression
    memory: Memory
    kind: Kind
    offsets: Array
    """Where the runs start. If a thread has several, they lie along axes before the five of the threads."""
    size: int
    """Of one run."""
    mask: Mask
    scope: int = 0
    alignment: int = 1
    """A power of two, up to 8, that divides the size and every offset."""
    data: Any = None
    """What is about to be written, with the elements of a run along a last axis."""


@struct
class Placement:
    """Where a linalg operation finds its matrix or vector. All is in bytes, for each thread, wave or group."""

    node: tree.LinalgCall
    mask: Mask
    offset: Array
    stride: Array | None
    """None unless it lies in rows or columns."""
    align: Array
    lines: int = 1
    line_bytes: int = 0
    line_noun: str = ""


class Observer(Protocol):
    def start(self, machine: Machine) -> None:
        """These groups are about to run."""

    def elements(self, access: Access, dtype: DType) -> None:
        """Of which type they are. Unlike `access`, this is told of memory that cannot be written too."""

    def access(self, machine: Machine, access: Access) -> None:
        """It lies within its memory, and is about to happen."""

    def outside(self, machine: Machine, access: Access, beyond: Array, extent: str = "") -> None:
        """Some runs leave their memory. For a texel, `extent` describes that, and the offsets are coordinates."""

    def raw_address(self, machine: Machine, node: tree.Expression, offsets: Array, alignment: int) -> None: ...

    def subscript(self, machine: Machine, node: tree.Index, index: Any, beyond: Any, length: int) -> None:
        """Some subscripts leave their dimension."""

    def barrier(self, machine: Machine, node: tree.Intrinsic, barrier: Barrier) -> None: ...

    def wave_operation(self, machine: Machine) -> None:
        """The lanes of each active wave meet."""

    def matrix_operation(self, machine: Machine, node: tree.LinalgCall, agreed: Sequence[tuple[str, Any]]) -> None:
        """A Wave or ThreadGroup operation, with the values that its threads must agree on, and a noun for each."""

    def placement(self, machine: Machine, placement: Placement) -> None: ...

    def unassigned_matrix(self, machine: Machine, node: tree.LinalgCall, operand: Node, threads: Array) -> None: ...

    def unassigned_variable(self, variable: tree.Variable | tree.Function) -> int:
        """The taint of a variable, or of a function's result, that has no value yet."""

    def unwritten(self, machine: Machine, access: Access, mark: int, runs: Array) -> int:
        """Some runs have bytes that are marked `UNWRITTEN` or `GAP`. Gives the taint of what is read there."""

    def non_finite(
        self, machine: Machine, node: Node, what: str, where: Array, result: Array, inputs: list[Array], is_matrix: bool
    ) -> int:
        """An operation has made an infinity or NaN. Gives its taint."""

    def reaches(self, machine: Machine, node: Node, taint: Array, mask: Mask, use: str) -> None:
        """Tainted values are used as `use` says, such as in "a branch"."""
