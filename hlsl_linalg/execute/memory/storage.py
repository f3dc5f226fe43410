"""Arrays that are indexed by byte offset, with a copy for each group only where the groups differ."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.values.masks import Mask, expand, select

_WORDS: Final = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def alignment_of(offsets: Array, size: int) -> int:
    """The greatest power of two, up to 8, that divides the size and all the offsets."""
    bits = int(np.bitwise_or.reduce(offsets, None)) | size | 8
    return bits & -bits


class Table:
    """A row of entries: one that all groups share, or one for each group."""

    def __init__(self, row: Array, is_per_group: bool) -> None:
        self.is_per_group = is_per_group
        self.rows = row.reshape(1, 1, 1, -1)
        """Along group z, y and x. An axis has length 1 for as long as the groups along it agree."""
        self.flat = row
        self._starts: Array | None = None

    def separate(self, shape: tuple[int, ...]) -> None:
        """Let the rows differ along the group axes that vary in a shape of threads."""
        groups = self.rows.shape[:3]
        if self.is_per_group and (wanted := tuple(map(max, groups, shape[-5:-2]))) != groups:
            self.rows = expand(self.rows, (*wanted, self.rows.shape[3]))
            self.flat = self.rows.reshape(-1)
            self._starts = np.arange(0, self.flat.size, self.rows.shape[3]).reshape(*wanted, 1, 1)

    def positions(self, indices: Array, unit: int = 1) -> Array:
        """From indices in a row to those in `flat`, both counted in units of so many entries."""
        return indices if self._starts is None else indices + self._starts // unit


class Bytes(Table):
    """The length of a row is a multiple of 16."""

    def runs(self, size: int, alignment: int) -> Array:
        """Every run of `size` bytes that starts at a multiple of the alignment. They may overlap."""
        if size == alignment:
            return self.flat.view(_WORDS[size])
        count = (self.flat.size - size) // alignment + 1
        return np.ndarray((count,), _WORDS.get(size) or f"V{size}", self.flat, 0, (alignment,))

    def starts(self, offsets: Array, alignment: int) -> Array:
        """Positions in `runs`."""
        return self.positions(offsets >> (alignment.bit_length() - 1), alignment)

    def gather(self, offsets: Array, size: int, alignment: int, dtype: np.dtype[Any]) -> Array:
        """The elements of each run lie along a new last axis."""
        runs, starts = self.runs(size, alignment), self.starts(offsets, alignment)
        found = runs.take(starts) if size == alignment else np.ascontiguousarray(runs[starts])
        return found[..., None].view(dtype)

    def scatter(self, offsets: Array, alignment: int, data: Array, mask: Mask) -> None:
        size = data.shape[-1] * data.itemsize
        values = np.ascontiguousarray(data).view(_WORDS.get(size) or f"V{size}")[..., 0]
        self.separate(np.broadcast(offsets, values, mask).shape)
        starts = self.starts(offsets, alignment)
        shape = np.broadcast(starts, values, mask).shape
        self.runs(size, alignment)[select(starts, mask, shape)] = select(values, mask, shape)


class Memory:
    """A groupshared variable, or the contents of a resource."""

    def __init__(self, name: str, contents: Array, marks: Array | None, is_groupshared: bool = False) -> None:
        self.name = name
        self.size = contents.size
        self.is_groupshared = is_groupshared
        self.is_writable = is_groupshared
        self.rounding: Callable[[Array], Array] | None = None
        """What the format of a typed resource makes of a value that is written."""
        self.is_coherent = False
        self.bytes = Bytes(_padded(contents), is_groupshared)
        self.marks = None if marks is None else Bytes(_padded(marks).view(np.uint8), is_groupshared)
        """The taint of each byte, which takes two. None while there is none."""

    def mark(self, offsets: Array, alignment: int, taint: Array, mask: Mask) -> None:
        self.marks = self.marks or Bytes(np.zeros(2 * self.bytes.rows.shape[3], np.uint8), self.is_groupshared)
        self.marks.scatter(2 * offsets, min(2 * alignment, 8), taint, mask)

    def drop_idle_marks(self) -> None:
        if self.marks is not None and not self.marks.flat.view(np.uint64).any():
            self.marks = None


def _padded(row: Array) -> Array:
    result = np.zeros(row.size + 16 - row.size % 16, row.dtype)
    result[: row.size] = row
    return result
