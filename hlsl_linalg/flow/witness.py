"""Searches for one concrete way to run a shader in which something goes wrong.

A trial picks ids, iterations and the ways of branches as evaluation comes to need them. Unknown values stay terms, so
a fault has to show whatever they are; they get numbers only to confirm that the path can be taken.
"""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Final, TypeVar

from hlsl_linalg.flow.candidates import Candidates, spread
from hlsl_linalg.flow.evaluation import ANY_GROUP, SAME_GROUP, SAME_THREAD, Evaluator, Frame, Undecided
from hlsl_linalg.flow.knowledge import MOST_STEPS_FOR_AN_ENTRY, Knowledge
from hlsl_linalg.flow.orderings import Orderings
from hlsl_linalg.flow.terms import (
    BY_IDIOM,
    GROUP,
    HAS_GROUP_ID,
    HAS_OPAQUE,
    HAS_UNKNOWN,
    HAS_UNTRACKED,
    THREAD,
    Carried,
    Choice,
    Cycle,
    Exit,
    Id,
    Leaf,
    Operation,
    Origin,
    Path,
    Term,
    Unknown,
)
from hlsl_linalg.flow.trips import Test

if TYPE_CHECKING:
    from hlsl_linalg.flow.solver import Decisions, Inputs

T = TypeVar("T")

_MOST_STEPS_FOR_A_SEARCH: Final = 12_000
_MOST_STEPS_FROM_THE_END: Final = 2_000
_STEPS_THAT_EARN_A_TRIAL: Final = 750
"""A search has some trials however long each takes."""
_MOST_DEAD_ENDS: Final = 3
"""Faults on paths for which no inputs were found. Correct code that is hard to prove gives one after another."""
_MOST_STEPS_IN_LOOPS: Final = 3_000
"""For one thread of one trial."""
_STEPS_OF_A_TRIAL: Final = 20
"""What setting one up is worth."""
_MOST_GUESSED_ITERATIONS: Final = 4


class Search:
    """Of two values that a branch chooses between, the one that alone `is_suspect` is tried first."""

    def __init__(
        self,
        knowledge: Knowledge,
        subjects: list[Leaf],
        paths: list[Path],
        is_suspect: Callable[[Leaf], bool] | None = None,
    ) -> None:
        self.knowledge = knowledge
        self.is_suspect = is_suspect
        self.candidates = Candidates(knowledge, subjects, paths)
        self.outline: dict[Cycle, list[int]] | None = None
        """While it `rules_out`, the only loops whose iterations get numbers."""
        self.conflicts: dict[Term, list[Decisions]] = {}
        """The sets of decisions for which no inputs were found, under each of their conditions."""

    def find(self, attempt: Callable[[Trial], T | None]) -> T | None:
        """Run trials until one gives a result whose path can be taken.

        Those nearest to all zeros come first. If there are too many, those nearest to the last of everything follow.
        """
        result, is_cut_short = self._explore(attempt, False, _MOST_STEPS_FOR_A_SEARCH)
        return self._explore(attempt, True, _MOST_STEPS_FROM_THE_END)[0] if is_cut_short else result

    def _explore(self, attempt: Callable[[Trial], T | None], from_end: bool, steps: int) -> tuple[T | None, bool]:
        """A result, and whether the steps ran out before there was one."""
        queue: list[tuple[int, tuple[int, ...]]] = [(0, ())]
        knowledge, trials, dead_ends = self.knowledge, 0, 0
        limit = knowledge.search_steps + steps
        while queue and dead_ends < _MOST_DEAD_ENDS and knowledge.search_steps < MOST_STEPS_FOR_AN_ENTRY:
            if knowledge.search_steps >= limit and trials >= steps // _STEPS_THAT_EARN_A_TRIAL:
                return None, True
            trials += 1
            cost, script = heappop(queue)
            trial = Trial(self, script, from_end)
            try:
                result = attempt(trial)
            except Undecided:
                result = None
            knowledge.search_steps += _STEPS_OF_A_TRIAL + sum([thread.steps_taken() for thread in trial.threads])
            if result is not None:
                if self.outline is not None or trial.confirm():
                    return result, False
                dead_ends += 1
            if 0 < len(script) <= len(trial.counts) and script[-1] + 1 < trial.counts[len(script) - 1]:
                further = (script[-1] + 1).bit_length() - script[-1].bit_length()
                heappush(queue, (cost + further, (*script[:-1], script[-1] + 1)))
            for position in range(len(script), len(trial.counts)):
                heappush(queue, (cost + 2, script + (0,) * (position - len(script)) + (1,)))
        return None, False

    def rules_out(self, attempt: Callable[[Trial], object], iterations: dict[Cycle, list[int]]) -> bool:
        """Whether an attempt comes to nothing in these iterations, whatever the ids and the other loops are.

        One such trial stands for very many, but one that succeeds is no witness.
        """
        self.outline = iterations
        result, is_cut_short = self._explore(attempt, False, _MOST_STEPS_FROM_THE_END)
        self.outline = None
        return result is None and not is_cut_short


