"""Typed loads and stores: an lvalue in groupshared memory or in a resource."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.memory import atomics
from hlsl_linalg.execute.memory.storage import Memory
from hlsl_linalg.execute.memory.transfers import confine, read, write
from hlsl_linalg.execute.values.aggregates import component, flatten, merge, stack
from hlsl_linalg.execute.values.masks import Mask, narrow, with_axes
from hlsl_linalg.execute.values.numbers import BOOL, UINT, DType, dtype_of, to_bit_field
from hlsl_linalg.execute.values.taint import Value, data_of, moved, taint_of, tainted
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import Layout
from hlsl_linalg.spec import types


class Target(NamedTuple):
    memory: Memory
    offsets: Array
    mask: Mask
    """The threads that point into this memory. One whose subscript was out of bounds points nowhere."""


class Shape:
    """How to move a value of one layout. A scalar or a packed vector is one run, and anything else has parts."""

    def __init__(self, layout: Layout, native_16bit: bool, parts: list[tuple[int, Layout]] | None = None) -> None:
        type = layout.type
        self.layout = layout
        self.is_scalar = isinstance(type, (types.Scalar, types.Enumeration))
        self.is_numeric = self.is_scalar or isinstance(type, (types.Vector, types.NumericMatrix))
        self.dtype = dtype_of(type, native_16bit) if self.is_numeric else UINT
        self.stored: DType = UINT if self.dtype == BOOL else self.dtype
        if self.is_numeric and self.dtype != BOOL and parts is None:
            self.stored = np.dtype(f"{self.dtype.kind}{layout.scalars()[0][1].size}")
        is_packed = isinstance(type, types.Vector) and layout.stride == self.stored.itemsize
        self.parts: list[tuple[int, Shape]] | None = None
        if isinstance(type, types.Array) and layout.element:
            element = Shape(layout.element, native_16bit)
            self.parts = [(index * layout.stride, element) for index in range(type.length)]
        elif parts is not None or not (self.is_scalar or is_packed):
            parts = parts or (layout.scalars() if self.is_numeric else [(each.offset, each) for each in layout.fields])
            self.parts = [(offset, Shape(part, native_16bit)) for offset, part in parts]

    def load(self, machine: Machine, node: tree.Expression, memory: Memory, offsets: Array, mask: Mask) -> Value:
        if self.parts is not None:
            parts = [part.load(machine, node, memory, offsets + offset, mask) for offset, part in self.parts]
            return stack(parts) if self.is_numeric else tuple(parts)
        layout = self.layout
        run = read(machine, Access(node, memory, "read", offsets, layout.size, mask), self.stored)
        value = moved(_only if self.is_scalar else components_first, run)
        if not layout.bit_width and self.stored == self.dtype:
            return value
        data = data_of(value)
        data = to_bit_field(data >> layout.bit_offset, layout.bit_width) if layout.bit_width else data
        return tainted(data.astype(self.dtype), taint_of(value))

    def store(
        self, machine: Machine, node: tree.Expression, memory: Memory, offsets: Array, mask: Mask, value: Value
    ) -> None:
        if self.parts is not None:
            for index, (offset, part) in enumerate(self.parts):
                each = component(value, index) if self.is_numeric else value[index]
                part.store(machine, node, memory, offsets + offset, mask, each)
            return
        layout = self.layout
        if self.stored != self.dtype:
            value = tainted(data_of(value).astype(self.stored), taint_of(value))
        if memory.rounding is not None:
            value = tainted(memory.rounding(data_of(value)), taint_of(value))
        access = Access(node, memory, "write", offsets, layout.size, mask)
        if layout.bit_width:
            # Assigning a bit-field is no read.
            inside = confine(machine, Access(node, memory, "write", offsets, layout.size, mask), self.stored, None)
            held = memory.bytes.gather(inside.offsets, layout.size, inside.alignment, self.stored)
            held = held.reshape(held.shape[-6:-1])
            bits = np.uint64(((1 << layout.bit_width) - 1) << layout.bit_offset).astype(self.stored)
            value = tainted(held & ~bits | data_of(value) << layout.bit_offset & bits, taint_of(value))
        write(machine, access, moved(_as_run if self.is_scalar else components_last, value))

    def zero(self) -> Value:
        if self.parts is not None and not self.is_numeric:
            return tuple([part.zero() for _, part in self.parts])
        zero = self.dtype.type(0)
        return zero if self.is_scalar else stack([zero] * len(self.parts or self.layout.scalars()))


def _only(run: Array) -> Any:
    return run[0, 0, 0, 0, 0, 0] if run.size == 1 else run[..., 0]


def _as_run(scalar: Any) -> Array:
    return with_axes(scalar)[..., None]


def components_first(run: Array) -> Array:
    return np.ascontiguousarray(run.transpose(5, 0, 1, 2, 3, 4))


def components_last(vector: Array) -> Array:
    return vector.transpose(1, 2, 3, 4, 5, 0)


class Pointer:
    """`node` is the expression that its accesses are reported at."""

    __slots__ = ("node", "shape", "targets")
    slot = None

    def __init__(self, node: tree.Expression, shape: Shape, targets: list[Target]) -> None:
        self.node = node
        self.shape = shape
        self.targets = targets

    def load(self, machine: Machine) -> Value:
        result = None
        if len(self.targets) != 1 or narrow(machine.active, self.targets[0].mask) is not machine.active:
            result = self.shape.zero()
        for memory, offsets, threads in self.targets:
            if (mask := narrow(machine.active, threads)) is not False:
                result = merge(mask, self.shape.load(machine, self.node, memory, offsets, mask), result)
        return result

    def store(self, machine: Machine, value: Value) -> None:
        for memory, offsets, threads in self.targets:
            if (mask := narrow(machine.active, threads)) is not False:
                self.shape.store(machine, self.node, memory, offsets, mask, value)

    put = store

    def update(self, machine: Machine, operation: str, value: Value, compare: Array | None = None) -> Value:
        """Atomically. Gives the value that each thread found."""
        value = moved(with_axes, flatten(value)[0])
        result = data_of(value).dtype.type(0)
        for memory, offsets, threads in self.targets:
            if (mask := narrow(machine.active, threads)) is not False:
                access = Access(self.node, memory, "atomic", offsets, data_of(value).itemsize, mask)
                result = merge(mask, atomics.update(machine, access, operation, value, compare), result)
        return result
