"""Lays the accesses to one memory, and the barriers among them, out in the order in which they run.

A loop whose order matters is stepped through, but only in the iterations that differ from earlier ones. Any other
loop is one more axis of the accesses in it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import filterfalse
from operator import and_, or_
from typing import Final

from hlsl_linalg.flow.domains.intervals import EITHER
from hlsl_linalg.flow.facts import Barrier, Buffer, Event, MemoryAccess
from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import (
    HAS_OPAQUE,
    Loop,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
    conjuncts,
    loops_around,
)
from hlsl_linalg.memory.order.iterations import GoesOn, Iterations, iterations_in
from hlsl_linalg.memory.order.nests import Nest
from hlsl_linalg.memory.values import branches
from hlsl_linalg.memory.values.axes import ANY_GROUP, NO_AXES, THREADS, UNKNOWN, bits_of
from hlsl_linalg.memory.values.view import TooMuch, View
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import BOOL

MOST_VISITS: Final = 50_000
_MOST_BRANCHES: Final = 3
"""That are followed both ways in one address."""


@struct
class Guards:
    """What must hold for a point to be reached."""

    computed: tuple[Term, ...] = ()
    """The conditions that follow from the axes."""
    unknown: tuple[Term, ...] = ()
    mask: int = 0
    """A bit for each of both."""
    opposites: int | None = None
    """Kept for `Schedule.opposed`."""


@struct
class Visit:
    """An event in given iterations of the loops that are stepped through."""

    event: Event
    frame: Frame
    stepped: int
    """The counters of those loops."""
    guards: Guards
    terms: tuple[ScalarValue, ...] = ()
    """Those of an access's address, once they are asked for."""
    ways: tuple[Term, ...] = ()
    """The ways that it takes at the branches which chose its address."""

    @property
    def given(self) -> dict[Term | Loop, ScalarValue]:
        """The iterations, as the prover takes them."""
        return dict(self.iterations.items())

    @property
    def iterations(self) -> dict[Loop, int]:
        return iterations_in(self.frame)


@struct
class Turn:
    """A new iteration starts, or the loop ends."""

    nest: Nest
    frame: Frame
    stepped: int
    skips: bool
    """Iterations were left out before this."""
    is_last: bool = False


