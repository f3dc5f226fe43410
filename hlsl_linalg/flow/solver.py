"""Finds run-time values under which a set of branches all go the way that a path needs."""

from typing import Final

from hlsl_linalg.flow.knowledge import Knowledge
from hlsl_linalg.flow.terms import Leaf, Operation, Pick, Term, Unknown
from hlsl_linalg.sema import arithmetic

Inputs = dict[Unknown, int | float]

_MOST_ATTEMPTS: Final = 1_500
_MOST_CONSTANTS: Final = 12


class _Problem:
    """Conditions that share unknowns with each other, and with no others."""

    def __init__(self) -> None:
        self.conditions: list[tuple[Term, bool, list[Unknown]]] = []
        self.unknowns: dict[Unknown, None] = {}
        self.constants: dict[int | float, None] = {}


def solve(knowledge: Knowledge, decisions: dict[Term, bool]) -> Inputs | None:
    problems: dict[Unknown, _Problem] = {}
    for condition, outcome in decisions.items():
        problem = _Problem()
        _survey(condition, problem, set())
        problem.conditions.append((condition, outcome, list(problem.unknowns)))
        for other in dict.fromkeys([problems[each] for each in problem.unknowns if each in problems]):
            problem.conditions += other.conditions
            problem.unknowns = other.unknowns | problem.unknowns
            problem.constants.update(other.constants)
        problems.update(dict.fromkeys(problem.unknowns, problem))
    solver = _Solver(knowledge)
    for problem in dict.fromkeys(problems.values()):
        if not solver.solve(problem):
            return None
    return solver.inputs


def unknowns_in(condition: Term) -> list[Unknown]:
    problem = _Problem()
    _survey(condition, problem, set())
    return list(problem.unknowns)


def _survey(value: Leaf, problem: _Problem, seen: set[Term]) -> None:
    if not isinstance(value, Term):
        problem.constants[value] = None
    elif isinstance(value, Unknown):
        problem.unknowns[value] = None
    elif value not in seen:
        seen.add(value)
        if isinstance(value, Operation) and value.operator in ("<<", ">>") and isinstance(value.operands[1], int):
            problem.constants[1 << (value.operands[1] % value.type.bits)] = None
        for each in value.inputs():
            _survey(each, problem, seen)


class _Solver:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._attempts = 0
        self.inputs: Inputs = {}

    def solve(self, problem: _Problem) -> bool:
        constants = list(problem.constants)[:_MOST_CONSTANTS]
        near = [abs(each) + shift for each in constants for shift in (0, 1, -1)]
        products = [abs(one * other) + shift for one in constants for other in constants for shift in (0, abs(one))]
        numbers = [0, 1, 2, *sorted(near), 3, 4, 64, 1024, *sorted(products)[:48], 1 << 20, *[-each for each in near]]
        candidates = {}
        for unknown in problem.unknowns:
            values = [arithmetic.convert(number, unknown.type) for number in numbers]
            if not unknown.type.is_float:
                allowed = self._knowledge.ranges.of(unknown)
                values = [each for each in [*values, allowed.low] if int(each) in allowed]
            candidates[unknown] = list(dict.fromkeys(values))
        self._attempts = _MOST_ATTEMPTS
        if self._assign(problem, list(problem.unknowns), candidates):
            return True
        # Sums and products of many unknowns are beyond trying one at a time.
        for number in numbers:
            self.inputs.update({unknown: arithmetic.convert(number, unknown.type) for unknown in problem.unknowns})
            is_allowed = all(self.inputs[unknown] in candidates[unknown] for unknown in problem.unknowns)
            if is_allowed and all(self._value(each[0], {}) == each[1] for each in problem.conditions):
                return True
        return False

    def _assign(self, problem: _Problem, pending: list[Unknown], candidates: dict[Unknown, list[int | float]]) -> bool:
        if not pending:
            return True
        unknown, rest = pending[0], pending[1:]
        settled = [each for each in problem.conditions if unknown in each[2] and not set(each[2]).intersection(rest)]
        for candidate in candidates[unknown]:
            self._attempts -= 1
            self._knowledge.search_steps += 1
            if self._attempts < 0:
                return False
            self.inputs[unknown] = candidate
            if self._hold(settled) and self._assign(problem, rest, candidates):
                return True
        return False

    def _hold(self, conditions: list[tuple[Term, bool, list[Unknown]]]) -> bool:
        known: dict[Term, Leaf] = {}
        return all(self._value(condition, known) == outcome for condition, outcome, _ in conditions)

    def _value(self, value: Leaf, known: dict[Term, Leaf]) -> Leaf:
        if not isinstance(value, Term):
            return value
        if isinstance(value, Unknown):
            return self.inputs[value]
        if value not in known:
            algebra, inputs = self._knowledge.algebra, tuple([self._value(each, known) for each in value.inputs()])
            if isinstance(value, Operation):
                known[value] = algebra.reapply(value, inputs)
            elif isinstance(value, Pick):
                known[value] = algebra.pick(inputs[0], inputs[1:], value.type)
            else:
                known[value] = value
        return known[value]
