"""What follows, without enumerating, if two sums are equal.

Most addresses are numbers in a mixed radix: each atom steps further than all the smaller ones can reach together. Then
the equation of two addresses is solved digit by digit, from the top, and tells which atoms are equal.
"""

from typing import Final

from hlsl_linalg.flow.domains.intervals import Range
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.terms import Operation, Term, without_negation
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.values.view import View

_WORD: Final = 1 << 32
_HALF: Final = _WORD // 2
_UNWRAPPED: Final = 128
"""Bits enough that no difference wraps around."""
_FIELDS: Final = ("/", "%", ">>", "&")
_Part = tuple[Term | None, int, int, Range]
"""An atom, its side (0 or 1), its factor in the difference of the two sums, and its values."""


class Equations:
    def __init__(self, view: View, ranges: tuple[Ranges, Ranges], shared: int = 0) -> None:
        """Each side has its own ranges. A term with no other axes than the `shared` ones has one value for both."""
        self._view, self._ranges, self.shared = view, ranges, shared
        self.equal: set[Term] = set()
        """The terms that have one value for both sides in every solution."""

    def may_overlap(self, one: Region, other: Region) -> bool:
        return self._may_be_zero(*self._difference(one, other), 0)

    def keeps_apart(self, test: Term, side: int, one: Region, other: Region) -> bool:
        """Whether a test that holds on one side puts one region wholly before the other, as `t < s` does `[t + s]`."""
        comparison, holds = without_negation(test)
        if not isinstance(comparison, Operation) or comparison.operator != "<" or comparison.operand_type.is_float:
            return False
        less, more = comparison.operands if holds else comparison.operands[::-1]
        slack = self._view.forms.difference(more, less, _UNWRAPPED)
        if len(slack.atoms) < 2 or any(self._may_wrap(each, side) for each in (less, more) if isinstance(each, Term)):
            return False
        parts, low, high = self._difference(one, other)
        own = {
            atom: factor
            for atom, at, factor, _ in parts
            if atom in slack.atoms and (at == side or self._is_shared(atom))
        }
        for times in {factor // slack.atoms[atom] for atom, factor in own.items() if atom}:
            # The difference is `times` the slack, which is at least 1 or 0, plus a rest.
            taken = [(atom, side, -times * factor, self._ranges[side].of(atom)) for atom, factor in slack.atoms.items()]
            totals: dict[tuple[Term | None, int], tuple[int, Range]] = {}
            for atom, at, factor, values in parts + taken:
                key = atom, 0 if self._is_shared(atom) else at
                totals[key] = totals.get(key, (0, values))[0] + factor, values
            nearest = (low if times > 0 else high) + times * (holds - slack.constant)
            nearest += sum(
                [factor * (each.low if factor * times > 0 else each.high) for factor, each in totals.values()]
            )
            if nearest * times > 0 and all(each.high < _HALF for _, each in totals.values()):
                return True
        return False

    def _difference(self, one: Region, other: Region) -> tuple[list[_Part], int, int]:
        """Between a byte of each: some parts, plus a number from the second result to the third."""
        parts = self._parts(one.atoms, other.atoms, 0)
        for side, region in enumerate((one, other)):
            if region.lines > 1:
                parts.append((None, side, -region.pitch if side else region.pitch, Range(0, region.lines - 1, 1)))
        gap = one.constant - other.constant
        return parts, gap - other.width + 1, gap + one.width - 1

    def _is_shared(self, atom: Term | None) -> bool:
        return bool(self.shared) and atom is not None and not self._view.axes_of(atom) & ~self.shared

    def told_by(self, atoms: list[Term]) -> set[Term]:
        """The terms that have one value wherever some atoms have."""
        self._may_agree([(each, each) for each in atoms])
        return self.equal

    def _parts(self, one: dict[Term, int], other: dict[Term, int], modulus: int) -> list[_Part]:
        parts: list[_Part] = []
        (first, second), rest = self._ranges, other.copy()
        for atom, factor in one.items():
            if self.shared and atom in other and self._is_shared(atom):
                factor -= rest.pop(atom)
            if factor % modulus if modulus else factor:
                parts.append((atom, 0, factor, first.of(atom)))
        for atom, factor in rest.items():
            if factor % modulus if modulus else factor:
                parts.append((atom, 1, -factor, second.of(atom)))
        return parts

    def _may_be_zero(self, parts: list[_Part], low: int, high: int, modulus: int) -> bool:
        """Whether the parts, plus a number from `low` to `high`, may come to 0, or to a multiple of a modulus."""
        digits: dict[int, tuple[int, int, list[_Part]]] = {}
        """For each step, how few and how many times it is taken, and by which parts."""
        for part in parts:
            _, _, factor, values = part
            if values.high >= _HALF:
                return True
            start, reach = factor * values.low, factor * (values.high - values.low)
            low, high = low + start, high + start
            if reach:
                step = abs(factor) * values.step
                least, most, among = digits.get(step, (0, 0, []))
                if reach < 0:
                    low, least = low + reach, least + reach // step
                else:
                    high, most = high + reach, most + reach // step
                digits[step] = least, most, [*among, part]
        if modulus and not -modulus < low <= high < modulus:
            return True
        pairs: list[tuple[Term, Term]] = []
        for step in sorted(digits, reverse=True):
            least, most, among = digits[step]
            low, high = low - least * step, high - most * step
            least, most = max(least, -(high // step)), min(most, -low // step)
            if least > most:
                return False
            if least < most:
                return self._may_agree(pairs)
            low, high = low + least * step, high + least * step
            if len(among) == 2:
                (atom, side, factor, values), (twin, twin_side, twin_factor, twin_values) = among
                is_pair = side < twin_side and factor == -twin_factor
                if atom and twin and is_pair and factor * (twin_values.low - values.low) == least * step:
                    pairs.append((atom, twin))
        return low <= 0 <= high and self._may_agree(pairs)

    def _may_agree(self, pairs: list[tuple[Term, Term]]) -> bool:
        """Equal quotients and remainders tell of their dividends, and those of their own atoms."""
        fields: dict[tuple[Term, Term], list[tuple[int, int]]] = {}
        for atom, twin in pairs:
            if atom is twin:
                self.equal.add(atom)
            elif self._is_toggled(atom, twin) or self._is_toggled(twin, atom):
                return False
            if isinstance(atom, Operation) and atom.operator in _FIELDS:
                whole, start, end = field = self._field(atom, 0)
                other, *place = field if atom is twin and not atom.type.is_signed else self._field(twin, 1)
                if whole is not atom and place == [start, end]:
                    fields.setdefault((whole, other), []).append((start, end))
        for (whole, other), places in fields.items():
            modulus = 1
            for start, end in sorted(places):
                modulus = end if start <= modulus < end and not modulus % start else modulus
            if modulus == 1:
                continue
            if modulus >= _WORD or max(self._ranges[0].of(whole).high, self._ranges[1].of(other).high) < modulus:
                modulus = _WORD
            one, two = self._view.forms.of(whole), self._view.forms.of(other)
            gap = one.constant - two.constant
            is_exact = whole.type.bits == other.type.bits == 32 and (
                _WORD % modulus == 0 or not (self._may_wrap(whole, 0) or self._may_wrap(other, 1))
            )
            if is_exact and not self._may_be_zero(self._parts(one.atoms, two.atoms, modulus), gap, gap, modulus):
                return False
        return True

    def _is_toggled(self, term: Term, source: Term) -> bool:
        """Whether it is the other stage of a double buffer, `source ^ 1`."""
        if not isinstance(term, Operation) or term.operator != "^" or source not in term.operands:
            return False
        return self._is_shared(source) and any(isinstance(each, int) and each for each in term.operands)

    def _may_wrap(self, term: Term, side: int) -> bool:
        values = self._ranges[side].of_affine(self._view.forms.of(term))
        return values.low < 0 or values.high > term.type.greatest

    def _field(self, term: Term, side: int) -> tuple[Term, int, int]:
        """A term as `whole % end / start`."""
        if isinstance(term, Operation) and term.operator in _FIELDS:
            left, right = term.operands[0], self._view.forms.of(term.operands[1])
            if (
                isinstance(left, Term)
                and not right.atoms
                and (not left.type.is_signed or self._ranges[side].of(left).low >= 0)
            ):
                number, is_mask = right.constant, term.operator == "&"
                size = 1 << number % term.type.bits if term.operator == ">>" else number + is_mask
                if size > 0 and not (is_mask and size & number):
                    whole, start, end = self._field(left, side)
                    if end < _WORD and end // start % size:
                        whole, start, end = left, 1, _WORD
                    return (
                        (whole, start, start * size) if is_mask or term.operator == "%" else (whole, start * size, end)
                    )
        return term, 1, _WORD
