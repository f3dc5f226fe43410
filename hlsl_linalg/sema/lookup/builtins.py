"""The types and constants that HLSL itself declares."""

from functools import cache, lru_cache
from typing import Final

from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.sema.expressions.numeric import MIN10FLOAT, MIN12INT
from hlsl_linalg.sema.lookup.scopes import Argument, Meaning, Template, unqualified
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.sharing import SharedResults
from hlsl_linalg.spec.types import Resource, Scalar, Type, Value

AUTO: Final = Type("auto")
VECTOR: Final = Template("vector")
MATRIX: Final = Template("matrix")
ARRAY: Final = Template("[]")
CONST: Final = Template("const")
FLOAT4: Final = types.vector_of(types.FLOAT, 4)
HEAP: Final = Resource("ResourceDescriptorHeap", types.HEAP_RESOURCE)
HIT_OBJECT: Final = Resource("HitObject", None)
SIXTEEN_BIT_NAMES: Final = ("float16_t", "int16_t", "uint16_t")

_TEXTURES: Final = "Buffer Texture1D Texture1DArray Texture2D Texture2DArray Texture3D".split()
_CONTAINERS: Final = (
    "StructuredBuffer RWStructuredBuffer RasterizerOrderedStructuredBuffer AppendStructuredBuffer "
    "ConsumeStructuredBuffer ConstantBuffer TextureBuffer TextureCube TextureCubeArray Texture2DMS Texture2DMSArray "
    "RWTexture2DMS RWTexture2DMSArray FeedbackTexture2D FeedbackTexture2DArray InputPatch OutputPatch PointStream "
    "LineStream TriangleStream RayQuery DispatchNodeInputRecord RWDispatchNodeInputRecord GroupNodeInputRecords "
    "RWGroupNodeInputRecords ThreadNodeInputRecord RWThreadNodeInputRecord NodeOutput NodeOutputArray "
    "ThreadNodeOutputRecords GroupNodeOutputRecords"
).split()
_OBJECTS: Final = (
    "SamplerComparisonState RaytracingAccelerationStructure RasterizerOrderedByteAddressBuffer "
    "EmptyNodeInput GlobalRootSignature LocalRootSignature StateObjectConfig "
    "SubobjectToExportsAssociation RaytracingShaderConfig RaytracingPipelineConfig RaytracingPipelineConfig1 "
    "TriangleHitGroup ProceduralPrimitiveHitGroup"
).split()
WRITABLE_RESOURCES: Final = (
    *[prefix + name for prefix in ("RW", "RasterizerOrdered") for name in (*_TEXTURES, "ByteAddressBuffer")],
    *[name for name in _CONTAINERS if name.startswith(("RW", "RasterizerOrdered", "Append"))],
    HEAP.name,
)
_BARRIER_FLAGS: Final = {
    "UAV_MEMORY": 1,
    "GROUP_SHARED_MEMORY": 2,
    "NODE_INPUT_MEMORY": 4,
    "NODE_OUTPUT_MEMORY": 8,
    "ALL_MEMORY": 15,
    "GROUP_SYNC": 1,
    "GROUP_SCOPE": 2,
    "DEVICE_SCOPE": 4,
    "REORDER_SCOPE": 8,
}
_RAY_FLAGS: Final = (
    "NONE FORCE_OPAQUE FORCE_NON_OPAQUE ACCEPT_FIRST_HIT_AND_END_SEARCH SKIP_CLOSEST_HIT_SHADER "
    "CULL_BACK_FACING_TRIANGLES CULL_FRONT_FACING_TRIANGLES CULL_OPAQUE CULL_NON_OPAQUE SKIP_TRIANGLES "
    "SKIP_PROCEDURAL_PRIMITIVES FORCE_OMM_2_STATE"
).split()
"""No bit, then each bit from the lowest."""
_CONSTANTS: Final = {
    **_BARRIER_FLAGS,
    **{f"RAY_FLAG_{name}": (1 << index) >> 1 for index, name in enumerate(_RAY_FLAGS)},
    "RAYQUERY_FLAG_NONE": 0,
    "RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS": 1,
    "COMMITTED_NOTHING": 0,
    "COMMITTED_TRIANGLE_HIT": 1,
    "COMMITTED_PROCEDURAL_PRIMITIVE_HIT": 2,
    "CANDIDATE_NON_OPAQUE_TRIANGLE": 0,
    "CANDIDATE_PROCEDURAL_PRIMITIVE": 1,
    "HIT_KIND_NONE": 0,
    "HIT_KIND_TRIANGLE_FRONT_FACE": 254,
    "HIT_KIND_TRIANGLE_BACK_FACE": 255,
    "SAMPLER_FEEDBACK_MIN_MIP": 0,
    "SAMPLER_FEEDBACK_MIP_REGION_USED": 1,
    "CLUSTER_ID_INVALID": 0xFFFFFFFF,
}
_FLAG_TYPES: Final = "RAY_FLAG RAYQUERY_FLAG COMMITTED_STATUS CANDIDATE_TYPE MEMORY_TYPE_FLAG BARRIER_SEMANTIC_FLAG"
UNMODELLED_PREFIXES: Final = ("RAYTRACING_", "STATE_OBJECT_", "vk", "std", "_")
"""Names that the compiler may well declare, though we do not."""

