"""Holds one call against one overload, as C++ does, but goes on after a mismatch to measure how near the miss is."""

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
    """The overload fits if there are no `problems`; the first is the one to tell. A `flaw` leaves it fitting."""

    def __init__(self, scalars: Scalars, operation: Operation, request: Request) -> None:
        self.operation = operation
        self.binding = Binding(scalars, operation, request)
        self.problems: list[Problem] = []
        self.flaw: Miss | None = None
        self._request = request
        self._origins: dict[str, Part] = {}
        """What each deduced name was deduced from."""

        self._bind_template_arguments()
        self._open = {p.name for p in operation.template_parameters if p.name not in self.binding.names}
        self._count_arguments()
        for index, (parameter, argument) in enumerate(zip(operation.parameters, request.arguments, strict=False)):
            self._pass(index, parameter.type, argument)
        self._supply_defaults()
        if not self.problems:
            self._test_constraints()

    @property
    def distance(self) -> int:
        return sum(problem.distance for problem in self.problems)

    def _fail(self, distance: int, miss: Miss) -> None:
        self.problems.append(Problem(distance, miss))

    def _bind_template_arguments(self) -> None:
        name, parameters = self.operation.name, self.operation.template_parameters
        for index, argument in enumerate(self._request.template_arguments):
            parameter = parameters[index] if index < len(parameters) else None
            value = template_value(self.binding.scalars, name, index, parameter.kind, argument) if parameter else None
            if parameter is None or (parameter.is_echo and value != self.binding.names[str(parameter.default)]):
                self._fail(_WRONG_TEMPLATE, mismatches.surplus_template_argument(self.operation, index))
                return
            if isinstance(value, Miss):
                self._fail(_WRONG_TEMPLATE, value)
            elif value is not None:
                self.binding.names[parameter.name] = value

    def _count_arguments(self) -> None:
        parameters, given = self.operation.parameters, len(self._request.arguments)
        least = sum(parameter.default is None for parameter in parameters)
        if not least <= given <= len(parameters):
            self.problems.insert(0, Problem(_WRONG_COUNT, mismatches.wrong_count(self.operation, least, given)))

    def _pass(self, index: int, pattern: Term, argument: Type) -> None:
        if not isinstance(pattern, Apply):
            if isinstance(pattern, str) and pattern in self._open:
                self.binding.names[pattern] = concrete(argument)
            elif not converts(argument, wanted := self.binding.type(pattern)):
                self._refuse_conversion(index, argument, wanted)
        elif pattern.template == "groupshared":
            self._pass_array(index, argument)
        elif not self._converts_to_written_vector(pattern, argument):
            template, values = take_apart(argument)
            if template != pattern.template:
                self._fail(_WRONG_KIND, mismatches.wrong_kind(self.binding, index))
                return
            if isinstance(argument, Vector) and argument.element.literal:
                self._fail(_WRONG_PART, mismatches.literal_vector(self.operation, index, argument))
            for noun, term, value in zip(_PARTS[template], pattern.arguments, values, strict=True):
                self._unify(str(term), Part(index, noun, value))

    def _converts_to_written_vector(self, pattern: Apply, argument: Type) -> bool:
        """Conversions apply only to a parameter that leaves nothing to deduce."""
        if pattern.template != "vector" or not self._open.isdisjoint(names_in(pattern)):
            return False
        return isinstance(self.binding.evaluate(pattern.arguments[0]), Scalar) and converts(
            argument, self.binding.type(pattern)
        )

    def _pass_array(self, index: int, argument: Type) -> None:
        if not isinstance(argument, Array):
            self._fail(_WRONG_KIND, mismatches.wrong_kind(self.binding, index))
            return
        if not self._request.groupshared[index]:
            self._fail(_WRONG_PART, mismatches.not_groupshared(self.operation, index, argument))
        self._unify("T", Part(index, "element type", argument.element))
        self._unify("Size", Part(index, "element", argument.length))

    def _unify(self, name: str, part: Part) -> None:
        names = self.binding.names
        if name not in names and name not in BUILT_IN:
            names[name] = part.value
            self._origins[name] = part
        elif self.binding.evaluate(name) != part.value:
            self._fail(_WRONG_PART, mismatches.conflict(self.binding, name, part, self._origins.get(name)))

    def _refuse_conversion(self, index: int, argument: Type, wanted: Type) -> None:
        operation = self.operation
        if isinstance(wanted, Resource) and isinstance(argument, Resource):
            self._fail(_WRONG_PART, mismatches.wrong_resource(operation, index, argument, wanted))
        elif isinstance(wanted, Resource) and isinstance(argument, Array) and operation.owner == "thread":
            self.problems.insert(0, Problem(_WRONG_PART, mismatches.array_at_thread_scope(operation, index, wanted)))
        elif wanted is types.LAYOUT_ENUM:
            self._fail(_WRONG_PART, mismatches.not_a_layout(index, argument))
        else:
            self._fail(_WRONG_KIND, mismatches.wrong_kind(self.binding, index))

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
            self._fail(_UNDEDUCED, mismatches.undeduced(operation, missing))

    def _test_constraints(self) -> None:
        for constraint in self.operation.constraints:
            if constraint.holds(self.binding):
                continue
            if constraint.still_lowers():
                self.flaw = self.flaw or constraint.explain(self.binding)
            else:
                distance = _OTHER_OVERLOAD if isinstance(constraint, Converts) else _CONSTRAINT
                self._fail(distance, constraint.explain(self.binding))
                return
