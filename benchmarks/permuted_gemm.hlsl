// flags: -T cs_6_10 -enable-16bit-types
// A GEMM with a bias and an optional activation, to be compiled once for each tile shape and group size.
#include "kernels/profiled/include/activations.hlsli"
#include "kernels/profiled/include/common.hlsli"
#include "kernels/profiled/include/tile_traits.hlsli"

using namespace dx::linalg;

using TileA = tile::HalfA<TILE_M, TILE_K>;
using TileB = tile::HalfB<TILE_K, TILE_N>;
using TileC = tile::FloatAcc<TILE_M, TILE_N>;

cbuffer Problem : register(b0)
{
    uint rowCount;
    uint stepCount;
    uint linesB;
    uint linesC;
    float alpha;
};

ByteAddressBuffer bufferA : register(t0);
ByteAddressBuffer bufferB : register(t1);
Buffer<float> biases : register(t2);
RWByteAddressBuffer bufferC : register(u0);

void Finish(inout TileC sum, uint column)
{
    for (uint i = 0; i < sum.Length(); ++i)
    {
        float value = sum.Get(i) * alpha + biases[column + sum.GetCoordinate(i).y];
#if RELU
        value = act::Relu(value);
#endif
        sum.Set(i, value);
    }
}

[WaveSize(32)]
[numthreads(32 * WAVES, 1, 1)]
void main(uint3 group : SV_GroupID)
{
    const uint row = (group.y * WAVES + GetGroupWaveIndex()) * TILE_M;
    const uint column = group.x * TILE_N;
    if (row >= rowCount)
        return;

    const uint pitchA = stepCount * TILE_K * 2;
    const uint pitchB = linesB * 128;
    const uint pitchC = linesC * 128;

    TileC sum = TileC::Splat(0.0f);
    for (uint step = 0; step < stepCount; ++step)
    {
        TileA a = TileA::Load(bufferA, row * pitchA + step * TILE_K * 2, pitchA, MatrixLayout::RowMajor);
        TileB b = TileB::Load(bufferB, column * pitchB + step * TILE_K * 2, pitchB, MatrixLayout::ColMajor);
        sum.MultiplyAccumulate(a, b);
    }

    Finish(sum, column);
    sum.Store(bufferC, row * pitchC + column * 4, pitchC, MatrixLayout::RowMajor);
}
