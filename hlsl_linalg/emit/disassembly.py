"""Holds the expected DXIL calls against a compiler's disassembly: as CHECK lines, or directly.

A compiler reorders blocks, unrolls loops and inlines functions. So order and number are ignored, and an operand that
is constant on one side only agrees with anything.
"""

import re
from typing import Final

from hlsl_linalg.emit.dxil import LoweredCall, spell_control
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.structs import struct
from hlsl_linalg.source.wording import counted

_RULE: Final = "dxil-mismatch"
_CALL: Final = r"(?m)^[^;\r\n]*?\bcall\b[^@\r\n]*@(?P<call>(?P<callee>dx\.op\.linAlg[\w.]+)\((?P<operands>[^;\r\n]*)\))"


def _covers(general: LoweredCall, special: LoweredCall) -> bool:
    return general.call.callee == special.call.callee and all(
        value in (None, special.controls[name]) for name, value in general.controls.items()
    )


def _distinct(calls: list[LoweredCall]) -> list[LoweredCall]:
    first: dict[object, LoweredCall] = {}
    for each in calls:
        first.setdefault((each.call.callee, *each.controls.values()), each)
    return list(first.values())


def check_lines(calls: list[LoweredCall]) -> list[str]:
    """FileCheck lets no two lines match one instruction, so a line that another implies is left out."""
    if not calls:
        return ["// CHECK-NOT: @dx.op.linAlg"]
    by_callee: dict[str, list[LoweredCall]] = {}
    for lowered in _distinct(calls):
        by_callee.setdefault(lowered.call.callee, []).append(lowered)
    return [
        _check_line(lowered)
        for alike in by_callee.values()
        for lowered in alike
        if not any(other is not lowered and _covers(lowered, other) for other in alike)
    ]


def _check_line(lowered: LoweredCall) -> str:
    operands = [f"i32 {lowered.call.opcode}"]
    for operand in lowered.call.operands:
        value = lowered.controls.get(operand.name)
        if value is not None:
            operands.append(f"{operand.llvm_type} {spell_control(operand, value)}")
        elif operand.name == "memory":
            operands.append("{{.*}} addrspace(3)* {{.*}}")
        else:
            operands.append(operand.llvm_type + (" {{.*}}" if operand.llvm_type.startswith("<") else " {{[^,]+}}"))
    return f"// CHECK-DAG: call {lowered.call.result_llvm_type} @{lowered.call.callee}({', '.join(operands)})"


@struct
class _Instruction:
    span: Span
    callee: str
    operands: tuple[int | None, ...]
    """The opcode first; unsigned, or None where not an integer constant."""


def _operand_values(text: str) -> tuple[int | None, ...]:
    replaced = 1
    while replaced:
        text, replaced = re.subn(r"\([^()]*\)|<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}", "", text)
    words = [operand.strip().rpartition(" ")[2] for operand in text.split(",")]
    numbers = [{"true": "1", "false": "0"}.get(word, word) for word in words]
    return tuple(int(word) & 0xFFFFFFFF if re.fullmatch(r"-?[0-9]{1,20}", word) else None for word in numbers)


def _difference(lowered: LoweredCall, found: _Instruction) -> str | None:
    call = lowered.call
    if found.callee != call.callee:
        return f"the callee is `{found.callee}`"
    if len(found.operands) != 1 + len(call.operands):
        return f"it has {counted(len(found.operands) - 1, 'operand')} after the opcode, not {len(call.operands)}"
    if found.operands[0] != call.opcode & 0xFFFFFFFF:
        return f"its opcode is not {call.opcode}"
    for operand, actual in zip(call.operands, found.operands[1:], strict=True):
        wanted = lowered.controls.get(operand.name)
        if wanted is not None and actual != wanted and (actual is not None or operand.constant is not None):
            return f"its `{operand.name}` is {'not a constant' if actual is None else actual}, not {wanted}"
    return None


def verify(calls: list[LoweredCall], disassembly: SourceFile) -> list[Diagnostic]:
    """The expected calls that the disassembly lacks, and its calls that nothing explains."""
    found: dict[object, _Instruction] = {}
    for match in re.finditer(_CALL, disassembly.text):
        span = Span(disassembly, *match.span("call"))
        instruction = _Instruction(span, match["callee"], _operand_values(match["operands"]))
        found.setdefault((instruction.callee, instruction.operands), instruction)
    unexplained = dict.fromkeys(found.values())
    missing = []
    for lowered in _distinct(calls):
        agreeing = [each for each in found.values() if _difference(lowered, each) is None]
        for each in agreeing:
            unexplained.pop(each, None)
        if not agreeing:
            missing.append(lowered)

    diagnostics = []
    for lowered in missing:
        stem = f"dx.op.linAlg{lowered.call.operation}"
        alike = [each for each in unexplained if f"{each.callee}.".startswith(f"{stem}.")]
        near = min(alike, key=lambda each: each.callee != lowered.call.callee, default=None)
        if near is None:
            message = f"the disassembly has no call of `{lowered.call.callee}`{_with_controls(lowered)}"
            diagnostics.append(Diagnostic(_RULE, "error", message, lowered.span))
        else:
            del unexplained[near]
            message = f"`{lowered.call.callee}` is lowered differently: {_difference(lowered, near)}"
            diagnostics.append(Diagnostic(_RULE, "error", message, lowered.span, (Note("the call", near.span),)))
    for each in unexplained:
        diagnostics.append(
            Diagnostic(_RULE, "error", f"nothing in the shader lowers to this `{each.callee}`", each.span)
        )
    return diagnostics


def _with_controls(lowered: LoweredCall) -> str:
    known = [f"{name} {value}" for name, value in lowered.controls.items() if value is not None]
    return f" with {', '.join(known)}" if known else ""
