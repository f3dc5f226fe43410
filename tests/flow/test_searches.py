"""Plain mistakes are found however far from the first thread and iteration, and correct code needs little searching."""

import pytest

from tests.flow.kernels import check, run

FILL = "Tiles[tid] = 1;"
LOAD = "\nacc = Acc::Load(Tiles, 0, 16, Row);"
NEW = "Acc::Splat(1.0f)"
USE = ".Store(Out, 0, 64, Row);"


@pytest.mark.parametrize("guard", ["k != 5", "k < 50", "k != 99"])
def test_a_barrier_left_out_in_a_late_iteration(guard):
    check(
        f"for (uint k = 0; k < 100; ++k) {{ {FILL} if ({guard}) Sync(); {LOAD} // expect: missing-barrier\nSync(); }}"
    )


def test_one_thread_of_many_writes():
    check(f"if (tid == 700) Tiles[0] = 1; {LOAD} // expect: missing-barrier", threads="1024, 1, 1")


@pytest.mark.parametrize(("length", "mark"), [(4096, ""), (4095, ' // expect: groupshared-bounds "`Memory.big`"')])
def test_only_the_last_of_everything_overruns(length, mark):
    loops = "for (uint k = 0; k < Count; ++k)" + "".join(f"for (uint {n} = 0; {n} < 4; ++{n})" for n in "abcde")
    load = "acc = Acc::Load(Memory.big, gtid.y * 32 + (a + b + c + d + e) * 224 + 256, 16, Row);"
    before = f"struct Shared {{ float big[{length}]; }}; groupshared Shared Memory;"
    check(f"{loops}\n{load}{mark}", before, threads="32, 8, 1")


def test_a_wave_keeps_its_number_throughout_a_witness():
    check(
        """
        for (uint p = 0; p < Mode; ++p)
          for (uint k = wave; k < Count; k += GetGroupWaveCount()) {
            acc.Store(Tiles, wave * 256, 16, Row);
            GroupMemoryBarrier();
            for (uint i = lane; i < 256; i += WaveGetLaneCount()) Log[i] += Tiles[wave * 256 + i];
            GroupMemoryBarrier();
          }
        """,
        wave="32, 64",
    )


@pytest.mark.parametrize(
    "body",
    [
        # A ring of five stages.
        """uint at = 0;
        for (uint k = 0; k < Count; ++k) { acc = Acc::Load(Tiles, at * 192, 16, Row); at = at == 4 ? 0 : at + 1; }""",
        # The next tile is fetched only if there is one.
        f"""Acc next;
        if (wave < Count) next = {NEW};
        for (uint k = wave; k < Count; k += GetGroupWaveCount()) {{
          next{USE}
          if (k + GetGroupWaveCount() < Count) next = {NEW};
        }}""",
        "acc.Store(Out, gid.x % Count * 64, 64, Row);",
    ],
)
def test_correct_code_is_proved_with_little_searching(body):
    analysis = run(body, wave="16, 64")
    assert analysis.diagnostics == []
    assert analysis.entries[0].knowledge.search_steps < 500


@pytest.mark.parametrize("rounded", ["Base - Base % 128", "Base - (Base & 127)"])
def test_rounding_down_by_subtraction(rounded):
    check(f"acc.Store(Out, {rounded}, 64, Row);\nacc.Store(Out, {rounded} + 8, 64, Row); // expect: offset-alignment")


def test_no_base_saves_an_overrun():
    check("acc.Store(Tiles, Base + 768, 16, Row);")
    check("acc.Store(Tiles, Base * 256 + 1024, 16, Row); // expect: groupshared-bounds")


def test_a_layout_that_follows_a_rolled_loop():
    store = "for (uint i = 0; i < 2; ++i)\nacc.Store(Out, 0, 64, i ? Row : Col);"
    check(f"[loop] {store} // expect: runtime-layout")
    check(f"[loop] for (uint k = 0; k < Count; ++k) [unroll] {store}")
