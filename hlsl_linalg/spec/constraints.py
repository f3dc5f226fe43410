"""Conditions on an overload's template parameters. Each can test itself, say why it failed, and print itself."""

from __future__ import annotations

from abc import abstractmethod
from typing import Annotated, Final, Literal

from pydantic import Field

from hlsl_linalg.source.wording import counted, either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.binding import Binding
from hlsl_linalg.spec.components import ARITHMETIC_TYPES, INTEGER_TYPES, PACKED_TYPES, strip_vector
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.terms import Model
from hlsl_linalg.spec.types import COMPONENT_NAMES, SCOPES, USES, Type, Vector
from hlsl_linalg.spec.wording import a_matrix

Source = Literal["spec", "header", "validator"]
"""The proposal's declarations, DXC's header, or the rules for valid DXIL (whether or not a compiler checks them)."""

ENABLE_16BIT: Final = "compile with `-enable-16bit-types`"


class Constraint(Model):
    imposed_by: tuple[Source, ...] = ("spec", "header")
    is_checked: bool = True
    """False where a header only lags behind its draft, so that `check` follows the draft."""

    @abstractmethod
    def holds(self, binding: Binding) -> bool: ...

    @abstractmethod
    def explain(self, binding: Binding) -> Miss: ...

    @abstractmethod
    def condition(self) -> str:
        """As a C++ expression, to be joined to others by `&&`."""

    @abstractmethod
    def describe(self) -> str:
        """As a clause of the reference."""

    def still_lowers(self) -> bool:
        """Whether the compiler emits a call that breaks it."""
        return False

    def implies(self, other: Constraint) -> bool:
        """Whether the other is weaker, so that documentation can leave it out."""
        return False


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
        return _any_of([f"hlsl::is_arithmetic<{self.subject}>::value", *packed])

    def describe(self) -> str:
        return f"`{self.subject}` is arithmetic{' or packed' * self.or_packed}"


def _any_of(conditions: list[str]) -> str:
    return f"({' || '.join(conditions)})" if len(conditions) > 1 else conditions[0]


ArrayKind = Literal["element", "uint8_t4_packed", "32-bit integer", "integer", "arithmetic", "arithmetic scalar"]
_STRIPPED: Final = "typename hlsl::strip_vector_type<T>::type"
_INTEGERS_32: Final = (types.INT, types.UINT, *PACKED_TYPES)
_ARRAY_KINDS: Final[dict[ArrayKind, tuple[str, list[str]]]] = {
    "element": ("the matrix's element type", [f"hlsl::is_same<{_STRIPPED}, ElementType>::value"]),
    "uint8_t4_packed": ("`uint8_t4_packed`", [f"hlsl::is_same<{_STRIPPED}, uint8_t4_packed>::value"]),
    "32-bit integer": (
        "a 32-bit integer or packed type",
        [f"hlsl::is_same<{_STRIPPED}, {type}>::value" for type in _INTEGERS_32],
    ),
    "integer": ("an integer or packed type", [f"hlsl::is_integral_or_packed_integral<{_STRIPPED}>::value"]),
    "arithmetic": ("an arithmetic type", ["hlsl::is_arithmetic_vector<T>::value"]),
    "arithmetic scalar": ("an arithmetic scalar", ["hlsl::is_arithmetic<T>::value"]),
}
_WIDER: Final[dict[ArrayKind, tuple[ArrayKind, ...]]] = {
    "element": ("arithmetic",),
    "uint8_t4_packed": ("32-bit integer", "integer"),
    "32-bit integer": ("integer",),
}


class ArrayHolds(Constraint):
    """A groupshared array's elements are of one of these kinds, or but for `arithmetic scalar` vectors of one."""

    kind: Literal["array-holds"] = "array-holds"
    accepts: tuple[ArrayKind, ...]

    def holds(self, binding: Binding) -> bool:
        element = binding.type("T")
        members: dict[ArrayKind, tuple[Type, ...]] = {
            "element": (binding.type("ElementType"),),
            "uint8_t4_packed": (types.UINT8_PACKED,),
            "32-bit integer": _INTEGERS_32,
            "integer": INTEGER_TYPES + PACKED_TYPES,
            "arithmetic": ARITHMETIC_TYPES,
            "arithmetic scalar": () if isinstance(element, Vector) else ARITHMETIC_TYPES,
        }
        return any(strip_vector(element) in members[kind] for kind in self.accepts)

    def explain(self, binding: Binding) -> Miss:
        access = binding.operation.access
        assert access is not None
        verb = {"load": "loaded from", "store": "stored in", "accumulate": "accumulated into"}[access.kind]
        component = COMPONENT_NAMES[binding.number("CT")]
        message = f"a matrix of {component} cannot be {verb} a groupshared array of `{binding.type('T')}`"
        return Miss("groupshared-type", message, argument=0)

    def implies(self, other: Constraint) -> bool:
        if not isinstance(other, ArrayHolds) or other.accepts == self.accepts:
            return False
        return all(any(wider in other.accepts for wider in (kind, *_WIDER.get(kind, ()))) for kind in self.accepts)

    def condition(self) -> str:
        return _any_of([condition for kind in self.accepts for condition in _ARRAY_KINDS[kind][1]])

    def describe(self) -> str:
        kinds = either(_ARRAY_KINDS[kind][0] for kind in self.accepts)
        return f"`T` is {kinds}{'' if 'arithmetic scalar' in self.accepts else ', or a vector of that'}"


class ArrayFits(Constraint):
    kind: Literal["array-fits"] = "array-fits"

    def _needed(self, binding: Binding) -> int:
        return binding.number("M") * binding.number("N") // binding.scalars.per_scalar(binding.number("CT"))

    def holds(self, binding: Binding) -> bool:
        size = binding.number("Size")
        return size == 0 or self._needed(binding) <= size

    def explain(self, binding: Binding) -> Miss:
        shape, needed = f"{binding.number('M')}x{binding.number('N')}", self._needed(binding)
        message = f"the array has {counted(binding.number('Size'), 'element')}, but a {shape} matrix takes {needed}"
        return Miss("groupshared-bounds", message, f"declare the array with at least {needed} elements", 0)

    def condition(self) -> str:
        return "(M * N / ElementsPerScalar <= Size)"

    def describe(self) -> str:
        return "the array has at least M * N / `ElementsPerScalar` elements"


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
