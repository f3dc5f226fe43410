// flags: -T cs_6_10 -enable-16bit-types
// Training pass of a neural radiance cache. Each thread runs one path sample forward through a 32-64-64-64-4 MLP,
// takes the relative L2 loss and back-propagates, adding weight gradients as outer products.
#include <dx/linalg.h>

using namespace dx::linalg;

#define INPUTS 32
#define WIDTH 64
#define OUTPUTS 4
#define INNER_LAYERS 2
#define LAYERS (INNER_LAYERS + 2)

struct TrainingSample
{
    float3 position;
    float  roughness;
    float3 direction;
    float3 albedo;
    float3 radiance;
};

cbuffer Training : register(b0)
{
    uint4  g_Offsets[LAYERS];   // x weights, y transposed weights, z weight gradients, w bias and its gradient
    float3 g_SceneMin;
    uint   g_SampleCount;
    float3 g_SceneInvExtent;
    float  g_LossScale;
};

StructuredBuffer<TrainingSample> g_Samples       : register(t0);
ByteAddressBuffer                g_Weights       : register(t1);
ByteAddressBuffer                g_Biases        : register(t2);
RWByteAddressBuffer              g_WeightGrads   : register(u0);
RWByteAddressBuffer              g_BiasGrads     : register(u1);
RWStructuredBuffer<float>        g_LossPerWave   : register(u2);

template <int In, int Out>
struct Dense
{
    static vector<half, Out> Forward(uint layer, vector<half, In> x)
    {
        using W = Matrix<ComponentType::F16, Out, In, MatrixUse::A, MatrixScope::Thread>;
        W w = W::template Load<MatrixLayout::MulOptimal>(g_Weights, g_Offsets[layer].x, 0);
        VectorRef<ComponentType::F16, Out> bias = { g_Biases, g_Offsets[layer].w };
        return MultiplyAdd<half>(w, x, bias);
    }

    static void AddGradients(uint layer, vector<half, In> x, vector<half, Out> dy)
    {
        Matrix<ComponentType::F16, Out, In, MatrixUse::Accumulator, MatrixScope::Thread> dw =
            OuterProduct<ComponentType::F16>(dy, x);
        dw.InterlockedAccumulate(g_WeightGrads, g_Offsets[layer].z);
        InterlockedAccumulate(g_BiasGrads, g_Offsets[layer].w, dy);
    }

    // Returns the gradient before the ReLU that produced x.
    static vector<half, In> Backward(uint layer, vector<half, In> x, vector<half, Out> dy)
    {
        AddGradients(layer, x, dy);
        using Wt = Matrix<ComponentType::F16, In, Out, MatrixUse::A, MatrixScope::Thread>;
        Wt wt = Wt::template Load<MatrixLayout::MulOptimal>(g_Weights, g_Offsets[layer].y, 0);
        return select(x > 0.0h, Multiply<half>(wt, dy), (vector<half, In>)0);
    }
};

template <int N>
vector<half, N> Relu(vector<half, N> x)
{
    return max(x, (vector<half, N>)0);
}

vector<half, INPUTS> Encode(TrainingSample s)
{
    vector<half, INPUTS> e = (vector<half, INPUTS>)1;
    const float3 p = (s.position - g_SceneMin) * g_SceneInvExtent;

    [unroll]
    for (int axis = 0; axis < 3; axis++)
    {
        [unroll]
        for (int octave = 0; octave < 8; octave++)
            e[axis * 8 + octave] = half(abs(frac(p[axis] * (1u << octave)) * 4 - 2) - 1);

        e[24 + axis] = half(s.direction[axis]);
        e[27 + axis] = half(s.albedo[axis]);
    }
    e[30] = half(1 - exp(-s.roughness));
    return e;
}

[numthreads(64, 1, 1)]
void main(uint3 dtid : SV_DispatchThreadID)
{
    if (dtid.x >= g_SampleCount)
        return;

    const TrainingSample s = g_Samples[dtid.x];
    if (any(isnan(s.radiance)))
        return;

    const vector<half, INPUTS> encoded = Encode(s);
    vector<half, WIDTH> hidden[INNER_LAYERS + 1];
    hidden[0] = Relu(Dense<INPUTS, WIDTH>::Forward(0, encoded));

    [unroll]
    for (int l = 1; l <= INNER_LAYERS; l++)
        hidden[l] = Relu(Dense<WIDTH, WIDTH>::Forward(l, hidden[l - 1]));

    const float3 predicted = Dense<WIDTH, OUTPUTS>::Forward(LAYERS - 1, hidden[INNER_LAYERS]).rgb;

    const float luminance = dot(predicted, float3(0.2126, 0.7152, 0.0722));
    const float3 error = predicted - s.radiance;
    const float weight = rcp(luminance * luminance + 0.01);
    const half4 dLoss = half4(half3(2 * error * weight * g_LossScale / g_SampleCount), 0);

    vector<half, WIDTH> delta = Dense<WIDTH, OUTPUTS>::Backward(LAYERS - 1, hidden[INNER_LAYERS], dLoss);

    [unroll]
    for (int b = INNER_LAYERS; b >= 1; b--)
        delta = Dense<WIDTH, WIDTH>::Backward(b, hidden[b - 1], delta);

    Dense<INPUTS, WIDTH>::AddGradients(0, encoded, delta);

    const float loss = WaveActiveSum(dot(error, error) * weight);
    if (WaveIsFirstLane())
        g_LossPerWave[(dtid.x / 64) * GetGroupWaveCount() + GetGroupWaveIndex()] = loss;
}
