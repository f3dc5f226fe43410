"""Searches for one concrete way to run a shader in which something goes wrong.

A trial picks ids, iterations and the ways of branches as evaluation comes to need them. Unknown values stay terms, so
a fault has to show whatever they are; they get numbers only to confirm that the path can be taken.
"""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Final, TypeVar

from hlsl_linalg.flow.candidates import Candidates
from hlsl_linalg.flow.domains.analyses import MOST_STEPS_FOR_AN_ENTRY, Analyses
from hlsl_linalg.flow.graph.evaluation import SAME_THREAD, Undecided
from hlsl_linalg.flow.graph.terms import (
    HAS_OPAQUE,
    HAS_UNTRACKED,
    Loop,
    Operation,
    PathCondition,
    ScalarValue,
    Symbol,
    Term,
)
from hlsl_linalg.flow.orderings import Orderings
from hlsl_linalg.flow.threads import Thread

if TYPE_CHECKING:
    from hlsl_linalg.flow.solver import Decisions, Inputs

T = TypeVar("T")

_MOST_STEPS_FOR_A_SEARCH: Final = 12_000
_MOST_STEPS_FROM_THE_END: Final = 2_000
_STEPS_THAT_EARN_A_TRIAL: Final = 750
"""A search has some trials however long each takes."""
_MOST_DEAD_ENDS: Final = 3
"""Faults on paths for which no inputs were found. Correct code that is hard to prove gives one after another."""
_STEPS_OF_A_TRIAL: Final = 20
"""What setting one up is worth."""


class Search:
    """Of two values that a branch chooses between, the one that alone `is_suspect` is tried first."""

    def __init__(
        self,
        analyses: Analyses,
        subjects: list[ScalarValue],
        paths: list[PathCondition],
        is_suspect: Callable[[ScalarValue], bool] | None = None,
    ) -> None:
        self.analyses = analyses
        self.is_suspect = is_suspect
        self.candidates = Candidates(analyses, subjects, paths, is_suspect)
        self.outline: dict[Loop, list[int]] | None = None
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
        analyses, trials, dead_ends = self.analyses, 0, 0
        limit = analyses.search_steps + steps
        while queue and dead_ends < _MOST_DEAD_ENDS and analyses.search_steps < MOST_STEPS_FOR_AN_ENTRY:
            if analyses.search_steps >= limit and trials >= steps // _STEPS_THAT_EARN_A_TRIAL:
                return None, True
            trials += 1
            cost, script = heappop(queue)
            trial = Trial(self, script, from_end)
            try:
                result = attempt(trial)
            except Undecided:
                result = None
            analyses.search_steps += _STEPS_OF_A_TRIAL + sum([thread.steps_taken() for thread in trial.threads])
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

    def rules_out(self, attempt: Callable[[Trial], object], iterations: dict[Loop, list[int]]) -> bool:
        """Whether an attempt comes to nothing in these iterations, whatever the ids and the other loops are.

        One such trial stands for very many, but one that succeeds is no witness.
        """
        self.outline = iterations
        result, is_cut_short = self._explore(attempt, False, _MOST_STEPS_FROM_THE_END)
        self.outline = None
        return result is None and not is_cut_short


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
        self.reasons: list[Term] | None = None
        """The conditions that were decided for the sake of a value, before any thread followed its path."""
        self._orderings = Orderings(search.analyses.ranges)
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

    def thread(self, goal: PathCondition, number: int = 0, apart: int = SAME_THREAD) -> Thread:
        """Each thread picks its own iterations, and as many ids of its own as `apart` allows."""
        self.threads.append(Thread(self, goal, number, apart))
        return self.threads[-1]

    def decide(self, condition: ScalarValue, preferred: bool, is_needed: bool) -> bool:
        """Which way a branch goes. Only if the preferred way `is_needed` is the other one never tried."""
        if not isinstance(condition, Term):
            return bool(condition)
        if isinstance(condition, Operation) and condition.operator == "!":
            return not self.decide(condition.operands[0], not preferred, is_needed)
        if isinstance(condition, Operation) and condition.operator == "&&":
            left, right = condition.operands
            return self.decide(left, preferred, is_needed and preferred) and self.decide(right, preferred, is_needed)
        if condition not in self.decisions:
            truth = self.search.analyses.ranges.of(condition)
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
            if isinstance(condition, Symbol):
                self._follow_vote(condition, self.decisions[condition])
        return self.decisions[condition]

    def _follow_vote(self, vote: Symbol, outcome: bool) -> None:
        """What holds for all the lanes of a wave, or for none, does so for this one."""
        if vote.lane_value is not None and vote.label == ("WaveActiveAllTrue()" if outcome else "WaveActiveAnyTrue()"):
            own = vote.operands[0]
            is_followed = not isinstance(own, Term) or not own.flags & (HAS_OPAQUE | HAS_UNTRACKED)
            if is_followed and self.decide(own, outcome, True) != outcome:
                raise Undecided

    def confirm(self) -> bool:
        from hlsl_linalg.flow.solver import Solver

        self.search.analyses.search_steps += _STEPS_OF_A_TRIAL * len(self.decisions)
        solver = Solver(self.search.analyses)
        if solver.solve(self.decisions):
            self.inputs = solver.inputs
            return True
        for condition in solver.conflict:
            self.search.conflicts.setdefault(condition, []).append(solver.conflict)
        return False
