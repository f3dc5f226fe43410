"""Lists the values that a closed term takes, over all ids and iterations."""

from math import prod
from typing import Final

from hlsl_linalg.flow.graph.terms import Id, ScalarValue, Symbol, conjuncts
from hlsl_linalg.prove.solving.enumeration import rows_where
from hlsl_linalg.prove.solving.narrowing import count, members, narrow
from hlsl_linalg.prove.solving.unrolling import Solver

_MOST_ROWS: Final = 1 << 16


def values_of(solver: Solver, condition: ScalarValue, value: ScalarValue) -> set[int] | None:
    formulas, leaves = solver.formulas, solver.search.leaves
    narrowed = narrow(formulas, conjuncts(solver.completed(condition, value)), {})
    if narrowed is None:
        return set()
    open_parts, box = narrowed
    settled = [part for part in open_parts if all(isinstance(leaf, Id) for leaf in leaves.of([part]))]
    used = leaves.of([*settled, value])
    ranges = {leaf: box.get(leaf) or formulas.analyses.ranges.of(leaf) for leaf in used}
    if any(isinstance(leaf, Symbol) for leaf in used) or prod(map(count, ranges.values())) > _MOST_ROWS:
        return None
    table = rows_where(formulas, settled, {leaf: members(each) for leaf, each in ranges.items()})
    column = None if table is None else table.column(value)
    return None if column is None else set(column)
