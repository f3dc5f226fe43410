// flags: -T cs_6_10
// One damped block-Jacobi sweep, X' = X + w D^-1 (B - A X), in double precision for 8 right-hand sides.
// A is block-sparse with 8x8 blocks. Persistent waves draw block rows from a queue and record residual norms.
#include <dx/linalg.h>

namespace solver
{
    using namespace dx::linalg;

    static const uint BlockDim = 8;
    static const uint Pitch = BlockDim * sizeof(double);
    static const uint BlockBytes = BlockDim * Pitch;

    typedef Matrix<ComponentType::F64, BlockDim, BlockDim, MatrixUse::A, MatrixScope::Wave> Operator;
    typedef Matrix<ComponentType::F64, BlockDim, BlockDim, MatrixUse::B, MatrixScope::Wave> Unknowns;
    typedef Matrix<ComponentType::F64, BlockDim, BlockDim, MatrixUse::Accumulator, MatrixScope::Wave> Residual;

    template <typename Block, typename Storage>
    Block ReadBlock(Storage storage, uint index)
    {
        return Block::Load(storage, index * BlockBytes, Pitch, MatrixLayout::RowMajor);
    }

    double ScaleAndMeasure(inout Residual r, double factor)
    {
        double squares = 0;
        for (uint i = 0; i < r.Length(); ++i)
        {
            const double value = r.Get(i);
            squares += value * value;
            r.Set(i, value * factor);
        }
        return WaveActiveSum(squares);
    }
}

cbuffer Sweep : register(b0)
{
    double Damping;
    uint BlockRows;
};

StructuredBuffer<uint> RowStart : register(t0);
StructuredBuffer<uint> ColumnIndex : register(t1);
ByteAddressBuffer NegatedBlocks : register(t2);
ByteAddressBuffer InverseDiagonal : register(t3);
ByteAddressBuffer RightHandSide : register(t4);
ByteAddressBuffer Current : register(t5);
RWByteAddressBuffer Next : register(u0);
RWStructuredBuffer<double> RowResidual : register(u1);
RWByteAddressBuffer Queue : register(u2);

uint DrawRow()
{
    uint ticket = 0;
    if (WaveIsFirstLane())
        Queue.InterlockedAdd(0, 1, ticket);
    return WaveReadLaneFirst(ticket);
}

[numthreads(256, 1, 1)]
void main()
{
    using namespace solver;

    while (true)
    {
        const uint row = DrawRow();
        if (row >= BlockRows)
            break;

        Residual r = ReadBlock<Residual>(RightHandSide, row);
        for (uint nz = RowStart[row]; nz != RowStart[row + 1]; ++nz)
            r.MultiplyAccumulate(ReadBlock<Operator>(NegatedBlocks, nz),
                                 ReadBlock<Unknowns>(Current, ColumnIndex[nz]));

        const double norm = ScaleAndMeasure(r, Damping);
        if (WaveIsFirstLane())
            RowResidual[row] = norm;

        Residual x = Multiply(ReadBlock<Operator>(InverseDiagonal, row), r.Cast<ComponentType::F64, MatrixUse::B>());
        if (AccumulatorLayout() == MatrixUse::A)
            x.Accumulate(ReadBlock<Operator>(Current, row));
        else
            x.Accumulate(ReadBlock<Unknowns>(Current, row));
        x.Store(Next, row * BlockBytes, Pitch, MatrixLayout::RowMajor);
    }
}
