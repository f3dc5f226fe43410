"""Holds a call of the API against the model, and reports a miss at the text that is to blame."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Site
from hlsl_linalg.sema.expressions import conversions
from hlsl_linalg.sema.expressions.numeric import type_of
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup.scopes import Argument
from hlsl_linalg.sema.templates.deduction import first_unknown
from hlsl_linalg.source.diagnostics import Edit, Fix
from hlsl_linalg.spec.calls.sharing import SharedResults
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.resolution import Match, Miss, Piece, Request, Rewrite
from hlsl_linalg.spec.types import COMPONENT_ENUM, UINT, Array, InterpretedVector, Matrix, Type, Value
from hlsl_linalg.syntax import nodes


def call(site: Site, owner: Matrix, receiver: tree.Expression | None) -> tree.Expression:
    return build_call(site, resolve(site, owner, receiver), receiver)


def resolve(site: Site, owner: Matrix | None, receiver: tree.Expression | None) -> Match | Miss | ErrorType:
    types = tuple(map(type_of, site.arguments))
    shared = _groupshared_arrays(site.arguments) if Array in map(type, types) else ()
    dialect = site.context.compilation.dialect
    return _OUTCOMES[dialect, site.word, owner, receiver is not None, site.template_arguments or (), types, shared]


def _groupshared_arrays(arguments: tuple[tree.Expression, ...]) -> tuple[bool, ...]:
    return tuple([type(each.type) is Array and tree.is_groupshared(each) for each in arguments])


def interpretation_flaw(dialect: Dialect, type: InterpretedVector) -> Miss | None:
    """One that is filled by hand must obey the rule of the function that otherwise makes it."""
    component = Value(COMPONENT_ENUM, type.component)
    outcome = _OUTCOMES[dialect, "MakeInterpretedVector", None, False, (component,), (type.data,), ()]
    assert not isinstance(outcome, ErrorType)
    return outcome if isinstance(outcome, Miss) else outcome.flaw


def _outcome(
    dialect: Dialect,
    name: str,
    owner: Matrix | None,
    has_object: bool,
    written: tuple[Argument, ...],
    given: tuple[Type, ...],
    groupshared: tuple[bool, ...],
) -> Match | Miss | ErrorType:
    """`groupshared` may be empty where no argument is an array."""
    types = tuple(map(api.as_api_base, given))
    unknown = first_unknown(written + types)
    if unknown is not None and (unknown.is_certain or unknown in written):
        return unknown
    request = Request(
        name,
        owner,
        has_object,
        api.model_arguments(written),
        # Whatever an offset or a stride is, it ends up a `uint`; so the rest of the call can still be checked.
        types if unknown is None else tuple([UINT if isinstance(each, ErrorType) else each for each in types]),
        groupshared or (False,) * len(given),
    )
    outcome = dialect.resolve(request)
    if unknown is None:
        return outcome
    for index, each in enumerate(types):
        if isinstance(each, ErrorType) and (
            isinstance(outcome, Miss) or outcome.roles[index] not in ("offset", "stride", "index")
        ):
            return each
    return outcome


_OUTCOMES: Final = SharedResults(_outcome)


def _is_element(expression: tree.Expression) -> bool:
    return _is_element(expression.base) if isinstance(expression, tree.Member) else isinstance(expression, tree.Index)


def build_call(site: Site, outcome: Match | Miss | ErrorType, receiver: tree.Expression | None) -> tree.Expression:
    if not isinstance(outcome, Match):
        return _refuse(site, outcome, receiver)
    context, name, node = site.context, site.name, site.node
    if outcome.access is not None and outcome.access.groupshared:
        position = outcome.roles.index("memory")
        if _is_element(site.arguments[position]):
            message = "a groupshared array that lies within another array cannot hold a Matrix"
            help = "declare one flat array, and pass the row as `start`"
            return _refuse(site, Miss("matrix-storage", message, help, position), receiver)
    if outcome.flaw is not None:
        _report(site, outcome.flaw)
    base, arguments = context.base, conversions.coerce_each(site.arguments, outcome.parameters)
    call = tree.LinalgCall(
        base + node.start,
        base + node.end,
        outcome.result,
        outcome,
        receiver,
        arguments,
        base + name.start,
        base + name.end,
        _template_extents(site) if site.template_arguments else (),
    )
    if not context.is_speculative:
        context.compilation.program.linalg_calls.append(call)
    return call


def _refuse(site: Site, reason: Miss | ErrorType, receiver: tree.Expression | None) -> tree.Expression:
    context, failure = site.context, reason if isinstance(reason, ErrorType) else _report(site, reason)
    context.escalate(failure, context.base + site.name.start, context.base + site.name.end)
    return context.opaque(site.node, failure, site.arguments if receiver is None else (receiver, *site.arguments))


def _template_extents(site: Site) -> tuple[tuple[int, int], ...]:
    base = site.context.base
    return tuple([(base + each.start, base + each.end) for each in _written_arguments(site)])


def _written_arguments(site: Site) -> tuple[nodes.Expression, ...]:
    return (site.name.arguments or ()) if isinstance(site.name, nodes.NamePart) else ()


def _report(site: Site, miss: Miss) -> ErrorType:
    context, written = site.context, _written_arguments(site)
    fix = _fix(site, miss.rewrite) if miss.rewrite and context.scope.trail is None else None
    blamed = site.name
    if miss.template_argument is not None and miss.template_argument < len(written):
        blamed = written[miss.template_argument]
    start, end = context.base + blamed.start, context.base + blamed.end
    if blamed is not site.name or miss.argument is None or miss.argument >= len(site.arguments):
        return context.fail_at(miss.rule, miss.message, start, end, miss.help, (), fix)
    argument, call = site.arguments[miss.argument], context.compilation.note("in this call", start, end)
    is_apart = (
        call.span is not None
        and call.span.line != context.compilation.unit.locate(argument.start, argument.end)[0].line
    )
    return context.blame(argument, miss.rule, miss.message, miss.help, (call,) if is_apart else (), fix)


def _fix(site: Site, rewrite: Rewrite) -> Fix | None:
    """Respell everything after the function's name, keeping the user's text for each argument."""
    context = site.context
    assert isinstance(site.node, nodes.Call)
    whole = context.compilation.unit.editable(context.base + site.name.start, context.base + site.node.end)
    # A comment or a directive between the arguments would be lost.
    if whole is None or not whole.text.startswith(site.word) or any(mark in whole.text for mark in ("//", "/*", "#")):
        return None
    template_arguments = _spell(site, rewrite.template_arguments, True)
    arguments = _spell(site, rewrite.arguments, False)
    if template_arguments is None or arguments is None:
        return None
    head = f"<{template_arguments}>" if template_arguments else ""
    return Fix(rewrite.title, (Edit(whole, f"{site.word}{head}({arguments})"),))


def _spell(site: Site, pieces: tuple[Piece, ...], as_template_arguments: bool) -> str | None:
    assert isinstance(site.node, nodes.Call)
    texts = []
    for kind, index in pieces:
        node = site.node.arguments[index] if kind == "argument" else _written_arguments(site)[index]
        span = site.context.compilation.unit.editable(site.context.base + node.start, site.context.base + node.end)
        moves = as_template_arguments and kind == "argument"
        if span is None or (moves and not isinstance(site.arguments[index], tree.Constant)):
            return None
        texts.append(f"({span.text})" if moves and ">" in span.text else span.text)
    return ", ".join(texts)
