"""The greatest value of an address in one group, over its threads and iterations, as a formula for the host.

Whatever varies within the group is replaced by a bound: from a test on the path if one applies, or else from its own
definition. A formula is never too small, provided that nothing wraps around and no run-time value is negative.
"""

from __future__ import annotations

from functools import reduce
from math import gcd
from typing import Final

from hlsl_linalg.flow.graph.terms import (
    HAS_GROUP_ID,
    HAS_SYMBOL,
    Counter,
    Id,
    IndexedSelect,
    LoopPhi,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
)
from hlsl_linalg.flow.queries import trip_count
from hlsl_linalg.flow.values import Affine
from hlsl_linalg.requirements.host.expansion import (
    IN_GROUP,
    LARGEST_FORMULA,
    VARIES,
    Expander,
    Guards,
    depends_on,
    varies,
)
from hlsl_linalg.requirements.host.formulas import (
    Application,
    Formula,
    Monomial,
    alone,
    greatest_of,
    least_of,
)

_GUARDED_BELOW: Final = 1 << 15
"""An id, counter or unknown that stays below this is held there by the source, not by its type or by Direct3D."""
_MOST_SPLITS: Final = 64
"""Uses of guards for one address. Guards that bound each other could otherwise be tried in every order."""


class Maxima:
    """On one path. A value is closed if the source alone says how large it gets."""

    def __init__(self, expander: Expander, path: PathCondition) -> None:
        self._expander = expander
        self._facts = expander.facts
        self._ranges = self._facts.analyses.ranges_at(path)
        self._guards = expander.guards_on(path)
        self._splits_left = 0
        self._closed: dict[Term, bool] = {}
        self._bounds: dict[tuple[Term, Guards], Formula] = {}

    def of(self, formula: Formula) -> Formula:
        self._splits_left = _MOST_SPLITS
        greatest = self._upper(formula, self._guards)
        # Where group ids are only subtracted, the first group reaches furthest.
        subtracted = greatest.where(lambda each: greatest.terms[each] < 0 and depends_on(each, HAS_GROUP_ID))
        return greatest if varies(greatest - subtracted) else greatest - subtracted

    def _upper(self, formula: Formula, guards: Guards) -> Formula:
        splits = [(split, guard) for guard in guards if self._splits_left and (split := _guarded_part(formula, guard))]
        if not splits:
            return self._unguarded(formula, guards)
        self._splits_left -= 1
        (part, unit, scale), guard = max(splits, key=lambda each: len(each[0][0].terms))
        others = tuple(each for each in guards if each is not guard)
        limit, own = self._upper(part * unit - guard, others) // unit, self._upper(part, others)
        if varies(own, IN_GROUP) or (limit.number is not None and own.number is None):
            bound = limit
        else:
            bound = own if varies(limit, IN_GROUP) else least_of(limit, own)
        return self._upper(formula - scale * part, others) + bound * self._upper(scale, others)

    def _unguarded(self, formula: Formula, guards: Guards) -> Formula:
        total = Formula.of(0)
        closed: dict[Monomial, dict[Term, int]] = {}
        for monomial, factor in formula.terms.items():
            own = [atom for atom, power in monomial if power == 1 and isinstance(atom, Term) and self._is_closed(atom)]
            if len(own) == 1 and not depends_on(monomial - alone(own[0]), IN_GROUP):
                closed.setdefault(monomial - alone(own[0]), {})[own[0]] = factor
                continue
            product = Formula.of(factor)
            for atom in formula.factors(monomial):
                assert isinstance(atom, Term)
                product *= self._greatest(atom, guards) if factor > 0 else self._least(atom)
            total += product
        for monomial, atoms in closed.items():
            highest = self._ranges.of_affine(Affine(0, atoms)).high
            total += self._unguarded(Formula({monomial: highest}, formula.atoms), guards)
        return total

    def _least(self, term: Term) -> Formula:
        low = self._ranges.of(term).low
        if self._is_closed(term) or (term.flags & IN_GROUP and low >= 0):
            return Formula.of(low)
        return self._expander.exact(Formula.of(term))

    def _greatest(self, term: Term, guards: Guards) -> Formula:
        if self._is_closed(term):
            return Formula.of(self._ranges.of(term).high)
        if (term, guards) not in self._bounds:
            # A guard may bound it by way of itself.
            itself = self._bounds[term, guards] = self._expander.exact(Formula.of(term))
            bound = self._by_definition(term, guards) if term.flags & VARIES else None
            self._bounds[term, guards] = bound if bound and bound.size <= LARGEST_FORMULA else itself
        return self._bounds[term, guards]

    def _by_definition(self, term: Term, guards: Guards) -> Formula | None:
        expander = self._expander
        if found := expander.application(term):
            application, times = found
            bound = self._of_application(application, guards)
            return bound and bound * times
        if isinstance(term, Select):
            sides = (term.condition, term.if_true), (self._facts.analyses.builder.negate(term.condition), term.if_false)
            bounds = [self._upper(expander.of(value), expander.guards_of(test) + guards) for test, value in sides]
            return greatest_of(*bounds)
        if isinstance(term, IndexedSelect):
            return reduce(greatest_of, [self._upper(expander.of(item), guards) for item in term.items])
        if isinstance(term, Symbol) and term.lane_value is not None:
            # It is another lane's, which need not pass the guards.
            return Maxima(expander, PathCondition(None, 1, None, True)).of(expander.of(term.lane_value))
        return self._last_iteration(term, guards) if isinstance(term, Counter) else None

    def _of_application(self, application: Application, guards: Guards) -> Formula | None:
        operator, left, right = application
        if operator == "/":
            divisor = self._expander.exact(right)
            if varies(right) and not varies(left, IN_GROUP):
                return None
            return self._upper(left, guards) // (1 if varies(right, IN_GROUP) else divisor)
        if operator == "%" and varies(right) and not varies(left + right, IN_GROUP):
            return None
        bounds = [self._upper(left, guards), self._upper(right, guards) - (operator == "%")]
        if operator == "max":
            return greatest_of(*bounds)
        known = [each for each in bounds if not varies(each, IN_GROUP)]
        return reduce(least_of, known) if known else None

    def _last_iteration(self, counter: Counter, guards: Guards) -> Formula | None:
        """Of a loop that tests last. Its test is not among the guards, but the iteration before has passed it."""
        expander, itself = self._expander, Formula.of(counter)
        for guard in () if counter.owner.node.tests_first else expander.guards_of(counter.owner.again):
            if (step := guard.terms.get(alone(counter), 0)) > 0:
                return greatest_of(self._upper(itself * step - guard, guards) // step + 1, Formula.of(0))
        return None

    def _is_closed(self, value: ScalarValue) -> bool:
        if not isinstance(value, Term):
            return True
        if value not in self._closed:
            self._closed[value] = self._decide(value)
        return self._closed[value]

    def _decide(self, term: Term) -> bool:
        is_narrow = self._ranges.of(term).high < _GUARDED_BELOW
        if isinstance(term, Id | Counter | Symbol | LoopPhi):
            return is_narrow or (isinstance(term, Counter) and trip_count(self._facts, term.owner) is not None)
        if isinstance(term, Select | IndexedSelect):
            return all([self._is_closed(option) for option in term.inputs()[1:]])
        if not isinstance(term, Operation):
            return is_narrow
        if term.operator in ("%", "&"):
            limit = term.operands[1]
            return is_narrow and self._is_closed(limit) and not (isinstance(limit, Term) and limit.flags & HAS_SYMBOL)
        if term.operator == "min":
            return any([self._is_closed(each) for each in term.operands])
        return term.type.greatest == 1 or all([self._is_closed(each) for each in term.operands])


def _guarded_part(formula: Formula, guard: Formula) -> tuple[Formula, int, Formula] | None:
    """A sum of varying values, its factor in the guard, and its positive cofactor in the formula."""
    members = sorted(
        (each for each in guard.terms if depends_on(each, VARIES)), key=lambda each: not depends_on(each, IN_GROUP)
    )
    for lead in members:
        cofactor, factor = formula.cofactor(lead), guard.terms[lead]
        if cofactor.terms and all(each * factor > 0 for each in cofactor.terms.values()):
            alike = [each for each in members if formula.cofactor(each) * factor == cofactor * guard.terms[each]]
            # Steps within the group set the grain. A group's start that is off that grain stays with the limit.
            unit = gcd(factor, *[guard.terms[each] for each in alike if depends_on(each, IN_GROUP)])
            part = Formula(
                {each: guard.terms[each] // unit for each in alike if guard.terms[each] % unit == 0}, guard.atoms
            )
            step = factor // unit
            if cofactor.content % step == 0:
                return part, unit, Formula({each: n // step for each, n in cofactor.terms.items()}, cofactor.atoms)
    return None
