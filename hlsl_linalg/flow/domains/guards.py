"""What a condition that holds says about the ranges of the terms in it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.domains import intervals
from hlsl_linalg.flow.domains.intervals import Range, exactly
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
    limits = {test: exactly(int(holds))}
    if not isinstance(test, Operation) or test.operator not in ("<", "==") or test.operand_type.is_float:
        return limits
    left, right = test.operands
    differences = [_plain_difference(left, right)]
    # The bounds of `left - right`.
    if test.operator == "<":
        low, high = (None, -1) if holds else (0, None)
    elif holds:
        low, high = 0, 0
    else:
        gap = ranges.of_affine(differences[0])
        low, high = 1 if gap.low == 0 else None, -1 if gap.high == 0 else None
    forms = ranges.simplifier.forms.of(left), ranges.simplifier.forms.of(right)
    spread = combine(*forms, -1, _EXACT_BITS)
    is_other = spread.atoms != differences[0].atoms
    if is_other and all([intervals.fits(ranges.of_affine(form), test.operand_type) for form in forms]):
        differences.append(spread)
    for form in differences:
        for atom, factor in form.atoms.items() if len(form.atoms) <= _MOST_NARROWED_ATOMS else ():
            rest = ranges.of_affine(form, without=atom)
            narrowed = _solve(limits.get(atom) or ranges.of(atom), factor, rest, low, high)
            if narrowed is None:
                return None
            limits[atom] = narrowed
    if isinstance(left, Operation) and left in limits and not limits[left].step:
        _limit_dividend(left, limits, ranges)
    return limits


def _solve(own: Range, factor: int, rest: Range, low: int | None, high: int | None) -> Range | None:
    """The values with which `own * factor + rest` can lie between two bounds."""
    least, most = None if low is None else low - rest.high, None if high is None else high - rest.low
    if factor < 0:
        factor, least, most = -factor, None if most is None else -most, None if least is None else -least
    start = own.low if least is None else max(own.low, -(-least // factor))
    return intervals.between(start, own.high if most is None else min(own.high, most // factor), own.step, own.low)


def _limit_dividend(remainder: Operation, limits: Limits, ranges: Ranges) -> None:
    """What `x % 4 == 0` or `(x & 3) == 0` says of `x`."""
    dividend, right = remainder.operands[0], remainder.operands[-1]
    if not isinstance(dividend, Term) or not isinstance(right, int) or right <= 0:
        return
    is_mask = remainder.operator == "&" and right & (right + 1) == 0
    if is_mask or remainder.operator == "%":
        own = ranges.of(dividend)
        congruent = intervals.between(own.low, own.high, right + is_mask, limits[remainder].low)
        limits[dividend] = (congruent and intervals.meet(own, congruent)) or own


def _plain_difference(left: ScalarValue, right: ScalarValue) -> Affine:
    """With each side as one atom."""
    constant, atoms = 0, {}
    for side, sign in ((left, 1), (right, -1)):
        if isinstance(side, Term):
            atoms[side] = sign
        else:
            constant += int(side) * sign
    return Affine(constant, atoms)
