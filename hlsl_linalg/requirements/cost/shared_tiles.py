"""The tiles that several waves of a group fetch alike."""

from typing import NamedTuple

from hlsl_linalg.flow.domains.analyses import Knowledge
from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import GROUP, Choice, Counter, Id, Leaf, Operation, Pick, Term, Unknown, conjuncts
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
    knowledge = facts.knowledge
    alike: set[Term] = set()
    waves = [_InWave(knowledge, wave_size, index, alike) for index in range(-(-knowledge.group.threads // wave_size))]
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

    def __init__(self, knowledge: Knowledge, size: int, index: int, alike: set[Term]) -> None:
        group = knowledge.group
        self._knowledge = knowledge
        self._known: dict[Term, Leaf] = {group.size: size, group.wave: index, group.lane: 0}
        self._alike = alike
        """What one wave found to be the same in all, so that the others need not look into it."""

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
        if not isinstance(value, Term) or value in self._alike:
            return value
        if value not in self._known:
            self._known[value] = self._compute(value)
            if self._known[value] is value:
                self._alike.add(value)
        return self._known[value]

    def _compute(self, term: Term) -> Leaf:
        algebra = self._knowledge.algebra
        if isinstance(term, Id):
            return term if term.definition is None else self._of(term.definition)
        if isinstance(term, Unknown) and term.mirror is not None:
            return self._of(term.mirror)
        if isinstance(term, (Operation, Choice, Pick)) or (isinstance(term, Unknown) and term.level == GROUP):
            inputs = tuple([self._of(each) for each in term.inputs()])
            if isinstance(term, Operation):
                return algebra.reapply(term, inputs)
            if isinstance(term, Choice) and not isinstance(inputs[0], Term):
                return inputs[1 if inputs[0] else 2]
            if isinstance(term, Pick):
                return algebra.pick(inputs[0], inputs[1:], term.type)
            return algebra.derived(term, inputs, term.type)
        is_alike = isinstance(term, Counter) or self._knowledge.level(term, None, GROUP) == GROUP
        return term if is_alike else algebra.untracked(term.type)
