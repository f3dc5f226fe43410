// flags: -T cs_6_10 -enable-16bit-types
// Muon optimiser step for a stack of 64 x 128 layers, one to a group: update the momentum, orthogonalise it with
// five Newton-Schulz iterations X <- a X + (b G + c G G) X where G = X X^T, and subtract it from the weights.
#include <dx/linalg.h>

using namespace dx::linalg;

#define ROWS 64
#define COLS 128
#define GROUP_SIZE 256

cbuffer Optimiser : register(b0)
{
    float learningRate;
    float momentumDecay;
};

StructuredBuffer<float>   gradients : register(t0);
RWStructuredBuffer<float> momentum  : register(u0);
RWByteAddressBuffer       weights   : register(u1);

#define GROUP_MATRIX(type, m, n, use) Matrix<ComponentType::type, m, n, MatrixUse::use, MatrixScope::ThreadGroup>
typedef GROUP_MATRIX(F16, ROWS, COLS, A)           WideLeft;
typedef GROUP_MATRIX(F16, ROWS, COLS, B)           WideRight;
typedef GROUP_MATRIX(F16, COLS, ROWS, B)           TallRight;
typedef GROUP_MATRIX(F32, ROWS, COLS, Accumulator) Wide;
typedef GROUP_MATRIX(F32, ROWS, ROWS, Accumulator) Square;

static const float3 coefficients = float3(3.4445, -4.7750, 2.0315);

groupshared half  update[ROWS * COLS];
groupshared float partial[GROUP_SIZE];

float GroupSum(float value, uint thread)
{
    partial[thread] = value;
    GroupMemoryBarrierWithGroupSync();

    [unroll]
    for (uint width = GROUP_SIZE / 2; width > 0; width >>= 1)
    {
        if (thread < width)
            partial[thread] += partial[thread + width];
        GroupMemoryBarrierWithGroupSync();
    }
    return partial[0];
}

void Scale(inout Wide m, float factor)
{
    for (uint i = 0; i < m.Length(); ++i)
        m.Set(i, m.Get(i) * factor);
}

Wide Iterate(Wide x)
{
    WideLeft  left       = x.Cast<ComponentType::F16, MatrixUse::A>();
    WideRight right      = x.Cast<ComponentType::F16, MatrixUse::B>();
    TallRight transposed = x.Cast<ComponentType::F16, MatrixUse::B, true>();

    Square gram = Multiply<ComponentType::F32>(left, transposed);
    Square poly = Multiply<ComponentType::F32>(gram.Cast<ComponentType::F16, MatrixUse::A>(),
                                               gram.Cast<ComponentType::F16, MatrixUse::B>());
    for (uint i = 0; i < poly.Length(); ++i)
        poly.Set(i, coefficients.y * gram.Get(i) + coefficients.z * poly.Get(i));

    Scale(x, coefficients.x);
    x.MultiplyAccumulate(poly.Cast<ComponentType::F16, MatrixUse::A>(), right);
    return x;
}

[numthreads(GROUP_SIZE, 1, 1)]
void main(uint3 layer : SV_GroupID, uint thread : SV_GroupIndex)
{
    const uint first = layer.x * ROWS * COLS;

    float nesterov[ROWS * COLS / GROUP_SIZE];
    float squares = 0;
    for (uint n = 0; n < ROWS * COLS / GROUP_SIZE; ++n)
    {
        const uint at = first + n * GROUP_SIZE + thread;
        const float m = lerp(gradients[at], momentum[at], momentumDecay);
        momentum[at] = m;
        nesterov[n] = lerp(gradients[at], m, momentumDecay);
        squares += nesterov[n] * nesterov[n];
    }

    const float norm = sqrt(GroupSum(squares, thread));
    if (norm < 1e-12)
        return;

    for (uint q = 0; q < ROWS * COLS / GROUP_SIZE; ++q)
        update[q * GROUP_SIZE + thread] = half(nesterov[q] / norm);
    GroupMemoryBarrierWithGroupSync();

    Wide x = Wide::Splat(0.0f);
    x.Accumulate(WideLeft::Load(update, 0, COLS, MatrixLayout::RowMajor));

    for (int iteration = 0; iteration < 5; ++iteration)
        x = Iterate(x);

    Scale(x, -learningRate);
    x.InterlockedAccumulate(weights, first * 4, COLS * 4, MatrixLayout::RowMajor);
}
