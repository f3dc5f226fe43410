"""The variables' values and the current path, and how they fork at a branch and join again.

There is one store. A branch notes what it overwrites and takes that back, so it costs what it changes.
"""

from collections.abc import Callable
from typing import Final

from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Term, Value
from hlsl_linalg.flow.interpreter.aggregates import Aggregates
from hlsl_linalg.flow.interpreter.effects import Variables
from hlsl_linalg.flow.interpreter.shapes import scalar_of
from hlsl_linalg.ir.tree import Call, Expression, Variable
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import Type

MOST_CARRIED_VALUES: Final = 1_500_000
"""Each jump and each join costs as much as there are variables that it may change."""
MOST_SELECTED_VALUES: Final = 150_000
"""A variable that differs where paths join gets a new term, which costs far more."""
_FREE_SELECTS: Final = 16
"""For each join. These grow no faster than the shader does, so they are not counted."""


class OutOfBudget(Exception):
    """Says what there was too much of."""


@struct
class Arrival:
    """One way to reach a point. A variable that it leaves out has the value in the store."""

    path: PathCondition
    values: dict[Variable, Value]


@struct
class Fork:
    path: PathCondition
    mark: int
    clock: int
    taken: PathCondition
    not_taken: PathCondition
    first: Arrival | None = None


class State:
    def __init__(self, aggregates: Aggregates, initial_value: Callable[[Variable], Value]) -> None:
        self.builder = aggregates.builder
        self.aggregates = aggregates
        self._initial_value = initial_value
        self.start = PathCondition(None, 1, None, True)
        self.path = self.start
        self.is_live = True
        """False after a jump, until paths join."""
        self.callers: tuple[Call, ...] = ()
        self.is_trusted = True
        """False within a function that did not parse."""
        self.side_effects = 0
        """Counts what makes a second call of a function differ from the first."""
        self.store: dict[Variable, Value] = {}
        self.trail: list[tuple[Variable, Value]] = []
        """What each write replaced."""
        self._births: dict[Variable, int] = {}
        self._clock = 0
        self._carried = 0
        self._selected = 0

    def opaque(self, type: Type) -> Term:
        return self.builder.opaque(scalar_of(type), self.path.loop)

    def read(self, variable: Variable) -> Value:
        value = self.store.get(variable)
        if value is None:
            value = self.store[variable] = self._initial_value(variable)
        return value

    def declare(self, variable: Variable, value: Value) -> None:
        self.store[variable] = value
        self._births[variable] = self._clock

    def write(self, variable: Variable, value: Value) -> None:
        self.trail.append((variable, self.store.get(variable) or self.read(variable)))
        self.store[variable] = value

    def snapshot(self, variables: Variables) -> Arrival:
        values = {}
        for variable in variables:
            values[variable] = self.store.get(variable) or self.read(variable)
        self._spend(len(values))
        return Arrival(self.path, values)

    def _spend(self, carried: int, selected: int = 0) -> None:
        self._carried += carried
        if self._carried > MOST_CARRIED_VALUES:
            raise OutOfBudget(f"its branches and jumps carry more than {MOST_CARRIED_VALUES:,} values")
        if selected > _FREE_SELECTS:
            self._selected += selected - _FREE_SELECTS
            if self._selected > MOST_SELECTED_VALUES:
                raise OutOfBudget(f"its branches choose between values more than {MOST_SELECTED_VALUES:,} times")

    def resume(self, arrival: Arrival | None) -> None:
        self.is_live = arrival is not None
        if arrival is not None:
            self.path = arrival.path
            for variable, value in arrival.values.items():
                if value is not self.store.get(variable):
                    self.write(variable, value)

    def fork(self, condition: Term, site: Expression) -> Fork:
        """Enter the branch in which the condition holds."""
        self._clock += 1
        taken = PathCondition(self.path, condition, site, True)
        not_taken = PathCondition(self.path, self.builder.negate(condition), site, False)
        fork = Fork(self.path, len(self.trail), self._clock, taken, not_taken)
        self.path = taken
        return fork

    def otherwise(self, fork: Fork) -> None:
        fork.first = self._take_back(fork)
        self.path, self.is_live = fork.not_taken, True

    def rejoin(self, fork: Fork) -> None:
        if fork.first is not None:
            second = self._take_back(fork)
            self.resume(fork.first if second is None else self._join(fork.first, second))

    def _take_back(self, fork: Fork) -> Arrival | None:
        values: dict[Variable, Value] = {}
        while len(self.trail) > fork.mark:
            variable, old = self.trail.pop()
            if variable not in values and self._births.get(variable, 0) < fork.clock:
                values[variable] = self.store[variable]
            self.store[variable] = old
        return Arrival(self.path, values) if self.is_live else None

    def merge(self, arrivals: list[Arrival]) -> Arrival | None:
        """Later arrivals branched off later, so joining from the end undoes the branches one by one."""
        merged: Arrival | None = None
        for arrival in reversed(arrivals):
            merged = arrival if merged is None else self._join(arrival, merged)
        return merged

    def _join(self, first: Arrival, second: Arrival) -> Arrival:
        builder, start = self.builder, _common_start(first.path, second.path)
        steps, other_steps = first.path.steps(start), second.path.steps(start)
        selector = condition = self.conjunction(steps)
        branch = first.path
        are_opposite = bool(steps and other_steps) and steps[0].condition is builder.negate(other_steps[0].condition)
        if are_opposite:
            selector, branch = steps[0].condition, steps[0]
        values, selected = first.values | second.values, 0
        for variable in values:
            one, other = first.values.get(variable), second.values.get(variable)
            one, other = self.read(variable) if one is None else one, self.read(variable) if other is None else other
            if one is not other:
                values[variable] = self.aggregates.choice(selector, one, other, variable.type, branch)
                selected += 1
        self._spend(len(values), selected)
        if are_opposite and len(steps) == 1 == len(other_steps):
            return Arrival(start, values)
        rest, other_rest = self.conjunction(steps[1:]), self.conjunction(other_steps[1:])
        if branch is not first.path and rest is other_rest:
            condition = rest
        else:
            condition = builder.either(condition, self.conjunction(other_steps))
        path = PathCondition(start, condition, None, True)
        path.sources = steps[1:] if condition is rest else steps + other_steps
        return Arrival(path, values)

    def conjunction(self, steps: list[PathCondition]) -> ScalarValue:
        condition: ScalarValue = 1
        for step in steps:
            condition = self.builder.both(condition, step.condition)
        return condition


def _common_start(one: PathCondition, other: PathCondition) -> PathCondition:
    while one is not other:
        if one.depth < other.depth:
            one, other = other, one
        assert one.parent is not None
        one = one.parent
    return one
