// flags: -T cs_6_10 -enable-16bit-types
// Causal attention for heads of 64, with an online softmax. Each wave owns 16 queries and walks over the keys 64 at a
// time. Scores and weights pass through the wave's own part of groupshared memory, so no wave ever waits for another.

#include <dx/linalg.h>

using namespace dx::linalg;

static const uint kHead = 64;
static const uint kQueries = 16;
static const uint kKeys = 64;
static const uint kWaves = 4;
static const uint kRowBytes = kHead * 2;
static const uint kBlock = kQueries * kKeys;

using QueryTile = Matrix<ComponentType::F16, kQueries, kHead, MatrixUse::A, MatrixScope::Wave>;
using KeyTile = Matrix<ComponentType::F16, kHead, kKeys, MatrixUse::B, MatrixScope::Wave>;
using ScoreTile = Matrix<ComponentType::F32, kQueries, kKeys, MatrixUse::Accumulator, MatrixScope::Wave>;
using WeightTile = Matrix<ComponentType::F16, kQueries, kKeys, MatrixUse::A, MatrixScope::Wave>;
using ValueTile = Matrix<ComponentType::F16, kKeys, kHead, MatrixUse::B, MatrixScope::Wave>;
using OutputTile = Matrix<ComponentType::F32, kQueries, kHead, MatrixUse::Accumulator, MatrixScope::Wave>;

cbuffer Constants : register(b0)
{
    uint SequenceLength; // a multiple of kKeys
    float ScoreScale;
};

ByteAddressBuffer Queries : register(t0); // [head][position][kHead], as are the others
ByteAddressBuffer Keys : register(t1);
ByteAddressBuffer Values : register(t2);
RWByteAddressBuffer Results : register(u0);

groupshared float Scores[kWaves * kBlock];
groupshared half Weights[kWaves * kBlock];
groupshared float RowScale[kWaves * kQueries];

struct Softmax
{
    float peak;
    float total;

    // Turns one row of scores into weights, and gives the factor by which the earlier ones shrink.
    float Absorb(uint row, uint visible)
    {
        float newPeak = peak;
        for (uint key = 0; key < visible; ++key)
            newPeak = max(newPeak, Scores[row + key] * ScoreScale);

        const float shrink = exp(peak - newPeak);
        total *= shrink;
        peak = newPeak;
        for (uint column = 0; column < kKeys; ++column)
        {
            const float weight = column < visible ? exp(Scores[row + column] * ScoreScale - peak) : 0.0f;
            Weights[row + column] = (half)weight;
            total += weight;
        }
        return shrink;
    }
};

void ScaleRows(inout OutputTile tile, uint wave)
{
    for (uint i = 0; i < tile.Length(); ++i)
        tile.Set(i, tile.Get(i) * RowScale[wave * kQueries + tile.GetCoordinate(i).x]);
}

// hlsl-linalg: let heads
// hlsl-linalg: in Queries: f16[heads, SequenceLength, kHead] from -2 to 2
// hlsl-linalg: in Keys: f16[heads, SequenceLength, kHead]
// hlsl-linalg: in Values: f16[heads, SequenceLength, kHead]
// hlsl-linalg: out Results: f16[heads, SequenceLength, kHead]
// hlsl-linalg: assume SequenceLength % kKeys == 0
// hlsl-linalg: groups cdiv(SequenceLength, kWaves * kQueries), heads
// hlsl-linalg: let scores = ScoreScale * einsum("hqd,hkd->hqk", Queries, Keys)
// hlsl-linalg: let is_visible = arange(SequenceLength) <= arange(SequenceLength)[:, None]
// hlsl-linalg: expect Results == softmax(where(is_visible, scores, -inf), axis=2) @ Values
[WaveSize(32)]
[numthreads(32 * kWaves, 1, 1)]
void main(uint3 group : SV_GroupID)
{
    const uint wave = GetGroupWaveIndex();
    const uint lane = WaveGetLaneIndex();
    const uint firstQuery = (group.x * kWaves + wave) * kQueries;
    const uint headBase = group.y * SequenceLength * kRowBytes;
    if (firstQuery >= SequenceLength)
        return;

    const uint queryOffset = headBase + firstQuery * kRowBytes;
    QueryTile queries = QueryTile::Load(Queries, queryOffset, kRowBytes, MatrixLayout::RowMajor);
    OutputTile output = OutputTile::Splat(0.0f);
    Softmax softmax = { -1e30f, 0.0f };

    for (uint firstKey = 0; firstKey < firstQuery + kQueries; firstKey += kKeys)
    {
        const uint keyOffset = headBase + firstKey * kRowBytes;
        KeyTile keys = KeyTile::Load(Keys, keyOffset, kRowBytes, MatrixLayout::ColMajor);
        ScoreTile scores = Multiply<ComponentType::F32>(queries, keys);
        scores.Store(Scores, wave * kBlock, kKeys, MatrixLayout::RowMajor);
        GroupMemoryBarrier(); // scores visible to the wave

        if (lane < kQueries)
        {
            const uint visible = min(firstQuery + lane + 1 - firstKey, kKeys);
            RowScale[wave * kQueries + lane] = softmax.Absorb(wave * kBlock + lane * kKeys, visible);
        }
        GroupMemoryBarrier(); // weights visible to the wave

        ScaleRows(output, wave);
        WeightTile weights = WeightTile::Load(Weights, wave * kBlock, kKeys, MatrixLayout::RowMajor);
        output.MultiplyAccumulate(weights, ValueTile::Load(Values, keyOffset, kRowBytes, MatrixLayout::RowMajor));
        GroupMemoryBarrier();
    }

    if (lane < kQueries)
        RowScale[wave * kQueries + lane] = 1.0f / softmax.total;
    GroupMemoryBarrier();
    ScaleRows(output, wave);
    output.Cast<ComponentType::F16>().Store(Results, queryOffset, kRowBytes, MatrixLayout::RowMajor);
}
