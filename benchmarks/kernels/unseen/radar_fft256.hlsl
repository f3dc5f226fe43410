// flags: -T cs_6_10 -enable-16bit-types
// Range FFT of an FMCW radar: a 256-point complex transform per chirp, one chirp to a wave, by the four-step
// method. The samples are seen as a 16 x 16 matrix X, and the spectrum is ((F X) .* twiddle) F, transposed.
#include <dx/linalg.h>
using namespace dx::linalg;

ByteAddressBuffer   Chirps   : register(t0); // per chirp: 256 real halves, then 256 imaginary, already windowed
ByteAddressBuffer   Dft16    : register(t1); // the 16-point DFT matrix / 4, in the same planar form
RWByteAddressBuffer Spectrum : register(u0);

cbuffer Frame : register(b0)
{
    uint ChirpCount;
    uint FirstChirp;
};

static const uint PLANE = 256 * 2;
static const uint PITCH = 16 * 2;
static const float TAU = 6.28318530718;

template<MatrixUseEnum U>
struct Complex
{
    using Part = Matrix<ComponentType::F16, 16, 16, U, MatrixScope::Wave>;
    Part re;
    Part im;
};

template<MatrixUseEnum U>
Complex<U> LoadComplex(ByteAddressBuffer src, uint offset)
{
    using Part = Matrix<ComponentType::F16, 16, 16, U, MatrixScope::Wave>;
    Complex<U> z;
    z.re = Part::Load(src, offset, PITCH, MatrixLayout::RowMajor);
    z.im = Part::Load(src, offset + PLANE, PITCH, MatrixLayout::RowMajor);
    return z;
}

template<typename Mat>
Mat Negated(Mat m)
{
    for (uint i = 0; i < m.Length(); i++)
        m.Set(i, -m.Get(i));
    return m;
}

Complex<MatrixUse::Accumulator> Product(Complex<MatrixUse::A> a, Complex<MatrixUse::B> b)
{
    Complex<MatrixUse::Accumulator> c;
    c.re = Multiply(a.re, b.re);
    c.re.MultiplyAccumulate(Negated(a.im), b.im);
    c.im = Multiply(a.re, b.im);
    c.im.MultiplyAccumulate(a.im, b.re);
    return c;
}

// Both parts have one type, so element i is at the same coordinate in each.
void Twiddle(inout Complex<MatrixUse::Accumulator> z)
{
    for (uint i = 0; i < z.re.Length(); i++)
    {
        uint2 at = z.re.GetCoordinate(i);
        float s, c;
        sincos(-TAU * float(at.x * at.y) / 256.0, s, c);

        float2 v = float2(z.re.Get(i), z.im.Get(i));
        z.re.Set(i, half(v.x * c - v.y * s));
        z.im.Set(i, half(v.x * s + v.y * c));
    }
}

[WaveSize(16, 64, 32)]
[numthreads(256, 1, 1)]
void main(uint3 groupId : SV_GroupID)
{
    uint chirp = groupId.x * GetGroupWaveCount() + GetGroupWaveIndex();
    if (chirp >= ChirpCount)
        return;

    Complex<MatrixUse::B> samples = LoadComplex<MatrixUse::B>(Chirps, (FirstChirp + chirp) * 2 * PLANE);
    Complex<MatrixUse::Accumulator> columns = Product(LoadComplex<MatrixUse::A>(Dft16, 0), samples);
    Twiddle(columns);

    Complex<MatrixUse::A> middle;
    middle.re = columns.re.Cast<ComponentType::F16, MatrixUse::A>();
    middle.im = columns.im.Cast<ComponentType::F16, MatrixUse::A>();
    Complex<MatrixUse::Accumulator> bins = Product(middle, LoadComplex<MatrixUse::B>(Dft16, 0));

    // Column-major order is the final transpose.
    bins.re.Store(Spectrum, chirp * 2 * PLANE, PITCH, MatrixLayout::ColMajor);
    bins.im.Store(Spectrum, chirp * 2 * PLANE + PLANE, PITCH, MatrixLayout::ColMajor);
}
