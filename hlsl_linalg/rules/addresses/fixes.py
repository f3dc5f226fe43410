"""The repairs that are right for every way in which a call is reached."""

from dataclasses import replace
from math import gcd

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.queries import range_at
from hlsl_linalg.ir import tree
from hlsl_linalg.rules.reporter import Reporter, argument_of
from hlsl_linalg.source.diagnostics import Edit, Fix

Visits = list[tuple[EntryFacts, CallFacts]]


def add_fixes(reporter: Reporter, entries: list[EntryFacts]) -> None:
    wanted = [key for key in reporter.findings if key[0] in ("stride-too-small", "align-promise")]
    if not wanted:
        return
    visits: dict[object, Visits] = {}
    for entry in entries:
        for facts in entry.calls:
            visits.setdefault(facts.call.name_start, []).append((entry, facts))
    for rule, start in wanted:
        # Other shaders may use a template with other arguments.
        if any(facts.callers and facts.callers[-1].function.is_instance for _, facts in visits[start]):
            continue
        fix = (_lower_align if rule == "align-promise" else _scale_stride)(reporter, visits[start])
        if fix is not None:
            reporter.findings[rule, start] = replace(reporter.findings[rule, start], fix=fix, help=fix.title)


def _scale_stride(reporter: Reporter, visits: Visits) -> Fix | None:
    """Where the stride is always exactly the elements of a line."""
    call = visits[0][1].call
    access, node = call.match.access, argument_of(call, "stride")
    span = None if node is None else reporter.unit.editable(node.start, node.end)
    if access is None or node is None or span is None or access.groupshared:
        return None
    for _, facts in visits:
        if facts.callers and not isinstance(node, tree.Constant):
            # Other callers, in other shaders, may pass bytes.
            return None
        lines = lines_of(access, facts.constants.get("layout"))
        if not lines or facts.constants["stride"] != lines[0].elements or lines[0].bytes % access.stride_multiple:
            return None
        if lines[0].count * access.element_bytes == lines[0].elements:
            # The stride would suit the other layout as it stands.
            return None
    text = f"{span.text if _is_one_token(node) else f'({span.text})'} * {access.element_bytes}"
    return Fix(f"write `{text}`", (Edit(span, text),))


def _is_one_token(node: tree.Expression) -> bool:
    """After macros are expanded, since one may stand for `8 + 8`."""
    width = node.end - node.start
    if isinstance(node, tree.Constant):
        return width == len(node.origin.name) if node.origin else width == len(str(node.value)) <= 3
    return isinstance(node, tree.Read)


def _lower_align(reporter: Reporter, visits: Visits) -> Fix | None:
    call = visits[0][1].call
    match, align = call.match, 0
    for entry, facts in visits:
        access = facts.call.match.access
        assert access is not None
        known = gcd(range_at(entry, facts, facts.arguments["offset"]).multiple, facts.constants.get("align") or 0)
        align = gcd(align, max(known & -known, access.offset_multiple))
    assert match.access is not None
    if align < 4 or align % match.access.align_multiple:
        return None
    written = argument_of(call, "align")
    if written is not None:
        extent, text = (written.start, written.end), str(align)
    elif match.align_is_written:
        extent, text = call.template_extents[-1], str(align)
    elif any(parameter.role == "align" for parameter in match.operation.parameters):
        last = reporter.unit.editable(call.arguments[-1].start, call.arguments[-1].end)
        extent, text = (call.arguments[-1].start, call.arguments[-1].end), f"{last.text if last else ''}, {align}"
    elif not call.template_extents and match.operation.template_parameters:
        extent, text = (call.name_start, call.name_end), f"{match.name}<{align}>"
    else:
        return None
    span = reporter.unit.editable(*extent)
    is_new = written is None and not match.align_is_written
    return None if span is None else Fix(f"lower `Align` to {align}", (Edit(span, text),), needs_revision=is_new)
