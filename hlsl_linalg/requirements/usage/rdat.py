"""The linalg tables in the RDAT part of a library. Equal rows are stored once, in order of first insertion."""

from itertools import groupby
from typing import Final

from hlsl_linalg.requirements.usage.psv0 import SHAPE_TABLE
from hlsl_linalg.requirements.usage.records import FLAG_NAMES, SHAPED, TYPE_FIELDS, Kind, Record

Row = dict[str, int | list[int]]
"""Fields under DXC's names. A list holds row numbers of another table."""

PROPERTY_TABLE: Final = "ExtendedFunctionProperties"
_FIRST_PART: Final = 13
_STRIDES: Final = {PROPERTY_TABLE: 8, SHAPE_TABLE: 12} | {kind.name: 8 if kind in SHAPED else 4 for kind in Kind}


class Tables:
    def __init__(self) -> None:
        self._rows: dict[str, list[Row]] = {name: [] for name in _STRIDES}

    def add_function(self, records: list[Record]) -> list[int]:
        """Its `ExtendedProperties`: a row of the property table for each kind of record that it has."""
        properties = []
        for kind, group in groupby(records, key=lambda record: record.kind):
            rows = [self._insert(kind.name, self._row(record)) for record in group]
            properties.append(self._insert(PROPERTY_TABLE, {"PropertyType": kind.value, "Records": rows}))
        return properties

    def parts(self) -> list[tuple[str, int, int, list[Row]]]:
        """The name, part type, stride and rows of each table that is not empty."""
        numbered = enumerate(self._rows.items(), _FIRST_PART)
        return [(name, part, _STRIDES[name], rows) for part, (name, rows) in numbered if rows]

    def _row(self, record: Record) -> Row:
        shapes = [self._insert(SHAPE_TABLE, dict(zip("MNK", shape, strict=True))) for shape in record.shapes]
        names = (*TYPE_FIELDS[record.kind], "Flags") if record.kind in FLAG_NAMES else TYPE_FIELDS[record.kind]
        row: Row = {"Shapes": shapes} if record.kind in SHAPED else {}
        row.update(zip(names, record.fields, strict=True))
        return row

    def _insert(self, table: str, row: Row) -> int:
        rows = self._rows[table]
        if row not in rows:
            rows.append(row)
        return rows.index(row)
