import pytest

from tests.rules.memory.kernels import ELEMENTS, check, run

HERE = " // expect: uninitialized-groupshared\n"
HALF = "if (tid < 64) Tile[tid] = tid; Sync();\n"
TILES = """
    using Left = Matrix<ComponentType::F32, 16, 16, MatrixUse::A, MatrixScope::Wave>;
    using Right = Matrix<ComponentType::F32, 16, 16, MatrixUse::B, MatrixScope::Wave>;
    """


@pytest.mark.parametrize(
    ("fill", "covers"),
    [
        ("Tile[tid] = 1;", True),
        ("Tile[tid * 2] = 1;", False),
        ("if (Flag) Tile[tid] = 1;", True),
        ("if (tid < Count && tid < 100) Tile[tid] = 1;", False),
        ("if (gid.x == 0) Tile[tid] = 1;", False),
        ("Tile[Base + tid] = 1;", True),
        ("Tile[Table[tid]] = 1;", True),
        ("Tile[Table[tid] * 2] = 1;", False),
        ("for (uint k = 0; k < Count; ++k) if (wave == 0) Tile[k * 32 + lane] = 1;", True),
        ("for (uint k = 0; k < Count; ++k) if (tid < 16) Tile[k * 32 + lane] = 1;", False),
        ("for (uint k = 0; k < Count; ++k) if (k > 5) Tile[tid] = 1;", True),
        ("for (uint s = 64; s > 0; s >>= 1) if (tid < s) Tile[s + tid] = 1;", False),
        ("Unseen();", True),
    ],
)
def test_what_counts_as_written(fill, covers):
    check(f"{fill} Sync();\nLog[dtid.x] = Tile[tid];" + HERE * (not covers), "void Unseen();")


@pytest.mark.parametrize(
    ("use", "matters"),
    [
        ("float x = Tile[tid];", False),
        ("float x = Tile[tid]; if (tid < 64) Log[tid] = x;", False),
        ("float x = Tile[tid]; if (tid < 65) Log[tid] = x;", True),
        ("Log[tid] = select(tid < 64, Tile[tid], 0);", False),
        ("if (Tile[tid] > 0) Log[tid] = 1;", True),
        ("if (tid < Count) Log[tid] = Tile[tid];", True),
        ("for (uint i = tid; i < Count; i += 128) Log[i] = Tile[i];", False),
        ("Log[tid] = Tile[Table[tid]];", False),
        ("Log[tid] = Tile[128 + Table[tid] % 128];", True),
        ("float x = WaveActiveSum(Tile[lane * 4]); if (lane == 0) Log[wave] = x;", True),
        ("Log[tid] = WaveReadLaneFirst(Tile[lane * 4]);", False),
        ("Tiles[tid] = Tile[tid]; Sync(); Log[tid] = Tiles[tid / 2];", False),
        ("Tiles[tid] = Tile[tid]; Sync(); Log[tid] = Tiles[127 - tid];", True),
    ],
)
def test_garbage_that_reaches_nothing_is_silent(use, matters):
    check(HALF + use + HERE * matters)


def test_parts_of_a_value():
    before = (
        "struct Row { half a; float b; uint c : 4, d : 4; }; groupshared Row Rows[128]; groupshared float4 Four[128];"
    )
    check("Rows[tid].a = 1; Row row = Rows[tid]; Log[tid] = row.a;", before)
    check("Rows[tid].a = 1; Row row = Rows[tid];" + HERE + "Log[tid] = row.b;", before)
    check("Rows[tid].c = 1; Log[tid] = Rows[tid].c;", before)
    check("Four[tid].xyz = 1; float4 v = Four[tid] * Scale; Log[tid] = v.x + v.z;", before)
    check("Four[tid].xyz = 1; float4 v = Four[tid] * Scale;" + HERE + "Log[tid] = v.w;", before)


def test_a_write_on_the_other_side_of_a_branch_does_not_count():
    check("if (Flag) Tile[tid] = 1; else Log[tid] = Tile[tid];" + HERE)


def test_the_order_within_a_loop():
    loop = "if (tid == 0) { Tile[0] = 1; for (uint k = 1; k < 200; ++k) Tile[k] = Tile[%s]; %s Log[0] = Tile[199]; }"
    check(loop % ("k - 1", ""))
    check(loop % ("k + 1", HERE))


def test_an_atomic_reads():
    check("InterlockedAdd(Total, 1);", "groupshared uint Total;")
    check("InterlockedAdd(Total, 1);" + HERE + "Sync(); Log[tid] = Total;", "groupshared uint Total;")


def test_garbage_keeps_to_its_rows_through_a_multiply():
    start = (
        "Tile[tid] = 1; Sync();\nLeft a = Left::Load(Tile, 0, 16, Row);{}acc.MultiplyAccumulate(a, Right::Splat(1.0f));"
    )
    check(start.format(HERE) + "acc.Store(Out, wave * 1024, 64, Row);", TILES)
    for rows in (8, 9):
        begin = start.format(HERE * (rows > 8))
        check(begin + ELEMENTS + f"if (at.x < {rows}) Log[wave * 256 + at.x * 16 + at.y] = acc.Get(i); }}", TILES)
        staged = "acc.Store(Tiles, wave * 256, 16, Row); Sync();"
        staged += f"if (lane < {rows}) Log[tid] = Tiles[wave * 256 + lane * 16];"
        check(begin + staged, TILES)


