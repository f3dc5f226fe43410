"""Casts, constructors, and the values that variables start with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from hlsl_linalg.execute.host.bindings import NO_RESOURCE
from hlsl_linalg.execute.linalg.components import held_as
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.refusal import Node, unsupported
from hlsl_linalg.execute.values.aggregates import component, components, flatten, merge, splat, stack
from hlsl_linalg.execute.values.fragments import Fragment
from hlsl_linalg.execute.values.masks import ONE, partition
from hlsl_linalg.execute.values.numbers import NUMERIC, DType, cast, to_bit_field
from hlsl_linalg.execute.values.propagation import derive
from hlsl_linalg.execute.values.taint import UNASSIGNED, Tainted, Value, data_of, taint_of, tainted
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import MAX_LEAVES, leaf_count
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Matrix, NumericMatrix, Record, Resource, Type, Vector

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler

Conversion = Callable[[Machine, Value], Value]


def recast(machine: Machine, node: Node, value: Value, dtype: DType) -> Value:
    data = data_of(value)
    if data.dtype == dtype:
        return value
    may_overflow = dtype.kind == "f" and dtype.itemsize <= data.itemsize
    if not may_overflow and type(value) is not Tainted:
        return cast(data, dtype)
    return derive(machine, node, f"the conversion to {8 * dtype.itemsize} bits", cast(data, dtype), (value,))


def in_bit_field(value: Value, width: int) -> Value:
    return tainted(to_bit_field(data_of(value), width), taint_of(value)) if width else value


def conversion(compiler: Compiler, node: Node, source: Type, target: Type) -> Conversion:
    if source is target or target is types.VOID or isinstance(target, (Resource, Matrix)):
        return lambda machine, value: value
    if source is types.HEAP_RESOURCE and isinstance(target, Record):
        return lambda machine, handle: _constant_buffer(machine, node, handle, target)
    if not isinstance(source, NUMERIC) or not isinstance(target, NUMERIC):
        is_lone = isinstance(source, NUMERIC) and leaf_count(source) == 1
        _require_size(target, node)
        return lambda machine, value: _assemble(
            compiler, machine, node, target, repeat(flatten(value)[0]) if is_lone else iter(flatten(value))
        )
    dtype, count = compiler.dtype(target), leaf_count(target)
    has_components = isinstance(source, (Vector, NumericMatrix))
    if not isinstance(target, (Vector, NumericMatrix)):
        if has_components:
            return lambda machine, value: recast(machine, node, component(value, 0), dtype)
        return lambda machine, value: recast(machine, node, value, dtype)
    if leaf_count(source) == 1:
        return lambda machine, value: splat(recast(machine, node, flatten(value)[0], dtype), count)
    if leaf_count(source) == count:
        return lambda machine, value: recast(machine, node, value, dtype)
    kept = list(range(count))
    if isinstance(source, NumericMatrix) and isinstance(target, NumericMatrix):
        kept = [index // target.columns * source.columns + index % target.columns for index in kept]
    if kept[-1] >= leaf_count(source):
        raise unsupported(f"a conversion from `{source}` to `{target}`", node)
    return lambda machine, value: recast(machine, node, components(value, kept), dtype)


def _constant_buffer(machine: Machine, node: Node, handle: Value, type: Record) -> Value:
    value = None
    for number, threads in partition(handle, machine.active):
        value = merge(threads, machine.launch.bindings.constant_buffer(number, type, node), value)
    return value


def _require_size(type: Type, node: Node) -> None:
    if leaf_count(type) > MAX_LEAVES:
        raise unsupported(f"a `{type}` in each thread, since it has more than {MAX_LEAVES:,} scalars", node)


def _assemble(compiler: Compiler, machine: Machine, node: Node, type: Type, leaves: Iterator[Value]) -> Value:
    if isinstance(type, types.Array):
        return tuple([_assemble(compiler, machine, node, type.element, leaves) for _ in range(type.length)])
    if isinstance(type, Record):
        fields = type.fields
        return tuple([in_bit_field(_assemble(compiler, machine, node, f.type, leaves), f.bit_width) for f in fields])
    if isinstance(type, (Vector, NumericMatrix)):
        return stack([_assemble(compiler, machine, node, type.element, leaves) for _ in range(leaf_count(type))])
    leaf = next(leaves, None)
    if leaf is None or isinstance(type, Matrix) != isinstance(leaf, Fragment):
        raise unsupported(f"this conversion, which has nothing to make a `{type}` of", node)
    return recast(machine, node, leaf, compiler.dtype(type)) if isinstance(type, NUMERIC) else leaf


def convert(compiler: Compiler, node: tree.Convert) -> Closure:
    operand, change = compiler.value(node.operand), conversion(compiler, node, node.operand.type, node.type)
    return lambda machine: change(machine, operand(machine))


def construct(compiler: Compiler, node: tree.Construct) -> Closure:
    parts = [compiler.value(each) for each in node.parts]
    _require_size(node.type, node)

    def evaluate(machine: Machine) -> Value:
        leaves = [leaf for part in parts for leaf in flatten(part(machine))]
        return _assemble(compiler, machine, node, node.type, iter(leaves))

    return evaluate


def initial(compiler: Compiler, owner: tree.Variable | tree.Function, is_zero: bool = False) -> Closure:
    """What a variable holds, or a function returns, before anything is assigned: poison, unless it is zero."""
    type = owner.type if isinstance(owner, tree.Variable) else owner.result
    _require_size(type, owner)

    def filled(machine: Machine, type: Type, taint: Value) -> Value:
        if isinstance(type, types.Array):
            return (filled(machine, type.element, taint),) * type.length
        if isinstance(type, Record):
            return tuple([filled(machine, field.type, taint) for field in type.fields])
        if isinstance(type, Matrix):
            elements = np.zeros((*ONE, type.rows, type.columns), held_as(type.component))
            return Fragment(machine.launch.mapping(type), tainted(elements, UNASSIGNED), 0)
        if not isinstance(type, NUMERIC):
            return NO_RESOURCE
        scalar = tainted(compiler.dtype(type).type(0), taint)
        return splat(scalar, leaf_count(type)) if isinstance(type, (Vector, NumericMatrix)) else scalar

    def evaluate(machine: Machine) -> Value:
        return filled(machine, type, 0 if is_zero else machine.active * machine.observer.unassigned_variable(owner))

    return evaluate
