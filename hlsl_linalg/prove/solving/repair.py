"""A short cut to a witness: most conditions on sizes are met by raising a leaf until they hold."""

from bisect import bisect_left
from typing import Final

from hlsl_linalg.flow.domains.intervals import Range
from hlsl_linalg.flow.graph.tables import Tables
from hlsl_linalg.flow.graph.terms import Term
from hlsl_linalg.prove.closing.formulas import Formulas
from hlsl_linalg.prove.solving.leaves import Leaves, Model
from hlsl_linalg.prove.solving.narrowing import Box, count, narrow, simplest

_MOST_REPAIRS: Final = 8


def repair(formulas: Formulas, leaves: Leaves, parts: list[Term], box: Box) -> Model | None:
    """None proves nothing."""
    for _ in range(_MOST_REPAIRS):
        model: Model = {leaf: simplest(values) for leaf, values in box.items()}
        table = Tables(formulas.builder, {**model}, 1)
        failing = next((part for part in reversed(parts) if not table.of(part)), None)
        if failing is None:
            return model
        options = [
            (least - model[leaf], leaf, least)
            for leaf in leaves.of([failing])
            if not leaf.type.is_float and (least := _least(formulas, failing, model, leaf, box[leaf])) is not None
        ]
        if not options:
            return None
        _, leaf, least = min(options, key=lambda option: option[0])
        # What one pass leaves failing, the next repair meets.
        narrowed = narrow(formulas, parts, box | {leaf: Range(least, box[leaf].high, box[leaf].step)}, passes=1)
        if narrowed is None:
            return None
        parts, box = narrowed
    return None


def _least(formulas: Formulas, part: Term, model: Model, leaf: Term, values: Range) -> int | None:
    """A value of one leaf for which a condition holds; the least, if it then holds for all the greater ones."""

    def holds(candidates: list[int]) -> list[bool]:
        table = Tables(formulas.builder, {**model, leaf: candidates}, len(candidates))
        truths = table.column(part) or [False]
        formulas.budget.spend(len(table.known) - len(model))
        return list(map(bool, truths))

    start = int(model[leaf])
    above = range(start, values.high + 1, values.step or 1)
    last = count(Range(start, values.high, values.step)) - 1
    doubling = [min((2 << power) - 1, last) for power in range(last.bit_length())]
    truths = holds([above[at] for at in doubling]) if doubling else []
    if True not in truths:
        return None
    end = doubling[truths.index(True)]
    between = above[end // 2 + 1 : end + 1]
    return between[bisect_left(between, True, hi=len(between) - 1, key=lambda value: holds([value])[0])]
