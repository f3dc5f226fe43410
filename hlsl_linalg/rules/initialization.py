"""uninitialized-matrix."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.facts import CallFacts, MatrixOperand
from hlsl_linalg.flow.graph.evaluation import Undecided
from hlsl_linalg.flow.graph.terms import IndexedSelect, LoopPhi, Origin, PathCondition, ScalarValue, Term
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.rules.scenes import path_notes, scene
from hlsl_linalg.spec.types import Matrix

if TYPE_CHECKING:
    from hlsl_linalg.flow.threads import Thread
    from hlsl_linalg.flow.witness import Trial

RULE: Final = "uninitialized-matrix"


def _lacking(value: ScalarValue) -> Variable | None:
    return value.unassigned if isinstance(value, Origin) else None


def _attempt(facts: CallFacts, value: ScalarValue, trial: Trial) -> tuple[Variable, Thread | None] | None:
    thread = trial.thread(facts.path)
    variable = _lacking(thread.get(value))
    return (variable, thread) if variable is not None and thread.arrives() else None


def _may_lack(facts: CallFacts, value: ScalarValue, trial: Trial) -> bool | None:
    """True unless this outline of a run shows that the matrix is assigned, or that the call is not reached."""
    thread = trial.thread(facts.path)
    try:
        found = thread.get(value)
        return (_may_be_blank(thread.analyses, found) and thread.arrives()) or None
    except Undecided:
        return True


def _may_be_blank(analyses: Analyses, value: ScalarValue) -> bool:
    return bool(analyses.origins.blanks(value))


class Initialization:
    def __init__(self, reporter: Reporter, analyses: Analyses) -> None:
        self._reporter = reporter
        self._analyses = analyses
        self._settled: set[ScalarValue] = set()
        """Blanks that a reported operation has since assigned, or that have been reported often enough."""
        self._reads: dict[ScalarValue, int] = {}
        self._cleared: dict[ScalarValue, list[PathCondition]] = {}
        """The paths on which a value has been searched in vain."""

    def check(self, facts: CallFacts) -> None:
        for operand in facts.matrices:
            value = self._analyses.simplify(operand.value)
            if isinstance(value, Origin) and value.unassigned is None:
                continue
            blanks = [each for each in self._analyses.origins.blanks(value) if each not in self._settled]
            if blanks and isinstance(value, Term):
                self._check_operand(facts, operand, value, blanks)

    def _search(self, facts: CallFacts, value: Term) -> tuple[Variable, Thread | None] | None:
        analyses = self._analyses
        if any(facts.path.continues(path) for path in self._cleared.get(value, ())):
            return None
        search = analyses.search([value], [facts.path], partial(_may_be_blank, analyses))
        trail = analyses.origins.trail(value)
        # A blank outlasts a loop's first iteration only if some iteration may leave it so.
        carried = [each for each in trail if isinstance(each, LoopPhi)]
        loops = {each.owner: [0] for each in carried}
        is_plain = len(carried) <= len(loops) + 1 and not any(isinstance(each, IndexedSelect) for each in trail)
        for loop in {each.owner for each in carried if _may_be_blank(analyses, each.next)}:
            loops[loop] = search.candidates.telling_iterations(loop) if is_plain else search.candidates.of(loop.counter)
        is_ruled_out = search.rules_out(partial(_may_lack, facts, value), loops)
        found = None if is_ruled_out else search.find(partial(_attempt, facts, value))
        if found is None:
            self._cleared.setdefault(value, []).append(facts.path)
        return found

    def _check_operand(self, facts: CallFacts, operand: MatrixOperand, value: Term, blanks: list[ScalarValue]) -> None:
        variable = _lacking(value)
        found: tuple[Variable, Thread | None] | None = None if variable is None else (variable, None)
        if found is None or facts.path.parent is not None:
            found = self._search(facts, value)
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
