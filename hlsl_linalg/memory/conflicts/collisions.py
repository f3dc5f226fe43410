"""Finds two executions that touch the same bytes, and has the prover confirm that both can happen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import compress, islice
from operator import ne
from typing import Final

from hlsl_linalg.flow.facts import Buffer, MemoryAccess
from hlsl_linalg.flow.graph.tables import Column
from hlsl_linalg.flow.graph.terms import Loop, ScalarValue, Symbol, Term, loops_around
from hlsl_linalg.ir import tree
from hlsl_linalg.memory.addresses.footprints import BY_GROUP, BY_THREAD, SEVERAL
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.executions import Execution, Executions
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.order.phases import Stop
from hlsl_linalg.memory.order.schedule import Guards, Visit
from hlsl_linalg.memory.values.axes import GROUPS, NO_AXES, UNKNOWN
from hlsl_linalg.memory.values.branches import equations
from hlsl_linalg.memory.values.view import MOST_ROWS, TOO_MANY_ROWS, TooMuch
from hlsl_linalg.memory.values.written import copied_by
from hlsl_linalg.prove.prover import SAME_GROUP, Given, Instance
from hlsl_linalg.prove.questions import prover_of
from hlsl_linalg.spec.types import UINT

_TRIES_BEFORE_A_PROOF: Final = 3
_PAIRS_BEFORE_A_PROOF: Final = 1 << 14
_MOST_TRIES: Final = 256
_SHAPE: Final = ("atoms", "pieces", "pitch", "lines")
Side = tuple[Visit, Region]
_Batch = tuple[tuple[Term | Loop, ScalarValue], ...]
"""The ids and iterations that a wave's executions share while its lanes go round an ordinary access's own loop."""


def group_ids(model: Model, execution: Execution) -> Given:
    """Those that went into finding it. The prover is free to choose the others."""
    view = model.view
    used = view.axes.of_all(view.outline.address_of(execution.access)) | model.schedule.group_axes | view.compared
    return {view.axes.terms[bit]: execution.group[axis] for axis, bit in enumerate(GROUPS) if bit & used}


class Collisions:
    def __init__(self, model: Model, first: Side, second: Side, level: int, skipped: list[Stop]) -> None:
        """The two have owners that differ at `level`, and none of the `skipped` barriers runs."""
        self._model, self._sides, self._level, self._skipped = model, (first, second), level, skipped
        self._analyses = model.view.analyses
        self._prover = prover_of(self._analyses)
        self._unit = model.footprints.unit([first[1], second[1]])
        self._both_write = all(getattr(side[0].event, "kind", "") == "write" for side in self._sides)
        self._first = Executions(model, *first, self._unit, self._both_write)
        is_self = first[0] is second[0]
        self._second = self._first if is_self else Executions(model, *second, self._unit, self._both_write)

    def find(self, is_one_statement: bool = False) -> tuple[Execution, Execution] | None:
        """If `is_one_statement`, the two are in the same iterations."""
        if self._first.is_blameless or self._second.is_blameless:
            return None
        batch_of, apart = cache(self._batch_of), dict[tuple[_Batch, _Batch], bool]()

        def batches(rows: tuple[int, int]) -> tuple[_Batch, _Batch]:
            return batch_of(self._first, rows[0]), batch_of(self._second, rows[1])

        # One proof clears many pairs, such as all between the fast path of one tile and the slow path of another.
        candidates = (rows for rows in self._candidates(is_one_statement) if not apart.get(batches(rows)))
        for tries, rows in enumerate(islice(candidates, _MOST_TRIES)):
            if tries == _TRIES_BEFORE_A_PROOF and self._is_impossible((), ()):
                return None
            pair = self._first.execution(rows[0]), self._second.execution(rows[1])
            if self._confirm(*pair):
                return pair
            if tries >= _TRIES_BEFORE_A_PROOF and batches(rows) not in apart:
                apart[batches(rows)] = self._is_impossible(*batches(rows))
        if next(candidates, None) is not None:
            raise TooMuch(f"more than {_MOST_TRIES} pairs of threads may meet at one access")
        if not ((self._first.is_complete and self._second.is_complete) or self._is_impossible((), ())):
            raise TooMuch(TOO_MANY_ROWS)
        return None

    def writes_the_same(self) -> bool:
        """Whether the two write one value wherever they meet, whatever their guards."""
        if not self._both_write:
            return False
        first, second = self._first, self._second
        sources = {self._source(*side) for side in self._sides}
        return (len(sources) == 1 and None not in sources) or all(
            len({side.value(row, cell) for side in (first, second) for row in side.touching(cell)}) == 1
            for cell in self._contested()
        )

    def _source(self, visit: Visit, region: Region) -> tuple[ScalarValue, int] | None:
        """The buffer that a write copies from, if each byte comes from the same distance; and that distance."""
        assert isinstance(visit.event, MemoryAccess)
        read = copied_by(self._model.view.facts, self._model.view.axes, visit.event)
        if read is None:
            return None
        reading = Visit(read, visit.frame, visit.stepped, Guards())
        source = self._model.regions.of(reading)
        if source is None or any(getattr(source, each) != getattr(region, each) for each in _SHAPE):
            return None
        return self._model.schedule.terms(reading)[1], source.constant - region.constant

    def _contested(self) -> list[int]:
        footprints = self._model.footprints
        shadow = footprints.shadow(footprints.cells(self._sides[0][1], self._level, self._unit))
        if self._second is self._first:
            return sorted([cell for cell, owner in shadow.items() if owner == SEVERAL])
        cells, owners = footprints.cells(self._sides[1][1], self._level, self._unit)
        return sorted(set(compress(cells, map(ne, map(shadow.get, cells, owners), owners))))

    def _consistency(self) -> Callable[[int, int], bool]:
        """Tells the rows whose guards plainly contradict each other, so that the prover need not."""
        first, second, (one, other) = self._first, self._second, [visit.guards for visit, _ in self._sides]
        axes_of = self._model.view.axes_of

        def columns(terms: Iterable[ScalarValue]) -> list[tuple[Column, Column]]:
            return [
                (first.column(each), second.column(each)) for each in terms if first.tells(each) and second.tells(each)
            ]

        tests = columns(self._model.schedule.opposed(one, other))
        # One unknown is not equal to two numbers.
        pairs = [
            sorted(each, key=lambda side: axes_of(side) & UNKNOWN)
            for each in equations(one.unknown)
            if each in equations(other.unknown)
        ]
        sides = [columns(each) for each in pairs if not axes_of(each[0]) & NO_AXES]

        def agree(row: int, other_row: int) -> bool:
            same = [[left[row] == right[other_row] for left, right in each] for each in sides]
            return [False, True] not in same and all(left[row] != right[other_row] for left, right in tests)

        return agree

    def _candidates(self, is_one_statement: bool) -> Iterator[tuple[int, int]]:
        first, second, level, seen = self._first, self._second, self._level, set[tuple[int, int]]()
        agree, dismissed = self._consistency(), 0
        for cell in self._contested():
            # The rows that could meet, by what they write: those that write the same never conflict.
            buckets: dict[object, dict[object, list[int]]] = {}
            for row in second.touching(cell):
                value = second.value(row, cell) if self._both_write else None
                buckets.setdefault(is_one_statement and second.rounds[row], {}).setdefault(value, []).append(row)
            for one in first.touching(cell):
                own = first.value(one, cell) if self._both_write else buckets
                for value, rows in buckets.get(is_one_statement and first.rounds[one], {}).items():
                    for other in rows if value != own else ():
                        differ = first.owners[one] >> level != second.owners[other] >> level
                        differ = differ and agree(one, other)
                        if differ and (one, other) not in seen and (first is not second or one < other):
                            seen.add((one, other))
                            yield one, other
                        dismissed += 1
                        if dismissed == _PAIRS_BEFORE_A_PROOF and self._is_impossible((), ()):
                            return
                        if dismissed > MOST_ROWS:
                            raise TooMuch(f"more than {MOST_ROWS:,} pairs of executions overlap at one access")

    def _instances(self, givens: tuple[Given, Given]) -> tuple[Instance, Instance]:
        size = self._model.view.size
        one = self._prover.instance(self._first.access.path, size, givens[0])
        shared = {} if self._level == BY_GROUP else one.shared(SAME_GROUP)
        return one, self._prover.instance(self._second.access.path, size, shared | givens[1], copy=1)

    def _both_run(self, one: Instance, other: Instance) -> ScalarValue:
        builder, group = self._analyses.builder, self._analyses.group
        condition = builder.both(one.reaches, other.reaches)
        for stop in self._skipped:
            assert stop.visit is not None
            for thread in (one, other):
                given: Given = {**thread.shared(SAME_GROUP), group.index: thread.value(group.index)}
                barrier = self._prover.instance(stop.visit.event.path, one.size, given | stop.visit.given, copy=2)
                condition = builder.both(condition, builder.negate(barrier.reaches))
        first, second = [visit for visit, _ in self._sides]
        for loop, at in first.iterations.items() if second.ways else ():
            if loop not in loops_around(second.event.path.loop):
                # The schedule ends a loop of unknown length early, so what follows it must see it end there too.
                given = {**one.shared(SAME_GROUP), group.index: one.value(group.index), **first.given, loop: at + 1}
                again = self._prover.instance(first.event.path, one.size, given, copy=2).reaches
                condition = builder.both(condition, builder.negate(again))
        # As far as their taking a branch goes, no two threads get the same from an atomic, nor two lanes from a count.
        sources = [self._analyses.sources_of([step.condition for step in each.path.steps()]) for each in (one, other)]
        for term in sources[0]:
            site = term.site if isinstance(term, Symbol) and term in sources[1] else None
            if isinstance(site, tree.Intrinsic) and one.value(term) is not other.value(term):
                differ = builder.binary("!=", one.value(term), other.value(term), term.type)
                if site.name.startswith("WavePrefix"):
                    apart = builder.binary("!=", one.value(group.wave), other.value(group.wave), UINT)
                    condition = builder.both(
                        condition, builder.either(builder.either(apart, differ), int(self._level == BY_GROUP))
                    )
                elif site.builtin.atomic:
                    condition = builder.both(condition, differ)
        return condition

    def _confirm(self, first: Execution, second: Execution) -> bool:
        ids = [group_ids(self._model, each) for each in (first, second)]
        if self._level != BY_GROUP:
            ids = [ids[0] | ids[1]] * 2
        givens = first.given | ids[0], second.given | ids[1]
        if first.thread == second.thread and self._level != BY_GROUP:
            # Coordinates stand for the threads here. Any other lane will do.
            index, view = self._analyses.group.index, self._model.view
            givens[1][index] = second.thread ^ 1 if second.thread ^ 1 < view.threads else second.thread
            if second.region.scope == 0:
                givens[0][index], givens[1][index] = givens[1][index], second.thread
        one, other = self._instances(givens)
        builder = self._analyses.builder
        ways = builder.both(first.takes_its_ways(one), second.takes_its_ways(other))
        condition = builder.both(self._both_run(one, other), ways)
        witness = self._prover.find(condition).witness
        if witness is not None:
            first.run, second.run = witness.replay(one, []), witness.replay(other, [])
            first.run.conditions = [condition] if isinstance(condition, Term) else []
        return witness is not None

    def _batch_of(self, executions: Executions, row: int) -> _Batch:
        execution = executions.execution(row)
        loops = loops_around(execution.access.path.loop)[: None if execution.access.call else -1]
        iterations = [(loop, execution.given[loop]) for loop in loops if loop in execution.given]
        wave = self._analyses.group.wave, execution.thread // self._model.view.size
        return *group_ids(self._model, execution).items(), wave, *iterations

    def _is_impossible(self, *batches: _Batch) -> bool:
        """Whether no two threads of these batches can both get there with addresses that are close."""
        builder, group = self._analyses.builder, self._analyses.group
        givens = [visit.given | dict(batch) for (visit, _), batch in zip(self._sides, batches, strict=True)]
        one, other = self._instances((givens[0], givens[1]))
        ids = (
            [group.group_id(axis) for axis in range(3)]
            if self._level == BY_GROUP
            else [group.index if self._level == BY_THREAD else group.wave]
        )
        differ: ScalarValue = int(
            any(region.coordinates or region.scope for _, region in self._sides) and self._level == BY_THREAD
        )
        for each in ids:
            differ = builder.either(differ, builder.binary("!=", one.value(each), other.value(each), UINT))
        ways = [
            each.value(way) for each, (visit, _) in zip((one, other), self._sides, strict=True) for way in visit.ways
        ]
        condition = builder.both(self._both_run(one, other), one.thread.formulas.all([differ, *ways]))
        first, second = self._first.access, self._second.access
        if (
            first.call is None
            and second.call is None
            and all(region.is_exact or isinstance(first.memory, Buffer) for _, region in self._sides)
        ):
            gap = builder.binary("-", one.value(first.start), other.value(second.start), UINT)
            shifted = builder.binary("+", gap, first.size - 1, UINT)
            if all(region.is_exact for _, region in self._sides):
                condition = builder.both(condition, builder.binary("<", shifted, first.size + second.size - 1, UINT))
        return self._prover.is_impossible(condition)
