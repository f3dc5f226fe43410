// flags: -T cs_6_10
// Batched C = A * B in bfloat16 with float accumulation, straight from buffers. A and B were repacked offline
// into contiguous 16 x 32 and 32 x 16 tiles. One wave to a group, 32 x 32 outputs to a wave; groups are swizzled
// in bands of eight rows so that neighbours share B in the cache.
#include <dx/linalg.h>

#define RS "RootConstants(num32BitConstants=4, b0), SRV(t0), SRV(t1), UAV(u0)"

using namespace dx::linalg;

cbuffer Sizes : register(b0)
{
    uint BlocksM;   // M / 32
    uint BlocksN;   // N / 32
    uint TilesK;    // K / 32
    uint SharedB;   // every batch uses the same B
};

ByteAddressBuffer PackedA : register(t0);
ByteAddressBuffer PackedB : register(t1);
RWByteAddressBuffer PackedC : register(u0);

using TileA = Matrix<ComponentType::BFloat16, 16, 32, MatrixUse::A, MatrixScope::Wave>;
using TileB = Matrix<ComponentType::BFloat16, 32, 16, MatrixUse::B, MatrixScope::Wave>;
using TileC = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;

static const uint InTileBytes = 16 * 32 * 2;
static const uint OutTileBytes = 16 * 16 * 2;
static const uint Band = 8;

uint2 Swizzle(uint id)
{
    uint firstRow = id / (Band * BlocksN) * Band;
    uint height = min(BlocksM - firstRow, Band);
    uint local = id % (Band * BlocksN);
    return uint2(firstRow + local % height, local / height);
}

void WriteTile(TileC tile, uint batch, uint row, uint col)
{
    uint index = (batch * BlocksM * 2 + row) * BlocksN * 2 + col;
    tile.Cast<ComponentType::BFloat16>().Store(PackedC, index * OutTileBytes, 32, MatrixLayout::RowMajor);
}

[RootSignature(RS)]
[WaveSize(32)]
[numthreads(32, 1, 1)]
void main(uint3 id : SV_GroupID)
{
    uint2 tile = Swizzle(id.x) * 2;
    uint panelBytes = TilesK * InTileBytes;
    uint ptrA = (id.y * BlocksM * 2 + tile.x) * panelBytes;
    uint ptrB = ((SharedB ? 0 : id.y) * BlocksN * 2 + tile.y) * panelBytes;

    TileC c00 = TileC::Splat(0.0f), c01 = c00, c10 = c00, c11 = c00;

    uint remaining = TilesK;
    while (remaining--)
    {
        TileA a0 = TileA::Load(PackedA, ptrA, 64, MatrixLayout::RowMajor);
        TileA a1 = TileA::Load(PackedA, ptrA + panelBytes, 64, MatrixLayout::RowMajor);
        TileB b0 = TileB::Load(PackedB, ptrB, 64, MatrixLayout::ColMajor);
        TileB b1 = TileB::Load(PackedB, ptrB + panelBytes, 64, MatrixLayout::ColMajor);

        c00.MultiplyAccumulate(a0, b0);
        c01.MultiplyAccumulate(a0, b1);
        c10.MultiplyAccumulate(a1, b0);
        c11.MultiplyAccumulate(a1, b1);

        ptrA += InTileBytes;
        ptrB += InTileBytes;
    }

    WriteTile(c00, id.y, tile.x, tile.y);
    WriteTile(c01, id.y, tile.x, tile.y + 1);
    WriteTile(c10, id.y, tile.x + 1, tile.y);
    WriteTile(c11, id.y, tile.x + 1, tile.y + 1);
}
