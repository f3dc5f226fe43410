"""Wave and quad operations, against what each lane would work out alone."""

import math
from functools import reduce
from operator import and_, or_, xor

import numpy as np
import pytest

import hlsl_linalg

IDLE = 0xDEAD


def run(expression, values, active, threads, wave_size):
    text = f"""
        StructuredBuffer<uint> In, Active; RWStructuredBuffer<uint> Out;
        [numthreads{threads}] void main(uint3 g : SV_GroupID, uint t : SV_GroupIndex) {{
          uint at = g.x * {math.prod(threads)} + t, x = In[at];
          if (Active[at]) Out[at] = {expression};
        }}"""
    bindings = {"In": values.astype("u4"), "Active": active.astype("u4"), "Out": np.full(values.shape, IDLE, "u4")}
    done = hlsl_linalg.run("main.hlsl", text=text, groups=(len(values), 1, 1), bindings=bindings, wave_size=wave_size)
    return done.buffers["Out"]


def before(wave, lane, keep=lambda _: True):
    return [value for other, value in wave.items() if other < lane and keep(value)]


def word(wave, keep, number):
    return sum(1 << lane for lane, value in wave.items() if keep(value)) >> 32 * number


# `wave` has the value of each active lane.
REFERENCES = {
    "WaveIsFirstLane()": lambda wave, lane: lane == min(wave),
    "WaveGetLaneIndex()": lambda wave, lane: lane,
    "WaveReadLaneFirst(x)": lambda wave, lane: wave[min(wave)],
    "WaveReadLaneAt(uint2(0, x), WaveActiveMax(WaveGetLaneIndex())).y": lambda wave, lane: wave[max(wave)],
    "WaveActiveSum(uint2(x, 3)).x": lambda wave, lane: sum(wave.values()),
    "WaveActiveSum(3)": lambda wave, lane: 3 * len(wave),
    "WaveActiveProduct(x | 1)": lambda wave, lane: math.prod(value | 1 for value in wave.values()),
    "WaveActiveMin(float(x))": lambda wave, lane: min(wave.values()),
    "WaveActiveMax(-int(x))": lambda wave, lane: -min(wave.values()),
    "WaveActiveBitAnd(x)": lambda wave, lane: reduce(and_, wave.values()),
    "WaveActiveBitOr(x)": lambda wave, lane: reduce(or_, wave.values()),
    "WaveActiveBitXor(x)": lambda wave, lane: reduce(xor, wave.values()),
    "WaveActiveAllEqual(x > 1)": lambda wave, lane: len({value > 1 for value in wave.values()}) == 1,
    "WaveActiveAllTrue(x > 1)": lambda wave, lane: min(wave.values()) > 1,
    "WaveActiveAnyTrue(x == 1)": lambda wave, lane: 1 in wave.values(),
    "WaveActiveCountBits(x & 1)": lambda wave, lane: sum(value & 1 for value in wave.values()),
    "WaveActiveBallot(x & 1).x": lambda wave, lane: word(wave, lambda value: value & 1, 0),
    "WaveActiveBallot(true).y": lambda wave, lane: word(wave, lambda _: True, 1),
    "WaveMatch(uint2(x, 1)).y": lambda wave, lane: word(wave, lambda value: value == wave[lane], 1),
    "WavePrefixSum(x)": lambda wave, lane: sum(before(wave, lane)),
    "WavePrefixProduct(3)": lambda wave, lane: 3 ** len(before(wave, lane)),
    "WavePrefixCountBits(x > 4)": lambda wave, lane: len(before(wave, lane, lambda value: value > 4)),
    "WaveMultiPrefixSum(x, WaveMatch(x & 1))": lambda wave, lane: sum(
        before(wave, lane, lambda v: ~(v ^ wave[lane]) & 1)
    ),
    "WaveMultiPrefixBitAnd(x, WaveMatch(0))": lambda wave, lane: reduce(and_, before(wave, lane), -1),
    "WaveMultiPrefixCountBits(true, WaveMatch(x))": lambda wave, lane: before(wave, lane).count(wave[lane]),
}


@pytest.mark.parametrize("expression", REFERENCES)
@pytest.mark.parametrize(("threads", "wave_size"), [(6, 32), (22, 4), (100, 64)])
def test_only_active_lanes_take_part(expression, threads, wave_size):
    random = np.random.default_rng(threads)
    values, active = random.integers(1, 8, (2, threads)), random.random((2, threads)) < 0.7
    expected = np.full((2, threads), IDLE)
    for group, thread in np.argwhere(active).tolist():
        first = thread - thread % wave_size
        members = range(first, min(first + wave_size, threads))
        wave = {each - first: int(values[group, each]) for each in members if active[group, each]}
        expected[group, thread] = REFERENCES[expression](wave, thread - first) % 2**32
    np.testing.assert_array_equal(run(expression, values, active, (threads, 1, 1), wave_size), expected)


@pytest.mark.parametrize(
    ("expression", "in_a_row", "in_a_square"),
    [
        ("QuadReadAcrossX(x)", [1, 0, 9, 4, 25, 16, 49, 36], [1, 0, 9, 4, 25, 16, 49, 36]),
        ("QuadReadAcrossY(x)", [4, 9, 0, 1, 36, 49, 16, 25], [16, 25, 36, 49, 0, 1, 4, 9]),
        ("QuadReadAcrossDiagonal(x)", [9, 4, 1, 0, 49, 36, 25, 16], [25, 16, 49, 36, 1, 0, 9, 4]),
        ("QuadReadLaneAt(x, 2)", [4] * 4 + [36] * 4, [16, 16, 36, 36] * 2),
        ("QuadAny(x == 1) + 2 * QuadAll(x > 0)", [1] * 4 + [2] * 4, [1, 1, 2, 2] * 2),
        ("ddx_fine(x)", [1, 1, 5, 5, 9, 9, 13, 13], [1, 1, 5, 5, 9, 9, 13, 13]),
        ("ddy_coarse(x)", [4] * 4 + [20] * 4, [16, 16, 32, 32] * 2),
    ],
)
def test_quads_follow_the_shape_of_the_group(expression, in_a_row, in_a_square):
    values, active = np.arange(8)[None] ** 2, np.ones((1, 8))
    assert run(expression, values, active, (8, 1, 1), 4).tolist() == [in_a_row]
    assert run(expression, values, active, (4, 2, 1), 32).tolist() == [in_a_square]
