"""Which iterations of a loop are worth stepping through: one of each kind, in what they do to some accesses."""

from __future__ import annotations

from collections.abc import Callable
from itertools import cycle, islice
from typing import Final

from hlsl_linalg.flow.facts import MemoryAccess
from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.tables import Cells
from hlsl_linalg.flow.graph.terms import (
    Loop,
    LoopPhi,
    Operation,
    PathCondition,
    ScalarValue,
    Term,
    conjuncts,
)
from hlsl_linalg.memory.order.nests import Nest
from hlsl_linalg.memory.values import branches
from hlsl_linalg.memory.values.axes import PHI, THREADS, UNKNOWN
from hlsl_linalg.memory.values.memo import memoized
from hlsl_linalg.memory.values.numbers import Numbers
from hlsl_linalg.memory.values.view import ALL_ITERATIONS, OPEN_ITERATIONS, TooMuch, View
from hlsl_linalg.spec.types import Matrix, innermost_element

_LONG_LOOP: Final = 1 << 11
_LONGEST_LOOP: Final = 1 << 16
"""Of a longer one, only the start and the end are searched for a pattern."""
_LONGEST_PATTERN: Final = 128
"""This many iterations of a loop of unknown length are searched; fewer where it carries the values that matter."""
_LONGEST_CARRIED_PATTERN: Final = 24
GoesOn = Callable[[list[ScalarValue], Frame], bool]
"""Whether some tests may hold in an iteration."""


