"""One mistake gives one diagnostic, and only where it touches linalg."""

import pytest

from tests.sema.tiles import check
from tests.shaders import expect


def test_matrices_do_not_convert():
    check("""
        using Half = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave>;
        struct Pair { Tile first; uint second; };
        T<8> Shrink(Tile t) { return t; }  // expect: matrix-conversion "has shape 16x16, where one with shape 8x16"
        void F(Tile t) {
          Half h = t;  // expect: matrix-conversion ".Cast<ComponentType::F16, MatrixUse::A>()"
          t = (Tile)0;  // expect: matrix-conversion "Splat"
          Pair p = (Pair)0;  // expect: matrix-conversion
          Pair q = {Half::Splat(0), 1};  // expect: matrix-conversion
          Pair r = {t};  // expect: matrix-conversion "needs 2 values, not 1"
          if (t) {}  // expect: matrix-conversion
          MatrixLayoutEnum layout = 0;  // expect: matrix-conversion "enumerator"
          VectorRef<ComponentType::F16, 4> bias = {Out, 0};  // expect: matrix-conversion "RWByteAddressBuffer"
        }
    """)


def test_one_wrong_declaration_is_one_diagnostic_with_a_note_for_each_use():
    analysis = check("""
        void F(Tile t) {
          t.Store(In, 0, 64, RM);  // expect: resource-kind
          t.Store(In, 1024, 64, RM);
        }
    """)
    assert [note.span.line for note in analysis.diagnostics[0].notes] == [2, 7]


def test_matrices_have_no_operators():
    check("""
        void F(Tile a, Tile b, bool c) {
          (a * b).Store(Out, 0, 64, RM);  // expect: matrix-operator "Multiply"
          a += b;  // expect: matrix-operator "Accumulate"
          a = c ? a : b;  // expect: matrix-operator "if"
          float x = a[0];  // expect: matrix-operator "Get"
          a = -a;  // expect: matrix-operator
          a = transpose(a);  // expect: matrix-operator "Cast"
        }
    """)


@pytest.mark.parametrize("api", ["2026-09", "2026-08", "preview-2605"])
def test_an_interpreted_vector_made_by_hand_is_checked_once(api):
    source = """
        void F(Matrix<ComponentType::I8, 4, 16, MatrixUse::A, MatrixScope::Thread> weights, float4 x) {
          InterpretedVector<float, 4, ComponentType::I8> wrong = {x};  // expect: vector-interpretation
          InterpretedVector<uint, 4, ComponentType::I8> right = {asuint(x)};
          Out.Store(0, MultiplyAdd<int>(weights, wrong, (int4)0) + MultiplyAdd<int>(weights, right, (int4)0));
        }
    """
    check(source, api=api)


def test_where_a_matrix_may_live():
    check("""
        struct Holder { Tile tiles[2]; };
        static Holder fine;
        groupshared Holder held;  // expect: matrix-storage "groupshared"
        Tile global;  // expect: matrix-storage "static"
        cbuffer C { Tile constant; };  // expect: matrix-storage "constant buffer"
        StructuredBuffer<Tile> buffer;  // expect: matrix-storage "StructuredBuffer"
        groupshared float rows[2][256];
        [numthreads(32, 1, 1)] void main(Tile t : INPUT) {  // expect: matrix-storage "signature"
          Out.Store(0, t);  // expect: matrix-storage "buffer"
          uint size = sizeof(Tile);  // expect: matrix-storage "sizeof"
          t.Store(rows[1], 0, 16, RM);  // expect: matrix-storage "flat"
        }
    """)


def test_dimensions_must_be_constants():
    check("""
        const int Host = 16;
        static const uint2 Shape = 16;
        static const uint Rows = Shape.x;
        void F(const int n) {
          T<Host>::Splat(0).Store(Out, 0, 64, RM);  // expect: not-constant "static const"
          T<Rows * 2> a;  // expect: not-constant "component"
          T<n> b;  // expect: not-constant "template parameter"
          T<abs(-16)> c;  // expect: not-constant "min"
          b.Store(Out, 0, 64, RM);
        }
    """)


def test_misspellings_get_suggestions():
    check("""
        void F(Tile tile) {
          tile.Store(Out, 0, 64, MatrixLayout::ColumnMajor);  // expect: unknown-name "ColMajor"
          tile.Store(Out, 0, 64, RowMajor);  // expect: unknown-name "MatrixLayout::RowMajor"
          tile.Store(Outt, 0, 64, RM);  // expect: unknown-name "`Out`"
          tlie.Store(Out, 0, 64, RM);  // expect: unknown-name "`tile`"
          Multipy(tile, tile);  // expect: unknown-name "Multiply"
          uint n = tile.Length;  // expect: unknown-name "call it"
        }
    """)


