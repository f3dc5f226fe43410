"""Every compute kernel of the examples and benchmarks can be executed, on data that means nothing."""

from pathlib import Path

import pytest

from hlsl_linalg import Limits
from hlsl_linalg.project.execution import prepare
from hlsl_linalg.project.library import opened
from tests.execute.bindings import bindings_for

ROOT = Path(__file__).parents[2]
SHADERS = [
    path
    for folder in ("examples", "benchmarks")
    for path in sorted((ROOT / folder).rglob("*.hlsl"))
    if b"numthreads" in path.read_bytes() and path.name != "mistakes.hlsl" and "unseen" not in path.parts
]


def kernels_of(path):
    flags = path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("// flags:")
    flags += " -DTILE_M=16 -DTILE_N=32 -DTILE_K=64 -DWAVES=2 -DRELU=1" * (path.name == "permuted_gemm.hlsl")
    with opened(path, None, flags, None) as (reporter, job, file):
        prepared = prepare(reporter.checker, file, job.settings._replace(variants=(), entries=job.settings.entries[:1]))
        return [prepared.kernel(entry) for entry in prepared.analysis.program.entries if entry.stage == "compute"]


@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_kernel(path):
    for kernel in kernels_of(path):
        bindings = bindings_for(kernel)
        outcome = kernel.dispatch((2, 1, 1), bindings, limits=Limits(steps=300))
        assert set(outcome.buffers) >= {name for name in bindings if kernel.inputs[name].is_writable}