_FLOAT3: Final = types.vector_of(types.FLOAT, 3)
_RAY: Final = {"Origin": _FLOAT3, "TMin": types.FLOAT, "Direction": _FLOAT3, "TMax": types.FLOAT}
_RECORDS: Final = (
    types.Record("RayDesc", [types.Field(name, type) for name, type in _RAY.items()]),
    types.Record(
        "BuiltInTriangleIntersectionAttributes", [types.Field("barycentrics", types.vector_of(types.FLOAT, 2))]
    ),
    types.Record("BuiltInTrianglePositions", [types.Field(name, _FLOAT3) for name in ("p0", "p1", "p2")]),
)

STAND_FOR_THEIR_ELEMENT: Final = ("ConstantBuffer", "TextureBuffer")
STAND_FOR_AN_ARRAY: Final = ("InputPatch", "OutputPatch")
RESOURCE_TEMPLATES: Final = {
    name: Template(name)
    for name in (*_CONTAINERS, *(prefix + name for prefix in ("", "RW", "RasterizerOrdered") for name in _TEXTURES))
}


class NumberedResource(Resource):
    """One with numbers among its template arguments, as are `Texture2DMS<float, 4>` and `RayQuery<flags>`."""

    def __init__(self, kind: str, element: Type, numbers: tuple[int, ...]) -> None:
        super().__init__(kind, element)
        self.numbers = numbers


def _scalars(native_16bit: bool) -> dict[str, Scalar]:
    scalars = {
        type.name: type
        for type in (types.BOOL, types.INT, types.UINT, types.INT64, types.UINT64, types.FLOAT, types.DOUBLE)
    }
    scalars.update(dword=types.UINT, int32_t=types.INT, uint32_t=types.UINT)
    scalars.update(float32_t=types.FLOAT, float64_t=types.DOUBLE)
    scalars.update(int8_t4_packed=types.INT8_PACKED, uint8_t4_packed=types.UINT8_PACKED)
    scalars.update(min16float=types.MIN16FLOAT, min10float=MIN10FLOAT, min16uint=types.MIN16UINT)
    scalars.update(min16int=types.MIN16INT, min12int=MIN12INT, half=types.WIDE_HALF)
    if native_16bit:
        scalars.update(half=types.HALF, float16_t=types.HALF, int16_t=types.INT16, uint16_t=types.UINT16)
    return scalars


