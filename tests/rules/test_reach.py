"""Stages, dead code, code that no entry reaches or that we cannot read, and the model's demands on values."""

from tests.flow.kernels import DECLARATIONS, check, run
from tests.shaders import PRELUDE, expect

PUT = "acc.Store(Out, 0, 64, Row);"


def check_file(source, **options):
    return expect(source, prelude=PRELUDE + DECLARATIONS, api="2026-08", **options)


def rules(body, before="", **options):
    return {each.rule for each in run(body, before, **options).diagnostics}


def test_a_wrong_stage_is_reported_once_for_each_entry():
    check_file(
        """
        void Put(uint at) {
          Acc acc = Acc::Splat(0.0f); // expect: shader-stage "`main` is a pixel shader"
          if (at) acc.Store(Out, 0, 64, Row);
        }
        float4 main(uint at : INDEX) : SV_Target { Put(at); return 0; }
        """,
        profile="ps_6_10",
    )
    check_file(
        'export void Make() { Acc m = Acc::Splat(0.0f); } // expect: shader-stage "exported"', profile="lib_6_10"
    )


def test_discard_ends_a_path():
    check_file(
        """
        float4 main(uint at : INDEX) : SV_Target {
          Weights w;
          if (at < Count) w = Weights::Load<Row>(In, at * 512, 32); else discard;
          return Multiply<half>(w, (vector<half, 16>)1)[0];
        }
        """,
        profile="ps_6_10",
        enable_16bit_types=True,
    )


def test_dropped_results():
    check('acc.Cast<ComponentType::F16>(); // expect: discarded-result "does not change `acc`"')
    check("for (uint k = 0; k < 2; ++k, Acc::Splat(0.0f)) {} // expect: discarded-result")
    check("(void)Acc::Splat(0.0f); acc.Length();")
    check("", "void Unused() { if (Flag) Acc::Splat(0.0f); } // expect: discarded-result", profile="cs_6_10")


def test_a_header_checked_alone():
    header = """
        static Acc Kept;
        void Fine(Acc m, uint at, MatrixLayoutEnum layout) { m.Store(Out, at + 4, 64, layout); Kept.Length(); }
        void Short(Acc m, uint at) { m.Store(Out, at, 16, Row); }
        """
    check_file(header.rstrip() + " // expect: stride-too-small")
    check("", header, profile="cs_6_10")


def test_layouts_and_strides_that_the_model_forbids():
    check("acc.Store(Out, 0, 64, Flag ? Row : Col); // expect: runtime-layout")
    check("acc.Store(Out, 0, 64, (MatrixLayoutEnum)(Base - Base + 2)); // expect: illegal-layout")
    check("[unroll] for (uint k = 0; k < 2; ++k) acc.Store(Out, 0, 64, k ? Row : Col);")
    check("for (uint k = 0; k < Count; ++k) acc.Store(Out, 0, 64, k ? Row : Col); // expect: runtime-layout")
    check('for (uint k = 0; k < 3; ++k) acc.Store(Out, 0, 64, (MatrixLayoutEnum)k); // expect: illegal-layout "k = 2"')
    check("acc = Acc::Load(In, 0, 64, Flag ? Row : Col);", api="2026-09")
    check("acc = Acc::Load(In, 0, 64, Flag ? Row : MatrixLayout::MulOptimal); // expect: illegal-layout", api="2026-09")
    optimal = "Weights w = Weights::Load<MatrixLayout::MulOptimal>(In, 0, Pitch);"
    check(optimal + " // expect: optimal-stride")
    check(f"if (Base - Base) {{ {optimal} }}")


def test_offline_linking_may_yet_supply_constants():
    source = "export void Get(uint stride) { Weights w = Weights::Load<MatrixLayout::MulOptimal>(In, 0, stride); }"
    check_file(source + " // expect: optimal-stride", profile="lib_6_10")
    check_file(source, profile="lib_6_x")


def test_k_limits_count_where_a_call_is_reached():
    thin = "using Thin = Matrix<ComponentType::F32, 16, 2, MatrixUse::A, MatrixScope::Wave>;"
    check("Thin m = Thin::Splat(0.0f); // expect: k-limit\nm.Store(Out, 4, 0, Row);", thin)
    check("if (false) { Thin m = Thin::Splat(0.0f); }", thin)


def test_what_cannot_be_read_is_never_to_blame():
    ours = {"offset-alignment", "uninitialized-matrix", "missing-barrier", "divergent-call", "divergent-argument"}
    for body in [
        "acc.Store(Out, Mystery() + 4, 64, Row);",
        "acc.Store(Out, tid / Mystery * 128, 64, Row);",
        "uint at = 4; Mystery(at); acc.Store(Out, at, 64, Row);",
        "for (uint k = 0; k < 4; ++k) if (Mystery(k)) acc.Store(Out, k * 32, 64, Row);",
        "Acc m; Mystery(m); m.Store(Out, 0, 64, Row);",
        "Tile[tid] = 0; uint x = Mystery(); acc = Acc::Load(Tile, 0, 16, Row);",
        "uint at = 4; at = = 0; acc.Store(Out, at, 64, Row);",
        "uint at = 4; Damaged(at); acc.Store(Out, at, 64, Row);",
    ]:
        assert not rules(body, "void Damaged(inout uint at) { at = = 0; }") & ours, body
    assert "offset-alignment" in rules("if (Mystery()) acc.Store(Out, 4, 64, Row);")


def test_a_callee_that_never_returns():
    body = (
        "for (uint k = 0; k < 4; ++k) { Tile[tid] = 0; if (k == 2) Spin(); Sync(); acc = Acc::Load(Tile, 0, 16, Row); }"
    )
    check(body + " // expect: missing-barrier", "void Spin() { for (;;) { if (Flag) Sync(); } }")


def test_calls_that_cannot_be_followed():
    check("Again(acc);", f"void Again(Acc acc) {{ {PUT}\n Again(acc); }} // expect: recursion")
    check("Log[0] = Fact(Count);", "uint Fact(uint n) { return n ? n * Fact(n - 1) : 1; }")
    check("Elsewhere(acc); // expect: not-checked", "void Elsewhere(Acc acc);")


def test_what_unseen_code_did_to_a_static_does_not_leave_its_loop():
    expect("""
        using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
        static uint slot;
        groupshared float Rows[512];
        [numthreads(32, 1, 1)] void main() {
          slot = 0;
          for (uint i = 0; i < 4; ++i) NoSuchFunction(i);
          for (uint k = 0; k < 2; k = NoSuchFunction(k))  // expect: unknown-name
            Tile::Splat(0).Store(Rows, slot * 256 + k * 64, 16, MatrixLayout::RowMajor);
        }
    """)
