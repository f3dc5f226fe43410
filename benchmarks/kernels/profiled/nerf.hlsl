// flags: -T cs_6_10 -enable-16bit-types
// A radiance field, marched along rays.
#include "include/shorthand.hlsli"
cbuffer P { uint rays, steps, net; };
static const uint WIDTH[5] = { 32, 64, 64, 64, 16 };
struct Net { uint at;
  template<int O, int I> vector<half,O> layer(vector<half,I> x, bool relu) {
    HA<O,I,MatrixScope::Thread> w = HA<O,I,MatrixScope::Thread>::template Load<ROW>(gA, at, I * 2);
    at += O * I * 2;
    VectorRef<ComponentType::F16, O> b = { gA, at };
    at = (at + O * 2 + 127) & ~127u;
    vector<half,O> y = MultiplyAdd<half>(w, x, b);
    return relu ? max(y, (half)0) : y; } };
[numthreads(8,8,1)]
void main(uint3 id : SV_DispatchThreadID) {
  uint ray = id.y * 1024 + id.x; if (ray >= rays) return;
  float T = 1; float3 rgb = 0;
  for (uint s = 0; s < steps && T > 1e-3; ++s) {
    vector<half,32> x;
    [unroll] for (uint l = 0; l < 16; ++l) { uint h = (ray * 2654435761u ^ s * 805459861u ^ l) & 0x7ffff; half2 f = gB.Load<half2>(h * 4); x[2*l] = f.x; x[2*l+1] = f.y; }
    Net n = { net * 32768 };
    vector<half,64> h = n.layer<64,32>(x, true);
    for (uint d = 0; d < 2; d++) h = n.layer<64,64>(h, true);
    vector<half,16> o = n.layer<16,64>(h, false);
    if (o[0] <= 0) continue;
    rgb += T * float3(o[1], o[2], o[3]); T *= exp(-o[0]);
    Matrix<ComponentType::F16,16,64,MatrixUse::Accumulator,MatrixScope::Thread> g = OuterProduct<ComponentType::F16>(o, h);
    g.InterlockedAccumulate(gC, 65536 + (ray & 15) * 2176);
    InterlockedAccumulate(gC, 65536 + (ray & 15) * 2176 + 2048, o);
  }
  gC.Store<float3>(102400 + ray * 12, rgb);
}
