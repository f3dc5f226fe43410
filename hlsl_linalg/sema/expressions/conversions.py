"""Conversions, casts and initialiser lists, and why a linalg value does not convert."""

from collections.abc import Sequence
from typing import Final

from hlsl_linalg.ir import arithmetic, tree
from hlsl_linalg.ir.layout import leaf_count, leaves
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.expressions.numeric import conversion_cost, element_of, type_of
from hlsl_linalg.sema.linalg.api import is_api_type
from hlsl_linalg.sema.lookup.scopes import MATRIX_BASE, Struct
from hlsl_linalg.sema.templates.deduction import first_unknown
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import (
    Array,
    Enumeration,
    InterpretedVector,
    Matrix,
    NumericMatrix,
    Record,
    Resource,
    Scalar,
    Type,
    Vector,
)
from hlsl_linalg.syntax import nodes

_RAW_BUFFERS: Final = (types.BYTE_ADDRESS_BUFFER, types.RW_BYTE_ADDRESS_BUFFER)


def implicit_cost(source: Type, target: Type) -> int | None:
    """Lower is better, and None means that there is no implicit conversion."""
    if source is target or isinstance(source, ErrorType) or isinstance(target, ErrorType):
        return 0
    if isinstance(source, Struct):
        distance = source.distance_to(target)
        return None if distance is None else 1 + distance
    if source is types.HEAP_RESOURCE:
        return 1 if isinstance(target, (Resource, Struct)) else None
    if isinstance(source, Array) and isinstance(target, Array):
        is_unsized = not source.length or not target.length
        return 1 if is_unsized and source.element is target.element else None
    return conversion_cost(source, target)


def argument_cost(context: Context, source: Type, target: Type) -> int | None:
    """Before HLSL 2021, a struct or an array also passes for another that is made of the same scalars."""
    cost = implicit_cost(source, target)
    if cost is None and context.compilation.options.hlsl_version < 2021:
        are_aggregates = isinstance(source, (Record, Array)) and isinstance(target, (Record, Array))
        if are_aggregates and leaf_count(source) == leaf_count(target) and leaves(source) == leaves(target):
            return 1
    return cost


def matrix_part(value: tree.Expression) -> tree.Expression:
    """The Matrix that a struct derives from, or else the value itself."""
    whole = value.type
    if type(whole) is Struct and whole.fields and whole.fields[0].name == MATRIX_BASE:
        return tree.Member(value.start, value.end, whole.fields[0].type, value, 0)
    return value


def coerce(value: tree.Expression, target: Type) -> tree.Expression:
    """A conversion that is known to be allowed. It uses the value up, so a constant is converted in place."""
    if value.type is target:
        return value
    if type(value) is tree.Constant and isinstance(target, (Scalar, Enumeration)):
        value.value = arithmetic.convert(value.value, target if isinstance(target, Scalar) else target.underlying)
        value.type = target
        return value
    if target.holds_matrix and matrix_part(value).type is target:
        return matrix_part(value)
    if isinstance(value.type, ErrorType) or isinstance(target, ErrorType):
        unknown = value.type if isinstance(value.type, ErrorType) else target
        return tree.Opaque(value.start, value.end, unknown, (value,))
    return tree.Convert(value.start, value.end, target, value)


def coerce_each(values: tuple[tree.Expression, ...], targets: tuple[Type, ...]) -> tuple[tree.Expression, ...]:
    coerced = []
    for index, value in enumerate(values):
        coerced.append(value if value.type is targets[index] else coerce(value, targets[index]))
    return tuple(coerced)


def convert(context: Context, value: tree.Expression, target: Type, is_explicit: bool = False) -> tree.Expression:
    source = value.type
    if source is target:
        return value
    if type(target) is Scalar and (type(source) is Scalar or (is_explicit and isinstance(source, Enumeration))):
        return coerce(value, target)
    if target is types.VOID:
        return tree.Convert(value.start, value.end, target, value)
    if isinstance(source, ErrorType):
        if target.is_linalg:
            context.escalate(source, value.start, value.end)
    elif isinstance(target, ErrorType):
        if source.is_linalg or (target.is_certain and is_api_type(source)):
            context.escalate(target, value.start, value.end)
    elif _concerns_linalg(context, value, target, is_explicit) and implicit_cost(source, target) is None:
        message, help = explain_mismatch(source, target)
        failure = context.blame(value, "matrix-conversion", message, help)
        return tree.Opaque(value.start, value.end, failure, (value,))
    elif not _converts(source, target, is_explicit or context.compilation.options.hlsl_version < 2021):
        note_mistake(context, f"`{source.name}` does not convert to `{target.name}`", value)
    return coerce(value, target)


