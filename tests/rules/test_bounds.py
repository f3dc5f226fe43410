import pytest

from tests.flow.kernels import check, run


@pytest.mark.parametrize(
    ("setup", "offset", "words"),
    [
        ("", "800", "ends at byte 4224 (offset 800, stride 16, in elements), but `Tiles` has only 4096 bytes"),
        ("for (uint k = 0; k <= 4; ++k)", "k * 256", "fifth iteration (k = 4)"),
        ("for (uint k = 0; k < 1000000; ++k)", "k / 999999 * 1024", "k = 999999"),
        ("uint k = 0; while (k++ < 4)", "k * 256", "fourth iteration"),
        ("for (uint k = 0; k < 2; ++k)", "(wave + k) * 256", "(k = 1) in wave 3"),
        ("for (int k = 0; k < 4; ++k)", "(k - 1) * 256", "the offset is -256, which wraps around"),
        ("for (uint k = 3; k >= 0; --k)", "k * 256", "fifth iteration (k = 4294967295)"),
        ("for (uint k = 3; k > 0; k -= 2)", "k * 256", "third iteration (k = 4294967295)"),
        ("for (uint k = 0; k < Count; ++k)", "(k & 1) * 1024", "k = 1"),
        ("for (uint k = 0; k < Count; ++k)", "k % 5 * 256", "k = 4"),
        ("for (uint k = 0, s = 0; k < Count; ++k, s ^= 1024)", "s", "k = 1"),
        ("for (uint k = 0; k < Count; ++k)", "wave * 512 + k * 32", "in wave"),
        ("if (wave * 16 < Count)", "wave * 512", "in wave"),
        ("", "gid.x % 5 * 256", "SV_GroupID.x = 4"),
        ("", "Flag ? 1024 : 0", "when `Flag` is true"),
        ("", "1024 + (Base & 32)", "offset 1024"),
        ("if (wave <= 2)", "wave * 512", "in wave 2"),
    ],
)
def test_a_matrix_leaves_its_array(setup, offset, words):
    check(f'{setup} acc.Store(Tiles, {offset}, 16, Row); // expect: groupshared-bounds "{words}"')


@pytest.mark.parametrize(
    ("setup", "offset"),
    [
        ("", "768"),
        ("", "wave * 256"),
        ("", "Base * 256"),
        ("", "Base % 8 * 256"),
        ("", "min(gid.x, 3u) * 256"),
        ("", "gid.x < 4 ? gid.x * 256 : 0"),
        ("if (gid.x < 4)", "gid.x * 256"),
        ("if (wave < 2)", "wave * 512"),
        ("if (wave != 3)", "wave * 256 + 256"),
        ("if (wave > 0)", "(wave - 1) * 256"),
        ("if (wave % 2 == 0)", "wave * 384"),
        ("for (uint k = 0; k != 4; ++k)", "k * 256"),
        ("for (uint k = 4; k-- > 0;)", "k * 256"),
        ("for (uint k = 3; k < 4; --k)", "k * 256"),
        ("for (uint k = 0; k < 4; ++k) if (k + wave < 4)", "(k + wave) * 256"),
        ("for (uint k = wave; k < 4; k += GetGroupWaveCount())", "k * 256"),
        ("for (uint i = 0; i < 4; ++i) for (uint j = 0; j < 4 - i; ++j)", "(i + j) * 256"),
        ("for (uint k = 0; k < Count; ++k)", "k * 1024"),
        ("for (uint k = 0; k < gid.x; ++k)", "k * 256"),
        ("for (uint k = 0; k < min(Count, 8u); ++k)", "k * 256"),
        ("for (uint k = 0; k < 8 && Table[k]; ++k)", "k * 256"),
        ("for (uint k = 0; k < Count; ++k)", "min(k, 7u) * 256"),
        ("for (uint k = 0, s = 0; k < 100; ++k, s = s == 3 ? 0 : s + 1)", "s * 256"),
        ("uint at = 768; for (uint k = 0; k < Count; ++k) at += 256;", "at"),
        ("uint at = 0; for (uint k = 0; k < 3; ++k) at += 256;", "at"),
    ],
)
def test_a_matrix_stays_within_its_array(setup, offset):
    check(f"{setup} acc.Store(Tiles, {offset}, 16, Row);")


def test_breaks_narrow_a_loop():
    check("for (uint k = 0; k < 9; ++k) { if (k == 4) break; acc.Store(Tiles, k * 256, 16, Row); }")
    check("for (uint k = 0; ; ++k) { acc.Store(Tiles, k * 256, 16, Row); if (k >= 3) return; }")
    check("uint k = 0; do acc.Store(Tiles, k * 256, 16, Row); while (++k < 4);")
    check("uint k = 0; do acc.Store(Tiles, k * 256, 16, Row); while (k++ < 4); // expect: groupshared-bounds")


def test_each_allowed_wave_size_counts():
    slot = "acc.Store(Tiles, wave * 256, 16, Row);"
    check(slot + ' // expect: groupshared-bounds "at a wave size of 16"', wave="16, 64")
    check(slot + ' // expect: groupshared-bounds "at a wave size of 32"', wave="", threads="256, 1, 1")
    check(slot, wave="")
    check(slot, wave="", threads="256, 1, 1", wave_sizes=(64,))
    check(slot + " // expect: groupshared-bounds", wave="", wave_sizes=(16, 32))
    check(slot, wave="16, 64", wave_sizes=(32,))
    check("acc.Store(Tiles, wave * WaveGetLaneCount() * 4, 16, Row);", wave="16, 64")


def test_the_array_may_be_a_member_or_a_parameter():
    before = """
        struct Stage { float head[32]; float tile[256]; }; groupshared Stage Shared;
        void Put(Acc m, groupshared float to[256], uint at) { m.Store(to, at, 16, Row); } // expect: groupshared-bounds
        """
    check("Put(acc, Tile, 32);\nacc.Store(Shared.tile, 32, 16, Row); // expect: groupshared-bounds", before)


def test_bytes_given_for_elements():
    [found] = check('acc.Store(Tile, 0, 64, Row); // expect: groupshared-bounds "elements, not bytes"').diagnostics
    assert found.span.text == "64"


def test_the_picture_shows_where_the_rows_leave():
    [found] = run("acc.Store(Tile, 32, 16, Row);").diagnostics
    assert found.picture.splitlines() == [
        "Tile    ===========================================       bytes 0..1023",
        "row 0        ===                                          bytes 128..191",
        "...",
        "row 13                                          ===       bytes 960..1023",
        "row 14                                             XX     bytes 1024..1087",
        "row 15                                               XXX  bytes 1088..1151",
    ]
