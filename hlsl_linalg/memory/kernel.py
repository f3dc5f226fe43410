"""The memories of a kernel, and the groups in which they are worth a look."""

from __future__ import annotations

from collections.abc import Iterator

from hlsl_linalg.flow.facts import Barrier, Buffer, Event, MemoryAccess, Subscript
from hlsl_linalg.flow.graph.terms import (
    HAS_GROUP_ID,
    HAS_SYMBOL,
    Id,
    Operation,
    PathCondition,
    ScalarValue,
    Symbol,
    Term,
    Value,
    leaves_of,
    loops_around,
)
from hlsl_linalg.ir.layout import size_of
from hlsl_linalg.ir.tree import Expression, Intrinsic, Variable, root_variable
from hlsl_linalg.memory.addresses.agreement import Agreement
from hlsl_linalg.memory.addresses.footprints import Footprints
from hlsl_linalg.memory.addresses.regions import Regions, rotated_array
from hlsl_linalg.memory.order.schedule import Schedule, covers
from hlsl_linalg.memory.values.axes import ANY_GROUP, GROUPS
from hlsl_linalg.memory.values.outline import Outline
from hlsl_linalg.memory.values.view import View
from hlsl_linalg.memory.values.written import effect_of

GroupId = tuple[int, ...]
_FIRST_GROUP: GroupId = (0, 0, 0)


class Model:
    """All that is worked out about one view."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.schedule = Schedule(view)
        self.regions = Regions(self.schedule)
        self.footprints = Footprints(view)
        self.agreement = Agreement(self.footprints)

    def within_bounds(self, subscripts: list[Subscript]) -> set[Subscript]:
        """Those that the view's ranges keep in their arrays, in any group."""
        view, bounded_axes, found = self.view, self.schedule.iterations.bounded_axes, set()
        for subscript in subscripts:
            index = view.analyses.simplify(subscript.index)
            if not view.axes.of(index) & ~bounded_axes(subscript.path):
                values = view.ranges.of(index)
                if values.low >= 0 and values.high < subscript.length:
                    found.add(subscript)
        return found


