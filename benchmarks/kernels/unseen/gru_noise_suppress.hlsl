// flags: -T cs_6_10 -enable-16bit-types
// Noise suppression for many voice streams at once, one stream to a thread. A GRU reads 24 band energies a frame
// and gives a gain for each band; its state is carried from one dispatch to the next.
#include <dx/linalg.h>

using namespace dx::linalg;

static const int BANDS = 24;
static const int UNITS = 64;

typedef vector<half, BANDS> bands_t;
typedef vector<half, UNITS> state_t;

typedef Matrix<ComponentType::F16, UNITS, BANDS, MatrixUse::A, MatrixScope::Thread> input_weights_t;
typedef Matrix<ComponentType::F16, UNITS, UNITS, MatrixUse::A, MatrixScope::Thread> state_weights_t;
typedef Matrix<ComponentType::F16, BANDS, UNITS, MatrixUse::A, MatrixScope::Thread> gain_weights_t;

/* The model file: three gates (update, reset, candidate), then the output layer. */
static const uint INPUT_BYTES = UNITS * BANDS * 2;
static const uint STATE_BYTES = UNITS * UNITS * 2;
static const uint GATE_BYTES  = INPUT_BYTES + STATE_BYTES + UNITS * 2;
static const uint GAIN_OFFSET = 3 * GATE_BYTES;

cbuffer block : register(b0)
{
    uint  stream_count;
    uint  max_frames;
    float gain_floor;
    float release;
};

ByteAddressBuffer       model        : register(t0);
ByteAddressBuffer       band_energy  : register(t1);
StructuredBuffer<uint>  frames_ready : register(t2);
RWByteAddressBuffer     saved_state  : register(u0);
RWByteAddressBuffer     band_gain    : register(u1);

struct gate
{
    input_weights_t w;
    state_weights_t u;
    state_t bias;

    state_t eval(bands_t x, state_t h)
    {
        return MultiplyAdd<half>(u, h, MultiplyAdd<half>(w, x, bias));
    }
};

void load_gate(uint index, out gate g)
{
    uint at = index * GATE_BYTES;
    g.w = input_weights_t::Load<MatrixLayout::RowMajor>(model, at, BANDS * 2);
    at += INPUT_BYTES;
    g.u = state_weights_t::Load<MatrixLayout::RowMajor>(model, at, UNITS * 2);
    at += STATE_BYTES;
    g.bias = model.Load<state_t>(at);
}

template <typename V>
V sigmoid(V v)
{
    return 0.5h + 0.5h * tanh(0.5h * v);
}

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    const uint stream = id.x;
    if (stream >= stream_count)
        return;

    gate update, reset, candidate;
    load_gate(0, update);
    load_gate(1, reset);
    load_gate(2, candidate);

    gain_weights_t to_gain = gain_weights_t::Load<MatrixLayout::RowMajor>(model, GAIN_OFFSET, UNITS * 2);
    bands_t gain_bias = model.Load<bands_t>(GAIN_OFFSET + BANDS * UNITS * 2);

    const uint saved = stream * (sizeof(state_t) + sizeof(bands_t));
    state_t h = saved_state.Load<state_t>(saved);
    bands_t held = saved_state.Load<bands_t>(saved + sizeof(state_t));

    const uint frames = min(frames_ready[stream], max_frames);
    for (uint t = 0; t < frames; t++) {
        const uint at = (stream * max_frames + t) * sizeof(bands_t);
        bands_t x = log(band_energy.Load<bands_t>(at) + 0.001h);

        state_t z = sigmoid(update.eval(x, h));
        state_t r = sigmoid(reset.eval(x, h));
        h = z * h + (1.0h - z) * tanh(candidate.eval(x, r * h));

        bands_t gain = sigmoid(MultiplyAdd<half>(to_gain, h, gain_bias));
        held = max(max(gain, held * half(release)), (bands_t)half(gain_floor));
        band_gain.Store<bands_t>(at, held);
    }

    saved_state.Store<state_t>(saved, h);
    saved_state.Store<bands_t>(saved + sizeof(state_t), held);
}
