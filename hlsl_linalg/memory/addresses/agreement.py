"""Proves, without enumerating, that two executions which touch one byte are the same thread's, wave's or group's."""

from collections.abc import Iterable
from itertools import compress
from operator import or_
from typing import Final

from hlsl_linalg.flow.graph.terms import Term
from hlsl_linalg.memory.addresses.equations import Equations
from hlsl_linalg.memory.addresses.footprints import Footprints
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.values import branches
from hlsl_linalg.memory.values.axes import THREADS, UNKNOWN
from hlsl_linalg.spec.types import SCOPE_WAVE

SAME_WAVE: Final = UNKNOWN
"""Stands among the axes of a result, where the bit has no other use."""
APART: Final = -1
"""Two that never overlap agree along every axis."""


class Agreement:
    def __init__(self, footprints: Footprints) -> None:
        self._view = footprints.view
        self._footprints = footprints
        self._known: dict[tuple[int, ...], int] = {}
        self._told: dict[tuple[object, ...], int] = {}

    def of(self, one: Region, other: Region) -> int:
        """The axes along which two executions agree if they overlap. With `THREADS`, they have one owner."""
        key = one.relation_to(other)
        if key not in self._known:
            self._known[key] = self.given(one, other, self._equations(), {*one.guards} & {*other.guards})
        return self._known[key]

    def given(self, one: Region, other: Region, equations: Equations, tests: Iterable[Term]) -> int:
        """The same, for what some equations know of the two, which both pass the `tests`."""
        if not equations.may_overlap(one, other):
            return APART
        terms, axes, agreed = equations.equal, self._view.axes, 0
        for term in terms:
            if axes.terms.get(bit := axes.of(term)) is term:
                agreed |= bit
        # Work that is handed out by a test, as in `if (job % 4 == wave)`, goes to one owner for each job.
        known = agreed & ~THREADS | equations.shared
        for sides in branches.equations(tests):
            for owner, job in (sides, sides[::-1]):
                if isinstance(owner, Term) and axes.of(owner) == THREADS and not self._view.axes_of(job) & ~known:
                    terms.add(owner)
        threads = self._threads(one, other, terms)
        if one.scope != other.scope or one.coordinates != other.coordinates or one.coordinates & ~agreed:
            threads &= SAME_WAVE if max(one.scope, other.scope) <= SCOPE_WAVE else 0
        return agreed & ~THREADS | threads

    def tells_atoms(self, region: Region) -> bool:
        """Whether the address of any of its bytes tells the value of each atom."""
        equations = self._equations()
        return equations.may_overlap(region, region) and equations.equal.issuperset(region.atoms)

    def _equations(self) -> Equations:
        return Equations(self._view, (self._view.ranges, self._view.ranges))

    def _threads(self, one: Region, other: Region, terms: set[Term]) -> int:
        """Whether the terms tell the thread, or at least the wave."""
        view, group = self._view, self._view.analyses.group
        if group.index in terms or (group.wave in terms and group.lane in terms):
            return THREADS | SAME_WAVE
        if max(one.scope, other.scope) > SCOPE_WAVE:
            return THREADS | SAME_WAVE if one.coordinates or one.is_read == other.is_read else 0
        stride = min(self._footprints.stride(one), self._footprints.stride(other))
        if stride > 1 and (group.wave in terms or view.waves == 1):
            return THREADS | SAME_WAVE
        told, *guards = [
            frozenset([each for each in among if view.axes_of(each) == THREADS])
            for among in (terms, one.guards, other.guards)
        ]
        key = stride, told, *guards
        if key not in self._told:
            table = view.grid(THREADS, stride)
            keys, waves = list(zip(table.rows(0), *map(table.rows, told), strict=True)), table.rows(group.wave)
            passes, others = [
                self._footprints.passing(table, [each for each in region.guards if each in own], THREADS)
                for region, own in zip((one, other), guards, strict=True)
            ]
            if passes is not None and others is not None:
                passes = list(map(or_, passes, others))
                keys, waves = list(compress(keys, passes)), list(compress(waves, passes))
            different = len(set(keys))
            if different == len(keys):
                self._told[key] = THREADS | SAME_WAVE
            else:
                self._told[key] = SAME_WAVE if different == len(set(zip(keys, waves, strict=True))) else 0
        return self._told[key]
