"""Who has touched each cell of a memory. A cell is as many bytes, up to 8, as have always been touched together."""

from typing import Any, Final, NamedTuple

import numpy as np

from hlsl_linalg.execute.checks.ordering import GROUPS, LANES, SCOPE_GROUP, WAVES, Clocks, advanced
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access, Kind
from hlsl_linalg.execute.memory.storage import Memory, Table
from hlsl_linalg.execute.values.masks import expand, select, some

_MOST_PENDING: Final = 1 << 20
"""In offsets, where an access counts for at least a few hundred."""
_NEVER: Final = np.iinfo(np.int64).max


class Visit(NamedTuple):
    access: Access
    time: int
    """Shifted to its place in a record."""
    clocks: Clocks

    def records(self) -> list[Array]:
        """Of those who read or update the same place, the first and the last stand for all: they are farthest apart."""
        access, clocks = self.access, self.clocks
        records = clocks.actors[access.scope] + self.time
        first_axis = -2 if access.memory.is_groupshared else -5
        varying = clocks.shape_with(access.offsets)
        shared = tuple([axis for axis in range(first_axis, 0) if varying[axis] < records.shape[axis]])
        if access.kind == "write" or not shared:
            return [records * access.mask if access.mask is not True else records]
        first = np.where(access.mask, records, _NEVER).min(shared, keepdims=True)
        return [first * (first != _NEVER), np.where(access.mask, records, 0).max(shared, keepdims=True)]


class History:
    """The accesses of one kind. Each cell keeps its last, and the one that is least ordered with that.

    Whatever conflicts with a forgotten access also conflicts with one of those two.
    """

    def __init__(self, kind: Kind) -> None:
        self.kind: Kind = kind
        self.tables: list[Table] = []
        self.latest: Any = 0
        """The time of the last access, or of that of each group."""
        self.pending: list[Visit] = []
        """Not in the tables yet. Most are never needed: a barrier comes before anything can conflict with them."""
        self.pending_size = 0


class Shadow:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.cell = 8
        self.histories = {"read": History("read"), "write": History("write"), "atomic": History("atomic")}
        self._groups: tuple[int, ...] = (1, 1, 1, 1, 1)

    def tables(self) -> list[Table]:
        return [table for history in self.histories.values() for table in history.tables]

    def _new_table(self) -> Table:
        # The cells past the end take what the threads outside the mask would write.
        table = Table(np.zeros((self.memory.size + 16 & ~7) // self.cell, np.int64), self.memory.is_groupshared)
        table.separate(self._groups)
        return table

    def refine(self, cell: int) -> None:
        for history in self.histories.values():
            for index, old in enumerate(history.tables):
                history.tables[index] = new = Table(np.zeros(old.rows.shape[3] * self.cell // cell, np.int64), True)
                new.is_per_group = old.is_per_group
                new.separate(self._groups)
                new.rows[...] = old.rows.repeat(self.cell // cell, -1)
        self.cell = cell

    def floor(self, clocks: Clocks) -> Any:
        """The least record that a later access could conflict with."""
        return clocks.synced if self.memory.is_groupshared else 1

    def matters(self, history: History, clocks: Clocks) -> bool:
        """Whether a later access could conflict with any of it."""
        is_recent = history.latest >= self.floor(clocks)
        if is_recent is False or not (is_recent is True or some(is_recent)):
            history.pending, history.pending_size = [], 0
            return False
        return True

    def _note(self, visit: Visit) -> History:
        history = self.histories[visit.access.kind]
        mask = visit.access.mask if self.memory.is_groupshared else True
        history.latest = advanced(history.latest, mask, SCOPE_GROUP, visit.time)
        return history

    def defer(self, visit: Visit) -> None:
        history = self.histories[visit.access.kind]
        self.matters(history, visit.clocks)
        self._note(visit).pending.append(visit)
        history.pending_size += visit.access.offsets.size + 256
        if history.pending_size > _MOST_PENDING:
            self.settle(history)

    def settle(self, history: History) -> None:
        for visit in history.pending:
            for records in visit.records():
                self.enter(visit, records, self.cells(visit, records))
        history.pending, history.pending_size = [], 0

    def cells(self, visit: Visit, records: Array) -> Array:
        """The positions in a table that the records touch. Those of a run lie along a new first axis."""
        access, clocks = visit.access, visit.clocks
        if self.memory.is_groupshared:
            shape = clocks.shape_with(access.offsets, records)
            if (groups := (*map(max, self._groups, shape[-5:-2]), 1, 1)) != self._groups:
                self._groups = groups
                for table in self.tables():
                    table.separate(groups)
        cells = access.offsets[None] >> self.cell.bit_length() - 1
        if access.size > self.cell:
            cells = cells + np.arange(access.size // self.cell).reshape(-1, *(1,) * (cells.ndim - 1))
        if access.mask is not True:
            cells = np.where(records != 0, cells, -(-self.memory.size // self.cell))
        if not (tables := self.tables()):
            tables = self.histories[access.kind].tables = [self._new_table()]
        cells = tables[0].positions(cells)
        return expand(cells, clocks.shape_with(cells, records))

    def enter(self, visit: Visit, records: Array, cells: Array, old: Array | None = None) -> Array | None:
        """`old` is what the first table holds, if that is known. Gives the last records, if some have lost to them."""
        history = self._note(visit) if visit.access.kind == "write" else self.histories[visit.access.kind]
        if not history.tables:
            history.tables.append(self._new_table())
        last, clocks = history.tables[0].flat, visit.clocks
        old = last.take(cells) if old is None else old
        records = expand(records, cells.shape)
        last[cells] = records
        winners = last.take(cells)
        is_shared = some(winners != records)
        rivals = [old] * clocks.may_be_unordered(old, history.kind, winners, 0, self.floor(clocks))
        if rivals := rivals + [records] * is_shared:
            self._keep_farthest(history, clocks, cells, winners, rivals)
        return winners if is_shared else None

    def _keep_farthest(
        self, history: History, clocks: Clocks, cells: Array, winners: Array, rivals: list[Array]
    ) -> None:
        distances = [clocks.unordered(each, history.kind, winners, 0) for each in rivals]
        if not any(map(some, distances)):
            return
        if len(history.tables) == 1:
            history.tables.append(self._new_table())
        other = history.tables[1].flat
        kept = clocks.unordered(other.take(cells), history.kind, winners, 0)
        for level in LANES, WAVES, GROUPS:
            for rival, distance in zip(rivals, distances, strict=True):
                if some(chosen := (distance == level) & (kept <= level)):
                    other[select(cells, chosen, cells.shape)] = select(rival, chosen, cells.shape)
