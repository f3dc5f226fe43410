"""Closes the values that loops carry from one iteration to the next, and leave behind."""

from __future__ import annotations

from functools import partial
from typing import Final

from hlsl_linalg.flow.graph.evaluation import Evaluator, Frame, Undecided
from hlsl_linalg.flow.graph.terms import (
    HAS_PHI,
    ExitValue,
    Loop,
    LoopPhi,
    Operation,
    ScalarValue,
    Term,
    same,
)
from hlsl_linalg.prove.budget import MOST_STEPS_FOR_A_QUESTION, BudgetSpent
from hlsl_linalg.prove.closing.formulas import (
    Deferred,
    Formulas,
    Iteration,
    Step,
)
from hlsl_linalg.prove.closing.loops import FARTHEST, STEPS_BEFORE_DEFERRING, LoopEvaluator
from hlsl_linalg.spec.types import BOOL, UINT

_LONGEST_CYCLE: Final = 16


class PhiEvaluator(LoopEvaluator):
    """A value that settles or cycles gets a closed form. Any other is deferred until its iteration is a number."""

    def __init__(self, formulas: Formulas) -> None:
        LoopEvaluator.__init__(self, formulas)
        self._cycles: dict[tuple[Frame, LoopPhi], tuple[list[ScalarValue], int] | None] = {}
        self._pinned: dict[tuple[Frame, Loop], Iteration] = {}
        self._is_unrolling = False
        self.inducts = True

    def exit(self, term: ExitValue, frame: Frame) -> ScalarValue:
        loop = term.owner
        inner, last = self.simplify(term.value), self.last(loop, frame)
        value = self.value(inner, self.enter(frame, loop, last))
        is_carried = isinstance(inner, Term) and inner.flags & HAS_PHI and isinstance(value, Term)
        if is_carried and self.inducts and isinstance(last, int) and last > _LONGEST_CYCLE:
            # Induction is cheaper than so long a term, and needs a variable.
            return self.value(
                inner, self.enter(frame, loop, self._pinned.setdefault((frame, loop), Iteration(loop, last, last)))
            )
        return value

    def carried(self, term: LoopPhi, frame: Frame) -> ScalarValue:
        outside, iteration = frame.parent, self.value(term.owner.counter, frame)
        assert outside is not None
        if not frame.iteration or (frame.iteration > 0 and self._is_unrolling):
            return self._unrolled(term, outside, frame.iteration)
        cycle = None if 0 < frame.iteration <= _LONGEST_CYCLE else self._cycle(term, outside)
        if cycle is not None:
            return self._in_cycle(*cycle, iteration, term)
        if frame.iteration > 0:
            value = self._within(STEPS_BEFORE_DEFERRING, term, outside, frame.iteration)
            if value is not None:
                return value
        return self.in_common(term, term, frame, lambda: self._deferred(term, outside, iteration))

    def _deferred(self, term: LoopPhi, outside: Frame, iteration: ScalarValue) -> Deferred:
        deferred = Deferred(term, iteration, term.type, partial(self._expand, term, outside))
        deferred.step = partial(self._step, term, outside)
        return deferred

    def _step(self, term: LoopPhi, outside: Frame, iteration: Iteration) -> Step:
        frame = self.enter(outside, term.owner, iteration)
        after = self.value(self.simplify(term.next), frame)
        return Step(self.value(term, frame), after, self.formulas.all(self.closed_tests(frame)))

    def _unrolled(self, term: LoopPhi, outside: Frame, iteration: int) -> ScalarValue:
        loop = term.owner
        if iteration > 1 and term not in outside.enter(loop, iteration - 1).values:
            # From the start, so that the stack stays shallow.
            for at in range(1, iteration):
                self.value(term, outside.enter(loop, at))
        return Evaluator.carried(self, term, outside.enter(loop, iteration))

    def _within(self, steps: int, term: LoopPhi, outside: Frame, iteration: int) -> ScalarValue | None:
        before, was_unrolling = self.steps_left, self._is_unrolling
        self.steps_left, self._is_unrolling = steps, True
        try:
            return self._unrolled(term, outside, iteration)
        except Undecided:
            return None
        finally:
            self.formulas.budget.steps += steps - self.steps_left
            self.steps_left, self._is_unrolling = before, was_unrolling

    def _expand(self, term: LoopPhi, outside: Frame, iteration: int) -> ScalarValue:
        value = self._within(MOST_STEPS_FOR_A_QUESTION // 2, term, outside, iteration)
        if value is None:
            raise BudgetSpent(f"a proof needs `{term.variable.name}` after {iteration:,} iterations")
        return value

    def _cycle(self, term: LoopPhi, outside: Frame) -> tuple[list[ScalarValue], int] | None:
        """A value's first few states, and the one to which it returns after them, if it does."""
        key = outside, term
        if term.type.is_float:
            return None
        if key not in self._cycles:
            self._cycles[key] = None
            self._cycles[key] = self._settling(term, outside) or self._orbit(term, outside)
        return self._cycles[key]

    def _settling(self, term: LoopPhi, outside: Frame) -> tuple[list[ScalarValue], int] | None:
        """By induction: if the first iteration gives a value that every other leaves alone."""
        loop = term.owner
        first, second = [self._within(STEPS_BEFORE_DEFERRING, term, outside, at) for at in (0, 1)]
        if first is None or second is None:
            return None
        if self._keeps(term, outside, second):
            return [first, second], 1
        for truth in (0, 1) if term.type is BOOL and isinstance(second, Term) else ():
            is_other = self.builder.negate(second) if truth else second
            goes_on = self.formulas.all(self.closed_tests(outside.enter(loop, 0)))
            if self._keeps(term, outside, truth) and self.formulas.is_impossible(
                self.builder.both(goes_on, is_other), False
            ):
                return [first, truth], 1
        return None

    def _keeps(self, term: LoopPhi, outside: Frame, value: ScalarValue) -> bool:
        frame = self.enter(outside, term.owner, Iteration(term.owner, FARTHEST))
        frame.values[term] = value
        return same(self.value(self.simplify(term.next), frame), value)

    def _orbit(self, term: LoopPhi, outside: Frame) -> tuple[list[ScalarValue], int] | None:
        """Values that follow from each other alone, like the cursors of a ring, repeat once they all do."""
        loop = term.owner
        system = self.analyses.sources_of([term], within=loop)
        if not all(isinstance(each, LoopPhi) and each.owner is loop for each in system):
            return None
        states: list[list[ScalarValue | None]] = []
        phis = [term, *[each for each in system if isinstance(each, LoopPhi)]]
        for at in range(_LONGEST_CYCLE + 1):
            state = [self._within(STEPS_BEFORE_DEFERRING, each, outside, at) for each in phis]
            if state in states:
                return [each[0] or 0 for each in states], states.index(state)
            is_computed = any(isinstance(each, Operation) for each in state)
            if None in state or (is_computed and at > len(phis) + 1):
                return None
            states.append(state)
        return None

    def _in_cycle(self, values: list[ScalarValue], start: int, iteration: ScalarValue, term: LoopPhi) -> ScalarValue:
        builder, ring = self.builder, tuple(values[start:])
        position = builder.binary("%", builder.binary("-", iteration, start, UINT), len(ring), UINT)
        value = builder.pick(position, ring, term.type)
        for at in reversed(range(start)):
            value = self.formulas.select(builder.binary("==", iteration, at, UINT), values[at], value, term.type, None)
        return value
