// flags: -T cs_6_10 -enable-16bit-types
// BLAS-style D = alpha * op(A) * op(B) + beta * C with thread-group matrices, leaving the tiling to the driver.
// Tensors are bindless. All sizes and leading dimensions are multiples of 64, and tensor offsets of 128 bytes.
#include <dx/linalg.h>

using namespace dx::linalg;

struct TensorDesc
{
    uint heapIndex;
    uint byteOffset;
    uint leadingDim;
    uint batchStride;
};

struct GemmDesc
{
    TensorDesc a, b, c, d;
    uint k;
    uint flags;
    float alpha;
    float beta;
};

ConstantBuffer<GemmDesc> g_desc : register(b0);

static const uint GEMM_TRANSPOSE_A = 1u << 0;
static const uint GEMM_TRANSPOSE_B = 1u << 1;
static const uint TILE = 64;

using OperandA = Matrix<ComponentType::F16, TILE, TILE, MatrixUse::A, MatrixScope::ThreadGroup>;
using OperandB = Matrix<ComponentType::F16, TILE, TILE, MatrixUse::B, MatrixScope::ThreadGroup>;
using Result = Matrix<ComponentType::F32, TILE, TILE, MatrixUse::Accumulator, MatrixScope::ThreadGroup>;

template <typename T>
uint TileAddress(TensorDesc t, uint batch, uint major, uint minor)
{
    return t.byteOffset + (batch * t.batchStride + major * t.leadingDim + minor) * sizeof(T);
}

template <typename Operand>
Operand LoadOperand(TensorDesc t, uint batch, uint row, uint col, bool transposed)
{
    ByteAddressBuffer buffer = ResourceDescriptorHeap[t.heapIndex];
    const uint stride = t.leadingDim * sizeof(half);

    if (transposed)
    {
        return Operand::Load(buffer, TileAddress<half>(t, batch, col, row), stride, MatrixLayout::ColMajor);
    }
    return Operand::Load(buffer, TileAddress<half>(t, batch, row, col), stride, MatrixLayout::RowMajor);
}

[numthreads(256, 1, 1)]
void main(uint3 groupId : SV_GroupID)
{
    const uint row = groupId.y * TILE;
    const uint col = groupId.x * TILE;
    const uint batch = groupId.z;

    Result sum = Result::Splat(0.0f);

    [loop]
    for (uint k = 0; k < g_desc.k; k += TILE)
    {
        OperandA a = LoadOperand<OperandA>(g_desc.a, batch, row, k, g_desc.flags & GEMM_TRANSPOSE_A);
        OperandB b = LoadOperand<OperandB>(g_desc.b, batch, k, col, g_desc.flags & GEMM_TRANSPOSE_B);
        sum.MultiplyAccumulate(a, b);
    }

    [branch]
    if (g_desc.beta != 0.0f)
    {
        ByteAddressBuffer bufferC = ResourceDescriptorHeap[g_desc.c.heapIndex];
        Result c = Result::Load(bufferC, TileAddress<float>(g_desc.c, batch, row, col),
                                g_desc.c.leadingDim * sizeof(float), MatrixLayout::RowMajor);
        for (uint i = 0; i < sum.Length(); ++i)
        {
            sum.Set(i, g_desc.alpha * sum.Get(i) + g_desc.beta * c.Get(i));
        }
    }
    else if (g_desc.alpha != 1.0f)
    {
        for (uint i = 0; i < sum.Length(); ++i)
        {
            sum.Set(i, g_desc.alpha * sum.Get(i));
        }
    }

    RWByteAddressBuffer bufferD = ResourceDescriptorHeap[g_desc.d.heapIndex];
    sum.Store(bufferD, TileAddress<float>(g_desc.d, batch, row, col), g_desc.d.leadingDim * sizeof(float),
              MatrixLayout::RowMajor);
}
