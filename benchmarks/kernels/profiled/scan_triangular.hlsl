// flags: -T cs_6_10
// Inclusive prefix sum of 2048 floats per group, done with matrix products. For a 16x16 tile X the scan is
// X * U + L * (X * 1), where U is upper triangular ones, L strictly lower triangular ones, and 1 all ones.
#include <dx/linalg.h>
using namespace dx::linalg;

#define WAVES 8
#define TILE_ELEMS 256
#define GROUP_ELEMS (WAVES * TILE_ELEMS)

typedef Matrix<ComponentType::F32, 16, 16, MatrixUse::A, MatrixScope::Wave> MatA;
typedef Matrix<ComponentType::F32, 16, 16, MatrixUse::B, MatrixScope::Wave> MatB;
typedef Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave> MatC;

StructuredBuffer<float> Values;
RWStructuredBuffer<float> Scanned;
RWStructuredBuffer<float> GroupTotals;
uint Count;

groupshared float Tiles[GROUP_ELEMS];

// Ones where column - row lies in [lo, hi].
template <typename Mat>
Mat Band(int lo, int hi)
{
    Mat m = Mat::Splat(0.0f);
    for (uint i = 0; i < m.Length(); i++)
    {
        int2 at = m.GetCoordinate(i);
        if (at.y - at.x >= lo && at.y - at.x <= hi)
            m.Set(i, 1.0f);
    }
    return m;
}

[WaveSize(32)]
[numthreads(WAVES * 32, 1, 1)]
void main(uint gi : SV_GroupIndex, uint3 gid : SV_GroupID)
{
    uint first = gid.x * GROUP_ELEMS;
    if (first >= Count)
        return;

    [unroll]
    for (uint n = 0; n < WAVES; n++)
    {
        uint i = n * TILE_ELEMS + gi;
        Tiles[i] = first + i < Count ? Values[first + i] : 0.0f;
    }
    GroupMemoryBarrierWithGroupSync();

    uint mine = GetGroupWaveIndex() * TILE_ELEMS;
    MatA x = MatA::Load(Tiles, mine, 16, MatrixLayout::RowMajor);
    MatC rowTotals = Multiply(x, MatB::Splat(1.0f));
    MatC scan = Multiply(x, Band<MatB>(0, 15));
    scan.MultiplyAccumulate(Band<MatA>(-15, -1), rowTotals.Cast<ComponentType::F32, MatrixUse::B>());
    scan.Store(Tiles, mine, 16, MatrixLayout::RowMajor);
    GroupMemoryBarrierWithGroupSync();

    float carry = 0.0f;
    for (uint tile = 0; tile < WAVES; tile++)
    {
        uint i = tile * TILE_ELEMS + gi;
        if (first + i < Count)
            Scanned[first + i] = Tiles[i] + carry;
        carry += Tiles[tile * TILE_ELEMS + TILE_ELEMS - 1];
    }
    if (gi == 0)
        GroupTotals[gid.x] = carry;
}
