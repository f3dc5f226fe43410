"""The one form of an access, ordinary or matrix: a sum over its axes, the conditions on them, and a shape."""

from __future__ import annotations

from math import inf
from typing import Final

from hlsl_linalg.flow.facts import Buffer, CallFacts, MemoryAccess, Pieces
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.terms import (
    BY_IDIOM,
    HAS_COUNTER,
    HAS_OPAQUE,
    THREAD,
    Operation,
    ScalarValue,
    Symbol,
    Term,
)
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.memory.order.schedule import Schedule, Visit, is_blameless
from hlsl_linalg.memory.values.axes import NO_AXES, OWN_DATA, THREADS, UNKNOWN, bits_of
from hlsl_linalg.memory.values.memo import memoized
from hlsl_linalg.memory.values.numbers import UNKNOWN_UNIT
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE, Vector

_OTHER_BUFFER: Final = 1 << 2048
"""How far apart the elements of an array of buffers are."""


@struct
class Region:
    """An execution touches `pieces` in each of `lines` lines, the first at `constant` plus the multiples of `atoms`."""

    constant: int
    atoms: dict[Term, int]
    guards: tuple[Term, ...]
    pieces: Pieces
    pitch: int
    lines: int
    scope: int
    """Who makes one execution: a thread, a wave or the group."""
    coordinates: int
    """The axes of a matrix's row and column, if these tell the threads of the scope apart."""
    is_read: bool
    is_exact: bool = True
    """No unknown is in its addresses."""
    pattern: int = 0
    """Equal for those in which the same owners touch the same bytes, counted from the constant."""

    @property
    def width(self) -> int:
        return sum(self.pieces[-1])

    def relation_to(self, other: Region) -> tuple[int, int, int]:
        """Equal for the pairs that overlap alike."""
        return self.pattern, other.pattern, other.constant - self.constant


def rotated_array(handle: ScalarValue) -> tuple[ScalarValue] | None:
    """The array of buffers of which a loop takes the elements in turn, as with `Buffers[k & 1]`."""
    if not isinstance(handle, Symbol) or handle.label != "[]":
        return None
    array, index = handle.operands
    return (array,) if isinstance(index, Term) and index.flags & HAS_COUNTER else None


