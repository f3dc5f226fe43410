// flags: -T cs_6_10 -enable-16bit-types
// Causal grouped-query attention with an online softmax. A group takes 64 queries of one head, a wave 16 of them.
// Q, K, V and O are [head][token][64]; the host pads the sequence to a multiple of 64.
#include <dx/linalg.h>
using namespace dx::linalg;

static const uint kHeadDim = 64;
static const uint kWaves = 4;
static const uint kLanes = 32;
static const uint kRows = 16;
static const uint kKeys = 32;
static const uint kTokenBytes = kHeadDim * sizeof(half);

cbuffer Attention : register(b0)
{
    uint seqLen;
    uint queriesPerKvHead;
    float scaleLog2;
};

ByteAddressBuffer Q : register(t0);
ByteAddressBuffer K : register(t1);
ByteAddressBuffer V : register(t2);
RWByteAddressBuffer O : register(u0);

using QueryTile = Matrix<ComponentType::F16, kRows, kHeadDim, MatrixUse::A, MatrixScope::Wave>;
using KeyTile = Matrix<ComponentType::F16, kHeadDim, kKeys, MatrixUse::B, MatrixScope::Wave>;
using ProbTile = Matrix<ComponentType::F16, kRows, kKeys, MatrixUse::A, MatrixScope::Wave>;
using ValueTile = Matrix<ComponentType::F16, kKeys, kHeadDim, MatrixUse::B, MatrixScope::Wave>;
using OutTile = Matrix<ComponentType::F32, kRows, kHeadDim, MatrixUse::Accumulator, MatrixScope::Wave>;

groupshared half4 sKeys[kKeys * kHeadDim / 4];
groupshared half4 sValues[kKeys * kHeadDim / 4];
groupshared float sScores[kWaves * kRows * kKeys];
groupshared half sProbs[kWaves * kRows * kKeys];
groupshared float sRowScale[kWaves * kRows];

void ScaleRows(inout OutTile tile, uint firstRow)
{
    for (uint i = 0; i < tile.Length(); ++i)
        tile.Set(i, tile.Get(i) * sRowScale[firstRow + tile.GetCoordinate(i).x]);
}

[WaveSize(kLanes)]
[numthreads(kWaves * kLanes, 1, 1)]
void main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex)
{
    const uint wave = GetGroupWaveIndex();
    const uint lane = WaveGetLaneIndex();
    const uint firstQuery = (group.x * kWaves + wave) * kRows;
    const uint queryBase = (group.y * seqLen + firstQuery) * kTokenBytes;
    const uint kvBase = (group.y / queriesPerKvHead) * seqLen * kTokenBytes;
    const uint scratch = wave * kRows * kKeys;

    QueryTile q = QueryTile::Load(Q, queryBase, kTokenBytes, MatrixLayout::RowMajor);
    OutTile o = OutTile::Splat(0.0f);
    float runningMax = -1e30f;
    float runningSum = 0.0f;

    const uint keyEnd = min(seqLen, (group.x + 1) * kWaves * kRows);
    for (uint key0 = 0; key0 < keyEnd; key0 += kKeys)
    {
        for (uint i = thread; i < kKeys * kHeadDim / 4; i += kWaves * kLanes)
        {
            const uint address = kvBase + key0 * kTokenBytes + i * sizeof(half4);
            sKeys[i] = K.Load<half4>(address);
            sValues[i] = V.Load<half4>(address);
        }
        GroupMemoryBarrierWithGroupSync();

        // A wave whose queries all precede this block has nothing to add.
        const bool visible = key0 < firstQuery + kRows;
        if (visible)
        {
            KeyTile k = KeyTile::Load(sKeys, 0, kHeadDim, MatrixLayout::ColMajor);
            Multiply<ComponentType::F32>(q, k).Store(sScores, scratch, kKeys, MatrixLayout::RowMajor);
        }
        GroupMemoryBarrierWithGroupSync();

        if (visible && lane < kRows)
        {
            const uint row = scratch + lane * kKeys;
            float newMax = runningMax;
            for (uint c = 0; c < kKeys && key0 + c <= firstQuery + lane; ++c)
                newMax = max(newMax, sScores[row + c] * scaleLog2);

            const float correction = exp2(runningMax - newMax);
            runningSum *= correction;
            for (uint j = 0; j < kKeys; ++j)
            {
                const float p = key0 + j <= firstQuery + lane ? exp2(sScores[row + j] * scaleLog2 - newMax) : 0.0f;
                sProbs[row + j] = half(p);
                runningSum += p;
            }
            runningMax = newMax;
            sRowScale[wave * kRows + lane] = correction;
        }
        GroupMemoryBarrierWithGroupSync();

        if (visible)
        {
            ScaleRows(o, wave * kRows);
            o.MultiplyAccumulate(ProbTile::Load(sProbs, scratch, kKeys, MatrixLayout::RowMajor),
                                 ValueTile::Load(sValues, 0, kHeadDim, MatrixLayout::RowMajor));
        }
        GroupMemoryBarrierWithGroupSync();
    }

    if (lane < kRows)
        sRowScale[wave * kRows + lane] = rcp(runningSum);
    GroupMemoryBarrierWithGroupSync();
    ScaleRows(o, wave * kRows);
    o.Cast<ComponentType::F16>().Store(O, queryBase, kTokenBytes, MatrixLayout::RowMajor);
}
