"""The HLSL types that the API is written in. Each type exists once, so `is` compares them."""

from functools import cache
from typing import Any, Final, NamedTuple

from hlsl_linalg.source.structs import struct

USES: Final = ("A", "B", "Accumulator")
SCOPES: Final = ("Thread", "Wave", "ThreadGroup")
USE_A: Final = 0
USE_B: Final = 1
USE_ACCUMULATOR: Final = 2
SCOPE_THREAD: Final = 0
SCOPE_WAVE: Final = 1
_FAMILIES: Final[dict[str | tuple[str, ...], str]] = {
    "ByteAddress": "raw",
    ("Structured", "Append", "Consume"): "structured",
    ("Buffer", "Texture"): "typed",
    "Sampler": "sampler",
}


class Type:
    """A type; `name` is how a message spells it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.holds_matrix = False
        """Whether this is a linalg Matrix, or an array or struct with one inside."""
        self.is_linalg = False
        """Whether it holds a Matrix, an InterpretedVector or a VectorRef."""
        self.is_user_defined = False
        """Whether it is, or is made of, a shader's own type, which keeps that shader's analysis alive."""
        # What is made of this type lives and dies with it, so that a long-running server keeps no old struct.
        self.derived: dict[tuple[str, int], Type] = {}
        self.layouts: dict[tuple[bool, ...], Any] = {}

    def __repr__(self) -> str:
        return self.name


class Scalar(Type):
    def __init__(self, name: str, kind: str, bits: int, literal: bool = False) -> None:
        super().__init__(name)
        self.kind = kind
        """`bool`, `int`, `uint` or `float`."""
        self.bits = bits
        self.literal = literal
        """The type of an unsuffixed literal, which takes its final type from its context."""
        self.is_float = kind == "float"
        self.is_signed = kind in ("int", "float")
        self._mask = (1 << bits) - 1
        self.least = -(1 << (bits - 1)) if self.is_signed else 0
        self.greatest = 1 if kind == "bool" else (1 << (bits - self.is_signed)) - 1

    def wrap(self, value: int) -> int:
        """An integer as this integer type stores it."""
        if self.kind == "bool":
            return 1 if value else 0
        return ((value - self.least) & self._mask) + self.least


class Vector(Type):
    def __init__(self, element: Scalar, length: int) -> None:
        super().__init__(f"vector<{element.name}, {length}>")
        self.element = element
        self.length = length


class NumericMatrix(Type):
    """HLSL's own `float4x4`, as opposed to a linalg Matrix."""

    def __init__(self, element: Scalar, rows: int, columns: int) -> None:
        super().__init__(f"{element.name}{rows}x{columns}")
        self.element = element
        self.rows = rows
        self.columns = columns


class Array(Type):
    def __init__(self, element: Type, length: int) -> None:
        stem, bracket, inner = element.name.partition("[") if isinstance(element, Array) else (element.name, "", "")
        super().__init__(f"{stem}[{length or ''}]{bracket}{inner}")
        self.element = element
        self.length = length
        """0 when unbounded or unknown."""
        self.holds_matrix = element.holds_matrix
        self.is_linalg = element.is_linalg
        self.is_user_defined = element.is_user_defined


class Enumeration(Type):
    def __init__(self, name: str, underlying: Scalar, scoped: bool, values: dict[str, int]) -> None:
        super().__init__(name)
        self.underlying = underlying
        self.scoped = scoped
        self.values = values


class Resource(Type):
    """A buffer, texture, sampler or other built-in object; `kind` is its name without template arguments."""

    def __init__(self, kind: str, element: Type | None) -> None:
        super().__init__(f"{kind}<{element.name}>" if element else kind)
        self.kind = kind
        self.element = element
        self.is_user_defined = element is not None and element.is_user_defined
        stem = kind.removeprefix("RW").removeprefix("RasterizerOrdered")
        self.is_writable = stem != kind or kind.startswith(("Append", "Consume"))
        self.family = next((family for start, family in _FAMILIES.items() if stem.startswith(start)), "other")
        """`raw`, `structured`, `typed` (a `Buffer` or a texture), `sampler` or `other`."""
        self.is_array = stem.endswith("Array")
        self.is_cube = "Cube" in stem
        self.is_multisampled = "2DMS" in stem
        self.has_levels = stem.startswith("Texture") and not self.is_writable and not self.is_multisampled
        self.rank = (3 if "3D" in stem or self.is_cube else 2 if "2D" in stem else 1) + self.is_array
        """How many coordinates name an element, an array's slice among them."""


@struct
class Field:
    name: str
    type: Type
    semantic: str = ""
    bit_width: int = 0
    row_major: bool = False
    """The order of the `NumericMatrix` that it is, or is an array of."""
    packoffset: int | None = None
    """In bytes, for a member of a `cbuffer`."""


class Record(Type):
    """A type with fields, inherited ones first."""

    def __init__(self, name: str, fields: list[Field]) -> None:
        super().__init__(name)
        self.fields = fields
        self.bases: list[Type] = []


