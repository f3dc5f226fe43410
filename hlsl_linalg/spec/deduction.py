"""Holds one call against one overload, as C++ does, but goes on after a mismatch to measure how near the miss is."""

from typing import Final, NamedTuple

from hlsl_linalg.source.wording import counted, either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.arguments import concrete, converts, example_of, template_value
from hlsl_linalg.spec.binding import BUILT_IN, Binding, take_apart
from hlsl_linalg.spec.components import Scalars
from hlsl_linalg.spec.constraints.elements import Converts
from hlsl_linalg.spec.model import Operation, Parameter
from hlsl_linalg.spec.resolution import Miss, Request
from hlsl_linalg.spec.terms import Apply, names_in
from hlsl_linalg.spec.types import COMPONENT_NAMES, SCOPES, USES, Array, Resource, Scalar, Type, Vector
from hlsl_linalg.spec.wording import a_matrix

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


class Problem(NamedTuple):
    distance: int
    miss: Miss


def call_form(operation: Operation) -> str:
    """How a call is written, such as `Load<Layout>(Res, StartOffset, Stride)`."""
    deduced = operation.deduced_names()
    needed = [p.name for p in operation.template_parameters if p.default is None and p.name not in deduced]
    arguments = ", ".join(p.name if p.default is None else f"{p.name} = {p.default}" for p in operation.parameters)
    templates = f"<{', '.join(needed)}>" if needed else ""
    return f"{operation.name}{templates}({arguments})"


def _has(part: str, value: Type | int) -> str:
    if isinstance(value, Type):
        return f"elements of `{value}`"
    if part == "component":
        return f"the component {COMPONENT_NAMES[value]}"
    return f"{SCOPES[value]} scope" if part == "scope" else counted(value, part)