def _settles(value: Leaf, term: Carried) -> bool:
    """Whether every iteration either leaves a value alone or gives it what the first did."""
    if not isinstance(value, Term) or value is term or value.cycle is not term.owner:
        return True
    if not isinstance(value, Choice) or value.condition.cycle is term.owner:
        return False
    return _settles(value.if_true, term) and _settles(value.if_false, term)


class Trial:
    def __init__(self, search: Search, script: tuple[int, ...], from_end: bool) -> None:
        self.search = search
        self._from_end = from_end
        self._script = script
        self.counts: list[int] = []
        """How many options each choice so far had."""
        self.numbers: dict[tuple[Term, int], int] = {}
        """What each symbol is, for each thread that has its own."""
        self.decisions: Decisions = {}
        self._orderings = Orderings(search.knowledge.ranges)
        self.inputs: Inputs = {}
        self.threads: list[Thread] = []

    def choose(self, count: int) -> int:
        if count <= 1:
            return 0
        self.counts.append(count)
        return self._script[len(self.counts) - 1] if len(self.counts) <= len(self._script) else 0

    def pick(self, candidates: list[int], has_end: bool = True) -> int:
        ordered = sorted(candidates, reverse=True) if self._from_end and has_end else candidates
        return ordered[self.choose(len(candidates))]

    def thread(self, goal: Path, number: int = 0, apart: int = SAME_THREAD) -> Thread:
        """Each thread picks its own iterations, and as many ids of its own as `apart` allows."""
        self.threads.append(Thread(self, goal, number, apart))
        return self.threads[-1]

    def decide(self, condition: Leaf, preferred: bool, is_needed: bool) -> bool:
        """Which way a branch goes. Only if the preferred way `is_needed` is the other one never tried."""
        if not isinstance(condition, Term):
            return bool(condition)
        if isinstance(condition, Operation) and condition.operator == "!":
            return not self.decide(condition.operands[0], not preferred, is_needed)
        if isinstance(condition, Operation) and condition.operator == "&&":
            left, right = condition.operands
            return self.decide(left, preferred, is_needed and preferred) and self.decide(right, preferred, is_needed)
        if condition not in self.decisions:
            truth = self.search.knowledge.ranges.of(condition)
            if not truth.step:
                return bool(truth.low)
            if condition.flags & (HAS_OPAQUE | HAS_UNTRACKED):
                raise Undecided
            forced = self._orderings.outcome(condition)
            self.decisions[condition] = forced if forced is not None else preferred == (is_needed or not self.choose(2))
            self._orderings.note(condition, self.decisions[condition])
            for conflict in self.search.conflicts.get(condition, ()):
                if conflict.items() <= self.decisions.items():
                    raise Undecided
        return self.decisions[condition]

    def confirm(self) -> bool:
        from hlsl_linalg.flow.solver import Solver

        self.search.knowledge.search_steps += _STEPS_OF_A_TRIAL * len(self.decisions)
        solver = Solver(self.search.knowledge)
        if solver.solve(self.decisions):
            self.inputs = solver.inputs
            return True
        for condition in solver.conflict:
            self.search.conflicts.setdefault(condition, []).append(solver.conflict)
        return False


