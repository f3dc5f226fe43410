"""Proves, without enumerating, that two executions which touch one byte are the same thread's, wave's or group's.

Most addresses are numbers in a mixed radix: each atom steps further than all the smaller ones can reach together. Then
a byte's address tells the value of each atom, and the atoms tell the ids.
"""

from itertools import compress
from typing import Final

from hlsl_linalg.flow.graph.terms import Operation, Term
from hlsl_linalg.memory.addresses.footprints import Footprints
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.values.axes import NO_AXES, THREADS, UNKNOWN
from hlsl_linalg.spec.types import SCOPE_WAVE

SAME_WAVE: Final = UNKNOWN
"""Stands among the axes of a result, where the bit has no other use."""
_Side = tuple[int, int, dict[Term, int], int, int]
"""The first and the last byte that are left if all atoms are 0; the atoms; a pitch; and a number of lines."""


class Agreement:
    def __init__(self, footprints: Footprints) -> None:
        self._view = footprints.view
        self._footprints = footprints
        self._known: dict[tuple[Region, Region], int] = {}

    def of(self, one: Region, other: Region) -> int:
        """The axes along which two executions agree if they overlap. With `THREADS`, they have one owner."""
        if (one, other) not in self._known:
            terms = self._implied(self._equal_atoms(_side(one), _side(other)))
            axes = self._view.axes
            agreed = sum({bit for bit in map(axes.of, terms) if axes.terms.get(bit) in terms})
            threads = self._threads(one, other, terms)
            if one.scope != other.scope or one.coordinates != other.coordinates or one.coordinates & ~agreed:
                threads &= SAME_WAVE if max(one.scope, other.scope) <= SCOPE_WAVE else 0
            self._known[one, other] = agreed & ~THREADS | threads
        return self._known[one, other]

    def tells_atoms(self, region: Region) -> bool:
        """Whether the address of any of its bytes tells the value of each atom."""
        return len(self._equal_atoms(_side(region), _side(region))) == len(region.atoms)

    def _equal_atoms(self, one: _Side, other: _Side) -> list[Term]:
        digits: dict[int, list[list[int]]] = {}
        """For each factor, how low and how high it is multiplied on either side."""
        names: dict[int, list[Term | None]] = {}
        for side, (_, _, atoms, pitch, lines) in enumerate((one, other)):
            parts: list[tuple[Term | None, int, int, int]] = [(None, pitch, 0, lines - 1)] if lines > 1 else []
            for atom, factor in atoms.items():
                values = self._view.ranges.of(atom)
                if self._view.axes_of(atom) & NO_AXES or values.high >= 1 << 31:
                    return []
                parts.append((atom, factor, values.low, values.high))
            for name, factor, low, high in parts:
                is_common = name is not None and one[2].get(name) == other[2].get(name)
                scale = abs(factor) * (max(self._view.ranges.of(name).step, 1) if name and is_common else 1)
                bounds = digits.setdefault(scale, [[0, 0], [0, 0]])[side]
                bounds[0] += factor * (low if factor > 0 else high)
                bounds[1] += factor * (high if factor > 0 else low)
                if low != high or not is_common:
                    names.setdefault(scale, []).append(name if is_common else None)
        low, high, other_low, other_high = one[0], one[1], other[0], other[1]
        found: list[Term] = []
        for scale in sorted(digits):
            among = names.get(scale, [])
            if among and scale <= max(high - other_low, other_high - low):
                found = []
            elif len(among) == 2 and among[0] is not None:
                found.append(among[0])
            (lowest, highest), (other_lowest, other_highest) = digits[scale]
            low, high = low + lowest, high + highest
            other_low, other_high = other_low + other_lowest, other_high + other_highest
        return found

    def _implied(self, found: list[Term]) -> set[Term]:
        """A quotient and its remainder tell the dividend, and that may tell its own atoms."""
        halves: dict[tuple[object, int], str] = {}
        for term in found:
            half = _half_of(term)
            if half is not None and halves.setdefault(half[:2], half[2]) != half[2]:
                atoms = self._view.forms.of(half[0]).atoms
                found += [
                    each for each in self._equal_atoms((0, 0, atoms, 0, 1), (0, 0, atoms, 0, 1)) if each not in found
                ]
        return set(found)

    def _threads(self, one: Region, other: Region, terms: set[Term]) -> int:
        """Whether the terms tell the thread, or at least the wave."""
        view, group = self._view, self._view.analyses.group
        if group.index in terms:
            return THREADS | SAME_WAVE
        stride = min(self._footprints.stride(one), self._footprints.stride(other))
        if max(one.scope, other.scope) > SCOPE_WAVE:
            return THREADS | SAME_WAVE if one.coordinates or one.is_read == other.is_read else 0
        table = view.grid(THREADS, stride)
        guards = [each for each in one.guards if view.axes_of(each) == THREADS] if one.guards == other.guards else []
        passes = self._footprints.passing(table, guards, THREADS)
        columns = [table.rows(each) for each in terms if view.axes_of(each) == THREADS] or [table.rows(0)]
        keys, waves = list(zip(*columns, strict=True)), table.rows(group.wave)
        if passes is not None:
            keys, waves = list(compress(keys, passes)), list(compress(waves, passes))
        different = len(set(keys))
        if different == len(keys):
            return THREADS | SAME_WAVE
        return SAME_WAVE if different == len(set(zip(keys, waves, strict=True))) else 0


def _side(region: Region) -> _Side:
    return region.constant, region.constant + region.width - 1, region.atoms, region.pitch, region.lines


def _half_of(term: Term) -> tuple[Term, int, str] | None:
    """The dividend and the divisor of a quotient or a remainder, and which of the two it is."""
    if not isinstance(term, Operation) or len(term.operands) != 2:
        return None
    left, right = term.operands
    if not isinstance(left, Term) or not isinstance(right, int):
        return None
    if term.operator in ("/", "%"):
        return left, right, term.operator
    if term.operator == ">>":
        return left, 1 << right % term.type.bits, "/"
    return (left, right + 1, "%") if term.operator == "&" and not right & (right + 1) else None