def to_condition(context: Context, value: tree.Expression) -> tree.Expression:
    if value.type is types.BOOL:
        return value
    if leaf_count(value.type) > 1 and element_of(value.type):
        message = f"a condition must be a scalar, not a `{value.type.name}`: use `any`, `all`, `and`, `or` or `select`"
        note_mistake(context, message, value)
    return convert(context, value, types.BOOL)


def _converts(source: Type, target: Type, flattens: bool) -> bool:
    """A cast `flattens` structs and arrays. Before HLSL 2021, so may an implicit conversion."""
    if isinstance(source, NumericMatrix) and isinstance(target, NumericMatrix) and leaf_count(source) > 1:
        return source.rows >= target.rows and source.columns >= target.columns
    if flattens or (element_of(source) and element_of(target)):
        return leaf_count(source) == 1 or leaf_count(source) >= leaf_count(target)
    return implicit_cost(source, target) is not None


def note_mistake(context: Context, message: str, place: tree.Expression) -> None:
    """One that `check` leaves to the compiler, and that stops an execution."""
    if context.function is not None:
        mistake = ErrorType(lambda: context.diagnostic("syntax", message, place.start, place.end), True)
        context.function.mistakes += (mistake,)


def _why_read_only(target: tree.Expression) -> str:
    while type(target) is tree.Index or type(target) is tree.Member or type(target) is tree.Swizzle:
        owner = target.base.type
        if isinstance(owner, Resource):
            return "" if owner.is_writable or owner.family == "other" else f"a `{owner.kind}` is read-only"
        if type(target) is tree.Swizzle and len(set(target.lanes)) < len(target.lanes):
            return "it names a component twice"
        target = target.base
    if type(target) is not tree.Read:
        is_computed = isinstance(target, (tree.Constant, tree.Binary, tree.Unary, tree.Construct))
        return "it is not a variable" if is_computed else ""
    if target.variable.storage == "uniform":
        return f"`{target.variable.name}` is set by the host"
    return f"`{target.variable.name}` is `const`" if target.variable.is_const else ""


def check_assignable(context: Context, target: tree.Expression) -> None:
    """For the left side of an assignment, or the argument of an `out` or `inout` parameter."""
    if type(target) is tree.LinalgCall:
        name = target.match.name
        message = f"the result of `{name}` cannot be assigned"
        help = "write an element with `Set(index, value)`" if name == "Get" else "keep it in a variable first"
        context.fail_at("matrix-operator", message, target.start, target.end, help)
    elif target.type.holds_matrix:
        variable = tree.root_variable(target)
        if variable is not None and variable.is_const:
            message = f"`{variable.name}` is `const`, and cannot be assigned"
            context.fail_at("matrix-operator", message, target.start, target.end)
    elif reason := _why_read_only(target):
        note_mistake(context, f"this cannot be assigned: {reason}", target)


def _is_linalg_result(value: tree.Expression) -> bool:
    """Whether a vector has its length from a linalg call, as in `max(Multiply<half>(w, x), 0)`."""
    if isinstance(value, tree.Intrinsic):
        return any(each.type is value.type and _is_linalg_result(each) for each in value.arguments)
    if isinstance(value, tree.Binary):
        return _is_linalg_result(value.left) or _is_linalg_result(value.right)
    return isinstance(value, tree.LinalgCall)


def _concerns_linalg(context: Context, value: tree.Expression, target: Type, is_explicit: bool) -> bool:
    source = value.type
    if is_explicit:
        # A cast may flatten a struct, but cannot make or unmake a Matrix.
        return (source.holds_matrix or target.holds_matrix) and leaves(source)[: leaf_count(target)] != leaves(target)
    if isinstance(source, Vector):
        return is_api_type(target) or _is_linalg_result(value)
    if source in _RAW_BUFFERS and target in _RAW_BUFFERS:
        return context.function is not None and context.function.uses_linalg
    return source.is_linalg or is_api_type(target) or isinstance(value, tree.LinalgCall)


