"""Places and memory: what reading and assigning do to variables, resources and groupshared memory."""

from __future__ import annotations

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.facts import Assignment, EntryFacts, SharedAccess, SharedKind
from hlsl_linalg.flow.graph.group import Group
from hlsl_linalg.flow.graph.terms import Loop, ScalarValue, Symbol, Term, Value
from hlsl_linalg.flow.interpreter.aggregates import part_count, part_type, scalar_of
from hlsl_linalg.flow.interpreter.effects import Effects
from hlsl_linalg.flow.interpreter.state import LAST_FENCE, LAST_SYNC, State
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import size_of
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import UINT, NumericMatrix, Record, Resource, Type, vector_of


@struct
class Step:
    """From a container to its part at `index`, or to the components `lanes`."""

    container: Type
    index: ScalarValue
    lanes: tuple[int, ...] = ()


@struct
class Place:
    variable: Variable
    steps: tuple[Step, ...]


class Machine(State):
    def __init__(self, entry: tree.Entry, options: Options) -> None:
        State.__init__(self)
        self.group = Group(entry, options, self.builder)
        self.facts = EntryFacts(entry, Analyses(self.builder, self.group))
        self.effects = Effects()
        self.callers: tuple[tree.Call, ...] = ()
        self.is_trusted = True
        """False within a function that did not parse."""
        self.aliases: dict[Variable, Place] = {}
        """The groupshared memory that parameters refer to."""
        self.side_effects = 0
        """Counts what makes a second call of a function differ from the first."""
        self.unseen_count = 0
        """How often code that we cannot see has run."""
        self._unsealed: list[SharedAccess] = []
        self._statics: list[Variable] = []
        self.changes = 0
        """Counts writes to memory and barriers."""
        self._versions: dict[object, int] = {}
        """The count at the last write to each memory, and under None at the last barrier."""
        self._reads: dict[Loop | None, list[tuple[Symbol, object]]] = {}
        self.knows_statics = True

    def evaluate(self, node: tree.Expression) -> Value:
        raise NotImplementedError

    def leaf(self, node: tree.Expression) -> ScalarValue:
        value = self.evaluate(node)
        return self.aggregates.whole(value) if isinstance(value, tuple) else value

    def opaque(self, type: Type) -> Term:
        return self.builder.opaque(scalar_of(type), self.path.loop)

    def initial_value(self, variable: Variable) -> Value:
        if variable.storage == "uniform":
            return self.builder.unknown(variable, variable.name, (), scalar_of(variable.type))
        if variable.storage == "static" and not variable.is_const:
            self._statics.append(variable)
        if variable.storage != "static" or not (variable.is_const or self.knows_statics):
            return self.builder.opaque(scalar_of(variable.type), None)
        if variable.initializer is None:
            return self.aggregates.blank(variable, variable.type, True)
        # It ran before the entry point did, so it saw none of the assignments since.
        store, trail, path = self.store, self.trail, self.path
        self.store = {LAST_SYNC: 0, LAST_FENCE: 0, variable: self.builder.undefined}
        self.trail, self.path = [], self.start
        value = self.evaluate(variable.initializer)
        self.store, self.trail, self.path = store, trail, path
        return value

    def forget_effects(self) -> None:
        """After code that we cannot see, which may have assigned statics or passed a barrier."""
        self.knows_statics = False
        self.unseen_count += 1
        self.side_effects += 1
        for variable in self._statics[:]:
            self.write(variable, self.opaque(variable.type))
        self.write(LAST_SYNC, self.opaque(UINT))
        self.write(LAST_FENCE, self.opaque(UINT))

    def pass_barrier(self, syncs: bool) -> None:
        self.side_effects += 1
        self.change_memory(None)
        token = self.builder.unknown(object(), "", (), UINT, is_volatile=True, loop=self.path.loop)
        self.write(LAST_FENCE, token)
        if syncs:
            self.write(LAST_SYNC, token)
            self.facts.syncs.append((len(self.facts.shared_accesses), self.path))
            loop = self.path.loop
            while self._unsealed and self._unsealed[-1].path.continues(self.path):
                self._unsealed.pop().sealed = len(self.facts.shared_accesses), loop.depth if loop else 0

    def is_shared(self, variable: Variable | None) -> bool:
        return variable is not None and (variable.storage == "groupshared" or variable in self.aliases)

    def place(self, node: tree.Expression) -> Place | None:
        """Evaluate the indices of an expression that names a place; None, having evaluated it, if it names none."""
        if isinstance(node, tree.Read):
            return self.aliases.get(node.variable) or Place(node.variable, ())
        if not isinstance(node, (tree.Member, tree.Index, tree.Swizzle)):
            self.evaluate(node)
            return None
        base = self.place(node.base)
        if isinstance(node, tree.Index):
            step = Step(node.base.type, self.leaf(node.index))
        elif isinstance(node, tree.Member):
            step = Step(node.base.type, node.index)
        else:
            step = Step(node.base.type, 0, node.lanes)
        return None if base is None else Place(base.variable, (*base.steps, step))

    def load(self, place: Place, node: tree.Expression) -> Value:
        if place.variable.storage == "groupshared":
            self.touch(place, node, "read")
            return self.read_memory(place.variable, place.variable.name, _indices(place), node.type)
        value = self.read(place.variable)
        for step in place.steps:
            value = self.descend(value, step)
        return value

    def descend(self, value: Value, step: Step) -> Value:
        type = step.container
        if isinstance(type, Resource):
            return self.read_resource(self.aggregates.whole(value), type, "[]", (step.index,), type.element or UINT)
        if not step.lanes:
            return self.aggregates.element(value, type, step.index)
        if isinstance(type, NumericMatrix):
            row = part_type(type, 0)
            parts = [
                self.aggregates.part(self.aggregates.part(value, type, lane // type.columns), row, lane % type.columns)
                for lane in step.lanes
            ]
        else:
            parts = [self.aggregates.part(value, type, lane) for lane in step.lanes]
        return parts[0] if len(parts) == 1 else tuple(parts)

    def assign(self, place: Place, value: Value, target: tree.Expression, source: tree.Expression | None) -> None:
        variable = place.variable
        if variable.storage == "groupshared":
            self.touch(place, target, "write")
            return
        if variable.storage == "static":
            self.side_effects += 1
        self.log(variable, value, target.start, target.end, source)
        new = self._replace(self.read(variable), place.steps, value) if place.steps else value
        if variable.storage != "uniform":
            self.write(variable, new)

    def _replace(self, old: Value, steps: tuple[Step, ...], new: Value) -> Value:
        step, aggregates = steps[0], self.aggregates
        type = step.container
        if isinstance(type, Resource):
            self.change_memory(aggregates.whole(old))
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

    def log(self, variable: Variable, value: Value, start: int, end: int, source: tree.Expression | None) -> None:
        if not isinstance(value, (int, float)):
            self.facts.assignments.append(Assignment(variable, value, start, end, source))

    def read_resource(
        self, resource: ScalarValue, kind: Type, label: str, address: tuple[ScalarValue, ...], type: Type
    ) -> Term:
        if isinstance(kind, Resource) and kind.kind.startswith(("RW", "RasterizerOrdered")):
            return self.read_memory(resource, label, (resource, *address), type)
        return self.builder.unknown((label, type), label, (resource, *address), scalar_of(type))

    def read_memory(self, memory: object, label: str, address: tuple[ScalarValue, ...], type: Type) -> Term:
        """Two reads of memory that can change agree unless a write or a barrier lies between them."""
        key = (memory, label, type, self._versions.get(memory), self._versions.get(None))
        term = self.builder.unknown(key, label, address, scalar_of(type), is_volatile=True, loop=self.path.loop)
        self._reads.setdefault(self.path.loop, []).append((term, memory))
        return term

    def change_memory(self, memory: object) -> None:
        self.changes += 1
        self._versions[memory] = self.changes

    def settle_reads(self, loop: Loop, changes_before: int) -> None:
        """What a loop does not write, and has no barrier for, reads the same in all its iterations."""
        for term, memory in self._reads.pop(loop, ()):
            if max(self._versions.get(memory, 0), self._versions.get(None, 0)) <= changes_before:
                term.changes_in = loop.parent
                self._reads.setdefault(loop.parent, []).append((term, memory))

    def touch(self, place: Place, node: tree.Expression, kind: SharedKind) -> SharedAccess:
        """Record an access to groupshared memory."""
        self.side_effects += 1
        if kind != "read" and kind != "load":
            self.change_memory(place.variable)
        start: ScalarValue = 0
        size = size_of(place.variable.type)
        for step in place.steps:
            container, index = step.container, step.index
            if isinstance(container, Record):
                assert isinstance(index, int)
                size = size_of(container.fields[index].type)
                offset: ScalarValue = sum([size_of(field.type) for field in container.fields[:index]])
            elif step.lanes:
                width = size_of(scalar_of(container))
                offset, size = min(step.lanes) * width, (max(step.lanes) - min(step.lanes) + 1) * width
            else:
                size = size_of(part_type(container, 0)) if part_count(container) else size
                index = self.builder.cast(index, index.type, UINT) if isinstance(index, Term) else int(index)
                offset = self.builder.binary("*", index, size, UINT)
            start = self.builder.binary("+", start, offset, UINT)
        sync, fence = self.aggregates.whole(self.store[LAST_SYNC]), self.aggregates.whole(self.store[LAST_FENCE])
        access = SharedAccess(kind, place.variable, start, size, node, self.callers, self.path, sync, fence)
        if self.is_trusted:
            self.facts.shared_accesses.append(access)
            self._unsealed.append(access)
        return access


def _indices(place: Place) -> tuple[ScalarValue, ...]:
    return tuple([index for step in place.steps for index in step.lanes or (step.index,)])
