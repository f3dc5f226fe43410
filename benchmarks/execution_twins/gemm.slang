// gemm.hlsl for lavapipe. Without matrices, each thread sums a block of 4 x 8 elements.
StructuredBuffer<half> A, B;
RWStructuredBuffer<float> C;
groupshared half PanelA[64 * 32], PanelB[32 * 64];
groupshared float PanelC[64 * 64];

[shader("compute")]
[numthreads(128, 1, 1)]
void main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex, uniform uint Size) {
  const uint down = thread / 8 * 4, across = thread % 8 * 8;
  float sums[4][8] = {};

  for (uint k = 0; k < Size; k += 32) {
    for (uint i = thread; i < 64 * 32; i += 128) {
      const uint rowA = group.y * 64 + i / 32, columnA = k + i % 32;
      const uint rowB = k + i / 64, columnB = group.x * 64 + i % 64;
      PanelA[i] = rowA < Size && columnA < Size ? A[rowA * Size + columnA] : 0.0h;
      PanelB[i] = rowB < Size && columnB < Size ? B[rowB * Size + columnB] : 0.0h;
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint step = 0; step < 32; ++step)
      [ForceUnroll] for (uint y = 0; y < 4; ++y)
        [ForceUnroll] for (uint x = 0; x < 8; ++x)
          sums[y][x] += float(PanelA[(down + y) * 32 + step]) * float(PanelB[step * 64 + across + x]);
    GroupMemoryBarrierWithGroupSync();
  }

  [ForceUnroll] for (uint y = 0; y < 4; ++y)
    [ForceUnroll] for (uint x = 0; x < 8; ++x) PanelC[(down + y) * 64 + across + x] = sums[y][x];
  GroupMemoryBarrierWithGroupSync();
  for (uint j = thread; j < 64 * 64; j += 128) {
    const uint row = group.y * 64 + j / 64, column = group.x * 64 + j % 64;
    if (row < Size && column < Size) C[row * Size + column] = PanelC[j];
  }
}
