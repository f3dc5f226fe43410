"""Calls of built-in functions: barriers, and the way to `execute/intrinsics`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hlsl_linalg.execute.closures import buffers
from hlsl_linalg.execute.closures.addresses import layout_in_buffer, resources, texel_target
from hlsl_linalg.execute.closures.expressions import are_literal, select, under
from hlsl_linalg.execute.convention import Array, Implementation
from hlsl_linalg.execute.host.resources import Bound
from hlsl_linalg.execute.intrinsics import implementation_of
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.memory.pointers import Pointer, Shape
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.aggregates import merge
from hlsl_linalg.execute.values.masks import expand, narrow, with_axes
from hlsl_linalg.execute.values.numbers import NUMERIC, DType
from hlsl_linalg.execute.values.propagation import by_component, derive, settled
from hlsl_linalg.execute.values.taint import Tainted, Value, data_of, tainted
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.spec.types import NumericMatrix, Resource, Type, Vector

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler


class _Call:
    def __init__(self, machine: Machine, node: tree.Intrinsic, dtype: Callable[[Type], DType]) -> None:
        self.machine = machine
        self.node = node
        self.wave_size = machine.launch.wave_size
        self.threads = machine.launch.group_size
        self.dtype = dtype

    @property
    def active(self) -> Array:
        active = np.asarray(self.machine.active)
        return expand(active, np.broadcast(active, self.machine.launch.thread_index).shape)


class _Texels:
    def __init__(self, call: _Call, type: Resource, shape: Shape, bound: Bound) -> None:
        self._call = call
        self._type = type
        self._shape = shape
        self._bound = bound
        self.extent = bound.extent(type, call.node)

    def read(self, coordinates: Array, wanted: Array | None = None) -> Array:
        machine, node = self._call.machine, self._call.node
        mask = machine.active if wanted is None else narrow(machine.active, wanted)
        target = texel_target(machine, node, self._type, self._bound, coordinates, mask, self._shape.layout.size)
        return with_axes(data_of(Pointer(node, self._shape, [target]).load(machine)))


def intrinsic(compiler: Compiler, node: tree.Intrinsic) -> Closure:
    if node.builtin.is_barrier:
        return _barrier(compiler, node)
    if node.receiver is None and node.name == "select":
        return select(compiler, node)
    owner = node.receiver.type if node.receiver else None
    if node.builtin.atomic or (isinstance(owner, Resource) and owner.family in ("raw", "structured")):
        return buffers.operation(compiler, node)
    implementation = implementation_of(node)
    inputs = [each for index, each in enumerate(node.arguments) if index not in node.outputs]
    if implementation is None or not all([isinstance(each.type, (*NUMERIC, Resource)) for each in inputs]):
        raise unsupported(f"`{node.name}`", node)
    arguments, assign = [compiler.value(each) for each in inputs], buffers.outputs(compiler, node)
    apply = partial(_apply, compiler, node, implementation, not node.receiver and are_literal(*inputs))
    if node.receiver is not None:
        apply = _on_textures(compiler, node, inputs, apply)
        arguments.insert(0, compiler.value(node.receiver))
    knows_waves = bool(node.builtin.lanes) or node.builtin.uniformity != "arguments" or "Wave" in node.name

    def evaluate(machine: Machine) -> Value:
        result, *outputs = apply(machine, [], [each(machine) for each in arguments])
        machine.launch.depends_on_wave_size |= knows_waves
        if node.builtin.lanes:
            machine.observer.wave_operation(machine)
        assign(machine, outputs)
        return result

    return evaluate


def _by_thread(*operands: Array) -> Any:
    return by_component(0, *[each.max(0) if each.ndim > 5 else each for each in operands])


def _apply(
    compiler: Compiler,
    node: tree.Intrinsic,
    implementation: Implementation,
    is_literal: bool,
    machine: Machine,
    objects: list[Any],
    values: Sequence[Value],
) -> tuple[Value, ...]:
    """The result, and then the outputs."""
    call, (function, spread, narrow_type) = _Call(machine, node, compiler.dtype), implementation
    what = "" if is_literal else f"`{node.name}`"
    if narrow_type:
        values = [derive(machine, node, what, data_of(each).astype(narrow_type), [each]) for each in values]
    plain = [with_axes(data_of(each)) for each in values]
    results = function(call, *objects, *plain)
    result, *outputs = results if node.outputs else (results,)
    if result is not None:
        result = np.asarray(result).astype(compiler.dtype(node.type), copy=False)
        count = (leaf_count(node.type),) if isinstance(node.type, (Vector, NumericMatrix)) else ()
        result = expand(result, count + with_axes(result).shape[-5:])
    if spread == "moved" or objects:
        for each in values[not objects :]:
            settled(machine, node, each, "an address")
        if not objects and type(values[0]) is Tainted:
            result = tainted(result, function(call, values[0].taint, *plain[1:]))
        return result, *outputs

    def by_wave(*operands: Array) -> Any:
        is_alike = all([each.shape[:-5] == result.shape[:-5] for each in operands])
        by_lane = by_component(0, *operands) if is_alike else _by_thread(*operands)
        return (by_lane * call.active).max(-1, keepdims=True)

    def derived(made: Array) -> Value:
        is_alike = values and spread != "thread" and all([each.shape[:-5] == made.shape[:-5] for each in plain])
        spreading = by_wave if spread == "wave" else by_component if is_alike else _by_thread
        return derive(machine, node, "" if spread == "bits" else what, made, values, spreading)

    return tuple([None if each is None else derived(np.asarray(each)) for each in (result, *outputs)])


def _on_textures(compiler: Compiler, node: tree.Intrinsic, inputs: list[tree.Expression], apply: Any) -> Any:
    """Applies a method once for each texture and sampler that threads have chosen."""
    type = node.receiver and node.receiver.type
    assert isinstance(type, Resource) and type.element is not None
    shape = Shape(layout_in_buffer(compiler, type.element), compiler.native_16bit)
    has_sampler = bool(inputs) and isinstance(inputs[0].type, Resource)

    def evaluate(machine: Machine, _: list[Any], values: list[Value]) -> Any:
        result = None
        for bound, threads in resources(machine, values[0], machine.active):
            for sampler, mask in resources(machine, values[has_sampler], threads):
                objects: list[Any] = [_Texels(_Call(machine, node, compiler.dtype), type, shape, bound)]
                objects += [sampler.sampler(node)] if has_sampler else []
                part = under(machine, mask, partial(apply, objects=objects, values=values[1 + has_sampler :]))
                result = merge(mask, part, result)
        return result

    return evaluate


def _barrier(compiler: Compiler, node: tree.Intrinsic) -> Closure:
    barrier = node.barrier()
    assert barrier is not None

    def run(machine: Machine) -> None:
        machine.observer.barrier(machine, node, barrier)
        for memory in machine.groupshared:
            memory.drop_idle_marks()

    return run
