"""Hover: a linalg type with its size, or a call with all that is known of it."""

from collections.abc import Iterator
from dataclasses import replace
from math import lcm

from hlsl_linalg.emit.dxil import lowered_calls, spell_control
from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.queries import Quantity, memory_of, quantity
from hlsl_linalg.ir.tree import LinalgCall, Reference
from hlsl_linalg.requirements.host.demands import demands_of_call
from hlsl_linalg.rules.addresses.alignment import in_units
from hlsl_linalg.server.features.enumerators import enumerator_text, holder_before, holder_named
from hlsl_linalg.server.features.signatures import documentation, label
from hlsl_linalg.server.protocol.markdown import block, code, paragraphs, section
from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.server.queries.cursor import Bracket, Cursor
from hlsl_linalg.server.queries.meanings import Meanings
from hlsl_linalg.server.queries.overloads import Overload, is_free, matrix_in, overloads_of, questions_for
from hlsl_linalg.server.queries.probes import Answers, Prober, type_of
from hlsl_linalg.server.queries.templates import generalised
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec import types
from hlsl_linalg.spec.access import LINEAR_LAYOUTS
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.resolution import Access, DxilCall, Role

_MOST_READINGS = 4
_MOST_CALLERS = 8
_UNBOUNDED = 1 << 31


def hover_text(variants: list[tuple[str, list[str]]]) -> str:
    """Each distinct reading of a word, under the names of the variants that give it."""
    readings: dict[str, list[str]] = {}
    for name, texts in variants:
        for text in dict.fromkeys(filter(None, texts)):
            readings.setdefault(text, []).append(name)
    parts = [
        paragraphs(f"With {' or '.join(map(code, names))}:" if all(names) else "", text)
        if len(names) < len(variants)
        else text
        for text, names in readings.items()
    ]
    if len(parts) > _MOST_READINGS:
        parts[_MOST_READINGS:] = [f"And {len(parts) - _MOST_READINGS} more."]
    return "\n\n---\n\n".join(parts)


def readings_of(meanings: Meanings) -> list[str]:
    samples = [(_sampled_readings(each), arguments) for each, arguments in meanings.samples()]
    return list(generalised(samples).values()) if samples else _readings(meanings)


def _sampled_readings(meanings: Meanings) -> dict[object, str]:
    return _overloads(meanings.overloads()) or dict(enumerate(_readings(meanings)))


def unparsed_readings(cursor: Cursor, prober: Prober) -> list[str]:
    """Of a word in a statement that is half typed."""
    name = cursor.name
    whole, call = f"{name.owner}{name.access}{name.word}", Bracket("(", name, 0)

    def read(answers: Answers) -> dict[object, str]:
        dialect, (owner, as_value, as_type) = answers.dialect, answers.types
        if overloads := overloads_of(call, answers._replace(types=[owner])):
            return _overloads(overloads)
        built_in = api_header(dialect.api).types.get(name.word) if is_free(name) else None
        type = as_type or as_value or types.VOID
        reference = Reference(0, 0, "type" if as_type else "variable", name.word, type, None, None)
        text = enumerator_text(holder_before(name), name.word, dialect) or _typed_name(reference, dialect)
        return {name.word: text or (built_in.summary if built_in else "")}

    return [text for each in prober.ask([*questions_for(call), type_of(whole), whole], read) for text in each.values()]


def _overloads(overloads: list[Overload]) -> dict[object, str]:
    return {each.operation.key: paragraphs(block([label(each)]), documentation(each.operation)) for each in overloads}


def _readings(meanings: Meanings) -> list[str]:
    if meanings.calls:
        return [_call(call, meanings) for call in meanings.calls]
    if overloads := meanings.overloads():
        return list(_overloads(overloads).values())
    typed = [
        enumerator_text(holder_named(each.type.name), each.name, meanings.dialect)
        if each.kind == "member"
        else _typed_name(each, meanings.dialect)
        for each in meanings.references
    ]
    built_in = [each.name for each in meanings.references if each.kind == "type" and _is_built_in(each)]
    summaries = [type.summary for type in map(api_header(meanings.dialect.api).types.get, built_in) if type]
    return [paragraphs(text, *summaries[:1]) for text in typed if text] or summaries


def _is_built_in(reference: Reference) -> bool:
    """A `using` declaration gives such a type a definition too."""
    is_holder = reference.type.name == reference.name and not isinstance(reference.type, types.Record)
    return reference.definition is None or is_holder


def _typed_name(reference: Reference, dialect: Dialect) -> str:
    type, name = reference.type, reference.name
    if isinstance(type, types.Enumeration) and type.name in api_header(dialect.api).types:
        words = [word for word, value in type.values.items() if value == reference.value]
        return block([f"{type} {name} = {words[0]}"]) if words else ""
    element = types.innermost_element(type)
    size = _size(matrix_in(element) or element, dialect)
    if reference.kind == "type":
        declaration = type.name if type.name.partition("<")[0] == name else f"{name} = {type}"
    else:
        declaration = f"{type} {name}{'(...)' * (reference.kind == 'function')}"
    return paragraphs(block([declaration]), size) if size else ""


