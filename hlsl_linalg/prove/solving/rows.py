"""Lists the values that closed terms take, over all ids and iterations."""

from math import prod

from hlsl_linalg.flow.graph.tables import Column
from hlsl_linalg.flow.graph.terms import Id, ScalarValue, Symbol, conjuncts
from hlsl_linalg.prove.solving.enumeration import rows_where
from hlsl_linalg.prove.solving.narrowing import count, members, narrow
from hlsl_linalg.prove.solving.unrolling import Solver
from hlsl_linalg.source.structs import struct


@struct
class Rows:
    columns: list[Column]
    """One for each value."""
    is_exact: bool
    """False if conditions on unknowns were left out, so that some rows may never happen."""


def enumerate_rows(solver: Solver, condition: ScalarValue, values: list[ScalarValue], most: int) -> Rows | None:
    formulas, leaves = solver.formulas, solver.search.leaves
    narrowed = narrow(formulas, conjuncts(solver.completed(condition, *values)), {})
    if narrowed is None:
        return Rows([[] for _ in values], True)
    open_parts, box = narrowed
    settled = [part for part in open_parts if all(isinstance(leaf, Id) for leaf in leaves.of([part]))]
    used = leaves.of([*settled, *values])
    ranges = {leaf: box.get(leaf) or formulas.analyses.ranges.of(leaf) for leaf in used}
    if any(isinstance(leaf, Symbol) for leaf in used) or prod(map(count, ranges.values())) > most:
        return None
    table = rows_where(formulas, settled, {leaf: members(each) for leaf, each in ranges.items()})
    columns = [table and table.column(value) for value in values]
    is_exact = len(settled) == len(open_parts) and all(isinstance(leaf, Id) for leaf in box)
    return None if None in columns else Rows([column or [] for column in columns], is_exact)
