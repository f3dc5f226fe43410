// flags: -T cs_6_10 -enable-16bit-types -O3
// Y = X * W^T with 4-bit weights, which are expanded to half in a two-stage groupshared pipeline. Every run of 64
// weights has its own scale and minimum. M, N and K are multiples of 64; Y is float, stored as 16x16 tiles.
#include <dx/linalg.h>
using namespace dx::linalg;

#ifndef BM
#define BM 64
#endif
#define BN 64
#define BK 64
#define WARPS_M 2
#define WARPS_N 2
#define FRAGS_M (BM / WARPS_M / 16)
#define FRAGS_N (BN / WARPS_N / 16)
#define LDS_PITCH (BK + 8)
#define STAGE_SIZE (BN * LDS_PITCH)

struct block_q4 {
    half d;
    half m;
    uint qs[8];
};

cbuffer args : register(b0) { uint M; uint N; uint K; }
ByteAddressBuffer src_x : register(t0);
StructuredBuffer<block_q4> src_w : register(t1);
RWByteAddressBuffer dst : register(u0);

using frag_a = Matrix<ComponentType::F16, 16, BK, MatrixUse::A, MatrixScope::Wave>;
using frag_b = Matrix<ComponentType::F16, BK, 16, MatrixUse::B, MatrixScope::Wave>;
using frag_c = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;

groupshared half buf_w[2 * STAGE_SIZE];

void dequantize(uint stage, uint n0, uint kb, uint tid) {
    const uint row = tid >> 1;
    const uint part = tid & 1;
    const uint ib = (n0 + row) * (K / BK) + kb;
    const half d = src_w[ib].d;
    const half m = src_w[ib].m;
    [unroll] for (uint w = 0; w < 4; w++) {
        const uint bits = src_w[ib].qs[part * 4 + w];
        [unroll] for (uint j = 0; j < 8; j++) {
            buf_w[stage * STAGE_SIZE + row * LDS_PITCH + part * 32 + w * 8 + j] =
                half((bits >> (4 * j)) & 0xF) * d + m;
        }
    }
}

[WaveSize(32)]
[numthreads(32 * WARPS_M * WARPS_N, 1, 1)]
void main(uint3 wg : SV_GroupID, uint tid : SV_GroupIndex) {
    const uint warp = GetGroupWaveIndex();
    const uint row0 = wg.y * BM + (warp / WARPS_N) * FRAGS_M * 16;
    const uint col0 = (warp % WARPS_N) * FRAGS_N * 16;
    const uint blocks = K / BK;

    frag_c sums[FRAGS_M][FRAGS_N];
    [unroll] for (uint f = 0; f < FRAGS_M * FRAGS_N; f++) {
        sums[f / FRAGS_N][f % FRAGS_N] = frag_c::Splat(0.0f);
    }

    dequantize(0, wg.x * BN, 0, tid);
    GroupMemoryBarrierWithGroupSync();

    uint cur = 0;
    [loop] for (uint kb = 0; kb < blocks; kb++) {
        if (kb + 1 < blocks) {
            dequantize(1 - cur, wg.x * BN, kb + 1, tid);
        }

        frag_b cache_b[FRAGS_N];
        [unroll] for (uint c = 0; c < FRAGS_N; c++) {
            cache_b[c] = frag_b::Load(buf_w, cur * STAGE_SIZE + (col0 + c * 16) * LDS_PITCH, LDS_PITCH,
                                      MatrixLayout::ColMajor);
        }
        [unroll] for (uint r = 0; r < FRAGS_M; r++) {
            frag_a a = frag_a::Load(src_x, ((row0 + r * 16) * K + kb * BK) * 2, K * 2, MatrixLayout::RowMajor);
            [unroll] for (uint c = 0; c < FRAGS_N; c++) {
                sums[r][c].MultiplyAccumulate(a, cache_b[c]);
            }
        }

        GroupMemoryBarrierWithGroupSync();
        cur = 1 - cur;
    }

    [unroll] for (uint r = 0; r < FRAGS_M; r++) {
        [unroll] for (uint c = 0; c < FRAGS_N; c++) {
            const uint tile = (row0 / 16 + r) * (N / 16) + (wg.x * BN + col0) / 16 + c;
            sums[r][c].Store(dst, tile * 1024, 64, MatrixLayout::RowMajor);
        }
    }
}
