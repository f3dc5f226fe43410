"""Numbers for ids, iterations and unknowns under which something happens, and what follows from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import HAS_OPAQUE, HAS_UNTRACKED, Id, ScalarValue, Select, Symbol, Term
from hlsl_linalg.prove.budget import BudgetSpent
from hlsl_linalg.prove.closing.formulas import Deferred, Formulas, Iteration, Substitution
from hlsl_linalg.prove.solving.leaves import Model
from hlsl_linalg.prove.solving.narrowing import simplest

if TYPE_CHECKING:
    from hlsl_linalg.prove.closing.instances import Instance
    from hlsl_linalg.prove.runs import Run

LONGEST_RUN: Final = 1024
_MOST_STEPS_OF_A_RUN: Final = 100_000
"""A test that holds all the earlier iterations' unknowns costs more each time."""


class _AtOnePosition(Substitution):
    """Gives each variable its number, and leaves the unknowns."""

    def __init__(self, witness: Witness) -> None:
        Substitution.__init__(self, witness.formulas, witness.variables)
        self.witness = witness

    def identify(self, term: Id) -> ScalarValue:
        return self.witness.number_of(term)

    def deferred(self, term: Deferred, iteration: ScalarValue) -> ScalarValue:
        assert isinstance(iteration, int)
        try:
            return self.value(term.expand(iteration), self.root)
        except BudgetSpent:
            return self.builder.untracked(term.type)


class _WithInputs(_AtOnePosition):
    def __init__(self, witness: Witness) -> None:
        _AtOnePosition.__init__(self, witness)
        self.inputs: Model = {}

    def name(self, term: Symbol) -> ScalarValue:
        """The unknown that a leaf is, once its operands have their numbers."""
        return _AtOnePosition.unknown(self, term, self.root)

    def unknown(self, term: Symbol, frame: Frame) -> ScalarValue:
        name = self.name(term)
        return self.inputs.get(name, name) if isinstance(name, Term) else name


class _Deciding(_AtOnePosition):
    def __init__(self, witness: Witness) -> None:
        _AtOnePosition.__init__(self, witness)
        self.decisions: list[ScalarValue] = []

    def choose(self, term: Select, condition: Term, frame: Frame) -> ScalarValue:
        if term.branch is None:
            return _AtOnePosition.choose(self, term, condition, frame)
        holds = self.witness.value(condition)
        self.decisions.append(condition if holds else self.builder.negate(condition))
        return self.value(term.if_true if holds else term.if_false, frame)


class Witness:
    def __init__(self, formulas: Formulas, model: Model, iterations: dict[Term, ScalarValue]) -> None:
        self.formulas = formulas
        self.variables = iterations | {leaf: value for leaf, value in model.items() if isinstance(leaf, Id)}
        self._evaluator = _WithInputs(self)
        self.inputs = self._evaluator.inputs
        """The values of the unknowns that matter."""
        self.clash: tuple[Symbol, Symbol] | None = None
        """Two leaves with different values that turn out to be one unknown."""
        owners: dict[ScalarValue, Symbol] = {}
        for leaf in sorted(
            [each for each in model if isinstance(each, Symbol) and not isinstance(each, Deferred)], key=_nesting
        ):
            name = self._evaluator.name(leaf)
            if isinstance(name, Term) and not name.flags & (HAS_OPAQUE | HAS_UNTRACKED):
                owner = owners.setdefault(name, leaf)
                if self.inputs.setdefault(name, model[leaf]) != model[leaf]:
                    self.clash = owner, leaf

    def number_of(self, variable: Id) -> ScalarValue:
        """The least for one that the search left open; but a loop's last iteration comes from running the loop."""
        if variable not in self.variables:
            at = variable.low
            if isinstance(variable, Iteration) and variable.goes_on is not None:
                budget, end = self.formulas.budget, min(variable.high, LONGEST_RUN)
                last_step = budget.steps + _MOST_STEPS_OF_A_RUN
                while at < end and budget.steps < last_step and self.value(variable.goes_on(at)) == 1:
                    at += 1
            self.variables[variable] = at
        return self.variables[variable]

    def value(self, closed: ScalarValue) -> ScalarValue:
        """A number, unless it depends on something that the analysis does not follow."""
        value = self._evaluator.of(closed)
        ranges = self.formulas.analyses.ranges
        while isinstance(value, Term):
            idle = [each for each in unknowns_in(value) if not each.flags & (HAS_OPAQUE | HAS_UNTRACKED)]
            if not idle:
                break
            spare: dict[Term, ScalarValue] = {
                each: 0.0 if each.type.is_float else simplest(ranges.of(each)) for each in idle
            }
            value = Substitution(self.formulas, spare, is_deep=False).of(value)
        return value

    def at_position(self, closed: ScalarValue) -> ScalarValue:
        """For the witness's ids and iterations, whatever the unknowns are."""
        return _AtOnePosition(self).of(closed)

    def along_branches(self, closed: ScalarValue) -> tuple[ScalarValue, list[ScalarValue]]:
        """Likewise, but with each branch going the witness's way; and the conditions that this takes."""
        evaluator = _Deciding(self)
        return evaluator.of(closed), evaluator.decisions

    def replay(self, instance: Instance, values: list[ScalarValue]) -> Run:
        """Run the interpreter's own terms for one instance, and note what these values depend on."""
        from hlsl_linalg.prove.runs import Run

        return Run(self, instance, values)


def _nesting(term: ScalarValue) -> int:
    """An unknown comes after those in its operands."""
    return (
        1 + max([_nesting(leaf) for each in term.inputs() for leaf in unknowns_in(each)], default=0)
        if isinstance(term, Term)
        else 0
    )


def unknowns_in(value: ScalarValue) -> list[Symbol]:
    pending, seen = [value], dict[Term, None]()
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term not in seen:
            seen[term] = None
            if not isinstance(term, Symbol):
                pending += term.inputs()
    return [term for term in seen if isinstance(term, Symbol)]
