"""What a name means: a type, a value, a variable, a template, functions or a namespace."""

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import indexing
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup import builtins, missing, type_names
from hlsl_linalg.sema.lookup.scopes import (
    ANYWHERE,
    Const,
    FieldName,
    Meaning,
    Members,
    Overloads,
    Scope,
    Struct,
    Symbol,
    Template,
    UserEnumeration,
    unqualified,
)
from hlsl_linalg.sema.lookup.search import look_in, look_up, own_symbols
from hlsl_linalg.sema.templates import instances
from hlsl_linalg.sema.templates.deduction import NOT_DEDUCED, Dependent
from hlsl_linalg.spec import types
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.types import Enumeration, InterpretedVector, Matrix, Type, Value
from hlsl_linalg.syntax import nodes


def resolve(context: Context, node: nodes.Identifier | nodes.Name, types_only: bool = False) -> Meaning:
    if type(node) is nodes.Identifier:
        return find(context, node, types_only) or missing.undeclared(context, node.text, node)
    assert isinstance(node, nodes.Name)
    return resolve_parts(context, node.parts, node.rooted, types_only)


def resolve_parts(context: Context, parts: tuple[nodes.NamePart, ...], rooted: bool, types_only: bool) -> Meaning:
    compilation, last = context.compilation, parts[-1]
    meaning: Meaning | None = compilation.globals if rooted else None
    for part in parts:
        if part.arguments and part.text == "__decltype":
            meaning = type_names.resolve_type(context, nodes.Decltype(part.start, part.end, part.arguments[0]))
            continue
        if meaning is None:
            meaning = find(context, part, types_only or part is not last) or missing.undeclared(
                context, part.text, part
            )
        elif type(meaning) is Members and part.text in meaning.members and not compilation.records_references:
            meaning = meaning.members[part.text]
        else:
            meaning = member(context, meaning, part, types_only or part is not last)
        if part.arguments is not None and type(meaning) is not Overloads:
            meaning = instances.apply(context, meaning, part)
            if compilation.records_references:
                refer(context, part, part.text, meaning, None)
    assert meaning is not None
    return meaning


def find(context: Context, node: nodes.Identifier | nodes.NamePart, types_only: bool) -> Meaning | None:
    word, remembered = node.text, context.type_meanings if types_only else context.meanings
    if word in remembered:
        return remembered[word]
    compilation = context.compilation
    if word in compilation.homes:
        home, position = compilation.homes[word], context.base + node.start
        if home.global_from < position:
            symbols = own_symbols(home, word, position, types_only)
        else:
            symbols = look_up(context.scope, word, position, types_only)
        if len(symbols) != 1:
            return meaning_of(context, symbols, word, node) if symbols else _out_of_scope(context, node, types_only)
        found = symbols[0].meaning
        if found is None or compilation.missing_header or compilation.records_references:
            found = meaning_of(context, symbols, word, node)
    else:
        found = builtins.builtin(word, compilation.native_16bit)
    if context.remembers and found is not None:
        remembered[word] = found
    return found


def _out_of_scope(context: Context, node: nodes.Identifier | nodes.NamePart, types_only: bool) -> Meaning | None:
    """A name that is declared, but not here."""
    found = builtins.builtin(node.text, context.compilation.native_16bit)
    if found is not None or context.scope.trail is None:
        return found
    # A template also sees what was declared between it and its use.
    symbols = look_up(context.scope, node.text, ANYWHERE, types_only)
    return meaning_of(context, symbols, node.text, node) if symbols else None


def meaning_of(context: Context, symbols: list[Symbol], word: str, node: nodes.Node) -> Meaning:
    compilation, first = context.compilation, symbols[0]
    meaning = first.meaning or indexing.resolve_symbol(compilation, first)
    if len(symbols) > 1:
        if isinstance(meaning, Overloads):
            if not compilation.try_candidates(len(symbols), context.base + node.start, word):
                return ErrorType()
            meaning = _merged(compilation, symbols)
        elif first.scope is not symbols[-1].scope:
            meaning = _unless_ambiguous(context, meaning, symbols[-1], word, node)
    if (
        compilation.missing_header
        and first.start < 0
        and (meaning is compilation.api or first.scope.name == api.NAMESPACE)
    ):
        api.note_use(context, node)
    if compilation.records_references:
        refer(context, node, word, meaning, first)
    return meaning


