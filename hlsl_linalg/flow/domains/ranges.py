"""The value domain: a range and a congruence for each integer, in general and on a given path."""

from __future__ import annotations

from functools import reduce
from math import gcd
from typing import Final

from hlsl_linalg.flow.domains import intervals
from hlsl_linalg.flow.domains.fixpoint import Domain
from hlsl_linalg.flow.domains.guards import Limits, limits_from
from hlsl_linalg.flow.domains.intervals import EITHER, FALSE, TRUE, Range, anything, exactly, wrap
from hlsl_linalg.flow.domains.recurrences import orbit, tally
from hlsl_linalg.flow.graph.affine import Affine, combine
from hlsl_linalg.flow.graph.simplifier import Simplifier
from hlsl_linalg.flow.graph.terms import (
    HAS_COUNTER,
    HAS_PHI,
    HAS_SYMBOL,
    HAS_UNTRACKED,
    Counter,
    ExitValue,
    Id,
    IndexedSelect,
    LoopPhi,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
    conjuncts,
)
from hlsl_linalg.flow.graph.trips import Test
from hlsl_linalg.spec.types import BOOL, DOUBLE, UINT

_ANY_FLOAT: Final = anything(DOUBLE)
_OF_LOOPS: Final = HAS_COUNTER | HAS_PHI
_NARROWING_DEPTH: Final = 40
"""How far below a value the guards of its path are still applied."""
_MOST_LIMITS: Final = 128
"""Each step of a path has its own copy."""


