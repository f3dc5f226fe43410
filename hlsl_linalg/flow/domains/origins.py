"""The domain of sources: which matrices a value can be."""

from functools import reduce
from operator import or_

from hlsl_linalg.flow.domains.fixpoint import Domain
from hlsl_linalg.flow.graph.simplifier import Simplifier
from hlsl_linalg.flow.graph.terms import ExitValue, IndexedSelect, LoopPhi, Origin, ScalarValue, Select, Term


class Origins(Domain[int]):
    """A set of sources is the bits of an integer, as each step of a long chain of branches has a set of its own."""

    def __init__(self, simplifier: Simplifier) -> None:
        Domain.__init__(self, simplifier)
        self._positions: dict[ScalarValue, int] = {}
        self._sources: list[ScalarValue] = []
        self._blanks = 0

    def sources(self, value: ScalarValue) -> list[ScalarValue]:
        return self._members(self.of_raw(value))

    def blanks(self, value: ScalarValue) -> list[ScalarValue]:
        """The sources that are matrices without a value."""
        return self._members(self.of_raw(value) & self._blanks)

    def may_be_blank(self, value: ScalarValue) -> bool:
        return bool(self.of_raw(value) & self._blanks)

    def _members(self, bits: int) -> list[ScalarValue]:
        found = []
        while bits:
            position = bits.bit_length() - 1
            found.append(self._sources[position])
            bits ^= 1 << position
        return found

    def _alone(self, source: ScalarValue) -> int:
        if source not in self._positions:
            self._positions[source] = len(self._sources)
            self._sources.append(source)
        bit = 1 << self._positions[source]
        if isinstance(source, Origin) and source.unassigned is not None:
            self._blanks |= bit
        return bit

    def of_number(self, value: int | float) -> int:
        return self._alone(value)

    def join(self, left: int, right: int) -> int:
        return left | right

    def covers(self, wider: int, narrower: int) -> bool:
        return not narrower & ~wider

    def trail(self, value: ScalarValue) -> set[ScalarValue]:
        """Its sources, and all the terms by way of which they become it."""
        pending, seen = [value], set[ScalarValue]()
        while pending:
            term = self.simplifier.simplify(pending.pop())
            if term not in seen:
                seen.add(term)
                if isinstance(term, (Select, IndexedSelect)):
                    pending += term.inputs()[1:]
                elif isinstance(term, LoopPhi):
                    pending += term.inputs()
                elif isinstance(term, ExitValue):
                    pending.append(term.value)
        return seen

    def transfer(self, term: Term) -> int:
        if isinstance(term, Select):
            return self.of(term.if_true) | self.of(term.if_false)
        if isinstance(term, IndexedSelect):
            return reduce(or_, [self.of(item) for item in term.items])
        return self.of_raw(term.value) if isinstance(term, ExitValue) else self._alone(term)
