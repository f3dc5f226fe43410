// flags: -T cs_6_10 -enable-16bit-types
// Graph node mixer_block_3: transpose -> matmul -> gelu -> matmul -> transpose -> add (token mixing of an MLP-Mixer).
// x: f16[batch, 64, 256], 64 channels a group. Schedule: 4 waves, 16x16x16 fragments, pre-tiled weights, unrolled.
#include <dx/linalg.h>

typedef dx::linalg::Matrix<dx::linalg::ComponentType::F16, 16, 16, dx::linalg::MatrixUse::A,
                           dx::linalg::MatrixScope::Wave> mat_0;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::F16, 16, 16, dx::linalg::MatrixUse::B,
                           dx::linalg::MatrixScope::Wave> mat_1;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::F32, 16, 16, dx::linalg::MatrixUse::Accumulator,
                           dx::linalg::MatrixScope::Wave> mat_2;
static const dx::linalg::MatrixLayoutEnum lay_0 = dx::linalg::MatrixLayout::RowMajor;
static const dx::linalg::MatrixLayoutEnum lay_1 = dx::linalg::MatrixLayout::ColMajor;

ByteAddressBuffer arg_0 : register(t0, space0);
ByteAddressBuffer arg_1 : register(t1, space0);
RWByteAddressBuffer ret_0 : register(u0, space0);
groupshared float16_t alloc_0[4096];
groupshared float alloc_1[4096];

mat_1 fused_gelu_cast_0(mat_2 p_0) {
  uint i_0 = 0u;
  while (true) {
    if (!((i_0 < p_0.Length()))) {
      break;
    }
    float t_0 = p_0.Get(i_0);
    float t_1 = (0.797884583f * (t_0 + (0.044715f * ((t_0 * t_0) * t_0))));
    p_0.Set(i_0, ((0.5f * t_0) * (1.0f + tanh(t_1))));
    i_0 = (i_0 + 1u);
  }
  return p_0.Cast<dx::linalg::ComponentType::F16, dx::linalg::MatrixUse::B>();
}

struct main_inputs {
  uint local_index : SV_GroupIndex;
  uint3 group_id : SV_GroupID;
};

