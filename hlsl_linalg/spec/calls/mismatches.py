"""What to say of each way in which a call can depart from an overload's signature."""

from typing import Final, NamedTuple

from hlsl_linalg.source.wording import counted, either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.arguments import example_of
from hlsl_linalg.spec.calls.binding import BUILT_IN, Binding
from hlsl_linalg.spec.model import Operation, TemplateParameter
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.terms import Apply
from hlsl_linalg.spec.types import COMPONENT_NAMES, SCOPES, USES, Resource, Type, Vector
from hlsl_linalg.spec.wording import a_matrix

_KINDS: Final = {
    "Matrix": "a linalg `Matrix`",
    "vector": "a vector",
    "InterpretedVector": "an `InterpretedVector`",
    "VectorRef": "a `VectorRef`",
    "groupshared": "a groupshared array",
}
_UNDEDUCIBLE: Final = {
    "OutputTy": "the result's element type",
    "OriginCT": "the vector's component",
    "Layout": "the layout",
}
_OWNER_PARTS: Final = {"M": "row", "N": "column", "Scope": "scope"}


class Part(NamedTuple):
    """One template argument of an argument's type, such as its number of rows."""

    argument: int
    noun: str
    value: Type | int


def call_form(operation: Operation) -> str:
    """How a call is written, such as `Load<Layout>(Res, StartOffset, Stride)`."""
    deduced = operation.deduced_names()
    needed = [p.name for p in operation.template_parameters if p.default is None and p.name not in deduced]
    arguments = ", ".join(p.name if p.default is None else f"{p.name} = {p.default}" for p in operation.parameters)
    templates = f"<{', '.join(needed)}>" if needed else ""
    return f"{operation.name}{templates}({arguments})"


def form_help(operation: Operation) -> str:
    return f"the form is `{call_form(operation)}`"


def surplus_template_argument(operation: Operation, index: int) -> Miss:
    takes = counted(index, "template argument") if index else "no template arguments"
    return Miss("template-arguments", f"this `{operation.name}` takes {takes}", form_help(operation), None, index)


def undeduced(operation: Operation, missing: list[TemplateParameter]) -> Miss:
    needed = either((_UNDEDUCIBLE.get(p.name, "the result's component") for p in missing), "and")
    upto = operation.template_parameters[: operation.template_parameters.index(missing[-1]) + 1]
    help = f"as in `{operation.name}<{', '.join(example_of(parameter.kind) for parameter in upto)}>(...)`"
    message = f"`{operation.name}` needs {needed} as {'template arguments' if missing[1:] else 'a template argument'}"
    return Miss("template-arguments", message, help)


def wrong_count(operation: Operation, least: int, given: int) -> Miss:
    most = len(operation.parameters)
    takes = f"{least} or " * (least < most) + counted(most, "argument")
    message = f"`{operation.name}`{' at Thread scope' * (operation.owner == 'thread')} takes {takes}, not {given}"
    return Miss("argument-count", message, form_help(operation), most if given > least else None)


def wrong_kind(binding: Binding, index: int) -> Miss:
    operation = binding.operation
    parameter = operation.parameters[index]
    if isinstance(parameter.type, Apply):
        wanted = _KINDS[parameter.type.template]
    elif parameter.role == "memory":
        wanted = "a byte-address buffer" + " or a groupshared array" * (operation.owner == "wide")
    else:
        wanted = f"`{binding.type(parameter.type)}`"
    is_scalar = parameter.role in ("offset", "stride", "index", "value", "align")
    noun = parameter.noun if is_scalar else f"argument {index + 1}"
    message = f"{noun} of `{operation.name}` must be {wanted}, not `{binding.request.arguments[index]}`"
    return Miss("argument-type", message, form_help(operation), index)


def wrong_resource(operation: Operation, index: int, argument: Resource, wanted: Resource) -> Miss:
    if argument is types.BYTE_ADDRESS_BUFFER:
        message = f"`{operation.name}` writes to the buffer, but a `ByteAddressBuffer` is read-only"
    elif operation.owner == "thread" and wanted is types.BYTE_ADDRESS_BUFFER:
        message = f"a Thread matrix loads only from a `ByteAddressBuffer`, not from `{argument}`"
    else:
        message = f"`{operation.name}` works on byte-address buffers, not on `{argument}`"
    return Miss("resource-kind", message, f"bind the memory as `{wanted}`", index)


