// flags: -T ps_6_10 -enable-16bit-types
// Forward shading with a neural material. A latent texture gives two learned shading frames; a per-material decoder
// then evaluates the BRDF once for each light of the pixel's cluster.
#include <dx/linalg.h>
using namespace dx::linalg;

struct Light { float3 position; float radius; float3 colour; float pad; };
struct Material { uint latentTexture; uint frameWeights; uint layerWeights[3]; uint layerBias[3]; float alphaCutoff; };

struct Interpolants {
  float4 clipPos : SV_Position;
  float3 worldPos : POSITION;
  float3 normal : NORMAL;
  float4 tangent : TANGENT;
  float2 uv : TEXCOORD0;
  nointerpolation uint material : MATERIAL;
};

cbuffer View : register(b0) { float3 eye; uint clustersPerRow; float3 ambient; };
StructuredBuffer<Material> materials : register(t0);
StructuredBuffer<Light> lights : register(t1);
Buffer<uint2> clusterRanges : register(t2);
ByteAddressBuffer decoderData : register(t3);
Texture2DArray<half4> latents[] : register(t0, space1);
SamplerState aniso : register(s0);

template <int Rows, int Cols>
using Weights = Matrix<ComponentType::F16, Rows, Cols, MatrixUse::A, MatrixScope::Thread>;

class Decoder {
  Weights<32, 20> input;
  Weights<32, 32> hidden;
  Weights<3, 32> output;
  uint3 bias;

  static Decoder Open(Material m) {
    Decoder d;
    d.input = Weights<32, 20>::Load<MatrixLayout::MulOptimal>(decoderData, m.layerWeights[0], 0);
    d.hidden = Weights<32, 32>::Load<MatrixLayout::MulOptimal>(decoderData, m.layerWeights[1], 0);
    d.output = Weights<3, 32>::Load<MatrixLayout::MulOptimal>(decoderData, m.layerWeights[2], 0);
    d.bias = uint3(m.layerBias[0], m.layerBias[1], m.layerBias[2]);
    return d;
  }

  float3 Evaluate(vector<half, 20> x) {
    VectorRef<ComponentType::F16, 32> b0 = {decoderData, bias.x}, b1 = {decoderData, bias.y};
    VectorRef<ComponentType::F16, 3> b2 = {decoderData, bias.z};
    vector<half, 32> h = max(MultiplyAdd<half>(input, x, b0), 0.0h);
    h = max(MultiplyAdd<half>(hidden, h, b1), 0.0h);
    return exp(MultiplyAdd<float>(output, h, b2) - 3.0);
  }
};

half3x3 MakeFrame(half3 n, half3 t) {
  n = normalize(n + half3(0, 0, 1));
  t = normalize(t + half3(1, 0, 0));
  return half3x3(t, cross(n, t), n);
}

float4 main(Interpolants v, bool front : SV_IsFrontFace) : SV_Target {
  Material m = materials[v.material];
  Texture2DArray<half4> tex = latents[NonUniformResourceIndex(m.latentTexture)];
  half4 z0 = tex.Sample(aniso, float3(v.uv, 0));
  half4 z1 = tex.Sample(aniso, float3(v.uv, 1));
  clip(z1.w - m.alphaCutoff);

  vector<half, 8> code = {z0, z1};
  vector<half, 12> f =
      Multiply<half>(Weights<12, 8>::Load<MatrixLayout::RowMajor>(decoderData, m.frameWeights, 16), code);
  half3x3 frameA = MakeFrame(half3(f[0], f[1], f[2]), half3(f[3], f[4], f[5]));
  half3x3 frameB = MakeFrame(half3(f[6], f[7], f[8]), half3(f[9], f[10], f[11]));

  float3 n = normalize(front ? v.normal : -v.normal);
  float3 t = normalize(v.tangent.xyz);
  float3x3 toTangent = float3x3(t, cross(n, t) * v.tangent.w, n);
  half3 wo = (half3)mul(toTangent, normalize(eye - v.worldPos));

  Decoder decoder = Decoder::Open(m);
  uint2 cell = uint2(v.clipPos.xy) / 32;
  uint2 range = clusterRanges[cell.y * clustersPerRow + cell.x];
  float3 colour = ambient * z0.rgb;
  for (uint i = range.x; i < range.y; ++i) {
    float3 l = lights[i].position - v.worldPos;
    float falloff = saturate(1 - length(l) / lights[i].radius);
    half3 wi = (half3)mul(toTangent, normalize(l));
    if (wi.z <= 0 || falloff == 0)
      continue;
    vector<half, 20> x = {z0, z1, mul(frameA, wi), mul(frameA, wo), mul(frameB, wi), mul(frameB, wo)};
    colour += decoder.Evaluate(x) * lights[i].colour * falloff * falloff * wi.z;
  }
  return float4(colour, 1);
}
