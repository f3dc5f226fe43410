"""The one door to the model: a revision of the API, as it is with or without 16-bit types."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Final, cast

from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.arguments import template_values
from hlsl_linalg.spec.calls.deduction import Attempt
from hlsl_linalg.spec.calls.lowering import match_of
from hlsl_linalg.spec.calls.sharing import MAX_RESULTS
from hlsl_linalg.spec.components import INVALID_COMPONENT, Scalars
from hlsl_linalg.spec.model import Operation, Revision
from hlsl_linalg.spec.resolution import Match, Miss, Request, Role
from hlsl_linalg.spec.revisions import REVISION_NAMES, revision_named
from hlsl_linalg.spec.traits import TRAITS, Members
from hlsl_linalg.spec.types import Enumeration, InterpretedVector, Matrix, Record, Scalar, Type, Value, Vector

_MATRIX_KINDS: Final = ("ComponentEnum", "int", "int", "MatrixUseEnum", "MatrixScopeEnum")
_RECORD_KINDS: Final = {
    "VectorRef": ("ComponentEnum", "uint"),
    "InterpretedVector": ("typename", "int", "ComponentEnum"),
}


@cache
def dialect_for(api: str, native_16bit: bool) -> Dialect:
    return Dialect(revision_named(api), native_16bit)


class Dialect:
    def __init__(self, revision: Revision, native_16bit: bool) -> None:
        self.revision = revision
        self.api = revision.name
        self.native_16bit = native_16bit
        self.scalars = Scalars(revision.components, native_16bit)
        self.function_names = frozenset(operation.name for operation in revision.operations if not operation.owner)
        self.member_names = frozenset(operation.name for operation in revision.operations if operation.owner)
        self.trait_names = {name: TRAITS[name].namespace for name in revision.traits}
        self._overloads: dict[tuple[str | None, str], list[Operation]] = {}
        for operation in revision.operations:
            self._overloads.setdefault((operation.owner, operation.name), []).append(operation)
        self.matrix_flaw = lru_cache(MAX_RESULTS)(self._matrix_flaw)
        """What makes a matrix illegal in a call, though its type can be named."""

    def other_revisions(self) -> list[Dialect]:
        return [dialect_for(name, self.native_16bit) for name in REVISION_NAMES if name != self.api]

    def enumerators(self, enumeration: Enumeration) -> dict[str, int]:
        if enumeration is types.COMPONENT_ENUM:
            return {component.name: component.code for component in self.revision.components}
        return enumeration.values

    def matrix(self, arguments: tuple[Type | Value, ...]) -> Matrix | Miss:
        values = template_values(self.scalars, "Matrix", _MATRIX_KINDS, arguments)
        if isinstance(values, Miss):
            return values
        numbers = cast(list[int], values)
        for index, noun in ((1, "row"), (2, "column")):
            if numbers[index] < 1:
                return Miss(
                    "dimension-range", f"a matrix needs at least one {noun}, not {numbers[index]}", "", None, index
                )
        return types.matrix_of(*numbers)

    def record(self, name: str, arguments: tuple[Type | Value, ...]) -> Record | Miss:
        """A `VectorRef` or an `InterpretedVector`."""
        values = template_values(self.scalars, name, _RECORD_KINDS[name], arguments)
        if isinstance(values, Miss):
            return values
        first, length = values[0], values[1]
        assert isinstance(length, int)
        if isinstance(first, int):
            return types.vector_ref_of(first, length)
        if not isinstance(first, Scalar):
            return Miss("template-arguments", f"the elements of `{name}` must be scalars, not `{first}`", "", None, 0)
        data = types.vector_of(first, length)
        return self._vector_flaw(data, "this vector") or types.interpreted_vector_of(data, values[2])

    def _matrix_flaw(self, matrix: Matrix) -> Miss | None:
        if matrix.use == types.USE_ACCUMULATOR:
            return None
        scope = types.SCOPES[matrix.scope]
        least, most = self.revision.k_limits[scope]
        k, side = (matrix.columns, "columns") if matrix.use == types.USE_A else (matrix.rows, "rows")
        if least <= k <= most:
            return None
        message = f"K, the {side} of `{matrix}`, is {k}, but {scope} scope allows {least} to {most}"
        help = f"pad K to {least}" if k < least else f"split K into steps of at most {most}, and add up the products"
        return Miss("k-limit", message, help, severity="error" if self.revision.enforces_k_limits else "warning")

    def _vector_flaw(self, type: Type, noun: str) -> Miss | None:
        vector, most = type.data if isinstance(type, InterpretedVector) else type, self.revision.max_vector_length
        if not isinstance(vector, Vector) or 1 <= vector.length <= most:
            return None
        return Miss("dimension-range", f"{noun} would have {vector.length} elements, but a vector has 1 to {most}")

    def trait(self, name: str, arguments: tuple[Type | Value, ...]) -> Members | Miss:
        trait = TRAITS[name]
        kinds = list(trait.kinds)
        for index, (kind, argument) in enumerate(zip(trait.kinds, arguments, strict=False)):
            # `TypeTraits` yields the invalid component, and other traits take it.
            if kind == "ComponentEnum" and argument == Value(types.COMPONENT_ENUM, INVALID_COMPONENT):
                kinds[index] = "int"
        values = template_values(self.scalars, name, kinds, arguments)
        return values if isinstance(values, Miss) else trait.members(self.scalars, *values)

    def members(self, type: Matrix | InterpretedVector) -> Members:
        """The types and constants declared in it."""
        if isinstance(type, InterpretedVector):
            size = type.data.length * self.scalars.per_scalar(type.component)
            return {"Size": Value(types.INT, size), "Interpretation": Value(types.COMPONENT_ENUM, type.component)}
        members = TRAITS["ComponentTypeTraits"].members(self.scalars, type.component)
        element: Members = {"ElementType": members.pop("Type")}
        return element if type.scope == types.SCOPE_THREAD else element | members

    def judge_values(self, match: Match, values: dict[Role, int | None]) -> Miss | None:
        """A role that is absent from `values` is undecided; None is truly a run-time value."""
        access = match.operation.access
        return access.judge(match, values) if access else None

    def lacking_components(self, request: Request, result: Type = types.VOID) -> list[str]:
        """The components in a call from another revision that this one does not have."""
        given = (request.owner, *request.arguments, result)
        codes = {t.component for t in given if isinstance(t, (Matrix, InterpretedVector, types.VectorRef))}
        values = (each for each in request.template_arguments if isinstance(each, Value))
        codes |= {each.value for each in values if each.type is types.COMPONENT_ENUM}
        lacking = codes - self.scalars.components.keys()
        return [name for code, name in types.COMPONENT_NAMES.items() if code in lacking]

    def fitting(self, request: Request) -> list[Attempt]:
        """The overloads that take the call."""
        return [attempt for attempt in self._attempts(request, explains=False) if attempt.fits]

    def _attempts(self, request: Request, explains: bool) -> list[Attempt]:
        owner = None if request.owner is None else "thread" if request.owner.scope == types.SCOPE_THREAD else "wide"
        operations = self._overloads.get((owner, request.name), ())
        return [Attempt(self.scalars, operation, request, explains) for operation in operations]

    def resolve(self, request: Request) -> Match | Miss:
        fitting = self.fitting(request)
        if len(fitting) != 1:
            # Imported here, as correct shaders never need it.
            from hlsl_linalg.spec.calls import near_miss

            if fitting:
                return near_miss.ambiguity(request, fitting)
            return near_miss.explain(self, request, self._attempts(request, explains=True))
        binding, operation = fitting[0].binding, fitting[0].operation
        if operation.owner and not operation.is_static and not request.has_object:
            message = f"`{request.name}` works on a matrix, but is called on its type"
            return Miss("missing-object", message, f"call it as `matrix.{request.name}(...)`")
        too_long = self._vector_flaw(binding.type(operation.result), "the result")
        return too_long or match_of(self.revision, binding, fitting[0].flaw)
