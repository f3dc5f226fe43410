"""Finds what is more uniform than its operands, such as `tid / 32`, by working it out for each thread of the group."""

from math import gcd

from hlsl_linalg.flow.forms import Form
from hlsl_linalg.flow.group import Group
from hlsl_linalg.flow.ranges import Ranges
from hlsl_linalg.flow.terms import BY_IDIOM, GROUP, HAS_THREAD_INDEX, THREAD, WAVE, Choice, Id, Leaf, Operation, Term
from hlsl_linalg.sema import arithmetic
from hlsl_linalg.spec.types import UINT

Table = list[int]
"""A value for each thread, at each wave size in turn."""


class Lanes:
    def __init__(self, group: Group, ranges: Ranges) -> None:
        self._ranges = ranges
        self._forms = ranges.simplifier.forms
        threads = group.threads or group.size.high
        sizes = group.wave_sizes
        self._groups = [(at * threads, (at + 1) * threads) for at in range(len(sizes))]
        self._waves = [
            (start, min(start + size, end))
            for size, (first, end) in zip(sizes, self._groups, strict=True)
            for start in range(first, end, size)
        ]
        self._tables: dict[Term, Table | None] = {
            group.index: list(range(threads)) * len(sizes),
            group.size: [size for size in sizes for _ in range(threads)],
            group.wave: [thread // size for size in sizes for thread in range(threads)],
            group.lane: [thread % size for size in sizes for thread in range(threads)],
        }

    def refine(self, term: Operation | Id) -> tuple[int, list[Term]] | None:
        """How uniform the thread's place leaves a term, and the other terms that it then depends on."""
        table = self._table(term)
        if table is not None:
            return self._level(table, term), []
        if isinstance(term, Id) or term.operand_type.is_float:
            return None
        operator, operands = term.operator, term.operands
        form = self._forms.of(term)
        if term not in form.atoms:
            table, rest = self._split(form)
            return self._level(table, term), list(rest.atoms)
        divisors = self._divisors(term)
        if divisors is None:
            return None
        is_test = operator == "<"
        left = operands[0]
        if (
            isinstance(left, Operation)
            and left.operator == "cast"
            and left.operand_type is UINT
            and left.type.bits > 32
        ):
            left = left.operands[0]
        table, rest = self._split(self._forms.difference(left, operands[1] if is_test else 0, term.operand_type.bits))
        shared = self._ranges.of_form(rest)
        # The result can change only where the sum crosses a multiple of what divides both.
        blocks = [
            (shared.low + value) // (gcd(shared.step, divisor) or 1)
            for value, divisor in zip(table, divisors, strict=True)
        ]
        return self._level(blocks, term), [
            *rest.atoms,
            *[each for each in operands[1:] if not is_test and isinstance(each, Term)],
        ]

    def _divisors(self, term: Operation) -> Table | None:
        if term.operator == "<":
            return self._table(0)
        right = self._table(term.operands[1]) if term.operator in ("/", ">>", "&") else None
        if right is None or term.operator == "/":
            return right
        return [1 << (value % term.type.bits) if term.operator == ">>" else value & -value for value in right]

    def _level(self, table: Table, term: Term) -> int:
        if all(len(set(table[start:end])) == 1 for start, end in self._groups):
            return GROUP
        if all(len(set(table[start:end])) == 1 for start, end in self._waves):
            return BY_IDIOM if term.flags & HAS_THREAD_INDEX else WAVE
        return THREAD

    def _split(self, form: Form) -> tuple[Table, Form]:
        """The part of a sum that follows from the thread's place, and the rest."""
        total, rest = [0] * self._groups[-1][1], Form(form.constant, {})
        for atom, factor in form.atoms.items():
            table = self._table(atom)
            if table is None:
                rest.atoms[atom] = factor
            else:
                total = [sum + factor * value for sum, value in zip(total, table, strict=True)]
        return total, rest

    def _table(self, value: Leaf) -> Table | None:
        if not isinstance(value, Term):
            return [value] * self._groups[-1][1] if isinstance(value, int) else None
        if value not in self._tables:
            self._tables[value] = None if value.type.is_float else self._compute(value)
        return self._tables[value]

    def _compute(self, term: Term) -> Table | None:
        if isinstance(term, Id):
            return None if term.definition is None else self._table(term.definition)
        if not isinstance(term, (Operation, Choice)):
            return None
        tables: list[Table] = []
        for operand in term.inputs():
            table = self._table(operand)
            if table is None and not tables and isinstance(term, Operation):
                table = self._low_part(term)
            if table is None:
                return None
            tables.append(table)
        if isinstance(term, Choice):
            return [if_true if holds else if_false for holds, if_true, if_false in zip(*tables, strict=True)]
        if term.operator in ("+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "=="):
            results: list[Leaf | None] = [
                arithmetic.binary(term.operator, left, right, term.operand_type)
                for left, right in zip(tables[0], tables[1], strict=True)
            ]
        else:
            results = [self._ranges.simplifier.algebra.reapply(term, row) for row in zip(*tables, strict=True)]
        numbers = [result for result in results if isinstance(result, int)]
        return numbers if len(numbers) == len(results) else None

    def _low_part(self, term: Operation) -> Table | None:
        """What is left of the operand of a remainder or mask, such as `dtid.x % 64`, without whole multiples."""
        right = term.operands[-1]
        if term.operator not in ("%", "&") or not isinstance(right, int) or right <= 0:
            return None
        modulus = right if term.operator == "%" else 1 << right.bit_length()
        table, rest = self._split(self._forms.of(term.operands[0]))
        shared = self._ranges.of_form(rest)
        return [(shared.low + value) % modulus for value in table] if shared.step % modulus == 0 else None
