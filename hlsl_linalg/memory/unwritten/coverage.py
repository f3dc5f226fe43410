"""Finds the reads of groupshared bytes that no write can have reached."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import Barrier, Event, MemoryAccess
from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import GROUP, ScalarValue, Term, without_negation
from hlsl_linalg.ir import tree
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.kernel import Kernel, Model
from hlsl_linalg.memory.order.nests import Nest, nest_of
from hlsl_linalg.memory.order.schedule import Turn, Visit, is_blameless
from hlsl_linalg.memory.unwritten.byte_sets import ByteSets
from hlsl_linalg.memory.values.axes import THREADS
from hlsl_linalg.memory.values.view import TooMuch
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_THREAD, UINT

if TYPE_CHECKING:
    from hlsl_linalg.memory.executions import Execution
    from hlsl_linalg.memory.unwritten.liveness import Liveness


@struct
class Gap:
    read: Execution
    missing: int
    """The bytes that it takes and that nothing has written; 0 if there is no telling where it reads."""
    written: int
    size: int
    """Of the variable."""


class Coverage:
    """Of one groupshared variable."""

    def __init__(self, kernel: Kernel, accesses: list[MemoryAccess], size: int, excused: set[Event]) -> None:
        """The `excused` reads race with a write, which may come first."""
        self._kernel = kernel
        self._accesses = accesses
        self._size = size
        self._faulty = set[Event](accesses).difference(kernel.placeable(accesses))
        self._settled = excused | self._faulty
        self._found: list[Gap] = []
        self._liveness: dict[Model, Liveness] = {}
        self._written: dict[frozenset[ScalarValue], int] = {}
        """By the ways that they take at branches which another access takes the other way."""

    def find(self) -> list[Gap]:
        is_known = all(map(self._kernel.is_known, self._accesses))
        if not is_known and any(_reads(each) and each not in self._settled for each in self._accesses):
            own = set[Event](self._accesses)
            events = self._kernel.facts.events
            nest = nest_of([each for each in events if each in own or (type(each) is Barrier and each.is_unseen)])
            for model in self._kernel.within_groups(self._accesses):
                self._model, self._bytes, self._written = model, ByteSets(model, self._size), {}
                self._sweep(nest)
        return self._found

    @cached_property
    def _contested(self) -> set[ScalarValue]:
        """Both ways of each branch at which one access takes one, and another the other."""
        analyses = self._kernel.facts.analyses
        taken = {way for each in self._accesses for way in self._kernel.outline.ways_to(each.path)}
        tests = [test for test, holds in map(without_negation, taken) if not holds and test in taken]
        ways = [*tests, *map(analyses.builder.negate, tests)]
        return {each for each in ways if analyses.level(each, None, GROUP) == GROUP}

    def _sides(self, access: Event) -> frozenset[ScalarValue]:
        ways = self._kernel.outline.ways_to(access.path)
        return ways and ways & self._contested

    def _written_before(self, access: Event) -> int:
        opposite, total = set(map(self._kernel.facts.analyses.builder.negate, self._sides(access))), 0
        for ways, bits in self._written.items():
            total |= bits if opposite.isdisjoint(ways) else 0
        return total

    def _write(self, visit: Visit) -> None:
        ways = self._sides(visit.event)
        bits = self._bytes.all if visit.event in self._faulty else self._bytes.at_most(visit)
        self._written[ways] = self._written.get(ways, 0) | bits

    def _sweep(self, nest: Nest) -> None:
        schedule = self._model.schedule
        for step in schedule.run(nest, self._has_order):
            if isinstance(step, Turn):
                loop = step.nest.loop
                if step.is_last and loop is not None and schedule.iterations.is_cut_short(step.nest):
                    frame = self._model.view.stepper.all_iterations(step.frame, loop)
                    for visit in schedule.walk(step.nest, frame, step.stepped, None):
                        if (
                            isinstance(visit, Visit)
                            and isinstance(visit.event, MemoryAccess)
                            and visit.event.kind != "read"
                        ):
                            self._write(visit)
                continue
            if not isinstance(step.event, MemoryAccess):
                return
            if _reads(step.event) and step.event not in self._settled and self._lacking(step):
                self._examine(step)
            if step.event.kind != "read":
                self._write(step)
                if self._written.get(frozenset()) == self._bytes.all:
                    return

    def _has_order(self, nest: Nest, frame: Frame, stepped: int) -> bool:
        """Whether a read in a loop may depend on what the same loop writes."""
        accesses = [each for each in nest.events if isinstance(each, MemoryAccess)]
        if all(each.kind == "read" for each in accesses) or not any(map(_reads, accesses)):
            return False
        assert nest.loop is not None
        schedule = self._model.schedule
        if schedule.iterations.is_steady(nest):
            return False
        visits = schedule.walk(nest, self._model.view.stepper.all_iterations(frame, nest.loop), stepped, None)
        return any(
            isinstance(each, Visit)
            and isinstance(each.event, MemoryAccess)
            and _reads(each.event)
            and self._may_lack(each)
            for each in visits
        )

    def _may_lack(self, visit: Visit) -> bool:
        written = self._written_before(visit.event)
        return not written or bool(self._bytes.at_most(visit) & ~written)

    def _taken(self, visit: Visit) -> Region | None:
        """What a read takes for certain, if it is reached. None where unknowns decide that."""
        view, region = self._model.view, self._model.regions.of(visit)
        if region is None or not region.is_exact:
            return None
        open_axes = view.open_axes(visit.event.path.loop) & view.axes.of_all(region.atoms)
        if not open_axes:
            return region
        if any(
            view.axes_of(each) & open_axes and view.axes_of(each) & THREADS and region.scope == SCOPE_THREAD
            for each in visit.guards.unknown
        ):
            return None
        counters = [term for bit, term in view.axes.terms.items() if bit & open_axes]
        firsts = [view.analyses.builder.binary("==", each, 0, UINT) for each in counters]
        return self._model.regions.intern(
            replace(region, guards=(*region.guards, *[each for each in firsts if isinstance(each, Term)]))
        )

    def _lacking(self, visit: Visit) -> int:
        if is_blameless(visit.guards) or self._model.regions.of(visit) is None:
            return 0
        written, region = self._written_before(visit.event), self._taken(visit)
        if region is not None:
            doubtful = self._bytes.hull(region) & ~written
            try:
                return doubtful and self._bytes.exactly(region) & ~written
            except TooMuch:
                # A sample of its executions may still show the fault.
                return doubtful
        possible = self._bytes.at_most(visit)
        return 0 if possible & written else possible

    def _examine(self, visit: Visit) -> None:
        # Imported here, as most kernels write all that they read.
        from hlsl_linalg.memory.unwritten.garbage import Garbage
        from hlsl_linalg.memory.unwritten.liveness import Liveness

        if self._model not in self._liveness:
            self._liveness[self._model] = Liveness(self._kernel, self._model)
        written = self._written_before(visit.event)
        found = Garbage(self._kernel, self._model, visit, self._bytes.all & ~written, self._liveness[self._model]).find(
            self._taken
        )
        if found is not None:
            self._found.append(Gap(*found, written, self._size))
            self._settled.add(visit.event)


def _reads(access: MemoryAccess) -> bool:
    """An atomic `and` that gives nothing back is taken to clear a bit-field."""
    node = access.node
    assigns = isinstance(node, tree.Intrinsic) and (
        node.builtin.atomic == "exchange" or (node.builtin.atomic == "and" and not node.outputs)
    )
    return access.kind == "read" or (access.kind == "atomic" and not assigns)
