"""The types of HLSL's built-in functions."""

from typing import Final

from hlsl_linalg.ir import arithmetic, tree
from hlsl_linalg.ir.tree import Constant, ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.expressions.conversions import coerce
from hlsl_linalg.sema.expressions.numeric import (
    common_element,
    common_shape,
    concrete,
    element_of,
    operand_element,
    with_element,
)
from hlsl_linalg.sema.lookup import builtins
from hlsl_linalg.sema.lookup.scopes import Argument
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import NumericMatrix, Resource, Scalar, Type, Value, Vector
from hlsl_linalg.syntax import nodes

Arguments = tuple[tree.Expression, ...]


def by_name(rows: dict[str, str]) -> dict[str, str]:
    """Turns round a table whose rows are a result and the names that have it."""
    return {name: result for result, names in rows.items() for name in names.split()}


# The arguments are brought to one type. A result is that type, a scalar of it, or its shape with another element.
_COMBINING: Final = by_name(
    {
        "same": "abs clamp dst fma mad max min reversebits AddUint64 "
        "WaveActiveSum WaveActiveProduct WaveActiveBitAnd WaveActiveBitOr WaveActiveBitXor WaveActiveMin "
        "WaveActiveMax WavePrefixSum WavePrefixProduct QuadReadAcrossX QuadReadAcrossY QuadReadAcrossDiagonal "
        "EvaluateAttributeCentroid",
        "same floating": "acos asin atan atan2 ceil cos cosh cross ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine "
        "degrees exp exp2 faceforward floor fmod frac fwidth ldexp lerp log log10 log2 normalize pow radians "
        "reflect refract round rsqrt sin sinh smoothstep sqrt step tan tanh trunc",
        "same floating or double": "rcp saturate",
        "scalar": "dot",
        "scalar floating": "determinant distance length",
        "bool": "and or isfinite isinf isnan isnormal WaveActiveAllEqual",
        "int": "asint sign",
        "uint": "asuint countbits f32tof16 firstbithigh firstbitlow",
        "float": "asfloat f16tof32",
        "double": "asdouble",
        "float16_t": "asfloat16",
        "int16_t": "asint16",
        "uint16_t": "asuint16",
    }
)
_ARGUMENT_COUNTS: Final = by_name(
    {
        "2": "AddUint64 and asdouble atan2 cross distance dot dst fmod ldexp max min mul or pow reflect step",
        "3": "clamp faceforward fma lerp mad refract select smoothstep",
    }
)
_LIKE_FIRST: Final = frozenset(
    (
        "WaveReadLaneFirst NonUniformResourceIndex "
        "WaveReadLaneAt QuadReadLaneAt WaveMultiPrefixBitAnd WaveMultiPrefixBitOr WaveMultiPrefixBitXor "
        "WaveMultiPrefixProduct WaveMultiPrefixSum EvaluateAttributeAtSample EvaluateAttributeSnapped "
        "GetAttributeAtVertex frexp modf"
    ).split()
)
_ATOMICS: Final = by_name(
    {
        "2": "InterlockedAdd InterlockedMin InterlockedMax InterlockedAnd InterlockedOr InterlockedXor "
        "InterlockedExchange",
        "3": "InterlockedCompareExchange InterlockedCompareStore",
    }
)
"""How many arguments come before the original value."""
_FIXED: Final = by_name(
    {
        "void": "abort clip printf sincos DebugBreak Barrier AllMemoryBarrier AllMemoryBarrierWithGroupSync "
        "DeviceMemoryBarrier DeviceMemoryBarrierWithGroupSync GroupMemoryBarrier GroupMemoryBarrierWithGroupSync "
        "TraceRay CallShader IgnoreHit AcceptHitAndEndSearch SetMeshOutputCounts DispatchMesh",
        "bool": "all any CheckAccessFullyMapped WaveIsFirstLane WaveActiveAnyTrue WaveActiveAllTrue QuadAny QuadAll "
        "ReportHit IsHelperLane",
        "uint": "WaveGetLaneIndex WaveGetLaneCount WaveActiveCountBits WavePrefixCountBits WaveMultiPrefixCountBits "
        "GetGroupWaveIndex GetGroupWaveCount PrimitiveIndex InstanceID InstanceIndex GeometryIndex HitKind RayFlags "
        "ClusterID dot4add_u8packed GetRenderTargetSampleCount GetRemainingRecursionLevels",
        "int": "dot4add_i8packed",
        "float": "RayTMin RayTCurrent dot2add",
        "BuiltInTrianglePositions": "TriangleObjectPositions",
        "float2": "GetRenderTargetSamplePosition",
        "float3": "WorldRayOrigin WorldRayDirection ObjectRayOrigin ObjectRayDirection",
        "float4": "lit",
        "float3x4": "ObjectToWorld WorldToObject ObjectToWorld3x4 WorldToObject3x4",
        "float4x3": "ObjectToWorld4x3 WorldToObject4x3",
        "uint3": "DispatchRaysIndex DispatchRaysDimensions",
        "uint4": "WaveActiveBallot WaveMatch msad4 unpack_u8u32",
        "int4": "D3DCOLORtoUBYTE4 unpack_s8s32",
        "int16_t4": "unpack_s8s16",
        "uint16_t4": "unpack_u8u16",
        "int8_t4_packed": "pack_s8 pack_clamp_s8",
        "uint8_t4_packed": "pack_u8 pack_clamp_u8",
    }
)
_OUTPUTS: Final = {"sincos": (1, 2), "frexp": (1,), "modf": (1,), "TraceRay": (7,), "CallShader": (1,)}
_TESSELLATION: Final = {
    "ProcessIsolineTessFactors": (2, 3),
    **{
        f"Process{patch}TessFactors{reduction}": (2, 3, 4)
        for patch in ("2DQuad", "Quad", "Tri")
        for reduction in ("Avg", "Max", "Min")
    },
}
"""They give only their outputs."""
_SEEN_BY_INTRINSICS: Final = {types.WIDE_HALF: types.FLOAT, types.SIZE: types.UINT}


