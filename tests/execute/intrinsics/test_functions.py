"""The built-ins that a thread computes by itself."""

import math
from fractions import Fraction

import numpy as np
import pytest

import hlsl_linalg
from hlsl_linalg.execute.intrinsics import IMPLEMENTATIONS
from hlsl_linalg.ir import arithmetic
from hlsl_linalg.ir.intrinsics import FUNCTIONS
from hlsl_linalg.spec.types import FLOAT, INT, UINT

FLAGS = ["-T", "cs_6_10", "-enable-16bit-types"]
DTYPES = {"float": "f4", "double": "f8", "int": "i4", "uint": "u4"}


def evaluate(expression, type, result, *columns):
    """In one thread for each row of the columns, which it knows as `a`, `b` and `c`."""
    rows = np.stack([*columns, *[columns[0]] * (3 - len(columns))], axis=1).astype(DTYPES[type])
    text = f"""
        StructuredBuffer<{type}3> In; RWStructuredBuffer<{result}> Out;
        [numthreads({len(rows)}, 1, 1)] void main(uint t : SV_GroupIndex) {{
          {type} a = In[t].x, b = In[t].y, c = In[t].z; Out[t] = {expression};
        }}"""
    bindings = {"In": rows, "Out": np.zeros(len(rows), DTYPES[result])}
    return hlsl_linalg.run("main.hlsl", text=text, groups=(1, 1, 1), bindings=bindings).buffers["Out"]


def components_of(expression, count, before=""):
    text = f"""
        RWStructuredBuffer<vector<double, {count}> > Out;
        [numthreads(1, 1, 1)] void main() {{ {before} Out[0] = vector<double, {count}>({expression}); }}"""
    done = hlsl_linalg.run("main.hlsl", text=text, groups=(1, 1, 1), bindings={"Out": np.zeros(count)}, flags=FLAGS)
    return done.buffers["Out"].tolist()


FOLDING = [
    (builtin, type)
    for builtin in FUNCTIONS.values()
    if builtin.fold and "bool" not in builtin.signatures and builtin.name != "asfloat"
    for type in (FLOAT, INT, UINT)
    if (builtin.elements != "integer" if type is FLOAT else "float" not in builtin.elements)
]


