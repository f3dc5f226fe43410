"""Where the elements of a matrix lie in memory."""

from typing import Final

from hlsl_linalg.flow.graph.terms import ScalarValue, Term
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Access

ROW_MAJOR: Final = 0
COLUMN_MAJOR: Final = 1


@struct
class Lines:
    """The rows of a RowMajor matrix, or the columns of a ColMajor one."""

    noun: str
    count: int
    elements: int
    bytes: int

    def span(self, stride_bytes: int) -> int:
        """From the first byte to past the last; the last line needs no padding."""
        return (self.count - 1) * stride_bytes + self.bytes


def lines_of(access: Access, layout: ScalarValue | None) -> list[Lines]:
    """One answer for each layout that it may have; none for a vector or an optimal layout."""
    matrix = access.matrix
    if matrix is None or layout is None:
        return []
    found = []
    if isinstance(layout, Term) or layout == ROW_MAJOR:
        found.append(Lines("row", matrix.rows, matrix.columns, matrix.columns * access.element_bytes))
    if isinstance(layout, Term) or layout == COLUMN_MAJOR:
        found.append(Lines("column", matrix.columns, matrix.rows, matrix.rows * access.element_bytes))
    return found
