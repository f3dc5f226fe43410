// flags: -T lib_6_10 -enable-16bit-types
// A closest-hit shader that evaluates a neural BRDF. Each material has a small perceptron of its own, with two to four
// layers of 32, so neighbouring rays load different weights and run different numbers of layers.

#include <dx/linalg.h>

using namespace dx::linalg;

static const uint kWidth = 32;
static const uint kWeightBytes = kWidth * kWidth * sizeof(half);
static const uint kLayerBytes = kWeightBytes + 128; // the bias, padded
static const uint kMostLayers = 4;

using Layer = Matrix<ComponentType::F16, kWidth, kWidth, MatrixUse::A, MatrixScope::Thread>;
using Features = vector<half, kWidth>;

struct Material
{
    uint firstLayer;
    uint layerCount;
    half4 latent[6];
};

struct [raypayload] Payload
{
    float3 light : read(closesthit) : write(caller);
    float3 radiance : read(caller) : write(closesthit);
};

StructuredBuffer<Material> Materials : register(t0);
ByteAddressBuffer Parameters : register(t1);

bool FetchLayer(Material material, uint index, out Layer weights, out uint biasOffset)
{
    const uint offset = (material.firstLayer + index) * kLayerBytes;
    biasOffset = offset + kWeightBytes;
    if (index >= material.layerCount)
        return false;
    weights = Layer::Load<MatrixLayout::RowMajor>(Parameters, offset, kWidth * sizeof(half));
    return true;
}

float3 Evaluate(Material material, float3 view, float3 light)
{
    Features x = (half)0;
    [unroll] for (uint axis = 0; axis < 3; ++axis)
    {
        x[axis] = (half)view[axis];
        x[4 + axis] = (half)light[axis];
    }
    [unroll] for (uint i = 0; i < 24; ++i)
        x[8 + i] = material.latent[i / 4][i % 4];

    for (uint index = 0; index < kMostLayers; ++index)
    {
        Layer weights;
        uint biasOffset;
        if (!FetchLayer(material, index, weights, biasOffset))
            break;
        VectorRef<ComponentType::F16, kWidth> bias = { Parameters, biasOffset };
        x = max(MultiplyAdd<half>(weights, x, bias), (Features)0);
    }
    return float3(x[0], x[1], x[2]);
}

[shader("closesthit")]
void ShadeHit(inout Payload payload, BuiltInTriangleIntersectionAttributes attributes)
{
    payload.radiance = Evaluate(Materials[InstanceID()], -WorldRayDirection(), payload.light);
}
