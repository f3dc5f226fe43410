// flags: -T cs_6_10 -enable-16bit-types
// C = A * B for row-major half A (M x K) and B (K x N), with a float result. Any M; K a multiple of 32 and
// N a multiple of 64. Four waves share a 128 x 64 block of C and each keeps 64 x 32 of it in registers.
#include <dx/linalg.h>

using namespace dx::linalg;

cbuffer GemmConstants : register(b0)
{
    uint M;
    uint N;
    uint K;
};

ByteAddressBuffer   A : register(t0);
ByteAddressBuffer   B : register(t1);
RWByteAddressBuffer C : register(u0); // rows are allocated up to a multiple of 128

static const uint BLOCK_M = 128;
static const uint BLOCK_N = 64;
static const uint BLOCK_K = 32;
static const uint THREADS = 128;

typedef Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave> FragA;
typedef Matrix<ComponentType::F16, 16, 32, MatrixUse::B, MatrixScope::Wave> FragB;
typedef Matrix<ComponentType::F32, 16, 32, MatrixUse::Accumulator, MatrixScope::Wave> FragC;

// Both blocks are cut into panels one fragment wide, so that every fragment starts on a 128-byte boundary.
groupshared half sharedA[BLOCK_M * BLOCK_K];
groupshared half sharedB[BLOCK_K * BLOCK_N];

uint IndexA(uint row, uint k)
{
    return (k / 16) * (BLOCK_M * 16) + row * 16 + k % 16;
}

uint IndexB(uint k, uint col)
{
    return (col / 32) * (BLOCK_K * 32) + k * 32 + col % 32;
}

[WaveSize(32)]
[numthreads(THREADS, 1, 1)]
void main(uint3 groupId : SV_GroupID, uint threadIndex : SV_GroupIndex)
{
    const uint blockRow = groupId.y * BLOCK_M;
    const uint blockCol = groupId.x * BLOCK_N;
    const uint wave = GetGroupWaveIndex();
    const uint waveRow = (wave / 2) * 64;
    const uint waveCol = (wave % 2) * 32;

    FragC acc[4];
    [unroll]
    for (uint i = 0; i < 4; i++)
        acc[i] = FragC::Splat(0.0f);

    for (uint k0 = 0; k0 < K; k0 += BLOCK_K)
    {
        for (uint e = threadIndex * 4; e < BLOCK_M * BLOCK_K; e += THREADS * 4)
        {
            uint row = e / BLOCK_K;
            uint k = e % BLOCK_K;
            half4 v = 0;
            if (blockRow + row < M)
                v = A.Load<half4>(((blockRow + row) * K + k0 + k) * 2);

            uint dst = IndexA(row, k);
            sharedA[dst + 0] = v.x;
            sharedA[dst + 1] = v.y;
            sharedA[dst + 2] = v.z;
            sharedA[dst + 3] = v.w;
        }

        for (uint f = threadIndex * 4; f < BLOCK_K * BLOCK_N; f += THREADS * 4)
        {
            uint k = f / BLOCK_N;
            uint col = f % BLOCK_N;
            half4 v = B.Load<half4>(((k0 + k) * N + blockCol + col) * 2);

            uint dst = IndexB(k, col);
            sharedB[dst + 0] = v.x;
            sharedB[dst + 1] = v.y;
            sharedB[dst + 2] = v.z;
            sharedB[dst + 3] = v.w;
        }

        GroupMemoryBarrierWithGroupSync();

        [unroll]
        for (uint kk = 0; kk < BLOCK_K; kk += 16)
        {
            FragB b = FragB::Load(sharedB, IndexB(kk, waveCol), 32, MatrixLayout::RowMajor);

            [unroll]
            for (uint m = 0; m < 4; m++)
            {
                FragA a = FragA::Load(sharedA, IndexA(waveRow + m * 16, kk), 16, MatrixLayout::RowMajor);
                acc[m].MultiplyAccumulate(a, b);
            }
        }

        GroupMemoryBarrierWithGroupSync();
    }

    [unroll]
    for (uint j = 0; j < 4; j++)
    {
        uint row = blockRow + waveRow + j * 16;
        acc[j].Store(C, (row * N + blockCol + waveCol) * 4, N * 4, MatrixLayout::RowMajor);
    }
}
