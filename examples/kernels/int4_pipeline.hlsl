// flags: -T cs_6_10 -enable-16bit-types
// A linear layer with 4-bit weights. They are expanded to half into a ring of three groupshared stages, two steps ahead
// of the multiplication, with one barrier a step. Each of the four waves takes 16 rows of the activations.

#include <dx/linalg.h>

using namespace dx::linalg;

#define THREADS 128
#define ROWS 16
#define DEPTH 64
#define COLUMNS 32
#define PITCH (COLUMNS + 8) // against bank conflicts
#define STAGE_SIZE (DEPTH * PITCH)
#define STAGES 3

typedef Matrix<ComponentType::F16, ROWS, DEPTH, MatrixUse::A, MatrixScope::Wave> Activations;
typedef Matrix<ComponentType::F16, DEPTH, COLUMNS, MatrixUse::B, MatrixScope::Wave> Weights;
typedef Matrix<ComponentType::F32, ROWS, COLUMNS, MatrixUse::Accumulator, MatrixScope::Wave> Sums;

cbuffer Layer : register(b0)
{
    uint Steps; // K / DEPTH
    uint OutputWidth;
};

ByteAddressBuffer Input : register(t0);
Buffer<uint> PackedWeights : register(t1); // [column block][step][DEPTH][COLUMNS / 8]
Buffer<float> Scales : register(t2);       // [column block][step]
RWByteAddressBuffer Output : register(u0);

groupshared half Ring[STAGES * STAGE_SIZE];

struct Cursor
{
    uint stage;

    uint Start() { return stage * STAGE_SIZE; }

    void Advance()
    {
        if (++stage == STAGES)
            stage = 0;
    }
};

void Expand(uint slab, Cursor cursor, uint thread)
{
    const uint words = DEPTH * COLUMNS / 8;
    const float scale = Scales[slab];
    for (uint word = thread; word < words; word += THREADS)
    {
        const uint bits = PackedWeights[slab * words + word];
        const uint at = cursor.Start() + word / (COLUMNS / 8) * PITCH + word % (COLUMNS / 8) * 8;
        [unroll] for (uint nibble = 0; nibble < 8; ++nibble)
            Ring[at + nibble] = (half)(((int)(bits >> (4 * nibble) & 15) - 8) * scale);
    }
}

// hlsl-linalg: let rowBlocks
// hlsl-linalg: let blocks = OutputWidth // COLUMNS
// hlsl-linalg: in Input: f16[rowBlocks * 4 * ROWS, Steps * DEPTH]
// hlsl-linalg: in PackedWeights: u32[blocks, Steps, DEPTH, COLUMNS // 8]
// hlsl-linalg: in Scales: f32[blocks, Steps, 1, 1]
// hlsl-linalg: out Output: f32[rowBlocks * 4 * ROWS, OutputWidth]
// hlsl-linalg: assume OutputWidth % COLUMNS == 0
// hlsl-linalg: groups blocks, rowBlocks
// hlsl-linalg: let nibbles = reshape(PackedWeights[..., None] >> 4 * arange(8) & 15, (blocks, Steps, DEPTH, COLUMNS))
// hlsl-linalg: let weights = reshape(transpose((nibbles - 8) * Scales, (1, 2, 0, 3)), (Steps * DEPTH, OutputWidth))
// hlsl-linalg: expect Output == Input @ weights
[WaveSize(32)]
[numthreads(THREADS, 1, 1)]
void main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex)
{
    const uint row = (group.y * GetGroupWaveCount() + GetGroupWaveIndex()) * ROWS;
    const uint inputPitch = Steps * DEPTH * 2;
    const uint firstSlab = group.x * Steps;

    Cursor writer = { 0 };
    Cursor reader = { 0 };
    [unroll] for (uint ahead = 0; ahead < STAGES - 1; ++ahead)
    {
        if (ahead < Steps)
            Expand(firstSlab + ahead, writer, thread);
        writer.Advance();
    }

    Sums sums = Sums::Splat(0.0f);
    for (uint step = 0; step < Steps; ++step)
    {
        GroupMemoryBarrierWithGroupSync();
        if (step + STAGES - 1 < Steps)
            Expand(firstSlab + step + STAGES - 1, writer, thread);
        writer.Advance();

        Activations a = Activations::Load(Input, row * inputPitch + step * DEPTH * 2, inputPitch, MatrixLayout::RowMajor);
        sums.MultiplyAccumulate(a, Weights::Load(Ring, reader.Start(), PITCH, MatrixLayout::RowMajor));
        reader.Advance();
    }

    sums.Store(Output, (row * OutputWidth + group.x * COLUMNS) * 4, OutputWidth * 4, MatrixLayout::RowMajor);
}
