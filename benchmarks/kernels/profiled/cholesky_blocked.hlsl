// flags: -T cs_6_10
// Batched right-looking Cholesky factorisation of 64x64 matrices, in place. The matrix lives in groupshared memory
// as 4x4 tiles of 16x16; threads factor each panel and the waves share out the trailing update.
#include <dx/linalg.h>
using namespace dx::linalg;

static const uint NB = 16;
static const uint NT = 4;
static const uint N = NB * NT;
static const uint NTHREADS = 128;

using PanelA = Matrix<ComponentType::F32, NB, NB, MatrixUse::A, MatrixScope::Wave>;
using PanelB = Matrix<ComponentType::F32, NB, NB, MatrixUse::B, MatrixScope::Wave>;
using Block = Matrix<ComponentType::F32, NB, NB, MatrixUse::Accumulator, MatrixScope::Wave>;

RWStructuredBuffer<float> Systems : register(u0);
RWStructuredBuffer<uint> Info : register(u1);

groupshared float A[N * N];

uint tile_start(uint ti, uint tj) { return (ti * NT + tj) * NB * NB; }
uint idx(uint i, uint j) { return tile_start(i / NB, j / NB) + (i % NB) * NB + j % NB; }

// Unblocked factorisation of columns [k NB, (k + 1) NB), a thread to a row.
bool potf2(uint k, uint row)
{
    bool definite = true;
    for (uint j = k * NB; j < (k + 1) * NB; ++j) {
        float pivot = A[idx(j, j)];
        definite = definite && pivot > 0;
        GroupMemoryBarrierWithGroupSync();
        if (row >= j && row < N)
            A[idx(row, j)] *= rsqrt(max(pivot, 1e-20));
        GroupMemoryBarrierWithGroupSync();
        if (row > j && row < N)
            for (uint c = j + 1; c < (k + 1) * NB && c <= row; ++c)
                A[idx(row, c)] -= A[idx(row, j)] * A[idx(c, j)];
        GroupMemoryBarrierWithGroupSync();
    }
    return definite;
}

// A(i, j) -= A(i, k) A(j, k)^T
void update(uint i, uint j, uint k)
{
    PanelA l = PanelA::Load(A, tile_start(i, k), NB, MatrixLayout::RowMajor);
    for (uint e = 0; e < l.Length(); ++e)
        l.Set(e, -l.Get(e));
    PanelB lt = PanelB::Load(A, tile_start(j, k), NB, MatrixLayout::ColMajor);
    Block c = Block::Load(A, tile_start(i, j), NB, MatrixLayout::RowMajor);
    c.MultiplyAccumulate(l, lt);
    c.Store(A, tile_start(i, j), NB, MatrixLayout::RowMajor);
}

[numthreads(NTHREADS, 1, 1)]
void main(uint3 batch : SV_GroupID, uint tx : SV_GroupIndex)
{
    const uint origin = batch.x * N * N;
    for (uint e = tx; e < N * N; e += NTHREADS)
        A[idx(e / N, e % N)] = Systems[origin + e];
    GroupMemoryBarrierWithGroupSync();

    uint info = 0;
    for (uint k = 0; k < NT; ++k) {
        if (!potf2(k, tx)) {
            info = k + 1;
            break;
        }
        uint job = 0;
        for (uint i = k + 1; i < NT; ++i)
            for (uint j = k + 1; j <= i; ++j)
                if (job++ % GetGroupWaveCount() == GetGroupWaveIndex())
                    update(i, j, k);
        GroupMemoryBarrierWithGroupSync();
    }

    for (uint o = tx; o < N * N; o += NTHREADS)
        Systems[origin + o] = o % N <= o / N ? A[idx(o / N, o % N)] : 0;
    if (tx == 0)
        Info[batch.x] = info;
}