class Regions:
    def __init__(self, schedule: Schedule) -> None:
        self.view = schedule.view
        self._schedule = schedule
        self._known: dict[tuple[object, ...], Region | None] = {}
        self._equal: dict[tuple[object, ...], Region] = {}
        self._patterns: dict[object, int] = {}
        self.bounds_of = memoized(self._bounds_of)

    def of(self, visit: Visit) -> Region | None:
        """None if there is no telling where it lies."""
        assert isinstance(visit.event, MemoryAccess)
        return self.at(visit.event, self._schedule.terms(visit), visit.guards.computed, visit.stepped)

    def at(
        self, access: MemoryAccess, terms: tuple[ScalarValue, ...], guards: tuple[Term, ...], stepped: int
    ) -> Region | None:
        key = access, terms, guards
        if key not in self._known:
            self._known[key] = self._make(access, terms, guards, stepped)
        return self._known[key]

    def of_each(self, visits: list[Visit]) -> dict[Region, list[Visit]]:
        """Less the visits that cannot be placed or blamed."""
        found: dict[Region, list[Visit]] = {}
        for visit in visits:
            region = self.of(visit)
            if region is not None and not is_blameless(visit.guards):
                found.setdefault(region, []).append(visit)
        return found

    def _make(
        self, access: MemoryAccess, terms: tuple[ScalarValue, ...], guards: tuple[Term, ...], stepped: int
    ) -> Region | None:
        view = self.view
        for each in terms:
            if isinstance(each, Term) and each.flags & HAS_OPAQUE:
                return None
        start, handle, offset, stride = terms
        region = Region(
            0, {}, guards, access.pieces or ((0, access.size),), 0, 1, SCOPE_THREAD, 0, access.kind == "read"
        )
        self._add(region, start, 1)
        if isinstance(access.memory, Buffer):
            self._add_buffer(region, handle, view.outline.address_of(access)[1], stepped)
        if access.call is not None and access.call.call.match.access is not None:
            unit = access.call.call.match.access.unit_bytes
            self._add(region, offset, unit)
            self._shape(region, access.call, stride, unit)
        own, axes = view.axes.counters(access.path.loop) & ~stepped, view.axes.of_all((*region.atoms, *guards))
        if not region.width or axes & ~(own | view.axes.coordinate_axes) >= UNKNOWN << 3:
            return None
        if axes & view.axes.coordinate_axes and not self._by_coordinates(region, axes):
            return None
        return self.intern(region)

    def intern(self, region: Region) -> Region:
        is_groups_read = region.is_read and region.scope > SCOPE_WAVE
        shape = region.guards, region.pieces, region.pitch, region.lines, *region.atoms.items()
        pattern = shape, region.scope, region.coordinates, is_groups_read
        region.pattern = self._patterns.setdefault(pattern, len(self._patterns))
        equal = self._equal.setdefault((region.pattern, region.constant, region.is_read), region)
        if equal is region:
            largest = max(map(abs, (region.constant, region.pitch, *region.atoms.values())))
            region.is_exact = largest < UNKNOWN_UNIT // 2 and not self.view.axes.of_all(region.atoms) & NO_AXES
        return equal

    def _add_buffer(self, region: Region, handle: ScalarValue, written: ScalarValue, stepped: int) -> None:
        """`written` is the handle before loops are stepped through."""
        view = self.view
        if isinstance(handle, Symbol) and rotated_array(written):
            self._add(region, handle.operands[1], _OTHER_BUFFER)
        elif isinstance(handle, Term) and view.axes_of(handle) & ~NO_AXES:
            region.atoms[handle] = _OTHER_BUFFER
        elif view.axes.of(written) & stepped:
            region.constant += _OTHER_BUFFER * int(view.scalars.rows(handle)[0])

    def _add(self, region: Region, value: ScalarValue, scale: int) -> None:
        """Multiply the unknown factors out, so that `(row + 1) * Pitch` is linear in `row`."""
        view = self.view
        form = view.forms.of(value)
        region.constant += form.constant * scale
        for atom, factor in form.atoms.items():
            if not view.axes_of(atom) & ~NO_AXES:
                region.constant += int(view.scalars.rows(atom)[0]) * factor * scale
                continue
            sides = atom.operands if isinstance(atom, Operation) and atom.operator == "*" else ()
            fixed = sides and [at for at, side in enumerate(sides) if not view.axes_of(side) & ~NO_AXES]
            if fixed:
                self._add(region, sides[1 - fixed[0]], int(view.scalars.rows(sides[fixed[0]])[0]) * factor * scale)
            elif total := region.atoms.pop(atom, 0) + factor * scale:
                region.atoms[atom] = total

    def _shape(self, region: Region, call: CallFacts, stride: ScalarValue, unit: int) -> None:
        match, view = call.call.match, self.view
        access = match.access
        assert access is not None
        region.scope = SCOPE_WAVE if view.waves == 1 and match.scope != SCOPE_THREAD else match.scope
        layouts = lines_of(access, view.analyses.simplify(call.arguments.get("layout", -1)))
        if not layouts:
            vectors = [leaf_count(each) for each in match.parameters if isinstance(each, Vector)]
            count = access.matrix.rows * access.matrix.columns if access.matrix else sum(vectors)
            region.pieces = ((0, count * access.element_bytes),)
            return
        # Where the layout or the stride is not settled, this is the part that it touches in any case.
        width, lines = min(layouts[0].bytes, layouts[-1].bytes), min(layouts[0].count, layouts[-1].count)
        pitch = 0 if view.axes_of(stride) & ~NO_AXES else int(view.scalars.rows(stride)[0]) * unit
        if 0 <= pitch <= width:
            region.pieces = ((0, pitch * (lines - 1) + width),)
        else:
            region.pieces, region.pitch, region.lines = ((0, width),), pitch, lines

    def _by_coordinates(self, region: Region, axes: int) -> bool:
        """Let coordinates stand for the threads; False if the access tells lanes apart in some other way as well."""
        view = self.view
        call, both = view.axes.coordinates[bits_of(axes & view.axes.coordinate_axes)[0]]
        counter = view.axes.of(view.analyses.simplify(call.arguments["index"])) & ~(NO_AXES | THREADS)
        if axes & (view.axes.coordinate_axes & ~both) or region.scope != SCOPE_THREAD:
            return False
        pending: list[ScalarValue] = [*region.atoms, *region.guards]
        while pending:
            term = pending.pop()
            own = view.axes.of(term)
            if isinstance(term, Term) and own & both:
                pending += () if term in (view.axes.terms[bit] for bit in bits_of(both)) else term.inputs()
            elif (own & counter and not own & UNKNOWN) or (
                own & THREADS and view.analyses.level(term, None, BY_IDIOM) == THREAD
            ):
                return False
        owner = call.call.match.owner
        region.scope = owner.scope if owner and view.waves > 1 else SCOPE_WAVE
        region.coordinates = both
        return True

    def _bounds_of(self, region: Region) -> tuple[float, float]:
        """Its first byte, and the one past its last."""
        view = self.view
        if view.axes.of_all(region.atoms) & NO_AXES:
            return -inf, inf
        reach = region.pitch * (region.lines - 1)
        low, high = region.constant + min(reach, 0), region.constant + max(reach, 0) + region.width
        for atom, factor in region.atoms.items():
            values = view.ranges.of(atom)
            if values.high >= 1 << 31:
                return -inf, inf
            low += factor * (values.low if factor > 0 else values.high)
            high += factor * (values.high if factor > 0 else values.low)
        return low, high

    def is_scattered(self, region: Region) -> bool:
        """Whether each thread reads its index from memory."""
        return bool(self.view.axes.of_all(region.atoms) & OWN_DATA)
