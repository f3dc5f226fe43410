"""What a condition that holds says about the ranges of the terms in it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.domains.intervals import FALSE, TRUE, Range, between, fits, meet
from hlsl_linalg.flow.graph.affine import Affine, combine
from hlsl_linalg.flow.graph.terms import Operation, ScalarValue, Term, without_negation

if TYPE_CHECKING:
    from hlsl_linalg.flow.domains.ranges import Ranges

Limits = dict[Term, Range]

_MOST_NARROWED_ATOMS: Final = 4
_EXACT_BITS: Final = 256
"""Wide enough for nothing to wrap."""


def limits_from(condition: Term, ranges: Ranges) -> Limits | None:
    """None if it cannot hold."""
    test, holds = without_negation(condition)
    assert isinstance(test, Term)
    limits = {test: TRUE if holds else FALSE}
    if type(test) is not Operation or test.operator not in ("<", "==") or test.operand_type.is_float:
        return limits
    left, right = test.operands
    plain = _plain_difference(left, right)
    # The bounds of `left - right`.
    if test.operator == "<":
        low, high = (None, -1) if holds else (0, None)
    elif holds:
        low, high = 0, 0
    else:
        gap = ranges.of_affine(plain)
        low, high = 1 if gap.low == 0 else None, -1 if gap.high == 0 else None
    spread = _spread_difference(test, plain, ranges)
    for form in (plain,) if spread is None else (plain, spread):
        for atom in form.atoms:
            rest = ranges.of_affine(form, atom)
            narrowed = _solve(limits.get(atom) or ranges.of(atom), form.atoms[atom], rest, low, high)
            if narrowed is None:
                return None
            limits[atom] = narrowed
    if type(left) is Operation and left in limits and not limits[left].step:
        _limit_dividend(left, limits, ranges)
    return limits


def _spread_difference(test: Operation, plain: Affine, ranges: Ranges) -> Affine | None:
    """In the atoms of the two sides, if those are few and not the sides themselves, and neither side wraps around."""
    forms, type = ranges.simplifier.forms, test.operand_type
    left, right = forms.of(test.operands[0]), forms.of(test.operands[1])
    if not right.atoms and left.atoms == plain.atoms:
        return None
    spread = combine(left, right, -1, _EXACT_BITS)
    if spread.atoms == plain.atoms or len(spread.atoms) > _MOST_NARROWED_ATOMS:
        return None
    return spread if fits(ranges.of_affine(left), type) and fits(ranges.of_affine(right), type) else None


def _solve(own: Range, factor: int, rest: Range, low: int | None, high: int | None) -> Range | None:
    """The values with which `own * factor + rest` can lie between two bounds."""
    least, most = None if low is None else low - rest.high, None if high is None else high - rest.low
    if factor < 0:
        least, most = most, least
    start = own.low if least is None else -(-least // factor)
    end = own.high if most is None else most // factor
    if start <= own.low and end >= own.high:
        return own
    return between(start if start > own.low else own.low, end if end < own.high else own.high, own.step, own.low)


def _limit_dividend(remainder: Operation, limits: Limits, ranges: Ranges) -> None:
    """What `x % 4 == 0` or `(x & 3) == 0` says of `x`."""
    dividend, right = remainder.operands[0], remainder.operands[-1]
    if not isinstance(dividend, Term) or not isinstance(right, int) or right <= 0:
        return
    is_mask = remainder.operator == "&" and right & (right + 1) == 0
    if is_mask or remainder.operator == "%":
        own = ranges.of(dividend)
        congruent = between(own.low, own.high, right + is_mask, limits[remainder].low)
        limits[dividend] = (congruent and meet(own, congruent)) or own


def _plain_difference(left: ScalarValue, right: ScalarValue) -> Affine:
    """With each side as one atom."""
    if not isinstance(left, Term):
        assert isinstance(right, Term)
        return Affine(int(left), {right: -1})
    return Affine(0, {left: 1, right: -1}) if isinstance(right, Term) else Affine(-int(right), {left: 1})