class Iterations:
    def __init__(self, view: View) -> None:
        self.view = view
        self._simplify, self._axes, self._outline = view.analyses.simplify, view.axes, view.outline
        self._bounded: dict[PathCondition, int] = {}
        self.is_counted = memoized(self._is_counted)

    def _subjects(self, nest: Nest) -> list[ScalarValue]:
        """The addresses and conditions in a loop that may change with its iterations, less its linear tests."""
        if nest.subjects is None:
            loop, view = nest.loop, self.view
            assert loop is not None
            found, paths = list[ScalarValue](), set[PathCondition]()
            for event in nest.events:
                if isinstance(event, MemoryAccess):
                    found += self._outline.address_of(event)
                elif not (event.groupshared or event.device):
                    continue
                step: PathCondition | None = event.path
                while step is not None and step not in paths and step.loop is not loop.parent:
                    paths.add(step)
                    again = conjuncts(self._simplify(step.loop.again)) if step.enters_loop and step.loop else []
                    found += [
                        part for each in again + self._outline.conditions_of(step) for part in self._tests_in(each)
                    ]
                    step = step.parent
            counter, linear = (
                self._axes.of(loop.counter),
                {each.condition for each in view.stepper.tests(loop) if each.slope},
            )
            nest.subjects = [
                each for each in dict.fromkeys(found) if self._axes.of(each) & counter and each not in linear
            ]
        return nest.subjects

    def is_steady(self, nest: Nest) -> bool:
        """Whether all iterations of a loop touch the same bytes."""
        return not self._subjects(nest)

    def _tests_in(self, condition: ScalarValue) -> list[ScalarValue]:
        """The parts of a condition that hold no unknown."""
        if not self._axes.of(condition) & UNKNOWN:
            return [condition]
        if isinstance(condition, Operation) and condition.operator in ("!", "&&"):
            return [part for each in condition.operands for part in self._tests_in(each)]
        return []

    def _is_counted(self, loop: Loop) -> bool:
        """Whether linear tests before its body are all that is known to end a loop."""
        tested = self._head_conditions(loop)
        tests = [each for each in self.view.stepper.tests(loop) if not self._axes.of(each.condition) & UNKNOWN]
        return all([each.slope and each.condition in tested for each in tests])

    def bounded_axes(self, path: PathCondition) -> int:
        """Those along which the view's ranges hold for all executions on a path, in any group."""
        loop, parent = path.loop, path.parent
        if loop is None or parent is None:
            return THREADS | self._axes.coordinate_axes
        axes = self._bounded.get(path)
        if axes is None:
            axes = self.bounded_axes(parent)
            if parent.enters_loop and loop.back is not None and loop.back.continues(path):
                inner = axes | self._axes.of(loop.counter)
                has_own_end = not self._axes.of(self._simplify(loop.again)) & ~inner
                axes = inner if has_own_end and self.is_counted(loop) and not self.view.is_open(loop) else axes
            self._bounded[path] = axes
        return axes

    def is_irregular(self, nest: Nest) -> bool:
        """Whether the counter alone does not tell what an iteration does, or whether it runs."""
        loop = nest.loop
        assert loop is not None
        if not self.is_counted(loop):
            return True
        is_long = self.view.ranges.of(loop.counter).high >= _LONG_LOOP
        if is_long and self._subjects(nest):
            # Too long to be an axis, unless it only marches on.
            spans = map(self.view.ranges.of, self._changing(self._subjects(nest), loop))
            if all(each.high - each.low <= _LONG_LOOP * each.step for each in spans):
                return True
        if not any([_may_steer(each) for each in loop.carried if each is not loop.induction]):
            return False
        chosen = [self.view.analyses.ranges.of(each) for each in self._unknown_phis(nest)]
        if any(each.high - each.low <= _LONGEST_CARRIED_PATTERN * each.step for each in chosen):
            return True
        carried = [each for each in self._subjects(nest) if self._axes.of(each) & PHI]
        return any(self._axes.of(each) & PHI for each in self._changing(carried, loop))

    def is_cut_short(self, nest: Nest) -> bool:
        """Whether a loop may have iterations of kinds that stepping through it does not show."""
        assert nest.loop is not None
        tests = self.view.stepper.tests(nest.loop)
        is_endless = all(self._axes.of(each.condition) & UNKNOWN or each.condition == 1 or each.slope for each in tests)
        return (is_endless and self.view.is_open(nest.loop)) or bool(self._unknown_phis(nest))

    def _unknown_phis(self, nest: Nest) -> list[LoopPhi]:
        """The values that a loop carries into addresses, and that unknowns have a say in."""
        terms = branches.in_sum(self._axes, self._subjects(nest))
        return [each for each in terms if isinstance(each, LoopPhi) and each.owner is nest.loop]

    def _head_conditions(self, loop: Loop) -> list[ScalarValue]:
        """Those of the test before the body."""
        steps = [step for step in loop.back.steps() if step.loop is loop] if loop.back else []
        if not loop.node.tests_first or len(steps) < 2 or steps[1].site is not loop.node.condition:
            return []
        return self._outline.conditions_of(steps[1])

    def _changing(self, values: list[ScalarValue], loop: Loop) -> list[Term]:
        """The largest parts of some values that change with a loop alone, and the loop's phis."""
        counter, outer = self._axes.of(loop.counter), self._axes.counters(loop)
        pending, seen, found = values[:], set[Term](), list[Term]()
        while pending:
            term = self._simplify(pending.pop())
            axes = self.view.axes_of(term)
            if not isinstance(term, Term) or term in seen or not axes & counter:
                continue
            seen.add(term)
            if not axes & ~outer or (axes & PHI and term in loop.carried):
                found.append(term)
            elif isinstance(term, LoopPhi) and not axes & UNKNOWN:
                pending += [*term.inputs(), term.owner.again]
            elif not axes & UNKNOWN or isinstance(term, Operation):
                pending += term.inputs()
        return found

    def of(self, nest: Nest, outside: Frame, goes_on: GoesOn) -> list[int]:
        """Those that show every way in which one iteration follows another, and the last."""
        loop, view = nest.loop, self.view
        assert loop is not None
        is_open = view.is_open(loop) or bool(self._unknown_phis(nest))
        changing = self._changing(self._subjects(nest), loop)
        # The last iteration gets no further than the loop's test.
        count = _LONGEST_PATTERN if is_open else view.ranges.of(loop.counter).high + 2
        tests = [each for each in view.stepper.tests(loop) if not self._axes.of(each.condition) & UNKNOWN]
        if self._axes.of_all(changing) & PHI or not all(each.slope or each.condition == 1 for each in tests):
            conditions = [each.condition for each in tests]
            states, has_ended = self._carried_states(loop, changing, outside, lambda frame: goes_on(conditions, frame))
            numbers, is_open = list(range(len(states))), not has_ended
        elif not changing:
            return list(range(min(count, OPEN_ITERATIONS)))
        else:
            is_long = count > _LONGEST_LOOP
            numbers = [*range(_LONG_LOOP), *range(count - _LONG_LOOP, count)] if is_long else list(range(count))
            given: dict[Term, Cells] = {each.counter: at for each, at in iterations_in(outside).items()}
            columns = list(map(Numbers(view, {**given, loop.counter: numbers}, len(numbers)).rows, changing))
            for term, column in zip(changing, columns, strict=True):
                if is_long and len(set(column)) == 1 and view.ranges.of(term).step:
                    raise TooMuch(f"one of its loops has more than {_LONGEST_LOOP:,} iterations that may differ")
            states = list(zip(*columns, strict=True))
        firsts = dict(zip(zip(states[-2::-1], states[:0:-1], strict=True), numbers[:0:-1], strict=True))
        if is_open and len(firsts) > len(states) // 2:
            # What only marches on may be meant to stop in time.
            return numbers[:OPEN_ITERATIONS]
        return sorted({0, *firsts.values(), *[at - 1 for at in firsts.values()], *([] if is_open else numbers[-3:])})

    def _carried_states(
        self, loop: Loop, changing: list[Term], outside: Frame, goes_on: Callable[[Frame], bool]
    ) -> tuple[list[tuple[ScalarValue, ...]], bool]:
        """What some values are in each iteration in turn, and whether the loop ends there without an unknown."""
        states: list[tuple[ScalarValue, ...]] = []
        can_end = any(
            not self._axes.of(each.condition) & UNKNOWN and each.condition != 1
            for each in self.view.stepper.tests(loop)
        )
        # Values that follow from each other alone, like the cursors of a ring, repeat once they all do.
        phis = [] if can_end else self.view.analyses.sources_of([*changing], within=loop)
        is_ring = bool(phis) and all(isinstance(each, LoopPhi) and each.owner is loop for each in phis)
        firsts: dict[tuple[ScalarValue, ...], int] = {}
        count, at = _LONG_LOOP if can_end else _LONGEST_CARRIED_PATTERN, self.view.stepper.at
        for iteration in range(count):
            frame = outside.enter(loop, iteration)
            first = firsts.setdefault(tuple([at(each, frame) for each in phis]), iteration) if is_ring else iteration
            if first < iteration:
                return [*states, *islice(cycle(states[first:]), count - iteration)], False
            states.append(tuple([at(each, frame) for each in changing]))
            if not goes_on(frame):
                return states, True
        return states, False


def _may_steer(phi: LoopPhi) -> bool:
    """Whether stepping through its loop may tell an address or a condition."""
    return not phi.type.is_float and not isinstance(innermost_element(phi.variable.type), Matrix)


def iterations_in(frame: Frame) -> dict[Loop, int]:
    found = {}
    while frame.parent is not None and frame.loop is not None:
        if frame.iteration != ALL_ITERATIONS:
            found[frame.loop] = frame.iteration
        frame = frame.parent
    return found
