// flags: -T cs_6_10
// A quantised depthwise 3x3 convolution fused with the 1x1 convolution after it, on NHWC uint8 activations.
// An 8x8 pixel patch per group; 64 channels in, 32 out.
#include <dx/linalg.h>
using namespace dx::linalg;

enum { InChannels = 64, OutChannels = 32, Patch = 8, Pixels = Patch * Patch, Threads = 128 };

struct FQuantization
{
	float DepthwiseScale;
	int InputZeroPoint;
	int MidZeroPoint;
	int OutputZeroPoint;
};

cbuffer LayerConstants : register(b0)
{
	FQuantization Quant;
	int2 Extent;
	uint PointwiseOffset;
};

ByteAddressBuffer Activations : register(t0);
ByteAddressBuffer Weights : register(t1);
StructuredBuffer<int> FoldedBias : register(t2);
StructuredBuffer<float> ChannelScale : register(t3);
RWByteAddressBuffer Output : register(u0);

typedef Matrix<ComponentType::U8, 16, InChannels, MatrixUse::A, MatrixScope::Wave> FPixelMatrix;
typedef Matrix<ComponentType::I8, InChannels, OutChannels, MatrixUse::B, MatrixScope::Wave> FFilterMatrix;
typedef Matrix<ComponentType::I32, 16, OutChannels, MatrixUse::Accumulator, MatrixScope::Wave> FSumMatrix;

groupshared uint8_t4_packed SharedMid[Pixels * InChannels / 4];
groupshared int SharedSums[Pixels * OutChannels];

uint8_t4_packed Depthwise(int2 Pixel, uint Quad)
{
	int4 Sum = 0;
	for (int Tap = 0; Tap < 9; ++Tap)
	{
		const int2 P = Pixel + int2(Tap % 3, Tap / 3) - 1;
		if (any(P < 0) || any(P >= Extent))
		{
			continue;
		}
		const uint Texel = Activations.Load((P.y * Extent.x + P.x) * InChannels + Quad * 4);
		const int4 Filter = unpack_s8s32((int8_t4_packed)Weights.Load(Tap * InChannels + Quad * 4));
		Sum += (int4(unpack_u8u32((uint8_t4_packed)Texel)) - Quant.InputZeroPoint) * Filter;
	}
	return pack_clamp_u8(int4(round(max(Sum, 0) * Quant.DepthwiseScale)) + Quant.MidZeroPoint);
}

[WaveSize(32)]
[numthreads(Threads, 1, 1)]
void main(uint2 GroupId : SV_GroupID, uint ThreadIndex : SV_GroupIndex)
{
	const int2 Corner = GroupId * Patch;
	for (uint Item = ThreadIndex; Item < Pixels * InChannels / 4; Item += Threads)
	{
		const uint Local = Item / (InChannels / 4);
		SharedMid[Item] = Depthwise(Corner + int2(Local % Patch, Local / Patch), Item % (InChannels / 4));
	}
	GroupMemoryBarrierWithGroupSync();

	const uint FirstPixel = GetGroupWaveIndex() * 16;
	FFilterMatrix Filters = FFilterMatrix::Load(Weights, PointwiseOffset, InChannels, MatrixLayout::ColMajor);
	FPixelMatrix Mid = FPixelMatrix::Load(SharedMid, FirstPixel * InChannels, InChannels, MatrixLayout::RowMajor);
	FSumMatrix Sums = Multiply<ComponentType::I32>(Mid, Filters);
	Sums.Store(SharedSums, FirstPixel * OutChannels, OutChannels, MatrixLayout::RowMajor);
	GroupMemoryBarrierWithGroupSync();

	for (uint Word = ThreadIndex; Word < Pixels * OutChannels / 4; Word += Threads)
	{
		const uint Local = Word / (OutChannels / 4);
		const uint Channel = Word % (OutChannels / 4) * 4;
		const int2 Pixel = Corner + int2(Local % Patch, Local / Patch);

		int4 Requantized;
		[unroll]
		for (uint C = 0; C < 4; ++C)
		{
			const int Biased = SharedSums[Word * 4 + C] + FoldedBias[Channel + C];
			Requantized[C] = int(round(Biased * ChannelScale[Channel + C])) + Quant.OutputZeroPoint;
		}
		if (all(Pixel < Extent))
		{
			Output.Store((Pixel.y * Extent.x + Pixel.x) * OutChannels + Channel, (uint)pack_clamp_u8(Requantized));
		}
	}
}
