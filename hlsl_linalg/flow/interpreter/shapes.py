"""What a type is made of, and whether the interpreter keeps those parts apart."""

from typing import Final

from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.spec.types import UINT, Array, Enumeration, NumericMatrix, Record, Scalar, Type, Vector, vector_of

MOST_PARTS: Final = 256
"""Of an array of integers or matrices that is followed element by element."""
_MOST_COMPONENTS: Final = 16
_MOST_FLOATS: Final = 4


def scalar_of(shape: Type) -> Scalar:
    """What arithmetic on a value, or on its components, is done in."""
    if type(shape) is Scalar:
        return shape
    if type(shape) is Vector or type(shape) is NumericMatrix:
        return shape.element
    return shape.underlying if isinstance(shape, Enumeration) else UINT


def part_count(shape: Type) -> int:
    if type(shape) is Scalar:
        return 0
    if type(shape) is Vector or type(shape) is Array:
        return shape.length
    if isinstance(shape, Record):
        return len(shape.fields)
    return shape.rows if type(shape) is NumericMatrix else 0


def part_type(shape: Type, index: int) -> Type:
    if type(shape) is Vector or type(shape) is Array:
        return shape.element
    if isinstance(shape, Record):
        return shape.fields[index].type
    return vector_of(shape.element, shape.columns) if type(shape) is NumericMatrix else shape


def part_types(shape: Type) -> list[Type]:
    if isinstance(shape, Record):
        return [field.type for field in shape.fields]
    return [part_type(shape, 0)] * part_count(shape)


def is_only_floats(shape: Type) -> bool:
    if type(shape) is Vector:
        return shape.element.is_float
    if type(shape) is Scalar:
        return shape.is_float
    if type(shape) is Array:
        return is_only_floats(shape.element)
    if isinstance(shape, Record):
        return all([is_only_floats(field.type) for field in shape.fields])
    return scalar_of(shape).is_float


def is_followed(shape: Type) -> bool:
    """Whether the parts of such a value are kept apart."""
    if type(shape) is Vector:
        return shape.length <= (_MOST_FLOATS if shape.element.is_float else _MOST_COMPONENTS)
    if type(shape) is not Array and type(shape) is not NumericMatrix:
        return isinstance(shape, Record)
    most = _MOST_FLOATS if is_only_floats(shape) else MOST_PARTS if type(shape) is Array else _MOST_COMPONENTS
    return part_count(shape) > 0 and leaf_count(shape) <= most
