"""What is cleared symbolically must be what enumeration clears. `RANDOM_KERNELS` raises the count."""

import os
from functools import reduce
from operator import or_
from random import Random

import pytest

from hlsl_linalg.memory.addresses.equations import Equations
from hlsl_linalg.memory.addresses.footprints import Footprints, repeated
from hlsl_linalg.memory.conflicts import overlaps, races, search
from hlsl_linalg.memory.kernel import Model
from tests.rules.memory.kernels import run
from tests.shaders import analyse

SEEDS = range(int(os.environ.get("RANDOM_KERNELS", "60")) * 2)
HEAD = """\
#include <dx/linalg.h>
using namespace dx::linalg;
using Tile = Matrix<ComponentType::U32, 4, 8, MatrixUse::Accumulator, MatrixScope::Wave>;
RWStructuredBuffer<uint> Sums; RWByteAddressBuffer Tiles; groupshared uint S[1024];
[WaveSize(32)] [numthreads(64, 1, 1)] void main(uint t : SV_GroupIndex) {
uint w = GetGroupWaveIndex(), l = WaveGetLaneIndex(), sum = 0;
"""
SYNC = "GroupMemoryBarrierWithGroupSync();"
LOOPS = ["uint k = 0; k < 4; ++k", "uint k = 1; k < 3; ++k", "uint k = 32; k > 0; k >>= 1", "uint k = 0; k < 9; k += 3"]
WHOLES = ["t", "t", "(t + 64 * j)", "(t + 64 * j)", "(t + k)", "(2 * t + j)", "(t + k + 1)", "(l + 32 * j)"]
LAYOUTS = [
    "X",
    "X",
    "X / 16 * 17 + X % 16",
    "(X & 7) * 32 + (X >> 3)",
    "X % 64",
    "X % 48",
    "(X >> 4 & 1) * 64 + X % 16",
]
LAYOUTS += ["X % 32 / 8 * 128 + X / 32 * 8 + X % 8", "X % 8 * 15 + X / 8", "w * 16 + l", "X / 2"]
SHIFTS = ["0", "0", "0", "1", "k", "k + 1", "256", "(k & 1) * 256", "(k + 1 & 1) * 256", "(k + 2) % 2 * 256"]
SHIFTS += ["(k & 1 ^ 1) * 256"]
GUARDS = ["true"] * 4 + ["t < k", "t <= k", "t > k", "l < 16", "w == 0", "l == 0", "k == 3", "WaveIsFirstLane()"]
GUARDS += ["t == k", "w == k % 2", "l == k"]
BETWEEN = [SYNC] * 3 + ["", "", "GroupMemoryBarrier();", f"if (k != 1) {SYNC}", "if (k == 1) continue;"]
BETWEEN += ["if (k == 3) break;"]


def kernel(random):
    pick = random.choice
    layouts = [pick(LAYOUTS).replace("X", pick(WHOLES)) for _ in range(2)]
    index, guard = lambda: f"{pick([layouts[0]] * 3 + [layouts[1], 'k'])} + {pick(SHIFTS)}", pick(GUARDS)

    def access(forms):
        place = f"S, {pick(['w * 32', 'w * 32 + (k & 1) * 256', '(w ^ 1) * 32'])}, 8, MatrixLayout::RowMajor"
        statement = pick(forms).replace("INDEX", index()).replace("PLACE", place)
        inner = "for (uint j = 0; j < 2; ++j)" if "j" in statement else ""
        return (
            f"{inner} {statement}" if "Tile" in statement else f"if ({pick([guard, pick(GUARDS)])}) {inner} {statement}"
        )

    writes = ["S[INDEX] = t + k * 64;"] * 4 + ["S[INDEX] = w + k;", "Tile::Splat(w + k).Store(PLACE);"]
    reads = ["sum += S[INDEX];"] * 5 + ["Tile::Load(PLACE).Store(Tiles, w * 128, 32, MatrixLayout::RowMajor);"]
    body = [access(writes), access(pick([reads, reads, writes]))]
    random.shuffle(body)
    start = pick([f"for (uint z = t; z < 1024; z += 64) S[z] = 0; {SYNC}"] * 3 + [""])
    lines = [start, f"for ({pick(LOOPS)}) {{", body[0], pick(BETWEEN), body[1], pick(BETWEEN), pick([SYNC, ""]), "}"]
    return HEAD + "\n".join([*lines, "Sums[t] = sum; }"])


