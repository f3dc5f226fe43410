"""Exact enumeration: evaluates conditions for every combination of some leaves' values."""

from collections.abc import Sequence
from itertools import chain, compress, repeat
from math import prod
from typing import Final

from hlsl_linalg.flow.graph.tables import Cells, Tables, rows_of
from hlsl_linalg.flow.graph.terms import Term
from hlsl_linalg.prove.closing.formulas import Formulas
from hlsl_linalg.prove.solving.leaves import Model

_CELLS_IN_A_STEP: Final = 32


def rows_where(formulas: Formulas, parts: list[Term], values: dict[Term, Sequence[int | float]]) -> Tables | None:
    """A table of the combinations for which all the conditions hold; None if one cannot be evaluated."""
    length = runs = prod(map(len, values.values()))
    columns: dict[Term, Cells] = {}
    for leaf, own in values.items():
        runs //= len(own)
        once = list(chain.from_iterable(map(repeat, own, repeat(runs))))
        columns[leaf] = own[0] if len(own) == 1 else once * (length // len(once))
    return passing(formulas, parts, Tables(formulas.builder, columns, length))


def passing(formulas: Formulas, parts: list[Term], table: Tables) -> Tables | None:
    """The rows of a fresh table for which all the conditions hold; None if one cannot be evaluated."""
    columns = {leaf: own or 0 for leaf, own in table.known.items()}
    for part in parts:
        terms = len(table.known)
        truth = table.of(part)
        formulas.budget.spend((len(table.known) - terms) * (1 + table.length // _CELLS_IN_A_STEP))
        if truth is None:
            return None
        if not isinstance(truth, list):
            truth = [truth] * table.length if not truth else []
        if not all(truth):
            columns = {
                leaf: list(compress(own, truth)) if isinstance(own, list) else own for leaf, own in columns.items()
            }
            table = Tables(formulas.builder, columns, len(truth) - truth.count(0))
            if not table.length:
                break
    return table


def simplest_row(table: Tables, leaves: list[Term]) -> Model:
    rows = zip(range(table.length), *[rows_of(table.known[leaf] or 0) for leaf in leaves], strict=False)
    row = min(rows, key=lambda each: sum(map(abs, each[1:])))
    return dict(zip(leaves, row[1:], strict=True))
