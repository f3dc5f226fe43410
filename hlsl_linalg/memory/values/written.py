"""What a write puts into memory."""

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.facts import MemoryAccess
from hlsl_linalg.flow.graph.terms import Origin, ScalarValue, Term, leaves_of
from hlsl_linalg.memory.values.axes import Axes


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


def effect_of(analyses: Analyses, axes: Axes, access: MemoryAccess) -> object:
    """Two accesses with one effect never conflict: reads, atomics, or writes of one constant. None for other writes."""
    if access.kind != "write":
        return access.kind
    first = access.call.matrices[0].value if access.call else leaves_of(access.value)[0]
    if isinstance(first, Term) and not isinstance(first, Origin):
        return None
    values, is_uniform = written_by(analyses, axes, access)
    return values[0] if is_uniform and len(values) == 1 and not isinstance(values[0], Term) else None
