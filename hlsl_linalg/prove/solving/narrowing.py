"""Ranges and congruences: narrows the values that each leaf can take, and drops the conditions that this settles."""

from collections.abc import Sequence
from typing import Final

from hlsl_linalg.flow.domains import intervals
from hlsl_linalg.flow.domains.intervals import Range, exactly
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.affine import Affine, combine
from hlsl_linalg.flow.graph.terms import Id, Operation, ScalarValue, Select, Symbol, Term, conjuncts, without_negation
from hlsl_linalg.prove.closing.formulas import Formulas, Substitution, comparison_in

Box = dict[Term, Range]
"""The values that leaves can take. One that is left out can take any."""

_MOST_PASSES: Final = 4
"""Narrowing may creep on for ever, as with `a < b && b < a`."""
_STEPS_OF_A_CONDITION: Final = 12
_MOST_COMPARED: Final = 8
_EXACT_BITS: Final = 256


def narrow(
    formulas: Formulas, conditions: Sequence[ScalarValue], box: Box, passes: int = _MOST_PASSES
) -> tuple[list[Term], Box] | None:
    """Conditions and a box that allow exactly what these do; None if that is nothing."""
    general, box = formulas.analyses.ranges, dict(box)
    parts = [each for each in conditions if isinstance(each, Term)]
    if 0 in conditions:
        return None
    for _ in range(passes):
        formulas.budget.spend(_STEPS_OF_A_CONDITION * len(parts))
        fixed: dict[Term, ScalarValue] = {leaf: values.low for leaf, values in box.items() if not values.step}
        substitution = Substitution(formulas, fixed, is_deep=False)
        ranges = general.given(dict(box))
        reduced = _reduce(formulas, [substitution.of(part) for part in parts] if fixed else [*parts], ranges)
        if reduced is None:
            return None
        before = dict(box)
        if not _limit_leaves(formulas, reduced, ranges, box):
            return None
        is_stable, parts = reduced == parts and box == before, reduced
        if is_stable or not parts:
            break
    return parts, box


def _limit_leaves(formulas: Formulas, parts: list[Term], ranges: Ranges, box: Box) -> bool:
    ranges = ranges.given({term: values for part in parts for term, values in _distance(part, ranges).items()})
    pending = parts[::-1]
    while pending:
        narrowed = ranges.assuming(pending.pop())
        if narrowed is None:
            return False
        for leaf, values in narrowed.latest.items() if narrowed is not ranges else ():
            if isinstance(leaf, (Id, Symbol)) and not leaf.type.is_float:
                old = box.get(leaf) or ranges.general.of(leaf)
                new = intervals.meet(old, values)
                if new is None:
                    return False
                if not new.covers(old):
                    box[leaf] = new
            elif isinstance(leaf, Operation) and leaf.operator in ("/", ">>"):
                formulas.budget.spend(1)
                pending += _of_dividend(leaf, values, ranges)
        ranges = narrowed
    # What the later conditions say may contradict an earlier one.
    for test in filter(None, map(comparison_in, parts)):
        for side in test.operands:
            ranges.of(side)
    return not ranges.is_contradictory() and _are_ordered(parts, ranges)


def _of_dividend(quotient: Operation, values: Range, before: Ranges) -> list[Term]:
    """What new limits on `x / 4` say of `x`."""
    (dividend, right), type, builder = quotient.operands, quotient.type, before.simplifier.builder
    if type.is_float or not isinstance(right, int) or right <= 0 or before.of(dividend).low < 0:
        return []
    divisor, old = right if quotient.operator == "/" else 1 << right % type.bits, before.of(quotient)
    tests = [
        builder.binary(">=", dividend, values.low * divisor, type) if values.low > old.low else 1,
        builder.binary("<", dividend, (values.high + 1) * divisor, type) if values.high < old.high else 1,
    ]
    return [each for each in tests if isinstance(each, Term)]


def _distance(part: Term, ranges: Ranges) -> Box:
    """`a < b` keeps `b - a` from being 0."""
    test = comparison_in(part)
    if test is not part or test.operator != "<" or test.operand_type.is_signed:
        return {}
    left, right = test.operands
    if not isinstance(left, Term) or not isinstance(right, Term):
        return {}
    distance = ranges.simplifier.builder.binary("-", right, left, test.operand_type)
    return {distance: Range(1, max(ranges.of(right).high, 1), 1)} if isinstance(distance, Term) else {}


