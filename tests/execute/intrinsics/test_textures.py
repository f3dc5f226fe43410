"""Loading from textures, measuring them and sampling them."""

import numpy as np
import pytest

import hlsl_linalg
from hlsl_linalg.execute.intrinsics import IMPLEMENTATIONS
from hlsl_linalg.ir.intrinsics import METHODS

IMAGE = np.array([[0, 1, 2, 3], [10, 11, 12, 13]], "f4")


def run(declaration, expression, texels, before="", filter="point", address="clamp"):
    text = f"""
        {declaration} T; SamplerState S; RWStructuredBuffer<float4> Out;
        [numthreads(1, 1, 1)] void main() {{ {before} Out[0] = {expression}; }}"""
    bindings = {"T": texels, "S": {"filter": filter, "address": address}, "Out": np.zeros(4, "f4")}
    return hlsl_linalg.run("main.hlsl", text=text, groups=(1, 1, 1), bindings=bindings).buffers["Out"].tolist()


def test_loads():
    loads = "float4(T.Load(at), T.Load(at, int2(1, -1)), T.Load(at * 2), T.mips[0][int2(1, 1)])"
    assert run("Texture2D<float>", loads, IMAGE, "int3 at = {2, 1, 0};") == [12, 3, 0, 11]
    assert run("RWTexture2D<float>", "T.Load(int2(1, 1))", IMAGE) == [11] * 4
    assert run("Buffer<float4>", "T.Load(1)", IMAGE) == [10, 11, 12, 13]


@pytest.mark.parametrize(
    ("declaration", "dtype", "expected"),
    [
        ("RWTexture1D<float>", "u1", [1, 0, 77 / 255]),
        ("RWTexture1D<float>", "f2", [2, -2, np.float16(0.301)]),
        ("RWTexture1D<unorm float>", "f4", [1, 0, 0.301]),
        ("RWBuffer<snorm float>", "i1", [1, -1, 38 / 127]),
    ],
)
def test_a_read_finds_what_the_format_made_of_a_write(declaration, dtype, expected):
    found = run(declaration, "float4(T[0], T[1], T[2], 0)", np.zeros(3, dtype), "T[0] = 2; T[1] = -2; T[2] = 0.301;")
    assert found[:3] == pytest.approx([float(each) for each in expected])


def test_dimensions():
    volume, sizes = np.zeros((2, 3, 5), "f4"), "float4 d = 0; T.GetDimensions"
    assert run("Texture2DArray<float>", "d", volume, f"{sizes}(0, d.x, d.y, d.z, d.w);") == [5, 3, 2, 1]
    assert run("RWTexture3D<float>", "d", volume, f"{sizes}(d.x, d.y, d.z);") == [5, 3, 2, 0]


@pytest.mark.parametrize(
    ("filter", "address", "expected"),
    [
        ("point", "clamp", [0, 1, 3, 3]),
        ("point", "wrap", [2, 1, 0, 1]),
        ("point", "mirror", [1, 1, 3, 2]),
        ("point", "border", [0, 1, 0, 0]),
        ("linear", "clamp", [0, 0.75, 3, 3]),
        ("linear", "wrap", [2, 0.75, 1.5, 1]),
        ("linear", "mirror", [1, 0.75, 3, 2]),
        ("linear", "border", [0, 0.75, 1.5, 0]),
    ],
)
def test_addressing(filter, address, expected):
    samples = ", ".join(f"T.SampleLevel(S, float2({texel} / 4, 0.25), 0)" for texel in (-1.5, 1.25, 4.0, 5.5))
    assert run("Texture2D<float>", f"float4({samples})", IMAGE, "", filter, address) == expected


def test_a_slice_is_chosen_and_a_depth_is_blended():
    volume = np.stack([IMAGE, IMAGE + 100])
    assert run("Texture2DArray<float>", "T.SampleLevel(S, float3(0.5, 0.5, 0.7), 0)", volume, "", "linear")[0] == 106.5
    assert run("Texture3D<float>", "T.SampleLevel(S, 0.5, 3, int3(1, 0, 0))", volume, "", "linear")[0] == 57.5


def test_only_the_first_level_is_there():
    with pytest.raises(hlsl_linalg.UserError, match="any level"):
        run("Texture2D<float>", "T.Load(int3(0, 0, 1))", IMAGE)


def test_every_other_method_is_refused_by_name():
    arguments = {"SampleBias": "S, 0, 0", "SampleGrad": "S, 0, 0, 0", "GetSamplePosition": "0"}
    others = [name for (family, name), each in METHODS.items() if family == "typed" and each not in IMPLEMENTATIONS]
    for name in others:
        with pytest.raises(hlsl_linalg.UserError, match=f"cannot execute `{name}`"):
            run("Texture2D<float>", "0", IMAGE, f"T.{name}({arguments.get(name, 'S, 0')});")
    with pytest.raises(hlsl_linalg.UserError, match="Proceed"):
        run("Texture2D<float>", "0", IMAGE, "RayQuery<0> query; query.Proceed();")
