// flags: -T cs_6_10 -enable-16bit-types
// dst = W * x for prompt processing, with W in 4-bit blocks of 32 weights (a half scale, a half minimum and
// 16 bytes of nibbles) and x in float. Weights are expanded to half on their way into groupshared memory.
#include <dx/linalg.h>

#ifndef BM
#define BM 64
#endif
#ifndef BN
#define BN 64
#endif
#ifndef HAS_MIN
#define HAS_MIN 1
#endif

#define QK          32
#define BLOCK_BYTES 20
#define WARP        32
#define WM          32
#define WN          32
#define TM          16
#define TN          16
#define NUM_WARPS   ((BM / WM) * (BN / WN))
#define WG_SIZE     (NUM_WARPS * WARP)
#define SH_STRIDE   (QK + 8)

#if WG_SIZE != 2 * BM
#error "two threads expand each row of W"
#endif

#define COOPMAT(ty, r, c, use) \
    dx::linalg::Matrix<dx::linalg::ComponentType::ty, r, c, dx::linalg::MatrixUse::use, dx::linalg::MatrixScope::Wave>
#define MAT_A     COOPMAT(F16, TM, QK, A)
#define MAT_B     COOPMAT(F16, QK, TN, B)
#define MAT_C     COOPMAT(F32, TM, TN, Accumulator)
#define ROW_MAJOR dx::linalg::MatrixLayout::RowMajor
#define COL_MAJOR dx::linalg::MatrixLayout::ColMajor

#define UNROLL_FOR(i, n) [unroll] for (uint i = 0; i < (n); i++)
#define FOR_TILES(X)     X(0, 0) X(0, 1) X(1, 0) X(1, 1)
#define SUM(r, c)        sum_##r##_##c

#if HAS_MIN
#define DEQUANT(q, dm) (half(q) * (dm).x + (dm).y)
#else
#define DEQUANT(q, dm) ((half(q) - 8.0h) * (dm).x)
#endif

cbuffer push : register(b0) {
    uint ne_m, ne_n, ne_k;
    uint stride_x, stride_d;
    uint batch_stride_x, batch_stride_d;
};

ByteAddressBuffer         data_w : register(t0);
StructuredBuffer<float>   data_x : register(t1);
RWStructuredBuffer<float> data_d : register(u0);

groupshared half  buf_w[BM * SH_STRIDE];
groupshared half  buf_x[BN * SH_STRIDE];
groupshared float stage[NUM_WARPS * TM * TN];

[WaveSize(WARP)]
[numthreads(WG_SIZE, 1, 1)]
void main(uint3 wg : SV_GroupID, uint3 lid : SV_GroupThreadID) {
    const uint warp_i = GetGroupWaveIndex();
    const uint lane   = WaveGetLaneIndex();
    const uint warp_r = warp_i % (BM / WM);
    const uint warp_c = warp_i / (BM / WM);
    const uint blocks_per_row = ne_k / QK;

#define DECLARE(r, c) MAT_C SUM(r, c) = MAT_C::Splat(0.0f);
    FOR_TILES(DECLARE)
#undef DECLARE

    for (uint ib = 0; ib < blocks_per_row; ib++) {
        const uint  row  = lid.x >> 1;
        const uint  part = lid.x & 1;
        const uint  addr = (min(wg.x * BM + row, ne_m - 1) * blocks_per_row + ib) * BLOCK_BYTES;
        const half2 dm   = data_w.Load<half2>(addr);
        const uint2 qs   = data_w.Load2(addr + 4 + part * 8);

        UNROLL_FOR(j, 8) {
            const uint q = (qs[j / 4] >> (8 * (j % 4))) & 0xFF;
            buf_w[row * SH_STRIDE + part * 8 + j]      = DEQUANT(q & 0xF, dm);
            buf_w[row * SH_STRIDE + part * 8 + j + 16] = DEQUANT(q >> 4, dm);
        }

        UNROLL_FOR(l, BN / NUM_WARPS) {
            const uint col = l * NUM_WARPS + warp_i;
            const uint n   = wg.y * BN + col;
            const uint src = wg.z * batch_stride_x + n * stride_x + ib * QK + lane;
            buf_x[col * SH_STRIDE + lane] = n < ne_n ? half(data_x[src]) : 0.0h;
        }

        GroupMemoryBarrierWithGroupSync();

#define LOAD_W(r) MAT_A w##r = MAT_A::Load(buf_w, (warp_r * WM + r * TM) * SH_STRIDE, SH_STRIDE, ROW_MAJOR)
#define LOAD_X(c) MAT_B x##c = MAT_B::Load(buf_x, (warp_c * WN + c * TN) * SH_STRIDE, SH_STRIDE, COL_MAJOR)
#define MMA(r, c) SUM(r, c).MultiplyAccumulate(w##r, x##c);
        LOAD_W(0); LOAD_W(1);
        LOAD_X(0); LOAD_X(1);
        FOR_TILES(MMA)

        GroupMemoryBarrierWithGroupSync();
    }

    // dst has no padding, so each tile goes through the warp's own staging slot and is written with bounds checks.
#define WRITE_BACK(r, c)                                                                    \
    SUM(r, c).Store(stage, warp_i * TM * TN, TM, COL_MAJOR);                                \
    GroupMemoryBarrierWithGroupSync();                                                      \
    UNROLL_FOR(e##r##c, TM * TN / WARP) {                                                   \
        const uint idx = e##r##c * WARP + lane;                                             \
        const uint dr  = wg.x * BM + warp_r * WM + r * TM + idx % TM;                       \
        const uint dc  = wg.y * BN + warp_c * WN + c * TN + idx / TM;                       \
        if (dr < ne_m && dc < ne_n) {                                                       \
            data_d[wg.z * batch_stride_d + dc * stride_d + dr] = stage[warp_i * TM * TN + idx]; \
        }                                                                                   \
    }                                                                                       \
    GroupMemoryBarrierWithGroupSync();

    FOR_TILES(WRITE_BACK)
}
