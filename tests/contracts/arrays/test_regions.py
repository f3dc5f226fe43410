"""How the wrong elements of an array are named and drawn."""

import numpy as np
import pytest

from hlsl_linalg.contracts.arrays.regions import picture, region


def marked(shape, index):
    found = np.zeros(shape, bool)
    found[index] = True
    return found


@pytest.mark.parametrize(
    ("shape", "index", "words"),
    [
        ((17, 16), np.s_[16], "row 16 of `C` is"),
        ((17, 16), np.s_[:, 8:], "columns 8..15 of `C` are"),
        ((17, 16), np.s_[2:4, 5], "column 5 of rows 2..3 of `C` is"),
        ((17, 16), np.s_[3, 4], "`C[3, 4]` is"),
        ((17, 16), np.s_[:], "all of `C` is"),
        ((17, 16), np.s_[::2], "144 of the 272 elements of `C` are"),
        ((64,), np.s_[10:20], "elements 10..19 of `C` are"),
        ((64,), np.s_[10:20:3], "4 of elements 10..19 of `C` are"),
        ((2, 8, 8), np.s_[1, 4:], "`C[1, 4:8, :]` is"),
    ],
)
def test_region(shape, index, words):
    assert region("C", marked(shape, index))[0] == words


def test_a_picture_shows_tiles_and_stays_small():
    assert picture("C", marked((2, 20, 40), np.s_[1, 16:, 8:]), "wrong").splitlines() == [
        "C[1, :, :] is 20 x 40, in tiles of 16 x 16 (X wrong, x partly)",
        "rows 0..15   . . .",
        "rows 16..19  x X X",
    ]
    lines = picture("C", marked((3000, 3000), np.s_[5]), "wrong").splitlines()
    assert len(lines) <= 17 and max(map(len, lines)) <= 90
