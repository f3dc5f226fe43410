"""Poison, and the origin of infinities and NaNs."""

import numpy as np
import pytest

from tests.runs import expect, kernel, zeros

DECLARATIONS = """
    RWStructuredBuffer<float> Out; RWByteAddressBuffer Raw; groupshared float S[64]; groupshared uint N[4];
    cbuffer Given { float Zero, Big, Infinity; };
    using A = TILE(F32, 4, 4, A, Wave); using B = TILE(F32, 4, 4, B, Wave);
"""
POISON = " // expect: uninitialized-groupshared"


def ran(body, groups=1):
    bindings = {"Out": zeros(64, np.float32), "Raw": zeros(64), "Zero": 0, "Big": 1e30, "Infinity": np.inf}
    return expect(kernel(body, DECLARATIONS), bindings, groups)["Out"]


@pytest.mark.parametrize(
    ("use", "reached"),
    [
        ("Out[t] = x * 0;", "`Out`"),
        ("Out[t] = max(x, 1);", "`Out`"),
        ("Out[t] = x > 0 ? 1 : 2;", "`Out`"),
        ("Raw.Store(t * 4, f32tof16(x) << 16);", "`Raw`"),
        ("Out[t] = WaveActiveSum(t == 3 ? x : 0);", "`Out`"),
        ("Out[t] = WaveReadLaneAt(t == 3 ? x : 0, 3);", "`Out`"),
        ("float2 v = {x, 1}; Out[t] = dot(v, v);", "`Out`"),
        ("S[32 + t] = x; Out[t] = S[32 + t];", "`Out`"),
        ("Raw.InterlockedAdd(0, uint(x));", "`Raw`"),
        ("if (x > 0) Out[t] = 1;", "a branch"),
        ("for (uint i = 0; i < x; ++i) {}", "a branch"),
        ("Out[uint(x) + t] = 1;", "an address"),
    ],
)
def test_poison_is_reported_at_the_read_if_it_reaches_something(use, reached):
    ran(f'float x = S[t];{POISON} "reaches {reached}"\n{use}')


@pytest.mark.parametrize(
    "use",
    [
        "x = x * 2 + 1; x = x > 0 ? x : 0;",
        "if (t < 16) Out[t] = x;",
        "Out[t] = t < 16 ? x : 0;",
        "Out[t] = select(t < 16, x, 0);",
        "if (t < 16 && x > 0) Out[t] = WaveActiveSum(x);",
        "Out[t] = WaveReadLaneAt(x, t % 16);",
        "float2 v = float2(x, 1) * 2; Out[t] = abs(v).y;",
        "x = 1; Out[t] = x;",
    ],
)
def test_poison_that_reaches_nothing_is_silent(use):
    ran(f"if (t < 16) S[t] = t; float x = S[t]; {use}")


def test_each_group_has_its_own_poison():
    ran(f'if (g.x != 2) S[t] = 1;\nOut[g.x * 8 + t % 8] = S[t];{POISON} "group (2, 0, 0)"', groups=4)


def test_an_atomic_on_unwritten_memory_leaves_poison():
    ran(f"InterlockedAdd(N[0], 1);{POISON}\nGroupMemoryBarrier(); Out[t] = N[0];")
    ran("uint old; InterlockedExchange(N[0], 1, old); GroupMemoryBarrier(); Out[t] = N[0];")


@pytest.mark.parametrize(("poisoned", "clean", "dirty"), [("A", 11, 12), ("B", 14, 3)])
def test_poison_spreads_by_row_and_column(poisoned, clean, dirty):
    factors = [f"{use}::Load(S, 0, 4, ROWS)" if use == poisoned else f"{use}::Splat(0.0f)" for use in "AB"]
    body = f"if (t < 15) S[t] = 1; GroupMemoryBarrier();\nMultiply({', '.join(factors)}).Store(S, 16, 4, ROWS);"
    ran(f"{body}\nGroupMemoryBarrier(); Out[t] = S[16 + {clean}];")
    ran(f"{body}{POISON}\nGroupMemoryBarrier(); Out[t] = S[16 + {dirty}];")


def test_an_unassigned_variable_is_not_taken_for_zero():
    ran('float x; // expect: uninitialized-variable "thread 5"\nif (t != 5) x = 1; Out[t] = x;')
    ran("float x, list[2]; float2 v; if (t & 1) x = 1; else x = 2; v.x = list[t & 1] = x; Out[t] = v.x + list[t & 1];")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("Big * Big", "`*` turns 1e+30 and 1e+30 into infinity"),
        ("(t == 7 ? Zero : 1) / (t - 7.0f)", "into NaN (in group (0, 0, 0), thread 7)"),
        ("Infinity - Infinity", "NaN"),
        ("log(Zero)", "`log` turns 0 into -infinity"),
        ("half(Big)", "the conversion to 16 bits"),
        ("half(t * 3000)", "thread 22"),
        ("WaveActiveProduct(Big)", "`WaveActiveProduct` gives infinity"),
    ],
)
def test_a_non_finite_value_is_reported_where_it_arose(value, words):
    arose = f'float x = {value}; // expect: non-finite "{words}"\n'
    ran(arose + "Out[t] = x * 2 - x;")
    ran(arose + "S[t] = x; Raw.Store(t * 4, asuint(S[t]));")
    ran(f"float x = {value}; Out[t] = isfinite(x) ? x : 0; Out[32 + t] = clamp(x, 0, 1) + (x > 0);")


@pytest.mark.parametrize(
    "value",
    ["Infinity * 2 + 1", "half(Infinity)", "-1.0 / 0.0", "1.#INF", "asfloat(0x7f800000)", "f16tof32(0x7c00 + t)"],
)
def test_what_was_given_or_written_as_such_is_silent(value):
    assert not np.isfinite(ran(f"Out[t] = {value};")[0])


def test_an_infinity_that_vanishes_or_is_not_computed_is_silent():
    ran("Out[t] = exp(-Big * Big) + 1 / (Big * Big); if (t) Out[32 + t] = 1.0f / t;")


def test_packing_to_a_half_may_overflow():
    ran('Raw.Store(0, f32tof16(Big) | f32tof16(Zero) << 16); // expect: non-finite "`f32tof16` turns 1e+30"')
    ran("Raw.Store(0, f32tof16(Infinity) | f32tof16(min(Big, 65504)) << 16);")


def test_an_atomic_sum_that_overflows():
    ran("InterlockedAccumulate(Raw, 0, half2(1, 3000)); // expect: non-finite")
