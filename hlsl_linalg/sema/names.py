"""What a name means: a type, a value, a variable, a template, functions or a namespace."""

from typing import Final

from hlsl_linalg.sema import api, builtins, declarations, templates, tree, type_names
from hlsl_linalg.sema.context import Context, suggestion
from hlsl_linalg.sema.deduction import NOT_DEDUCED, Dependent
from hlsl_linalg.sema.relevance import BUILTIN_PREFIX
from hlsl_linalg.sema.scopes import (
    ANYWHERE,
    FieldName,
    Meaning,
    Members,
    Overloads,
    Scope,
    Struct,
    Symbol,
    Template,
    look_in,
    look_up,
    unqualified,
    visible_names,
)
from hlsl_linalg.sema.tree import Unknown
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Enumeration, InterpretedVector, Matrix, Type, Value
from hlsl_linalg.syntax import nodes

_KEYWORD_TYPES: Final = {type.name: type for type in (types.UINT, types.INT, types.FLOAT, types.BOOL, types.VOID)}


def resolve(context: Context, node: nodes.Identifier | nodes.Name, types_only: bool = False) -> Meaning:
    if isinstance(node, nodes.Identifier):
        return find(context, node.text, node, types_only) or undeclared(context, node.text, node)
    return resolve_parts(context, node.parts, node.rooted, types_only)


def resolve_parts(context: Context, parts: tuple[nodes.NamePart, ...], rooted: bool, types_only: bool) -> Meaning:
    meaning: Meaning | None = context.compilation.globals if rooted else None
    last = parts[-1]
    for part in parts:
        wants_type = types_only or part is not last
        if part.text == "__decltype" and part.arguments:
            meaning = type_names.resolve_type(context, nodes.Decltype(part.start, part.end, part.arguments[0]))
            continue
        if meaning is None:
            meaning = find(context, part.text, part, wants_type) or undeclared(context, part.text, part)
        else:
            meaning = member(context, meaning, part, wants_type)
        if part.arguments is not None and not isinstance(meaning, Overloads):
            meaning = templates.apply(context, meaning, part)
            if context.compilation.records_references:
                refer(context, part, part.text, meaning, None)
    assert meaning is not None
    return meaning


def find(context: Context, word: str, node: nodes.Node, types_only: bool) -> Meaning | None:
    if word in _KEYWORD_TYPES:
        return _KEYWORD_TYPES[word]
    symbols = look_up(context.scope, word, context.base + node.start, types_only)
    if not symbols:
        found = builtins.builtin(word, context.compilation.native_16bit)
        if found is not None or context.scope.trail is None:
            return found
        # A template also sees what was declared between it and its use.
        symbols = look_up(context.scope, word, ANYWHERE, types_only)
    return meaning_of(context, symbols, word, node) if symbols else None


def meaning_of(context: Context, symbols: list[Symbol], word: str, node: nodes.Node) -> Meaning:
    compilation, first = context.compilation, symbols[0]
    meaning = first.meaning or declarations.resolve_symbol(compilation, first)
    if isinstance(meaning, Overloads) and len(symbols) > 1:
        meaning = Overloads([])
        for symbol in symbols:
            each = symbol.meaning or declarations.resolve_symbol(compilation, symbol)
            if isinstance(each, Overloads):
                meaning.symbols += each.symbols
                meaning.includes_builtin |= each.includes_builtin
    elif len(symbols) > 1 and first.scope is not symbols[-1].scope:
        meaning = _unless_ambiguous(context, meaning, symbols[-1], word, node)
    if compilation.missing_header is not None and first.start < 0 and compilation.api in (meaning, first.scope):
        api.note_use(context, node)
    if compilation.records_references:
        refer(context, node, word, meaning, first)
    return meaning


