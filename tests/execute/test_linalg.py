import ml_dtypes
import numpy as np
import pytest

from hlsl_linalg import UserError, from_layout, to_layout
from hlsl_linalg.execute.linalg.operations import OPERATIONS
from hlsl_linalg.spec.revisions import REVISION_NAMES, revision_named
from hlsl_linalg.spec.types import LAYOUTS
from tests.runs import expect, kernel, launch, zeros

BUFFERS = "ByteAddressBuffer In; RWByteAddressBuffer Out;\n"
DTYPES = {
    **{f"{kind.upper()}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "iu" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": np.dtype(f"f{bits // 8}") for bits in (16, 32, 64)},
    "F8_E4M3FN": np.dtype(ml_dtypes.float8_e4m3fn),
    "F8_E5M2": np.dtype(ml_dtypes.float8_e5m2),
    "BFloat16": np.dtype(ml_dtypes.bfloat16),
}
SUM = BUFFERS + "using C = TILE(F32, 4, 8, Accumulator, Wave); groupshared float S[64]; cbuffer K { uint Four; };"


def ran(body, given, wanted, declarations=BUFFERS, threads=32, groups=1, **options):
    return expect(kernel(body, declarations, threads), {"In": given, "Out": wanted}, groups, **options)["Out"]


def judged(body, threads=32, declarations="", **options):
    given = {"In": np.arange(64, dtype=np.float32), "Out": zeros(64, np.float32), "Four": 4}
    return expect(kernel(body, SUM + declarations, threads), given, **options)["Out"]


@pytest.mark.parametrize("api", REVISION_NAMES)
def test_every_operation_of_the_model_has_a_meaning(api):
    assert set(revision_named(api).dxil_operations) <= set(OPERATIONS)


@pytest.mark.parametrize(
    ("source", "values", "target", "wanted"),
    [
        ("F32", [0.5, 1.5, -200, np.nan], "I8", [0, 2, -128, 0]),
        ("F64", [1e30, -1e30, 2.5, -3.5], "I64", [2**63 - 1, -(2**63), 2, -4]),
        ("I32", [-1, 300, 7, 255], "U8", [0, 255, 7, 255]),
        ("U64", [2**63, 1, 0, 2**31], "I32", [2**31 - 1, 1, 0, 2**31 - 1]),
        ("I32", [2049, 2051, -3, 0], "F16", [2048, 2052, -3, 0]),
        ("F32", [1000, -np.inf, 17, 19], "F8_E4M3FN", [448, -448, 16, 20]),
        ("F16", [9, 11, np.inf, 0], "F8_E5M2", [8, 12, np.inf, 0]),
        ("F8_E4M3FN", [448, 0.5, -2, 0], "BFloat16", [448, 0.5, -2, 0]),
    ],
)
def test_conversion(source, values, target, wanted):
    load = f"TILE({source}, 1, 4, Accumulator, Wave)::Load(In, 0, 32, ROWS)"
    body = f"{load}.Cast<ComponentType::{target}>().Store(Out, 0, 32, ROWS);"
    assert ran(body, np.array(values, DTYPES[source]), zeros(4, DTYPES[target])).tolist() == wanted


@pytest.mark.parametrize(
    ("factor", "result", "row", "column", "old", "wanted"),
    [
        ("F16", "F16", [1, 1, 1, 0], [1, 1, 1, 0], 2048, 2052),
        ("F16", "F32", [300, 1, 0, 0], [300, 1, 0, 0], 0, 90001),
        ("F64", "F64", [1, 2**-40, 0, 0], [1, 1, 0, 0], 1, 2 + 2**-40),
        ("I8", "I16", [127] * 4, [127] * 4, 1, 4 * 127 * 127 + 1 - 65536),
        ("I32", "I64", [2**31 - 1, 0, 0, 0], [2**31 - 1, 0, 0, 0], 1, (2**31 - 1) ** 2 + 1),
        ("U8", "F32", [255] * 4, [255] * 4, 0.5, 260100.5),
    ],
)
def test_a_multiply_adds_the_old_value_and_rounds_once(factor, result, row, column, old, wanted):
    body = f"""
        TILE({result}, 1, 1, Accumulator, Wave) c = TILE({result}, 1, 1, Accumulator, Wave)::Load(Out, 0, 16, ROWS);
        c.MultiplyAccumulate(TILE({factor}, 1, 4, A, Wave)::Load(In, 0, 32, ROWS),
                             TILE({factor}, 4, 1, B, Wave)::Load(In, {4 * DTYPES[factor].itemsize}, 32, COLUMNS));
        c.Store(Out, 0, 16, ROWS);
    """
    assert ran(body, np.array(row + column, DTYPES[factor]), np.array([old], DTYPES[result])).tolist() == [wanted]