def test_ordinary_mistakes_are_the_compilers():
    check("""
        [numthreads(32, 1, 1)] void main() {
          float x = undeclared + NoSuchFunction(1);
          float4 y = float2(1, 2);
          Tile::Splat(1.0f).Store(Out, 0, 64, RM);
        }
    """)


def test_what_is_not_understood_is_not_passed_in_silence():
    check("""
        [numthreads(32, 1, 1)] void main() {
          Tile::Splat(In.Mystery()).Store(Out, 0, 64, RM);  // expect: not-checked "Mystery"
          Tile::Splat(1.0f).Store(Out, In.Mystery(), 4, RM);  // expect: stride-too-small
        }
    """)


def test_builtins_are_not_checked():
    check("uint F() { return __builtin_LinAlg_MatrixQueryAccumulatorLayout(); }  // expect: not-checked")


def test_the_nearest_overload_is_explained():
    check("""
        void Save(T<8> tile) {}
        void Save(uint a, uint b) {}
        template <uint N> void Any(T<N> tile) {}
        template <typename X> void Tie(X x) {}
        void Tie(Tile x) {}
        void Stage(groupshared float rows[256]) { Tile::Splat(0).Store(rows, 0, 16, RM); }
        static float Private[256];
        void F(Tile tile) {
          Stage(Private);  // expect: no-matching-function "not in groupshared memory"
          Stage();  // expect: no-matching-function "takes 1 argument, not 0"
          Save(tile);  // expect: no-matching-function "shape 8x16"
          Any(tile);  // expect: no-matching-function "declare it `int N`"
          Tie(tile);  // expect: no-matching-function "just as well"
        }
    """)


def test_a_mistake_in_a_template_is_reported_once_and_leads_to_its_use():
    analysis = check("""
        template <typename X> X Zero() { return (X)0; }  // expect: matrix-conversion
        template <typename X> X Outer() { return Zero<X>(); }
        void F() { Outer<Tile>(); Outer<T<8> >(); Outer<uint>(); }
    """)
    assert [note.span.line for note in analysis.diagnostics[0].notes] == [6, 7]


def test_one_missing_directive_or_include_is_one_diagnostic():
    source = """
        using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::A, MatrixScope::Wave>;  // expect: {}
        void F(RWByteAddressBuffer b) {{ Tile::Splat(0).Store(b, 0, 64, MatrixLayout::RowMajor); }}
    """
    expect(source.format('unknown-name "using namespace"'), prelude="#include <dx/linalg.h>\n")
    expect(source.format('header-unavailable "#include"'), prelude="")


def test_an_old_shader_model_matters_only_where_the_api_is_used():
    expect("#include <dx/linalg.h>\n[numthreads(1, 1, 1)] void main() {}", prelude="", profile="cs_6_9")


def test_endless_template_recursion_stops_at_the_limit():
    check("""
        template <int N> struct S { static const int V = S<N + 1>::V + S<N + 2>::V; };  // expect: limit-exceeded
        T<S<0>::V> F();
    """)


def test_what_cannot_be_assigned():
    check("""
        struct Pair { Tile tile; };
        void Fill(out Tile t) { t = Tile::Splat(0); }
        void Use(inout Tile t) {}
        void Use(Tile t, int count = 1) {}
        void F(Tile t, const Tile fixed, const Pair pair) {
          t.Get(0) *= 2;  // expect: matrix-operator "Set(index, value)"
          fixed = t;  // expect: matrix-operator "`fixed` is `const`"
          pair.tile = t;  // expect: matrix-operator "`pair` is `const`"
          Fill(fixed);  // expect: matrix-operator
          Fill(Tile::Splat(1));  // expect: matrix-operator "result of `Splat`"
          fixed.Set(0, 1);
          Use(fixed);
        }
    """)


def test_results_and_buffers_must_fit():
    check("""
        using Weights = Matrix<ComponentType::F16, 8, 16, MatrixUse::A, MatrixScope::Thread>;
        Tile Nothing() { return; }  // expect: matrix-conversion "must return a value"
        void Something(Tile t) { return t; }  // expect: matrix-conversion "is `void`"
        void F(Weights w, vector<half, 16> x, VectorRef<ComponentType::F16, 8> bias, Tile t) {
          x = max(Multiply<half>(w, x), 0) * 2;  // expect: matrix-conversion "vector<half, 8>"
          half3 colour = Multiply<half>(w, x).rgb;  // expect: unknown-name "more than 4 elements"
          bias.Buf = Out;  // expect: matrix-conversion "RWByteAddressBuffer"
          uint depth = t.GetCoordinate(0).z;  // expect: unknown-name "no component `z`"
        }
    """)


