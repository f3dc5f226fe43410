import json
import runpy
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


def test_the_examples_keep_their_contracts_but_for_the_edge_bug(capsys):
    paths = [EXAMPLES / "edge_bug.hlsl", EXAMPLES / "kernels"]
    hlsl_linalg.cli.run_command(["test", "--no-cache", "--jobs", "1", "--format", "json", *map(str, paths)])
    out, err = capsys.readouterr()
    assert [each["message"] for each in json.loads(out)] == ["with M=17, row 16 of `C` is never written"]
    assert err.startswith("Tested 5 entry points")


def test_the_pytest_example_passes():
    tests = runpy.run_path(str(EXAMPLES / "test_gemm.py"))
    tests["test_gemm_matches_numpy"]()
    tests["test_gemm_keeps_its_contract_at_many_sizes"]()


def test_the_benchmark_kernels_raise_no_alarm():
    kernels = sorted(EXAMPLES.parent.glob("benchmarks/kernels/**/*.hlsl"))
    findings = [finding for path in kernels for finding in hlsl_linalg.check_file(path, api="2026-08")]
    assert len(kernels) > 60
    assert {finding.rule for finding in findings} == {"wave-index-idiom"}