def _are_ordered(parts: list[Term], ranges: Ranges) -> bool:
    """False if two comparisons of sums that cannot wrap around contradict each other, like `a + k < b && b < a`."""
    forms = ranges.simplifier.forms
    # Sums that are at least 0, under each of their atoms.
    gaps: dict[Term, list[Affine]] = {}
    for part in parts:
        test = comparison_in(part)
        if test is None or test.operator != "<" or not all(isinstance(side, Term) for side in test.operands):
            continue
        left, right = [forms.of(side) for side in test.operands]
        if all(intervals.fits(ranges.of_affine(side), test.operand_type) for side in (left, right)):
            gap = combine(right, left, -1, _EXACT_BITS) if test is part else combine(left, right, -1, _EXACT_BITS)
            gap.constant -= test is part
            others = [other for atom in gap.atoms for other in gaps.get(atom, [])[-_MOST_COMPARED:]]
            if any(
                ranges.of_affine(combine(gap, other, 1, _EXACT_BITS)).high < 0 for other in [Affine(0, {}), *others]
            ):
                return False
            for atom in gap.atoms:
                gaps.setdefault(atom, []).append(gap)
    return True


def _reduce(formulas: Formulas, conditions: list[ScalarValue], ranges: Ranges) -> list[Term] | None:
    """The conjuncts that the box leaves open, with each test that one of them asserts taken out of the others."""
    parts = list(dict.fromkeys([part for condition in conditions for part in conjuncts(condition)]))
    asserted = {test: int(holds) for test, holds in map(without_negation, parts)}
    builder, known = formulas.builder, dict[ScalarValue, ScalarValue]()

    def within(value: ScalarValue) -> ScalarValue:
        if value not in known:
            known[value] = asserted[value] if value in asserted and isinstance(value, Term) else reduced(value)
        return known[value]

    def reduced(value: ScalarValue) -> ScalarValue:
        if isinstance(value, Operation) and value.operator in ("&&", "!"):
            return builder.reapply(value, tuple([within(each) for each in value.operands]))
        truth = ranges.of(value)
        choice = _choice_in(value) if truth.step else None
        if choice is not None:
            # A test of a value that a branch chose becomes one of the branch, if that settles it one way.
            arms = [Substitution(formulas, {choice: arm}, is_deep=False).of(value) for arm in choice.inputs()[1:]]
            if any(not ranges.of(arm).step for arm in arms):
                one, other = reduced(arms[0]), reduced(arms[1])
                return builder.logical_choice(within(choice.condition), one, other)
        return value if truth.step else truth.low

    found: dict[Term, None] = {}
    for part in parts:
        test, holds = without_negation(part)
        if asserted[test] != holds:
            return None
        for each in conjuncts(reduced(test) if holds else builder.negate(reduced(test))):
            if isinstance(each, Term):
                found[each] = None
            elif not each:
                return None
    formulas.budget.spend(len(known))
    return list(found)


def _choice_in(value: ScalarValue) -> Select | None:
    """The choice from which a value follows by operations with constants."""
    while isinstance(value, Operation):
        terms = [each for each in value.operands if isinstance(each, Term)]
        value = terms[0] if len(terms) == 1 else 0
    return value if isinstance(value, Select) else None


def members(values: Range) -> range:
    """From the least in size, if all have one sign."""
    ascending = range(values.low, values.high + 1, values.step or 1)
    return ascending[::-1] if values.high < 0 else ascending


def count(values: Range) -> int:
    return (values.high - values.low) // (values.step or 1) + 1


def without_negatives(values: Range) -> Range:
    """Its members from 0 up, if it has any."""
    return intervals.between(max(values.low, 0), values.high, values.step, values.low) or values


def simplest(values: Range) -> int:
    return members(without_negatives(values))[0]


def halves(values: Range) -> list[Range]:
    """The simpler half first."""
    middle = -1 if values.low < 0 <= values.high else (values.low + values.high) // 2
    ends = (values.low, middle), (middle + 1, values.high)
    parts = [intervals.between(low, high, values.step, values.low) or exactly(low) for low, high in ends]
    return parts[::-1] if values.low < 0 else parts