@cache
def _fixed_names(native_16bit: bool) -> dict[str, Meaning]:
    sampler, empty_output = Resource("SamplerState", None), Resource("EmptyNodeOutput", None)
    simple = (AUTO, types.VOID, types.STRING, types.BYTE_ADDRESS_BUFFER, types.RW_BYTE_ADDRESS_BUFFER, *_RECORDS)
    return {
        **_scalars(native_16bit),
        **RESOURCE_TEMPLATES,
        **{type.name: type for type in simple},
        **{name: Resource(name, None) for name in _OBJECTS},
        **{name: Value(types.UINT, value) for name, value in _CONSTANTS.items()},
        **dict.fromkeys(_FLAG_TYPES.split(), types.UINT),
        **{name: Variable(0, 0, name, HEAP, "uniform") for name in ("ResourceDescriptorHeap", "SamplerDescriptorHeap")},
        "SamplerState": sampler,
        "sampler": sampler,
        "EmptyNodeOutput": empty_output,
        "EmptyNodeOutputArray": types.array_of(empty_output, 0),
        "vector": VECTOR,
        "matrix": MATRIX,
    }


@lru_cache(maxsize=1024)
def builtin(name: str, native_16bit: bool) -> Meaning | None:
    names = _fixed_names(native_16bit)
    found = names.get(name)
    if found is not None or name[-1:] not in ("1", "2", "3", "4"):
        return found
    element = names.get(name[:-1])
    if isinstance(element, Scalar):
        return types.vector_of(element, int(name[-1]))
    element = names.get(name[:-3])
    if isinstance(element, Scalar) and name[-2] == "x" and name[-3] in "1234":
        return types.numeric_matrix_of(element, int(name[-3]), int(name[-1]))
    return None


def type_named(name: str) -> Type:
    type = builtin(name, True)
    assert isinstance(type, Type)
    return type


def _instantiate(template: Template, written: tuple[Argument, ...]) -> Type | None:
    """None if the arguments do not suit the template."""
    arguments = tuple(map(unqualified, written))
    first = arguments[0] if arguments else None
    if isinstance(first, Type) and first.holds_matrix:
        return None
    sizes = [argument.value for argument in arguments[1:] if isinstance(argument, Value)]
    if template is VECTOR or template is MATRIX:
        element = first or types.FLOAT
        if not isinstance(element, Scalar) or len(sizes) < len(arguments) - 1 or min(sizes, default=1) < 1:
            return None
        rows, columns = [*sizes, 4, 4][:2]
        if template is VECTOR:
            return types.vector_of(element, rows) if rows <= 1024 else None
        return types.numeric_matrix_of(element, rows, columns) if max(rows, columns) <= 4 else None
    held = first if isinstance(first, Type) else FLOAT4
    if template.name in STAND_FOR_THEIR_ELEMENT:
        return held
    if template.name in STAND_FOR_AN_ARRAY:
        return types.array_of(held, sizes[0]) if sizes else None
    if template.name == "NodeOutputArray":
        return types.array_of(types.resource_of("NodeOutput", held), 0)
    numbers = tuple([argument.value for argument in arguments if isinstance(argument, Value)])
    if not any(numbers):
        return types.resource_of(template.name, held)
    # Each number is 0 by default, and there are two at most.
    numbers = (*numbers, 0)[:2]
    return held.derived.setdefault((f"{template.name}{numbers}", 0), NumberedResource(template.name, held, numbers))


INSTANCES: Final = SharedResults(_instantiate)


def take_apart(resource: Resource) -> tuple[Template | None, tuple[Argument, ...]]:
    """The template that it is an instance of, and the arguments."""
    numbers = resource.numbers if isinstance(resource, NumberedResource) else (0, 0)
    held = () if resource.element is None or resource.kind == "RayQuery" else (resource.element,)
    return RESOURCE_TEMPLATES.get(resource.kind), (*held, *[Value(types.LITERAL_INT, number) for number in numbers])
