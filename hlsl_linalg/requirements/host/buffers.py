"""The alignment and the size that linalg operations need of each buffer."""

from collections.abc import Iterator
from dataclasses import field
from functools import cache, partial
from math import lcm
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.terms import ScalarValue
from hlsl_linalg.flow.spelling import UNSPELLED
from hlsl_linalg.requirements.host.demands import alignments
from hlsl_linalg.requirements.host.expansion import Expander, varies
from hlsl_linalg.requirements.host.formulas import Formula
from hlsl_linalg.requirements.host.maxima import Maxima
from hlsl_linalg.requirements.host.names import Names
from hlsl_linalg.requirements.sizes import bias_bytes
from hlsl_linalg.requirements.wording import component
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import LAYOUTS, Vector, VectorRef

_SIZE_MULTIPLE: Final = 16
_MOST_COMPARED: Final = 32
"""Each end is compared with this many of those before it."""


@struct
class Buffer:
    name: str
    alignment: int = 1
    """Of its base address and of the offsets into it; 1 if it holds only biases, which have no rule."""
    calls: list[CallFacts] = field(default_factory=list)
    least_size: int | None = None
    """None if it depends on the dispatch, on run-time values or on the driver."""
    size_formulas: list[str] = field(default_factory=list)
    """A size that is not known is the greatest of these. Empty if one of them cannot be written down."""
    formulas_vary: bool = False
    """Whether they hold an id or the like."""

    @property
    def size_multiple(self) -> int:
        return _SIZE_MULTIPLE if self.alignment > 1 else 1

    def set_size(self, ends: list[Formula], names: Names) -> None:
        ends = _furthest(ends)
        if len(ends) == 1 and (size := ends[0].number) is not None:
            self.least_size = size % 2**32 + -size % self.size_multiple
            return
        formulas = list(dict.fromkeys(end.tidied().spell(names.of) for end in ends))
        if not any(UNSPELLED in each for each in formulas):
            self.size_formulas, self.formulas_vary = formulas, any(map(varies, ends))


def buffers_of(facts: EntryFacts) -> list[Buffer]:
    analyses, names, expander = facts.analyses, Names(facts), Expander(facts)
    maxima_on = cache(partial(Maxima, expander))
    found: dict[str, tuple[Buffer, list[Formula]]] = {}
    for call in facts.calls:
        if (call.bias or call.call.match.access) and analyses.ranges_on(call.path):
            for resource, alignment, ends in _reach(call, expander, maxima_on(call.path)):
                for name in sorted(set(map(names.of, analyses.origins.sources(resource)))):
                    buffer, known = found.setdefault(name, (Buffer(name), []))
                    buffer.alignment = lcm(buffer.alignment, alignment)
                    buffer.calls.append(call)
                    known += ends
    for buffer, ends in found.values():
        buffer.set_size(ends, names)
    return [buffer for buffer, _ in found.values()]


def _furthest(ends: list[Formula]) -> list[Formula]:
    """Without those that another is sure to cover."""
    constants: dict[Formula, int] = {}
    for end in ends:
        rest = end - end.constant
        constants[rest] = max(end.constant, constants.get(rest, end.constant))
    kept: list[Formula] = []
    for end in [rest + constant for rest, constant in constants.items()]:
        recent = kept[-_MOST_COMPARED:]
        if not any(map(end.is_at_most, recent)):
            kept[-_MOST_COMPARED:] = [*(each for each in recent if not each.is_at_most(end)), end]
    return kept


def _reach(call: CallFacts, expander: Expander, maxima: Maxima) -> Iterator[tuple[ScalarValue, int, list[Formula]]]:
    """The resource, its alignment, and an end for each layout that the access may have."""
    match, access = call.call.match, call.call.match.access
    if call.bias:
        bias = next(each for each in match.parameters if isinstance(each, VectorRef))
        yield call.bias[0], 1, [maxima.of(expander.of(call.bias[1])) + bias_bytes(bias)]
    if access is None or access.groupshared:
        return
    offset = expander.of(call.arguments["offset"])
    layout = expander.facts.analyses.simplify(call.arguments.get("layout", -1))
    if access.matrix is None:
        vector = next(each for each in match.parameters if isinstance(each, Vector))
        ends = [maxima.of(offset) + vector.length * access.element_bytes]
    elif lines := lines_of(access, layout):
        stride = expander.of(call.arguments["stride"])
        ends = [maxima.of(offset + stride * (each.count - 1)) + each.bytes for each in lines]
    else:
        matrix = access.matrix
        name = LAYOUTS[layout] if isinstance(layout, int) and 0 <= layout < len(LAYOUTS) else UNSPELLED
        size = f"sizeof({name} {matrix.rows}x{matrix.columns} {component(matrix.component)})"
        ends = [maxima.of(offset) + Formula.of(size)]
    yield call.arguments["memory"], alignments(call, access)[0], ends
