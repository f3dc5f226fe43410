"""The executions of one access, one by one, for naming the threads of a finding."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from math import prod
from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.facts import MemoryAccess
from hlsl_linalg.flow.graph.tables import Cells, Column
from hlsl_linalg.flow.graph.terms import HAS_OPAQUE, ScalarValue, Term, loops_around
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.order.schedule import Visit
from hlsl_linalg.memory.values.axes import GROUPS, NO_AXES, THREADS, bits_of
from hlsl_linalg.memory.values.view import MOST_ROWS
from hlsl_linalg.memory.values.written import is_butterfly, written_by
from hlsl_linalg.source.structs import struct

if TYPE_CHECKING:
    from hlsl_linalg.prove.prover import Given, Instance
    from hlsl_linalg.prove.runs import Run

_MOST_SAMPLED: Final = 4
"""Of the axes that only the written value depends on."""
_ROWS_IN_A_SAMPLE: Final = 1 << 16


@struct
class Execution:
    access: MemoryAccess
    region: Region
    start: int
    """The address of its first byte."""
    thread: int
    """The first, if a wave or the group makes it."""
    group: tuple[int, ...]
    coordinates: tuple[int, ...]
    given: Given
    """What tells it from the other executions."""
    ways: tuple[Term, ...]
    """Those that it takes at the branches which chose its address."""
    run: Run | None = None

    def takes_its_ways(self, instance: Instance) -> ScalarValue:
        return instance.thread.formulas.all([instance.value(each) for each in self.ways])

    def spans(self) -> list[tuple[int, int]]:
        region = self.region
        starts = [self.start + line * region.pitch for line in range(region.lines)]
        return [(start + offset, start + offset + size) for start in starts for offset, size in region.pieces]


class Executions:
    def __init__(
        self, model: Model, visit: Visit, region: Region, unit: int, with_values: bool = False, more: int = 0
    ) -> None:
        """The rows run along `more` axes than tell addresses and owners apart."""
        assert isinstance(visit.event, MemoryAccess)
        self._model, self._visit, self._region = model, visit, region
        self.access = visit.event
        view, footprints = model.view, model.footprints
        self._loops = [loop for loop in loops_around(visit.event.path.loop) if loop not in visit.iterations]
        self._axes = footprints.axes(region) | more
        values, self._is_uniform = written_by(view.analyses, view.axes, self.access) if with_values else ([], True)
        if values and self.access.call is None and is_butterfly(view.analyses, values):
            rounds = [loop.counter for loop in loops_around(visit.event.path.loop)]
            values = [
                self.access.node.start,
                view.analyses.group.wave,
                *map(view.axes.terms.__getitem__, GROUPS),
                *rounds,
            ]
        free = view.axes.of_all([loop.counter for loop in self._loops]) | view.axes.coordinate_axes
        self._sampled = sum(bits_of(view.axes.of_all(values) & free & ~self._axes)[:_MOST_SAMPLED])
        given: dict[Term, Cells] = {loop.counter: at for loop, at in visit.iterations.items()}
        points: dict[int, Sequence[int]] = {
            bit: view.along(bit, footprints.stride(region)) for bit in bits_of(self._axes)
        }
        points |= {bit: view.along(bit, 1)[:2] for bit in bits_of(self._sampled)}
        self.is_complete = prod(map(len, points.values())) <= MOST_ROWS
        """If not, the rows are a sample, which can show a fault but not rule one out."""
        self._table = table = view.product(points if self.is_complete else _thinned(points), given)
        self.owners = footprints.owners(table, region, self._axes)
        self._starts = [region.constant + each for each in footprints.offsets(table, region.atoms)]
        self._values: Column = list(zip(*map(table.rows, values), strict=True)) if values else []
        self.is_blameless = any(isinstance(each, Term) and each.flags & HAS_OPAQUE for each in values)
        counters = [
            loop.counter for loop in self._loops if loop not in view.axes.element_loops or not region.coordinates
        ]
        self.rounds: Column = list(zip(table.rows(0), *map(table.rows, counters), strict=True))
        """Equal for the rows that are one execution of the statement by several threads."""
        self._unit, self._shape = unit, set(footprints.shape(region, unit))
        self._by_start: dict[int, list[int]] = {}
        passes = footprints.passing(table, region.guards, self._axes | self._sampled)
        for row in range(table.length) if passes is None else compress(range(table.length), passes):
            self._by_start.setdefault(self._starts[row] // unit, []).append(row)

    def rows(self) -> list[tuple[int, int]]:
        """Each row with its first cell."""
        return sorted([(row, start) for start, rows in self._by_start.items() for row in rows])

    def tells(self, value: ScalarValue) -> bool:
        """Whether the rows run along all the axes of a value."""
        return not self._model.view.axes_of(value) & ~(NO_AXES | self._axes)

    def column(self, value: ScalarValue) -> Column:
        return self._table.rows(value)

    def touching(self, cell: int) -> list[int]:
        """The rows that touch the bytes of a cell."""
        if len(self._by_start) < len(self._shape):
            return sorted(
                [row for start, rows in self._by_start.items() if cell - start in self._shape for row in rows]
            )
        return sorted([row for offset in self._shape for row in self._by_start.get(cell - offset, ())])

    def value(self, row: int, cell: int) -> object:
        """Equal for two writes just if they put the same into a cell."""
        return self._values[row], 0 if self._is_uniform else cell - self._starts[row] // self._unit

    def execution(self, row: int) -> Execution:
        view, table, region = self._model.view, self._table, self._region

        def number(term: Term) -> int:
            cells = table.cells(term)
            return int(cells[row] if isinstance(cells, list) else cells)

        given = self._visit.given
        given |= {
            loop: number(loop.counter)
            for loop in self._loops
            if view.axes.of(loop.counter) & (self._axes | self._sampled)
        }
        given |= {view.axes.terms[bit]: number(view.axes.terms[bit]) for bit in bits_of(region.coordinates)}
        thread = given[view.analyses.group.index] = number(view.analyses.group.index)
        group = tuple([number(view.axes.terms[bit]) for bit in GROUPS])
        coordinates = tuple([number(view.axes.terms[bit]) for bit in bits_of(region.coordinates)])
        return Execution(self.access, region, self._starts[row], thread, group, coordinates, given, self._visit.ways)


def _thinned(points: dict[int, Sequence[int]]) -> dict[int, Sequence[int]]:
    """Every other point of the longest axis goes, again and again. The threads stay, and both ends of each axis."""
    longest = max(points.keys() - {THREADS}, key=lambda bit: len(points[bit]))
    along = points[longest]
    if len(along) <= 2 or prod(map(len, points.values())) <= _ROWS_IN_A_SAMPLE:
        return points
    return _thinned(points | {longest: [*along[:-1:2], along[-1]]})
