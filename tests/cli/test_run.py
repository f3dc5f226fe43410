"""`hlsl-linalg run`."""

import json

import numpy as np
import pytest

from hlsl_linalg.cli.output.formats import FORMATS

SHADER = """
struct Bias { float2 pair; int steps[2]; };
cbuffer Shape { uint N; Bias bias; };
StructuredBuffer<float> X;
RWStructuredBuffer<float> Y;
[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  if (id.x < N) Y[id.x] = 2 * X[id.x] + bias.pair.y + bias.steps[1];
}
"""
X = np.arange(64, dtype=np.float32).reshape(4, 16)


@pytest.fixture
def run(project):
    project.write({"k.hlsl": SHADER, "x.bin": X.tobytes(), "x.csv": "1,2", "junk.npy": b"\x93NUMPY\x01\x00\x02\x00{("})
    np.save("x.npy", X)
    np.save("big-endian.npy", np.asfortranarray(X).astype(">f4"))
    np.save("pickle.npy", np.array([{}]))

    def run(*arguments, **given):
        values = {"N": 64, "bias.pair": "0,0.5", "bias.steps": "[7, -1]", "X": "x.npy", "Y": "f32[4,16]"} | given
        settings = [word for name, value in values.items() if value for word in ("--set", f"{name}={value}")]
        return project.run("run", "k.hlsl", "--groups", "2", *settings, *arguments)

    return run


@pytest.mark.parametrize("value", ["x.npy", "x.bin", "big-endian.npy", ",".join(map(str, range(64)))])
def test_each_form_of_a_buffer(run, project, value):
    status, out, _ = run("--save", "Y=out/y.npy", X=value)
    assert status == 0
    assert out == "Y: f32[4,16], all written, from -0.5 to 125.5\nRan `main` in 2 groups of 32 threads: no problems.\n"
    assert np.load("out/y.npy").tolist() == (2 * X - 0.5).tolist()


def test_random_data_follows_the_seed_and_its_range(run, project):
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        run("--save", f"Y={name}", "--seed", seed, X="f32[64] from 3 to 4")
    assert project.read("a") == project.read("b") != project.read("c")
    assert np.abs(np.frombuffer(project.read("a"), np.float32) - 6.5).max() <= 1


def test_expect_says_where_and_by_which_line(run):
    wanted = 2 * X.astype(float) - 0.5
    np.save("right.npy", wanted)
    wanted[2, 8:] += 1
    np.save("wrong.npy", wanted)
    assert run("--expect", "Y=right.npy").status == run("--expect", "Y=wrong.npy", "--within", "0.01").status == 0
    status, out, _ = run("--expect", "Y=wrong.npy")
    assert (
        status == 1 and "columns 8..15 of row 2 of `Y` are wrong (8 of 64 elements): `Y[2, 8]` is 79.5, not 80.5" in out
    )
    assert "k.hlsl:8:" in out and "row 2  . . . . . . . . X X X X X X X X" in out


@pytest.mark.parametrize("format", FORMATS)
def test_every_format(run, format):
    status, out, _ = run("--expect", "Y=0", "--format", format)
    assert status == 1 and "wrong-result" in out
    assert format not in ("json", "sarif") or json.loads(out)


def test_a_run_that_does_not_end_saves_nothing(run, project):
    project.write({"k.hlsl": SHADER.replace("if (id.x < N)", "while (N)"), "y.npy": b"kept"})
    status, out, _ = run("--save", "Y=y.npy", "--max-steps", "100")
    assert status == 1 and "limit-exceeded" in out and project.read("y.npy") == b"kept"


def test_counters_samplers_and_arrays_of_buffers(project):
    shader = """
    Texture2D<float> Image; SamplerState Smooth; StructuredBuffer<uint> Parts[2]; AppendStructuredBuffer<float> Queue;
    [numthreads(1, 1, 1)] void main() { Queue.Append(Image.SampleLevel(Smooth, 0.5, 0) + Parts[1][0]); }
    """
    project.write({"k.hlsl": shader})
    given = ["Image=f32[2,2] from 3 to 3", "Smooth=linear,clamp", "Parts[1]=4", "Queue=0,0", "Queue.counter=1"]
    settings = [word for each in given for word in ("--set", each)]
    status, out, _ = project.run("run", "k.hlsl", *settings, "--expect", "Queue=0,7", "--expect", "Queue.counter=2")
    assert status == 0 and "Queue.counter: 2" in out


@pytest.mark.parametrize(
    ("arguments", "given", "words"),
    [
        ((), {"X": None}, "`X` is used, but was not given"),
        ((), {"Bias": "1"}, "did you mean `bias`"),
        ((), {"bias.par": "1"}, "did you mean `bias.pair"),
        ((), {"bias.pair": "1"}, "takes 2 numbers"),
        ((), {"N": "1.5"}, "an integer"),
        ((), {"X": "pickle.npy"}, "never loaded"),
        ((), {"X": "junk.npy"}, "cannot read junk.npy"),
        ((), {"X": "missing.npy"}, "there is no file"),
        ((), {"X": "f23[64]"}, "unknown type"),
        ((), {"X": "f32[99999999,99999999]"}, "too large"),
        ((), {"X": "f32[N]"}, "in whole numbers"),
        ((), {"X": "float[64]"}, "one of f16, f32"),
        ((), {"X": "x.csv"}, "`numpy.save`"),
        (("--within", "0.1"), {}, "applies to `--expect`"),
        (("--set", "N=1"), {}, "names `N` twice"),
        (("--set", "N"), {}, "NAME=VALUE"),
        (("--save", "X=x.npy"), {}, "no writable buffer"),
        (("--save", "Y=."), {}, "folder"),
        (("--save", "Y=./k.hlsl"), {}, "it is the shader"),
        (("--expect", "Y=1,2"), {}, "`Y` is f32[4,16], but"),
        (("--groups", "2,x"), {}, "whole number"),
        (("--groups", "70000"), {}, "65535"),
        (("--max-threads", "10"), {}, "limit"),
        (("--wave-size", "7"), {}, "wave size"),
        (("x.bin",), {}, "one shader file"),
    ],
)
def test_bad_input_gets_a_clear_message(run, arguments, given, words):
    status, _, err = run(*arguments, **given)
    assert status == 2 and words in err and "internal" not in err
