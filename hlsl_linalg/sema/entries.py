"""Finds the entry points, with their stages, group sizes and wave sizes."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import functions, variables
from hlsl_linalg.sema.expressions import primary
from hlsl_linalg.sema.lookup.scopes import ANYWHERE, Symbol, look_up
from hlsl_linalg.syntax import nodes

_STAGES: Final = {
    "cs": "compute",
    "ps": "pixel",
    "vs": "vertex",
    "gs": "geometry",
    "hs": "hull",
    "ds": "domain",
    "ms": "mesh",
    "as": "amplification",
}
_TELLING_ATTRIBUTES: Final = {
    "nodelaunch": "node",
    "patchconstantfunc": "hull",
    "domain": "domain",
    "maxvertexcount": "geometry",
    "outputtopology": "mesh",
    "numthreads": "compute",
    "earlydepthstencil": "pixel",
}


def entry_for(compilation: Compilation, symbol: Symbol) -> tree.Entry | None:
    """The entry point that a function at namespace scope is, if it is one."""
    node, options = symbol.node, compilation.options
    if not isinstance(node, nodes.Function) or node.body is None or node.templates or node.qualifier:
        return None
    attributes = {attribute.name.lower(): attribute for attribute in node.attributes}
    is_export = False
    if options.stage in _STAGES:
        if node.name.text != (options.entry or "main"):
            return None
        stage: str | None = _STAGES[options.stage]
    elif options.stage == "lib":
        stage = _declared_stage(attributes) or ("node" if "nodelaunch" in attributes else None)
        is_offline = options.shader_model == (6, 15) and "static" not in node.modifiers
        is_export = stage is None and ("export" in node.modifiers or is_offline)
        if stage is None and not is_export:
            return None
    else:
        stage = _declared_stage(attributes) or _apparent_stage(node, attributes)
        is_export = stage is None and "export" in node.modifiers
        if node.name.text != (options.entry or "main") and (options.entry or (stage is None and not is_export)):
            return None
    function = functions.function_for(functions.plain_signature(compilation, symbol), None)
    entry = tree.Entry(function, stage, is_export)
    context = Context(compilation, symbol.scope, symbol.base)
    _read_sizes(context, entry, attributes)
    if stage == "hull":
        _call_patch_constant_function(context, function, attributes)
    if not is_export:
        written = [node.result, *node.parameters]
        for type, place in zip([function.result, *[each.type for each in function.parameters]], written, strict=True):
            if type.holds_matrix:
                variables.refuse_storage(context, "in an entry point's signature", place, "load it from a buffer")
    return entry


def _string_of(attribute: nodes.Attribute | None) -> str:
    arguments = attribute.arguments if attribute else ()
    return arguments[0].text.strip('"') if arguments and isinstance(arguments[0], nodes.Literal) else ""


def _declared_stage(attributes: dict[str, nodes.Attribute]) -> str | None:
    return _string_of(attributes.get("shader")).lower() or None


def _call_patch_constant_function(
    context: Context, hull: tree.Function, attributes: dict[str, nodes.Attribute]
) -> None:
    """It is a part of the hull shader, so it is made the first call there, with values that are never to blame."""
    attribute = attributes.get("patchconstantfunc")
    for symbol in reversed(look_up(context.scope, _string_of(attribute), ANYWHERE, False)):
        if attribute and isinstance(symbol.node, nodes.Function) and not symbol.node.templates:
            function = functions.function_for(functions.plain_signature(context.compilation, symbol), None)
            inputs = tuple([context.opaque(attribute, parameter.type) for parameter in function.parameters])
            start, end = context.base + attribute.start, context.base + attribute.end
            call = tree.Call(start, end, function.result, function, None, inputs)
            hull.typed_body = (tree.Evaluate(start, end, call), *(hull.body() or ()))
            return


def _apparent_stage(node: nodes.Function, attributes: dict[str, nodes.Attribute]) -> str | None:
    if "numthreads" in attributes and node.body and "DispatchMesh" in node.body.words:
        return "amplification"
    for attribute, stage in _TELLING_ATTRIBUTES.items():
        if attribute in attributes:
            return stage
    outputs = [node.semantic.lower(), *[each.semantic.lower() for each in node.parameters if "out" in each.modifiers]]
    if any(semantic.startswith(("sv_target", "sv_depth")) for semantic in outputs):
        return "pixel"
    is_vertex = "sv_position" in outputs or any(each.semantic.lower() == "sv_vertexid" for each in node.parameters)
    return "vertex" if is_vertex else None


def _read_sizes(context: Context, entry: tree.Entry, attributes: dict[str, nodes.Attribute]) -> None:
    threads, waves = attributes.get("numthreads"), attributes.get("wavesize")
    sizes = _positive_arguments(context, threads)
    if threads and len(sizes) == 3:
        entry.numthreads = sizes[0], sizes[1], sizes[2]
        entry.numthreads_extent = context.base + threads.start, context.base + threads.end
    sizes = _positive_arguments(context, waves)
    if waves and sizes:
        entry.wave_sizes = tuple([size for size in (4, 8, 16, 32, 64, 128) if sizes[0] <= size <= max(sizes[:2])])
        entry.wave_size_extent = context.base + waves.start, context.base + waves.end


def _positive_arguments(context: Context, attribute: nodes.Attribute | None) -> list[int]:
    """Empty unless all of them are known."""
    values = [primary.type_expression(context, each) for each in attribute.arguments] if attribute else []
    numbers = [each.value for each in values if isinstance(each, tree.Constant)]
    sizes = [number for number in numbers if isinstance(number, int) and number >= 1]
    return sizes if len(sizes) == len(values) else []
