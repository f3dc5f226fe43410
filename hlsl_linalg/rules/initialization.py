"""uninitialized-matrix."""

from functools import partial
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, MatrixOperand
from hlsl_linalg.flow.knowledge import Knowledge
from hlsl_linalg.flow.terms import Leaf, Origin, Term
from hlsl_linalg.flow.witness import Search, Thread, Trial
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.rules.scenes import path_notes, scene
from hlsl_linalg.sema.tree import Variable
from hlsl_linalg.spec.types import Matrix

RULE: Final = "uninitialized-matrix"


def _lacking(value: Leaf) -> Variable | None:
    return value.unassigned if isinstance(value, Origin) else None


def _attempt(facts: CallFacts, value: Leaf, trial: Trial) -> tuple[Variable, Thread | None] | None:
    thread = trial.thread()
    variable = _lacking(thread.get(value))
    return (variable, thread) if variable is not None and thread.reaches(facts.path) else None


class Initialization:
    def __init__(self, reporter: Reporter, knowledge: Knowledge) -> None:
        self._reporter = reporter
        self._knowledge = knowledge
        self._settled: set[Leaf] = set()
        """Blanks that a reported operation has since assigned, or that have been reported often enough."""
        self._reads: dict[Leaf, int] = {}

    def check(self, facts: CallFacts) -> None:
        for operand in facts.matrices:
            value = self._knowledge.simplify(operand.value)
            if isinstance(value, Origin) and value.unassigned is None:
                continue
            blanks = [
                each for each in self._knowledge.origins.of(value) if _lacking(each) and each not in self._settled
            ]
            if blanks and isinstance(value, Term):
                self._check_operand(facts, operand, value, blanks)

    def _may_be_blank(self, value: Leaf) -> bool:
        return any(_lacking(each) for each in self._knowledge.origins.of(value))

    def _check_operand(self, facts: CallFacts, operand: MatrixOperand, value: Term, blanks: list[Leaf]) -> None:
        variable = _lacking(value)
        found: tuple[Variable, Thread | None] | None = None if variable is None else (variable, None)
        if found is None or facts.path.parent is not None:
            found = Search(self._knowledge, [value], [facts.path], self._may_be_blank).find(
                partial(_attempt, facts, value)
            )
        if found is None:
            return
        for blank in blanks:
            self._reads[blank] = self._reads.get(blank, 0) + 1
            if self._reads[blank] > 3 or (facts.call.match.mutates_owner and operand is facts.matrices[0]):
                self._settled.add(blank)
        self._report(facts, operand, found[0], None if variable is not None else found[1])

    def _report(self, facts: CallFacts, operand: MatrixOperand, variable: Variable, thread: Thread | None) -> None:
        reporter, call, cause = self._reporter, facts.call, (variable.start, variable.end)
        if reporter.has(RULE, cause):
            reporter.also(RULE, cause, f"this `{call.match.name}` reads it too", call.name_start, call.name_end)
            return
        subject = reporter.quote(operand.expression, "a matrix")
        when = scene(thread)
        clause = f"`{call.match.name}` reads {subject} before anything is assigned to it{', ' if when else ''}{when}"
        if variable.storage == "out":
            origin, help = (
                f"`{variable.name}` is an `out` parameter, so it starts unassigned",
                "assign it on every path, or make it `inout`",
            )
        else:
            what = "it" if isinstance(variable.type, Matrix) else "each matrix in it"
            origin, help = (
                f"`{variable.name}` is declared here without a value",
                f"assign {what} first, with `Splat` or `Load`",
            )
        notes = [reporter.note(origin, variable.start, variable.end), *path_notes(reporter, thread)]
        reporter.at_call(RULE, "warning", clause, facts, operand.expression, cause=cause, notes=notes, help=help)
