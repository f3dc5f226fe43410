"""Constraints on the elements of vectors, and on scalar values."""

from typing import Literal

from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.binding import Binding
from hlsl_linalg.spec.components import ARITHMETIC_TYPES, PACKED_TYPES
from hlsl_linalg.spec.constraints.base import ENABLE_16BIT, Constraint, any_of
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.types import COMPONENT_NAMES, Vector


class IsArithmetic(Constraint):
    kind: Literal["is-arithmetic"] = "is-arithmetic"
    subject: str
    noun: str
    """What a message calls the subject."""
    or_packed: bool = False

    def holds(self, binding: Binding) -> bool:
        type = binding.type(self.subject)
        return type in ARITHMETIC_TYPES or (self.or_packed and type in PACKED_TYPES)

    def explain(self, binding: Binding) -> Miss:
        type = binding.type(self.subject)
        help = "use a type such as `float`, `half`, `int` or `uint`"
        if isinstance(type, Vector):
            help = f"give one `{type.element}`"
        elif type is types.SIZE:
            help = "cast the result of `sizeof` to `uint`"
        elif type in PACKED_TYPES and self.subject == "InputTy" and binding.operation.name.startswith("Multiply"):
            help = "say what is packed in it, as in `MakeInterpretedVector<ComponentType::I8>(vector)`"
        message = f"{self.noun} must be an arithmetic scalar type, and `{type}` is not one"
        return Miss("not-arithmetic", message, help, *binding.blame(self.subject))

    def condition(self) -> str:
        packed = [f"hlsl::is_same<{self.subject}, {type}>::value" for type in PACKED_TYPES if self.or_packed]
        return any_of([f"hlsl::is_arithmetic<{self.subject}>::value", *packed])

    def describe(self) -> str:
        return f"`{self.subject}` is arithmetic{' or packed' * self.or_packed}"


class Converts(Constraint):
    """Tells the two overloads of `Convert` apart."""

    kind: Literal["converts"] = "converts"
    differing: bool

    def holds(self, binding: Binding) -> bool:
        return (binding.number("DestCT") != binding.number("OriginCT")) == self.differing

    def explain(self, binding: Binding) -> Miss:
        return Miss("component-mismatch", f"this `Convert` applies only where {self.describe()}")

    def condition(self) -> str:
        return f"DestCT {'!=' if self.differing else '=='} OriginCT"

    def describe(self) -> str:
        return f"`DestCT` {'differs from' if self.differing else 'is'} `OriginCT`"


class CoversK(Constraint):
    """An interpreted vector is as long as a row of the matrix."""

    kind: Literal["covers-k"] = "covers-k"
    exactly: bool
    """If not, its last scalar may be partly filled."""

    def holds(self, binding: Binding) -> bool:
        code, k, length = binding.number("InputCT"), binding.number("K"), binding.number("VecK")
        is_full = k % binding.scalars.per_scalar(code) == 0
        return length == binding.scalars.scalar_count(code, k) and (is_full or not self.exactly)

    def explain(self, binding: Binding) -> Miss:
        code, k, length = binding.number("InputCT"), binding.number("K"), binding.number("VecK")
        per_scalar, needed = binding.scalars.per_scalar(code), binding.scalars.scalar_count(code, k)
        held = f"{length * per_scalar} {COMPONENT_NAMES[code]}" + f" ({per_scalar} to a scalar)" * (per_scalar > 1)
        help = f"give it {counted(needed, 'scalar')}"
        if binding.scalars.is_disabled(code):
            help = ENABLE_16BIT
        elif self.exactly and k % per_scalar:
            help = f"pad K to {needed * per_scalar}, or use `MultiplyAdd`, which takes a partly filled last scalar"
        return Miss("shape-mismatch", f"the vector holds {held}, but the matrix has {k} columns", help, 1)

    def condition(self) -> str:
        if self.exactly:
            return "InterpretedVector<InputTy, VecK, InputCT>::Size == K"
        return "VecK == __detail::ScalarCountFromPackedComponents<InputCT, K>::Value"

    def describe(self) -> str:
        return "the vector holds exactly K components" if self.exactly else "the vector has just enough scalars for K"


