"""uninitialized-matrix."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts, MatrixOperand
from hlsl_linalg.flow.graph.terms import Origin, PathCondition, ScalarValue
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.prove.questions import prover_of
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.spec.types import Matrix

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run
    from hlsl_linalg.rules.initialization.blanks import Blanks

RULE: Final = "uninitialized-matrix"
_MOST_READS: Final = 4
"""Of one blank that are pointed out."""


def _sets_element(facts: CallFacts) -> bool:
    return facts.call.match.mutates_owner and "index" in facts.arguments


class Initialization:
    def __init__(self, reporter: Reporter, entry: EntryFacts) -> None:
        self._reporter = reporter
        self._entry = entry
        self._analyses = entry.analyses
        self._settled: set[ScalarValue] = set()
        """Blanks that a reported operation has since assigned, or that have been reported often enough."""
        self._reads: dict[ScalarValue, int] = {}
        self._cleared: dict[ScalarValue, list[PathCondition]] = {}
        """The paths on which no run meets a condition."""
        self._filling: dict[ScalarValue, ScalarValue] = {}
        """Where the `Set`s on each matrix assign it."""

    @cached_property
    def _blanks(self) -> Blanks:
        from hlsl_linalg.rules.initialization.blanks import Blanks

        return Blanks(self._analyses)

    @cached_property
    def _before_loops(self) -> Blanks:
        from hlsl_linalg.rules.initialization.blanks import BlanksBeforeLoops

        return BlanksBeforeLoops(self._analyses)

    @cached_property
    def _set_blanks(self) -> set[ScalarValue]:
        sets = [each for each in self._entry.calls if _sets_element(each)]
        return {blank for each in sets for blank in self._analyses.origins.blanks(each.matrices[0].value)}

    def check(self, facts: CallFacts) -> None:
        for operand in facts.matrices:
            value = self._analyses.simplify(operand.value)
            if isinstance(value, Origin) and value.unassigned is None:
                continue
            blanks = [each for each in self._analyses.origins.blanks(value) if each not in self._settled]
            if blanks and not self._fills(facts, operand, blanks):
                self._check_operand(facts, operand, value, blanks)

    def _fills(self, facts: CallFacts, operand: MatrixOperand, blanks: list[ScalarValue]) -> bool:
        """Whether a call is part of setting every element. Asking for the shape is excused if the `Set`s are judged."""
        if facts.call.match.name in ("Length", "GetCoordinate"):
            return not self._set_blanks.isdisjoint(blanks)
        if not _sets_element(facts):
            return False
        if operand.value not in self._filling:
            from hlsl_linalg.rules.initialization.fills import fill_condition

            later = self._entry.calls[self._entry.calls.index(facts) :]
            sets = [each for each in later if _sets_element(each) and each.matrices[0].value is operand.value]
            self._filling[operand.value] = fill_condition(self._entry, sets)
            self._blanks.fill(blanks, self._filling[operand.value])
        return self._filling[operand.value] != 0

    def _unassigned_run(self, facts: CallFacts, value: ScalarValue) -> Run | None:
        if not self._before_loops.may_hold(self._before_loops.of(value), facts.path):
            return None
        analyses, is_blank = self._analyses, self._blanks.of(value)
        if not self._blanks.may_hold(is_blank, facts.path):
            return None
        if any(map(facts.path.continues, self._cleared.get(is_blank, ()))):
            return None
        prover = prover_of(analyses)
        for instance in prover.instances(facts.path):
            witness = prover.find(analyses.builder.both(instance.reaches, instance.value(is_blank))).witness
            if witness is not None:
                return witness.replay(instance, [value])
        self._cleared.setdefault(is_blank, []).append(facts.path)
        return None

    def _check_operand(
        self, facts: CallFacts, operand: MatrixOperand, value: ScalarValue, blanks: list[ScalarValue]
    ) -> None:
        run = self._unassigned_run(facts, value)
        if run is None:
            return
        for blank in blanks:
            self._reads[blank] = self._reads.get(blank, 0) + 1
            if self._reads[blank] >= _MOST_READS or (facts.call.match.mutates_owner and operand is facts.matrices[0]):
                self._settled.add(blank)
        sources = [each.unassigned for each in (run.value(value), *blanks) if isinstance(each, Origin)]
        self._report(facts, operand, next(filter(None, sources)), None if isinstance(value, Origin) else run)

    def _report(self, facts: CallFacts, operand: MatrixOperand, variable: Variable, run: Run | None) -> None:
        from hlsl_linalg.prove.words import describe
        from hlsl_linalg.rules.witnesses import path_notes

        reporter, call, cause = self._reporter, facts.call, (variable.start, variable.end)
        if reporter.has(RULE, cause):
            reporter.also(RULE, cause, f"this `{call.match.name}` reads it too", call.name_start, call.name_end)
            return
        subject = reporter.quote(operand.expression, "a matrix")
        when = describe(run)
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
        if _sets_element(facts):
            help += ", or `Set` every index below `Length()`"
        notes = [reporter.note(origin, variable.start, variable.end), *path_notes(reporter, run)]
        reporter.at_call(RULE, "warning", clause, facts, operand.expression, cause=cause, notes=notes, help=help)