def _size(type: types.Type, dialect: Dialect) -> str:
    if not isinstance(type, types.Matrix | types.VectorRef | types.InterpretedVector):
        return ""
    component = dialect.scalars.components[type.component]
    each = component.bits // 8
    if not isinstance(type, types.Matrix):
        per_scalar = dialect.scalars.per_scalar(type.component)
        length = type.length if isinstance(type, types.VectorRef) else type.data.length * per_scalar
        return f"{length} {component.name}: {counted(length * each, 'byte')}."
    flaw = dialect.matrix_flaw(type)
    sides = f"{counted(type.rows, 'row')} and {counted(type.columns, 'column')} of {component.name}"
    sizes = f"**{counted(type.columns * each, 'byte')} per row**, {type.rows * each} per column"
    return paragraphs(
        f"{sides}: {sizes}, {type.rows * type.columns * each} in all.", f"{flaw.message}." if flaw else ""
    )


def _call(call: LinalgCall, meanings: Meanings) -> str:
    match, reached = call.match, meanings.facts(call)[:_MOST_CALLERS]
    binding = meanings.dialect.fitting(match.request)[0].binding
    access = match.access
    if reached:
        entries = [replace(entry, calls=[facts]) for entry, facts in reached]
        dxil = [_dxil(each.call, each.controls) for each in lowered_calls(meanings.unit, entries)]
    else:
        dxil = [_dxil(each, {operand.name: operand.constant for operand in each.operands}) for each in match.calls]
    memory = []
    if access:
        memory = [
            section("Here", (line for each in reached for line in _values(*each, access))),
            section("The host must guarantee", (line for each in reached for line in _duties(*each, access))),
            "" if reached else "No entry point reaches this call, so its values are not known.",
        ]
    # Editors cut a hover short, so what is particular to this call comes first.
    return paragraphs(
        block([label(Overload(match.operation, binding, True), is_resolved=True)]),
        *memory,
        documentation(match.operation),
        block(dict.fromkeys(dxil), "llvm") if dxil else "It needs no DXIL.",
    )


def _dxil(call: DxilCall, controls: dict[str, int | None]) -> str:
    operands = [
        each.name if (value := controls.get(each.name)) is None else f"{each.name} = {spell_control(each, value)}"
        for each in call.operands
    ]
    return f"@{call.callee}({', '.join([str(call.opcode), *operands])})"


def _layout(facts: CallFacts) -> str | None:
    value = facts.constants.get("layout")
    return types.LAYOUTS[value] if value is not None and 0 <= value < len(types.LAYOUTS) else None


def _values(entry: EntryFacts, facts: CallFacts, access: Access) -> Iterator[str]:
    if not facts.is_trusted:
        yield "values are not known until the function parses"
        return
    roles: tuple[Role, ...] = ("offset", "stride")
    for role in roles:
        if role in facts.call.match.roles:
            yield f"{role}: {_amount(quantity(entry, facts, role), access.unit_bytes)}"
    if "layout" in facts.constants:
        yield f"layout: {_layout(facts) or 'known only at run time'}"
    if (align := facts.constants.get("align")) is not None:
        yield f"`Align`: {counted(align, 'byte')}{'' if facts.call.match.align_is_written else ', the default'}"


def _amount(value: Quantity, unit: int) -> str:
    if value.low == value.high:
        return f"{value.low}, which is {value.low * unit} bytes" if unit > 1 else counted(value.low, "byte")
    known = [f"{value.low * unit} to {value.high * unit} bytes"] if value.high < _UNBOUNDED else []
    known += [f"a multiple of {value.multiple * unit} bytes"] * (value.multiple * unit > 1)
    return f"{code(value.text)}{f' times {unit} bytes' * (unit > 1)}, {' and '.join(known) or 'known only at run time'}"


def _duties(entry: EntryFacts, facts: CallFacts, access: Access) -> Iterator[str]:
    """What the shader's text cannot show."""
    if not facts.is_trusted:
        return
    own = access.offset_multiple, access.stride_multiple
    offset, stride = access.direct3d_multiples or own
    if not access.groupshared:
        # Only a power of two can be promised of an address.
        align = facts.constants.get("align") or 1
        offset = lcm(offset, align & -align)
        buffer = code(memory_of(entry, facts) or "the buffer")
        if offset > 1:
            yield f"{buffer} starts at an address that is a multiple of {offset} bytes"
        if (layout := _layout(facts)) and layout not in LINEAR_LAYOUTS:
            yield f"{buffer} holds the matrix in this device's own {layout} layout"
    multiples: dict[Role, int] = {"offset": offset, "stride": stride}
    units = {role: in_units(each, access) for role, each in multiples.items() if role in facts.call.match.roles}
    yield from (f"{code(each.value)} is a multiple of {each.multiple}" for each in demands_of_call(entry, facts, units))
