"""Structs and enumerations."""

from typing import Final

from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.declarations import indexing, storage
from hlsl_linalg.sema.expressions import primary
from hlsl_linalg.sema.expressions.constants import integer_constant
from hlsl_linalg.sema.lookup import type_names
from hlsl_linalg.sema.lookup.scopes import (
    MATRIX_BASE,
    Argument,
    FieldName,
    Meaning,
    Scope,
    Struct,
    Template,
    UserEnumeration,
    define,
    spell_instance,
)
from hlsl_linalg.spec.types import INT, Enumeration, Field, Matrix, Record, Scalar, Value, innermost_element
from hlsl_linalg.syntax import nodes

MAX_NESTED_STRUCTS: Final = 4096
MAX_INHERITANCE: Final = 256
MAX_FIELDS: Final = 4096


def open_struct(
    context: Context, node: nodes.Struct, template: Template | None, arguments: tuple[Argument, ...]
) -> Struct:
    """A struct without members yet, so that they can refer to it."""
    scope = Scope(context.scope, context.scope.trail)
    struct = Struct(spell_instance(node.name.text, arguments), scope, template, arguments)
    struct.word = node.name.text
    define(scope, node.name.text, struct, context.base + node.name.start, context.base + node.name.end)
    return struct


def complete_struct(outer: Context, struct: Struct, node: nodes.Struct) -> None:
    fields: list[Field] = []
    for written in node.bases:
        base = type_names.without_const(type_names.resolve_qualified(outer, written))
        if base is struct or (isinstance(base, Struct) and base.distance_to(struct) is not None):
            continue
        if isinstance(base, Struct):
            base = _within_limits(outer, struct, base, written)
        struct.bases.append(base)
        if isinstance(base, Matrix):
            fields.append(Field(MATRIX_BASE, base))
        elif isinstance(base, Struct):
            fields += base.fields
            is_parameter = isinstance(written, nodes.Identifier) and written.text in outer.scope.symbols
            struct.has_dependent_base |= bool(struct.arguments) and (is_parameter or bool(base.arguments))
        elif isinstance(base, Record):
            # A built-in struct has no scope in which lookup could find its fields.
            for field in base.fields:
                define(struct.scope, field.name, FieldName(len(fields)))
                fields.append(field)
    context = Context(outer.compilation, struct.scope, outer.base)
    members = node.members or ()
    symbols = [indexing.declare(context, member) for member in members]
    for member, symbol in zip(members, symbols, strict=True):
        if symbol and isinstance(member, nodes.Variable) and "static" not in member.modifiers:
            symbol.meaning = FieldName(len(fields))
            fields.append(_field(context, struct, member))
    if len(fields) > MAX_FIELDS:
        context.fail("limit-exceeded", f"`{struct.name}` has over {MAX_FIELDS:,} fields", node.name)
    struct.fields, struct.is_complete = fields, True
    if struct.word in outer.compilation.relevance.linalg_names:
        for member in members:
            if isinstance(member, nodes.StaticAssert):
                check_assertion(context, member)
    struct.holds_matrix = any(field.type.holds_matrix for field in fields)
    struct.is_linalg = any(type.is_linalg for type in (*struct.bases, *[field.type for field in fields]))


def _within_limits(context: Context, struct: Struct, base: Struct, node: nodes.Node) -> Struct | ErrorType:
    """The struct goes on counting beyond a limit, so that those derived from it do not repeat the error."""
    was_refused = _exceeds_limits(struct) or _exceeds_limits(base)
    struct.inheritance_depth = max(struct.inheritance_depth, base.inheritance_depth + 1)
    # Bases that share a base would double its fields at each level.
    struct.nested_count += base.nested_count
    if was_refused:
        return ErrorType()
    if struct.inheritance_depth > MAX_INHERITANCE:
        return context.fail("limit-exceeded", f"structs derive from each other over {MAX_INHERITANCE:,} deep", node)
    return _refuse_nesting(context, struct, node) if struct.nested_count > MAX_NESTED_STRUCTS else base


def _exceeds_limits(struct: Struct) -> bool:
    return struct.inheritance_depth > MAX_INHERITANCE or struct.nested_count > MAX_NESTED_STRUCTS


def _refuse_nesting(context: Context, struct: Struct, node: nodes.Node) -> ErrorType:
    return context.fail("limit-exceeded", f"`{struct.name}` nests over {MAX_NESTED_STRUCTS:,} structs", node)


def _field(context: Context, struct: Struct, node: nodes.Variable) -> Field:
    type = type_names.resolve_type(context, node.type, node.dimensions)
    element = innermost_element(type)
    if isinstance(element, Struct):
        struct.nested_count += element.nested_count
        if not element.is_complete:
            type = context.doubt(f"`{element.name}` contains itself", node)
        elif element.nested_count > MAX_NESTED_STRUCTS:
            type = ErrorType()
        elif struct.nested_count > MAX_NESTED_STRUCTS:
            type = _refuse_nesting(context, struct, node)
    width = _constant(context, node.bit_width, "a bit-field's width") if node.bit_width else 0
    scalar = type.underlying if isinstance(type, Enumeration) else type
    bits = scalar.bits if isinstance(scalar, Scalar) and not scalar.is_float else 0
    if isinstance(width, ErrorType):
        type = width
    elif width and not (isinstance(type, ErrorType) or 0 < width <= bits):
        type, width = context.mistake("syntax", f"a `{type.name}` cannot be a bit-field of {width} bits", node), 0
    context.refer(node.name, "variable", node.name.text, type, None, None)
    row_major = storage.is_row_major(context, node.type, type, node.modifiers)
    return Field(node.name.text, type, node.semantic, width if isinstance(width, int) else 0, row_major)


def _constant(context: Context, node: nodes.Expression, purpose: str) -> int | ErrorType:
    return integer_constant(context, primary.type_expression(context, node), purpose, node)


def check_assertion(context: Context, node: nodes.StaticAssert) -> None:
    if _constant(context, node.condition, "an assertion") == 0:
        context.fail("static-assert", f"this assertion fails: {node.message}".rstrip(": "), node.condition)


def define_enumeration(outer: Context, node: nodes.Enum) -> None:
    """Give the symbols of an enumeration and of its enumerators their meanings."""
    underlying = type_names.resolve_type(outer, node.underlying) if node.underlying else INT
    element = underlying if isinstance(underlying, Scalar) else INT
    enumeration = UserEnumeration(node.name.text, element, node.scoped, outer.scope)
    context = Context(outer.compilation, Scope(outer.scope, outer.scope.trail), outer.base)
    own = [
        symbol
        for word in (node.name.text, *[enumerator.name for enumerator in node.enumerators])
        for symbol in outer.scope.symbols.get(word, ())
        if symbol.node is node and symbol.base == outer.base
    ]
    for symbol in own:
        symbol.meaning = enumeration if symbol is own[0] else ErrorType()
    value: int | ErrorType = 0
    for index, enumerator in enumerate(node.enumerators):
        if enumerator.value is not None:
            value = _constant(context, enumerator.value, "an enumerator's value")
        meaning: Meaning
        if isinstance(value, int):
            value = element.wrap(value)
            enumeration.values[enumerator.name] = value
            # Until the closing brace an enumerator is a plain integer.
            define(context.scope, enumerator.name, Value(element, value))
            meaning = enumeration.members[enumerator.name] = Value(enumeration, value)
            value += 1
        else:
            meaning = value
        if index + 1 < len(own):
            own[index + 1].meaning = meaning
