"""Evaluates terms in given iterations of their loops. What it is not told stays a term."""

from __future__ import annotations

from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import (
    Counter,
    ExitValue,
    Id,
    IndexedSelect,
    Loop,
    LoopPhi,
    Operation,
    ScalarValue,
    Select,
    Symbol,
    Term,
)
from hlsl_linalg.flow.graph.trips import Test


class Undecided(Exception):
    """The evaluation needs something that is not known, or has run out of steps."""


class Frame:
    """One iteration of a loop, within the frames of the loops around it. The root stands for no loop."""

    __slots__ = ("ends", "inner", "iteration", "loop", "parent", "values")

    def __init__(self, parent: Frame | None, loop: Loop | None, iteration: int) -> None:
        self.parent = parent
        self.loop = loop
        self.iteration = iteration
        self.values: dict[Term, ScalarValue] = {}
        self.inner: dict[tuple[Loop, int], Frame] = {}
        self.ends: dict[Loop, int] = {}

    def enter(self, loop: Loop, iteration: int) -> Frame:
        frame = self.inner.get((loop, iteration))
        if frame is None:
            frame = self.inner[loop, iteration] = Frame(self, loop, iteration)
        return frame


class Evaluator:
    def __init__(self, builder: TermBuilder, changed_flags: int = ~0) -> None:
        self.builder = builder
        self._changed_flags = changed_flags
        """Outside all frames, a term with none of these stays as it is."""
        self.root = Frame(None, None, 0)
        self.steps_left = 0
        self.reads_anew = False
        """Whether memory that a loop leaves alone may still change between iterations, as other groups write it."""

    def simplify(self, value: ScalarValue) -> ScalarValue:
        raise NotImplementedError

    def tests(self, loop: Loop) -> list[Test]:
        raise NotImplementedError

    def goes_on(self, condition: Term, iteration: int) -> bool:
        """Whether a loop goes round again, when its test does not come out constant."""
        raise Undecided

    def choose(self, term: Select, condition: Term, frame: Frame) -> ScalarValue:
        raise NotImplementedError

    def identify(self, term: Id) -> ScalarValue:
        return term

    def value(self, value: ScalarValue, frame: Frame) -> ScalarValue:
        if not isinstance(value, Term):
            return value
        while frame.loop is not value.loop and frame.parent is not None:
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

    def _values(self, values: tuple[ScalarValue, ...], frame: Frame) -> tuple[ScalarValue, ...]:
        if len(values) == 1:
            return (self.value(values[0], frame),)
        return tuple([self.value(each, frame) for each in values])

    def _compute(self, term: Term, frame: Frame) -> ScalarValue:
        if type(term) is Operation:
            operands = term.operands
            if len(operands) != 2:
                return self.apply(term, self._values(operands, frame))
            left, right = operands
            left = self.value(left, frame)
            if term.operator == "&&" and left == 0:
                return 0
            return self.apply(term, (left, self.value(right, frame) if isinstance(right, Term) else right))
        if type(term) is LoopPhi:
            return self.carried(term, frame)
        if type(term) is Counter:
            return term if frame.parent is None else frame.iteration
        if type(term) is Select:
            condition = self.value(term.condition, frame)
            if isinstance(condition, Term):
                return self.choose(term, condition, frame)
            return self.chosen(term, bool(condition), frame)
        if type(term) is ExitValue:
            return self.exit(term, frame)
        if isinstance(term, Symbol):
            return self.unknown(term, frame)
        if isinstance(term, Id):
            return self.identify(term)
        return self._pick(term, frame) if isinstance(term, IndexedSelect) else term

    def apply(self, term: Operation, operands: tuple[ScalarValue, ...]) -> ScalarValue:
        return term if operands == term.operands else self.builder.reapply(term, operands)

    def item(self, term: IndexedSelect, index: int | float) -> ScalarValue:
        return self.builder.pick(index, term.items, term.type)

    def chosen(self, term: Select, holds: bool, frame: Frame) -> ScalarValue:
        return self.value(term.if_true if holds else term.if_false, frame)

    def _pick(self, term: IndexedSelect, frame: Frame) -> ScalarValue:
        index = self.value(term.index, frame)
        if isinstance(index, Term):
            return self.builder.pick(index, self._values(term.items, frame), term.type)
        return self.value(self.item(term, index), frame)

    def unknown(self, term: Symbol, frame: Frame) -> ScalarValue:
        if not term.operands and not term.is_volatile:
            return term
        operands = self._values(term.operands, frame)
        when, loop = self.executions(term, frame)
        return self.builder.instance(term, operands, loop, when)

    def executions(self, term: Symbol, frame: Frame) -> tuple[tuple[ScalarValue, ...], Loop | None]:
        """The iterations that tell one value of an unknown from another, and the loop that is left around them."""
        when, loop = term.when, term.own_loop
        while term.is_volatile and frame.parent is not None and frame.loop is not None:
            if self.reads_anew or (term.changes_in is not None and frame.loop.depth <= term.changes_in.depth):
                when = (*when, self.value(frame.loop.counter, frame))
            loop, frame = frame.loop.parent, frame.parent
        return when, loop

    def carried(self, term: LoopPhi, frame: Frame) -> ScalarValue:
        assert frame.parent is not None
        if frame.iteration == 0:
            return self.value(self.simplify(term.initial), frame.parent)
        return self.value(self.simplify(term.next), frame.parent.enter(term.owner, frame.iteration - 1))

    def exit(self, term: ExitValue, frame: Frame) -> ScalarValue:
        loop = term.owner
        if loop not in frame.ends:
            frame.ends[loop] = self.final_iteration(loop, frame)
        return self.value(self.simplify(term.value), frame.enter(loop, frame.ends[loop]))

    def plan(self, loop: Loop, outside: Frame) -> tuple[int | None, list[ScalarValue]]:
        """The iteration in which a linear test first fails, if any does, and the tests that need trying one by one."""
        first = outside.enter(loop, 0)
        end: int | None = None
        rest: list[ScalarValue] = []
        for test in self.tests(loop):
            start, bound = (self.value(test.moving, first), self.value(test.bound, first)) if test.slope else (0.0, 0)
            failure = test.first_failure(start, bound) if isinstance(start, int) and isinstance(bound, int) else None
            if failure is None:
                rest.append(test.condition)
            else:
                end = failure if end is None else min(end, failure)
        return end, rest

    def final_iteration(self, loop: Loop, outside: Frame) -> int:
        end, rest = self.plan(loop, outside)
        iteration = 0
        while iteration != end and (rest or end is None):
            frame = outside.enter(loop, iteration)
            self.steps_left -= 1
            if self.steps_left < 0:
                raise Undecided
            for condition in rest:
                outcome = self.value(condition, frame)
                if not (self.goes_on(outcome, iteration) if isinstance(outcome, Term) else outcome):
                    return iteration
            iteration += 1
        return end or 0
