"""Kernels that find their tiles by searching run-time tables, in loops within loops."""

import pytest

from tests.flow.kernels import check

GROUPED = """
uint tile = gid.x, first = 0;
for (uint problem = 0; problem < Count; ++problem) {
  const uint rows = Table[problem * 3], columns = Table[problem * 3 + 1], start = Table[problem * 3 + 2];
  const uint across = (columns + 31) / 32, tiles = (rows + 31) / 32 * across;
  for (; tile >= first && tile < first + tiles; tile += Mode) {
    const uint row = (tile - first) / across * 32 + wave / 2 * 16, column = (tile - first) % across * 32;
    for (uint k = 0; k < Pitch; k += 16)
      acc = Acc::Load(In, start + ((row + k) * columns + column + wave % 2 * 16) * 2, columns * 2, Row);
  }
  first += tiles;
}
"""

RAGGED = """
uint sequence = 0, first = 0;
for (uint job = gid.x;; job += Mode) {
  for (; sequence < Count; ++sequence) {
    const uint jobs = (Table[sequence + 1] - Table[sequence] + 15) / 16;
    if (job < first + jobs) break;
    first += jobs;
  }
  if (sequence == Count) return;
  Sync();
  for (uint row = tid; row < Pitch; row += 128) Tile[row] = Table[job - first + row];
  Sync();
  for (uint k = 0; k < Pitch; k += 16) acc = Acc::Load(Tile, k + OFFSET, 16, Row);EXPECTED
}
"""


def test_a_search_for_a_note_neither_runs_away_nor_fails_the_check():
    check(GROUPED, api="2026-09", ignored=["d3d-alignment"])


@pytest.mark.parametrize(("offset", "expected"), [("0", ""), ("1", " // expect: groupshared-bounds")])
def test_a_cursor_that_an_inner_loop_moves_on(offset, expected):
    check(RAGGED.replace("OFFSET", offset).replace("EXPECTED", expected), api="2026-09", ignored=())


def test_a_stride_that_is_a_product_of_sizes_inside_two_schedulers():
    inner = (
        RAGGED.replace("gid.x", "(tile - done) % across")
        .replace("EXPECTED", "")
        .replace("+ 15) / 16", "+ 15) / 16 * Mode")
    )
    inner = inner.replace("Tile, k + OFFSET, 16", "In, k * 2, Mode * Pitch * 2")
    check(
        f"""
        uint tile = gid.x, done = 0;
        for (uint problem = 0; problem < Count; ++problem) {{
          const uint across = (Table[problem * 2] + 31) / 32, tiles = across * Table[problem * 2 + 1];
          for (; tile >= done && tile < done + tiles; tile += Mode) {{ {inner} }}
          done += tiles;
        }}
        """,
        api="2026-09",
        ignored=["d3d-alignment"],
    )
