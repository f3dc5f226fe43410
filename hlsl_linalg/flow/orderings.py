"""What the comparisons that a path has made say of the next one. No sum is taken to wrap around."""

from typing import Final

from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.terms import Operation, ScalarValue

_FAR: Final = 1 << 31


class Orderings:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._bounds: dict[object, tuple[int, int]] = {}
        """Of each sum of atoms that has been compared."""

    def outcome(self, condition: ScalarValue) -> bool | None:
        """None if it can go either way."""
        truth, parts = self._ranges.of(condition), [self.outcome(part) for part in self._parts(condition)]
        if not truth.step:
            return bool(truth.low)
        if isinstance(condition, Operation) and condition.operator == "!":
            opposite = self.outcome(condition.operands[0])
            return None if opposite is None else not opposite
        if False in parts or (parts and None not in parts):
            return all(parts)
        found = self._place(condition)
        if found is None:
            return None
        key, least, most = found
        low, high = self._bounds.get(key, (-_FAR, _FAR)) if key else (0, 0)
        return True if least <= low and high <= most else False if high < least or most < low else None

    def note(self, condition: ScalarValue, holds: bool) -> None:
        undecided = [part for part in self._parts(condition) if not self.outcome(part)]
        for part in undecided if holds or len(undecided) == 1 else ():
            self.note(part, holds)
        found = self._place(condition)
        if found is not None:
            key, least, most = found
            low, high = self._bounds.get(key, (-_FAR, _FAR))
            if holds:
                self._bounds[key] = max(low, least), min(high, most)
            else:
                self._bounds[key] = (
                    most + 1 if least <= low <= most else low,
                    least - 1 if least <= high <= most else high,
                )

    def _parts(self, condition: ScalarValue) -> list[ScalarValue]:
        """`x < min(a, b)` says `x < a` and `x < b`."""
        if not isinstance(condition, Operation) or condition.operator != "<" or condition.operand_type.is_float:
            return []
        (left, right), builder = condition.operands, self._ranges.simplifier.builder
        bounds = right.operands if isinstance(right, Operation) and right.operator == "min" else ()
        return [builder.binary("<", left, bound, condition.operand_type) for bound in bounds]

    def _place(self, condition: ScalarValue) -> tuple[object, int, int] | None:
        """The sum that a comparison is about, if any, and the values of it for which the comparison holds."""
        if not isinstance(condition, Operation) or condition.operator not in ("<", "=="):
            return None
        (left, right), type = condition.operands, condition.operand_type
        if type.is_float or any(isinstance(side, int) and abs(side) >= _FAR for side in (left, right)):
            return None
        gap = self._ranges.simplifier.forms.difference(left, right, type.bits)
        least, most = (-_FAR, -gap.constant - 1) if condition.operator == "<" else (-gap.constant, -gap.constant)
        if not gap.atoms:
            return None, least, most
        sign = 1 if gap.atoms[min(gap.atoms, key=id)] > 0 else -1
        key = type, frozenset([(atom, factor * sign) for atom, factor in gap.atoms.items()])
        return (key, least, most) if sign > 0 else (key, -most, -least)
