"""A thread's own variables and the uniforms, and their parts, as values and as lvalues."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hlsl_linalg.execute.closures.conversions import in_bit_field
from hlsl_linalg.execute.host.bindings import Descriptors
from hlsl_linalg.execute.host.constants import Absent
from hlsl_linalg.execute.host.inputs import is_heap, is_sparse
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.refusal import RefusalError, unsupported
from hlsl_linalg.execute.values import aggregates
from hlsl_linalg.execute.values.aggregates import Subscript, component, components, merge, splat
from hlsl_linalg.execute.values.masks import compact, partition, some
from hlsl_linalg.execute.values.taint import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import subexpressions
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import NumericMatrix, Record, Type, Vector

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler


class Reference:
    """The whole of a variable."""

    def __init__(self, slot: int | None) -> None:
        self.slot = slot

    def load(self, machine: Machine) -> Value:
        return machine.slots[self.slot or 0]

    def put(self, machine: Machine, value: Value) -> None:
        """In all threads, active or not."""
        machine.slots[self.slot or 0] = value

    def store(self, machine: Machine, value: Value) -> None:
        if self.slot is not None and machine.active is not machine.live[self.slot]:
            value = merge(machine.active, value, self.load(machine))
        self.put(machine, value)


class Temporary(Reference):
    """The object of a method, if it is no variable."""

    def __init__(self, value: Value) -> None:
        self.slot = None
        self._value = value

    def load(self, machine: Machine) -> Value:
        return self._value

    def put(self, machine: Machine, value: Value) -> None:
        self._value = value


class Part(Reference):
    def __init__(self, base: Reference, selector: Selector, index: Subscript) -> None:
        self.slot = base.slot
        self._base = base
        self._selector = selector
        self._index = index

    def load(self, machine: Machine) -> Value:
        return self._selector.get(machine, self._base.load(machine), self._index)

    def put(self, machine: Machine, value: Value) -> None:
        self._base.put(machine, self._selector.replace(machine, self._base.load(machine), self._index, value))


class Selector:
    """An element of an array, or a field."""

    def __init__(self, bit_width: int = 0) -> None:
        self._bit_width = bit_width

    def get(self, machine: Machine, whole: Value, index: Subscript) -> Value:
        return aggregates.element(whole, index, machine.active)

    def replace(self, machine: Machine, whole: Value, index: Subscript, part: Value) -> Value:
        return aggregates.with_element(whole, index, in_bit_field(part, self._bit_width), machine.active)


class BaseStruct(Selector):
    """The first fields of a struct. The index is their number."""

    def get(self, machine: Machine, whole: Value, index: Subscript) -> Value:
        return whole[:index]

    def replace(self, machine: Machine, whole: Value, index: Subscript, part: Value) -> Value:
        return part + whole[index:]


class Components(Selector):
    """Those of a scalar, vector or numeric matrix that lie at some distances from `index` times a step."""

    def __init__(self, node: tree.Swizzle | tree.Index, distances: Sequence[int], step: int) -> None:
        self._distances = distances
        self._step = step
        self._of_scalar = not isinstance(node.base.type, (Vector, NumericMatrix))
        self._is_scalar = not isinstance(node.type, Vector)

    def _indices(self, index: Subscript) -> list[Subscript]:
        return [(index * self._step + each + 1) * (index >= 0) - 1 for each in self._distances]

    def get(self, machine: Machine, whole: Value, index: Subscript) -> Value:
        if self._of_scalar:
            return whole if self._is_scalar else splat(whole, len(self._distances))
        indices = self._indices(index)
        return component(whole, indices[0]) if self._is_scalar else components(whole, indices)

    def replace(self, machine: Machine, whole: Value, index: Subscript, part: Value) -> Value:
        scalars = aggregates.flatten(part)
        if self._of_scalar:
            return scalars[0]
        for each, scalar in zip(self._indices(index), scalars, strict=True):
            whole = aggregates.with_component(whole, each, scalar)
        return whole


def length_of(type: Type) -> int:
    if isinstance(type, NumericMatrix):
        return type.rows
    return type.length if isinstance(type, (Vector, types.Array)) else 1


def subscript(compiler: Compiler, node: tree.Index) -> Closure:
    """Gives a `Subscript`."""
    value, length = compiler.decisive(node.index, "an address"), length_of(node.base.type)

    def evaluate(machine: Machine) -> Subscript:
        index = value(machine)
        if index.size == 1:
            if 0 <= (position := int(index.item())) < length:
                return position
            machine.observer.subscript(machine, node, index, machine.active, length)
            return -1
        positions = index.astype(np.int64)
        beyond = positions.view(np.uint64) >= length
        if not some(beyond):
            return positions
        if some(wrong := beyond & machine.active):
            machine.observer.subscript(machine, node, index, wrong, length)
        return np.where(beyond, -1, positions)

    return evaluate


def _selection(compiler: Compiler, node: tree.Member | tree.Swizzle | tree.Index) -> tuple[Selector, Closure]:
    whole = node.base.type
    if isinstance(node, tree.Swizzle):
        return Components(node, node.lanes, 0), lambda machine: 0
    if isinstance(node, tree.Member):
        assert isinstance(whole, Record)
        position = node.index
        return Selector(whole.fields[position].bit_width), lambda machine: position
    if isinstance(whole, types.Array):
        return Selector(), subscript(compiler, node)
    count = whole.columns if isinstance(whole, NumericMatrix) else 1
    return Components(node, range(count), count), subscript(compiler, node)


def reference(compiler: Compiler, node: tree.Expression) -> Closure:
    if isinstance(node, tree.Convert) and isinstance(node.type, Record) and starts_with(node.operand.type, node.type):
        derived, count = compiler.reference(node.operand), len(node.type.fields)
        return lambda machine: Part(derived(machine), BaseStruct(), count)
    root = tree.root_variable(node)
    if not isinstance(node, (tree.Read, tree.Member, tree.Swizzle, tree.Index)) or (root and _is_given(root, node)):
        value = compiler.value(node)
        return lambda machine: Temporary(value(machine))
    if isinstance(node, tree.Read):
        whole = Reference(compiler.slot(node.variable))
        return lambda machine: whole
    base, (selector, index) = compiler.reference(node.base), _selection(compiler, node)
    return lambda machine: Part(base(machine), selector, index(machine))


def starts_with(source: types.Type, target: types.Type) -> bool:
    """Whether a struct's first fields are those of another, as they are of its base."""
    if not isinstance(source, Record) or not isinstance(target, Record):
        return False
    return [each.type for each in source.fields[: len(target.fields)]] == [each.type for each in target.fields]


