"""How many bytes an entry point loads as matrices for the arithmetic that it does."""

from collections import Counter
from typing import Final, NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import Loop, PathCondition, ScalarValue, loops_around
from hlsl_linalg.flow.queries import trip_count
from hlsl_linalg.flow.values import Analyses
from hlsl_linalg.ir import tree
from hlsl_linalg.requirements.sizes import matrix_bytes
from hlsl_linalg.spec.types import Matrix

_LONGEST_KNOWN_LOOP: Final = 1 << 20
"""A counter that can go further is bounded only by its type."""


class Traffic(NamedTuple):
    """Of one iteration of `loop`, or of the whole entry point if no loop both loads and multiplies."""

    loop: tree.Loop | None
    buffer_bytes: int
    groupshared_bytes: int
    multiplies: int
    multiply_accumulates: int
    """Of scalars: M x N x K for each multiply."""


def innermost_traffic(facts: EntryFacts) -> list[Traffic]:
    """`[unroll]` loops and `do {} while (0)` do not count as loops: they add up in the loop around them."""
    loading = {loop for call in facts.calls if loaded_by(call) for loop in loops_around(call.path.loop)}
    loading = {loop for loop in loading if not loop.node.unrolled and trip_count(facts, loop) != 1}
    hot = dict.fromkeys(
        next((each for each in loops_around(call.path.loop)[::-1] if each in loading), None)
        for call in facts.calls
        if _products(call)
    )
    outer = {around for loop in hot if loop for around in (*loops_around(loop.parent), None)}
    return list(dict.fromkeys(_traffic(facts, loop) for loop in hot if loop not in outer))


def _traffic(facts: EntryFacts, loop: Loop | None) -> Traffic:
    analyses = facts.analyses
    costs = []
    for call in facts.calls:
        loops = loops_around(call.path.loop)
        if (loop is None or loop in loops) and (loaded_by(call) or _products(call)):
            times = 1
            for inner in loops[loops.index(loop) + 1 :] if loop else loops:
                counter = analyses.ranges_at(call.path).of(inner.counter)
                is_known = counter.step and counter.high < _LONGEST_KNOWN_LOOP
                times *= (counter.high - counter.low) // counter.step + 1 if is_known else 1
            loaded = loaded_by(call)
            memory = "groupshared" if call.shared else "buffer"
            cost = {memory: matrix_bytes(loaded)} if loaded else {"multiplies": 1, "products": _products(call)}
            costs.append((call.path.steps()[::-1], Counter({name: n * times for name, n in cost.items()})))
    total = _heaviest(analyses, costs)
    return Traffic(
        loop.node if loop else None, total["buffer"], total["groupshared"], total["multiplies"], total["products"]
    )


def _heaviest(analyses: Analyses, costs: list[tuple[list[PathCondition], Counter[str]]]) -> Counter[str]:
    """Their sum, with only the costlier side of each branch, or the one that multiplies.

    Each comes with its path, last step first.
    """
    total: Counter[str] = Counter()
    sides: dict[ScalarValue, list[tuple[list[PathCondition], Counter[str]]]] = {}
    for steps, cost in costs:
        if steps:
            sides.setdefault(steps.pop().condition, []).append((steps, cost))
        else:
            total += cost
    while sides:
        condition, taken = sides.popitem()
        other = sides.pop(analyses.builder.negate(condition), [])
        both = [_heaviest(analyses, side) for side in (taken, other)]
        total += max(both, key=lambda cost: (cost["products"] > 0, cost.total()))
    return total


def loaded_by(call: CallFacts) -> Matrix | None:
    access = call.call.match.access
    return access.matrix if access and access.kind == "load" else None


def _products(call: CallFacts) -> int:
    for lowered in call.call.match.calls:
        matrices = [each for each in lowered.overloads if isinstance(each, Matrix)]
        if lowered.operation in ("MatrixMultiply", "MatrixMultiplyAccumulate"):
            return matrices[0].rows * matrices[0].columns * matrices[1].columns
        if lowered.operation in ("MatVecMul", "MatVecMulAdd", "MatrixOuterProduct"):
            return matrices[0].rows * matrices[0].columns
    return 0
