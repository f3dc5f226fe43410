// flags: -T cs_6_10
// Noise suppression for many voice streams: each thread runs an int8 GRU over its stream's frames and writes a gain
// for each of 24 frequency bands. Weights are symmetric int8 with one scale per matrix.
#include <dx/linalg.h>

static const uint BANDS = 24;
static const uint FEATURES = 32;
static const uint UNITS = 48;

typedef vector<float, UNITS> state_t;

enum class gate : uint { update, reset, candidate };

struct tensor_desc {
    uint weights;
    uint bias;
    float scale;
    uint pad;
};

cbuffer model : register(b0) {
    tensor_desc input_gates[3];
    tensor_desc state_gates[3];
    tensor_desc gain_head;
    uint stream_count;
    uint max_frames;
};

ByteAddressBuffer blob : register(t0);
ByteAddressBuffer features : register(t1); // int8 already
StructuredBuffer<uint> frames_ready : register(t2);
RWByteAddressBuffer states : register(u0);
RWByteAddressBuffer gains : register(u1);

template <int n> vector<uint, n / 4> quantise(vector<float, n> v)
{
    vector<uint, n / 4> q;
    [unroll] for (int i = 0; i < n; i += 4)
        q[i / 4] = pack_clamp_s8(int4(round(127.0 * float4(v[i], v[i + 1], v[i + 2], v[i + 3]))));
    return q;
}

template <int rows, int words> vector<float, rows> affine(tensor_desc t, vector<uint, words> x)
{
    using namespace dx::linalg;
    typedef Matrix<ComponentType::I8, rows, words * 4, MatrixUse::A, MatrixScope::Thread> weights_t;

    weights_t w = weights_t::template Load<MatrixLayout::MulOptimal>(blob, t.weights, 0);
    vector<int, rows> bias = blob.Load<vector<int, rows> >(t.bias);
    vector<int, rows> y = MultiplyAdd<int>(w, MakeInterpretedVector<ComponentType::I8>(x), bias);
    return (vector<float, rows>)y * t.scale;
}

template <typename T> T sigmoid(T x) { return 1.0 / (1.0 + exp(-x)); }

state_t from_input(gate g, vector<uint, FEATURES / 4> x) { return affine<UNITS>(input_gates[(uint)g], x); }
state_t from_state(gate g, vector<uint, UNITS / 4> h) { return affine<UNITS>(state_gates[(uint)g], h); }

[numthreads(32, 1, 1)]
void main(uint stream : SV_DispatchThreadID)
{
    if (stream >= stream_count)
        return;

    state_t h = states.Load<state_t>(stream * UNITS * 4);
    vector<uint, UNITS / 4> hq = quantise(h);

    uint frames = min(frames_ready[stream], max_frames);
    for (uint f = 0; f < frames; f++) {
        uint slot = stream * max_frames + f;
        vector<uint, FEATURES / 4> x = features.Load<vector<uint, FEATURES / 4> >(slot * FEATURES);

        state_t z = sigmoid(from_input(gate::update, x) + from_state(gate::update, hq));
        state_t r = sigmoid(from_input(gate::reset, x) + from_state(gate::reset, hq));
        state_t c = tanh(from_input(gate::candidate, x) + r * from_state(gate::candidate, hq));
        h = z * h + (1.0 - z) * c;
        hq = quantise(h);

        gains.Store(slot * BANDS * 4, sigmoid(affine<BANDS>(gain_head, hq)));
    }
    states.Store(stream * UNITS * 4, h);
}
