"""The questions that rules ask, and their verdicts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue
from hlsl_linalg.prove.budget import Budget, BudgetSpent
from hlsl_linalg.prove.closing.formulas import Formulas
from hlsl_linalg.prove.closing.instances import ANY_GROUP, SAME_GROUP, SAME_THREAD, SAME_WAVE, Given, Instance, Thread
from hlsl_linalg.prove.solving.listing import values_of
from hlsl_linalg.prove.solving.unknowns import refute
from hlsl_linalg.prove.solving.unrolling import Solver
from hlsl_linalg.prove.witnesses import Witness
from hlsl_linalg.source.structs import struct

__all__ = ["ANY_GROUP", "SAME_GROUP", "SAME_THREAD", "SAME_WAVE", "Given", "Instance", "Witness"]

RUN_TIME_DATA: Final = "run-time data"
BUDGET: Final = "budget"


@struct
class Verdict:
    """Refuted if it has a witness, undecided if it has a reason, and else proved."""

    witness: Witness | None = None
    reason: str = ""

    @property
    def is_proved(self) -> bool:
        return self.witness is None and not self.reason


def prover_of(analyses: Analyses) -> Prover:
    if not isinstance(analyses.prover, Prover):
        analyses.prover = Prover(analyses)
    return analyses.prover


class Prover:
    def __init__(self, analyses: Analyses) -> None:
        self.analyses = analyses
        self.formulas = Formulas(analyses)
        self._solver = Solver(self.formulas)
        self._for_extras = Solver(self.formulas, uses_z3=False), Budget(is_for_extras=True)
        self.formulas.is_impossible = self._is_plainly_impossible
        self._threads: dict[tuple[object, ...], Thread] = {}
        self._reachable: dict[PathCondition, bool] = {}
        self._unrefuted: dict[tuple[Solver, ScalarValue, ScalarValue], tuple[Verdict, list[str]]] = {}
        """With what there was too much of. Many pairs of threads ask the very same."""

    def instance(
        self, path: PathCondition, size: int, given: Given | None = None, copy: int = 0, *, reads_anew: bool = False
    ) -> Instance:
        """Instances of one `copy` that are given the same have the same variables.

        If it `reads_anew`, memory that a loop leaves alone may still change between iterations, as other groups write.
        """
        key = (size, copy, reads_anew, *(given or {}).items())
        if key not in self._threads:
            self._threads[key] = Thread(self.formulas, size, given or {}, reads_anew)
        return Instance(self._threads[key], path)

    def instances(self, path: PathCondition, *, reads_anew: bool = False) -> list[Instance]:
        """One for each wave size."""
        return [self.instance(path, size, reads_anew=reads_anew) for size in self.analyses.group.wave_sizes]

    def find(self, condition: ScalarValue) -> Verdict:
        """Refuted by ids, iterations and unknowns for which a closed condition holds."""
        return self.refute(condition, 1)

    def refute(self, reach: ScalarValue, fault: ScalarValue) -> Verdict:
        """Refuted by ids, iterations and ways of branches with a fault for all the unknowns that satisfy `reach`."""
        key = self._solver, reach, fault
        if key not in self._unrefuted:
            try:
                self.formulas.budget.start_question()
                witness, is_exact = refute(self._solver, reach, fault)
                if witness is not None:
                    return Verdict(witness)
                self._unrefuted[key] = Verdict(reason="" if is_exact else RUN_TIME_DATA), []
            except BudgetSpent as excess:
                self._unrefuted[key] = Verdict(reason=BUDGET), [str(excess)]
        verdict, excesses = self._unrefuted[key]
        self.analyses.unproved += excesses
        return verdict

    @contextmanager
    def optional(self) -> Iterator[None]:
        """For a rule that reports whatever the verdicts are, so that a spent budget hides nothing."""
        count = len(self.analyses.unproved)
        yield
        del self.analyses.unproved[count:]

    @contextmanager
    def as_an_extra(self) -> Iterator[None]:
        """For a search that must not fail a check, as for a note. It has a small budget of its own, and no z3."""
        usual = self._solver, self.formulas.budget
        self._solver, self.formulas.budget = self._for_extras
        try:
            with self.optional():
                yield
        finally:
            self._solver, self.formulas.budget = usual

    def is_impossible(self, condition: ScalarValue) -> bool:
        """For a rule that reports unless this is proved."""
        with self.optional():
            return self.find(condition).is_proved

    def _is_plainly_impossible(self, condition: ScalarValue, uses_z3: bool) -> bool:
        """A step of an induction, which may be wanted in the middle of another question."""
        solver = Solver(self.formulas, is_brief=True, uses_z3=uses_z3)
        try:
            return solver.solve(condition) is None and solver.search.is_exact
        except BudgetSpent:
            return False

    def may_reach(self, path: PathCondition) -> bool:
        """False only if it is proved that no thread takes the path."""
        if path not in self._reachable:
            is_possible = self.analyses.ranges_on(path) is not None
            self._reachable[path] = is_possible and not all(
                self.is_impossible(each.reaches) for each in self.instances(path)
            )
        return self._reachable[path]

    def values(self, condition: ScalarValue, value: ScalarValue) -> set[int] | None:
        """All that a closed value may be where a condition holds; None if it holds an unknown, or they are too many."""
        try:
            self.formulas.budget.start_question()
            return values_of(self._solver, condition, value)
        except BudgetSpent:
            return None
