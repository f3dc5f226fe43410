"""The types of the methods of HLSL's buffers, textures and other built-in objects."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.sema.context import Site
from hlsl_linalg.sema.declarations import variables
from hlsl_linalg.sema.expressions.intrinsics import atomic_outputs, by_name
from hlsl_linalg.sema.expressions.numeric import element_of
from hlsl_linalg.sema.lookup import builtins
from hlsl_linalg.sema.lookup.scopes import Argument, unqualified
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Resource, Type

_RESULTS: Final = by_name(
    {
        "void": "GetDimensions Append RestartStrip TraceRayInline Abort CommitNonOpaqueTriangleHit "
        "CommitProceduralPrimitiveHit OutputComplete GroupIncrementOutputCount ThreadIncrementOutputCount "
        "WriteSamplerFeedback WriteSamplerFeedbackBias WriteSamplerFeedbackGrad WriteSamplerFeedbackLevel "
        "Invoke GetAttributes SetShaderTableIndex",
        "bool": "Proceed IsValid FinishedCrossGroupSharing IsHit IsMiss IsNop",
        "uint": "Count GetHitKind LoadLocalRootTableConstant",
        "float": "CalculateLevelOfDetail CalculateLevelOfDetailUnclamped",
        "float2": "GetSamplePosition",
    }
)
_RESULTS_BY_ENDING: Final = {
    "bool": ("FrontFace", "NonOpaque"),
    "uint": ("Counter", "Index", "ID", "Status", "Type", "Flags"),
    "float": ("RayT", "RayTMin", "RayTCurrent"),
    "float2": ("Barycentrics",),
    "float3": ("Origin", "Direction"),
    "float3x4": ("3x4",),
    "float4x3": ("4x3",),
    "BuiltInTrianglePositions": ("TriangleObjectPositions",),
}
"""The accessors of rays come in families, such as `Candidate...`, `Committed...` and `Get...`."""
_MAKE_HIT_OBJECTS: Final = ("MakeNop", "MakeMiss", "FromRayQuery", "TraceRay")
_ASSIGN_LAST_ARGUMENT: Final = ("TraceRay", "Invoke", "GetAttributes")


def call_method(site: Site, owner: Resource, receiver: tree.Expression | None) -> tree.Expression:
    """There is no `receiver` in a call such as `HitObject::MakeNop()`."""
    context, name, arguments, node = site.context, site.word, site.arguments, site.node
    outputs = atomic_outputs(name, arguments)
    type = types.VOID if outputs is not None else _result(owner, name, site.template_arguments or ())
    type = type or context.doubt(f"`{owner.kind}` has no method `{name}` that we know", node)
    if type.holds_matrix or any(argument.type.holds_matrix for argument in arguments):
        help = "use the Matrix's own `Load` and `Store`, which take the buffer"
        return context.opaque(node, variables.refuse_storage(context, "in a buffer", node, help), arguments)
    if name == "GetDimensions":
        outputs = tuple([index for index, argument in enumerate(arguments) if not isinstance(argument, tree.Constant)])
    elif name in _ASSIGN_LAST_ARGUMENT and arguments:
        outputs = (len(arguments) - 1,)
    start, end = context.base + node.start, context.base + node.end
    return tree.Intrinsic(start, end, type, name, receiver, arguments, outputs or ())


def _result(owner: Resource, name: str, template_arguments: tuple[Argument, ...]) -> Type | None:
    element = owner.element
    if name.startswith("Store"):
        return types.VOID
    if owner is builtins.HIT_OBJECT and name in _MAKE_HIT_OBJECTS:
        return owner
    if element is None or element is types.HEAP_RESOURCE:
        if name == "Load" and template_arguments and isinstance(template_arguments[0], Type):
            return unqualified(template_arguments[0])
        if name in ("Load", "Load2", "Load3", "Load4"):
            return builtins.type_named("uint" + name[4:])
    elif name.startswith("SampleCmp"):
        return types.FLOAT
    elif name.endswith("NodeOutputRecords"):
        return types.resource_of(name.removeprefix("Get"), element)
    elif name.startswith("Gather"):
        return types.vector_of(element_of(element) or types.FLOAT, 4)
    elif name in ("Load", "Consume", "Get") or name.startswith("Sample"):
        return element
    if name in _RESULTS:
        return builtins.type_named(_RESULTS[name])
    for result, endings in _RESULTS_BY_ENDING.items():
        if name.endswith(endings):
            return builtins.type_named(result)
    return None
