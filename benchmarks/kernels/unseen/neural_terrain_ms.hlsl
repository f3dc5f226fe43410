// flags: -T ms_6_10 -enable-16bit-types
// Mesh shader that decodes a terrain patch of 8 x 8 vertices from a neural height field. The patch's latent code
// is stored as FP8; a residual MLP turns it and the vertex's place in the patch into a height and a slope.
#include <dx/linalg.h>

using namespace dx::linalg;

#define SIDE       8
#define VERTICES   (SIDE * SIDE)
#define TRIANGLES  ((SIDE - 1) * (SIDE - 1) * 2)
#define WIDTH      32
#define MAX_BLOCKS 4

#define LAYER(rows, cols) Matrix<ComponentType::F16, rows, cols, MatrixUse::A, MatrixScope::Thread>
#define LAYER_BYTES       (WIDTH * WIDTH * 2)

struct PatchList
{
    uint patch[32];
    uint detail[32];
};

struct TerrainVertex
{
    float4 position : SV_Position;
    float3 normal   : NORMAL;
    float2 worldXZ  : TEXCOORD;
};

cbuffer Terrain : register(b0)
{
    float4x4 ViewProj;
    uint     PatchesPerRow;
    float    PatchSize;
    float    HeightScale;
};

ByteAddressBuffer PatchCodes : register(t0); // WIDTH bytes a patch
ByteAddressBuffer Decoder    : register(t1); // the stem, MAX_BLOCKS residual blocks, the head
ByteAddressBuffer BlockBias  : register(t2);

half4 Decode(uint patch, half2 uv, uint blocks)
{
    vector<uint, WIDTH / 4> stored = PatchCodes.Load<vector<uint, WIDTH / 4> >(patch * WIDTH);
    vector<half, WIDTH> code = Convert<ComponentType::F16, ComponentType::F8_E5M2>(stored).Data;

    vector<half, 8> place = { uv, uv * uv, uv.x * uv.y, sin(uv * 3.14159h), 1.0h };
    LAYER(WIDTH, 8) stem = LAYER(WIDTH, 8)::Load<MatrixLayout::RowMajor>(Decoder, 0, 16);
    vector<half, WIDTH> x = MultiplyAdd<half>(stem, place, code);

    // Distant patches leave out the later blocks.
    for (uint n = 0; n < min(blocks, MAX_BLOCKS); n++)
    {
        LAYER(WIDTH, WIDTH) w =
            LAYER(WIDTH, WIDTH)::Load<MatrixLayout::RowMajor>(Decoder, (1 + n) * LAYER_BYTES, WIDTH * 2);
        VectorRef<ComponentType::F16, WIDTH> bias;
        bias.Buf = BlockBias;
        bias.Offset = n * WIDTH * 2;
        x += sin(MultiplyAdd<half>(w, x, bias));
    }

    LAYER(4, WIDTH) head =
        LAYER(4, WIDTH)::Load<MatrixLayout::RowMajor>(Decoder, (1 + MAX_BLOCKS) * LAYER_BYTES, WIDTH * 2);
    return Multiply<half>(head, x);
}

[outputtopology("triangle")]
[numthreads(128, 1, 1)]
void main(uint gtid : SV_GroupThreadID, uint gid : SV_GroupID, in payload PatchList list,
          out vertices TerrainVertex verts[VERTICES], out indices uint3 tris[TRIANGLES])
{
    SetMeshOutputCounts(VERTICES, TRIANGLES);

    if (gtid < VERTICES)
    {
        uint patch = list.patch[gid];
        float2 uv = float2(gtid % SIDE, gtid / SIDE) / (SIDE - 1);
        float3 field = Decode(patch, half2(uv), list.detail[gid]).xyz * HeightScale;
        float2 xz = (float2(patch % PatchesPerRow, patch / PatchesPerRow) + uv) * PatchSize;

        verts[gtid].position = mul(ViewProj, float4(xz.x, field.x, xz.y, 1));
        verts[gtid].normal = normalize(float3(-field.y, PatchSize, -field.z));
        verts[gtid].worldXZ = xz;
    }

    if (gtid < TRIANGLES)
    {
        uint quad = gtid / 2;
        uint corner = quad / (SIDE - 1) * SIDE + quad % (SIDE - 1);
        tris[gtid] = corner + ((gtid & 1) ? uint3(1, SIDE, SIDE + 1) : uint3(0, SIDE, 1));
    }
}
