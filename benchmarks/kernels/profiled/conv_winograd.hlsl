// flags: -T cs_6_10 -enable-16bit-types
/* Winograd F(2x2, 3x3) convolution. A group makes 4x4 output tiles for 16 filters; each of its 8 waves owns two of
 * the 16 Winograd points. Filters arrive transformed, as [filter block][channel block][point][16][16] halves. */
#define FUSE_RELU 1
#include <dx/linalg.h>

#define TILES       16
#define CH          16
#define POINTS      16
#define PLANE       (TILES * CH)
#define PLANE_BYTES (PLANE * 2)
#define PER_WAVE    2

#define LA(x)            dx::linalg::x
#define FRAG(type, use)  LA(Matrix)<LA(ComponentType)::type, 16, 16, LA(MatrixUse)::use, LA(MatrixScope)::Wave>
#define ROWS             LA(MatrixLayout)::RowMajor
#define SYNC()           GroupMemoryBarrierWithGroupSync()
#define FOR(i, n)        [unroll] for (uint i = 0; i < (n); i++)
#define REP4(X)          X(0) X(1) X(2) X(3)

#if FUSE_RELU
#  define ACT(v) max(v, 0.0)
#else
#  define ACT(v) (v)
#endif

typedef FRAG(F16, A)           frag_in_t;
typedef FRAG(F16, B)           frag_wt_t;
typedef FRAG(F32, Accumulator) frag_acc_t;

Texture2DArray<float>   g_src     : register(t0);
ByteAddressBuffer       g_filters : register(t1);
Buffer<float>           g_bias    : register(t2);
RWTexture2DArray<float> g_dst     : register(u0);
cbuffer cb0 : register(b0) { uint g_channel_blocks; };

groupshared half  s_in [POINTS * PLANE];
groupshared float s_out[POINTS * PLANE];

#define BT_COL(c) \
    t[0][c] = d[0][c] - d[2][c]; t[1][c] = d[1][c] + d[2][c]; \
    t[2][c] = d[2][c] - d[1][c]; t[3][c] = d[1][c] - d[3][c];
#define BT_ROW(r) \
    s_in[(4 * r + 0) * PLANE + slot] = (half)(t[r][0] - t[r][2]); \
    s_in[(4 * r + 1) * PLANE + slot] = (half)(t[r][1] + t[r][2]); \
    s_in[(4 * r + 2) * PLANE + slot] = (half)(t[r][2] - t[r][1]); \
    s_in[(4 * r + 3) * PLANE + slot] = (half)(t[r][1] - t[r][3]);
#define M(r, c) s_out[(4 * (r) + (c)) * PLANE + slot]
#define AT_COL(c) \
    u[0][c] = M(0, c) + M(1, c) + M(2, c); \
    u[1][c] = M(1, c) - M(2, c) - M(3, c);
#define POINT_MMA(n) do { \
        uint pt = wave * PER_WAVE + n; \
        frag_in_t a = frag_in_t::Load(s_in, pt * PLANE, CH, ROWS); \
        frag_wt_t b = frag_wt_t::Load(g_filters, (block * POINTS + pt) * PLANE_BYTES, CH * 2, ROWS); \
        acc##n.MultiplyAccumulate(a, b); \
    } while (0)
#define POINT_SPILL(n) acc##n.Store(s_out, (wave * PER_WAVE + n) * PLANE, CH, ROWS)

[WaveSize(32)]
[numthreads(CH, TILES, 1)]
void main(uint3 gid : SV_GroupID, uint3 tid : SV_GroupThreadID)
{
    uint wave   = GetGroupWaveIndex();
    uint slot   = tid.y * CH + tid.x;
    int2 origin = (gid.xy * 4 + uint2(tid.y & 3, tid.y >> 2)) * 2;

    frag_acc_t acc0 = frag_acc_t::Splat(0.0f);
    frag_acc_t acc1 = acc0;

    for (uint cb = 0; cb < g_channel_blocks; cb++) {
        float d[4][4], t[4][4];
        FOR(y, 4) FOR(x, 4)
            d[y][x] = g_src.Load(int4(origin + int2(x, y) - 1, cb * CH + tid.x, 0));
        REP4(BT_COL)
        REP4(BT_ROW)
        SYNC();

        uint block = gid.z * g_channel_blocks + cb;
        POINT_MMA(0);
        POINT_MMA(1);
        SYNC();
    }

    POINT_SPILL(0);
    POINT_SPILL(1);
    SYNC();

    float u[2][4];
    REP4(AT_COL)
    uint  filter = gid.z * CH + tid.x;
    float bias   = g_bias[filter];
    FOR(r, 2) {
        g_dst[uint3(origin + int2(0, r), filter)] = ACT(u[r][0] + u[r][1] + u[r][2] + bias);
        g_dst[uint3(origin + int2(1, r), filter)] = ACT(u[r][1] - u[r][2] - u[r][3] + bias);
    }
}
