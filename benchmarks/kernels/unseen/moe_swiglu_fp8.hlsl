// flags: -T cs_6_10 -enable-16bit-types
// One expert's feed-forward block in a mixture of experts: out += gate * (silu(x Wg) .* (x Wu)) Wd, in FP8 with
// per-tensor scales. A group gathers up to 32 tokens routed to the same expert; results go to a sorted buffer.
#include <dx/linalg.h>
using namespace dx::linalg;

namespace cfg {
static const int tokens = 32;
static const int d_model = 512;
static const int d_ff = 1536;
static const int chunk = 128;
static const int threads = 256;
static const uint matrix_bytes = d_model * d_ff;
static const ComponentEnum fp8 = ComponentType::F8_E4M3FN;
}

struct WorkItem { uint expert; uint first; uint count; };  // first is a multiple of cfg::tokens
struct Route { uint token; float gate; };
struct ExpertScales { float gate; float up; float hidden; float down; };

StructuredBuffer<WorkItem> work : register(t0);
StructuredBuffer<Route> routes : register(t1);
StructuredBuffer<ExpertScales> scales : register(t2);
ByteAddressBuffer activations : register(t3);
ByteAddressBuffer weights : register(t4);  // per expert: Wg, Wu, Wd, each with the output feature as its row
RWByteAddressBuffer sorted_out : register(u0);

template <ComponentEnum C, int R, int K, MatrixUseEnum U>
using GroupMat = Matrix<C, R, K, U, MatrixScope::ThreadGroup>;

using Input = GroupMat<cfg::fp8, cfg::tokens, cfg::d_model, MatrixUse::A>;
using UpWeights = GroupMat<cfg::fp8, cfg::d_model, cfg::chunk, MatrixUse::B>;
using Hidden = GroupMat<ComponentType::F32, cfg::tokens, cfg::chunk, MatrixUse::Accumulator>;
using DownWeights = GroupMat<cfg::fp8, cfg::chunk, cfg::d_model, MatrixUse::B>;
using Output = GroupMat<ComponentType::F32, cfg::tokens, cfg::d_model, MatrixUse::Accumulator>;

groupshared uint8_t4_packed gathered[cfg::tokens * cfg::d_model / 4];
groupshared float token_gate[cfg::tokens];

float silu(float v) { return v / (1.0 + exp(-v)); }

Hidden project(Input x, uint matrix_base, uint feature) {
  UpWeights w = UpWeights::Load(weights, matrix_base + feature * cfg::d_model, cfg::d_model, MatrixLayout::ColMajor);
  return Multiply<ComponentType::F32>(x, w);
}

[numthreads(cfg::threads, 1, 1)]
void main(uint gid : SV_GroupID, uint tid : SV_GroupIndex) {
  const WorkItem item = work[gid];
  if (item.count == 0) return;

  const uint words = cfg::d_model / 4;
  for (uint i = tid; i < cfg::tokens * words; i += cfg::threads) {
    uint packed = 0;
    if (i / words < item.count)
      packed = activations.Load(routes[item.first + i / words].token * cfg::d_model + i % words * 4);
    gathered[i] = packed;
  }
  if (tid < cfg::tokens) token_gate[tid] = tid < item.count ? routes[item.first + tid].gate : 0.0;
  GroupMemoryBarrierWithGroupSync();

  const ExpertScales s = scales[item.expert];
  const uint base = item.expert * 3 * cfg::matrix_bytes;
  Input x = Input::Load(gathered, 0, cfg::d_model, MatrixLayout::RowMajor);
  Output y = Output::Splat(0.0f);

  for (uint f = 0; f < cfg::d_ff; f += cfg::chunk) {
    Hidden g = project(x, base, f);
    Hidden u = project(x, base + cfg::matrix_bytes, f);
    for (uint e = 0; e < g.Length(); e++) {
      float h = silu(g.Get(e) * s.gate) * u.Get(e) * s.up;
      g.Set(e, clamp(h / s.hidden, -448.0, 448.0));
    }
    DownWeights wd = DownWeights::Load(weights, base + 2 * cfg::matrix_bytes + f, cfg::d_ff, MatrixLayout::ColMajor);
    y.MultiplyAccumulate(g.Cast<cfg::fp8, MatrixUse::A>(), wd);
  }

  for (uint o = 0; o < y.Length(); o++) y.Set(o, y.Get(o) * s.hidden * s.down * token_gate[y.GetCoordinate(o).x]);
  y.Cast<ComponentType::F16>().Store(sorted_out, item.first * cfg::d_model * 2, cfg::d_model * 2,
                                     MatrixLayout::RowMajor);
}