def rules_of(text):
    return {each.rule for each in analyse(text, prelude="").diagnostics}


@pytest.mark.parametrize("seed", SEEDS)
def test_shortcuts_change_no_verdict(seed, monkeypatch):
    text = kernel(Random(seed))
    found = rules_of(text)
    monkeypatch.setattr(races, "unscreened", lambda model, sample, effects: (set(effects), True))
    monkeypatch.setattr(Model, "within_bounds", lambda *_: set())
    monkeypatch.setattr(search, "is_written_alike", lambda *_: False)
    monkeypatch.setattr(overlaps, "_are_digits", lambda *_: False)
    monkeypatch.setattr(Equations, "may_overlap", lambda *_: True)
    monkeypatch.setattr(Footprints, "_are_independent", lambda *_: False)
    assert found == rules_of(text), text


@pytest.mark.parametrize(
    "body",
    [
        "for (uint s = 64; s > 0; s >>= 1) { if (tid < s) Tile[tid] += Tile[tid + s]; Sync(); }",
        "for (uint job = 0; job < 9; ++job) if (job % 4 == wave && lane < 8) Tile[job * 8 + lane] = tid;",
        "for (uint c = 0; c < 100; ++c) { if (tid > c) Tile[tid] *= Tile[c]; Sync(); }",
        "for (uint k = 0; k < Count; ++k) { Tiles[k % 2 * 128 + tid] = Tiles[(k + 1) % 2 * 128 + lane]; Sync(); }",
        "for (uint k = 0; k < Count; ++k) { Tile[tid % 8 * 16 + tid / 8] = k; Sync(); Log[tid] = Tile[7]; Sync(); }",
    ],
)
def test_usual_patterns_are_cleared_without_stepping_through_a_loop(body, monkeypatch):
    monkeypatch.delattr(search.Search, "within_group")
    fill = "Tile[tid] = Tiles[tid] = Tiles[tid + 128] = 0; Sync();"
    assert not run(fill + body).diagnostics


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("for (uint s = 32; s > 0; s >>= 1) { if (tid <= s) Tile[tid] += Tile[tid + s]; Sync(); }", "missing-barrier"),
        ("for (uint c = 0; c < 9; ++c) { if (tid >= c) Tile[tid] *= Tile[c]; Sync(); }", "missing-barrier"),
        ("for (uint job = 0; job < 4; ++job) if (job == wave) Tile[job / 2 * 32 + lane] = tid;", "missing-barrier"),
        ("for (uint j = 0; j < 2; ++j) Tile[tid + j] = tid;", "missing-barrier"),
    ],
)
def test_their_near_misses_are_found(body, rule):
    assert [each.rule for each in run("Tile[tid] = 0; Sync();" + body).diagnostics] == [rule]


BY_LANES = "for (uint e = lane; e < {}; e += WaveGetLaneCount()) Tiles[wave * 128 + e] = tid;"


def test_a_loop_that_steps_by_the_wave_size_is_cleared_at_each_size(monkeypatch):
    monkeypatch.delattr(search.Search, "within_group")
    assert not run(BY_LANES.format(128), wave="32, 64").diagnostics


@pytest.mark.parametrize(
    "body",
    [
        BY_LANES.format(129),
        "for (uint k = 0; k < 9; ++k) { Tiles[wave * 128 + k * 64 + lane] = tid; if (k == 2) break; }",
    ],
)
def test_one_iteration_too_many_is_found_at_several_sizes(body):
    assert [each.rule for each in run(body, wave="32, 64").diagnostics] == ["missing-barrier"]


@pytest.mark.parametrize(("step", "rules"), [(32, []), (31, ["missing-barrier"])])
def test_the_stores_of_an_unrolled_loop_are_enumerated_only_if_they_may_meet(step, rules, monkeypatch):
    if not rules:
        monkeypatch.delattr(Footprints, "cells")
    body = "".join(f"Log[tid / 32 * 512 + tid % 32 + {at * step}] = tid;" for at in range(8))
    assert {each.rule for each in run(body).diagnostics} == set(rules)


@pytest.mark.parametrize("seed", range(20))
def test_runs_that_join_up_are_the_union_of_their_copies(seed):
    random = Random(seed)
    bits, step, count = random.choice([0, 1, 5, 6, 15, 255]), random.randint(0, 9), random.randint(1, 9)
    assert repeated(bits, step, count) == reduce(or_, [bits << at * step for at in range(count)])