class Ranges(Domain[Range]):
    def __init__(self, simplifier: Simplifier) -> None:
        Domain.__init__(self, simplifier)
        self.general = self
        """Those that hold on every path."""
        self.limits: Limits = {}
        self.latest: Limits = {}
        """The limits that were added last."""
        self.sums: dict[Term, Affine] = {}
        """The limited terms whose limits say more than those of their atoms do."""

    def of_number(self, value: int | float) -> Range:
        return exactly(value) if isinstance(value, int) else _ANY_FLOAT

    def join(self, left: Range, right: Range) -> Range:
        return intervals.join(left, right)

    def covers(self, wider: Range, narrower: Range) -> bool:
        return wider.covers(narrower)

    def widen(self, old: Range, new: Range, term: Term) -> Range:
        return _ANY_FLOAT if term.type.is_float else intervals.widen(old, new, term.type)

    def carried(self, term: LoopPhi) -> Range:
        return orbit(self, term) or tally(self, term) or Domain.carried(self, term)

    def of_affine(self, form: Affine, without: Term | None = None) -> Range:
        """Before it wraps around."""
        low = high = form.constant
        step, atoms = 0, form.atoms
        for atom in atoms:
            if atom is not without:
                each, factor = self._known.get(atom) or self.of(atom), atoms[atom]
                if factor > 0:
                    low, high = low + factor * each.low, high + factor * each.high
                else:
                    low, high = low + factor * each.high, high + factor * each.low
                if step != 1:
                    step = gcd(step, factor * each.step)
        return Range(low, high, step) if step else exactly(low)

    def transfer(self, term: Term) -> Range:
        if term.type.is_float:
            return _ANY_FLOAT
        if type(term) is Operation:
            return self._operation(term)
        if type(term) is Counter:
            return self._counter(term)
        if isinstance(term, (Id, Symbol)):
            return self.general.source(term, self)
        if isinstance(term, Select):
            condition = self.of(term.condition)
            if not condition.step:
                return self.of(term.if_true if condition.low else term.if_false)
            return intervals.join(self.of(term.if_true), self.of(term.if_false))
        if isinstance(term, ExitValue):
            return self.general.of_raw(term.value)
        if isinstance(term, IndexedSelect):
            return self._element(term)
        return anything(term.type)

    def _element(self, term: IndexedSelect) -> Range:
        index = self.of(term.index)
        items = [self.of(item) for at, item in enumerate(term.items) if at in index] or [anything(term.type)]
        return reduce(intervals.join, items)

    def source(self, term: Id | Symbol, ranges: Ranges) -> Range:
        if isinstance(term, Id):
            own = Range(term.low, term.high, 1)
            return own if term.definition is None else intervals.meet(own, ranges.of(term.definition)) or own
        if term.lane_value is not None:
            return self.of_raw(term.lane_value)
        return anything(term.type) if term.high is None else Range(0, term.high, 1)

    def _operation(self, term: Operation) -> Range:
        operator, type = term.operator, term.type
        if term.operand_type.is_float:
            return anything(type)
        if type is not BOOL:
            forms = self.simplifier.forms
            form = forms.of(term)
            spread = forms.long_sums.get(term) if term in form.atoms else form
            if spread is not None:
                return wrap(self.of_affine(spread), type)
        operands = term.operands
        if operator == "&&" and not self.of(operands[1]).high:
            # The left side may be a long chain.
            return FALSE
        left = self.of(operands[0])
        if operator == "!":
            return EITHER if left.step else FALSE if left.low else TRUE
        right = exactly(last) if isinstance(last := operands[-1], int) else self.of(last)
        if not left.step and not right.step and len(operands) <= 2:
            folded = self.simplifier.builder.reapply(term, (left.low, right.low)[: len(operands)])
            return exactly(folded) if isinstance(folded, int) else anything(type)
        if operator == "<" or operator == "==":
            return intervals.compare(operator, left, right)
        if operator == "&&":
            return EITHER if left.high and right.high else FALSE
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
        if operator in ("firstbitlow", "firstbithigh") and left.low > 0:
            return Range(0, left.high.bit_length() - 1, 1)
        return Range(0, term.operand_type.bits, 1) if operator == "countbits" else anything(type)

    def _counter(self, term: Counter) -> Range:
        last = UINT.greatest
        for test in self.simplifier.tests(term.owner):
            if not test.slope:
                last = 0 if test.condition == 0 else last
            elif (failure := test.end or self._latest_failure(test, term)) is not None and failure < last:
                last = failure
        return Range(0, last, 1)

    def _latest_failure(self, test: Test, counter: Counter) -> int | None:
        start = wrap(self.of_affine(self.simplifier.forms.of(test.moving), without=counter), test.type)
        bound = self.of(test.bound)
        if test.relation == "!=":
            return None if start.step or bound.step else test.first_failure(start.low, bound.low)
        if test.relation[0] == "<":
            return test.first_failure(start.low, bound.high)
        return test.first_failure(start.high, bound.low)

    def given(self, limits: Limits) -> Ranges:
        return Narrowed(self, limits) if limits else self

    def widest_for(self, flags: int) -> Ranges:
        """The least narrowed ranges that say as much as these do of terms with some flags."""
        return self

    def is_contradictory(self) -> bool:
        """Whether the terms that have been asked about show that the limits cannot all hold."""
        return False

    def assuming(self, condition: ScalarValue) -> Ranges | None:
        """The ranges where a condition holds; None if it cannot."""
        ranges = self
        for part in conjuncts(condition):
            truth = ranges.of(part)
            if not truth.high:
                return None
            if isinstance(part, Term) and truth.step:
                limits = limits_from(part, ranges)
                if limits is None:
                    return None
                ranges = ranges.given(limits)
        return ranges


