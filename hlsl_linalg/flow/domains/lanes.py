"""Finds what is more uniform than its operands, such as `tid / 32`, by working it out for each thread of the group."""

import operator
from collections.abc import Callable
from functools import lru_cache
from itertools import repeat
from math import gcd
from typing import Any, Final

from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.affine import Affine
from hlsl_linalg.flow.graph.group import Group
from hlsl_linalg.flow.graph.terms import (
    BY_IDIOM,
    GROUP,
    HAS_THREAD_INDEX,
    THREAD,
    WAVE,
    Id,
    Operation,
    ScalarValue,
    Select,
    Term,
)
from hlsl_linalg.spec.types import UINT

Table = list[Any]
"""A number for each thread, at each wave size in turn. Tables are long, so `map` does the looping."""
Refinement = tuple[int, tuple[Term, ...]]
"""How uniform the thread's place leaves a term, and the other terms that it then depends on."""

_AS_IN_PYTHON: Final[dict[str, Callable[[int, int], int]]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "==": operator.eq,
}


class Lanes:
    def __init__(self, group: Group, ranges: Ranges) -> None:
        self._ranges = ranges
        self._forms = ranges.simplifier.forms
        threads, sizes = group.threads or group.size.high, group.wave_sizes
        self._length = threads * len(sizes)
        self._groups, self._waves = _runs(threads, sizes)
        ids = group.index, group.size, group.wave, group.lane
        self._tables: dict[Term, Table | None] = dict(zip(ids, _places(threads, sizes), strict=True))
        self._refinements: dict[Term, Refinement | None] = {}

    def refine(self, term: Operation | Id) -> Refinement | None:
        if term not in self._refinements:
            self._refinements[term] = self._refine(term)
        return self._refinements[term]

    def _refine(self, term: Operation | Id) -> Refinement | None:
        table = self._table(term)
        if table is not None:
            return self._level(table, term), ()
        if isinstance(term, Id) or term.operand_type.is_float:
            return None
        form = self._forms.of(term)
        if term not in form.atoms:
            table, rest = self._split(form)
            return self._level(table, term), tuple(rest.atoms)
        divisors = self._divisors(term)
        if divisors is None:
            return None
        left, right = term.operands
        is_test = term.operator == "<"
        table, rest = self._split(
            self._forms.difference(_before_widening(left), right if is_test else 0, term.operand_type.bits)
        )
        shared = self._ranges.of_affine(rest)
        # The result can change only where the sum crosses a multiple of what divides both.
        widths = {divisor: gcd(shared.step, divisor) or 1 for divisor in set(divisors)}
        sums = map(operator.add, table, repeat(shared.low))
        blocks = list(map(operator.floordiv, sums, map(widths.__getitem__, divisors)))
        return self._level(blocks, term), (*rest.atoms, *([right] if isinstance(right, Term) and not is_test else []))

    def _divisors(self, term: Operation) -> Table | None:
        if term.operator == "<":
            return self._table(0)
        right = self._table(term.operands[1]) if term.operator in ("/", ">>", "&") else None
        if right is None or term.operator == "/":
            return right
        units = {each: 1 << (each % term.type.bits) if term.operator == ">>" else each & -each for each in set(right)}
        return list(map(units.__getitem__, right))

    def _level(self, table: Table, term: Term) -> int:
        if _is_even(table, self._groups):
            return GROUP
        if _is_even(table, self._waves):
            return BY_IDIOM if term.flags & HAS_THREAD_INDEX else WAVE
        return THREAD

    def _split(self, form: Affine) -> tuple[Table, Affine]:
        """The part of a sum that follows from the thread's place, and the rest."""
        total, rest = [0] * self._length, Affine(form.constant, {})
        for atom, factor in form.atoms.items():
            table = self._table(atom)
            if table is None:
                rest.atoms[atom] = factor
            else:
                total = list(map(operator.add, total, map(operator.mul, table, repeat(factor))))
        return total, rest

    def _table(self, value: ScalarValue) -> Table | None:
        if not isinstance(value, Term):
            return [value] * self._length
        if value not in self._tables:
            self._tables[value] = self._compute(value)
        return self._tables[value]

    def _compute(self, term: Term) -> Table | None:
        if isinstance(term, Id):
            return None if term.definition is None else self._table(term.definition)
        if not isinstance(term, (Operation, Select)):
            return None
        tables: list[Table] = []
        for operand in term.inputs():
            table = self._table(operand)
            if table is None and not tables and isinstance(term, Operation):
                table = self._low_part(term)
            if table is None:
                return None
            tables.append(table)
        if isinstance(term, Select):
            return [if_true if holds else if_false for holds, if_true, if_false in zip(*tables, strict=True)]
        has_floats = term.type.is_float or term.operand_type.is_float
        return (None if has_floats else _plainly(term, tables)) or self._row_by_row(term, tables)

    def _row_by_row(self, term: Operation, tables: list[Table]) -> Table | None:
        rows, results = list(zip(*tables, strict=True)), {}
        for row in set(rows):
            result = self._ranges.simplifier.builder.reapply(term, row)
            if isinstance(result, Term):
                return None
            results[row] = result
        return list(map(results.__getitem__, rows))

    def _low_part(self, term: Operation) -> Table | None:
        """What is left of the operand of a remainder or mask, such as `dtid.x % 64`, without whole multiples."""
        right = term.operands[-1]
        if term.operator not in ("%", "&") or term.type.is_float or not isinstance(right, int) or right <= 0:
            return None
        modulus = right if term.operator == "%" else 1 << right.bit_length()
        table, rest = self._split(self._forms.of(term.operands[0]))
        shared = self._ranges.of_affine(rest)
        return [(shared.low + value) % modulus for value in table] if shared.step % modulus == 0 else None


@lru_cache(maxsize=16)
def _places(threads: int, sizes: tuple[int, ...]) -> tuple[Table, ...]:
    """Each thread's index, wave size, wave and lane."""
    rows = [(thread, size, *divmod(thread, size)) for size in sizes for thread in range(threads)]
    return tuple(map(list, zip(*rows, strict=True)))


@lru_cache(maxsize=16)
def _runs(threads: int, sizes: tuple[int, ...]) -> tuple[list[slice], list[slice]]:
    """The parts of a table that are one group, and those that are one wave."""
    groups = [slice(at * threads, (at + 1) * threads) for at in range(len(sizes))]
    return groups, [
        slice(start, min(start + size, group.stop))
        for size, group in zip(sizes, groups, strict=True)
        for start in range(group.start, group.stop, size)
    ]


def _plainly(term: Operation, tables: list[Table]) -> Table | None:
    """The results, where nothing is negative, wraps around or is undefined, so that Python's arithmetic is HLSL's."""
    left, right, symbol = tables[0], tables[-1], term.operator
    least_right = 1 if symbol in ("/", "%") else 0
    if symbol == "cast":
        results = left
    elif symbol in _AS_IN_PYTHON and min(left) >= 0 and min(right) >= least_right:
        if symbol in ("<<", ">>") and max(right) >= term.type.bits:
            return None
        results = list(map(_AS_IN_PYTHON[symbol], left, right))
    else:
        return None
    return results if min(results) >= 0 and max(results) <= term.type.greatest else None


def _is_even(table: Table, parts: list[slice]) -> bool:
    return all(table[part].count(table[part.start]) == part.stop - part.start for part in parts)


def _before_widening(value: ScalarValue) -> ScalarValue:
    if isinstance(value, Operation) and value.operator == "cast" and value.operand_type is UINT:
        return value.operands[0] if value.type.bits > 32 else value
    return value
