// flags: -T ps_6_10 -enable-16bit-types
// G-buffer pixel shader for neurally compressed materials. Four latent textures and a positional code feed a small
// FP8 decoder that returns albedo, normal, roughness, metalness, occlusion and opacity.
#include <dx/linalg.h>

using namespace dx::linalg;

struct MaterialRecord
{
    uint   firstLatent;
    uint   weightBuffer;
    uint3  weightOffsets;
    uint3  biasOffsets;
    float2 textureSize;
    float  alphaCutoff;
};

struct Interpolants
{
    float4 position : SV_Position;
    float3 normal   : NORMAL;
    float4 tangent  : TANGENT;
    float2 uv       : TEXCOORD0;
    nointerpolation uint material : MATERIAL;
};

struct GBuffer
{
    float4 albedoOcclusion : SV_Target0;
    float2 normal          : SV_Target1;
    float2 roughMetal      : SV_Target2;
};

StructuredBuffer<MaterialRecord> t_Materials : register(t0);
Texture2D<float4> t_Latents[] : register(t0, space1);
ByteAddressBuffer t_Weights[] : register(t0, space2);
SamplerState s_Wrap : register(s0);

static const int kFeatures = 32;
static const int kHidden = 48;
static const int kChannels = 12;

template <int OUT, int IN>
vector<half, OUT> Fp8Layer(ByteAddressBuffer data, uint weightOffset, uint biasOffset, vector<half, IN> input)
{
    using Weights = Matrix<ComponentType::F8_E4M3FN, OUT, IN, MatrixUse::A, MatrixScope::Thread>;
    Weights weights = Weights::template Load<MatrixLayout::MulOptimal>(data, weightOffset, 0);
    VectorRef<ComponentType::F16, OUT> bias = { data, biasOffset };
    return MultiplyAdd<half>(weights, Convert<ComponentType::F8_E4M3FN, ComponentType::F16>(input), bias);
}

vector<half, kHidden> HardSwish(vector<half, kHidden> x)
{
    const vector<half, kHidden> zero = 0, one = 1;
    return x * clamp(x * (1.0h / 6.0h) + 0.5h, zero, one);
}

vector<half, kFeatures> GatherFeatures(MaterialRecord m, float2 uv)
{
    vector<half, kFeatures> f = 0;

    [unroll]
    for (int level = 0; level < 4; ++level)
    {
        half4 latent = half4(t_Latents[NonUniformResourceIndex(m.firstLatent + level)].Sample(s_Wrap, uv) * 2 - 1);
        float2 phase = frac(uv * m.textureSize / (16u >> level));
        half4 code = half4(abs(frac(phase.xyxy + float4(0, 0, 0.25, 0.25)) * 4 - 2) - 1);

        [unroll]
        for (int c = 0; c < 4; ++c)
        {
            f[level * 4 + c] = latent[c];
            f[16 + level * 4 + c] = code[c];
        }
    }
    return f;
}

float2 OctEncode(float3 n)
{
    n /= dot(abs(n), 1.0);
    float2 folded = (1 - abs(n.yx)) * select(n.xy >= 0, 1.0, -1.0);
    return (n.z >= 0 ? n.xy : folded) * 0.5 + 0.5;
}

GBuffer main(Interpolants i, bool frontFace : SV_IsFrontFace)
{
    MaterialRecord m = t_Materials[i.material];
    ByteAddressBuffer data = t_Weights[NonUniformResourceIndex(m.weightBuffer)];

    vector<half, kFeatures> features = GatherFeatures(m, i.uv);
    vector<half, kHidden> h = HardSwish(Fp8Layer<kHidden>(data, m.weightOffsets.x, m.biasOffsets.x, features));
    h = HardSwish(Fp8Layer<kHidden>(data, m.weightOffsets.y, m.biasOffsets.y, h));
    vector<half, kChannels> texel = Fp8Layer<kChannels>(data, m.weightOffsets.z, m.biasOffsets.z, h);

    if (texel[8] < m.alphaCutoff)
        discard;

    float3 n = normalize(frontFace ? i.normal : -i.normal);
    float3 t = normalize(i.tangent.xyz - n * dot(n, i.tangent.xyz));
    float2 bump = float2(texel[3], texel[4]) * 2 - 1;
    float3 shading = mul(float3(bump, sqrt(saturate(1 - dot(bump, bump)))), float3x3(t, cross(n, t) * i.tangent.w, n));

    GBuffer o;
    o.albedoOcclusion = saturate(float4(texel[0], texel[1], texel[2], texel[7]));
    o.normal = OctEncode(normalize(shading));
    o.roughMetal = saturate(float2(texel[5], texel[6]));
    return o;
}
