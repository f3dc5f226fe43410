"""A short cut to a witness where sizes are multiplied and divided, which is hard for z3: some small ones often do."""

from itertools import cycle, islice
from random import Random
from typing import Final

from hlsl_linalg.flow.domains.intervals import Range, between
from hlsl_linalg.flow.graph.tables import Cells, Tables, rows_of
from hlsl_linalg.flow.graph.terms import Term
from hlsl_linalg.prove.closing.formulas import Formulas
from hlsl_linalg.prove.solving.enumeration import passing, simplest_row
from hlsl_linalg.prove.solving.leaves import Leaves, Model
from hlsl_linalg.prove.solving.narrowing import Box, members, narrow, simplest, without_negatives

_ROWS: Final = 256
_COUNTS: Final = (4, 32, 1024)
"""How many values of each leaf are drawn from. The fewest come first, as they make the plainest witness."""


def sample(formulas: Formulas, leaves: Leaves, parts: list[Term]) -> Model | None:
    """None proves nothing."""
    narrowed, own = narrow(formulas, parts, {}), leaves.of(parts)
    if narrowed is None or any(leaf.type.is_float for leaf in own):
        return None
    box = {leaf: narrowed[1].get(leaf) or formulas.analyses.ranges.of(leaf) for leaf in own}
    for count in _COUNTS:
        small = narrow(formulas, narrowed[0], {leaf: _first(values, count) for leaf, values in box.items()}, passes=1)
        if small is not None and (model := _survivor(formulas, leaves, *small)):
            return model
    return None


def _first(values: Range, count: int) -> Range:
    own = members(without_negatives(values))[:count]
    return between(min(own), max(own), values.step, own[0]) or values


def _survivor(formulas: Formulas, leaves: Leaves, parts: list[Term], box: Box) -> Model | None:
    """Each condition draws the leaves that are new to it, for copies of the rows that have passed those before."""
    draw, table = Random(0).random, Tables(formulas.builder, {}, 1)
    drawn: list[Term] = []
    for part in sorted(parts, key=lambda each: len(leaves.of([each]))):
        columns: dict[Term, Cells] = {
            leaf: list(islice(cycle(rows_of(table.known[leaf] or 0)), _ROWS)) for leaf in drawn
        }
        for leaf in [each for each in leaves.of([part]) if each not in columns]:
            # Each order of magnitude is as likely as any other.
            own = members(box[leaf])
            columns[leaf] = [own[int((len(own) + 1) ** draw()) - 1] for _ in range(_ROWS)]
        left = passing(formulas, [part], Tables(formulas.builder, columns, _ROWS))
        if left is None or not left.length:
            return None
        table, drawn = left, [*columns]
    return {leaf: simplest(values) for leaf, values in box.items()} | simplest_row(table, drawn)
