// flags: -T cs_6_10 -enable-16bit-types
// Shifted-window attention for a super-resolution network: one group handles one head of one 8 x 8 pixel window.
// softmax(Q K^T / sqrt(d) + relative position bias + shift mask) V, with sixteen queries to a wave.
#include <dx/linalg.h>
using namespace dx::linalg;

#define WINDOW 8
#define TOKENS (WINDOW * WINDOW)
#define HEAD_DIM 32

struct AttentionParams
{
    uint2 imageSize; // multiples of WINDOW
    uint  shift;
    uint  headCount;
    float scale;
};

ConstantBuffer<AttentionParams> g_params : register(b0);
StructuredBuffer<half>   g_qkv          : register(t0); // [pixel][3][head][HEAD_DIM]
StructuredBuffer<float>  g_positionBias : register(t1); // [head][15][15]
RWStructuredBuffer<half> g_output       : register(u0); // [pixel][head][HEAD_DIM]

using QueryTile  = Matrix<ComponentType::F16, 16, HEAD_DIM, MatrixUse::A, MatrixScope::Wave>;
using KeyTile    = Matrix<ComponentType::F16, HEAD_DIM, TOKENS, MatrixUse::B, MatrixScope::Wave>;
using ScoreTile  = Matrix<ComponentType::F32, 16, TOKENS, MatrixUse::Accumulator, MatrixScope::Wave>;
using WeightTile = Matrix<ComponentType::F16, 16, TOKENS, MatrixUse::A, MatrixScope::Wave>;
using ValueTile  = Matrix<ComponentType::F16, TOKENS, HEAD_DIM, MatrixUse::B, MatrixScope::Wave>;
using OutputTile = Matrix<ComponentType::F32, 16, HEAD_DIM, MatrixUse::Accumulator, MatrixScope::Wave>;

groupshared half  s_q[TOKENS * HEAD_DIM];
groupshared half  s_k[TOKENS * HEAD_DIM];
groupshared half  s_v[TOKENS * HEAD_DIM];
groupshared half  s_scores[TOKENS * TOKENS];
groupshared float s_invSum[TOKENS];

uint2 TokenCoord(uint token)
{
    return uint2(token % WINDOW, token / WINDOW);
}

uint PixelIndex(uint2 window, uint token)
{
    uint2 p = (window * WINDOW + TokenCoord(token) + g_params.shift) % g_params.imageSize;
    return p.y * g_params.imageSize.x + p.x;
}

// Tokens that wrapped around the image must not attend to those that did not.
uint Region(uint2 window, uint token)
{
    bool2 wrapped = window * WINDOW + TokenCoord(token) + g_params.shift >= g_params.imageSize;
    return (wrapped.x ? 1 : 0) | (wrapped.y ? 2 : 0);
}

void SoftmaxRow(uint row)
{
    float peak = -65504.0;
    for (uint i = 0; i < TOKENS; ++i)
        peak = max(peak, (float)s_scores[row * TOKENS + i]);

    float total = 0;
    for (uint j = 0; j < TOKENS; ++j)
    {
        float e = exp(s_scores[row * TOKENS + j] - peak);
        s_scores[row * TOKENS + j] = (half)e;
        total += e;
    }
    s_invSum[row] = rcp(total);
}

[WaveSize(32)]
[numthreads(128, 1, 1)]
void main(uint3 gid : SV_GroupID, uint gi : SV_GroupIndex)
{
    const uint2 window = gid.xy;
    const uint head = gid.z;
    const uint channels = g_params.headCount * HEAD_DIM;
    const uint firstQuery = GetGroupWaveIndex() * 16;

    for (uint n = gi; n < TOKENS * HEAD_DIM; n += 128)
    {
        uint src = PixelIndex(window, n / HEAD_DIM) * 3 * channels + head * HEAD_DIM + n % HEAD_DIM;
        s_q[n] = g_qkv[src];
        s_k[n] = g_qkv[src + channels];
        s_v[n] = g_qkv[src + 2 * channels];
    }
    GroupMemoryBarrierWithGroupSync();

    QueryTile q = QueryTile::Load(s_q, firstQuery * HEAD_DIM, HEAD_DIM, MatrixLayout::RowMajor);
    KeyTile k = KeyTile::Load(s_k, 0, HEAD_DIM, MatrixLayout::ColMajor);
    ScoreTile scores = Multiply<ComponentType::F32>(q, k);

    for (uint e = 0; e < scores.Length(); ++e)
    {
        uint2 rc = scores.GetCoordinate(e);
        uint query = firstQuery + rc.x;
        uint2 rel = TokenCoord(query) + (WINDOW - 1) - TokenCoord(rc.y);
        float s = scores.Get(e) * g_params.scale + g_positionBias[(head * 15 + rel.y) * 15 + rel.x];
        if (g_params.shift != 0 && Region(window, query) != Region(window, rc.y))
            s = -100.0;
        scores.Set(e, s);
    }
    scores.Cast<ComponentType::F16>().Store(s_scores, firstQuery * TOKENS, TOKENS, MatrixLayout::RowMajor);
    GroupMemoryBarrierWithGroupSync();

    if (gi < TOKENS)
        SoftmaxRow(gi);
    GroupMemoryBarrierWithGroupSync();

    WeightTile p = WeightTile::Load(s_scores, firstQuery * TOKENS, TOKENS, MatrixLayout::RowMajor);
    ValueTile v = ValueTile::Load(s_v, 0, HEAD_DIM, MatrixLayout::RowMajor);
    OutputTile o = Multiply<ComponentType::F32>(p, v);

    for (uint f = 0; f < o.Length(); ++f)
    {
        uint2 rc = o.GetCoordinate(f);
        uint query = firstQuery + rc.x;
        g_output[PixelIndex(window, query) * channels + head * HEAD_DIM + rc.y] = (half)(o.Get(f) * s_invSum[query]);
    }
}
