"""An integer as a constant plus multiples of other terms, exact modulo the width of its type."""

from typing import Final

from hlsl_linalg.flow.graph.terms import HAS_THREAD_INDEX, Id, Leaf, Operation, Term
from hlsl_linalg.spec.types import BOOL

_MOST_ATOMS: Final = 24
"""A longer sum stands as an atom itself, which keeps the cost linear."""


class Form:
    __slots__ = ("atoms", "constant")

    def __init__(self, constant: int, atoms: dict[Term, int]) -> None:
        self.constant = constant
        self.atoms = atoms

    def without(self, atom: Term) -> "Form":
        return Form(self.constant, {other: factor for other, factor in self.atoms.items() if other is not atom})

    def times_holding(self, part: "Form") -> int:
        """The number by which each atom of `part` is multiplied in this form; 0 if there is none."""
        times = 0
        for atom, factor in part.atoms.items():
            own = self.atoms.get(atom, 0)
            times = times or own // factor
            if not own or own != times * factor:
                return 0
        return times


_ZERO: Final = Form(0, {})


def combine(left: Form, right: Form, factor: int, bits: int) -> Form:
    """`left + right * factor`, with each number taken as a signed one of that width."""
    atoms, half, modulus = left.atoms.copy(), 1 << (bits - 1), 1 << bits
    for atom, own in right.atoms.items():
        total = (atoms.get(atom, 0) + own * factor + half) % modulus - half
        if total:
            atoms[atom] = total
        else:
            atoms.pop(atom, None)
    return Form((left.constant + right.constant * factor + half) % modulus - half, atoms)


class Forms:
    def __init__(self, thread_index: Id) -> None:
        self._thread_index = thread_index
        self._known: dict[Leaf, Form] = {}

    def of(self, value: Leaf) -> Form:
        form = self._known.get(value)
        if form is None:
            if not isinstance(value, Term):
                return Form(value, {}) if isinstance(value, int) else _ZERO
            form = self.spread(value)
            if form is None or len(form.atoms) > _MOST_ATOMS:
                form = Form(0, {value: 1})
            self._known[value] = form
        return form

    def difference(self, left: Leaf, right: Leaf, bits: int = 32) -> Form:
        return combine(self.of(left), self.of(right), -1, bits)

    def spread(self, term: Term) -> Form | None:
        """None if it is no linear operation."""
        if isinstance(term, Id):
            is_spelled_out = term.definition is not None and term is not self._thread_index
            return self.of(term.definition or 0) if is_spelled_out and term.flags & HAS_THREAD_INDEX else None
        if not isinstance(term, Operation) or term.type.is_float or term.operand_type.is_float:
            return None
        operator, operands, bits = term.operator, term.operands, term.type.bits
        if operator == "+" or operator == "-":
            return combine(self.of(operands[0]), self.of(operands[1]), 1 if operator == "+" else -1, bits)
        if operator == "*" or operator == "<<":
            left, right = self.of(operands[0]), self.of(operands[1])
            if not right.atoms:
                return combine(_ZERO, left, right.constant if operator == "*" else 1 << (right.constant % bits), bits)
            return combine(_ZERO, right, left.constant, bits) if operator == "*" and not left.atoms else None
        if operator == "cast" and (term.operand_type.bits >= bits or term.operand_type is BOOL):
            return combine(_ZERO, self.of(operands[0]), 1, bits)
        return None
