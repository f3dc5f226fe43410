"""The tiles that several waves of a group fetch alike."""

from typing import NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    GROUP,
    Counter,
    Id,
    IndexedSelect,
    Operation,
    ScalarValue,
    Select,
    Symbol,
    Term,
    conjuncts,
)
from hlsl_linalg.flow.values import Analyses
from hlsl_linalg.requirements.cost.traffic import loaded_by
from hlsl_linalg.requirements.sizes import matrix_bytes
from hlsl_linalg.spec.types import SCOPE_WAVE, USE_ACCUMULATOR, Matrix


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


def shared_tiles(facts: EntryFacts, wave_size: int) -> list[SharedTile]:
    """The A and B tiles that several waves of a group fetch from a buffer in the same iteration."""
    analyses = facts.analyses
    alike: set[Term] = set()
    waves = [_InWave(analyses, wave_size, index, alike) for index in range(-(-analyses.group.threads // wave_size))]
    found: dict[object, SharedTile] = {}
    for call in facts.calls if len(waves) > 1 else ():
        matrix = loaded_by(call)
        if matrix and not call.shared and matrix.scope == SCOPE_WAVE and matrix.use != USE_ACCUMULATOR:
            tiles = [tile for wave in waves if (tile := wave.tile(call)) is not None]
            if len(set(tiles)) < len(tiles):
                counts = len(tiles), len(set(tiles))
                found.setdefault((call.call, counts), SharedTile(call, matrix, wave_size, *counts))
    return list(found.values())


class _InWave:
    """Values as the first lane of one wave has them. Two waves get equal answers only for equal values."""

    def __init__(self, analyses: Analyses, size: int, index: int, alike: set[Term]) -> None:
        group = analyses.group
        self._analyses = analyses
        self._known: dict[Term, ScalarValue] = {group.size: size, group.wave: index, group.lane: 0}
        self._alike = alike
        """What one wave found to be the same in all, so that the others need not look into it."""

    def tile(self, load: CallFacts) -> tuple[ScalarValue, ...] | None:
        """What tells its tile from that of another wave; None if this wave skips the load."""
        tests = [part for step in load.path.steps() for part in conjuncts(self._of(step.condition))]
        if 0 in tests:
            return None
        # A run-time equality may single out one wave.
        selectors = [test for test in tests if isinstance(test, Operation) and test.operator == "=="]
        return (*map(self._of, load.arguments.values()), *selectors)

    def _of(self, value: ScalarValue) -> ScalarValue:
        value = self._analyses.simplify(value)
        if not isinstance(value, Term) or value in self._alike:
            return value
        if value not in self._known:
            self._known[value] = self._compute(value)
            if self._known[value] is value:
                self._alike.add(value)
        return self._known[value]

    def _compute(self, term: Term) -> ScalarValue:
        builder = self._analyses.builder
        if isinstance(term, Id):
            return term if term.definition is None else self._of(term.definition)
        if isinstance(term, Symbol) and term.lane_value is not None:
            return self._of(term.lane_value)
        if isinstance(term, (Operation, Select, IndexedSelect)) or (isinstance(term, Symbol) and term.level == GROUP):
            inputs = tuple([self._of(each) for each in term.inputs()])
            if isinstance(term, Operation):
                return builder.reapply(term, inputs)
            if isinstance(term, Select) and not isinstance(inputs[0], Term):
                return inputs[1 if inputs[0] else 2]
            if isinstance(term, IndexedSelect):
                return builder.pick(inputs[0], inputs[1:], term.type)
            return builder.derived(term, inputs, term.type)
        is_alike = isinstance(term, Counter) or self._analyses.level(term, None, GROUP) == GROUP
        return term if is_alike else builder.untracked(term.type)
