"""Finds what is more uniform than its operands, such as `tid / 32`, by working it out for each thread of the group."""

import operator
from functools import lru_cache
from itertools import repeat
from math import gcd

from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.affine import Affine
from hlsl_linalg.flow.graph.group import Group
from hlsl_linalg.flow.graph.tables import Cells, Column, Tables
from hlsl_linalg.flow.graph.terms import (
    BY_IDIOM,
    GROUP,
    HAS_THREAD_INDEX,
    THREAD,
    WAVE,
    Id,
    Operation,
    ScalarValue,
    Term,
)
from hlsl_linalg.spec.types import UINT

Refinement = tuple[int, tuple[Term, ...]]
"""How uniform the thread's position leaves a term, and the other terms that it then depends on."""


class Lanes:
    def __init__(self, group: Group, ranges: Ranges) -> None:
        self._ranges = ranges
        self._forms = ranges.simplifier.forms
        threads, sizes = group.threads or group.size.high, group.wave_sizes
        self._groups, self._waves = _runs(threads, sizes)
        self._tables = _ThreadTables(group, ranges, threads)
        self._refinements: dict[Term, Refinement | None] = {}

    def refine(self, term: Operation | Id) -> Refinement | None:
        if term not in self._refinements:
            self._refinements[term] = self._refine(term)
        return self._refinements[term]

    def _refine(self, term: Operation | Id) -> Refinement | None:
        table = self._tables.column(term)
        if table is not None:
            return self._level(table, term), ()
        if isinstance(term, Id) or term.operand_type.is_float:
            return None
        form = self._forms.of(term)
        if term not in form.atoms:
            table, rest = self._tables.split(form)
            return self._level(table, term), tuple(rest.atoms)
        divisors = self._divisors(term)
        if divisors is None:
            return None
        left, right = term.operands
        is_test = term.operator == "<"
        table, rest = self._tables.split(
            self._forms.difference(_before_widening(left), right if is_test else 0, term.operand_type.bits)
        )
        shared = self._ranges.of_affine(rest)
        # The result can change only where the sum crosses a multiple of what divides both.
        widths = {divisor: gcd(shared.step, divisor) or 1 for divisor in set(divisors)}
        sums = map(operator.add, table, repeat(shared.low))
        blocks = list(map(operator.floordiv, sums, map(widths.__getitem__, divisors)))
        return self._level(blocks, term), (*rest.atoms, *([right] if isinstance(right, Term) and not is_test else []))

    def _divisors(self, term: Operation) -> Column | None:
        if term.operator == "<":
            return self._tables.column(0)
        right = self._tables.column(term.operands[1]) if term.operator in ("/", ">>", "&") else None
        if right is None or term.operator == "/":
            return right
        units = {each: 1 << (each % term.type.bits) if term.operator == ">>" else each & -each for each in set(right)}
        return list(map(units.__getitem__, right))

    def _level(self, table: Column, term: Term) -> int:
        if _is_even(table, self._groups):
            return GROUP
        if _is_even(table, self._waves):
            return BY_IDIOM if term.flags & HAS_THREAD_INDEX else WAVE
        return THREAD


class _ThreadTables(Tables):
    """A row for each thread, at each wave size in turn."""

    def __init__(self, group: Group, ranges: Ranges, threads: int) -> None:
        ids, sizes = (group.index, group.size, group.wave, group.lane), group.wave_sizes
        columns: dict[Term, Cells] = dict(zip(ids, _positions(threads, sizes), strict=True))
        Tables.__init__(self, ranges.simplifier.builder, columns, threads * len(sizes))
        self._ranges = ranges

    def split(self, form: Affine) -> tuple[Column, Affine]:
        """The part of a sum that follows from the thread's position, and the rest."""
        total, rest = [0] * self.length, {}
        for atom, factor in form.atoms.items():
            column = self.column(atom)
            if column is None:
                rest[atom] = factor
            else:
                total = list(map(operator.add, total, map(operator.mul, column, repeat(factor))))
        return total, Affine(form.constant, rest)

    def compute(self, term: Term) -> Cells | None:
        cells = Tables.compute(self, term)
        return self._low_part(term) if cells is None and isinstance(term, Operation) else cells

    def _low_part(self, term: Operation) -> Cells | None:
        """A remainder or mask, such as `dtid.x % 64`, to which all but the thread's position adds whole multiples."""
        right = term.operands[-1]
        if term.operator not in ("%", "&") or term.type.is_float or not isinstance(right, int) or right <= 0:
            return None
        modulus = right if term.operator == "%" else 1 << right.bit_length()
        column, rest = self.split(self._ranges.simplifier.forms.of(term.operands[0]))
        shared = self._ranges.of_affine(rest)
        if shared.step % modulus:
            return None
        return self.apply(term, [[(shared.low + value) % modulus for value in column], right])


@lru_cache(maxsize=16)
def _positions(threads: int, sizes: tuple[int, ...]) -> tuple[Column, ...]:
    """Each thread's index, wave size, wave and lane."""
    indices, widths = [*range(threads)] * len(sizes), sorted(sizes * threads)
    return indices, widths, list(map(operator.floordiv, indices, widths)), list(map(operator.mod, indices, widths))


@lru_cache(maxsize=16)
def _runs(threads: int, sizes: tuple[int, ...]) -> tuple[list[slice], list[slice]]:
    """The parts of a table that are one group, and those that are one wave."""
    groups = [slice(at * threads, (at + 1) * threads) for at in range(len(sizes))]
    return groups, [
        slice(start, min(start + size, group.stop))
        for size, group in zip(sizes, groups, strict=True)
        for start in range(group.start, group.stop, size)
    ]


def _is_even(table: Column, parts: list[slice]) -> bool:
    return all(table[part].count(table[part.start]) == part.stop - part.start for part in parts)


def _before_widening(value: ScalarValue) -> ScalarValue:
    if isinstance(value, Operation) and value.operator == "cast" and value.operand_type is UINT:
        return value.operands[0] if value.type.bits > 32 else value
    return value
