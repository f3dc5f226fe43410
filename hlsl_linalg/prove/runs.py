"""Replays a witness on the interpreter's own terms, and notes what a message should mention."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import (
    Counter,
    ExitValue,
    Id,
    Loop,
    LoopPhi,
    PathCondition,
    ScalarValue,
    Select,
    Term,
    loops_around,
)
from hlsl_linalg.prove.closing.instances import SAME_THREAD, Instance, Thread

if TYPE_CHECKING:
    from hlsl_linalg.prove.witnesses import Witness


class _Replay(Thread):
    """Branches go the witness's way. The unknowns in a value stay as they are."""

    def __init__(self, run: Run, witness: Witness, instance: Instance) -> None:
        own = instance.thread
        given = {each: witness.value(value) for each, value in own.position(SAME_THREAD).items()}
        given |= {loop: witness.value(instance.iteration(loop)) for loop in loops_around(instance.path.loop)}
        given |= {each: witness.value(value) for each, value in own.coordinates.items()}
        Thread.__init__(self, own.formulas, own.size, own.given | given, own.reads_anew)
        self._run, self._witness = run, witness
        self.notes, self.inducts = True, False

    def in_common(self, name: object, value: ScalarValue, frame: Frame, make: Callable[[], ScalarValue]) -> ScalarValue:
        return make()

    def goes_on(self, condition: Term, iteration: int) -> bool:
        return self._decide(condition)

    def _decide(self, condition: Term) -> bool:
        if self.notes:
            self._run.conditions.append(condition)
        return self._witness.value(condition) == 1

    def choose(self, term: Select, condition: Term, frame: Frame) -> ScalarValue:
        if term.branch is None or frame.iteration < 0:
            return Thread.choose(self, term, condition, frame)
        return self.chosen(term, self._decide(condition), frame)

    def chosen(self, term: Select, holds: bool, frame: Frame) -> ScalarValue:
        if term.branch is not None and self.notes:
            self._run.branches.append((term.branch, holds))
        return Thread.chosen(self, term, holds, frame)

    def exit(self, term: ExitValue, frame: Frame) -> ScalarValue:
        value, last = Thread.exit(self, term, frame), self._witness.value(self.last(term.owner, frame))
        if self.notes and isinstance(last, int):
            self._run.exits[term.owner] = last
        return self._witness.at_position(value)


class Run:
    """One thread of a witness."""

    def __init__(self, witness: Witness, instance: Instance, values: list[ScalarValue]) -> None:
        self.witness = witness
        self.analyses = analyses = instance.thread.analyses
        self.size = instance.size
        self.conditions: list[Term] = []
        """Those on unknowns that chose among its values."""
        self.branches: list[tuple[PathCondition, bool]] = []
        """The tests that chose among its values, and whether each held."""
        self.exits: dict[Loop, int] = {}
        """The iteration in which it left each loop whose results it used."""
        self._replay = _Replay(self, witness, instance)
        for value in values:
            self._replay.of(value)
        self._replay.notes = False
        self.wave, self.lane = self.number(analyses.group.wave), self.number(analyses.group.lane)
        self.thread = self.wave * self.size + self.lane
        self.iterations = {loop: self.number(loop.counter) for loop in loops_around(instance.path.loop)}
        self.relevant = self._named(values)
        """The ids and loops that its values depend on."""
        self.guards = self._named([step.condition for step in instance.path.steps()])
        """Those that its path depends on."""

    @property
    def rank(self) -> list[int]:
        """Less for an earlier group, thread or iteration."""
        groups = [self.number(self.analyses.group.group_id(axis)) for axis in reversed(range(3))]
        return [*groups, self.thread, *self.iterations.values()]

    def pinning(self, *values: ScalarValue) -> Run:
        """Have its description give the unknowns in some values too, as the path leaves them no choice."""
        self.conditions += [each for each in values if isinstance(each, Term)]
        return self

    def value(self, value: ScalarValue) -> ScalarValue:
        """One of the interpreter's values, in terms of the unknowns."""
        return self._replay.of(value)

    def number(self, value: ScalarValue) -> int:
        number = self.witness.value(self.value(value))
        return 0 if isinstance(number, Term) else int(number)

    def _named(self, values: list[ScalarValue]) -> list[Id | Loop]:
        sources = self.analyses.sources_of(values)
        loops = [each.owner for each in sources if isinstance(each, (Counter, LoopPhi))]
        return [
            *[each for each in sources if isinstance(each, Id)],
            *[each for each in self.iterations if each in loops],
        ]
