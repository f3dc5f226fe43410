"""The order in which a layout stores a matrix's elements. That of an optimal layout is our own."""

from functools import lru_cache
from typing import Any

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.host.constants import wrong
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.types import LAYOUTS


def _tiled(grid: Array, height: int, width: int) -> Array:
    """Tile after tile, and backwards, so that not even a single row keeps its order."""
    row, column = np.indices(grid.shape).reshape(2, -1)
    return grid.reshape(-1)[np.lexsort((column // width, row // height))[::-1]]


@lru_cache(64)
def order_of(rows: int, columns: int, layout: str) -> Array:
    """For each element in memory, its row-major position in the matrix."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    grid = grid.T if layout == "ColMajor" or layout.endswith("Transpose") else grid
    if layout.startswith("MulOptimal"):
        return _tiled(grid, 2, 4)
    return _tiled(grid.T, 4, 2) if layout.startswith("OuterProductOptimal") else grid.reshape(-1)


def _order(shape: Any, layout: str) -> Array:
    if layout not in LAYOUTS:
        raise RefusalError(f"the layout is {either(LAYOUTS)}, not `{layout}`", None, (str(layout), LAYOUTS))
    return order_of(*shape, layout)


def to_layout(matrix: Any, layout: str) -> Array:
    """A flat array of the matrix's type, which a shader loads in that layout."""
    array = np.asarray(matrix)
    if array.ndim != 2:
        raise wrong("to_layout", "a matrix, which has two axes", array)
    return array.reshape(-1)[_order(array.shape, layout)]


def from_layout(data: Any, shape: tuple[int, int], layout: str) -> Array:
    """The matrix that a flat array holds in that layout."""
    array, sizes = np.asarray(data), np.asarray(shape)
    if sizes.shape != (2,) or sizes.dtype.kind not in "iu" or (sizes < 0).any():
        raise wrong("from_layout", "a shape of rows and columns", shape)
    rows, columns = sizes.tolist()
    if array.size != rows * columns:
        raise wrong("from_layout", f"{rows * columns} elements for {rows} x {columns}", array)
    return array.reshape(-1)[_order((rows, columns), layout).argsort()].reshape(rows, columns)
