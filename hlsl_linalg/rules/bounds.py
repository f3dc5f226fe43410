"""groupshared-bounds."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.domains.intervals import Range, exactly
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.facts import CallFacts, MemoryAccess
from hlsl_linalg.flow.footprint import Lines, lines_of
from hlsl_linalg.flow.graph.terms import (
    HAS_OPAQUE,
    HAS_SYMBOL,
    HAS_UNTRACKED,
    Loop,
    ScalarValue,
    Symbol,
    Term,
    loops_around,
)
from hlsl_linalg.rules import pictures
from hlsl_linalg.rules.reporter import Reporter, argument_of
from hlsl_linalg.rules.scenes import in_scene, path_notes
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Access

if TYPE_CHECKING:
    from hlsl_linalg.flow.threads import Thread
    from hlsl_linalg.flow.witness import Trial

RULE: Final = "groupshared-bounds"
_LONGEST_PERIOD: Final = 64


@struct
class _Overrun:
    """In bytes, and the least that any unknown values allow."""

    lines: Lines
    offset: int
    stride: int
    thread: Thread | None = None

    @property
    def end(self) -> int:
        return self.offset + self.lines.span(self.stride)


def _least(ranges: Ranges, value: ScalarValue) -> int:
    """An unknown is not taken to be so large that `base + 1024` wraps around."""
    low = ranges.of(value).low
    if not isinstance(value, Term) or value.flags & (HAS_OPAQUE | HAS_UNTRACKED):
        return low
    form = ranges.simplifier.forms.of(value)
    return max(low, ranges.of_affine(form).low) if all(isinstance(atom, Symbol) for atom in form.atoms) else low


def _least_reach(
    ranges: Ranges, access: Access, offset: ScalarValue, stride: ScalarValue, layout: ScalarValue
) -> _Overrun | None:
    offset, stride = _least(ranges, offset) * access.unit_bytes, _least(ranges, stride) * access.unit_bytes
    options = [_Overrun(lines, offset, stride) for lines in lines_of(access, layout)]
    return min(options, key=lambda overrun: overrun.end, default=None)


def _reach_of(thread: Thread, facts: CallFacts, access: Access) -> _Overrun | None:
    thread.guesses_trip_counts, thread.speaks_for_wave = False, True
    offset, stride = thread.get(facts.arguments["offset"]), thread.get(facts.arguments["stride"])
    return _least_reach(thread.analyses.ranges, access, offset, stride, thread.get(facts.arguments["layout"]))


def _capped(analyses: Analyses, facts: CallFacts, offset: ScalarValue) -> dict[Term, Range]:
    """The least values of the terms of an offset that a loop keeps below an unknown, as `k = wave; k < N` does."""
    own, found = analyses.forms.of(offset).atoms, {}
    for loop in loops_around(facts.path.loop):
        for test in analyses.simplifier.tests(loop):
            if test.slope > 0 and isinstance(test.bound, Term) and test.bound.flags & HAS_SYMBOL:
                gap = analyses.forms.difference(test.moving, test.bound).atoms
                bounded = [atom for atom in gap if not atom.flags & HAS_SYMBOL]
                if len(bounded) < len(gap) and all(gap[atom] > 0 and own.get(atom, 0) > 0 for atom in bounded):
                    found.update({atom: exactly(analyses.ranges.of(atom).low) for atom in bounded})
    return found


def _attempt(facts: CallFacts, access: Access, size: int, capped: dict[Term, Range], trial: Trial) -> _Overrun | None:
    thread = trial.thread(facts.path)
    found = _reach_of(thread, facts, access)
    if found is None or found.end <= size or any(thread.get(atom) != least.low for atom, least in capped.items()):
        return None
    if not thread.arrives():
        return None
    found.thread = thread
    return found if all(_comes_back(thread, loop, facts, access) for loop in thread.open_loops) else None


def _comes_back(thread: Thread, loop: Loop, facts: CallFacts, access: Access) -> bool:
    """Whether a loop takes its places in turns. One that only marches on may be meant to stop in time."""
    ends = []
    for iteration in (0, *range(thread.iterations[loop] + 1, thread.iterations[loop] + 1 + _LONGEST_PERIOD)):
        other = thread.trial.thread(facts.path)
        other.iterations = thread.iterations | {loop: iteration}
        reach = _reach_of(other, facts, access)
        ends.append(reach.end if reach else 0)
        if iteration and ends[-1] == ends[0]:
            return True
    return False


def check_bounds(reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access, array: MemoryAccess) -> bool:
    """Whether the matrix stays within its array, as far as anything shows."""
    ranges, unit = analyses.ranges_on(facts.path), access.unit_bytes
    if ranges is None or not array.size:
        return True
    offset, stride, layout = [analyses.simplify(facts.arguments[role]) for role in ("offset", "stride", "layout")]
    spans = [lines.span(ranges.of(stride).high * unit) for lines in lines_of(access, layout)]
    room = array.size - max(spans, default=0)
    if ranges.of(offset).high * unit <= room:
        return True
    capped = _capped(analyses, facts, offset)
    if ranges.given(capped).of(offset).high * unit <= room:
        return True
    if any(isinstance(each, Term) for each in (offset, stride, layout)):
        search = analyses.search([offset, stride], [facts.path], lambda part: ranges.of(part).high * unit > room)
        found = search.find(partial(_attempt, facts, access, array.size, capped))
    else:
        found = _least_reach(ranges, access, offset, stride, layout)
    if found is not None:
        _report(reporter, facts, access, array, found)
    return found is None


def _report(reporter: Reporter, facts: CallFacts, access: Access, array: MemoryAccess, found: _Overrun) -> None:
    variable, unit = array.variable, access.unit_bytes
    call, memory, name = facts.call, argument_of(facts.call, "memory"), reporter.array_name(array)
    cause = variable, found.end
    if reporter.has(RULE, cause):
        reporter.also(RULE, cause, f"this `{call.match.name}` reaches as far", call.name_start, call.name_end)
        return
    start = found.offset // unit
    if start >= 1 << 31:
        clause = f"the offset is {start - (1 << 32)}, which wraps around and lies outside `{name}`"
    else:
        geometry = f"offset {start}, stride {found.stride // unit}{', in elements' if unit > 1 else ''}"
        clause = f"the matrix ends at byte {found.end} ({geometry}), but `{name}` has only {array.size} bytes"
    room = (array.size - found.lines.span(found.stride)) // unit
    offsets = f"within 0..{room}" if room else "at 0"
    label, help = "", f"enlarge `{name}`" + (f", or keep the offset {offsets}" if room >= 0 else "")
    blamed = argument_of(facts.call, "offset" if found.lines.span(found.stride) <= array.size else "stride")
    if found.lines.span(found.lines.bytes) > array.size:
        blamed = memory
    elif unit > 1 and found.stride >= found.lines.bytes * unit and found.lines.span(found.stride) > array.size:
        label, help = "in groupshared memory this counts elements, not bytes", f"divide it by {unit}"
    declaration = reporter.note(
        f"`{variable.name}` is declared here as `{variable.type.name}`", variable.start, variable.end
    )
    reporter.at_call(
        RULE,
        "error",
        in_scene(found.thread, clause),
        facts,
        blamed,
        cause=cause,
        notes=[declaration, *path_notes(reporter, found.thread)],
        label=label,
        help=help,
        picture=pictures.overrun(name, array.size, found.lines, found.offset, found.stride) if start < 1 << 31 else "",
    )
