"""Component types, and how HLSL's scalars stand for them."""

from typing import Final

from hlsl_linalg.spec import types
from hlsl_linalg.spec.terms import Model
from hlsl_linalg.spec.types import Scalar, Type, Vector

INVALID_COMPONENT: Final = 0
PACKED_TYPES: Final = (types.UINT8_PACKED, types.INT8_PACKED)
INTEGER_TYPES: Final = (types.INT16, types.UINT16, types.INT, types.UINT, types.INT64, types.UINT64)
ARITHMETIC_TYPES: Final = (*INTEGER_TYPES, types.HALF, types.WIDE_HALF, types.FLOAT, types.DOUBLE)
UNSIGNED_TYPES: Final = (types.UINT16, types.UINT, types.UINT64)


class Component(Model):
    """What the elements of a matrix or of an interpreted vector are."""

    name: str
    code: int
    """Its number in DXIL."""
    bits: int
    scalar: str | None
    """The HLSL type of one element. Without one, elements are packed in `uint`s."""


COMPONENTS: Final = tuple(
    Component.model_construct(name=name, code=types.COMPONENT_ENUM.values[name], bits=bits, scalar=scalar)
    for name, bits, scalar in (
        ("I8", 8, None),
        ("I16", 16, "int16_t"),
        ("I32", 32, "int"),
        ("I64", 64, "int64_t"),
        ("U8", 8, None),
        ("U16", 16, "uint16_t"),
        ("U32", 32, "uint"),
        ("U64", 64, "uint64_t"),
        ("F8_E4M3FN", 8, None),
        ("F8_E5M2", 8, None),
        ("F16", 16, "half"),
        ("F32", 32, "float"),
        ("F64", 64, "double"),
        ("BFloat16", 16, None),
    )
)


OTHER_DXIL_COMPONENTS: Final = {
    "Invalid": INVALID_COMPONENT,
    "I1": 1,
    **{f"{sign}NormF{bits}": 11 + 2 * i + j for i, bits in enumerate((16, 32, 64)) for j, sign in enumerate("SU")},
    "PackedS8x32": 17,
    "PackedU8x32": 18,
}
"""The rest of DXIL's enumeration, which no matrix can have."""


def strip_vector(type: Type) -> Type:
    return type.element if isinstance(type, Vector) else type


class Scalars:
    """A revision's components as its header sees them, with or without 16-bit types."""

    def __init__(self, components: tuple[Component, ...], native_16bit: bool) -> None:
        by_name = {scalar.name: scalar for scalar in ARITHMETIC_TYPES if scalar is not types.WIDE_HALF}
        self.components = {component.code: component for component in components}
        self.native = {c.code: by_name[c.scalar] for c in components if c.scalar and (native_16bit or c.bits != 16)}
        self._codes: dict[Type, int] = {scalar: code for code, scalar in self.native.items()}

    def element_type(self, code: int) -> Scalar:
        return self.native.get(code, types.UINT)

    def per_scalar(self, code: int) -> int:
        if code in self.native:
            return 1
        # The header takes whatever it does not know, a disabled 16-bit type included, for 8 bits wide.
        return 32 // self.components[code].bits if code in self.components and not self.is_disabled(code) else 4

    def scalar_count(self, code: int, elements: int) -> int:
        return -(-elements // self.per_scalar(code))

    def component_of(self, type: Type) -> int:
        return self._codes.get(type, INVALID_COMPONENT)

    def is_disabled(self, code: int) -> bool:
        """Whether the component's scalar needs `-enable-16bit-types`, which is off."""
        return code in self.components and self.components[code].scalar is not None and code not in self.native

    def carries(self, element: Type, code: int) -> bool:
        """Whether a vector of `element` can hold values of the component."""
        if self.is_disabled(code):
            return False
        return element is self.element_type(code) or (code not in self.native and element in PACKED_TYPES)