void main_inner(uint local_index, uint3 group_id) {
  uint v_0 = ((group_id.y * 32768u) + (group_id.x * 128u));
  uint v_1 = (GetGroupWaveIndex() * 1024u);
  for (uint i_1 = 0u; (i_1 < 32u); i_1 = (i_1 + 1u)) {
    uint t_2 = ((i_1 * 128u) + local_index);
    uint t_3 = ((v_0 + ((t_2 & 63u) * 512u)) + ((t_2 >> 6u) * 2u));
    alloc_0[(((((t_2 >> 10u) * 4u) + ((t_2 & 63u) >> 4u)) * 256u) + ((((t_2 >> 6u) & 15u) * 16u) + (t_2 & 15u)))] =
        arg_0.Load<float16_t>(t_3);
  }
  GroupMemoryBarrierWithGroupSync();
  mat_1 v_2 = mat_1::Load(alloc_0, (v_1 + 0u), 16u, lay_1);
  mat_1 v_3 = mat_1::Load(alloc_0, (v_1 + 256u), 16u, lay_1);
  mat_1 v_4 = mat_1::Load(alloc_0, (v_1 + 512u), 16u, lay_1);
  mat_1 v_5 = mat_1::Load(alloc_0, (v_1 + 768u), 16u, lay_1);
  mat_2 v_6 = mat_2::Splat(0.0f);
  mat_0 v_7 = mat_0::Load<128u>(arg_1, 0u, 32u, lay_0);
  v_6.MultiplyAccumulate(v_7, v_2);
  mat_0 v_8 = mat_0::Load<128u>(arg_1, 512u, 32u, lay_0);
  v_6.MultiplyAccumulate(v_8, v_3);
  mat_0 v_9 = mat_0::Load<128u>(arg_1, 1024u, 32u, lay_0);
  v_6.MultiplyAccumulate(v_9, v_4);
  mat_0 v_10 = mat_0::Load<128u>(arg_1, 1536u, 32u, lay_0);
  v_6.MultiplyAccumulate(v_10, v_5);
  mat_1 v_11 = fused_gelu_cast_0(v_6);
  mat_2 v_12 = mat_2::Splat(0.0f);
  mat_0 v_13 = mat_0::Load<128u>(arg_1, 2048u, 32u, lay_0);
  v_12.MultiplyAccumulate(v_13, v_2);
  mat_0 v_14 = mat_0::Load<128u>(arg_1, 2560u, 32u, lay_0);
  v_12.MultiplyAccumulate(v_14, v_3);
  mat_0 v_15 = mat_0::Load<128u>(arg_1, 3072u, 32u, lay_0);
  v_12.MultiplyAccumulate(v_15, v_4);
  mat_0 v_16 = mat_0::Load<128u>(arg_1, 3584u, 32u, lay_0);
  v_12.MultiplyAccumulate(v_16, v_5);
  mat_1 v_17 = fused_gelu_cast_0(v_12);
  mat_2 v_18 = mat_2::Splat(0.0f);
  mat_0 v_19 = mat_0::Load<128u>(arg_1, 4096u, 32u, lay_0);
  v_18.MultiplyAccumulate(v_19, v_11);
  mat_0 v_20 = mat_0::Load<128u>(arg_1, 4608u, 32u, lay_0);
  v_18.MultiplyAccumulate(v_20, v_17);
  v_18.Accumulate(v_2);
  v_18.Store(alloc_1, (v_1 + 0u), 16u, lay_0);
  mat_2 v_21 = mat_2::Splat(0.0f);
  mat_0 v_22 = mat_0::Load<128u>(arg_1, 5120u, 32u, lay_0);
  v_21.MultiplyAccumulate(v_22, v_11);
  mat_0 v_23 = mat_0::Load<128u>(arg_1, 5632u, 32u, lay_0);
  v_21.MultiplyAccumulate(v_23, v_17);
  v_21.Accumulate(v_3);
  v_21.Store(alloc_1, (v_1 + 256u), 16u, lay_0);
  mat_2 v_24 = mat_2::Splat(0.0f);
  mat_0 v_25 = mat_0::Load<128u>(arg_1, 6144u, 32u, lay_0);
  v_24.MultiplyAccumulate(v_25, v_11);
  mat_0 v_26 = mat_0::Load<128u>(arg_1, 6656u, 32u, lay_0);
  v_24.MultiplyAccumulate(v_26, v_17);
  v_24.Accumulate(v_4);
  v_24.Store(alloc_1, (v_1 + 512u), 16u, lay_0);
  mat_2 v_27 = mat_2::Splat(0.0f);
  mat_0 v_28 = mat_0::Load<128u>(arg_1, 7168u, 32u, lay_0);
  v_27.MultiplyAccumulate(v_28, v_11);
  mat_0 v_29 = mat_0::Load<128u>(arg_1, 7680u, 32u, lay_0);
  v_27.MultiplyAccumulate(v_29, v_17);
  v_27.Accumulate(v_5);
  v_27.Store(alloc_1, (v_1 + 768u), 16u, lay_0);
  GroupMemoryBarrierWithGroupSync();
  for (uint i_2 = 0u; (i_2 < 32u); i_2 = (i_2 + 1u)) {
    uint t_4 = ((i_2 * 128u) + local_index);
    uint t_5 = ((v_0 + (((t_4 >> 4u) & 63u) * 512u)) + ((((t_4 >> 10u) * 16u) + (t_4 & 15u)) * 2u));
    ret_0.Store<float16_t>(t_5, float16_t(alloc_1[t_4]));
  }
}

[WaveSize(32)]
[numthreads(128, 1, 1)]
void main(main_inputs inputs) {
  main_inner(inputs.local_index, inputs.group_id);
}
