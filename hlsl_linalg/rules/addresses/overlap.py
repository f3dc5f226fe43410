"""stride-too-small."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import CallFacts
from hlsl_linalg.flow.footprint import COLUMN_MAJOR, ROW_MAJOR, Lines, lines_of
from hlsl_linalg.flow.graph.terms import ScalarValue, Select
from hlsl_linalg.flow.values import Analyses, Range, exactly
from hlsl_linalg.ir.layout import size_of
from hlsl_linalg.prove.questions import counterexample, may_reach
from hlsl_linalg.rules.addresses.alignment import amount
from hlsl_linalg.rules.addresses.remainders import is_free
from hlsl_linalg.rules.reporter import Reporter, argument_of
from hlsl_linalg.spec.resolution import Access
from hlsl_linalg.spec.types import COMPONENT_NAMES, UINT, Array

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run


def _overlapping(access: Access, layout: ScalarValue, strides: Range) -> Lines | None:
    """The lines that overlap, if they do for every layout and stride that is possible."""
    options = lines_of(access, layout)
    if not options or (access.kind == "load" and strides.low == 0):
        return None
    overlaps = all(lines.count > 1 and strides.high * access.unit_bytes < lines.bytes for lines in options)
    return min(options, key=lambda lines: lines.bytes) if overlaps else None


def _overlaps(analyses: Analyses, access: Access, stride: ScalarValue, layout: ScalarValue) -> ScalarValue:
    """The closed condition that `_overlapping` tests on ranges."""
    builder, options = analyses.builder, lines_of(access, layout)
    fault = builder.binary("!=", stride, 0, UINT) if access.kind == "load" else 1
    if isinstance(layout, Select):
        fault = builder.both(fault, builder.binary("<=", layout, COLUMN_MAJOR, UINT))
    for lines in options:
        is_short = builder.binary("<", stride, -(-lines.bytes // access.unit_bytes), UINT) if lines.count > 1 else 0
        is_other = builder.binary("==", layout, COLUMN_MAJOR if lines.noun == "row" else ROW_MAJOR, UINT)
        fault = builder.both(fault, builder.either(is_other, is_short))
    return fault if options else 0


def check_overlap(
    reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access, options: list[Lines]
) -> bool:
    """Whether the rows or columns keep clear of each other, as far as anything shows."""
    ranges, stride = analyses.ranges_at(facts.path), analyses.simplify(facts.arguments["stride"])
    strides = ranges.of(stride)
    longest = max([lines.bytes for lines in options])
    if strides.low * access.unit_bytes >= longest:
        return True
    layout = analyses.simplify(facts.arguments["layout"])
    lines = _overlapping(access, layout, strides)
    if lines is not None:
        if may_reach(analyses, facts.path):
            _report(reporter, facts, access, lines, strides, None)
        return False
    can_be_long = any(
        is_free(analyses, atom) and factor * ranges.of(atom).high * access.unit_bytes >= longest
        for atom, factor in analyses.forms.of(stride).atoms.items()
    )
    if can_be_long or not (strides.step or len(options) > 1):
        return True
    run = counterexample(analyses, facts.path, [stride, layout], partial(_overlaps, analyses, access))
    if run is None:
        return True
    strides = analyses.ranges.of(run.value(stride))
    if _overlapping(access, run.value(layout), strides) is None:
        strides = exactly(run.pinning(run.value(stride)).number(stride))
    lines = _overlapping(access, run.value(layout), strides)
    if lines is not None:
        _report(reporter, facts, access, lines, strides, run)
    return False


def _report(
    reporter: Reporter, facts: CallFacts, access: Access, lines: Lines, strides: Range, run: Run | None
) -> None:
    from hlsl_linalg.prove.words import described
    from hlsl_linalg.rules import pictures
    from hlsl_linalg.rules.witnesses import path_notes

    assert access.matrix is not None
    stride, least = strides.high, -(-lines.bytes // access.unit_bytes)
    state = described(run, f"the stride is {'at most ' if strides.step else ''}{amount(stride, access)}")
    contents = f"{lines.elements} {COMPONENT_NAMES[access.matrix.component]}"
    length = str(least) if access.unit_bytes == 1 else amount(least, access)
    message = f"{lines.noun}s overlap: {state}, but a {lines.noun} of {contents} takes {length}"
    label, help = "", f"make the stride at least {least}"
    if stride == 0:
        label = f"every {lines.noun} is written to the same place"
    elif stride * access.unit_bytes == lines.count * access.element_bytes:
        other = "ColMajor" if lines.noun == "row" else "RowMajor"
        label, help = f"this stride suits {other}", f"{help}, or use {other}"
    elif not access.groupshared and stride > lines.elements and stride % lines.elements == 0:
        label = f"this stride suits elements of {stride // lines.elements} bytes, not {access.element_bytes}"
    elif not access.groupshared and stride >= lines.elements:
        label, help = "a buffer's stride counts bytes, not elements", f"multiply it by {access.element_bytes}"
    elif access.groupshared and stride * _packing(facts, access) >= least:
        label = "this stride counts the matrix's components, not the array's elements"
        help += ", or if the shader is for preview-2605, which counts elements, say so with `--api`"
    reporter.at_call(
        "stride-too-small",
        "warning" if access.kind == "load" else "error",
        message,
        facts,
        argument_of(facts.call, "stride"),
        notes=path_notes(reporter, run),
        label=label,
        help=help,
        picture=pictures.overlap(lines, stride * access.unit_bytes),
    )


def _packing(facts: CallFacts, access: Access) -> int:
    """How many units of the stride an element of the array holds."""
    array = argument_of(facts.call, "memory")
    return size_of(array.type.element) // access.unit_bytes if array and isinstance(array.type, Array) else 1
