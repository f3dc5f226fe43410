// flags: -T cs_6_10
// fused_qconv2d_1x1_bias_requantize_relu6: int8 NHWC [1, 56, 56, 96] x [64, 96] -> int8 [1, 56, 56, 64].
// Schedule: block 64 x 64, reduction unrolled in three steps of 32, 4 waves. Dispatch (49, 1, 1).
#include <dx/linalg.h>

ByteAddressBuffer p0 : register(t0);
ByteAddressBuffer p1 : register(t1);
ByteAddressBuffer p2 : register(t2);
ByteAddressBuffer p3 : register(t3);
RWByteAddressBuffer T_cast : register(u0);

typedef dx::linalg::Matrix<dx::linalg::ComponentType::I8, 16, 32, dx::linalg::MatrixUse::A,
                           dx::linalg::MatrixScope::Wave> mat_a_i8_16x32;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::I8, 32, 16, dx::linalg::MatrixUse::B,
                           dx::linalg::MatrixScope::Wave> mat_b_i8_32x16;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::I32, 16, 16, dx::linalg::MatrixUse::Accumulator,
                           dx::linalg::MatrixScope::Wave> mat_c_i32_16x16;

groupshared uint8_t4_packed p0_shared[512];
groupshared uint8_t4_packed p1_shared[512];
groupshared int conv_shared[4096];

struct main_inputs {
  uint3 block_idx : SV_GroupID;
  uint3 thread_idx : SV_GroupThreadID;
};

