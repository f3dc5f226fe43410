"""What the names in one overload's signature stand for in one call."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final, cast

from hlsl_linalg.spec import types
from hlsl_linalg.spec.components import Scalars
from hlsl_linalg.spec.resolution import Request
from hlsl_linalg.spec.terms import Term, names_in
from hlsl_linalg.spec.traits import TRAITS
from hlsl_linalg.spec.types import Enumeration, InterpretedVector, Matrix, Scalar, Type, Value, Vector, VectorRef

if TYPE_CHECKING:
    from hlsl_linalg.spec.model import Operation

ENUMERATIONS: Final[dict[str, Enumeration]] = {
    "ComponentType": types.COMPONENT_ENUM,
    "MatrixUse": types.USE_ENUM,
    "MatrixScope": types.SCOPE_ENUM,
    "MatrixLayout": types.LAYOUT_ENUM,
}
"""By the name of the struct that holds each."""

BUILT_IN: Final[dict[str, Type | int]] = {
    "void": types.VOID,
    "bool": types.BOOL,
    "int": types.INT,
    "SIZE_TYPE": types.INT,
    "uint": types.UINT,
    "uint2": types.vector_of(types.UINT, 2),
    "false": 0,
    "ByteAddressBuffer": types.BYTE_ADDRESS_BUFFER,
    "RWByteAddressBuffer": types.RW_BYTE_ADDRESS_BUFFER,
    **{enumeration.name: enumeration for enumeration in ENUMERATIONS.values()},
    **{f"{holder}::{name}": code for holder, enum in ENUMERATIONS.items() for name, code in enum.values.items()},
}


def take_apart(type: Type) -> tuple[str, tuple[Type | int, ...]]:
    """A type's template and arguments; the template is empty for a type that no signature takes apart."""
    if isinstance(type, Matrix):
        return "Matrix", (type.component, type.rows, type.columns, type.use, type.scope)
    if isinstance(type, Vector):
        return "vector", (type.element, type.length)
    if isinstance(type, InterpretedVector):
        return "InterpretedVector", (type.data.element, type.data.length, type.component)
    if isinstance(type, VectorRef):
        return "VectorRef", (type.component, type.length)
    return "", ()


class Binding:
    def __init__(self, scalars: Scalars, operation: Operation, request: Request) -> None:
        self.scalars = scalars
        self.operation = operation
        self.request = request
        self.names: dict[str, Type | int] = {}
        owner = request.owner
        if owner is not None:
            self.names = {
                "CT": owner.component,
                "M": owner.rows,
                "N": owner.columns,
                "Use": owner.use,
                "Scope": owner.scope,
                "Matrix": owner,
                "ElementType": scalars.element_type(owner.component),
            }

    def evaluate(self, term: Term) -> Type | int:
        if isinstance(term, str):
            return self.names[term] if term in self.names else BUILT_IN[term]
        if isinstance(term, int):
            return term
        if term.member:
            trait = TRAITS[term.template.rpartition("::")[2]]
            member = trait.members(self.scalars, *map(self.evaluate, term.arguments))[term.member]
            return member.value if isinstance(member, Value) else member
        if term.template == "Matrix":
            return types.matrix_of(*map(self.number, term.arguments))
        if term.template == "VectorRef":
            return types.vector_ref_of(*map(self.number, term.arguments))
        element = self.type(term.arguments[0])
        assert isinstance(element, Scalar)
        vector = types.vector_of(element, self.number(term.arguments[1]))
        if term.template == "vector":
            return vector
        return types.interpreted_vector_of(vector, self.number(term.arguments[2]))

    type = cast("Callable[[Binding, Term], Type]", evaluate)
    """`evaluate`, for a term that is known to be a type."""
    number = cast("Callable[[Binding, Term], int]", evaluate)

    def blame(self, name: str) -> tuple[int | None, int | None]:
        """The argument or the template argument that decided a template parameter."""
        written = self.operation.template_parameters[: len(self.request.template_arguments)]
        for index, template_parameter in enumerate(written):
            if template_parameter.name == name:
                return None, index
        for index, parameter in enumerate(self.operation.parameters):
            if name in names_in(parameter.type):
                return index, None
        return None, None
