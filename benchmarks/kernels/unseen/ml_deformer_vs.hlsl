// flags: -T vs_6_10 -enable-16bit-types
// Skinning with learned muscle and cloth corrections. Every vertex owns an 8 x 32 basis that turns the character's
// pose code into a position offset, a normal offset and wrinkle weights; linear blend skinning follows.
#include <dx/linalg.h>

#define POSE_CODE_SIZE   32
#define CORRECTION_SIZE  8
#define BASIS_ROW_BYTES  (POSE_CODE_SIZE * 2)
#define BASIS_BYTES      (CORRECTION_SIZE * BASIS_ROW_BYTES)
#define NO_BASIS         0xFFFF

cbuffer PerView : register(b0)
{
    row_major float4x4 viewProjection;
    float3 cameraPosition;
    float  fadeDistance;
};

cbuffer PerMesh : register(b1)
{
    uint firstBasis;
    uint bonesPerInstance;
};

StructuredBuffer<float3x4> bonePalette : register(t0);
ByteAddressBuffer          poseCodes   : register(t1);
ByteAddressBuffer          vertexBases : register(t2);

struct VSInput
{
    float3 position : POSITION;
    float3 normal   : NORMAL;
    float2 uv       : TEXCOORD0;
    uint4  bones    : BLENDINDICES;
    float4 weights  : BLENDWEIGHT;
    uint   basis    : BASISINDEX;
    uint   instance : SV_InstanceID;
};

struct VSOutput
{
    float4 clip     : SV_Position;
    float3 world    : POSITION;
    float3 normal   : NORMAL;
    float2 uv       : TEXCOORD0;
    float2 wrinkles : TEXCOORD1;
};

vector<float, CORRECTION_SIZE> evaluateCorrection(uint basisIndex, uint instance)
{
    using namespace dx::linalg;
    using Basis = Matrix<ComponentType::F16, CORRECTION_SIZE, POSE_CODE_SIZE, MatrixUse::A, MatrixScope::Thread>;

    vector<half, POSE_CODE_SIZE> code = poseCodes.Load< vector<half, POSE_CODE_SIZE> >(instance * BASIS_ROW_BYTES);
    Basis basis = Basis::Load<MatrixLayout::RowMajor, 256>(vertexBases, (firstBasis + basisIndex) * BASIS_BYTES,
                                                           BASIS_ROW_BYTES);
    return Multiply<float>(basis, code);
}

VSOutput main(VSInput v)
{
    float3x4 skin = (float3x4)0;
    [unroll]
    for (int i = 0; i < 4; i++)
        skin += bonePalette[v.instance * bonesPerInstance + v.bones[i]] * v.weights[i];

    VSOutput o = (VSOutput)0;

    float fade = saturate(2.0 - 2.0 * distance(skin._m03_m13_m23, cameraPosition) / fadeDistance);
    [branch]
    if (v.basis != NO_BASIS && fade > 0.0)
    {
        vector<float, CORRECTION_SIZE> c = evaluateCorrection(v.basis, v.instance) * fade;
        v.position += float3(c[0], c[1], c[2]);
        v.normal += float3(c[3], c[4], c[5]);
        o.wrinkles = saturate(float2(c[6], c[7]));
    }

    o.world = mul(skin, float4(v.position, 1.0));
    o.normal = normalize(mul((float3x3)skin, v.normal));
    o.clip = mul(float4(o.world, 1.0), viewProjection);
    o.uv = v.uv;
    return o;
}
