"""Conflicts behind guards that multiply and divide sizes, or that follow from where earlier loops ended."""

import pytest

from tests.shaders import expect

SYNC = "GroupMemoryBarrierWithGroupSync();"
KERNEL = """
cbuffer Sizes { uint Count, Groups, Rows, Columns; };
StructuredBuffer<uint> Table;
groupshared float Tile[512];
[WaveSize(32)] [numthreads(256, 1, 1)] void main(uint t : SV_GroupIndex, uint g : SV_GroupID) {
  float sum = 0;
  BODY
  Out.Store<float>((g * 256 + t) * 4, sum);
}
"""


def check(body):
    expect(KERNEL.replace("BODY", body).replace("SYNC", SYNC), all_kernels=True)


def test_all_threads_leave_a_uniform_loop_together():
    check("""
    uint tile = g, first = 0;
    for (uint p = 0; p < Count; p++) {
      const uint rows = Table[p * 3], across = (Table[p * 3 + 1] + 15) / 16, tiles = (rows + 31) / 32 * across;
      for (; tile >= first && tile < first + tiles; tile += Groups) {
        for (uint k = 0; k < Table[p * 3 + 2]; k++) {
          Tile[k % 2 * 256 + t] = k;
          SYNC
          sum += Tile[k % 2 * 256 + 255 - t];
        }
        if ((tile - first) / across * 32 + 32 <= rows) SYNC
        else SYNC
      }
      first += tiles;
    }
    """)


def test_waves_that_leave_a_loop_apart_keep_their_own_counts():
    check("""
    uint steps = 0;
    while (Table[GetGroupWaveIndex() * 8 + steps]) steps++;
    if (t == 0 && steps == 0) Tile[0] = 1;
    if (t == 32 && steps == 1) Tile[0] = 2; // expect: missing-barrier
    """)


@pytest.mark.parametrize(("barrier", "expected"), [("SYNC", ""), ("", "// expect: missing-barrier")])
def test_a_stripe_of_stream_k(barrier, expected):
    check(f"""
    const int rows = Rows, columns = int(Columns) * int(Count), groups = Groups;
    const int share = (rows * columns + groups - 1) / groups;
    const int row = share * g % rows, column = share * g / rows;
    int left = share * (g + 1) - (rows * column + row);
    if (left < 0 || column >= columns) left = 0;
    if (row + left > rows) left = rows - row;
    if (left != 0 && left != 1 && left - 1 > 3) {{ Tile[t] = t; {barrier} sum = Tile[255 - t]; }} {expected}
    """)


def test_one_chosen_thread_may_write_many_times():
    check("""
    for (uint i = 0; i < 64; i++)
      if (Table[0] == t + 1) Tile[i * i % 3] = i + t;
    """)


def test_thousands_of_barriers_that_may_be_skipped_spend_the_budget():
    expect(
        f"""
        groupshared float Tile[8192];
        [numthreads(4, 1, 1)] void main(uint t : SV_GroupIndex) {{ // expect: not-checked "may be skipped"
          for (uint i = 0; i < 2048; i++) {{
            Tile[i * 4 + (t ^ i % 4)] = t;
            if (In.Load(i * 4)) {{ {SYNC} Out.Store<float>(t * 4, Tile[i * 4 + (t ^ 1)]); {SYNC} }}
          }}
        }}
        """,
        all_kernels=True,
    )
