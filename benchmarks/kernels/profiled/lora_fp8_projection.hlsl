// flags: -T cs_6_10 -enable-16bit-types
// An FP8 linear layer with block scales and a low-rank adapter chosen per batch of 32 tokens:
// Y = sum over k of scale(k) X(k) W(k), plus alpha (X down) up. Sizes are multiples of the tile.
#define RANK 16
#include <dx/linalg.h>
using namespace dx::linalg;

#ifndef RANK
#error "RANK must be defined"
#elif RANK % 16 != 0
#error "RANK must be a multiple of 16"
#endif

static const uint TileM = 32;
static const uint TileN = 128;
static const uint TileK = 128;
static const uint NoAdapter = ~0u;

template <ComponentEnum C, uint Rows, uint Cols, MatrixUseEnum Use>
using GroupMatrix = Matrix<C, Rows, Cols, Use, MatrixScope::ThreadGroup>;

using XTile = GroupMatrix<ComponentType::F8_E4M3FN, TileM, TileK, MatrixUse::A>;
using WTile = GroupMatrix<ComponentType::F8_E4M3FN, TileK, TileN, MatrixUse::B>;
using DownTile = GroupMatrix<ComponentType::F8_E4M3FN, TileK, RANK, MatrixUse::B>;
using UpTile = GroupMatrix<ComponentType::F16, RANK, TileN, MatrixUse::B>;
using LowRank = GroupMatrix<ComponentType::F32, TileM, RANK, MatrixUse::Accumulator>;
using YTile = GroupMatrix<ComponentType::F32, TileM, TileN, MatrixUse::Accumulator>;

struct Dimensions
{
    uint inFeatures;
    uint outFeatures;
    float alpha;
};

ConstantBuffer<Dimensions> dims : register(b0);
ByteAddressBuffer input : register(t0);
ByteAddressBuffer weight : register(t1);
StructuredBuffer<float> blockScale : register(t2);
StructuredBuffer<uint> adapterOfBatch : register(t3);
ByteAddressBuffer adapters[] : register(t0, space1);
RWByteAddressBuffer output : register(u0);

template <typename M>
void multiplyBy(inout M m, float factor)
{
    uint i = m.Length();
    while (i-- > 0)
    {
        m.Set(i, m.Get(i) * factor);
    }
}

[numthreads(256, 1, 1)]
void main(uint3 tile : SV_GroupID)
{
    const uint row = tile.y * TileM;
    const uint col = tile.x * TileN;
    const uint steps = dims.inFeatures / TileK;
    const uint adapter = adapterOfBatch[tile.y];
    const bool adapted = adapter != NoAdapter;

    YTile y = YTile::Splat(0.0f);
    LowRank low;
    if (adapted)
    {
        low = LowRank::Splat(0.0f);
    }

    // The sum is kept in units of the current block's scale, so a step costs one rescale.
    float unit = 1.0f;
    for (uint s = 0; s < steps; s++)
    {
        const float scale = blockScale[tile.x * steps + s];
        multiplyBy(y, unit / scale);
        unit = scale;

        const uint k = s * TileK;
        XTile x = XTile::Load(input, row * dims.inFeatures + k, dims.inFeatures, MatrixLayout::RowMajor);
        WTile w = WTile::Load(weight, col * dims.inFeatures + k, dims.inFeatures, MatrixLayout::ColMajor);
        y.MultiplyAccumulate(x, w);
        if (adapted)
        {
            low.MultiplyAccumulate(x, DownTile::Load(adapters[adapter], k * RANK, RANK, MatrixLayout::RowMajor));
        }
    }
    multiplyBy(y, unit);

    if (adapted)
    {
        multiplyBy(low, dims.alpha);
        const uint upOffset = dims.inFeatures * RANK + col * RANK * 2;
        UpTile up = UpTile::Load(adapters[adapter], upOffset, RANK * 2, MatrixLayout::ColMajor);
        y.MultiplyAccumulate(low.Cast<ComponentType::F16, MatrixUse::A>(), up);
    }

    y.Cast<ComponentType::BFloat16>().Store<256>(output, (row * dims.outFeatures + col) * 2, dims.outFeatures * 2,
                                                 MatrixLayout::RowMajor);
}
