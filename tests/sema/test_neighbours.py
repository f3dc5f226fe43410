"""Linalg code among an engine's names and macros, and code for other dialects."""

import pytest

from tests.sema.tiles import check
from tests.shaders import expect


def test_an_engine_may_use_the_names_of_the_api():
    check("""
        struct Matrix { float x; };
        enum Blend { Add, Multiply };
        using A = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave>;
        using B = Matrix<ComponentType::F16, 16, 16, MatrixUse::B, MatrixScope::Wave>;
        Tile F(A a, B b) {
          ::Matrix qualified;
          Matrix bare;  // expect: unknown-name "ambiguous"
          return Multiply<ComponentType::F32>(a, b);
        }
    """)


def test_a_macro_can_break_the_header():
    source = '#define K 16\n#include <dx/linalg.h>  // expect: preprocessor "the macro `K`"\n#define M 16\n'
    expect(source, prelude="")
    expect("#include <dx/linalg.h>\n", prelude="", defines=(("K", "16"),), profile="cs_6_9")
    expect("#define K Depth\n#define N(x) 1\n#define T half\n#include <dx/linalg.h>\n", prelude="")


@pytest.mark.parametrize(("name", "value"), [("T", "float"), ("F32", "float"), ("M", "(8)"), ("N", ""), ("K", "DEPTH")])
def test_a_macro_that_is_no_name_breaks_the_header(name, value):
    source = f'#define DEPTH 16\n#include <dx/linalg.h>  // expect: preprocessor "the macro `{name}`"\n'
    expect(source, prelude="", defines=((name, value),))


@pytest.mark.parametrize("profile", ["cs_6_9", "cs_6_10"])
def test_cooperative_vectors_get_one_message(profile):
    source = """
        [numthreads(32, 1, 1)] void main() {
          MatrixRef<DATA_TYPE_FLOAT16, 4, 4, MATRIX_LAYOUT_ROW_MAJOR> w = {In, 0, 8};  // expect: not-checked "6.9"
          VectorRef<DATA_TYPE_FLOAT16> bias = {In, 0};
          half4 y = MulAdd<half>(w, MakeInterpretedVector<DATA_TYPE_FLOAT16>(half4(1, 2, 3, 4)), bias);
          VectorAccumulate(y, Out, 0);
        }
    """
    expect(source, profile=profile, enable_16bit_types=True)


def test_a_copy_of_the_header_gets_one_message():
    copy = """
        namespace dx { namespace linalg {
        template <int M> class Matrix {  // expect: not-checked "a copy"
          static uint Length() { return __builtin_LinAlg_MatrixLength(M); }
        };
        } }
    """
    source = '#include "copy.h"\nuint F() { return dx::linalg::Matrix<4>::Length(); }'
    expect(source, prelude="", files={"copy.h": copy})


def test_a_hit_object_can_feed_linalg():
    source = """
        struct [raypayload] Payload { float2 colour : read(caller) : write(closesthit, miss); };
        RaytracingAccelerationStructure Scene;
        void Learn(float2 x) { OuterProduct<ComponentType::F32>(x, x).InterlockedAccumulate(Out, 0); }
        namespace engine {
          using namespace dx;
          void MaybeReorderThread(uint2 hint) { Learn(hint); MaybeReorderThread(hint.x, hint.y); }
        }
        [shader("raygeneration")] void Rays() {
          Payload payload;
          dx::HitObject hit = dx::HitObject::TraceRay(Scene, RAY_FLAG_NONE, 255, 0, 1, 0, (RayDesc)0, payload);
          dx::MaybeReorderThread(hit);
          engine::MaybeReorderThread(uint2(1, 1));
          dx::HitObject::Invoke(hit, payload);
          BuiltInTrianglePositions corners = hit.TriangleObjectPositions();
          if (hit.IsHit() && !dx::IsDebuggingEnabled())
            InterlockedAccumulate(Out, 64 * hit.GetHitKind(), corners.p0 * hit.GetRayTCurrent());
          Learn(payload.colour);
        }
    """
    check(source, profile="lib_6_10")


def test_what_is_new_in_dx_is_no_mistake():
    check("""
        namespace dxutil { uint Known(); }
        void F(Tile t) {
          dx::ComesWithALaterCompiler();
          dxutil::Missing();
          dx::Matrix<ComponentType::F16, 4, 4, MatrixUse::A, MatrixScope::Wave> m;  // expect: unknown-name "dx::linalg"
        }
    """)


def test_tessellation_factors_can_feed_linalg():
    check("""
        void F(float4 edges) {
          float4 rounded; float2 inside, unrounded;
          ProcessQuadTessFactorsAvg(edges, 1.0, rounded, inside, unrounded);
          InterlockedAccumulate(Out, 0, rounded);
        }
    """)


def test_overloads_that_we_cannot_tell_apart_are_no_mistake():
    check("""
        struct Weights { uint offset; };
        ConstantBuffer<Weights> Constants;
        void Save(Tile t, Weights w) {}
        void Save(Tile t, ConstantBuffer<Weights> w) {}
        void F(Tile t) { Save(t, Constants); }  // expect: not-checked "just as well"
    """)


def test_a_ray_query_can_feed_linalg():
    check("""
        void F() {
          RayQuery<RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES> query;
          float2 place = query.CommittedTriangleBarycentrics();
          OuterProduct<ComponentType::F32>(place, place).InterlockedAccumulate(Out, 0);
          _Static_assert(RAY_FLAG_NONE == 0 && RAY_FLAG_CULL_OPAQUE == 64, "");
        }
    """)


@pytest.mark.parametrize(
    ("value", "before", "after"),
    [
        ("1l", "i32", "i64"),
        ("1ull", "i64", "i64"),
        ("5000000000u", "i32", "i64"),
        ("0xFFFFFFFF", "i32", "i32"),
        ("1.0h * 2.0", "f16", "f32"),
        ("(int16_t)1 + 1", "i16", "i32"),
    ],
)
def test_literals_change_with_hlsl_202x(value, before, after):
    for version, suffix in ((2021, before), (2029, after)):
        analysis = check(f"Tile F() {{ return Tile::Splat({value}); }}", hlsl_version=version)
        assert analysis.program.linalg_calls[0].match.calls[0].callee.endswith(suffix)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("namespace la = dx::linalg;", "no namespace aliases"),
        ("void F(Tile &t) {}", "no references"),
        ("template <typename... A> void F(Tile t) {}", "no variadic"),
    ],
)
def test_missing_cpp_is_named(source, words):
    check(f'{source}  // expect: syntax "{words}"')
