"""Template arguments, and the instances of struct, alias and variable templates."""

from collections.abc import Sequence
from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.declarations import indexing, records, storage, variables
from hlsl_linalg.sema.expressions.constants import not_constant
from hlsl_linalg.sema.expressions.numeric import element_of
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup import builtins, type_names
from hlsl_linalg.sema.lookup.scopes import (
    Argument,
    Meaning,
    Scope,
    Struct,
    Symbol,
    Template,
    define,
    spell,
    spell_instance,
    unqualified,
)
from hlsl_linalg.sema.templates import packs, specialisations
from hlsl_linalg.sema.templates.deduction import (
    NOT_DEDUCED,
    Dependent,
    Pattern,
    Placeholder,
    first_unknown,
    pattern_of,
    take_apart,
)
from hlsl_linalg.spec.types import Enumeration, Type, Value
from hlsl_linalg.syntax import nodes

MAX_DEPTH: Final = 1024
MAX_INSTANCES: Final = 20_000

Parameters = tuple[nodes.TemplateParameter, ...]
Templated = nodes.Struct | nodes.Alias | nodes.Variable


def resolve_arguments(context: Context, written: tuple[nodes.Expression, ...]) -> tuple[Argument, ...]:
    arguments = []
    for node in written:
        found = type_names.type_or_value(context, node)
        if type(found) is tree.Constant and type(found.value) is int:
            found = Value(found.type, found.value)
        elif type(found) is not Value and isinstance(found, tree.Expression):
            found = not_constant(context, found, "a template argument", node)
        arguments.append(found)
    return tuple(arguments)


def apply(context: Context, meaning: Meaning, part: nodes.NamePart) -> Meaning:
    """What `meaning<arguments>` means."""
    arguments = resolve_arguments(context, part.arguments or ())
    template = meaning.template if type(meaning) is Struct else meaning
    if not isinstance(template, Template):
        return _apply_other(context, meaning, arguments, part)
    symbol = template.symbol
    if unknown := first_unknown(arguments):
        if not isinstance(unknown, Dependent):
            if template.name in context.compilation.relevance.linalg_names:
                context.escalate(unknown, context.base + part.start, context.base + part.end)
            return unknown
        if not (symbol and isinstance(symbol.node, nodes.Alias)):
            return pattern_of(template, arguments)
    if symbol is not None:
        return template.instances.get(arguments) or _instantiate(context, template, symbol, arguments, part)
    if type(template) is api.Trait and template.name in context.compilation.definitions:
        specialised = _specialised_trait(context, template, arguments, part)
        if specialised is not None:
            return specialised
    if template.name in context.compilation.api.symbols or type(template) is api.Trait:
        return api.instantiate(context, template, arguments, part)
    return builtins.INSTANCES[template, arguments] or _refuse(context, template, arguments, part)


def _apply_other(context: Context, meaning: Meaning, arguments: tuple[Argument, ...], part: nodes.NamePart) -> Type:
    """Arguments after what is no template, or not yet known to be one."""
    if isinstance(meaning, Dependent):
        return Pattern(meaning, arguments) if isinstance(meaning, Placeholder) else NOT_DEDUCED
    problem = meaning if isinstance(meaning, ErrorType) else None
    problem = problem or context.mistake("template-arguments", f"`{part.text}` is not a template", part)
    if any(_mentions_api(each) for each in (meaning, *arguments)):
        context.escalate(problem)
    return problem


def _refuse(context: Context, template: Template, arguments: tuple[Argument, ...], part: nodes.NamePart) -> ErrorType:
    """Arguments that do not suit one of HLSL's own templates."""
    arguments = tuple(map(unqualified, arguments))
    if arguments and isinstance(arguments[0], Type) and arguments[0].holds_matrix:
        return storage.refuse_storage(context, f"in a `{template.name}`", part)
    if arguments and isinstance(arguments[0], Value) and _mentions_api(arguments[0]):
        message = f"`{part.text}` is HLSL's own type, which takes a scalar type and no `{arguments[0].type.name}`"
        help = "write `Matrix`" if template is builtins.MATRIX else ""
        return context.fail("template-arguments", message, part, help)
    return context.mistake("template-arguments", f"`{spell_instance(part.text, arguments)}` is not a type", part)


def _specialised_trait(
    context: Context, trait: api.Trait, arguments: tuple[Argument, ...], part: nodes.NamePart
) -> Meaning | None:
    """The shader's own specialisation of one of the header's helpers, if it has one for these arguments."""
    compilation = context.compilation
    # Shaders share the trait, so its instances are kept apart from it.
    known = compilation.specialised_traits
    if (trait, arguments) not in known:
        home = api.namespace_at(compilation, compilation.dialect.trait_names[trait.name])
        symbol = Symbol(-1, -1, home, None, 0, trait)
        inner = enter(context, symbol, trait.name, arguments, part, context.is_speculative)
        if isinstance(inner, ErrorType):
            return inner
        node, inner = specialisations.most_specialised(inner, symbol, trait.name, arguments) or (None, inner)
        if not isinstance(node, nodes.Struct):
            return None
        inner.is_speculative = False
        known[trait, arguments] = struct = records.open_struct(inner, node, trait, arguments)
        records.complete_struct(inner, struct, node)
    return known[trait, arguments]


def _mentions_api(argument: Meaning) -> bool:
    type = argument.type if isinstance(argument, Value) else unqualified(argument)
    return isinstance(type, Type) and api.is_api_type(type)


