"""The shape of the model: a revision, its overloads, and the DXIL operations that they lower to."""

from typing import Annotated, Literal

from pydantic import Field

from hlsl_linalg.spec.access import MemoryAccess
from hlsl_linalg.spec.components import Component
from hlsl_linalg.spec.constraints.arrays import ArrayFits, ArrayHolds
from hlsl_linalg.spec.constraints.base import Source
from hlsl_linalg.spec.constraints.elements import Carries, Converts, CoversK, HasComponent, IsArithmetic
from hlsl_linalg.spec.constraints.matrices import AlignMultiple, IsNative, ScopeIs, UseIs
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.terms import Model, Term, names_in

AnyConstraint = Annotated[
    UseIs
    | ScopeIs
    | IsNative
    | IsArithmetic
    | ArrayHolds
    | ArrayFits
    | Converts
    | CoversK
    | Carries
    | HasComponent
    | AlignMultiple,
    Field(discriminator="kind"),
]


class TemplateParameter(Model):
    name: str
    kind: str
    """`typename`, or the type of its value."""
    default: Term | None = None
    role: Role | None = None
    is_echo: bool = False
    """It repeats a parameter of `Matrix`, so that `enable_if` can depend on that, and must equal its default."""


class Parameter(Model):
    name: str
    type: Term
    """The type `groupshared<T, Size>` is written `groupshared T name[Size]`."""
    role: Role
    noun: str
    """What a message calls the argument."""
    default: int | None = None
    is_const: bool = False


class DxilOperation(Model):
    name: str
    """What follows `dx.op.linAlg`."""
    index: int
    """Its opcode, less the revision's `opcode_base`."""
    builtin: str
    """What follows `__builtin_LinAlg_`. It takes the result, if that is an `out` parameter, and then the operands."""
    operands: dict[str, Literal["value", "i32", "control i32", "control i1"]]
    """Those after the opcode. A `value` has its argument's type; a `control` steers the operation."""
    overloads: tuple[str, ...]
    """The operands, or `result`, whose types make the callee's suffix."""
    builtin_returns: bool = False


class Lowering(Model):
    operation: str
    operands: dict[str, Term]
    """By name; a revision's operation takes those that it has. Besides the terms of a signature, an operand can be
    a parameter, its `.Data`, the object as `this`, or `ConvertedBias`: the bias with the type of the result."""


class Operation(Model):
    """One overload in the header."""

    key: str
    """Names the overload in every revision."""
    name: str
    owner: Literal["wide", "thread"] | None
    """A member of Wave and ThreadGroup matrices, a member of Thread matrices, or a free function."""
    summary: str
    template_parameters: tuple[TemplateParameter, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    result: Term = "void"
    constraints: tuple[AnyConstraint, ...] = ()
    is_static: bool = False
    nodiscard: bool = False
    """Whether the header says `[[nodiscard]]`."""
    must_use_result: bool = False
    mutates_owner: bool = False
    may_diverge: bool = False
    """Each thread may make the call on its own, whatever the matrix's scope."""
    access: MemoryAccess | None = None
    lowering: Lowering | None = None

    def deduced_names(self) -> set[str]:
        """The names in its parameters' types: a template parameter among them need not be written."""
        return {name for parameter in self.parameters for name in names_in(parameter.type)}

    def rules(self, beyond: Source | None = None) -> list[str]:
        """What a call must satisfy, as clauses; with `beyond`, less what that source imposes."""
        stated = [c for c in self.constraints if beyond not in c.imposed_by]
        clauses = [c.describe() for c in stated if not any(other.implies(c) for other in self.constraints)]
        return clauses + (self.access.describe() if self.access else [])


class Revision(Model):
    """The `dx::linalg` API at one time."""

    name: str
    summary: str
    components: tuple[Component, ...]
    k_limits: dict[str, tuple[int, int]]
    """By scope, the least and the greatest K: the columns of an A matrix, the rows of a B matrix."""
    enforces_k_limits: bool
    """Whether its compiler refuses a K outside them."""
    max_vector_length: int
    traits: tuple[str, ...]
    """The helper templates that come with the header."""
    companions: tuple[str, ...]
    """The headers that it includes for those in namespace `hlsl`; without any, it declares them itself."""
    operations: tuple[Operation, ...]
    writes_usage_records: bool
    """Whether its compiler records the operations used in SFI0, PSV0 and RDAT."""
    opcode_base: int
    builtin_prefix: str
    dxil_operations: dict[str, DxilOperation]