BOOL: Final = Scalar("bool", "bool", 32)
INT16: Final = Scalar("int16_t", "int", 16)
UINT16: Final = Scalar("uint16_t", "uint", 16)
INT: Final = Scalar("int", "int", 32)
UINT: Final = Scalar("uint", "uint", 32)
INT64: Final = Scalar("int64_t", "int", 64)
UINT64: Final = Scalar("uint64_t", "uint", 64)
HALF: Final = Scalar("half", "float", 16)
WIDE_HALF: Final = Scalar("half", "float", 32)
"""`half` without `-enable-16bit-types`: 32 bits, yet not `float`."""
FLOAT: Final = Scalar("float", "float", 32)
DOUBLE: Final = Scalar("double", "float", 64)
MIN16INT: Final = Scalar("min16int", "int", 16)
MIN16UINT: Final = Scalar("min16uint", "uint", 16)
MIN16FLOAT: Final = Scalar("min16float", "float", 16)
INT8_PACKED: Final = Scalar("int8_t4_packed", "uint", 32)
UINT8_PACKED: Final = Scalar("uint8_t4_packed", "uint", 32)
SIZE: Final = Scalar("unsigned long", "uint", 32)
"""The type of `sizeof`, which the header's traits do not take for `uint`."""
LITERAL_INT: Final = Scalar("int", "int", 64, literal=True)
LITERAL_FLOAT: Final = Scalar("float", "float", 64, literal=True)

VOID: Final = Type("void")
STRING: Final = Type("string")

BYTE_ADDRESS_BUFFER: Final = Resource("ByteAddressBuffer", None)
RW_BYTE_ADDRESS_BUFFER: Final = Resource("RWByteAddressBuffer", None)
HEAP_RESOURCE: Final = Resource("ResourceDescriptorHeap[]", None)
"""An element of a descriptor heap, which converts to any resource."""

COMPONENT_ENUM: Final = Enumeration(
    "ComponentEnum",
    INT,
    False,
    {
        "I8": 19,
        "I16": 2,
        "I32": 4,
        "I64": 6,
        "U8": 20,
        "U16": 3,
        "U32": 5,
        "U64": 7,
        "F8_E4M3FN": 21,
        "F8_E5M2": 22,
        "F16": 8,
        "F32": 9,
        "F64": 10,
        "BFloat16": 23,
    },
)
"""The components of every revision; a revision may lack some."""
USE_ENUM: Final = Enumeration("MatrixUseEnum", INT, False, {name: code for code, name in enumerate(USES)})
SCOPE_ENUM: Final = Enumeration("MatrixScopeEnum", INT, False, {name: code for code, name in enumerate(SCOPES)})
LAYOUTS: Final = (
    "RowMajor",
    "ColMajor",
    "MulOptimal",
    "MulOptimalTranspose",
    "OuterProductOptimal",
    "OuterProductOptimalTranspose",
)
LAYOUT_ENUM: Final = Enumeration("MatrixLayoutEnum", INT, False, {name: code for code, name in enumerate(LAYOUTS)})
COMPONENT_NAMES: Final = {code: name for name, code in COMPONENT_ENUM.values.items()}


class Matrix(Type):
    """A `dx::linalg::Matrix`; component, use and scope are their codes."""

    def __init__(self, component: int, rows: int, columns: int, use: int, scope: int) -> None:
        super().__init__(f"Matrix<{COMPONENT_NAMES[component]}, {rows}, {columns}, {USES[use]}, {SCOPES[scope]}>")
        self.component = component
        self.rows = rows
        self.columns = columns
        self.use = use
        self.scope = scope
        self.holds_matrix = self.is_linalg = True


class InterpretedVector(Record):
    def __init__(self, data: Vector, component: int) -> None:
        name = f"InterpretedVector<{data.element.name}, {data.length}, {COMPONENT_NAMES[component]}>"
        super().__init__(name, [Field("Data", data)])
        self.data = data
        self.component = component
        self.is_linalg = True


class VectorRef(Record):
    def __init__(self, component: int, length: int) -> None:
        fields = [Field("Buf", BYTE_ADDRESS_BUFFER), Field("Offset", UINT)]
        super().__init__(f"VectorRef<{COMPONENT_NAMES[component]}, {length}>", fields)
        self.component = component
        self.length = length
        self.is_linalg = True


class Value(NamedTuple):
    """An integer, boolean or enumerator as a template argument."""

    type: Type
    value: int

    @property
    def is_user_defined(self) -> bool:
        return self.type.is_user_defined


@cache
def vector_of(element: Scalar, length: int) -> Vector:
    return Vector(element, length)


@cache
def numeric_matrix_of(element: Scalar, rows: int, columns: int) -> NumericMatrix:
    return NumericMatrix(element, rows, columns)


@cache
def matrix_of(component: int, rows: int, columns: int, use: int, scope: int) -> Matrix:
    return Matrix(component, rows, columns, use, scope)


@cache
def interpreted_vector_of(data: Vector, component: int) -> InterpretedVector:
    return InterpretedVector(data, component)


@cache
def vector_ref_of(component: int, length: int) -> VectorRef:
    return VectorRef(component, length)


def innermost_element(type: Type) -> Type:
    """What an array of any number of dimensions holds; any other type is its own."""
    while isinstance(type, Array):
        type = type.element
    return type


def array_of(element: Type, length: int) -> Type:
    key = ("[]", length)
    if key not in element.derived:
        element.derived[key] = Array(element, length)
    return element.derived[key]


def resource_of(kind: str, element: Type) -> Type:
    key = (kind, 0)
    if key not in element.derived:
        element.derived[key] = Resource(kind, element)
    return element.derived[key]
