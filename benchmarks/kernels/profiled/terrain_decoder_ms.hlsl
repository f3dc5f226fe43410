// flags: -T ms_6_10 -enable-16bit-types
// A mesh shader that decodes an 8x8-vertex terrain patch from a compressed latent code. Nearer patches run more
// residual refinement layers. The first layer is uint8 by int8, the others FP8.
#include <dx/linalg.h>
using namespace dx::linalg;

#define GRID 8
#define NUM_VERTS (GRID * GRID)
#define NUM_TRIS ((GRID - 1) * (GRID - 1) * 2)
#define WIDTH 32

namespace Blob {
  static const uint Stem = 0;                        // 32 x 16 int8
  static const uint Refine = Stem + WIDTH * 16;      // three of 32 x 32 FP8, each with an FP8 bias
  static const uint RefineSize = WIDTH * WIDTH + 128;
  static const uint Head = Refine + 3 * RefineSize;  // 4 x 32 FP8
}

struct Payload { uint patch[32]; uint lod[32]; };
struct Patch { float2 origin; float size; float heightScale; uint3 latent; };
struct Vertex {
  float4 position : SV_Position;
  float3 normal : NORMAL;
  float snow : COLOR0;
};

cbuffer Camera : register(b0) { float4x4 viewProj; float stemScale; }
StructuredBuffer<Patch> patches : register(t0);
ByteAddressBuffer blob : register(t1);

using Activations = vector<half, WIDTH>;
using StemMatrix = Matrix<ComponentType::I8, WIDTH, 16, MatrixUse::A, MatrixScope::Thread>;
using RefineMatrix = Matrix<ComponentType::F8_E4M3FN, WIDTH, WIDTH, MatrixUse::A, MatrixScope::Thread>;
using HeadMatrix = Matrix<ComponentType::F8_E4M3FN, 4, WIDTH, MatrixUse::A, MatrixScope::Thread>;
using Fp8Activations = InterpretedVector<uint, WIDTH / 4, ComponentType::F8_E4M3FN>;

Fp8Activations toFp8(Activations a) { return Convert<ComponentType::F8_E4M3FN, ComponentType::F16>(a); }

Activations refine(Activations a, uint index) {
  uint at = Blob::Refine + index * Blob::RefineSize;
  VectorRef<ComponentType::F8_E4M3FN, WIDTH> bias;
  bias.Buf = blob;
  bias.Offset = at + WIDTH * WIDTH;
  RefineMatrix w = RefineMatrix::Load<MatrixLayout::RowMajor>(blob, at, WIDTH);
  return a + max(MultiplyAdd<half>(w, toFp8(a), bias), 0.0h);
}

half4 decode(Patch p, float2 uv, uint lod) {
  uint4 packed = uint4(p.latent, pack_u8(uint4(255 * float4(uv, 1 - uv))));
  StemMatrix stem = StemMatrix::Load<MatrixLayout::RowMajor>(blob, Blob::Stem, 16);
  vector<int, WIDTH> sums = Multiply<int>(stem, MakeInterpretedVector<ComponentType::U8>(packed));
  Activations a = (Activations)(max((vector<float, WIDTH>)sums, 0.0) * stemScale);

  switch (lod) {
  case 0: a = refine(a, 2); // falls through
  case 1: a = refine(a, 1); // falls through
  case 2: a = refine(a, 0); break;
  default: break;
  }
  return Multiply<half>(HeadMatrix::Load<MatrixLayout::RowMajor>(blob, Blob::Head, WIDTH), toFp8(a));
}

[outputtopology("triangle")]
[numthreads(128, 1, 1)]
void main(uint tid : SV_GroupIndex, uint3 gid : SV_GroupID, in payload Payload work,
          out vertices Vertex verts[NUM_VERTS], out indices uint3 tris[NUM_TRIS]) {
  SetMeshOutputCounts(NUM_VERTS, NUM_TRIS);

  if (tid < NUM_VERTS) {
    Patch p = patches[work.patch[gid.x]];
    float2 uv = float2(tid % GRID, tid / GRID) / (GRID - 1);
    float4 d = decode(p, uv, work.lod[gid.x]);
    float2 xz = p.origin + uv * p.size;
    verts[tid].position = mul(viewProj, float4(xz.x, d.x * p.heightScale, xz.y, 1));
    verts[tid].normal = normalize(float3(-d.y, 1, -d.z));
    verts[tid].snow = saturate(d.w);
  }

  if (tid < NUM_TRIS) {
    uint quad = tid / 2;
    uint v = quad / (GRID - 1) * GRID + quad % (GRID - 1);
    tris[tid] = (tid & 1) ? uint3(v + 1, v + GRID, v + GRID + 1) : uint3(v, v + GRID, v + 1);
  }
}
