"""The DXIL calls that an entry point should lower to, as records and as LLVM-style text."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.folding import fold_offsets
from hlsl_linalg.ir.tree import Constant, Expression
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.calls.lowering import llvm_type
from hlsl_linalg.spec.resolution import DxilCall, Operand
from hlsl_linalg.spec.types import Matrix
from hlsl_linalg.syntax.unit import Unit

_NAME: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_.]*")


@struct
class LoweredCall:
    entry: str
    span: Span
    call: DxilCall
    controls: dict[str, int | None]
    """The operands that steer it, unsigned; None where not one constant."""
    spellings: tuple[str, ...]
    """Each operand as LLVM would write it, with names from the source for what is not constant."""


def lowered_calls(unit: Unit, entries: Iterable[EntryFacts]) -> list[LoweredCall]:
    """In program order, entry by entry."""
    calls = []
    for entry in entries:
        fold_offsets(entry)
        for facts in entry.calls:
            span = unit.locate(facts.call.start, facts.call.end)[0]
            for call in facts.call.match.calls:
                controls = {operand.name: _control(operand, facts) for operand in call.operands if operand.is_control}
                spellings = tuple(_spell(unit, operand, facts, controls.get(operand.name)) for operand in call.operands)
                calls.append(LoweredCall(entry.entry.function.name, span, call, controls, spellings))
    return calls


def _control(operand: Operand, facts: CallFacts) -> int | None:
    value = operand.constant if operand.role is None else facts.constants.get(operand.role)
    return None if value is None else value & 0xFFFFFFFF


def spell_control(operand: Operand, value: int) -> str:
    if operand.llvm_type == "i1":
        return "true" if value else "false"
    return str(value - (1 << 32) if value >> 31 else value)


def _spell(unit: Unit, operand: Operand, facts: CallFacts, control: int | None) -> str:
    if control is not None:
        return spell_control(operand, control)
    source: Expression | None = None
    if operand.argument is not None:
        source = facts.call.arguments[operand.argument]
    elif operand.llvm_type.startswith("%"):
        source = facts.call.receiver
    if isinstance(source, Constant):
        return str(source.value)
    text = unit.text_between(source.start, source.end) if source else ""
    return f"%{text if _NAME.fullmatch(text) else operand.name}"


def as_records(shader: str, calls: Iterable[LoweredCall], name: Callable[[str], str]) -> list[dict[str, Any]]:
    """`name` spells the path of a file."""
    return [
        {
            "shader": shader,
            "entry": lowered.entry,
            "file": name(lowered.span.file.path),
            "line": lowered.span.line,
            "column": lowered.span.column,
            "callee": lowered.call.callee,
            "opcode": lowered.call.opcode,
            "operands": lowered.controls,
        }
        for lowered in calls
    ]


def as_llvm(shader: str, calls: list[LoweredCall], name: Callable[[str], str], is_complete: bool) -> list[str]:
    """Each call under its source line, then the matrix types that `dx.targetTypes` lists."""
    if not calls:
        return [f"; {shader}: {'no linalg calls' if is_complete else 'unknown, as it could not be analysed'}"]
    lines: list[str] = []
    entry, place = None, None
    for number, lowered in enumerate(calls, 1):
        call, span = lowered.call, lowered.span
        if lowered.entry != entry:
            lines += [""] * bool(lines) + [f"; {shader}, entry {lowered.entry}"]
            entry, place = lowered.entry, None
        if (span.file, span.line) != place:
            place = span.file, span.line
            lines += ["", f"  ; {name(span.file.path)}:{span.line}: {span.file.line_text(span.line).strip()}"]
        operands = [f"{o.llvm_type} {text}" for o, text in zip(call.operands, lowered.spellings, strict=True)]
        target = "" if call.result_llvm_type == "void" else f"%{number} = "
        lines.append(
            f"  {target}call {call.result_llvm_type} @{call.callee}({', '.join([f'i32 {call.opcode}', *operands])})"
        )
    return lines + _target_types(calls)


def _target_types(calls: list[LoweredCall]) -> list[str]:
    matrices = dict.fromkeys(type for lowered in calls for type in lowered.call.overloads if isinstance(type, Matrix))
    if not matrices:
        return []
    lines = ["", f"!dx.targetTypes = !{{{', '.join(f'!{number}' for number in range(len(matrices)))}}}"]
    for number, matrix in enumerate(matrices):
        fields = ", ".join(
            f"i32 {n}" for n in (matrix.component, matrix.rows, matrix.columns, matrix.use, matrix.scope)
        )
        lines.append(f"!{number} = !{{{llvm_type(matrix)} undef, {fields}}}")
    return lines
