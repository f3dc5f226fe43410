// flags: -T cs_6_10 -enable-16bit-types
// Spatial covariance R = E[x x^H] of a 16-microphone array, one frequency bin to a group, for an MVDR beamformer.
// The waves split the STFT frames, sum their partial products in groupshared memory, and the group then blends
// the result into the running estimate.
#include <dx/linalg.h>

using dx::linalg::ComponentType;
using dx::linalg::Matrix;
using dx::linalg::MatrixLayout;
using dx::linalg::MatrixScope;
using dx::linalg::MatrixUse;

static const uint n_mics = 16;
static const uint n_waves = 8;
static const uint wave_size = 32;
static const uint frames_per_wave = 16;
static const uint frames_per_pass = n_waves * frames_per_wave;
static const uint cov_size = n_mics * n_mics;

cbuffer params : register(b0) {
    uint n_frames;
    float forgetting;
    float diagonal_loading;
};

StructuredBuffer<float2> stft : register(t0);        // [bin][frame][mic]
StructuredBuffer<float> noise_mask : register(t1);   // [bin][frame]
RWStructuredBuffer<float2> covariance : register(u0); // [bin][mic][mic]

groupshared half x_re[frames_per_pass * n_mics];
groupshared half x_im[frames_per_pass * n_mics];
groupshared float sums[2 * cov_size]; // the real part, then sum(im re^T)

using lhs_t = Matrix<ComponentType::F16, n_mics, frames_per_wave, MatrixUse::A, MatrixScope::Wave>;
using rhs_t = Matrix<ComponentType::F16, frames_per_wave, n_mics, MatrixUse::B, MatrixScope::Wave>;
using acc_t = Matrix<ComponentType::F32, n_mics, n_mics, MatrixUse::Accumulator, MatrixScope::Wave>;

void stage_frames(uint bin, uint first_frame, uint tid) {
    for (uint i = tid; i < frames_per_pass * n_mics; i += n_waves * wave_size) {
        uint frame = first_frame + i / n_mics;
        float2 x = 0;
        if (frame < n_frames) {
            uint column = bin * n_frames + frame;
            x = stft[column * n_mics + i % n_mics] * sqrt(noise_mask[column]);
        }
        x_re[i] = half(x.x);
        x_im[i] = half(x.y);
    }
}

[WaveSize(wave_size)]
[numthreads(n_waves * wave_size, 1, 1)]
void main(uint3 group : SV_GroupID, uint tid : SV_GroupIndex) {
    uint bin = group.x;
    uint my_frame = GetGroupWaveIndex() * frames_per_wave;

    sums[tid] = 0;
    sums[cov_size + tid] = 0;

    acc_t real_part = acc_t::Splat(0.0f);
    acc_t cross_part = acc_t::Splat(0.0f);

    uint done = 0;
    do {
        GroupMemoryBarrierWithGroupSync();
        stage_frames(bin, done, tid);
        GroupMemoryBarrierWithGroupSync();

        if (done + my_frame < n_frames) {
            uint start = my_frame * n_mics;
            lhs_t re = lhs_t::Load(x_re, start, n_mics, MatrixLayout::ColMajor);
            lhs_t im = lhs_t::Load(x_im, start, n_mics, MatrixLayout::ColMajor);
            rhs_t re_t = re.Cast<ComponentType::F16, MatrixUse::B, true>();
            rhs_t im_t = im.Cast<ComponentType::F16, MatrixUse::B, true>();
            real_part.MultiplyAccumulate(re, re_t);
            real_part.MultiplyAccumulate(im, im_t);
            cross_part.MultiplyAccumulate(im, re_t);
        }
        done += frames_per_pass;
    } while (done < n_frames);

    real_part.InterlockedAccumulate(sums, 0, n_mics, MatrixLayout::RowMajor);
    cross_part.InterlockedAccumulate(sums, cov_size, n_mics, MatrixLayout::RowMajor);
    GroupMemoryBarrierWithGroupSync();

    uint row = tid / n_mics, col = tid % n_mics;
    float2 r = float2(sums[tid], sums[cov_size + tid] - sums[cov_size + col * n_mics + row]) / max(n_frames, 1u);
    if (row == col) {
        r.x += diagonal_loading;
    }
    covariance[bin * cov_size + tid] = lerp(r, covariance[bin * cov_size + tid], forgetting);
}
