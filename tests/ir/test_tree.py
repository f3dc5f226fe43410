"""What the typed tree keeps for execution, read from its printed form."""

from textwrap import dedent

import pytest

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.builtin import Barrier
from hlsl_linalg.ir.errors import first_error
from hlsl_linalg.ir.printer import print_program
from hlsl_linalg.ir.validator import violations
from hlsl_linalg.ir.walk import reachable_expressions
from hlsl_linalg.spec.types import FLOAT
from tests.ir.programs import last_line, typed

NAMES = """
    RWByteAddressBuffer Raw; ByteAddressBuffer In; RWStructuredBuffer<uint> List; Texture2DArray<float> Layers;
    RWTexture2D<float> Image; SamplerState Point; groupshared int64_t Wide;
    static int i; static uint u; static float f; static half h; static bool b; static float3 v; static float2x4 m;
"""


def intrinsics_in(program):
    return [node for node in reachable_expressions(program.entries[0].function) if isinstance(node, tree.Intrinsic)]


def test_a_program_is_printed_with_what_it_reaches():
    program = typed(
        "uint N; uint Unused; static uint2 Sum = uint2(N, 1); void add(inout uint a) { a++; }",
        "for (int i = 0; i < N; i += 2) if (i && !N) add(Sum.y); else switch (i) { case 1: break; default: return; }",
    )
    assert print_program(program) == dedent("""\
        uniform uint N
        static vector<uint, 2> Sum = construct(N, 1:int):vector<uint, 2>

        [compute, threads (1, 1, 1)]
        void main()
          local int i = 0:int
          while (convert(i):uint < N) step (i += 2:int)
            if (convert(i):bool && !convert(N):bool)
              add(Sum.{1}):void
            else
              switch i
              case 1:int
                break
              default
                return

        void add(inout uint a)
          (a += 1:uint, old value)
    """)


@pytest.mark.parametrize(
    ("statement", "printed"),
    [
        ("Raw.Store(i, 1.5)", "Raw.Store(convert(i):uint, 1.5:float):void"),
        ("Raw.Store<half>(0, f)", "Raw.Store(0:uint, convert(f):half):void"),
        ("Raw.Store2(0, f)", "Raw.Store2(0:uint, convert(f):vector<uint, 2>):void"),
        ("Raw.InterlockedMin(0, -1, u)", "Raw.InterlockedMin(0:uint, -1:int, u):void"),
        ("Raw.InterlockedMin64(0, u)", "Raw.InterlockedMin64(0:uint, convert(u):uint64_t):void"),
        ("InterlockedAdd(Wide, i)", "InterlockedAdd(Wide, convert(i):int64_t):void"),
        ("List[i]", "List[convert(i):uint]"),
        ("Image[0]", "Image[convert(0:int):vector<uint, 2>]"),
        ("Layers.Load(u)", "Layers.Load(convert(u):vector<int, 4>):float"),
        ("Layers.SampleLevel(Point, v, 0)", "Layers.SampleLevel(Point, v, 0.0:float):float"),
        ("mul(m, v)", "mul(convert(m):float2x3, v):vector<float, 2>"),
        ("mul(u, v)", "mul(convert(u):float, v):vector<float, 3>"),
        ("sqrt(i)", "sqrt(convert(i):float):float"),
        ("max(h, 0)", "max(h, 0.0:half):half"),
        ("refract(v, v, h)", "refract(v, v, convert(h):float):vector<float, 3>"),
        ("WaveReadLaneAt(h, i)", "WaveReadLaneAt(h, convert(i):uint):half"),
        ("WaveActiveSum(b)", "WaveActiveSum(convert(b):float):float"),
        ("firstbithigh(0x80000000)", "firstbithigh(2147483648:uint):uint"),
        ("countbits(f)", "countbits(convert(f):int):uint"),
        ("WaveActiveBallot(u)", "WaveActiveBallot(convert(u):bool):vector<uint, 4>"),
    ],
)
def test_arguments_are_converted(statement, printed):
    assert last_line(NAMES, f"{statement};") == printed


@pytest.mark.parametrize(
    ("statement", "start"), [("v ? v : 0", "select("), ("v && b", "and("), ("b || i++", "or("), ("b && i", "(b &&")]
)
def test_before_hlsl_2021_no_operand_is_skipped(statement, start):
    assert last_line(NAMES, f"{statement};", hlsl_version=2018).startswith(start)


