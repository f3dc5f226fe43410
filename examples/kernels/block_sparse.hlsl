// flags: -T cs_6_10 -enable-16bit-types
// A block-sparse matrix times a dense one. Blocks are 32x32 halves, listed row by row. The lanes of a wave fetch a
// batch of column indices together, and then take them one at a time. The first product starts the sum.

#include <dx/linalg.h>

using namespace dx::linalg;

static const uint kSide = 32;
static const uint kWidth = 64; // dense columns for each wave
static const uint kBlockBytes = kSide * kSide * sizeof(half);

using SparseBlock = Matrix<ComponentType::F16, kSide, kSide, MatrixUse::A, MatrixScope::Wave>;
using DenseBlock = Matrix<ComponentType::F16, kSide, kWidth, MatrixUse::B, MatrixScope::Wave>;
using Sum = Matrix<ComponentType::F32, kSide, kWidth, MatrixUse::Accumulator, MatrixScope::Wave>;

cbuffer Shape : register(b0)
{
    uint DensePitch; // bytes
    uint OutputPitch;
    uint StripCount;
};

Buffer<uint> RowStarts : register(t0);
Buffer<uint> BlockColumns : register(t1);
ByteAddressBuffer Blocks : register(t2);
ByteAddressBuffer Dense : register(t3);
RWByteAddressBuffer Output : register(u0);

// False for a row without blocks, whose output the host has cleared.
bool SumRow(uint row, uint strip, out Sum sum)
{
    const uint begin = RowStarts[row], end = RowStarts[row + 1];
    if (begin >= end)
        return false;

    for (uint batch = begin; batch < end; batch += WaveGetLaneCount())
    {
        const uint myColumn = BlockColumns[min(batch + WaveGetLaneIndex(), end - 1)];
        const uint count = min(end - batch, WaveGetLaneCount());
        for (uint i = 0; i < count; ++i)
        {
            const uint column = WaveReadLaneAt(myColumn, i);
            const uint denseOffset = column * kSide * DensePitch + strip * kWidth * 2;
            SparseBlock a = SparseBlock::Load(Blocks, (batch + i) * kBlockBytes, kSide * 2, MatrixLayout::RowMajor);
            DenseBlock b = DenseBlock::Load(Dense, denseOffset, DensePitch, MatrixLayout::RowMajor);
            if (batch + i == begin)
                sum = Multiply<ComponentType::F32>(a, b);
            else
                sum.MultiplyAccumulate(a, b);
        }
    }
    return true;
}

// hlsl-linalg: let rows
// hlsl-linalg: let depth
// hlsl-linalg: let blocks
// hlsl-linalg: let width = StripCount * kWidth
// hlsl-linalg: in RowStarts: u32[rows + 1] = arange(rows + 1) ** 2 * blocks // rows ** 2
// hlsl-linalg: in BlockColumns: u32[blocks] from 0 to depth - 1
// hlsl-linalg: in Blocks: f16[blocks, kSide, kSide]
// hlsl-linalg: in Dense: f16[depth * kSide, width] strides DensePitch // 2, 1
// hlsl-linalg: inout Output: f32[rows * kSide, width] from 0 to 0 strides OutputPitch // 4, 1
// hlsl-linalg: assume DensePitch % 128 == 0 and DensePitch >= 2 * width and OutputPitch % 128 == 0 and OutputPitch >= 4 * width
// hlsl-linalg: groups rows
// hlsl-linalg: let owns = RowStarts[:-1, None] <= arange(blocks) < RowStarts[1:, None]
// hlsl-linalg: let products = Blocks @ reshape(Dense, (depth, kSide, width))[BlockColumns]
// hlsl-linalg: expect Output == reshape(einsum("rb,bij->rij", owns, products), (rows * kSide, width))
[WaveSize(16, 64)]
[numthreads(128, 1, 1)]
void main(uint3 group : SV_GroupID)
{
    for (uint strip = GetGroupWaveIndex(); strip < StripCount; strip += GetGroupWaveCount())
    {
        Sum sum;
        if (!SumRow(group.x, strip, sum))
            continue;
        sum.Store(Output, group.x * kSide * OutputPitch + strip * kWidth * 4, OutputPitch, MatrixLayout::RowMajor);
    }
}
