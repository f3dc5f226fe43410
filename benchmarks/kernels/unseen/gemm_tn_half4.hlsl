// flags: -T cs_6_10 -enable-16bit-types
/*
 * Weight gradient dW += X^T * dY, a TN GEMM whose long dimension is the batch. X is (batch x in), dY is
 * (batch x out), both half, with in and out multiples of 64. Group z takes one slice of the batch and adds its
 * 64 x 64 block to dW atomically. Groupshared memory is declared as half4 to get wide stores.
 */
#include <dx/linalg.h>
using namespace dx::linalg;

#define TILE   64
#define DEPTH  32
#define LDS_LD 16       /* halves per row of a panel */
#define PANEL  (DEPTH * LDS_LD)

struct Push { uint batch, inDim, outDim, rowsPerSlice; float lossScaleInv; };
ConstantBuffer<Push> pc : register(b0);

StructuredBuffer<half4> X  : register(t0);
StructuredBuffer<half4> dY : register(t1);
RWByteAddressBuffer     dW : register(u0);

groupshared half4 ldsX[TILE * DEPTH / 4];
groupshared half4 ldsY[TILE * DEPTH / 4];

using MA = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave>;
using MB = Matrix<ComponentType::F16, 16, 16, MatrixUse::B, MatrixScope::Wave>;
using MC = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;

[WaveSize(32)]
[numthreads(16, 8, 1)]
void main(uint3 gid : SV_GroupID, uint3 tid : SV_GroupThreadID)
{
    int w = GetGroupWaveIndex();
    int wi = (w >> 1) << 1, wj = (w & 1) << 1;     /* first of this wave's 2 x 2 panels */
    int i, j;

    MC c[2][2];
    [unroll] for (i = 0; i < 2; ++i)
        [unroll] for (j = 0; j < 2; ++j)
            c[i][j] = MC::Splat(0.f);

    uint begin = gid.z * pc.rowsPerSlice;
    uint end = min(begin + pc.rowsPerSlice, pc.batch);
    if (begin >= end)
        return;

    for (uint row0 = begin; row0 < end; row0 += DEPTH) {
        [unroll] for (i = 0; i < DEPTH; i += 8) {
            uint r = i + tid.y;
            uint dst = ((tid.x >> 2) * PANEL + r * LDS_LD) / 4 + (tid.x & 3);
            if (row0 + r < end) {
                ldsX[dst] = X[((row0 + r) * pc.inDim + gid.y * TILE) / 4 + tid.x];
                ldsY[dst] = dY[((row0 + r) * pc.outDim + gid.x * TILE) / 4 + tid.x];
            } else {
                ldsX[dst] = ldsY[dst] = (half4)0;
            }
        }
        GroupMemoryBarrierWithGroupSync();

        [unroll] for (int k = 0; k < DEPTH; k += 16) {
            MA a[2];
            MB b[2];
            [unroll] for (i = 0; i < 2; ++i) {
                a[i] = MA::Load(ldsX, (wi + i) * PANEL + k * LDS_LD, LDS_LD, MatrixLayout::ColMajor);
                b[i] = MB::Load(ldsY, (wj + i) * PANEL + k * LDS_LD, LDS_LD, MatrixLayout::RowMajor);
            }
            [unroll] for (i = 0; i < 2; ++i)
                [unroll] for (j = 0; j < 2; ++j)
                    c[i][j].MultiplyAccumulate(a[i], b[j]);
        }
        GroupMemoryBarrierWithGroupSync();
    }

    /* dW is kept as contiguous 16 x 16 tiles, which is how the optimiser reads it. */
    uint tilesPerRow = pc.outDim >> 4;
    [unroll] for (i = 0; i < 2; ++i) {
        [unroll] for (j = 0; j < 2; ++j) {
            for (uint e = 0; e < c[i][j].Length(); ++e)
                c[i][j].Set(e, c[i][j].Get(e) * pc.lossScaleInv);

            uint tile = (gid.y * 4 + wi + i) * tilesPerRow + gid.x * 4 + wj + j;
            c[i][j].InterlockedAccumulate(dW, tile << 10, 64, MatrixLayout::RowMajor);
        }
    }
}
