"""Groupshared memory and resources: what a read of them gives, and the record of every access and barrier."""

from hlsl_linalg.flow.facts import AccessKind, Barrier, Buffer, EntryFacts, MemoryAccess, Pieces, Subscript
from hlsl_linalg.flow.graph.terms import Loop, ScalarValue, Symbol, Term, Value, same
from hlsl_linalg.flow.interpreter.shapes import scalar_of
from hlsl_linalg.flow.interpreter.state import State
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import Layout, layout_of
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import UINT, NumericMatrix, Resource, Scalar, Type


@struct
class Step:
    """From a container to its part at `index`, or to the components `lanes`."""

    container: Type
    index: ScalarValue
    lanes: tuple[int, ...] = ()
    subscript: Subscript | None = None


def is_buffer(type: Type) -> bool:
    return isinstance(type, Resource) and type.kind.endswith("Buffer")


class Memory:
    def __init__(self, state: State, facts: EntryFacts, options: Options) -> None:
        self._state = state
        self._builder = state.builder
        self._facts = facts
        self._options = options
        self.changes = 0
        """Counts writes to memory and barriers."""
        self._versions: dict[object, int] = {}
        """The count at the last write to each memory, and under None at the last barrier."""
        self._reads: dict[Loop | None, list[tuple[Symbol, object]]] = {}
        self._last_writes: dict[Variable, MemoryAccess] = {}
        self._pieces: dict[Layout, Pieces] = {}

    def read_resource(
        self, handle: ScalarValue, kind: Type, label: str, address: tuple[ScalarValue, ...], type: Type
    ) -> Term:
        if isinstance(kind, Resource) and kind.is_writable:
            return self.read(handle, label, (handle, *address), type)
        return self._builder.unknown((label, type), label, (handle, *address), scalar_of(type))

    def read(self, memory: object, label: str, address: tuple[ScalarValue, ...], type: Type) -> Term:
        """Two reads of memory that can change agree unless a write or a barrier lies between them."""
        key, loop = (memory, label, type, self._versions.get(memory), self._versions.get(None)), self._state.path.loop
        term = self._builder.unknown(key, label, address, scalar_of(type), is_volatile=True, loop=loop)
        self._reads.setdefault(loop, []).append((term, memory))
        return term

    def change(self, memory: object) -> None:
        self.changes += 1
        self._versions[memory] = self.changes

    def settle_reads(self, loop: Loop, changes_before: int) -> None:
        """What a loop does not write, and has no barrier for, reads the same in all its iterations."""
        for term, memory in self._reads.pop(loop, ()):
            if max(self._versions.get(memory, 0), self._versions.get(None, 0)) <= changes_before:
                term.changes_in = loop.parent
                self._reads.setdefault(loop.parent, []).append((term, memory))

    def barrier(
        self, node: tree.Expression, groupshared: bool, device: bool, syncs: bool, is_unseen: bool = False
    ) -> None:
        state = self._state
        state.side_effects += 1
        self.change(None)
        is_unseen |= not state.is_trusted
        if is_unseen:
            self._last_writes.clear()
        self._facts.events.append(Barrier(node, state.callers, state.path, groupshared, device, syncs, is_unseen))

    def converge(self, node: tree.Expression) -> None:
        """At an operation that the lanes of a wave make together."""
        events, state = self._facts.events, self._state
        if not events or not isinstance(events[-1], Barrier) or events[-1].path is not state.path:
            events.append(Barrier(node, state.callers, state.path))

    def access(
        self,
        kind: AccessKind,
        memory: Variable | Buffer,
        steps: tuple[Step, ...],
        node: tree.Expression,
        value: Value = 0,
    ) -> MemoryAccess:
        """Record a use of the part of a groupshared variable, or of a buffer's element, that some steps lead to."""
        subscripts: tuple[Subscript, ...] = ()
        for step in steps:
            subscripts += (step.subscript,) if step.subscript else ()
        if isinstance(memory, Buffer):
            layout = self._layout(memory.type.element or UINT)
            start, steps = self._offset(0, steps[0].index, layout.size), steps[1:]
        else:
            start, layout = 0, layout_of(memory.type, self._options.native_16bit, memory.row_major)
        pieces: Pieces = ()
        members: tuple[int, ...] = ()
        for step in steps:
            if len(step.lanes) > 1:
                scalars = layout.scalars()
                pieces = _merged([(scalars[lane][0], scalars[lane][1].size) for lane in step.lanes])
                break
            if layout.fields and isinstance(step.index, int):
                members += (step.index,)
            start, layout = self._descend(start, layout, step)
        if layout.bit_width and kind == "write":
            value = value, layout.bit_offset
        access = self._record(kind, memory, start, pieces or self._pieces_of(layout), node, value, subscripts)
        access.members = members
        if isinstance(memory, Variable):
            if kind != "read":
                self._last_writes[memory] = access
            elif memory in self._last_writes:
                _link(self._last_writes[memory], access)
        return access

    def access_bytes(
        self, kind: AccessKind, buffer: Buffer, start: ScalarValue, type: Type, node: tree.Expression, value: Value = 0
    ) -> MemoryAccess:
        """Record a use of a raw buffer."""
        return self._record(kind, buffer, start, self._pieces_of(self._layout(type)), node, value, ())

    def _layout(self, type: Type) -> Layout:
        return layout_of(type, self._options.native_16bit, self._options.row_major)

    def _descend(self, start: ScalarValue, layout: Layout, step: Step) -> tuple[ScalarValue, Layout]:
        index = step.lanes[0] if step.lanes else step.index
        if layout.fields and isinstance(index, int):
            return self._offset(start, layout.fields[index].offset, 1), layout.fields[index]
        if step.lanes and isinstance(step.container, NumericMatrix):
            offset, part = layout.scalars()[step.lanes[0]]
            return self._offset(start, offset, 1), part
        return self._offset(start, index, layout.stride), layout.element or layout

    def _offset(self, start: ScalarValue, index: ScalarValue, stride: int) -> ScalarValue:
        builder = self._builder
        index = builder.cast(index, index.type, UINT) if isinstance(index, Term) else int(index)
        distance = builder.binary("*", index, stride, UINT)
        return builder.binary("+", start, distance, UINT) if start else distance

    def _pieces_of(self, layout: Layout) -> Pieces:
        pieces = self._pieces.get(layout)
        if pieces is None:
            pieces = self._pieces[layout] = _occupied(layout)
        return pieces

    def _record(
        self,
        kind: AccessKind,
        memory: Variable | Buffer,
        start: ScalarValue,
        pieces: Pieces,
        node: tree.Expression,
        value: Value,
        subscripts: tuple[Subscript, ...],
    ) -> MemoryAccess:
        state = self._state
        if isinstance(memory, Variable):
            state.side_effects += 1
        if kind != "read":
            self.change(memory.handle if isinstance(memory, Buffer) else memory)
        size = pieces[-1][0] + pieces[-1][1]
        pieces = pieces if pieces[0][1] < size else ()
        access = MemoryAccess(kind, memory, start, size, node, state.callers, state.path, value, pieces, subscripts)
        if state.is_trusted:
            self._facts.events.append(access)
            self._facts.accesses.append(access)
        return access