def array_at_thread_scope(operation: Operation, index: int, wanted: Resource) -> Miss:
    message = f"a Thread matrix's `{operation.name}` cannot use an array, only `{wanted}`"
    return Miss("matrix-scope", message, "only Wave and ThreadGroup matrices work on groupshared memory", index)


def not_groupshared(operation: Operation, index: int, argument: Type) -> Miss:
    message = f"`{operation.name}` needs a whole groupshared array, and this `{argument}` is not one"
    help = "declare the array `groupshared`, and any parameter that passes it on too"
    return Miss("not-groupshared", message, help, index)


def not_a_layout(index: int, argument: Type) -> Miss:
    message = f"the layout must be a `MatrixLayout` value, and `{argument}` does not convert to one"
    help = "write one such as `MatrixLayout::RowMajor`, or cast to `MatrixLayoutEnum`"
    return Miss("argument-type", message, help, index)


def literal_vector(operation: Operation, index: int, argument: Vector) -> Miss:
    noun = operation.parameters[index].noun
    message = f"{noun} is made of unsuffixed literals, so its element type cannot be deduced"
    return Miss("argument-type", message, f"cast it, as in `(vector<{argument.element}, {argument.length}>)0`", index)


def conflict(binding: Binding, name: str, part: Part, origin: Part | None) -> Miss:
    """`part` should be what `name` stands for, which was deduced from `origin`, if from any argument."""
    parameters, wanted = binding.operation.parameters, binding.evaluate(name)
    if part.noun == "use":
        return _wrong_use(binding.operation, part, binding.number(name))
    rule, help = {
        "scope": ("matrix-scope", "a matrix cannot change its scope: declare it with the other one"),
        "component": ("component-mismatch", "name the result's component, as in `Multiply<ComponentType::F32>`"),
        "element type": ("component-mismatch", f"convert it to {_has(part.noun, wanted)}"),
    }.get(part.noun, ("shape-mismatch", f"give it {_has(part.noun, wanted)}"))
    if origin is not None:
        reason = f"{parameters[origin.argument].noun} has {_has(origin.noun, wanted)}"
    elif binding.request.owner is not None and name in _OWNER_PARTS:
        reason = f"the accumulator has {_has(_OWNER_PARTS[name], wanted)}"
    elif name in BUILT_IN:
        reason = _scope_reason(binding.request.arguments, binding.number(name))
    else:
        reason = f"the template arguments ask for {_has(part.noun, wanted)}"
        help = "leave out the template arguments that can be deduced"
    message = f"{parameters[part.argument].noun} has {_has(part.noun, part.value)}, but {reason}"
    return Miss(rule, message, help, part.argument)


def _wrong_use(operation: Operation, part: Part, wanted: int) -> Miss:
    assert isinstance(part.value, int)
    needed = "an A or B matrix" if operation.name == "Accumulate" else a_matrix(USES[wanted])
    noun = operation.parameters[part.argument].noun
    message = f"{noun} of `{operation.name}` must be {needed}, but is {a_matrix(USES[part.value])}"
    # The matrix that multiplies a vector is a Thread matrix, which has no `Cast`.
    cast = ", or `Cast` it to that use" * all(each.role != "vector" for each in operation.parameters)
    return Miss("matrix-use", message, f"declare it with `MatrixUse::{USES[wanted]}`{cast}", part.argument)


def _scope_reason(arguments: tuple[Type, ...], wanted: int) -> str:
    if wanted == types.SCOPE_THREAD:
        return "only Thread matrices multiply vectors"
    if any(isinstance(argument, types.Matrix) and argument.scope == wanted for argument in arguments):
        return f"the other factor has {_has('scope', wanted)}"
    return "only Wave and ThreadGroup matrices multiply each other"


def _has(noun: str, value: Type | int) -> str:
    if isinstance(value, Type):
        return f"elements of `{value}`"
    if noun == "component":
        return f"the component {COMPONENT_NAMES[value]}"
    return f"{SCOPES[value]} scope" if noun == "scope" else counted(value, noun)
