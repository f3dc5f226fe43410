"""The addresses and conditions of a kernel as far as they are the same in every view, each worked out once."""

from functools import cached_property
from typing import Final

from hlsl_linalg.flow.facts import Buffer, EntryFacts, Event, MemoryAccess
from hlsl_linalg.flow.graph.terms import (
    HAS_GROUP_ID,
    HAS_PHI,
    Id,
    Operation,
    PathCondition,
    ScalarValue,
    Term,
    conjuncts,
)
from hlsl_linalg.memory.values import branches
from hlsl_linalg.memory.values.axes import GROUPS, UNKNOWN, Axes
from hlsl_linalg.memory.values.memo import memoized

_MAY_READ_GROUP: Final = HAS_GROUP_ID | HAS_PHI


class Outline:
    def __init__(self, facts: EntryFacts) -> None:
        self.facts = facts
        self.accesses = facts.accesses
        self.axes = Axes(facts)
        self.stages = branches.Stages(facts)
        self._simplify = facts.analyses.simplify
        self._ways: dict[PathCondition, frozenset[ScalarValue]] = {}
        self.address_of = memoized(self._address_of)
        self.conditions_of = memoized(self._conditions_of)
        self.tests_on = memoized(self._tests_on)
        self.has_branches = memoized(self._has_branches)

    def _address_of(self, access: MemoryAccess) -> tuple[ScalarValue, ...]:
        """Its start, its buffer, and a matrix's offset and stride."""
        simplify = self._simplify
        start, handle = (
            simplify(access.start),
            simplify(access.memory.handle) if isinstance(access.memory, Buffer) else 0,
        )
        if access.call is None:
            return start, handle, 0, 0
        arguments = access.call.arguments
        return start, handle, simplify(arguments.get("offset", 0)), simplify(arguments.get("stride", 0))

    def _conditions_of(self, step: PathCondition) -> list[ScalarValue]:
        return conjuncts(self._simplify(step.condition))

    def _tests_on(self, path: PathCondition) -> list[Term]:
        return [each for step in path.steps() for each in self.conditions_of(step) if isinstance(each, Term)]

    def ways_to(self, path: PathCondition | None) -> frozenset[ScalarValue]:
        """The conditions of the branches on a path that no loop changes, as they are written."""
        if path is None:
            return frozenset()
        ways = self._ways.get(path)
        if ways is None:
            ways = self.ways_to(path.parent)
            for part in conjuncts(path.condition) if path.site else ():
                if isinstance(part, Term) and part.loop is None:
                    ways |= {part}
            self._ways[path] = ways
        return ways

    def _has_branches(self, event: Event) -> bool:
        """Whether a branch on an unknown, or the stage of a ring, may choose an address."""
        if not isinstance(event, MemoryAccess) or not self.axes.of_all(self.address_of(event)) & UNKNOWN:
            return False
        terms = [each for each in self.address_of(event) if self.axes.of(each) & UNKNOWN]
        return any(branches.in_sum(self.axes, terms)) or self.stages.are_in(terms)

    @cached_property
    def group_ids_read(self) -> int:
        """The axes of those that the kernel reads, and of which the dispatch may have more than one."""
        facts, group = self.facts, self.facts.analyses.group
        pending, points = [*facts.handed_on], set[PathCondition | None]()
        for access in self.accesses:
            pending += access.start, access.value, access.memory.handle if isinstance(access.memory, Buffer) else 0
            points.add(access.path)
        for call in facts.calls:
            pending += call.arguments.values()
            pending += call.bias + call.data
            points.add(call.path)
        steps = {facts.start}
        for step in points:
            while step is not None and step not in steps:
                steps.add(step)
                pending += step.condition, step.loop.again if step.enters_loop and step.loop else 0
                step = step.parent
        seen = set[Term]()
        for value in pending:
            if type(value) is tuple:
                pending += value
            elif isinstance(value, Term) and value.flags & _MAY_READ_GROUP and value not in seen:
                seen.add(value)
                pending += value.operands if type(value) is Operation else value.inputs()
        read = self.axes.of_all([each for each in seen if type(each) is Id])
        ranges = facts.analyses.ranges_at(facts.start)
        return sum([bit for axis, bit in enumerate(GROUPS) if bit & read and ranges.of(group.group_id(axis)).high])
