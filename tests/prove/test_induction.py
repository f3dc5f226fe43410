"""Loops whose flags, counts and cursors keep them right for any number of iterations, and their broken twins."""

import pytest

from tests.flow.kernels import check

USE = "\nm.Store(Out, 0, 64, Row); @\n"
SLOT = "\nacc = Acc::Load(Tiles, n * 256, 16, Row); @\n"


@pytest.mark.parametrize("trips", ["Count", "1000"])
@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        (f"bool have = #; LOOP {{ if (Table[i]) {{ m = acc; have = true; }} if (have) {USE} }}", "false", "true"),
        (f"uint n = 0; LOOP {{ if (!Table[i]) continue; if (n++ == #) m = acc; }} if (n) {USE}", "0", "1"),
        (f"uint last = #; LOOP {{ uint e = Table[i] & 7; if (e != last) {{ m = acc; last = e; }} {USE} }}", "8", "7"),
        (f"LOOP for (uint j = 0; j < Mode; ++j) {{ if (i == 0 && j == #) m = acc; {USE} }}", "0", "1"),
        (f"LOOP {{ if (i % 8 == #) m = acc; if (i % 8 == 3) {USE} }}", "3", "4"),
    ],
)
def test_a_matrix_is_assigned_before_it_is_read(trips, body, right, wrong):
    body = "Acc m; " + body.replace("LOOP", f"for (uint i = 0; i < {trips}; ++i)")
    check(body.replace("#", right).replace("@", ""))
    check(body.replace("#", wrong).replace("@", "// expect: uninitialized-matrix"))


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        (f"uint n = 0; for (uint k = 0; k < 300; ++k) if (Table[k]) {{ {SLOT} if (++n == #) n = 0; }}", "4", "5"),
        (f"uint n = 0; for (uint k = 0; k < #; ++k) if (Table[k]) {{ {SLOT} ++n; }}", "4", "5"),
        (f"uint c = 0; for (uint k = 0; k < #; ++k) if (Table[k]) {{ uint n = c++ / 50; {SLOT} }}", "200", "201"),
        (f"for (uint j = wave; j < #; j += 4) {{ uint n = 0, t = j; while (t > n) t -= ++n; {SLOT} }}", "10", "11"),
        (f"for (uint s = 1; s < #; s *= 2) if (wave % (2 * s) == 0) {{ uint n = wave + s; {SLOT} }}", "4", "5"),
    ],
)
def test_a_cursor_stays_within_its_array(body, right, wrong):
    check(body.replace("#", right).replace("@", ""))
    check(body.replace("#", wrong).replace("@", "// expect: groupshared-bounds"))


@pytest.mark.parametrize(("test", "mark"), [("<", ""), ("<=", "// expect: uninitialized-matrix")])
def test_the_tiles_that_are_read_are_those_that_were_assigned(test, mark):
    tiles = (
        "for (uint i = 0; i < 4; ++i) for (uint j = 0; j < 4; ++j) if (gid.x * 4 + i < Count && gid.y * 4 + j # Mode)"
    )
    fill, read = tiles.replace("#", "<"), tiles.replace("#", test)
    check(f"Acc all[4][4]; {fill} all[i][j] = acc; {read} {{ Acc m = all[i][j]; {USE.replace('@', mark)} }}")
