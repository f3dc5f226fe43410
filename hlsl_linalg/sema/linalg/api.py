"""What `<dx/linalg.h>` and its companions declare, supplied from the model."""

import re
from dataclasses import replace
from functools import cache, partial
from typing import Final

from hlsl_linalg.ir.intrinsics import DX_FUNCTIONS
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.lookup.builtins import HIT_OBJECT
from hlsl_linalg.sema.lookup.scopes import (
    Argument,
    Meaning,
    Members,
    Overloads,
    Scope,
    Struct,
    Symbol,
    Template,
    Trail,
    spell_instance,
    unqualified,
)
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.sharing import SharedResults
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.revisions.cooperative_vectors import DISTINCT_NAMES, REPLACEMENTS
from hlsl_linalg.spec.types import Type, Value
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.preprocess.includes import LINALG_HEADER

NAMESPACE: Final = "dx::linalg"
SLICE: Final = "slice"
"""The one function of `<vector_utils>`."""
MATRIX: Final = Template("Matrix")
VECTOR_REF: Final = Template("VectorRef")
INTERPRETED_VECTOR: Final = Template("InterpretedVector")
TEMPLATES: Final = (MATRIX, VECTOR_REF, INTERPRETED_VECTOR)
ENUMERATIONS: Final = {
    "ComponentType": types.COMPONENT_ENUM,
    "MatrixUse": types.USE_ENUM,
    "MatrixScope": types.SCOPE_ENUM,
    "MatrixLayout": types.LAYOUT_ENUM,
}
_OUTERMOST: Final = "dx", "dxil", "hlsl"
_ENUMERATION_TYPES: Final = frozenset(ENUMERATIONS.values())


class Trait(Template):
    """A built-in template whose instances are `Members`."""


def is_api_type(type: Type) -> bool:
    return type.is_linalg or type in _ENUMERATION_TYPES


def as_api_base(type: Type) -> Type:
    """The type of the API that a struct derives from, or else the type itself."""
    if isinstance(type, Struct) and type.is_linalg:
        for base in [as_api_base(each) for each in type.bases]:
            if base.is_linalg and not isinstance(base, Struct):
                return base
    return type


def _declarations(dialect: Dialect) -> dict[str, dict[str, Meaning]]:
    """The names in each namespace."""
    linalg: dict[str, Meaning] = {template.name: template for template in TEMPLATES}
    for holder, enumeration in ENUMERATIONS.items():
        members: dict[str, Type | Value] = {enumeration.name: enumeration}
        members.update({name: Value(enumeration, code) for name, code in dialect.enumerators(enumeration).items()})
        linalg[holder] = Members(holder, members)
        linalg[enumeration.name] = enumeration
    linalg.update({name: Overloads([], includes_builtin=True) for name in dialect.function_names})
    codes = types.Enumeration("dxil::ComponentType", types.UINT, True, {"Invalid": 0, **types.COMPONENT_ENUM.values})
    namespaces: dict[str, dict[str, Meaning]] = {NAMESPACE: linalg, "dxil": {"ComponentType": codes}}
    namespaces["hlsl"] = {SLICE: Overloads([], includes_builtin=True)}
    namespaces["dx"] = {name: Overloads([], includes_builtin=True) for name in DX_FUNCTIONS}
    namespaces["dx"][HIT_OBJECT.name] = HIT_OBJECT
    for name, namespace in dialect.trait_names.items():
        namespaces.setdefault(namespace, {})[name] = Trait(name)
    return namespaces


@cache
def _shared_symbols(dialect: Dialect) -> dict[str, dict[str, list[Symbol]]]:
    """By namespace, outermost first. Their `scope` is no shader's, so only its name may be compared."""
    shared = {}
    for path, names in sorted(_declarations(dialect).items()):
        scope = Scope(None, None, path)
        shared[path] = {name: [Symbol(-1, -1, scope, None, 0, meaning)] for name, meaning in names.items()}
    return shared


def namespace_in(parent: Scope, name: str, start: int = -1) -> Scope:
    """The namespace of this name, opened if it is new."""
    for symbol in parent.symbols.get(name, ()):
        if isinstance(symbol.meaning, Scope):
            return symbol.meaning
    scope = _new_namespace(parent, name, start)
    del parent.symbols[name][:-1]
    return scope


def _new_namespace(parent: Scope, name: str, start: int) -> Scope:
    scope = Scope(parent, None, f"{parent.name}::{name}" if parent.name else name)
    parent.add(name, Symbol(start, start, parent, None, 0, scope))
    return scope


def namespace_at(compilation: Compilation, path: str) -> Scope:
    """One of the header's, in which some of the shader's text is to stand."""
    scope = compilation.globals
    for word in path.split("::"):
        scope = namespace_in(scope, word)
        scope.open()
    return scope


def included_in(compilation: Compilation, scope: Scope, word: str, if_in_doubt: bool = False) -> Scope | None:
    """An outermost namespace of the header, if that is included within `scope`. We declare them all globally.

    There is doubt where another file includes the header, and `scope` includes some file.
    """
    unit = compilation.unit
    if word not in _OUTERMOST or not scope.name:
        return None
    for start, end in compilation.extents.get(scope, ()):
        whole = unit.locate(start, end)[0]
        for _, include in unit.builtin_includes:
            is_within = whole.start <= include.start < whole.end
            if is_within if include.file is whole.file else if_in_doubt and re.search(r"#\s*include", whole.text):
                return namespace_at(compilation, word)
    return None


