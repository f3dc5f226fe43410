"""The value domain: a range and a congruence for each integer, in general and on a given path."""

from __future__ import annotations

from math import gcd
from typing import Final

from hlsl_linalg.flow import intervals
from hlsl_linalg.flow.fixpoint import Domain
from hlsl_linalg.flow.forms import Form, combine
from hlsl_linalg.flow.intervals import EITHER, Range, anything, exactly, wrap
from hlsl_linalg.flow.simplifier import Simplifier
from hlsl_linalg.flow.terms import (
    Carried,
    Choice,
    Counter,
    Exit,
    Id,
    Leaf,
    Operation,
    Path,
    Pick,
    Term,
    Unknown,
    conjuncts,
)
from hlsl_linalg.spec.types import DOUBLE, UINT

_ANY_FLOAT: Final = anything(DOUBLE)
_NARROWING_DEPTH: Final = 40
"""How far below a value the guards of its path are still applied."""
_MOST_NARROWED_ATOMS: Final = 4
_LONGEST_ORBIT: Final = 8


class Ranges(Domain[Range]):
    def of_number(self, value: int | float) -> Range:
        return exactly(value) if isinstance(value, int) else _ANY_FLOAT

    def join(self, left: Range, right: Range) -> Range:
        return intervals.join(left, right)

    def covers(self, wider: Range, narrower: Range) -> bool:
        return wider.covers(narrower)

    def widen(self, old: Range, new: Range, term: Term) -> Range:
        return _ANY_FLOAT if term.type.is_float else intervals.widen(old, new, term.type)

    def carried(self, term: Carried) -> Range:
        return self._orbit(term) or Domain.carried(self, term)

    def _orbit(self, term: Carried) -> Range | None:
        """The few values that a ring index takes in turn, which widening would lose."""
        start, next = self.simplifier.simplify(term.initial), self.simplifier.simplify(term.next)
        if not isinstance(start, int) or term.type.is_float or not _carries_only(next, term):
            return None
        reached, values = [start], exactly(start)
        for value in reached:
            following = self.given({term: exactly(value)}).of(next)
            if following.high - following.low > _LONGEST_ORBIT * following.step or len(reached) > _LONGEST_ORBIT:
                return None
            reached += [at for at in range(following.low, following.high + 1, following.step or 1) if at not in reached]
            values = intervals.join(values, following)
        return values

    def general(self) -> Ranges:
        return self

    def limits(self) -> dict[Term, Range]:
        return {}

    def of_form(self, form: Form) -> Range:
        """Before it wraps around."""
        low = high = form.constant
        step = 0
        for atom, factor in form.atoms.items():
            each = self.of(atom)
            low += factor * (each.low if factor > 0 else each.high)
            high += factor * (each.high if factor > 0 else each.low)
            step = gcd(step, factor * each.step)
        return Range(low, high, step)

    def transfer(self, term: Term) -> Range:
        if term.type.is_float:
            return _ANY_FLOAT
        if isinstance(term, Operation):
            return self._operation(term)
        if isinstance(term, (Unknown, Id)):
            return self.general().source(term, self)
        if isinstance(term, Counter):
            return self._counter(term)
        if isinstance(term, Choice):
            condition = self.of(term.condition)
            if not condition.step:
                return self.of(term.if_true if condition.low else term.if_false)
            return intervals.join(self.of(term.if_true), self.of(term.if_false))
        if isinstance(term, Exit):
            return self.general().of_raw(term.value)
        if isinstance(term, Pick):
            index = self.of(term.index)
            items = [self.of(item) for at, item in enumerate(term.items) if at in index] or [anything(term.type)]
            joined = items[0]
            for item in items[1:]:
                joined = intervals.join(joined, item)
            return joined
        return anything(term.type)

    def source(self, term: Id | Unknown, ranges: Ranges) -> Range:
        if isinstance(term, Id):
            own = Range(term.low, term.high, 1)
            return own if term.definition is None else intervals.meet(own, ranges.of(term.definition)) or own
        if term.mirror is not None:
            return self.of_raw(term.mirror)
        return anything(term.type) if term.high is None else Range(0, term.high, 1)

    def _operation(self, term: Operation) -> Range:
        operator, type, forms = term.operator, term.type, self.simplifier.forms
        if term.operand_type.is_float:
            return anything(type)
        form: Form | None = forms.of(term)
        if form is not None and term in form.atoms:
            form = forms.spread(term)
        if form is not None:
            return wrap(self.of_form(form), type)
        operands = [self.of(operand) for operand in term.operands]
        left, right = operands[0], operands[-1]
        if not left.step and not right.step and len(operands) <= 2:
            folded = self.simplifier.algebra.reapply(term, tuple([each.low for each in operands]))
            return exactly(folded) if isinstance(folded, int) else anything(type)
        if operator == "<" or operator == "==":
            return intervals.compare(operator, left, right)
        if operator == "&&":
            return EITHER if left.high and right.high else exactly(0)
        if operator == "*":
            return wrap(intervals.product(left, right), type)
        if operator == "/":
            return intervals.quotient(left, right, type)
        if operator == "%":
            return intervals.remainder(left, right, type)
        if operator == ">>":
            return intervals.shift_right(left, right, type)
        if operator == "<<":
            return intervals.shift_left(left, right, type)
        if operator in ("&", "|", "^"):
            return intervals.bitwise(operator, left, right, type)
        if operator == "min" or operator == "max":
            return intervals.extreme(operator, left, right)
        if operator == "cast" or (operator == "abs" and left.low >= 0):
            return wrap(left, type)
        if operator == "abs":
            return wrap(Range(0, max(-left.low, left.high), left.multiple), type)
        return Range(0, term.operand_type.bits, 1) if operator == "countbits" else anything(type)

    def _counter(self, term: Counter) -> Range:
        last = intervals.greatest(UINT)
        for test in self.simplifier.tests(term.owner):
            if not test.slope:
                last = 0 if test.condition == 0 else last
                continue
            start = wrap(self.of_form(self.simplifier.forms.of(test.moving).without(term)), test.type)
            bound = self.of(test.bound)
            if test.relation == "!=":
                failure = None if start.step or bound.step else test.first_failure(start.low, bound.low)
            elif test.relation[0] == "<":
                failure = test.first_failure(start.low, bound.high)
            else:
                failure = test.first_failure(start.high, bound.low)
            last = last if failure is None else min(last, failure)
        return Range(0, last, 1)

    def given(self, limits: dict[Term, Range]) -> Ranges:
        return Narrowed(self.simplifier, self.general(), self.limits() | limits) if limits else self

    def assuming(self, condition: Leaf) -> Ranges | None:
        """The ranges where a condition holds; None if it cannot."""
        ranges = self
        for part in conjuncts(condition):
            truth = ranges.of(part)
            if not truth.high:
                return None
            if isinstance(part, Term) and truth.step:
                limits = ranges._limits_from(part)
                if limits is None:
                    return None
                ranges = ranges.given(limits)
        return ranges

    def _limits_from(self, condition: Term) -> dict[Term, Range] | None:
        holds, test = True, condition
        if isinstance(test, Operation) and test.operator == "!" and isinstance(test.operands[0], Term):
            holds, test = False, test.operands[0]
        limits = {test: exactly(int(holds))}
        if not isinstance(test, Operation) or test.operator not in ("<", "==") or test.operand_type.is_float:
            return limits
        left, right = test.operands
        # The bounds of `left - right`.
        if test.operator == "<":
            low, high = (None, -1) if holds else (0, None)
        elif holds:
            low, high = 0, 0
        else:
            gap = self.of_form(_difference(_alone(left), _alone(right)))
            low, high = 1 if gap.low == 0 else None, -1 if gap.high == 0 else None
        differences = [_difference(_alone(left), _alone(right))]
        forms = [self.simplifier.forms.of(side) for side in test.operands]
        if all(intervals.fits(self.of_form(form), test.operand_type) for form in forms):
            differences.append(_difference(forms[0], forms[1]))
        for form in differences:
            for atom in form.atoms if len(form.atoms) <= _MOST_NARROWED_ATOMS else ():
                narrowed = self._solve(form, atom, limits.get(atom) or self.of(atom), low, high)
                if narrowed is None:
                    return None
                limits[atom] = narrowed
        if isinstance(left, Operation) and left in limits and not limits[left].step:
            self._limit_dividend(left, limits)
        return limits

    def _limit_dividend(self, remainder: Operation, limits: dict[Term, Range]) -> None:
        """What `x % 4 == 0` or `(x & 3) == 0` says of `x`."""
        dividend, right = remainder.operands[0], remainder.operands[-1]
        if not isinstance(dividend, Term) or not isinstance(right, int) or right <= 0:
            return
        is_mask = remainder.operator == "&" and right & (right + 1) == 0
        if is_mask or remainder.operator == "%":
            own = self.of(dividend)
            congruent = intervals.between(own.low, own.high, right + is_mask, limits[remainder].low)
            limits[dividend] = (congruent and intervals.meet(own, congruent)) or own

    def _solve(self, form: Form, atom: Term, own: Range, low: int | None, high: int | None) -> Range | None:
        """The values of an atom with which a form can lie between two bounds."""
        factor, rest = form.atoms[atom], self.of_form(form.without(atom))
        least, most = None if low is None else low - rest.high, None if high is None else high - rest.low
        if factor < 0:
            factor, least, most = -factor, None if most is None else -most, None if least is None else -least
        start = own.low if least is None else max(own.low, -(-least // factor))
        return intervals.between(start, own.high if most is None else min(own.high, most // factor), own.step, own.low)


class Narrowed(Ranges):
    """Ranges under limits that hold in the present iteration, and say nothing of earlier ones."""

    def __init__(self, simplifier: Simplifier, general: Ranges, limits: dict[Term, Range]) -> None:
        Ranges.__init__(self, simplifier)
        self._general = general
        self._limits = limits
        self._depth = 0
        self._sums: list[tuple[Form, Range, int]] | None = None
        """The limits that say more than those of their atoms do, each with the width of its type."""

    def general(self) -> Ranges:
        return self._general

    def limits(self) -> dict[Term, Range]:
        return self._limits

    def transfer(self, term: Term) -> Range:
        limit = self._limits.get(term)
        if limit is not None and not limit.step:
            return limit
        self._depth += 1
        result = Ranges.transfer(self, term) if self._depth < _NARROWING_DEPTH else self._general.of(term)
        self._depth -= 1
        return result if limit is None else intervals.meet(result, limit) or limit

    def _operation(self, term: Operation) -> Range:
        """A guard on `lane + 32 * k` bounds `base + lane + 32 * k` better than it bounds `lane` and `k` apart."""
        result, forms, bits = Ranges._operation(self, term), self.simplifier.forms, term.type.bits
        if self._sums is None:
            self._sums = [
                (forms.of(each), limit, each.type.bits)
                for each, limit in self._limits.items()
                if len(forms.of(each).atoms) > 1 or (limit.step > 1 and limit.step > self._general.of(each).step)
            ]
        for part, limit, width in self._sums:
            factor = forms.of(term).times_holding(part) if width == bits else 0
            if factor:
                rest = self.of_form(combine(forms.of(term), part, -factor, bits))
                total = intervals.total(intervals.product(limit, exactly(factor)), rest)
                result = intervals.meet(result, wrap(total, term.type)) or result
        return result

    def carried(self, term: Carried) -> Range:
        limit, iteration = self._limits.get(term), self._limits.get(term.owner.counter)
        if limit is not None and not limit.step:
            return limit
        value = term if iteration is None or iteration.step else self.simplifier.in_iteration(term, iteration.low)
        result = self._general.of(term) if value is term else self.of(value)
        return intervals.meet(result, limit or result) or result


class PathRanges:
    def __init__(self, general: Ranges) -> None:
        self.general = general
        self._known: dict[Path, Ranges | None] = {}

    def on(self, path: Path | None) -> Ranges | None:
        """None if no thread can take the path."""
        if path is None:
            return self.general
        if path not in self._known:
            before = self.on(path.parent)
            self._known[path] = before and before.assuming(self.general.simplifier.simplify(path.condition))
        return self._known[path]


def _carries_only(value: Leaf, own: Carried) -> bool:
    """Whether a value follows in a few steps from one carried value, and from nothing else that a loop changes."""
    pending, seen = [value], set[Term]((own,))
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term not in seen:
            if isinstance(term, (Carried, Exit, Counter, Unknown)) or len(seen) >= _NARROWING_DEPTH:
                return False
            seen.add(term)
            pending += term.inputs()
    return True


def _alone(value: Leaf) -> Form:
    return Form(0, {value: 1}) if isinstance(value, Term) else Form(int(value), {})


def _difference(left: Form, right: Form) -> Form:
    # Wide enough for nothing to wrap.
    return combine(left, right, -1, 256)
