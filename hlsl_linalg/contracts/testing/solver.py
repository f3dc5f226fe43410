"""Asks z3 for integers that meet a contract's conditions, or for the conditions that conflict.

It is told only the linear conditions, on which it keeps to its limit. So the caller confirms its solution.
"""

from collections.abc import Callable, Mapping
from typing import Any, Final

import z3

from hlsl_linalg.contracts.nodes import ContractError, Node, Values
from hlsl_linalg.contracts.scalars import OPERATORS
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.types import Scalar

_RESOURCES: Final = 200_000
"""For each question. Unlike a time limit, it gives the same answers on every machine."""
_TERMS: Final[dict[str, Callable[..., Any]]] = {
    **{op: OPERATORS[op] for op in "+ - * % negative".split()},
    "let": lambda a: a,
    "//": lambda a, b: a / b,
    "cdiv": lambda a, b: (a + b - 1) / b,
    "abs": z3.Abs,
    "minimum": lambda a, b: z3.If(a < b, a, b),
    "maximum": lambda a, b: z3.If(a > b, a, b),
    **dict.fromkeys(("if", "where"), lambda condition, a, b: z3.If(condition != 0, a, b)),
}
_TESTS: Final[dict[str, Callable[..., Any]]] = {
    **{op: OPERATORS[op] for op in "== != < <= > >=".split()},
    "and": lambda a, b: z3.And(a != 0, b != 0),
    "or": lambda a, b: z3.Or(a != 0, b != 0),
    "not": lambda a: a == 0,
}


class _Problem:
    def __init__(self, conditions: list[Node], types: Mapping[str, Scalar], floors: Mapping[str, int]) -> None:
        self._context = z3.Context()
        self._terms: dict[Node, Any] = {}
        self.solver = z3.Solver(ctx=self._context)
        self.solver.set(rlimit=_RESOURCES)
        named = {name for each in conditions for name in each.unknowns}
        self.integers = {
            name: z3.Int(name, self._context) for name in types if name in named and not types[name].is_float
        }
        for name, integer in self.integers.items():
            self.solver.add(integer >= floors[name], integer <= types[name].greatest)
        terms = {each: self._term(each) for each in conditions}
        self.conditions = {each: term != 0 for each, term in terms.items() if term is not None}

    def _term(self, node: Node) -> Any:
        """An integer, or None."""
        if node not in self._terms:
            self._terms[node] = self._translated(node)
        return self._terms[node]

    def _translated(self, node: Node) -> Any:
        if node.op == "unknown":
            return self.integers.get(node.value)
        if node.op == "literal":
            return z3.IntVal(int(node.value), self._context) if isinstance(node.value, int) else None
        operands = [self._term(each) for each in node.args]
        if any([each is None for each in operands]):
            return None
        if node.op in _TESTS:
            return z3.If(_TESTS[node.op](*operands), 1, 0)
        if node.op in ("*", "//", "%", "cdiv") and node.args[1].unknowns and (node.op != "*" or node.args[0].unknowns):
            return None
        count = node.args[-1].value if node.args else None
        if node.op in ("<<", ">>") and isinstance(count, int) and 0 <= count < 64:
            return operands[0] * (1 << count) if node.op == "<<" else operands[0] / (1 << count)
        return _TERMS[node.op](*operands) if node.op in _TERMS else None


def solve(
    conditions: list[Node], types: Mapping[str, Scalar], floors: Mapping[str, int], aims: Values, order: list[str]
) -> Values | None:
    """A solution in which each integer in turn is near its aim, if it can be."""
    problem = _Problem(conditions, types, floors)
    solver = problem.solver
    solver.add(*problem.conditions.values())
    if solver.check() != z3.sat:
        return None
    model = solver.model()
    for name in [each for each in order if each in problem.integers]:
        integer, aim = problem.integers[name], int(aims[name])
        for reach in (0, 4, 32, 256, 4096, 65536):
            near = z3.And(integer >= aim - reach, integer <= aim + reach)
            if solver.check(near) == z3.sat:
                model = solver.model()
                solver.add(near)
                break
    return {name: model.eval(integer, model_completion=True).as_long() for name, integer in problem.integers.items()}


def conflict(
    conditions: list[Node], types: Mapping[str, Scalar], floors: Mapping[str, int], span: Span
) -> ContractError:
    """Names as few conditions as are impossible together."""
    problem = _Problem(conditions, types, floors)
    needed = dict(problem.conditions)
    if problem.solver.check(*needed.values()) != z3.unsat:
        doubtful = next((each for each in conditions if each not in needed), None)
        help = "if there are some, lead the search to them with `vary NAME from A to B`"
        return ContractError(
            "no constants were found that meet the assumptions", doubtful.span if doubtful else span, help
        )
    for each in reversed(problem.conditions):
        rest = {other: term for other, term in needed.items() if other is not each}
        needed = rest if problem.solver.check(*rest.values()) == z3.unsat else needed
    texts = dict.fromkeys([f"`{each.text}`" for each in needed])
    help = "an integer is at least 1 unless an assumption says otherwise, and so are a size and a number of groups"
    return ContractError(f"no constants satisfy {either(texts, 'and')}", next(iter(needed)).span, help)
