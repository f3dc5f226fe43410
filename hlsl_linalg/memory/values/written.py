"""What a write puts into memory."""

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.facts import Buffer, EntryFacts, MemoryAccess
from hlsl_linalg.flow.graph.terms import Operation, Origin, ScalarValue, Term, leaves_of
from hlsl_linalg.memory.values.axes import Axes, is_call_of


def written_by(analyses: Analyses, axes: Axes, access: MemoryAccess) -> tuple[list[ScalarValue], bool]:
    """The values, and whether they are the same in each element."""
    values = leaves_of(access.call.matrices[0].value if access.call else access.value)
    first = analyses.simplify(values[0])
    is_splat = isinstance(first, Origin) and first.call is not None and first.call.match.name == "Splat"
    makers = axes.makers.get(first, []) if is_splat else []
    if len(makers) == 1:
        return [analyses.simplify(each) for each in leaves_of(makers[0].data)], True
    if not isinstance(first, Term) and len(set(values)) == 1:
        return [first], True
    return [analyses.simplify(each) for each in values], False


def copied_by(facts: EntryFacts, axes: Axes, write: MemoryAccess) -> MemoryAccess | None:
    """The read of a read-only buffer whose bytes a write passes on as they are."""
    simplify = facts.analyses.simplify
    values = [simplify(each) for each in leaves_of(write.call.matrices[0].value if write.call else write.value)]
    for read in facts.accesses:
        if not isinstance(read.memory, Buffer) or read.memory.type.is_writable:
            continue
        if read.call and write.call:
            layouts = {simplify(each.arguments.get("layout", -1)) for each in (read.call, write.call)}
            if axes.makers.get(values[0]) == [read.call] and len(layouts) == 1:
                return read
        elif not read.call and values == [simplify(each) for each in leaves_of(read.value)]:
            return read
    return None


def is_butterfly(analyses: Analyses, values: list[ScalarValue]) -> bool:
    """Whether lanes have swapped with `lane ^ distance` on the way, as in a reduction that leaves its total in all."""
    swaps = [each for each in analyses.sources_of(values) if is_call_of(each, "WaveReadLaneAt")]
    lanes = [analyses.simplify(each.inputs()[1]) for each in swaps]
    return any(isinstance(each, Operation) and each.operator == "^" for each in lanes)


def effect_of(analyses: Analyses, axes: Axes, write: MemoryAccess) -> object:
    """The constant that it puts everywhere, if it does so."""
    first = write.call.matrices[0].value if write.call else leaves_of(write.value)[0]
    if isinstance(first, Term) and not isinstance(first, Origin):
        return None
    values, is_uniform = written_by(analyses, axes, write)
    return values[0] if is_uniform and len(values) == 1 and not isinstance(values[0], Term) else None
