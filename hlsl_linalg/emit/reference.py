"""The model in words: the API reference, the table of revisions, and the differences between two."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hlsl_linalg.emit.declarations import function_parameter, template_parameter
from hlsl_linalg.emit.layout import lay_out
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.constraints.arrays import ArrayHolds
from hlsl_linalg.spec.model import Operation, Revision
from hlsl_linalg.spec.terms import Apply, spell

_GENERATED = "<!-- Generated from the model by header/generate.py; do not edit. -->"
_SOURCES = {"spec": "the proposal's declaration", "header": "DXC's header", "validator": "the rules for valid DXIL"}


def signature(operation: Operation) -> list[str]:
    """The declaration without `enable_if` and what only serves it."""
    templates = [template_parameter(each) for each in operation.template_parameters if not each.is_echo]
    parameters = ", ".join(map(function_parameter, operation.parameters))
    result, rest = "static " * operation.is_static + spell(operation.result), f"{operation.name}({parameters});"
    lines = [f"template <{', '.join(templates)}>"] * bool(templates)
    lines += [result, rest] if "<" in result else [f"{result} {rest}"]
    return [laid for line in lines for laid in lay_out(line, 0)]


def title(operation: Operation) -> str:
    """A short name that tells an overload from its siblings."""
    kinds = []
    for parameter in operation.parameters:
        if isinstance(parameter.type, Apply):
            is_packed = any(
                isinstance(c, ArrayHolds) and c.accepts == ("uint8_t4_packed",) for c in operation.constraints
            )
            kinds.append("packed " * is_packed + parameter.type.template)
        elif parameter.role == "memory":
            kinds.append(str(parameter.type))
    owner = {"wide": "Matrix::", "thread": "Thread Matrix::", None: ""}[operation.owner]
    return f"{owner}{operation.name}({', '.join(kinds)})"


def _dxil(revision: Revision, operation: Operation) -> str:
    if operation.lowering is None:
        return "It needs no DXIL."
    dxil = revision.dxil_operations[operation.lowering.operation]
    text = f"DXIL: `dx.op.linAlg{dxil.name}({', '.join([str(revision.opcode_base + dxil.index), *dxil.operands])})`"
    converts = any(parameter.role == "bias" for parameter in operation.parameters)
    return text + ", after a `Convert` of a bias of another component" * converts + "."


def _table(rows: Sequence[Sequence[object]]) -> list[str]:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return [lines[0], "|---" * len(rows[0]) + "|", *lines[1:], ""]


def api_reference(revision: Revision) -> str:
    components = [
        (c.name, c.code, c.bits, f"`{c.scalar}`" if c.scalar else f"{32 // c.bits} in a `uint`")
        for c in revision.components
    ]
    lines = [
        _GENERATED,
        "# API reference",
        "",
        f"`dx::linalg` in revision {revision.name}. [Revisions](revisions.md) lists what differs in the others;",
        "`hlsl-linalg spec --api REVISION --format markdown` prints this page for any of them.",
        "",
        "## Components",
        "",
        *_table([("`ComponentType`", "DXIL code", "bits", "element type"), *components]),
        "Without `-enable-16bit-types` the 16-bit components have no element type, and `half` has no component.",
        "*Arithmetic* types are the element types above: not `bool`, enumerations, `min16*` or the packed types.",
        "",
        "## Types",
        "",
        "`Matrix<CT, M, N, Use, Scope>` has M rows and N columns. Its K is N for use A and M for use B; an accumulator",
        "has none. Wave and ThreadGroup matrices work in compute shaders only.",
        "",
        *_table([("scope", "least K", "greatest K"), *((scope, *k) for scope, k in revision.k_limits.items())]),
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
        clauses.append(f"{each.describe()} ({sources}{'' if each.is_checked else ', which lags: not checked'})")
    clauses += operation.access.describe() if operation.access else []
    bullets = [*(f"- {clause}" for clause in clauses), ""] if clauses else []
    return [
        "```hlsl",
        *signature(operation),
        "```",
        "",
        f"{operation.summary} {_dxil(revision, operation)}",
        "",
        *bullets,
    ]


class Difference(NamedTuple):
    subjects: list[str]
    aspect: str
    values: tuple[str, ...]
    """One for each revision: what it has that not all have."""


def _facts(revision: Revision) -> Iterator[tuple[str, str, str, list[str]]]:
    """A key that holds across revisions, a subject, an aspect of it, and clauses."""
    yield "", "the API", "components", [component.name for component in revision.components]
    yield "", "the API", "helper templates", [f"`{name}`" for name in revision.traits]
    yield (
        "",
        "the API",
        "K",
        [f"{least} to {most} at {scope} scope" for scope, (least, most) in revision.k_limits.items()],
    )
    yield "", "DXIL", "container", ["usage records in SFI0, PSV0 and RDAT"] * revision.writes_usage_records
    yield "", "DXIL", "opcodes", [f"{revision.opcode_base} + index"]
    for dxil in revision.dxil_operations.values():
        yield dxil.name, f"`{dxil.name}`", "DXIL operands", [", ".join(dxil.operands)]
    for operation in revision.operations:
        deduced = operation.deduced_names()
        written = [p for p in operation.template_parameters if p.default is not None and not p.is_echo]
        lowering = operation.lowering
        names = revision.dxil_operations[lowering.operation].operands if lowering else {}
        operands = {name: lowering.operands[name] for name in names} if lowering else {}
        aspects = {
            "overload": ["present"],
            "optional template arguments": [f"`{template_parameter(p)}`" for p in written],
            "optional arguments": [f"`{function_parameter(p)}`" for p in operation.parameters if p.default is not None],
            "argument order": [", ".join(p.name for p in operation.parameters if p.default is None)],
            "order of deduced template arguments": [
                ", ".join(p.name for p in operation.template_parameters if p.name in deduced)
            ],
            "attributes": ["`[[nodiscard]]`"] * operation.nodiscard,
            "rules": operation.rules(),
            "sends": [f"`{spell(term)}` as `{name}`" for name, term in operands.items() if term != "Align"],
        }
        for aspect, clauses in aspects.items():
            yield operation.key, f"`{title(operation)}`", aspect, clauses


def differences(revisions: Sequence[Revision]) -> list[Difference]:
    """Subjects that differ in the same way share a row."""
    subjects: dict[tuple[str, str], str] = {}
    facts: list[dict[tuple[str, str], list[str]]] = [{} for _ in revisions]
    for own, revision in zip(facts, revisions, strict=True):
        for key, subject, aspect, clauses in _facts(revision):
            subjects.setdefault((key, aspect), subject)
            own[key, aspect] = clauses
    rows: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (key, aspect), subject in subjects.items():
        held = [own.get((key, aspect)) for own in facts]
        present = [set(clauses) for clauses in held if clauses is not None]
        common = set() if aspect == "overload" and None in held else set.intersection(*present)
        if any(clauses - common for clauses in present):
            values = ("absent" if c is None else "; ".join(x for x in c if x not in common) or "-" for c in held)
            rows.setdefault((aspect, tuple(values)), []).append(subject)
    return [Difference(list(dict.fromkeys(names)), aspect, values) for (aspect, values), names in rows.items()]


def difference_lines(old: Revision, new: Revision) -> list[str]:
    width = max(len(old.name), len(new.name))
    lines = []
    for row in differences([old, new]):
        lines.append(f"{', '.join(row.subjects)}: {row.aspect}")
        lines += [f"  {each.name:{width}}  {value}" for each, value in zip((old, new), row.values, strict=True)]
        lines.append("")
    return [line.replace("`", "") for line in lines[:-1]] or ["No differences."]


def revisions_page(revisions: Sequence[Revision]) -> str:
    rows = [("<br>".join(row.subjects), row.aspect, *row.values) for row in differences(revisions)]
    lines = [
        _GENERATED,
        "# Revisions",
        "",
        "`--api` chooses one of these. [Headers and migration](headers.md) tells how to move between them.",
        "",
        *_table([("`--api`", "what it is"), *((f"`{each.name}`", each.summary) for each in revisions)]),
        "## What differs",
        "",
        "A cell holds what its revision has and some other lacks. `hlsl-linalg spec --diff A B` lists this for two.",
        "",
        *_table([("where", "what", *(each.name for each in revisions)), *rows]),
    ]
    return "\n".join(lines)
