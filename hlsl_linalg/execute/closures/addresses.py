"""Where an lvalue lies in groupshared memory or in a resource. At run time that is a list of `Target`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hlsl_linalg.execute.closures.references import subscript
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access
from hlsl_linalg.execute.host.inputs import is_heap, is_texture
from hlsl_linalg.execute.host.resources import Bound
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.memory.pointers import Target
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.masks import Mask, narrow, partition, some, with_axes
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import Layout, layout_of
from hlsl_linalg.spec.types import Resource, Type, Vector

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler


class Address(NamedTuple):
    targets: Closure
    layout: Layout
    parts: list[tuple[int, Layout]] | None = None
    """The components of a swizzle, each with its offset."""


def is_in_memory(compiler: Compiler, node: tree.Expression) -> bool:
    while isinstance(node, (tree.Member, tree.Swizzle, tree.Index)):
        node = node.base
        if isinstance(node.type, Resource):
            return not is_heap(node.type)
        if isinstance(node, tree.Swizzle) and isinstance(node.type, Vector):
            return False
    return isinstance(node, tree.Read) and (
        node.variable.storage == "groupshared" or node.variable in compiler.pointers
    )


def resources(machine: Machine, handle: Any, mask: Mask) -> Iterator[tuple[Bound, Mask]]:
    """Each resource that threads of the mask have chosen, with those threads."""
    for number, threads in partition(handle, mask):
        yield machine.launch.bindings.resources[number], threads


def as_offsets(index: Any) -> Array:
    """An index or a byte offset is a `uint`. What is computed from it has 64 bits, and does not wrap."""
    return with_axes(index.astype(np.uint32, copy=False)).astype(np.int64)


def buffer_targets(
    machine: Machine, node: tree.Expression, type: Resource, handle: Any, offsets: Array
) -> list[Target]:
    if handle.ndim == 0:
        return [Target(machine.launch.bindings.resources[handle].memory(type, node), offsets, True)]
    return [Target(each.memory(type, node), offsets, mask) for each, mask in resources(machine, handle, machine.active)]


def texel_target(
    machine: Machine, node: tree.Expression, type: Resource, bound: Bound, coordinates: Array, mask: Mask, size: int
) -> Target:
    """`coordinates` has an axis in front, and `size` is that of an element."""
    memory, extent = bound.memory(type, node), bound.extent(type, node)
    offsets: Any = 0
    inside: Any = True
    for coordinate, length in zip(as_offsets(coordinates)[::-1], extent[::-1], strict=True):
        offsets, inside = offsets * length + coordinate, inside & (coordinate < length)
    if some(beyond := ~inside & mask):
        access = Access(node, memory, "read", coordinates, size, mask)
        machine.observer.outside(machine, access, beyond, f"which has {' x '.join(map(str, extent))} elements")
    return Target(memory, offsets * inside * size, narrow(mask, inside))


def layout_in_buffer(compiler: Compiler, type: Type) -> Layout:
    return layout_of(type, compiler.native_16bit, compiler.program.row_major)


def element_address(
    compiler: Compiler, node: tree.Expression, buffer: tree.Expression, position: tree.Expression
) -> Address:
    type = buffer.type
    assert isinstance(type, Resource)
    if type.element is None or type.family not in ("structured", "typed") or type.is_cube or type.is_multisampled:
        raise unsupported(f"an element of a `{type.kind}`", node)
    handle, index = compiler.value(buffer), compiler.decisive(position, "an address")
    layout = layout_in_buffer(compiler, type.element)

    def in_buffer(machine: Machine) -> list[Target]:
        return buffer_targets(machine, node, type, handle(machine), as_offsets(index(machine)) * layout.size)

    def in_texture(machine: Machine) -> list[Target]:
        chosen, coordinates = handle(machine), with_axes(index(machine))
        coordinates = coordinates.reshape(-1, *coordinates.shape[-5:])
        return [
            texel_target(machine, node, type, each, coordinates, threads, layout.size)
            for each, threads in resources(machine, chosen, machine.active)
        ]

    return Address(in_texture if is_texture(type) else in_buffer, layout)


def address(compiler: Compiler, node: tree.Expression) -> Address:
    if isinstance(node, tree.Read):
        slot, variable = compiler.slot(node.variable), node.variable
        layout = layout_of(variable.type, compiler.native_16bit, variable.row_major)
        return Address(lambda machine: machine.slots[slot], layout)
    assert isinstance(node, (tree.Member, tree.Swizzle, tree.Index))
    if isinstance(node.base.type, Resource):
        if not isinstance(node, tree.Index):
            raise unsupported(f"this member of a `{node.base.type.kind}`", node)
        return element_address(compiler, node, node.base, node.index)
    base, whole, _ = address(compiler, node.base)
    if isinstance(node, tree.Member):
        return _displaced(base, whole.fields[node.index].offset, whole.fields[node.index])
    if isinstance(node, tree.Swizzle):
        scalars = whole.scalars()
        parts = [scalars[lane] for lane in node.lanes]
        return (
            Address(base, Layout(node.type, 0, 1), parts)
            if isinstance(node.type, Vector)
            else _displaced(base, *parts[0])
        )
    index, stride = subscript(compiler, node), whole.stride

    def evaluate(machine: Machine) -> list[Target]:
        targets, position = base(machine), index(machine)
        inside = position >= 0
        if inside is False or (inside is not True and some(~inside)):
            position = position * inside
            targets = [each._replace(mask=narrow(each.mask, inside)) for each in targets]
        return [Target(memory, offsets + position * stride, mask) for memory, offsets, mask in targets]

    return Address(evaluate, whole.element or whole)


def _displaced(base: Closure, offset: int, layout: Layout) -> Address:
    def evaluate(machine: Machine) -> list[Target]:
        return [Target(memory, offsets + offset, mask) for memory, offsets, mask in base(machine)]

    return Address(evaluate if offset else base, layout)
