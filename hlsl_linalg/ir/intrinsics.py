"""HLSL's built-in functions and its resources' methods, each declared once, in the notation of `builtin.py`."""

import math
from collections.abc import Callable
from typing import Any, Final

from hlsl_linalg.ir import arithmetic
from hlsl_linalg.ir.arithmetic import Number
from hlsl_linalg.ir.builtin import DEVICE_SCOPE, GROUP_SCOPE, GROUP_SHARED_MEMORY, GROUP_SYNC, UAV_MEMORY, Builtin
from hlsl_linalg.spec.types import NumericMatrix, Scalar, Type, Vector

FUNCTIONS: Final[dict[str, Builtin]] = {}
DX_FUNCTIONS: Final[dict[str, Builtin]] = {}
"""Those in the namespace `dx`."""
METHODS: Final[dict[tuple[str, str], Builtin]] = {}
"""By `Resource.family` and name."""


def _functions(names: str, signatures: str, **facts: Any) -> None:
    FUNCTIONS.update({name: Builtin(name, signatures, **facts) for name in names.split()})


def _methods(family: str, names: str, signatures: str, **facts: Any) -> None:
    METHODS.update({(family, name): Builtin(name, signatures, **facts) for name in names.split()})


def _each(names: str, signatures: str, elements: str = "any", fold: Any = None, **facts: Any) -> None:
    _functions(names, signatures, elements=elements, by_component=True, fold=fold, **facts)


def _is_square(type: Type) -> bool:
    return isinstance(type, NumericMatrix) and type.rows == type.columns


def _real(name: str, function: Callable[..., Number], signature: str = "T(T)", elements: str = "float") -> None:
    _each(name, signature, elements, lambda _, *values: function(*values))


_each("abs", "T(T)", "numeric", lambda _, x: abs(x))
_each("sign", "int<>(T)", "numeric", lambda _, x: (x > 0) - (x < 0))
_each("min", "T(T, T)", "numeric", lambda _, a, b: min(a, b), is_constant=True)
_each("max", "T(T, T)", "numeric", lambda _, a, b: max(a, b), is_constant=True)
_each("clamp", "T(T, T, T)", "numeric", lambda _, x, low, high: min(max(x, low), high))
_each("mad", "T(T, T, T)", "numeric", lambda _, a, b, c: a * b + c)
_each("fma", "double<>(double<>, double<>, double<>)")
_each("and", "bool<>(bool<>, bool<>)", fold=lambda _, a, b: a & b)
_each("or", "bool<>(bool<>, bool<>)", fold=lambda _, a, b: a | b)
_each("select", "T(bool<>, T, T)", fold=lambda _, condition, a, b: a if condition else b)
_functions("all any", "bool(T)")
_functions("NonUniformResourceIndex", "T(T)")

for _name in "floor ceil trunc sqrt exp exp2 log log2 log10 sin cos".split():
    _real(_name, getattr(math, _name))
_real("round", round)
_real("rsqrt", lambda x: 1 / math.sqrt(x))
_real("frac", lambda x: x - math.floor(x))
_real("rcp", lambda x: 1 / x, elements="float or double")
_real("saturate", lambda x: min(max(x, 0.0), 1.0), elements="float or double")
_real("pow", math.pow, "T(T, T)")
_real("fmod", math.fmod, "T(T, T)")
_real("step", lambda edge, x: x >= edge, "T(T, T)")
_real("ldexp", lambda x, power: x * math.exp2(power), "T(T, T)")
_real("lerp", lambda a, b, t: a + (b - a) * t, "T(T, T, T)")
_each("acos asin atan cosh sinh tan tanh degrees radians", "T(T)", "float")
_each("atan2", "T(T, T)", "float")
_each("smoothstep", "T(T, T, T)", "float")
_each("isfinite isinf isnan isnormal", "bool<>(T)", "float")
_functions("sincos", "void(T, out T, out T)", elements="float")
_functions("modf", "T(T, out T)", elements="float")
_functions("frexp", "float<>(float<>, out float<>)")

_functions("dot", "S(T, T)", elements="numeric")
_functions("mul", "product(any, any)", elements="numeric")
_functions("transpose", "transposed(T)")
_functions("dst", "T4(T4, T4)", elements="numeric")
_functions("determinant", "S(T)", elements="float", accepts=_is_square)
_functions("length", "S(T)", elements="float")
_functions("distance", "S(T, T)", elements="float")
_functions("normalize", "T(T)", elements="float")
_functions("cross", "T3(T3, T3)", elements="float")
_functions("reflect", "T(T, T)", elements="float")
_functions("refract", "T(T, T, S)", elements="float")
_functions("faceforward", "T(T, T, T)", elements="float")
_functions("lit", "T4(S, S, S)", elements="float")

