"""Follows what a read takes from unwritten memory, to see whether it can reach anything."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, MemoryAccess
from hlsl_linalg.flow.footprint import ROW_MAJOR
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Term, loops_around
from hlsl_linalg.memory.addresses.footprints import repeated
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.conflicts.collisions import group_ids
from hlsl_linalg.memory.executions import Execution, Executions
from hlsl_linalg.memory.kernel import Kernel, Model
from hlsl_linalg.memory.order.schedule import Visit
from hlsl_linalg.memory.unwritten.byte_sets import ByteSets
from hlsl_linalg.memory.unwritten.liveness import Liveness, gives_back, ways_of
from hlsl_linalg.memory.unwritten.uses import Uses
from hlsl_linalg.memory.values.axes import ANY_GROUP, NO_AXES
from hlsl_linalg.memory.values.view import TOO_MANY_ROWS, TooMuch
from hlsl_linalg.prove.prover import Given
from hlsl_linalg.prove.questions import prover_of
from hlsl_linalg.spec.types import UINT, USE_A, USE_B, Matrix

_MOST_TRIES: Final = 1024
_Lines = tuple[frozenset[int], frozenset[int]]
"""The rows and the columns of a matrix that hold garbage where they cross."""


class Garbage:
    def __init__(self, kernel: Kernel, model: Model, visit: Visit, unwritten: int, liveness: Liveness) -> None:
        assert isinstance(visit.event, MemoryAccess)
        self._kernel, self._model, self._visit, self._unwritten = kernel, model, visit, unwritten
        self._access, self._facts = visit.event, kernel.facts
        self._analyses, self._liveness = kernel.facts.analyses, liveness
        self._prover = prover_of(self._analyses)

    def find(self, taken: Callable[[Visit], Region | None]) -> tuple[Execution, int] | None:
        """An execution whose garbage matters, and the bytes of that."""
        for visit, copy in ways_of(self._kernel, self._model, self._visit):
            whole, region = self._model.regions.of(visit), taken(visit)
            if whole is None:
                continue
            candidates = self._candidates(visit, region or whole, copy, region is not None)
            for tries, (execution, missing) in enumerate(islice(candidates, _MOST_TRIES)):
                if tries == 1 and self._is_unreachable(visit):
                    break
                given = self._first_iterations() | execution.given | group_ids(self._model, execution)
                instance = self._prover.instance(visit.event.path, self._kernel.size, given)
                condition = self._analyses.builder.both(instance.reaches, execution.takes_its_ways(instance))
                witness = self._prover.find(condition).witness
                if witness is not None:
                    execution.access, execution.run = self._access, witness.replay(instance, [self._access.start])
                    execution.run.conditions = [condition] if isinstance(condition, Term) else []
                    return execution, missing
            else:
                if next(candidates, None) is not None:
                    raise TooMuch(f"more than {_MOST_TRIES:,} threads and iterations may read unwritten memory")
        return None

    def _first_iterations(self) -> Given:
        """A loop that writes the same bytes each time is not stepped through, but its later reads find them written."""
        accesses = self._kernel.memories[self._access.memory]
        later = [each for each in accesses[accesses.index(self._access) + 1 :] if each.kind != "read"]
        writing = {loop for each in later for loop in loops_around(each.path.loop)}
        return {loop: 0 for loop in loops_around(self._access.path.loop) if loop in writing}

    def _is_unreachable(self, visit: Visit) -> bool:
        instance = self._prover.instance(visit.event.path, self._kernel.size, self._first_iterations() | visit.given)
        ways = instance.thread.formulas.all([instance.reaches, *map(instance.value, visit.ways)])
        return self._prover.find(ways).witness is None

    def _candidates(
        self, visit: Visit, region: Region, copy: MemoryAccess | None, is_exact: bool
    ) -> Iterator[tuple[Execution, int]]:
        view = self._model.view
        is_beside = copy is not None and copy.path.loop is self._access.path.loop
        target = self._model.schedule.value(copy.start, visit.frame, visit.stepped) if copy and is_beside else None
        is_placed = target is not None and not view.axes_of(target) & (NO_AXES | view.axes.coordinate_axes)
        wanted = self._read_later(copy) if copy else -1
        if copy and wanted:
            wanted &= self._liveness.after(copy)
        if not wanted:
            return
        more = view.axes_of(target or 0) & ~(visit.stepped | ANY_GROUP) if is_placed else 0
        executions = Executions(self._model, visit, region, 1, more=more)
        targets = executions.column(target or 0) if is_placed else None
        shape = sum([((1 << size) - 1) << at for at, size in region.pieces])
        shape = repeated(shape, region.pitch, region.lines) if is_exact and region.pitch > 0 else shape
        for row, start in executions.rows():
            missing = shape << start & self._unwritten if is_exact and 0 <= start < self._unwritten.bit_length() else 0
            if missing or not is_exact:
                if copy and targets and not wanted >> targets[row] & (1 << copy.size) - 1:
                    continue
                if copy is self._access and is_exact and not missing & wanted:
                    continue
                call = self._access.call
                if (
                    call
                    and is_exact
                    and self._access.kind == "read"
                    and not self._matters(call.result, self._lines(call, region, missing >> start), set())
                ):
                    continue
                yield executions.execution(row), missing
        if not executions.is_complete:
            raise TooMuch(TOO_MANY_ROWS)

    def _read_later(self, write: MemoryAccess) -> int:
        """The bytes of its variable that another read may take after a write."""
        accesses, total = self._kernel.memories[write.memory], 0
        sets = ByteSets(self._model, self._kernel.size_of(write.variable))
        for at, access in enumerate(accesses):
            is_later = at > accesses.index(write) or (
                access.path.loop is not None
                and write.path.loop is not None
                and _outermost(access.path) is _outermost(write.path)
            )
            visit = self._model.schedule.in_all_iterations(access)
            if gives_back(access) and access is not self._access and is_later and visit is not None:
                total |= sets.at_most(visit)
        return total

    def _lines(self, call: CallFacts, region: Region, missing: int) -> _Lines:
        access = call.call.match.access
        assert access is not None and access.matrix is not None
        layout, stride = [self._analyses.simplify(call.arguments[role]) for role in ("layout", "stride")]
        rows, columns, size = access.matrix.rows, access.matrix.columns, access.element_bytes
        if isinstance(layout, Term) or isinstance(stride, Term):
            return frozenset(range(rows)), frozenset(range(columns))
        count, length = (rows, columns) if layout == ROW_MAJOR else (columns, rows)
        lines = [missing >> line * int(stride) * access.unit_bytes & (1 << length * size) - 1 for line in range(count)]
        along = frozenset([at for at in range(length) if any(line >> at * size & (1 << size) - 1 for line in lines)])
        across = frozenset([at for at, line in enumerate(lines) if line])
        return (across, along) if layout == ROW_MAJOR else (along, across)

    def _matters(self, matrix: object, lines: _Lines, seen: set[object]) -> bool:
        """Whether the garbage in a matrix reaches a buffer, or an ordinary value that is used."""
        if (matrix, lines) in seen:
            return False
        seen.add((matrix, lines))
        sources = self._analyses.origins.sources
        users = [
            (call, each.expression.type)
            for call in self._facts.calls
            for each in call.matrices
            if call.is_trusted and matrix in sources(each.value)
        ]
        if any(call.call.match.name == "Set" and self._may_mask(call) for call, _ in users):
            return False
        for call, type in users:
            name, made = (
                call.call.match.name,
                call.call.match.owner if call.call.match.mutates_owner else call.call.type,
            )
            if call.call.match.access is not None:
                if call.shared is None or self._is_stored_and_read(call, lines):
                    return True
            elif name == "Get":
                if self._is_got(call, lines):
                    return True
            elif name != "Set" and isinstance(made, Matrix) and isinstance(type, Matrix):
                rows, columns = lines
                if name.startswith("Multiply") and type.use in (USE_A, USE_B):
                    rows, columns = (
                        (rows, frozenset(range(made.columns)))
                        if type.use == USE_A
                        else (frozenset(range(made.rows)), columns)
                    )
                elif any(
                    each.name == "transpose" and each.constant
                    for dxil in call.call.match.calls
                    for each in dxil.operands
                ):
                    rows, columns = columns, rows
                results = [call.result] if call.result else []
                results += sources(call.matrices[0].value) if call.call.match.mutates_owner else []
                if any(self._matters(each, (rows, columns), seen) for each in results):
                    return True
        return False

    def _may_mask(self, call: CallFacts) -> bool:
        """Whether a `Set` goes by the coordinates, as one does that clears what lies beyond an edge."""
        axes, simplify = self._model.view.axes, self._analyses.simplify
        tests = [step.condition for step in call.path.steps()] + [getattr(each, "condition", 0) for each in call.data]
        return any(axes.of(simplify(each)) & axes.coordinate_axes for each in tests)

    def _is_stored_and_read(self, call: CallFacts, lines: _Lines) -> bool:
        access, store = call.call.match.access, call.shared
        assert access is not None and store is not None
        visit = self._model.schedule.in_all_iterations(store)
        region = None if visit is None else self._model.regions.of(visit)
        layout, stride = [self._analyses.simplify(call.arguments[role]) for role in ("layout", "stride")]
        if region is None or not region.is_exact or isinstance(layout, Term) or isinstance(stride, Term):
            return visit is not None and self._read_later(store) != 0
        across, along = lines if layout == ROW_MAJOR else lines[::-1]
        size, pitch = access.element_bytes, int(stride) * access.unit_bytes
        pieces = tuple([(line * pitch + at * size, size) for line in sorted(across) for at in sorted(along)])
        sets = ByteSets(self._model, self._kernel.size_of(store.variable))
        return bool(sets.exactly(replace(region, pieces=pieces, pitch=0, lines=1)) & self._read_later(store))

    def _is_got(self, call: CallFacts, lines: _Lines) -> bool:
        builder, loop = self._analyses.builder, call.path.loop
        ends = Uses(self._facts, call.path).ends(call.result) if isinstance(call.result, Term) else {}
        condition: ScalarValue = 0
        for each in ends.values():
            condition = builder.either(condition, each)
        coordinates = self._model.view.axes.element_loops.get(loop, ()) if loop else ()
        for coordinate, values in zip(coordinates, lines, strict=False):
            among: ScalarValue = 0
            for value in sorted(values):
                among = builder.either(among, builder.binary("==", coordinate, value, UINT))
            condition = builder.both(condition, among)
        instance = self._prover.instance(PathCondition(call.path, condition, None, True), self._kernel.size)
        return self._prover.find(instance.reaches).witness is not None


def _outermost(path: PathCondition) -> object:
    return next(step.loop for step in path.steps() if step.loop is not None)
