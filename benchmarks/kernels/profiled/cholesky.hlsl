// flags: -T cs_6_10 -enable-16bit-types
// A blocked Cholesky factorisation in groupshared memory.
#include "include/shorthand.hlsli"
#define NB 4
groupshared float tiles[NB * (NB + 1) / 2 * 256];
groupshared half panel[NB * 256];
uint tri(uint i, uint j) { return (i * (i + 1) / 2 + j) * 256; }
[WaveSize(32)] [numthreads(32,4,1)]
void main(uint3 gid : SV_GroupID, uint3 t : SV_GroupThreadID) {
  const uint tid = t.y * 32 + t.x;
  for (uint e = tid; e < 2560; e += 128) tiles[e] = gA.Load<float>(gid.x * 10240 + e * 4);
  GroupMemoryBarrierWithGroupSync();
  for (int k = 0; k < NB; k++) {
    for (uint c = 0; c < 16; c++) {
      if (tid < 16 && tid > c) tiles[tri(k, k) + tid * 16 + c] *= rsqrt(tiles[tri(k, k) + c * 17]);
      GroupMemoryBarrierWithGroupSync();
    }
    int i = k + 1 + t.y;
    if (i < NB) for (uint e = t.x; e < 256; e += 32) panel[i * 256 + e] = (half)tiles[tri(i, k) + e];
    GroupMemoryBarrierWithGroupSync();
    if (i < NB) {
      HA<16,16> a = HA<16,16>::Load(panel, i * 256, 16, ROW);
      for (int j = k + 1; j <= i; j++) {
        FC<16,16> c = FC<16,16>::Load(tiles, tri(i, j), 16, ROW);
        c.MultiplyAccumulate(a, HB<16,16>::Load(panel, j * 256, 16, COL));
        c.Store(tiles, tri(i, j), 16, ROW);
      }
    }
    GroupMemoryBarrierWithGroupSync();
  }
  for (uint o = tid; o < 2560; o += 128) gC.Store<float>(gid.x * 10240 + o * 4, tiles[o]);
}