def require_lvalue(node: tree.Expression) -> None:
    root = node
    while isinstance(root, (tree.Member, tree.Swizzle, tree.Index)) or (
        isinstance(root, tree.Convert) and starts_with(root.operand.type, root.type)
    ):
        root = root.operand if isinstance(root, tree.Convert) else root.base
        if isinstance(root.type, types.Resource):
            return
    if not isinstance(root, tree.Read):
        raise unsupported("an assignment to anything but a variable, a resource or a part of one", node)


def _is_given(root: tree.Variable, node: tree.Expression) -> bool:
    """Whether a part of a variable is the host's constant, as opposed to an element of a resource."""
    while isinstance(node, (tree.Member, tree.Swizzle, tree.Index)):
        node = node.base
        if isinstance(node.type, types.Resource) and not is_heap(node.type):
            return False
    return root.storage == "uniform" or is_sparse(root.type)


def read(compiler: Compiler, node: tree.Read | tree.Member | tree.Swizzle | tree.Index) -> Closure:
    root = tree.root_variable(node)
    if root and _is_given(root, node):
        given = _given(compiler, node)
        return lambda machine: _present(given(machine), node)
    if isinstance(node, tree.Read):
        slot = compiler.slot(node.variable)
        return lambda machine: machine.slots[slot]
    base, (selector, index) = compiler.value(node.base), _selection(compiler, node)

    def coordinate(machine: Machine) -> Value:
        """Such as `id.y`. The fewer axes an address has, the more work the groups share."""
        vector, last = base(machine), machine.coordinates.get(node)
        if last is None or last[0] is not vector:
            part = selector.get(machine, vector, 0)
            last = machine.coordinates[node] = vector, compact(part) if type(part) is np.ndarray else part
        return last[1]

    if isinstance(node, tree.Swizzle) and isinstance(node.type, types.Scalar) and not node.type.is_float:
        return coordinate
    return lambda machine: selector.get(machine, base(machine), index(machine))


def _present(value: Value, node: tree.Expression) -> Value:
    if type(value) is Absent:
        raise RefusalError(value.reason, node)
    return value


def _given(compiler: Compiler, node: Any) -> Closure:
    """Gives a part of a uniform, which may be `Absent`."""
    if isinstance(node, tree.Read):
        slot = compiler.slot(node.variable)
        return lambda machine: machine.slots[slot]
    base = _given(compiler, node.base)
    if is_sparse(node.base.type):
        number = compiler.decisive(node.index, "an address")
        return lambda machine: _descriptor(machine, node, base(machine), number(machine))
    selector, index = _selection(compiler, node)

    def evaluate(machine: Machine) -> Value:
        value, position = base(machine), index(machine)
        if type(value) is Absent and isinstance(position, int):
            return value.part(position)
        return selector.get(machine, _present(value, node), position)

    return evaluate


def _descriptor(machine: Machine, node: tree.Index, table: Descriptors, index: Any) -> Value:
    result = None
    for number, threads in partition(index, machine.active):
        if number not in table.entries:
            raise RefusalError(f"`{table.name}[{number}]` is used, but was not given", node)
        result = merge(threads, _present(table.entries[number], node), result)
    return result


def names_any(node: tree.Expression, variables: Collection[tree.Variable]) -> bool:
    return any([isinstance(each, tree.Read) and each.variable in variables for each in subexpressions(node)])
