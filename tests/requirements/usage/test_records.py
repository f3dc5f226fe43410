"""The usage records, their order and their bytes."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.requirements.usage.psv0 import block_of
from hlsl_linalg.requirements.usage.records import SHAPED, TYPE_FIELDS, Kind, Need, Shape, Use, merge
from tests.requirements.reports import PRELUDE, functions, main, records

LINALG = 0x200000000


def words(function):
    data = bytes.fromhex(function["psv0"]["block"])
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def beyond_tier1(function):
    return [
        each["message"].removeprefix("Tier 1 does not guarantee ") for each in function["tier1_verdict"]["problems"]
    ]


def test_a_compute_shader_with_wave_matrices():
    function = main("""WAVE(F16, 32, 16, A) a = WAVE(F16, 32, 16, A)::Load(In, 0, 32, ROWS);
        WAVE(F16, 16, 48, B) b = WAVE(F16, 16, 48, B)::Load(In, 1024, 96, ROWS);
        WAVE(F32, 32, 48, Accumulator) c = Multiply<ComponentType::F32>(a, b);
        c.Cast<ComponentType::F16>().Store(Out, 0, 96, ROWS);
        TileA d = TileA::Load(In, 4096, 32, ROWS);
        WAVE(F32, 16, 48, Accumulator) e = Multiply<ComponentType::F32>(d, b);
        e.InterlockedAccumulate(Out, 4096, 192, ROWS);""")
    assert words(function) == [
        *(28, 6, 4, 0, 1, 0, 0, 1),
        *(12, 16, 0, 16, 32, 0, 16, 0, 48, 16, 32, 48, 0, 16, 48, 16, 32, 48, 16),
        *(12, 0, 2, 8, 2, 1, 8, 3, 1, 8, 3, 1, 9),
        *(12, 4, 2, 0x00080809),
        *(4, 0x00000109),
    ]
    assert function["psv0"]["semantic_indices"] == [0, 1, 2, 3, 4, 5]
    assert (function["feature_flags"], function["tier1"]) == (LINALG, False)
    assert beyond_tier1(function) == [
        "the Wave multiply F16 x F16 -> F32",
        "Wave or ThreadGroup matrices of F32",
        "accumulating F32 into a buffer",
    ]
    before = PRELUDE.count("\n") + 2
    lines = [[source["line"] - before for source in each["sources"]] for each in function["records"]]
    assert lines == [[1, 5], [2], [4, 4], [4], [3, 6], [7]]


def test_a_pixel_shader_with_thread_matrices():
    function = functions(
        """float4 main(float4 position : SV_Position, uint i : INDEX) : SV_Target {
          vector<half, 16> y = MultiplyAdd<half>(OPTIMAL(F8_E4M3FN), x, x);
          Weights w[2] = {OPTIMAL(F16), LINEAR(F16)};
          y = Multiply<half>(TRANSPOSED(F16), Multiply<half>(w[i], y));
          vector<int, 16> z = Multiply<int>(OPTIMAL(I8), MakeInterpretedVector<ComponentType::I8>((uint4)i));
          OuterProduct<ComponentType::F16>(x, y).InterlockedAccumulate(Out, 0);
          InterlockedAccumulate(Out, 1024, (uint4)i);
          return z[0];
        }""",
        profile="ps_6_10",
        enable_16bit_types=True,
    )["main"]
    assert words(function)[:8] == [28, 0, 0, 3, 0, 0, 1, 2] and len(words(function)) * 4 == 68
    assert records(function) == [(4, 19, 19, 0), (8, 8, 8, 3), (8, 21, 8, 0), (8, 8), (4, 1), (8, 1)]
    assert beyond_tier1(function) == [
        "the multiply F16 matrix x F16 vector -> F16 from a transposed layout",
        "the outer product F16 x F16 -> F16",
        "accumulating F16 into a buffer",
        "accumulating I32 into a buffer",
    ]


def library(source):
    return functions(source, profile="lib_6_10", enable_16bit_types=True)


def test_a_library():
    found = library("""
        [noinline] void Tile() {
          Multiply<ComponentType::I32>(GROUP(I8, 64, 32, A)::Load(In, 0, 32, ROWS),
                                       GROUP(I8, 32, 64, B)::Load(In, 2048, 64, ROWS)).Store(Out, 0, 256, ROWS);
        }
        ENTRY void Main() { Tile(); APPLY(OPTIMAL(F16)); }
        ENTRY void Idle() {}""")
    assert [(name, each["kind"], each["psv0"]) for name, each in found.items()] == [
        ("Tile", "noinline", None),
        ("Main", "entry", None),
        ("Idle", "entry", None),
    ]
    assert records(found["Tile"]) == [(4, (64, 64, 0)), (19, (64, 0, 32)), (19, (0, 64, 32)), (4, 19, 19, (64, 64, 32))]
    assert records(found["Main"], "ThreadMatrixVectorMultiply") == [(8, 8, 8, 0)]
    assert [each["rdat"]["extended_properties"] for each in found.values()] == [[0, 1], [0, 2, 1], []]
    assert [each["rdat"]["feature_info2"] for each in found.values()] == [2, 2, 0]
    tables = found["Main"]["rdat"]["tables"]
    assert [(each["part"], each["stride"], len(each["rows"])) for each in tables.values()] == [
        (13, 8, 3),
        (14, 12, 4),
        (15, 8, 3),
        (16, 4, 1),
        (18, 8, 1),
    ]
    assert [row["PropertyType"] for row in tables["ExtendedFunctionProperties"]["rows"]] == [1, 4, 2]
    assert [(each["tier1"], each["tier1_verdict"]["verdict"]) for each in found.values()] == [
        (True, "conditional"),
        (True, "conditional"),
        (True, "yes"),
    ]


def test_a_library_keeps_exports_and_called_noinline_functions():
    found = library("""
        void Elsewhere(Weights w);
        [noinline] void Unused() { APPLY(LINEAR(F16)); }
        [noinline] void Leaf() { APPLY(OPTIMAL(F16)); }
        void Inlined() { Leaf(); }
        [noinline] void Middle() { Inlined(); }
        export void Exported() { Middle(); }
        ENTRY void Linked() { Elsewhere(TRANSPOSED(F16)); if (false) Unused(); }""")
    assert {name: records(each) for name, each in found.items()} == {
        "Leaf": [(8, 8, 8, 0)],
        "Middle": [(8, 8, 8, 0)],
        "Exported": [(8, 8, 8, 0)],
        "Linked": [],
    }
    assert found["Exported"]["kind"] == "export"


@pytest.mark.parametrize(("first", "second", "flags"), [(0, 0, 0), (0, 1, 3), (0, 2, 3)])
def test_one_body_serves_every_call_of_a_noinline_function(first, second, flags):
    found = library(f"""
        [noinline] void Layer(uint mode) {{
          if (mode == 0) APPLY(OPTIMAL(F16)); else if (mode == 1) APPLY(TRANSPOSED(F16)); else APPLY(LINEAR(F16));
        }}
        ENTRY void First() {{ Layer({first}); }}
        ENTRY void Second() {{ Layer({second}); }}""")
    assert records(found["First"]) == [(8, 8, 8, flags)]


def test_entry_points_outside_a_library_share_nothing():
    found = functions("""
        [noinline] void Layer(bool plain) { if (plain) APPLY(OPTIMAL(F16)); else APPLY(TRANSPOSED(F16)); }
        ENTRY void First() { Layer(true); }
        ENTRY void Second() { Layer(false); }""")
    assert {name: records(each) for name, each in found.items()} == {"First": [(8, 8, 8, 0)], "Second": [(8, 8, 8, 1)]}


@pytest.mark.parametrize(
    ("body", "flag"),
    [
        ("Convert<ComponentType::I8, ComponentType::F16>(x);", LINALG),
        ("AccumulatorLayout();", LINALG),
        ("Weights w = TRANSPOSED(F16);", LINALG),
        ("Convert<ComponentType::F16, ComponentType::F16>(x); MakeInterpretedVector<ComponentType::F16>(x);", 0),
        ("Sum unused; if (false) unused = Sum::Splat(0);", 0),
        ("for (uint i = 0; i < 4; i++) if (i == 7) APPLY(TRANSPOSED(F16));", 0),
    ],
)
def test_what_gives_no_record(body, flag):
    function = main(body, before="void Unreached() { APPLY(TRANSPOSED(F16)); }")
    assert (function["feature_flags"], function["tier1"]) == (flag, True)
    assert (function["records"], function["psv0"]["block"]) == ([], "")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Sum unused = Sum::Splat(0); GROUP(F32, 8, 4, Accumulator)::Splat(0);", [(9, (8, 4, 0), (16, 16, 0))]),
        (
            "WAVE(F16, 8, 4, A)::Splat(0).Cast<ComponentType::I8, MatrixUse::B, true>();",
            [(8, (8, 0, 4)), (19, (0, 8, 4))],
        ),
        (
            "Multiply<ComponentType::F32>(TileA::Splat(0), TileB::Splat(0)).Length();",
            [(8, (16, 0, 16)), (8, (0, 16, 16)), (9, (16, 16, 0)), (9, 8, 8, (16, 16, 16))],
        ),
        ("Sum::Splat(0).InterlockedAccumulate(tile, 0, 16, ROWS);", [(9, (16, 16, 0)), (9, 2)]),
        ("Multiply<uint>(OPTIMAL(U32), (vector<uint, 16>)1);", [(5, 5, 5, 0)]),
        ("Multiply<int>(OPTIMAL(I8), (vector<float, 16>)1);", [(4, 19, 9, 0)]),
        ("OuterProduct<ComponentType::I32>((uint4)1, (uint4)2);", [(4, 5)]),
        ("InterlockedAccumulate(Out, 0, (vector<uint64_t, 2>)1);", [(6, 1)]),
        ("VectorRef<ComponentType::I8, 16> b = {In, 0}; MultiplyAdd<half>(OPTIMAL(F16), x, b);", [(8, 8, 8, 0)]),
    ],
)
def test_keys(body, expected):
    assert records(main(body, before="groupshared float tile[256];")) == expected


@pytest.mark.parametrize("api", ["2026-08", "preview-2605"])
def test_older_compilers_write_nothing_but_their_shaders_need_the_same(api):
    function = main("APPLY(TRANSPOSED(F16));", api=api)
    assert (function["feature_flags"], function["psv0"], function["in_container"]) == (0, None, False)
    assert (records(function), function["tier1"]) == ([(8, 8, 8, 1)], False)


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        ("APPLY(Weights::Load<MatrixLayout::ColMajor>(In, 0, 32));", 2),
        ("APPLY(Weights::Load<MatrixLayout::OuterProductOptimalTranspose>(In, 0, 0));", 2),
        ("Weights w = TRANSPOSED(F16); w = OPTIMAL(F16); APPLY(Same(w));", 0),
        ("Weights w = OPTIMAL(F16); if (n) w = TRANSPOSED(F16); APPLY(w);", 1),
        ("Weights w = OPTIMAL(F16); if (false) w = TRANSPOSED(F16); APPLY(w);", 0),
        ("Weights w = OPTIMAL(F16); for (uint i = 0; i < n; i++) { APPLY(w); w = LINEAR(F16); }", 2),
        ("Weights w; if (n) w = OPTIMAL(F16); APPLY(w);", 3),
        ("Weights w; for (uint i = 0; i < 2; i++) w = OPTIMAL(F16); APPLY(w);", 0),
        ("Weights w[2] = {OPTIMAL(F16), TRANSPOSED(F16)}; APPLY(w[0]);", 0),
        ("Weights w[2] = {OPTIMAL(F16), TRANSPOSED(F16)}; w[1] = OPTIMAL(F16); APPLY(w[n]);", 1),
        ("Weights w[2] = {OPTIMAL(F16), OPTIMAL(F16)}, v[2] = {w[0], LINEAR(F16)}; APPLY(w[n]);", 0),
        ("Weights w[4]; for (uint i = 0; i < n; i++) w[i] = OPTIMAL(F16); APPLY(w[base]);", 0),
        (
            "Weights w[3] = {OPTIMAL(F16), LINEAR(F16), TRANSPOSED(F16)};"
            "[unroll] for (int i = 0; i < 2; i++) APPLY(w[i]);",
            2,
        ),
        ("Kept(OPTIMAL(F16));", 3),
        ("APPLY(Made());", 3),
        ("Weights w[2] = {OPTIMAL(F16), OPTIMAL(F16)}; Touch(w); APPLY(w[0]);", 3),
        ("global = OPTIMAL(F16); FromGlobal();", 3),
        ("global = OPTIMAL(F16); APPLY(global);", 0),
    ],
)
def test_layout_tracing(body, flags):
    helpers = """
        static Weights global;
        Weights Same(Weights w) { return w; }
        [noinline] void Kept(Weights w) { APPLY(w); }
        [noinline] Weights Made() { return OPTIMAL(F16); }
        [noinline] void Touch(inout Weights w[2]) {}
        [noinline] void FromGlobal() { APPLY(global); }"""
    assert records(main(body, helpers)) == [(8, 8, 8, flags)]


@st.composite
def needs(draw):
    kind = draw(st.sampled_from(Kind))
    types = tuple(draw(st.sampled_from((4, 8, 19))) for _ in TYPE_FIELDS[kind])
    sides = [draw(st.sampled_from((4, 16, 300))) if kind in SHAPED else 0 for _ in range(3)]
    if kind is Kind.MatrixConstruction:
        sides[draw(st.integers(0, 2))] = 0
    return Need(kind, types, Shape(*sides), 0 if kind in SHAPED else draw(st.integers(1, 2)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(needs(), min_size=1, max_size=25), st.randoms())
def test_the_block_reads_back_whatever_the_order_of_the_calls(wanted, random):
    block = block_of(merge(Use(need, None, ()) for need in wanted))
    assert block == block_of(merge(Use(need, None, ()) for need in random.sample(wanted, len(wanted))))
    data, at, tables = block.data, 32, []
    for count in struct.unpack_from("<7I", data, 4):
        size = struct.unpack_from("<I", data, at)[0] if count else 0
        tables.append([data[at + 4 + row * size :][:size] for row in range(count)])
        at += bool(count) * 4 + count * size
    assert at == len(data) and len(set(tables[0])) == len(tables[0])
    found = set()
    for kind in SHAPED:
        for row in tables[kind]:
            start, count = struct.unpack_from("<2I", row)
            shapes = [struct.unpack("<3I", tables[0][index]) for index in block.semantic_indices[start : start + count]]
            assert shapes == sorted(shapes)
            found |= {(kind, tuple(row[8:].rstrip(b"\0")), shape) for shape in shapes}
    assert found == {need[:3] for need in wanted if need.kind in SHAPED}
