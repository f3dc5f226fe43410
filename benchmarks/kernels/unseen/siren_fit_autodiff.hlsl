// flags: -T cs_6_10 -enable-16bit-types
// Fits a sine-activated network (16-32-32-32-4) to an HDR environment map: the forward pass and its reverse-mode
// derivative for one random texel a thread, with float gradients. In the form that an autodiff compiler emits.
#pragma pack_matrix(column_major)
#include <dx/linalg.h>

struct GlobalParams_0
{
    uint2 resolution_0;
    uint seed_0;
    float invBatch_0;
};

cbuffer globalParams_0 : register(b0)
{
    GlobalParams_0 globalParams_0;
}

Texture2D<float4 > target_0 : register(t0);
ByteAddressBuffer params_0 : register(t1);
RWByteAddressBuffer grads_0 : register(u0);

uint pcg_0(inout uint state_0)
{
    uint _S1 = state_0 * 747796405U + 2891336453U;
    state_0 = _S1;
    uint word_0 = ((_S1 >> ((_S1 >> 28U) + 4U)) ^ _S1) * 277803737U;
    return (word_0 >> 22U) ^ word_0;
}

typedef dx::linalg::Matrix<dx::linalg::ComponentType::F16, int(32), int(16), dx::linalg::MatrixUse::A,
    dx::linalg::MatrixScope::Thread> Weights_0;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::F32, int(32), int(16), dx::linalg::MatrixUse::Accumulator,
    dx::linalg::MatrixScope::Thread> Grad_0;

vector<half,32> s_primal_ctx_linear_0(uint w_0, uint b_0, vector<half,16> x_0)
{
    Weights_0 _S2 = Weights_0::Load<dx::linalg::MatrixLayout::RowMajor>(params_0, w_0, 32U);
    vector<half,32> _S3 = params_0.Load<vector<half,32> >(b_0);
    return dx::linalg::MultiplyAdd<half>(_S2, x_0, _S3);
}

void s_bwd_prop_linear_0(uint w_0, uint dw_0, uint db_0, vector<half,16> x_0, vector<half,32> dy_0)
{
    Grad_0 _S4 = dx::linalg::OuterProduct<dx::linalg::ComponentType::F32>(dy_0, x_0);
    _S4.InterlockedAccumulate(grads_0, dw_0);
    dx::linalg::InterlockedAccumulate(grads_0, db_0, (vector<float,32>)dy_0);
    return;
}

typedef dx::linalg::Matrix<dx::linalg::ComponentType::F16, int(32), int(32), dx::linalg::MatrixUse::A,
    dx::linalg::MatrixScope::Thread> Weights_1;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::F16, int(32), int(32), dx::linalg::MatrixUse::A,
    dx::linalg::MatrixScope::Thread> WeightsT_1;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::F32, int(32), int(32), dx::linalg::MatrixUse::Accumulator,
    dx::linalg::MatrixScope::Thread> Grad_1;

vector<half,32> s_primal_ctx_linear_1(uint w_1, uint b_1, vector<half,32> x_1)
{
    Weights_1 _S2 = Weights_1::Load<dx::linalg::MatrixLayout::RowMajor>(params_0, w_1, 64U);
    vector<half,32> _S3 = params_0.Load<vector<half,32> >(b_1);
    return dx::linalg::MultiplyAdd<half>(_S2, x_1, _S3);
}

void s_bwd_prop_linear_1(uint w_1, uint dw_1, uint db_1, vector<half,32> x_1, vector<half,32> dy_1,
    out vector<half,32> dx_1)
{
    Grad_1 _S4 = dx::linalg::OuterProduct<dx::linalg::ComponentType::F32>(dy_1, x_1);
    _S4.InterlockedAccumulate(grads_0, dw_1);
    dx::linalg::InterlockedAccumulate(grads_0, db_1, (vector<float,32>)dy_1);
    WeightsT_1 _S5 = WeightsT_1::Load<dx::linalg::MatrixLayout::ColMajor>(params_0, w_1, 64U);
    dx_1 = dx::linalg::Multiply<half>(_S5, dy_1);
    return;
}

typedef dx::linalg::Matrix<dx::linalg::ComponentType::F16, int(4), int(32), dx::linalg::MatrixUse::A,
    dx::linalg::MatrixScope::Thread> Weights_2;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::F16, int(32), int(4), dx::linalg::MatrixUse::A,
    dx::linalg::MatrixScope::Thread> WeightsT_2;
