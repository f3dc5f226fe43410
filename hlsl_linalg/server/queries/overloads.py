"""Which overloads of the model a call can still become, given the part of it that has been typed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hlsl_linalg.ir.tree import Opaque
from hlsl_linalg.sema.expressions.conversions import matrix_part
from hlsl_linalg.server.queries.cursor import Bracket, Name
from hlsl_linalg.server.queries.probes import Answers, owner_of, type_of
from hlsl_linalg.spec.calls.binding import Binding
from hlsl_linalg.spec.calls.deduction import Attempt
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.model import Operation, TemplateParameter
from hlsl_linalg.spec.resolution import Request
from hlsl_linalg.spec.types import SCOPE_THREAD, Matrix, Type


class Overload(NamedTuple):
    operation: Operation
    binding: Binding
    """What is known so far of the names in its signature."""
    fits: bool
    """Whether it takes the arguments so far."""


def in_api_namespace(name: Name) -> bool:
    return name.access == "::" and name.owner.split("::")[-1].strip() == "linalg"


def is_free(name: Name) -> bool:
    return not name.access or in_api_namespace(name)


def matrix_in(type: Type | None) -> Matrix | None:
    """The Matrix that a type is, or derives from."""
    part = type and matrix_part(Opaque(0, 0, type)).type
    return part if isinstance(part, Matrix) else None


def questions_for(call: Bracket) -> list[str]:
    return [
        "" if is_free(call.callee) else owner_of(call.callee),
        *map(type_of, call.earlier if call.mark == "(" else ()),
    ]


def overloads_of(call: Bracket, answers: Answers) -> list[Overload]:
    """`answers` are those to `questions_for`."""
    owner, *given = answers.types
    matrix = matrix_in(owner)
    if matrix is None and not is_free(call.callee):
        return []
    arguments = given[: given.index(None)] if None in given else given
    return [
        overload._replace(fits=overload.fits and (not given or len(given) < len(overload.operation.parameters)))
        for overload in legal_overloads(
            answers.dialect, matrix, [matrix_in(each) or each for each in arguments if each]
        )
        if overload.operation.name == call.callee.word
    ]


def legal_overloads(dialect: Dialect, owner: Matrix | None, arguments: Sequence[Type] = ()) -> Iterator[Overload]:
    """The free functions, or the members that a matrix may call by its use, scope and component."""
    kind = owner and ("thread" if owner.scope == SCOPE_THREAD else "wide")
    for operation in dialect.revision.operations:
        if operation.owner == kind:
            request = Request(operation.name, owner, True, (), tuple(arguments), (True,) * len(arguments))
            if may_hold(Binding(dialect.scalars, operation, request)):
                attempt = Attempt(dialect.scalars, operation, request)
                is_refused = any(problem.miss.argument is not None for problem in attempt.problems)
                yield Overload(operation, attempt.binding, not is_refused and may_hold(attempt.binding))


def may_hold(binding: Binding) -> bool:
    """False if a constraint fails on what is bound so far."""
    for constraint in binding.operation.constraints:
        try:
            if not constraint.holds(binding):
                return False
        except KeyError:
            # It depends on something that is yet to be typed.
            continue
    return True


def written_template_parameters(operation: Operation) -> list[TemplateParameter]:
    """Those that a caller writes: the first few, up to one that is deduced."""
    deduced = operation.deduced_names()
    written = []
    for parameter in operation.template_parameters:
        if parameter.is_echo or parameter.name in deduced:
            break
        written.append(parameter)
    return written
