"""The greatest value of an offset, over all waves and iterations, in terms of what only the host knows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.flow.graph.affine import Affine, combine
from hlsl_linalg.flow.graph.terms import (
    HAS_COUNTER,
    HAS_GROUP_ID,
    HAS_LANE,
    HAS_PHI,
    HAS_POSITION,
    HAS_VOLATILE,
    Counter,
    Id,
    IndexedSelect,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
    conjuncts,
    without_negation,
)
from hlsl_linalg.flow.queries import trip_count
from hlsl_linalg.spec.types import UINT

_GUARDED_BELOW: Final = 1 << 15
"""An id, counter or unknown that stays below this is held there by the source, not by its type or by Direct3D."""
_HIDDEN: Final = HAS_COUNTER | HAS_PHI | HAS_VOLATILE
_VARIES: Final = _HIDDEN | HAS_POSITION | HAS_LANE | HAS_GROUP_ID


def sum_of(analyses: Analyses, form: Affine) -> ScalarValue:
    builder = analyses.builder
    total: ScalarValue = 0
    for atom, factor in form.atoms.items():
        total = builder.binary("+", total, builder.binary("*", atom, UINT.wrap(factor), UINT), UINT)
    return builder.binary("+", total, UINT.wrap(form.constant), UINT)


def varies(form: Affine) -> bool:
    """Within one dispatch."""
    return any(atom.flags & _VARIES for atom in form.atoms)


class Maxima:
    """On one path. A value is closed if the source alone says how large it gets."""

    def __init__(self, facts: EntryFacts, path: PathCondition) -> None:
        self.analyses = facts.analyses
        self._facts = facts
        self._path = path
        self._ranges = facts.analyses.ranges_at(path)
        self._closed: dict[Term, bool] = {}
        self._open: dict[Term, Affine] = {}

    def form(self, value: ScalarValue) -> Affine:
        return self.analyses.forms.of(self.analyses.simplify(value))

    def of(self, form: Affine) -> Affine:
        """Never too small, provided that nothing wraps around."""
        for guarded, times, highest in self._guards(form):
            if highest < _GUARDED_BELOW and not all(map(self._is_closed, guarded.atoms)):
                rest = combine(form, guarded, -times, 64)
                if rest.atoms.keys().isdisjoint(guarded.atoms):
                    return self.of(Affine(rest.constant + times * highest, rest.atoms))
        form = self._without_hidden(form)
        closed = Affine(form.constant, {atom: n for atom, n in form.atoms.items() if self._is_closed(atom)})
        result = Affine(self._highest(closed), {})
        for atom, factor in form.atoms.items():
            if atom not in closed.atoms:
                result = combine(result, self._greatest(atom) if factor > 0 else self._least(atom), factor, 64)
        return result

    def _without_hidden(self, form: Affine) -> Affine:
        """What the host cannot see, such as a loop's variable, gives way to its bound from a test on the path."""
        for excess in self._tests if any([self._stays_hidden(atom) for atom in form.atoms]) else ():
            for atom, factor in excess.atoms.items():
                times, remainder = divmod(form.atoms.get(atom, 0), factor)
                if factor > 0 and times > 0 and not remainder and self._stays_hidden(atom):
                    form = combine(form, excess, -times, 64)
                    break
        return form

    def _stays_hidden(self, atom: Term) -> bool:
        return not self._is_closed(atom) and any(each.flags & _HIDDEN for each in self._greatest(atom).atoms)

    @cached_property
    def _tests(self) -> list[Affine]:
        """The comparisons on the path, innermost first, each as a sum that is at most 0."""
        found = []
        for step in reversed(self._path.steps()):
            for test in conjuncts(self.analyses.simplify(step.condition)):
                less, holds = without_negation(test)
                if isinstance(less, Operation) and less.operator == "<" and not less.operand_type.is_float:
                    low, high = less.operands if holds else less.operands[::-1]
                    difference = self.analyses.forms.difference(low, high)
                    found.append(Affine(difference.constant + holds, difference.atoms))
        return found

    def _greatest(self, atom: Term) -> Affine:
        if atom not in self._open:
            # A test may bound it by way of itself.
            self._open[atom] = Affine(0, {atom: 1})
            self._open[atom] = self._of_open(atom) or self._open[atom]
        return self._open[atom]

    def _least(self, atom: Term) -> Affine:
        """In a formula, what varies stands for its greatest value, so it must not be subtracted there."""
        itself, low = Affine(0, {atom: 1}), self._ranges.of(atom).low
        return Affine(low, {}) if low >= 0 and varies(itself) else itself

    def _highest(self, form: Affine) -> int:
        """A guard on a sum bounds a multiple of that sum better than the ranges of its parts do."""
        of_affine = self._ranges.of_affine
        bounds = (n * highest + of_affine(combine(form, each, -n, 64)).high for each, n, highest in self._guards(form))
        return min([of_affine(form).high, *bounds])

    def _guards(self, form: Affine) -> Iterator[tuple[Affine, int, int]]:
        """Each sum that the path limits, with how often it seems to go into `form`, and its limit."""
        for term, limit in self._ranges.limits.items():
            guarded = self.analyses.forms.of(term)
            atom, factor = next(iter(guarded.atoms.items()), (term, 1))
            if (times := form.atoms.get(atom, 0) // factor) > 0:
                yield guarded, times, limit.high

    def _of_open(self, atom: Term) -> Affine | None:
        builder = self.analyses.builder
        if isinstance(atom, Counter):
            for test in self.analyses.simplifier.tests(atom.owner):
                start = self.form(test.moving).without(atom)
                if test.slope > 0 and test.relation in ("<", "<=") and atom.owner.node.tests_first and not start.atoms:
                    room = combine(
                        self.of(self.form(test.bound)), Affine(start.constant + (test.relation == "<"), {}), -1, 64
                    )
                    return self.form(builder.binary("/", sum_of(self.analyses, room), test.slope, UINT))
        if isinstance(atom, Operation) and atom.operator == "%" and varies(self.form(atom)):
            return combine(self.of(self.form(atom.operands[1])), Affine(1, {}), -1, 64)
        if not isinstance(atom, Operation) or not self._grows_with_operands(atom):
            return None
        left, right = [sum_of(self.analyses, self.of(self.form(each))) for each in atom.operands]
        return self.form(builder.binary("+" if atom.operator == "|" else atom.operator, left, right, UINT))

    def _grows_with_operands(self, term: Operation) -> bool:
        """With those that vary. An `|` counts where it adds."""
        if term.operator == "|":
            low, high = sorted(map(self._ranges.of, term.operands), key=lambda each: each.high)
            return low.high < high.multiple & -high.multiple
        if term.operator in ("/", ">>"):
            return varies(self.form(term.operands[0])) and not varies(self.form(term.operands[1]))
        return term.operator == "*"

    def _is_closed(self, value: ScalarValue) -> bool:
        if not isinstance(value, Term):
            return True
        if value not in self._closed:
            self._closed[value] = self._decide(value)
        return self._closed[value]

    def _decide(self, term: Term) -> bool:
        if isinstance(term, Id | Counter | Symbol):
            has_trips = isinstance(term, Counter) and trip_count(self._facts, term.owner) is not None
            return has_trips or self._ranges.of(term).high < _GUARDED_BELOW
        if isinstance(term, Select | IndexedSelect):
            return all([self._is_closed(option) for option in term.inputs()[1:]])
        if not isinstance(term, Operation):
            return False
        if term.operator in ("%", "&"):
            return self._is_closed(term.operands[1]) and self._ranges.of(term).high < _GUARDED_BELOW
        return (any if term.operator == "min" else all)([self._is_closed(each) for each in term.operands])
