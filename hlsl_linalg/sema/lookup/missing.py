"""What becomes of a name that lookup does not find: an excuse, or a mistake with its likely cause."""

from collections.abc import Callable, Collection, Iterable
from typing import Final

from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup import builtins
from hlsl_linalg.sema.lookup.scopes import Meaning, Scope
from hlsl_linalg.sema.lookup.search import visible_names
from hlsl_linalg.sema.relevance import BUILTIN_PREFIX
from hlsl_linalg.source.wording import nearest
from hlsl_linalg.spec.types import COMPONENT_ENUM, Type, Value
from hlsl_linalg.syntax import nodes

_MOST_COMPARISONS: Final = 10_000
"""Misspelt names get suggestions until they have been held against so many others."""

_Candidates = Callable[[], Collection[str]]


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
        compilation.globals.use(compilation.api, -1)
        context.forget()
        return compilation.api.symbols[word][0].meaning or ErrorType()
    message = f"`{word}` is not declared"
    as_macro = f"if it is a macro of the build, define it with `-D {word}=...`" if word.isupper() else ""
    failure = context.mistake(
        "unknown-name",
        message,
        node,
        lambda: _spelling_help(context, word, None, lambda: visible_names(scope)) or as_macro,
    )
    if not context.is_speculative:
        compilation.program.undeclared.append(failure)
    return failure


def in_scope(context: Context, scope: Scope, part: nodes.NamePart) -> Meaning:
    compilation, word = context.compilation, part.text
    if scope is compilation.globals:
        return builtins.builtin(word, compilation.native_16bit) or undeclared(context, word, part)
    excuse = api.included_in(compilation, scope, word, if_in_doubt=True) or _excuse(context, word, part)
    if excuse is not None:
        return excuse
    message = f"`{scope.struct.name if scope.struct else scope.name}` has no member `{word}`"
    if scope.name.partition("::")[0] == "dx":
        help = _spelling_help(context, word, scope, scope.symbols.keys)
        if help or scope is not compilation.api.parent:
            return context.fail("unknown-name", message, part, help)
        # Each release of the compiler adds to `dx`.
        return context.doubt(f"`dx::{word}` is not known", part)
    return context.mistake("unknown-name", message, part, lambda: _nearest(context, word, scope, scope.symbols.keys))


def in_type(context: Context, owner: Type, members: dict[str, Type | Value], part: nodes.NamePart) -> ErrorType:
    word = part.text
    message = f"`{owner.name}` has no member `{word}`"
    if not api.is_api_type(owner) and owner.name not in api.ENUMERATIONS:
        return context.mistake("unknown-name", message, part, lambda: _nearest(context, word, owner, members.keys))
    if word in COMPONENT_ENUM.values and "F16" in members:
        message = f"API revision {context.compilation.dialect.api} has no component type `{word}`"
        return context.fail("unknown-name", message, part)
    choices = [name for name, each in members.items() if isinstance(each, Value)]
    return context.fail("unknown-name", message, part, suggestion(word, members) or f"it has {', '.join(choices)}")


def _excuse(context: Context, word: str, node: nodes.Node) -> ErrorType | None:
    """Why a name that we cannot find may yet be declared."""
    api.note_older_name(context, word, node)
    if word.startswith(BUILTIN_PREFIX):
        message = f"`{word}` is a compiler built-in, which is not checked"
        return context.fail("not-checked", message, node, "use the `dx::linalg` API")
    compilation = context.compilation
    if not compilation.unit.is_complete or word in compilation.damaged_words or context.scope.namespaces.is_spent:
        return ErrorType()
    if word.startswith(builtins.UNMODELLED_PREFIXES) and not word[1:2].isdigit():
        return context.doubt(f"`{word}` is not known", node)
    return None


def _spelling_help(context: Context, word: str, owner: Scope | Type | None, candidates: _Candidates) -> str:
    for holder, enumeration in api.ENUMERATIONS.items():
        if word in context.compilation.dialect.enumerators(enumeration):
            return f"write `{holder}::{word}`"
    if word in context.compilation.dialect.member_names:
        return f"it is a member of a Matrix: call it as `matrix.{word}(...)` or `Type::{word}(...)`"
    if word == "static_cast":
        return "HLSL has only C's casts: write `(Type)value`"
    if word == "linalg":
        return "write `dx::linalg`"
    if word in context.compilation.api.symbols:
        return f"write `dx::linalg::{word}`"
    return _nearest(context, word, owner, candidates)


def _nearest(context: Context, word: str, owner: Scope | Type | None, candidates: _Candidates) -> str:
    """The same answer for each use of a name, so that they remain one mistake."""
    compilation = context.compilation
    key = owner, word
    if key not in compilation.suggestions:
        spellings = candidates() if compilation.spellings_compared < _MOST_COMPARISONS else ()
        compilation.spellings_compared += len(spellings)
        compilation.suggestions[key] = suggestion(word, spellings)
    return compilation.suggestions[key]


def suggestion(word: str, candidates: Iterable[str]) -> str:
    """A help line that names the nearest spelling, or nothing."""
    match = nearest(word, sorted(set(candidates) - {word}), 0.7)
    return f"did you mean `{match}`?" if match else ""
