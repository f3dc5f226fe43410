"""What HLSL 202x adds: variadic templates, `auto` results and `mutable`."""

import pytest

from hlsl_linalg.sema.templates import packs
from tests.shaders import analyse, expect

TILE = "using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;"
SUM = """
    uint Sum() { return 0; }
    template <typename T> uint Sum(T a) { return a; }
    template <typename T, typename... Ts> uint Sum(T a, Ts... rest) { return a + Sum(rest...); }
"""
LIST = "template <typename... Ts> struct List { static const uint Count = sizeof...(Ts); };"

TWELVE = {
    "recursion": (SUM, "Sum(2u, 4, 6u)"),
    "empty pack": ("template <typename... Ts> uint F(uint a, Ts... r) { return a + sizeof...(r); }", "F(12)"),
    "pattern": (SUM + "template <typename... Ts> uint F(Ts... r) { return Sum(1 + r * 2 ...); }", "F(2, 3)"),
    "nested expansion": (SUM + "template <class... Ts> uint F(Ts... r) { return Sum((r + Sum(r...))...); }", "F(1, 3)"),
    "values": (SUM + "template <uint... Ns> uint F() { return Sum(Ns...); }", "F<5, 7>()"),
    "types": (SUM + "template <typename... Ts> uint F() { return Sum(sizeof(Ts)...); }", "F<float, double>()"),
    "initialiser": ("template <class... Ts> uint F(Ts... r) { uint a[] = {r...}; return a[1]; }", "F(1, 12, 3)"),
    "struct": (LIST, "List<int, int, half>::Count * 4 + List<>::Count"),
    "alias": (LIST + "template <class... Ts> using More = List<int, Ts...>;", "More<int, int>::Count * 4"),
    "deduced from a struct": (
        LIST + "template <class... Ts> uint F(List<Ts...> l) { return 6 * sizeof...(Ts); } static List<int, half> l;",
        "F(l)",
    ),
    "specialisations": (
        "template <uint... Ns> struct P; template <> struct P<> { static const uint V = 1; };"
        "template <uint N, uint... Ns> struct P<N, Ns...> { static const uint V = N * P<Ns...>::V; };",
        "P<2, 3, 2>::V",
    ),
    "last element": (
        "template <uint N, uint... Ns> struct L { static const uint V = L<Ns...>::V; };"
        "template <uint N> struct L<N> { static const uint V = N; };",
        "L<1, 2, 12>::V",
    ),
    "member template": (
        SUM + "template <uint... Ns> struct S { template <class... Ts> static uint F(Ts... r) "
        "{ return Sum(Ns...) * Sum(r...); } };",
        "S<1, 2>::F(1, 1, 2)",
    ),
    "prototype": (
        "template <class... Ts> uint F(Ts... r); template <class... Ts> uint F(Ts... r) { return 6 * sizeof...(r); }",
        "F(1, 2)",
    ),
    "out parameters": (
        "void Set() {} template <class T, class... Ts> void Set(out T a, out Ts... r) { a = 6; Set(r...); }"
        "uint F() { uint a, b; Set(a, b); return a + b; }",
        "F()",
    ),
    "field named like a pack": (
        SUM + "struct S { uint r; }; template <class... Ts> uint F(Ts... r) { return Sum(r.r...); }",
        "F((S)5, (S)7)",
    ),
    "auto": ("auto F(uint a) { if (a) return a * 2; return 1u; }", "F(6)"),
    "auto in a template": ("template <class T> auto F(T a) { return a; }", "sizeof(decltype(F(1.0l))) + F(4)"),
    "auto method": ("struct S { mutable uint n; auto Next() { return n += 6; } }; static S s;", "s.Next() + 6"),
    "constexpr": ("constexpr uint N = 3; typedef float A[N];", "sizeof(A)"),
}


@pytest.mark.parametrize("name", TWELVE)
def test_the_stride_shows_that_it_was_understood(name):
    declarations, stride = TWELVE[name]
    source = f"""{TILE} {declarations}
        [numthreads(32, 1, 1)] void main() {{
          Tile::Splat(1).Store(Out, 0, {stride}, MatrixLayout::RowMajor);  // expect: stride-too-small "is 12 bytes"
        }}
    """
    expect(source, hlsl_version=2029)


def test_an_auto_result_may_be_a_matrix_or_void():
    source = f"""{TILE}
        auto Ones() {{ return Tile::Splat(1.0f); }}
        auto Put(Tile t) {{ t.Store(Out, 0, 16, MatrixLayout::RowMajor); }}  // expect: stride-too-small
        [numthreads(32, 1, 1)] void main() {{ Put(Ones()); }}
    """
    expect(source, hlsl_version=2029)


def test_hlsl_2021_has_neither():
    expect(f"""{TILE}
        template <typename... Ts> void F(Ts... r) {{}}  // expect: syntax "-HV 202x"
        auto Ones() {{ return Tile::Splat(1.0f); }}  // expect: unknown-name "-HV 202x"
    """)


@pytest.mark.parametrize(
    "source",
    [
        "template <class... Ts> void F(Ts... r) { F(r..., r...); } void main() { F(Tile::Splat(0)); }",
        "template <class... Ts> struct S { using T = typename S<Ts..., Ts...>::T; }; static S<Tile>::T a;",
    ],
)
def test_a_pack_that_keeps_growing_ends_at_a_limit(source, monkeypatch):
    monkeypatch.setattr(packs, "MAX_NODES", 2000)
    assert [found.rule for found in analyse(TILE + source, hlsl_version=2029).diagnostics] == ["limit-exceeded"]
