"""The values that a contract's unknowns may take, and those nearest to where the search aims.

The unknowns are fixed one by one. For each, NumPy tries thousands of candidates at once against the conditions that
can be decided by then. That is quick, and knows every operator. At a dead end it goes back, and if that does not
help, z3 shows the way.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations, islice
from typing import Any, Final

import numpy as np

from hlsl_linalg.contracts.arrays.elements import Array
from hlsl_linalg.contracts.arrays.evaluation import Evaluator
from hlsl_linalg.contracts.arrays.functions import Allowance
from hlsl_linalg.contracts.floors import may_be_below_one, positive, size_conditions
from hlsl_linalg.contracts.nodes import Buffer, Contract, ContractError, Node, Values, literal, nodes_in
from hlsl_linalg.contracts.scalars import applied
from hlsl_linalg.execute.limits import MAX_GROUPS_ALONG
from hlsl_linalg.spec.types import INT, Scalar

_FEW: Final = 8
_NEAR: Final = np.arange(-64, 1024)
_MULTIPLES: Final = np.arange(2, 9)
_FRACTIONS: Final = np.arange(-32, 33) / 16
_BOUNDS: Final = 32
_CONFIRMATIONS: Final = 64
_REORDERINGS: Final = 2
_FIRST_RETRIES: Final = 16
_RETRIES: Final = 300
"""How often it goes back for one aim: before it tries other orders, and after."""
_MEMORY: Final = 4 << 20
_WORK: Final = 200_000_000
_WORK_PER_NODE: Final = 200
"""In elements, for each unit of effort. Once that is spent, it finds no more values."""


class Space:
    def __init__(self, contract: Contract, unknowns: Mapping[str, Scalar | None], effort: int = 1) -> None:
        """Raises if the conditions cannot be met."""
        self._contract = contract
        self.types = {name: type or INT for name, type in unknowns.items()}
        low = may_be_below_one(contract)
        self.floors = {
            name: type.least if name in low or type.greatest <= 1 else 1 for name, type in self.types.items()
        }
        conditions = [*contract.assumptions, *size_conditions(contract)]
        for name, (least, most) in contract.ranges.items():
            unknown = Node("unknown", least.span, value=name)
            conditions += [applied(">=", least.span, unknown, least), applied("<=", most.span, unknown, most)]
        conditions += positive(contract.groups, contract)
        conditions += [applied("<=", each.span, each, literal(MAX_GROUPS_ALONG, each.span)) for each in contract.groups]
        for buffer in contract.buffers.values():
            conditions += _without_overlap(buffer) if buffer.direction != "in" else []
            conditions += [applied("<=", buffer.bounds[0].span, *buffer.bounds)] if buffer.bounds else []
        self.conditions = [each for each in conditions if each.unknowns]
        self._about: dict[str, list[Node]] = {name: [] for name in self.types}
        for condition in self.conditions:
            for name in condition.unknowns:
                self._about[name].append(condition)
        self.order = _dependence_order(list(self.types), contract.assumptions)
        self._tied = [name for name in self.order if self._about[name]]
        shapes = [size for buffer in contract.buffers.values() for size in buffer.shape]
        self.sizes = {name for each in (*shapes, *contract.groups) for name in each.unknowns}
        self._work_left = _WORK * effort
        # Dead ends must leave enough for the aims that meet none.
        self._reserve = self._work_left // 2
        self.smallest = self._find_smallest()

    def is_free(self, name: str) -> bool:
        """Whether it may be anything from 1 up."""
        return not self._about[name] and self.floors[name] == 1 and self.types[name].greatest > _FEW

    def _find_smallest(self) -> Values:
        found = self.nearest({name: 0.5 if type.is_float else 0 for name, type in self.types.items()})
        if found is None:
            from hlsl_linalg.contracts.testing.solver import conflict

            raise conflict(self.conditions, self.types, self.floors, self._contract.span)
        return found

    def nearest(self, aims: Values, *, spread: bool = False) -> Values | None:
        """With `spread`, the integers differ from each other, and a pitch leaves a gap after a row."""
        found = self._search(aims, spread, self._tied, _FIRST_RETRIES)
        for _ in range(_REORDERINGS):
            if isinstance(found, str):
                found = self._search(aims, spread, [found, *[each for each in self._tied if each != found]], 0)
        if isinstance(found, str):
            found = self._search(aims, spread, self._tied, _RETRIES)
        if isinstance(found, str) and self._work_left > self._reserve:
            from hlsl_linalg.contracts.testing.solver import solve

            solution = solve(self.conditions, self.types, self.floors, aims, self._tied)
            found = found if solution is None else self._search(aims | solution, False, self._tied, _RETRIES)
        return (
            None
            if isinstance(found, str)
            else {name: found.get(name, self._clipped(name, aims[name])) for name in self.types}
        )

    def _clipped(self, name: str, aim: float) -> float:
        type = self.types[name]
        return aim if type.is_float else min(max(aim, self.floors[name]), type.greatest)

    def _search(self, aims: Values, spread: bool, order: list[str], retries: int) -> Values | str:
        """Values, or the unknown for which none was left. It may go back so many times, to one that confines that."""
        values: Values = {}
        choices: list[Iterator[int | float]] = []
        while len(values) < len(order):
            name = order[len(values)]
            if len(choices) == len(values):
                choices.append(self._choices(name, aims[name], dict(values), spread))
            value = next(choices[-1], None)
            if value is not None:
                values[name] = value
                continue
            related = {other for each in self._about[name] for other in each.unknowns}
            culprit = max([at for at, other in enumerate(values) if other in related], default=None)
            if culprit is None or retries <= 0 or self._work_left < self._reserve:
                return name
            retries -= 1
            values, choices = dict(islice(values.items(), culprit)), choices[: culprit + 1]
        return values

    def _choices(self, name: str, aim: float, values: Values, spread: bool) -> Iterator[int | float]:
        """The first that is not below the aim, and then the others by their distance from it."""
        conditions, is_float = self._decidable(name, values), self.types[name].is_float
        allowed = self.allowed(name, values, aim)
        if spread and not is_float and len(allowed):
            aim += allowed[0] if 1 < aim < allowed[0] else 0
            fresh = allowed[~np.isin(allowed, list(values.values()))]
            allowed = fresh if 1 < aim <= fresh.max(initial=0) and not is_mode(allowed) else allowed
        distances = np.abs(allowed - aim)
        distances[np.flatnonzero(allowed >= aim)[:1]] = -1
        refuted = 0
        for value in allowed[distances.argsort(kind="stable")].tolist():
            if refuted > _CONFIRMATIONS or self._work_left < 0:
                return
            # Arrays wrap and divide by zero in silence; numbers do not.
            results = (self._evaluated(each, values | {name: value}) for each in conditions)
            if all(result is not None and np.ndim(result) == 0 and result for result in results):
                yield value
            else:
                refuted += 1

    def _evaluated(self, node: Node, values: Mapping[str, Any]) -> Any:
        """None where it fails."""
        evaluator = Evaluator(values, Allowance(_MEMORY))
        try:
            found = evaluator.value(node) if self._work_left >= 0 else None
            return found if isinstance(found, int | float | np.generic | np.ndarray) else None
        except ContractError:
            return None
        finally:
            self._work_left -= evaluator.allowance.spent + _WORK_PER_NODE * evaluator.evaluated

    def _decidable(self, name: str, values: Values) -> list[Node]:
        return [each for each in self._about[name] if each.unknowns <= {name, *values}]

    def allowed(self, name: str, values: Values, aim: float = 0) -> Array:
        """In order, what an unknown may be beside these others: small values, and those around an aim or a bound."""
        conditions, type = self._decidable(name, values), self.types[name]
        operands = [each for node in nodes_in(conditions) if name in node.unknowns for each in node.args]
        found = [self._evaluated(each, values) for each in operands if name not in each.unknowns]
        bounds = {
            0,
            aim,
            *[np.asarray(each).item() for each in found if each is not None and np.ndim(each) == 0][:_BOUNDS],
        }
        near = [each for each in bounds if abs(each) < 1 << 59]
        if type.is_float:
            between = [(a + b) / 2 for a, b in combinations(near[:8], 2)]
            candidates = np.concatenate([*[each + _FRACTIONS for each in near], between])
        else:
            large = {int(each) for each in near if abs(each) > _NEAR[-1] // 4}
            ranges = [each for bound in large for each in (bound + _NEAR, bound * _MULTIPLES)]
            candidates = np.concatenate([_NEAR, *ranges])
            candidates = candidates[(candidates >= self.floors[name]) & (candidates <= type.greatest)]
        candidates = np.sort(candidates)
        candidates = candidates[np.diff(candidates, prepend=candidates[:1] - 1) != 0]
        for condition in conditions:
            holds = self._evaluated(condition, {**values, name: candidates})
            candidates = candidates[holds != 0] if np.shape(holds) == candidates.shape else candidates
        return np.asarray(candidates)


def is_mode(allowed: Array) -> bool:
    """Whether an integer has only a few values, as a flag has, and not merely few among the candidates."""
    return 0 < len(allowed) <= _FEW and bool(allowed[-1] <= _NEAR[-1] // 2)


def _without_overlap(buffer: Buffer) -> list[Node]:
    """No host would let the elements of a result share their memory."""
    conditions = []
    for first, second in combinations(zip(buffer.shape, buffer.strides, strict=False), 2):
        span = first[1].span
        ways = [applied("<=", span, size, literal(1, span)) for size, _ in (first, second)]
        for (size, stride), (_, other) in ((first, second), (second, first)):
            ways.append(applied("<=", span, applied("*", span, size, stride), other))
        conditions.append(applied("or", span, applied("or", span, *ways[:2]), applied("or", span, *ways[2:])))
    return conditions


def _dependence_order(names: list[str], assumptions: list[Node]) -> list[str]:
    """What is said to be at least, a multiple of, or equal to something comes after it, so as not to confine it."""
    before: dict[str, set[str]] = {name: set() for name in names}
    for node in nodes_in(assumptions):
        if node.op in (">=", ">", "<=", "<", "==", "%"):
            left, right = node.args
            is_mirrored = node.op in ("<=", "<") or (node.op == "==" and left.op != "unknown")
            later, earlier = (right, left) if is_mirrored else (left, right)
            for name in later.unknowns - earlier.unknowns:
                before[name] |= earlier.unknowns
    order: dict[str, None] = {}
    entered: set[str] = set()

    def visit(name: str) -> None:
        if name not in entered:
            entered.add(name)
            for other in sorted(before[name]):
                visit(other)
            order[name] = None

    for name in names:
        visit(name)
    return list(order)
