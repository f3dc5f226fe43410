"""`hlsl-linalg test`."""

import json
import shlex

import pytest

from hlsl_linalg.project.testing.commands import quoted
from tests.contracts.kernels import GEMM, SCALE, kernel

EDGE = SCALE.replace("id.x < N", "id.x < N / STEP * STEP")


def records(project, *arguments):
    return json.loads(project.run(*arguments, "--format", "json").out)


def test_the_summary_says_when_no_values_are_compared(project):
    project.write({"whole.hlsl": SCALE, "shapes.hlsl": SCALE.replace("hlsl-linalg: expect", "computes")})
    assert "(1 with no `expect` line): no problems" in project.run("test", "whole.hlsl", "shapes.hlsl").out


def test_the_summary_and_the_exit_status(project):
    plain = "\n".join(line for line in GEMM.splitlines() if "hlsl-linalg" not in line)
    project.write({"scale.hlsl": SCALE, "plain.hlsl": plain, "edge.hlsl": EDGE})
    status, out, _ = project.run("test", "scale.hlsl", "plain.hlsl", "--ignore", "d3d-alignment")
    assert (
        status == 0
        and out.startswith("Tested 1 entry point in 2 files against API 2026-09 (a guess), with ")
        and "(1 untested)" in out
    )
    assert project.run("test", "edge.hlsl", "-DSTEP=4").status == 1
    assert project.run("test", "edge.hlsl", "-DSTEP=4", "--exit-zero").status == 0
    status, out, err = project.run("test", "plain.hlsl", "--format", "json")
    assert status == 2 and isinstance(json.loads(out), list) and "no contract" in err
    assert project.run("test", "--changed", "plain.hlsl").status == 0


def test_the_printed_command_repeats_the_failure(project):
    shader = EDGE.replace("uint N;", "uint N; uint3 Unused;").replace("= Factor *", "= Unused.y + Factor *")
    project.write({"my shaders/it's.hlsl": '#include "step.h"\n' + shader, "inc/step.h": "#define STEP (BASE * 2)"})
    (record,) = records(project, "test", "my shaders", "-I", "inc", "--variant", "BASE=1,2", "-Zpr", "--seed", "7")
    program, *arguments = shlex.split(next(n for n in record["notes"] if "to repeat" in n["message"])["message"])[3:]
    (again,) = records(project, *arguments)
    assert program == "hlsl-linalg" and "-Zpr" in arguments
    assert (again["rule"], again["line"]) == (record["rule"], record["line"]) and again["message"] in record["message"]


def test_only_the_variants_that_fail_are_named(project):
    project.write(
        {"edge.hlsl": EDGE.replace("// hlsl-linalg: groups", "// hlsl-linalg: assume STEP < 9\n// hlsl-linalg: groups")}
    )
    (record,) = records(project, "test", "edge.hlsl", "--variant", "STEP=1,4,16")
    assert record["variants"] == ["STEP=4"]


def test_results_are_cached_apart_from_those_of_check_and_of_other_seeds(project, monkeypatch):
    project.write({"edge.hlsl": "#define STEP 4\n" + EDGE})
    assert project.rules("edge.hlsl") == []
    first, other = (project.run("test", "edge.hlsl", "--seed", seed) for seed in "01")
    assert first.status == 1 and first.out != other.out
    monkeypatch.setattr("hlsl_linalg.project.running.checking.FileChecker.check", None)
    assert project.run("test", "edge.hlsl") == first


def test_workers_give_the_same_results(project):
    project.write({f"{step}.hlsl": f"#define STEP {step}\n{EDGE}" for step in (1, 2, 3)})
    assert records(project, "test", "--no-cache", "--jobs", "2") == records(
        project, "test", "--no-cache", "--jobs", "1"
    )


def test_an_endless_loop_ends(project):
    body = "for (uint i = 0; i != N * 2 + 1; i += 2) Y[id.x] = i;"
    project.write({"a.hlsl": kernel("uint N; RWStructuredBuffer<float> Y;", "out Y: f32[64]", body)})
    (record,) = records(project, "test", "a.hlsl", "--max-steps", "500")
    assert record["rule"] == "limit-exceeded" and "--max-steps 500" in record["notes"][-1]["message"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(project, encoding):
    text = "#define STEP 4\n" + EDGE.replace("cdiv(N, 64)", "cdiv(N,\n// 64)")
    project.write({"a.hlsl": text, "b.hlsl": text.replace("\n", "\r\n").encode(encoding)})
    a, b = records(project, "test", "a.hlsl", "b.hlsl")
    assert (a["rule"], a["message"], a["line"]) == ("unwritten-output", b["message"], b["line"])


def test_init_prints_a_contract_that_is_valid(project):
    bare = [line for line in SCALE.splitlines() if "hlsl-linalg" not in line]
    project.write({"a.hlsl": "\n".join(bare)})
    status, draft, _ = project.run("test", "--init", "a.hlsl")
    assert status == 0 and all(each in draft for each in ("in X: f32[N]", "out Y: f32[N]", "groups cdiv(N, 64)"))
    project.write({"a.hlsl": "\n".join([bare[0], draft, *bare[1:]])})
    assert project.run("test", "a.hlsl").status == 0


def test_init_counts_in_elements(project):
    body = "if (id.x < N) Y.Store<half4>(id.x * 8, 0);"
    project.write({"a.hlsl": kernel("cbuffer P { uint N; }; RWByteAddressBuffer Y;", "groups cdiv(N, 64)", body)})
    assert "out Y: f16[N * 4]" in project.run("test", "--init", "a.hlsl").out


def test_init_hints_at_an_unknown_size_in_elements_too(project):
    main = "[numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { Y.Store<half>(id.x * 2, 0); }"
    project.write({"a.hlsl": f"RWByteAddressBuffer Y; {main}"})
    draft = project.run("test", "--init", "a.hlsl", "-enable-16bit-types").out
    assert "let Y_size  # at least (SV_GroupID.x * 128 + 128) // 2 elements" in draft


def test_init_hints_at_whole_elements_of_a_structured_buffer(project):
    main = "[numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { Y[id.x] = 0; }"
    project.write({"a.hlsl": f"RWStructuredBuffer<float4> Y; {main}"})
    draft = project.run("test", "--init", "a.hlsl").out
    assert "at least (SV_GroupID.x * 1024 + 1024) // 16 elements" in draft and "f32[Y_size, 4]" in draft


@pytest.mark.parametrize("option", ["--seed", "--effort", "--max-memory"])
def test_a_bad_number_is_refused(project, option):
    status, _, err = project.run("test", f"{option}=-1")
    assert status == 2 and f"`{option}` takes a whole number" in err


@pytest.mark.parametrize("word", ["a b", "v=1,2", "w[0]=1", "it's", "$(x)`y`", "it's $x", "-DX=0.5", "@a", 'a"b'])
def test_a_word_stays_one_word(word):
    assert shlex.split(quoted(word)) == [word] and quoted(word)[0] in "'\""
