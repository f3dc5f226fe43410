"""How a type flattens into scalars, and how many bytes it takes."""

from typing import Final

from hlsl_linalg.spec.types import Array, Enumeration, NumericMatrix, Record, Scalar, Type, Vector

MAX_LEAVES: Final = 1 << 20


def leaves(type: Type) -> list[Type]:
    """The scalars, enumerations, resources and matrices in a type, in the order of an initialiser list."""
    if isinstance(type, (Vector, NumericMatrix)):
        return [type.element] * leaf_count(type)
    if isinstance(type, Array):
        return leaves(type.element) * type.length
    if isinstance(type, Record):
        return [leaf for field in type.fields for leaf in leaves(field.type)]
    return [type]


def leaf_count(type: Type) -> int:
    if isinstance(type, Vector):
        return type.length
    if isinstance(type, NumericMatrix):
        return type.rows * type.columns
    if isinstance(type, Array):
        return leaf_count(type.element) * type.length
    if isinstance(type, Record):
        return sum([leaf_count(field.type) for field in type.fields])
    return 1


def size_of(type: Type, native_16bit: bool = True) -> int:
    """In bytes; 0 for what has no size."""
    if isinstance(type, Scalar):
        # Without 16-bit types, a minimum-precision type is stored in 32 bits, though `sizeof` says 16.
        return 4 if type.literal or (type.bits == 16 and not native_16bit) else type.bits // 8
    if isinstance(type, Enumeration):
        return size_of(type.underlying, native_16bit)
    if isinstance(type, (Vector, NumericMatrix)):
        return size_of(type.element, native_16bit) * leaf_count(type)
    if isinstance(type, Array):
        return size_of(type.element, native_16bit) * type.length
    if not isinstance(type, Record):
        return 0
    bits = 0
    for field in type.fields:
        unit = 8 * _alignment_of(field.type, native_16bit)
        if not field.bit_width or bits % unit + field.bit_width > unit:
            bits += -bits % unit
        bits += field.bit_width or 8 * size_of(field.type, native_16bit)
    return (bits + -bits % (8 * _alignment_of(type, native_16bit))) // 8


def _alignment_of(type: Type, native_16bit: bool) -> int:
    if isinstance(type, (Vector, NumericMatrix, Array)):
        return _alignment_of(type.element, native_16bit)
    if isinstance(type, Record):
        return max([_alignment_of(field.type, native_16bit) for field in type.fields], default=1)
    return size_of(type, native_16bit) or 1
