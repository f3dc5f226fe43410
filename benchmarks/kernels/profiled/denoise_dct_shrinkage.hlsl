// flags: -T cs_6_10
// Luma denoiser: a 2-D DCT of overlapping 32x32 patches, Wiener shrinkage, the inverse DCT, and a windowed
// overlap-add in fixed point. One patch per thread group.
#include <dx/linalg.h>
using namespace dx::linalg;

#define PATCH 32
#define HOP   16

static const MatrixScopeEnum Scope = MatrixScope::ThreadGroup;
using Lhs    = Matrix<ComponentType::F32, PATCH, PATCH, MatrixUse::A, Scope>;
using Rhs    = Matrix<ComponentType::F32, PATCH, PATCH, MatrixUse::B, Scope>;
using Coeffs = Matrix<ComponentType::F32, PATCH, PATCH, MatrixUse::Accumulator, Scope>;

Texture2D<float3>  gNoisy     : register(t0);
Texture2D<float>   gVariance  : register(t1);
ByteAddressBuffer  gBasis     : register(t2);
SamplerState       gMirror    : register(s0);
RWTexture2D<int>   gLumaAccum : register(u0);

cbuffer PerFrame : register(b0)
{
    float2 gInvSize;
    float  gStrength;
    float  gFixedPointScale;
};

groupshared float gsPatch[PATCH * PATCH];

// C X C^T going forward, C^T X C going back.
template<bool Inverse>
Coeffs transform(Rhs x)
{
    Lhs basis = Lhs::Load(gBasis, 0, PATCH * 4, Inverse ? MatrixLayout::ColMajor : MatrixLayout::RowMajor);
    Coeffs columns = Multiply(basis, x);
    return Multiply(columns.Cast<ComponentType::F32, MatrixUse::A>(),
                    basis.Cast<ComponentType::F32, MatrixUse::B, true>());
}

float hann(uint2 p)
{
    float2 s = sin(3.14159265f * (p + 0.5f) / PATCH);
    return s.x * s.x * s.y * s.y;
}

[numthreads(16, 16, 1)]
void main(uint3 groupId : SV_GroupID, uint3 threadId : SV_GroupThreadID)
{
    const int2 corner = int2(groupId.xy) * HOP - HOP;
    const float noise = gStrength * gVariance.SampleLevel(gMirror, (corner + HOP) * gInvSize, 0);

    for (uint y = threadId.y; y < PATCH; y += 16)
    for (uint x = threadId.x; x < PATCH; x += 16)
    {
        float3 rgb = gNoisy.SampleLevel(gMirror, (corner + float2(x, y) + 0.5f) * gInvSize, 0);
        gsPatch[y * PATCH + x] = dot(rgb, float3(0.2126f, 0.7152f, 0.0722f));
    }
    GroupMemoryBarrierWithGroupSync();

    [branch]
    if (noise > 1e-7f)
    {
        Coeffs c = transform<false>(Rhs::Load(gsPatch, 0, PATCH, MatrixLayout::RowMajor));
        for (uint i = 0; i < c.Length(); i++)
        {
            if (all(c.GetCoordinate(i) == 0)) continue;
            float v = c.Get(i);
            c.Set(i, v * v * v / (v * v + noise));
        }
        Coeffs clean = transform<true>(c.Cast<ComponentType::F32, MatrixUse::B>());
        GroupMemoryBarrierWithGroupSync();
        clean.Store(gsPatch, 0, PATCH, MatrixLayout::RowMajor);
        GroupMemoryBarrierWithGroupSync();
    }

    [unroll]
    for (uint quadrant = 0; quadrant < 4; quadrant++)
    {
        uint2 p = threadId.xy + 16 * uint2(quadrant & 1, quadrant >> 1);
        int2 pixel = corner + int2(p);
        if (all(pixel >= 0))
            InterlockedAdd(gLumaAccum[pixel], int(round(gsPatch[p.y * PATCH + p.x] * hann(p) * gFixedPointScale)));
    }
}
