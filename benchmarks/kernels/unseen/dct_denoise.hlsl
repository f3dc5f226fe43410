// flags: -T cs_6_10 -enable-16bit-types
// Luma denoiser: every 16 x 16 block is taken to the DCT domain (D X D^T), shrunk with a Wiener gain and brought
// back (D^T Y D). A group covers 64 x 32 pixels; its waves share out the eight blocks, whatever the wave size.
#include <dx/linalg.h>

using namespace dx::linalg;

Texture2D<float>   SourceLuma   : register(t0);
Texture2D<float>   NoiseSigma   : register(t1);
RWTexture2D<float> FilteredLuma : register(u0);
SamplerState       LinearClamp  : register(s0);

cbuffer DenoiseCB : register(b0)
{
    int2   GridOffset;   // changes from pass to pass to hide block edges
    int2   ImageSize;
    float2 InvImageSize;
    float  Strength;
    float  PassWeight;
};

static const float PI = 3.14159265f;
static const uint2 BlocksPerGroup = uint2(4, 2);
static const uint  NumBlocks = 8;

template <MatrixUseEnum Use>
using Block = Matrix<ComponentType::F16, 16, 16, Use, MatrixScope::Wave>;

groupshared half Basis[256];
groupshared half Pixels[NumBlocks * 256];

// Left * X * Right
Block<MatrixUse::Accumulator> Sandwich(Block<MatrixUse::A> Left, Block<MatrixUse::B> X, Block<MatrixUse::B> Right)
{
    Block<MatrixUse::Accumulator> Half = Multiply(Left, X);
    return Multiply(Half.Cast<ComponentType::F16, MatrixUse::A>(), Right);
}

void Shrink(inout Block<MatrixUse::Accumulator> Spectrum, float Sigma)
{
    const uint Count = Spectrum.Length();
    for (uint i = 0; i < Count; i++)
    {
        if (all(Spectrum.GetCoordinate(i) == 0))
            continue; // keep the mean

        const float c = Spectrum.Get(i);
        Spectrum.Set(i, half(c * c * c / (c * c + Sigma * Sigma + 1e-8f)));
    }
}

int2 BlockOrigin(uint2 Group, uint Index)
{
    return int2(Group * BlocksPerGroup + uint2(Index % BlocksPerGroup.x, Index / BlocksPerGroup.x)) * 16 - GridOffset;
}

[WaveSize(32, 64)]
[numthreads(16, 16, 1)]
void main(uint2 Gid : SV_GroupID, uint2 GTid : SV_GroupThreadID, uint GI : SV_GroupIndex)
{
    const float Norm = GTid.y == 0 ? 0.25f : sqrt(0.125f);
    Basis[GI] = half(Norm * cos(PI * (GTid.x + 0.5f) * GTid.y / 16.0f));

    [unroll]
    for (uint In = 0; In < NumBlocks; In++)
    {
        const int2 P = clamp(BlockOrigin(Gid, In) + int2(GTid), 0, ImageSize - 1);
        Pixels[In * 256 + GI] = half(SourceLuma[P]);
    }

    GroupMemoryBarrierWithGroupSync();

    Block<MatrixUse::A> LeftD   = Block<MatrixUse::A>::Load(Basis, 0, 16, MatrixLayout::RowMajor);
    Block<MatrixUse::A> LeftDt  = Block<MatrixUse::A>::Load(Basis, 0, 16, MatrixLayout::ColMajor);
    Block<MatrixUse::B> RightD  = Block<MatrixUse::B>::Load(Basis, 0, 16, MatrixLayout::RowMajor);
    Block<MatrixUse::B> RightDt = Block<MatrixUse::B>::Load(Basis, 0, 16, MatrixLayout::ColMajor);

    for (uint b = GetGroupWaveIndex(); b < NumBlocks; b += GetGroupWaveCount())
    {
        const float2 Centre = (BlockOrigin(Gid, b) + 8) * InvImageSize;
        const float Sigma = Strength * NoiseSigma.SampleLevel(LinearClamp, Centre, 0);
        if (Sigma < 1e-4f)
            continue;

        Block<MatrixUse::B> X = Block<MatrixUse::B>::Load(Pixels, b * 256, 16, MatrixLayout::RowMajor);
        Block<MatrixUse::Accumulator> Spectrum = Sandwich(LeftD, X, RightDt);
        Shrink(Spectrum, Sigma);

        Block<MatrixUse::Accumulator> Clean =
            Sandwich(LeftDt, Spectrum.Cast<ComponentType::F16, MatrixUse::B>(), RightD);
        Clean.Store(Pixels, b * 256, 16, MatrixLayout::RowMajor);
    }

    GroupMemoryBarrierWithGroupSync();

    [unroll]
    for (uint Out = 0; Out < NumBlocks; Out++)
    {
        const int2 P = BlockOrigin(Gid, Out) + int2(GTid);
        if (all(P >= 0) && all(P < ImageSize))
            FilteredLuma[P] += PassWeight * Pixels[Out * 256 + GI];
    }
}
