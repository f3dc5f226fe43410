"""Holds one call against one overload, as C++ does, but goes on after a mismatch to measure how near the miss is."""

from collections.abc import Callable
from operator import attrgetter
from typing import Final, NamedTuple

from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls import mismatches
from hlsl_linalg.spec.calls.arguments import concrete, converts, template_value
from hlsl_linalg.spec.calls.binding import BUILT_IN, Binding, take_apart
from hlsl_linalg.spec.calls.mismatches import Part
from hlsl_linalg.spec.components import Scalars
from hlsl_linalg.spec.constraints.elements import Converts
from hlsl_linalg.spec.model import Operation
from hlsl_linalg.spec.resolution import Miss, Request
from hlsl_linalg.spec.terms import Apply, Term, names_in
from hlsl_linalg.spec.types import Array, Resource, Scalar, Type, Vector

# How far each kind of mismatch puts an overload from what the author meant.
_OTHER_OVERLOAD: Final = 100
_WRONG_KIND: Final = 40
_WRONG_COUNT: Final = 12
_WRONG_TEMPLATE: Final = 8
_UNDEDUCED: Final = 5
_WRONG_PART: Final = 4
_CONSTRAINT: Final = 1

_NAME: Final = attrgetter("name")
_PARTS: Final = {
    "Matrix": ("component", "row", "column", "use", "scope"),
    "vector": ("element type", "element"),
    "InterpretedVector": ("element type", "scalar", "component"),
    "VectorRef": ("component", "element"),
}


class Problem(NamedTuple):
    distance: int
    miss: Miss


