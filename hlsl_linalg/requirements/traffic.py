"""How many bytes an entry point loads as matrices for the arithmetic that it does, and what it loads more than once."""

from collections import Counter
from typing import Final, NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.knowledge import Knowledge
from hlsl_linalg.flow.queries import trip_count
from hlsl_linalg.flow.terms import (
    GROUP,
    Choice,
    Cycle,
    Id,
    Leaf,
    Operation,
    Path,
    Pick,
    Term,
    Unknown,
    conjuncts,
    cycles_around,
)
from hlsl_linalg.flow.terms import Counter as Iteration
from hlsl_linalg.requirements.sizes import matrix_bytes
from hlsl_linalg.sema.tree import Loop
from hlsl_linalg.spec.types import SCOPE_WAVE, USE_ACCUMULATOR, Matrix

_LONGEST_KNOWN_LOOP: Final = 1 << 20
"""A counter that can go further is bounded only by its type."""


class Traffic(NamedTuple):
    """Of one iteration of `loop`, or of the whole entry point if no loop both loads and multiplies."""

    loop: Loop | None
    buffer_bytes: int
    groupshared_bytes: int
    multiplies: int
    multiply_accumulates: int
    """Of scalars: M x N x K for each multiply."""


class SharedTile(NamedTuple):
    """A load that fetches only `distinct` tiles, though more waves of the group run it."""

    call: CallFacts
    matrix: Matrix
    wave_size: int
    waves: int
    distinct: int

    @property
    def redundant_bytes(self) -> int:
        return (self.waves - self.distinct) * matrix_bytes(self.matrix)


def innermost_traffic(facts: EntryFacts) -> list[Traffic]:
    """`[unroll]` loops and `do {} while (0)` do not count as loops: they add up in the loop around them."""
    loading = {cycle for call in facts.calls if _loaded(call) for cycle in cycles_around(call.path.cycle)}
    loading = {cycle for cycle in loading if not cycle.node.unrolled and trip_count(facts, cycle) != 1}
    hot = dict.fromkeys(
        next((each for each in cycles_around(call.path.cycle)[::-1] if each in loading), None)
        for call in facts.calls
        if _products(call)
    )
    outer = {around for cycle in hot if cycle for around in (*cycles_around(cycle.parent), None)}
    return list(dict.fromkeys(_traffic(facts, cycle) for cycle in hot if cycle not in outer))


def _traffic(facts: EntryFacts, loop: Cycle | None) -> Traffic:
    knowledge = facts.knowledge
    costs = []
    for call in facts.calls:
        cycles = cycles_around(call.path.cycle)
        if (loop is None or loop in cycles) and (_loaded(call) or _products(call)):
            times = 1
            for cycle in cycles[cycles.index(loop) + 1 :] if loop else cycles:
                counter = (knowledge.ranges_on(call.path) or knowledge.ranges).of(cycle.counter)
                is_known = counter.step and counter.high < _LONGEST_KNOWN_LOOP
                times *= (counter.high - counter.low) // counter.step + 1 if is_known else 1
            loaded = _loaded(call)
            memory = "groupshared" if call.shared else "buffer"
            cost = {memory: matrix_bytes(loaded)} if loaded else {"multiplies": 1, "products": _products(call)}
            costs.append((call.path.steps()[::-1], Counter({name: n * times for name, n in cost.items()})))
    total = _heaviest(knowledge, costs)
    return Traffic(
        loop.node if loop else None, total["buffer"], total["groupshared"], total["multiplies"], total["products"]
    )


def _heaviest(knowledge: Knowledge, costs: list[tuple[list[Path], Counter[str]]]) -> Counter[str]:
    """Their sum, with only the costlier side of each branch, or the one that multiplies.

    Each comes with its path, last step first.
    """
    total: Counter[str] = Counter()
    sides: dict[Leaf, list[tuple[list[Path], Counter[str]]]] = {}
    for steps, cost in costs:
        if steps:
            sides.setdefault(steps.pop().condition, []).append((steps, cost))
        else:
            total += cost
    while sides:
        condition, taken = sides.popitem()
        other = sides.pop(knowledge.algebra.negate(condition), [])
        both = [_heaviest(knowledge, side) for side in (taken, other)]
        total += max(both, key=lambda cost: (cost["products"] > 0, cost.total()))
    return total


def _loaded(call: CallFacts) -> Matrix | None:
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


def shared_tiles(facts: EntryFacts, wave_size: int) -> list[SharedTile]:
    """The A and B tiles that several waves of a group fetch from a buffer in the same iteration."""
    knowledge = facts.knowledge
    waves = [_InWave(knowledge, wave_size, index) for index in range(-(-knowledge.group.threads // wave_size))]
    found: dict[object, SharedTile] = {}
    for call in facts.calls if len(waves) > 1 else ():
        matrix = _loaded(call)
        if matrix and not call.shared and matrix.scope == SCOPE_WAVE and matrix.use != USE_ACCUMULATOR:
            tiles = [tile for wave in waves if (tile := wave.tile(call)) is not None]
            if len(set(tiles)) < len(tiles):
                counts = len(tiles), len(set(tiles))
                found.setdefault((call.call, counts), SharedTile(call, matrix, wave_size, *counts))
    return list(found.values())


class _InWave:
    """Values as the first lane of one wave has them. Two waves get equal answers only for equal values."""

    def __init__(self, knowledge: Knowledge, size: int, index: int) -> None:
        group = knowledge.group
        self._knowledge = knowledge
        self._known: dict[Term, Leaf] = {group.size: size, group.wave: index, group.lane: 0}

    def tile(self, load: CallFacts) -> tuple[Leaf, ...] | None:
        """What tells its tile from that of another wave; None if this wave skips the load."""
        tests = [part for step in load.path.steps() for part in conjuncts(self._of(step.condition))]
        if 0 in tests:
            return None
        # A run-time equality may single out one wave.
        selectors = [test for test in tests if isinstance(test, Operation) and test.operator == "=="]
        return (*map(self._of, load.arguments.values()), *selectors)

    def _of(self, value: Leaf) -> Leaf:
        value = self._knowledge.simplify(value)
        if not isinstance(value, Term):
            return value
        if value not in self._known:
            self._known[value] = self._compute(value)
        return self._known[value]

    def _compute(self, term: Term) -> Leaf:
        algebra = self._knowledge.algebra
        if isinstance(term, Id):
            return term if term.definition is None else self._of(term.definition)
        if isinstance(term, Unknown) and term.mirror is not None:
            return self._of(term.mirror)
        if isinstance(term, Operation | Choice | Pick) or (isinstance(term, Unknown) and term.level == GROUP):
            inputs = tuple(map(self._of, term.inputs()))
            if isinstance(term, Operation):
                return algebra.reapply(term, inputs)
            if isinstance(term, Choice) and not isinstance(inputs[0], Term):
                return inputs[1 if inputs[0] else 2]
            if isinstance(term, Pick):
                return algebra.pick(inputs[0], inputs[1:], term.type)
            return algebra.derived(term, inputs, term.type)
        is_alike = isinstance(term, Iteration) or self._knowledge.level(term, None, GROUP) == GROUP
        return term if is_alike else algebra.untracked(term.type)
