// flags: -T cs_6_10
// Brute-force matching of 128-byte SIFT descriptors for structure from motion. For each query it finds the two
// nearest train descriptors by |a|^2 + |b|^2 - 2 a.b, with the dot products in uint8, and applies the ratio test.
#include <dx/linalg.h>

using namespace dx::linalg;

cbuffer MatchCB : register(b0)
{
	uint	numQuery;
	uint	numTrain;
	float	ratioSq;
	uint	maxDistSq;
}

ByteAddressBuffer		queryDesc	: register(t0);	// padded to a multiple of kQueries
ByteAddressBuffer		trainDesc	: register(t1);
Buffer<uint>			queryNormSq	: register(t2);
Buffer<uint>			trainNormSq	: register(t3);
AppendStructuredBuffer<uint2>	matches		: register(u0);

static const uint kDescBytes	= 128;
static const uint kDescWords	= kDescBytes / 4;
static const uint kQueries	= 128;
static const uint kBatch	= 32;

groupshared uint8_t4_packed	ldsTrain[kBatch * kDescWords];
groupshared int			ldsDot[kBatch * kQueries];
groupshared uint		ldsNorm[kBatch];

typedef Matrix<ComponentType::U8, 32, kDescBytes, MatrixUse::A, MatrixScope::Wave>		QueryMat;
typedef Matrix<ComponentType::U8, kDescBytes, 16, MatrixUse::B, MatrixScope::Wave>		TrainMat;
typedef Matrix<ComponentType::I32, 32, 16, MatrixUse::Accumulator, MatrixScope::Wave>	DotMat;

struct TopTwo
{
	uint best;
	uint second;
	uint index;

	void Insert( uint dist, uint candidate )
	{
		if ( dist < best )
		{
			second = best;
			best = dist;
			index = candidate;
		}
		else if ( dist < second )
		{
			second = dist;
		}
	}
};

[WaveSize(32)]
[numthreads(kQueries, 1, 1)]
void main( uint group : SV_GroupID, uint tid : SV_GroupThreadID, uint query : SV_DispatchThreadID )
{
	const uint waveFirst = GetGroupWaveIndex() * 32;
	QueryMat mine = QueryMat::Load( queryDesc, ( group * kQueries + waveFirst ) * kDescBytes, kDescBytes,
		MatrixLayout::RowMajor );

	const uint myNorm = queryNormSq[query];
	TopTwo top = { 0xffffffff, 0xffffffff, 0 };

	for ( uint first = 0; first < numTrain; first += kBatch )
	{
		const uint count = min( kBatch, numTrain - first );

		[unroll]
		for ( uint pass = 0; pass < kBatch * kDescWords / kQueries; ++pass )
		{
			const uint word = pass * kQueries + tid;
			const bool live = word / kDescWords < count;
			ldsTrain[word] = live ? trainDesc.Load( first * kDescBytes + word * 4 ) : 0u;
		}
		if ( tid < count )
			ldsNorm[tid] = trainNormSq[first + tid];
		GroupMemoryBarrierWithGroupSync();

		// Dots are kept candidate-major, so that the scan below reads consecutive banks.
		for ( uint c = 0; c < count; c += 16 )
		{
			TrainMat theirs = TrainMat::Load( ldsTrain, c * kDescBytes, kDescBytes, MatrixLayout::ColMajor );
			DotMat dots = Multiply<ComponentType::I32>( mine, theirs );
			dots.Store( ldsDot, c * kQueries + waveFirst, kQueries, MatrixLayout::ColMajor );
		}
		GroupMemoryBarrierWithGroupSync();

		for ( uint t = 0; t < count; ++t )
			top.Insert( myNorm + ldsNorm[t] - 2 * ldsDot[t * kQueries + tid], first + t );
		GroupMemoryBarrierWithGroupSync();
	}

	if ( query >= numQuery || top.best > maxDistSq )
		return;

	if ( float( top.best ) < ratioSq * float( top.second ) )
		matches.Append( uint2( query, top.index ) );
}
