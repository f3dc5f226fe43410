// flags: -T cs_6_10 -enable-16bit-types
// C = A * B for row-major matrices: half inputs, float output. One wave computes one 16x64 tile of C.
#include <dx/linalg.h>
using namespace dx::linalg;

static const uint TILE_M = 16;
static const uint TILE_N = 64;
static const uint TILE_K = 64;

using TileA = Matrix<ComponentType::F16, TILE_M, TILE_K, MatrixUse::A, MatrixScope::Wave>;
using TileB = Matrix<ComponentType::F16, TILE_K, TILE_N, MatrixUse::B, MatrixScope::Wave>;
using TileC = Matrix<ComponentType::F32, TILE_M, TILE_N, MatrixUse::Accumulator, MatrixScope::Wave>;

cbuffer Shape : register(b0) {
  uint TilesN;
  uint TilesK;
};

ByteAddressBuffer A : register(t0);
ByteAddressBuffer B : register(t1);
RWByteAddressBuffer C : register(u0);

// hlsl-linalg: let tilesM
// hlsl-linalg: in A: f16[tilesM * TILE_M, TilesK * TILE_K]
// hlsl-linalg: in B: f16[TilesK * TILE_K, TilesN * TILE_N]
// hlsl-linalg: out C: f32[tilesM * TILE_M, TilesN * TILE_N]
// hlsl-linalg: groups TilesN, tilesM
// hlsl-linalg: expect C == A @ B
[WaveSize(32)]
[numthreads(32, 1, 1)]
void main(uint3 group : SV_GroupID) {
  const uint pitchA = TilesK * TILE_K * 2;
  const uint pitchB = TilesN * TILE_N * 2;
  const uint pitchC = TilesN * TILE_N * 4;
  const uint row = group.y * TILE_M;
  const uint column = group.x * TILE_N;

  TileC sum = TileC::Splat(0.0f);
  for (uint k = 0; k < TilesK * TILE_K; k += TILE_K) {
    TileA a = TileA::Load(A, row * pitchA + k * 2, pitchA, MatrixLayout::RowMajor);
    TileB b = TileB::Load(B, k * pitchB + column * 2, pitchB, MatrixLayout::RowMajor);
    sum.MultiplyAccumulate(a, b);
  }
  sum.Store(C, row * pitchC + column * 4, pitchC, MatrixLayout::RowMajor);
}
