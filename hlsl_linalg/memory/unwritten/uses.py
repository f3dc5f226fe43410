"""Under which conditions a value that a thread has read comes to matter."""

from __future__ import annotations

from functools import reduce

from hlsl_linalg.flow.facts import Buffer, EntryFacts, MemoryAccess
from hlsl_linalg.flow.graph.terms import (
    HAS_SYMBOL,
    ExitValue,
    IndexedSelect,
    Loop,
    LoopPhi,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
    conjuncts,
    leaves_of,
    loops_around,
)
from hlsl_linalg.ir.intrinsics import FUNCTIONS
from hlsl_linalg.memory.values.axes import is_call_of
from hlsl_linalg.memory.values.branches import along
from hlsl_linalg.spec.types import UINT, Type

Part = tuple[str | int, ...]
"""The way to a scalar in a struct, array or vector: `.name`, or an index."""
Ends = dict[MemoryAccess | None, ScalarValue]
"""For each write to groupshared memory, and under None for all else that matters, when the value gets there."""


class Uses:
    """Of the values read at one point. What matters is a write, an address, a branch or a linalg operand."""

    def __init__(self, facts: EntryFacts, path: PathCondition) -> None:
        self._analyses, self._builder = facts.analyses, facts.analyses.builder
        self._path, self._loops = path, (None, *loops_around(path.loop))
        self._sinks: dict[ScalarValue, list[tuple[MemoryAccess | None, PathCondition | None]]] = {}
        self._subscripts, self._accesses = facts.subscripts, facts.accesses
        self._known: dict[tuple[Term, Part], Ends] = {}
        points: list[tuple[PathCondition | None, list[ScalarValue]]] = [(None, [*leaves_of(tuple(facts.handed_on))])]
        for event in facts.events:
            points.append((event.path, [event.start] if isinstance(event, MemoryAccess) else []))
            if isinstance(event, MemoryAccess) and event.kind != "read":
                for value in leaves_of(event.value):
                    self._sinks.setdefault(value, []).append(
                        (None if isinstance(event.memory, Buffer) else event, event.path)
                    )
        points += [(call.path, [*call.arguments.values(), *leaves_of(call.data), *call.bias]) for call in facts.calls]
        points += [(call.path, [each.value for each in call.matrices]) for call in facts.calls]
        seen = set[PathCondition]()
        for point, values in points:
            while point is not None and point not in seen:
                seen.add(point)
                points.append(
                    (point.parent, [point.condition, point.loop.again if point.enters_loop and point.loop else 0])
                )
                break
            for value in values:
                self._sinks.setdefault(value, []).append((None, point))
        self._users: dict[Term, list[Term]] = {each: [] for each in self._sinks if isinstance(each, Term)}
        pending = [*self._users]
        for term in pending:
            for each in term.inputs():
                if isinstance(each, Term):
                    if each not in self._users:
                        pending.append(each)
                    self._users.setdefault(each, []).append(term)

    def ends(self, term: Term, part: Part = ()) -> Ends:
        if (term, part) not in self._known:
            # A loop that leads back here adds no end of its own.
            ends = self._known[term, part] = {}
            for sink, path in self._sinks.get(term, ()):
                self._add(ends, {sink: 1}, self._condition_of(path))
            for user in self._users.get(term, ()):
                self._through(ends, term, part, user)
        return self._known[term, part]

    def _add(self, ends: Ends, more: Ends, condition: ScalarValue) -> None:
        for sink, when in list(more.items()):
            ends[sink] = self._builder.either(ends.get(sink, 0), self._builder.both(condition, when))

    def _condition_of(self, path: PathCondition | None) -> ScalarValue:
        """As far as it can be told at the read."""
        condition: ScalarValue = 1
        while path is not None and not self._path.continues(path):
            condition, path = self._builder.both(self._here(path.condition), condition), path.parent
        return condition

    def _here(self, condition: ScalarValue) -> ScalarValue:
        return condition if not isinstance(condition, Term) or condition.loop in self._loops else 1

    def _through(self, ends: Ends, term: Term, part: Part, user: Term) -> None:
        builder = self._builder
        if isinstance(user, Select) and user.condition is not term:
            way = user.condition if user.if_true is term else builder.negate(user.condition)
            self._add(ends, self.ends(user, part), self._here(way))
        elif isinstance(user, IndexedSelect) and user.index is not term:
            for at in [at for at, item in enumerate(user.items) if item is term]:
                self._add(ends, self.ends(user, part), self._here(builder.binary("==", user.index, at, UINT)))
        elif isinstance(user, LoopPhi) and user.next is term and user.owner in self._loops:
            self._into_next_iteration(ends, user, part)
        elif isinstance(user, Operation) and user.operator in ("&", "&&", "*") and not user.type.is_float:
            self._through_mask(ends, term, part, user)
        elif not isinstance(user, Symbol):
            self._add(ends, self.ends(user, part), 1)
        elif user.reduced:
            self._add(ends, {None: 1} if self.ends(user) else {}, self._is_gathered(user))
        elif user.key == "with" and user.operands[1] is not term:
            array, index, new = user.operands
            if array is term and not (part and part[0] == index):
                self._add(ends, self.ends(user, part), 1)
            for at in self._positions(index) if new is term else ():
                self._add(ends, self.ends(user, (at, *part)), self._here(builder.binary("==", index, at, UINT)))
        elif part and user.operands[0] is term and (user.label == "[]" or user.label.startswith(".")):
            if part[0] in (self._positions(user.operands[1]) if user.label == "[]" else [user.label]):
                self._add(ends, self.ends(user, part[1:]), 1)
        else:
            self._add(ends, self.ends(user, part if _is_by_component(user) else ()), 1)

    def _into_next_iteration(self, ends: Ends, phi: LoopPhi, part: Part) -> None:
        """What the last iteration fetches ahead is used only by what follows the loop."""
        loop, builder = phi.owner, self._builder
        exits = [each for each in self._users[phi] if isinstance(each, ExitValue) or self._is_left(each, loop)]
        for user, when in [(phi, builder.both(loop.again, self._runs_next(loop))), *[(each, 1) for each in exits]]:
            self._add(ends, {sink: self._in_any(loop, each) for sink, each in self.ends(user, part).items()}, when)

    def _in_any(self, loop: Loop, condition: ScalarValue, holds: bool = True) -> ScalarValue:
        """For another iteration than that of the read: each test that changes with the loop may hold."""
        builder = self._builder
        if not isinstance(condition, Term) or loop not in loops_around(condition.loop):
            return condition
        if isinstance(condition, Operation) and condition.operator == "!":
            return builder.negate(self._in_any(loop, condition.operands[0], not holds))
        if isinstance(condition, Operation) and condition.operator == "&&":
            return reduce(builder.both, [self._in_any(loop, each, holds) for each in condition.operands])
        return int(holds)

    def _is_left(self, term: Term, loop: Loop) -> bool:
        users = self._users[term] if isinstance(term, Select) else ()
        return any(isinstance(each, ExitValue) and each.owner is loop for each in users)

    def _runs_next(self, loop: Loop) -> ScalarValue:
        """Whether the test before the body holds in the next iteration, as far as the counter tells."""
        builder = self._builder
        condition: ScalarValue = 1
        later: dict[Term, ScalarValue] = {loop.counter: builder.binary("+", loop.counter, 1, UINT)}
        for step in self._path.steps():
            if step.loop is loop and loop.node.tests_first and step.site and step.site is loop.node.condition:
                for test in conjuncts(self._analyses.simplify(step.condition)):
                    if all(each is loop.counter for each in self._analyses.sources_of([test], loop)):
                        condition = builder.both(condition, along(builder, test, later))
        return condition

    def _through_mask(self, ends: Ends, term: Term, part: Part, user: Operation) -> None:
        """A zero removes all of it. Masking a word and writing it back is taken for assigning a bit-field."""
        mask = self._analyses.simplify(user.operands[user.operands[0] is term])
        found = self.ends(user, part)
        if user.operator == "&":
            found = {sink: when for sink, when in found.items() if not self._is_written_back(term, sink)}
        is_known = not isinstance(mask, Term) or not mask.flags & HAS_SYMBOL
        keeps = mask if user.operator == "&&" else self._builder.binary("!=", mask, 0, user.type)
        self._add(ends, found, self._here(keeps) if is_known else 1)

    def _is_written_back(self, term: Term, write: MemoryAccess | None) -> bool:
        simplify = self._analyses.simplify
        return write is not None and any(
            each.value is term and each.memory is write.memory and simplify(each.start) == simplify(write.start)
            for each in self._accesses
        )

    def _positions(self, index: ScalarValue) -> list[int]:
        """Those that an index takes where it is a subscript."""
        if not isinstance(index, Term):
            return [int(index)]
        uses = [(each, self._analyses.ranges_at(each.path)) for each in self._subscripts if each.index is index]
        return sorted({at for each, ranges in uses for at in range(each.length) if at in ranges.of_raw(index)})

    def _is_gathered(self, call: Symbol) -> ScalarValue:
        """Whether a wave intrinsic takes this lane's value."""
        if not is_call_of(call, "WaveReadLaneFirst") and not is_call_of(call, "WaveReadLaneAt"):
            return 1
        lane = call.operands[1] if len(call.operands) > 1 else 0
        is_settled = not isinstance(lane, Term)
        return self._builder.binary("==", self._analyses.group.lane, lane, UINT) if is_settled else 0


def _is_by_component(term: Symbol) -> bool:
    if not isinstance(term.key, str):
        return isinstance(term.key, Type)
    return (term.key in FUNCTIONS and FUNCTIONS[term.key].by_component) or not term.key[0].isalpha()
