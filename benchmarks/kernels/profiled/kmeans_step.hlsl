// flags: -T cs_6_10 -enable-16bit-types
// One Lloyd iteration for training a vector quantiser with 32 centroids of 32 dimensions. Distances come from one
// product; the new centroid sums from a second, with the one-hot assignment matrix.
#include <dx/linalg.h>

using namespace dx::linalg;

#define DIM 32
#define CLUSTERS 32
#define BATCH 16
#define NUM_WAVES 4
#define GROUP_SIZE (NUM_WAVES * 32)

#define RS "RootConstants(num32BitConstants=1, b0), SRV(t0), SRV(t1), SRV(t2), UAV(u0), UAV(u1), UAV(u2)"

cbuffer Root : register(b0) { uint numBatches; }; // a multiple of NUM_WAVES
ByteAddressBuffer points : register(t0);
ByteAddressBuffer centroids : register(t1);
StructuredBuffer<float> halfNormSq : register(t2);
RWStructuredBuffer<uint> labels : register(u0);
RWByteAddressBuffer sums : register(u1);
RWByteAddressBuffer counts : register(u2);

groupshared struct {
    float dots[NUM_WAVES * BATCH * CLUSTERS];
    half oneHot[NUM_WAVES * BATCH * CLUSTERS];
    float partial[CLUSTERS * DIM];
} lds;

[RootSignature(RS)]
[WaveSize(32)]
[numthreads(GROUP_SIZE, 1, 1)]
void main(uint3 groupID : SV_GroupID, uint localID : SV_GroupIndex)
{
    using Points = Matrix<ComponentType::F16, BATCH, DIM, MatrixUse::A, MatrixScope::Wave>;
    using Centres = Matrix<ComponentType::F16, DIM, CLUSTERS, MatrixUse::B, MatrixScope::Wave>;
    using Members = Matrix<ComponentType::F16, CLUSTERS, BATCH, MatrixUse::A, MatrixScope::Wave>;
    using Totals = Matrix<ComponentType::F32, CLUSTERS, DIM, MatrixUse::Accumulator, MatrixScope::Wave>;

    const uint waveID = GetGroupWaveIndex(), laneID = WaveGetLaneIndex();
    const uint slice = waveID * BATCH * CLUSTERS;

    for (uint z = localID; z < CLUSTERS * DIM; z += GROUP_SIZE)
        lds.partial[z] = 0;

    Centres centres = Centres::Load(centroids, 0, DIM * 2, MatrixLayout::ColMajor);
    Totals totals = Totals::Splat(0.f);
    uint population = 0;

    // Each group covers up to 16 rounds; lane n stands for centroid n.
    uint round0 = groupID.x * 16 * NUM_WAVES;
    for (uint b = round0; b < min(round0 + 16 * NUM_WAVES, numBatches); b += NUM_WAVES)
    {
        const uint firstPoint = (b + waveID) * BATCH;
        Points x = Points::Load(points, firstPoint * DIM * 2, DIM * 2, MatrixLayout::RowMajor);
        Multiply<ComponentType::F32>(x, centres).Store(lds.dots, slice, CLUSTERS, MatrixLayout::RowMajor);
        GroupMemoryBarrierWithGroupSync();

        for (uint p = 0; p < BATCH; p++)
        {
            float cost = halfNormSq[laneID] - lds.dots[slice + p * CLUSTERS + laneID];
            uint winner = WaveActiveMin(cost == WaveActiveMin(cost) ? laneID : CLUSTERS);
            lds.oneHot[slice + p * CLUSTERS + laneID] = half(laneID == winner);
            if (laneID == winner)
            {
                labels[firstPoint + p] = winner;
                population++;
            }
        }
        GroupMemoryBarrierWithGroupSync();

        Members members = Members::Load(lds.oneHot, slice, CLUSTERS, MatrixLayout::ColMajor);
        totals.MultiplyAccumulate(members, x.Cast<ComponentType::F16, MatrixUse::B>());
    }

    GroupMemoryBarrierWithGroupSync();
    totals.InterlockedAccumulate(lds.partial, 0, DIM, MatrixLayout::RowMajor);
    GroupMemoryBarrierWithGroupSync();

    if (waveID == 0)
    {
        Totals merged = Totals::Load(lds.partial, 0, DIM, MatrixLayout::RowMajor);
        merged.InterlockedAccumulate(sums, 0, DIM * 4, MatrixLayout::RowMajor);
    }
    counts.InterlockedAdd(laneID * 4, population);
}
