// flags: -T lib_6_10 -enable-16bit-types
// Closest-hit shader for layered materials baked into a neural BRDF. An 8-value latent code and the two directions
// go through a 16-32-32-4 decoder for each light that an inline shadow ray can reach.
#include <dx/linalg.h>

using namespace dx::linalg;

struct [raypayload] Payload
{
    float3 radiance : read(caller) : write(closesthit, miss);
    float  hitT     : read(caller) : write(closesthit, miss);
};

struct Vertex { float3 normal; float3 tangent; float2 uv; };
struct Light  { float3 position; float range; float3 intensity; };
struct SceneConstants { uint lightCount; float rayEpsilon; };
struct HitConstants   { uint firstIndex; uint networkIndex; float latentLod; };

RaytracingAccelerationStructure gScene    : register(t0);
StructuredBuffer<Light>         gLights   : register(t1);
StructuredBuffer<Vertex>        gVertices : register(t2);
Buffer<uint>                    gIndices  : register(t3);
ByteAddressBuffer               gNetworks : register(t4);
ConstantBuffer<SceneConstants>  gFrame    : register(b0);
SamplerState                    gSampler  : register(s0);

ConstantBuffer<HitConstants>    lHit      : register(b0, space1);
Texture2DArray<float4>          lLatents  : register(t0, space1);

namespace nn
{
    static const uint kNetworkBytes = 4096;

    // Reads a network's layers in the order that they were written.
    struct Cursor
    {
        uint offset;

        template<int Rows, int Cols>
        vector<half, Rows> linearLayer(vector<half, Cols> x)
        {
            typedef Matrix<ComponentType::F16, Rows, Cols, MatrixUse::A, MatrixScope::Thread> Weights;
            Weights w = Weights::template Load<MatrixLayout::RowMajor>(gNetworks, offset, Cols * sizeof(half));
            offset += Rows * Cols * sizeof(half);

            VectorRef<ComponentType::F16, Rows> b = { gNetworks, offset };
            offset = (offset + Rows * sizeof(half) + 127) / 128 * 128;
            return MultiplyAdd<half>(w, x, b);
        }
    };

    template<int N>
    vector<half, N> leakyRelu(vector<half, N> x) { return max(x, x * 0.01h); }

    float3 evalBrdf(uint network, half4 latent0, half4 latent1, float3 wi, float3 wo)
    {
        const float3 h = normalize(wi + wo);
        const vector<half, 16> x = { latent0, latent1, half3(wi), half3(wo), half(h.z), half(dot(h, wi)) };

        Cursor cursor = { network * kNetworkBytes };
        vector<half, 32> a = leakyRelu(cursor.linearLayer<32, 16>(x));
        a = leakyRelu(cursor.linearLayer<32, 32>(a));
        return exp(float3(cursor.linearLayer<4, 32>(a).xyz) - 3.0);
    }
}

Vertex interpolate(float2 bary)
{
    const float3 w = float3(1.0 - bary.x - bary.y, bary);
    Vertex v = (Vertex)0;
    for (uint corner = 0; corner < 3; corner++)
    {
        const Vertex c = gVertices[gIndices[lHit.firstIndex + PrimitiveIndex() * 3 + corner]];
        v.normal += c.normal * w[corner];
        v.tangent += c.tangent * w[corner];
        v.uv += c.uv * w[corner];
    }
    return v;
}

bool visible(float3 origin, float3 direction, float dist)
{
    RayDesc ray = { origin, gFrame.rayEpsilon, direction, max(dist, gFrame.rayEpsilon) };
    RayQuery<RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH> query;
    query.TraceRayInline(gScene, RAY_FLAG_NONE, 0xff, ray);
    query.Proceed();
    return query.CommittedStatus() == COMMITTED_NOTHING;
}

[shader("closesthit")]
void main(inout Payload payload, in BuiltInTriangleIntersectionAttributes attribs)
{
    const Vertex v = interpolate(attribs.barycentrics);
    const float3 p = WorldRayOrigin() + WorldRayDirection() * RayTCurrent();
    const float3 n = normalize(mul(v.normal, (float3x3)WorldToObject3x4()));
    const float3 b = normalize(cross(n, mul((float3x3)ObjectToWorld3x4(), v.tangent)));
    const float3x3 toLocal = float3x3(cross(b, n), b, n);
    const float3 wo = mul(toLocal, -WorldRayDirection());

    const half4 latent0 = half4(lLatents.SampleLevel(gSampler, float3(v.uv, 0), lHit.latentLod));
    const half4 latent1 = half4(lLatents.SampleLevel(gSampler, float3(v.uv, 1), lHit.latentLod));

    float3 sum = 0.0;
    for (uint i = 0; i < gFrame.lightCount; i++)
    {
        const Light light = gLights[i];
        const float dist = distance(light.position, p);
        const float3 l = (light.position - p) / dist;
        if (dist > light.range || dot(l, n) <= 0.0 || !visible(p, l, dist))
            continue;

        const float3 wi = mul(toLocal, l);
        sum += nn::evalBrdf(lHit.networkIndex, latent0, latent1, wi, wo) * light.intensity * wi.z / (dist * dist);
    }

    payload.radiance = sum;
    payload.hitT = RayTCurrent();
}
