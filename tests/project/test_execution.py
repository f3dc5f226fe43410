"""`hlsl_linalg.run`: bindings, refusals and settings."""

import subprocess
import sys

import numpy as np
import pytest

from hlsl_linalg import UserError, run
from tests.runs import computed, expect, kernel, launch, zeros

CONSTANTS = """
    struct Range { int low; uint2 size; float unused; };
    cbuffer Shape { float Scale; int List[2]; int2x2 Grid; Range Window; };
    ConstantBuffer<Range> Job;
    int Loose = 4;
"""
SUM = "Out[0] = Scale * 2 + List[t + 1] * 10 + Grid[0][1] * 100"
SUM += " + Window.size.y * 1000 + Job.low * 10000 + Loose * 100000;"
MEMBERS = {"Scale": 0.5, "List": [0, 2], "Grid": [[0, 3], [0, 0]], "Window": {"size": (0, 4)}}


def packed():
    words = zeros(20, np.int32)
    words[[0, 8, 16]] = np.float32(0.5).view(np.int32), 2, 3
    return np.concatenate([words, np.array([0, 0, 4], np.int32)])


@pytest.mark.parametrize("shape", [MEMBERS, {"Shape": MEMBERS}, {"Shape": packed()}])
@pytest.mark.parametrize("job", [{"low": 5}, np.array([5], np.int32)])
def test_constants_by_member_by_mapping_and_as_bytes(shape, job):
    assert computed(SUM, CONSTANTS, count=1, bindings={**shape, "Job": job}) == [454321]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"Scael": 1}, "has nothing called `Scael`; did you mean `Scale`?"),
        ({"Window": {"sise": 1}}, "`Window` has nothing called `sise`; did you mean `size`?"),
        ({"Scale": None}, r"main.hlsl:\d+:10: `Scale` is read, but was not given"),
        ({"Job": {}}, "`Job.low` is read, but was not given"),
        ({"List": [1]}, r"`List\[1\]` is read"),
        ({"List": [1, 2, 3]}, "`List` has 2 elements"),
        ({"Job": zeros(1, np.uint8)}, "byte 3 of `Job` is read, but it has 1 byte"),
        ({"Out": None}, "`Out` is used, but was not given"),
        ({"Out": [0, 0]}, "`Out` takes a NumPy array"),
        ({"Loose": 1.5}, "`Loose` takes an integer from -2147483648 to 2147483647, not 1.5"),
        ({"Scale": "1"}, "`Scale` takes a number"),
        ({"Scale": 1e60}, "a number that fits 32 bits"),
        ({"Grid": [1, 2]}, "`Grid` takes 4 numbers"),
        ({"Out.countr": 0}, "did you mean `Out.counter`?"),
    ],
)
def test_nothing_is_guessed(changes, words):
    with pytest.raises(UserError, match=words):
        computed(SUM, CONSTANTS, bindings={**MEMBERS, "Job": {"low": 5}} | changes)


def test_buffers_come_back_as_they_were_given_and_the_callers_stay_unchanged():
    given = np.asfortranarray(np.arange(6, dtype=np.int16).reshape(2, 3))
    text = kernel("Out.Store(0, In.Load(8));", "ByteAddressBuffer In; RWByteAddressBuffer Out, Idle;", 1)
    buffers = expect(text, {"In": given, "Out": given, "Idle": given})
    assert {name: each.tolist() for name, each in buffers.items()} == {
        "Out": [[4, 5, 2], [3, 4, 5]],
        "Idle": given.tolist(),
    }
    assert (buffers["Out"].dtype, given[0, 0]) == (np.int16, 0)


def test_arrays_of_resources_and_the_heap():
    body = """
        RWStructuredBuffer<uint> to = ResourceDescriptorHeap[NonUniformResourceIndex(7 + t)];
        to[0] = From[NonUniformResourceIndex(t)][0];
        Pair[1 - t].Store(0, t + 1);
    """
    text = kernel(body, "StructuredBuffer<uint> From[]; RWByteAddressBuffer Pair[1000000];", 2)
    given = {"From": [zeros(1) + 5, zeros(1) + 6], "Pair": [zeros(1), zeros(1)]}
    buffers = expect(text, given | {"ResourceDescriptorHeap": {7: zeros(1), 8: zeros(1)}})
    assert buffers == {"Pair": [2, 1], "ResourceDescriptorHeap": {7: 5, 8: 6}}
    with pytest.raises(UserError, match=r"`ResourceDescriptorHeap\[8\]` is used, but was not given"):
        launch(text, given | {"ResourceDescriptorHeap": {7: zeros(1)}})


