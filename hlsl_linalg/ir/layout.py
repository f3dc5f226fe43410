"""How a type flattens into scalars, and where each of them lies in memory.

Groupshared memory, raw buffers and structured buffers are packed as in C. Constant buffers have rows of 16 bytes.
There DXC strays from these rules for a matrix of `bool`s, of 64-bit components, or with one row or column; for the last
two its loads even disagree with its reflection. We keep to the rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import (
    VOID,
    Array,
    Enumeration,
    Field,
    NumericMatrix,
    Record,
    Scalar,
    Type,
    Vector,
    vector_of,
)

MAX_LEAVES: Final = 1 << 20
ROW: Final = 16
"""The bytes in a row of a constant buffer."""


@struct
class Layout:
    """Sizes and offsets are in bytes. What has no bytes, such as a resource, has the size 0."""

    type: Type
    size: int
    alignment: int
    element: Layout | None = None
    """Of an array or a vector. That of a `NumericMatrix` is its row, in whichever order it is stored."""
    stride: int = 0
    fields: tuple[Layout, ...] = ()
    offset: int = 0
    """Of a field, within its struct. The offset and size of a bit-field are those of the integer that holds it."""
    bit_offset: int = 0
    bit_width: int = 0

    def scalars(self, start: int = 0) -> list[tuple[int, Layout]]:
        """Each of `leaves(type)`, with its offset."""
        if self.element is not None:
            parts = self.element.scalars(start)
            count = leaf_count(self.type) // max(len(parts), 1)
            return [(offset + index * self.stride, part) for index in range(count) for offset, part in parts]
        if isinstance(self.type, Record):
            return [part for field in self.fields for part in field.scalars(start + field.offset)]
        return [(start, self)]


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
    if isinstance(type, Scalar):
        return 1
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
    return layout_of(type, native_16bit).size


def layout_of(type: Type, native_16bit: bool, row_major: bool = False, in_cbuffer: bool = False) -> Layout:
    """`row_major` is the order of a matrix, or of those in an array. A struct's fields have their own."""
    key = native_16bit, row_major, in_cbuffer
    layout: Layout | None = type.layouts.get(key)
    if layout is None:
        layout = type.layouts[key] = _lay_out(type, *key)
    return layout


def _lay_out(type: Type, native_16bit: bool, row_major: bool, in_cbuffer: bool) -> Layout:
    if isinstance(type, (Scalar, Enumeration)):
        scalar = type.underlying if isinstance(type, Enumeration) else type
        # Without 16-bit types, a minimum-precision type is stored in 32 bits, though `sizeof` says 16.
        size = 4 if scalar.literal or (scalar.bits == 16 and not native_16bit) else scalar.bits // 8
        return Layout(type, size, size)
    if isinstance(type, Record):
        return _lay_out_record(type, native_16bit, in_cbuffer)
    if not isinstance(type, (Vector, Array, NumericMatrix)):
        return Layout(type, 0, 1)
    element = layout_of(type.element, native_16bit, row_major, in_cbuffer)
    if isinstance(type, Vector):
        return Layout(type, element.size * type.length, element.alignment, element, element.size)
    if isinstance(type, Array):
        return _repeat(type, element, type.length, in_cbuffer)
    count, length = (type.rows, type.columns) if row_major else (type.columns, type.rows)
    whole = _repeat(type, layout_of(vector_of(type.element, length), native_16bit), count, in_cbuffer)
    if in_cbuffer:
        # DXC leaves room for 32-bit components after the last 16-bit ones.
        whole.size += length * max(4 - element.size, 0)
        whole.alignment = ROW if count > 1 else element.alignment
    if not row_major:
        span = whole.stride * (count - 1) + element.size
        whole.element = Layout(vector_of(type.element, count), span, element.alignment, element, whole.stride)
        whole.stride = element.size
    return whole


def _repeat(type: Type, element: Layout, count: int, in_cbuffer: bool) -> Layout:
    alignment = ROW if in_cbuffer and element.size else element.alignment
    stride = _round_up(element.size, alignment)
    return Layout(type, stride * (count - 1) + element.size if count else 0, alignment, element, stride)


def _lay_out_record(type: Record, native_16bit: bool, in_cbuffer: bool) -> Layout:
    whole = Layout(type, 0, 1)
    for base in type.bases:
        if isinstance(base, Record) and base.fields:
            whole = replace(layout_of(base, native_16bit, False, in_cbuffer), type=type)
    _add_fields(whole, type.fields[len(whole.fields) :], native_16bit, in_cbuffer, False)
    if in_cbuffer and whole.size:
        whole.alignment = ROW
    else:
        whole.size = _round_up(whole.size, whole.alignment)
    return whole


def cbuffer_layout(members: Record, native_16bit: bool) -> Layout:
    """Unlike a struct's fields, a `cbuffer`'s members of minimum precision share no row with others."""
    whole = Layout(members, 0, ROW)
    _add_fields(whole, members.fields, native_16bit, True, not native_16bit)
    return whole


def _add_fields(
    whole: Layout, fields: Sequence[Field], native_16bit: bool, in_cbuffer: bool, parts_precisions: bool
) -> None:
    placed: list[Layout] = []
    # Fields that `packoffset` places come first, and the others after the last of them.
    for field in fields:
        if field.packoffset is not None:
            size = layout_of(field.type, native_16bit, field.row_major, in_cbuffer).size
            whole.size = max(whole.size, field.packoffset + size)
    for field in fields:
        part = replace(layout_of(field.type, native_16bit, field.row_major, in_cbuffer), bit_width=field.bit_width)
        last = placed[-1] if placed else None
        used = last.bit_offset + last.bit_width if last and last.bit_width and last.size == part.size else 8 * part.size
        if field.packoffset is not None:
            part.offset = field.packoffset
        elif last and part.bit_width and used + part.bit_width <= 8 * part.size:
            part.offset, part.bit_offset = last.offset, used
        else:
            straddles = in_cbuffer and whole.size % ROW + part.size > ROW
            changes = parts_precisions and _ends_narrow(placed) != _ends_narrow([part])
            part.offset = _round_up(whole.size, ROW if straddles or changes else part.alignment)
            whole.size = part.offset + part.size
        whole.alignment = max(whole.alignment, part.alignment)
        placed.append(part)
    whole.fields += tuple(placed)


def _ends_narrow(parts: list[Layout]) -> bool:
    """Whether the last scalar is of minimum precision. DXC overlooks those in an array."""
    last = next((part.type for part in reversed(parts) if part.size and not isinstance(part.type, Array)), VOID)
    return any(isinstance(leaf, Scalar) and leaf.bits == 16 for leaf in leaves(last)[-1:])


def _round_up(offset: int, alignment: int) -> int:
    return offset + -offset % alignment
