// flags: -T cs_6_10 -enable-16bit-types
// Linear attention with exponential decay (retention), chunk by chunk. A group walks one head's sequence and keeps
// the 64x64 state in registers, 16 rows to a wave. Tensors are [head][token][64] halves.
#include <dx/linalg.h>
using namespace dx::linalg;

static const uint D = 64;     // head size
static const uint CHUNK = 64; // tokens a step
static const uint ROW_BYTES = 2 * D;

template <MatrixUseEnum U, int R, int C, ComponentEnum T = ComponentType::F16>
using Tile = Matrix<T, R, C, U, MatrixScope::Wave>;
using Strip = Tile<MatrixUse::A, 16, 64>;
using Square = Tile<MatrixUse::B, 64, 64>;
using Acc = Tile<MatrixUse::Accumulator, 16, 64, ComponentType::F32>;

ByteAddressBuffer q_buf, k_buf, v_buf;
StructuredBuffer<float> log2_gamma;
RWByteAddressBuffer y_buf, state_buf;
cbuffer cfg { uint n_chunks; bool resume; };

groupshared half state_lds[D * D];
groupshared half k_lds[CHUNK * D];

struct CausalDecay {
  float lg; uint row0;
  float at(uint2 rc) { return rc.y <= row0 + rc.x ? exp2(lg * (row0 + rc.x - rc.y)) : 0; }
};
struct RowDecay {
  float lg; uint row0;
  float at(uint2 rc) { return exp2(lg * (row0 + rc.x + 1)); }
};
struct Flat {
  float f;
  float at(uint2 rc) { return f; }
};

template <typename F> Acc weighted(Acc m, F f) {
  const uint n = m.Length();
  for (uint i = 0; i < n; i++) m.Set(i, m.Get(i) * f.at(m.GetCoordinate(i)));
  return m;
}

[WaveSize(32)]
[numthreads(128, 1, 1)]
void main(uint head : SV_GroupID, uint t : SV_GroupIndex) {
  const uint row0 = 16 * GetGroupWaveIndex();
  const float lg = log2_gamma[head];
  const uint saved = (head * D + row0) * D * 4;
  CausalDecay causal = {lg, row0};
  RowDecay since_start = {lg, row0};
  Flat whole_chunk = {exp2(lg * CHUNK)};

  Acc state;
  if (resume) state = Acc::Load(state_buf, saved, D * 4, MatrixLayout::RowMajor);
  else state = Acc::Splat(0);

  uint pos = head * n_chunks * CHUNK * ROW_BYTES;
  for (uint c = 0; c < n_chunks; c++, pos += CHUNK * ROW_BYTES) {
    state.Cast<ComponentType::F16>().Store(state_lds, row0 * D, D, MatrixLayout::RowMajor);
    // keys, decayed to the end of the chunk and transposed
    for (uint i = t; i < CHUNK * D; i += 128) {
      uint tok = i / D, ch = i % D;
      k_lds[ch * CHUNK + tok] = half(k_buf.Load<half>(pos + 2 * i) * exp2(lg * (CHUNK - 1 - tok)));
    }
    GroupMemoryBarrierWithGroupSync();

    Strip q = Strip::Load(q_buf, pos + row0 * ROW_BYTES, ROW_BYTES, MatrixLayout::RowMajor);
    Square kt = Square::Load(k_buf, pos, ROW_BYTES, MatrixLayout::ColMajor);
    Square v = Square::Load(v_buf, pos, ROW_BYTES, MatrixLayout::RowMajor);
    Square past = Square::Load(state_lds, 0, D, MatrixLayout::RowMajor);

    Acc y = weighted(Multiply<ComponentType::F32>(q, past), since_start);
    Acc scores = weighted(Multiply<ComponentType::F32>(q, kt), causal);
    y.MultiplyAccumulate(scores.Cast<ComponentType::F16, MatrixUse::A>(), v);
    y.Cast<ComponentType::F16>().Store(y_buf, pos + row0 * ROW_BYTES, ROW_BYTES, MatrixLayout::RowMajor);

    state = weighted(state, whole_chunk);
    state.MultiplyAccumulate(Strip::Load(k_lds, row0 * CHUNK, CHUNK, MatrixLayout::RowMajor), v);
    GroupMemoryBarrierWithGroupSync();
  }
  state.Store(state_buf, saved, D * 4, MatrixLayout::RowMajor);
}
