// flags: -T cs_6_10 -enable-16bit-types
// Four typical mistakes. DXC rejects the first, and compiles the others into undefined behaviour.
#include <dx/linalg.h>
using namespace dx::linalg;

static const uint TILE = 16;

using TileA = Matrix<ComponentType::F16, TILE, TILE, MatrixUse::A, MatrixScope::Wave>;
using TileB = Matrix<ComponentType::F16, TILE, TILE, MatrixUse::B, MatrixScope::Wave>;
using TileC = Matrix<ComponentType::F32, TILE, TILE, MatrixUse::Accumulator, MatrixScope::Wave>;

ByteAddressBuffer Input : register(t0);
RWByteAddressBuffer Output : register(u0);

groupshared half StagedA[TILE * TILE];
groupshared float StagedB[TILE * TILE];

[WaveSize(32)]
[numthreads(256, 1, 1)]
void main(uint thread : SV_GroupIndex) {
  StagedA[thread] = Input.Load<half>(thread * 2);
  StagedB[thread] = Input.Load<half>(512 + thread * 2);

  TileA a = TileA::Load(StagedA, 0, TILE, MatrixLayout::RowMajor);
  TileB b = TileB::Load(StagedB, 0, TILE, MatrixLayout::RowMajor);

  TileC sum = TileC::Splat(0.0f);
  if (thread < 16)
    sum.MultiplyAccumulate(a, b);
  sum.Store(Output, GetGroupWaveIndex() * 1024, TILE, MatrixLayout::RowMajor);
}
