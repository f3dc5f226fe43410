"""Gives every term a number for each execution, the unknowns too.

An unknown stands as a huge number of its own, and arithmetic on it does not wrap. So two addresses come out close
together just if they are so whatever the unknowns are, and two values come out equal just if they are one expression.
"""

from __future__ import annotations

import operator
from itertools import repeat
from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.graph.tables import Cells, Column, Tables, rows_of
from hlsl_linalg.flow.graph.terms import Counter, Id, IndexedSelect, Operation, Select, Symbol, Term
from hlsl_linalg.memory.values.axes import NO_AXES, THREADS, is_call_of

if TYPE_CHECKING:
    from hlsl_linalg.memory.values.view import View

UNKNOWN_UNIT: Final = 1 << 72
"""What an unknown adds to a number is a multiple of this."""
_RING: Final = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_MAGNITUDES: Final = 16
_LARGEST: Final = 1 << 4096


def known_part(number: int) -> int:
    """What is left if every unknown is 0."""
    return (number + UNKNOWN_UNIT // 2) % UNKNOWN_UNIT - UNKNOWN_UNIT // 2


def modulus_of(term: Term) -> int:
    """Of `x % 3` or `x & 7`; 0 for any other term."""
    right = term.operands[-1] if isinstance(term, Operation) and term.operator in ("%", "&") else None
    if not isinstance(term, Operation) or not isinstance(right, int) or right < 1:
        return 0
    return right if term.operator == "%" else 0 if right & (right + 1) else right + 1


def signed(cells: Cells) -> Cells:
    """A large unsigned number in a sum is a negative one that has wrapped around."""
    if not isinstance(cells, list):
        return cells - (1 << 32) if 1 << 31 <= cells < 1 << 32 else cells
    return list(map(signed, cells)) if cells and 1 << 31 <= max(cells) < 1 << 32 else cells


class Numbers(Tables):
    def __init__(self, view: View, columns: dict[Term, Cells], length: int) -> None:
        Tables.__init__(self, view.analyses.builder, view.constants | columns, length)
        self._view = view
        self._columns = columns

    def cells(self, value: int | float | Term) -> Cells:
        cells = self.of(value)
        assert cells is not None
        return cells

    def rows(self, value: int | float | Term) -> Column:
        cells = self.cells(value)
        return cells if isinstance(cells, list) else [cells] * self.length

    def compute(self, term: Term) -> Cells:
        view, group = self._view, self._view.analyses.group
        if term is group.wave or term is group.lane:
            function = operator.floordiv if term is group.wave else operator.mod
            index = self._columns.get(group.index, 0)
            return (
                list(map(function, index, repeat(view.size))) if isinstance(index, list) else function(index, view.size)
            )
        if term is group.index or isinstance(term, Counter) or (isinstance(term, Id) and term.definition is None):
            return 0
        if isinstance(term, (Id, Operation, Select, IndexedSelect)):
            steering = term.inputs()[:1] if isinstance(term, (Select, IndexedSelect)) else term.inputs()
            cells = None if view.axes.of_all(steering) & NO_AXES else Tables.compute(self, term)
            return self._unknown_result(term) if cells is None else cells
        if is_call_of(term, "WaveIsFirstLane"):
            return list(map(operator.not_, self.rows(group.lane)))
        if isinstance(term, Symbol) and view.axes.is_first_lanes(term):
            return self._in_first_lane(term.operands[0])
        fixed = view.fixed_value(term)
        if fixed is not None:
            return fixed
        key, sources = view.axes.sources(term)
        return self.function_of(key, [self.cells(each) for each in sources])

    def _in_first_lane(self, value: int | float | Term) -> Cells:
        view, index = self._view, self._view.analyses.group.index
        if not view.axes.of(value) & THREADS:
            return self.cells(value)
        firsts = [each - each % view.size for each in self.rows(index)]
        return Numbers(view, self._columns | {index: firsts}, self.length).cells(value)

    def _unknown_result(self, term: Term) -> Cells:
        inputs = [self.cells(each) for each in term.inputs()]
        if not isinstance(term, Operation):
            return self.function_of(type(term), inputs)
        if not term.type.is_float and not term.operand_type.is_float:
            if term.operator == "cast" and term.type.bits >= term.operand_type.bits:
                return inputs[0]
            name, modulus = term.operator, modulus_of(term)
            if modulus:
                # Equal for two numbers that differ by a multiple.
                rows = self.rows(term.operands[0])
                rests = [each - known_part(each) + known_part(each) % modulus for each in rows]
                return self.function_of(
                    ("%", modulus), [rests if isinstance(inputs[0], list) else rests[0]] if rests else [rests]
                )
            if name in ("/", "%"):
                # 0 gives 0 whatever the divisor is, which shows where the first thread goes.
                unknown = self.function_of((name, term.type), inputs)
                if not isinstance(unknown, list):
                    return unknown if inputs[0] else 0
                return list(map(operator.mul, map(bool, rows_of(inputs[0])), unknown))
            if name == "<<" and isinstance(term.operands[1], int):
                name, inputs[1] = "*", 1 << term.operands[1] % term.type.bits
            if name in _RING:
                left, right = map(signed, inputs)
                is_column = isinstance(left, list) or isinstance(right, list)
                results = list(map(_RING[name], *map(rows_of, [left, right] if is_column else [[left], [right]])))
                if name != "*" or max(map(abs, results), default=0) < _LARGEST:
                    return results if is_column else results[0]
        return self.function_of((term.operator, term.type), inputs)

    def function_of(self, key: object, inputs: list[Cells]) -> Cells:
        """An unknown that is the same for the same key and inputs. Those of different keys differ greatly in size."""
        serial = self._view.serials.setdefault(key, len(self._view.serials))
        unit = UNKNOWN_UNIT << 64 * (serial % _MAGNITUDES)
        if list not in map(type, inputs):
            return (hash((serial, *inputs)) >> 16) * unit
        hashes = map(hash, zip(repeat(serial), *map(rows_of, inputs)))
        return list(map(operator.mul, map(operator.rshift, hashes, repeat(16)), repeat(unit)))
