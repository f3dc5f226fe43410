"""Finds the entry points, with their stages, group sizes and wave sizes."""

from functools import partial
from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import functions, storage
from hlsl_linalg.sema.expressions import primary
from hlsl_linalg.sema.lookup.scopes import ANYWHERE, Symbol
from hlsl_linalg.sema.lookup.search import look_up
from hlsl_linalg.sema.relevance import is_marked
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.threads import WAVE_SIZES
from hlsl_linalg.spec.types import Record, Type
from hlsl_linalg.syntax import nodes

_Attributes = dict[str, nodes.Attribute]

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
_TELLING_INPUTS: Final = {
    "sv_position": "pixel",
    "sv_isfrontface": "pixel",
    "sv_sampleindex": "pixel",
    "sv_instanceid": "vertex",
}


def entry_for(compilation: Compilation, symbol: Symbol, node: nodes.Function) -> tree.Entry | None:
    """The entry point that a function at namespace scope is, if it is one."""
    if not _may_be_entry(node):
        return None
    is_entry, stage, is_export = _role(compilation, symbol, node)
    if not is_entry or (not compilation.unit.mentions_linalg and (is_export or stage not in ("compute", None))):
        return None
    function = functions.function_for(functions.plain_signature(compilation, symbol), None)
    entry = tree.Entry(function, stage, is_export)
    entry.type_expression = partial(_type_text, Context(compilation, symbol.scope, symbol.start, is_speculative=True))
    context, attributes = Context(compilation, symbol.scope, symbol.base), _attributes_of(node)
    _read_sizes(context, entry, attributes)
    if stage == "hull":
        _call_patch_constant_function(context, function, attributes)
    if not is_export:
        written = [node.result, *node.parameters]
        for type, place in zip([function.result, *[each.type for each in function.parameters]], written, strict=True):
            if type.holds_matrix:
                storage.refuse_storage(context, "in an entry point's signature", place, "load it from a buffer")
    return entry


def stage_left_out(compilation: Compilation, symbol: Symbol) -> str | None:
    """Of a function that is no entry point: its stage, if it would be one with linalg but for the profile."""
    node, options = symbol.node, compilation.options
    if options.stage not in _STAGES or options.entry or not options.other_entries:
        return None
    if not isinstance(node, nodes.Function) or node.name.text not in compilation.relevance.linalg_names:
        return None
    return _apparent_stage(compilation, symbol, node) if _may_be_entry(node) else None


def _may_be_entry(node: nodes.Function) -> bool:
    return node.body is not None and not node.templates and not node.qualifier


def _type_text(context: Context, text: str) -> tree.Expression | None:
    node = context.compilation.unit.expression(text)
    return primary.type_expression(context, node) if node else None


def _role(compilation: Compilation, symbol: Symbol, node: nodes.Function) -> tuple[bool, str | None, bool]:
    """Whether a function is compiled for its own sake, for which stage, and whether as an export."""
    options, name = compilation.options, node.name.text
    is_named = name == (options.entry or "main")
    if target := _STAGES.get(options.stage or ""):
        takes_others = options.other_entries and options.entry is None
        return is_named or (takes_others and _apparent_stage(compilation, symbol, node) == target), target, False
    if options.stage is None:
        stage = _apparent_stage(compilation, symbol, node)
        is_export = stage is None and "export" in node.modifiers
        return is_named or (options.entry is None and (stage is not None or is_export)), stage, is_export
    if options.exports and name not in options.exports:
        return False, None, False
    attributes = _attributes_of(node)
    stage = _declared_stage(attributes) or ("node" if "nodelaunch" in attributes else None)
    if stage is None and _is_exported(node, options):
        return True, None, True
    if stage is None and options.other_entries and not options.exports:
        stage = _apparent_stage(compilation, symbol, node)
    return stage is not None, stage, False


def _is_exported(node: nodes.Function, options: Options) -> bool:
    if options.export_shaders_only or "static" in node.modifiers:
        return False
    linkage = options.default_linkage or ("external" if options.links_offline else "internal")
    return "export" in node.modifiers or linkage == "external"


def _attributes_of(node: nodes.Function) -> _Attributes:
    return {attribute.name.lower(): attribute for attribute in node.attributes}