class Attempt:
    """A `flaw` leaves the overload fitting. One that does not fit has `problems`, of which the first is to be told.

    Most attempts need only say whether it `fits`. Those that do not `explain` stop at a mismatch, and list none.
    """

    def __init__(self, scalars: Scalars, operation: Operation, request: Request, explains: bool = True) -> None:
        self.operation = operation
        self.binding = Binding(scalars, operation, request)
        self.fits = True
        self.problems: list[Problem] = []
        self.flaw: Miss | None = None
        self._request = request
        self._explains = explains
        self._origins: dict[str, tuple[int, str, Type | int]] = {}
        """The `Part` that each deduced name was deduced from."""

        if request.template_arguments:
            self._bind_template_arguments()
        self._open = set(map(_NAME, operation.template_parameters)).difference(self.binding.names)
        parameters, arguments = operation.parameters, request.arguments
        if len(arguments) != len(parameters):
            self._count_arguments()
        for index, argument in enumerate(arguments[: len(parameters)]):
            if not (self.fits or explains):
                return
            self._pass(index, parameters[index].type, argument)
        if (self.fits or explains) and not self._open.issubset(self.binding.names):
            self._supply_defaults()
        if self.fits:
            self._test_constraints()

    @property
    def distance(self) -> int:
        return sum(problem.distance for problem in self.problems)

    def _fail(self, distance: int, explain: Callable[..., Miss], *about: object, comes_first: bool = False) -> None:
        self.fits = False
        if self._explains:
            self.problems.insert(0 if comes_first else len(self.problems), Problem(distance, explain(*about)))

    def _bind_template_arguments(self) -> None:
        name, parameters = self.operation.name, self.operation.template_parameters
        for index, argument in enumerate(self._request.template_arguments):
            parameter = parameters[index] if index < len(parameters) else None
            value = template_value(self.binding.scalars, name, index, parameter.kind, argument) if parameter else None
            if parameter is None or (parameter.is_echo and value != self.binding.names[str(parameter.default)]):
                self._fail(_WRONG_TEMPLATE, mismatches.surplus_template_argument, self.operation, index)
                return
            if isinstance(value, Miss):
                self._fail(_WRONG_TEMPLATE, lambda miss: miss, value)
            elif value is not None:
                self.binding.names[parameter.name] = value

    def _count_arguments(self) -> None:
        parameters, given = self.operation.parameters, len(self._request.arguments)
        least = [parameter.default for parameter in parameters].count(None)
        if not least <= given <= len(parameters):
            self._fail(_WRONG_COUNT, mismatches.wrong_count, self.operation, least, given, comes_first=True)

    def _pass(self, index: int, pattern: Term, argument: Type) -> None:
        if isinstance(pattern, (str, int)):
            if isinstance(pattern, str) and pattern in self._open:
                self.binding.names[pattern] = concrete(argument)
            elif (wanted := self.binding.type(pattern)) is not argument and not converts(argument, wanted):
                self._refuse_conversion(index, argument, wanted)
        elif (kind := pattern.template) == "groupshared":
            self._pass_array(index, argument)
        elif kind != "vector" or not self._converts_to_written_vector(pattern, argument):
            template, values = take_apart(argument)
            if template != kind:
                self._fail(_WRONG_KIND, mismatches.wrong_kind, self.binding, index)
                return
            if isinstance(argument, Vector) and argument.element.literal:
                self._fail(_WRONG_PART, mismatches.literal_vector, self.operation, index, argument)
            for noun, term, value in zip(_PARTS[template], pattern.arguments, values, strict=True):
                self._unify(str(term), index, noun, value)

    def _converts_to_written_vector(self, pattern: Apply, argument: Type) -> bool:
        """Conversions apply only to a parameter that leaves nothing to deduce."""
        if not self._open.isdisjoint(names_in(pattern)):
            return False
        return isinstance(self.binding.evaluate(pattern.arguments[0]), Scalar) and converts(
            argument, self.binding.type(pattern)
        )

    def _pass_array(self, index: int, argument: Type) -> None:
        if not isinstance(argument, Array):
            self._fail(_WRONG_KIND, mismatches.wrong_kind, self.binding, index)
            return
        if not self._request.groupshared[index]:
            self._fail(_WRONG_PART, mismatches.not_groupshared, self.operation, index, argument)
        self._unify("T", index, "element type", argument.element)
        self._unify("Size", index, "element", argument.length)

    def _unify(self, name: str, index: int, noun: str, value: Type | int) -> None:
        names = self.binding.names
        if name not in names and name not in BUILT_IN:
            names[name] = value
            self._origins[name] = index, noun, value
        elif self.binding.evaluate(name) != value:
            origin = Part(*self._origins[name]) if name in self._origins else None
            self._fail(_WRONG_PART, mismatches.conflict, self.binding, name, Part(index, noun, value), origin)

    def _refuse_conversion(self, index: int, argument: Type, wanted: Type) -> None:
        operation = self.operation
        if isinstance(wanted, Resource) and isinstance(argument, Resource):
            self._fail(_WRONG_PART, mismatches.wrong_resource, operation, index, argument, wanted)
        elif isinstance(wanted, Resource) and isinstance(argument, Array) and operation.owner == "thread":
            self._fail(_WRONG_PART, mismatches.array_at_thread_scope, operation, index, wanted, comes_first=True)
        elif wanted is types.LAYOUT_ENUM:
            self._fail(_WRONG_PART, mismatches.not_a_layout, index, argument)
        else:
            self._fail(_WRONG_KIND, mismatches.wrong_kind, self.binding, index)

    def _supply_defaults(self) -> None:
        operation, names = self.operation, self.binding.names
        missing = []
        for index, parameter in enumerate(operation.template_parameters):
            if parameter.name in names:
                continue
            if parameter.default is not None:
                names[parameter.name] = self.binding.evaluate(parameter.default)
            elif index >= len(self._request.template_arguments) and self.binding.blame(parameter.name)[0] is None:
                missing.append(parameter)
        if missing:
            self._fail(_UNDEDUCED, mismatches.undeduced, operation, missing)

    def _test_constraints(self) -> None:
        for constraint in self.operation.constraints:
            if constraint.holds(self.binding):
                continue
            if constraint.still_lowers():
                self.flaw = self.flaw or constraint.explain(self.binding)
            else:
                distance = _OTHER_OVERLOAD if isinstance(constraint, Converts) else _CONSTRAINT
                self._fail(distance, constraint.explain, self.binding)
                return
