// flags: -T cs_6_10
// Volume term of a discontinuous Galerkin solver for 2-D linear acoustics on rectangular elements of 16 x 16
// nodes, with a low-storage Runge-Kutta update of the residual. A wave takes one element:
//   dp/dt = -K (du/dx + dv/dy),  du/dt = -(1 / rho) dp/dx,  dv/dt = -(1 / rho) dp/dy.
#include <dx/linalg.h>

using namespace dx::linalg;

#define NP 16
#define WAVES_PER_GROUP 4

enum Field { FIELD_P, FIELD_U, FIELD_V, FIELD_COUNT };

struct Element
{
    float2 metric;  // dr/dx, ds/dy
    float  bulk;
    float  invRho;
};

cbuffer Stage : register(b0)
{
    uint  numActive;
    float rkA;
    float dt;
};

StructuredBuffer<uint>    activeList : register(t0);
StructuredBuffer<Element> elements   : register(t1);
ByteAddressBuffer         diffMatrix : register(t2);
ByteAddressBuffer         state      : register(t3);
RWByteAddressBuffer       residual   : register(u0);

typedef Matrix<ComponentType::F32, NP, NP, MatrixUse::A, MatrixScope::Wave>           Left;
typedef Matrix<ComponentType::F32, NP, NP, MatrixUse::B, MatrixScope::Wave>           Right;
typedef Matrix<ComponentType::F32, NP, NP, MatrixUse::Accumulator, MatrixScope::Wave> Nodal;

static const uint ROW = NP * sizeof(float);

static Left  D;
static Right Dt;

uint address(uint e, Field f)
{
    return (e * FIELD_COUNT + f) * NP * ROW;
}

Nodal ddr(uint e, Field f)
{
    return Multiply(Left::Load(state, address(e, f), ROW, MatrixLayout::RowMajor), Dt);
}

Nodal dds(uint e, Field f)
{
    return Multiply(D, Right::Load(state, address(e, f), ROW, MatrixLayout::RowMajor));
}

void axpy(float a, Nodal x, inout Nodal y)
{
    for (uint n = 0; n < y.Length(); ++n)
        y.Set(n, mad(a, x.Get(n), y.Get(n)));
}

[WaveSize(32)]
[numthreads(32 * WAVES_PER_GROUP, 1, 1)]
void main(uint3 group : SV_GroupID)
{
    const uint slot = group.x * WAVES_PER_GROUP + GetGroupWaveIndex();
    if (slot >= numActive)
        return;

    const uint e = activeList[slot];
    const Element el = elements[e];
    const float2 h = -dt * el.metric;

    D  = Left::Load(diffMatrix, 0, ROW, MatrixLayout::RowMajor);
    Dt = Right::Load(diffMatrix, 0, ROW, MatrixLayout::ColMajor);

    [unroll]
    for (uint f = 0; f < FIELD_COUNT; ++f)
    {
        const uint at = address(e, (Field)f);

        Nodal res = Nodal::Splat(0.0f);
        if (rkA != 0.0f) // the first stage starts afresh
            axpy(rkA, Nodal::Load(residual, at, ROW, MatrixLayout::RowMajor), res);

        switch (f)
        {
        case FIELD_P:
            axpy(h.x * el.bulk, ddr(e, FIELD_U), res);
            axpy(h.y * el.bulk, dds(e, FIELD_V), res);
            break;
        case FIELD_U:
            axpy(h.x * el.invRho, ddr(e, FIELD_P), res);
            break;
        default:
            axpy(h.y * el.invRho, dds(e, FIELD_P), res);
            break;
        }

        res.Store(residual, at, ROW, MatrixLayout::RowMajor);
    }
}
