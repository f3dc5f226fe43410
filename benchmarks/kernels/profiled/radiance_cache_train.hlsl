// flags: -T cs_6_10 -enable-16bit-types
// One training step of a neural radiance cache: frequency encoding, a 32-64-64-64-4 network, a relative L2 loss,
// and weight and bias gradients accumulated with outer products. One training record per thread.
#include <dx/linalg.h>
using namespace dx::linalg;

#define HIDDEN_LAYERS 3
static const int kIn = 32, kWidth = 64, kOut = 4;

struct Record
{
    float3 position;
    float roughness;
    float3 direction;
    float pdf;
    float3 radiance;
    uint flags;
};

cbuffer Training : register(b0)
{
    uint4 gLayers[HIDDEN_LAYERS + 1]; // x: weights, y: transposed weights, z: bias, w: weight gradient
    uint gRecordCount;
    float gLossScale;
};

StructuredBuffer<Record> gRecords : register(t0);
ByteAddressBuffer gParams : register(t1);
RWByteAddressBuffer gWeightGrads : register(u0);
RWByteAddressBuffer gBiasGrads : register(u1);

template <int In, int Out>
struct Dense
{
    uint index;
    vector<half, In> input;

    vector<half, Out> forward(uint layer, vector<half, In> x)
    {
        using W = Matrix<ComponentType::F16, Out, In, MatrixUse::A, MatrixScope::Thread>;
        index = layer;
        input = x;
        VectorRef<ComponentType::F16, Out> bias = { gParams, gLayers[layer].z };
        return MultiplyAdd<half>(W::template Load<MatrixLayout::MulOptimal>(gParams, gLayers[layer].x, 0), x, bias);
    }

    void accumulate(vector<half, Out> dy)
    {
        OuterProduct<ComponentType::F16>(dy, input).InterlockedAccumulate(gWeightGrads, gLayers[index].w);
        InterlockedAccumulate(gBiasGrads, index * kWidth * sizeof(half), dy);
    }

    // The gradient before the ReLU that made this layer's input.
    vector<half, In> backward(vector<half, Out> dy)
    {
        using WT = Matrix<ComponentType::F16, In, Out, MatrixUse::A, MatrixScope::Thread>;
        accumulate(dy);
        WT wt = WT::template Load<MatrixLayout::MulOptimal>(gParams, gLayers[index].y, 0);
        return select(input > 0.0h, Multiply<half>(wt, dy), 0.0h);
    }
};

template <int N>
vector<half, N> relu(vector<half, N> v) { return max(v, (vector<half, N>)0); }

vector<half, kIn> encode(Record r)
{
    vector<half, kIn> f = 1.0h;
    [unroll] for (int octave = 0; octave < 4; ++octave)
    {
        [unroll] for (int axis = 0; axis < 3; ++axis)
        {
            float phase = r.position[axis] * 3.14159265 * (1u << octave);
            f[octave * 6 + axis * 2] = half(sin(phase));
            f[octave * 6 + axis * 2 + 1] = half(cos(phase));
        }
    }
    f[24] = half(r.direction.x);
    f[25] = half(r.direction.y);
    f[26] = half(r.direction.z);
    f[27] = half(1 - exp(-r.roughness));
    return f;
}

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    if (id.x >= gRecordCount)
        return;
    Record record = gRecords[id.x];
    if (any(isnan(record.radiance)))
        return;

    Dense<kIn, kWidth> first;
    Dense<kWidth, kWidth> hidden[HIDDEN_LAYERS - 1];
    Dense<kWidth, kOut> last;

    vector<half, kWidth> h = relu(first.forward(0, encode(record)));
    [unroll] for (int up = 0; up < HIDDEN_LAYERS - 1; ++up)
        h = relu(hidden[up].forward(up + 1, h));
    float3 predicted = last.forward(HIDDEN_LAYERS, h).rgb;

    float luminance = dot(predicted, float3(0.299, 0.587, 0.114));
    float3 dLoss = 2 * gLossScale * (predicted - record.radiance) / (luminance * luminance + 0.01) / gRecordCount;

    vector<half, kWidth> g = last.backward(half4(half3(dLoss), 0));
    [unroll] for (int down = HIDDEN_LAYERS - 2; down >= 0; --down)
        g = hidden[down].backward(g);
    first.accumulate(g);
}