@pytest.mark.parametrize(("builtin", "type"), FOLDING, ids=lambda each: each.name)
def test_execution_agrees_with_constant_folding(builtin, type):
    random, count = np.random.default_rng(1), builtin.signatures.partition(")")[0].count(",") + 1
    if type is FLOAT:
        columns = (random.integers(-40, 40, (count, 64)) / 4).astype("f4")
        columns[0] = abs(columns[0]) if builtin.name == "pow" else columns[0]
    else:
        columns = (random.integers(-(2**31), 2**31, (count, 64)) >> random.integers(0, 33, 64)).astype(
            DTYPES[type.name]
        )
    result = {"T": type, "int<>": INT, "uint<>": UINT}[builtin.signatures.partition("(")[0]]
    found = evaluate(f"{builtin.name}({', '.join('abc'[:count])})", type.name, result.name, *columns)
    folded = [builtin.evaluate(row, type) for row in columns.T.tolist()]
    defined = [index for index, value in enumerate(folded) if value is not None]
    assert len(defined) > 16
    wanted = [arithmetic.convert(folded[index], result) for index in defined]
    assert found[defined].tolist() == (pytest.approx(wanted, rel=1e-5) if result is FLOAT else wanted)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("pow(float2(-2, 2), 3), pow(-3.0f, 2)", [math.nan, 8, 9]),
        ("saturate(sqrt(-1.0f)), min(sqrt(-1.0f), 2), step(0, sqrt(-1.0f))", [0, 2, 1]),
        ("rsqrt(1e-40f), log2(-1e-40f), sqrt(half(5.96e-8)), mad(1e-40f, 1, 0)", [math.inf, -math.inf, 2**-12, 0]),
        ("smoothstep(0, 4, float3(-1, 1, 9))", [0, 0.15625, 1]),
        ("isnormal(float3(1e-40f, 1, 0)), isinf(1 / saturate(0.0f))", [0, 1, 0, 1]),
        ("cross(float3(1, 2, 3), float3(4, 5, 6))", [-3, 6, -3]),
        ("length(float2(3, 4)), distance(1.0f, 3.0f), normalize(float2(0, -2))", [5, 2, 0, -1]),
        ("reflect(float2(1, -1), float2(0, 1)), refract(float2(1, 0), float2(0, 1), 2)", [1, 1, 0, 0]),
        ("faceforward(float2(1, 2), float2(0, 1), float2(0, 1))", [-1, -2]),
        ("lit(0.5f, 0.5f, 3), dst(float4(1, 2, 3, 4), float4(5, 6, 7, 8))", [1, 0.5, 0.125, 1, 1, 12, 3, 8]),
        ("mul(int2x3(1, 2, 3, 4, 5, 6), int3(1, 0, -1)), mul(int2(1, 1), int2x3(1, 2, 3, 4, 5, 6))", [-2, -2, 5, 7, 9]),
        ("mul(int2x1(1, 2), int1x2(3, 4)), mul(int2(1, 2), int2(3, 4)), mul(2, int2(3, 4))", [3, 4, 6, 8, 11, 6, 8]),
        ("transpose(int2x3(1, 2, 3, 4, 5, 6))", [1, 4, 2, 5, 3, 6]),
        ("determinant(float3x3(2, 0, 1, 1, 3, 2, 1, 1, 4)), all(int2(1, 0)), any(float2(0, 0.5))", [18, 0, 1]),
        ("f32tof16(float2(1, -65504)), f16tof32(0x7777C000)", [0x3C00, 0xFBFF, -2]),
        (
            "asdouble(0, 0x3FF80000), asfloat(0x40400000), asuint16(half(1)), asfloat16(int16_t(-16384))",
            [1.5, 3, 15360, -2],
        ),
        ("firstbithigh(uint64_t(1) << 40), countbits(int16_t(-1)), reversebits(uint16_t(1))", [40, 16, 0x8000]),
        ("unpack_s8s32(0x80FF7F01), pack_clamp_u8(int4(-1, 256, 1, 2))", [1, 127, -1, -128, 0x0201FF00]),
        ("dot4add_i8packed(0xFF02, 0x0303, 1), dot4add_u8packed(0xFF02, 0x0303, 1)", [4, 772]),
        ("dot2add(half2(300, 1), half2(300, 2), 1)", [90003]),
        ("AddUint64(uint2(0xFFFFFFFF, 1), uint2(2, 1))", [1, 3]),
        ("msad4(0x00000A01, uint2(0x04030201, 0x08070605), 100)", [108, 108, 108, 108]),
        ("D3DCOLORtoUBYTE4(float4(1, 0.5, 0, 1))", [0, 127, 255, 255]),
    ],
)
def test_known_values(expression, expected):
    np.testing.assert_array_equal(components_of(expression, len(expected)), expected)


def test_outputs_are_converted_to_their_lvalues():
    before = "half s, c; sincos(0.0f, s, c); float w, e, m = frexp(-12.0f, e), f = modf(-2.5f, w);"
    before += "uint2 u; asuint(1.5, u.x, u.y);"
    assert components_of("s, c, m, e, f, w, u", 8, before) == [0, 1, 0.75, 4, -0.5, -2, 0, 0x3FF80000]


def test_fma_rounds_once():
    random = np.random.default_rng(2)
    a, b = random.normal(size=(2, 256))
    c = -a * b * np.where(np.arange(256) % 2, 1, 2.0 ** random.integers(-60, 60, 256))
    exact = [float(Fraction(x) * Fraction(y) + Fraction(z)) for x, y, z in zip(a, b, c, strict=True)]
    assert evaluate("fma(a, b, c)", "double", "double", a, b, c).tolist() == exact


OTHER_STAGES = """
    abort printf DebugBreak clip SetMeshOutputCounts DispatchMesh Evaluate GetAttributeAtVertex GetRenderTarget Process
    IgnoreHit AcceptHitAndEndSearch DispatchRays GetRemainingRecursionLevels TraceRay CallShader ReportHit Object World
    Primitive Instance Geometry Cluster HitKind Ray Triangle
"""


def test_every_function_of_the_compute_stage_is_executable():
    """The executor itself does `select`, barriers and atomics."""
    own = [each for each in FUNCTIONS.values() if not (each.is_barrier or each.atomic or each.name == "select")]
    missing = [each.name for each in own if each not in IMPLEMENTATIONS]
    assert [name for name in missing if not name.startswith(tuple(OTHER_STAGES.split()))] == []


@pytest.mark.parametrize(
    "name", [name for name, each in FUNCTIONS.items() if each.signatures.endswith(("()", "(...)"))]
)
def test_a_function_is_executed_or_refused_by_name(name):
    builtin = FUNCTIONS[name]
    if builtin in IMPLEMENTATIONS or builtin.is_barrier:
        assert components_of("1", 1, f"{name}();") == [1]
    else:
        with pytest.raises(hlsl_linalg.UserError, match=name):
            components_of("1", 1, f"{name}();")