def _link(write: MemoryAccess, read: MemoryAccess) -> None:
    """Tell the result of a read of the write before it, if that put a scalar in the same place and iteration."""
    if write.kind != "write" or not same(write.start, read.start) or write.path.loop is not read.path.loop:
        return
    is_scalar = isinstance(read.node.type, Scalar) and write.node.type is read.node.type
    if is_scalar and isinstance(read.value, Symbol) and not isinstance(write.value, tuple):
        read.value.written = write.path, write.value


def _occupied(layout: Layout) -> Pieces:
    """The bytes of a value, less its padding."""
    if layout.fields:
        return _merged([(field.offset + at, size) for field in layout.fields for at, size in _occupied(field)])
    if layout.element is None or not layout.stride or isinstance(layout.type, NumericMatrix):
        return ((0, layout.size),)
    inner = _occupied(layout.element)
    if inner == ((0, layout.stride),):
        return ((0, layout.size),)
    return _merged([(start + at, size) for start in range(0, layout.size, layout.stride) for at, size in inner])


def _merged(pieces: list[tuple[int, int]]) -> Pieces:
    runs: list[tuple[int, int]] = []
    for start, size in sorted(pieces):
        if runs and start <= sum(runs[-1]):
            runs[-1] = runs[-1][0], max(runs[-1][1], start + size - runs[-1][0])
        else:
            runs.append((start, size))
    return tuple(runs) or ((0, 0),)
