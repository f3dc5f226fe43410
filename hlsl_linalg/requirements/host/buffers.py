"""The alignment and the size that an entry point needs of each buffer."""

from collections.abc import Iterator
from dataclasses import field
from functools import cache, partial
from math import lcm
from typing import Final, Literal, NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts, MemoryAccess
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.terms import ScalarValue
from hlsl_linalg.flow.values import UNSPELLED
from hlsl_linalg.ir.layout import size_of
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.requirements.host.demands import alignments
from hlsl_linalg.requirements.host.expansion import Expander, varies
from hlsl_linalg.requirements.host.formulas import Formula
from hlsl_linalg.requirements.host.maxima import Maxima
from hlsl_linalg.requirements.host.names import Names
from hlsl_linalg.requirements.sizes import bias_bytes
from hlsl_linalg.requirements.wording import component
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import LAYOUTS, UINT, Vector, VectorRef

Unit = Literal["bytes", "elements"]

_SIZE_MULTIPLE: Final = 16
_MOST_COMPARED: Final = 32
"""Each end is compared with this many of those before it."""


@struct
class Buffer:
    name: str
    unit: Unit
    alignment: int = 1
    """Of its base address and of the offsets of linalg operations; 1 if it has none, or only biases."""
    sites: list[CallFacts | MemoryAccess] = field(default_factory=list)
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


class _Use(NamedTuple):
    site: CallFacts | MemoryAccess
    handle: ScalarValue
    alignment: int
    ends: list[Formula]
    """One for each layout that it may have."""
    unit: Unit = "bytes"


def buffers_of(facts: EntryFacts, native_16bit: bool) -> list[Buffer]:
    names = Names(facts)
    found: dict[str, tuple[Buffer, list[Formula]]] = {}
    for use in _uses(facts, native_16bit):
        for name in sorted(set(map(names.of, facts.analyses.origins.sources(use.handle)))):
            buffer, ends = found.setdefault(name, (Buffer(name, use.unit), []))
            buffer.alignment = lcm(buffer.alignment, use.alignment)
            buffer.sites.append(use.site)
            ends += use.ends
    for buffer, ends in found.values():
        buffer.set_size(ends, names)
    return [buffer for buffer, _ in found.values()]


def _uses(facts: EntryFacts, native_16bit: bool) -> Iterator[_Use]:
    expander = Expander(facts)
    maxima_on = cache(partial(Maxima, expander))
    for call in facts.calls:
        if (call.bias or call.call.match.access) and facts.analyses.ranges_on(call.path):
            yield from _uses_by_call(call, expander, maxima_on(call.path))
    for access in facts.accesses:
        memory = access.memory
        if access.call is None and not isinstance(memory, Variable) and facts.analyses.ranges_on(access.path):
            end = maxima_on(access.path).of(expander.of(access.start)) + access.size
            if memory.type.family == "raw":
                yield _Use(access, memory.handle, 1, [end])
                continue
            stride = max(size_of(memory.type.element or UINT, native_16bit), 1)
            count = (end + (stride - 1)) // stride
            if memory.type.family == "typed":
                # The bytes of its elements depend on the format of the view.
                yield _Use(access, memory.handle, 1, [count], "elements")
            else:
                yield _Use(access, memory.handle, 1, [count * stride])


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


def _uses_by_call(call: CallFacts, expander: Expander, maxima: Maxima) -> Iterator[_Use]:
    match, access = call.call.match, call.call.match.access
    if call.bias:
        bias = next(each for each in match.parameters if isinstance(each, VectorRef))
        yield _Use(call, call.bias[0], 1, [maxima.of(expander.of(call.bias[1])) + bias_bytes(bias)])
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
    yield _Use(call, call.arguments["memory"], alignments(call, access)[0], ends)
