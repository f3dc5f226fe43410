"""Cuts the values of a leaf down to those that some conditions can tell apart."""

from collections.abc import Sequence
from itertools import pairwise

from hlsl_linalg.flow.domains.intervals import Range, between
from hlsl_linalg.flow.graph.terms import Operation, ScalarValue, Select, Symbol, Term
from hlsl_linalg.ir.arithmetic import Number, convert
from hlsl_linalg.prove.solving.narrowing import Box, count, members, simplest, without_negatives


class Representatives:
    def __init__(self, parts: list[Term], box: Box) -> None:
        demanded = _demanded_bits(parts)
        self.terms = len(demanded)
        self.box = {leaf: _one_period(values, demanded.get(leaf, 0)) for leaf, values in box.items()}
        self.is_exact = True
        """False if there is arithmetic on a floating-point unknown."""
        cuts: dict[Term, set[Number]] = {leaf: set() for leaf in box}
        computed: set[ScalarValue] = set()
        float_constants: set[Number] = set()
        for term in demanded:
            inputs = () if isinstance(term, Symbol) else term.inputs()
            numbers = [each for each in inputs if not isinstance(each, Term)]
            if isinstance(term, Operation) and term.operand_type.is_float:
                float_constants.update(numbers)
            if isinstance(term, Operation) and term.operator in ("<", "==") and numbers:
                for leaf in cuts.keys() & inputs:
                    cuts[leaf].update(numbers)
            else:
                computed.update(inputs)
        self.values: dict[Term, Sequence[Number]] = {}
        """The simplest first."""
        for leaf, values in self.box.items():
            if leaf.type.is_float:
                self.is_exact &= leaf not in computed
                self.values[leaf] = _between_floats(leaf, float_constants if leaf in computed else cuts[leaf])
            elif leaf not in computed and count(values) > 2 * len(cuts[leaf]) + 2:
                self.values[leaf] = _between_integers(values, cuts[leaf])
            else:
                self.values[leaf] = members(values)


def _one_period(values: Range, bits: int) -> Range:
    """As many of its members as can differ in their low bits."""
    period = max((1 << bits) // (values.step & -values.step or 1), 1)
    start = without_negatives(values)
    if count(start) < period or start.low < 0:
        return values
    return Range(start.low, start.low + (period - 1) * start.step, start.step)


def _between_integers(values: Range, cuts: set[Number]) -> list[int]:
    """The constants that a leaf is compared with cut its values into pieces. One of each stands for all."""
    found = {simplest(values)}
    for cut in map(int, cuts):
        below = between(values.low, min(cut - 1, values.high), values.step, values.low)
        above = between(max(cut + 1, values.low), values.high, values.step, values.low)
        found.update([cut] if cut in values else [], [below.high] if below else [], [above.low] if above else [])
    return sorted(found, key=abs)


def _between_floats(leaf: Term, constants: set[Number]) -> list[Number]:
    cuts = sorted({0.0, *constants})
    points = [*cuts, *[(low + high) / 2 for low, high in pairwise(cuts)], cuts[-1] * 2 + 1, cuts[0] * 2 - 1]
    return sorted({convert(point, leaf.type) for point in points}, key=abs)


def _demanded_bits(parts: list[Term]) -> dict[Term, int]:
    """How many of the low bits of each term the conditions depend on: `x * 32 % 128` needs two of `x`."""
    demanded: dict[Term, int] = {}
    pending: list[tuple[ScalarValue, int]] = [(part, part.type.bits) for part in parts]
    while pending:
        term, bits = pending.pop()
        if isinstance(term, Term) and min(bits, term.type.bits) > demanded.get(term, -1):
            bits = demanded[term] = min(bits, term.type.bits)
            if not isinstance(term, Symbol):
                pending += zip(term.inputs(), _demands(term, bits), strict=False)
    return demanded


def _demands(term: Term, bits: int) -> list[int]:
    whole = [64] * len(term.inputs())
    if isinstance(term, Select):
        return [64, bits, bits]
    if not isinstance(term, Operation) or term.operand_type.is_float or term.type.is_float:
        return whole
    operator, right = term.operator, term.operands[-1]
    if isinstance(right, int) and right > 0:
        zeros, is_power = (right & -right).bit_length() - 1, right.bit_count() == 1 and not term.type.is_signed
        shift = right % term.type.bits
        if operator in ("*", "<<"):
            return [max(bits - (zeros if operator == "*" else shift), 0)]
        if operator == "&" or (operator == "%" and is_power):
            return [min(bits, right.bit_length() if operator == "&" else zeros)]
        if operator == ">>" or (operator == "/" and is_power):
            return [bits + (shift if operator == ">>" else zeros)]
    return [bits, bits] if operator in ("+", "-", "*", "&", "|", "^", "cast") else whole
