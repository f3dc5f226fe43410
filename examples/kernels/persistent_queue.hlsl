// flags: -T cs_6_10 -enable-16bit-types
// Persistent groups draw GEMM work items from a queue until it is empty. An item is a range of K for one 64x64 tile,
// which the whole group holds in ThreadGroup-scope matrices and adds to the output atomically.

#include <dx/linalg.h>

using namespace dx::linalg;

static const uint kTile = 64;
static const uint kTileBytes = kTile * kTile * 2;

template <ComponentEnum C, MatrixUseEnum Use> using GroupTile = Matrix<C, kTile, kTile, Use, MatrixScope::ThreadGroup>;
using Left = GroupTile<ComponentType::F16, MatrixUse::A>;
using Right = GroupTile<ComponentType::F16, MatrixUse::B>;
using Product = GroupTile<ComponentType::F32, MatrixUse::Accumulator>;

struct WorkItem
{
    uint leftTile; // the first of each operand; both are tile-packed along K
    uint rightTile;
    uint outputTile;
    uint steps : 16;
    uint ownsTile : 1; // no other item adds to it
};

cbuffer Queue : register(b0)
{
    uint ItemCount;
};

StructuredBuffer<WorkItem> Items : register(t0);
ByteAddressBuffer LeftTiles : register(t1);
ByteAddressBuffer RightTiles : register(t2);
RWByteAddressBuffer OutputTiles : register(u0);
RWByteAddressBuffer NextItem : register(u1);

groupshared uint Ticket;

uint DrawTicket(uint thread)
{
    uint mine = 0;
    if (thread == 0)
    {
        NextItem.InterlockedAdd(0, 1, mine);
        Ticket = mine;
    }
    GroupMemoryBarrierWithGroupSync();
    const uint ticket = Ticket;
    GroupMemoryBarrierWithGroupSync();
    return ticket;
}

[numthreads(16, 16, 1)]
void main(uint thread : SV_GroupIndex)
{
    while (true)
    {
        const uint ticket = DrawTicket(thread);
        if (ticket >= ItemCount)
            break;

        const WorkItem item = Items[ticket];
        uint2 cursor = uint2(item.leftTile, item.rightTile) * kTileBytes;
        Product product = Product::Splat(0.0f);
        for (uint step = 0; step < item.steps; ++step)
        {
            product.MultiplyAccumulate(Left::Load(LeftTiles, cursor.x, kTile * 2, MatrixLayout::RowMajor),
                                       Right::Load(RightTiles, cursor.y, kTile * 2, MatrixLayout::RowMajor));
            cursor += kTileBytes;
        }

        const uint target = item.outputTile * kTileBytes * 2;
        if (item.ownsTile)
            product.Store(OutputTiles, target, kTile * 4, MatrixLayout::RowMajor);
        else
            product.InterlockedAccumulate(OutputTiles, target, kTile * 4, MatrixLayout::RowMajor);
    }
}
