"""A revision in words: the API reference."""

from collections.abc import Sequence

from hlsl_linalg.emit.declarations import function_parameter, template_parameter
from hlsl_linalg.emit.line_breaks import lay_out
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.model import Operation, Revision
from hlsl_linalg.spec.terms import spell

GENERATED = "<!-- Generated from the model by header/generate.py; do not edit. -->"
_SOURCES = {"spec": "the proposal's declaration", "header": "DXC's header", "validator": "the rules for valid DXIL"}


def _signature(operation: Operation) -> list[str]:
    """The declaration without `enable_if` and what only serves it."""
    templates = [template_parameter(each) for each in operation.template_parameters if not each.is_echo]
    parameters = ", ".join(map(function_parameter, operation.parameters))
    result, rest = "static " * operation.is_static + spell(operation.result), f"{operation.name}({parameters});"
    lines = [f"template <{', '.join(templates)}>"] * bool(templates)
    lines += [result, rest] if "<" in result else [f"{result} {rest}"]
    return [laid for line in lines for laid in lay_out(line, 0)]


def _dxil(revision: Revision, operation: Operation) -> str:
    if operation.lowering is None:
        return "It needs no DXIL."
    dxil = revision.dxil_operations[operation.lowering.operation]
    text = f"DXIL: `dx.op.linAlg{dxil.name}({', '.join([str(revision.opcode_base + dxil.index), *dxil.operands])})`"
    converts = any(parameter.role == "bias" for parameter in operation.parameters)
    return text + ", after a `Convert` of a bias of another component" * converts + "."


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return [lines[0], "|---" * len(rows[0]) + "|", *lines[1:], ""]


def api_reference(revision: Revision) -> str:
    components = [
        (c.name, c.code, c.bits, f"`{c.scalar}`" if c.scalar else f"{32 // c.bits} in a `uint`")
        for c in revision.components
    ]
    lines = [
        GENERATED,
        "# API reference",
        "",
        f"`dx::linalg` in revision {revision.name}. [Revisions](revisions.md) lists what differs in the others;",
        "`hlsl-linalg spec --api REVISION --format markdown` prints this page for any of them.",
        "",
        "## Components",
        "",
        *table([("`ComponentType`", "DXIL code", "bits", "element type"), *components]),
        "Without `-enable-16bit-types` the 16-bit components have no element type, and `half` has no component.",
        "*Arithmetic* types are the element types above: not `bool`, enumerations, `min16*` or the packed types.",
        "",
        "## Types",
        "",
        "`Matrix<CT, M, N, Use, Scope>` has M rows and N columns. Its K is N for use A and M for use B; an accumulator",
        "has none. Wave and ThreadGroup matrices work in compute shaders only.",
        "",
        *table([("scope", "least K", "greatest K"), *((scope, *k) for scope, k in revision.k_limits.items())]),
        "`VectorRef<CT, N>` names N components in a buffer, by `Buf` and `Offset`. `InterpretedVector<T, N, CT>` holds",
        f"`Size` components in its vector `Data`. Vectors have 1 to {revision.max_vector_length} elements.",
        "",
    ]
    sections = {
        "wide": "Members of Wave and ThreadGroup matrices",
        "thread": "Members of Thread matrices",
        None: "Functions",
    }
    for owner, heading in sections.items():
        lines += [f"## {heading}", ""]
        operations = [operation for operation in revision.operations if operation.owner == owner]
        for name in dict.fromkeys(operation.name for operation in operations):
            lines += [f"### {name}", ""]
            lines += [line for each in operations if each.name == name for line in _entry(revision, each)]
    return "\n".join(lines)


def _entry(revision: Revision, operation: Operation) -> list[str]:
    clauses = []
    for each in operation.constraints:
        sources = either((_SOURCES[source] for source in each.imposed_by), "and")
        clauses.append(f"{each.describe()} ({sources})")
    clauses += operation.access.describe() if operation.access else []
    bullets = [*(f"- {clause}" for clause in clauses), ""] if clauses else []
    return [
        "```hlsl",
        *_signature(operation),
        "```",
        "",
        f"{operation.summary} {_dxil(revision, operation)}",
        "",
        *bullets,
    ]
