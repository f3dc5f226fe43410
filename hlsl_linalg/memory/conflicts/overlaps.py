"""Tells which regions may have a byte in common that different owners touch."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, combinations_with_replacement, product
from math import gcd, inf
from typing import Final

from hlsl_linalg.memory.addresses.agreement import SAME_WAVE
from hlsl_linalg.memory.addresses.footprints import BY_GROUP, BY_THREAD, BY_WAVE, SEVERAL, Factor
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.values.axes import THREADS

_MOST_PAIRED: Final = 4
"""More regions than this are first tested all at once, which takes linear time."""
_MOST_PROVED: Final = 16
"""Up to this many, the equations of all pairs are quicker than that, if they suffice."""
_AGREED: Final = {BY_THREAD: THREADS, BY_WAVE: SAME_WAVE, BY_GROUP: 0}


class Overlaps:
    def __init__(self, model: Model, is_groupshared: bool) -> None:
        self._model = model
        self._footprints = model.footprints
        self._bounds_of = model.regions.bounds_of
        self._is_groupshared = is_groupshared
        self._known: dict[tuple[int, ...], bool] = {}

    def pairs(self, regions: list[Region], level: int) -> Iterator[tuple[Region, Region]]:
        """Those that lie close enough, and of which one writes. A region is paired with itself too."""
        cluster: list[Region] = []
        end = -inf
        for region in sorted(regions, key=lambda each: self._bounds_of(each)[0]):
            low, high = self._bounds_of(region)
            if low >= end and cluster:
                yield from self._pairs_in(cluster, level)
                cluster = []
            cluster.append(region)
            end = max(end, high)
        yield from self._pairs_in(cluster, level)

    def _pairs_in(self, cluster: list[Region], level: int) -> Iterator[tuple[Region, Region]]:
        writes, reads = [each for each in cluster if not each.is_read], [each for each in cluster if each.is_read]
        if not writes:
            return
        if len(cluster) > _MOST_PAIRED:
            close = self._close_pairs(writes, reads)
            is_proved = len(cluster) <= _MOST_PROVED and all(self.is_one_owners(*pair, level) for pair in close)
            if is_proved or self._is_exclusive(writes, reads, level):
                return
        yield from self._close_pairs(writes, reads)

    def _close_pairs(self, writes: list[Region], reads: list[Region]) -> Iterator[tuple[Region, Region]]:
        for one, other in chain(combinations_with_replacement(writes, 2), product(writes, reads)):
            (low, high), (other_low, other_high) = self._bounds_of(one), self._bounds_of(other)
            if low < other_high and other_low < high:
                yield one, other

    def _is_exclusive(self, writes: list[Region], reads: list[Region], level: int) -> bool:
        """Whether each byte that is written has one owner."""
        footprints, shadow = self._footprints, dict[int, int]()
        unit = footprints.unit(writes + reads)
        for region in writes + reads:
            cells, owners = footprints.cells(region, level, unit)
            if list(map(shadow.setdefault if not region.is_read else shadow.get, cells, owners)) != owners:
                return False
        return True

    def is_one_owners(self, one: Region, other: Region, level: int) -> bool:
        """Whether the form of their addresses proves it."""
        needed = self._model.view.compared | _AGREED[level]
        return not needed & ~self._model.agreement.of(one, other)

    def meet(self, one: Region, other: Region, level: int) -> bool:
        key = *one.relation_to(other), level
        if key not in self._known:
            other = one if key[:3] == one.relation_to(one) else other
            self._known[key] = not self.is_one_owners(one, other, level) and self._meet(one, other, level)
        return self._known[key]

    def _meet(self, one: Region, other: Region, level: int) -> bool:
        footprints = self._footprints
        if self._is_groupshared and one is not other and one.is_exact and other.is_exact:
            (start, bits), (other_start, other_bits) = sorted([footprints.bits(one), footprints.bits(other)])
            if not bits >> other_start - start & other_bits:
                return False
        if one is other:
            factors = footprints.factors(one, level)
            if not all(each.offsets for each in factors):
                return False
            if _are_digits(one, factors) or self._model.agreement.tells_atoms(one):
                return any(len({*each.offsets}) < len(each.offsets) for each in factors)
        unit = footprints.unit([one, other])
        shadow = footprints.shadow(footprints.cells(one, level, unit))
        if one is other:
            return SEVERAL in shadow.values()
        cells, owners = footprints.cells(other, level, unit)
        return list(map(shadow.get, cells, owners)) != owners


def _are_digits(region: Region, factors: list[Factor]) -> bool:
    """Whether each factor steps further than the finer ones reach together, so that a byte tells what each adds."""
    columns = [each.offsets for each in factors] + [[line * region.pitch for line in range(region.lines)]]
    reach = region.width - 1
    for step, span in sorted([(gcd(*[at - each[0] for at in each]), max(each) - min(each)) for each in columns]):
        if span and step <= reach:
            return False
        reach += span
    return True
