"""Runs small kernels whose expected findings stand beside the line, as in `shaders.py`."""

from textwrap import dedent

import numpy as np

import hlsl_linalg
from tests.shaders import EXPECTATION

PRELUDE = """\
#include <dx/linalg.h>
using namespace dx::linalg;
#define ROWS MatrixLayout::RowMajor
#define COLUMNS MatrixLayout::ColMajor
#define TILE(C, M, N, U, S) Matrix<ComponentType::C, M, N, MatrixUse::U, MatrixScope::S>
"""


def kernel(body, declarations="RWStructuredBuffer<uint> Out;", threads=32):
    """`t` is the thread's index in group `g`."""
    head = f"[numthreads({threads}, 1, 1)]\nvoid main(uint3 g : SV_GroupID, uint t : SV_GroupIndex) {{"
    return f"{PRELUDE}{dedent(declarations)}\n{head}\n{dedent(body)}\n}}\n"


def launch(text, bindings, groups=1, **options):
    return hlsl_linalg.run("main.hlsl", text=text, groups=groups, bindings=bindings, **options)


def expect(text, bindings, groups=1, **options):
    """Assert that a run gives exactly the findings written in the text, notes aside, and return its buffers."""
    done = launch(text, bindings, groups, **options)
    lines = enumerate(text.splitlines(), 1)
    wanted = [(number, rule, words) for number, line in lines for rule, words in EXPECTATION.findall(line)]
    found = [
        (each.place.line, each.rule, " ".join([each.message, each.help, *[note.message for note in each.notes]]))
        for each in done.findings
        if each.severity != "note"
    ]
    assert sorted(row[:2] for row in found) == sorted(row[:2] for row in wanted), found
    for *place, words in wanted:
        assert any(words in row[2] for row in found if list(row[:2]) == place), found
    return done.buffers


def zeros(count, dtype=np.uint32):
    return np.zeros(count, dtype)


def computed(body, declarations="", threads=1, count=8, dtype=np.int32, groups=1, bindings=None, **options):
    """What a kernel leaves in `Out`, a structured buffer of the type."""
    name = {"i": "int", "u": "uint", "f": "float"}[np.dtype(dtype).kind] + f"{8 * np.dtype(dtype).itemsize}_t"
    text = kernel(body, f"RWStructuredBuffer<{name}> Out;\n{dedent(declarations)}", threads)
    return expect(text, {"Out": zeros(count, dtype), **(bindings or {})}, groups, **options)["Out"].tolist()