@pytest.mark.parametrize(
    ("use", "matters"),
    [
        ("Log[tid] = held[0] + held[3];", False),
        ("Log[tid] = held[4];", True),
        ("float s = 0; for (uint j = 0; j < 4; ++j) s += held[j]; Log[tid] = s;", False),
        ("float s = 0; for (uint j = 0; j < 5; ++j) s += held[j]; Log[tid] = s;", True),
        ("held[4] = 0; Log[tid] = held[4];", False),
        ("Out.Store<vector<float, 8> >(tid * 32, held);", True),
    ],
)
def test_garbage_keeps_to_its_element_of_a_local(use, matters):
    read = "vector<float, 8> held; for (uint i = 0; i < 8; ++i) held[i] = Tile[i * 16 + tid % 16];"
    check(HALF + read + (HERE if matters else "\n") + use)


@pytest.mark.parametrize(("test", "is_early"), [("k > Base", False), ("!first", False), ("k > 0", True)])
def test_a_read_that_only_later_iterations_make(test, is_early):
    loop = f"bool first = true; for (uint k = Base; k < Count; ++k) {{ if (Table[k]) continue; if ({test})"
    check(loop + "Log[tid] += Tile[tid];" + HERE * is_early + "Tile[tid] = k; first = false; }")


@pytest.mark.parametrize(("rounds", "after", "matters"), [(2, "", False), (3, "", True), (2, "s += now;", True)])
def test_the_last_prefetch_reaches_nothing(rounds, after, matters):
    loop = f"Tiles[tid] = Tiles[tid + 128] = 1; float s = 0, now = Tiles[tid]; for (uint k = 0; k < {rounds}; ++k) {{"
    fetch = "float ahead = Tiles[(k + 1) * 128 + tid];" + HERE * matters
    check(loop + fetch + f"s += now; now = ahead; }} {after} Log[tid] = s;")


@pytest.mark.parametrize("rounds", [2, 3])
@pytest.mark.parametrize(
    "step",
    [
        "Left ahead = FETCH;{}acc.MultiplyAccumulate(a[0], Right::Splat(1.0f)); a[0] = ahead;",
        "a[(k + 1) % 2] = FETCH;{}acc.MultiplyAccumulate(a[k % 2], Right::Splat(1.0f));",
    ],
)
def test_the_last_prefetch_of_a_matrix_reaches_nothing(step, rounds):
    start = "for (uint z = tid; z < 512; z += 128) Tiles[z] = 1; Sync(); Left a[2]; a[0] = a[1] = Left::Splat(1.0f);"
    step = step.replace("FETCH", "Left::Load(Tiles, (k + 1) * 256, 16, Row)").format(HERE * (rounds > 2))
    check(start + f"for (uint k = 0; k < {rounds}; ++k) {{ {step} }} acc.Store(Out, wave * 1024, 64, Row);", TILES)


@pytest.mark.parametrize("used", [64, 65])
def test_garbage_that_stays_in_the_padding_of_a_scan(used):
    scan = (
        "for (uint o = 1; o < 128; o *= 2) { float v = tid >= o ? Tile[tid - o] : 0; Sync(); Tile[tid] += v; Sync(); }"
    )
    found = run(HALF + scan + f"if (tid < {used}) Log[tid] = Tile[tid];")
    assert [each.rule for each in found.diagnostics] == ["uninitialized-groupshared"] * (used > 64)


@pytest.mark.parametrize(
    ("use", "matters"),
    [
        (
            "Words[tid] = (Words[tid] & 0xff00) | tid; Words[tid] = (Words[tid] & 0xff) | 256; Log[tid] = Words[tid];",
            False,
        ),
        ("InterlockedAnd(Words[tid], 0); InterlockedOr(Words[tid], tid); Log[tid] = Words[tid];", False),
        ("Words[tid] |= 1; Log[tid] = Words[tid];", True),
        ("Log[tid] = Words[tid] & (tid < 64 ? ~0u : 0);", False),
        ("Log[tid] = Words[tid] & (tid < 65 ? ~0u : 0);", True),
        ("Log[tid] = Words[tid] * (tid < 64);", False),
    ],
)
def test_garbage_that_a_mask_removes(use, matters):
    check("if (tid < 64) Words[tid] = 1;\n" + use + HERE * matters, "groupshared uint Words[128];")


def test_a_write_that_races_is_not_also_blamed_for_its_gaps():
    check("Tile[tid / 2] = tid; // expect: data-race\nSync(); Log[tid] = Tile[tid];")


def test_a_read_with_too_many_executions_to_list():
    fill = "for (uint i = tid; i < 512; i += 1024) Tiles[i] = 1; Sync(); float s = 0; for (uint j = 0; j < 1024; ++j)"
    check(fill + "s += Tiles[(j + tid) % 1024];" + HERE + "Log[tid] = s;", threads="1024, 1, 1")


def test_garbage_is_not_followed_into_a_function_that_does_not_parse():
    broken = "void Put(Acc tile) { tile.; tile.Store(Tiles, 0, 16, Row); }"
    found = run("Put(Acc::Load(Tile, 0, 16, Row)); Sync(); Log[tid] = Tiles[tid];", broken).diagnostics
    assert [each.rule for each in found] == ["syntax"]
