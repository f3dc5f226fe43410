"""Rids terms of the loops that need not stand in them.

What a loop leaves alone becomes its initial value, what it steps evenly becomes a multiple of the counter, and what
a short constant loop leaves behind is written out.
"""

from typing import Final

from hlsl_linalg.flow.graph.affine import Forms
from hlsl_linalg.flow.graph.builder import Algebra
from hlsl_linalg.flow.graph.evaluation import Evaluator, Frame, Undecided
from hlsl_linalg.flow.graph.terms import (
    HAS_CARRIED,
    Carried,
    Choice,
    Cycle,
    Exit,
    Leaf,
    Operation,
    Term,
    conjuncts,
    same,
)
from hlsl_linalg.flow.graph.trips import Test, test_of
from hlsl_linalg.spec.types import BOOL, UINT

_UNROLLING_STEPS: Final = 2_000


class Simplifier(Evaluator):
    def __init__(self, algebra: Algebra, forms: Forms) -> None:
        Evaluator.__init__(self, algebra, HAS_CARRIED)
        self.forms = forms
        self._tests: dict[Cycle, list[Test]] = {}
        self._too_long: set[Cycle] = set()

    def simplify(self, value: Leaf) -> Leaf:
        if isinstance(value, Term) and value.flags & HAS_CARRIED:
            known = self.root.values.get(value)
            return self.value(value, self.root) if known is None else known
        return value

    def tests(self, cycle: Cycle) -> list[Test]:
        if cycle not in self._tests:
            conditions = conjuncts(self.simplify(cycle.again))
            self._tests[cycle] = [test_of(condition, cycle, self.forms) for condition in conditions]
        return self._tests[cycle]

    def in_iteration(self, term: Carried, iteration: int) -> Leaf:
        steps, self.steps_left = self.steps_left, _UNROLLING_STEPS // 8
        try:
            return self.value(term, self.root.enter(term.owner, iteration))
        except Undecided:
            return term
        finally:
            self.steps_left = steps

    def last_iteration(self, cycle: Cycle) -> int | None:
        last = self.exit(Exit(cycle, cycle.counter), self.root)
        return last if isinstance(last, int) else None

    def choose(self, term: Choice, condition: Term, frame: Frame) -> Leaf:
        if_true, if_false = self.value(term.if_true, frame), self.value(term.if_false, frame)
        if condition is term.condition and same(if_true, term.if_true) and same(if_false, term.if_false):
            return term
        return self.algebra.choice(condition, if_true, if_false, term.type, term.branch)

    def carried(self, term: Carried, frame: Frame) -> Leaf:
        if frame.parent is not None:
            return Evaluator.carried(self, term, frame)
        if term.next is term or same(term.next, term.initial):
            return self.simplify(term.initial)
        if term.type.is_float or term.type is BOOL:
            return term
        # Whatever refers to it meanwhile keeps it as it is, which is less precise but no less true.
        frame.values[term] = term
        step = self._step(term.next, term, {})
        if step is None:
            return term
        algebra, type = self.algebra, term.type
        distance = algebra.binary("*", algebra.cast(term.owner.counter, UINT, type), step, type)
        return algebra.binary("+", self.simplify(term.initial), distance, type)

    def _step(self, value: Leaf, term: Carried, seen: dict[Term, Leaf | None]) -> Leaf | None:
        """`value - term`, if the loop does not change that."""
        if value is term:
            return 0
        if not isinstance(value, Term) or value.cycle is not term.owner or value.type.is_float:
            return None
        if value not in seen:
            seen[value] = self._step_of(value, term, seen)
        return seen[value]

    def _step_of(self, value: Term, term: Carried, seen: dict[Term, Leaf | None]) -> Leaf | None:
        if isinstance(value, Choice):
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
                if isinstance(other, Term) and other.cycle is term.owner:
                    return None
                return self.algebra.binary(
                    value.operator, step, self.algebra.cast(other, value.type, term.type), term.type
                )
        return None

    def exit(self, term: Exit, frame: Frame) -> Leaf:
        cycle, value = term.owner, self.simplify(term.value)
        if not isinstance(value, Term) or value.cycle is not cycle:
            return self.value(value, frame)
        if frame.parent is not None:
            return Evaluator.exit(self, term, frame)
        if cycle in self._too_long and value.flags & HAS_CARRIED:
            return term
        steps, self.steps_left = self.steps_left, _UNROLLING_STEPS
        try:
            return Evaluator.exit(self, term, frame)
        except Undecided:
            self._too_long.add(cycle)
            return term
        finally:
            self.steps_left = steps
