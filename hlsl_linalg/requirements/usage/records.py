"""What each operation needs of a device, and the usage records into which DXC merges those needs."""

from collections.abc import Iterable
from dataclasses import field
from enum import IntEnum
from typing import Final, NamedTuple

from hlsl_linalg.ir.tree import Call, LinalgCall
from hlsl_linalg.source.structs import struct

FEATURE_BIT: Final = 1 << 33
"""LinearAlgebra, in SFI0."""

# The flags of a matrix-vector record, and those of an accumulate record.
TRANSPOSED: Final = 1
NOT_MUL_OPTIMAL: Final = 2
RAW_BUFFER: Final = 1
GROUP_SHARED: Final = 2


class Kind(IntEnum):
    """The tables in their order, under DXC's names. The values are RDAT's `PropertyType`."""

    MatrixConstruction = 1
    ThreadMatrixVectorMultiply = 2
    WaveMatrixMultiply = 3
    ThreadGroupMatrixMultiply = 4
    OuterProduct = 5
    AccumulateStore = 6


MULTIPLIES: Final = (Kind.WaveMatrixMultiply, Kind.ThreadGroupMatrixMultiply)
SHAPED: Final = (Kind.MatrixConstruction, *MULTIPLIES)
TYPE_FIELDS: Final = {
    Kind.MatrixConstruction: ("MatrixType",),
    Kind.ThreadMatrixVectorMultiply: ("ResultType", "MatrixType", "VectorInputType"),
    Kind.WaveMatrixMultiply: ("AccumulatorType", "MatrixAType", "MatrixBType"),
    Kind.ThreadGroupMatrixMultiply: ("AccumulatorType", "MatrixAType", "MatrixBType"),
    Kind.OuterProduct: ("ResultType", "VectorInputType"),
    Kind.AccumulateStore: ("AccumulatorType",),
}
FLAG_NAMES: Final = {
    Kind.ThreadMatrixVectorMultiply: {TRANSPOSED: "MatrixTransposed", NOT_MUL_OPTIMAL: "MatrixNonMulOptimalLayout"},
    Kind.AccumulateStore: {RAW_BUFFER: "RawBuffer", GROUP_SHARED: "GroupShared"},
}


class Shape(NamedTuple):
    """An M x K matrix times a K x N one. A single matrix has 0 for the dimension that it lacks."""

    m: int = 0
    n: int = 0
    k: int = 0

    @property
    def use(self) -> int:
        """That of a single matrix."""
        return (self.n, self.m, self.k).index(0)

    def is_multiple_of(self, tile: "Shape") -> bool:
        return all(side % unit == 0 for side, unit in zip(self, tile, strict=True) if side)


class Need(NamedTuple):
    """What one operation asks of a device."""

    kind: Kind
    types: tuple[int, ...]
    """Component codes, in the order of `TYPE_FIELDS`."""
    shape: Shape = Shape()
    flags: int = 0
    has_bias: bool = False
    """No record shows this, nor the next."""
    transposes: bool = False


class Load(NamedTuple):
    call: LinalgCall
    layout: str


@struct
class Use:
    """A call that has a need."""

    need: Need
    call: LinalgCall
    callers: tuple[Call, ...]
    loads: tuple[Load, ...] = ()
    """Those that can supply the matrix of a matrix-vector multiply."""
    is_traced: bool = True
    """False if that matrix may also come from somewhere that the compiler cannot see."""


@struct
class Record:
    kind: Kind
    types: tuple[int, ...]
    shapes: list[Shape] = field(default_factory=list)
    flags: int = 0
    uses: list[Use] = field(default_factory=list)

    @property
    def fields(self) -> tuple[int, ...]:
        """The bytes that follow its shapes, without padding."""
        return (*self.types, self.flags) if self.kind in FLAG_NAMES else self.types


def merge(uses: Iterable[Use]) -> list[Record]:
    """One record for each key, table by table, in DXC's order."""
    records: dict[tuple[Kind, tuple[int, ...], int], Record] = {}
    for use in uses:
        need = use.need
        key = need.kind, need.types, need.shape.use if need.kind is Kind.MatrixConstruction else 0
        record = records.setdefault(key, Record(need.kind, need.types))
        record.flags |= need.flags
        record.uses.append(use)
        if need.kind in SHAPED:
            record.shapes = sorted({*record.shapes, need.shape})
    return [records[key] for key in sorted(records)]


def by_need(uses: Iterable[Use]) -> dict[Need, list[Use]]:
    """In order of first use."""
    grouped: dict[Need, list[Use]] = {}
    for use in uses:
        grouped.setdefault(use.need, []).append(use)
    return grouped
