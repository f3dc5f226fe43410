"""Every compute kernel of the examples and benchmarks can be executed, on data that means nothing."""

from pathlib import Path

import numpy as np
import pytest

from hlsl_linalg import Limits
from hlsl_linalg.execute.host.inputs import is_heap, is_texture
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.project.execution import prepare
from hlsl_linalg.project.library import opened
from hlsl_linalg.spec.types import Array, Record, Resource

ROOT = Path(__file__).parents[2]
SHADERS = [
    path
    for folder in ("examples", "benchmarks")
    for path in sorted((ROOT / folder).rglob("*.hlsl"))
    if b"numthreads" in path.read_bytes() and path.name != "mistakes.hlsl" and "unseen" not in path.parts
]


def anything(type, number=2):
    if is_heap(type) or (isinstance(type, Array) and not type.length):
        return [anything(type.element, number) for _ in range(8)]
    if isinstance(type, Array):
        return [anything(type.element, number) for _ in range(type.length)]
    if isinstance(type, Record):
        return {field.name: anything(field.type, min(number, field.bit_width or number)) for field in type.fields}
    if not isinstance(type, Resource):
        return [number] * leaf_count(type)
    if type.family == "sampler":
        return {"filter": "linear", "address": "wrap"}
    return np.ones((4,) * type.rank if is_texture(type) else 4096, np.uint32)


def kernels_of(path):
    flags = path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("// flags:")
    flags += " -DTILE_M=16 -DTILE_N=32 -DTILE_K=64 -DWAVES=2 -DRELU=1" * (path.name == "permuted_gemm.hlsl")
    with opened(path, None, flags, None) as (reporter, job, file):
        prepared = prepare(reporter.checker, file, job.settings._replace(variants=(), entries=job.settings.entries[:1]))
        return [prepared.kernel(entry) for entry in prepared.analysis.program.entries if entry.stage == "compute"]


@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_kernel(path):
    for kernel in kernels_of(path):
        used = [each for each in kernel.inputs.values() if each.is_used and not each.block]
        bindings = {each.name: anything(each.type) for each in used}
        outcome = kernel.dispatch((2, 1, 1), bindings, limits=Limits(steps=300))
        assert set(outcome.buffers) >= {each.name for each in used if each.is_writable}
