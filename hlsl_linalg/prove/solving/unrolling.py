"""Decides any closed condition, by giving numbers to the iterations that its deferred values wait for."""

from collections.abc import Iterator
from typing import Final

from hlsl_linalg.flow.domains.intervals import Range
from hlsl_linalg.flow.graph.terms import HAS_SYMBOL, Operation, ScalarValue, Term, conjuncts
from hlsl_linalg.prove.closing.formulas import Deferred, Formulas, Iteration, Substitution, comparison_in
from hlsl_linalg.prove.closing.overflow import Overflows
from hlsl_linalg.prove.solving.induction import lemmas
from hlsl_linalg.prove.solving.leaves import Model
from hlsl_linalg.prove.solving.narrowing import members, narrow
from hlsl_linalg.prove.solving.search import Search
from hlsl_linalg.prove.witnesses import LONGEST_RUN, Witness
from hlsl_linalg.spec.types import UINT

OPEN_ITERATIONS: Final = 64
"""How far a loop whose length is up to the host is unrolled, where induction fails."""
STEPS_IN_OPEN_LOOPS: Final = 20_000
"""Or until a question has taken this long."""


class Solver:
    def __init__(self, formulas: Formulas, *, is_brief: bool = False, uses_z3: bool = True) -> None:
        """If it `is_brief`, it unrolls no loop."""
        self._is_brief = is_brief
        self.formulas = formulas
        self.search = Search(formulas, uses_z3)
        self._overflows = Overflows(formulas)
        self._last_step = 0
        self._inducted: set[Iteration] = set()

    def solve(self, condition: ScalarValue) -> Witness | None:
        """Afterwards, `search.is_exact` says whether a failure is a proof."""
        self.search.is_exact, self._inducted = True, set()
        self._last_step = self.formulas.budget.steps + STEPS_IN_OPEN_LOOPS
        condition = self.completed(condition)
        equations = [
            each.operands for each in conjuncts(condition) if isinstance(each, Operation) and each.operator == "=="
        ]
        given: dict[Term, ScalarValue] = {
            left: right
            for left, right in equations
            if isinstance(left, Iteration) and isinstance(right, int) and left.low <= right <= left.high
        }
        return self._unroll(self.expanded(condition, given) if given else condition, given)

    def completed(self, condition: ScalarValue, *others: ScalarValue) -> ScalarValue:
        """A condition together with what is assumed of its parts, and of those of other values."""
        return self.formulas.builder.both(self.formulas.all(self._assumptions([condition, *others])), condition)

    def _assumptions(self, values: list[ScalarValue]) -> list[ScalarValue]:
        formulas = self.formulas
        parts = formulas.parts(values, with_axioms=True)[::-1]
        comparisons = [part for part in parts if part.flags & HAS_SYMBOL and comparison_in(part) is part]
        limits = [self._overflows.absent_from(each) for each in comparisons if isinstance(each, Operation)]
        axioms = [formulas.axioms[part] for part in parts if part in formulas.axioms]
        return list(dict.fromkeys([*limits, *axioms]))

    def _unroll(self, condition: ScalarValue, iterations: dict[Term, ScalarValue]) -> Witness | None:
        formulas = self.formulas
        # Each deferred value stands for any in its range here, so a failure holds for all iterations at once.
        model = self.search.solve(condition)
        if model is None:
            return None
        deferred = [part for part in formulas.parts([condition]) if isinstance(part, Deferred)]
        if not deferred:
            return self._consistent(condition, model, iterations)
        waited_for = formulas.parts([each.operands[0] for each in deferred])
        variables = sorted(
            [each for each in waited_for if isinstance(each, Iteration)], key=lambda each: each.owner.depth
        )
        # The search may pick any iteration of a loop of unknown length, but getting there takes all those before it.
        model = model | {each: each.low for each in variables if each.is_open and model.get(each, 0) > LONGEST_RUN}
        witness = None if self._is_brief else self._by_running(condition, model, iterations)
        if witness is not None:
            return witness
        if any(not isinstance(each.operands[0], Term) for each in deferred):
            return self._unroll(self.expanded(condition, iterations), iterations)
        narrowed = narrow(formulas, conjuncts(condition), {})
        if narrowed is None:
            return None
        for variable in [each for each in reversed(variables) if each not in self._inducted]:
            self._inducted.add(variable)
            known = lemmas(formulas, variable, *narrowed)
            if known != 1:
                return self._unroll(
                    formulas.builder.both(self.expanded(self.completed(known), iterations), condition), iterations
                )
        if self._is_brief:
            self.search.is_exact = False
            return None
        variable = variables[0]
        values = narrowed[1].get(variable) or formulas.analyses.ranges.of(variable)
        for iteration in self._iterations(condition, variable, values, int(model.get(variable, values.low))):
            chosen = iterations | {variable: iteration}
            witness = self._unroll(self.expanded(condition, chosen), chosen)
            if witness is not None:
                return witness
        return None

    def _by_running(self, condition: ScalarValue, model: Model, iterations: dict[Term, ScalarValue]) -> Witness | None:
        """With a model's ids and unknowns, the loops may well do what is wanted by themselves."""
        chosen = {leaf: value for leaf, value in model.items() if not (isinstance(leaf, Iteration) and leaf.goes_on)}
        witness = Witness(self.formulas, chosen, iterations)
        return witness if witness.clash is None and witness.value(condition) == 1 else None

    def expanded(self, condition: ScalarValue, iterations: dict[Term, ScalarValue]) -> ScalarValue:
        """With numbers for some iterations, and the values that waited for them worked out."""
        formulas, added = self.formulas, set[ScalarValue]()
        while True:
            condition = Substitution(formulas, iterations).of(condition)
            ready: dict[Term, ScalarValue] = {
                part: part.expand(part.operands[0])
                for part in formulas.parts([condition])
                if isinstance(part, Deferred) and isinstance(part.operands[0], int)
            }
            formulas.budget.spend(len(ready))
            if not ready:
                return condition
            condition = Substitution(formulas, ready).of(condition)
            # Each is added once: what is assumed of an inner loop's end may hold the very values just worked out.
            fresh = [each for each in self._assumptions([condition]) if each not in added]
            added.update(fresh)
            condition = formulas.builder.both(formulas.all(fresh), condition)

    def _iterations(self, condition: ScalarValue, variable: Iteration, values: Range, likeliest: int) -> Iterator[int]:
        yield likeliest
        formulas = self.formulas
        others = formulas.all([each for each in conjuncts(condition) if variable not in formulas.parts([each])])
        for tried, iteration in enumerate(members(values)):
            if variable.is_open and (tried >= OPEN_ITERATIONS or formulas.budget.steps > self._last_step):
                self.search.is_exact = False
                return
            # A loop that does not get this far gets no further. Asking ever more rarely keeps that cheap.
            if tried.bit_count() == 1 and formulas.is_impossible(
                formulas.builder.both(others, variable.reached(iteration)), False
            ):
                return
            if iteration != likeliest:
                yield iteration

    def _consistent(self, condition: ScalarValue, model: Model, iterations: dict[Term, ScalarValue]) -> Witness | None:
        """The search took `table[i]` and `table[j]` for two unknowns. Where it made them one, it is told so."""
        builder, formulas = self.formulas.builder, self.formulas
        witness = Witness(formulas, model, iterations)
        clash = witness.clash
        if clash is None:
            return witness
        one, other = clash
        pairs = zip((*one.operands, *one.when), (*other.operands, *other.when), strict=True)
        equal = formulas.all([_equal(formulas, *pair) for pair in pairs])
        lemma = builder.either(builder.negate(equal), _equal(formulas, one, other))
        if lemma in conjuncts(condition):
            self.search.is_exact = False
            return None
        return self._unroll(builder.both(condition, lemma), iterations)


def _equal(formulas: Formulas, one: ScalarValue, other: ScalarValue) -> ScalarValue:
    type = one.type if isinstance(one, Term) else other.type if isinstance(other, Term) else UINT
    return 1 if one is other else formulas.builder.binary("==", one, other, type)
