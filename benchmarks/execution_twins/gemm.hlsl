// flags: -T cs_6_10 -enable-16bit-types
// C = A * B for square matrices of any size. Four waves stage 64 x 32 panels, and each sums a 32 x 32 quarter.
#include <dx/linalg.h>
using namespace dx::linalg;

using TileA = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave>;
using TileB = Matrix<ComponentType::F16, 16, 16, MatrixUse::B, MatrixScope::Wave>;
using TileC = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;

cbuffer Shape { uint Size; };
StructuredBuffer<half> A, B;
RWStructuredBuffer<float> C;
groupshared half PanelA[64 * 32], PanelB[32 * 64];
groupshared float PanelC[64 * 64];

[WaveSize(32)]
[numthreads(128, 1, 1)]
void main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
  const uint wave = GetGroupWaveIndex(), down = wave / 2 * 32, across = wave % 2 * 32;
  TileC sums[4];
  for (uint q = 0; q < 4; ++q) sums[q] = TileC::Splat(0.0f);

  for (uint k = 0; k < Size; k += 32) {
    for (uint i = thread; i < 64 * 32; i += 128) {
      const uint rowA = group.y * 64 + i / 32, columnA = k + i % 32;
      const uint rowB = k + i / 64, columnB = group.x * 64 + i % 64;
      PanelA[i] = rowA < Size && columnA < Size ? A[rowA * Size + columnA] : 0.0h;
      PanelB[i] = rowB < Size && columnB < Size ? B[rowB * Size + columnB] : 0.0h;
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint step = 0; step < 32; step += 16)
      for (uint t = 0; t < 4; ++t)
        sums[t].MultiplyAccumulate(TileA::Load(PanelA, (down + t / 2 * 16) * 32 + step, 32, MatrixLayout::RowMajor),
                                   TileB::Load(PanelB, step * 64 + across + t % 2 * 16, 64, MatrixLayout::RowMajor));
    GroupMemoryBarrierWithGroupSync();
  }

  for (uint u = 0; u < 4; ++u)
    sums[u].Store(PanelC, (down + u / 2 * 16) * 64 + across + u % 2 * 16, 64, MatrixLayout::RowMajor);
  GroupMemoryBarrierWithGroupSync();
  for (uint j = thread; j < 64 * 64; j += 128) {
    const uint row = group.y * 64 + j / 64, column = group.x * 64 + j % 64;
    if (row < Size && column < Size) C[row * Size + column] = PanelC[j];
  }
}
