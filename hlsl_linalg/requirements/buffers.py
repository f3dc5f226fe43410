"""The alignment and the size that linalg operations need of each buffer."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import lcm
from typing import Final, NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.forms import Form, combine
from hlsl_linalg.flow.spelling import UNSPELLED
from hlsl_linalg.flow.terms import Leaf
from hlsl_linalg.requirements.demands import alignments
from hlsl_linalg.requirements.maxima import Maxima, sum_of
from hlsl_linalg.requirements.names import Names
from hlsl_linalg.requirements.sizes import bias_bytes
from hlsl_linalg.requirements.wording import component
from hlsl_linalg.spec.types import LAYOUTS, Vector, VectorRef

_SIZE_MULTIPLE: Final = 16
_LONGEST_FORMULA: Final = 120
_MOST_FORMULAS: Final = 8


class _End(NamedTuple):
    """How far an access can reach: a number of bytes, plus what the source does not settle."""

    constant: int
    open: str = ""


@dataclass(slots=True)
class Buffer:
    name: str
    alignment: int = 1
    """Of its base address and of the offsets into it; 1 if it holds only biases, which have no rule."""
    calls: list[CallFacts] = field(default_factory=list)
    _ends: dict[str, int] = field(default_factory=dict)

    @property
    def size_multiple(self) -> int:
        return _SIZE_MULTIPLE if self.alignment > 1 else 1

    @property
    def least_size(self) -> int | None:
        """None if it depends on the dispatch, on run-time values or on the driver."""
        return self._ends[""] + -self._ends[""] % self.size_multiple if list(self._ends) == [""] else None

    @property
    def size_formulas(self) -> list[str]:
        """A size that is not known is the greatest of these. Empty if they cannot all be said briefly."""
        passed = max((constant for text, constant in self._ends.items() if text and "-" not in text), default=0)
        formulas = [
            " + ".join(filter(None, (text, str(constant or "")))).replace("+ -", "- ")
            for text, constant in self._ends.items()
            if text or constant > passed
        ]
        are_brief = all(UNSPELLED not in each and len(each) <= _LONGEST_FORMULA for each in formulas)
        return formulas if self.least_size is None and are_brief and len(formulas) <= _MOST_FORMULAS else []

    def add(self, call: CallFacts, alignment: int, ends: list[_End]) -> None:
        self.alignment = lcm(self.alignment, alignment)
        self.calls.append(call)
        for constant, text in ends:
            self._ends[text] = max(constant, self._ends.get(text, constant))


def buffers_of(facts: EntryFacts) -> list[Buffer]:
    knowledge, names = facts.knowledge, Names(facts)
    found: dict[str, Buffer] = {}
    for call in facts.calls:
        if ranges := knowledge.ranges_on(call.path):
            for resource, alignment, ends in _Reach(call, Maxima(facts, ranges), names).accesses():
                for name in sorted(set(map(names.of, knowledge.origins.of_raw(resource)))):
                    found.setdefault(name, Buffer(name)).add(call, alignment, ends)
    return list(found.values())


class _Reach:
    def __init__(self, call: CallFacts, maxima: Maxima, names: Names) -> None:
        self._call = call
        self._maxima = maxima
        self._names = names

    def accesses(self) -> Iterator[tuple[Leaf, int, list[_End]]]:
        """The resource, its alignment, and an end for each layout that the access may have."""
        call, form = self._call, self._maxima.form
        match, access = call.call.match, call.call.match.access
        if call.bias:
            bias = next(each for each in match.parameters if isinstance(each, VectorRef))
            yield call.bias[0], 1, [self._end(form(call.bias[1]), bias_bytes(bias))]
        if access is None or access.groupshared:
            return
        offset = form(call.arguments["offset"])
        layout = self._maxima.knowledge.simplify(call.arguments.get("layout", -1))
        if access.matrix is None:
            vector = next(each for each in match.parameters if isinstance(each, Vector))
            ends = [self._end(offset, vector.length * access.element_bytes)]
        elif lines := lines_of(access, layout):
            stride = form(call.arguments["stride"])
            ends = [self._end(combine(offset, stride, each.count - 1, 64), each.bytes) for each in lines]
        else:
            matrix, (constant, text) = access.matrix, self._end(offset, 0)
            name = LAYOUTS[layout] if isinstance(layout, int) and 0 <= layout < len(LAYOUTS) else UNSPELLED
            size = f"sizeof({name} {matrix.rows}x{matrix.columns} {component(matrix.component)})"
            ends = [_End(constant, f"{text} + {size}" if text else size)]
        yield call.arguments["memory"], alignments(call, access)[0], ends

    def _end(self, start: Form, size: int) -> _End:
        last = self._maxima.of(start)
        if not last.atoms:
            return _End(last.constant % 2**32 + size)
        return _End(last.constant + size, self._names.of(sum_of(self._maxima.knowledge, Form(0, last.atoms))))
