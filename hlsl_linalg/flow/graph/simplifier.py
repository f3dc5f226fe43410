"""Rids terms of the loops that need not stand in them.

What a loop leaves alone becomes its initial value, what it steps evenly becomes a multiple of the counter, and what
a short constant loop leaves behind is written out.
"""

from typing import Final

from hlsl_linalg.flow.graph.affine import AffineForms
from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.evaluation import Evaluator, Frame, Undecided
from hlsl_linalg.flow.graph.terms import (
    HAS_PHI,
    ExitValue,
    Loop,
    LoopPhi,
    Operation,
    ScalarValue,
    Select,
    Term,
    conjuncts,
    same,
)
from hlsl_linalg.flow.graph.trips import Test, test_of
from hlsl_linalg.spec.types import BOOL

_UNROLLING_STEPS: Final = 2_000


class Simplifier(Evaluator):
    def __init__(self, builder: TermBuilder, forms: AffineForms) -> None:
        Evaluator.__init__(self, builder, HAS_PHI)
        self.forms = forms
        self._tests: dict[Loop, list[Test]] = {}
        self._too_long: set[Loop] = set()

    def simplify(self, value: ScalarValue) -> ScalarValue:
        if isinstance(value, Term) and value.flags & HAS_PHI:
            known = self.root.values.get(value)
            return self.value(value, self.root) if known is None else known
        return value

    def so_far(self, term: Term) -> ScalarValue:
        """Simplified, if that has been done already."""
        return self.root.values.get(term, term)

    def tests(self, loop: Loop) -> list[Test]:
        if loop not in self._tests:
            self._tests[loop] = self._find_tests(loop)
        return self._tests[loop]

    def _find_tests(self, loop: Loop) -> list[Test]:
        return [
            test_of(condition, loop.counter, lambda each: isinstance(each, Term) and each.loop is loop, self.forms)
            for condition in conjuncts(self.simplify(loop.again))
        ]

    def in_iteration(self, term: LoopPhi, iteration: int) -> ScalarValue:
        steps, self.steps_left = self.steps_left, _UNROLLING_STEPS // 8
        try:
            return self.value(term, self.root.enter(term.owner, iteration))
        except Undecided:
            return term
        finally:
            self.steps_left = steps

    def last_iteration(self, loop: Loop) -> int | None:
        last = self.exit(ExitValue(loop, loop.counter), self.root)
        return last if isinstance(last, int) else None

    def choose(self, term: Select, condition: Term, frame: Frame) -> ScalarValue:
        if_true, if_false = self.value(term.if_true, frame), self.value(term.if_false, frame)
        if condition is term.condition and same(if_true, term.if_true) and same(if_false, term.if_false):
            return term
        return self.builder.choice(condition, if_true, if_false, term.type, term.branch)

    def carried(self, term: LoopPhi, frame: Frame) -> ScalarValue:
        if frame.parent is not None:
            return Evaluator.carried(self, term, frame)
        if term.closed_form is not None:
            return self.simplify(term.closed_form)
        if term.next is term or same(term.next, term.initial):
            return self.simplify(term.initial)
        if term.type.is_float or term.type is BOOL:
            return term
        # Whatever refers to it meanwhile keeps it as it is, which is less precise but no less true.
        frame.values[term] = term
        step = self._step(term.next, term, {})
        if step is None:
            return term
        return self.builder.progression(self.simplify(term.initial), step, term.owner, term.type)

    def _step(self, value: ScalarValue, term: LoopPhi, seen: dict[Term, ScalarValue | None]) -> ScalarValue | None:
        """`value - term`, if the loop does not change that."""
        if value is term:
            return 0
        if not isinstance(value, Term) or value.loop is not term.owner or value.type.is_float:
            return None
        if value not in seen:
            seen[value] = self._step_of(value, term, seen)
        return seen[value]

    def _step_of(self, value: Term, term: LoopPhi, seen: dict[Term, ScalarValue | None]) -> ScalarValue | None:
        if isinstance(value, Select):
            one = self._step(value.if_true, term, seen)
            other = None if one is None else self._step(value.if_false, term, seen)
            return one if one is not None and other is not None and same(one, other) else None
        if not isinstance(value, Operation):
            return None
        if value.operator == "cast":
            is_exact = value.operand_type.bits == value.type.bits == term.type.bits
            return self._step(value.operands[0], term, seen) if is_exact else None
        for side in (0, 1) if value.operator == "+" else (0,) if value.operator == "-" else ():
            step = self._step(value.operands[side], term, seen)
            if step is not None:
                other = self.simplify(value.operands[1 - side])
                if isinstance(other, Term) and other.loop is term.owner:
                    return None
                return self.builder.binary(
                    value.operator, step, self.builder.cast(other, value.type, term.type), term.type
                )
        return None

    def exit(self, term: ExitValue, frame: Frame) -> ScalarValue:
        loop, value = term.owner, self.simplify(term.value)
        if not isinstance(value, Term) or value.loop is not loop:
            return self.value(value, frame)
        if frame.parent is not None:
            return Evaluator.exit(self, term, frame)
        if loop in self._too_long and value.flags & HAS_PHI:
            return term
        steps, self.steps_left = self.steps_left, _UNROLLING_STEPS
        try:
            return Evaluator.exit(self, term, frame)
        except Undecided:
            self._too_long.add(loop)
            return term
        finally:
            self.steps_left = steps
