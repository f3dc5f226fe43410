"""Plain mistakes are found however far from the first thread and iteration, and correct code needs little proving."""

import pytest

from hlsl_linalg.prove.questions import prover_of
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
    load = "acc = Acc::Load(Memory.big, wave * 32 + (a + b + c + d + e) * 224 + 256, 16, Row);"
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
        # The first of a row's blocks assigns, and the others add.
        f"""Acc sum; uint begin = Table[gid.x], end = Table[gid.x + 1];
        for (uint batch = begin; batch < end; batch += 32) for (uint i = 0; i < min(end - batch, 32u); ++i) {{
          if (batch + i == begin) sum = {NEW};
          sum{USE}
        }}""",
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
        """uint at = Base;
        for (uint k = 0; k < Count; ++k) at += Pitch;
        for (uint k = 0; k < 6; ++k) acc = Acc::Load(In, at + 128 + k * Mode, 64, Row);""",
        """for (uint k = 0; k < 2; ++k) for (uint i = k; i < 2; ++i) for (uint j = k; j <= i; ++j)
          acc = Acc::Load(Tiles, (i * 2 + j) * 256, 16, Row);""",
    ],
)
def test_correct_code_is_proved_in_few_steps(body):
    analysis = run(body, wave="16, 64")
    assert analysis.diagnostics == []
    assert prover_of(analysis.entries[0].analyses).formulas.budget.steps < 5000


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


@pytest.mark.parametrize(
    ("assigns", "reads", "between"),
    [
        ("Log[0]", "Log[0]", "Log[0] = k;"),
        ("Tile[0] > 0", "Tile[0] > 0", "Sync();"),
        ("WaveActiveAnyTrue(Table[tid])", "WaveActiveAnyTrue(Table[tid])", None),
    ],
)
def test_a_condition_that_a_loop_leaves_alone_goes_the_same_way(assigns, reads, between):
    body = f"Acc m; if ({assigns}) m = {NEW};\nfor (uint k = 0; k < 4; ++k) {{ if ({reads}) m{USE}"
    check(body + "}")
    if between:
        check(f"{body} {between} }} // expect: uninitialized-matrix")


@pytest.mark.parametrize(
    ("assigns", "reads", "mark"),
    [
        ("Table[i]", "Table[j]", ""),
        ("Log[i]", "Log[j]", ""),
        ("Masks[i]", "j == 1 && Masks.y", ""),
        ("Table[i]", "Table[j + 1]", " // expect: uninitialized-matrix"),
    ],
)
def test_two_loops_read_the_same_flags(assigns, reads, mark):
    fill = f"Acc m[4]; for (uint i = 0; i < 4; ++i) if ({assigns}) m[i] = {NEW};"
    check(f"{fill} for (uint j = 0; j < 4; ++j) if ({reads})\nm[j]{USE}{mark}", "uint4 Masks;")


@pytest.mark.parametrize(
    "body",
    [
        f"Acc m; for (uint k = 0; k < 100000; ++k) if (Flag) m = {NEW};\nm{USE}",
        f"Acc m = acc, b = acc, c = acc, d; while (Log[Log[0]++]) {{\nm{USE} m = b; b = c; c = d; d = acc; }}",
    ],
)
def test_a_blank_that_takes_many_iterations_to_arrive(body):
    check(body + " // expect: uninitialized-matrix")


@pytest.mark.parametrize(
    ("guard", "offset", "overruns"),
    [
        ("if (wave < Count)", "wave * 256", True),
        ("for (uint k = wave; k < Count; k += 8)", "k * 256", False),
        ("for (uint k = wave; k < Count; k += 8)", "wave * 256", True),
        ("for (uint k = 0; k < Count; ++k)", "(k + wave) * 256", True),
        ("for (uint k = Base; k < Base + 4; ++k)", "(k - Base) * 256", False),
        ("for (uint k = Base; k < Base + 5; ++k)", "(k - Base) * 256", True),
        ("", "WaveReadLaneAt(wave + lane / 32, 0) * 256", True),
    ],
)
def test_an_unknown_trip_count_is_never_the_reason_for_an_overrun(guard, offset, overruns):
    mark = " // expect: groupshared-bounds" if overruns else ""
    check(f"{guard}\nacc = Acc::Load(Tiles, {offset}, 16, Row);{mark}", threads="256, 1, 1")


def test_an_atomic_reads_what_was_stored():
    before = "groupshared uint Sums[256];"
    before += "using Ints = Matrix<ComponentType::U32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;"
    check("Ints::Splat(1u).Store(Sums, 0, 16, Row); // expect: missing-barrier\nInterlockedAdd(Sums[tid], 1);", before)


def test_a_guard_on_a_product():
    check("uint at = Count * 4; if (at % 128) return;\nacc.Store(Out, at + 4, 64, Row); // expect: offset-alignment")


@pytest.mark.parametrize(
    ("test", "before"),
    [
        ("WaveActiveAllEqual(Table[tid]) && Table[tid]", ""),
        ("Weight(dtid) > 0", "float Weight(uint3 id) { return asfloat(Table[id.x / 128 + id.y]); }"),
        ("Pair(tid).y > 0", "float2 Pair(float x) { return float2(x, Scale); }"),
        ("(uint64_t)dtid.x >> 7", ""),
    ],
)
def test_uniform_though_made_of_thread_ids(test, before):
    check(f"if ({test}) acc{USE}", before)


def test_a_base_read_once_for_each_pass_of_an_outer_loop():
    loops = "for (uint n = 0; n < Count; ++n) { uint base = Log[0]; for (uint k = 0; k < 4; ++k)"
    check(f"{loops}\nacc.Store(Out, base + k * 32, 64, Row); }} // expect: offset-alignment")


def test_a_long_recurrence_is_no_ring():
    rounds = "x = (x ^ 5) & 7;" * 40
    check(f"uint x = 1; for (uint k = 0; k < Count; ++k) {{ acc.Store(Out, x * 128, 64, Row); {rounds} }}")


def test_an_unknown_that_a_branch_tests_is_not_taken_for_zero():
    check("""
        uint at = Base * 128;
        for (uint k = 0; k < Count; ++k) if (Mode == 3) at += 32;
        acc.Store(Out, at, 64, Row); // expect: offset-alignment
        """)


@pytest.mark.parametrize(("first", "expected"), [("k + 1", ""), ("k", "// expect: missing-barrier")])
def test_waves_share_out_the_tiles_of_a_triangle(first, expected):
    check(
        f"""
        for (uint k = 0; k < 4; ++k) {{
          uint job = 0;
          for (uint i = k + 1; i < 4; ++i) for (uint j = {first}; j <= i; ++j) if (job++ % 4 == wave) {{
            Acc panel = Acc::Load(Square, (i * 4 + k) * 256, 16, Row); {expected}
            panel.Store(Square, (i * 4 + j) * 256, 16, Row);
          }}
          Sync();
        }}
        """,
        "groupshared float Square[4096];",
    )
