"""Template argument deduction.

A parameter's type is resolved once with placeholders for the template's parameters. That gives a pattern, which is
then matched against actual types. Patterns are kinds of `Unknown`, so they pass through expressions without complaint.
"""

from collections.abc import Sequence
from typing import Final

from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup import builtins
from hlsl_linalg.sema.lookup.scopes import Argument, Const, Scope, Struct, Template, define
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Type, Value
from hlsl_linalg.syntax import nodes


class Dependent(ErrorType):
    """Depends on a template parameter."""


class Placeholder(Dependent):
    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index


class Pattern(Dependent):
    """Its template is a placeholder where that is a parameter too."""

    def __init__(self, template: Template | Placeholder, arguments: tuple[Argument, ...]) -> None:
        super().__init__()
        self.template = template
        self.arguments = arguments


NOT_DEDUCED: Final = Dependent()
UNKNOWNS: Final = frozenset((ErrorType, Dependent, Placeholder, Pattern))
"""For `type(x) in UNKNOWNS`, which is quicker than an `isinstance` that fails."""


def first_unknown(arguments: Sequence[Argument | None]) -> ErrorType | None:
    for argument in arguments:
        if type(argument) in UNKNOWNS:
            return argument  # type: ignore[return-value]
    return None


def pattern_of(template: Template, arguments: tuple[Argument, ...]) -> Type:
    """For arguments of which some are dependent."""
    if template.symbol is None and template.name in builtins.STAND_FOR_THEIR_ELEMENT:
        return arguments[0] if isinstance(arguments[0], Type) else NOT_DEDUCED
    if template.symbol is None and template.name in builtins.STAND_FOR_AN_ARRAY:
        return Pattern(builtins.ARRAY, arguments)
    return NOT_DEDUCED if isinstance(template, api.Trait) else Pattern(template, arguments)


def placeholder_scope(parent: Scope, parameters: tuple[nodes.TemplateParameter, ...]) -> Scope:
    scope = Scope(parent, parent.trail)
    for index, parameter in enumerate(parameters):
        define(scope, parameter.name, Placeholder(index))
    return scope


def same_argument(left: Argument, right: Argument) -> bool:
    if isinstance(left, Value) and isinstance(right, Value):
        return left.value == right.value
    if isinstance(left, Pattern) and isinstance(right, Pattern):
        return left.template is right.template and same_arguments(left.arguments, right.arguments)
    return left is right


def same_arguments(left: tuple[Argument, ...], right: tuple[Argument, ...]) -> bool:
    return all(same_argument(a, b) for a, b in zip(left, right, strict=False))


def deduce(pattern: Argument, actual: Argument, deduced: list[Argument | None]) -> bool:
    """Fill in the placeholders of `pattern` so that it equals `actual`, if that can be done."""
    if isinstance(pattern, Placeholder):
        known = deduced[pattern.index]
        if known is None:
            deduced[pattern.index] = actual
        return known is None or same_argument(known, actual)
    if not isinstance(pattern, Pattern):
        return isinstance(pattern, ErrorType) or same_argument(pattern, actual)
    template, arguments = take_apart(actual)
    if isinstance(pattern.template, Placeholder):
        if template is None or template in (builtins.ARRAY, builtins.CONST):
            return False
        # A resource is taken apart with numbers that it may not have.
        if len(arguments) != len(pattern.arguments) and not isinstance(actual, types.Resource):
            return False
        if not deduce(pattern.template, template, deduced):
            return False
    elif template is not pattern.template:
        return False
    return all(deduce(part, each, deduced) for part, each in zip(pattern.arguments, arguments, strict=False))


def take_apart(type: Argument) -> tuple[Template | Placeholder | None, tuple[Argument, ...]]:
    if isinstance(type, (Struct, Pattern)):
        return type.template, type.arguments
    if isinstance(type, types.Vector):
        return builtins.VECTOR, (type.element, _size(type.length))
    if isinstance(type, types.Matrix):
        use, scope = Value(types.USE_ENUM, type.use), Value(types.SCOPE_ENUM, type.scope)
        return api.MATRIX, (_component(type.component), _size(type.rows), _size(type.columns), use, scope)
    if isinstance(type, types.Array):
        # An array's length suits a parameter of any integer type.
        return builtins.ARRAY, (type.element, Value(types.LITERAL_INT, type.length))
    if isinstance(type, types.NumericMatrix):
        return builtins.MATRIX, (type.element, _size(type.rows), _size(type.columns))
    if isinstance(type, types.InterpretedVector):
        return api.INTERPRETED_VECTOR, (type.data.element, _size(type.data.length), _component(type.component))
    if isinstance(type, types.VectorRef):
        return api.VECTOR_REF, (_component(type.component), Value(types.UINT, type.length))
    if isinstance(type, types.Resource):
        return builtins.take_apart(type)
    if isinstance(type, Const):
        return builtins.CONST, (type.plain,)
    return None, ()


def as_base(type: Type, pattern: Argument) -> Type:
    """The base of a struct that a parameter's pattern names, or else the type itself."""
    if not (isinstance(pattern, Pattern) and isinstance(type, Struct) and type.bases):
        return type
    fits = type.template is pattern.template or (isinstance(pattern.template, Placeholder) and bool(type.template))
    return type if fits else as_base(type.bases[0], pattern)


def _size(count: int) -> Value:
    return Value(types.INT, count)


def _component(code: int) -> Value:
    return Value(types.COMPONENT_ENUM, code)