def _string_of(attribute: nodes.Attribute | None) -> str:
    arguments = attribute.arguments if attribute else ()
    return arguments[0].text.strip('"') if arguments and isinstance(arguments[0], nodes.Literal) else ""


def _declared_stage(attributes: _Attributes) -> str | None:
    return _string_of(attributes.get("shader")).lower() or None


def _call_patch_constant_function(context: Context, hull: tree.Function, attributes: _Attributes) -> None:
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


def _apparent_stage(compilation: Compilation, symbol: Symbol, node: nodes.Function) -> str | None:
    if node.attributes and (stage := _stage_by_attributes(node)):
        return stage
    relevance, is_root = compilation.relevance, False
    if node.name.text in relevance.linalg_names:
        signature = functions.plain_signature(compilation, symbol)
        has_semantics = is_marked(node) or any(map(_semantics_in, (signature.result, *signature.parameters)))
        # Helpers pass the same structs around, so these tell only of a function that nothing calls.
        is_root = has_semantics and node.name.text not in relevance.used_names
    return _stage_by_semantics(compilation, symbol, node, is_root) if is_root or is_marked(node) else None


def _stage_by_attributes(node: nodes.Function) -> str | None:
    attributes = _attributes_of(node)
    if declared := _declared_stage(attributes):
        return declared
    if "numthreads" in attributes and node.body and "DispatchMesh" in node.body.words:
        return "amplification"
    for attribute, stage in _TELLING_ATTRIBUTES.items():
        if attribute in attributes:
            return stage
    return None


def _stage_by_semantics(compilation: Compilation, symbol: Symbol, node: nodes.Function, is_root: bool) -> str | None:
    outputs = {node.semantic, *[each.semantic for each in node.parameters if "out" in each.modifiers]}
    inputs = {each.semantic for each in node.parameters}
    if is_root:
        signature = functions.plain_signature(compilation, symbol)
        outputs |= _semantics_in(signature.result)
        for parameter, type in zip(node.parameters, signature.parameters, strict=True):
            (outputs if "out" in parameter.modifiers else inputs).update(_semantics_in(type))
    outputs, inputs = {each.lower() for each in outputs}, {each.lower() for each in inputs}
    if any(semantic.startswith(("sv_target", "sv_depth")) for semantic in outputs):
        return "pixel"
    if "sv_position" in outputs or "sv_vertexid" in inputs:
        return "vertex"
    return next((stage for semantic, stage in _TELLING_INPUTS.items() if is_root and semantic in inputs), None)


def _semantics_in(type: Type) -> set[str]:
    found: set[str] = set()
    for field in type.fields if isinstance(type, Record) else ():
        found |= _semantics_in(field.type)
        if field.semantic:
            found.add(field.semantic)
    return found


def _read_sizes(context: Context, entry: tree.Entry, attributes: _Attributes) -> None:
    threads, waves = attributes.get("numthreads"), attributes.get("wavesize")
    sizes = _positive_arguments(context, entry, threads)
    if threads and len(sizes) == 3:
        entry.numthreads = sizes[0], sizes[1], sizes[2]
        entry.numthreads_extent = context.base + threads.start, context.base + threads.end
    sizes = _positive_arguments(context, entry, waves)
    if waves and sizes:
        entry.wave_sizes = tuple([size for size in WAVE_SIZES if sizes[0] <= size <= max(sizes[:2])])
        entry.wave_size_extent = context.base + waves.start, context.base + waves.end
    if limit := attributes.get("groupsharedlimit"):
        entry.groupshared_limit = next(iter(_positive_arguments(context, entry, limit)), None)


def _positive_arguments(context: Context, entry: tree.Entry, attribute: nodes.Attribute | None) -> list[int]:
    """Empty unless all of them are known."""
    values = [primary.type_expression(context, each) for each in attribute.arguments] if attribute else []
    if entry.function.uses_linalg or context.compilation.options.all_kernels:
        for value in values:
            if isinstance(value.type, tree.ErrorType):
                context.escalate(value.type)
    numbers = [each.value for each in values if isinstance(each, tree.Constant)]
    sizes = [number for number in numbers if isinstance(number, int) and number >= 1]
    return sizes if len(sizes) == len(values) else []
