"""Turns a matrix's term into the condition that nothing has been assigned to it."""

from functools import reduce

from hlsl_linalg.flow.graph.terms import (
    HAS_SYMBOL,
    ExitValue,
    IndexedSelect,
    LoopPhi,
    Operation,
    Origin,
    PathCondition,
    ScalarValue,
    Select,
    Term,
)
from hlsl_linalg.flow.values import Analyses, Ranges
from hlsl_linalg.spec.types import BOOL


class Blanks:
    """An unknown index is taken to be whatever makes the code right, as in an address."""

    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._builder = analyses.builder
        self._filled: dict[ScalarValue, ScalarValue] = {}
        self._ranges: dict[ScalarValue, Ranges | None] = {}
        self._known: dict[Term, ScalarValue] = {}

    def fill(self, blanks: list[ScalarValue], condition: ScalarValue) -> None:
        """From now on, these sources count as assigned where a condition holds."""
        for blank in blanks:
            self._filled[blank] = self._builder.either(self._filled.get(blank, 0), condition)
        self._known.clear()

    def of(self, matrix: ScalarValue) -> ScalarValue:
        matrix = self._analyses.simplify(matrix)
        if not isinstance(matrix, Term) or not self._analyses.origins.may_be_blank(matrix):
            return 0
        if matrix not in self._known:
            self._known[matrix] = self._compute(matrix)
        return self._known[matrix]

    def may_hold(self, condition: ScalarValue, path: PathCondition) -> bool:
        """False if the ranges show that it cannot. A chain of assignments is gone through once for all reads."""
        analyses, condition = self._analyses, self._analyses.simplify(condition)
        if not analyses.ranges_at(path).of(condition).high:
            return False
        ranges = self._ranges_where(condition)
        if ranges is None or not ranges.of_raw(path.condition).high:
            return False
        return analyses.ranges_at(path).assuming(condition) is not None

    def _ranges_where(self, condition: ScalarValue) -> Ranges | None:
        if condition not in self._ranges:
            if isinstance(condition, Operation) and condition.operator == "&&":
                before = self._ranges_where(condition.operands[0])
                self._ranges[condition] = before and before.assuming(condition.operands[1])
            else:
                self._ranges[condition] = self._analyses.ranges.assuming(condition)
        return self._ranges[condition]

    def _compute(self, term: Term) -> ScalarValue:
        builder = self._builder
        if isinstance(term, Origin):
            return builder.negate(self._filled.get(term, 0))
        if isinstance(term, Select):
            one, other = self.of(term.if_true), self.of(term.if_false)
            is_free = term.branch is None and term.condition.flags & HAS_SYMBOL
            return builder.both(other, one) if is_free else builder.logical_choice(term.condition, one, other)
        if isinstance(term, IndexedSelect):
            items = tuple([self.of(item) for item in term.items])
            return (
                reduce(builder.both, items) if term.index.flags & HAS_SYMBOL else builder.pick(term.index, items, BOOL)
            )
        if isinstance(term, ExitValue):
            inner = self.of(term.value)
            return ExitValue(term.owner, inner) if isinstance(inner, Term) and inner.loop is term.owner else inner
        assert isinstance(term, LoopPhi)
        phi = self._known[term] = LoopPhi(term.owner, term.variable, 0, BOOL)
        phi.initial = self.of(term.initial)
        phi.next = self.of(term.next)
        return phi


class BlanksBeforeLoops(Blanks):
    """Takes loops to assign nothing. That leaves a weaker condition, but one that the ranges can decide."""

    def _compute(self, term: Term) -> ScalarValue:
        if term.loop is None and not isinstance(term, ExitValue):
            return Blanks._compute(self, term)
        pending, seen = [term], set[ScalarValue]()
        condition: ScalarValue = 0
        for each in pending:
            choices = (
                each.inputs()[:1] if isinstance(each, ExitValue) else each.inputs()[not isinstance(each, LoopPhi) :]
            )
            for choice in map(self._analyses.simplify, choices):
                if choice not in seen and isinstance(choice, Term) and choice.loop is not None:
                    pending.append(choice)
                elif choice not in seen:
                    condition = self._builder.either(condition, self.of(choice))
                seen.add(choice)
        return condition
