"""HLSL that must be understood. Each case ends in a store whose offset tells whether it was, and DXC agrees."""

import gc

import pytest

from hlsl_linalg.sema.scopes import UserEnumeration
from tests.shaders import expect

TILES = """
template <int N> using T = Matrix<ComponentType::F32, N, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
using Tile = T<16>;
static const MatrixLayoutEnum RM = MatrixLayout::RowMajor;
void Put(uint slot) { Tile::Splat(0).Store(Out, slot * 128, 64, RM); }
"""

# Declarations, the body of main, and the slots that it passes to Put.
CASES = {
    "inner namespace hides outer": (
        "static const int N = 1; namespace a { static const int N = 2; uint F() { return N * 10 + ::N; } }",
        "Put(a::F());",
        [21],
    ),
    "later declaration does not hide": (
        "static const int N = 1; namespace a { uint F() { return N; } static const int N = 2; }",
        "Put(a::F());",
        [1],
    ),
    "directive joins the common ancestor": (
        "namespace x { static const int N = 1; }"
        "namespace a { static const int N = 2; uint F() { using namespace x; return N; } }",
        "Put(a::F());",
        [2],
    ),
    "using declaration merges overloads": (
        "namespace x { uint F(float a) { return 1; } } uint F(uint a) { return 2; } using x::F;",
        "Put(F(1.0f)); Put(F(1u));",
        [1, 2],
    ),
    "variable named like a namespace": (
        "",
        "uint dx = 3; dx::linalg::MatrixUseEnum u = MatrixUse::B; Put(dx + u);",
        [4],
    ),
    "enumerators count on": (
        "enum E { A = 3, B, C = B * 2 }; enum class S : uint { X = 5, Y };",
        "Put(C + (uint)S::Y);",
        [14],
    ),
    "promotion beats conversion": (
        "uint F(float a) { return 1; } uint F(int a) { return 2; }",
        "Put(F(1.0h)); Put(F((int16_t)1)); Put(F(1u));",
        [1, 2, 2],
    ),
    "spreading beats cutting short": (
        "uint F(float2 a) { return 1; } uint F(float4 a) { return 2; }",
        "Put(F(float3(1, 2, 3))); Put(F(float4(1, 2, 3, 4)));",
        [1, 2],
    ),
    "own overloads of an intrinsic": (
        "uint max(uint a, uint b) { return 7; } uint max(uint a, uint b, uint c) { return 8; }"
        "namespace own { uint min(uint a, uint b) { return 9; } }",
        "Put(max(1u, 2u)); Put(max(1u, 2u, 3u)); Put(own::min(1u, 2u));",
        [2, 8, 9],
    ),
    "own function named like the API's": (
        "uint Multiply(uint a, uint b) { return a * b; }",
        "Put(Multiply(2, 3));",
        [6],
    ),
    "inherited field and hidden method": (
        "struct B { uint x; uint F() { return x; } }; struct D : B { uint y; uint F() { return B::F() + y; } };",
        "D d = {1, 2}; Put(d.F()); Put(d.B::F()); B b = d; Put(b.x);",
        [3, 1, 1],
    ),
    "dependent base is not searched": (
        "static const uint N = 1; template <int K> struct B { static const uint N = K; };"
        "template <int K> struct D : B<K> { uint F() { return N * 10 + this.N; } };",
        "D<2> d; Put(d.F());",
        [12],
    ),
    "deduction through a base": (
        "template <int K> struct B { uint x; }; struct D : B<5> {}; template <int K> uint F(B<K> b) { return K; }",
        "D d; Put(F(d));",
        [5],
    ),
    "function specialisation": (
        "template <typename X> uint F(X x) { return 1; } template <> uint F<half>(half x) { return 2; }"
        "template <> uint F(uint x) { return 3; }",
        "Put(F(1.0)); Put(F(1.0h)); Put(F(1u));",
        [1, 2, 3],
    ),
    "member specialisation": (
        "template <int N> struct S { static uint F() { return N; } }; template <> uint S<2>::F() { return 9; }",
        "Put(S<1>::F()); Put(S<2>::F());",
        [1, 9],
    ),
    "member template out of line": (
        "template <int N> struct S { template <int M> static uint F(); };"
        "template <int A> template <int B> uint S<A>::F() { return A * 10 + B; }",
        "Put(S<1>::F<2>());",
        [12],
    ),
    "own enable_if in a specialisation": (
        "template <bool B, typename X = void> struct If {};"
        "template <typename X> struct If<true, X> { using type = X; };"
        "template <int N, typename E = void> struct S { enum { V = 1 }; };"
        "template <int N> struct S<N, typename If<(N > 4)>::type> { enum { V = 2 }; };",
        "Put(S<4>::V); Put(S<5>::V);",
        [1, 2],
    ),
    "enable_if in a default argument": (
        "template <int N, typename hlsl::enable_if<N % 2 == 0, int>::type = 0> uint F() { return 1; }"
        "template <int N, typename hlsl::enable_if<N % 2 == 1, int>::type = 0> uint F() { return 2; }",
        "Put(F<2>()); Put(F<3>());",
        [1, 2],
    ),
    "recursion through inheritance": (
        "template <uint N, uint A = 0> struct Log : Log<N / 2, A + 1> {};"
        "template <uint A> struct Log<1, A> { static const uint V = A; };",
        "Put(Log<256>::V);",
        [8],
    ),
    "template template parameter": (
        "template <int N> struct Twice { enum { V = 2 * N }; };"
        "template <template <int> class F, int N> struct Apply { enum { V = F<F<N>::V>::V }; };",
        "Put(Apply<Twice, 3>::V);",
        [12],
    ),
    "dimensions of a Matrix and an array": (
        "template <int N, uint L> uint F(T<N> tiles[L]) { return N + L; }",
        "T<8> tiles[3]; Put(F(tiles));",
        [11],
    ),
    "sizes": (
        "struct S { half a; double b; half3 c; }; struct F { uint a : 20; uint b : 12; uint c : 1; };",
        "uint2 list[] = {1, 2, 3, 4, 5, 6}; Put(sizeof(S)); Put(sizeof(F)); Put(sizeof(list));",
        [24, 8, 24],
    ),
    "literals": (
        "",
        "Put(010 + 0x10 + 'A'); Put((1 << 33) >> 31); Put(-7 / 2 + 5); Put((uint16_t)65539);",
        [89, 4, 2, 3],
    ),
    "decltype and auto": (
        "",
        "auto a = 1.0h; __decltype(a * 2) b = a; Put(sizeof(b)); auto c = 1u; Put(sizeof(c));",
        [2, 4],
    ),
    "local struct": ("", "struct S { uint n; void Go() { Put(n); } } s = {4}; s.Go();", [4]),
    "policy declared after the template": (
        "template <typename P> void Run() { P::Go(); } struct Policy { static void Go() { Put(6); } };",
        "Run<Policy>();",
        [6],
    ),
    "struct that derives from a Matrix": (
        "struct S : Tile { void Go() { Store(Out, 256, 64, RM); } };",
        "S s = {Tile::Splat(0)}; s.Go(); s.Store(Out, 384, 64, RM); Tile t = s; t.Store(Out, 512, 64, RM);",
        [2, 3, 4],
    ),
    "variable named like its struct": (
        "struct Info { uint n; }; static const Info Info = {3};",
        "Put(Info.n);",
        [3],
    ),
    "slices": ("", "uint4 v = {1, 2, 3, 4}; Put(hlsl::slice<2>(v).y); Put(hlsl::slice<1, 3>(v).z);", [2, 4]),
    "types defined in a declaration": (
        "static const struct P { uint a, b; } p = {1, 2}; typedef struct { uint c; } Q;",
        "Q q = {p.b}; Put(q.c);",
        [2],
    ),
    "API traits": (
        "",
        "Put(__detail::ComponentTypeTraits<ComponentType::I8>::ElementsPerScalar +"
        "    __detail::TypeTraits<half>::CompType);"
        "Put(InterpretedVector<uint, 3, ComponentType::U8>::Size + hlsl::is_same<Tile, T<16> >::value);",
        [12, 13],
    ),
}


