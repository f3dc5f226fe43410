"""Which groupshared bytes can still come to matter, however often they are copied."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Final

from hlsl_linalg.flow.facts import Buffer, Event, MemoryAccess
from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Term
from hlsl_linalg.ir.layout import Layout, layout_of
from hlsl_linalg.ir.tree import Intrinsic
from hlsl_linalg.memory.executions import Executions
from hlsl_linalg.memory.kernel import Kernel, Model
from hlsl_linalg.memory.order.nests import Nest, nest_of
from hlsl_linalg.memory.order.schedule import Visit
from hlsl_linalg.memory.unwritten.byte_sets import ByteSets
from hlsl_linalg.memory.unwritten.uses import Part, Uses
from hlsl_linalg.memory.values.axes import ANY_GROUP, NO_AXES
from hlsl_linalg.memory.values.view import TooMuch
from hlsl_linalg.spec.types import Record, Vector

_MOST_PARTS: Final = 64
"""A value with more scalars than this is followed as a whole."""


class Liveness:
    """Goes backward through the schedule: a byte is live if a read uses it, or copies it to a live byte."""

    def __init__(self, kernel: Kernel, model: Model) -> None:
        self._kernel, self._model = kernel, model

    def after(self, write: MemoryAccess) -> int:
        """The bytes of its variable that are live after some execution of a write."""
        return -1 if self._after is None else self._after.get(write, 0)

    @cached_property
    def _after(self) -> dict[MemoryAccess, int] | None:
        accesses: list[Event] = [each for each in self._kernel.facts.accesses if not isinstance(each.memory, Buffer)]
        live, after, nearest = dict[object, int](), dict[MemoryAccess, int](), dict[MemoryAccess, int]()
        try:
            for visit in reversed([*self._model.schedule.run(nest_of(accesses), self._has_order)]):
                if not isinstance(visit, Visit) or not isinstance(access := visit.event, MemoryAccess):
                    continue
                bits = live.get(access.memory, 0)
                if access.kind != "read":
                    nearest[access], after[access] = bits, after.get(access, 0) | bits
                    bits &= ~self._overwritten(visit, access)
                for way, copy in ways_of(self._kernel, self._model, visit) if gives_back(access) else ():
                    bits |= self._used(way, access, copy, nearest)
                live[access.memory] = bits
        except TooMuch:
            return None
        return after

    def _has_order(self, nest: Nest, frame: Frame, stepped: int) -> bool:
        return len({each.kind == "read" for each in nest.events if isinstance(each, MemoryAccess)}) > 1

    def _bytes(self, access: MemoryAccess) -> ByteSets:
        return ByteSets(self._model, self._kernel.size_of(access.variable))

    def _overwritten(self, visit: Visit, write: MemoryAccess) -> int:
        region = self._model.regions.of(visit)
        is_sure = region is not None and region.is_exact and write.kind == "write" and not visit.guards.unknown
        return self._bytes(write).exactly(region) if region and is_sure else 0

    def _used(self, way: Visit, read: MemoryAccess, copy: MemoryAccess | None, live: dict[MemoryAccess, int]) -> int:
        """Of the bytes that a read takes. `live` tells what is live after the next execution of each write."""
        view, region = self._model.view, self._model.regions.of(way)
        possible = self._bytes(read).at_most(way)
        if copy is None or copy not in live or copy.path.loop is not read.path.loop:
            return possible
        target = self._model.schedule.value(copy.start, way.frame, way.stepped)
        axes = view.axes_of(target)
        is_open = view.open_axes(read.path.loop) & ~way.stepped
        if region is None or not region.is_exact or is_open or axes & (NO_AXES | view.axes.coordinate_axes):
            return possible
        executions = Executions(self._model, way, region, 1, more=axes & ~ANY_GROUP)
        if not executions.is_complete:
            return possible
        targets, used = executions.column(target), 0
        shape = sum([((1 << size) - 1) << at for at, size in region.pieces])
        for row, start in executions.rows():
            if 0 <= start < possible.bit_length() and live[copy] >> targets[row] & (1 << copy.size) - 1:
                used |= shape << start
        return used


def ways_of(kernel: Kernel, model: Model, visit: Visit) -> Iterator[tuple[Visit, MemoryAccess | None]]:
    """A read, cut down to each part and to when that is used; and the write that copies it, if that is all."""
    access = visit.event
    assert isinstance(access, MemoryAccess)
    value = access.call.result if access.call else access.value
    if access.kind == "atomic" or not isinstance(value, Term):
        # An atomic whose result is dropped only leaves its garbage where it was.
        yield visit, access if access.kind == "atomic" and not gives_back(access) else None
        return
    uses, splits = Uses(kernel.facts, access.path), [(Part(), access.pieces)]
    if access.call is None:
        layout = layout_of(access.node.type, kernel.native_16bit)
        parts = _parts(layout, 0, ())
        if 1 < len(parts) <= _MOST_PARTS and layout.size == access.size:
            splits = [(part, ((at, size),)) for part, at, size in parts]
    for part, pieces in splits:
        ends = uses.ends(value, part)
        if access.call is not None:
            # Where a matrix goes is followed by its rows and columns.
            when: ScalarValue = 0
            for each in ends.values():
                when = kernel.facts.analyses.builder.either(when, each)
            ends = {None: when}
        for copy, condition in ends.items():
            narrowed = replace(access, path=PathCondition(access.path, condition, None, True), pieces=pieces)
            guards = model.schedule.guards(narrowed.path, visit.frame, visit.stepped)
            if guards is not None:
                yield Visit(narrowed, visit.frame, visit.stepped, guards, visit.terms, visit.ways), copy


def gives_back(access: MemoryAccess) -> bool:
    """Whether the thread gets what was in memory."""
    return access.kind == "read" or (isinstance(access.node, Intrinsic) and bool(access.node.outputs))


def _parts(layout: Layout, start: int, part: Part) -> list[tuple[Part, int, int]]:
    """Each scalar of a value, with its offset and size."""
    type = layout.type
    if isinstance(type, Record):
        fields = zip(type.fields, layout.fields, strict=True)
        return [each for field, own in fields for each in _parts(own, start + own.offset, (*part, "." + field.name))]
    count = layout.size // layout.stride if layout.stride else 0
    if layout.element is None or count > _MOST_PARTS:
        return [(part, start, layout.size)]
    names: list[str | int] = (
        ["." + each for each in "xyzw"[:count]] if isinstance(type, Vector) and count <= 4 else [*range(count)]
    )
    return [
        each
        for at, name in enumerate(names)
        for each in _parts(layout.element, start + at * layout.stride, (*part, name))
    ]
