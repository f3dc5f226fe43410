"""missing-barrier and data-race."""

from typing import Final

from hlsl_linalg.flow.facts import Barrier, Buffer, EntryFacts, Event, MemoryAccess
from hlsl_linalg.flow.graph.terms import GROUP, PathCondition, loops_around
from hlsl_linalg.memory.addresses.footprints import BY_GROUP
from hlsl_linalg.memory.conflicts.search import Conflict
from hlsl_linalg.memory.executions import Execution
from hlsl_linalg.memory.kernel import declaration_of
from hlsl_linalg.memory.order.schedule import covers
from hlsl_linalg.memory.values.axes import GROUPS
from hlsl_linalg.memory.values.numbers import known_part
from hlsl_linalg.rules import pictures
from hlsl_linalg.rules.memory.wording import byte_range, extent_of, group_name, input_notes, memory_name, when, who
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.diagnostics import Note
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE

_VERBS: Final = {"read": "reads", "write": "writes", "atomic": "updates"}
_MATRIX_VERBS: Final = {"read": "loads", "write": "stores", "atomic": "accumulates into"}


def report_conflicts(reporter: Reporter, facts: EntryFacts, conflicts: list[Conflict]) -> None:
    order = {event: at for at, event in enumerate(facts.events)}
    reported: list[tuple[Conflict, int]] = []
    for conflict in conflicts:
        if conflict.is_race:
            _Finding(reporter, facts, conflict, order).report_race()
    for conflict in sorted(conflicts, key=lambda each: (each.carrier is not None, order[each.second.access])):
        if conflict.is_race:
            continue
        cause = next((cause for other, cause in reported if _is_served(conflict, other, order)), None)
        if cause is None:
            cause = _Finding(reporter, facts, conflict, order).report_missing_barrier()
            reported += [(conflict, cause)] if reporter.has("missing-barrier", cause) else []
        for access in (conflict.first.access, conflict.second.access):
            what = f"`{access.call.call.match.name}`" if access.call else "access"
            reporter.also("missing-barrier", cause, f"this {what} lacks the barrier too", *extent_of(access))


def _is_served(conflict: Conflict, other: Conflict, order: dict[Event, int]) -> bool:
    """Whether a barrier just before the second access of another conflict would order this one too."""
    point = other.second.access
    if isinstance(point.memory, Buffer) != isinstance(conflict.first.access.memory, Buffer):
        return False
    is_after, is_before = order[conflict.first.access] < order[point], order[point] <= order[conflict.second.access]
    if conflict.carrier is None:
        return is_after and is_before
    return conflict.carrier in loops_around(point.path.loop) and (is_after or is_before)


