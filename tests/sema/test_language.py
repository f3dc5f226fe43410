"""HLSL that must be understood. Each case ends in a store whose offset tells whether it was, and DXC agrees."""

import gc

import pytest

from hlsl_linalg.flow.folding import fold_offsets
from hlsl_linalg.sema.lookup.scopes import UserEnumeration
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
    "each minimum precision is a type": (
        "uint F(min10float a) { return 1; } uint F(min16float a) { return 2; } uint F(float a) { return 3; }"
        "uint F(min12int a) { return 4; } uint F(min16int a) { return 5; } uint F(int a) { return 6; }",
        "min10float a = 1; min16float b = 1; min12int c = 1; min16int d = 1;"
        "Put(F(a * 2.0)); Put(F(a + b)); Put(F(c >> 1)); Put(F(c + d));",
        [1, 2, 4, 5],
    ),
    "what cannot be assigned picks the overload that reads": (
        "uint F(uint a) { return 1; } uint F(out uint a) { a = 0; return 2; }",
        "Put(F(thread + 1));",
        [1],
    ),
    "numbers in the type of a resource": (
        "Texture2DMS<float, 4> Four; uint F(Texture2DMS<float> t) { return 1; }"
        "uint F(Texture2DMS<float, 4> t) { return 2; }"
        "template <typename X, int N> uint Samples(Texture2DMS<X, N> t) { return N; }",
        "Put(F(Four)); Put(Samples(Four));",
        [2, 4],
    ),
    "deduction from a constant buffer": (
        "struct S { uint2 a; }; ConstantBuffer<S> C;"
        "template <typename X> uint F(ConstantBuffer<X> c) { return sizeof(X); }",
        "Put(F(C));",
        [8],
    ),
    "sampler is SamplerState": ("SamplerState S; uint F(sampler s) { return 1; }", "Put(F(S));", [1]),
    "const tells template arguments apart": (
        "template <typename X> struct S { enum { V = 1 }; };"
        "template <typename X> struct S<const X> { enum { V = 2 }; }; typedef const int Fixed;",
        "Put(S<int>::V); Put(S<int const>::V); Put(hlsl::is_same<Fixed, int>::value);"
        "Put(hlsl::is_same<Fixed, const int>::value); Put(hlsl::is_arithmetic<Fixed>::value);",
        [1, 2, 0, 1, 0],
    ),
    "decltype keeps const, and deduction drops it": (
        "template <typename X> uint IsInt(const X x) { return hlsl::is_same<X, int>::value; } int Host;",
        "const int a = thread; Put(IsInt(a)); Put(hlsl::is_same<__decltype(a), int>::value);"
        "Put(hlsl::is_same<__decltype(a + 1), int>::value); Put(hlsl::is_same<__decltype(Host), int>::value);",
        [1, 0, 1, 0],
    ),
    "a const type makes a constant": (
        "typedef const uint Size; static Size Rows = 8; using Fixed = const Tile;",
        "__decltype(Rows) more = 2 * Rows; Fixed t = T<more>::Splat(0); t.Store(Out, 128, 64, RM);"
        "Fixed::Splat(1).Store(Out, 256, 64, RM); Put(sizeof(Size));",
        [1, 2, 4],
    ),
    "a template with defaults needs no arguments": (
        "template <int N = 16> using Usual = T<N>; template <int N = 3> struct S { uint F() { return N; } };",
        "Usual t = Tile::Splat(0); t.Store(Out, 0, 64, RM); S s; Put(s.F());",
        [0, 3],
    ),
    "namespace in a constant buffer": (
        "cbuffer C { namespace n { static const uint N = 5; } }",
        "Put(n::N);",
        [5],
    ),
    "escapes": ("", r"Put('\x02'); Put('\101'); Put('\a'); Put('\\');", [2, 65, 7, 92]),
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


def stored_slots(source, **options):
    (entry,) = expect(source, ignored=["wave-size-dependent"], **options).entries
    fold_offsets(entry)
    return [facts.constants["offset"] / 128 for facts in entry.calls if facts.call.match.name == "Store"]


@pytest.mark.parametrize("name", CASES)
def test_the_stored_offsets_show_that_it_was_understood(name):
    declarations, body, slots = CASES[name]
    assert stored_slots(shader(declarations, body)) == slots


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


def test_sizes_and_sums_without_16_bit_types():
    declarations = "uint F(half a) { return 1; } uint F(float a) { return 2; }"
    body = "min16float a = 1; half b = 1; Put(sizeof(a)); Put(sizeof(b)); Put(F(b * 2.0)); Put(F(a + b));"
    assert stored_slots(shader(declarations, body), profile="cs_6_10") == [2, 4, 1, 2]


def test_nothing_keeps_an_analysis_alive():
    source = shader("enum { Stride = 64 };", "Tile::Splat(0).Store(Out, 0, Stride, RM);")
    expect(source)
    gc.collect()
    assert not any(isinstance(each, UserEnumeration) and "Stride" in each.values for each in gc.get_objects())


def test_bodies_that_cannot_matter_are_never_typed():
    analysis = expect(shader("float Unused() { return no such syntax; }", "Put(1);"))
    assert [function.name for function in analysis.program.functions] == ["Put", "main"]
