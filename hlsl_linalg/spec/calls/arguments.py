"""What converts to a parameter or to a template parameter, and what to say when it does not."""

from collections.abc import Sequence
from typing import Final

from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.binding import BUILT_IN, ENUMERATIONS
from hlsl_linalg.spec.components import Scalars
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.types import Enumeration, NumericMatrix, Resource, Scalar, Type, Value, Vector

_HOLDERS: Final[dict[Type, str]] = {enumeration: holder for holder, enumeration in ENUMERATIONS.items()}
_EXAMPLES: Final = {"ComponentType": "F32", "MatrixUse": "A", "MatrixScope": "Wave", "MatrixLayout": "RowMajor"}


def concrete(type: Type) -> Type:
    """What a template deduces from the type of a literal."""
    if isinstance(type, Scalar) and type.literal:
        return types.FLOAT if type.is_float else types.INT
    return type


def converts(source: Type, target: Type) -> bool:
    """HLSL's implicit conversions, to the types that the API's parameters have."""
    if source is target:
        return True
    if isinstance(target, Resource):
        return source is types.HEAP_RESOURCE
    if not isinstance(target, (Scalar, Vector)):
        return False
    length = target.length if isinstance(target, Vector) else 1
    if isinstance(source, Vector):
        return source.length == 1 or source.length >= length
    if isinstance(source, NumericMatrix):
        size = source.rows * source.columns
        return length == 1 or size in (1, length) or (1 in (source.rows, source.columns) and size > length)
    return isinstance(source, Scalar) or (isinstance(source, Enumeration) and not source.scoped)


def example_of(kind: str) -> str:
    """A template argument of the kind."""
    if kind == "typename":
        return "float"
    type = BUILT_IN[kind]
    if type in _HOLDERS:
        return f"{_HOLDERS[type]}::{_EXAMPLES[_HOLDERS[type]]}"
    return "true" if kind == "bool" else "16"


def _describe_kind(kind: str) -> str:
    if kind == "typename":
        return "a type"
    type = BUILT_IN[kind]
    return f"a `{_HOLDERS[type]}` value" if type in _HOLDERS else "a `bool`" if kind == "bool" else "an integer"


def _describe_argument(argument: Type | Value) -> str:
    if isinstance(argument, Type):
        return f"the type `{argument}`"
    if isinstance(argument.type, Enumeration) and argument.type in _HOLDERS:
        for name, code in argument.type.values.items():
            if code == argument.value:
                return f"`{_HOLDERS[argument.type]}::{name}`"
    return f"the `{argument.type}` {argument.value}"


def template_value(scalars: Scalars, owner: str, index: int, kind: str, argument: Type | Value) -> Type | int | Miss:
    """A template argument as its parameter receives it."""
    if kind == "typename":
        if isinstance(argument, Type):
            return argument
    elif isinstance(argument, Value):
        wanted = BUILT_IN[kind]
        if isinstance(wanted, Scalar) and converts(argument.type, wanted):
            return wanted.wrap(argument.value)
        if isinstance(wanted, Enumeration) and argument.type is wanted:
            if argument.value in (scalars.components if wanted is types.COMPONENT_ENUM else wanted.values.values()):
                return argument.value
            message = f"{argument.value} is not the code of any `{_HOLDERS[wanted]}` that `{owner}` can have"
            return Miss("template-arguments", message, f"name one, such as `{example_of(kind)}`", None, index)
    message = (
        f"template argument {index + 1} of `{owner}` must be {_describe_kind(kind)}, not {_describe_argument(argument)}"
    )
    return Miss("template-arguments", message, _way_out(scalars, kind, argument), None, index)


def _way_out(scalars: Scalars, kind: str, argument: Type | Value) -> str:
    if isinstance(argument, Type):
        if kind == "ComponentEnum" and (code := scalars.component_of(argument)):
            return f"write `ComponentType::{types.COMPONENT_NAMES[code]}`"
    elif kind == "typename" and argument.type is types.COMPONENT_ENUM and argument.value in scalars.native:
        return f"write `{scalars.native[argument.value]}`"
    return f"write one such as `{example_of(kind)}`"


def template_values(
    scalars: Scalars, owner: str, kinds: Sequence[str], arguments: Sequence[Type | Value]
) -> list[Type | int] | Miss:
    """The arguments of a struct template, which has no defaults."""
    if len(arguments) != len(kinds):
        message = f"`{owner}` takes {counted(len(kinds), 'template argument')}, not {len(arguments)}"
        return Miss("template-arguments", message, f"as in `{owner}<{', '.join(map(example_of, kinds))}>`")
    values = []
    for index, (kind, argument) in enumerate(zip(kinds, arguments, strict=True)):
        value = template_value(scalars, owner, index, kind, argument)
        if isinstance(value, Miss):
            return value
        values.append(value)
    return values
