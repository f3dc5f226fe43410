"""Small shaders and devices for the tests of this folder."""

import json
from textwrap import dedent

from hlsl_linalg.project.configuration.devices import load_devices
from hlsl_linalg.report.requirements import as_data
from hlsl_linalg.requirements.summary import summarise
from hlsl_linalg.source.files import MemoryLoader
from tests.shaders import analyse

PRELUDE = """#include <dx/linalg.h>
using namespace dx::linalg; ByteAddressBuffer In; RWByteAddressBuffer Out; cbuffer Host { uint n, base, pitch; };
#define WAVE(C, M, N, USE) Matrix<ComponentType::C, M, N, MatrixUse::USE, MatrixScope::Wave>
#define GROUP(C, M, N, USE) Matrix<ComponentType::C, M, N, MatrixUse::USE, MatrixScope::ThreadGroup>
#define THREAD(C) Matrix<ComponentType::C, 16, 16, MatrixUse::A, MatrixScope::Thread>
#define ROWS MatrixLayout::RowMajor
#define OPTIMAL(C) THREAD(C)::Load<MatrixLayout::MulOptimal>(In, 0, 0)
#define TRANSPOSED(C) THREAD(C)::Load<MatrixLayout::MulOptimalTranspose>(In, 0, 0)
#define LINEAR(C) THREAD(C)::Load<ROWS>(In, 0, 64)
#define APPLY(m) Out.Store(0, Multiply<half>(m, x))
#define MULTIPLY(S, CA, CB, CC, M, N, K) { S(CC, M, N, Accumulator) c = S(CC, M, N, Accumulator)::Splat(0); \\
  c.MultiplyAccumulate(S(CA, M, K, A)::Splat(1), S(CB, K, N, B)::Splat(1)); }
#define ENTRY [shader("compute")] [numthreads(64, 1, 1)]
typedef THREAD(F16) Weights; static const vector<half, 16> x = 1;
typedef WAVE(F16, 16, 16, A) TileA; typedef WAVE(F16, 16, 16, B) TileB; typedef WAVE(F32, 16, 16, Accumulator) Sum;
"""


def in_main(body, before="", attributes=""):
    return f"{before}\n{attributes} ENTRY void main(uint3 group : SV_GroupID, uint id : SV_GroupIndex) {{\n{body}\n}}\n"


def profile(waves=(32, 64), **tables):
    return {"version": 1, "LinearAlgebraTier": 16, "WaveLaneCountMin": waves[0], "WaveLaneCountMax": waves[1], **tables}


def multiply(a="FLOAT16", b="FLOAT16", result="FLOAT32", mkn=(16, 16, 16), waves=(4, 128), flags=1, group=None):
    entry = {"MinWaveSize": waves[0], "MaxWaveSize": waves[1], "Shape": dict(zip("MKN", mkn, strict=True))}
    entry |= {"MatrixAComponentType": a, "MatrixBComponentType": b, "AccumulatorComponentType": result}
    sizes = ("MinThreadGroupSize", "MaxThreadGroupSize", "PreferredThreadGroupSize")
    return entry | {"SupportFlags": flags} | dict(zip(sizes, group or (), strict=False))


def vector_multiply(matrix="FLOAT16", bias="NONE", flags=1):
    types = {"VectorInputType": "FLOAT16", "MatrixInputType": matrix, "VectorResultType": "FLOAT16"}
    return types | {"BiasInputType": bias, "SupportFlags": flags}


def device_of(table):
    return load_devices(["gpu.json"], MemoryLoader({"gpu.json": json.dumps(table)}))[0][0]


def functions(source, device=None, **options):
    """Each function's report as it stands in JSON, by name. The shader's types have to be right."""
    analysis = analyse(dedent(source), prelude=PRELUDE, **options)
    assert analysis.program.diagnostics == [] and not any(each.rule == "syntax" for each in analysis.diagnostics)
    summary = summarise(analysis, [device_of(device)] if device else [], is_complete=True)
    return {each["entry"]: each for each in json.loads(json.dumps(as_data(summary, analysis.unit, str)))}


def main(body, before="", attributes="", device=None, **options):
    return functions(in_main(body, before, attributes), device, **options)["main"]


def records(function, table=None):
    """Each as its type codes, followed by its flags or shapes."""
    return [
        (*each["codes"], *map(tuple, each.get("shapes", ())), *([each["flags"]] if "flags" in each else []))
        for each in function["records"]
        if table in (None, each["table"])
    ]
