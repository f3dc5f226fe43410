"""The estimates of registers, groupshared memory and traffic."""

import pytest

from tests.requirements.reports import main

A, B = "TileA::Load(In, {}, 32, ROWS)", "TileB::Load(In, {}, 32, ROWS)"
STEP = f"sum.MultiplyAccumulate({A.format(0)}, {B.format(0)});"
KEEP = ".Store(Out, 0, 64, ROWS);"
HELPERS = """
    groupshared half tile[256]; groupshared float unused[64];
    struct Pair { Sum left, right; };
    Sum Zero() { Sum made = Sum::Splat(0); return made; }
    void Put(Sum sum) { sum.Store(Out, 0, 64, ROWS); }
    void Reset(out Sum sum) { sum = Zero(); }"""


def footprint(body, **options):
    return main(body, HELPERS, **options)["footprint"]


@pytest.mark.parametrize(
    ("body", "size"),
    [
        (f"Sum sum = Zero(); {STEP} Put(sum);", 1024 + 512 + 512),
        ("Sum one = Zero(); Put(one); Sum two; Reset(two); Put(two);", 1024),
        ("Sum one = Zero(), two = Zero(); Put(one); Put(two);", 2048),
        ("Sum one = Zero(); for (uint i = 0; i < n; i++) { Put(one); Put(Zero()); }", 2048),
        ("Sum one; for (uint i = 0; i < n; i++) { Reset(one); Put(one); Put(Zero()); }", 1024),
        ("Sum one = Zero(); if (n) Put(Zero()); else Put(one);", 1024),
        ("Sum one = Zero(); Put(Zero()); if (false) Put(one);", 1024),
        (
            f"Sum all[2][3]; {A.format(0)}; for (uint i = 0; i < 6; i++) all[i / 3][i % 3] = Zero(); Put(all[n][0]);",
            6144,
        ),
        ("Pair pair; pair.left = Zero(); pair.right = Zero(); Put(pair.left);", 2048),
        (f"Zero().Cast<ComponentType::F16>(){KEEP}", 1024 + 512),
    ],
)
def test_live_matrices(body, size):
    peaks = footprint(body, attributes="[WaveSize(32, 64)]")["peaks"]
    assert [(each["wave_size"], each["bytes_per_lane"]) for each in peaks] == [(32, size // 32), (64, size // 64)]


def test_the_peak_has_a_place_and_a_group_shares_its_matrices():
    body = f"GROUP(F32, 64, 64, Accumulator) big = GROUP(F32, 64, 64, Accumulator)::Splat(0); Put(Zero()); big{KEEP}"
    peaks = footprint(body)["peaks"]
    assert [(each["wave_size"], each["bytes_per_lane"]) for each in peaks] == [(16, 320), (32, 288), (64, 272)]
    assert [each["name"] for each in peaks[0]["live"]] == ["big", "made"]
    assert peaks[0]["at"]["call"] == "Splat" and peaks[0]["at"]["via"]["line"] > peaks[0]["at"]["line"]
    assert [each["wave_size"] for each in footprint(body, wave_sizes=(8,))["peaks"]] == [8]


def test_only_groupshared_memory_that_is_used_counts():
    assert footprint("TileA::Load(tile, 0, 16, ROWS);")["groupshared"] == {"tile": 512}


@pytest.mark.parametrize(
    ("body", "in_loop", "expected"),
    [
        (STEP, False, (1024, 0, 4096)),
        (f"{STEP} for (uint i = 0; i < n; i++) for (uint k = 0; k < 4; k++) {STEP}", True, (1024, 0, 4096)),
        (f"for (uint i = 0; i < n; i++) [unroll] for (uint k = 0; k < 4; k++) {STEP}", True, (4096, 0, 16384)),
        (f"for (uint i = 0; i < n; i++) if (base) {STEP} else {{ {STEP} {STEP} }}", True, (2048, 0, 8192)),
        (
            f"for (uint i = 0; i < n; i++) {{ TileA a = TileA::Load(tile, 0, 16, ROWS); TileB b = {B.format(0)};"
            "for (uint k = 0; k < 3; k++) sum.MultiplyAccumulate(a, b); }",
            True,
            (512, 512, 12288),
        ),
        ("for (uint i = 0; i < n; i++) {" + f"do {STEP} while (0);" * 2 + "}", True, (2048, 0, 8192)),
        ("APPLY(OPTIMAL(F8_E5M2));", False, (256, 0, 256)),
        (f"if (n) {{ {A.format(0)}; {B.format(0)}; }} else APPLY(OPTIMAL(F8_E5M2));", False, (256, 0, 256)),
    ],
)
def test_traffic(body, in_loop, expected):
    [found] = footprint(f"Sum sum = Zero(); {body}")["traffic"]
    assert (found["buffer_bytes"], found["groupshared_bytes"], found["multiply_accumulates"]) == expected
    assert found["bytes_per_multiply_accumulate"] == sum(expected[:2]) / expected[2]
    assert bool(found["loop"]) == in_loop


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (A.format("group.x * 512"), (4, 1, 1536)),
        (B.format("wave / 2 * 512"), (4, 2, 1024)),
        (A.format("id / WaveGetLaneCount() % 2 * 512"), (4, 2, 1024)),
        (A.format("In.Load(wave / 2 * 4)"), (4, 2, 1024)),
        ("for (uint k = 0; k < n; k++)" + A.format("k * 512"), (4, 1, 1536)),
        ("if (wave < 2)" + A.format(0), (2, 1, 512)),
        (A.format("wave * 512"), None),
        (A.format("WaveReadLaneFirst(id) * 32"), None),
        (A.format("WaveActiveMin(In.Load(id * 4))"), None),
        ("for (uint k = wave; k < n; k += 4)" + A.format("k * 512"), None),
        ("for (uint k = wave + 1; k < n; k *= 5)" + A.format("k * 512"), None),
        ("if (wave == 0)" + A.format(0), None),
        ("if (wave == n)" + A.format(0), None),
        ("ByteAddressBuffer own = ResourceDescriptorHeap[wave]; TileA::Load(own, 0, 32, ROWS)", None),
        ("TileA::Load(tile, 0, 16, ROWS)", None),
        ("GROUP(F16, 16, 16, A)::Load(In, 0, 32, ROWS)", None),
        ("Sum::Load(In, 0, 64, ROWS)", None),
    ],
)
def test_tiles_that_several_waves_load(body, expected):
    found = footprint(f"uint wave = GetGroupWaveIndex(); {body};", attributes="[WaveSize(16)]")["shared_tiles"]
    counts = [(each["waves"], each["distinct_tiles"], each["redundant_bytes"]) for each in found]
    assert counts == ([expected] if expected else [])
