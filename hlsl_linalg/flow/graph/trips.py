"""The tests that keep a loop going, and when a linear one first fails."""

from collections.abc import Callable

from hlsl_linalg.flow.graph.affine import AffineForms
from hlsl_linalg.flow.graph.terms import Operation, ScalarValue, Term, without_negation
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import UINT, Scalar


@struct
class Test:
    """With a `slope`, it says `moving relation bound`, where `moving` grows by that much in each iteration."""

    condition: ScalarValue
    slope: int = 0
    moving: ScalarValue = 0
    relation: str = ""
    bound: ScalarValue = 0
    type: Scalar = UINT
    end: int | None = None
    """The iteration in which it first fails, if its start and its bound are numbers."""

    def first_failure(self, start: int, bound: int) -> int | None:
        """None if it may not fail before `moving` wraps around."""
        slope = self.slope
        if self.relation == "!=":
            steps, rest = divmod(bound - start, slope)
            return steps if steps >= 0 and not rest else None
        if self.relation[0] == "<":
            limit, ceiling = bound + (self.relation == "<="), self.type.greatest
        else:
            start, slope, limit, ceiling = -start, -slope, -bound + (self.relation == ">="), -self.type.least
        if start >= limit:
            return 0
        return -((start - limit) // slope) if slope > 0 and limit - 1 + slope <= ceiling else None


def test_of(condition: ScalarValue, counter: Term, varies: Callable[[ScalarValue], bool], forms: AffineForms) -> Test:
    comparison, holds = without_negation(condition)
    if not isinstance(comparison, Operation) or comparison.operand_type.is_float:
        return Test(condition)
    if comparison.operator == "<":
        relations = ("<", ">") if holds else (">=", "<=")
    elif comparison.operator == "==" and not holds:
        relations = ("!=", "!=")
    else:
        return Test(condition)
    for side in (0, 1):
        moving, bound = comparison.operands[side], comparison.operands[1 - side]
        form = forms.of(moving)
        if counter in form.atoms and not varies(bound):
            test = Test(condition, form.atoms[counter], moving, relations[side], bound, comparison.operand_type)
            if len(form.atoms) == 1 and isinstance(bound, int):
                test.end = test.first_failure(test.type.wrap(form.constant), bound)
            if len(form.atoms) == 1 or not any(map(varies, form.atoms.keys() - {counter})):
                return test
    return Test(condition)