def _merged(compilation: Compilation, symbols: list[Symbol]) -> Overloads:
    merged = Overloads([])
    for symbol in symbols:
        each = indexing.resolve_symbol(compilation, symbol)
        if isinstance(each, Overloads):
            merged.symbols += each.symbols
            merged.includes_builtin |= each.includes_builtin
    return merged


def _unless_ambiguous(context: Context, meaning: Meaning, rival: Symbol, word: str, node: nodes.Node) -> Meaning:
    """A `using namespace` may bring in a name that is already taken."""
    compilation = context.compilation
    other = indexing.resolve_symbol(compilation, rival)
    if isinstance(node, nodes.NamePart) and node.arguments is not None and not isinstance(meaning, Template):
        # Only a template takes arguments, so an engine's own `Matrix` is no rival here.
        return other if isinstance(other, (Template, Overloads)) else meaning
    if other == meaning or isinstance(other, ErrorType) or isinstance(meaning, ErrorType) or not rival.scope.name:
        return meaning
    if rival.scope.name != api.NAMESPACE and not (isinstance(other, Type) and other.is_linalg):
        return meaning
    message = f"`{word}` is ambiguous: `{rival.scope.name}` declares it too"
    return context.fail("unknown-name", message, node, f"qualify it, as in `{rival.scope.name}::{word}`")


def refer(context: Context, node: nodes.Node, word: str, meaning: Meaning, symbol: Symbol | None) -> None:
    if isinstance(meaning, tree.Variable):
        constant = meaning.constant
        context.refer(
            node,
            "constant" if constant else "variable",
            word,
            meaning.type,
            constant.value if constant else None,
            symbol,
        )
    elif isinstance(meaning, Value):
        context.refer(node, "constant", word, meaning.type, meaning.value, symbol)
    elif isinstance(meaning, FieldName) and symbol and symbol.scope.struct:
        for field in symbol.scope.struct.fields[meaning.index : meaning.index + 1]:
            context.refer(node, "variable", word, field.type, None, symbol)
    elif isinstance(meaning, (Type, Template)):
        context.refer(
            node, "type", word, unqualified(meaning) if isinstance(meaning, Type) else types.VOID, None, symbol
        )


def member(context: Context, owner: Meaning, part: nodes.NamePart, types_only: bool) -> Meaning:
    """What `owner::part` means."""
    word = part.text
    if type(owner) is Matrix and not types_only and word in context.compilation.dialect.member_names:
        context.refer(part, "member", word, owner, None, None)
        return Overloads([], True, owner)
    if isinstance(owner, (Scope, Struct)):
        scope = owner if isinstance(owner, Scope) else owner.scope
        symbols = look_in(scope, word, context.base + part.start, types_only) if scope.struct is None else []
        symbols = symbols or look_in(scope, word, ANYWHERE, types_only)
        if symbols:
            return meaning_of(context, symbols, word, part)
        for base in scope.struct.bases if scope.struct else ():
            if not isinstance(base, Struct):
                return member(context, base, part, False)
        return missing.in_scope(context, scope, part)
    if isinstance(owner, ErrorType):
        return NOT_DEDUCED if isinstance(owner, Dependent) else owner
    if isinstance(owner, Const):
        return member(context, owner.plain, part, types_only)
    if not isinstance(owner, Type):
        return context.mistake("unknown-name", f"what stands before `::{word}` is not a type or a namespace", part)
    context.refer(part, "member", word, owner, None, None)
    has_methods = not types_only and (isinstance(owner, Matrix) or owner is builtins.HIT_OBJECT)
    members = _members_of(context.compilation.dialect, owner)
    if word in members:
        return members[word]
    return Overloads([], True, owner) if has_methods else missing.in_type(context, owner, members, part)


def _members_of(dialect: Dialect, owner: Type) -> dict[str, Type | Value]:
    """The types and constants in a type that is no struct."""
    if isinstance(owner, (Members, UserEnumeration)):
        return owner.members
    if isinstance(owner, Enumeration):
        return {name: Value(owner, value) for name, value in dialect.enumerators(owner).items()}
    return dialect.members(owner) if isinstance(owner, (Matrix, InterpretedVector)) else {}
