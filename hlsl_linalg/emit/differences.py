"""What differs between revisions: as a page of the manual, and as lines for the terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hlsl_linalg.emit.declarations import function_parameter, template_parameter
from hlsl_linalg.emit.reference import GENERATED, table
from hlsl_linalg.spec.constraints.arrays import ArrayHolds
from hlsl_linalg.spec.model import Operation, Revision
from hlsl_linalg.spec.terms import Apply, spell


class _Row(NamedTuple):
    subjects: list[str]
    aspect: str
    values: tuple[str, ...]
    """One for each revision: what it has that not all have."""


def _title(operation: Operation) -> str:
    """A short name that tells an overload from its siblings."""
    is_packed = any(isinstance(c, ArrayHolds) and c.accepts == ("uint8_t4_packed",) for c in operation.constraints)
    kinds = []
    for parameter in operation.parameters:
        if isinstance(parameter.type, Apply):
            kinds.append("packed " * is_packed + parameter.type.template)
        elif parameter.role == "memory":
            kinds.append(str(parameter.type))
    owner = {"wide": "Matrix::", "thread": "Thread Matrix::", None: ""}[operation.owner]
    return f"{owner}{operation.name}({', '.join(kinds)})"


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
            yield operation.key, f"`{_title(operation)}`", aspect, clauses


def _rows(revisions: Sequence[Revision]) -> list[_Row]:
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
    return [_Row(list(dict.fromkeys(names)), aspect, values) for (aspect, values), names in rows.items()]


def difference_lines(old: Revision, new: Revision) -> list[str]:
    width = max(len(old.name), len(new.name))
    lines = []
    for row in _rows([old, new]):
        lines.append(f"{', '.join(row.subjects)}: {row.aspect}")
        lines += [f"  {each.name:{width}}  {value}" for each, value in zip((old, new), row.values, strict=True)]
        lines.append("")
    return [line.replace("`", "") for line in lines[:-1]] or ["No differences."]


def revisions_page(revisions: Sequence[Revision]) -> str:
    rows = [("<br>".join(row.subjects), row.aspect, *row.values) for row in _rows(revisions)]
    lines = [
        GENERATED,
        "# Revisions",
        "",
        "`--api` chooses one of these. [Migration](migration.md) tells how to move between them.",
        "",
        *table([("`--api`", "what it is"), *((f"`{each.name}`", each.summary) for each in revisions)]),
        "## What differs",
        "",
        "A cell holds what its revision has and some other lacks. `hlsl-linalg spec --diff A B` lists this for two.",
        "",
        *table([("where", "what", *(each.name for each in revisions)), *rows]),
    ]
    return "\n".join(lines)