@pytest.mark.parametrize("scope", ["Wave", "ThreadGroup"])
@pytest.mark.parametrize("wave_size", [16, 64])
def test_threads_hold_every_element_once_in_an_order_that_follows_the_seed(scope, wave_size):
    body = f"""
        TILE(U32, 5, 7, A, {scope}) m = TILE(U32, 5, 7, A, {scope})::Splat(0);
        for (uint i = 0; i < m.Length(); ++i) {{
          uint2 at = m.GetCoordinate(i);
          m.Set(i, m.Get(i) + 1 + WaveGetLaneIndex() * 1000 + at.x * 7 + at.y);
        }}
        m.Store(Out, 0, 28, ROWS);
    """
    first, again, other = [ran(body, zeros(1), zeros(35), threads=64, wave_size=wave_size, seed=n) for n in (0, 0, 1)]
    assert (first % 1000).tolist() == (other % 1000).tolist() == list(range(1, 36))
    assert first.tolist() == again.tolist() != other.tolist()


def test_the_accumulator_layout_follows_the_seed():
    assert [ran("Out.Store(0, uint(AccumulatorLayout()));", zeros(1), zeros(1), seed=n)[0] for n in (0, 1)] == [0, 1]


def test_elements_are_set_through_a_call_that_only_some_lanes_make():
    declarations = "void Negate(inout C c) { for (uint i = 0; i < c.Length(); ++i) c.Set(i, -c.Get(i)); }"
    body = "C c = C::Load<4>(In, 4, 32, ROWS); if (t < 5) Negate(c); c.Store(Out, 0, 32, ROWS);"
    result = judged(body, declarations=declarations)[:32]
    assert (result < 0).sum() == 5
    assert abs(result).tolist() == list(range(1, 33))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_thread_loads_what_was_converted_to_its_layout(layout):
    matrix, stride = np.arange(32, dtype=np.float32).reshape(4, 8), {"RowMajor": 32, "ColMajor": 16}.get(layout, 0)
    load = f"TILE(F32, 4, 8, A, Thread)::Load<MatrixLayout::{layout}>(In, 0, {stride})"
    body = f"vector<float, 8> x = 0; x[t] = 1; Out.Store(t * 16, Multiply<float>({load}, x));"
    assert ran(body, to_layout(matrix, layout), zeros((8, 4), np.float32), threads=8).tolist() == matrix.T.tolist()


@pytest.mark.parametrize("shape", [(1, 4), (2, 2), (16, 16), (7, 5)])
@pytest.mark.parametrize("layout", ["MulOptimal", "OuterProductOptimal"])
def test_an_optimal_layout_is_dense_and_neither_row_nor_column_major(shape, layout):
    matrix = np.arange(np.prod(shape), dtype=np.float16).reshape(shape)
    data = to_layout(matrix, layout)
    assert (data.dtype, data.shape) == (matrix.dtype, (matrix.size,))
    assert data.tolist() not in (matrix.reshape(-1).tolist(), matrix.T.reshape(-1).tolist())
    assert from_layout(data, shape, layout).tolist() == matrix.tolist()
    assert from_layout(data, shape[::-1], layout + "Transpose").tolist() == matrix.T.tolist()


def test_mistakes_with_layouts():
    with pytest.raises(UserError, match="did you mean `MulOptimal`"):
        to_layout(np.eye(2), "MulOptimum")
    with pytest.raises(UserError, match="two axes"):
        to_layout(zeros(4), "MulOptimal")
    with pytest.raises(UserError, match="6 elements for 2 x 3"):
        from_layout(zeros(4), (2, 3), "MulOptimal")


def test_atomic_sums_round_each_time_and_count_every_thread():
    start = np.array([2048, 0], np.float16)
    assert ran("InterlockedAccumulate(Out, 0, half2(1, 1));", start, start, groups=3).tolist() == [2048, 96]
    body = "InterlockedAccumulate(Out, t % 2 * 64, (vector<int, 24>)1);"
    assert ran(body, start, zeros(40, np.int32)).tolist() == [16] * 16 + [32] * 8 + [16] * 16