void main_inner(uint3 block_idx, uint3 thread_idx) {
  const int v_0 = int(block_idx.x);
  const int v_1 = int(thread_idx.x);
  const int v_2 = int(GetGroupWaveIndex());
  mat_c_i32_16x16 conv_frag_0 = mat_c_i32_16x16::Splat(int(0));
  mat_c_i32_16x16 conv_frag_1 = mat_c_i32_16x16::Splat(int(0));
  mat_c_i32_16x16 conv_frag_2 = mat_c_i32_16x16::Splat(int(0));
  mat_c_i32_16x16 conv_frag_3 = mat_c_i32_16x16::Splat(int(0));
  const uint4 v_3 = p0.Load4(uint(((v_0 * 6144) + ((v_1 >> 1) * 96) + ((v_1 & 1) * 16) + 0)));
  p0_shared[((v_1 * 4) + 0)] = v_3.x;
  p0_shared[((v_1 * 4) + 1)] = v_3.y;
  p0_shared[((v_1 * 4) + 2)] = v_3.z;
  p0_shared[((v_1 * 4) + 3)] = v_3.w;
  const uint4 v_4 = p1.Load4(uint((((v_1 >> 1) * 96) + ((v_1 & 1) * 16) + 0)));
  p1_shared[((v_1 * 4) + 0)] = v_4.x;
  p1_shared[((v_1 * 4) + 1)] = v_4.y;
  p1_shared[((v_1 * 4) + 2)] = v_4.z;
  p1_shared[((v_1 * 4) + 3)] = v_4.w;
  GroupMemoryBarrierWithGroupSync();
  const mat_a_i8_16x32 v_5 =
      mat_a_i8_16x32::Load(p0_shared, uint((v_2 * 512)), 32u, dx::linalg::MatrixLayout::RowMajor);
  const mat_b_i8_32x16 v_6 = mat_b_i8_32x16::Load(p1_shared, 0u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_0.MultiplyAccumulate(v_5, v_6);
  const mat_b_i8_32x16 v_7 = mat_b_i8_32x16::Load(p1_shared, 512u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_1.MultiplyAccumulate(v_5, v_7);
  const mat_b_i8_32x16 v_8 = mat_b_i8_32x16::Load(p1_shared, 1024u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_2.MultiplyAccumulate(v_5, v_8);
  const mat_b_i8_32x16 v_9 = mat_b_i8_32x16::Load(p1_shared, 1536u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_3.MultiplyAccumulate(v_5, v_9);
  GroupMemoryBarrierWithGroupSync();
  const uint4 v_10 = p0.Load4(uint(((v_0 * 6144) + ((v_1 >> 1) * 96) + ((v_1 & 1) * 16) + 32)));
  p0_shared[((v_1 * 4) + 0)] = v_10.x;
  p0_shared[((v_1 * 4) + 1)] = v_10.y;
  p0_shared[((v_1 * 4) + 2)] = v_10.z;
  p0_shared[((v_1 * 4) + 3)] = v_10.w;
  const uint4 v_11 = p1.Load4(uint((((v_1 >> 1) * 96) + ((v_1 & 1) * 16) + 32)));
  p1_shared[((v_1 * 4) + 0)] = v_11.x;
  p1_shared[((v_1 * 4) + 1)] = v_11.y;
  p1_shared[((v_1 * 4) + 2)] = v_11.z;
  p1_shared[((v_1 * 4) + 3)] = v_11.w;
  GroupMemoryBarrierWithGroupSync();
  const mat_a_i8_16x32 v_12 =
      mat_a_i8_16x32::Load(p0_shared, uint((v_2 * 512)), 32u, dx::linalg::MatrixLayout::RowMajor);
  const mat_b_i8_32x16 v_13 = mat_b_i8_32x16::Load(p1_shared, 0u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_0.MultiplyAccumulate(v_12, v_13);
  const mat_b_i8_32x16 v_14 = mat_b_i8_32x16::Load(p1_shared, 512u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_1.MultiplyAccumulate(v_12, v_14);
  const mat_b_i8_32x16 v_15 = mat_b_i8_32x16::Load(p1_shared, 1024u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_2.MultiplyAccumulate(v_12, v_15);
  const mat_b_i8_32x16 v_16 = mat_b_i8_32x16::Load(p1_shared, 1536u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_3.MultiplyAccumulate(v_12, v_16);
  GroupMemoryBarrierWithGroupSync();
  const uint4 v_17 = p0.Load4(uint(((v_0 * 6144) + ((v_1 >> 1) * 96) + ((v_1 & 1) * 16) + 64)));
  p0_shared[((v_1 * 4) + 0)] = v_17.x;
  p0_shared[((v_1 * 4) + 1)] = v_17.y;
  p0_shared[((v_1 * 4) + 2)] = v_17.z;
  p0_shared[((v_1 * 4) + 3)] = v_17.w;
  const uint4 v_18 = p1.Load4(uint((((v_1 >> 1) * 96) + ((v_1 & 1) * 16) + 64)));
  p1_shared[((v_1 * 4) + 0)] = v_18.x;
  p1_shared[((v_1 * 4) + 1)] = v_18.y;
  p1_shared[((v_1 * 4) + 2)] = v_18.z;
  p1_shared[((v_1 * 4) + 3)] = v_18.w;
  GroupMemoryBarrierWithGroupSync();
  const mat_a_i8_16x32 v_19 =
      mat_a_i8_16x32::Load(p0_shared, uint((v_2 * 512)), 32u, dx::linalg::MatrixLayout::RowMajor);
  const mat_b_i8_32x16 v_20 = mat_b_i8_32x16::Load(p1_shared, 0u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_0.MultiplyAccumulate(v_19, v_20);
  const mat_b_i8_32x16 v_21 = mat_b_i8_32x16::Load(p1_shared, 512u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_1.MultiplyAccumulate(v_19, v_21);
  const mat_b_i8_32x16 v_22 = mat_b_i8_32x16::Load(p1_shared, 1024u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_2.MultiplyAccumulate(v_19, v_22);
  const mat_b_i8_32x16 v_23 = mat_b_i8_32x16::Load(p1_shared, 1536u, 32u, dx::linalg::MatrixLayout::ColMajor);
  conv_frag_3.MultiplyAccumulate(v_19, v_23);
  conv_frag_0.Store(conv_shared, uint(((v_2 * 1024) + 0)), 16u, dx::linalg::MatrixLayout::RowMajor);
  conv_frag_1.Store(conv_shared, uint(((v_2 * 1024) + 256)), 16u, dx::linalg::MatrixLayout::RowMajor);
  conv_frag_2.Store(conv_shared, uint(((v_2 * 1024) + 512)), 16u, dx::linalg::MatrixLayout::RowMajor);
  conv_frag_3.Store(conv_shared, uint(((v_2 * 1024) + 768)), 16u, dx::linalg::MatrixLayout::RowMajor);
  GroupMemoryBarrierWithGroupSync();
  {
    int ax0_ax1_fused = 0;
    while (true) {
      if ((ax0_ax1_fused < 8)) {
      } else {
        break;
      }
      const int cse_0 = ((ax0_ax1_fused * 8) + (v_1 >> 4));
      const int cse_1 = ((v_1 & 15) * 4);
      const int cse_2 = (((((cse_0 >> 4) * 1024) + ((cse_1 >> 4) * 256)) + ((cse_0 & 15) * 16)) + (cse_1 & 15));
      const int4 t_0 =
          int4(conv_shared[cse_2], conv_shared[(cse_2 + 1)], conv_shared[(cse_2 + 2)], conv_shared[(cse_2 + 3)]);
      const int4 t_1 = (t_0 + asint(p2.Load4(uint((cse_1 * 4)))));
      const float4 t_2 = (float4(t_1) * asfloat(p3.Load4(uint((cse_1 * 4)))));
      const int4 t_3 = min(max((int4(round(t_2)) + (-128).xxxx), (-128).xxxx), (127).xxxx);
      T_cast.Store(uint((((v_0 * 4096) + (cse_0 * 64)) + cse_1)), uint(pack_s8(t_3)));
      {
        ax0_ax1_fused = (ax0_ax1_fused + 1);
      }
      continue;
    }
  }
}

[WaveSize(32)]
[numthreads(128, 1, 1)]
void main(main_inputs inputs) {
  main_inner(inputs.block_idx, inputs.thread_idx);
}
