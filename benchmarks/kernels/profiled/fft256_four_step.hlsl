// flags: -T cs_6_10 -enable-16bit-types
// Batched 256-point complex FFT by the four-step method: two 16-point DFTs as matrix products, with a twiddle
// between them. Each wave transforms one signal. The batch is a multiple of four.
#include <dx/linalg.h>

using dx::linalg::ComponentType;
using dx::linalg::Matrix;
using dx::linalg::MatrixLayout;
using dx::linalg::MatrixScope;
using dx::linalg::MatrixUse;

static const int RADIX = 16;
static const int LEN = RADIX * RADIX;
static const int SIGNALS = 4;
static const float TAU = 6.28318530718;

using Left = Matrix<ComponentType::F16, RADIX, RADIX, MatrixUse::A, MatrixScope::Wave>;
using Right = Matrix<ComponentType::F16, RADIX, RADIX, MatrixUse::B, MatrixScope::Wave>;
using Product = Matrix<ComponentType::F32, RADIX, RADIX, MatrixUse::Accumulator, MatrixScope::Wave>;

template <typename M> struct Complex {
    M re;
    M im;
};

struct Push {
    float direction; // -1 forward, +1 inverse
    float gain;
};
ConstantBuffer<Push> push : register(b0);
StructuredBuffer<float2> signalIn : register(t0);
ByteAddressBuffer dftTable : register(t1); // cos, sin and -sin planes for this direction
RWStructuredBuffer<float2> spectrum : register(u0);

groupshared half planes[SIGNALS * 2 * LEN];
groupshared float result[SIGNALS * 2 * LEN];

struct Dft16 {
    Left c, s, negS;

    void init() {
        c = Left::Load(dftTable, 0 * LEN * 2, RADIX * 2, MatrixLayout::RowMajor);
        s = Left::Load(dftTable, 1 * LEN * 2, RADIX * 2, MatrixLayout::RowMajor);
        negS = Left::Load(dftTable, 2 * LEN * 2, RADIX * 2, MatrixLayout::RowMajor);
    }

    Complex<Product> apply(Complex<Right> x) {
        Complex<Product> y;
        y.re = dx::linalg::Multiply<ComponentType::F32>(c, x.re);
        y.re.MultiplyAccumulate(negS, x.im);
        y.im = dx::linalg::Multiply<ComponentType::F32>(s, x.re);
        y.im.MultiplyAccumulate(c, x.im);
        return y;
    }
};

Complex<Right> fetch(int base) {
    Complex<Right> x;
    x.re = Right::Load(planes, base, RADIX, MatrixLayout::RowMajor);
    x.im = Right::Load(planes, base + LEN, RADIX, MatrixLayout::RowMajor);
    return x;
}

void spill(Complex<Product> y, int base) {
    y.re.Store(result, base, RADIX, MatrixLayout::RowMajor);
    y.im.Store(result, base + LEN, RADIX, MatrixLayout::RowMajor);
}

[WaveSize(32)]
[numthreads(32 * SIGNALS, 1, 1)]
void main(uint3 groupId : SV_GroupID) {
    const int lane = WaveGetLaneIndex();
    const int base = GetGroupWaveIndex() * 2 * LEN;
    const int global = (groupId.x * SIGNALS + GetGroupWaveIndex()) * LEN;

    Dft16 dft;
    dft.init();

    for (int n = lane; n < LEN; n += 32) {
        float2 z = signalIn[global + n];
        planes[base + n] = half(z.x);
        planes[base + LEN + n] = half(z.y);
    }

    [unroll] for (int step = 0; step < 2; ++step) {
        GroupMemoryBarrierWithGroupSync();
        spill(dft.apply(fetch(base)), base);
        GroupMemoryBarrierWithGroupSync();

        for (int i = lane; i < LEN; i += 32) {
            float2 z = float2(result[base + i], result[base + LEN + i]);
            if (step == 1) {
                spectrum[global + i] = z * push.gain;
                continue;
            }
            int row = i / RADIX, col = i % RADIX;
            float sn, cs;
            sincos(push.direction * TAU * row * col / LEN, sn, cs);
            planes[base + col * RADIX + row] = half(z.x * cs - z.y * sn);
            planes[base + LEN + col * RADIX + row] = half(z.x * sn + z.y * cs);
        }
    }
}
