"""The alignment and the size that linalg operations need of each buffer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import field
from functools import cache, partial
from math import lcm
from typing import Final, NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.affine import Affine, combine
from hlsl_linalg.flow.graph.terms import ScalarValue
from hlsl_linalg.flow.spelling import UNSPELLED
from hlsl_linalg.requirements.host.demands import alignments
from hlsl_linalg.requirements.host.maxima import Maxima, sum_of, varies
from hlsl_linalg.requirements.host.names import Names
from hlsl_linalg.requirements.sizes import bias_bytes
from hlsl_linalg.requirements.wording import component
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import LAYOUTS, Vector, VectorRef

_SIZE_MULTIPLE: Final = 16
_LONGEST_FORMULA: Final = 120
_MOST_FORMULAS: Final = 8


class _End(NamedTuple):
    """How far an access can reach: a number of bytes, plus what the source does not settle."""

    constant: int
    factors: dict[str, int]
    """Of the rest, by the spelling of its terms."""
    text: str = ""
    """The rest as a sum."""
    varies: bool = False

    def is_within(self, other: "_End") -> bool:
        names = self.factors.keys() | other.factors.keys()
        return self.constant <= other.constant and all(self.factors.get(n, 0) <= other.factors.get(n, 0) for n in names)

    @property
    def formula(self) -> str:
        return " + ".join(filter(None, (self.text, str(self.constant or "")))).replace("+ -", "- ")


@struct
class Buffer:
    name: str
    alignment: int = 1
    """Of its base address and of the offsets into it; 1 if it holds only biases, which have no rule."""
    calls: list[CallFacts] = field(default_factory=list)
    _ends: list[_End] = field(default_factory=list)

    @property
    def size_multiple(self) -> int:
        return _SIZE_MULTIPLE if self.alignment > 1 else 1

    @property
    def least_size(self) -> int | None:
        """None if it depends on the dispatch, on run-time values or on the driver."""
        if any(end.factors for end in self._ends):
            return None
        size = self._ends[0].constant
        return size + -size % self.size_multiple

    @property
    def size_formulas(self) -> list[str]:
        """A size that is not known is the greatest of these. Empty if they cannot all be said briefly."""
        formulas = [end.formula for end in self._ends]
        are_brief = all(UNSPELLED not in each and len(each) <= _LONGEST_FORMULA for each in formulas)
        return formulas if self.least_size is None and are_brief and len(formulas) <= _MOST_FORMULAS else []

    @property
    def formulas_vary(self) -> bool:
        """Whether they hold an id or the like, which stands for its greatest value."""
        return bool(self.size_formulas) and any(end.varies for end in self._ends)

    def add(self, call: CallFacts, alignment: int, ends: list[_End]) -> None:
        self.alignment = lcm(self.alignment, alignment)
        self.calls.append(call)
        for end in ends:
            # Once there are too many to tell, further ones make no difference.
            if len(self._ends) <= _MOST_FORMULAS and not any(map(end.is_within, self._ends)):
                self._ends = [*(each for each in self._ends if not each.is_within(end)), end]


def buffers_of(facts: EntryFacts) -> list[Buffer]:
    analyses, names = facts.analyses, Names(facts)
    maxima_on = cache(partial(Maxima, facts))
    found: dict[str, Buffer] = {}
    for call in facts.calls:
        if (call.bias or call.call.match.access) and analyses.ranges_on(call.path):
            for resource, alignment, ends in _Reach(call, maxima_on(call.path), names).accesses():
                for name in sorted(set(map(names.of, analyses.origins.sources(resource)))):
                    found.setdefault(name, Buffer(name)).add(call, alignment, ends)
    return list(found.values())


class _Reach:
    def __init__(self, call: CallFacts, maxima: Maxima, names: Names) -> None:
        self._call = call
        self._maxima = maxima
        self._names = names

    def accesses(self) -> Iterator[tuple[ScalarValue, int, list[_End]]]:
        """The resource, its alignment, and an end for each layout that the access may have."""
        call, form = self._call, self._maxima.form
        match, access = call.call.match, call.call.match.access
        if call.bias:
            bias = next(each for each in match.parameters if isinstance(each, VectorRef))
            yield call.bias[0], 1, [self._end(form(call.bias[1]), bias_bytes(bias))]
        if access is None or access.groupshared:
            return
        offset = form(call.arguments["offset"])
        layout = self._maxima.analyses.simplify(call.arguments.get("layout", -1))
        if access.matrix is None:
            vector = next(each for each in match.parameters if isinstance(each, Vector))
            ends = [self._end(offset, vector.length * access.element_bytes)]
        elif lines := lines_of(access, layout):
            stride = form(call.arguments["stride"])
            ends = [self._end(combine(offset, stride, each.count - 1, 64), each.bytes) for each in lines]
        else:
            matrix, start = access.matrix, self._end(offset, 0)
            name = LAYOUTS[layout] if isinstance(layout, int) and 0 <= layout < len(LAYOUTS) else UNSPELLED
            size = f"sizeof({name} {matrix.rows}x{matrix.columns} {component(matrix.component)})"
            text = f"{start.text} + {size}" if start.text else size
            ends = [start._replace(factors=start.factors | {size: 1}, text=text)]
        yield call.arguments["memory"], alignments(call, access)[0], ends

    def _end(self, start: Affine, size: int) -> _End:
        last = self._maxima.of(start)
        if not last.atoms:
            return _End(last.constant % 2**32 + size, {})
        factors = Counter[str]()
        for atom, factor in last.atoms.items():
            factors[self._names.of(atom)] += factor
        rest = sum_of(self._maxima.analyses, Affine(0, last.atoms))
        return _End(last.constant + size, dict(factors), self._names.of(rest), varies(last))