class Narrowed(Ranges):
    """Ranges under limits that hold in the present iteration, and say nothing of earlier ones."""

    def __init__(self, wider: Ranges, limits: Limits) -> None:
        Ranges.__init__(self, wider.simplifier)
        self.general, self.limits, self.sums = wider.general, wider.limits | limits, wider.sums
        self._wider, self.latest = wider, limits
        self._widest: dict[int, Ranges] = {}
        self._depth = 0
        self._has_contradiction = False
        for term, limit in limits.items():
            if term.type is not BOOL:
                form = self.simplifier.forms.of(term)
                if len(form.atoms) > 1 or (limit.step > 1 and limit.step > self.general.of(term).step):
                    self.sums = self.sums | {term: form}
        if len(self.limits) > _MOST_LIMITS:
            self._forget_old_limits()

    def _forget_old_limits(self) -> None:
        """Fewer limits are no less true. Those on numbers say more than the outcomes of tests do."""
        numbers = [term for term in self.limits if term.type is not BOOL]
        tests = [term for term in self.limits if term.type is BOOL]
        self.limits = {term: self.limits[term] for term in numbers[-_MOST_LIMITS // 2 :] + tests[-_MOST_LIMITS // 4 :]}
        self.sums = {term: form for term, form in self.sums.items() if term in self.limits}

    def widest_for(self, flags: int) -> Ranges:
        widest = self._widest.get(flags)
        if widest is None:
            widest = self._widest[flags] = self if self._may_narrow(flags) else self._wider.widest_for(flags)
        return widest

    def _may_narrow(self, flags: int) -> bool:
        # A term has all the flags of its parts. Through its loop's test, a counter may depend on anything.
        return flags & _OF_LOOPS != 0 or flags in [term.flags | flags for term in self.latest]

    def transfer(self, term: Term) -> Range:
        limit = self.limits.get(term)
        if limit is not None and not limit.step:
            return limit
        if not term.flags & _OF_LOOPS and (widest := self.widest_for(term.flags)) is not self:
            return widest.of(term)
        self._depth += 1
        result = Ranges.transfer(self, term) if self._depth < _NARROWING_DEPTH else self.general.of(term)
        if self.sums and type(term) is Operation and term.type is not BOOL and self._depth < _NARROWING_DEPTH:
            result = self._within_sums(term, result)
        self._depth -= 1
        if limit is None:
            return result
        both = intervals.meet(result, limit)
        self._has_contradiction |= both is None
        return both or limit

    def is_contradictory(self) -> bool:
        return self._has_contradiction or self._wider.is_contradictory()

    def _within_sums(self, term: Operation, result: Range) -> Range:
        """A guard on `lane + 32 * k` bounds `base + lane + 32 * k` better than it bounds `lane` and `k` apart."""
        form, bits = self.simplifier.forms.of(term), term.type.bits
        for limited, part in self.sums.items():
            factor = form.times_holding(part) if limited.type.bits == bits else 0
            if factor:
                rest = self.of_affine(combine(form, part, -factor, bits))
                total = intervals.total(intervals.product(self.limits[limited], exactly(factor)), rest)
                result = intervals.meet(result, wrap(total, term.type)) or result
            elif part.atoms.keys() <= form.atoms.keys():
                result = intervals.meet(result, self._by_operands(term)) or result
        return result

    def _by_operands(self, term: Operation) -> Range:
        """If limited sums `i` and `j` share atoms, as in a triangular loop, the form of `4 * i + j` hides both."""
        left, right = self.of(term.operands[0]), self.of(term.operands[-1])
        if term.operator == "+" or term.operator == "*":
            return wrap((intervals.total if term.operator == "+" else intervals.product)(left, right), term.type)
        return anything(term.type)

    def carried(self, term: LoopPhi) -> Range:
        limit, iteration = self.limits.get(term), self.limits.get(term.owner.counter)
        if limit is not None and not limit.step:
            return limit
        value = term if iteration is None or iteration.step else self.simplifier.in_iteration(term, iteration.low)
        result = self.general.of(term) if value is term else self.of(value)
        result = intervals.meet(result, (iteration and tally(self, term)) or result) or result
        return intervals.meet(result, limit or result) or result


class Zeroed(Ranges):
    """Ranges if every unknown were 0, though branches on them still go either way and loops run as long."""

    def __init__(self, free: Ranges) -> None:
        Ranges.__init__(self, free.simplifier)
        self._free = free

    def transfer(self, term: Term) -> Range:
        if term.type is BOOL or not term.flags & (HAS_SYMBOL | HAS_UNTRACKED | HAS_PHI):
            return self._free.of(term)
        return exactly(0) if isinstance(term, Symbol) and term.lane_value is None else Ranges.transfer(self, term)


class PathRanges:
    def __init__(self, general: Ranges) -> None:
        self.general = general
        self._known: dict[PathCondition | None, Ranges | None] = {None: general}

    def on(self, path: PathCondition | None) -> Ranges | None:
        """None if no thread can take the path."""
        known = self._known
        if path is not None and path not in known:
            before = self.on(path.parent)
            if before is not None and path.condition != 1:
                before = before.assuming(self.general.simplifier.simplify(path.condition))
            known[path] = before
        return known[path]