_each("countbits", "uint<>(T)", "integer", lambda type, x: arithmetic.bits_of(x, type).bit_count())
_each("firstbitlow", "uint<>(T)", "integer", lambda _, x: (int(x) & -int(x)).bit_length() - 1)
_each("firstbithigh", "uint<>(T)", "integer", lambda _, x: int(~int(x) if x < 0 else x).bit_length() - 1)
_each("reversebits", "T(T)", "integer", lambda type, x: int(f"{arithmetic.bits_of(x, type):0{type.bits}b}"[::-1], 2))
_each("asint", "int<>(T)", "numeric", lambda type, x: arithmetic.bits_of(x, type))
_each("asuint", "uint<>(T) | void(double<>, out uint<>, out uint<>)", "numeric", FUNCTIONS["asint"].fold)
FUNCTIONS["asuint"].is_constant = True
_each("asfloat", "float<>(T)", "numeric", lambda type, x: arithmetic.float_of(arithmetic.bits_of(x, type)))
_each("asdouble", "double<>(uint<>, uint<>)")
_each("asfloat16", "half<>(T)")
_each("asint16", "int16_t<>(T)")
_each("asuint16", "uint16_t<>(T)")
_each("f16tof32", "float<>(uint<>)")
_each("f32tof16", "uint<>(float<>)")
_functions(
    "AddUint64", "uint<>(uint<>, uint<>)", accepts=lambda type: isinstance(type, Vector) and type.length in (2, 4)
)
_functions("msad4", "uint4(uint, uint2, uint4)")
_functions("D3DCOLORtoUBYTE4", "int4(float4)")
_functions("dot4add_u8packed", "uint(uint, uint, uint)")
_functions("dot4add_i8packed", "int(uint, uint, int)")
_functions("dot2add", "float(half2, half2, float)")
_functions("unpack_s8s16", "int16_t4(int8_t4_packed)")
_functions("unpack_s8s32", "int4(int8_t4_packed)")
_functions("unpack_u8u16", "uint16_t4(uint8_t4_packed)")
_functions("unpack_u8u32", "uint4(uint8_t4_packed)")
_functions("pack_s8 pack_clamp_s8", "int8_t4_packed(T4)", elements="integer")
_functions("pack_u8 pack_clamp_u8", "uint8_t4_packed(T4)", elements="integer")

for _names, _signature, _uniformity in (
    ("WaveGetLaneCount GetGroupWaveCount", "uint()", "agreed"),
    ("GetGroupWaveIndex", "uint()", "wave"),
    ("WaveGetLaneIndex", "uint()", "thread"),
    ("WaveIsFirstLane", "bool()", "thread"),
    ("WaveReadLaneFirst WaveActiveMin WaveActiveMax", "T(T)", "one_lane"),
    ("WaveReadLaneAt", "T(T, uint)", "one_lane"),
    ("WaveActiveAnyTrue WaveActiveAllTrue", "bool(bool)", "one_lane"),
    ("WaveActiveAllEqual", "bool<>(T)", "agreed"),
    ("WaveActiveBallot", "uint4(bool)", "wave"),
    ("WaveActiveCountBits", "uint(bool)", "wave"),
    ("WavePrefixCountBits", "uint(bool)", "thread"),
    ("WaveMultiPrefixCountBits", "uint(bool, uint4)", "thread"),
    ("WaveMatch", "uint4(T)", "thread"),
):
    _functions(_names, _signature, lanes="wave", uniformity=_uniformity)
for _names, _signature, _uniformity in (
    ("WaveActiveBitAnd WaveActiveBitOr", "T(T)", "agreed"),
    ("WaveActiveBitXor", "T(T)", "wave"),
    ("WaveActiveSum WaveActiveProduct", "T(T)", "wave"),
    ("WavePrefixSum WavePrefixProduct", "T(T)", "thread"),
    ("WaveMultiPrefixSum WaveMultiPrefixProduct", "T(T, uint4)", "thread"),
    ("WaveMultiPrefixBitAnd WaveMultiPrefixBitOr WaveMultiPrefixBitXor", "T(T, uint4)", "thread"),
):
    _functions(
        _names, _signature, elements="integer" if "Bit" in _names else "numeric", lanes="wave", uniformity=_uniformity
    )
