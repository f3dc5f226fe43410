"""Evaluates terms in given iterations of their loops. What it is not told stays a term."""

from __future__ import annotations

from typing import Final

from hlsl_linalg.flow.graph.builder import Algebra
from hlsl_linalg.flow.graph.terms import Carried, Choice, Counter, Cycle, Exit, Id, Leaf, Operation, Pick, Term, Unknown
from hlsl_linalg.flow.graph.trips import Test

# How far apart two threads of one witness are.
SAME_THREAD: Final = 0
SAME_GROUP: Final = 1
ANY_GROUP: Final = 2


class Undecided(Exception):
    """The evaluation needs something that is not known, or has run out of steps."""


class Frame:
    """One iteration of a loop, within the frames of the loops around it. The root stands for no loop."""

    __slots__ = ("cycle", "ends", "inner", "iteration", "parent", "values")

    def __init__(self, parent: Frame | None, cycle: Cycle | None, iteration: int) -> None:
        self.parent = parent
        self.cycle = cycle
        self.iteration = iteration
        self.values: dict[Term, Leaf] = {}
        self.inner: dict[tuple[Cycle, int], Frame] = {}
        self.ends: dict[Cycle, int] = {}

    def enter(self, cycle: Cycle, iteration: int) -> Frame:
        frame = self.inner.get((cycle, iteration))
        if frame is None:
            frame = self.inner[cycle, iteration] = Frame(self, cycle, iteration)
        return frame


class Evaluator:
    def __init__(self, algebra: Algebra, changed_flags: int = ~0) -> None:
        self.algebra = algebra
        self._changed_flags = changed_flags
        """Outside all frames, a term with none of these stays as it is."""
        self.root = Frame(None, None, 0)
        self.steps_left = 0
        self.reads_anew = False
        """Whether memory that a loop leaves alone may still change between iterations, as other groups write it."""

    def simplify(self, value: Leaf) -> Leaf:
        raise NotImplementedError

    def tests(self, cycle: Cycle) -> list[Test]:
        raise NotImplementedError

    def goes_on(self, condition: Term, iteration: int) -> bool:
        """Whether a loop goes round again, when its test does not come out constant."""
        raise Undecided

    def choose(self, term: Choice, condition: Term, frame: Frame) -> Leaf:
        raise NotImplementedError

    def identify(self, term: Id) -> Leaf:
        return term

    def value(self, value: Leaf, frame: Frame) -> Leaf:
        if not isinstance(value, Term):
            return value
        while frame.cycle is not value.cycle and frame.parent is not None:
            frame = frame.parent
        result = frame.values.get(value)
        if result is None:
            if frame.parent is not None:
                self.steps_left -= 1
                if self.steps_left < 0:
                    raise Undecided
            elif not value.flags & self._changed_flags:
                return value
            result = frame.values[value] = self._compute(value, frame)
        return result

    def _compute(self, term: Term, frame: Frame) -> Leaf:
        if isinstance(term, Operation):
            operands: tuple[Leaf, ...] = (self.value(term.operands[0], frame),)
            if term.operator == "&&" and operands[0] == 0:
                return 0
            for operand in term.operands[1:]:
                operands += (self.value(operand, frame) if isinstance(operand, Term) else operand,)
            return term if operands == term.operands else self.algebra.reapply(term, operands)
        if isinstance(term, Unknown):
            return self.unknown(term, frame, 0)
        if isinstance(term, Id):
            return self.identify(term)
        if isinstance(term, Choice):
            condition = self.value(term.condition, frame)
            if isinstance(condition, Term):
                return self.choose(term, condition, frame)
            return self.chosen(term, bool(condition), frame)
        if isinstance(term, Counter):
            return term if frame.parent is None else frame.iteration
        if isinstance(term, Carried):
            return self.carried(term, frame)
        if isinstance(term, Exit):
            return self.exit(term, frame)
        return self._pick(term, frame) if isinstance(term, Pick) else term

    def chosen(self, term: Choice, holds: bool, frame: Frame) -> Leaf:
        return self.value(term.if_true if holds else term.if_false, frame)

    def _pick(self, term: Pick, frame: Frame) -> Leaf:
        index = self.value(term.index, frame)
        if isinstance(index, Term):
            return self.algebra.pick(index, tuple([self.value(item, frame) for item in term.items]), term.type)
        return self.value(self.algebra.pick(index, term.items, term.type), frame)

    def unknown(self, term: Unknown, frame: Frame, thread: int) -> Leaf:
        if not term.operands and not term.is_volatile:
            return term
        operands = tuple([self.value(operand, frame) for operand in term.operands])
        when, cycle = term.when, term.own_cycle
        while term.is_volatile and frame.parent is not None and frame.cycle is not None:
            if self.reads_anew or (term.changes_in is not None and frame.cycle.depth <= term.changes_in.depth):
                when = (*when, frame.iteration)
            cycle, frame = frame.cycle.parent, frame.parent
        return self.algebra.instance(term, operands, cycle, when, thread)

    def carried(self, term: Carried, frame: Frame) -> Leaf:
        assert frame.parent is not None
        if frame.iteration == 0:
            return self.value(self.simplify(term.initial), frame.parent)
        return self.value(self.simplify(term.next), frame.parent.enter(term.owner, frame.iteration - 1))

    def exit(self, term: Exit, frame: Frame) -> Leaf:
        cycle = term.owner
        if cycle not in frame.ends:
            frame.ends[cycle] = self._last_iteration(cycle, frame)
        return self.value(self.simplify(term.value), frame.enter(cycle, frame.ends[cycle]))

    def plan(self, cycle: Cycle, outside: Frame) -> tuple[int | None, list[Leaf]]:
        """The iteration in which a linear test first fails, if any does, and the tests that need trying one by one."""
        first = outside.enter(cycle, 0)
        end: int | None = None
        rest: list[Leaf] = []
        for test in self.tests(cycle):
            start, bound = (self.value(test.moving, first), self.value(test.bound, first)) if test.slope else (0.0, 0)
            failure = test.first_failure(start, bound) if isinstance(start, int) and isinstance(bound, int) else None
            if failure is None:
                rest.append(test.condition)
            else:
                end = failure if end is None else min(end, failure)
        return end, rest

    def _last_iteration(self, cycle: Cycle, outside: Frame) -> int:
        end, rest = self.plan(cycle, outside)
        iteration = 0
        while iteration != end and (rest or end is None):
            frame = outside.enter(cycle, iteration)
            self.steps_left -= 1
            if self.steps_left < 0:
                raise Undecided
            for condition in rest:
                outcome = self.value(condition, frame)
                if not (self.goes_on(outcome, iteration) if isinstance(outcome, Term) else outcome):
                    return iteration
            iteration += 1
        return end or 0
