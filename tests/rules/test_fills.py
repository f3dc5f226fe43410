"""Setting every element of a matrix assigns it."""

import pytest

from tests.flow.kernels import check

READ = "m.Store(Out, wave * 1024, 64, Row);"
LOOP = "for (uint i = 0; i < m.Length(); ++i)"
HELPERS = f"""
    void Clear(out Acc m) {{ {LOOP} m.Set(i, 0.0f); }}
    template <typename T> T Doubled(T from) {{ T m; {LOOP} m.Set(i, 2 * from.Get(i)); return m; }}
    void Put(inout Acc m, uint i) {{ m.Set(i, 1.0f); }}
    struct Holder {{ Acc held; void Fill() {{ for (uint i = 0; i < held.Length(); ++i) held.Set(i, 0.0f); }} }};
    """


@pytest.mark.parametrize(
    "fill",
    [
        f"{LOOP} m.Set(i, 1.0f);",
        "for (uint i = 0; i < acc.Length(); ++i) m.Set(i, 2 * acc.Get(i));",
        "[unroll] for (int i = 0; i != (int)m.Length(); i++) m.Set(i, 1.0f);",
        "for (uint i = 0, n = m.Length(); i < n; i += 1) m.Set(i, 1.0f);",
        "for (uint i = 0; i <= m.Length() - 1; ++i) m.Set(i, 1.0f);",
        "for (uint i = m.Length(); i-- > 0;) m.Set(i, 1.0f);",
        "for (int i = m.Length() - 1; i >= 0; --i) m.Set(i, 1.0f);",
        "for (uint i = m.Length(); i > 0; --i) m.Set(i - 1, 1.0f);",
        f"{LOOP} m.Set(m.Length() - 1 - i, 1.0f);",
        "uint i = 0; while (i < m.Length()) m.Set(i++, 1.0f);",
        "uint i = 0; do m.Set(i, 1.0f); while (++i < m.Length());",
        "for (uint i = 0; ; ++i) { if (i >= m.Length()) break; m.Set(i, 1.0f); }",
        "for (uint i = 0; i < m.Length(); i += 2) { m.Set(i, 1.0f); m.Set(i + 1, 2.0f); }",
        "for (uint i = 0; i < m.Length() / 4; ++i) for (uint j = 0; j < 4; ++j) m.Set(i * 4 + j, 1.0f);",
        "for (uint i = 0; i < 256; ++i) if (i < m.Length()) m.Set(i, 1.0f);",
        "for (uint i = 0; i < 256 / WaveGetLaneCount(); ++i) m.Set(i, 1.0f);",
        f"{LOOP} {{ uint2 at = m.GetCoordinate(i); m.Set(i, at.x == at.y); }}",
        f"{LOOP} {{ if (m.GetCoordinate(i).x < Count) m.Set(i, 1.0f); else m.Set(i, 0.0f); }}",
        f"{LOOP} {{ if (Table[i]) {{ m.Set(i, 0.0f); continue; }} m.Set(i, 1.0f); }}",
        f"{LOOP} {{ m.Set(i, 0.0f); if (Table[i]) m.Set(i, m.Get(i) + 1); }}",
        f"if (Flag) {{ {LOOP} m.Set(i, 1.0f); }} else {{ {LOOP} m.Set(i, 0.0f); }}",
        f"if (Flag) m = acc; else {LOOP} m.Set(i, 0.0f);",
        f"{LOOP} Put(m, i);",
        "Clear(m);",
        "m = Doubled(acc);",
        "Holder h; h.Fill(); m = h.held;",
        "Acc all[2]; for (uint k = 0; k < 2; ++k) for (uint i = 0; i < all[k].Length(); ++i) all[k].Set(i, 0.0f);"
        "m = all[1];",
        "Acc all[2]; for (uint i = 0; i < acc.Length(); ++i) { all[0].Set(i, 0.0f); all[1].Set(i, 1.0f); } m = all[1];",
        f"for (uint k = 0; k < Count; ++k) {{ {LOOP} m.Set(i, k); {READ} }} m = acc;",
    ],
)
def test_every_element_is_set(fill):
    check(f"Acc m; {fill}\n{READ}", HELPERS)


@pytest.mark.parametrize(
    "fill",
    [
        "m.Set(0, 1.0f);",
        "for (uint i = 1; i < acc.Length(); ++i) m.Set(i, 1.0f);",
        "for (uint i = 0; i < acc.Length() - 1; ++i) m.Set(i, 1.0f);",
        "for (uint i = 0; i < acc.Length() / 2; ++i) m.Set(i, 1.0f);",
        "for (uint i = 0; i < acc.Length(); i += 2) m.Set(i, 1.0f);",
        "for (uint i = 0; i < acc.Length(); ++i) m.Set(0, 1.0f);",
        "for (uint i = 0; i < acc.Length(); ++i) if (acc.GetCoordinate(i).x < Count) m.Set(i, 1.0f);",
        "for (uint i = 0; i < acc.Length(); ++i) { if (Table[i]) continue; m.Set(i, 1.0f); }",
        "for (uint i = 0; i < acc.Length(); ++i) m.Set(i, m.Get(i) + 1);",
    ],
)
def test_some_element_is_left_out(fill):
    check(f"Acc m; {fill} // expect: uninitialized-matrix\n{READ}")


def test_the_loop_may_be_skipped():
    check(f"Acc m; if (Flag) {LOOP} m.Set(i, 1.0f);\n{READ} // expect: uninitialized-matrix")
    check(f"Acc m; if (Flag) {LOOP} m.Set(i, 1.0f);\nif (Flag) {READ}")


def test_a_helper_fills_only_what_it_is_given():
    check(f"Acc m, other; Clear(other);\n{READ} // expect: uninitialized-matrix", HELPERS)
