"""The assumption that no unknown is so large that a sum or product of it, such as `count + 15`, wraps around."""

from functools import cache
from math import isqrt
from typing import Final

from hlsl_linalg.flow.domains import intervals
from hlsl_linalg.flow.domains.intervals import exactly
from hlsl_linalg.flow.graph.terms import HAS_SYMBOL, Operation, ScalarValue, Select, Symbol, Term
from hlsl_linalg.prove.closing.formulas import Formulas

_KEEP_SMALL: Final = frozenset(("+", "-", "*", "/", "%", "<<", ">>", "&", "min", "max", "cast"))


class Overflows:
    def __init__(self, formulas: Formulas) -> None:
        self._formulas = formulas
        self._ranges = formulas.analyses.ranges
        self._known: dict[Term, ScalarValue] = {}
        self._is_up_to_unknowns = cache(self._stays_small)

    def absent_from(self, comparison: Operation) -> ScalarValue:
        """A branch that can go one of its ways only by wrapping around, like `x + 1 < x`, is meant to."""
        formulas, (left, right) = self._formulas, comparison.operands
        assumption = formulas.all([self._absent(side) for side in comparison.operands])
        if assumption != 1 and comparison in formulas.written_tests and comparison not in formulas.loop_tests:
            ranges, gap = self._ranges.assuming(assumption), formulas.analyses.forms.difference(left, right)
            if ranges is None or not intervals.compare(comparison.operator, ranges.of_affine(gap), exactly(0)).step:
                return 1
        return assumption

    def _absent(self, value: ScalarValue) -> ScalarValue:
        if not isinstance(value, Term) or isinstance(value, Symbol) or not value.flags & HAS_SYMBOL:
            return 1
        if value not in self._known:
            form = self._formulas.analyses.forms.of(value)
            inner = list(value.inputs() if value in form.atoms else form.atoms)
            limits = [self._absent(each) for each in inner if isinstance(each, Term) and each.type.kind != "bool"]
            if isinstance(value, Operation) and not value.type.is_float:
                limits += self._of_product(value) if value in form.atoms else self._of_sum(value)
            self._known[value] = self._formulas.all(limits)
        return self._known[value]

    def _of_sum(self, term: Operation) -> list[ScalarValue]:
        form, type = self._formulas.analyses.forms.of(term), term.type
        unknown = {
            atom: abs(factor)
            for atom, factor in form.atoms.items()
            if atom.flags & HAS_SYMBOL and (factor > 0 or type.is_signed)
        }
        # A factor as large as a hash's is there to wrap around.
        if not unknown or max(unknown.values()) ** 2 > type.greatest << 8 or not self._may_overflow(term):
            return []
        known = form.constant + sum(
            [
                factor * self._ranges.of(atom).high
                for atom, factor in form.atoms.items()
                if atom not in unknown and factor > 0
            ]
        )
        room = max(type.greatest - max(known, 0), type.greatest // 4) // len(unknown)
        return [self._within(atom, room // factor) for atom, factor in unknown.items()]

    def _may_overflow(self, term: Operation) -> bool:
        values = self._ranges.of_affine(self._formulas.analyses.forms.of(term))
        return values.high > term.type.greatest or (term.type.is_signed and values.low < term.type.least)

    def _of_product(self, term: Operation) -> list[ScalarValue]:
        if term.operator != "*":
            return []
        left, right = [self._ranges.of(each) for each in term.operands]
        if intervals.fits(intervals.product(left, right), term.type):
            return []
        root = isqrt(term.type.greatest)
        sizes = [min(max(each.high, -each.low, 1), root) for each in (right, left)]
        return [
            self._within(each, term.type.greatest // size if size < root else root)
            for each, size in zip(term.operands, sizes, strict=True)
            if isinstance(each, Term) and each.flags & HAS_SYMBOL
        ]

    def _stays_small(self, value: ScalarValue, most: int) -> bool:
        """Whether small unknowns keep a value small. Otherwise it is the code that wraps around."""
        values = self._ranges.of(value)
        if -most <= values.low and values.high <= most:
            return True
        if not isinstance(value, Term) or not value.flags & HAS_SYMBOL or values.low > most:
            return False
        if isinstance(value, Select):
            return self._is_up_to_unknowns(value.if_true, most) and self._is_up_to_unknowns(value.if_false, most)
        if isinstance(value, Operation) and value.operator in _KEEP_SMALL:
            terms = [each for each in value.operands if isinstance(each, Term)]
            return all(
                [
                    self._is_up_to_unknowns(each, most if each.flags & HAS_SYMBOL else value.type.greatest // 2)
                    for each in terms
                ]
            )
        return isinstance(value, Symbol)

    def _within(self, term: Term, most: int) -> ScalarValue:
        builder, values = self._formulas.builder, self._ranges.of(term)
        if not self._is_up_to_unknowns(term, most):
            return 1
        above = builder.binary(">=", term, -most, term.type) if values.low < -most else 1
        return builder.both(above, builder.binary("<=", term, most, term.type) if values.high > most else 1)
