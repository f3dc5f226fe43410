"""Evaluates terms for many threads or iterations at once. Columns are long, so `map` does the looping."""

import operator
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any, Final

from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import Id, IndexedSelect, Operation, ScalarValue, Select, Term

Column = list[Any]
Cells = Column | int | float
"""A number for each row, or one for all."""

_AS_IN_PYTHON: Final[dict[str, Callable[..., int]]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "==": operator.eq,
    "&&": operator.and_,
    "!": operator.not_,
    "min": min,
    "max": max,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_MAY_OVERFLOW: Final = frozenset(("+", "-", "*", "<<", "cast"))


def rows_of(cells: Cells) -> Iterable[Any]:
    return cells if isinstance(cells, list) else repeat(cells)


class Tables:
    """An id that has no column follows from its definition."""

    def __init__(self, builder: TermBuilder, columns: dict[Term, Cells], length: int) -> None:
        self.builder = builder
        self.length = length
        self.known: dict[Term, Cells | None] = dict(columns)

    def column(self, value: ScalarValue) -> Column | None:
        cells = self.of(value)
        return cells if cells is None or isinstance(cells, list) else [cells] * self.length

    def of(self, value: ScalarValue) -> Cells | None:
        """None if it depends on something that has no column."""
        if not isinstance(value, Term):
            return value
        if value not in self.known:
            self.known[value] = self.compute(value)
        return self.known[value]

    def compute(self, term: Term) -> Cells | None:
        if isinstance(term, Id) and term.definition is not None:
            return self.of(term.definition)
        if not isinstance(term, (Operation, Select, IndexedSelect)):
            return None
        inputs: list[Cells] = []
        for each in term.inputs():
            cells = self.of(each)
            if cells is None:
                return None
            if not inputs and not isinstance(cells, list) and isinstance(term, Select):
                return self.of(term.if_true if cells else term.if_false)
            inputs.append(cells)
        if isinstance(term, Operation):
            return self.apply(term, inputs)
        if isinstance(term, Select):
            return [one if holds else other for holds, one, other in zip(*map(rows_of, inputs), strict=False)]
        index, *items = inputs
        if not isinstance(index, list):
            return items[nearest_index(index, len(items))]
        picked = [items[nearest_index(at, len(items))] for at in index]
        return [item[row] if isinstance(item, list) else item for row, item in enumerate(picked)]

    def apply(self, term: Operation, operands: list[Cells]) -> Cells | None:
        is_scalar = list not in map(type, operands)
        if not _is_as_in_python(term, operands):
            results = self._row_by_row(term, operands, 1 if is_scalar else self.length)
        else:
            function = _AS_IN_PYTHON.get(term.operator, int)
            results = [function(*operands)] if is_scalar else list(map(function, *map(rows_of, operands)))
            if term.operator in _MAY_OVERFLOW:
                results = self.wrap(term, results)
        return results[0] if is_scalar and results else results

    def wrap(self, term: Operation, results: Column) -> Column:
        """Cut exact results to the width of their type."""
        type = term.type
        may_be_low = term.operator == "-" or term.operand_type.is_signed
        if results and (max(results) > type.greatest or (may_be_low and min(results) < type.least)):
            return list(map(type.wrap, results))
        return results

    def _row_by_row(self, term: Operation, operands: list[Cells], length: int) -> Column | None:
        rows, results = list(zip(range(length), *map(rows_of, operands), strict=False)), {}
        for row in {row[1:] for row in rows}:
            results[row] = self.builder.reapply(term, defined_operands(term, row))
            if isinstance(results[row], Term):
                return None
        return [results[row[1:]] for row in rows]


def nearest_index(index: int | float, count: int) -> int:
    """Reading outside an array is undefined, so any of its elements is a right answer."""
    return min(max(int(index), 0), count - 1)


def defined_operands(term: Operation, operands: tuple[ScalarValue, ...]) -> tuple[ScalarValue, ...]:
    """Dividing by 0 is undefined, so dividing by 1 is a right answer. The ranges take it so too."""
    return (operands[0], 1) if term.operator in ("/", "%") and operands[1] == 0 else operands


def _is_as_in_python(term: Operation, operands: list[Cells]) -> bool:
    symbol, type = term.operator, term.operand_type
    if type.is_float or term.type.is_float or (symbol not in _AS_IN_PYTHON and symbol != "cast"):
        return False
    if symbol not in ("/", "%", "<<", ">>"):
        return True
    left, right = [each if isinstance(each, list) else [each] for each in operands]
    if symbol in ("<<", ">>"):
        return min(right, default=0) >= 0 and max(right, default=0) < type.bits
    return min(right, default=1) > 0 and not (type.is_signed and min(left, default=0) < 0)
