"""What a compiler folds. DXC gave each of these values."""

import pytest

from hlsl_linalg.flow.folding import fold_offsets
from tests.flow.kernels import run


def offsets(body, before=""):
    [entry] = run(body, before).entries
    fold_offsets(entry)
    return [each.constants["offset"] for each in entry.calls if each.call.match.name == "Store"]


@pytest.mark.parametrize(
    ("setup", "offset", "expected"),
    [
        ("", "gid.x + 128 - gid.x", [128]),
        ("", "gid.x * 128 & 127", [0]),
        ("", "Flag ? 128 : 128", [128]),
        ("", "gtid.y * 128", [None]),
        ("", "WaveGetLaneCount() * 128", [None]),
        ("", "WaveReadLaneFirst(128u)", [None]),
        ("", "(tid >> 10) * 128", [None]),
        ("", "asuint(asfloat(128u))", [128]),
        ("", "(uint)round(127.6)", [128]),
        ("", "mul(uint2(1, 1), uint2x2(128, 6, 256, 8)).x", [384]),
        ("vector<half, 8> h = (vector<half, 8>)128;", "h[5]", [128]),
        ("uint2x2 m = 0; m._12 = 128;", "m[0][1]", [128]),
        ("uint t[300]; t[3] = 128;", "t[3]", [128]),
        ("uint a; if (Flag) a = 128;", "a", [128]),
        ("uint a = 0; for (uint k = 0; k < 100; ++k) a += 128;", "a", [12800]),
        ("uint a = 128; for (uint k = 0; k < 5; ++k) a *= 2;", "a", [4096]),
        ("uint a = 0; for (uint k = 0; k < Count; ++k) if (a) a = 128;", "a", [0]),
        ("uint a = Flag ? 128 : 0; if (Flag)", "a", [128]),
        ("if (gid.x == 1)", "gid.x * 128", [128]),
        ("if (tid >= 128)", "128", [128]),
        ("if (gid.x > 4) if (gid.x < 2)", "128", []),
        ("if (Base) if (!Base)", "128", []),
    ],
)
def test_folding(setup, offset, expected):
    assert offsets(f"{setup} acc.Store(Out, {offset}, 64, Row);") == expected


def test_a_call_appears_once_for_each_chain_of_callers():
    put = "void Put(uint at) { Acc::Splat(0.0f).Store(Out, at, 64, Row); }"
    assert offsets("Put(128); for (uint k = 0; k < 8; ++k) Put(k * 128);", put) == [128, None]
    assert offsets("Put(128); Put(256);", "[noinline] " + put) == [None, None]