def test_convert_pads_with_zero():
    body = "Out.Store2(0, Convert<ComponentType::I8, ComponentType::F32>(In.Load<vector<float, 5> >(0)).Data);"
    result = ran(body, np.array([1, -2, 300, 4.5, 5], np.float32), np.full(8, 9, np.int8))
    assert result.tolist() == [1, -2, 127, 4, 5, 0, 0, 0]


@pytest.mark.parametrize(("api", "wanted"), [("preview-2605", [1, 2, 3, 127]), ("2026-09", [1, 0, 0, 0])])
def test_the_preview_converts_one_groupshared_element_for_each_component(api, wanted):
    body = "S[t] = t == 3 ? 500 : t + 1; GroupMemoryBarrier();"
    body += "TILE(I8, 1, 4, A, Wave)::Load(S, 0, 4, ROWS).Store(Out, 0, 16, ROWS);"
    assert ran(body, zeros(1), zeros(4, np.int8), BUFFERS + "groupshared int S[32];", api=api).tolist() == wanted


def test_a_matrix_that_leaves_its_buffer_is_read_and_written_element_by_element():
    result = judged("""
        C c = C::Load(In, 144, 32, ROWS); // expect: buffer-bounds "bytes 240 to 271 of `In`"
        c.Store(Out, 0, 32, ROWS);
        c.Store(Out, 240, 32, ROWS); // expect: buffer-bounds
    """)
    assert result.tolist() == [*range(36, 64), *[0] * 32, 36, 37, 38, 39]


@pytest.mark.parametrize(
    "body",
    [
        'C::Load<4>(In, Four / 2, 32, ROWS); // expect: offset-alignment "2 bytes, but must be a multiple of 4"',
        'C::Load<64>(In, Four * 4, 32, ROWS); // expect: align-promise "a multiple of 64"',
        "C::Load(In, 0, 30 + Four, ROWS); // expect: stride-alignment",
        'C::Load(In, 0, 10 + Four, ROWS); // expect: stride-too-small "a row takes 32"',
        "C::Load(In, 0, Four - 4, ROWS);",
        "C::Splat(1.0f).Store(Out, 0, Four - 4, ROWS); // expect: stride-too-small",
        "for (uint i = 0; i < 3; ++i) C::Splat(1.0f).Store(S, i * 20, 8, ROWS); // expect: groupshared-bounds",
        'C::Load(In, t / 8 * 16, 32, ROWS); // expect: divergent-argument "thread 8 has another: 16, not 0"',
        'if (t != Four) C::Load(In, t * 16, 32, ROWS); // expect: divergent-call "thread 4 does not"',
        "C a = C::Splat(1), b = C::Splat(t); if (t & 1) a = b;\na.Store(S, 0, 8, ROWS); // expect: divergent-argument",
        'C c; if (Four == 5) c = C::Splat(1.0f);\nc.Store(Out, 0, 32, ROWS); // expect: uninitialized-matrix "`c`"',
        "C c; for (uint i = 0; i < c.Length(); ++i) c.Set(i, 1); c.Store(Out, 0, 32, ROWS);",
        "C c; if (t) c.Set(0, 1);\nc.Store(Out, 0, 32, ROWS); // expect: uninitialized-matrix",
    ],
)
def test_rules_as_they_really_happen(body):
    judged(body)


def test_waves_may_differ_but_must_be_whole():
    body = "C c = C::Splat(0.0f); if (t >= 32) c = C::Load(In, 0, 32, ROWS); c.Store(Out, t / 32 * 128, 32, ROWS);"
    assert judged(body, threads=64).tolist() == [0] * 32 + list(range(32))
    done = launch(kernel("C::Splat(0.0f);", SUM, 48), {})
    assert [each.rule for each in done.findings] == ["partial-wave"]


@pytest.mark.parametrize(("component", "wanted"), [("F8_E4M3FN", 448), ("BFloat16", 768), ("U8", 0)])
def test_atomic_sums_of_packed_components(component, wanted):
    body = f"TILE({component}, 1, 4, Accumulator, Wave)::Splat(192).InterlockedAccumulate(Out, 0, 16, ROWS);"
    assert ran(body, zeros(1), zeros(4, DTYPES[component]), groups=4).tolist() == [wanted] * 4