class Attempt:
    """The overload fits if there are no `problems`. A `flaw` leaves it fitting."""

    def __init__(self, scalars: Scalars, operation: Operation, request: Request) -> None:
        self.operation = operation
        self.binding = Binding(scalars, operation, request)
        self.problems: list[Problem] = []
        self.flaw: Miss | None = None
        self._request = request
        self._origins: dict[str, tuple[str, str]] = {}
        """For each deduced name, what it was deduced from: a noun and a part."""

        self._bind_template_arguments()
        self._open = {p.name for p in operation.template_parameters if p.name not in self.binding.names}
        self._count_arguments()
        for index, (parameter, argument) in enumerate(zip(operation.parameters, request.arguments, strict=False)):
            self._pass(index, parameter, argument)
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
                message = (
                    f"this `{name}` takes {counted(index, 'template argument') if index else 'no template arguments'}"
                )
                help = f"the form is `{call_form(self.operation)}`"
                self._fail(_WRONG_TEMPLATE, Miss("template-arguments", message, help, None, index))
                return
            if isinstance(value, Miss):
                self._fail(_WRONG_TEMPLATE, value)
            elif value is not None:
                self.binding.names[parameter.name] = value

    def _count_arguments(self) -> None:
        parameters, given = self.operation.parameters, len(self._request.arguments)
        least = sum(parameter.default is None for parameter in parameters)
        if not least <= given <= len(parameters):
            takes = f"{least} or " * (least < len(parameters)) + counted(len(parameters), "argument")
            at = " at Thread scope" * (self.operation.owner == "thread")
            message = f"`{self.operation.name}`{at} takes {takes}, not {given}"
            surplus = len(parameters) if given > least else None
            miss = Miss("argument-count", message, f"the form is `{call_form(self.operation)}`", surplus)
            self.problems.insert(0, Problem(_WRONG_COUNT, miss))

    def _pass(self, index: int, parameter: Parameter, argument: Type) -> None:
        pattern = parameter.type
        if not isinstance(pattern, Apply):
            if isinstance(pattern, str) and pattern in self._open:
                self.binding.names[pattern] = concrete(argument)
            elif not converts(argument, wanted := self.binding.type(pattern)):
                self._refuse_conversion(index, parameter, argument, wanted)
        elif pattern.template == "groupshared":
            self._pass_array(index, parameter, argument)
        elif not self._converts_to_written_vector(pattern, argument):
            template, parts = take_apart(argument)
            if template != pattern.template:
                self._refuse_kind(index, parameter, argument, _KINDS[pattern.template])
                return
            if isinstance(argument, Vector) and argument.element.literal:
                message = f"{parameter.noun} is made of unsuffixed literals, so its element type cannot be deduced"
                help = f"cast it, as in `(vector<{argument.element}, {argument.length}>)0`"
                self._fail(_WRONG_PART, Miss("argument-type", message, help, index))
            for part, term, actual in zip(_PARTS[template], pattern.arguments, parts, strict=True):
                self._unify(index, parameter.noun, part, str(term), actual)

    def _converts_to_written_vector(self, pattern: Apply, argument: Type) -> bool:
        """Conversions apply only to a parameter that leaves nothing to deduce."""
        if pattern.template != "vector" or not self._open.isdisjoint(names_in(pattern)):
            return False
        return isinstance(self.binding.evaluate(pattern.arguments[0]), Scalar) and converts(
            argument, self.binding.type(pattern)
        )

    def _pass_array(self, index: int, parameter: Parameter, argument: Type) -> None:
        if not isinstance(argument, Array):
            self._refuse_kind(index, parameter, argument, _KINDS["groupshared"])
            return
        if not self._request.groupshared[index]:
            message = f"`{self.operation.name}` needs a whole groupshared array, and this `{argument}` is not one"
            help = "declare the array `groupshared`, and any parameter that passes it on too"
            self._fail(_WRONG_PART, Miss("not-groupshared", message, help, index))
        self._unify(index, parameter.noun, "element type", "T", argument.element)
        self._unify(index, parameter.noun, "element", "Size", argument.length)

    def _unify(self, index: int, noun: str, part: str, name: str, actual: Type | int) -> None:
        names = self.binding.names
        if name not in names and name not in BUILT_IN:
            names[name] = actual
            self._origins[name] = (noun, part)
        elif (wanted := self.binding.evaluate(name)) != actual:
            self._fail(_WRONG_PART, self._conflict(index, noun, part, name, actual, wanted))

    def _conflict(self, index: int, noun: str, part: str, name: str, actual: Type | int, wanted: Type | int) -> Miss:
        called = self.operation.name
        if part == "use":
            assert isinstance(actual, int) and isinstance(wanted, int)
            needed = "an A or B matrix" if called == "Accumulate" else a_matrix(USES[wanted])
            message = f"{noun} of `{called}` must be {needed}, but is {a_matrix(USES[actual])}"
            cast = ", or `Cast` it to that use" * (name != "MatrixUse::A" or noun != "the matrix")
            return Miss("matrix-use", message, f"declare it with `MatrixUse::{USES[wanted]}`{cast}", index)
        if name in self._origins:
            other, other_part = self._origins[name]
            reason = f"{other} has {_has(other_part, wanted)}"
        elif self._request.owner is not None and name in _OWNER_PARTS:
            reason = f"the accumulator has {_has(_OWNER_PARTS[name], wanted)}"
        elif name in BUILT_IN:
            reason = self._scope_reason(wanted)
        else:
            reason = f"the template arguments ask for {_has(part, wanted)}"
        rule, help = {
            "scope": ("matrix-scope", "a matrix cannot change its scope: declare it with the other one"),
            "component": ("component-mismatch", "name the result's component, as in `Multiply<ComponentType::F32>`"),
            "element type": ("component-mismatch", f"convert it to {_has(part, wanted)}"),
        }.get(part, ("shape-mismatch", f"give it {_has(part, wanted)}"))
        if reason.startswith("the template arguments"):
            help = "leave out the template arguments that can be deduced"
        return Miss(rule, f"{noun} has {_has(part, actual)}, but {reason}", help, index)

    def _scope_reason(self, wanted: Type | int) -> str:
        if wanted == types.SCOPE_THREAD:
            return "only Thread matrices multiply vectors"
        scopes = {argument.scope for argument in self._request.arguments if isinstance(argument, types.Matrix)}
        if wanted in scopes:
            return f"the other factor has {_has('scope', wanted)}"
        return "only Wave and ThreadGroup matrices multiply each other"

    def _refuse_kind(self, index: int, parameter: Parameter, argument: Type, wanted: str) -> None:
        noun = (
            parameter.noun
            if parameter.role in ("offset", "stride", "index", "value", "align")
            else f"argument {index + 1}"
        )
        message = f"{noun} of `{self.operation.name}` must be {wanted}, not `{argument}`"
        self._fail(_WRONG_KIND, Miss("argument-type", message, f"the form is `{call_form(self.operation)}`", index))

    def _refuse_conversion(self, index: int, parameter: Parameter, argument: Type, wanted: Type) -> None:
        name = self.operation.name
        if isinstance(wanted, Resource) and isinstance(argument, Resource):
            if argument is types.BYTE_ADDRESS_BUFFER:
                message = f"`{name}` writes to the buffer, but a `ByteAddressBuffer` is read-only"
            elif self.operation.owner == "thread" and wanted is types.BYTE_ADDRESS_BUFFER:
                message = f"a Thread matrix loads only from a `ByteAddressBuffer`, not from `{argument}`"
            else:
                message = f"`{name}` works on byte-address buffers, not on `{argument}`"
            self._fail(_WRONG_PART, Miss("resource-kind", message, f"bind the memory as `{wanted}`", index))
        elif isinstance(wanted, Resource) and isinstance(argument, Array) and self.operation.owner == "thread":
            message = f"a Thread matrix's `{name}` cannot use an array, only `{wanted}`"
            miss = Miss("matrix-scope", message, "only Wave and ThreadGroup matrices work on groupshared memory", index)
            self.problems.insert(0, Problem(_WRONG_PART, miss))
        elif wanted is types.LAYOUT_ENUM:
            message = f"the layout must be a `MatrixLayout` value, and `{argument}` does not convert to one"
            help = "write one such as `MatrixLayout::RowMajor`, or cast to `MatrixLayoutEnum`"
            self._fail(_WRONG_PART, Miss("argument-type", message, help, index))
        else:
            kinds = ["a byte-address buffer", *["a groupshared array"] * (self.operation.owner == "wide")]
            self._refuse_kind(
                index, parameter, argument, either(kinds) if isinstance(wanted, Resource) else f"`{wanted}`"
            )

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
            needed = either((_UNDEDUCIBLE.get(p.name, "the result's component") for p in missing), "and")
            upto = operation.template_parameters[: operation.template_parameters.index(missing[-1]) + 1]
            help = f"as in `{operation.name}<{', '.join(example_of(parameter.kind) for parameter in upto)}>(...)`"
            message = (
                f"`{operation.name}` needs {needed} as {'template arguments' if missing[1:] else 'a template argument'}"
            )
            self._fail(_UNDEDUCED, Miss("template-arguments", message, help))

    def _test_constraints(self) -> None:
        for constraint in self.operation.constraints:
            if not constraint.is_checked or constraint.holds(self.binding):
                continue
            if constraint.still_lowers():
                self.flaw = self.flaw or constraint.explain(self.binding)
            else:
                distance = _OTHER_OVERLOAD if isinstance(constraint, Converts) else _CONSTRAINT
                self._fail(distance, constraint.explain(self.binding))
                return
