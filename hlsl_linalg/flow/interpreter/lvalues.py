"""What can be assigned: variables, their parts, and the elements of groupshared memory and buffers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import AssignmentKind, Buffer, Subscript
from hlsl_linalg.flow.graph.terms import ScalarValue, Term, Value
from hlsl_linalg.flow.interpreter.memory import Step, is_buffer
from hlsl_linalg.flow.interpreter.shapes import part_count, part_type, scalar_of
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import UINT, NumericMatrix, Resource, vector_of

if TYPE_CHECKING:
    from hlsl_linalg.flow.interpreter.entry import Interpreter


@struct
class Lvalue:
    root: Variable | Buffer
    steps: tuple[Step, ...]

    @property
    def is_groupshared(self) -> bool:
        return isinstance(self.root, Variable) and self.root.storage == "groupshared"

    @property
    def is_memory(self) -> bool:
        """Whether other threads can reach it."""
        return isinstance(self.root, Buffer) or self.root.storage == "groupshared"


class Lvalues:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._facts, self._state, self._memory = interpreter.facts, interpreter.state, interpreter.memory
        self._builder, self._aggregates = self._state.builder, self._state.aggregates
        self.aliases: dict[Variable, Lvalue] = {}
        """The groupshared memory that parameters refer to."""
        self.knows_statics = True
        self.statics: list[Variable] = []
        """Those that have been used, and can change."""
        self.unseen_count = 0
        """How often code that we cannot see has run."""

    def initial_value(self, variable: Variable) -> Value:
        state = self._state
        if variable.storage == "uniform":
            return self._builder.unknown(variable, variable.name, (), scalar_of(variable.type))
        if variable.storage == "static" and not variable.is_const:
            self.statics.append(variable)
        if variable.storage != "static" or not (variable.is_const or self.knows_statics):
            return self._builder.opaque(scalar_of(variable.type), None)
        if variable.initializer is None:
            return self._aggregates.blank(variable, variable.type, True)
        # It ran before the entry point did, so it saw none of the assignments since.
        store, trail, path = state.store, state.trail, state.path
        state.store = {variable: self._builder.undefined}
        state.trail, state.path = [], state.start
        value = self._interpreter.expressions.evaluate(variable.initializer)
        state.store, state.trail, state.path = store, trail, path
        return value

    def after_unseen_code(self, node: tree.Expression) -> None:
        """It may have assigned statics, written memory or passed a barrier."""
        self.forget_statics()
        self._memory.barrier(node, groupshared=True, device=True, syncs=True, is_unseen=True)

    def forget_statics(self) -> None:
        self.knows_statics = False
        self.unseen_count += 1
        for variable in self.statics[:]:
            self._facts.handed_on.append(self._state.read(variable))
            self._state.write(variable, self._state.opaque(variable.type))

    def is_in_memory(self, node: tree.Expression) -> bool:
        while type(node) is tree.Swizzle or type(node) is tree.Member or type(node) is tree.Index:
            if type(node) is tree.Index and is_buffer(node.base.type):
                return True
            node = node.base
        return type(node) is tree.Read and (node.variable.storage == "groupshared" or node.variable in self.aliases)

    def resolve(self, node: tree.Expression) -> Lvalue | None:
        """Evaluate the indices of an lvalue; None, having evaluated it, if the expression is none."""
        if type(node) is tree.Read:
            variable = node.variable
            return self.aliases[variable] if variable in self.aliases else Lvalue(variable, ())
        if type(node) is tree.Index:
            if is_buffer(node.base.type):
                return Lvalue(self.buffer(node.base), (self.index(node),))
            base, step = self.resolve(node.base), self.index(node)
        elif type(node) is tree.Member:
            base, step = self.resolve(node.base), Step(node.base.type, node.index)
        elif type(node) is tree.Swizzle:
            base, step = self.resolve(node.base), Step(node.base.type, 0, node.lanes)
        else:
            self._interpreter.expressions.evaluate(node)
            return None
        return None if base is None else Lvalue(base.root, (*base.steps, step))

    def buffer(self, node: tree.Expression) -> Buffer:
        assert isinstance(node.type, Resource)
        return Buffer(self._interpreter.expressions.scalar(node), node.type, node)

    def index(self, node: tree.Index) -> Step:
        """Evaluate a subscript, and record it unless it is plainly in range."""
        index, length = self._interpreter.expressions.scalar(node.index), part_count(node.base.type)
        step, state = Step(node.base.type, index), self._state
        if length and (isinstance(index, Term) or not 0 <= index < length) and state.is_trusted:
            variable = tree.root_variable(node)
            if variable is None or variable.storage != "uniform":
                step.subscript = Subscript(node, index, length, state.callers, state.path)
                self._facts.subscripts.append(step.subscript)
        return step

    def load(self, lvalue: Lvalue, node: tree.Expression) -> Value:
        root, steps = lvalue.root, lvalue.steps
        value: Value
        if not isinstance(root, Variable):
            value = self._follow(root.handle, steps)
        elif root.storage == "groupshared":
            indices: tuple[ScalarValue, ...] = ()
            for step in steps:
                indices += step.lanes or (step.index,)
            value = self._memory.read(root, root.name, indices, node.type)
        else:
            return self._follow(self._state.read(root), steps) if steps else self._state.read(root)
        self._memory.access("read", root, steps, node, value)
        return value

    def _follow(self, value: Value, steps: tuple[Step, ...]) -> Value:
        for step in steps:
            value = self.descend(value, step)
        return value

    def descend(self, value: Value, step: Step) -> Value:
        type = step.container
        if step.lanes:
            return self._aggregates.swizzle(value, type, step.lanes)
        if not isinstance(type, Resource):
            return self._aggregates.element(value, type, step.index)
        handle = self._aggregates.whole(value)
        return self._memory.read_resource(handle, type, "[]", (step.index,), type.element or UINT)

    def assign(self, lvalue: Lvalue, value: Value, target: tree.Expression, source: tree.Expression | None) -> None:
        root, state = lvalue.root, self._state
        if not isinstance(root, Variable) or root.storage == "groupshared":
            self._memory.access("write", root, lvalue.steps, target, value)
            return
        if root.storage == "static":
            state.side_effects += 1
        self.log(root, value, target.start, target.end, source, "part" if lvalue.steps else "whole")
        new = self._replace(state.read(root), lvalue.steps, value) if lvalue.steps else value
        if root.storage == "uniform":
            self._facts.handed_on += [value, *[step.index for step in lvalue.steps]]
        else:
            state.write(root, new)

    def _replace(self, old: Value, steps: tuple[Step, ...], new: Value) -> Value:
        step, aggregates = steps[0], self._aggregates
        type = step.container
        if isinstance(type, Resource):
            self._memory.change(aggregates.whole(old))
            return old
        if len(steps) > 1:
            part = self.descend(old, step)
            new = self._replace(part, steps[1:], new)
            if new is part:
                return old
        if not step.lanes:
            return aggregates.with_element(old, type, step.index, new)
        source = vector_of(scalar_of(type), len(step.lanes))
        for position, lane in enumerate(step.lanes):
            part = new if len(step.lanes) == 1 else aggregates.part(new, source, position)
            if isinstance(type, NumericMatrix):
                lane, column = divmod(lane, type.columns)
                part = aggregates.with_element(aggregates.part(old, type, lane), part_type(type, 0), column, part)
            old = aggregates.with_element(old, type, lane, part)
        return old

    def log(
        self,
        variable: Variable,
        value: Value,
        start: int,
        end: int,
        source: tree.Expression | None,
        kind: AssignmentKind = "declaration",
    ) -> None:
        if type(value) is not int and type(value) is not float:
            state = self._state
            self._facts.assignment_log.append((variable, value, start, end, source, state.callers, state.path, kind))
