// flags: -T cs_6_10 -enable-16bit-types
// An FFT by matrix products.
#include "include/shorthand.hlsli"
typedef Matrix<ComponentType::F16,16,16,MatrixUse::Accumulator,MatrixScope::Wave> H;
struct Cx { HA<16,16> re, im; };
groupshared half data[2 * 2 * 4096];
cbuffer P { uint inverse; };
static uint gWave; static uint gSide = 0;
uint plane(uint side, uint im) { return (side << 13) | (im << 12); }
void twiddles(out Cx w) { switch (inverse & 1) {
  case 0: w.re = HA<16,16>::Load(gB, 0, 32, ROW); w.im = HA<16,16>::Load(gB, 512, 32, ROW); break;
  case 1: w.re = HA<16,16>::Load(gB, 0, 32, ROW); w.im = HA<16,16>::Load(gB, 1024, 32, ROW); break; } }
void pass_(Cx w) {
  for (uint t = gWave; t < 16; t += 8) {
    HB<16,16> xr = HB<16,16>::Load(data, plane(gSide, 0) + t * 256, 16, COL), xi = HB<16,16>::Load(data, plane(gSide, 1) + t * 256, 16, COL);
    H r = Multiply(w.re, xr); r.MultiplyAccumulate(w.im, xi);
    H i = Multiply(w.re, xi); i.MultiplyAccumulate(w.im, xr);
    r.Store(data, plane(gSide ^ 1, 0) + t * 256, 16, ROW); i.Store(data, plane(gSide ^ 1, 1) + t * 256, 16, ROW);
  }
  gSide ^= 1;
}
[WaveSize(32)] [numthreads(16,16,1)]
void main(uint3 gid : SV_GroupID, uint tid : SV_GroupIndex) {
  gWave = tid >> 5;
  Cx w; twiddles(w);
  for (uint e = 0; e < 32; e++) data[e * 256 + tid] = gA.Load<half>(gid.x * 16384 + (e * 256 + tid) * 2);
  GroupMemoryBarrierWithGroupSync();
  for (uint span = 1; span < 4096; span *= 16) {
    pass_(w);
    GroupMemoryBarrierWithGroupSync();
    for (uint e = tid; e < 8192; e += 256) data[plane(gSide, 0) + e] *= (half)cos(e * span);
    GroupMemoryBarrierWithGroupSync();
  }
  for (uint o = tid; o < 8192; o += 256) gC.Store<half>(gid.x * 16384 + o * 2, data[plane(gSide, 0) + o]);
}
