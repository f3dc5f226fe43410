"""Finds run-time values under which a set of branches all go the way that a path needs, by trying likely ones."""

from typing import Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.terms import IndexedSelect, Operation, ScalarValue, Symbol, Term
from hlsl_linalg.ir import arithmetic
from hlsl_linalg.source.structs import struct

Inputs = dict[Symbol, int | float]
Decisions = dict[Term, bool]

_MOST_ATTEMPTS: Final = 250
_MOST_CONSTANTS: Final = 12
_LARGE: Final = 1 << 30
"""An unknown is this large only if the shader compares with such a value, so that `count + 15` does not wrap."""


class _Survey:
    """The unknowns and the constants in some conditions."""

    def __init__(self) -> None:
        self.unknowns: dict[Symbol, None] = {}
        self.constants: dict[int | float, None] = {}

    def add(self, value: ScalarValue, seen: set[Term]) -> None:
        if not isinstance(value, Term):
            if abs(value) < _LARGE:
                self.constants[abs(value)] = None
        elif isinstance(value, Symbol):
            self.unknowns[value] = None
        elif value not in seen:
            seen.add(value)
            if isinstance(value, Operation) and value.operator in ("<<", ">>") and isinstance(value.operands[1], int):
                self.constants[1 << (value.operands[1] % value.type.bits)] = None
            for each in value.inputs():
                if isinstance(value, Operation) and value.operator in ("<", "==") and not isinstance(each, Term):
                    self.constants[abs(each)] = None
                self.add(each, seen)

    def numbers(self) -> list[int | float]:
        constants = list(self.constants)[:_MOST_CONSTANTS]
        near = sorted({abs(each + shift) for each in constants for shift in (0, 1, -1)})
        products = sorted({one * other + shift for one in constants for other in constants for shift in (0, one)})
        products = [each for each in products if each < _LARGE]
        return list(dict.fromkeys([0, 1, 2, *near, 3, 64, 1024, *products[:32], 1 << 20]))


@struct
class _Demand:
    condition: Term
    outcome: bool
    survey: _Survey


def _survey_of(condition: Term) -> _Survey:
    survey = _Survey()
    survey.add(condition, set())
    return survey


def unknowns_in(condition: Term) -> list[Symbol]:
    return list(_survey_of(condition).unknowns)


def _problems(demands: list[_Demand]) -> list[list[_Demand]]:
    """Groups of demands that share unknowns with each other, and with no others, each in its original order."""
    users: dict[Symbol, list[_Demand]] = {}
    for demand in demands:
        for unknown in demand.survey.unknowns:
            users.setdefault(unknown, []).append(demand)
    groups: dict[_Demand, list[_Demand]] = {}
    problems = []
    for demand in demands:
        if demand not in groups and demand.survey.unknowns:
            problems.append(groups.setdefault(demand, []))
            pending = list(demand.survey.unknowns)
            while pending:
                for other in users.pop(pending.pop(), ()):
                    if other not in groups:
                        groups[other] = problems[-1]
                        pending += other.survey.unknowns
        groups.get(demand, []).append(demand)
    return problems


class Solver:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._attempts = 0
        self.inputs: Inputs = {}
        self.conflict: Decisions = {}
        """After a failure, the decisions that stood in the way."""

    def solve(self, decisions: Decisions) -> bool:
        demands = [_Demand(condition, outcome, _survey_of(condition)) for condition, outcome in decisions.items()]
        return all(self._solve(problem) for problem in _problems(demands))

    def _solve(self, problem: list[_Demand]) -> bool:
        # The latest conditions are the likeliest to fail, so they and their constants come first.
        demands, whole = problem[::-1], _Survey()
        for earliest, latest in zip(problem, demands, strict=True):
            whole.unknowns.update(earliest.survey.unknowns)
            whole.constants.update(latest.survey.constants)
        numbers, unknowns = whole.numbers(), list(whole.unknowns)
        candidates = [self._candidates(unknown, numbers) for unknown in unknowns]
        # Each condition is tried as soon as its last unknown has a value.
        positions = {unknown: at for at, unknown in enumerate(unknowns)}
        settled: list[list[_Demand]] = [[] for _ in unknowns]
        for demand in demands:
            settled[max([positions[unknown] for unknown in demand.survey.unknowns])].append(demand)
        self._attempts, self.conflict = _MOST_ATTEMPTS, {}
        if self._assign(unknowns, candidates, settled, 0):
            return True
        # Sums and products of many unknowns are beyond trying one at a time.
        for rank in range(min([len(each) for each in candidates]) if len(unknowns) > 2 else 0):
            self.inputs.update({unknown: candidates[at][rank] for at, unknown in enumerate(unknowns)})
            if self._hold(demands):
                return True
        return False

    def _candidates(self, unknown: Symbol, numbers: list[int | float]) -> list[int | float]:
        negatives = [-number for number in numbers[:_MOST_CONSTANTS]] if unknown.type.is_signed else []
        values = [arithmetic.convert(number, unknown.type) for number in numbers + negatives]
        if not unknown.type.is_float:
            allowed = self._analyses.ranges.of(unknown)
            values = [each for each in [*values, allowed.low] if int(each) in allowed]
        return list(dict.fromkeys(values))

    def _assign(
        self, unknowns: list[Symbol], candidates: list[list[int | float]], settled: list[list[_Demand]], position: int
    ) -> bool:
        if position == len(unknowns):
            return True
        for candidate in candidates[position]:
            self._attempts -= 1
            if self._attempts < 0:
                return False
            self.inputs[unknowns[position]] = candidate
            if self._hold(settled[position]) and self._assign(unknowns, candidates, settled, position + 1):
                return True
        return False

    def _hold(self, demands: list[_Demand]) -> bool:
        known: dict[Term, ScalarValue] = {}
        for at, demand in enumerate(demands):
            if self._value(demand.condition, known) != demand.outcome:
                # It is the likeliest to fail next time too, and trying it first keeps the conflict small.
                demands.insert(0, demands.pop(at))
                self.conflict[demand.condition] = demand.outcome
                self._analyses.search_steps += len(known)
                return False
        return True

    def _value(self, value: ScalarValue, known: dict[Term, ScalarValue]) -> ScalarValue:
        if not isinstance(value, Term):
            return value
        if isinstance(value, Symbol):
            return self.inputs[value]
        if value not in known:
            builder, inputs = self._analyses.builder, tuple([self._value(each, known) for each in value.inputs()])
            if isinstance(value, Operation):
                known[value] = builder.reapply(value, inputs)
            else:
                known[value] = (
                    builder.pick(inputs[0], inputs[1:], value.type) if isinstance(value, IndexedSelect) else value
                )
        return known[value]
