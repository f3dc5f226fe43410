"""Bounds and alignment."""

from typing import Any

import numpy as np

from hlsl_linalg.execute.checks.findings import Findings, Witness
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access, Placement
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.values.masks import some
from hlsl_linalg.ir import tree
from hlsl_linalg.source.diagnostics import Severity
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec.resolution import Role

_VERBS = {"read": "reads", "write": "writes", "atomic": "updates"}


def outside(findings: Findings, machine: Machine, access: Access, beyond: Array, extent: str) -> None:
    memory, node = access.memory, access.node
    rule = "groupshared-bounds" if memory.is_groupshared else "buffer-bounds"
    if findings.has(rule, node):
        return
    witness = Witness(machine, beyond, access.scope)
    if extent:
        place = f"({', '.join([str(witness.value(each)) for each in access.offsets])}) of `{memory.name}`, {extent}"
    else:
        start = witness.value(access.offsets)
        place = f"bytes {start} to {start + access.size - 1} of `{memory.name}`"
        has_more = start + access.size <= memory.size
        place += ", past the end of its array" if has_more else f", which has {counted(memory.size, 'byte')}"
    severity: Severity = "error" if isinstance(node, tree.LinalgCall) else "warning"
    help = "guard the edge, or pad the data: a driver may drop the whole matrix" * (severity == "error")
    # A texel's coordinates are checked before it is known what is done with it.
    message = f"this {'accesses' if extent else _VERBS[access.kind]} {place}"
    findings.add(witness.draft(rule, severity, message, node, help="" if memory.is_groupshared else help))


def raw_address(findings: Findings, machine: Machine, node: tree.Expression, offsets: Array, alignment: int) -> None:
    if np.bitwise_or.reduce(offsets, None) % alignment and some(wrong := (offsets % alignment != 0) & machine.active):
        witness = Witness(machine, wrong)
        message = f"the offset is {counted(witness.value(offsets), 'byte')}, but must be a multiple of {alignment}"
        findings.add(
            witness.draft("offset-alignment", "error", message, node, help="a raw buffer's offset counts bytes")
        )


def subscript(findings: Findings, machine: Machine, node: tree.Index, index: Any, beyond: Any, length: int) -> None:
    if not findings.has("index-bounds", node):
        witness, root = Witness(machine, beyond), tree.root_variable(node)
        subject = "this" if root is None else f"`{root.name}`" if isinstance(node.base, tree.Read) else "this dimension"
        message = f"the index is {witness.value(index)}, but {subject} has {counted(length, 'element')}"
        findings.add(witness.draft("index-bounds", "error", message, node))


def placement(findings: Findings, machine: Machine, place: Placement) -> None:
    node, match = place.node, place.node.match
    access = match.access
    assert access is not None

    def report(rule: str, severity: Severity, wrong: Any, role: Role, value: Array, demand: str, help: str) -> bool:
        if not some(wrong) or not some(wrong := wrong & place.mask):
            return False
        if not findings.has(rule, node):
            witness = Witness(machine, wrong, match.scope)
            demand = demand.replace("{align}", str(witness.value(place.align)))
            message = f"the {role} is {counted(witness.value(value), 'byte')}, {demand}"
            findings.add(witness.draft(rule, severity, message, node, help=help))
        return True

    def aligned(role: Role, value: Array, multiple: int) -> bool:
        bits = int(np.bitwise_or.reduce(value, None))
        demand = f"but must be a multiple of {multiple}"
        if bits % multiple and report(f"{role}-alignment", "error", value % multiple != 0, role, value, demand, ""):
            return False
        wanted = access.direct3d_multiples[role == "stride"] if access.direct3d_multiples else 1
        if bits % wanted and not access.groupshared:
            demand = f"which the draft's HLSL section allows, but its Direct3D section demands a multiple of {wanted}"
            report("d3d-alignment", "note", value % wanted != 0, role, value, demand, "")
        return True

    offset, stride = place.offset, place.stride
    if aligned("offset", offset, access.offset_multiple) and not access.groupshared:
        align = np.maximum(place.align if match.align_is_written else place.align & -place.align, 1)
        source = "`Align`" if match.align_is_written else "the default `Align`"
        demand, help = f"but {source} promises the driver a multiple of {{align}}", "lower `Align`, or align the data"
        report("align-promise", "warning", offset % align != 0, "offset", offset, demand, help)
    if stride is None:
        return
    if place.lines > 1 and some(overlaps := stride < place.line_bytes):
        is_load, noun = access.kind == "load", place.line_noun
        demand = f"but a {noun} takes {place.line_bytes}, so the {noun}s overlap"
        help = "a buffer's stride counts bytes, not elements" * (not access.groupshared)
        overlaps &= stride > 0 if is_load else True
        if report("stride-too-small", "warning" if is_load else "error", overlaps, "stride", stride, demand, help):
            return
    aligned("stride", stride, access.stride_multiple)
