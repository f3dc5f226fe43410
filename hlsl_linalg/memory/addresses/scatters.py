"""Where an access to groupshared memory lies if unknowns go into its address."""

from dataclasses import replace
from functools import cached_property, reduce
from math import gcd

from hlsl_linalg.flow.domains.intervals import Range, join
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.facts import MemoryAccess
from hlsl_linalg.flow.graph.terms import Term
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.order.schedule import Visit
from hlsl_linalg.memory.values.axes import NO_AXES, OWN_DATA, THREADS
from hlsl_linalg.memory.values.numbers import known_part


class Scatters:
    def __init__(self, model: Model, accesses: list[MemoryAccess], size: int) -> None:
        """`accesses` are all those to one variable, which has `size` bytes."""
        self._model, self._accesses, self._size = model, accesses, size

    def without_unknowns(self, region: Region, visits: list[Visit]) -> Region | None:
        """With 0 for what the threads share, and for an index that each reads, any value that the visits allow.

        None if an unknown decides how the threads' addresses lie to each other.
        """
        view, regions, atoms = self._model.view, self._model.regions, {}
        constant, step, reach, is_bounded = known_part(region.constant), 0, 0, True
        for atom, factor in region.atoms.items():
            axes = view.axes_of(atom)
            if axes & OWN_DATA and factor == known_part(factor) and factor > 0:
                guarded = [self._where(view.analyses.ranges, each.guards.unknown) for each in visits]
                is_bounded &= all(factor * each.of(atom).high < self._size for each in guarded)
                values = reduce(join, map(self._as_subscript, [atom] * len(visits), visits, guarded))
                constant += factor * max(values.low, 0)
                step, reach = gcd(step, factor * values.step), reach + factor * (values.high - max(values.low, 0))
            elif axes & THREADS and (axes & NO_AXES or factor != known_part(factor)):
                return None
            elif not axes & NO_AXES and known_part(factor):
                atoms[atom] = known_part(factor)
        pitch, lines = (region.pitch, region.lines) if region.pitch == known_part(region.pitch) else (0, 1)
        plain = regions.intern(replace(region, constant=constant, atoms=atoms, pitch=pitch, lines=lines))
        end = regions.bounds_of(plain)[1]
        if not step or lines > 1 or end >= self._size:
            return plain
        limit = self._size if is_bounded or end > self._tail else self._tail
        return regions.intern(replace(plain, pitch=step, lines=min(reach, limit - int(end)) // step + 1))

    def _where(self, ranges: Ranges, conditions: tuple[Term, ...]) -> Ranges:
        for condition in conditions:
            ranges = ranges.assuming(condition) or ranges
        return ranges

    def _as_subscript(self, atom: Term, visit: Visit, ranges: Ranges) -> Range:
        """No index leaves the row or the member that it is an index of."""
        assert isinstance(visit.event, MemoryAccess)
        builder = self._model.view.analyses.builder
        for subscript in visit.event.subscripts:
            index = self._model.schedule.value(subscript.index, visit.frame, visit.stepped)
            if isinstance(index, Term):
                ranges = ranges.assuming(builder.binary("<", index, subscript.length, index.type)) or ranges
        return ranges.of(atom)

    @cached_property
    def _tail(self) -> int:
        """Where the end of the variable starts to have accesses of its own, as a counter behind a table has.

        An index without a bound is taken to keep out of that. It is the smaller part, or else it is the table.
        """
        schedule, regions, start = self._model.schedule, self._model.regions, self._size
        visits = [visit for visit in map(schedule.in_all_iterations, self._accesses) if visit is not None]
        bounds = [regions.bounds_of(each) for each in regions.of_each(visits) if each.is_exact]
        for low, high in sorted(bounds, reverse=True):
            if self._size / 2 < low < start <= high:
                start = int(low)
        return start