def explain_mismatch(source: Type, target: Type) -> tuple[str, str]:
    """A message and a help line."""
    if isinstance(source, Matrix) and isinstance(target, Matrix):
        return _explain_matrices(source, target)
    message = f"`{source.name}` does not convert to `{target.name}`"
    if isinstance(target, Matrix):
        return message, "make a Matrix with `Splat` or `Load`"
    if isinstance(source, Matrix):
        return message, "take its elements out with `Get` or `Store`"
    if isinstance(target, Enumeration):
        return message, f"name an enumerator, or cast with `({target.name})`"
    if isinstance(source, InterpretedVector) and isinstance(target, Vector):
        return message, "its vector is the member `Data`"
    if isinstance(source, InterpretedVector):
        return message, f"declare it as `{source.name}`"
    return message, ""


def _explain_matrices(source: Matrix, target: Matrix) -> tuple[str, str]:
    def traits(matrix: Matrix) -> tuple[str, ...]:
        component, shape = types.COMPONENT_NAMES[matrix.component], f"{matrix.rows}x{matrix.columns}"
        use, scope = types.USES[matrix.use], types.SCOPES[matrix.scope]
        return f"component {component}", f"shape {shape}", f"use {use}", f"{scope} scope"

    differences = [(has, wants) for has, wants in zip(traits(source), traits(target), strict=True) if has != wants]
    found, wanted = (" and ".join(side) for side in zip(*differences, strict=True))
    message = f"this Matrix has {found}, where one with {wanted} is needed"
    keeps_shape = (source.rows, source.columns) == (target.rows, target.columns)
    transposes = (source.rows, source.columns) == (target.columns, target.rows)
    if source.scope != target.scope or source.scope == types.SCOPE_THREAD or not (keeps_shape or transposes):
        return message, "Matrix types never convert: make the two declarations agree"
    arguments = [f"ComponentType::{types.COMPONENT_NAMES[target.component]}"]
    if source.use != target.use or not keeps_shape:
        arguments.append(f"MatrixUse::{types.USES[target.use]}")
    if not keeps_shape:
        arguments.append("true")
    return message, f"`.Cast<{', '.join(arguments)}>()` converts it"


def construct(context: Context, parts: Sequence[tree.Expression], type: Type, node: nodes.Node) -> tree.Expression:
    """An initialiser list or a constructor's arguments."""
    if len(parts) == 1 and isinstance(type, (Scalar, Enumeration)):
        return convert(context, parts[0], type, True)
    part_types = tuple(map(type_of, parts))
    unknown = first_unknown((type, *part_types))
    if unknown is not None:
        if type.is_linalg or any(part.type.is_linalg for part in parts):
            context.escalate(unknown, context.base + node.start, context.base + node.end)
        return context.opaque(node, type, parts)
    if type.is_linalg or any([each.holds_matrix for each in part_types]):
        failure = _check_leaves(context, parts, type, node)
        if failure is not None:
            return context.opaque(node, failure, parts)
    made = tree.Construct(context.base + node.start, context.base + node.end, type, tuple(parts))
    given = sum(map(leaf_count, part_types))
    if parts and given != leaf_count(type):
        note_mistake(context, f"`{type.name}` needs {leaf_count(type)} values, not {given}", made)
    return made


def _check_leaves(context: Context, parts: Sequence[tree.Expression], type: Type, node: nodes.Node) -> ErrorType | None:
    given = [(leaf, part) for part in parts for leaf in leaves(part.type)]
    wanted = leaves(type)
    for (source, part), target in zip(given, wanted, strict=False):
        if not (element_of(source) and element_of(target)) and implicit_cost(source, target) is None:
            message, help = explain_mismatch(source, target)
            return context.blame(part, "matrix-conversion", message, help)
    if len(given) != len(wanted) and not any(isinstance(leaf, ErrorType) for leaf in wanted):
        return context.fail("matrix-conversion", f"`{type.name}` needs {len(wanted)} values, not {len(given)}", node)
    return None
