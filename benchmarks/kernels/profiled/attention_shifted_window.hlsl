// flags: -T cs_6_10 -enable-16bit-types
// Shifted-window self-attention for image restoration: one 8x8 window and one head per group, with a learned
// relative position bias. The window wraps around the image's edges.
#include <dx/linalg.h>

using namespace dx;

namespace swin {

template <int Rows, int Cols>
using Lhs =
    linalg::Matrix<linalg::ComponentType::F16, Rows, Cols, linalg::MatrixUse::A, linalg::MatrixScope::Wave>;
template <int Rows, int Cols>
using Rhs =
    linalg::Matrix<linalg::ComponentType::F16, Rows, Cols, linalg::MatrixUse::B, linalg::MatrixScope::Wave>;
template <int Rows, int Cols>
using Sum =
    linalg::Matrix<linalg::ComponentType::F32, Rows, Cols, linalg::MatrixUse::Accumulator, linalg::MatrixScope::Wave>;

template <uint Side, uint Dim> struct Shape {
  static const uint side = Side;
  static const uint dim = Dim;
  static const uint tokens = Side * Side;
  static const uint strip = 16;
  static const uint strips = tokens / strip;

  static uint biasIndex(uint query, uint key) {
    int2 d = int2(query % Side, query / Side) - int2(key % Side, key / Side) + int(Side - 1);
    return d.y * (2 * Side - 1) + d.x;
  }
};

struct Params {
  uint2 size;
  uint2 shift;
  uint heads;
  float scale;
};

} // namespace swin

typedef swin::Shape<8, 32> Win;

ConstantBuffer<swin::Params> params : register(b0);
StructuredBuffer<half> qkv : register(t0);
StructuredBuffer<float> positionBias : register(t1);
RWStructuredBuffer<half> attended : register(u0);

groupshared half ldsQ[Win::tokens * Win::dim];
groupshared half ldsK[Win::tokens * Win::dim];
groupshared half ldsV[Win::tokens * Win::dim];
groupshared half ldsP[Win::tokens * Win::tokens];

uint pixelOf(uint2 window, uint token) {
  uint2 p = (window * Win::side + uint2(token % Win::side, token / Win::side) + params.shift) % params.size;
  return p.y * params.size.x + p.x;
}

template <typename S> void scoreStrip(uint strip, uint head, float scale) {
  swin::Lhs<S::strip, S::dim> q =
      swin::Lhs<S::strip, S::dim>::Load(ldsQ, strip * S::strip * S::dim, S::dim, linalg::MatrixLayout::RowMajor);
  swin::Rhs<S::dim, S::tokens> k =
      swin::Rhs<S::dim, S::tokens>::Load(ldsK, 0, S::dim, linalg::MatrixLayout::ColMajor);
  swin::Sum<S::strip, S::tokens> s = linalg::Multiply<linalg::ComponentType::F32>(q, k);

  const uint table = head * (2 * S::side - 1) * (2 * S::side - 1);
  for (uint e = 0, n = s.Length(); e != n; ++e) {
    uint2 rc = s.GetCoordinate(e);
    uint entry = table + S::biasIndex(strip * S::strip + rc.x, rc.y);
    float score = s.Get(e);
    s.Set(e, score * scale + positionBias[entry]);
  }
  s.template Cast<linalg::ComponentType::F16>().Store(ldsP, strip * S::strip * S::tokens, S::tokens,
                                                  linalg::MatrixLayout::RowMajor);
}

template <uint N> void softmaxRow(uint row) {
  float peak = ldsP[row * N], total = 0;
  for (uint a = 1; a < N; ++a)
    peak = max(peak, ldsP[row * N + a]);
  for (uint b = 0; b < N; ++b)
    total += exp(ldsP[row * N + b] - peak);
  for (uint c = 0; c < N; ++c)
    ldsP[row * N + c] = half(exp(ldsP[row * N + c] - peak) / total);
}

[WaveSize(32, 64)]
[numthreads(128, 1, 1)]
void main(uint3 gid : SV_GroupID, uint tid : SV_GroupIndex) {
  const uint channels = params.heads * Win::dim;
  for (uint i = tid; i < Win::tokens * Win::dim; i += 128) {
    uint src = pixelOf(gid.xy, i / Win::dim) * 3 * channels + gid.z * Win::dim + i % Win::dim;
    ldsQ[i] = qkv[src];
    ldsK[i] = qkv[src + channels];
    ldsV[i] = qkv[src + 2 * channels];
  }
  GroupMemoryBarrierWithGroupSync();

  for (uint s = GetGroupWaveIndex(); s < Win::strips; s += GetGroupWaveCount())
    scoreStrip<Win>(s, gid.z, params.scale);
  GroupMemoryBarrierWithGroupSync();

  if (tid < Win::tokens)
    softmaxRow<Win::tokens>(tid);
  GroupMemoryBarrierWithGroupSync();

  using Probs = swin::Lhs<Win::strip, Win::tokens>;
  using Values = swin::Rhs<Win::tokens, Win::dim>;
  Values v = Values::Load(ldsV, 0, Win::dim, linalg::MatrixLayout::RowMajor);
  for (uint t = GetGroupWaveIndex(); t < Win::strips; t += GetGroupWaveCount()) {
    Probs p = Probs::Load(ldsP, t * Win::strip * Win::tokens, Win::tokens, linalg::MatrixLayout::RowMajor);
    swin::Sum<Win::strip, Win::dim> o = linalg::Multiply<linalg::ComponentType::F32>(p, v);
    for (uint e = 0; e < o.Length(); ++e) {
      uint2 rc = o.GetCoordinate(e);
      attended[pixelOf(gid.xy, t * Win::strip + rc.x) * channels + gid.z * Win::dim + rc.y] = half(o.Get(e));
    }
  }
}
