// flags: -T lib_6_10 -enable-16bit-types
// A ray tracing intersection shader that sphere-traces a neural signed distance field inside the unit box. Features
// come from a 3-D grid; the normal is the network's gradient, by central differences.
#include <dx/linalg.h>
using namespace dx::linalg;

static const int kFeatures = 8;
static const int kNeurons = 32;
static const int kMaxSteps = 48;

struct SurfaceAttributes {
    float3 normal;
};

struct ShapeRecord {
    uint networkOffset;
    uint networkLayerSize;
    uint depth;
    float epsilon;
};

ConstantBuffer<ShapeRecord> shape : register(b0, space1);
Texture3D<half4> featureGrid : register(t0, space1);
ByteAddressBuffer networks : register(t0);
SamplerState trilinear : register(s0);

template <int Out, int In>
vector<half, Out> layer(vector<half, In> x, inout uint offset) {
    typedef Matrix<ComponentType::F16, Out, In, MatrixUse::A, MatrixScope::Thread> W;
    const uint biasBytes = 128;
    vector<half, Out> bias = networks.Load<vector<half, Out> >(offset);
    W w = W::template Load<MatrixLayout::MulOptimal>(networks, offset + biasBytes, 0);
    offset += shape.networkLayerSize;
    return MultiplyAdd<half>(w, x, bias);
}

vector<half, kNeurons> softplus(vector<half, kNeurons> x) {
    return 0.5h * (x + sqrt(x * x + 0.01h));
}

float signedDistance(float3 p) {
    half4 grid = featureGrid.SampleLevel(trilinear, p * 0.5 + 0.5, 0);
    vector<half, kFeatures> x = { grid, half3(p), half(length(p)) };

    uint offset = shape.networkOffset;
    vector<half, kNeurons> h = softplus(layer<kNeurons>(x, offset));
    for (uint i = 1; i < shape.depth; i++)
        h += softplus(layer<kNeurons>(h, offset));
    return layer<4>(h, offset).x;
}

float3 gradient(float3 p) {
    float3 g = 0;
    [loop] for (int i = 0; i < 6; i++) {
        float3 axis = float3(i / 2 == 0, i / 2 == 1, i / 2 == 2) * ((i & 1) ? -1.0 : 1.0);
        g += axis * signedDistance(p + axis * 4 * shape.epsilon);
    }
    return normalize(g);
}

bool clipToBox(float3 o, float3 d, out float tNear, out float tFar) {
    float3 a = (-1 - o) / d, b = (1 - o) / d;
    float3 lo = min(a, b), hi = max(a, b);
    tNear = max(max(lo.x, lo.y), max(lo.z, RayTMin()));
    tFar = min(min(hi.x, hi.y), min(hi.z, RayTCurrent()));
    return tNear <= tFar;
}

[shader("intersection")]
void main() {
    const float3 o = ObjectRayOrigin(), d = ObjectRayDirection();
    float t, tFar;
    if (!clipToBox(o, d, t, tFar))
        return;

    int steps = 0;
    do {
        float dist = signedDistance(o + t * d);
        if (dist < shape.epsilon) {
            SurfaceAttributes attr = { gradient(o + t * d) };
            ReportHit(t, 0, attr);
            return;
        }
        t += dist / length(d);
    } while (t < tFar && ++steps < kMaxSteps);
}