def _unless_ambiguous(context: Context, meaning: Meaning, rival: Symbol, word: str, node: nodes.Node) -> Meaning:
    """A `using namespace` may bring in a name that is already taken."""
    compilation = context.compilation
    other = rival.meaning or declarations.resolve_symbol(compilation, rival)
    if isinstance(node, nodes.NamePart) and node.arguments is not None and not isinstance(meaning, Template):
        # Only a template takes arguments, so an engine's own `Matrix` is no rival here.
        return other if isinstance(other, (Template, Overloads)) else meaning
    if other == meaning or isinstance(other, Unknown) or isinstance(meaning, Unknown) or not rival.scope.name:
        return meaning
    if rival.scope is not compilation.api and not (isinstance(other, Type) and other.is_linalg):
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
    word, dialect, owner = part.text, context.compilation.dialect, unqualified(owner)
    if isinstance(owner, Unknown):
        return NOT_DEDUCED if isinstance(owner, Dependent) else owner
    if isinstance(owner, (Scope, Struct)):
        scope = owner if isinstance(owner, Scope) else owner.scope
        symbols = look_in(scope, word, context.base + part.start, types_only) if scope.struct is None else []
        symbols = symbols or look_in(scope, word, ANYWHERE, types_only)
        return meaning_of(context, symbols, word, part) if symbols else _absent(context, scope, part)
    if not isinstance(owner, Type):
        return context.mistake("unknown-name", f"what stands before `::{word}` is not a type or a namespace", part)
    context.refer(part, "member", word, owner, None, None)
    members: dict[str, Type | Value] = {}
    if isinstance(owner, Members):
        members = owner.members
    elif isinstance(owner, Enumeration):
        values = dialect.enumerators(owner) if api.is_api_type(owner) else owner.values
        members = {name: Value(owner, value) for name, value in values.items()}
    elif isinstance(owner, (Matrix, InterpretedVector)):
        members = dialect.members(owner)
    if word in members:
        return members[word]
    if (isinstance(owner, Matrix) or owner is builtins.HIT_OBJECT) and not types_only:
        return Overloads([], includes_builtin=True, owner=owner)
    message = f"`{owner.name}` has no member `{word}`"
    if not api.is_api_type(owner) and owner.name not in api.ENUMERATIONS:
        return context.mistake("unknown-name", message, part, lambda: suggestion(word, members))
    if word in types.COMPONENT_ENUM.values and "F16" in members:
        return context.fail("unknown-name", f"API revision {dialect.api} has no component type `{word}`", part)
    choices = [name for name, each in members.items() if isinstance(each, Value)]
    return context.fail("unknown-name", message, part, suggestion(word, members) or f"it has {', '.join(choices)}")


def _absent(context: Context, scope: Scope, part: nodes.NamePart) -> Meaning:
    compilation, word = context.compilation, part.text
    if scope is compilation.globals:
        return builtins.builtin(word, compilation.native_16bit) or undeclared(context, word, part)
    for base in scope.struct.bases if scope.struct else ():
        if not isinstance(base, Struct):
            return member(context, base, part, False)
    excuse = _excuse(context, word, part)
    if excuse is not None:
        return excuse
    message = f"`{scope.struct.name if scope.struct else scope.name}` has no member `{word}`"
    if scope.name.partition("::")[0] == "dx":
        help = _spelling_help(context, word, set(scope.symbols))
        if help or scope is not compilation.api.parent:
            return context.fail("unknown-name", message, part, help)
        # Each release of the compiler adds to `dx`.
        return context.doubt(f"`dx::{word}` is not known", part)
    return context.mistake("unknown-name", message, part, lambda: suggestion(word, scope.symbols))


def _excuse(context: Context, word: str, node: nodes.Node) -> Unknown | None:
    """Why a name that we cannot find may yet be declared."""
    if context.compilation.unit.builtin_includes:
        api.note_older_name(context, word, node)
    if word.startswith(BUILTIN_PREFIX):
        message = f"`{word}` is a compiler built-in, which is not checked"
        return context.fail("not-checked", message, node, "use the `dx::linalg` API")
    if not context.compilation.unit.is_complete or word in context.compilation.damaged_words:
        return Unknown()
    if word.startswith(builtins.UNMODELLED_PREFIXES) and not word[1:2].isdigit():
        return context.doubt(f"`{word}` is not known", node)
    return None


def undeclared(context: Context, word: str, node: nodes.Node) -> Meaning:
    compilation, scope = context.compilation, context.scope
    excuse = _excuse(context, word, node)
    if excuse is not None:
        return excuse
    if word.startswith(builtins.SIXTEEN_BIT_NAMES) and not compilation.native_16bit:
        message = f"`{word}` does not exist without 16-bit types"
        return context.mistake("needs-16bit-types", message, node, lambda: "compile with `-enable-16bit-types`")
    if word in compilation.api.symbols and not context.is_speculative:
        if compilation.missing_header is not None:
            api.note_use(context, node)
        else:
            help = f"write `dx::linalg::{word}`, or add `using namespace dx::linalg;`"
            context.fail("unknown-name", f"`{word}` is not in scope here", node, help)
        # The same cause would be reported at every other name of the API.
        compilation.globals.directives.append((-1, compilation.api))
        return meaning_of(context, compilation.api.symbols[word], word, node)
    message = f"`{word}` is not declared"
    return context.mistake("unknown-name", message, node, lambda: _spelling_help(context, word, visible_names(scope)))


def _spelling_help(context: Context, word: str, candidates: set[str]) -> str:
    for holder, enumeration in api.ENUMERATIONS.items():
        if word in context.compilation.dialect.enumerators(enumeration):
            return f"write `{holder}::{word}`"
    if word in context.compilation.dialect.member_names:
        return f"it is a member of a Matrix: call it as `matrix.{word}(...)` or `Type::{word}(...)`"
    if word == "linalg":
        return "write `dx::linalg`"
    if word in context.compilation.api.symbols:
        return f"write `dx::linalg::{word}`"
    return suggestion(word, candidates)
