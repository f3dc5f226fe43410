"""Finds states that no iteration of a loop can enter, so that a loop is in them only if it started in them."""

from typing import Final

from hlsl_linalg.flow.graph.terms import ScalarValue, Term
from hlsl_linalg.prove.closing.formulas import Deferred, Formulas, Iteration, Substitution, comparison_in
from hlsl_linalg.prove.solving.narrowing import Box
from hlsl_linalg.spec.types import BOOL

_SHORT: Final = 16


def lemmas(formulas: Formulas, variable: Iteration, parts: list[Term], box: Box) -> ScalarValue:
    """What induction says of the values that a loop carries into the iteration of a variable.

    The candidates are what the conditions demand of those values, and the constants that the loop compares them with.
    """
    builder, everything = formulas.builder, formulas.parts([*parts, *box])
    steps = {
        each: each.step()
        for each in everything
        if isinstance(each, Deferred) and each.step and each.operands[0] is variable
    }
    if not steps:
        return 1
    demanded = [part for part in parts if _is_about(formulas, part, steps, variable)]
    candidates = [formulas.all([*demanded, *[_within(formulas, each, box) for each in steps if each in box]])]
    for value, (following, _) in steps.items():
        tests = [
            test for test in map(comparison_in, formulas.parts([following])) if test and value in formulas.parts([test])
        ]
        limits = {
            each + 1 - more for test in tests for each in test.operands if isinstance(each, int) for more in (0, 1)
        }
        candidates += [builder.binary(">=", value, value.type.wrap(limit), value.type) for limit in sorted(limits)]
    after = Substitution(formulas, {value: following for value, (following, _) in steps.items()}, is_deep=False)
    at_start = Substitution(formulas, {value: value.expand(0) for value in steps}, is_deep=False)
    goes_on = formulas.all([condition for _, condition in steps.values()])
    found: ScalarValue = 1
    formulas.hypotheses.add(variable)
    for state in candidates:
        enters = formulas.all([builder.negate(state), goes_on, after.of(state)])
        # Unless this succeeds, a loop of known length is unrolled in full.
        if isinstance(state, Term) and formulas.is_impossible(enters, not variable.is_open and variable.high > _SHORT):
            found = builder.both(found, builder.either(builder.negate(state), at_start.of(state)))
    formulas.hypotheses.remove(variable)
    return found


def _is_about(
    formulas: Formulas, part: Term, values: dict[Deferred, tuple[ScalarValue, ScalarValue]], variable: Iteration
) -> bool:
    """Whether a condition tests some of the values, and nothing else that changes with them."""
    rest = Substitution(formulas, {each: formulas.builder.untracked(each.type) for each in values}, is_deep=False).of(
        part
    )
    return rest is not part and variable not in formulas.parts([rest], with_axioms=True)


def _within(formulas: Formulas, value: Term, box: Box) -> ScalarValue:
    builder, values, general = formulas.builder, box[value], formulas.analyses.ranges.of(value)
    if value.type is BOOL:
        return value if values.low else builder.negate(value)
    above = builder.binary(">=", value, values.low, value.type) if values.low > general.low else 1
    return builder.both(
        above, builder.binary("<=", value, values.high, value.type) if values.high < general.high else 1
    )