_functions("QuadReadAcrossX QuadReadAcrossY QuadReadAcrossDiagonal", "T(T)", lanes="quad")
_functions("QuadReadLaneAt", "T(T, uint)", lanes="quad")
_functions("QuadAny QuadAll", "bool(bool)", lanes="quad")
_functions("ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine fwidth", "T(T)", elements="float", lanes="quad")

_functions("Barrier", "void(uint, uint)", is_barrier=True)
for _name, _memory, _scope in (
    ("GroupMemoryBarrier", GROUP_SHARED_MEMORY, GROUP_SCOPE),
    ("DeviceMemoryBarrier", UAV_MEMORY, DEVICE_SCOPE),
    ("AllMemoryBarrier", UAV_MEMORY | GROUP_SHARED_MEMORY, DEVICE_SCOPE),
):
    _functions(_name, "void()", is_barrier=True, barrier_flags=(_memory, _scope))
    _functions(_name + "WithGroupSync", "void()", is_barrier=True, barrier_flags=(_memory, _scope | GROUP_SYNC))


def _atomic(name: str, operation: str, parameters: str, float_suffix: str = "") -> None:
    """As a function, and as the methods of a raw buffer, where the name tells the width and the value the sign."""
    name, facts = f"Interlocked{name}", {"memory": "atomic", "atomic": operation, "uniformity": "thread"}
    is_signed = operation in ("min", "max")
    accepts = None if operation == "exchange" else lambda type: isinstance(type, Scalar) and not type.is_float
    _functions(name, f"void(ref T, {parameters})", accepts=accepts, **facts)
    for suffix, type in ("", "integer32" if is_signed else "uint"), ("64", "integer64" if is_signed else "uint64_t"):
        _methods("raw", name + suffix, f"void(uint, {parameters.replace('T', type)})", **facts)
    if float_suffix:
        _methods("raw", name + float_suffix, f"void(uint, {parameters.replace('T', 'float')})", **facts)
    if float_suffix == "FloatBitwise":
        _functions(name + float_suffix, f"void(ref T, {parameters})", **facts)


for _name in "Add Min Max And Or Xor".split():
    _atomic(_name, _name.lower(), "T; out T")
_atomic("Exchange", "exchange", "T, out T", "Float")
_atomic("CompareExchange", "compare_exchange", "T, T, out T", "FloatBitwise")
_atomic("CompareStore", "compare_exchange", "T, T", "FloatBitwise")

_methods("raw", "GetDimensions", "void(out uint)")
_methods("raw", "Load", "A(uint; out uint)", memory="read")
_methods("raw", "Store", "void(uint, A)", memory="write")
for _name in "234":
    _methods("raw", f"Load{_name}", f"uint{_name}(uint; out uint)", memory="read")
    _methods("raw", f"Store{_name}", f"void(uint, uint{_name})", memory="write")
_methods("structured", "GetDimensions", "void(out uint, out uint)")
_methods("structured", "Load", "E(uint; out uint)", memory="read")
for _name, _signature, _operation in (
    ("IncrementCounter", "uint()", "add"),
    ("DecrementCounter", "uint()", "subtract"),
    ("Append", "void(E)", "add"),
    ("Consume", "E()", "subtract"),
):
    _methods("structured", _name, _signature, memory="counter", atomic=_operation, uniformity="thread")
_functions("CheckAccessFullyMapped", "bool(uint)")

_methods("typed", "GetDimensions", "void(dimensions)")
_methods("typed", "Load", "E(texel; sample, offset, out uint)", memory="read")
_methods("typed", "SampleLevel", "E(any, location, float; offset, out uint)", memory="read")
_methods("typed", "Sample", "E(any, location; offset, float, out uint)", memory="read")
_methods("typed", "SampleBias", "E(any, location, float; offset, float, out uint)", memory="read")
_methods("typed", "SampleGrad", "E(any, location, any, any; offset, float, out uint)", memory="read")
for _name in ("", "Bias", "Grad", "Level", "LevelZero"):
    _methods("typed", f"SampleCmp{_name}", "float(...)", memory="read")
for _name in ("", "Red", "Green", "Blue", "Alpha"):
    _methods("typed", f"Gather{_name} GatherCmp{_name}", "E4(...)", memory="read")
