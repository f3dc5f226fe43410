// gemm.hlsl for Oclgrind. OpenCL has no matrices, so each thread sums a block of 4 x 8 elements.
kernel void gemm(uint Size, global const half *A, global const half *B, global float *C) {
  local float PanelA[64 * 32], PanelB[32 * 64], PanelC[64 * 64];
  const uint thread = get_local_id(0), down = thread / 8 * 4, across = thread % 8 * 8;
  const uint2 group = (uint2)(get_group_id(0), get_group_id(1));
  float sums[4][8] = {{0}};

  for (uint k = 0; k < Size; k += 32) {
    for (uint i = thread; i < 64 * 32; i += 128) {
      const uint rowA = group.y * 64 + i / 32, columnA = k + i % 32;
      const uint rowB = k + i / 64, columnB = group.x * 64 + i % 64;
      PanelA[i] = rowA < Size && columnA < Size ? vload_half(rowA * Size + columnA, A) : 0;
      PanelB[i] = rowB < Size && columnB < Size ? vload_half(rowB * Size + columnB, B) : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 0; step < 32; ++step)
      for (uint y = 0; y < 4; ++y)
        for (uint x = 0; x < 8; ++x) sums[y][x] += PanelA[(down + y) * 32 + step] * PanelB[step * 64 + across + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (uint y = 0; y < 4; ++y)
    for (uint x = 0; x < 8; ++x) PanelC[(down + y) * 64 + across + x] = sums[y][x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint j = thread; j < 64 * 64; j += 128) {
    const uint row = group.y * 64 + j / 64, column = group.x * 64 + j % 64;
    if (row < Size && column < Size) C[row * Size + column] = PanelC[j];
  }
}
