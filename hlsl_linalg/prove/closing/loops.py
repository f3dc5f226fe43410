"""Closes the control of loops: whether one gets to an iteration, and in which it ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from hlsl_linalg.flow.graph.evaluation import Frame, Undecided
from hlsl_linalg.flow.graph.terms import (
    HAS_GROUP_ID,
    Loop,
    ScalarValue,
    Symbol,
    Term,
    conjuncts,
)
from hlsl_linalg.flow.graph.trips import Test, test_of
from hlsl_linalg.prove.budget import MOST_STEPS_FOR_A_QUESTION, BudgetSpent
from hlsl_linalg.prove.closing.formulas import (
    ClosedEvaluator,
    Deferred,
    Formulas,
    Iteration,
    Substitution,
    comparison_in,
)
from hlsl_linalg.spec.types import BOOL, UINT

FARTHEST: Final = 1 << 30
"""No loop is taken to move its variable further than this, so that none runs until it wraps around."""
STEPS_BEFORE_DEFERRING: Final = 2_000
_MOST_UNDECIDED_TESTS: Final = 2_048
"""Each iteration whose test does not come out constant makes the condition longer."""
_ANY: Final = -1
"""The iteration of a frame whose counter is a term."""


class LoopEvaluator(ClosedEvaluator):
    def __init__(self, formulas: Formulas) -> None:
        ClosedEvaluator.__init__(self, formulas)
        self.analyses = formulas.analyses
        self.steps_left = 1 << 62
        self._frames: dict[tuple[Frame, Loop, Term], Frame] = {}
        self._reached: dict[Frame, ScalarValue] = {}
        self._lasts: dict[tuple[Frame, Loop], ScalarValue] = {}

    def simplify(self, value: ScalarValue) -> ScalarValue:
        return self.analyses.simplify(value)

    def tests(self, loop: Loop) -> list[Test]:
        return self.analyses.simplifier.tests(loop)

    def enter(self, outside: Frame, loop: Loop, iteration: ScalarValue) -> Frame:
        if not isinstance(iteration, Term):
            return outside.enter(loop, int(iteration))
        if (outside, loop, iteration) not in self._frames:
            frame = self._frames[outside, loop, iteration] = Frame(outside, loop, _ANY)
            frame.values[loop.counter] = iteration
        return self._frames[outside, loop, iteration]

    def any_iteration(self, outside: Frame, loop: Loop) -> ScalarValue:
        last = self.analyses.simplifier.last_iteration(loop)
        high = min(self.analyses.ranges.of(loop.counter).high if last is None else last, FARTHEST)
        if not high:
            return 0
        variable = Iteration(loop, high)
        if last is not None:
            return variable
        variable.reached = lambda at: self.reached(outside.enter(loop, at))
        variable.is_open = any(map(self._is_up_to_the_host, self.closed_tests(self.enter(outside, loop, variable))))
        return variable

    def closed_tests(self, frame: Frame) -> list[ScalarValue]:
        """What must hold in an iteration for another to follow."""
        assert frame.loop is not None
        tests = conjuncts(self.value(self.simplify(frame.loop.again), frame))
        self.formulas.loop_tests.update(filter(None, map(comparison_in, tests)))
        return tests

    def _is_up_to_the_host(self, test: ScalarValue) -> bool:
        comparison = comparison_in(test)
        sides = (
            self.analyses.forms.difference(comparison.operands[0], comparison.operands[1]).atoms
            if comparison
            else [test]
        )
        for part in self.formulas.parts(sides):
            if isinstance(part, Deferred):
                if self.is_carried_from_the_host(part):
                    return True
            elif (
                isinstance(part, Symbol) or part.flags & HAS_GROUP_ID or (isinstance(part, Iteration) and part.is_open)
            ):
                return True
        return False

    def is_carried_from_the_host(self, value: Deferred) -> bool:
        sources = self.analyses.sources_of([value.lane_value or 0])
        return any(isinstance(each, Symbol) or each.flags & HAS_GROUP_ID for each in sources)

    def reached(self, frame: Frame) -> ScalarValue:
        """Whether a loop gets as far as the iteration of a frame, once it has started."""
        if frame not in self._reached:
            self._reached[frame] = self._gets_to(frame)
        return self._reached[frame]

    def _gets_to(self, frame: Frame) -> ScalarValue:
        loop, outside, builder = frame.loop, frame.parent, self.builder
        assert loop is not None and outside is not None
        iteration = self.value(loop.counter, frame)
        if isinstance(iteration, Iteration) and iteration.owner is loop:
            return self._gets_to_any(frame, iteration, [])
        if isinstance(iteration, Term):
            before = self.enter(outside, loop, self.any_iteration(outside, loop))
            return self._at(self.reached(before), before, iteration)
        if not frame.iteration:
            return 1
        end, rest = self.plan(loop, outside)
        if end is not None and end < frame.iteration:
            return 0
        if not rest:
            return 1
        previous = outside.enter(loop, frame.iteration - 1)
        for at in range(0 if previous not in self._reached else frame.iteration, frame.iteration):
            self.formulas.budget.steps += len(rest)
            reached = self.reached(outside.enter(loop, at))
            if reached == 0:
                return 0
            if isinstance(reached, Term) and at > _MOST_UNDECIDED_TESTS:
                raise BudgetSpent(f"a proof needs the tests of {frame.iteration:,} iterations of a loop")
            if at > MOST_STEPS_FOR_A_QUESTION:
                return builder.untracked(BOOL)
        return self.formulas.all([self.reached(previous), *self.closed_tests(previous)])

    def _at(self, value: ScalarValue, frame: Frame, iteration: ScalarValue) -> ScalarValue:
        """A closed value of one frame of any iteration, in another."""
        assert frame.loop is not None
        counter = self.value(frame.loop.counter, frame)
        if not isinstance(counter, Term):
            return self.builder.binary("==", iteration, counter, UINT)
        within = self.builder.binary("<=", iteration, self.analyses.ranges.of(counter).high, UINT)
        return self.builder.both(within, Substitution(self.formulas, {counter: iteration}).of(value))

    def linear_tests(self, frame: Frame, variable: Iteration) -> list[Test]:
        def varies(value: ScalarValue) -> bool:
            return variable in self.formulas.parts([value], with_axioms=True)

        return [test_of(test, variable, varies, self.analyses.forms) for test in self.closed_tests(frame)]

    def reached_and_passed(self, frame: Frame, test: ScalarValue) -> ScalarValue:
        """Like `reached`, where the loop's test holds in that iteration too, which makes for a simpler condition."""
        assert frame.loop is not None
        variable = self.value(frame.loop.counter, frame)
        is_any = isinstance(variable, Iteration) and variable.owner is frame.loop
        reached = (
            self._gets_to_any(frame, variable, conjuncts(test))
            if is_any and isinstance(variable, Iteration)
            else self.reached(frame)
        )
        return self.builder.both(reached, test)

    def _gets_to_any(self, frame: Frame, variable: Iteration, passed: list[ScalarValue]) -> ScalarValue:
        if self.analyses.simplifier.last_iteration(variable.owner) is not None:
            return 1
        builder, formulas = self.builder, self.formulas
        at_start = Substitution(formulas, {variable: 0})
        just_before = Substitution(formulas, {variable: builder.binary("-", variable, 1, UINT)})
        limits: list[ScalarValue] = []
        earlier: list[ScalarValue] = []
        is_exact = True
        for test in self.linear_tests(frame, variable):
            parts = formulas.parts([test.condition], with_axioms=True)
            is_rising = test.slope > 0
            if variable not in parts:
                earlier += [] if test.condition in passed else [test.condition]
            elif _nears_its_bound(test, at_start.of(test.moving)):
                # Such a test has held all along if it held last time, and nothing has wrapped around.
                if variable.high * abs(test.slope) > FARTHEST:
                    limits.append(builder.binary("<=", variable, FARTHEST // abs(test.slope), UINT))
                latest = Substitution(formulas, {}) if test.condition in passed else just_before
                held = [at_start.of(test.condition), latest.of(test.condition)]
                if not is_rising:
                    held.append(builder.binary("<=", latest.of(test.moving), at_start.of(test.moving), test.type))
                (earlier if latest is just_before else limits).extend(held)
            elif test.relation == "!=" and abs(test.slope) == 1 and test.type.bits == UINT.bits:
                ends = (test.bound, at_start.of(test.moving))[:: test.slope]
                distance = builder.cast(builder.binary("-", ends[0], ends[1], test.type), test.type, UINT)
                limits.append(builder.binary("<=", variable, distance, UINT))
            else:
                is_exact = False
                if not any(isinstance(part, (Deferred, Iteration)) and part is not variable for part in parts):
                    earlier += [at_start.of(test.condition), just_before.of(test.condition)]
        formulas.loop_tests.update(filter(None, map(comparison_in, limits + earlier)))
        if not is_exact:
            limits.append(Deferred(None, variable, BOOL, variable.reached))
        return formulas.all([*limits, builder.either(builder.binary("==", variable, 0, UINT), formulas.all(earlier))])

    def last(self, loop: Loop, outside: Frame) -> ScalarValue:
        if (outside, loop) not in self._lasts:
            last = self._counted_last(loop, outside)
            if last is None:
                last = self.in_common(loop, loop.again, outside, lambda: self._any_last(loop, outside))
            self._lasts[outside, loop] = last
        return self._lasts[outside, loop]

    def in_common(self, name: object, value: ScalarValue, frame: Frame, make: Callable[[], ScalarValue]) -> ScalarValue:
        """A new leaf that follows from a value in a frame, or that of a thread which is sure to agree on the value."""
        return make()

    def _any_last(self, loop: Loop, outside: Frame) -> ScalarValue:
        last = self.any_iteration(outside, loop)
        frame = self.enter(outside, loop, last)
        if isinstance(last, Iteration):
            last.goes_on = lambda at: self.formulas.all(self.closed_tests(outside.enter(loop, at)))
            ends = self.builder.negate(self.formulas.all(self.closed_tests(frame)))
            self.formulas.axioms[last] = self.builder.both(self.reached(frame), ends)
        return last

    def _counted_last(self, loop: Loop, outside: Frame) -> ScalarValue | None:
        steps, self.steps_left = self.steps_left, min(self.steps_left, STEPS_BEFORE_DEFERRING)
        try:
            return self.final_iteration(loop, outside)
        except Undecided:
            return None
        finally:
            self.steps_left = steps


def _nears_its_bound(test: Test, start: ScalarValue) -> bool:
    """Whether a linear test is taken to fail before anything wraps around. With constants, that can be seen."""
    if not test.slope or test.relation == "!=" or (test.slope > 0) != (test.relation[0] == "<"):
        return False
    return (
        not isinstance(start, int)
        or not isinstance(test.bound, int)
        or test.first_failure(start, test.bound) is not None
    )