def atomic_outputs(name: str, arguments: Arguments) -> tuple[int, ...] | None:
    inputs = _ATOMICS.get(name.removesuffix("64").removesuffix("FloatBitwise").removesuffix("Float"))
    return None if inputs is None else tuple(range(int(inputs), len(arguments)))


def is_intrinsic(name: str) -> bool:
    return (
        name in _COMBINING
        or name in _FIXED
        or name in _LIKE_FIRST
        or name in ("mul", "select", "transpose")
        or name in _TESSELLATION
        or atomic_outputs(name, ()) is not None
    )


def fits(name: str, arguments: Arguments) -> bool:
    """Whether one of the mathematical intrinsics certainly takes these arguments."""
    count = int(_ARGUMENT_COUNTS.get(name, 1 if name in _COMBINING else -1))
    return len(arguments) == count and _common(arguments) is not None


def call_intrinsic(context: Context, name: str, arguments: Arguments, node: nodes.Node) -> tree.Expression:
    start, end = context.base + node.start, context.base + node.end
    for argument in arguments:
        if argument.type.holds_matrix:
            help = "use `Multiply`" if name == "mul" else "apply it to each element, with `Get` and `Set`"
            help = "use `Cast` with `Transpose` set" if name == "transpose" else help
            failure = context.fail("matrix-operator", f"`{name}` does not work on `{argument.type.name}`", node, help)
            return context.opaque(node, failure, arguments)
    outputs = (1, 2) if name == "asuint" and len(arguments) == 3 else atomic_outputs(name, arguments)
    if outputs is not None:
        return tree.Intrinsic(start, end, types.VOID, name, None, arguments, outputs)
    outputs = tuple([index for index in _OUTPUTS.get(name, _TESSELLATION.get(name, ())) if index < len(arguments)])
    type: Type | None = None
    if name in _FIXED:
        type = builtins.type_named(_FIXED[name])
    elif name in _TESSELLATION:
        type = types.VOID
    elif name in builtins.DX_FUNCTIONS:
        type = builtins.DX_FUNCTIONS[name]
    elif name in _COMBINING:
        type, arguments = _combining(_COMBINING[name], arguments)
    elif name == "select" and len(arguments) == 3:
        type, arguments = _select(arguments)
    elif name == "mul" and len(arguments) == 2:
        type = _product(arguments[0].type, arguments[1].type)
    elif name == "transpose" and arguments and isinstance(arguments[0].type, NumericMatrix):
        type = types.numeric_matrix_of(arguments[0].type.element, arguments[0].type.columns, arguments[0].type.rows)
    elif name in _LIKE_FIRST and arguments:
        type = concrete(arguments[0].type)
        type = with_element(type, types.FLOAT) if name == "frexp" and element_of(type) else type
        arguments = (coerce(arguments[0], type), *arguments[1:])
    if type is None:
        unknowns = [argument.type for argument in arguments if isinstance(argument.type, ErrorType)]
        type = unknowns[0] if unknowns else context.doubt(f"these arguments do not suit `{name}`", node)
        return tree.Opaque(start, end, type, arguments)
    values = [argument.value for argument in arguments if isinstance(argument, Constant)]
    # DXC takes only these for constant expressions, and no unsigned `min` or `max`. The interpreter folds the others.
    if name in ("min", "max", "asuint") and len(values) == len(arguments) and isinstance(type, Scalar):
        value = arithmetic.intrinsic(name, values, element_of(arguments[0].type) or type)
        if value is not None and (name == "asuint" or type.is_signed or type.is_float):
            return Constant(start, end, type, arithmetic.convert(value, type))
    return tree.Intrinsic(start, end, type, name, None, arguments, outputs)


