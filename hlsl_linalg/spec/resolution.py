"""What holding a call against the model gives: the overload that it means, or the one thing that is wrong."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from hlsl_linalg.source.diagnostics import Severity
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import Matrix, Type, Value

if TYPE_CHECKING:
    from hlsl_linalg.spec.model import Operation

Role = Literal["memory", "offset", "stride", "layout", "align", "index", "value", "matrix", "vector", "bias"]
"""What an argument is for."""
Piece = tuple[Literal["argument", "template"], int]


class Request(NamedTuple):
    """A call of a linalg function or Matrix member, by its types. All of them are known."""

    name: str
    owner: Matrix | None
    has_object: bool
    """`m.F()` rather than `M::F()`."""
    template_arguments: tuple[Type | Value, ...]
    arguments: tuple[Type, ...]
    groupshared: tuple[bool, ...]
    """For each argument, whether it lies in groupshared memory."""


class Rewrite(NamedTuple):
    """A mechanical repair of a call. Each piece is the position of one of its old arguments.

    An argument that becomes a template argument has to be a constant expression, or the repair does not apply.
    """

    title: str
    template_arguments: tuple[Piece, ...]
    arguments: tuple[Piece, ...]


class Miss(NamedTuple):
    """A mistake, and the argument or template argument to underline, if one is to blame."""

    rule: str
    message: str
    help: str = ""
    argument: int | None = None
    template_argument: int | None = None
    rewrite: Rewrite | None = None
    severity: Severity = "error"


class Access(NamedTuple):
    """How an operation touches memory."""

    kind: Literal["load", "store", "accumulate"]
    groupshared: bool
    matrix: Matrix | None
    """None for a vector accumulate."""
    element_bytes: int
    """The size of one element in memory."""
    unit_bytes: int
    """What one unit of the offset and stride arguments is worth."""
    offset_multiple: int
    """In bytes; 1 where the revision states none."""
    stride_multiple: int
    align_multiple: int
    """What a written `Align` must be a multiple of."""
    direct3d_multiples: tuple[int, int] | None
    """The offset and stride multiples of the draft's Direct3D section, where they exceed HLSL's own."""


class Operand(NamedTuple):
    """An operand of a DXIL call, under DXC's name."""

    name: str
    llvm_type: str
    is_control: bool
    """A scalar that steers the operation, as listed in `dxil --format json`."""
    constant: int | None = None
    role: Role | None = None
    """The argument that supplies it, when it is not `constant`."""
    argument: int | None = None
    """The position of that argument. Without either, a matrix is the object, and a vector the converted bias."""


class DxilCall(NamedTuple):
    operation: str
    """Such as `MatrixLoadFromDescriptor`."""
    callee: str
    opcode: int
    result_llvm_type: str
    overloads: tuple[Type, ...]
    """The types in the callee's suffix, in order."""
    operands: tuple[Operand, ...]


@struct
class Match:
    """A call that types. Equal requests share one."""

    operation: "Operation"
    request: Request
    name: str
    owner: Matrix | None
    result: Type
    parameters: tuple[Type, ...]
    """What each written argument converts to."""
    roles: tuple[Role, ...]
    """One for each written argument."""
    fixed: dict[Role, int]
    """The layout, stride and align that come from a template argument, a default or the header's body."""
    align_is_written: bool
    scope: int
    """The threads that must make the call together; Thread for element access and vector operations."""
    compute_only: bool
    mutates_owner: bool
    must_use_result: bool
    access: Access | None
    lower: Callable[[], tuple[DxilCall, ...]]
    flaw: Miss | None
    """A mistake that leaves the call with a type and a lowering, such as `vector-interpretation`."""
    lowered: tuple[DxilCall, ...] | None = None

    @property
    def calls(self) -> tuple[DxilCall, ...]:
        """Made on first use, since `check` needs none."""
        if self.lowered is None:
            self.lowered = self.lower()
        return self.lowered
