// flags: -T cs_6_10 -enable-16bit-types
// A nearest-neighbour search over probed lists.
#include "include/shorthand.hlsli"
StructuredBuffer<uint2> lists; StructuredBuffer<uint> probes; cbuffer P { uint nprobe; float radius; };
groupshared float dist[4 * 256]; groupshared float part[4 * 256];
[WaveSize(32,64)] [numthreads(128,1,1)]
void main(uint3 gid : SV_GroupID, uint tid : SV_GroupIndex) {
  const uint wave = GetGroupWaveIndex(), waves = GetGroupWaveCount(), lane = WaveGetLaneIndex(), lanes = WaveGetLaneCount();
  HA<16,64> q = HA<16,64>::Load(gA, gid.x * 2048, 128, ROW);
  FC<16,16> sum = FC<16,16>::Splat(0.f);
  float best = 1e30;
  for (uint p = 0; p < nprobe; ++p) {
    uint2 list = lists[probes[gid.x * nprobe + p]];
    if (list.y == 0) continue;
    HB<64,16> cur, nxt;
    if (wave < list.y) nxt = HB<64,16>::Load(gB, (list.x + wave) * 2048, 128, COL);
    for (uint b = wave; b < list.y; b += waves) {
      cur = nxt;
      if (b + waves < list.y) nxt = HB<64,16>::Load(gB, (list.x + b + waves) * 2048, 128, COL);
      FC<16,16> d = Multiply<ComponentType::F32>(q, cur);
      d.Store(dist, wave * 256, 16, ROW);
      GroupMemoryBarrier();
      for (uint e = lane; e < 256; e += lanes) best = min(best, dist[wave * 256 + e]);
      GroupMemoryBarrier();
      sum.MultiplyAccumulate(q, cur);
      if (WaveActiveMin(best) < radius) break;
    }
  }
  sum.Store(part, wave * 256, 16, ROW);
  GroupMemoryBarrierWithGroupSync();
  for (uint e = tid; e < 256; e += 128) { float s = 0; for (uint w = 0; w < waves; ++w) s += part[w * 256 + e]; gC.Store<float>(gid.x * 1024 + e * 4, s + best); }
}
