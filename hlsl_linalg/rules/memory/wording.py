"""Names the threads, the memory and the bytes of a finding."""

from copy import copy

from hlsl_linalg.flow.facts import Buffer, EntryFacts, MemoryAccess
from hlsl_linalg.flow.graph.terms import Term
from hlsl_linalg.flow.values import UNSPELLED, spell
from hlsl_linalg.memory.executions import Execution
from hlsl_linalg.prove.witnesses import unknowns_in
from hlsl_linalg.prove.words import describe
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.diagnostics import Note
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE


def memory_name(reporter: Reporter, facts: EntryFacts, access: MemoryAccess) -> str:
    if not isinstance(access.memory, Buffer):
        return f"`{reporter.array_name(access) if access.call else access.memory.name}`"
    name = spell(facts.analyses, access.memory.handle)
    return f"`{name}`" if UNSPELLED not in name else reporter.quote(access.memory.node, "the buffer")


def extent_of(access: MemoryAccess) -> tuple[int, int]:
    if access.call is not None:
        return access.call.call.name_start, access.call.call.name_end
    return access.node.start, access.node.end


def who(execution: Execution, size: int) -> str:
    """The thread or the wave, within its group."""
    scope, wave = execution.region.scope, execution.thread // size
    if execution.coordinates:
        row, column = execution.coordinates
        return f"the holder of ({row}, {column})" + (f" in wave {wave}" if scope == SCOPE_WAVE else "")
    if scope == SCOPE_THREAD:
        return f"thread {execution.thread}"
    return f"wave {wave}" if scope == SCOPE_WAVE else "the group"


def when(execution: Execution) -> str:
    """Its iterations, and the wave size where that is not given. The message names the threads itself."""
    return _described(execution, with_inputs=False)


def input_notes(*executions: Execution) -> list[Note]:
    """Values of the unknowns with which it happens."""
    found = [_described(each, with_inputs=True).partition("when ")[2] for each in executions]
    return [Note(f"it happens for example when {each}", None) for each in found if each][:1]


def _described(execution: Execution, with_inputs: bool) -> str:
    if execution.run is None:
        return ""
    run = copy(execution.run)
    given: list[Term] = [each for test in run.conditions for each in unknowns_in(test) if not each.is_volatile]
    run.relevant, run.guards, run.conditions = [], [], given if with_inputs else []
    return describe(run, is_brief=True)


def group_name(execution: Execution, compared: int) -> str:
    """With as many ids as the last of the compared axes takes."""
    ids = execution.group[: max(compared.bit_length() - 1, 1)]
    return f"group {ids[0]}" if len(ids) == 1 else f"group ({', '.join(map(str, ids))})"


def byte_range(start: int, end: int) -> str:
    return f"byte {start}" if end == start + 1 else f"bytes {start}..{end - 1}"
