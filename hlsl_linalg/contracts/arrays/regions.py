"""Says, and draws, which elements of an array are concerned."""

from typing import Final

import numpy as np

from hlsl_linalg.contracts.arrays.elements import Array

_COLUMNS: Final = 32
_ROWS: Final = 16
_USUAL_TILE: Final = 16
_BY_CHANCE: Final = 1 / 8


def first_of(marked: Array) -> tuple[int, ...]:
    return tuple([int(each) for each in np.unravel_index(marked.argmax(), marked.shape)])


def element_name(name: str, index: tuple[int, ...]) -> str:
    return f"`{name}[{', '.join(map(str, index))}]`"


def region(name: str, marked: Array) -> tuple[str, bool]:
    """A subject with its verb, such as "row 16 of `C` is", and whether that leaves their number unsaid."""
    count, shape = int(marked.sum()), marked.shape
    if count == 1:
        return f"{element_name(name, first_of(marked))} is", False
    if count == marked.size:
        return f"all of `{name}` is", True
    found = [np.flatnonzero(marked.any(tuple({*range(marked.ndim)} - {axis}))) for axis in range(marked.ndim)]
    extents = [(int(each[0]), int(each[-1])) for each in found]
    is_box = count == np.prod([last - first + 1 for first, last in extents])
    # Some elements are right by chance, which says nothing about where the mistake is.
    slack = 0 if is_box else _BY_CHANCE
    partial = [axis for axis, (first, last) in enumerate(extents) if last - first + 1 < shape[axis] * (1 - slack)]
    if marked.ndim <= 2:
        nouns = ("row", "column") if marked.ndim == 2 else ("element",)
        parts = [_stretch(nouns[axis], *extents[axis]) for axis in reversed(partial)]
        where = " of ".join([*parts, f"`{name}`"])
        verb = "are" if partial and extents[partial[-1]][0] != extents[partial[-1]][1] else "is"
    else:
        slices = [_slice(*extent) if axis in partial else ":" for axis, extent in enumerate(extents)]
        where, verb = f"`{name}[{', '.join(slices)}]`" if partial else f"`{name}`", "is"
    if is_box:
        return f"{where} {verb}", True
    return (
        f"{count:,} {'of' if marked.ndim == 1 else 'elements in'} {where} are"
        if partial
        else f"{count:,} of the {marked.size:,} elements of {where} are",
        False,
    )


def _stretch(noun: str, first: int, last: int) -> str:
    return f"{noun} {first}" if first == last else f"{noun}s {first}..{last}"


def _slice(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}:{last + 1}"


def picture(name: str, marked: Array, meaning: str) -> str:
    """The matrix that holds the first marked element, in tiles if it is large."""
    leading = first_of(marked)[:-2]
    matrix = np.atleast_2d(marked[leading])
    if matrix.size == 1:
        return ""
    rows, columns = matrix.shape
    is_small = rows <= _ROWS and columns <= _COLUMNS
    height, width = (1, 1) if is_small else (min(_tile(rows, _ROWS), rows), min(_tile(columns, _COLUMNS), columns))
    whole = f"{name}[{', '.join([*map(str, leading), ':', ':'])}]" if leading else name
    sizes = f"is {rows} x {columns}" if marked.ndim > 1 else f"has {columns} elements"
    tiles = "" if is_small else f", in tiles of {f'{height} x ' * (marked.ndim > 1)}{width}"
    lines = {}
    for top in range(0, rows, height):
        cells = [matrix[top : top + height, left : left + width] for left in range(0, columns, width)]
        label = _stretch("row", top, min(top + height, rows) - 1) if marked.ndim > 1 else "elements"
        lines[label] = " ".join(["X" if cell.all() else "x" if cell.any() else "." for cell in cells])
    partly = ", x partly" if any(["x" in line for line in lines.values()]) else ""
    margin = max(map(len, lines))
    return "\n".join(
        [f"{whole} {sizes}{tiles} (X {meaning}{partly})", *[f"{label:{margin}}  {lines[label]}" for label in lines]]
    )


def _tile(length: int, most: int) -> int:
    tile = _USUAL_TILE
    while length > tile * most:
        tile *= 2
    return tile
