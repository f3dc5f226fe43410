// flags: -T cs_6_10 -enable-16bit-types
// Log-mel spectrogram for speech recognition. A group windows 16 frames of 400 samples, takes their DFT as products
// with cosine and sine tables (64 bins at a time), and projects the power onto 80 mel bands.
#include <dx/linalg.h>
using namespace dx::linalg;

#define N_FFT     400
#define HOP_LEN   160
#define N_BINS    256 /* 201, padded with zero columns */
#define BIN_STEP  64
#define N_MELS    80
#define N_FRAMES  16
#define N_THREADS 128

#define DECLARE_TG_MATRIX(name, comp, rows, cols, use) \
    typedef Matrix<ComponentType::comp, rows, cols, MatrixUse::use, MatrixScope::ThreadGroup> name##_t

DECLARE_TG_MATRIX(frames,   F16, N_FRAMES, N_FFT,    A);
DECLARE_TG_MATRIX(basis,    F16, N_FFT,    BIN_STEP, B);
DECLARE_TG_MATRIX(bins,     F32, N_FRAMES, BIN_STEP, Accumulator);
DECLARE_TG_MATRIX(power,    F32, N_FRAMES, BIN_STEP, A);
DECLARE_TG_MATRIX(filters,  F32, BIN_STEP, N_MELS,   B);
DECLARE_TG_MATRIX(energies, F32, N_FRAMES, N_MELS,   Accumulator);

#define TABLE_COS  0
#define TABLE_SIN  (TABLE_COS + N_FFT * N_BINS * 2)
#define TABLE_MEL  (TABLE_SIN + N_FFT * N_BINS * 2)
#define LOAD_BASIS(table, bin) basis_t::Load(tables, (table) + (bin) * 2, N_BINS * 2, MatrixLayout::RowMajor)

Buffer<snorm float> pcm     : register(t0);
ByteAddressBuffer   tables  : register(t1);
RWByteAddressBuffer log_mel : register(u0);
cbuffer clip_info : register(b0) { int n_samples; };

groupshared half  windowed[N_FRAMES * N_FFT];
groupshared float re_im[2 * N_FRAMES * BIN_STEP];

static float sample_reflected(int n)
{
    n = abs(n);
    return pcm[n < n_samples ? n : max(2 * (n_samples - 1) - n, 0)];
}

[numthreads(N_THREADS, 1, 1)]
void main(uint3 block : SV_GroupID, uint3 thread : SV_GroupThreadID)
{
    uint i, bin;

    for (i = thread.x; i < N_FRAMES * N_FFT; i += N_THREADS) {
        int frame = block.x * N_FRAMES + i / N_FFT, n = i % N_FFT;
        float w = 0.5 - 0.5 * cos(6.2831853 * n / N_FFT);
        windowed[i] = (half)(w * sample_reflected(frame * HOP_LEN + n - N_FFT / 2));
    }
    GroupMemoryBarrierWithGroupSync();

    frames_t frames = frames_t::Load(windowed, 0, N_FFT, MatrixLayout::RowMajor);
    energies_t mel = energies_t::Splat(1e-10f);

    for (bin = 0; bin < N_BINS; bin += BIN_STEP) {
        bins_t re = Multiply<ComponentType::F32>(frames, LOAD_BASIS(TABLE_COS, bin));
        bins_t im = Multiply<ComponentType::F32>(frames, LOAD_BASIS(TABLE_SIN, bin));
        re.Store(re_im, 0, 2 * BIN_STEP, MatrixLayout::RowMajor);
        im.Store(re_im, BIN_STEP, 2 * BIN_STEP, MatrixLayout::RowMajor);
        GroupMemoryBarrierWithGroupSync();

        for (i = thread.x; i < N_FRAMES * BIN_STEP; i += N_THREADS) {
            uint at = i / BIN_STEP * 2 * BIN_STEP + i % BIN_STEP;
            float2 z = { re_im[at], re_im[at + BIN_STEP] };
            re_im[at] = dot(z, z);
        }
        GroupMemoryBarrierWithGroupSync();

        power_t power = power_t::Load(re_im, 0, 2 * BIN_STEP, MatrixLayout::RowMajor);
        filters_t bank = filters_t::Load(tables, TABLE_MEL + bin * N_MELS * 4, N_MELS * 4, MatrixLayout::RowMajor);
        mel.MultiplyAccumulate(power, bank);
        GroupMemoryBarrierWithGroupSync();
    }

    for (i = 0; i < mel.Length(); i++)
        mel.Set(i, (log10(mel.Get(i)) + 4.0) / 4.0);
    mel.Store(log_mel, block.x * N_FRAMES * N_MELS * 4, N_MELS * 4, MatrixLayout::RowMajor);
}