class Thread(Evaluator):
    def __init__(self, trial: Trial, goal: Path, number: int, apart: int) -> None:
        self.knowledge = trial.search.knowledge
        Evaluator.__init__(self, self.knowledge.algebra)
        self.trial = trial
        self.steps_left = _MOST_STEPS_IN_LOOPS
        self._goal = goal
        self._number = number
        self._apart = apart
        self.iterations: dict[Cycle, int] = {}
        self.ids: dict[Id, int] = {}
        """Those that were asked for by name."""
        self.branches: list[tuple[Path, bool]] = []
        """The tests that chose among values, and whether each held."""
        self.exits: dict[Cycle, int] = {}
        """The iteration in which it left each loop whose results it used."""
        self.open_cycles: list[Cycle] = []
        """The loops that it had to assume go on for as long as they did."""
        self.relevant: list[Cycle | Term] = []
        """The loops, ids and conditions that its values depended on before it was asked to follow a path."""
        self.relevant_branches: list[tuple[Path, bool]] = []
        self.guesses_trip_counts = True
        self.speaks_for_wave = False
        """Nothing that it will be asked differs between lanes, so it tries only one."""
        self._naming = True

    def steps_taken(self) -> int:
        return _MOST_STEPS_IN_LOOPS - self.steps_left + len(self.root.values)

    def simplify(self, value: Leaf) -> Leaf:
        return self.knowledge.simplify(value)

    def tests(self, cycle: Cycle) -> list[Test]:
        return self.knowledge.simplifier.tests(cycle)

    def get(self, value: Leaf) -> Leaf:
        value = self.knowledge.simplify(value)
        return self.value(value, self.frame(value.cycle)) if isinstance(value, Term) else value

    def frame(self, cycle: Cycle | None) -> Frame:
        if cycle is None:
            return self.root
        outside = self.frame(cycle.parent)
        search = self.trial.search
        if search.outline is not None and cycle not in search.outline:
            frame = outside.enter(cycle, 0)
            frame.values.update({each: each for each in (cycle.counter, *cycle.carried)})
            return frame
        if cycle not in self.iterations:
            candidates = search.candidates.of(cycle.counter) if search.outline is None else search.outline[cycle]
            self.iterations[cycle] = self.trial.pick(candidates, search.candidates.has_end(cycle))
        return outside.enter(cycle, self.iterations[cycle])

    def arrives(self) -> bool:
        """Whether it can take the path to its goal."""
        self.relevant = [*self.iterations, *self.ids, *self.trial.decisions]
        self.relevant_branches = self.branches[:]
        for step in self._goal.steps():
            if step.enters_cycle and step.cycle is not None:
                if not self._gets_to_iteration(step.cycle):
                    return False
            elif not self.trial.decide(self.get(step.condition), True, True):
                return False
        return True

    def _gets_to_iteration(self, cycle: Cycle) -> bool:
        frame = self.frame(cycle)
        if not frame.iteration:
            return True
        assert frame.parent is not None
        end, rest = self.plan(cycle, frame.parent)
        is_open = any(isinstance(test.bound, Term) and test.bound.flags & HAS_GROUP_ID for test in self.tests(cycle))
        if end is not None and end < frame.iteration:
            return False
        for condition in rest:
            varies = isinstance(condition, Term) and condition.cycle is cycle
            for iteration in range(frame.iteration if varies else 1):
                outcome = self.value(condition, frame.parent.enter(cycle, iteration))
                if not self.trial.decide(outcome, True, True):
                    return False
                is_open = is_open or (varies and Orderings(self.knowledge.ranges).outcome(outcome) is None)
        if is_open:
            self.open_cycles.append(cycle)
        return True

    def goes_on(self, condition: Term, iteration: int) -> bool:
        if not self.guesses_trip_counts or iteration > _MOST_GUESSED_ITERATIONS:
            raise Undecided
        must_end = iteration == _MOST_GUESSED_ITERATIONS and bool(condition.flags & HAS_UNKNOWN)
        return self.trial.decide(condition, False, must_end)

    def carried(self, term: Carried, frame: Frame) -> Leaf:
        if frame.iteration and self._is_assigned(term.next):
            return term.next
        if frame.iteration > 1 and frame.parent is not None and _settles(self.simplify(term.next), term):
            frame = frame.parent.enter(term.owner, 1)
        return Evaluator.carried(self, term, frame)

    def _is_assigned(self, value: Leaf) -> bool:
        """Whether it is a matrix that some call has made. Which call is never the question."""
        origins = self.knowledge.origins.of_raw(value)
        return all(isinstance(each, Origin) and each.unassigned is None for each in origins)

    def exit(self, term: Exit, frame: Frame) -> Leaf:
        inner, cycle = self.simplify(term.value), term.owner
        if isinstance(inner, Carried) and inner.owner is cycle and self._is_assigned(inner.next):
            again = self.value(self.simplify(cycle.again), frame.enter(cycle, 0))
            if self.trial.decide(again, False, False):
                return inner.next
        value = Evaluator.exit(self, term, frame)
        self.exits[term.owner] = frame.ends[term.owner]
        return value

    def choose(self, term: Choice, condition: Term, frame: Frame) -> Leaf:
        if term.branch is None:
            raise Undecided
        is_suspect = self.trial.search.is_suspect
        preferred = is_suspect is not None and is_suspect(term.if_true) and not is_suspect(term.if_false)
        return self.chosen(term, self.trial.decide(condition, preferred, False), frame)

    def chosen(self, term: Choice, holds: bool, frame: Frame) -> Leaf:
        if term.branch is not None:
            self.branches.append((term.branch, holds))
        return Evaluator.chosen(self, term, holds, frame)

    def unknown(self, term: Unknown, frame: Frame, thread: int) -> Leaf:
        if term.mirror is not None:
            operand = term.operands[0]
            if self.knowledge.level(operand, None, BY_IDIOM) < THREAD:
                return self.value(operand, frame)
            is_first = term.label == "WaveReadLaneFirst()" and self.trial.search.outline is None
            if is_first and self.place(self.knowledge.group.lane) == 0:
                return self.value(operand, frame)
        differs = self._apart == ANY_GROUP or (self._apart == SAME_GROUP and (term.level > GROUP or term.reduced > 0))
        return Evaluator.unknown(self, term, frame, self._number if term.is_volatile and differs else 0)

    def identify(self, term: Id) -> Leaf:
        if self.trial.search.outline is not None:
            return term
        is_named, self._naming = self._naming, False
        value = self.place(term) if term.definition is None else self._expand(term.definition)
        self._naming = is_named
        if is_named and isinstance(value, int):
            self.ids[term] = value
        return value

    def _expand(self, value: Leaf) -> Leaf:
        """Past the memo, so that an id which is later asked for by name is still noted."""
        if isinstance(value, Operation):
            return self.algebra.reapply(value, tuple([self._expand(operand) for operand in value.operands]))
        return self.identify(value) if isinstance(value, Id) else value

    def place(self, symbol: Id) -> int:
        """The value of an id that follows from no other."""
        group, trial = self.knowledge.group, self.trial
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
        group, ranges = self.knowledge.group, self.knowledge.ranges_on(self._goal) or self.knowledge.ranges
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
