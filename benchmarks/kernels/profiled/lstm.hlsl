// flags: -T cs_6_10 -enable-16bit-types
// An LSTM at ThreadGroup scope.
#include "include/shorthand.hlsli"
#define TG MatrixScope::ThreadGroup
struct Args { uint steps; uint weights; uint reverse; uint saveAll; }; ConstantBuffer<Args> args;
groupshared half h[2 * 32 * 64];
groupshared float gates[32 * 256];
float sig(float x) { return 1 / (1 + exp(-x)); }
[GroupSharedLimit(65536)] [numthreads(256,1,1)]
void main(uint3 gid : SV_GroupID, uint tid : SV_GroupIndex) {
  float cell[8];
  for (uint i = 0; i < 8; i++) { cell[i] = 0; h[i * 256 + tid] = 0; }
  HB<64,64,TG> u[4];
  [unroll] for (int g = 3; g >= 0; --g) u[g] = HB<64,64,TG>::Load(gB, args.weights + g * 8192, 128, ROW);
  uint ping = 0;
  HA<32,64,TG> state;
  uint s = 0;
  do {
    uint t = args.reverse ? args.steps - 1 - s : s;
    GroupMemoryBarrierWithGroupSync();
    state = HA<32,64,TG>::Load(h, ping * 2048, 64, ROW);
    [unroll] for (uint g = 0; g < 4; ++g) {
      FC<32,64,TG> z = FC<32,64,TG>::Load(gA, (gid.x * args.steps + t) * 32768 + g * 256, 1024, ROW);
      z.MultiplyAccumulate(state, u[g]);
      z.Store(gates, g * 64, 256, ROW);
    }
    GroupMemoryBarrierWithGroupSync();
    ping ^= 1;
    for (uint i = 0; i < 8; i++) {
      uint e = i * 256 + tid, at = (e >> 6) * 256 + (e & 63);
      cell[i] = sig(gates[at]) * cell[i] + sig(gates[at + 64]) * tanh(gates[at + 128]);
      h[ping * 2048 + e] = half(sig(gates[at + 192]) * tanh(cell[i]));
    }
    if (args.saveAll) state.Store(gC, (gid.x * (args.steps + 1) + t + 1) * 4096, 128, ROW);
  } while (++s < args.steps);
  state.Store(gC, gid.x * (args.steps + 1) * 4096, 128, ROW);
}
