"""The example kernels are clean, and a single mistake in one gives one diagnostic for each rule that it breaks."""

from pathlib import Path

import pytest

from tests.shaders import analyse

KERNELS = Path(__file__).parents[2] / "examples" / "kernels"
SYNC = "GroupMemoryBarrierWithGroupSync();"


def diagnose(text, api):
    return analyse(text, prelude="", api=api, profile=text.split()[3], enable_16bit_types=True).diagnostics


@pytest.mark.parametrize("api", ["2026-08", "2026-09"])
@pytest.mark.parametrize("path", sorted(KERNELS.glob("*.hlsl")), ids=lambda path: path.stem)
def test_clean(path, api):
    assert diagnose(path.read_text(encoding="utf-8"), api) == []


MISTAKES = {
    "flash_attention": [
        ("GroupMemoryBarrier(); // scores", "//", "missing-barrier"),
        ("GroupMemoryBarrier(); // weights", "DeviceMemoryBarrier(); //", "missing-barrier"),
        (
            "Absorb(wave * kBlock + lane * kKeys",
            "Absorb(lane * kKeys",
            "data-race missing-barrier",
        ),
        ("float Scores[kWaves * kBlock]", "float Scores[kBlock]", "groupshared-bounds index-bounds"),
        ("firstKey < firstQuery + kQueries", "firstKey <= firstQuery + lane", "divergent-call"),
        ("if (firstQuery >= Seq", "if (firstQuery + lane >= Seq", "divergent-call"),
        ("Load(Weights, wave * kBlock", "Load(Weights, lane / 8 * kBlock", "divergent-argument"),
        ("output = OutputTile::Splat(0.0f)", "output", "uninitialized-matrix"),
        ("Store(Results, queryOffset, kRowBytes", "Store(Results, queryOffset, kHead", "stride-too-small"),
    ],
    "block_sparse": [
        ("WaveReadLaneAt(myColumn, i)", "myColumn", "divergent-argument"),
        ("begin >= end", "begin > end", "uninitialized-matrix"),
        ("batch + i == begin", "batch + i == 0", "uninitialized-matrix"),
        (
            "if (!SumRow(group.x, strip, sum))\n            continue;",
            "SumRow(group.x, strip, sum);",
            "uninitialized-matrix",
        ),
        ("strip * kWidth * 4,", "strip * kWidth,", "offset-alignment"),
        ("strip = GetGroupWaveIndex()", "strip = WaveGetLaneIndex()", "divergent-call"),
        ("numthreads(128", "numthreads(96", "partial-wave"),
    ],
    "persistent_queue": [
        ("ticket = Ticket;", "ticket = WaveReadLaneFirst(mine);", "divergent-barrier divergent-call"),
        ("Items[ticket]", "Items[ticket + thread / 64]", "divergent-call divergent-call"),
        ("cursor += kTileBytes", "cursor += uint2(kTile, kTileBytes)", "offset-alignment"),
        ("product = Product::Splat(0.0f);", "product; product.Splat(0.0f);", "discarded-result uninitialized-matrix"),
        ("Store(OutputTiles, target, kTile * 4", "Store(OutputTiles, target, kTile * 2", "stride-too-small"),
    ],
    "int4_pipeline": [
        (SYNC, "", "missing-barrier"),
        ("#define STAGES 3", "#define STAGES 1", "missing-barrier"),
        ("Cursor reader = { 0 }", "Cursor reader = { 2 }", "missing-barrier"),
        ("        reader.Advance();\n", "", "missing-barrier"),
        ("++stage == STAGES", "stage++ == STAGES", "groupshared-bounds index-bounds"),
        ("(COLUMNS + 8)", "(COLUMNS + 2)", "stride-alignment"),
        ("group.x * COLUMNS) * 4", "group.x * COLUMNS) * 2", "offset-alignment"),
    ],
    "matrix_power": [
        (SYNC + " // the product", "//", "missing-barrier missing-barrier"),
        (SYNC + " // both", "//", "missing-barrier"),
        ("Slots[3 * kSlot]", "Slots[2 * kSlot]", "groupshared-bounds index-bounds"),
        ("k < 2; ++k", "k < 1; ++k", "uninitialized-matrix"),
        ("Exponents[batch]", "Exponents[batch * kThreads + thread]", "divergent-barrier divergent-call"),
        ("column = GetGroupWaveIndex() % 2", "column = WaveGetLaneIndex() % 2", "divergent-argument"),
    ],
    "neural_brdf_rays": [
        ("kWeightBytes + 128;", "kWeightBytes + 64;", "offset-alignment"),
        ("biasOffset))\n            break;", "biasOffset))\n            x = x;", "uninitialized-matrix"),
        ("offset, kWidth * sizeof(half)", "offset, kWidth", "stride-too-small"),
    ],
}


@pytest.mark.parametrize(("name", "old", "new", "rules"), [(name, *row) for name in MISTAKES for row in MISTAKES[name]])
def test_one_mistake(name, old, new, rules):
    text = (KERNELS / f"{name}.hlsl").read_text(encoding="utf-8")
    assert text.count(old) == 1
    assert sorted(each.rule for each in diagnose(text.replace(old, new), "2026-08")) == rules.split()
