// flags: -T cs_6_10 -enable-16bit-types
// One a-trous level of a kernel-predicting denoiser. A small FP8 network turns the differences between a pixel and
// its 3x3 neighbours into nine filter weights and a history blend factor.
#include <dx/linalg.h>
using namespace dx::linalg;

#define ALIGN_UP(x, a)  (((x) + (a) - 1) & ~((a) - 1))

//      name  in  out
#define NETWORK(X) \
    X(Enc,  48, 32) \
    X(Mid,  32, 32) \
    X(Head, 32, 12)

// Each layer is a row-major FP8 matrix and then its half bias.
enum Offsets {
    kEncWeights  = 0,
    kEncBias     = kEncWeights + 32 * 48,
    kMidWeights  = ALIGN_UP(kEncBias + 32 * 2, 128),
    kMidBias     = kMidWeights + 32 * 32,
    kHeadWeights = ALIGN_UP(kMidBias + 32 * 2, 128),
    kHeadBias    = kHeadWeights + 12 * 32,
    kLevelBytes  = ALIGN_UP(kHeadBias + 12 * 2, 128)
};

cbuffer Pass : register(b0) { int2 resolution; uint level; float depthSigma; };
ByteAddressBuffer   network     : register(t0);
Texture2D<float4>   radiance    : register(t1); // a: variance
Texture2D<float4>   normalDepth : register(t2);
Texture2D<float4>   history     : register(t3);
RWTexture2D<float4> filtered    : register(u0);

#define DEFINE_LAYER(name, nIn, nOut)                                                                       \
    vector<half, nOut> Run##name(vector<half, nIn> x) {                                                     \
        typedef Matrix<ComponentType::F8_E4M3FN, nOut, nIn, MatrixUse::A, MatrixScope::Thread> Weights;     \
        const uint base = level * kLevelBytes;                                                              \
        Weights w = Weights::Load<MatrixLayout::RowMajor>(network, base + k##name##Weights, nIn);           \
        VectorRef<ComponentType::F16, nOut> b = { network, base + k##name##Bias };                          \
        return MultiplyAdd<half>(w, Convert<ComponentType::F8_E4M3FN, ComponentType::F16>(x), b);           \
    }
NETWORK(DEFINE_LAYER)
#undef DEFINE_LAYER

#define LEAKY(v) max(v, v * 0.0625h)

float LogLuma(float3 c) { return log2(1.0 + dot(c, float3(0.25, 0.5, 0.25))); }

[numthreads(8, 8, 1)]
void main(int2 pixel : SV_DispatchThreadID) {
    if (any(pixel >= resolution)) return;

    const float4 centre = radiance[pixel];
    const float4 surface = normalDepth[pixel];
    if (surface.w <= 0.0) { // sky
        filtered[pixel] = centre;
        return;
    }

    float4 taps[9];
    vector<half, 48> features = 0;
    [unroll] for (int t = 0; t < 9; t++) {
        int2 p = clamp(pixel + (int2(t % 3 - 1, t / 3 - 1) << level), 0, resolution - 1);
        float4 g = normalDepth[p];
        taps[t] = radiance[p];
        features[5 * t + 0] = (half)(LogLuma(taps[t].rgb) - LogLuma(centre.rgb));
        features[5 * t + 1] = (half)sqrt(taps[t].a);
        features[5 * t + 2] = (half)dot(g.xyz, surface.xyz);
        features[5 * t + 3] = (half)saturate(abs(g.w - surface.w) / (depthSigma * surface.w));
        features[5 * t + 4] = (half)(g.w > 0.0);
    }
    const float4 previous = history[pixel];
    features[45] = (half)(LogLuma(previous.rgb) - LogLuma(centre.rgb));
    features[46] = (half)sqrt(previous.a);

    vector<half, 32> a = RunEnc(features);
    a = LEAKY(a);
    vector<half, 32> b = RunMid(a);
    vector<half, 12> logits = RunHead(a + LEAKY(b));

    float4 sum = 0;
    float total = 0;
    [unroll] for (int k = 0; k < 9; k++) {
        float w = exp(clamp((float)logits[k], -16.0, 16.0));
        sum += taps[k] * float4(w, w, w, w * w);
        total += w;
    }
    sum /= float4(total.xxx, total * total);
    filtered[pixel] = lerp(sum, previous, rcp(1.0 + exp(-(float)logits[9])));
}
