// flags: -T cs_6_10 -enable-16bit-types
// A stream-K GEMM.
#include "include/shorthand.hlsli"
cbuffer P { uint TilesM, TilesN, ItersPerTile, ItersPerGroup, TotalIters, Lda, Ldb, Ldc; };
static const uint STAGES = 3, BM = 64, BN = 64, BK = 16;
groupshared half sA[STAGES * BM * BK];
groupshared half sB[STAGES * BK * BN];
struct Ring { uint at; void next() { at = at + 1 == STAGES ? 0 : at + 1; } };
void fetch(uint stage, uint2 tile, uint k, uint tid) {
  for (uint e = tid; e < BM * BK; e += 128) {
    sA[stage * BM * BK + e] = gA.Load<half>((tile.y * BM + e / BK) * Lda + (k * BK + e % BK) * 2);
    sB[stage * BK * BN + (e % BN / 16) * 256 + e / BN * 16 + e % 16] = gB.Load<half>((k * BK + e / BN) * Ldb + (tile.x * BN + e % BN) * 2);
  }
}
[WaveSize(32)] [numthreads(128,1,1)]
void main(uint3 gid : SV_GroupID, uint tid : SV_GroupIndex) {
  uint wave = GetGroupWaveIndex();
  uint it = gid.x * ItersPerGroup;
  const uint end = min(it + ItersPerGroup, TotalIters);
  while (it < end) {
    uint t = it / ItersPerTile;
    uint2 tile = uint2(t % TilesN, t / TilesN);
    uint k0 = it - t * ItersPerTile, k1 = min(ItersPerTile, k0 + end - it);
    FC<16,16> acc[4];
    [unroll] for (uint j = 0; j < 4; ++j) acc[j] = FC<16,16>::Splat(0.f);
    Ring rd = {0}, wr = {0};
    [unroll] for (uint s = 0; s < STAGES - 1; ++s) { if (k0 + s < k1) fetch(wr.at, tile, k0 + s, tid); wr.next(); }
    for (uint k = k0; k < k1; ++k) {
      GroupMemoryBarrierWithGroupSync();
      if (k + STAGES - 1 < k1) fetch(wr.at, tile, k + STAGES - 1, tid);
      HA<16,16> a = HA<16,16>::Load(sA, rd.at * BM * BK + wave * 256, 16, ROW);
      [unroll] for (uint j = 0; j < 4; ++j)
        acc[j].MultiplyAccumulate(a, HB<16,16>::Load(sB, rd.at * BK * BN + j * 256, 16, ROW));
      rd.next(); wr.next();
    }
    GroupMemoryBarrierWithGroupSync();
    bool whole = k0 == 0 && k1 == ItersPerTile;
    [unroll] for (uint n = 0; n < 4; ++n) {
      uint off = (tile.y * BM + wave * 16) * Ldc + tile.x * BN * 16 + n * 1024;
      if (whole) acc[n].Store(gC, off, Ldc, ROW); else acc[n].InterlockedAccumulate(gC, off, Ldc, ROW);
    }
    it += k1 - k0;
  }
}