class Kernel:
    def __init__(self, outline: Outline, size: int, native_16bit: bool, faulty: set[object], is_repeat: bool) -> None:
        """`faulty` holds the subscripts and calls that other rules have blamed, so that where they reach is moot.

        If it `is_repeat`, the kernel has been judged at another wave size.
        """
        self.outline = outline
        self.facts = facts = outline.facts
        self.size = size
        self.native_16bit = native_16bit
        self._faulty = faulty
        self._is_repeat = is_repeat
        self._is_sample = False
        self._known: dict[Event | PathCondition, bool] = {}
        self._waveless: set[Term] = set()
        self._axes = outline.axes
        self._models: dict[tuple[GroupId, int], Model] = {}
        self.memories: dict[object, list[MemoryAccess]] = {}
        """The accesses to each groupshared variable and writable buffer."""
        for access in outline.accesses:
            if not isinstance(access.memory, Buffer):
                self.memories.setdefault(access.memory, []).append(access)
            elif access.memory.type.is_writable:
                handle = facts.analyses.simplify(access.memory.handle)
                self.memories.setdefault(rotated_array(handle) or handle, []).append(access)

    def sampled(self) -> Kernel:
        """The same with short loops, for when there is too much to enumerate."""
        sample = Kernel(self.outline, self.size, self.native_16bit, self._faulty, self._is_repeat)
        sample._is_sample = True
        return sample

    def size_of(self, variable: Variable) -> int:
        return size_of(variable.type, self.native_16bit)

    def effects_of(self, accesses: list[MemoryAccess]) -> dict[Event, object]:
        analyses, axes = self.facts.analyses, self._axes
        return {each: effect_of(analyses, axes, each) if each.kind == "write" else each.kind for each in accesses}

    def placeable(self, accesses: list[MemoryAccess]) -> list[MemoryAccess]:
        """Less those that have been blamed for where they reach."""
        faulty = self._faulty
        return [each for each in accesses if faulty.isdisjoint((each.call, *each.subscripts))] if faulty else accesses

    def is_known(self, event: Event) -> bool:
        """Whether an access has been judged at another wave size, and is the same at this one."""
        if not self._is_repeat or not isinstance(event, MemoryAccess) or event.call is not None:
            return False
        if event not in self._known:
            handle = event.memory.handle if isinstance(event.memory, Buffer) else 0
            values = [event.start, handle, event.value if event.kind == "write" else 0]
            self._known[event] = self._is_known_path(event.path) and self._is_known_value(values)
        return self._known[event]

    def _is_known_path(self, path: PathCondition | None) -> bool:
        if path is not None and path not in self._known:
            again = path.loop.again if path.enters_loop and path.loop else 0
            self._known[path] = self._is_known_path(path.parent) and self._is_known_value([path.condition, again])
        return path is None or self._known[path]

    def _is_known_value(self, values: list[Value]) -> bool:
        seen = set[Term]()
        for value in values:
            if isinstance(value, tuple):
                values += value
            elif isinstance(value, Term) and value not in seen and value not in self._waveless:
                if type(value) is not Operation and self._is_about_waves(value):
                    return False
                seen.add(value)
                values += value.inputs()
        self._waveless |= seen
        return True

    def _is_about_waves(self, source: Term) -> bool:
        if isinstance(source, Id):
            return source.name.endswith("()")
        return isinstance(source, Symbol) and source.site is not None and not _is_atomic(source.site)

    def is_elected(self, event: Event) -> bool:
        """Whether what an atomic returns decides which group gets there, as when the last to finish sums up."""
        sources_of = self.facts.analyses.sources_of
        sources = sources_of([step.condition for step in event.path.steps()])
        shared = [each for each in self.facts.accesses if not isinstance(each.memory, Buffer)]
        read = {
            each.memory
            for each in shared
            if each.kind == "read" and self.facts.analyses.simplify(leaves_of(each.value)[0]) in sources
        }
        sources += sources_of(
            [
                value
                for each in shared
                if each.kind == "write" and each.memory in read
                for value in leaves_of(each.value)
            ]
        )
        return any(each.site is not None and _is_atomic(each.site) for each in sources)

    def has_waited(self, event: Event) -> bool:
        """Whether an earlier loop spins on what other groups write, as when the slices of a split K take turns."""
        analyses, events = self.facts.analyses, self.facts.events
        own = loops_around(event.path.loop)
        for each in events[: events.index(event)]:
            loop = each.path.loop
            if loop is None or loop in own or not isinstance(each, MemoryAccess) or not isinstance(each.memory, Buffer):
                continue
            polled = analyses.sources_of([loop.again], within=loop)
            if each.kind == "atomic" and any(source.site is each.node for source in polled):
                return True
            if each.kind == "read" and is_coherent(each) and analyses.simplify(leaves_of(each.value)[0]) in polled:
                return True
        return False

    def has_weak_barriers(self, accesses: list[MemoryAccess]) -> bool:
        """Whether something that orders only the lanes of a wave may stand between two of the accesses."""
        events = self.facts.events
        return len(accesses) > 1 and any(
            isinstance(each, Barrier) and not (each.syncs and covers(each, accesses[0])) for each in events
        )

    def _model(self, group: GroupId, compared: int) -> Model:
        if (group, compared) not in self._models:
            self._models[group, compared] = Model(View(self.outline, self.size, group, compared))
            self._models[group, compared].view.is_sample = self._is_sample
        return self._models[group, compared]

    @property
    def first_group(self) -> Model:
        return self._model(_FIRST_GROUP, 0)

    def across_groups(self, accesses: list[MemoryAccess]) -> Model:
        """Groups that each look up where their part of a buffer lies are taken to keep apart."""
        apart = ANY_GROUP
        for access in accesses:
            if apart:
                apart &= sum({bit for each in self.outline.address_of(access) for bit in self._looked_up(each, False)})
        return self._model(_FIRST_GROUP, self.outline.group_ids_read & ~apart)

    def _looked_up(self, value: ScalarValue, is_index: bool) -> list[int]:
        """The group ids by which a sum reads one of its terms from memory."""
        analyses, found = self.facts.analyses, []
        value = analyses.simplify(value)
        if not isinstance(value, Term) or not value.flags & HAS_GROUP_ID or not (is_index or value.flags & HAS_SYMBOL):
            return []
        for atom in analyses.forms.of(value).atoms:
            if isinstance(atom, Symbol):
                found += [bit for each in atom.operands for bit in self._looked_up(each, True)]
            elif is_index and isinstance(atom, Id) and self._axes.of(atom) in GROUPS:
                found.append(self._axes.of(atom))
        return found

    def within_groups(self, accesses: list[MemoryAccess]) -> Iterator[Model]:
        """The first group; and where group ids decide what happens, another, and one for each access that needs it."""
        first = self.first_group
        yield first
        deciding = first.schedule.group_axes
        for access in accesses:
            if not isinstance(access.memory, Buffer):
                deciding |= self._axes.of(self.outline.address_of(access)[0]) & ANY_GROUP
        if not deciding or not deciding & self.outline.group_ids_read:
            return
        groups = [_FIRST_GROUP, tuple([int(bool(bit & self.outline.group_ids_read & deciding)) for bit in GROUPS])]
        yield self._model(groups[-1], 0)
        for access in accesses:
            if not any(self._model(group, 0).schedule.in_all_iterations(access) for group in groups):
                group = self._group_that_takes(access.path)
                if group is not None and group not in groups:
                    groups.append(group)
                    yield self._model(group, 0)

    def _group_that_takes(self, path: PathCondition) -> GroupId | None:
        from hlsl_linalg.prove.questions import prover_of

        prover = prover_of(self.facts.analyses)
        instance = prover.instance(path, self.size)
        witness = prover.find(instance.reaches).witness
        if witness is None:
            return None
        run = witness.replay(instance, [])
        return tuple([run.number(self.facts.analyses.group.group_id(axis)) for axis in range(3)])


def _is_atomic(node: Expression) -> bool:
    return isinstance(node, Intrinsic) and bool(node.builtin.atomic)


def is_coherent(event: Event) -> bool:
    """Whether it is an access to a `globallycoherent` buffer."""
    buffer = event.memory if isinstance(event, MemoryAccess) else None
    variable = declaration_of(buffer) if isinstance(buffer, Buffer) else None
    return variable is not None and variable.is_coherent


def declaration_of(buffer: Buffer) -> Variable | None:
    """The global that a buffer is, or is an element of; else the variable by which it is named."""
    handle = buffer.handle
    while isinstance(handle, Symbol) and handle.operands:
        handle = handle.operands[0]
    is_global = isinstance(handle, Symbol) and isinstance(handle.key, Variable) and "Heap" not in handle.key.name
    return (
        handle.key
        if isinstance(handle, Symbol) and isinstance(handle.key, Variable) and is_global
        else root_variable(buffer.node)
    )
