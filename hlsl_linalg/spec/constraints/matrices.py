"""Constraints on the matrix whose member is called, and on `Align`."""

from typing import Literal

from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.binding import Binding
from hlsl_linalg.spec.constraints.base import ENABLE_16BIT, Constraint
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.types import COMPONENT_NAMES, SCOPES, USES
from hlsl_linalg.spec.wording import a_matrix


class UseIs(Constraint):
    kind: Literal["use-is"] = "use-is"
    use: Literal["A", "B", "Accumulator"]

    def holds(self, binding: Binding) -> bool:
        return USES[binding.number("Use")] == self.use

    def explain(self, binding: Binding) -> Miss:
        is_thread = binding.number("Scope") == types.SCOPE_THREAD
        actual = a_matrix(USES[binding.number("Use")])
        message = f"`{binding.operation.name}`{' at Thread scope' * is_thread} needs {a_matrix(self.use)}"
        help = f"declare it with `MatrixUse::{self.use}`{', or `Cast` it to that use' * (not is_thread)}"
        return Miss("matrix-use", f"{message}, but this is {actual}", help)

    def condition(self) -> str:
        return f"Use == MatrixUse::{self.use}"

    def describe(self) -> str:
        return f"the matrix's use is {self.use}"


class ScopeIs(Constraint):
    kind: Literal["scope-is"] = "scope-is"
    scope: Literal["Wave", "ThreadGroup"]

    def holds(self, binding: Binding) -> bool:
        return SCOPES[binding.number("Scope")] == self.scope

    def explain(self, binding: Binding) -> Miss:
        actual = SCOPES[binding.number("Scope")]
        message = f"`{binding.operation.name}` on groupshared memory needs {self.scope} scope, not {actual}"
        return Miss("matrix-scope", message, f"use a {self.scope} matrix, or an `RWByteAddressBuffer`")

    def condition(self) -> str:
        return f"Scope == MatrixScope::{self.scope}"

    def describe(self) -> str:
        return f"the matrix's scope is {self.scope}"


class IsNative(Constraint):
    kind: Literal["is-native"] = "is-native"

    def holds(self, binding: Binding) -> bool:
        return binding.number("CT") in binding.scalars.native

    def explain(self, binding: Binding) -> Miss:
        code = binding.number("CT")
        message = (
            f"`{binding.operation.name}` needs elements with an HLSL scalar type, and {COMPONENT_NAMES[code]} has none"
        )
        if binding.scalars.is_disabled(code):
            return Miss("packed-component", f"{message} while 16-bit types are off", ENABLE_16BIT)
        return Miss("packed-component", message, "`Cast` the matrix to a component such as F16, F32 or I32 first")

    def condition(self) -> str:
        return "IsNativeScalar"

    def describe(self) -> str:
        return "the matrix's component has an HLSL scalar type"


class AlignMultiple(Constraint):
    kind: Literal["align-multiple"] = "align-multiple"
    multiple: int

    def holds(self, binding: Binding) -> bool:
        align = binding.number("Align")
        return align > 0 and align % self.multiple == 0

    def explain(self, binding: Binding) -> Miss:
        message = f"`Align` must be a positive multiple of {self.multiple}, but is {binding.number('Align')}"
        help = f"align the data to {self.multiple} bytes, and leave `Align` out"
        return Miss("align-value", message, help, *binding.blame("Align"))

    def condition(self) -> str:
        return f"Align != 0 && Align % {self.multiple} == 0"

    def describe(self) -> str:
        return f"`Align` is a positive multiple of {self.multiple}"
