// flags: -T cs_6_10 -enable-16bit-types
// A GEMM in the style of a tensor compiler's output.
#include "include/shorthand.hlsli"
groupshared half buf_dyn_shmem[12288];
cbuffer P { int n; };
[WaveSize(32)] [numthreads(32,2,2)]
void main(uint3 blockIdx : SV_GroupID, uint3 threadIdx : SV_GroupThreadID) {
  FC<16,16> C_frag[8]; HA<16,16> A_frag[4]; HB<16,16> B_frag[8];
  for (int i_init = 0; i_init < 2; ++i_init) { for (int j_init = 0; j_init < 4; ++j_init) { C_frag[((i_init * 4) + j_init)] = FC<16,16>::Splat(0.000000e+00f); } }
  for (int k_0 = 0; k_0 < 128; ++k_0) {
    GroupMemoryBarrierWithGroupSync();
    for (int ax0 = 0; ax0 < 16; ++ax0) {
      buf_dyn_shmem[((((ax0 * 128) + (((int)threadIdx.z) * 64)) + (((int)threadIdx.y) * 32)) + ((int)threadIdx.x))] = gA.Load<half>((((int)blockIdx.y) * 262144 + ax0 * 8192 + k_0 * 32 + (int)threadIdx.x) * 2);
    }
    for (int ax1 = 0; ax1 < 32; ++ax1) {
      int cse_var_1 = ((ax1 * 128) + (((int)threadIdx.z) * 64) + (((int)threadIdx.y) * 32) + ((int)threadIdx.x));
      buf_dyn_shmem[((((cse_var_1 >> 4) & 7) * 512) + ((cse_var_1 >> 7) * 16) + (cse_var_1 & 15) + 2048)] = gB.Load<half>((k_0 * 4096 + cse_var_1) * 2);
    }
    GroupMemoryBarrierWithGroupSync();
    for (int a0 = 0; a0 < 2; ++a0) for (int a1 = 0; a1 < 2; ++a1)
      A_frag[((a0 * 2) + a1)] = HA<16,16>::Load(buf_dyn_shmem, (((((int)threadIdx.y) * 1024) + (a0 * 512)) + (a1 * 256)), 16, ROW);
    for (int b0 = 0; b0 < 2; ++b0) for (int b1 = 0; b1 < 4; ++b1)
      B_frag[((b0 * 4) + b1)] = HB<16,16>::Load(buf_dyn_shmem, ((((((int)threadIdx.z) * 2048) + (b1 * 512)) + (b0 * 256)) + 2048), 16, ROW);
    for (int k_1 = 0; k_1 < 2; ++k_1) for (int i = 0; i < 2; ++i) for (int j = 0; j < 4; ++j)
      C_frag[((i * 4) + j)].MultiplyAccumulate(A_frag[((i * 2) + k_1)], B_frag[((k_1 * 4) + j)]);
  }
  for (int o0 = 0; o0 < 2; ++o0) for (int o1 = 0; o1 < 4; ++o1)
    if (((((int)blockIdx.y) * 4) + (((int)threadIdx.y) * 2) + o0) < ((n + 15) >> 4))
      C_frag[((o0 * 4) + o1)].Store(gC, (((int)blockIdx.y) * 32768 + ((int)threadIdx.y) * 16384 + o0 * 8192 + ((int)threadIdx.z) * 4096 + o1 * 1024), 64, ROW);
}