def test_textures_and_samplers():
    declarations = "Texture2D<float4> Image; SamplerState Smooth; RWTexture2DArray<float2> Out;"
    body = """
        Out[uint3(t, 0, 1)] = float2(Image[uint2(t, 1)].r + Image.Load(int3(0, 0, 0)).a,
                                     Image.SampleLevel(Smooth, 0.5, 0).r);
        Out[uint3(2, 0, 0)] = 9; // expect: buffer-bounds "(2, 0, 0) of `Out`, which has 2 x 1 x 2 elements"
    """
    given = {"Image": np.array([[0, 2], [4, 6]], np.float16), "Out": zeros((2, 1, 2, 2), np.float16)}
    result = expect(kernel(body, declarations, 2), given | {"Smooth": {"filter": "linear", "address": "clamp"}})["Out"]
    assert (result.dtype, result.tolist()) == (np.float16, [[[[0, 0], [0, 0]]], [[[5, 3], [7, 3]]]])
    with pytest.raises(UserError, match=r"`Smooth\.filter` takes `point` or `linear`"):
        launch(kernel(body, declarations), given | {"Smooth": {"filter": "cubic", "address": "clamp"}})
    with pytest.raises(UserError, match=r"an array of \[height, width\]"):
        launch(kernel(body, declarations), given | {"Image": zeros(4)})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (kernel("Out[0] = missing;"), r"main.hlsl:9:10: .*`missing`"),
        (kernel("Out[0] = 1 +;"), "main.hlsl:9:"),
        (kernel("TILE(F32, 4, 4, A, Wave)::Splat(1.0f).Store(Out, 0, 16, ROWS);"), "main.hlsl:9:"),
        (
            kernel("if (t > 99) Image.Gather(S, 0);", "Texture2D Image; SamplerState S;"),
            r":9:13: cannot execute `Gather`",
        ),
        (kernel("Later();", "void Later();"), "cannot execute `Later`, which has no body"),
        ('#include "absent.hlsli"\n' + kernel(""), "absent.hlsli"),
        ("float4 main() : SV_Target { return 0; }", "no compute entry point"),
        ("[numthreads(1, 1, 1)] void A() {} [numthreads(1, 1, 1)] void B() {}", "choose `A` or `B` with `-E`"),
        (
            kernel("F25();", "void F0() {}" + "".join(f"void F{n + 1}() {{ F{n}(); F{n}(); }}" for n in range(25))),
            "calls",
        ),
        (kernel("", threads=2000), "1 to 1024 threads"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name_and_line(text, words):
    with pytest.raises(UserError, match=words):
        launch(text, {})


@pytest.mark.parametrize(("attribute", "wanted"), [("", 32), ("[WaveSize(64)]", 64), ("[WaveSize(8, 16)]", 16)])
def test_the_wave_size_is_32_where_it_may_be(attribute, wanted):
    assert computed("Out[0] = WaveGetLaneCount();", attribute, count=1) == [wanted]


def test_a_wave_size_that_the_shader_rules_out():
    with pytest.raises(UserError, match=r"`\[WaveSize\]` allows 64 lanes"):
        computed("", "[WaveSize(64)]", wave_size=32)


def test_too_much_groupshared_memory():
    findings = launch(kernel("S[t] = 1;", "groupshared float S[9000];"), {}).findings
    assert [each.rule for each in findings] == ["groupshared-size"]


def test_configuration_includes_and_suppressions_apply(project):
    project.write(
        {
            "hlsl-linalg.toml": 'defines = { AT = 5 }\n[rules]\nbuffer-bounds = "note"\n',
            "names.hlsli": "RWStructuredBuffer<uint> Out; cbuffer Unused { uint Spare; };",
            "main.hlsl": """
                #include "names.hlsli"
                [numthreads(1, 1, 1)] void main() {
                  Out[AT] = 1;
                  Out[AT + 1] = 1; // hlsl-linalg: ignore[buffer-bounds]
                }
            """,
        }
    )
    findings = run("main.hlsl", groups=(1, 1, 1), bindings={"Out": zeros(1), "Spare": 0}).findings
    assert [(each.rule, each.severity, each.place.line) for each in findings] == [("buffer-bounds", "note", 4)]


def test_checking_does_not_import_numpy():
    code = "import sys, hlsl_linalg; hlsl_linalg.check_text(sys.argv[1]); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, kernel("TILE(F32, 4, 4, A, Wave)::Splat(1.0f);")], check=True)


@pytest.mark.parametrize(
    ("load", "dtype", "told"),
    [
        ("In.Load<float>(0)", "f8", "holds float64, but the kernel takes its bytes as float32"),
        ("In.Load<half>(0)", "f4", "holds float32, but the kernel takes its bytes as float16"),
        ("In.Load(0)", "i8", "holds int64, but the kernel takes its bytes as uint32"),
        ("In.Load<float>(0)", "u1", None),
        ("In.Load<float>(0)", "f4,f4", None),
        ("f16tof32(In.Load(0))", "f2", None),
        ("In.Load<float>(0) + In.Load<half>(4)", "f2", None),
    ],
)
def test_an_array_of_another_type_gets_a_note(load, dtype, told):
    text = f"ByteAddressBuffer In; RWBuffer<float> Out; [numthreads(1, 1, 1)] void main() {{ Out[0] = {load}; }}"
    done = launch(text, {"In": np.zeros(8, dtype), "Out": np.zeros(1, "f4")})
    found = [(each.rule, each.severity, each.message) for each in done.findings]
    assert found == [("buffer-type", "note", f"`In` {told}")] * bool(told)
