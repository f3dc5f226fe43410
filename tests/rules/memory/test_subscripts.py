import pytest

from tests.rules.memory.kernels import CLEARED, check, run

HERE = " // expect: index-bounds\n"


@pytest.mark.parametrize(
    ("statement", "leaves"),
    [
        ("Tile[tid + 128] = 1;", False),
        ("Tile[tid + 129] = 1;", True),
        ("Tile[tid - 1] = 1;", True),
        ("if (tid) Tile[tid - 1] = 1;", False),
        ("Tile[Base + tid] = 1;", False),
        ("if (Base == 200) Tile[Base + tid] = 1;", True),
        ("if (tid + 200 < Count) Tile[tid + 200] = 1;", False),
        ("if (tid < Count) Tile[tid + 256] = 1;", True),
        ("for (uint k = 0; k < Count; k += 128) if (k + tid < Count) Tile[tid + 200] = 1;", True),
        ("Tile[256 + Base % 4] = 1;", True),
        ("float own[128]; for (uint s = Count / 2; s; s >>= 1) if (tid < s) own[tid + s] = 1;", False),
        ("Grid[0][tid / 4] = 1;", True),
        ("float4 v = Scale; Log[tid] = v[tid % 5];", True),
        ("float own[4]; for (uint k = 0; k < Count; ++k) own[k] = 1;", False),
        ("float own[4]; own[4] = 1;", True),
        ("Log[tid] = Constants[tid % 3];", True),
        ("Log[tid] = Uniforms[tid];", False),
        ("for (uint s = 64; s; s /= 2) { if (tid < 64) Tile[(tid / s * 2 + 1) * s + tid % s + 128] = 1; }", False),
        ("for (uint s = 64; s; s /= 2) { if (tid < 64) Tile[(tid / s * 2 + 1) * s + tid % s + 129] = 1; }", True),
    ],
)
def test_subscripts(statement, leaves):
    before = "groupshared float Grid[16][16]; static const float Constants[2] = {1, 2}; float Uniforms[4];"
    check(statement + HERE * leaves, before)


def test_a_helper_that_only_computes_is_checked_too():
    helper = "float Sum(float x) { float own[2] = {x, x}, s = 0; for (uint k = 0; k < 3; ++k) s += own[k];"
    check("Log[tid] = Sum(Table[tid]);", helper + HERE + "return s; }")


@pytest.mark.parametrize(
    ("test", "guard", "leaves"), [("<", "", False), ("<=", "", True), ("<=", "if (at.x < 16)", False)]
)
def test_a_loop_that_runs_to_the_length_itself(test, guard, leaves):
    loop = f"for (uint i = 0; i {test} acc.Length(); ++i) {{ uint2 at = acc.GetCoordinate(i); {guard}"
    check(loop + "Tiles[wave * 256 + at.x * 16 + at.y] = acc.Get(i); }" + " // expect: index-bounds" * leaves)


@pytest.mark.parametrize(("start", "more", "leaves"), [("1", 0, False), ("1", 1, True), ("Count", 1, False)])
def test_the_stride_of_a_tree_is_a_size_only_if_the_host_chooses_it(start, more, leaves):
    loop = f"for (uint s = {start}; s < 256; s *= 2) if (tid < s) own[tid + s + {more}] = 1;"
    check("float own[256]; " + loop + HERE * leaves)


@pytest.mark.parametrize(
    "loop",
    [
        "for (uint i = 0; (sum += Tile[i], i < 256); ++i);",
        "for (uint i = 0; i < 999; ++i) { sum += Tile[i]; if (i >= 256) break; }",
        "uint i = 0; do { sum += Tile[i]; } while (i++ < 256);",
        "for (uint i = 0; i < 256; ++i) sum += Tile[i + gid.x % 2];",
    ],
)
def test_the_iteration_that_ends_a_loop_and_the_other_groups_count(loop):
    assert [each.rule for each in run(CLEARED + "uint sum = 0;" + loop).diagnostics] == ["index-bounds"]
