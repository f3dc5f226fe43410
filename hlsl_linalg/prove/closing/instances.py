"""One execution of a point in the program, by some thread of some group in some iterations."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Final

from hlsl_linalg.flow.graph.affine import combine
from hlsl_linalg.flow.graph.evaluation import Frame
from hlsl_linalg.flow.graph.terms import (
    BY_IDIOM,
    GROUP,
    HAS_LANE,
    THREAD,
    Id,
    Loop,
    Operation,
    PathCondition,
    ScalarValue,
    Symbol,
    Term,
    loops_around,
)
from hlsl_linalg.prove.closing.formulas import Formulas
from hlsl_linalg.prove.closing.phis import PhiEvaluator
from hlsl_linalg.spec.types import BOOL, UINT

Given = dict[Term | Loop, ScalarValue]
"""Numbers or closed terms for some ids, loops and unknowns."""

# How much two executions have in common.
SAME_THREAD: Final = 0
SAME_WAVE: Final = 1
SAME_GROUP: Final = 2
ANY_GROUP: Final = 3

_EXTREMES: Final = {"WaveActiveAllTrue": min, "WaveActiveMin": min, "WaveActiveAnyTrue": max, "WaveActiveMax": max}


class Thread(PhiEvaluator):
    """Closes terms at one wave size. Each id and iteration that is not given becomes a variable of its own."""

    def __init__(self, formulas: Formulas, size: int, given: Given, reads_anew: bool) -> None:
        PhiEvaluator.__init__(self, formulas)
        group = self.analyses.group
        self.size, self.given, self.reads_anew = size, {**given, group.size: size}, reads_anew
        if group.index in given:
            self.given[group.wave] = self.builder.binary("/", given[group.index], size, UINT)
            self.given[group.lane] = self.builder.binary("%", given[group.index], size, UINT)
        self._loop_frames: dict[Loop, Frame] = {}
        self._paths: dict[PathCondition, ScalarValue] = {}
        self.coordinates: dict[Term, Id] = {}

    def of(self, value: ScalarValue) -> ScalarValue:
        value = self.simplify(value)
        return self.value(value, self.frame(value.loop)) if isinstance(value, Term) else value

    def frame(self, loop: Loop | None) -> Frame:
        if loop is None:
            return self.root
        if loop not in self._loop_frames:
            outside = self.frame(loop.parent)
            iteration = self.given[loop] if loop in self.given else self.any_iteration(outside, loop)
            self._loop_frames[loop] = self.enter(outside, loop, iteration)
        return self._loop_frames[loop]

    def takes(self, path: PathCondition | None) -> ScalarValue:
        if path is None:
            group = self.analyses.group
            is_partial = group.threads % self.size and group.threads > self.size
            return self.builder.binary("<", self.of(group.index), group.threads, UINT) if is_partial else 1
        if path not in self._paths:
            self._paths[path] = self._takes(path)
        return self._paths[path]

    def _takes(self, path: PathCondition) -> ScalarValue:
        entry = path.parent if path.parent and path.parent.enters_loop and not path.enters_loop else None
        before = self.takes((entry or path).parent)
        if before == 0:
            return 0
        if entry is not None:
            return self.builder.both(before, self.reached_and_passed(self.frame(path.loop), self.of(path.condition)))
        return self.builder.both(
            before, self.reached(self.frame(path.loop)) if path.enters_loop else self.of(path.condition)
        )

    def apply(self, term: Operation, operands: tuple[ScalarValue, ...]) -> ScalarValue:
        type, forms = term.operand_type, self.analyses.forms
        if term.operator == "==" and type.bits == UINT.bits and not type.is_float and type is not BOOL:
            left, right = forms.of(operands[0]), forms.of(operands[1])
            if not left.atoms.keys().isdisjoint(right.atoms):
                term = Operation("==", (), UINT, BOOL)
                operands = combine(left, right, -1, UINT.bits).to_term(self.builder), 0
        result = PhiEvaluator.apply(self, term, operands)
        if isinstance(result, Term) and term.operator in ("<", "=="):
            self.formulas.written_tests.add(result)
        return result

    def identify(self, term: Id) -> ScalarValue:
        group = self.analyses.group
        if term in self.given:
            return self.given[term]
        if term.definition is not None:
            return self.value(term.definition, self.root)
        high = term.high
        if term is group.wave or term is group.lane:
            threads = group.threads or self.size
            high = (threads - 1) // self.size if term is group.wave else min(threads, self.size) - 1
        return Id(term.name, term.flags, term.level, 0, high) if high else 0

    def position(self, sharing: int) -> Given:
        group = self.analyses.group
        ids = [*map(group.group_id, range(3)), group.wave, group.lane][: (5, 4, 3, 0)[sharing]]
        return {each: self.value(each, self.root) for each in ids}

    def in_common(self, name: object, value: ScalarValue, frame: Frame, make: Callable[[], ScalarValue]) -> ScalarValue:
        if self.analyses.level(value, None, BY_IDIOM) == THREAD:
            return make()
        position = self.position(SAME_GROUP if self.analyses.level(value, None, GROUP) == GROUP else SAME_WAVE).values()
        inputs = [each for each in self.given.items() if isinstance(each[0], Symbol)]
        key = name, self.size, self.reads_anew, *position, *inputs, *_iterations(frame)
        if key not in self.formulas.common:
            self.formulas.common[key] = make()
        return self.formulas.common[key]

    @cached_property
    def _first_lane(self) -> Thread:
        given = {**self.position(SAME_WAVE), self.analyses.group.lane: 0}
        return self if self.of(self.analyses.group.lane) == 0 else Thread(self.formulas, self.size, given, False)

    def _frame_like(self, frame: Frame) -> Frame:
        if frame.parent is None or frame.loop is None:
            return self.root
        iteration = frame.values.get(frame.loop.counter, frame.iteration)
        return self.enter(self._frame_like(frame.parent), frame.loop, iteration)

    def unknown(self, term: Symbol, frame: Frame) -> ScalarValue:
        if term in self.given:
            return self.given[term]
        if not term.operands and not term.is_volatile and not term.when:
            return term
        if term.lane_value is not None and self.analyses.level(term.operands[0], None, BY_IDIOM) < THREAD:
            return self.value(term.operands[0], frame)
        # What a wave gathers from its lanes goes by the first lane's share, so that all its lanes get one result.
        source = self._first_lane if term.reduced and term.level < THREAD else self
        gathered = [source.value(each, source._frame_like(frame)) for each in term.operands[: term.reduced]]
        changing = [each for each in loops_around(term.own_loop) if term.reduced and self._loses_lanes(each)]
        if term.intrinsic == "WaveReadLaneFirst" and term.lane_value is not None and not changing:
            return gathered[0]
        operands = (*gathered, *[self.value(each, frame) for each in term.operands[term.reduced :]])
        when = (*self.executions(term, frame)[0], *[self.value(each.counter, frame) for each in changing])
        if term.is_volatile:
            sharing = (
                SAME_THREAD if term.level == THREAD else SAME_WAVE if term.level > GROUP or term.reduced else SAME_GROUP
            )
            when = (*when, *self.position(sharing).values())
        closed = self.builder.instance(term, operands, None, when)
        if term.high is not None and any(isinstance(each, Term) and each.loop for each in term.operands):
            # Between them, the iterations and the threads take every coordinate of a matrix.
            return self.coordinates.setdefault(term, Id(term.label, HAS_LANE, THREAD, 0, term.high))
        if term.intrinsic in _EXTREMES and term.lane_value is not None and not term.type.is_float:
            self._note_extreme(closed, self.value(term.operands[0], frame))
        return closed

    def _loses_lanes(self, loop: Loop) -> bool:
        return self.analyses.level(loop.again, None, BY_IDIOM) == THREAD

    def _note_extreme(self, result: Symbol, own: ScalarValue) -> None:
        """The least or greatest of a wave's values is no greater or less than this lane's."""
        builder, axioms = self.builder, self.formulas.axioms
        low, high = (result, own) if _EXTREMES[result.intrinsic] is min else (own, result)
        is_truth = result.type is BOOL
        fact = builder.either(builder.negate(low), high) if is_truth else builder.binary("<=", low, high, result.type)
        axioms[result] = builder.both(axioms.get(result, 1), fact)


def _iterations(frame: Frame) -> list[ScalarValue]:
    if frame.parent is None or frame.loop is None:
        return []
    return [*_iterations(frame.parent), frame.values.get(frame.loop.counter, frame.iteration)]


class Instance:
    def __init__(self, thread: Thread, path: PathCondition) -> None:
        self.thread = thread
        self.path = path
        self.size = thread.size

    def value(self, value: ScalarValue) -> ScalarValue:
        """The closed form of one of the interpreter's values."""
        return self.thread.of(value)

    def iteration(self, loop: Loop) -> ScalarValue:
        return self.thread.of(loop.counter)

    @property
    def reaches(self) -> ScalarValue:
        """Whether the thread gets to the point, in its iterations."""
        return self.thread.takes(self.path)

    @property
    def exists(self) -> ScalarValue:
        """Whether the group has such a thread: its last wave may lack some lanes."""
        return self.thread.takes(None)

    def shared(self, sharing: int) -> Given:
        """What to give another instance, for it to be in the same thread, wave or group."""
        return self.thread.position(sharing)