typedef dx::linalg::Matrix<dx::linalg::ComponentType::F32, int(4), int(32), dx::linalg::MatrixUse::Accumulator,
    dx::linalg::MatrixScope::Thread> Grad_2;

vector<half,4> s_primal_ctx_linear_2(uint w_2, uint b_2, vector<half,32> x_2)
{
    Weights_2 _S2 = Weights_2::Load<dx::linalg::MatrixLayout::RowMajor>(params_0, w_2, 64U);
    vector<half,4> _S3 = params_0.Load<vector<half,4> >(b_2);
    return dx::linalg::MultiplyAdd<half>(_S2, x_2, _S3);
}

void s_bwd_prop_linear_2(uint w_2, uint dw_2, uint db_2, vector<half,32> x_2, vector<half,4> dy_2,
    out vector<half,32> dx_2)
{
    Grad_2 _S4 = dx::linalg::OuterProduct<dx::linalg::ComponentType::F32>(dy_2, x_2);
    _S4.InterlockedAccumulate(grads_0, dw_2);
    dx::linalg::InterlockedAccumulate(grads_0, db_2, (vector<float,4>)dy_2);
    WeightsT_2 _S5 = WeightsT_2::Load<dx::linalg::MatrixLayout::ColMajor>(params_0, w_2, 64U);
    dx_2 = dx::linalg::Multiply<half>(_S5, dy_2);
    return;
}

[numthreads(128, 1, 1)]
void main(uint3 tid_0 : SV_DispatchThreadID)
{
    uint rng_0 = tid_0.x ^ globalParams_0.seed_0;
    uint _S6 = pcg_0(rng_0);
    uint _S7 = pcg_0(rng_0);
    uint2 texel_0 = uint2(_S6, _S7) % globalParams_0.resolution_0;
    float2 uv_0 = (float2(texel_0) + 0.5f) / float2(globalParams_0.resolution_0);
    vector<half,16> a_0 = (vector<half,16>)0.0h;
    int i_0 = int(0);
    for(;;)
    {
        if(i_0 < int(4))
        {
        }
        else
        {
            break;
        }
        float2 _S8 = uv_0 * (6.28318548202514648f * float(int(1) << i_0));
        int _S9 = i_0 * int(4);
        a_0[_S9] = half(sin(_S8.x));
        a_0[_S9 + int(1)] = half(cos(_S8.x));
        a_0[_S9 + int(2)] = half(sin(_S8.y));
        a_0[_S9 + int(3)] = half(cos(_S8.y));
        i_0 = i_0 + int(1);
    }
    vector<half,32> z_0 = s_primal_ctx_linear_0(0U, 1024U, a_0);
    vector<half,32> a_1 = sin(z_0);
    vector<half,32> z_1 = s_primal_ctx_linear_1(1152U, 3200U, a_1);
    vector<half,32> a_2 = sin(z_1);
    vector<half,32> z_2 = s_primal_ctx_linear_1(3328U, 5376U, a_2);
    vector<half,32> a_3 = sin(z_2);
    vector<half,4> z_3 = s_primal_ctx_linear_2(5504U, 5760U, a_3);
    float3 _S10 = log(target_0.Load(int3(int2(texel_0), int(0))).xyz + 1.0f);
    float3 _S11 = (float3(z_3.xyz) - _S10) * (2.0f * globalParams_0.invBatch_0);
    vector<half,4> dz_3 = vector<half,4>(vector<half,3>(_S11), 0.0h);
    vector<half,32> da_3;
    s_bwd_prop_linear_2(5504U, 12672U, 16768U, a_3, dz_3, da_3);
    vector<half,32> dz_2 = da_3 * cos(z_2);
    vector<half,32> da_2;
    s_bwd_prop_linear_1(3328U, 8448U, 12544U, a_2, dz_2, da_2);
    vector<half,32> dz_1 = da_2 * cos(z_1);
    vector<half,32> da_1;
    s_bwd_prop_linear_1(1152U, 4224U, 8320U, a_1, dz_1, da_1);
    vector<half,32> dz_0 = da_1 * cos(z_0);
    s_bwd_prop_linear_0(0U, 0U, 4096U, a_0, dz_0);
    return;
}
