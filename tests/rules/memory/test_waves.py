import pytest

from tests.rules.memory.kernels import check, run
from tests.shaders import analyse


@pytest.mark.parametrize(
    ("statement", "diverges"),
    [
        ("if (tid < 64) Sync();", True),
        ("if (tid < 128) Sync();", False),
        ("if (dtid.x >= Count) return; Sync();", True),
        ("if (gid.x >= Count) return; Sync();", False),
        ("for (uint i = tid; i < 256; i += 128) Sync();", False),
        ("for (uint i = tid; i < 200; i += 128) Sync();", True),
        ("if (wave) DeviceMemoryBarrierWithGroupSync();", True),
        ("if (wave) AllMemoryBarrier();", False),
    ],
)
def test_divergent_barriers(statement, diverges):
    check(statement + " // expect: divergent-barrier" * diverges)


@pytest.mark.parametrize(
    ("body", "size", "rule"),
    [
        ("acc.Store(Tiles, wave * 256, 16, Row);", 16, "groupshared-bounds"),
        ("Tile[tid] = 1; GroupMemoryBarrier(); Log[tid] = Tile[tid ^ 16];", 16, "missing-barrier"),
        ("Log[wave * 32 + lane] = tid;", 64, "data-race"),
        ("if (lane == 0) Tile[wave] = 1; Sync(); Log[tid] = Tile[3];", 64, "uninitialized-groupshared"),
    ],
)
def test_a_kernel_that_is_right_only_at_32_lanes(body, size, rule):
    [found] = run(body, wave="").diagnostics
    assert found.rule == "wave-size-dependent" and f"`{rule}` at a wave size of {size}" in found.message
    assert found.notes[0].span is not None
    assert run(body).diagnostics == run(body, wave="", wave_sizes=(32,)).diagnostics == []
    assert [each.rule for each in run(body, wave="16, 64").diagnostics] == [rule]


def test_a_kernel_that_is_wrong_at_32_lanes_gets_that_finding_alone():
    check("Tile[lane] = tid; // expect: data-race", wave="")


def test_all_kernels_takes_in_shaders_without_linalg():
    source = "groupshared uint S; [numthreads(64, 1, 1)] void main(uint t : SV_GroupIndex) { S = t; }"
    assert analyse(source, prelude="").diagnostics == []
    assert [each.rule for each in analyse(source, prelude="", all_kernels=True).diagnostics] == ["data-race"]
