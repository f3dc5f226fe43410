"""Which leaves a condition has, and which conditions share none."""

from hlsl_linalg.flow.graph.terms import Id, ScalarValue, Symbol, Term
from hlsl_linalg.ir.arithmetic import Number

Model = dict[Term, Number]


class Leaves:
    """A set of leaves is the bits of an integer, as each step of a long sum has a set of its own."""

    def __init__(self) -> None:
        self._sets: dict[ScalarValue, int] = {}
        self._leaves: list[Term] = []

    def bits(self, value: ScalarValue) -> int:
        found = self._sets.get(value)
        if found is None:
            found = 0
            if isinstance(value, (Id, Symbol)):
                found = 1 << len(self._leaves)
                self._leaves.append(value)
            elif isinstance(value, Term):
                for each in value.inputs():
                    found |= self.bits(each)
            self._sets[value] = found
        return found

    def of(self, values: list[Term] | list[ScalarValue]) -> list[Term]:
        bits, found = 0, []
        for value in values:
            bits |= self.bits(value)
        while bits:
            found.append(self._leaves[bits.bit_length() - 1])
            bits ^= 1 << (bits.bit_length() - 1)
        return found[::-1]

    def independent(self, parts: list[Term]) -> list[list[Term]]:
        """Groups of conditions that share no leaf with each other, each in its original order."""
        groups: list[int] = []
        everything = 0
        for part in parts:
            bits = self.bits(part)
            at = len(groups)
            overlap = bits & everything
            while overlap:
                at -= 1
                if groups[at] & overlap:
                    overlap &= ~groups[at]
                    bits |= groups.pop(at)
            groups.append(bits)
            everything |= bits
        owners = {leaf: group for group in groups for leaf in _positions(group)}
        found: dict[int, list[Term]] = {}
        for part in parts:
            found.setdefault(owners.get(self.bits(part).bit_length(), 0), []).append(part)
        return list(found.values())


def _positions(bits: int) -> list[int]:
    found = []
    while bits:
        found.append(bits.bit_length())
        bits ^= 1 << (found[-1] - 1)
    return found
