"""groupshared-size."""

from typing import Final

from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.ir.layout import Layout, layout_of, leaf_count
from hlsl_linalg.ir.tree import DEFAULT_GROUPSHARED_LIMIT, Variable
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.spec.types import Array

RULE: Final = "groupshared-size"
_MOST_NOTES: Final = 6

Members = tuple[int, ...]


def groupshared_sizes(facts: EntryFacts, native_16bit: bool) -> dict[Variable, int]:
    """The bytes that DXC keeps of each variable: it splits structs into their members, and drops the unused ones."""
    used: dict[Variable, set[Members]] = {}
    for access in facts.accesses:
        if isinstance(access.memory, Variable):
            used.setdefault(access.memory, set()).add(access.members)
    return {variable: _kept(layout_of(variable.type, native_16bit), members) for variable, members in used.items()}


def _kept(layout: Layout, used: set[Members]) -> int:
    if isinstance(layout.type, Array) and layout.element:
        return layout.type.length * _kept(layout.element, used)
    if not layout.fields:
        scalar = layout
        while scalar.element:
            scalar = scalar.element
        return scalar.size * leaf_count(layout.type)
    # Bit-fields that share an integer share its offset.
    by_offset = {}
    for index, field in enumerate(layout.fields):
        if inner := {each[1:] for each in used if each[:1] in ((), (index,))}:
            by_offset[field.offset] = _kept(field, inner)
    return sum(by_offset.values())


def check_groupshared_size(reporter: Reporter, facts: EntryFacts) -> None:
    function, limit = facts.entry.function, facts.entry.groupshared_limit
    sizes = groupshared_sizes(facts, reporter.options.native_16bit)
    total = sum(sizes.values())
    if limit is None or total <= limit:
        return
    is_default = limit == DEFAULT_GROUPSHARED_LIMIT
    whose = "a group may use" if is_default else "its `[GroupSharedLimit]` is"
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_NOTES]
    reporter.add(
        RULE,
        "error",
        f"`{function.name}` uses {total:,} bytes of groupshared memory, but {whose} {limit:,}",
        (function.start, function.end),
        cause=function.start,
        notes=[reporter.note(f"`{each.name}` takes {sizes[each]:,} bytes", each.start, each.end) for each in largest],
        help=f"save {total - limit:,} bytes, or ask for more with `[GroupSharedLimit({total})]` where devices have it",
    )
