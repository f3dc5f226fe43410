"""Chooses among the user's functions, and explains the nearest miss when none fits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Site
from hlsl_linalg.sema.declarations import functions
from hlsl_linalg.sema.expressions import conversions, primary
from hlsl_linalg.sema.expressions.numeric import concrete
from hlsl_linalg.sema.lookup.builtins import AUTO
from hlsl_linalg.sema.lookup.scopes import Argument, Struct, Symbol, spell
from hlsl_linalg.sema.templates import instances, packs
from hlsl_linalg.sema.templates.deduction import Dependent, as_base, deduce, first_unknown, same_argument
from hlsl_linalg.source.structs import struct
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec.types import LITERAL_INT, Array, Scalar, Value, Vector
from hlsl_linalg.syntax import nodes

if TYPE_CHECKING:
    from hlsl_linalg.sema.declarations.functions import Signature


@struct
class Rejection:
    """Why one candidate does not fit. One that got further is the better guess at what was meant."""

    symbol: Symbol
    progress: int
    reason: str
    help: str = ""
    argument: tree.Expression | None = None
    cause: ErrorType | None = None
    is_certain: bool = True


def choose(site: Site, symbols: list[Symbol]) -> tuple[Signature, int] | list[Rejection]:
    """The best candidate with its cost, or why each is rejected."""
    best: tuple[Signature, int] | None = None
    rival: Signature | None = None
    rejections = []
    for symbol in symbols:
        if packs.is_variadic(symbol.node):
            types = [argument.type for argument in site.arguments]
            expanded = packs.expand(site.context.compilation, symbol, site.template_arguments or (), types)
            if expanded is None:
                return [Rejection(symbol, 0, "", cause=ErrorType())]
            symbol = expanded
        outcome = _try(site, symbol)
        if isinstance(outcome, Rejection):
            rejections.append(outcome)
        elif best is None or _rank(outcome) < _rank(best):
            best, rival = outcome, None
        elif _rank(outcome) == _rank(best) and outcome[0] is not best[0] and _are_distinct(outcome[0], best[0]):
            rival = outcome[0]
    if best is None:
        return rejections
    if rival is not None:
        unknown = first_unknown([argument.type for argument in site.arguments])
        if unknown is not None or rival.parameters == best[0].parameters:
            reason = "another overload fits just as well"
            # To us a `ConstantBuffer<S>` is an `S`, and a patch is an array, but the compiler tells them apart.
            may_differ = any(isinstance(type, (Struct, Array)) and not type.is_linalg for type in rival.parameters)
            is_certain = _has_linalg_argument(site) and not may_differ
            return [Rejection(rival.symbol, 0, reason, cause=unknown, is_certain=is_certain)]
    return best


def _rank(outcome: tuple[Signature, int]) -> tuple[int, bool, bool, int]:
    """The lower the better. Of two that fit equally, the one that leaves less to a pack wins."""
    signature, cost = outcome
    variadic = signature.symbol.variadic
    written = variadic.node if variadic else None
    fixed = len(written.parameters) if isinstance(written, nodes.Function) else 0
    # DXC finds a plain function and a template ambiguous, unless the template has to deduce an array.
    deduces_array = bool(signature.node.templates) and any(isinstance(type, Array) for type in signature.parameters)
    return cost, deduces_array, variadic is not None, -fixed


def _are_distinct(left: Signature, right: Signature) -> bool:
    """False for a prototype and its definition."""
    return left.parameters != right.parameters or (left.node.body is not None and right.node.body is not None)


def _has_linalg_argument(site: Site) -> bool:
    return any(each.type.is_linalg or isinstance(each, tree.LinalgCall) for each in site.arguments)


def _takes_defaults(parameters: tuple[nodes.Variable, ...], given: int) -> bool:
    return given < len(parameters) and all([each.initializer for each in parameters[given:]])


def _try(site: Site, symbol: Symbol) -> tuple[Signature, int] | Rejection:
    compilation, arguments = site.context.compilation, site.arguments
    assert isinstance(symbol.node, nodes.Function)
    parameters = symbol.node.parameters
    if len(arguments) != len(parameters) and not _takes_defaults(parameters, len(arguments)):
        reason = f"it takes {counted(len(parameters), 'argument')}, not {len(arguments)}"
        return Rejection(symbol, 0, reason)
    if symbol.node.templates:
        signature = _deduce(site, symbol)
        if isinstance(signature, Rejection):
            return signature
    elif site.template_arguments is not None:
        return Rejection(symbol, 0, "it is not a template")
    else:
        signature = functions.plain_signature(compilation, symbol)
    total = 0
    for index, argument in enumerate(arguments):
        source, target = argument.type, signature.parameters[index]
        modifiers = parameters[index].modifiers
        if source is target and not modifiers:
            continue
        if "groupshared" in modifiers and not tree.is_groupshared(argument) and not isinstance(source, ErrorType):
            return Rejection(symbol, 3 + index, "this argument is not in groupshared memory", "", argument)
        if "out" in modifiers or "inout" in modifiers:
            # What cannot be assigned prefers an overload that only reads it.
            variable = tree.root_variable(argument)
            total += variable is None or variable.is_const
        if source is target:
            continue
        is_output = "out" in modifiers and "in" not in modifiers
        cost = conversions.argument_cost(site.context, *((target, source) if is_output else (source, target)))
        if cost is None:
            reason, help = conversions.explain_mismatch(source, target)
            return Rejection(symbol, 3 + index, reason, help, argument)
        total += cost
    return signature, total


def _deduce(site: Site, symbol: Symbol) -> Signature | Rejection:
    known = functions.signatures_of(site.context.compilation, symbol)
    explicit = site.template_arguments or ()
    deduced: list[Argument | None] = [None] * len(known.template_parameters)
    misfit: Rejection | None = None
    for pattern, argument, parameter in zip(known.patterns, site.arguments, known.node.parameters, strict=False):
        if not isinstance(pattern, Dependent):
            continue
        # An argument whose parameter is spelled out in full may convert instead.
        attempt = [*[None] * len(explicit), *deduced[len(explicit) :]][: len(deduced)]
        if deduce(pattern, as_base(concrete(argument.type), pattern), attempt):
            deduced = attempt
        elif isinstance(argument.type, ErrorType):
            return Rejection(symbol, 1, "", cause=argument.type)
        elif (conflict := _conflict(known.template_parameters, pattern, argument, deduced)) is not None:
            return Rejection(symbol, 1, conflict, "", argument)
        else:
            misfit = _misfit(symbol, argument, parameter)
            if not explicit:
                return misfit
    given = (*explicit, *deduced[len(explicit) :])
    outcome = first_unknown(given) or functions.substitute(site.context, symbol, given, site.name)
    if isinstance(outcome, ErrorType):
        return Rejection(symbol, 2, "", cause=outcome)
    if isinstance(outcome, str):
        return misfit if misfit is not None and misfit.is_certain else Rejection(symbol, 2, outcome)
    for index in range(len(explicit), len(deduced)):
        name, found, bound = known.template_parameters[index].name, deduced[index], outcome.arguments[index]
        if isinstance(found, Value) and isinstance(bound, Value) and found.type not in (bound.type, LITERAL_INT):
            reason = f"`{name}` is declared `{bound.type.name}`, and cannot be deduced from `{found.type.name}`"
            help = f"declare it `{found.type.name} {name}`"
            return Rejection(symbol, 2, reason, help)
    return outcome


def _misfit(symbol: Symbol, argument: tree.Expression, parameter: nodes.Variable) -> Rejection:
    type = argument.type
    reason = f"`{type.name}` does not fit its parameter" + (f" `{parameter.name.text}`" if parameter.name.text else "")
    is_number = isinstance(type, (Scalar, Vector)) and concrete(type) is type
    help = "cast it: nothing converts while template arguments are deduced" if is_number else ""
    return Rejection(symbol, 1, reason, help, argument, None, is_number or type.is_linalg)


def _conflict(
    parameters: instances.Parameters, pattern: Dependent, argument: tree.Expression, earlier: list[Argument | None]
) -> str | None:
    """What an argument deduces differently from those before it."""
    alone: list[Argument | None] = [None] * len(earlier)
    if deduce(pattern, as_base(concrete(argument.type), pattern), alone):
        for parameter, before, now in zip(parameters, earlier, alone, strict=True):
            if not (before is None or now is None or isinstance(before, ErrorType) or same_argument(before, now)):
                return f"this argument makes `{parameter.name}` `{spell(now)}`, an earlier one `{spell(before)}`"
    return None


def reject(site: Site, rejections: list[Rejection], is_relevant: bool) -> tree.Expression:
    """No candidate fits. That is ours to report only if linalg code is at stake."""
    context, nearest = site.context, max(rejections, key=lambda rejection: rejection.progress)
    is_relevant = is_relevant or _has_linalg_argument(site)
    failure = nearest.cause
    if failure is None and is_relevant and nearest.is_certain:
        start, end = context.base + site.name.start, context.base + site.name.end
        if nearest.argument is not None:
            start, end = nearest.argument.start, nearest.argument.end
        note = context.compilation.note(f"`{site.word}` is declared here", nearest.symbol.start, nearest.symbol.end)
        message = f"`{site.word}` cannot be called so: {nearest.reason}"
        failure = context.fail_at("no-matching-function", message, start, end, nearest.help, (note,))
    elif failure is None:
        failure = context.doubt(f"no `{site.word}` fits this call, as {nearest.reason}", site.name)
        failure.is_certain = context.is_speculative
    if is_relevant:
        context.escalate(failure, context.base + site.name.start, context.base + site.name.end)
    return context.opaque(site.node, failure, site.arguments)


def build_call(site: Site, signature: Signature, receiver: tree.Expression | None) -> tree.Expression:
    context = site.context
    start, end = context.base + site.node.start, context.base + site.node.end
    if context.is_speculative and signature.result is not AUTO:
        return tree.Opaque(start, end, signature.result)
    function = signature.function
    if function is None:
        owner = signature.symbol.scope.struct
        name = f"{owner.name}::{site.word}" if owner else site.word
        function = functions.function_for(signature, context.step(name, signature.arguments, site.name))
    if function.result is AUTO:
        message = f"`{site.word}` is called before its `auto` result is known"
        return context.opaque(site.node, context.mistake("no-matching-function", message, site.name), site.arguments)
    if context.compilation.records_references:
        definition = Symbol(function.start, function.end, context.scope, None, 0, None)
        context.refer(site.name, "function", site.word, function.result, None, definition)
    arguments = list(site.arguments)
    for written in signature.node.parameters[len(arguments) :]:
        assert written.initializer is not None
        arguments.append(primary.type_expression(signature.context, written.initializer))
    for index, parameter in enumerate(function.parameters):
        if parameter.storage == "in":
            arguments[index] = conversions.convert(context, arguments[index], parameter.type)
        elif parameter.storage != "groupshared":
            conversions.check_assignable(context, arguments[index])
    this = None
    if function.this is not None:
        this = receiver or primary.this_value(context, site.name)
        if this is None:
            message = f"`{site.word}` is not static, but is called without an object"
            failure = context.mistake("no-matching-function", message, site.name)
            if function.uses_linalg:
                context.escalate(failure)
            return tree.Opaque(start, end, failure, site.arguments)
    return tree.Call(start, end, function.result, function, this, tuple(arguments))
