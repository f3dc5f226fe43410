"""One execution of a linalg call: its evaluated arguments, and what every operation does with them."""

from __future__ import annotations

from typing import Any

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.linalg.components import STORED_AS, converted, widened
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.values.fragments import Fragment
from hlsl_linalg.execute.values.halves import as_type
from hlsl_linalg.execute.values.masks import Mask, by_scope, first_active, some, with_axes
from hlsl_linalg.execute.values.numbers import DType
from hlsl_linalg.execute.values.propagation import Spread, by_component, derive
from hlsl_linalg.execute.values.taint import UNASSIGNED, Tainted, Value, data_of, moved, tainted
from hlsl_linalg.ir import tree
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import COMPONENT_NAMES, Matrix


class Invocation:
    def __init__(
        self, machine: Machine, node: tree.LinalgCall, native_16bit: bool, this: Any, values: list[Any]
    ) -> None:
        self.machine = machine
        self.node = node
        self.match = node.match
        self.native_16bit = native_16bit
        self.this: Fragment = this
        self.values = values
        self.mask: Mask = by_scope(machine.active, node.match.scope)
        """The threads, waves or groups that make the call."""

    def argument(self, role: Role) -> Any:
        match = self.match
        return self.values[match.roles.index(role)] if role in match.roles else np.uint32(match.fixed.get(role, 0))

    def agreed(self, value: Value) -> Value:
        """For each wave or group, what its first active thread says."""
        scope, active = self.match.scope, self.machine.active
        return moved(lambda each: first_active(with_axes(each), active, scope) if scope else with_axes(each), value)

    def control(self, name: str) -> int | None:
        """A constant operand of the DXIL call."""
        return next((each.constant for each in self.match.calls[-1].operands if each.name == name), None)

    def elements(self, position: int | None = None) -> Value:
        """Reads the matrix that is an argument, or else the object."""
        node = self.node.receiver if position is None else self.node.arguments[position]
        elements = (self.this if position is None else self.values[position]).elements
        if type(elements) is Tainted:
            assert node is not None
            return self.assigned(elements, node, (elements.taint == UNASSIGNED).any((-2, -1)) & self.mask)
        return elements

    def assigned(self, value: Tainted, operand: tree.Expression, unassigned: Array) -> Value:
        if some(unassigned):
            self.machine.observer.unassigned_matrix(self.machine, self.node, operand, unassigned)
        return tainted(value.data, value.taint * (value.taint != UNASSIGNED))

    def derived(self, result: Array, operands: list[Value], spread: Spread = by_component, what: str = "") -> Value:
        """For arrays with two axes after those of the threads."""
        what = what or f"`{self.match.name}`"
        return derive(self.machine, self.node, what, widened(result), operands, spread, self.mask)

    def converted(self, elements: Value, source: DType, component: int | DType) -> Value:
        """Elements, which `source` can hold, as those of a Matrix of another component."""
        target = STORED_AS[component] if isinstance(component, int) else component
        if target == source:
            return elements
        name = COMPONENT_NAMES[component] if isinstance(component, int) else f"{8 * target.itemsize} bits"
        return self.derived(converted(data_of(elements), target), [elements], what=f"the conversion to {name}")

    def made(self, elements: Value) -> Fragment:
        """The result, or the object's new value."""
        if self.match.mutates_owner:
            return Fragment(self.this.mapping, elements, self.this.identity)
        assert isinstance(self.match.result, Matrix)
        self.machine.matrices_made += 1
        return Fragment(self.machine.launch.mapping(self.match.result), elements, self.machine.matrices_made)


def retyped(value: Value, dtype: DType) -> Value:
    """To a type that holds the same values."""
    return Tainted(as_type(value.data, dtype), value.taint) if type(value) is Tainted else as_type(value, dtype)
