// flags: -T cs_6_10 -enable-16bit-types
// Reverse-mode derivative of a sine-activated image network (4-32-32-4) with a squared-error loss, in the form that
// a differentiating shading-language compiler emits. Each thread takes one random texel.
#pragma pack_matrix(column_major)
#include <dx/linalg.h>

struct GlobalParams_0
{
    uint2 extent_0;
    uint seed_0;
    float lossScale_0;
};

cbuffer globalParams_0 : register(b0)
{
    GlobalParams_0 globalParams_1;
}
Texture2D<float4 > target_0 : register(t0);
ByteAddressBuffer weights_0 : register(t1);
RWByteAddressBuffer gradients_0 : register(u0);

struct s_bwd_prop_eval_Intermediates_0
{
    vector<half,4> _S1;
    vector<half,32> _S2;
    vector<half,32> _S3;
};

template<typename T, int M, int K, dx::linalg::MatrixLayoutEnum L>
vector<T,M> __linalg_mul(ByteAddressBuffer buf, uint off, uint stride, vector<T,K> v)
{
    using Mat = dx::linalg::Matrix<dx::linalg::__detail::TypeTraits<T>::CompType, M, K, dx::linalg::MatrixUse::A,
                                   dx::linalg::MatrixScope::Thread>;
    return dx::linalg::Multiply<T>(Mat::template Load<L>(buf, off, stride), v);
}

template<typename T, int M, int N>
void __linalg_outer(RWByteAddressBuffer buf, uint off, vector<T,M> a, vector<T,N> b)
{
    dx::linalg::OuterProduct<dx::linalg::ComponentType::F32>(a, b).InterlockedAccumulate(buf, off);
}

uint pcg_0(uint v_0)
{
    uint state_0 = v_0 * 747796405U + 2891336453U;
    uint word_0 = ((state_0 >> ((state_0 >> 28U) + 4U)) ^ state_0) * 277803737U;
    return (word_0 >> 22U) ^ word_0;
}

#line 41 "siren.slang"
vector<half,4> s_primal_ctx_eval_0(vector<half,4> x_0, out s_bwd_prop_eval_Intermediates_0 _s_diff_ctx_0)
{
    _s_diff_ctx_0._S1 = x_0;
    vector<half,32> _S4 = __linalg_mul<half, 32, 4, dx::linalg::MatrixLayout::RowMajor>(weights_0, 0U, 16U, x_0);
    vector<half,32> _S5 = _S4 + weights_0.Load<vector<half,32> >(3072U);
    _s_diff_ctx_0._S2 = _S5;
    vector<half,32> _S6 = sin(_S5);
    vector<half,32> _S7 = __linalg_mul<half, 32, 32, dx::linalg::MatrixLayout::RowMajor>(weights_0, 512U, 64U, _S6);
    vector<half,32> _S8 = _S7 + weights_0.Load<vector<half,32> >(3136U);
    _s_diff_ctx_0._S3 = _S8;
    vector<half,32> _S9 = sin(_S8);
    vector<half,4> _S10 = __linalg_mul<half, 4, 32, dx::linalg::MatrixLayout::RowMajor>(weights_0, 2560U, 64U, _S9);
    return _S10 + weights_0.Load<vector<half,4> >(3200U);
}

#line 41
void s_bwd_prop_eval_0(vector<half,4> _s_dOut_0, s_bwd_prop_eval_Intermediates_0 _s_diff_ctx_1)
{
    __linalg_outer(gradients_0, 8192U, _s_dOut_0, sin(_s_diff_ctx_1._S3));
    dx::linalg::InterlockedAccumulate(gradients_0, 12544U, (vector<float,4>)_s_dOut_0);
    vector<half,32> _S11 =
        __linalg_mul<half, 32, 4, dx::linalg::MatrixLayout::ColMajor>(weights_0, 2560U, 64U, _s_dOut_0);
    vector<half,32> _S12 = _S11 * cos(_s_diff_ctx_1._S3);
    __linalg_outer(gradients_0, 4096U, _S12, sin(_s_diff_ctx_1._S2));
    dx::linalg::InterlockedAccumulate(gradients_0, 12416U, (vector<float,32>)_S12);
    vector<half,32> _S13 = __linalg_mul<half, 32, 32, dx::linalg::MatrixLayout::ColMajor>(weights_0, 512U, 64U, _S12);
    vector<half,32> _S14 = _S13 * cos(_s_diff_ctx_1._S2);
    __linalg_outer(gradients_0, 0U, _S14, _s_diff_ctx_1._S1);
    dx::linalg::InterlockedAccumulate(gradients_0, 12288U, (vector<float,32>)_S14);
    return;
}

#line 68
[numthreads(128, 1, 1)]
void main(uint3 tid_0 : SV_DispatchThreadID)
{
    uint _S15 = pcg_0(tid_0.x + pcg_0(globalParams_1.seed_0));
    uint2 texel_0 = uint2(_S15, pcg_0(_S15)) % globalParams_1.extent_0;
    float2 uv_0 = (float2(texel_0) + 0.5f) / float2(globalParams_1.extent_0) * 2.0f - 1.0f;
    s_bwd_prop_eval_Intermediates_0 _S16;
    vector<half,4> _S17 = s_primal_ctx_eval_0(half4(float4(uv_0, uv_0.x * uv_0.y, length(uv_0)) * 30.0f), _S16);
    float4 _S18 = (float4(_S17) - target_0.Load(int3(int2(texel_0), int(0)))) * globalParams_1.lossScale_0;
    s_bwd_prop_eval_0(half4(_S18 + _S18), _S16);
    return;
}