class Schedule:
    def __init__(self, view: View) -> None:
        self.view = view
        self._simplify, self._axes, self._outline = view.analyses.simplify, view.axes, view.outline
        self._guards: dict[tuple[PathCondition, Frame], Guards | None] = {}
        self._entries: dict[Frame, Guards] = {}
        """What it takes to get to an iteration."""
        self._opposites: dict[Term, int] = {}
        self._negated: dict[int, list[tuple[Term, int]]] = {}
        """By the bit of its last part, each negation: the condition, and the bits of all the parts."""
        self._bits: dict[Term, int] = {}
        self.iterations = Iterations(view)
        self._visits = 0
        self.group_axes = 0
        """The group ids that decided a guard."""

    def value(self, value: ScalarValue, frame: Frame, stepped: int) -> ScalarValue:
        value = self._simplify(value)
        return self.view.stepper.at(value, frame) if stepped and self._axes.of(value) & stepped else value

    def bit(self, condition: Term) -> int:
        return self._bits.setdefault(condition, 1 << len(self._bits))

    def opposed(self, one: Guards, other: Guards) -> list[Term]:
        """The conditions on unknowns that hold for one of two points, and fail for the other."""
        if one.mask == other.mask:
            return []
        return [
            condition
            for own, opposite in ((one, other), (other, one))
            for bit in bits_of(self._opposites_of(own) & opposite.mask)
            for condition, negation in self._negated[bit]
            if own.mask & self._bits[condition] and not negation & ~opposite.mask
        ]

    def _opposites_of(self, guards: Guards) -> int:
        """For each condition on unknowns, the bit of the last part of its negation."""
        if guards.opposites is None:
            for condition in filterfalse(self._opposites.__contains__, guards.unknown):
                parts = conjuncts(self.view.analyses.builder.negate(condition))
                bits = [self.bit(each) for each in parts if isinstance(each, Term)] or [0]
                self._opposites[condition] = bits[-1]
                self._negated.setdefault(bits[-1], []).append((condition, sum(set(bits))))
            guards.opposites = reduce(or_, map(self._opposites.__getitem__, guards.unknown), 0)
        return guards.opposites

    def run(self, nest: Nest, must_step: Callable[[Nest, Frame, int], bool]) -> Iterator[Visit | Turn]:
        return self.walk(nest, self.view.stepper.root, 0, must_step)

    def walk(
        self, nest: Nest, frame: Frame, stepped: int, must_step: Callable[[Nest, Frame, int], bool] | None
    ) -> Iterator[Visit | Turn]:
        """Without `must_step`, no loop is stepped through."""
        for item in nest.items:
            if not isinstance(item, Nest):
                self._visits += 1
                if self._visits > MOST_VISITS:
                    raise TooMuch(f"its accesses and barriers run in more than {MOST_VISITS:,} different ways")
                guards = self.guards(item.path, frame, stepped)
                if guards is not None and self._outline.has_branches(item):
                    yield from self._each_way(self._from_zero(Visit(item, frame, stepped, guards)))
                elif guards is not None:
                    yield Visit(item, frame, stepped, guards)
                continue
            assert item.loop is not None
            may_step = must_step is not None and item.loop not in self._axes.element_loops
            if may_step and must_step and (self.iterations.is_irregular(item) or must_step(item, frame, stepped)):
                yield from self._step_through(item, frame, stepped, must_step)
            else:
                yield from self.walk(item, self.view.stepper.all_iterations(frame, item.loop), stepped, must_step)

    def terms(self, visit: Visit) -> tuple[ScalarValue, ...]:
        """The start of an access, its buffer, and a matrix's offset and stride."""
        assert isinstance(visit.event, MemoryAccess)
        if not visit.terms:
            visit.terms = self._outline.address_of(visit.event)
            if visit.stepped and self._axes.of_all(visit.terms) & visit.stepped:
                visit.terms = tuple([self.value(each, visit.frame, visit.stepped) for each in visit.terms])
            settled: dict[Term, ScalarValue] = {}
            for left, right in branches.equations(visit.guards.unknown) if visit.guards.unknown else ():
                if isinstance(left, Symbol) and isinstance(right, int):
                    settled[left] = right
            if settled:
                visit.terms = tuple([branches.along(self.view.analyses.builder, each, settled) for each in visit.terms])
        return visit.terms

    def _from_zero(self, visit: Visit) -> Visit:
        """A groupshared ring that starts at an unknown is followed from where 0 would start it, the likeliest start."""
        assert isinstance(visit.event, MemoryAccess)
        if isinstance(visit.event.memory, Buffer):
            return visit
        analyses, settled = self.view.analyses, dict[Term, ScalarValue]()
        for pair in self._outline.stages.from_zero([*self._outline.address_of(visit.event)]).items():
            stage, zeroed = [self.value(each, visit.frame, visit.stepped) for each in pair]
            if isinstance(stage, Term):
                settled[stage] = zeroed
        ways = [analyses.builder.binary("==", term, value, term.type) for term, value in settled.items()]
        visit.terms = tuple([branches.along(analyses.builder, each, settled) for each in self.terms(visit)])
        visit.ways = tuple([each for each in ways if isinstance(each, Term)])
        return visit

    def _each_way(self, visit: Visit) -> Iterator[Visit]:
        """A branch on an unknown that the threads share may go either way, and each way gives an address."""
        builder, terms = self.view.analyses.builder, self.terms(visit)
        tests = [each.condition for each in branches.in_sum(self._axes, list(terms)) if isinstance(each, Select)]
        test = next((each for each in tests if each.type is BOOL and self.view.axes_of(each) == UNKNOWN), None)
        test = self._outline.stages.last(list(terms)) if test is None else test
        if test is None or len(visit.ways) == _MOST_BRANCHES:
            yield visit
            return
        values = EITHER if test.type is BOOL else self.view.analyses.ranges.of(test)
        for value in range(values.low, values.high + 1, values.step or 1):
            way = (
                builder.binary("==", test, value, test.type)
                if test.type is not BOOL
                else test
                if value
                else builder.negate(test)
            )
            other = builder.negate(way)
            guards = self._narrowed(visit.guards, [way], visit.frame, 0)
            if isinstance(way, Term) and guards is not None and other not in visit.guards.unknown:
                chosen = tuple([branches.along(builder, each, {test: value}) for each in terms])
                yield from self._each_way(
                    Visit(visit.event, visit.frame, visit.stepped, guards, chosen, (*visit.ways, way))
                )

    def _step_through(
        self, nest: Nest, outside: Frame, stepped: int, must_step: Callable[[Nest, Frame, int], bool]
    ) -> Iterator[Visit | Turn]:
        loop = nest.loop
        assert loop is not None
        head = next(step for step in nest.events[0].path.steps() if step.enters_loop and step.loop is loop)
        entry, previous = self.guards(head.parent, outside, stepped), -1
        inner = stepped | self._axes.of(loop.counter)
        for iteration in self._iterations(nest, outside, entry, inner) if entry is not None else ():
            if entry is not None and iteration:
                again = conjuncts(self._simplify(loop.again))
                entry = self._narrowed(entry, again, outside.enter(loop, iteration - 1), inner)
            if entry is None:
                break
            frame = outside.enter(loop, iteration)
            self._entries[frame] = entry
            yield Turn(nest, outside, stepped, iteration > previous + 1)
            yield from self.walk(nest, frame, inner, must_step)
            previous = iteration
        yield Turn(nest, outside, stepped, False, True)

    def _iterations(self, nest: Nest, outside: Frame, entry: Guards, stepped: int) -> Iterator[int]:
        """The first often settles a question, so the others are chosen only after it."""
        yield 0
        yield from self.iterations.of(nest, outside, self._survival(entry, stepped))[1:]

    def guards(self, path: PathCondition | None, frame: Frame, stepped: int) -> Guards | None:
        """None if no thread gets there."""
        if path is None or path is self.view.facts.start:
            return _NONE
        while frame.loop is not path.loop and frame.parent is not None:
            frame = frame.parent
        key = path, frame
        if key not in self._guards:
            if path.enters_loop and frame in self._entries:
                self._guards[key] = self._entries[frame]
            elif path.enters_loop:
                self._guards[key] = self.guards(path.parent, frame, stepped)
            else:
                before = self.guards(path.parent, frame, stepped)
                self._guards[key] = before and self._narrowed(before, self._outline.conditions_of(path), frame, stepped)
        return self._guards[key]

    def in_all_iterations(self, event: Event) -> Visit | None:
        """None if no thread gets there."""
        frame = self.view.stepper.root
        for loop in loops_around(event.path.loop):
            frame = self.view.stepper.all_iterations(frame, loop)
        guards = self.guards(event.path, frame, 0)
        return None if guards is None else Visit(event, frame, 0, guards)

    def _survival(self, entry: Guards, stepped: int) -> GoesOn:
        """Is given each iteration of a loop in turn, and tells whether any thread has passed all their tests."""
        view = self.view
        waiting, alive = [*entry.computed], [True] * (view.threads << view.compared.bit_count())

        def goes_on(tests: list[ScalarValue], frame: Frame) -> bool:
            guards = self._narrowed(_NONE, tests, frame, stepped)
            waiting.extend(guards.computed if guards else ())
            while waiting:
                test = waiting.pop()
                if isinstance(test, Operation) and not view.axes_of(test) & ~(THREADS | view.compared):
                    alive[:] = map(and_, alive, view.grid(THREADS | view.compared, 1).rows(test))
            return guards is not None and any(alive)

        return goes_on

    def _narrowed(self, guards: Guards, conditions: list[ScalarValue], frame: Frame, stepped: int) -> Guards | None:
        view = self.view
        for written in conditions:
            axes = self._axes.of(written)
            if not axes & UNKNOWN:
                self.group_axes |= axes & ANY_GROUP
            for condition in conjuncts(view.stepper.at(written, frame) if axes & stepped else written):
                if not isinstance(condition, Term):
                    if not condition:
                        return None
                    continue
                axes, bit = view.axes_of(condition), self.bit(condition)
                if guards.mask & bit:
                    continue
                if axes & NO_AXES:
                    guards = Guards(guards.computed, (*guards.unknown, condition), guards.mask | bit)
                    continue
                truth = None if not axes else EITHER if axes & view.open_axes(frame.loop) else view.ranges.of(condition)
                if truth is not None and truth.step:
                    guards = Guards((*guards.computed, condition), guards.unknown, guards.mask | bit)
                elif not (view.scalars.of(condition) if truth is None else truth.low):
                    return None
        return guards


_NONE: Final = Guards()


def is_blameless(guards: Guards) -> bool:
    """Whether code that could not be typed decides if the point is reached."""
    return any(each.flags & HAS_OPAQUE for each in guards.unknown)


def covers(barrier: Barrier, access: MemoryAccess) -> bool:
    return barrier.device if isinstance(access.memory, Buffer) else barrier.groupshared