class Carries(Constraint):
    """A vector's elements can hold the component that it is taken for. Without `element`, some type can."""

    kind: Literal["carries"] = "carries"
    component: str
    element: str | None

    def holds(self, binding: Binding) -> bool:
        code = binding.number(self.component)
        element = binding.type(self.element) if self.element else binding.scalars.element_type(code)
        return binding.scalars.carries(element, code)

    def explain(self, binding: Binding) -> Miss:
        code, scalars = binding.number(self.component), binding.scalars
        name = COMPONENT_NAMES[code]
        if self.element is None or scalars.is_disabled(code):
            message = f"no vector can hold {name} while 16-bit types are off"
            return Miss("vector-interpretation", message, ENABLE_16BIT, *binding.blame(self.component))
        element = binding.type(self.element)
        holder = f"`{scalars.native[code]}`" if code in scalars.native else "`uint` or a packed type"
        own = COMPONENT_NAMES.get(scalars.component_of(element))
        if own is None:
            help = ENABLE_16BIT if element is types.WIDE_HALF else f"make it a vector of {holder}"
        elif binding.operation.name == "Convert":
            help = f"name the vector's own component as the source: `ComponentType::{own}`"
        else:
            help = f"convert the values with `Convert<ComponentType::{name}, ComponentType::{own}>`"
        message = f"a vector of `{element}` is taken for {name}, which is held in {holder}"
        return Miss("vector-interpretation", message, help, *binding.blame(self.element))

    def condition(self) -> str:
        if self.element is None:
            return f"__detail::IsComponentTypeAvailable<{self.component}>::value"
        return f"__detail::IsCompatibleVectorElement<{self.component}, {self.element}>::value"

    def describe(self) -> str:
        if self.element is None:
            return f"`{self.component}` is no 16-bit scalar type while those are off"
        return f"`{self.element}` is the element type of `{self.component}`, or packed if that has no scalar type"

    def still_lowers(self) -> bool:
        return "header" not in self.imposed_by


class HasComponent(Constraint):
    """A scalar type has a component; with `component`, that one."""

    kind: Literal["has-component"] = "has-component"
    subject: str
    component: str | None = None

    def holds(self, binding: Binding) -> bool:
        own = binding.scalars.component_of(binding.type(self.subject))
        return own == binding.number(self.component) if self.component else own in COMPONENT_NAMES

    def explain(self, binding: Binding) -> Miss:
        element, blamed = binding.type(self.subject), binding.blame(self.subject)
        own = COMPONENT_NAMES.get(binding.scalars.component_of(element))
        if own is None or self.component is None:
            is_half = element is types.WIDE_HALF
            message = f"`{element}` stands for no component type{' while 16-bit types are off' * is_half}"
            return Miss("vector-interpretation", message, ENABLE_16BIT if is_half else "use `float` or `int`", *blamed)
        name = COMPONENT_NAMES[binding.number(self.component)]
        message = f"this header passes the vector of `{element}` off as the matrix's component, {name}"
        return Miss("vector-interpretation", message, f"`MultiplyAdd` with a zero bias sends it as {own}", *blamed)

    def condition(self) -> str:
        own = f"__detail::TypeTraits<{self.subject}>::CompType"
        return f"{own} == {self.component}" if self.component else f"{own} != 0"

    def describe(self) -> str:
        return f"`{self.subject}` is the scalar type of {f'`{self.component}`' if self.component else 'a component'}"

    def still_lowers(self) -> bool:
        return "header" not in self.imposed_by and self.subject == "InputTy"

    def implies(self, other: Constraint) -> bool:
        return isinstance(other, IsArithmetic) and other.subject == self.subject
