"""What a type that is written out means, with its dimensions and its `const`."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import MAX_LEAVES, leaf_count
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.expressions import primary
from hlsl_linalg.sema.expressions.constants import integer_constant
from hlsl_linalg.sema.expressions.numeric import element_of
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup import builtins, missing, names
from hlsl_linalg.sema.lookup.scopes import Argument, Const, Meaning, Members, Template, unqualified
from hlsl_linalg.sema.templates import instances
from hlsl_linalg.sema.templates.deduction import NOT_DEDUCED, Dependent, Pattern
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Type, Value
from hlsl_linalg.syntax import nodes

_ONLY_TYPES: Final = frozenset((nodes.ArrayOf, nodes.Qualified, nodes.Decltype))
NOT_OF_VALUES: Final = Const, Members, Pattern
"""The kinds of type that a value may be unable to have as they are."""

Dimensions = tuple[nodes.Expression | None, ...]


def resolve_type(context: Context, node: nodes.Expression, dimensions: Dimensions = ()) -> Type:
    """The type of a value, which is never `const`."""
    found = resolve_qualified(context, node)
    if dimensions or type(found) in NOT_OF_VALUES:
        return without_const(for_value(context, found, node, dimensions))
    return found


def for_value(context: Context, type: Type, node: nodes.Node, dimensions: Dimensions) -> Type:
    """`MatrixUse` and its kin look like enumerations, but are empty structs around them."""
    plain = unqualified(type)
    if isinstance(plain, Members) and plain.name in api.ENUMERATIONS:
        wanted = api.ENUMERATIONS[plain.name].name
        message = f"`{plain.name}` only holds the enumerators: their type is `{wanted}`"
        type = context.mistake("argument-type", message, node, lambda: f"write `{wanted}`")
    return with_dimensions(context, type, dimensions) if dimensions else type


def resolve_qualified(context: Context, node: nodes.Expression) -> Type:
    if type(node) is nodes.Identifier:
        meaning = context.type_meanings.get(node.text) or names.find(context, node, True)
        meaning = meaning or missing.undeclared(context, node.text, node)
    elif type(node) is nodes.Name:
        meaning = names.resolve_parts(context, node.parts, node.rooted, True)
    else:
        return _composed(context, node)
    return meaning if isinstance(meaning, Type) else as_type(context, meaning, node)


def _composed(context: Context, node: nodes.Expression) -> Type:
    if isinstance(node, nodes.ArrayOf):
        return with_dimensions(context, resolve_qualified(context, node.element), node.dimensions)
    if isinstance(node, nodes.Qualified):
        type = resolve_qualified(context, node.type)
        return _with_const(without_const(type)) if "const" in node.modifiers else type
    if isinstance(node, nodes.Decltype):
        return _declared_type(context, node.operand)
    return context.doubt("this is not a type", node)


def _declared_type(context: Context, node: nodes.Expression) -> Type:
    value = primary.type_expression(context, node)
    if isinstance(value.type, Dependent):
        return NOT_DEDUCED
    variable = value.origin if isinstance(value, tree.Constant) else tree.root_variable(value)
    if variable is None or not isinstance(node, (nodes.Identifier, nodes.Name)) or isinstance(value, tree.Member):
        return value.type
    is_set_by_host = variable.storage == "uniform" and element_of(value.type) is not None
    return _with_const(value.type) if variable.is_const or is_set_by_host else value.type


def _with_const(type: Type) -> Type:
    if isinstance(type, ErrorType):
        return Pattern(builtins.CONST, (type,)) if isinstance(type, Dependent) else type
    return type.derived.setdefault(("const", 0), Const(type))


def without_const(qualified: Type) -> Type:
    if type(qualified) is Const:
        return qualified.plain
    if type(qualified) is Pattern and qualified.template is builtins.CONST and isinstance(qualified.arguments[0], Type):
        return qualified.arguments[0]
    return qualified


def as_type(context: Context, meaning: Meaning, node: nodes.Node) -> Type:
    if isinstance(meaning, Type):
        return meaning
    if isinstance(meaning, Template):
        # In HLSL a template with defaults needs no `<>`. For any other, this reports what is missing.
        meaning = instances.apply(context, meaning, nodes.NamePart(node.start, node.end, meaning.name, ()))
    return meaning if isinstance(meaning, Type) else context.mistake("unknown-name", "this name is not a type", node)


def type_or_value(context: Context, node: nodes.Expression) -> Argument | tree.Expression:
    """What stands where either may: in a template argument or in `sizeof`."""
    if type(node) is nodes.Identifier:
        meaning = names.find(context, node, False) or missing.undeclared(context, node.text, node)
    elif type(node) is nodes.Name:
        meaning = names.resolve_parts(context, node.parts, node.rooted, False)
    elif type(node) in _ONLY_TYPES:
        return resolve_qualified(context, node)
    else:
        return primary.TYPERS[type(node)](context, node)
    if type(meaning) is Value or isinstance(meaning, Type):
        return meaning
    if type(meaning) is tree.Variable and meaning.constant and type(meaning.constant.value) is int:
        return Value(meaning.type, meaning.constant.value)
    if isinstance(meaning, Template):
        is_bare = meaning.symbol is None and meaning not in api.TEMPLATES
        return as_type(context, meaning, node) if is_bare else meaning
    return primary.as_value(context, meaning, node)


def _within_limit(context: Context, type: Type, node: nodes.Node | None) -> Type:
    """Bindless arrays may be of any length; other types are taken apart value by value."""
    is_bindless = isinstance(type, types.Array) and isinstance(type.element, types.Resource)
    if node is None or is_bindless or leaf_count(type) <= MAX_LEAVES:
        return type
    return context.fail("limit-exceeded", f"this type holds more than {MAX_LEAVES:,} values", node)


def with_dimensions(context: Context, type: Type, dimensions: Dimensions) -> Type:
    plain = without_const(type)
    if plain is not type:
        return _with_const(with_dimensions(context, plain, dimensions))
    for dimension in reversed(dimensions):
        length: int | ErrorType = 0
        if dimension is not None:
            size = primary.type_expression(context, dimension)
            if isinstance(size.type, Dependent):
                deducible = size.type if isinstance(dimension, nodes.Identifier) else NOT_DEDUCED
                type = Pattern(builtins.ARRAY, (type, deducible))
                continue
            length = integer_constant(context, size, "an array's length", dimension)
            if isinstance(length, int) and length <= 0:
                length = context.mistake("not-constant", f"an array's length cannot be {length}", dimension)
        if isinstance(length, ErrorType):
            return length
        if isinstance(type, Dependent):
            type = Pattern(builtins.ARRAY, (type, Value(types.INT, length)))
        elif not isinstance(type, ErrorType):
            type = _within_limit(context, types.array_of(type, length), dimension)
    return type
