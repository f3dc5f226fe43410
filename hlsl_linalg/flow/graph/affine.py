"""An integer as a constant plus multiples of other terms, exact modulo the width of its type."""

from functools import lru_cache
from typing import Final

from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import HAS_THREAD_INDEX, Id, Operation, ScalarValue, Term
from hlsl_linalg.spec.types import BOOL, UINT

_MOST_ATOMS: Final = 24
"""A longer sum stands as an atom itself, which keeps the cost linear."""
_LINEAR_OPERATORS: Final = frozenset(("+", "-", "*", "<<", "cast"))


class Affine:
    """Forms share their `atoms`, so none is ever changed."""

    __slots__ = ("atoms", "constant")

    def __init__(self, constant: int, atoms: dict[Term, int]) -> None:
        self.constant = constant
        self.atoms = atoms

    def to_term(self, builder: TermBuilder) -> ScalarValue:
        """As a `uint`."""
        total: ScalarValue = 0
        for atom, factor in self.atoms.items():
            total = builder.binary(
                "+", total, builder.binary("*", builder.cast(atom, atom.type, UINT), UINT.wrap(factor), UINT), UINT
            )
        return builder.binary("+", total, UINT.wrap(self.constant), UINT)

    def times_holding(self, part: "Affine") -> int:
        """The number by which each atom of `part` is multiplied in this form; 0 if there is none."""
        times = 0
        for atom, factor in part.atoms.items():
            own = self.atoms.get(atom, 0)
            times = times or own // factor
            if not own or own != times * factor:
                return 0
        return times


_ZERO: Final = Affine(0, {})


def combine(left: Affine, right: Affine, factor: int, bits: int) -> Affine:
    """`left + right * factor`, with each number taken as a signed one of that width."""
    atoms, added = left.atoms, right.atoms
    if added:
        atoms = atoms.copy()
        for atom in added:
            total = added[atom] * factor + atoms[atom] if atom in atoms else added[atom] * factor
            atoms[atom] = total = total if total.bit_length() < bits else _signed(total, bits)
            if not total:
                del atoms[atom]
    constant = left.constant + right.constant * factor if right.constant else left.constant
    return Affine(constant if constant.bit_length() < bits else _signed(constant, bits), atoms)


def _signed(number: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (number + half) % (1 << bits) - half


@lru_cache(maxsize=1024)
def _number(value: int) -> Affine:
    return Affine(value, {})


class AffineForms:
    def __init__(self, thread_index: Id) -> None:
        self._thread_index = thread_index
        self._known: dict[ScalarValue, Affine] = {}
        self.long_sums: dict[Term, Affine] = {}
        """The forms of the sums that stand as atoms."""

    def of(self, value: ScalarValue) -> Affine:
        form = self._known.get(value)
        if form is None:
            if not isinstance(value, Term):
                return _number(value) if isinstance(value, int) else _ZERO
            form = self.spread(value)
            if form is not None and len(form.atoms) > _MOST_ATOMS:
                self.long_sums[value], form = form, None
            form = self._known[value] = form or Affine(0, {value: 1})
        return form

    def difference(self, left: ScalarValue, right: ScalarValue, bits: int = 32) -> Affine:
        return combine(self.of(left), self.of(right), -1, bits)

    def spread(self, term: Term) -> Affine | None:
        """None if it is no linear operation."""
        if type(term) is not Operation:
            if not isinstance(term, Id) or term.definition is None or term is self._thread_index:
                return None
            return self.of(term.definition) if term.flags & HAS_THREAD_INDEX else None
        operator = term.operator
        if operator not in _LINEAR_OPERATORS or term.type.is_float or term.operand_type.is_float:
            return None
        first, second, bits = term.operands[0], term.operands[-1], term.type.bits
        if operator == "cast":
            is_exact = term.operand_type.bits >= bits or term.operand_type is BOOL
            return combine(_ZERO, self.of(first), 1, bits) if is_exact else None
        left = self._known.get(first) or self.of(first)
        right = _number(second) if type(second) is int else self.of(second)
        if operator == "+" or operator == "-":
            return combine(left, right, 1 if operator == "+" else -1, bits)
        if not right.atoms:
            return combine(_ZERO, left, right.constant if operator == "*" else 1 << (right.constant % bits), bits)
        return combine(_ZERO, right, left.constant, bits) if operator == "*" and not left.atoms else None