_methods("typed", "GatherRaw", "E4(...)", memory="read")
_methods("typed", "CalculateLevelOfDetail CalculateLevelOfDetailUnclamped", "float(...)")
_methods("typed", "GetSamplePosition", "float2(int)")

# What follows belongs to the other stages, and to rays: only results and outputs matter.
_functions("abort printf DebugBreak SetMeshOutputCounts DispatchMesh IgnoreHit AcceptHitAndEndSearch", "void(...)")
_functions("clip", "void(any)", stops=True)
_functions("IsHelperLane", "bool()", uniformity="thread")
_functions("DispatchRaysIndex DispatchRaysDimensions", "uint3()")
FUNCTIONS["DispatchRaysIndex"].uniformity = "thread"
_functions("EvaluateAttributeCentroid", "T(T)")
_functions("EvaluateAttributeAtSample EvaluateAttributeSnapped GetAttributeAtVertex", "T(T, any)")
_functions("GetRenderTargetSampleCount GetRemainingRecursionLevels", "uint()")
_functions("GetRenderTargetSamplePosition", "float2(int)")
_functions("ProcessIsolineTessFactors", "void(any, any, out any, out any)")
for _name in ("Process2DQuadTessFactors", "ProcessQuadTessFactors", "ProcessTriTessFactors"):
    _functions(f"{_name}Avg {_name}Max {_name}Min", "void(any, any, out any, out any, out any)")
_functions("TraceRay", "void(any, any, any, any, any, any, any, out any)")
_functions("CallShader", "void(any, out any)")
_functions("ReportHit", "bool(...)")
_functions("ObjectToWorld WorldToObject", "float3x4()")
for _names, _result in (
    ("PrimitiveIndex InstanceID InstanceIndex GeometryIndex ClusterID HitKind RayFlags", "uint"),
    ("RayTMin RayTCurrent", "float"),
    ("WorldRayOrigin WorldRayDirection ObjectRayOrigin ObjectRayDirection", "float3"),
    ("ObjectToWorld3x4 WorldToObject3x4", "float3x4"),
    ("ObjectToWorld4x3 WorldToObject4x3", "float4x3"),
    ("TriangleObjectPositions", "BuiltInTrianglePositions"),
):
    _functions(_names, f"{_result}()")
    for _name in _names.split():
        _methods("other", f"{_name} Get{_name} Candidate{_name} Committed{_name}", f"{_result}()")
for _names, _signature in (
    ("TriangleFrontFace ProceduralPrimitiveNonOpaque", "bool()"),
    ("InstanceContributionToHitGroupIndex Status Type", "uint()"),
    ("TriangleRayT RayT", "float()"),
    ("TriangleBarycentrics", "float2()"),
):
    for _name in _names.split():
        _methods("other", f"Candidate{_name} Committed{_name}", _signature)
_methods("other", "Proceed IsValid FinishedCrossGroupSharing IsHit IsMiss IsNop", "bool()")
_methods("other", "Count GetShaderTableIndex LoadLocalRootTableConstant", "uint(...)")
_methods("other", "MakeNop MakeMiss FromRayQuery", "HitObject(...)")
_methods("other", "TraceRay", "HitObject(any, any, any, any, any, any, any, out any)")
_methods("other", "Invoke", "void(any, out any)", memory="write")
_methods("other", "TraceRayInline", "void(any, any, any, any)", resets_receiver=True)
_methods("other", "GetAttributes", "void(out any)")
_methods("other", "Get", "E(...)", memory="read")
_methods("other", "GetThreadNodeOutputRecords", "ThreadNodeOutputRecords(uint)")
_methods("other", "GetGroupNodeOutputRecords", "GroupNodeOutputRecords(uint)")
_methods("other", "RestartStrip Abort CommitNonOpaqueTriangleHit OutputComplete", "void()")
_methods(
    "other",
    "Append CommitProceduralPrimitiveHit "
    "GroupIncrementOutputCount ThreadIncrementOutputCount SetShaderTableIndex WriteSamplerFeedback "
    "WriteSamplerFeedbackBias WriteSamplerFeedbackGrad WriteSamplerFeedbackLevel",
    "void(any; any, any, any, any, any)",
    memory="write",
)
DX_FUNCTIONS["MaybeReorderThread"] = Builtin("MaybeReorderThread", "void(...)")
DX_FUNCTIONS["IsDebuggingEnabled"] = Builtin("IsDebuggingEnabled", "bool()")
