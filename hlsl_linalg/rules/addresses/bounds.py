"""groupshared-bounds."""

from __future__ import annotations

from functools import partial, reduce
from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.facts import CallFacts, MemoryAccess
from hlsl_linalg.flow.footprint import COLUMN_MAJOR, ROW_MAJOR, Lines, lines_of
from hlsl_linalg.flow.graph.terms import (
    HAS_OPAQUE,
    HAS_UNTRACKED,
    ScalarValue,
    Symbol,
    Term,
)
from hlsl_linalg.flow.values import Analyses, Ranges
from hlsl_linalg.prove.questions import counterexample
from hlsl_linalg.rules.reporter import Reporter, argument_of
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Access
from hlsl_linalg.spec.types import UINT

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run

RULE: Final = "groupshared-bounds"


@struct
class _Overrun:
    """In bytes, and the least that any unknown values allow."""

    lines: Lines
    offset: int
    stride: int
    run: Run | None = None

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


def _overruns(
    analyses: Analyses, access: Access, size: int, offset: ScalarValue, stride: ScalarValue, layout: ScalarValue
) -> ScalarValue:
    """The closed condition that a matrix ends past its array, in each layout that it may have."""
    builder = analyses.builder
    fault: ScalarValue = 1
    for lines in lines_of(access, layout):
        room, gaps = (size - lines.bytes) // access.unit_bytes, lines.count - 1
        last = builder.binary("+", offset, builder.binary("*", stride, gaps, UINT), UINT)
        # Each part is tested by itself too, as their sum may wrap around.
        parts = [(offset, room), (stride if gaps else 0, room // max(gaps, 1)), (last, room)]
        beyond = [builder.binary(">", part, most, UINT) for part, most in parts] if room >= 0 else [1]
        is_other = builder.binary("==", layout, COLUMN_MAJOR if lines.noun == "row" else ROW_MAJOR, UINT)
        fault = builder.both(fault, reduce(builder.either, beyond, is_other))
    return fault


def check_bounds(
    reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access, options: list[Lines]
) -> bool:
    """Whether the matrix stays within its groupshared array, if it has one, as far as anything shows."""
    array = facts.shared
    if array is None or not array.size:
        return True
    ranges, unit, arguments = analyses.ranges_at(facts.path), access.unit_bytes, facts.arguments
    pitch = ranges.of_raw(arguments["stride"]).high * unit
    if ranges.of_raw(arguments["offset"]).high * unit + max([each.span(pitch) for each in options]) <= array.size:
        return True
    values = [analyses.simplify(arguments[role]) for role in ("offset", "stride", "layout")]
    run = counterexample(analyses, facts.path, values, partial(_overruns, analyses, access, array.size), is_bound=True)
    found = None if run is None else _least_reach(analyses.ranges, access, *map(run.value, values))
    if run is not None and found is not None:
        if found.end <= array.size:
            # It is the path that keeps the unknowns from being smaller.
            found = _least_reach(analyses.ranges, access, *map(run.number, values)) or found
            run.pinning(*map(run.value, values))
        found.run = run
    if found is not None:
        _report(reporter, facts, access, array, found)
    return found is None


def _report(reporter: Reporter, facts: CallFacts, access: Access, array: MemoryAccess, found: _Overrun) -> None:
    from hlsl_linalg.prove.words import described
    from hlsl_linalg.rules import pictures
    from hlsl_linalg.rules.witnesses import path_notes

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
        described(found.run, clause),
        facts,
        blamed,
        cause=cause,
        notes=[declaration, *path_notes(reporter, found.run)],
        label=label,
        help=help,
        picture=pictures.overrun(name, array.size, found.lines, found.offset, found.stride) if start < 1 << 31 else "",
    )
