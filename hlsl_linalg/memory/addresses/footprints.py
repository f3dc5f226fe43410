"""The bytes of a region, and who touches each.

The atoms and guards of a region fall into factors that share no axis, so each factor is enumerated by itself.
"""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from math import gcd, prod
from typing import Final

from hlsl_linalg.flow.domains.intervals import Range
from hlsl_linalg.flow.graph.tables import Column
from hlsl_linalg.flow.graph.terms import HAS_PHI, Operation, Term
from hlsl_linalg.memory.addresses.equations import Equations
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.values.axes import GROUPS, NO_AXES, THREADS, bits_of, is_call_of
from hlsl_linalg.memory.values.numbers import Numbers, modulus_of, signed
from hlsl_linalg.memory.values.view import MOST_ROWS, TooMuch, View
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE

# An owner is a number that holds a group, a wave and a lane. Shifted by one of these, it tells only so much apart.
BY_THREAD: Final = 0
BY_WAVE: Final = 26
BY_GROUP: Final = 52
_ALL_OF_THEM: Final = 1 << 25
_ROW: Final = 1 << 10
_FIRST_MAPPING: Final = 1 << 20
_MOST_TURNS: Final = 8
SEVERAL: Final = -1
Cells = tuple[Column, Column]
"""Addresses in some unit, and the owner of each."""


@struct
class Factor:
    """What some axes add to the address and to the owner, for each way along them that the guards let through."""

    offsets: Column
    owners: Column


