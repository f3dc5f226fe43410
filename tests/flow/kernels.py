"""Wraps a few statements in a compute shader."""

from textwrap import dedent

from tests.shaders import PRELUDE, analyse, expect

DECLARATIONS = """\
using Acc = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
using GroupAcc = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::ThreadGroup>;
using Weights = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Thread>;
static const MatrixLayoutEnum Row = MatrixLayout::RowMajor, Col = MatrixLayout::ColMajor;
cbuffer Params { uint Base, Count, Mode, Pitch; bool Flag; float Scale; };
StructuredBuffer<uint> Table; RWStructuredBuffer<uint> Log;
groupshared float Tile[256], Tiles[1024];
#define Sync GroupMemoryBarrierWithGroupSync
"""
WHOLE_KERNEL = (
    "data-race",
    "missing-barrier",
    "divergent-barrier",
    "index-bounds",
    "uninitialized-groupshared",
    "wave-size-dependent",
)
"""The statements in a test of another rule are seldom a whole kernel."""


def shader(body, before="", threads="128, 1, 1", wave="32"):
    return f"""{dedent(before)}
{f"[WaveSize({wave})]" if wave else ""} [numthreads({threads})]
void main(uint3 gid : SV_GroupID, uint tid : SV_GroupIndex, uint3 gtid : SV_GroupThreadID,
          uint3 dtid : SV_DispatchThreadID) {{
  const uint wave = GetGroupWaveIndex(), lane = WaveGetLaneIndex();
  Acc acc = Acc::Splat(0.0f);
{dedent(body)}
}}
"""


def check(body, before="", threads="128, 1, 1", wave="32", api="2026-08", ignored=WHOLE_KERNEL, **options):
    """Assert the diagnostics that are written in the statements."""
    return expect(
        shader(body, before, threads, wave), prelude=PRELUDE + DECLARATIONS, api=api, ignored=ignored, **options
    )


def run(body, before="", threads="128, 1, 1", wave="32", api="2026-08", ignored=WHOLE_KERNEL, **options):
    return analyse(
        shader(body, before, threads, wave), prelude=PRELUDE + DECLARATIONS, api=api, ignored=ignored, **options
    )


def notes(diagnostic):
    """Each note with the text that it points at."""
    return [(note.message, note.span.text) for note in diagnostic.notes]