class _Finding:
    def __init__(self, reporter: Reporter, facts: EntryFacts, conflict: Conflict, order: dict[Event, int]) -> None:
        self._reporter, self._facts, self._conflict, self._order = reporter, facts, conflict, order
        self._first, self._second = first, second = conflict.first, conflict.second
        self._name = memory_name(reporter, facts, second.access if second.access.call else first.access)
        self._names = self._who(first), self._who(second)
        self._shared = [
            (max(one[0], other[0]), min(one[1], other[1]))
            for one in first.spans()
            for other in second.spans()
            if one[0] < other[1] and other[0] < one[1]
        ]
        start, end = min(self._shared, default=(0, 0))
        self._is_placed = start < end and start == known_part(start) and self._has_addresses()
        self._bytes = (
            f"{byte_range(start, end)} of {self._name}" if self._is_placed else f"the same bytes of {self._name}"
        )

    def _has_addresses(self) -> bool:
        return all(each.start == known_part(each.start) for each in (self._first, self._second))

    def _who(self, execution: Execution) -> str:
        conflict = self._conflict
        if conflict.level == BY_GROUP:
            return group_name(execution, conflict.compared)
        return who(execution, conflict.size)

    def _picture(self) -> str:
        if not self._is_placed or not all(each.region.is_exact for each in (self._first, self._second)):
            return ""
        rows = [
            (f"{name} {_verb(each.access)}", each.spans())
            for name, each in zip(self._names, (self._first, self._second), strict=True)
        ]
        return pictures.shared_bytes(rows, self._shared)

    def _when(self, execution: Execution) -> str:
        return f", {when(execution)}" if when(execution) else ""

    def _emit(self, rule: str, message: str, blamed: Execution, notes: list[Note], help: str) -> int:
        reporter, access, picture = self._reporter, blamed.access, self._picture()
        other, name = (self._second, self._names[1]) if blamed is self._first else (self._first, self._names[0])
        if other.access is not access:
            deed = f"{name} {_verb(other.access)} {self._name} here{self._when(other)}"
            notes = [
                reporter.note(deed, *extent_of(other.access)),
                *reporter.caller_notes(other.access.callers),
                *notes,
            ]
        notes, cause = notes + input_notes(self._first, self._second), extent_of(access)[0]
        if access.call is not None:
            reporter.at_call(rule, "warning", message, access.call, notes=notes, help=help, picture=picture)
        else:
            notes += reporter.caller_notes(access.callers)
            reporter.add(
                rule, "warning", message, extent_of(access), cause=cause, notes=notes, help=help, picture=picture
            )
        return cause

    def report_race(self) -> None:
        first, second, conflict = self._first, self._second, self._conflict
        verbs, notes = (_verb(first.access), _verb(second.access)), list[Note]()
        if first.access.kind == second.access.kind:
            clause = f"{self._names[0]} and {self._names[1]} both write {self._bytes}"
        else:
            clause = f"{self._names[0]} {verbs[0]} {self._bytes}, which {self._names[1]} {verbs[1]}"
        if conflict.level != BY_GROUP:
            part = "wave" if first.region.scope != SCOPE_THREAD and first.thread != second.thread else "thread"
            message = f"{clause} at once{self._when(first)}"
            help = f"give each {part} its own bytes, let only one write, or combine them with an atomic"
        else:
            extents = " x ".join(["2" if first.group[at] or second.group[at] else "1" for at in range(len(GROUPS))])
            message = f"{clause}: nothing orders two groups, in a dispatch of {extents} or more"
            help = "give each group its own bytes, combine them with an atomic, or use a second dispatch"
            buffer = first.access.memory
            variable = declaration_of(buffer) if isinstance(buffer, Buffer) and second.access.kind == "read" else None
            if variable is not None:
                text = "a buffer through which groups hand data over must be `globallycoherent`"
                notes.append(self._reporter.note(text, variable.start, variable.end))
        self._emit("data-race", message, first, notes, help)

    def report_missing_barrier(self) -> int:
        first, second, conflict = self._first, self._second, self._conflict
        later = " on a later iteration" if conflict.carrier else ""
        weak = self._barriers_between()
        lack = "no barrier lies between them"
        if any(covers(each, first.access) and each.syncs for each in weak):
            lack = "the barrier between them can be skipped"
        elif any(covers(each, first.access) for each in weak):
            lack = "the barrier between them waits for no other wave"
        elif weak:
            space = "device" if isinstance(first.access.memory, Buffer) else "groupshared"
            lack = f"no barrier on {space} memory lies between them"
        deeds = [f"{name} {_verb(each.access)}" for name, each in zip(self._names, (first, second), strict=True)]
        pronoun = "it" if self._bytes.startswith("byte ") else "them"
        message = f"{deeds[0]} {self._bytes}, and {deeds[1]} {pronoun}{later}: {lack}"
        notes = [
            self._reporter.note("this barrier does not order them", each.node.start, each.node.end) for each in weak[:2]
        ]
        is_at_first = first.access.call is not None and (second.access.call is None or first.access.kind == "read")
        help = self._advice()
        if first.access.kind == second.access.kind:
            # Two writes mostly meet by a wrong address, which a barrier would only hide.
            help = f"give each its own bytes; or, if the second is meant to overwrite the first, {help}"
        return self._emit("missing-barrier", message, first if is_at_first else second, notes, help)

    def _barriers_between(self) -> list[Barrier]:
        start, end = self._order[self._first.access], self._order[self._second.access]
        carrier = self._conflict.carrier
        return [
            event
            for at, event in enumerate(self._facts.events)
            if isinstance(event, Barrier) and (event.groupshared or event.device or event.syncs)
            if (
                start < at < end
                if carrier is None
                else carrier in loops_around(event.path.loop) and not end < at < start
            )
        ]

    def _advice(self) -> str:
        """Never a barrier that waits for the group where only a part of the group goes."""
        first, second, size = self._first, self._second, self._conflict.size
        kind = "Device" if isinstance(first.access.memory, Buffer) else "Group"
        common: PathCondition = first.access.path
        while not second.access.path.continues(common) and common.parent is not None:
            common = common.parent
        sync = f"`{kind}MemoryBarrierWithGroupSync()`"
        is_split = (
            first.access.kind == "read"
            and first.access.call is None
            and second.access.node.start < first.access.node.start
            and not self._conflict.carrier
            and first.access.callers == second.access.callers
        )
        between = "read into a variable first, and call {} before the write" if is_split else "call {} between them"
        varying = [
            self._facts.analyses.varying_test(each, GROUP)[1] is not None
            for each in (common, first.access.path, second.access.path)
        ]
        if not varying[0]:
            return between.format(sync) + (", where the whole group passes" if any(varying) else "")
        if first.thread // size == second.thread // size and max(first.region.scope, second.region.scope) <= SCOPE_WAVE:
            return (
                between.format(f"`{kind}MemoryBarrier()`")
                + f"; between waves it takes {sync}, outside the branch or loop"
            )
        return f"end the branch or loop that only some threads take, and {between.format(sync)} outside it"


def _verb(access: MemoryAccess) -> str:
    return (_MATRIX_VERBS if access.call else _VERBS)[access.kind]
