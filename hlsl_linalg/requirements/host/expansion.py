"""Turns terms and the tests on a path into formulas."""

from __future__ import annotations

from typing import Final

from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.flow.graph.terms import (
    HAS_COUNTER,
    HAS_GROUP_ID,
    HAS_LANE,
    HAS_PHI,
    HAS_POSITION,
    HAS_VOLATILE,
    Operation,
    PathCondition,
    ScalarValue,
    Term,
    conjuncts,
    without_negation,
)
from hlsl_linalg.requirements.host.formulas import (
    Application,
    Formula,
    Monomial,
    alone,
    greatest_of,
    least_of,
)

LARGEST_FORMULA: Final = 64
"""In names. A value that would take more is left as it is."""
_MOST_GUARDS: Final = 16
"""The innermost, of a path."""
IN_GROUP: Final = HAS_COUNTER | HAS_PHI | HAS_VOLATILE | HAS_POSITION | HAS_LANE
VARIES: Final = IN_GROUP | HAS_GROUP_ID

Guards = tuple[Formula, ...]
"""Each is at most 0."""


def varies(formula: Formula, flags: int = VARIES) -> bool:
    """Within one dispatch, unless `flags` says otherwise."""
    return any(leaf.flags & flags for leaf in formula.leaves())


def depends_on(monomial: Monomial, flags: int) -> bool:
    return any(isinstance(atom, Term) and atom.flags & flags for atom, _ in monomial)


class Expander:
    """The terms of one entry point as formulas."""

    def __init__(self, facts: EntryFacts) -> None:
        self.facts = facts
        self._expanded: dict[Term, Formula] = {}
        self._exact: dict[Term, Formula] = {}
        self._guards: dict[PathCondition, Guards] = {}

    def of(self, value: ScalarValue) -> Formula:
        """With sums and products multiplied out, and all else as atoms."""
        analyses = self.facts.analyses
        form = analyses.forms.of(analyses.simplify(value))
        return sum([self._expand(atom) * factor for atom, factor in form.atoms.items()], Formula.of(form.constant))

    def _expand(self, term: Term) -> Formula:
        if term not in self._expanded:
            formula = Formula.of(term)
            if isinstance(term, Operation) and not term.operand_type.is_float:
                if term.operator == "*":
                    formula = self.of(term.operands[0]) * self.of(term.operands[1])
                elif term.operator == "cast" and term.type.bits >= 32:
                    formula = self.of(term.operands[0])
                elif term.operator == "|" and self._has_disjoint_bits(term):
                    formula = self.of(term.operands[0]) + self.of(term.operands[1])
            self._expanded[term] = formula if formula.size <= LARGEST_FORMULA else Formula.of(term)
        return self._expanded[term]

    def _has_disjoint_bits(self, term: Operation) -> bool:
        low, high = sorted(map(self.facts.analyses.ranges.of, term.operands), key=lambda each: each.high)
        return low.high < high.multiple & -high.multiple

    def application(self, term: Term) -> tuple[Application, int] | None:
        """The application that a term is a multiple of. Shifts and masks count as the divisions that they stand for."""
        if not isinstance(term, Operation) or term.operand_type.is_float or len(term.operands) != 2:
            return None
        left, right = map(self.of, term.operands)
        if term.operator in ("/", "%", "min", "max"):
            return Application(term.operator, left, right), 1
        mask = term.operands[1]
        if not isinstance(mask, int):
            return None
        if term.operator == ">>":
            return Application("/", left, Formula.of(1 << mask % term.type.bits)), 1
        unit = -mask % (1 << term.type.bits)
        if term.operator == "&" and unit.bit_count() == 1:
            return Application("/", left, Formula.of(unit)), unit
        return (Application("%", left, Formula.of(mask + 1)), 1) if term.operator == "&" and _is_low(mask) else None

    def exact(self, formula: Formula) -> Formula:
        """The same value, with divisions and the like written out too."""
        total = Formula.of(0)
        for monomial, factor in formula.terms.items():
            product = Formula.of(factor)
            for atom in formula.factors(monomial):
                product *= self._exact_atom(atom) if isinstance(atom, Term) else Formula.of(atom)
            total += product
        return total

    def _exact_atom(self, term: Term) -> Formula:
        if term not in self._exact:
            formula = Formula.of(term)
            if found := self.application(term):
                (operator, left, right), times = found
                formula = _apply(operator, self.exact(left), self.exact(right)) * times
            self._exact[term] = formula if formula.size <= LARGEST_FORMULA else Formula.of(term)
        return self._exact[term]

    def guards_on(self, path: PathCondition | None) -> Guards:
        """Those of a contract are left out: the host knows its own dispatch."""
        if path is None or path is self.facts.start:
            return ()
        if path not in self._guards:
            self._guards[path] = (*self.guards_of(path.condition), *self.guards_on(path.parent))[:_MOST_GUARDS]
        return self._guards[path]

    def guards_of(self, condition: ScalarValue) -> Guards:
        simplifier, found = self.facts.analyses.simplifier, []
        for test in conjuncts(simplifier.simplify(condition)):
            comparison, holds = without_negation(test)
            if not isinstance(comparison, Operation) or comparison.operand_type.is_float:
                continue
            excess = self.of(comparison.operands[0]) - self.of(comparison.operands[-1])
            if comparison.operator == "<":
                found += self._by_cases(excess + 1 if holds else excess * -1)
            elif comparison.operator == "==" and holds:
                found += [excess, excess * -1]
            elif comparison.loop:
                # A loop that runs until two values meet does not step past that point.
                steps = [each for each in simplifier.tests(comparison.loop) if each.condition is test and each.slope]
                found += [(self.of(each.moving) - self.of(each.bound)) * each.slope + each.slope**2 for each in steps]
        return tuple(each for each in found if varies(each))

    def _by_cases(self, guard: Formula) -> list[Formula]:
        """What lies below a minimum lies below both of its sides, and the side that varies may cancel."""
        for atom in guard.atoms:
            factor = guard.terms.get(alone(atom), 0)
            if isinstance(atom, Operation) and atom.operator == "min" and atom.flags & IN_GROUP and factor < 0:
                return [guard + (self.of(side) - Formula.of(atom)) * factor for side in atom.operands]
        return [guard]


def _is_low(mask: int) -> bool:
    return mask > 0 and not mask & (mask + 1)


def _apply(operator: str, left: Formula, right: Formula) -> Formula:
    if operator == "/":
        return left // right
    if operator == "%":
        return Formula.of(Application("%", left, right))
    return (least_of if operator == "min" else greatest_of)(left, right)
