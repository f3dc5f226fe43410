"""The methods of raw and structured buffers, counters, and the `Interlocked` functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Final

import numpy as np

from hlsl_linalg.execute.closures.addresses import (
    as_offsets,
    buffer_targets,
    is_in_memory,
    layout_in_buffer,
    resources,
)
from hlsl_linalg.execute.closures.conversions import recast
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.memory.pointers import Pointer, Shape, Target
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.aggregates import flatten, merge, stack
from hlsl_linalg.execute.values.masks import with_axes
from hlsl_linalg.execute.values.numbers import NUMERIC
from hlsl_linalg.execute.values.taint import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import layout_of, leaf_count
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Resource, Type

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler

_MAPPED: Final = np.uint32(1)
"""The status of every load."""


def outputs(compiler: Compiler, node: tree.Intrinsic) -> Callable[[Machine, Sequence[Value]], None]:
    """Assigns scalars or vectors of any dtype to the call's outputs."""
    places = [node.arguments[index] for index in node.outputs]
    if not all([isinstance(each.type, NUMERIC) for each in places]):
        raise unsupported(f"`{node.name}` with such an output", node)
    references = [compiler.reference(each) for each in places]

    def assign(machine: Machine, values: Sequence[Value]) -> None:
        for place, reference, value in zip(places, references, values, strict=False):
            scalars = flatten(recast(machine, node, value, compiler.dtype(place.type)))
            scalars = (scalars * leaf_count(place.type))[: leaf_count(place.type)]
            is_scalar = isinstance(place.type, (types.Scalar, types.Enumeration))
            reference(machine).store(machine, scalars[0] if is_scalar else stack(scalars))

    return assign


def operation(compiler: Compiler, node: tree.Intrinsic) -> Closure:
    if node.builtin.memory == "atomic":
        return _atomic(compiler, node)
    assert node.receiver is not None and isinstance(node.receiver.type, Resource)
    if node.builtin.memory == "counter":
        return _counter(compiler, node, node.receiver, node.receiver.type)
    if node.builtin.memory == "write":
        pointer, value = _pointer(compiler, node, node.arguments[1].type), compiler.value(node.arguments[1])
        return lambda machine: pointer(machine).store(machine, value(machine))
    assign = outputs(compiler, node)
    if node.builtin.memory != "read":
        return _dimensions(compiler, node, node.receiver, node.receiver.type, assign)
    pointer = _pointer(compiler, node, node.type)

    def load(machine: Machine) -> Value:
        result = pointer(machine).load(machine)
        if node.outputs:
            assign(machine, [_MAPPED])
        return result

    return load


def _pointer(compiler: Compiler, node: tree.Intrinsic, type: Type) -> Closure:
    """To what a method's first argument names: a byte of a raw buffer, or an element of a structured one."""
    assert node.receiver is not None and isinstance(node.receiver.type, Resource)
    buffer = node.receiver.type
    handle, position = compiler.value(node.receiver), compiler.decisive(node.arguments[0], "an address")
    is_raw = buffer.family == "raw"
    layout = layout_of(type, compiler.native_16bit, node.row_major) if is_raw else layout_in_buffer(compiler, type)
    if not layout.size and not isinstance(type, types.Record):
        raise unsupported(f"`{node.name}` of a `{type}`", node)
    shape = Shape(layout, compiler.native_16bit)

    def evaluate(machine: Machine) -> Pointer:
        chosen, offsets = handle(machine), as_offsets(position(machine))
        if is_raw:
            machine.observer.raw_address(machine, node, offsets, min(layout.alignment, 4))
        return Pointer(
            node, shape, buffer_targets(machine, node, buffer, chosen, offsets if is_raw else offsets * layout.size)
        )

    return evaluate


def _dimensions(
    compiler: Compiler,
    node: tree.Intrinsic,
    buffer: tree.Expression,
    type: Resource,
    assign: Callable[[Machine, Sequence[Value]], None],
) -> Closure:
    handle = compiler.value(buffer)
    stride = layout_in_buffer(compiler, type.element).size if type.element else 1

    def run(machine: Machine) -> None:
        count = None
        for each, threads in resources(machine, handle(machine), machine.active):
            count = merge(threads, np.uint32(each.memory(type, node).size // max(stride, 1)), count)
        assign(machine, [count, np.uint32(stride)])

    return run


def _atomic(compiler: Compiler, node: tree.Intrinsic) -> Closure:
    destination, *operands = [each for index, each in enumerate(node.arguments) if index not in node.outputs]
    type = operands[-1].type
    if node.receiver is not None:
        pointer = _pointer(compiler, node, type)
    elif is_in_memory(compiler, destination) and leaf_count(destination.type) == 1:
        pointer = compiler.reference(destination)
    else:
        raise unsupported(f"`{node.name}` on anything but a scalar in groupshared memory or a resource", node)
    compare = compiler.decisive(operands[0], "a branch") if len(operands) == 2 else None
    value, assign = compiler.value(operands[-1]), outputs(compiler, node)

    def run(machine: Machine) -> None:
        place, expected = pointer(machine), compare and with_axes(flatten(compare(machine))[0])
        assign(machine, [place.update(machine, node.builtin.atomic, value(machine), expected)])

    return run


def _counter(compiler: Compiler, node: tree.Intrinsic, buffer: tree.Expression, type: Resource) -> Closure:
    assert type.element is not None
    handle, layout = compiler.value(buffer), layout_in_buffer(compiler, type.element)
    shape, is_adding = Shape(layout, compiler.native_16bit), node.builtin.atomic == "add"
    appended = compiler.value(node.arguments[0]) if node.arguments else None
    step, start = np.uint32(1) if is_adding else ~np.uint32(0), as_offsets(np.uint32(0))

    def evaluate(machine: Machine) -> Value:
        chosen, value = handle(machine), appended and appended(machine)
        counters = [
            Target(each.counter_memory(), start, mask) for each, mask in resources(machine, chosen, machine.active)
        ]
        index = Pointer(node, shape, counters).update(machine, "add", step)
        index = index if is_adding else index + step
        if node.name.endswith("Counter"):
            return index
        element = Pointer(node, shape, buffer_targets(machine, node, type, chosen, as_offsets(index) * layout.size))
        return element.store(machine, value) if is_adding else element.load(machine)

    return evaluate
