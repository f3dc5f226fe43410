"""Enters declarations into scopes without looking inside them, and resolves one when it is asked for."""

from typing import Final

from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import records, variables
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup import names, type_names
from hlsl_linalg.sema.lookup.scopes import (
    Meaning,
    Overloads,
    Scope,
    Struct,
    Symbol,
    Template,
    unqualified,
)
from hlsl_linalg.sema.templates import dependence
from hlsl_linalg.spec.types import Type
from hlsl_linalg.syntax import nodes

_MAY_BE_QUALIFIED: Final = nodes.Variable, nodes.Function, nodes.Struct
_NAMED: Final = nodes.Variable, nodes.Function, nodes.Struct, nodes.Alias, nodes.Enum


def declare(context: Context, node: nodes.Statement) -> Symbol | None:
    """Gives the symbol of a declaration that has one name."""
    if not isinstance(node, _NAMED):
        _declare_unnamed(context, node)
        return None
    name, scope, base = node.name, context.scope, context.base
    symbol = Symbol(base + name.start, base + name.end, scope, node, base, None)
    if isinstance(node, _MAY_BE_QUALIFIED) and (
        node.qualifier or name.arguments is not None or (node.templates and not node.templates[-1])
    ):
        # It completes or specialises a name that was declared elsewhere.
        context.compilation.definitions.setdefault(name.text, []).append(symbol)
        return symbol
    scope.add(name.text, symbol)
    if type(node) is nodes.Enum and not node.scoped:
        for enumerator in node.enumerators:
            start = base + enumerator.start
            scope.add(enumerator.name, Symbol(start, start + len(enumerator.name), scope, node, base, None))
    return symbol


def _declare_unnamed(context: Context, node: nodes.Statement) -> None:
    compilation, scope, base = context.compilation, context.scope, context.base
    if isinstance(node, nodes.Using):
        _declare_using(context, node)
    elif isinstance(node, nodes.ConstantBuffer):
        linalg_names = compilation.relevance.linalg_names
        for member in node.members:
            declared = declare(context, member)
            if declared and isinstance(member, nodes.Variable) and member.name.text in linalg_names:
                resolve_symbol(compilation, declared)
    elif isinstance(node, nodes.Namespace):
        index_items(compilation, _open_namespace(context, node), node.items, base)
    elif isinstance(node, nodes.Broken):
        compilation.damaged_words.update(node.words)
        Context(compilation, scope, base).fail(node.rule, node.message, node)


def _open_namespace(context: Context, node: nodes.Namespace) -> Scope:
    compilation, start = context.compilation, context.base + node.start
    scope = api.included_in(compilation, context.scope, node.name) or api.namespace_in(context.scope, node.name, start)
    compilation.extents.setdefault(scope, []).append((start, context.base + node.end))
    scope.open()
    return scope


def _declare_using(context: Context, node: nodes.Using) -> None:
    meaning = names.resolve(context, node.name, node.is_namespace)
    if not node.is_namespace:
        last = node.name if isinstance(node.name, nodes.Identifier) else node.name.parts[-1]
        symbol = Symbol(context.base + last.start, context.base + last.end, context.scope, None, 0, meaning)
        context.scope.add(last.text, symbol)
    elif isinstance(meaning, Scope):
        context.scope.use(meaning, context.base + node.start)
    elif isinstance(meaning, ErrorType) and meaning.explain is None:
        # A misspelt `dx::linalg` has been reported, and need not be again at each name from it.
        context.scope.use(context.compilation.api, context.base + node.start)


def index_items(compilation: Compilation, scope: Scope, items: tuple[nodes.Item, ...], base: int) -> list[Symbol]:
    """Declare everything at namespace scope, and give the symbols in order."""
    symbols: list[Symbol] = []
    context = Context(compilation, scope, base)
    for item in items:
        context.base = base + item.offset
        for node in item.declarations:
            if type(node) is nodes.Namespace:
                inner = _open_namespace(context, node) if node.name else scope
                symbols += index_items(compilation, inner, node.items, context.base)
            elif type(node) is nodes.StaticAssert:
                if not compilation.relevance.linalg_names.isdisjoint(item.words):
                    compilation.assertions.append((Context(compilation, scope, context.base), node))
            else:
                symbol = declare(context, node)
                if symbol is not None:
                    symbols.append(symbol)
    return symbols


def definitions_of(compilation: Compilation, scope: Scope, word: str, skipped: int = 0) -> list[Symbol]:
    """The specialisations and out-of-line definitions of a name in a scope, less the first few of that name."""
    symbols = compilation.definitions.get(word, [])[skipped:]
    if not symbols or not compilation.try_candidates(len(symbols), symbols[0].start, word):
        return []
    return [symbol for symbol in symbols if _belongs(compilation, symbol, scope)]


def _belongs(compilation: Compilation, symbol: Symbol, scope: Scope) -> bool:
    node = symbol.node
    assert isinstance(node, (nodes.Function, nodes.Variable, nodes.Struct))
    if not node.qualifier:
        return symbol.scope is scope
    if node.templates and node.templates[0] and any(part.arguments is not None for part in node.qualifier):
        return scope.struct is not None and scope.struct.word == node.qualifier[-1].text
    owner = names.resolve_parts(Context(compilation, symbol.scope, symbol.base, True), node.qualifier, False, True)
    owner = unqualified(owner)
    return (owner.scope if isinstance(owner, Struct) else owner) is scope


def struct_definition(compilation: Compilation, symbol: Symbol) -> Symbol:
    """The declaration that has the members, for one that may only announce a struct."""
    node = symbol.node
    if isinstance(node, nodes.Struct) and node.members is None:
        word = node.name.text
        for other in symbol.scope.symbols[word] + definitions_of(compilation, symbol.scope, word):
            found = other.node
            if isinstance(found, nodes.Struct) and found.members is not None and found.name.arguments is None:
                return other
    return symbol


def resolve_symbol(compilation: Compilation, symbol: Symbol) -> Meaning:
    if symbol.meaning is not None:
        return symbol.meaning
    node = symbol.node
    if type(node) is nodes.Function:
        symbol.meaning = Overloads([symbol])
        return symbol.meaning
    context = Context(compilation, symbol.scope, symbol.base)
    if isinstance(node, (nodes.Variable, nodes.Alias)) and not node.templates:
        symbol.is_resolving = True
        symbol.meaning = (
            variables.declare_global(context, node) if isinstance(node, nodes.Variable) else _aliased(context, node)
        )
        symbol.is_resolving = False
        if compilation.records_references:
            names.refer(context, node.name, node.name.text, symbol.meaning, symbol)
    elif isinstance(node, nodes.Enum):
        records.define_enumeration(context, node)
    elif isinstance(node, nodes.Struct) and not node.templates:
        definition = struct_definition(compilation, symbol)
        assert isinstance(definition.node, nodes.Struct)
        context.base = definition.base
        symbol.meaning = definition.meaning = struct = records.open_struct(context, definition.node, None, ())
        records.complete_struct(context, struct, definition.node)
    else:
        assert isinstance(node, _NAMED)
        symbol.meaning = Template(node.name.text, symbol)
    return symbol.meaning or ErrorType()


def _aliased(context: Context, node: nodes.Alias) -> Type:
    type = type_names.resolve_qualified(context, node.type)
    if context.scope.trail and unqualified(type).is_linalg:
        dependence.check_member_type(context, node.type)
    return type
