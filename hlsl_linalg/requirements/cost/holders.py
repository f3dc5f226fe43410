"""Reduces the facts about an entry point to reads and writes of what holds its matrices.

Variables are the unit. A parameter shares the room of its argument, and a result is built where it is put.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from hlsl_linalg.flow.facts import Assignment, CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import PathCondition
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import operands_of
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_THREAD, Array, Matrix, Record, Type


@struct
class Holder:
    """A variable, or a result that no variable takes."""

    name: str
    matrices: Counter[Matrix]
    is_result: bool = False
    moved_to: Target | None = None
    returned_as: Holder | None = None


class Target(NamedTuple):
    holder: Holder
    is_whole: bool
    """Assigning to it ends the life of all that the holder had."""

    def resolved(self) -> Target:
        """What is built only to be returned into an array or struct has its room there."""
        holder = self.holder
        home = holder.moved_to or (holder.returned_as and Target(holder.returned_as, True))
        home = home.resolved() if home else None
        if home is None or (home.is_whole and not holder.moved_to):
            return self
        return Target(home.holder, home.is_whole and self.is_whole)


@struct
class Step:
    path: PathCondition
    reads: list[Holder]
    target: Target | None
    call: CallFacts | None = None
    is_blank: bool = False
    """It declares its target without a value."""


def steps_of(facts: EntryFacts) -> list[Step]:
    """In program order."""
    reducer, done = _Reducer(), 0
    for call in facts.calls:
        for assignment in facts.assignments[done : call.clock]:
            if assignment.variable.type.holds_matrix:
                reducer.assign(assignment)
        reducer.call(call)
        done = call.clock
    for step in reducer.steps:
        step.reads = [Target(holder, True).resolved().holder for holder in step.reads]
        step.target = step.target and step.target.resolved()
    return reducer.steps


class _Reducer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._variables: dict[tree.Variable, Target] = {}
        self._results: dict[tree.Expression, Holder] = {}
        """Of the latest execution of each call."""

    def call(self, call: CallFacts) -> None:
        node, target = call.call, None
        reads = [holder for operand in call.matrices for holder in self._holders(operand.expression)]
        if isinstance(node.type, Matrix):
            self._results[node] = Holder(f"{node.match.name}()", _matrices(node.type), is_result=True)
            target = Target(self._results[node], True)
        self.steps.append(Step(call.path, reads, target, call))

    def assign(self, assignment: Assignment) -> None:
        variable, source = assignment.variable, assignment.source
        holders = self._holders(source) if source else []
        if source and assignment.kind == "declaration" and variable.storage != "local" and holders:
            is_whole = isinstance(source, tree.Read) and self._target(source.variable).is_whole
            self._variables[variable] = Target(holders[0], is_whole and variable.storage != "in")
            holders[0].is_result = False
            return
        site = assignment.callers[-1] if assignment.callers else None
        if site and variable.start == site.function.start:
            if variable not in self._variables:
                self._results[site] = self._target(variable).holder
                self._results[site].is_result = True
            if isinstance(source, tree.Read) and source.variable.storage == "local":
                holders[0].returned_as = self._results[site]
        elif assignment.kind == "declaration":
            self._variables.pop(variable, None)
        elif source and source.start <= assignment.start < source.end:
            # A call has changed it in place.
            return
        holder, is_whole = self._target(variable)
        target = Target(holder, is_whole and assignment.kind != "part")
        for each in holders:
            if each.is_result and each is not holder:
                each.moved_to = Target(holder, target.is_whole and each.matrices == holder.matrices)
        if not holders or not all(each.is_result for each in holders):
            self.steps.append(Step(assignment.path, holders, target, is_blank=source is None))

    def _target(self, variable: tree.Variable) -> Target:
        if variable not in self._variables:
            self._variables[variable] = Target(Holder(variable.name, _matrices(variable.type)), True)
        return self._variables[variable]

    def _holders(self, node: tree.Expression) -> list[Holder]:
        if not node.type.holds_matrix:
            return []
        if isinstance(node, tree.Read):
            return [self._target(node.variable).holder]
        if isinstance(node, (tree.Call, tree.LinalgCall)):
            return [self._results[node]] if node in self._results else []
        operands = (node.target,) if isinstance(node, tree.Assign) else operands_of(node)
        return [holder for operand in operands for holder in self._holders(operand)]


def _matrices(type: Type) -> Counter[Matrix]:
    """Thread matrices are left out: a driver can stream them from memory."""
    if isinstance(type, Array):
        return Counter({matrix: count * type.length for matrix, count in _matrices(type.element).items()})
    if isinstance(type, Record):
        return sum([_matrices(each.type) for each in type.fields], Counter())
    return Counter([type] if isinstance(type, Matrix) and type.scope != SCOPE_THREAD else [])
