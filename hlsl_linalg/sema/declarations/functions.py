"""The signatures of the user's functions, and the `Function` that each becomes once it is called."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType, Storage
from hlsl_linalg.sema import statements
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.linalg.api import is_api_type
from hlsl_linalg.sema.lookup import builtins, type_names
from hlsl_linalg.sema.lookup.scopes import (
    Argument,
    Const,
    Scope,
    Struct,
    Symbol,
    Template,
    Trail,
    define,
    spell_instance,
    unqualified,
)
from hlsl_linalg.sema.templates import instances, packs, specialisations
from hlsl_linalg.sema.templates.deduction import placeholder_scope, same_arguments
from hlsl_linalg.spec.types import VOID, Array, Scalar, Type, Value, Vector, innermost_element
from hlsl_linalg.syntax import nodes

_NAME_NOTHING: Final = frozenset((Scalar, Vector, Value))


class Signature:
    """A function, or a function template with all its arguments. `context` is where its declaration is read."""

    def __init__(self, node: nodes.Function, symbol: Symbol, context: Context, arguments: tuple[Argument, ...]) -> None:
        self.node = node
        self.symbol = symbol
        self.context = context
        self.arguments = arguments
        self.parameters = parameter_types(context, node)
        self.result = type_names.resolve_type(context, node.result)
        if self.result is builtins.AUTO and context.compilation.options.hlsl_version <= 2021:
            self.result = context.mistake(
                "unknown-name", "a function's result can be `auto` only with `-HV 202x`", node.result
            )
        self.function: tree.Function | None = None


class Signatures:
    """What has been worked out for one template."""

    def __init__(self, compilation: Compilation, symbol: Symbol) -> None:
        assert isinstance(symbol.node, nodes.Function)
        self.node = node = symbol.node
        self.template_parameters = node.templates[-1]
        self.instances: dict[tuple[Argument | None, ...], Signature] = {}
        self.patterns: tuple[Type, ...] = ()
        if self.template_parameters:
            abstract = Context(compilation, placeholder_scope(symbol.scope, node.templates[-1]), symbol.base, True)
            self.patterns = parameter_types(abstract, node)


def parameter_types(context: Context, node: nodes.Function) -> tuple[Type, ...]:
    return tuple([type_names.resolve_type(context, each.type, each.dimensions) for each in node.parameters])


def signatures_of(compilation: Compilation, symbol: Symbol) -> Signatures:
    if not isinstance(symbol.signatures, Signatures):
        symbol.signatures = Signatures(compilation, symbol)
    return symbol.signatures


def plain_signature(compilation: Compilation, symbol: Symbol) -> Signature:
    """That of a function that is no template."""
    if not isinstance(symbol.signatures, Signature):
        assert isinstance(symbol.node, nodes.Function)
        symbol.signatures = Signature(symbol.node, symbol, Context(compilation, symbol.scope, symbol.base), ())
    return symbol.signatures


def substitute(
    caller: Context, symbol: Symbol, given: tuple[Argument | None, ...], call: nodes.Node
) -> Signature | ErrorType | str:
    """A template's signature for these arguments, or why it has none."""
    known = signatures_of(caller.compilation, symbol)
    if given in known.instances:
        return known.instances[given]
    written = tuple([argument for argument in given if argument is not None])
    context = instances.enter(caller, symbol, known.node.name.text, written, call, True)
    if isinstance(context, ErrorType):
        return context
    arguments = instances.bind(context, known.template_parameters, given)
    if not isinstance(arguments, tuple):
        return arguments
    signature = known.instances.get(arguments) or Signature(known.node, symbol, context, arguments)
    for type in (*signature.parameters, signature.result):
        if isinstance(type, ErrorType) and type.is_certain:
            return type
    known.instances[given] = known.instances[arguments] = signature
    return signature


def function_for(signature: Signature, trail: Trail | None) -> tree.Function:
    """`trail` is the call, which matters only in a template."""
    if signature.function is None:
        definition = _definition(signature)
        signature.function = definition.function = definition.function or _create(signature, definition, trail)
        if signature.function.result is builtins.AUTO:
            _deduce_result(signature.function)
    return signature.function


def _deduce_result(function: tree.Function) -> None:
    """The first `return` that is typed sets it."""
    if not function.is_typed and function.body() is not None and function.result is builtins.AUTO:
        function.result = ErrorType() if function.is_damaged else VOID


