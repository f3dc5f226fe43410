// flags: -T cs_6_10 -enable-16bit-types
// The n-th power of a batch of 32x32 transition matrices, by repeated squaring. A matrix is four 16x16 quadrants, one
// for each wave, and three slots in groupshared memory take turns as the result, the square and the scratch space.

#include <dx/linalg.h>

using namespace dx::linalg;

static const uint kSide = 32;
static const uint kHalf = 16;
static const uint kSlot = kSide * kSide;
static const uint kQuadrant = kHalf * kHalf;
static const uint kThreads = 128;

using Left = Matrix<ComponentType::F32, kHalf, kHalf, MatrixUse::A, MatrixScope::Wave>;
using Right = Matrix<ComponentType::F32, kHalf, kHalf, MatrixUse::B, MatrixScope::Wave>;
using Quadrant = Matrix<ComponentType::F32, kHalf, kHalf, MatrixUse::Accumulator, MatrixScope::Wave>;

StructuredBuffer<float> Transitions : register(t0); // [batch][quadrant][kHalf][kHalf]
StructuredBuffer<uint> Exponents : register(t1);
RWStructuredBuffer<float> Powers : register(u0);

groupshared float Slots[3 * kSlot];

uint QuadrantAt(uint slot, uint row, uint column) { return slot * kSlot + (row * 2 + column) * kQuadrant; }

// Replaces `target` with its product with `factor`; its old slot becomes the spare one.
void MultiplyInto(inout uint target, uint factor, inout uint spare)
{
    const uint row = GetGroupWaveIndex() / 2, column = GetGroupWaveIndex() % 2;

    Left left[2];
    Right right[2];
    [unroll] for (uint k = 0; k < 2; ++k)
    {
        left[k] = Left::Load(Slots, QuadrantAt(target, row, k), kHalf, MatrixLayout::RowMajor);
        right[k] = Right::Load(Slots, QuadrantAt(factor, k, column), kHalf, MatrixLayout::RowMajor);
    }
    Quadrant product = Multiply(left[0], right[0]);
    product.MultiplyAccumulate(left[1], right[1]);
    product.Store(Slots, QuadrantAt(spare, row, column), kHalf, MatrixLayout::RowMajor);
    GroupMemoryBarrierWithGroupSync(); // the product is complete

    const uint freed = target;
    target = spare;
    spare = freed;
}

// hlsl-linalg: let batch
// hlsl-linalg: in Transitions: f32[batch, 2, 2, kHalf, kHalf] from 0 to 2 / kSide
// hlsl-linalg: in Exponents: u32[batch, 1, 1] from 0 to 7
// hlsl-linalg: out Powers: f32[batch, 2, 2, kHalf, kHalf]
// hlsl-linalg: groups batch
// hlsl-linalg: let one = arange(kSide) == arange(kSide)[:, None]
// hlsl-linalg: let t = reshape(transpose(Transitions, (0, 1, 3, 2, 4)), (batch, kSide, kSide))
// hlsl-linalg: let power = where(Exponents & 1, t, one) @ where(Exponents & 2, t @ t, one) @ where(Exponents & 4, t @ t @ t @ t, one)
// hlsl-linalg: expect Powers == transpose(reshape(power, (batch, 2, kHalf, 2, kHalf)), (0, 1, 3, 2, 4))
[WaveSize(32)]
[numthreads(kThreads, 1, 1)]
void main(uint batch : SV_GroupID, uint thread : SV_GroupIndex)
{
    uint result = 0, square = 1, spare = 2;

    for (uint i = thread; i < kSlot; i += kThreads)
    {
        const uint quadrant = i / kQuadrant, within = i % kQuadrant;
        Slots[result * kSlot + i] = (quadrant == 0 || quadrant == 3) && within / kHalf == within % kHalf;
        Slots[square * kSlot + i] = Transitions[batch * kSlot + i];
    }
    GroupMemoryBarrierWithGroupSync(); // both start values are complete

    for (uint exponent = Exponents[batch]; exponent != 0; exponent >>= 1)
    {
        if (exponent & 1)
            MultiplyInto(result, square, spare);
        if (exponent > 1)
            MultiplyInto(square, square, spare);
    }

    for (uint j = thread; j < kSlot; j += kThreads)
        Powers[batch * kSlot + j] = Slots[result * kSlot + j];
}
