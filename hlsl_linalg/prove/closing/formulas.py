"""What closed terms are made of, and what is known of their parts.

A closed term's leaves are variables, which are `Id`s without a definition, and unknowns, which are `Symbol`s.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.evaluation import Evaluator, Frame
from hlsl_linalg.flow.graph.tables import defined_operands, nearest_index
from hlsl_linalg.flow.graph.terms import (
    GROUP,
    HAS_COUNTER,
    Id,
    IndexedSelect,
    Loop,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
    without_negation,
)
from hlsl_linalg.prove.budget import Budget
from hlsl_linalg.spec.types import BOOL, Scalar


class Iteration(Id):
    """How many iterations of a loop have gone before, at some point in it or when it ends."""

    __slots__ = ("goes_on", "is_open", "owner", "reached")

    def __init__(self, owner: Loop, high: int, low: int = 0) -> None:
        Id.__init__(self, "iteration", HAS_COUNTER, GROUP, low, high)
        self.owner = owner
        self.is_open = False
        """Whether the loop's length is up to the host."""
        self.reached: Callable[[int], ScalarValue] = lambda _: 1
        """Whether the loop gets as far as an iteration."""
        self.goes_on: Callable[[int], ScalarValue] | None = None
        """If it is the last iteration: whether another follows a given one."""


class Step(NamedTuple):
    before: ScalarValue
    after: ScalarValue
    is_taken: ScalarValue
    """Whether another iteration follows."""


class Deferred(Symbol):
    """A value that can be worked out only once its operand, an iteration, is a number."""

    __slots__ = ("expand", "step")

    def __init__(
        self, like: Term | None, iteration: ScalarValue, type: Scalar, expand: Callable[[int], ScalarValue]
    ) -> None:
        Symbol.__init__(self, None, "", (iteration,), type, None)
        self.flags |= HAS_COUNTER
        self.lane_value = like
        self.expand = expand
        self.step: Callable[[Iteration], Step] | None = None
        """If a loop carries it: what an iteration does to it."""


class Formulas:
    """Builds the closed terms of one entry point."""

    def __init__(self, analyses: Analyses) -> None:
        self.analyses = analyses
        self.builder = analyses.builder
        self.budget = Budget()
        self.axioms: dict[Term, ScalarValue] = {}
        """What holds of a leaf wherever it is used."""
        self.common: dict[object, ScalarValue] = {}
        """The leaves that stand for what a loop does alike in several threads."""
        self.loop_tests: set[Term] = set()
        self.written_tests: set[Term] = set()
        """The comparisons that stand in the shader, as opposed to those that a rule asks about."""
        self.inductions: set[Loop] = set()
        """The loops on which one is under way."""
        self.is_impossible: Callable[[ScalarValue, bool], bool] = lambda condition, _: condition == 0
        """The solver, for the steps of inductions. It is told whether z3 is worth its while."""
        self._selects: dict[tuple[object, ...], ScalarValue] = {}

    def all(self, conditions: Iterable[ScalarValue]) -> ScalarValue:
        everything: ScalarValue = 1
        return reduce(self.builder.both, conditions, everything)

    def select(
        self, condition: ScalarValue, one: ScalarValue, other: ScalarValue, type: Scalar, branch: PathCondition | None
    ) -> ScalarValue:
        """One object for one choice. A choice between truths becomes `&&` and `!`, which say more to the ranges."""
        builder = self.builder
        if not isinstance(condition, Term):
            return one if condition else other
        one = one.if_true if isinstance(one, Select) and one.condition is condition else one
        other = other.if_false if isinstance(other, Select) and other.condition is condition else other
        if type is BOOL and builder.undefined not in (one, other):
            return builder.logical_choice(condition, one, other)
        key = condition, one, other, type, branch
        if key not in self._selects:
            self._selects[key] = builder.choice(condition, one, other, type, branch)
        return self._selects[key]

    def parts(self, values: Iterable[ScalarValue], *, with_axioms: bool = False) -> list[Term]:
        """All the terms in some values, those that tell one unknown from another included."""
        pending, seen = list(values), dict[Term, None]()
        while pending:
            term = pending.pop()
            if isinstance(term, Term) and term not in seen:
                seen[term] = None
                pending += term.inputs()
                if isinstance(term, Symbol):
                    pending += term.when
                if with_axioms and term in self.axioms:
                    pending.append(self.axioms[term])
        self.budget.steps += len(seen) // 2
        return list(seen)


class ClosedEvaluator(Evaluator):
    """Gives what is undefined one definite value, so that every closed term has one."""

    def __init__(self, formulas: Formulas) -> None:
        Evaluator.__init__(self, formulas.builder)
        self.formulas = formulas

    def apply(self, term: Operation, operands: tuple[ScalarValue, ...]) -> ScalarValue:
        return Evaluator.apply(self, term, defined_operands(term, operands))

    def choose(self, term: Select, condition: Term, frame: Frame) -> ScalarValue:
        one, other = self.value(term.if_true, frame), self.value(term.if_false, frame)
        return self.formulas.select(condition, one, other, term.type, term.branch)

    def item(self, term: IndexedSelect, index: int | float) -> ScalarValue:
        return term.items[nearest_index(index, len(term.items))]


class Substitution(ClosedEvaluator):
    """Replaces some terms. Unless it `is_deep`, it leaves the operands of unknowns alone."""

    def __init__(self, formulas: Formulas, values: dict[Term, ScalarValue], *, is_deep: bool = True) -> None:
        ClosedEvaluator.__init__(self, formulas)
        self.root.values.update(values)
        self._is_deep = is_deep

    def of(self, value: ScalarValue) -> ScalarValue:
        before = len(self.root.values)
        result = self.value(value, self.root)
        self.formulas.budget.steps += len(self.root.values) - before
        return result

    def unknown(self, term: Symbol, frame: Frame) -> ScalarValue:
        if not self._is_deep:
            return term
        operands = tuple([self.value(each, frame) for each in term.operands])
        if isinstance(term, Deferred):
            return self.deferred(term, operands[0])
        when = tuple([self.value(each, frame) for each in term.when])
        is_same = operands == term.operands and when == term.when
        return term if is_same else self.builder.instance(term, operands, None, when)

    def deferred(self, term: Deferred, iteration: ScalarValue) -> ScalarValue:
        if iteration is term.operands[0]:
            return term
        like = term.lane_value if isinstance(term.lane_value, Term) else None
        return Deferred(like, iteration, term.type, term.expand)


def comparison_in(condition: ScalarValue) -> Operation | None:
    """The comparison of integers that a condition is, or is the opposite of."""
    test = without_negation(condition)[0]
    is_comparison = isinstance(test, Operation) and test.operator in ("<", "==") and not test.operand_type.is_float
    return test if is_comparison and isinstance(test, Operation) else None