class Footprints:
    def __init__(self, view: View) -> None:
        self.view = view
        self._factors: dict[tuple[object, ...], Factor] = {}
        self._bits: dict[tuple[object, ...], tuple[int, int]] = {}
        self._mappings: dict[object, int] = {}

    def stride(self, region: Region) -> int:
        """How many threads make one execution together."""
        return (
            1 if region.scope == SCOPE_THREAD else self.view.size if region.scope == SCOPE_WAVE else self.view.threads
        )

    def owner_axes(self, region: Region) -> int:
        return THREADS | self.view.compared | region.coordinates

    def axes(self, region: Region) -> int:
        """Those to enumerate. A loop that only goes into unknowns is as well shown by its first iteration."""
        found = self.owner_axes(region)
        for term in (*region.atoms, *region.guards):
            axes = self.view.axes_of(term)
            if not axes & NO_AXES or (term in region.atoms and _is_a_turn(term)):
                found |= axes & ~NO_AXES
        return found

    def _split(self, region: Region, more: int) -> list[tuple[int, dict[Term, int], list[Term]]]:
        along, axes_of, masks = self.axes(region), self.view.axes_of, list[int]()
        own = {term: axes_of(term) & along or THREADS for term in (*region.atoms, *region.guards)}
        for mask in [*own.values(), *bits_of(more)]:
            for other in masks[:]:
                if other & mask:
                    masks.remove(other)
                    mask |= other
            masks.append(mask)
        return [
            (
                mask,
                {atom: factor for atom, factor in region.atoms.items() if own[atom] & mask},
                [guard for guard in region.guards if own[guard] & mask],
            )
            for mask in masks
        ]

    def passing(self, table: Numbers, guards: Iterable[Term], axes: int) -> Column | None:
        """Whether each row passes the guards; None if there are none."""
        passes = None
        for guard in guards:
            if passes is not None and is_call_of(guard, "WaveIsFirstLane"):
                others = [table.rows(self.view.axes.terms[bit]) for bit in bits_of(axes & ~THREADS & ~NO_AXES)]
                waves = list(zip(table.rows(self.view.analyses.group.wave), *others, strict=True))
                firsts = {waves[row]: row for row in reversed(range(table.length)) if passes[row]}
                passes = [firsts.get(wave) == row for row, wave in enumerate(waves)]
            else:
                passes = table.rows(guard) if passes is None else list(map(operator.and_, passes, table.rows(guard)))
        return passes

    def offsets(self, table: Numbers, atoms: dict[Term, int]) -> Column:
        total: Iterable[int] | None = None
        for atom, factor in atoms.items():
            column = table.rows(atom)
            values = self.view.ranges.of(atom)
            scaled = map(operator.mul, signed(column) if values.high >= 1 << 31 else column, repeat(factor))  # type: ignore[arg-type]
            total = scaled if total is None else map(operator.add, total, scaled)
        return [0] * table.length if total is None else list(total)

    def owners(self, table: Numbers, region: Region, mask: int) -> Column:
        """The part of each row's owner that lies along some axes."""
        view, group = self.view, self.view.analyses.group
        weights: dict[Term, int] = {view.axes.terms[bit]: bit << BY_GROUP for bit in GROUPS if bit & mask}
        scale = 1 if region.scope == SCOPE_WAVE else 1 + (1 << BY_WAVE)
        for bit, weight in zip(bits_of(region.coordinates), (_ROW, 1), strict=False):
            if bit & mask:
                weights[view.axes.terms[bit]] = weight * scale
        if mask & THREADS:
            weights |= {group.wave: 1 << BY_WAVE, group.lane: 1}
        owners = self.offsets(table, weights)
        if not mask & THREADS or region.scope == SCOPE_THREAD:
            return owners
        if region.coordinates:
            matrix = view.axes.coordinates[bits_of(region.coordinates)[0]][0].call.match.owner
            shift = _FIRST_MAPPING * self._mappings.setdefault(matrix, 1 + len(self._mappings) % 31) * scale
        else:
            # Of two operations of the whole group, a read does not keep the write after it waiting.
            shift = _ALL_OF_THEM + (0 if region.scope == SCOPE_WAVE else (_ALL_OF_THEM + region.is_read) << BY_WAVE)
        return list(map(operator.add, owners, repeat(shift)))

    def _factor(
        self, region: Region, mask: int, atoms: dict[Term, int], guards: list[Term], level: int | None
    ) -> Factor:
        """Without a level, it has no owners."""
        stride = self.stride(region)
        whose = None if level is None else (level, region.scope, region.coordinates, region.is_read and stride > 1)
        key = mask, stride, whose, *atoms.items(), *guards
        if key not in self._factors:
            table, guards = self._table(mask, stride, guards)
            passes = self.passing(table, guards, mask)
            offsets, owners = self.offsets(table, atoms), list[int]()
            if level is not None:
                owners = list(map(operator.rshift, self.owners(table, region, mask), repeat(level)))
            if passes is not None:
                offsets, owners = list(compress(offsets, passes)), list(compress(owners, passes))
            if level is not None and offsets and len(set(offsets)) < len(offsets):
                offsets, owners = map(list, zip(*dict.fromkeys(zip(offsets, owners, strict=True)), strict=True))
            self._factors[key] = Factor(offsets, owners)
        return self._factors[key]

    def _table(self, mask: int, stride: int, guards: list[Term]) -> tuple[Numbers, list[Term]]:
        """The rows along some axes, less those that a guard on one axis rules out; and the other guards."""
        view = self.view
        simple = [each for each in guards if view.axes_of(each).bit_count() == 1 and isinstance(each, Operation)]
        if not simple or mask.bit_count() == 1:
            return view.grid(mask, stride), guards
        points: dict[int, Sequence[int]] = {}
        for bit in bits_of(mask):
            passes = self.passing(view.grid(bit, stride), [each for each in simple if view.axes_of(each) == bit], bit)
            points[bit] = view.along(bit, stride) if passes is None else list(compress(view.along(bit, stride), passes))
        return view.product(points, {}), [each for each in guards if each not in simple]

    def factors(self, region: Region, level: int) -> list[Factor]:
        return [self._factor(region, *each, level) for each in self._split(region, self.owner_axes(region))]

    def unit(self, regions: list[Region]) -> int:
        """The most bytes that every execution of some regions touches all of, or none of."""
        unit = 0
        for region in regions:
            steps = [factor * self._multiple(atom) for atom, factor in region.atoms.items()]
            unit = gcd(
                unit, region.constant, region.pitch, *steps, *[each for piece in region.pieces for each in piece]
            )
        return unit

    def _multiple(self, atom: Term) -> int:
        return 1 if self.view.axes_of(atom) & NO_AXES else gcd(self.view.ranges.of(atom).multiple, 1 << 32)

    def shape(self, region: Region, unit: int) -> list[int]:
        """What one execution touches, from its start on."""
        line = [at for start, size in region.pieces for at in range(start // unit, (start + size) // unit)]
        return [at + index * (region.pitch // unit) for index in range(region.lines) for at in line]

    def cells(self, region: Region, level: int, unit: int) -> Cells:
        shape = self.shape(region, unit)
        factors = [Factor([at // unit for at in each.offsets], each.owners) for each in self.factors(region, level)]
        factors.append(Factor([at + region.constant // unit for at in shape], [0] * len(shape)))
        factors.sort(key=lambda each: len(each.offsets))
        cells, owners = factors[-1].offsets, factors[-1].owners
        for factor in factors[:-1]:
            if len(cells) * len(factor.offsets) > 4 * MOST_ROWS:
                raise TooMuch(f"one of its accesses touches more than {4 * MOST_ROWS:,} places")
            cells, owners = _sums(cells, factor.offsets), _sums(owners, factor.owners)
        return cells, owners

    def shadow(self, cells: Cells) -> dict[int, int]:
        """The owner of each cell, or `SEVERAL`."""
        shadow = dict(zip(*cells, strict=True))
        if len(shadow) < len(cells[0]):
            shadow.update(
                zip(compress(cells[0], map(operator.ne, map(shadow.get, cells[0]), cells[1])), repeat(SEVERAL))
            )
        return shadow

    def bits(self, region: Region) -> tuple[int, int]:
        """The bytes of an exact region: the address of the first, and a bit for each from there on."""
        key = *region.atoms.items(), region.guards, region.pieces, region.pitch, region.lines, self.stride(region)
        if key not in self._bits:
            self._bits[key] = self._compute_bits(region)
        start, bits = self._bits[key]
        return start + region.constant, bits

    def _compute_bits(self, region: Region) -> tuple[int, int]:
        start, bits = 0, 1
        runs = [(region.pitch, region.lines)]
        for mask, atoms, guards in self._split(region, 0):
            if not guards and self._are_independent(atoms, mask, self.stride(region)):
                for atom, factor in atoms.items():
                    values = self.view.ranges.of(atom)
                    start += factor * values.low
                    runs.append((factor * values.step, _count(values)))
                continue
            offsets = set(self._factor(region, mask, atoms, guards, None).offsets)
            if not offsets:
                return 0, 0
            low = min(offsets)
            start, bits = start + low, _sum_of_sets(bits, offsets, low)
        total = 0
        for offset, size in region.pieces:
            total |= repeated(bits, 1, size) << offset
        # From the finest on, the runs of most accesses join up.
        for step, count in sorted(runs):
            start, total = start + min(step * (count - 1), 0), repeated(total, abs(step), count)
        return start, total

    def _are_independent(self, atoms: dict[Term, int], mask: int, stride: int) -> bool:
        """Whether some atoms take every combination of the values in their ranges: they tell that many ways apart."""
        view = self.view
        if len(atoms) == 1 and view.axes.terms.get(mask) in atoms and (mask != THREADS or stride == 1):
            return view.count(mask) <= 1 << 31
        told = Equations(view, (view.ranges, view.ranges)).told_by([*atoms])
        ways = prod([view.count(bit) for bit in bits_of(mask & ~THREADS) if view.axes.terms[bit] in told])
        if stride == 1 and view.analyses.group.index in told:
            ways *= view.threads
        elif columns := [view.grid(THREADS, stride).rows(each) for each in told if view.axes_of(each) == THREADS]:
            ways *= len(set(zip(*columns, strict=True)))
        ranges = [view.ranges.of(each) for each in atoms]
        return ways == prod(map(_count, ranges)) and all(each.high < 1 << 31 for each in ranges)


def _count(values: Range) -> int:
    return (values.high - values.low) // (values.step or 1) + 1


def _is_a_turn(atom: Term) -> bool:
    """Whether it is a remainder such as `(first + k) % 2`, which comes back to a value whatever `first` is."""
    return 0 < modulus_of(atom) <= _MOST_TURNS and not atom.flags & HAS_PHI


def repeated(bits: int, step: int, count: int) -> int:
    """A set, and its copies at `count` steps in all."""
    if step * count > MOST_ROWS * 8:
        raise TooMuch("one of its accesses reaches far beyond groupshared memory")
    if count and step <= bits.bit_length() == bits.bit_count():
        return (1 << bits.bit_length() + step * (count - 1)) - 1
    done = 1
    while done < count:
        more = min(done, count - done)
        bits, done = bits | bits << more * step, done + more
    return bits


def _sum_of_sets(bits: int, offsets: set[int], low: int) -> int:
    span = max(offsets) - low
    if span > MOST_ROWS * 8:
        raise TooMuch("one of its accesses reaches far beyond groupshared memory")
    step = span // (len(offsets) - 1) if span else 1
    if offsets.issuperset(range(low, low + span + 1, step)) and step * (len(offsets) - 1) == span:
        return repeated(bits, step, len(offsets))
    if bits == 1:
        digits = bytearray(b"0" * (span + 1))
        deque(map(digits.__setitem__, map((low + span).__sub__, offsets), repeat(ord("1"))), maxlen=0)
        return int(digits, 2)
    total = 0
    for offset in offsets:
        total |= bits << offset - low
    return total


def _sums(many: Column, few: Column) -> Column:
    sums: Column = []
    for each in few:
        sums += map(operator.add, many, repeat(each)) if each else many
    return sums
