"""Runs the rules on the whole kernel over one compute entry point."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import EntryFacts, Event, MemoryAccess
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.memory.conflicts.races import Races
from hlsl_linalg.memory.kernel import Kernel
from hlsl_linalg.memory.values.outline import Outline
from hlsl_linalg.memory.values.view import TooMuch
from hlsl_linalg.rules.memory.barriers import check_barriers
from hlsl_linalg.rules.memory.subscripts import check_subscripts
from hlsl_linalg.rules.reporter import Reporter

if TYPE_CHECKING:
    from hlsl_linalg.memory.conflicts.search import Conflict
    from hlsl_linalg.memory.unwritten.coverage import Gap


def check_kernel(reporter: Reporter, facts: EntryFacts, faulty: set[object], is_repeat: bool) -> None:
    """`faulty` holds the linalg calls that have been blamed for where they reach.

    If it `is_repeat`, the kernel has been found right at another wave size.
    """
    group, native_16bit = facts.analyses.group, reporter.options.native_16bit
    sizes = group.wave_sizes if group.threads else ()
    outline = Outline(facts)
    kernels = [Kernel(outline, size, native_16bit, faulty, is_repeat or size != sizes[0]) for size in sizes]
    faulty |= check_subscripts(reporter, facts, kernels)
    if not kernels:
        return
    is_in_step = check_barriers(reporter, facts)
    conflicts: list[Conflict] = []
    gaps: list[Gap] = []
    for kernel in kernels:
        for memory, accesses in kernel.memories.items():
            try:
                found = _conflicts_among(kernel, accesses)
                conflicts += found
                # A write that lands on itself has most likely missed the bytes that it was meant for.
                is_aimed = all(each.first.access is not each.second.access for each in found)
                if isinstance(memory, Variable) and is_in_step and is_aimed:
                    from hlsl_linalg.memory.unwritten.coverage import Coverage

                    racing = {each.access for conflict in found for each in (conflict.first, conflict.second)}
                    gaps += Coverage(kernel, accesses, kernel.size_of(memory), set[Event](racing)).find()
            except TooMuch as excess:
                facts.analyses.unproved.append(str(excess))
    # Imported here, as most kernels have nothing to report.
    if conflicts:
        from hlsl_linalg.rules.memory.conflicts import report_conflicts

        report_conflicts(reporter, facts, conflicts)
    if gaps:
        from hlsl_linalg.rules.memory.unwritten import report_gaps

        report_gaps(reporter, facts, gaps)


def _conflicts_among(kernel: Kernel, accesses: list[MemoryAccess]) -> list[Conflict]:
    try:
        return Races(kernel, accesses).find()
    except TooMuch:
        if found := Races(kernel.sampled(), accesses).find():
            return found
        raise