def shader(declarations, body):
    return f"{TILES}{declarations}\n[numthreads(32, 1, 1)] void main(uint thread : SV_GroupIndex) {{\n{body}\n}}\n"


@pytest.mark.parametrize("name", CASES)
def test_the_stored_offsets_show_that_it_was_understood(name):
    declarations, body, slots = CASES[name]
    (entry,) = expect(shader(declarations, body)).entries
    assert [facts.constants["offset"] / 128 for facts in entry.calls if facts.call.match.name == "Store"] == slots


@pytest.mark.parametrize(
    ("expression", "suffix"),
    [
        ("h * f", "f32"),
        ("h * 2.0", "f16"),
        ("h + i", "f16"),
        ("s + s", "i16"),
        ("s << u", "i16"),
        ("i + 1ull", "i64"),
        ("(i > 0) + (u > 0)", "i32"),
        ("i ? h : 1.0l", "f64"),
        ("sqrt(i)", "f32"),
        ("sqrt(1.0l)", "f32"),
        ("saturate(1.0l)", "f64"),
        ("s + MatrixUse::B", "i16"),
        ("lerp(h, h, 0.5)", "f16"),
        ("dot(h.xx, h.xx)", "f16"),
        ("mul(m, h.xx)[1] + m._m01", "f16"),
        ("asuint16(h)", "i16"),
        ("Image.Load(0).g", "f16"),
        ("In.Load<double2>(0).y", "f64"),
    ],
)
def test_the_type_of_an_expression_picks_the_overload(expression, suffix):
    declarations = "cbuffer C { half h; float f; int i; uint u; int16_t s; half2x2 m; }; Texture2D<half4> Image;"
    (entry,) = expect(shader(declarations, f"Tile tile = Tile::Splat({expression});")).entries
    assert entry.calls[0].call.match.calls[0].callee.endswith("." + suffix)


def test_nothing_keeps_an_analysis_alive():
    source = shader("enum { Stride = 64 };", "Tile::Splat(0).Store(Out, 0, Stride, RM);")
    expect(source)
    gc.collect()
    assert not any(isinstance(each, UserEnumeration) and "Stride" in each.values for each in gc.get_objects())


def test_bodies_that_cannot_matter_are_never_typed():
    analysis = expect(shader("float Unused() { return no such syntax; }", "Put(1);"))
    assert [function.name for function in analysis.program.functions] == ["Put", "main"]