def _definition(signature: Signature) -> Signature:
    """The declaration that has the body: a specialisation, this one, or a later one."""
    compilation, scope, word = signature.context.compilation, signature.symbol.scope, signature.node.name.text
    if signature.node.body is not None and word not in compilation.definitions:
        return signature
    elsewhere = specialisations.candidates(compilation, scope, word, signature.arguments, signature.parameters)
    overloads = scope.symbols.get(word, ()) if signature.node.body is None else ()
    if overloads and compilation.try_candidates(len(overloads), signature.symbol.start, word):
        elsewhere += overloads
    best = signature
    for symbol in elsewhere:
        if signature.symbol.variadic and packs.is_variadic(symbol.node):
            symbol = packs.expand(compilation, symbol, signature.arguments, signature.parameters) or symbol
        node = symbol.node
        if not isinstance(node, nodes.Function) or node.body is None:
            continue
        is_specialisation = () in node.templates
        if len(node.parameters) == len(signature.parameters) and (is_specialisation or best.node.body is None):
            best = _restate(signature, symbol, node) or best
    return best


def _restate(signature: Signature, symbol: Symbol, node: nodes.Function) -> Signature | None:
    """The signature as another declaration spells it, if that declares the same function."""
    compilation, home = signature.context.compilation, signature.symbol.scope
    if not node.templates and not node.qualifier:
        other = None if signature.arguments else plain_signature(compilation, symbol)
    else:
        context = Context(compilation, Scope(home, signature.context.scope.trail), symbol.base, True)
        heads = list(node.templates)
        if signature.arguments:
            own = heads.pop() if heads else None
            if own is None or (own and not isinstance(instances.bind(context, own, signature.arguments), tuple)):
                return None
        if heads and heads[-1] and home.struct is not None:
            instances.bind(context, heads[-1], home.struct.arguments)
        if not same_arguments(instances.resolve_arguments(context, node.name.arguments or ()), signature.arguments):
            return None
        other = Signature(node, symbol, context, signature.arguments)
    return other if other and (other.parameters, other.result) == (signature.parameters, signature.result) else None


def _storage(modifiers: frozenset[str]) -> Storage:
    if "groupshared" in modifiers:
        return "groupshared"
    if "inout" in modifiers or ("in" in modifiers and "out" in modifiers):
        return "inout"
    return "out" if "out" in modifiers else "in"


def _create(declaration: Signature, definition: Signature, trail: Trail | None) -> tree.Function:
    compilation, node, base = definition.context.compilation, definition.node, definition.context.base
    owner = declaration.symbol.scope.struct
    is_instance = bool(declaration.arguments) or declaration.symbol.scope.trail is not None
    scope = Scope(definition.context.scope, trail if is_instance else None)
    scope.is_specialised = () in node.templates and definition.symbol.variadic is None
    parameters = []
    for index, written in enumerate(node.parameters):
        name, modifiers, type = written.name, written.modifiers, definition.parameters[index]
        start, end, storage = base + name.start, base + name.end, _storage(modifiers) if modifiers else "in"
        variable = tree.Variable(start, end, name.text, type, storage, "const" in modifiers, written.semantic)
        define(scope, name.text, variable, start, end, written, base)
        parameters.append(variable)
    start, end = base + node.name.start, base + node.name.end
    this = None
    if owner is not None and "static" not in declaration.node.modifiers:
        this = tree.Variable(start, end, "this", owner, "inout")
        define(scope, "this", this)
    spelled = spell_instance(f"{owner.name}::{node.name.text}" if owner else node.name.text, declaration.arguments)
    words, relevance = {node.name.text}, compilation.relevance
    is_linalg = _collect_words((*declaration.arguments, *definition.parameters), declaration.symbol.scope, words)
    uses_linalg, is_pure = (
        is_linalg or not relevance.linalg_names.isdisjoint(words),
        relevance.impure_names.isdisjoint(words),
    )

    def type_body() -> tree.Block | None:
        return statements.type_body(compilation, created, node, scope, base)

    created = tree.Function(
        start, end, spelled, definition.result, tuple(parameters), this, type_body, uses_linalg, is_pure, is_instance
    )
    for attribute in node.attributes:
        created.is_noinline |= attribute.name.lower() == "noinline"
    if created.uses_linalg:
        compilation.program.functions.append(created)
    return created


def _collect_words(arguments: tuple[Argument, ...], scope: Scope | None, words: set[str]) -> bool:
    """Add the names of the structs that a function can reach through its arguments and its owners.

    Tells whether it meets a type of the API on the way, or belongs to a local struct, of which no name tells.
    """
    is_linalg = False
    while scope is not None:
        if scope.struct is not None:
            words.add(scope.struct.word)
            arguments += scope.struct.arguments
        is_linalg |= scope.is_local
        scope = scope.parent
    for argument in arguments:
        if type(argument) in _NAME_NOTHING:
            continue
        if isinstance(argument, Type):
            argument = innermost_element(unqualified(argument)) if type(argument) in (Array, Const) else argument
            if type(argument) is Struct and argument.name not in words:
                words.add(argument.name)
                is_linalg |= _collect_words((), argument.scope, words)
            is_linalg |= is_api_type(argument)
        elif isinstance(argument, Template):
            words.add(argument.name)
    return is_linalg
