"""Finds states that no iteration of a loop can enter, so that a loop is in them only if it started in them."""

from typing import Final

from hlsl_linalg.flow.graph.terms import ScalarValue, Term
from hlsl_linalg.prove.closing.formulas import Deferred, Formulas, Iteration, Step, Substitution, comparison_in
from hlsl_linalg.prove.solving.narrowing import Box
from hlsl_linalg.spec.types import BOOL

_SHORT: Final = 16
"""A loop of known length is unrolled in full if induction fails. For a longer one than this, z3 is worth loading."""


def lemmas(formulas: Formulas, variable: Iteration, parts: list[Term], box: Box) -> ScalarValue:
    """What induction says of the values that a loop carries into the iteration of a variable.

    The candidates are what the conditions demand of those values, and the constants that the loop compares them with.
    """
    if variable.owner in formulas.inductions:
        return 1
    formulas.inductions.add(variable.owner)
    try:
        return _lemmas(formulas, variable, parts, box)
    finally:
        formulas.inductions.remove(variable.owner)


def _lemmas(formulas: Formulas, variable: Iteration, parts: list[Term], box: Box) -> ScalarValue:
    builder = formulas.builder
    # What is known of the variable, such as that the loop ends there, does not hold of every iteration.
    any_iteration = Iteration(variable.owner, variable.high)
    steps = {
        each: each.step(any_iteration)
        for each in formulas.parts([*parts, *box])
        if isinstance(each, Deferred) and each.step and each.operands[0] is variable
    }
    if not steps:
        return 1
    before = Substitution(formulas, {value: step.before for value, step in steps.items()}, is_deep=False)
    after = Substitution(formulas, {value: step.after for value, step in steps.items()}, is_deep=False)
    at_start = Substitution(formulas, {value: value.expand(0) for value in steps}, is_deep=False)
    demanded = [
        part
        for part in parts
        if before.of(part) is not part and variable not in formulas.parts([before.of(part)], with_axioms=True)
    ]
    candidates = [formulas.all([*demanded, *[_within(formulas, each, box) for each in steps if each in box]])]
    candidates += [state for value, step in steps.items() for state in _thresholds(formulas, value, step)]
    goes_on = formulas.all([step.is_taken for step in steps.values()])
    found: ScalarValue = 1
    for state in candidates:
        enters = formulas.all([builder.negate(before.of(state)), goes_on, after.of(state)])
        if isinstance(state, Term) and formulas.is_impossible(enters, not variable.is_open and variable.high > _SHORT):
            found = builder.both(found, builder.either(builder.negate(state), at_start.of(state)))
    return found


def _thresholds(formulas: Formulas, value: Term, step: Step) -> list[ScalarValue]:
    tests = [test for test in map(comparison_in, formulas.parts([step.after])) if test]
    own = [test for test in tests if step.before in formulas.parts([test])]
    limits = {each + more for test in own for each in test.operands if isinstance(each, int) for more in (0, 1)}
    return [formulas.builder.binary(">=", value, value.type.wrap(limit), value.type) for limit in sorted(limits)]


def _within(formulas: Formulas, value: Term, box: Box) -> ScalarValue:
    builder, values, general = formulas.builder, box[value], formulas.analyses.ranges.of(value)
    if value.type is BOOL:
        return value if values.low else builder.negate(value)
    above = builder.binary(">=", value, values.low, value.type) if values.low > general.low else 1
    below = builder.binary("<=", value, values.high, value.type) if values.high < general.high else 1
    return builder.both(above, below)
