// flags: -T vs_6_10 -enable-16bit-types
// Skinning with learned muscle correctives. Each vertex runs the small network of its body region on the pose code
// and its own embedding, and adds the predicted offsets to its position and normal before linear blend skinning.
#include <dx/linalg.h>

#define POSE_DIM      24
#define EMBED_DIM     8
#define HIDDEN_DIM    16
#define OUTPUT_DIM    8
#define REGION_STRIDE 1536 // 1024 + 256 of weights, 48 of bias, padding

typedef dx::linalg::ComponentType CT;
typedef dx::linalg::MatrixLayout  ML;
typedef dx::linalg::Matrix<CT::F16, HIDDEN_DIM, POSE_DIM + EMBED_DIM, dx::linalg::MatrixUse::A,
                           dx::linalg::MatrixScope::Thread> HiddenLayer;
typedef dx::linalg::Matrix<CT::F16, OUTPUT_DIM, HIDDEN_DIM, dx::linalg::MatrixUse::A,
                           dx::linalg::MatrixScope::Thread> OutputLayer;

struct VSInput
{
    float3 Position   : POSITION;
    float3 Normal     : NORMAL;
    float2 TexCoord   : TEXCOORD0;
    uint4  Joints     : BLENDINDICES;
    float4 Weights    : BLENDWEIGHT;
    uint   Region     : REGION;
    uint   VertexId   : SV_VertexID;
    uint   InstanceId : SV_InstanceID;
};

struct VSOutput
{
    float4 Position : SV_Position;
    float3 Normal   : NORMAL;
    float2 TexCoord : TEXCOORD0;
    float  Tension  : TEXCOORD1;
};

cbuffer Character : register(b0)
{
    row_major float4x4 ViewProjection;
    uint  JointCount;
    float CorrectiveStrength;
};

StructuredBuffer<float3x4> Palette    : register(t0);
ByteAddressBuffer          PoseCodes  : register(t1);
ByteAddressBuffer          Embeddings : register(t2); // FP8
ByteAddressBuffer          Regions    : register(t3);

void Corrective(VSInput In, out float3 DeltaP, out float3 DeltaN, out float Tension)
{
    vector<half, POSE_DIM>  Pose  = PoseCodes.Load< vector<half, POSE_DIM> >(In.InstanceId * POSE_DIM * 2);
    vector<half, EMBED_DIM> Embed = dx::linalg::Convert<CT::F16, CT::F8_E5M2>(Embeddings.Load2(In.VertexId * 8)).Data;

    vector<half, POSE_DIM + EMBED_DIM> X;
    [unroll] for (int i = 0; i < POSE_DIM; ++i)  X[i] = Pose[i];
    [unroll] for (int j = 0; j < EMBED_DIM; ++j) X[POSE_DIM + j] = Embed[j];

    uint Cursor = In.Region * REGION_STRIDE;
    HiddenLayer W0 = HiddenLayer::Load<ML::RowMajor>(Regions, Cursor, (POSE_DIM + EMBED_DIM) * 2);
    Cursor += HIDDEN_DIM * (POSE_DIM + EMBED_DIM) * 2;
    OutputLayer W1 = OutputLayer::Load<ML::ColMajor>(Regions, Cursor, OUTPUT_DIM * 2);
    Cursor += OUTPUT_DIM * HIDDEN_DIM * 2;
    dx::linalg::VectorRef<CT::F16, HIDDEN_DIM> B0 = { Regions, Cursor };
    dx::linalg::VectorRef<CT::F16, OUTPUT_DIM> B1 = { Regions, Cursor + HIDDEN_DIM * 2 };

    vector<half, HIDDEN_DIM> H = dx::linalg::MultiplyAdd<half>(W0, X, B0);
    H = select(H > 0, H, exp(H) - 1.0h);
    vector<float, OUTPUT_DIM> Y = dx::linalg::MultiplyAdd<float>(W1, H, B1) * CorrectiveStrength;

    DeltaP  = float3(Y[0], Y[1], Y[2]);
    DeltaN  = float3(Y[3], Y[4], Y[5]);
    Tension = saturate(Y[6]);
}

VSOutput main(VSInput In)
{
    VSOutput Out = (VSOutput)0;
    float3 DeltaP = 0, DeltaN = 0;
    if (In.Region != 0xFFFF && CorrectiveStrength > 0)
        Corrective(In, DeltaP, DeltaN, Out.Tension);

    float3x4 Skin = 0;
    [unroll] for (int k = 0; k < 4; ++k)
        Skin += Palette[In.InstanceId * JointCount + In.Joints[k]] * In.Weights[k];

    Out.Position = mul(float4(mul(Skin, float4(In.Position + DeltaP, 1)), 1), ViewProjection);
    Out.Normal   = normalize(mul((float3x3)Skin, In.Normal + DeltaN));
    Out.TexCoord = In.TexCoord;
    return Out;
}
