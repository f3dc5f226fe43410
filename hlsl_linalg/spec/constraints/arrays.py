"""Constraints on a groupshared array."""

from typing import Final, Literal

from hlsl_linalg.source.wording import counted, either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.binding import Binding
from hlsl_linalg.spec.components import ARITHMETIC_TYPES, INTEGER_TYPES, PACKED_TYPES, strip_vector
from hlsl_linalg.spec.constraints.base import Constraint, any_of
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.types import COMPONENT_NAMES, Type, Vector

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
        return any_of([condition for kind in self.accepts for condition in _ARRAY_KINDS[kind][1]])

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
