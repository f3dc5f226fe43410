import json
from pathlib import Path

import pytest

import hlsl_linalg.cli

EXAMPLES = Path(__file__).parent.parent / "examples"


def rules(capsys, name):
    path = EXAMPLES / name
    flags = path.read_text().splitlines()[0].removeprefix("// flags:").split()
    hlsl_linalg.cli.run_command(["check", "--no-cache", "--format", "json", *flags, str(path)])
    return [record["rule"] for record in json.loads(capsys.readouterr().out)]


@pytest.mark.parametrize("name", ["gemm.hlsl", "mlp.hlsl"])
def test_correct_examples_are_clean(capsys, name):
    assert rules(capsys, name) == []


def test_each_typical_mistake_is_found(capsys):
    assert rules(capsys, "mistakes.hlsl") == [
        "missing-barrier",
        "groupshared-type",
        "divergent-call",
        "stride-too-small",
    ]


def test_the_benchmark_kernels_raise_no_alarm():
    kernels = sorted(EXAMPLES.parent.glob("benchmarks/kernels/**/*.hlsl"))
    findings = [finding for path in kernels for finding in hlsl_linalg.check_file(path, api="2026-08")]
    assert len(kernels) > 60
    assert {finding.rule for finding in findings} == {"wave-index-idiom"}
