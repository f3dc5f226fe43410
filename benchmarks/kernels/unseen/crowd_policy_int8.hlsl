// flags: -T cs_6_10
// Steers a crowd with a learned policy. Each agent senses its goal and six neighbours, runs its archetype's int8
// network (32 -> 48 -> 48 -> 4) and integrates the acceleration that comes out.
#include <dx/linalg.h>
using namespace dx::linalg;

struct FAgent
{
	float2 Position;
	float2 Velocity;
	float2 Goal;
	float MaxSpeed;
	uint Archetype;
};

StructuredBuffer<FAgent> AgentsIn;
Buffer<uint> NeighbourIndices;
ByteAddressBuffer PolicyData;
RWStructuredBuffer<FAgent> AgentsOut;

uint NumAgents;
float DeltaSeconds;
float InvSenseRadius;
float3 LayerScales;

#define NUM_NEIGHBOURS	6
#define NUM_SENSES		32
#define NUM_HIDDEN		48
#define NUM_ACTIONS		4
#define INVALID_AGENT	0xFFFFFFFFu

#define ALIGN_UP(Value, Alignment) (((Value) + (Alignment) - 1) & ~((Alignment) - 1))
#define LAYER_BYTES(In, Out) ALIGN_UP((In) * (Out) + 4 * (Out), 128)

static const uint Layer0Offset = 0;
static const uint Layer1Offset = Layer0Offset + LAYER_BYTES(NUM_SENSES, NUM_HIDDEN);
static const uint Layer2Offset = Layer1Offset + LAYER_BYTES(NUM_HIDDEN, NUM_HIDDEN);
static const uint PolicyBytes = Layer2Offset + LAYER_BYTES(NUM_HIDDEN, NUM_ACTIONS);

template<int Count>
vector<uint, Count / 4> Quantize(vector<float, Count> Values)
{
	vector<uint, Count / 4> Packed;
	[unroll]
	for (int Index = 0; Index < Count; Index += 4)
	{
		const float4 Four = float4(Values[Index], Values[Index + 1], Values[Index + 2], Values[Index + 3]);
		Packed[Index / 4] = pack_clamp_s8(int4(round(Four * 127.0f)));
	}
	return Packed;
}

// The int32 biases follow the row-major weights.
template<int Out, int In>
vector<float, Out> EvaluateLayer(uint Offset, vector<float, In> Input, float Scale)
{
	typedef Matrix<ComponentType::I8, Out, In, MatrixUse::A, MatrixScope::Thread> FWeights;
	const FWeights Weights = FWeights::template Load<MatrixLayout::RowMajor>(PolicyData, Offset, In);
	const VectorRef<ComponentType::I32, Out> Bias = { PolicyData, Offset + In * Out };

	const vector<int, Out> Sum =
		MultiplyAdd<int>(Weights, MakeInterpretedVector<ComponentType::I8>(Quantize<In>(Input)), Bias);
	return tanh((vector<float, Out>)Sum * Scale);
}

void WriteSense(inout vector<float, NUM_SENSES> Senses, uint Slot, float4 Value)
{
	[unroll]
	for (uint Component = 0; Component < 4; ++Component)
	{
		Senses[Slot * 4 + Component] = Value[Component];
	}
}

[numthreads(64, 1, 1)]
void main(uint AgentIndex : SV_DispatchThreadID)
{
	if (AgentIndex >= NumAgents)
	{
		return;
	}

	FAgent Agent = AgentsIn[AgentIndex];
	const float2 ToGoal = Agent.Goal - Agent.Position;
	const float Distance = length(ToGoal);
	const float2 Forward = Distance > 1e-3f ? ToGoal / Distance : float2(1, 0);
	const float2x2 ToLocal = float2x2(Forward, float2(-Forward.y, Forward.x));

	vector<float, NUM_SENSES> Senses = 0;
	WriteSense(Senses, 0, float4(mul(ToLocal, Agent.Velocity) / Agent.MaxSpeed, Distance * InvSenseRadius, 1));

	[unroll]
	for (uint Slot = 0; Slot < NUM_NEIGHBOURS; ++Slot)
	{
		const uint OtherIndex = NeighbourIndices[AgentIndex * NUM_NEIGHBOURS + Slot];
		if (OtherIndex != INVALID_AGENT)
		{
			const FAgent Other = AgentsIn[OtherIndex];
			const float2 Where = mul(ToLocal, Other.Position - Agent.Position) * InvSenseRadius;
			const float2 Closing = mul(ToLocal, Other.Velocity - Agent.Velocity) / (2 * Agent.MaxSpeed);
			WriteSense(Senses, Slot + 1, float4(Where, Closing));
		}
	}

	const uint Base = Agent.Archetype * PolicyBytes;
	vector<float, NUM_HIDDEN> Hidden = EvaluateLayer<NUM_HIDDEN>(Base + Layer0Offset, Senses, LayerScales.x);
	Hidden = EvaluateLayer<NUM_HIDDEN>(Base + Layer1Offset, Hidden, LayerScales.y);
	const float4 Action = EvaluateLayer<NUM_ACTIONS>(Base + Layer2Offset, Hidden, LayerScales.z);

	Agent.Velocity += mul(Action.xy, ToLocal) * (4 * Agent.MaxSpeed * DeltaSeconds);
	Agent.Velocity *= 1 - saturate(Action.z) * saturate(8 * DeltaSeconds);
	Agent.Velocity *= min(1, Agent.MaxSpeed * rsqrt(dot(Agent.Velocity, Agent.Velocity) + 1e-6f));
	Agent.Position += Agent.Velocity * DeltaSeconds;
	AgentsOut[AgentIndex] = Agent;
}
