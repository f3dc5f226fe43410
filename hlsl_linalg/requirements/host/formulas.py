"""Formulas for the host: polynomials over the shader's run-time values, in whole numbers that never wrap."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from math import gcd
from typing import Final, NamedTuple

from hlsl_linalg.flow.graph.terms import Term


class Application(NamedTuple):
    """`min`, `max`, `%` or `/`, which rounds down."""

    operator: str
    left: Formula
    right: Formula


Atom = Term | Application | str
"""A string names a value that only the host knows."""
Monomial = frozenset[tuple[Atom, int]]
"""Atoms with their powers."""

ONE: Final[Monomial] = frozenset()
_MOST_CASES: Final = 64
"""That one comparison may split into."""


class Formula:
    """Immutable. Monomials and atoms keep the order in which they first came, so that the text is stable."""

    __slots__ = ("_key", "atoms", "size", "terms")

    def __init__(self, terms: dict[Monomial, int], atoms: Iterable[Atom] = ()) -> None:
        self.terms = {monomial: factor for monomial, factor in terms.items() if factor}
        written = [atom for monomial in self.terms for atom, _ in monomial]
        present = set(written)
        self.atoms = tuple(atom for atom in dict.fromkeys(atoms) if atom in present)
        self.size: int = sum(
            each.left.size + each.right.size if isinstance(each, Application) else 1 for each in written
        )
        """How many names its text has."""
        self._key = frozenset(self.terms.items())

    @classmethod
    def of(cls, value: Atom | int) -> Formula:
        return cls({ONE: value}) if isinstance(value, int) else cls({alone(value): 1}, [value])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __add__(self, other: Formula | int) -> Formula:
        other, terms = _formula(other), self.terms.copy()
        for monomial, factor in other.terms.items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return Formula(terms, self.atoms + other.atoms)

    def __sub__(self, other: Formula | int) -> Formula:
        return self + other * -1

    def __mul__(self, other: Formula | int) -> Formula:
        other, terms = _formula(other), dict[Monomial, int]()
        for left, factor in self.terms.items():
            for right, times in other.terms.items():
                powers = dict(left)
                for atom, power in right:
                    powers[atom] = powers.get(atom, 0) + power
                product = frozenset(powers.items())
                terms[product] = terms.get(product, 0) + factor * times
        return Formula(terms, self.atoms + other.atoms)

    def __floordiv__(self, other: Formula | int) -> Formula:
        other = _formula(other)
        divisor = other.number
        if divisor is None or divisor <= 0:
            return self if self.number == 0 else Formula.of(Application("/", self, other))
        whole = self.where(lambda monomial: bool(monomial) and self.terms[monomial] % divisor == 0)
        rest, quotient = self - whole, Formula({m: n // divisor for m, n in whole.terms.items()}, self.atoms)
        if rest.number is not None:
            return quotient + rest.number // divisor
        return quotient + Formula.of(Application("/", rest, other))

    @property
    def constant(self) -> int:
        return self.terms.get(ONE, 0)

    @property
    def number(self) -> int | None:
        return None if self.atoms else self.constant

    @property
    def content(self) -> int:
        """The greatest number that divides every factor."""
        return gcd(*self.terms.values())

    def where(self, keeps: Callable[[Monomial], bool]) -> Formula:
        return Formula({monomial: factor for monomial, factor in self.terms.items() if keeps(monomial)}, self.atoms)

    def factors(self, monomial: Monomial) -> list[Atom]:
        """The atoms of one of its monomials in order, each as often as its power says."""
        powers = dict(monomial)
        return [atom for atom in self.atoms for _ in range(powers.get(atom, 0))]

    def cofactor(self, part: Monomial) -> Formula:
        """What `part` is multiplied by."""
        return Formula({each - part: factor for each, factor in self.terms.items() if part <= each}, self.atoms)

    def leaves(self) -> set[Term]:
        found: set[Term] = set()
        for atom in self.atoms:
            if isinstance(atom, Application):
                found |= atom.left.leaves() | atom.right.leaves()
            elif isinstance(atom, Term):
                found.add(atom)
        return found

    def is_at_most(self, other: Formula) -> bool:
        """Certainly, given that no run-time value is negative."""
        return _is_natural(other - self, _MOST_CASES)

    def tidied(self) -> Formula:
        """The same, with `min(a, b) * 4 + 4` as `min(a + 1, b + 1) * 4`."""
        for atom in self.atoms:
            cofactor = self.cofactor(alone(atom))
            if isinstance(atom, Application) and atom.operator == "min" and len(cofactor.terms) == 1:
                [(monomial, factor)] = cofactor.terms.items()
                shift, remainder = divmod(self.terms.get(monomial, 0), factor)
                if abs(shift) == 1 and not remainder:
                    shifted = Formula.of(Application("min", atom.left + shift, atom.right + shift))
                    return (cofactor * (shifted - Formula.of(atom) - shift) + self).tidied()
        return self

    def spell(self, name: Callable[[Term], str]) -> str:
        text = ""
        for monomial, factor in sorted(self.terms.items(), key=lambda term: (not term[0], term[1] < 0, -len(term[0]))):
            atoms = self.factors(monomial)
            is_alone = len(atoms) == 1 and factor == 1
            factors = [_spell(atom, name, is_alone) for atom in atoms]
            if abs(factor) != 1 or not factors:
                factors.append(str(abs(factor)))
            text += f" {'-' if factor < 0 else '+'} {' * '.join(factors)}"
        return "0" if not text else text[3:] if text[1] == "+" else f"-{text[3:]}"


def alone(atom: Atom) -> Monomial:
    return frozenset([(atom, 1)])


def _is_natural(formula: Formula, cases: int) -> bool:
    """Gets rid of one application after another, each for what bounds it on the safe side."""
    atom = next((each for each in formula.atoms if isinstance(each, Application)), None)
    if atom is None:
        return all(factor > 0 for factor in formula.terms.values())
    cofactor = formula.cofactor(alone(atom))
    rest = formula - cofactor * Formula.of(atom)
    if not cases or atom in rest.atoms:
        return False
    is_added = _is_natural(cofactor, cases // 2)
    if not is_added and not _is_natural(cofactor * -1, cases // 2):
        return False
    if atom.operator in ("min", "max"):
        sides = (_is_natural(rest + cofactor * side, cases // 2) for side in (atom.left, atom.right))
        return all(sides) if is_added == (atom.operator == "min") else any(sides)
    if is_added and _is_natural(atom.left, cases // 2) and _is_natural(rest, cases // 2):
        return True
    if atom.operator == "%":
        return not is_added and _is_natural(rest + cofactor * (atom.right - 1), cases // 2)
    divisor = atom.right.number
    if divisor is None:
        return False
    return _is_natural(rest * divisor + cofactor * (atom.left - (divisor - 1) * is_added), cases // 2)


def least_of(left: Formula, right: Formula) -> Formula:
    for atom in right.atoms:
        factor = right.terms.get(alone(atom), 0)
        if isinstance(atom, Application) and atom.operator == "min" and factor > 0:
            # A side of an inner minimum that gives no less than `left` never decides the outer one.
            one, other = (right + (side - Formula.of(atom)) * factor for side in (atom.left, atom.right))
            if left.is_at_most(one):
                return least_of(left, other)
    return left if left.is_at_most(right) else right if right.is_at_most(left) else _extreme("min", left, right)


def greatest_of(left: Formula, right: Formula) -> Formula:
    return right if left.is_at_most(right) else left if right.is_at_most(left) else _extreme("max", left, right)


def _extreme(operator: str, left: Formula, right: Formula) -> Formula:
    return Formula.of(Application(operator, left, right))


def _formula(value: Formula | int) -> Formula:
    return Formula.of(value) if isinstance(value, int) else value


def _spell(atom: Atom, name: Callable[[Term], str], is_alone: bool) -> str:
    if not isinstance(atom, Application):
        return atom if isinstance(atom, str) else name(atom)
    if atom.operator.isalpha():
        return f"{atom.operator}({atom.left.spell(name)}, {atom.right.spell(name)})"
    text = f"{_operand(atom.left, name)} {atom.operator} {_operand(atom.right, name)}"
    return text if is_alone else f"({text})"


def _operand(formula: Formula, name: Callable[[Term], str]) -> str:
    if len(formula.atoms) == 1 and formula == Formula.of(formula.atoms[0]):
        return _spell(formula.atoms[0], name, False)
    return f"({formula.spell(name)})" if formula.atoms else formula.spell(name)
