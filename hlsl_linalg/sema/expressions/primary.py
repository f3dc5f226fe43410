"""Types an expression: names, literals, casts, members and subscripts here, operators and calls elsewhere."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import leaf_count, size_of
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.declarations import storage
from hlsl_linalg.sema.expressions import calls, conversions, intrinsics, operators
from hlsl_linalg.sema.lookup import missing, names, type_names
from hlsl_linalg.sema.lookup.scopes import ANYWHERE, FieldName, Meaning, Overloads, Struct, Template, unqualified
from hlsl_linalg.sema.lookup.search import look_in
from hlsl_linalg.sema.templates.deduction import NOT_DEDUCED, UNKNOWNS, Dependent
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Array, Matrix, NumericMatrix, Record, Resource, Scalar, Type, Value, Vector
from hlsl_linalg.syntax import nodes

_LANES: Final = {letter: index % 4 for index, letter in enumerate("xyzwrgba")}
_PLANES: Final = ("mips", "sample")
_MATRIX_LANE: Final = r"_(m?)([0-4])([0-4])"


def type_expression(context: Context, node: nodes.Expression) -> tree.Expression:
    return TYPERS[type(node)](context, node)


def _identifier(context: Context, node: nodes.Identifier) -> tree.Expression:
    meaning = context.meanings.get(node.text) or names.find(context, node, False)
    if type(meaning) is tree.Variable and meaning.constant is None and type(meaning.type) not in UNKNOWNS:
        return tree.Read(context.base + node.start, context.base + node.end, meaning.type, meaning)
    return as_value(context, meaning or missing.undeclared(context, node.text, node), node)


def _literal(context: Context, node: nodes.Literal) -> tree.Expression:
    found = context.compilation.read_literal(node.text)
    if found is not None:
        return tree.Constant(context.base + node.start, context.base + node.end, found[0], found[1])
    return context.opaque(node, types.STRING if '"' in node.text else context.doubt("this number is malformed", node))


def _binary(context: Context, node: nodes.Binary) -> tree.Expression:
    left, right = TYPERS[type(node.left)](context, node.left), TYPERS[type(node.right)](context, node.right)
    return operators.binary(context, node, left, right) or _other_binary(context, node, left, right)


def _other_binary(
    context: Context, node: nodes.Binary, left: tree.Expression, right: tree.Expression
) -> tree.Expression:
    if node.operator in operators.IN_ORDER and (node.operator == "," or type(left.type) is not Struct):
        return operators.in_order(context, node, left, right)
    return calls.call_operator(context, node.operator, left, (right,), node)


def _member(context: Context, node: nodes.Member) -> tree.Expression:
    return member_value(context, TYPERS[type(node.base)](context, node.base), node)


def _no_value(context: Context, node: nodes.Expression) -> tree.Expression:
    return context.opaque(node, context.doubt("this is not a value", node))


def _name(context: Context, node: nodes.Name) -> tree.Expression:
    return as_value(context, names.resolve_parts(context, node.parts, node.rooted, False), node)


def _unary(context: Context, node: nodes.Unary) -> tree.Expression:
    operand = type_expression(context, node.operand)
    if type(operand.type) is Struct:
        return calls.call_operator(context, node.operator, operand, (), node)
    return operators.unary(context, node, operand)


def _assignment(context: Context, node: nodes.Assignment) -> tree.Expression:
    target, value = TYPERS[type(node.target)](context, node.target), TYPERS[type(node.value)](context, node.value)
    if type(target.type) is Struct and node.operator != "=":
        return calls.call_operator(context, node.operator, target, (value,), node)
    return operators.assignment(context, node, target, value)


def _conditional(context: Context, node: nodes.Conditional) -> tree.Expression:
    condition, if_true = type_expression(context, node.condition), type_expression(context, node.if_true)
    return operators.conditional(context, node, condition, if_true, type_expression(context, node.if_false))


def as_value(context: Context, meaning: Meaning, node: nodes.Node) -> tree.Expression:
    start, end = context.base + node.start, context.base + node.end
    if type(meaning) is tree.Variable:
        if meaning.constant is not None:
            return tree.Constant(start, end, meaning.type, meaning.constant.value, meaning)
        if type(meaning.type) in UNKNOWNS:
            return tree.Opaque(start, end, meaning.type)
        return tree.Read(start, end, meaning.type, meaning)
    if type(meaning) is Value:
        return tree.Constant(start, end, meaning.type, meaning.value)
    if isinstance(meaning, FieldName):
        this = this_value(context, node)
        if this is not None and isinstance(this.type, Record) and meaning.index < len(this.type.fields):
            return tree.Member(start, end, this.type.fields[meaning.index].type, this, meaning.index)
        return tree.Opaque(start, end, context.mistake("unknown-name", "this field is used without an object", node))
    if isinstance(meaning, ErrorType):
        return tree.Opaque(start, end, meaning)
    if isinstance(meaning, Overloads) and isinstance(meaning.owner, Matrix) and isinstance(node, nodes.Name):
        return tree.Opaque(start, end, _no_field(context, node.parts[-1]))
    if isinstance(meaning, Type):
        message = f"`{meaning.name}` is a type, not a value"
        failure = context.mistake("unknown-name", message, node, lambda: "reach its static members with `::`")
        if meaning.is_linalg:
            context.escalate(failure)
        return tree.Opaque(start, end, failure)
    return tree.Opaque(start, end, context.mistake("unknown-name", "this name is not a value", node))


def _no_field(context: Context, name: nodes.NamePart) -> ErrorType:
    word, members = name.text, context.compilation.dialect.member_names
    help = f"call it: `{word}(...)`" if word in members else missing.suggestion(word, members)
    return context.fail("unknown-name", f"a Matrix has no field `{word}`", name, help)


def this_value(context: Context, node: nodes.Node) -> tree.Expression | None:
    this = context.function.this if context.function else None
    return tree.Read(context.base + node.start, context.base + node.end, this.type, this) if this else None


def cast(context: Context, operand: tree.Expression, type: Type, node: nodes.Node) -> tree.Expression:
    start, end = context.base + node.start, context.base + node.end
    if operand.type is type and not isinstance(operand, tree.Constant):
        return operand
    is_in_doubt = isinstance(operand.type, ErrorType) and not operand.type.is_certain
    if is_in_doubt and isinstance(type, Vector):
        # The cast tells its type. A scalar stays unknown, since it may have been a constant.
        return tree.Opaque(start, end, type, (operand,))
    result = conversions.convert(context, operand, type, True)
    result.start, result.end = start, end
    return result


def member_value(context: Context, base: tree.Expression, node: nodes.Member) -> tree.Expression:
    type, word = base.type, node.member.text
    if isinstance(type, (Vector, Scalar, NumericMatrix)):
        return _swizzle(context, base, node)
    start, end = context.base + node.start, context.base + node.end
    if isinstance(type, Record) and not node.qualifier:
        for index in range(len(type.fields) - 1, -1, -1):
            if type.fields[index].name == word:
                if context.compilation.records_references:
                    declared = look_in(type.scope, word, ANYWHERE, False) if isinstance(type, Struct) else []
                    symbol = declared[0] if declared else None
                    context.refer(node.member, "variable", word, type.fields[index].type, None, symbol)
                return tree.Member(start, end, type.fields[index].type, base, index)
    if isinstance(type, Array) and word == "Length":
        return tree.Constant(start, end, types.UINT, type.length)
    if not isinstance(type, (Struct, ErrorType)) and not type.is_linalg:
        return tree.Opaque(
            start, end, context.doubt(f"`{type.name}` has no member `{word}` that we know", node), (base,)
        )
    meaning = names.member(context, qualified_owner(context, type, node), node.member, False)
    if isinstance(meaning, FieldName) and isinstance(type, Record) and meaning.index < len(type.fields):
        return tree.Member(start, end, type.fields[meaning.index].type, base, meaning.index)
    if isinstance(type, Matrix) and word == "__handle":
        meaning = context.fail("not-checked", "what is done with a Matrix's `__handle` is not checked", node.member)
    elif isinstance(type, Matrix) and not isinstance(meaning, Value):
        meaning = _no_field(context, node.member)
    return (
        tree.Opaque(start, end, meaning, (base,))
        if isinstance(meaning, ErrorType)
        else as_value(context, meaning, node)
    )


def qualified_owner(context: Context, type: Type, node: nodes.Member) -> Meaning:
    """Where to look for the member: in `Base` for `value.Base::member`."""
    if not node.qualifier or not isinstance(type, Struct):
        return type
    return names.resolve_parts(context, node.qualifier, False, True)


@lru_cache(maxsize=1024)
def _components(type: Scalar | Vector | NumericMatrix, word: str) -> tuple[Type, tuple[int, ...]] | None:
    """The type and the lanes of a swizzle, if it is one."""
    if isinstance(type, NumericMatrix):
        cells = [(int(row) - (not m), int(column) - (not m)) for m, row, column in re.findall(_MATRIX_LANE, word)]
        lanes = [row * type.columns + column if 0 <= column < type.columns else -1 for row, column in cells]
    else:
        lanes = [] if _is_long(type) else [_LANES.get(letter, -1) for letter in word]
    if not 0 < len(lanes) <= 4 or min(lanes) < 0 or max(lanes) >= leaf_count(type):
        return None
    element = type if isinstance(type, Scalar) else type.element
    return element if len(lanes) == 1 else types.vector_of(element, len(lanes)), tuple(lanes)


def _is_long(type: Type) -> bool:
    return isinstance(type, Vector) and type.length > 4


def _swizzle(context: Context, base: tree.Expression, node: nodes.Member) -> tree.Expression:
    found = _components(base.type, node.member.text)
    if found is None:
        return _no_component(context, base, node)
    return tree.Swizzle(context.base + node.start, context.base + node.end, found[0], base, found[1])


def _no_component(context: Context, base: tree.Expression, node: nodes.Member) -> tree.Expression:
    message = f"`{base.type.name}` has no component `{node.member.text}`"
    help = "a vector of more than 4 elements has no named components: use `[]`" if _is_long(base.type) else ""
    failure = context.mistake("unknown-name", message, node.member, lambda: help)
    if isinstance(base, tree.LinalgCall):
        context.escalate(failure)
    return context.opaque(node, failure, (base,))


def _subscript(context: Context, node: nodes.Subscript) -> tree.Expression:
    inner = node.base
    if type(inner) is nodes.Subscript and type(inner.base) is nodes.Member and inner.base.member.text in _PLANES:
        owner = type_expression(context, inner.base.base)
        plane, index = type_expression(context, inner.index), type_expression(context, node.index)
        if isinstance(owner.type, Resource):
            return intrinsics.load_from_plane(context, owner, owner.type, plane, index, node)
        return _element(context, _element(context, member_value(context, owner, inner.base), plane, inner), index, node)
    return _element(context, TYPERS[type(inner)](context, inner), TYPERS[type(node.index)](context, node.index), node)


def _element(context: Context, base: tree.Expression, index: tree.Expression, node: nodes.Node) -> tree.Expression:
    type = base.type
    element: Type | None = None
    if isinstance(type, (Array, Vector, Resource)):
        element = type.element
    elif isinstance(type, NumericMatrix):
        element = types.vector_of(type.element, type.columns)
    elif isinstance(type, Struct):
        return calls.call_operator(context, "[]", base, (index,), node)
    if element is None:
        return operators.refuse(context, "[]", (base, index), node)
    if isinstance(type, Resource) and not isinstance(index.type, ErrorType):
        index = conversions.convert(
            context, index, types.vector_of(types.UINT, type.rank) if type.rank > 1 else types.UINT, True
        )
    elif not isinstance(index.type, Scalar) or index.type.is_float:
        index = conversions.convert(context, index, types.UINT, True)
    return tree.Index(context.base + node.start, context.base + node.end, element, base, index)


def _sizeof(context: Context, node: nodes.Sizeof) -> tree.Expression:
    operand = type_names.type_or_value(context, node.operand)
    type = operand.type if isinstance(operand, (tree.Expression, Value)) else unqualified(operand)
    if isinstance(type, ErrorType):
        return context.opaque(node, NOT_DEDUCED if isinstance(type, Dependent) else type)
    if isinstance(type, Type) and type.holds_matrix:
        help = "multiply its rows, its columns and the size of its component"
        return context.opaque(node, storage.refuse_storage(context, "measured by `sizeof`", node, help))
    if isinstance(type, Template):
        return context.opaque(node, context.doubt("a template has no size", node))
    size = size_of(type)
    return tree.Constant(context.base + node.start, context.base + node.end, types.SIZE, size)


TYPERS: Final[dict[type, Callable[[Context, Any], tree.Expression]]] = {
    **dict.fromkeys(
        (nodes.ArrayOf, nodes.Qualified, nodes.Decltype, nodes.PackExpansion, nodes.InitializerList), _no_value
    ),
    nodes.Identifier: _identifier,
    nodes.Name: _name,
    nodes.Literal: _literal,
    nodes.Binary: _binary,
    nodes.Call: lambda context, node: calls.type_call(context, node),
    nodes.Unary: _unary,
    nodes.Assignment: _assignment,
    nodes.Conditional: _conditional,
    nodes.Subscript: _subscript,
    nodes.Sizeof: _sizeof,
    nodes.Member: _member,
    nodes.Cast: lambda context, node: cast(
        context, type_expression(context, node.operand), type_names.resolve_type(context, node.type), node
    ),
}
"""`type_expression` by the kind of node. The busiest callers look here themselves, which saves them a call."""
