"""Decides loop-free conditions: by ranges, then by enumeration, then by cases and samples, and last by z3."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Final

from hlsl_linalg.flow.domains.intervals import exactly
from hlsl_linalg.flow.graph.terms import (
    IndexedSelect,
    Operation,
    ScalarValue,
    Symbol,
    Term,
    conjuncts,
    without_negation,
)
from hlsl_linalg.ir.arithmetic import Number
from hlsl_linalg.prove.closing.formulas import Formulas, Substitution
from hlsl_linalg.prove.solving.enumeration import rows_where, simplest_row
from hlsl_linalg.prove.solving.leaves import Leaves, Model
from hlsl_linalg.prove.solving.narrowing import Box, count, halves, members, narrow, simplest
from hlsl_linalg.prove.solving.repair import repair
from hlsl_linalg.prove.solving.representatives import Representatives
from hlsl_linalg.prove.solving.sampling import sample

_MOST_CELLS: Final = 1 << 20
_FIRST_ROWS: Final = 1 << 8
"""The simplest values are looked at first, as they make the plainest witness."""
_STEPS_OF_A_PART: Final = 8
_STEPS_BEFORE_Z3: Final = 12_000
"""Splitting cases for longer than this costs more than loading z3."""


class _TooManyCases(Exception):
    pass


class Search:
    """Each unknown is a leaf of its own here, whatever its operands are."""

    def __init__(self, formulas: Formulas, uses_z3: bool) -> None:
        self._uses_z3 = uses_z3
        self._formulas = formulas
        self._ranges = formulas.analyses.ranges
        self.leaves = Leaves()
        self.is_exact = True
        """False once a failure has rested on floating-point arithmetic, which is not searched in full."""
        self._known: dict[tuple[Term, ...], tuple[Model | None, bool]] = {}
        self._last_step = 0

    def solve(self, condition: ScalarValue) -> Model | None:
        parts = list(dict.fromkeys(conjuncts(condition)))
        if 0 in parts:
            return None
        self._formulas.budget.spend(_STEPS_OF_A_PART * len(parts))
        model: Model = {}
        groups = self.leaves.independent([part for part in parts if isinstance(part, Term)])
        # What a rule asks about comes last, and is the likeliest to fail.
        for group in map(tuple, reversed(groups)):
            if group not in self._known:
                was_exact, self.is_exact = self.is_exact, True
                self._known[group] = self._solve_group(list(group)), self.is_exact
                self.is_exact = was_exact
            found, is_exact = self._known[group]
            if found is None:
                self.is_exact &= is_exact
                return None
            model.update(found)
        return model

    def _solve_group(self, parts: list[Term]) -> Model | None:
        self._last_step = self._formulas.budget.steps + _STEPS_BEFORE_Z3
        try:
            return self._within(parts, {})
        except _TooManyCases:
            if not self._uses_z3:
                self.is_exact = False
                return None
            if model := sample(self._formulas, self.leaves, parts):
                return model
            # Imported here, as z3 takes as long to load as ten shaders take to check.
            from hlsl_linalg.prove.solving.smt import solve_with_z3

            model, self.is_exact = solve_with_z3(self._formulas, parts, self.leaves.of(parts))
            return model

    def _within(self, parts: Sequence[ScalarValue], box: Box) -> Model | None:
        narrowed = narrow(self._formulas, parts, box)
        if narrowed is None:
            return None
        open_parts, box = narrowed
        model: Model = {leaf: simplest(values) for leaf, values in box.items()}
        for group in self.leaves.independent(open_parts):
            leaves = self.leaves.of(group)
            found = self._connected(group, {leaf: box.get(leaf) or self._ranges.of(leaf) for leaf in leaves})
            if found is None:
                return None
            model.update(found)
        return model

    def _connected(self, parts: list[Term], box: Box) -> Model | None:
        found = self._tabulate(parts, {leaf: [simplest(values)] for leaf, values in box.items()})
        if found:
            return found
        few = Representatives(parts, box)
        rows = prod([_length(values) for values in few.values.values()])
        found = self._tabulate(parts, _corner(few.values)) if rows > _FIRST_ROWS else None
        if found:
            return found
        found = repair(self._formulas, self.leaves, parts, few.box) if rows * few.terms > _MOST_CELLS else None
        if found:
            return found
        if rows * few.terms <= _MOST_CELLS:
            found = self._tabulate(parts, few.values)
            self.is_exact &= bool(found) or (found is not None and few.is_exact)
            return found or None
        return self._by_cases(parts, few.box)

    def _tabulate(self, parts: list[Term], values: dict[Term, Sequence[Number]]) -> Model | None:
        """The simplest combination that satisfies the conditions; empty if none does, None if they have no value."""
        table = rows_where(self._formulas, parts, values)
        if table is None or not table.length:
            return None if table is None else {}
        return simplest_row(table, [*values])

    def _by_cases(self, parts: list[Term], box: Box) -> Model | None:
        settled = [part for part in parts if not any(isinstance(each, Symbol) for each in self.leaves.of([part]))]
        if 0 < len(settled) < len(parts):
            # What depends only on ids and iterations is often enough to fail, and if not, unknowns tend to allow it.
            found = self._within(settled, {leaf: box[leaf] for leaf in self.leaves.of(settled)})
            if found is None:
                return None
            found = self._within(parts, box | {leaf: exactly(int(value)) for leaf, value in found.items()})
            if found is not None:
                return found
        for case in self._cases(parts, box):
            if self._formulas.budget.steps > self._last_step:
                raise _TooManyCases
            found = self._within(*case)
            if found is not None:
                return found
        return None

    def _fixing(self, parts: list[Term], term: Term, value: int) -> list[ScalarValue]:
        substitution = Substitution(self._formulas, {term: value}, is_deep=False)
        return [self._formulas.builder.binary("==", term, value, term.type), *map(substitution.of, parts)]

    def _cases(self, parts: list[Term], box: Box) -> Iterable[tuple[Sequence[ScalarValue], Box]]:
        """By an array's index, or else by the sides of an `||`, or else by the leaf with the most values."""
        indices = [term.index for term in self._formulas.parts(parts) if isinstance(term, IndexedSelect)]
        ranges = self._ranges.given(box)
        for index in [*self.leaves.of(indices), *indices[::-1]]:
            if 1 < count(ranges.of(index)) <= _FIRST_ROWS:
                return ((self._fixing(parts, index, value), box) for value in members(ranges.of(index)))
        for test, holds in map(without_negation, reversed(parts)):
            if not holds and isinstance(test, Operation) and test.operator == "&&":
                ways = self._formulas.builder.negate(test.operands[0]), test.operands[0]
                return [([*parts, way], box) for way in ways if isinstance(way, Term)]
        widest = max(box, key=lambda leaf: 0 if leaf.type.is_float else count(box[leaf]))
        if widest.type.is_float or not box[widest].step:
            raise _TooManyCases
        return [(parts, box | {widest: half}) for half in halves(box[widest])]


def _length(values: Sequence[Number]) -> int:
    """`len` refuses a range of 64 bits."""
    return (values[-1] - values[0]) // values.step + 1 if isinstance(values, range) else len(values)


def _corner(values: dict[Term, Sequence[Number]]) -> dict[Term, Sequence[Number]]:
    """The simplest few values of each leaf."""
    options = {
        leaf: (
            range(own[0] % own.step, own.stop, own.step) if isinstance(own, range) and own[0] < 0 <= own[-1] else own
        )[:_FIRST_ROWS]
        for leaf, own in values.items()
    }
    widths, rows = dict.fromkeys(values, 1), 1
    while growing := [leaf for leaf in values if widths[leaf] < len(options[leaf])]:
        for leaf in growing:
            rows *= 2
            if rows > _FIRST_ROWS:
                return {leaf: options[leaf][: widths[leaf]] for leaf in values}
            widths[leaf] *= 2
    return options