def bind(
    inner: Context, parameters: Parameters, given: Sequence[Argument | None]
) -> tuple[Argument, ...] | ErrorType | str:
    """Define a template's parameters in the scope of `inner`, with defaults for those not given.

    Gives all the arguments, or the unknown that one of them is, or what is wrong with them.
    """
    if len(given) > len(parameters):
        return f"it takes {len(parameters)} template arguments, not {len(given)}"
    bound: list[Argument] = []
    inner.scope.binds_template = True
    for index, parameter in enumerate(parameters):
        argument = given[index] if index < len(given) else None
        if argument is None:
            if parameter.default is None:
                return f"nothing gives its template parameter `{parameter.name}`"
            (argument,) = resolve_arguments(inner, (parameter.default,))
        fitted = argument if isinstance(argument, ErrorType) else _fit(inner, parameter, argument)
        if isinstance(fitted, str) or type(fitted) is ErrorType:
            return fitted
        define(inner.scope, parameter.name, fitted, inner.base + parameter.start, inner.base + parameter.end)
        bound.append(fitted)
    return tuple(bound)


def _fit(context: Context, parameter: nodes.TemplateParameter, argument: Argument) -> Argument | str:
    if parameter.is_template:
        # A built-in template without arguments has been read as its default instance.
        return take_apart(argument)[0] or argument
    if parameter.type is None:
        return f"`{parameter.name}` must be a type, not a value" if isinstance(argument, Value) else argument
    wanted = type_names.resolve_type(context, parameter.type)
    if isinstance(wanted, ErrorType):
        return argument if isinstance(wanted, Dependent) else wanted
    element = element_of(wanted)
    if not isinstance(argument, Value) or element is None:
        return f"`{parameter.name}` must be a value of type `{wanted.name}`, not the type `{spell(argument)}`"
    is_scoped = isinstance(argument.type, Enumeration) and argument.type.scoped
    if argument.type is not wanted and (is_scoped or isinstance(wanted, Enumeration)):
        return f"`{parameter.name}` must be a `{wanted.name}`, but `{spell(argument)}` is a `{argument.type.name}`"
    return Value(wanted, element.wrap(argument.value))


def enter(
    context: Context, symbol: Symbol, name: str, given: tuple[Argument, ...], node: nodes.Node, is_speculative: bool
) -> Context | ErrorType:
    """A context for the arguments of a new instance, unless a limit forbids one."""
    compilation, trail = context.compilation, context.step(name, given, node)
    compilation.instance_count += 1
    if trail.depth > MAX_DEPTH or compilation.instance_count > MAX_INSTANCES:
        limit = f"nest over {MAX_DEPTH:,} deep" if trail.depth > MAX_DEPTH else f"number over {MAX_INSTANCES:,}"
        help = "end the recursion with a specialisation"
        if compilation.instance_count <= 2 * MAX_INSTANCES:
            strict = Context(compilation, context.scope, context.base)
            strict.fail("limit-exceeded", f"template instances {limit}", node, help)
        # One runaway recursion is enough to report, and its siblings would take as long again.
        compilation.instance_count = 2 * MAX_INSTANCES
        return ErrorType()
    return Context(compilation, Scope(symbol.scope, trail), symbol.base, is_speculative)


def _instantiate(
    context: Context, template: Template, symbol: Symbol, given: tuple[Argument, ...], part: nodes.NamePart
) -> Meaning:
    if packs.is_variadic(symbol.node):
        expanded = packs.expand(context.compilation, indexing.struct_definition(context.compilation, symbol), given)
        if expanded is None:
            return ErrorType()
        symbol = expanded
    node = symbol.node
    assert isinstance(node, Templated)
    inner = enter(context, symbol, template.name, given, part, context.is_speculative)
    if isinstance(inner, ErrorType):
        return inner
    arguments = bind(inner, node.templates[-1], given)
    if not isinstance(arguments, tuple):
        if isinstance(arguments, str):
            arguments = context.mistake("template-arguments", f"`{template.name}` cannot be used so: {arguments}", part)
        if template.name in context.compilation.relevance.linalg_names:
            context.escalate(arguments)
        return arguments
    if isinstance(node, nodes.Alias):
        result: Meaning = type_names.resolve_qualified(inner, node.type)
    else:
        result = template.instances.get(arguments) or _define(inner, template, symbol, arguments)
    if not isinstance(result, ErrorType):
        template.instances[given] = template.instances[arguments] = result
    return result


def _define(primary: Context, template: Template, symbol: Symbol, arguments: tuple[Argument, ...]) -> Meaning:
    chosen, context = specialisations.most_specialised(primary, symbol, template.name, arguments) or _primary(
        primary, symbol, arguments
    )
    context.is_speculative = False
    if isinstance(chosen, nodes.Variable):
        return variables.declare_global(context, chosen)
    assert isinstance(chosen, nodes.Struct)
    struct = records.open_struct(context, chosen, template, arguments)
    template.instances[arguments] = struct
    records.complete_struct(context, struct, chosen)
    return struct


def _primary(context: Context, first: Symbol, arguments: tuple[Argument, ...]) -> tuple[Templated, Context]:
    symbol = indexing.struct_definition(context.compilation, first)
    assert isinstance(symbol.node, Templated)
    if symbol is not first:
        context = Context(context.compilation, Scope(first.scope, context.scope.trail), symbol.base)
        bind(context, symbol.node.templates[-1], arguments)
    return symbol.node, context