@pytest.mark.parametrize(("version", "type"), [(2021, "uint64_t"), (2028, "int64_t")])
def test_a_choice_between_integers_is_as_in_c_from_hlsl_202x(version, type):
    assert last_line(NAMES, "b ? u : int64_t(i);", hlsl_version=version).startswith(f"(b ? convert(u):{type} ")


def test_outputs():
    calls = "Layers.GetDimensions(u, f, f, f, f); Layers.GetDimensions(u, u, u); Raw.Load(0, u); sincos(f, h, h);"
    assert [node.outputs for node in intrinsics_in(typed(NAMES, calls))] == [(1, 2, 3, 4), (0, 1, 2), (1,), (1, 2)]


def test_barriers():
    calls = "GroupMemoryBarrier(); AllMemoryBarrierWithGroupSync(); Barrier(Raw, GROUP_SYNC | GROUP_SCOPE); abs(i);"
    assert [node.barrier() for node in intrinsics_in(typed(NAMES, calls))] == [
        Barrier(groupshared=True, device=False, syncs=False, device_scope=False),
        Barrier(groupshared=True, device=True, syncs=True, device_scope=True),
        Barrier(groupshared=False, device=True, syncs=True, device_scope=False),
        None,
    ]


def test_a_raw_buffer_takes_a_matrix_order_from_the_type_or_the_value():
    calls = "row_major float2x4 r; Raw.Store(0, m); Raw.Store(0, r); Raw.Store<float2x4>(0, r); In.Load<Rows>(0);"
    program = typed(NAMES + "typedef row_major float2x4 Rows;", calls)
    assert [node.row_major for node in intrinsics_in(program)] == [False, True, False, True]


def test_globals_are_listed_whether_or_not_they_are_used():
    header = "namespace n { globallycoherent RWTexture2D<unorm float> T : register(u3, space2); } float Gain = 2;"
    program = typed('#include "a.h"\ncbuffer C : register(b1) { uint M; };', files={"a.h": header})
    found = program.globals()
    assert sorted(found) == ["Gain", "M", "n::T"]
    assert (found["n::T"].register, found["n::T"].normalized, found["n::T"].is_coherent) == (("u", 3, 2), "unorm", True)
    assert (found["Gain"].initializer.value, found["Gain"].constant) == (2.0, None)
    (buffer,) = program.constant_buffers()
    assert (buffer.name, buffer.register, buffer.members) == ("C", ("b", 1, 0), (found["M"],))


@pytest.mark.parametrize(
    ("body", "severity", "words"),
    [
        ("u = missing;", "error", "`missing` is not declared"),
        ("float4 w = v;", "error", "does not convert to"),
        ("float3x3 w = m;", "error", "does not convert to"),
        ("v = float3(1, 2);", "error", "needs 3 values, not 2"),
        ("const uint c = u; c++;", "error", "`c` is `const`"),
        ("Layers[u] = 0;", "error", "is read-only"),
        ("In.Store(0, 0);", "error", "is read-only"),
        ("if (v) {}", "error", "must be a scalar"),
        ("f = v ? 1 : 2;", "error", "must be a scalar"),
        ("f <<= 1;", "error", "works on integers"),
        ("u = ~f;", "error", "works on integers"),
        ("v.xx = 0;", "error", "twice"),
        ("m + transpose(m);", "error", "does not convert to"),
        ("determinant(m);", "warning", "do not suit"),
        ("InterlockedAdd(Image[u], 1);", "warning", "do not suit"),
        ("struct S { float x : 2; } s; f = s.x;", "error", "cannot be a bit-field"),
        ("struct S { uint x : 33; } s; u = s.x;", "error", "cannot be a bit-field"),
        ("Raw.Fetch(0);", "warning", "no method `Fetch`"),
        ("sqrt(f, f);", "warning", "do not suit `sqrt`"),
    ],
)
def test_the_first_error_is_found_in_any_function_that_is_reached(body, severity, words):
    program = typed(f"{NAMES} void inner() {{ {body} }}", "inner();")
    error = first_error(program, program.entries[0])
    assert error.severity == severity and words in error.message and "linalg" not in error.message


def test_an_error_that_is_not_reached_is_none():
    program = typed(NAMES + "void unused() { missing(); }", "v = (float3)m; v.xy = v;")
    assert first_error(program, program.entries[0]) is None


def test_the_validator_sees_a_lost_conversion():
    program = typed(NAMES, "f = u;")
    assignment = program.entries[0].function.body()[0].expression
    assert assignment.value.type is FLOAT
    assignment.value = assignment.value.operand
    assert violations(program) == ["in `main`, `u` is a `uint`, not a `float`"]
