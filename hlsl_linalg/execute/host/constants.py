"""The values of uniform constants, from numbers, sequences, mappings and packed bytes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.execute.values.aggregates import stack
from hlsl_linalg.execute.values.numbers import BOOL, DType, dtype_of, to_bit_field
from hlsl_linalg.execute.values.taint import Value
from hlsl_linalg.ir.layout import Layout, leaf_count
from hlsl_linalg.source.structs import struct
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Type


@struct
class Absent:
    """A constant that was not given, or an array or struct with one inside. Reading all of it is refused."""

    reason: str
    parts: tuple[Value, ...] = ()

    def part(self, index: int) -> Value:
        return self.parts[index] if self.parts else self


def not_given(name: str) -> Absent:
    return Absent(f"`{name}` is read, but was not given")


def aggregate(parts: list[Value]) -> Value:
    absent = next((each for each in parts if type(each) is Absent), None)
    return Absent(absent.reason, tuple(parts)) if absent else tuple(parts)


def wrong(name: str, wanted: str, given: object) -> RefusalError:
    shown = f"an array of {given.dtype}{list(given.shape)}" if isinstance(given, np.ndarray) else repr(given)
    return RefusalError(f"`{name}` takes {wanted}, not {shown if len(shown) <= 60 else shown[:57] + '...'}")


def _numbers(given: Any) -> Iterator[Any]:
    if isinstance(given, np.ndarray):
        yield from given.reshape(-1).tolist()
    elif isinstance(given, (list, tuple, range)):
        for each in given:
            yield from _numbers(each)
    else:
        yield given.item() if isinstance(given, np.generic) else given


def scalar(name: str, given: Any, dtype: DType, bit_width: int = 0) -> Any:
    if not isinstance(given, (int, float)):
        raise wrong(name, "a number", given)
    if dtype == BOOL:
        return np.bool_(given != 0)
    if dtype.kind == "f":
        if abs(given) != np.inf and (abs(given) > float(np.finfo(float).max) or np.isinf(dtype.type(given))):
            raise wrong(name, f"a number that fits {8 * dtype.itemsize} bits", given)
        return dtype.type(given)
    bits, is_signed = bit_width or 8 * dtype.itemsize, dtype.kind == "i"
    least, most = -is_signed << bits - 1, (1 << bits - is_signed) - 1
    if not (least <= given <= most and given == int(given)):
        raise wrong(name, f"an integer from {least} to {most}", given)
    return dtype.type(given)


def numeric(name: str, given: Any, type: Type, native_16bit: bool, bit_width: int = 0) -> Value:
    """A scalar, a vector, or a numeric matrix by its rows."""
    numbers, count = list(_numbers(given)), leaf_count(type)
    if len(numbers) != count:
        raise wrong(name, "a number" if count == 1 else counted(count, "number"), given)
    scalars = [scalar(name, each, dtype_of(type, native_16bit), bit_width) for each in numbers]
    return stack(scalars) if isinstance(type, (types.Vector, types.NumericMatrix)) else scalars[0]


def unpacked(name: str, data: Array, layout: Layout, native_16bit: bool, start: int = 0) -> Value:
    """A constant from the bytes of its constant buffer, which is called `name`."""
    type = layout.type
    if isinstance(type, types.Record):
        return aggregate([unpacked(name, data, each, native_16bit, start + each.offset) for each in layout.fields])
    if isinstance(type, types.Array) and layout.element:
        starts = [start + index * layout.stride for index in range(type.length)]
        return aggregate([unpacked(name, data, layout.element, native_16bit, each) for each in starts])
    if not layout.size:
        return Absent(f"a `{type}` is read, but cannot be given in the bytes of `{name}`")
    dtype, scalars = dtype_of(type, native_16bit), []
    for offset, part in layout.scalars(start):
        if offset + part.size > data.size:
            return Absent(f"byte {offset + part.size - 1} of `{name}` is read, but it has {counted(data.size, 'byte')}")
        value = data[offset : offset + part.size].view(f"{dtype.kind.replace('b', 'u')}{part.size}")[0]
        value = to_bit_field(value >> layout.bit_offset, layout.bit_width) if layout.bit_width else value
        scalars.append(value.astype(dtype))
    return stack(scalars) if layout.element else scalars[0]
