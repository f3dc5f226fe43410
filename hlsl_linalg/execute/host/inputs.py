"""What a shader can be given."""

from typing import Final, Literal, NamedTuple

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.ir import tree
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Record, Resource, Type, innermost_element

COUNTER: Final = ".counter"
_MOST_LISTED: Final = 1024
InputKind = Literal["buffer", "texture", "sampler", "counter", "constant", "block", "resources"]


class Input(NamedTuple):
    name: str
    kind: InputKind
    """A `block` is a `cbuffer`, or a constant of a struct type. `resources` is an array or a heap of them."""
    type: Type
    is_writable: bool = False
    is_used: bool = False
    """Code that the entry point can reach names it."""
    block: str = ""
    """The `cbuffer` that it is a member of."""


class Guarded(NamedTuple):
    """A buffer of which some bytes are not to be read. Each mask has a `bool` for each byte."""

    array: Array
    gaps: Array | None = None
    """Poison."""
    unwritten: Array | None = None
    """They may be read only once they have been written."""


def is_heap(type: Type) -> bool:
    return isinstance(type, Resource) and type.element is types.HEAP_RESOURCE


def is_sparse(type: Type) -> bool:
    """Whether it is a heap, or an array of so many resources that only those given are kept."""
    if isinstance(type, types.Array):
        return not type.length or (type.length > _MOST_LISTED and isinstance(type.element, Resource))
    return is_heap(type)


def is_texture(type: Resource) -> bool:
    return type.family == "typed" and "Texture" in type.kind


def _kind(type: Type) -> InputKind:
    inner = innermost_element(type)
    if not isinstance(inner, Resource):
        return "block" if isinstance(type, Record) else "constant"
    if inner is not type or is_heap(type):
        return "resources"
    return "sampler" if inner.family == "sampler" else "texture" if is_texture(inner) else "buffer"


def _is_writable(type: Type) -> bool:
    inner = innermost_element(type)
    if isinstance(inner, Record):
        return any([_is_writable(field.type) for field in inner.fields])
    return isinstance(inner, Resource) and (inner.is_writable or is_heap(inner))


def uniforms_of(program: tree.Program, used: list[tree.Variable]) -> dict[str, tree.Variable]:
    """The variables that the host sets, by the names that it sets them by."""
    found = {name: each for name, each in program.globals().items() if each.storage == "uniform"}
    known = set(found.values())
    return found | {each.name: each for each in used if each not in known}


def inputs_of(program: tree.Program, used: list[tree.Variable]) -> dict[str, Input]:
    blocks = {member: block for block in program.constant_buffers() for member in block.members}
    inputs = {
        block.name: Input(block.name, "block", block.layout.type, False, any([each in used for each in block.members]))
        for block in program.constant_buffers()
    }
    for name, variable in uniforms_of(program, used).items():
        type, is_writable = variable.type, _is_writable(variable.type)
        block = blocks[variable].name if variable in blocks and blocks[variable].name != name else ""
        inputs[name] = Input(name, _kind(type), type, is_writable, variable in used, block)
        if isinstance(type, Resource) and type.family == "structured" and is_writable:
            inputs[name + COUNTER] = Input(name + COUNTER, "counter", types.UINT, True)
    return inputs
