// flags: -T ps_6_10 -enable-16bit-types
// A small neural network, evaluated for each pixel: 8 features, 32 hidden units, and a colour.
#include <dx/linalg.h>
using namespace dx::linalg;

ByteAddressBuffer Parameters : register(t0);
Texture2D<half4> Latent : register(t1);
SamplerState Linear : register(s0);

template <int Outputs, int Inputs>
vector<half, Outputs> Layer(uint weightOffset, uint biasOffset, vector<half, Inputs> x) {
  using Weights = Matrix<ComponentType::F16, Outputs, Inputs, MatrixUse::A, MatrixScope::Thread>;
  Weights weights = Weights::template Load<MatrixLayout::RowMajor>(Parameters, weightOffset, Inputs * 2);
  VectorRef<ComponentType::F16, Outputs> bias = {Parameters, biasOffset};
  return MultiplyAdd<half>(weights, x, bias);
}

float4 main(float2 uv : TEXCOORD) : SV_Target {
  vector<half, 8> features = {Latent.Sample(Linear, uv), half2(sin(uv * 6.28f)), half2(cos(uv * 6.28f))};
  vector<half, 32> hidden = max(Layer<32>(0, 768, features), 0);
  return saturate(Layer<4>(512, 832, hidden));
}