def _common(arguments: Arguments) -> tuple[Type, Scalar] | None:
    """The shape and the element that the arguments are brought to."""
    found: tuple[Type, Scalar] | None = None
    for argument in arguments:
        element = operand_element(argument.type)
        if element is None:
            return None
        element = _SEEN_BY_INTRINSICS.get(element, element)
        if found is None:
            found = argument.type, element
        else:
            found = common_shape(found[0], argument.type), common_element(found[1], element)
    return found


def _combining(rule: str, arguments: Arguments) -> tuple[Type | None, Arguments]:
    found = _common(arguments)
    if found is None:
        return None, arguments
    shape, element = found
    if "floating" in rule and (not element.is_float or (element is types.DOUBLE and "double" not in rule)):
        element = types.FLOAT
    elif element is types.BOOL and rule != "bool":
        element = types.INT
    common = with_element(shape, element)
    converted = tuple([coerce(argument, common) for argument in arguments])
    if rule.startswith(("same", "scalar")):
        return common if rule.startswith("same") else element, converted
    result = builtins.type_named(rule)
    assert isinstance(result, Scalar)
    return with_element(shape, result), converted


def _select(arguments: Arguments) -> tuple[Type | None, Arguments]:
    condition, found = arguments[0], _common(arguments[1:])
    if found is None or element_of(condition.type) is None:
        return (arguments[1].type if isinstance(arguments[1].type, Resource) else None), arguments
    type = with_element(common_shape(found[0], condition.type), found[1])
    mask = coerce(condition, with_element(type, types.BOOL))
    return type, (mask, coerce(arguments[1], type), coerce(arguments[2], type))


def _product(left: Type, right: Type) -> Type | None:
    left_element, right_element = operand_element(left), operand_element(right)
    if left_element is None or right_element is None:
        return None
    element = common_element(left_element, right_element)
    if isinstance(left, NumericMatrix) and isinstance(right, NumericMatrix):
        return types.numeric_matrix_of(element, left.rows, right.columns)
    if isinstance(left, NumericMatrix) and isinstance(right, Vector):
        return types.vector_of(element, left.rows)
    if isinstance(left, Vector) and isinstance(right, NumericMatrix):
        return types.vector_of(element, right.columns)
    if isinstance(left, Vector) and isinstance(right, Vector):
        return element
    return with_element(common_shape(left, right), element)


def call_slice(
    context: Context, sizes: tuple[Argument, ...], arguments: Arguments, node: nodes.Node
) -> tree.Expression:
    """`hlsl::slice<length>(v)` or `hlsl::slice<first, length>(v)`."""
    first, length = [0, 0, *[size.value for size in sizes if isinstance(size, Value)][:2]][-2:]
    whole = arguments[0].type if len(arguments) == 1 else None
    if not isinstance(whole, Vector) or not 0 <= first < first + length <= whole.length:
        return context.opaque(node, context.doubt("these arguments do not suit `slice`", node), arguments)
    type, lanes = types.vector_of(whole.element, length), tuple(range(first, first + length))
    return tree.Swizzle(context.base + node.start, context.base + node.end, type, arguments[0], lanes)