def declare_api(compilation: Compilation) -> None:
    """Declare the API even where the header does not, so that one missing include is one diagnostic."""
    scopes = {"": compilation.globals}
    for path, symbols in _shared_symbols(compilation.dialect).items():
        outer, _, word = path.rpartition("::")
        scope = scopes[path] = _new_namespace(scopes[outer], word, -1)
        if path != NAMESPACE or compilation.unit.mentions_linalg:
            scope.add_built_in(symbols)
    if compilation.unit.mentions_linalg:
        compilation.api = scopes[NAMESPACE]
        # The type of an argument may lead lookup there.
        compilation.api.open()
    _check_header(compilation)


def _check_header(compilation: Compilation) -> None:
    options = compilation.options
    includes = [span for name, span in compilation.unit.builtin_includes if name == LINALG_HEADER]
    if options.shader_model < (6, 10):
        cause = f"`dx::linalg` needs Shader Model 6.10, but the target is {options.profile}"
        help = f"compile with `-T {options.stage}_6_10`"
    elif options.hlsl_version < 2021:
        cause = f"`dx::linalg` needs HLSL 2021, but the language version is {options.hlsl_version}"
        help = "compile with `-HV 2021`"
    elif not includes and compilation.unit.is_complete:
        cause, help = "`dx::linalg` is used, but its header is not included", f"add `#include <{LINALG_HEADER}>`"
    else:
        for repeat in includes[1:]:
            message = f"`{LINALG_HEADER}` is included twice, and it has no include guard"
            notes = (Note("first included here", includes[0]),)
            help = "include it from one file that has a guard or `#pragma once`"
            compilation.report(Diagnostic("header-included-twice", "error", message, repeat, notes, help=help))
        return
    compilation.missing_header = lambda context, node: context.fail("header-unavailable", cause, node, help)


def note_use(context: Context, node: nodes.Node) -> None:
    report = context.compilation.missing_header
    if report is not None and not context.is_speculative:
        context.compilation.missing_header = None
        report(context, node)


def note_older_name(context: Context, word: str, node: nodes.Node) -> None:
    """Shader Model 6.9 previewed another API, cooperative vectors, at first in a header of the same name."""
    compilation, replacement = context.compilation, REPLACEMENTS.get(word)
    if replacement is None or not (compilation.unit.builtin_includes or word.startswith("__builtin_")):
        return
    start, first = context.base + node.start, compilation.other_header
    advice = f"in 6.10, `{word}` becomes {replacement}"
    if first is not None:
        if advice not in (first.help, *[note.message for note in first.notes]):
            note = compilation.note(advice, start, start + len(word))
            compilation.other_header = replace(first, notes=(*first.notes, note))
    elif word in DISTINCT_NAMES or (isinstance(node, nodes.NamePart) and node.arguments):
        message = f"`{word}` is of Shader Model 6.9's cooperative vectors, so this shader is not checked"
        compilation.other_header = context.diagnostic("not-checked", message, start, start + len(word), advice)


def note_declaration(context: Context, node: nodes.Statement | None) -> None:
    """The shader's own files declare this in `dx::linalg`, which may show that they hold a copy of a header."""
    if isinstance(node, (nodes.Function, nodes.Alias)):
        note_older_name(context, node.name.text, node.name)
    elif isinstance(node, nodes.Struct) and node.name.text == MATRIX.name and not context.compilation.other_header:
        message = (
            f"this is a copy of `{LINALG_HEADER}` under another name, so the shader that includes it is not checked"
        )
        start, end = context.base + node.name.start, context.base + node.name.end
        help = f"include it as `<{LINALG_HEADER}>`"
        context.compilation.other_header = context.diagnostic("not-checked", message, start, end, help)


def model_arguments(arguments: tuple[Argument, ...]) -> tuple[Type | Value, ...]:
    """Template arguments as the model takes them: it knows no templates, and `const int` is no `int` to it."""
    return tuple([each if isinstance(each, (Value, Type)) else types.VOID for each in arguments]) if arguments else ()


def _api_type(dialect: Dialect, template: Template, arguments: tuple[Argument, ...]) -> Type | Miss:
    if template is MATRIX:
        return dialect.matrix(model_arguments(arguments))
    return dialect.record(template.name, model_arguments(tuple(map(unqualified, arguments))))


_API_TYPES: Final = SharedResults(_api_type)


def instantiate(context: Context, template: Template, arguments: tuple[Argument, ...], part: nodes.NamePart) -> Type:
    dialect = context.compilation.dialect
    result: Type | Miss
    if type(template) is Trait:
        members = dialect.trait(template.name, model_arguments(arguments))
        result = members if isinstance(members, Miss) else Members(spell_instance(template.name, arguments), members)
    else:
        result = _API_TYPES[dialect, template, arguments]
    if isinstance(result, Miss):
        index, written = result.template_argument, part.arguments or ()
        blamed = written[index] if index is not None and index < len(written) else part
        return context.fail(result.rule, result.message, blamed, result.help)
    compilation = context.compilation
    if type(result) is types.Matrix and result not in compilation.program.matrix_origins:
        place = context.base + part.start, context.base + part.end, context.scope.trail
        compilation.program.matrix_origins[result] = partial(_origin_notes, compilation, result, *place)
    return result


def _origin_notes(compilation: Compilation, type: Type, start: int, end: int, trail: Trail | None) -> tuple[Note, ...]:
    return compilation.note(f"`{type.name}` is spelled here", start, end), *compilation.trail_notes(trail)