def test_calls_that_dxc_cannot_resolve():
    check("""
        template <typename X> void Put(X a, X b) { Tile::Splat(a).Store(Out, 0, 64, RM); }
        template <int M, int K> void Layer(vector<half, K> x) { InterlockedAccumulate(Out, 0, x); }
        template <int K> void Add(vector<half, K> x) { InterlockedAccumulate(Out, 0, x); }
        void F(Tile t, uint n) {
          Put(n, 1);  // expect: no-matching-function "makes `X` `int`, an earlier one `uint`"
          Layer<8>((float4)n);  // expect: no-matching-function "`vector<float, 4>` does not fit its parameter `x`"
          Add((float4)n);  // expect: no-matching-function "does not fit"
          Later();  // expect: unknown-name
          Store(t, Out, 0, 64, RM);  // expect: unknown-name "member of a Matrix"
          matrix<ComponentType::F32, 4, 4> m;  // expect: template-arguments "write `Matrix`"
        }
        void Later() { Tile::Splat(0).Store(Out, 0, 64, RM); }
    """)


def test_only_a_signed_maximum_is_a_constant():
    check("""
        static const uint Rows = 4;
        T<max((int)Rows, 8)> Signed();
        T<max(Rows, 8)> Unsigned();  // expect: not-constant "only for signed values"
    """)


def test_a_mistake_that_is_spelled_again_is_reported_once():
    analysis = check("""
        void F(uint n) {
          T<n> a = T<n>::Load(In, 0, 64, RM);  // expect: not-constant
          T<Rows> b = T<Rows>::Load(In, 0, 64, RM);  // expect: unknown-name
          T<Rows> c;
        }
    """)
    assert "also used here" in [note.message for note in analysis.diagnostics[1].notes]


def test_a_wrong_declaration_in_a_template_is_one_mistake_for_all_instances():
    analysis = check("""
        template <int N> vector<half, N> Apply(vector<half, 16> x) {
          using Weights = Matrix<ComponentType::F16, N, 16, MatrixUse::A, MatrixScope::Wave>;
          Weights w = Weights::template Load<MatrixLayout::MulOptimal>(In, 0, 0);  // expect: matrix-scope
          return Multiply<half>(w, x);
        }
        void F(vector<half, 16> x) { Out.Store(0, Apply<8>(Apply<16>(x))); }
    """)
    assert [note.span.line for note in analysis.diagnostics[0].notes] == [10, 8]


@pytest.mark.parametrize(
    "statement",
    [
        "Tile u = ONE(Tile::Splat(0);",
        "ONE(t.Store(Out, 0, 64, RM);",
        "ONE(T<1, 2>)::Splat(0).Store(Out, 0, 64, RM);",
        "t.Store(Out, ONE(1, 2) + 2, 64, RM);",
        "t = Tile::JOIN(::, Splat)(0);",
    ],
)
def test_a_macro_call_that_fails_is_one_mistake(statement):
    check(f"""
        #define ONE(a) a
        #define JOIN(a, b) a##b
        [numthreads(32, 1, 1)] void main() {{
          Tile t = Tile::Splat(0);
          {statement}  // expect: preprocessor
          t.Store(Out, 4096, 64, RM);
        }}
    """)


@pytest.mark.parametrize("quoted", [r'"open\"', r'"closed" "open\\\"', r"'\'"])
def test_an_escaped_quote_closes_nothing(quoted):
    check(rf"""
        void F(Tile t) {{
          printf("closed\\", "\"");
          /* expect: syntax "expected a closing" */ printf({quoted}
            );
        }}
    """)


def test_the_holder_of_an_enumeration_is_not_its_type():
    check("""
        void Save(Tile t, MatrixLayout layout) {  // expect: argument-type "write `MatrixLayoutEnum`"
          t.Store(Out, 0, 64, layout);
        }
        template <ComponentType C> void Make() {}  // expect: argument-type "write `ComponentEnum`"
        struct Codes : ComponentType {};
        void F() {
          MatrixUse use = MatrixUse::A;  // expect: argument-type "write `MatrixUseEnum`"
          MatrixScope unused;
          Make<Codes::F32>();
        }
    """)


def test_a_matrix_type_is_no_value_and_no_template():
    check("""
        using Small = Tile<8>;  // expect: template-arguments "`Tile` is not a template"
        void F() {
          uint rows = Tile::Rows;  // expect: unknown-name "no field `Rows`"
          Tile t = Tile.Splat(0);  // expect: unknown-name "with `::`"
        }
    """)


def test_what_only_cpp_has_is_named():
    check("""
        struct Held {
          Tile tile;
          operator uint() { return 0; }  // expect: syntax "no conversion operators"
        };
        class Hidden {
          Tile tile;
          private: uint count;  // expect: syntax "no access specifiers"
        };
        Tile Make() { return Tile::Splat(static_cast<float>(1)); }  // expect: unknown-name "(Type)value"
    """)


def test_an_assertion_about_linalg_counts_at_namespace_scope():
    check("""
        _Static_assert(hlsl::is_same<Tile, T<16> >::value, "the same");
        namespace tiles { _Static_assert(hlsl::is_same<Tile, T<8> >::value, "low"); }  // expect: static-assert "low"
        _Static_assert(1 == 2, "the compiler's business");
    """)
