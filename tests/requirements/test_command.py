"""`requirements`, and `check` with devices."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import hlsl_linalg
from tests.requirements.reports import PRELUDE, in_main, multiply, profile

ROOT = Path(__file__).parents[2]
F32 = PRELUDE + in_main(
    """Sum sum = Sum::Splat(0);
    sum.MultiplyAccumulate(TileA::Load(In, base, pitch, ROWS), TileB::Splat(1));
    sum.Store(Out, 0, 64, ROWS);"""
)
MULTIPLY_LINE = PRELUDE.count("\n") + 4
PLAIN = "[numthreads(1, 1, 1)] void main() {}"


def gpu(sizes=(32, 64), **changes):
    return json.dumps(profile(sizes, WaveMatrixMultiply=[multiply(**changes)]))


def report(project, *arguments):
    return json.loads(project.run("requirements", "--format", "json", *arguments).out)


def test_the_text_report(project):
    project.write({"a.hlsl": F32})
    status, out, err = project.run("requirements", "a.hlsl", "--api=2026-09")
    assert (status, err) == (0, "")
    for line in (
        "a.hlsl: main (compute, 64x1x1 threads)",
        f"WaveMatrixMultiply Accumulator=F32 MatrixA=F16 MatrixB=F16 (16,16,16) line {MULTIPLY_LINE}",
        f"line {MULTIPLY_LINE}: Tier 1 does not guarantee the Wave multiply F16 x F16 -> F32",
        "Out 128 16 1024",
        "`pitch` must be a multiple of 16",
        "WAVE_MATRIX_MULTIPLY: expect SUPPORTED",
        "Footprint (estimates)",
        "128 at wave size 16, 64 at wave size 32, 32 at wave size 64",
        "512 redundant bytes",
        "help: use a ThreadGroup-scope matrix",
    ):
        assert line in " ".join(out.split())


def test_the_text_report_says_each_thing_once_and_only_where_it_applies(project):
    def text(body):
        project.write({"a.hlsl": PRELUDE + in_main(body)})
        return project.run("requirements", "a.hlsl").out

    fixed = text("TileA::Load(In, base, 32, ROWS);\nTileA::Load(In, base + 512, 32, ROWS);")
    assert fixed.count("note:") == 1 and f"note: at lines {MULTIPLY_LINE - 1}, {MULTIPLY_LINE}, 2 waves" in fixed
    assert "base + 1024" in fixed and "greatest value" not in fixed
    by_group = text("GROUP(F16, 16, 16, A)::Load(In, group.x * 512, 32, ROWS);")
    assert "greatest value" in by_group and "bytes per lane: 8 at any wave size;" in by_group


def test_the_table_of_shaders_and_devices(project):
    project.write({"a.hlsl": F32, "b.hlsl": PLAIN, "wide.json": gpu(), "narrow.json": gpu(waves=(32, 32))})
    devices = ["--device", "tier1", "--device", "wide.json", "--device", "narrow.json"]
    status, out, err = project.run("requirements", ".", *devices, "--format=table", "--api=2026-09")
    assert [" ".join(line.split()) for line in out.splitlines()] == [
        "shader tier1 wide narrow",
        "a.hlsl: main no: type yes only at wave size 32",
        "b.hlsl: main yes yes yes",
    ]
    assert (status, err) == (1, "")
    assert project.run("requirements", ".", *devices).out.endswith(out)
    assert project.run("requirements", ".", "--device", "wide.json").status == 0


def test_entry_points_without_linalg_and_variants(project):
    project.write({"plain.hlsl": PLAIN, "v.hlsl": PRELUDE + in_main("#if ON\nAPPLY(TRANSPOSED(F16));\n#endif")})
    [plain] = report(project, "plain.hlsl", "-T", "cs_6_0")
    assert [plain[key] for key in ("shader", "entry", "feature_flags", "tier1")] == ["plain.hlsl", "main", 0, True]
    found = report(project, "v.hlsl", "--variant", "ON=0,1")
    assert [(each["variant"], each["feature_flags"], each["tier1"]) for each in found] == [
        ("ON=0", 0, True),
        ("ON=1", 0x200000000, False),
    ]


@pytest.mark.parametrize("mistake", ["Multiply(TileB::Splat(0), TileA::Splat(0));", "Sum::Splat(0;", '#include "x.h"'])
def test_no_promise_is_made_for_a_shader_that_is_not_understood(project, mistake):
    project.write({"a.hlsl": PRELUDE + in_main(f"APPLY(OPTIMAL(F16));\n{mistake}")})
    status, out, err = project.run("requirements", "a.hlsl", "--format", "json")
    [function] = json.loads(out)
    assert (function["tier1"], function["tier1_verdict"]["verdict"], function["complete"]) == (False, "unknown", False)
    assert status == 1 and "a.hlsl" in err


def test_the_bytes_agree_in_every_format(project):
    project.write({"a.hlsl": F32, "b.hlsl": F32})
    block = bytes.fromhex(report(project, "a.hlsl")[0]["psv0"]["block"])
    binary = project.run("requirements", "a.hlsl", "--format", "psv0-binary").out
    dump = project.run("requirements", "a.hlsl", "--format", "psv0").out.splitlines()[1:-1]
    assert block == binary.encode("utf-8", "surrogateescape")
    assert block == bytes.fromhex("".join(line.split("  ")[2] for line in dump))
    assert "needs one entry point" in project.run("requirements", ".", "--format", "psv0-binary").err
    assert "RDAT" in project.run("requirements", "a.hlsl", "-T", "lib_6_10", "--format", "psv0-binary").err


def test_check_blames_the_multiply_once_and_only_with_a_device(project):
    project.write({"a.hlsl": F32})
    assert project.rules("a.hlsl") == []
    [finding] = project.records("a.hlsl", "--device", "tier1")
    assert (finding["rule"], finding["severity"], finding["line"]) == ("unsupported-type", "error", MULTIPLY_LINE)


def test_a_layout_finding_leads_to_the_load(project):
    project.write({"a.hlsl": PRELUDE + in_main("Weights w = TRANSPOSED(F16);\nAPPLY(w);")})
    [finding] = project.records("a.hlsl", "--device", "tier1")
    lines = {note["message"]: note["line"] for note in finding["notes"]}
    assert lines["loaded as MulOptimalTranspose here"] == finding["line"] - 1


def test_devices_come_from_the_configuration_and_their_contents_key_the_cache(project):
    project.write({"src/a.hlsl": F32, "src/hlsl-linalg.toml": 'devices = ["gpu.json"]', "src/gpu.json": gpu()})
    assert project.rules("src") == []
    project.write({"src/gpu.json": gpu(mkn=(32, 16, 16))})
    assert project.rules("src") == project.rules("--changed", "src/gpu.json") == ["unsupported-shape"]
    assert project.rules("src", "--device", "tier1") == ["unsupported-type"]
    assert [each.rule for each in hlsl_linalg.check_file("src/a.hlsl")] == ["unsupported-shape"]
    assert [each.rule for each in hlsl_linalg.check_text(F32, devices=["tier1"])] == ["unsupported-type"]


def test_a_device_makes_direct3d_alignment_a_warning(project):
    project.write({"a.hlsl": PRELUDE + in_main("TileA a = TileA::Load(In, 64, 32, ROWS);")})

    def levels(*arguments):
        return [(each["rule"], each["severity"]) for each in project.records("a.hlsl", *arguments)]

    assert levels() == [("d3d-alignment", "note")]
    assert levels("--device", "tier1") == [("d3d-alignment", "warning")]
    project.write({"hlsl-linalg.toml": 'rules = { d3d-alignment = "note" }'})
    assert levels("--device", "tier1") == [("d3d-alignment", "note")]


@pytest.mark.parametrize(
    ("body", "sizes", "rule"),
    [
        ("TileA a = TileA::Load(tile, GetGroupWaveIndex() * 256, 16, ROWS);", (16, 32), "groupshared-bounds"),
        ("TileA a; if (id < 32) a = TileA::Splat(0);", (32, 64), "divergent-call"),
    ],
)
def test_flow_rules_use_the_wave_sizes_of_the_device(project, body, sizes, rule):
    project.write({"a.hlsl": PRELUDE + in_main(body, "groupshared half tile[512];"), "gpu.json": gpu(sizes)})
    assert rule not in project.rules("a.hlsl")
    assert rule in project.rules("a.hlsl", "--device", "gpu.json")


def test_suppressing_a_device_rule(project):
    project.write({"a.hlsl": F32.replace("Splat(1));", "Splat(1)); // hlsl-linalg: ignore[unsupported-type]")})
    assert project.rules("a.hlsl") == project.rules("a.hlsl", "--device", "tier1") == []


@pytest.mark.parametrize("command", ["check", "requirements"])
@pytest.mark.parametrize(("device", "message"), [("Tier_1", "did you mean `tier1`"), ("gpu.json", "gpu.json: version")])
def test_a_bad_device_stops_the_run(project, command, device, message):
    project.write({"plain.hlsl": PLAIN, "gpu.json": "{}"})
    status, out, err = project.run(command, "plain.hlsl", "--device", device, "--format", "json")
    assert (status, out) == (2, "[]\n") and message in err


def test_check_without_a_device_imports_none_of_this():
    arguments = ["check", "--no-cache", "examples/gemm.hlsl"]
    code = f"import sys, hlsl_linalg.cli as c; c.run_command({arguments}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert "hlsl_linalg.rules.judge" in modules
    assert [name for name in modules if name.startswith("hlsl_") and ("requirements" in name or "device" in name)] == []


def test_the_kernels_have_whole_reports(project):
    found = report(project, str(ROOT / "benchmarks" / "kernels" / "profiled" / "*.hlsl"))
    assert len(found) == len(list((ROOT / "benchmarks" / "kernels" / "profiled").glob("*.hlsl")))
    assert all(each["complete"] and each["buffers"] and each["footprint"]["traffic"] for each in found)
    within = [Path(each["shader"]).stem for each in found if each["tier1"]]
    assert within == ["fft", "gru_voice_int8", "neural_sdf_intersection", "neural_texture_ps"]
