"""One thread of a trial: it evaluates terms, and has the trial pick each id, iteration and branch that it needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.candidates import spread
from hlsl_linalg.flow.graph.evaluation import ANY_GROUP, SAME_GROUP, Evaluator, Frame, Undecided
from hlsl_linalg.flow.graph.terms import (
    BY_IDIOM,
    GROUP,
    HAS_GROUP_ID,
    HAS_SYMBOL,
    THREAD,
    ExitValue,
    Id,
    Loop,
    LoopPhi,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
)
from hlsl_linalg.flow.graph.trips import Test
from hlsl_linalg.flow.orderings import Orderings

if TYPE_CHECKING:
    from hlsl_linalg.flow.witness import Trial

_MOST_STEPS_IN_LOOPS: Final = 3_000
"""For one thread of one trial."""
_MOST_GUESSED_ITERATIONS: Final = 4


class Thread(Evaluator):
    def __init__(self, trial: Trial, goal: PathCondition, number: int, apart: int) -> None:
        self.analyses = trial.search.analyses
        Evaluator.__init__(self, self.analyses.builder)
        self.trial = trial
        self.steps_left = _MOST_STEPS_IN_LOOPS
        self._goal = goal
        self._number = number
        self._apart = apart
        self.iterations: dict[Loop, int] = {}
        self.ids: dict[Id, int] = {}
        """Those that were asked for by name."""
        self.branches: list[tuple[PathCondition, bool]] = []
        """The tests that chose among values, and whether each held."""
        self.exits: dict[Loop, int] = {}
        """The iteration in which it left each loop whose results it used."""
        self.open_loops: list[Loop] = []
        """The loops that it had to assume go on for as long as they did."""
        self.relevant: list[Loop | Term] = []
        """The loops, ids and conditions that its values depended on before it was asked to follow a path."""
        self.relevant_branches: list[tuple[PathCondition, bool]] = []
        self.guesses_trip_counts = True
        self.speaks_for_wave = False
        """Nothing that it will be asked differs between lanes, so it tries only one."""
        self._naming = True

    def steps_taken(self) -> int:
        return _MOST_STEPS_IN_LOOPS - self.steps_left + len(self.root.values)

    def simplify(self, value: ScalarValue) -> ScalarValue:
        return self.analyses.simplify(value)

    def tests(self, loop: Loop) -> list[Test]:
        return self.analyses.simplifier.tests(loop)

    def get(self, value: ScalarValue) -> ScalarValue:
        value = self.analyses.simplify(value)
        return self.value(value, self.frame(value.loop)) if isinstance(value, Term) else value

    def frame(self, loop: Loop | None) -> Frame:
        if loop is None:
            return self.root
        outside = self.frame(loop.parent)
        search = self.trial.search
        if search.outline is not None and loop not in search.outline:
            frame = outside.enter(loop, 0)
            frame.values.update({each: each for each in (loop.counter, *loop.carried)})
            return frame
        if loop not in self.iterations:
            candidates = search.candidates.of(loop.counter) if search.outline is None else search.outline[loop]
            self.iterations[loop] = self.trial.pick(candidates, search.candidates.has_end(loop))
        return outside.enter(loop, self.iterations[loop])

    def may_arrive(self, loop: Loop) -> bool:
        """False if its iterations of a loop and those around it are enough to keep it from its goal."""
        guards = self.analyses.counter_guards(self._goal)
        return all(self.value(guard, self.frame(loop)) != 0 for guard in guards if guard.loop is loop)

    def arrives(self) -> bool:
        """Whether it can take the path to its goal."""
        if not all(map(self.may_arrive, self.iterations)):
            return False
        if self.trial.reasons is None:
            self.trial.reasons = list(self.trial.decisions)
        self.relevant = [*self.iterations, *self.ids, *self.trial.reasons]
        self.relevant_branches = self.branches[:]
        for step in self._goal.steps():
            if step.enters_loop and step.loop is not None:
                if not self._gets_to_iteration(step.loop):
                    return False
            elif not self.trial.decide(self.get(step.condition), True, True):
                return False
        return True

    def _gets_to_iteration(self, loop: Loop) -> bool:
        frame = self.frame(loop)
        if not frame.iteration:
            return True
        assert frame.parent is not None
        end, rest = self.plan(loop, frame.parent)
        is_open = any(isinstance(test.bound, Term) and test.bound.flags & HAS_GROUP_ID for test in self.tests(loop))
        if end is not None and end < frame.iteration:
            return False
        for condition in rest:
            varies = isinstance(condition, Term) and condition.loop is loop
            for iteration in range(frame.iteration if varies else 1):
                outcome = self.value(condition, frame.parent.enter(loop, iteration))
                if not self.trial.decide(outcome, True, True):
                    return False
                is_open = is_open or (varies and Orderings(self.analyses.ranges).outcome(outcome) is None)
        if is_open:
            self.open_loops.append(loop)
        return True

    def goes_on(self, condition: Term, iteration: int) -> bool:
        if not self.guesses_trip_counts or iteration > _MOST_GUESSED_ITERATIONS:
            raise Undecided
        must_end = iteration == _MOST_GUESSED_ITERATIONS and bool(condition.flags & HAS_SYMBOL)
        return self.trial.decide(condition, False, must_end)

    def carried(self, term: LoopPhi, frame: Frame) -> ScalarValue:
        # Which call has made a matrix is never the question.
        if frame.iteration and self.analyses.origins.is_made(term.next):
            return term.next
        if frame.iteration > 1 and frame.parent is not None and _settles(self.simplify(term.next), term):
            frame = frame.parent.enter(term.owner, 1)
        return Evaluator.carried(self, term, frame)

    def exit(self, term: ExitValue, frame: Frame) -> ScalarValue:
        inner, loop = self.simplify(term.value), term.owner
        if isinstance(inner, LoopPhi) and inner.owner is loop and self.analyses.origins.is_made(inner.next):
            again = self.value(self.simplify(loop.again), frame.enter(loop, 0))
            if self.trial.decide(again, False, False):
                return inner.next
        value = Evaluator.exit(self, term, frame)
        self.exits[term.owner] = frame.ends[term.owner]
        return value

    def choose(self, term: Select, condition: Term, frame: Frame) -> ScalarValue:
        if term.branch is None:
            raise Undecided
        is_suspect = self.trial.search.is_suspect
        preferred = is_suspect is not None and is_suspect(term.if_true) and not is_suspect(term.if_false)
        return self.chosen(term, self.trial.decide(condition, preferred, False), frame)

    def chosen(self, term: Select, holds: bool, frame: Frame) -> ScalarValue:
        if term.branch is not None:
            self.branches.append((term.branch, holds))
        return Evaluator.chosen(self, term, holds, frame)

    def unknown(self, term: Symbol, frame: Frame) -> ScalarValue:
        if term.lane_value is not None:
            operand = term.operands[0]
            if self.analyses.level(operand, None, BY_IDIOM) < THREAD:
                return self.value(operand, frame)
            is_first = term.label == "WaveReadLaneFirst()" and self.trial.search.outline is None
            if is_first and self.place(self.analyses.group.lane) == 0:
                return self.value(operand, frame)
        differs = self._apart == ANY_GROUP or (self._apart == SAME_GROUP and (term.level > GROUP or term.reduced > 0))
        found = Evaluator.unknown(self, term, frame)
        if isinstance(found, Symbol) and term.is_volatile and differs and self._number:
            return self.builder.instance(found, found.operands, found.own_loop, (*found.when, -self._number))
        return found

    def identify(self, term: Id) -> ScalarValue:
        if self.trial.search.outline is not None:
            return term
        is_named, self._naming = self._naming, False
        value = self.place(term) if term.definition is None else self._expand(term.definition)
        self._naming = is_named
        if is_named and isinstance(value, int):
            self.ids[term] = value
        return value

    def _expand(self, value: ScalarValue) -> ScalarValue:
        """Past the memo, so that an id which is later asked for by name is still noted."""
        if isinstance(value, Operation):
            return self.builder.reapply(value, tuple([self._expand(operand) for operand in value.operands]))
        return self.identify(value) if isinstance(value, Id) else value

    def place(self, symbol: Id) -> int:
        """The value of an id that follows from no other."""
        group, trial = self.analyses.group, self.trial
        apart = SAME_GROUP if symbol is group.wave or symbol is group.lane else ANY_GROUP
        key = symbol, self._number if self._apart >= apart and symbol is not group.size else 0
        if key not in trial.numbers:
            if symbol is group.size:
                trial.numbers[key] = group.wave_sizes[trial.choose(len(group.wave_sizes))]
            else:
                candidates = self._places(symbol) if apart == SAME_GROUP else trial.search.candidates.of(symbol)
                trial.numbers[key] = trial.pick(candidates) if candidates else 0
        return trial.numbers[key]

    def _places(self, symbol: Id) -> list[int]:
        """The waves, or the lanes of its wave, that the guards on the way to its goal let through."""
        group, ranges = self.analyses.group, self.analyses.ranges_at(self._goal)
        if symbol is group.lane and self.speaks_for_wave:
            return [0]
        size, indices = self.place(group.size), ranges.of(group.index)
        if symbol is group.wave:
            places = range(indices.low // size, indices.high // size + 1)
        elif group.threads % size or indices.high - indices.low + 1 < group.threads:
            first = size * self.place(group.wave)
            places = range(max(indices.low - first, 0), min(indices.high - first + 1, size))
        else:
            places = range(size)
        own = ranges.of(symbol)
        return [places[at] for at in spread(len(places)) if places[at] in own]


def _settles(value: ScalarValue, term: LoopPhi) -> bool:
    """Whether every iteration either leaves a value alone or gives it what the first did."""
    if not isinstance(value, Term) or value is term or value.loop is not term.owner:
        return True
    if not isinstance(value, Select) or value.condition.loop is term.owner:
        return False
    return _settles(value.if_true, term) and _settles(value.if_false, term)
