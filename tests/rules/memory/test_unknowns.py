"""Races among accesses that hold run-time values, or that are too many to enumerate."""

import pytest

from tests.rules.memory.kernels import check, run

RACE, BARRIER = " // expect: data-race\n", " // expect: missing-barrier\n"


def test_the_fast_and_the_slow_path_of_an_edge_exclude_each_other():
    check(
        """
        uint top = (gid.y * 4 + wave) * 16, left = gid.x * 16;
        if (top + 16 <= Base && left + 16 <= Count) {
          Acc::Load(In, wave * 1024, 64, Row).Store<4>(Out, (top * Pitch + left) * 4, Pitch * 4, Row);
          return;
        }
        for (uint e = lane; e < 256; e += 32)
          if (top + e / 16 < Base && left + e % 32 < Count)
            Out.Store(((top + e / 16) * Pitch + left + e % 32) * 4, 0);""",
        ignored=("d3d-alignment",),
    )


@pytest.mark.parametrize(
    "body",
    [
        "Tile[tid] = 1; %s for (uint q = Table[tid], i = 0; i < 8; ++i, q >>= 4) Log[tid] += Tile[q & 15];",
        "Tile[tid / Count * 16 + tid %% Count] = 1; %s Log[tid] = Tile[0];",
    ],
    ids=["nibbles of a word", "rows of unknown length"],
)
def test_addresses_that_unknowns_go_into(body):
    check(body % "Sync();")
    check(body % "" + BARRIER)


@pytest.mark.parametrize("rows", [16, 8])
def test_coordinates_in_a_loop_that_counts_down(rows):
    loop = "for (uint i = acc.Length(); i--;) { uint2 at = acc.GetCoordinate(i);"
    check(loop + f"Log[(wave * {rows} + at.x) * 16 + at.y] = wave; }}" + RACE * (rows < 16))


def test_a_sample_of_a_large_access_shows_its_race():
    check("for (uint k = 0; k < 4096; ++k) Log[k * 128 + tid] = dtid.x;" + RACE)


def test_a_sample_without_a_race_is_no_pass():
    body = "for (uint k = 0; k < 8192; ++k) Log[k * 64 + tid / 2] = k == 5000 ? Table[k + tid] : 0;"
    assert [each.rule for each in run(body).diagnostics] == ["not-checked"]


@pytest.mark.parametrize(("index", "races"), [("lane", False), ("tid", True), ("lane + wave", True)])
def test_every_wave_finishes_one_reduction(index, races):
    check(f"Tile[tid] = Table[tid]; Sync(); Log[0] = WaveActiveSum(lane < 4 ? Tile[{index}] : 0);" + RACE * races)


FILL = "if (wave == 0) acc.Store(Tiles, (%s) * 256, 16, Row);"
USE = "acc = Acc::Load(Tiles, (%s) * 256, 16, Row);"


@pytest.mark.parametrize(
    ("loop", "stage"),
    [
        ("for (uint k = Table[gid.x]; k < Count; ++k)", "k & 1"),
        ("for (uint k = gid.z * Base; k < min(Count, (gid.z + 1) * Base); k += 16)", "k / 16 % 2"),
        ("for (uint k = gid.z * (Count / Mode); k < Count; ++k)", "k % 2"),
        ("for (int k = int(Count) - 1; k >= 0; --k)", "k & 1"),
    ],
)
@pytest.mark.parametrize("barrier", ["Sync();", ""])
def test_a_ring_that_starts_at_an_unknown(loop, stage, barrier):
    step = f"uint s = {stage}; {FILL % 's ^ 1'} {USE % 's'} {barrier}"
    check(f"{FILL % 0} {FILL % 1} Sync();\n{loop} {{ {step} }}" + BARRIER * (not barrier))


def test_a_ring_may_rely_on_an_even_start():
    step = f"{FILL % '(k + 1) % 2'} {USE % 'k % 2'} acc.InterlockedAccumulate(Out, 0, 64, Row); Sync();"
    check(f"{FILL % 0} Sync(); for (uint k = Base; k < Count; ++k) {{ {step} }}")


@pytest.mark.parametrize("barrier", ["Sync();", ""])
def test_the_last_stage_of_each_tile(barrier):
    steps = f"for (uint k = gid.z * Base; k < Count; ++k) {{ Sync(); {FILL % 's ^ 1'} {USE % 's'} s ^= 1; }}"
    tile = f"uint s = 0; Sync(); {FILL % 0} {steps} {barrier} {USE % 's'}"
    check(f"for (uint n = 0; n < 4; ++n) {{ {tile} }}" + BARRIER * (not barrier))


def test_groups_may_look_up_different_slots_of_a_buffer():
    check("for (uint k = Table[gid.x]; k < Table[gid.x + 1]; ++k) Log[k % 4 * 128 + tid] = k;")


PARTS = "groupshared uint Bins[320], Rows[2][128]; groupshared struct { uint bins[64], rest[128]; } Both;"
CLEAR = """for (uint z = tid; z < 320; z += 128) Bins[z] = Rows[z / 128 % 2][tid] = Both.rest[tid] = 0;
if (tid < 64) Both.bins[tid] = 0; Sync(); uint key = Table[tid];"""


@pytest.mark.parametrize(
    "body",
    [
        "InterlockedAdd(Bins[key], 1); if (tid < 64) Bins[256 + tid] = tid;",
        "InterlockedAdd(Bins[wave * 64 + key], 1); if (tid < 64) Log[tid] = Bins[256 + tid];",
        "Bins[key] = tid; if (tid == 0) { Bins[318] = 1; Bins[319] = 2; }",
        "uint slot; InterlockedAdd(Bins[100], 1, slot); if (slot < 100) Bins[slot] = tid;",
        "InterlockedAdd(Rows[0][key], 1); Rows[1][tid] = tid;",
        "InterlockedAdd(Both.bins[key], 1); Both.rest[tid] = tid;",
    ],
)
def test_a_scattered_index_keeps_to_its_part(body):
    check(CLEAR + body, PARTS)


@pytest.mark.parametrize(
    "body",
    [
        "InterlockedAdd(Bins[key], 1); Log[tid] = Bins[200];",
        "InterlockedAdd(Bins[key], 1); Log[tid] = Bins[tid * 2 + 65];",
        "InterlockedAdd(Bins[key % 320], 1); Log[tid] = Bins[319];",
        "InterlockedAdd(Bins[256 + key], 1); Log[tid] = Bins[256 + lane * 2 + 1] + Bins[256];",
        "uint slot; InterlockedAdd(Bins[100], 1, slot); if (slot <= 100) Bins[slot] = tid;",
        "InterlockedAdd(Rows[0][key], 1); Log[tid] = Rows[0][127];",
    ],
)
def test_a_scattered_index_may_hit_all_of_its_part(body):
    check(CLEAR + body + BARRIER, PARTS)


@pytest.mark.parametrize(
    "result",
    [
        "Acc::Load(In, wave * 1024, 64, Row).Get(0)",
        "Multiply<float>(Weights::Load<Row>(In, 0, 32), In.Load<vector<half, 16> >(tid * 32))[3]",
    ],
)
def test_an_index_from_a_linalg_result_is_scattered(result):
    count = f"InterlockedAdd(Bins[uint({result}) & 127], 1);"
    check(f"{CLEAR} {count} Log[tid] = Bins[tid];{BARRIER}", PARTS)
    check(f"{CLEAR} {count} Log[tid] = Bins[128 + tid];", PARTS)
    check(f"{CLEAR} {count} Sync(); Log[tid] = Bins[tid];", PARTS)
