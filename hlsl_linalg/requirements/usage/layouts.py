"""Traces a multiplied matrix back to the loads that can supply it, no further than DXC can."""

from collections.abc import Iterable
from functools import cached_property

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    Counter,
    ExitValue,
    IndexedSelect,
    LoopPhi,
    Operation,
    Origin,
    ScalarValue,
    Select,
    Term,
    leaves_of,
)
from hlsl_linalg.flow.queries import trip_count
from hlsl_linalg.flow.values import Range
from hlsl_linalg.ir.tree import Function, Variable
from hlsl_linalg.requirements.usage.records import Load
from hlsl_linalg.spec.types import LAYOUTS, Array, Matrix, Type


def home_of(call: CallFacts, facts: EntryFacts) -> Function:
    """The function that holds a call once everything has been inlined that may be."""
    kept = (caller.function for caller in reversed(call.callers) if caller.function.is_noinline)
    return next(kept, facts.entry.function)


class _Sources:
    """What some values can be, through branches, loops and arrays."""

    def __init__(self, facts: EntryFacts, values: Iterable[ScalarValue]) -> None:
        self._facts = facts
        self.origins: dict[Origin, None] = {}
        self.is_traced = True
        self.is_indexed = False
        self.in_memory: list[ScalarValue] = []
        """The reads and writes of arrays that keep a run-time index, and so cannot be split into variables."""
        seen: set[ScalarValue] = set()
        pending = list(values)[::-1]
        while pending:
            value = pending.pop()
            if value not in seen:
                seen.add(value)
                self.is_traced &= value not in facts.escaped
                pending += reversed(self._inputs(value))

    def _inputs(self, value: ScalarValue) -> tuple[ScalarValue, ...]:
        if isinstance(value, IndexedSelect):
            indices = self._note_index(value, value.index)
            return tuple(item for index, item in enumerate(value.items) if indices is None or index in indices)
        if isinstance(value, Select):
            if value.branch is None:
                self._note_index(value, value.condition)
            return value.if_true, value.if_false
        if isinstance(value, ExitValue):
            written_out = self._facts.analyses.simplify(value)
            return (value.value if written_out is value else written_out,)
        if isinstance(value, LoopPhi):
            return value.initial, value.next
        if isinstance(value, Origin):
            self.origins[value] = None
        else:
            self.is_traced = False
        return ()

    def _note_index(self, access: Term, index: Term) -> Range | None:
        self.is_indexed = True
        values = _once_unrolled(self._facts, self._facts.analyses.simplify(index))
        if values is None:
            self.in_memory.append(access)
        return values


def _once_unrolled(facts: EntryFacts, index: ScalarValue) -> Range | None:
    """The constants that an index becomes when `[unroll]` loops are written out; None if it stays a variable."""
    counters: dict[Term, Range] = {}
    pending, seen = [index], set()
    while pending:
        part = pending.pop()
        if isinstance(part, Operation):
            pending += [] if part in seen else part.operands
            seen.add(part)
        elif isinstance(part, Counter) and part.owner.node.unrolled and (trips := trip_count(facts, part.owner)):
            counters[part] = Range(0, trips - 1, 1)
        elif isinstance(part, Term):
            return None
    return facts.analyses.ranges.given(counters).of(index)


class Tracer:
    def __init__(self, facts: EntryFacts) -> None:
        self._facts = facts
        self._holders: dict[ScalarValue, list[int]] = {}
        """For each access, those of `_arrays` that it can be to."""

    def trace(self, multiply: CallFacts) -> tuple[tuple[Load, ...], bool]:
        """The loads, and whether they are all that can supply the matrix."""
        facts, operand = self._facts, multiply.matrices[0]
        sources = _Sources(facts, [operand.value])
        if sources.in_memory:
            sources = _Sources(facts, [operand.value, *self._ever_stored(sources.in_memory)])
        loads: dict[Load, None] = {}
        is_traced = sources.is_traced
        for origin in sources.origins:
            if origin.call is None:
                # An array's elements are unassigned until a loop or an index has filled them.
                is_traced &= sources.is_indexed
            elif origin.call in self._homes:
                # What another function made has come through a parameter or a global.
                is_traced &= home_of(multiply, facts) in self._homes[origin.call]
                if isinstance(origin.layout, int) and 0 <= origin.layout < len(LAYOUTS):
                    loads[Load(origin.call, LAYOUTS[origin.layout])] = None
                else:
                    is_traced = False
        return tuple(loads), is_traced and bool(loads)

    @cached_property
    def _homes(self) -> dict[object, set[Function]]:
        """Where each call ends up that is not optimised away."""
        homes: dict[object, set[Function]] = {}
        for call in self._facts.calls:
            homes.setdefault(call.call, set()).add(home_of(call, self._facts))
        return homes

    def _ever_stored(self, accesses: list[ScalarValue]) -> list[Origin]:
        """All that was ever put in the arrays that are accessed so, overwritten or not."""
        for access in accesses:
            if access not in self._holders:
                held = {origin for origin in _Sources(self._facts, [access]).origins if origin.call}
                self._holders[access] = [at for at, stored in enumerate(self._arrays) if held and held <= stored.keys()]
        arrays = {at for access in accesses for at in self._holders[access]}
        return [origin for at in sorted(arrays) for origin in self._arrays[at]]

    @cached_property
    def _arrays(self) -> list[dict[Origin, None]]:
        stored: dict[Variable, list[ScalarValue]] = {}
        for assignment in self._facts.assignments:
            if _is_matrix_array(assignment.variable.type):
                stored.setdefault(assignment.variable, []).extend(leaves_of(assignment.value))
        return [_Sources(self._facts, values).origins for values in stored.values()]


def _is_matrix_array(type: Type) -> bool:
    return isinstance(type, Array) and (isinstance(type.element, Matrix) or _is_matrix_array(type.element))
