"""The linalg block that ends the PSV0 part of a container."""

from dataclasses import dataclass
from struct import pack
from typing import Final

from hlsl_linalg.requirements.usage.records import SHAPED, Kind, Record, Shape

SHAPE_TABLE: Final = "MatrixOperationShape"


@dataclass(frozen=True, slots=True)
class Block:
    pieces: list[tuple[str, bytes]]
    """Its bytes in order, each run with what it is. Empty without records, when the part has no such block."""
    semantic_indices: list[int]
    """The table that holds the lists of shapes. Only compute shaders have shapes, and they have no signature."""

    @property
    def data(self) -> bytes:
        return b"".join(data for _, data in self.pieces)


def block_of(records: list[Record]) -> Block:
    if not records:
        return Block([], [])
    shapes: dict[Shape, int] = {}
    indices: list[int] = []
    rows: dict[str, list[bytes]] = {kind.name: [] for kind in Kind}
    for record in records:
        run = [shapes.setdefault(shape, len(shapes)) for shape in record.shapes]
        reference = pack("<2I", _place(run, indices), len(run)) if record.kind in SHAPED else b""
        rows[record.kind.name].append(reference + bytes(record.fields).ljust(4, b"\0"))
    tables = {SHAPE_TABLE: [pack("<3I", *shape) for shape in shapes], **rows}
    counts = pack(f"<{len(tables)}I", *map(len, tables.values()))
    pieces = [("size of the counts", pack("<I", len(counts))), ("counts", counts)]
    for name, table in tables.items():
        if table:
            pieces.append((f"size of each {name}", pack("<I", len(table[0]))))
            pieces += [(f"{name}[{number}]", row) for number, row in enumerate(table)]
    return Block(pieces, indices)


def _place(run: list[int], table: list[int]) -> int:
    """Where the run first stands in the table, to which it is added if need be."""
    for start in range(len(table) - len(run) + 1):
        if table[start : start + len(run)] == run:
            return start
    table += run
    return len(table) - len(run)
