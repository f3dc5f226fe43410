"""Inlay hints: the `Align` that the header supplies, groupshared offsets in bytes, and the shapes of products."""

from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types as lsp

from hlsl_linalg.flow.facts import CallFacts
from hlsl_linalg.flow.folding import fold_offsets
from hlsl_linalg.ir.tree import Constant, LinalgCall
from hlsl_linalg.server.protocol.translation import Translator
from hlsl_linalg.server.state.shaders import Compiled
from hlsl_linalg.source.files import Span
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import InterpretedVector, Matrix, Type, Vector

_MOST_READINGS = 3
_TIMES = "\N{MULTIPLICATION SIGN}"


class _Hint(NamedTuple):
    after: int
    """An offset in the unit."""
    form: str
    """The label, with `{}` for the reading."""
    reading: str


class Hints:
    """Gathers those in a stretch of a document, over variants and instances, which may give different readings."""

    def __init__(self, wanted: Span) -> None:
        self._wanted = wanted
        self._readings: dict[tuple[int, str], dict[str, None]] = {}

    def add(self, compiled: Compiled) -> None:
        analysis, wanted = compiled.analysis, self._wanted
        if analysis.unit is None or analysis.program is None:
            return
        facts: dict[LinalgCall, list[CallFacts]] = {}
        for entry in analysis.entries:
            fold_offsets(entry)
            for each in entry.calls:
                facts.setdefault(each.call, []).append(each)
        for call in analysis.program.linalg_calls:
            name, through_macros = analysis.unit.locate(call.name_start, call.name_start + 1)
            if name.file is not wanted.file or through_macros:
                continue
            for hint in (*_align(call), *_bytes(call, facts.get(call, [])), *_shape(call)):
                place = analysis.unit.locate(hint.after - 1, hint.after)[0]
                if place.file is wanted.file and wanted.start <= place.end <= wanted.end:
                    self._readings.setdefault((place.end, hint.form), {})[hint.reading] = None

    def finish(self, translator: Translator) -> list[lsp.InlayHint]:
        return [
            lsp.InlayHint(
                translator.position(self._wanted.file, offset),
                form.strip().format(" | ".join(readings)),
                padding_left=form.startswith(" "),
            )
            for (offset, form), readings in sorted(self._readings.items())
            if len(readings) <= _MOST_READINGS and list(readings) != ["= 0 B"]
        ]


def _align(call: LinalgCall) -> Iterator[_Hint]:
    match = call.match
    if match.align_is_written or "align" not in match.fixed:
        return
    value = str(match.fixed["align"])
    if any(parameter.role == "align" for parameter in match.operation.parameters):
        yield _Hint(call.arguments[-1].end, ", Align = {}", value)
    elif not any(parameter.role == "align" for parameter in match.operation.template_parameters):
        return
    elif call.template_extents:
        yield _Hint(call.template_extents[-1][1], ", Align = {}", value)
    else:
        yield _Hint(call.name_end, "<Align = {}>", value)


def _bytes(call: LinalgCall, facts: list[CallFacts]) -> Iterator[_Hint]:
    access = call.match.access
    if access is None or not access.groupshared:
        return
    roles: tuple[Role, ...] = ("offset", "stride")
    for role in roles:
        argument = call.arguments[call.match.roles.index(role)]
        values = {int(argument.value)} if isinstance(argument, Constant) else {each.constants[role] for each in facts}
        value = values.pop() if len(values) == 1 else None
        reading = f"{_TIMES} {access.unit_bytes} B" if value is None else f"= {value * access.unit_bytes} B"
        yield _Hint(argument.end, " {}", reading)


def _shape(call: LinalgCall) -> Iterator[_Hint]:
    match = call.match
    factors = [type for type, role in zip(match.parameters, match.roles, strict=True) if role in ("matrix", "vector")]
    if len(factors) == 2:
        product = match.owner if match.mutates_owner and match.owner else match.result
        left, right = factors
        # Packed components outnumber a vector's scalars, and there are as many as the matrix has columns.
        inner = left.columns if isinstance(left, Matrix) and isinstance(right, InterpretedVector) else _sides(right)
        yield _Hint(call.end, " {}", f"{_sides(left)} · {inner} → {_sides(product)}")


def _sides(type: Type) -> str:
    if isinstance(type, Matrix):
        return f"{type.rows}{_TIMES}{type.columns}"
    assert isinstance(type, Vector)
    return str(type.length)
