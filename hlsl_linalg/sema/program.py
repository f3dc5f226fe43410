"""Takes a parsed unit, and gives a typed program.

Declarations are indexed first. Then those that mention linalg are resolved, and the bodies that can reach linalg are
typed. Any other body waits until the interpreter asks for it.
"""

from typing import Final

from hlsl_linalg.ir.tree import Program
from hlsl_linalg.sema import entries
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import functions, indexing, records
from hlsl_linalg.sema.declarations.globals import Globals
from hlsl_linalg.sema.linalg import api
from hlsl_linalg.sema.lookup.scopes import Struct, Symbol
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.dialect import dialect_for
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.unit import Unit

_CHECKED: Final = nodes.Variable, nodes.Function, nodes.Alias, nodes.Struct


def build_program(unit: Unit, options: Options, *, references: bool = False, whole: bool = False) -> Program:
    """`whole` keeps the included declarations that nothing leads to, so that the program lists every global."""
    compilation = Compilation(unit, options, dialect_for(options.api, options.native_16bit), references)
    program = compilation.program
    api.declare_api(compilation)
    items = unit.items if whole else compilation.relevance.items
    symbols = indexing.index_items(compilation, compilation.globals, items, 0)
    globals = Globals(compilation, items)
    program.globals, program.constant_buffers = globals.by_name, globals.constant_buffers
    others, linalg_names = [], compilation.relevance.linalg_names
    for symbol in symbols:
        node = symbol.node
        if symbol.scope is compilation.api:
            api.note_declaration(Context(compilation, symbol.scope, symbol.base), node)
        if type(node) is nodes.Function and (entry := entries.entry_for(compilation, symbol, node)):
            program.entries.append(entry)
            entry.function.body()
        elif isinstance(node, _CHECKED) and node.name.text in linalg_names and not _is_qualified(node):
            others.append(symbol)
            _check(compilation, symbol)
    for context, assertion in compilation.assertions:
        records.check_assertion(context, assertion)
    # Typing one body may add more functions to the list.
    for function in program.functions:
        function.body()
    _check_entries(compilation)
    if program.entries:
        _note_other_stages(compilation, others)
    return Program(diagnostics=[compilation.other_header]) if compilation.other_header else program


def _is_qualified(node: nodes.Variable | nodes.Function | nodes.Alias | nodes.Struct) -> bool:
    return not isinstance(node, nodes.Alias) and bool(node.qualifier)


def _check(compilation: Compilation, symbol: Symbol) -> None:
    node = symbol.node
    if isinstance(node, _CHECKED) and not node.templates:
        if isinstance(node, nodes.Function):
            functions.function_for(functions.plain_signature(compilation, symbol), None)
            return
        meaning = indexing.resolve_symbol(compilation, symbol)
        if isinstance(node, nodes.Struct) and isinstance(meaning, Struct):
            for members in list(meaning.scope.symbols.values()):
                for member in members:
                    _check(compilation, member)


def _check_entries(compilation: Compilation) -> None:
    """Say so where no entry point leads to the linalg code."""
    program, options, unit = compilation.program, compilation.options, compilation.unit
    if compilation.damaged_words or not unit.is_complete or not unit.mentions_linalg:
        return
    if not program.linalg_calls or (program.entries and not any(each.function.uses_linalg for each in program.entries)):
        program.diagnostics += unit.left_out(compilation.relevance.linalg_names)
    elif not program.entries and (options.profile or options.entry):
        if options.stage == "lib":
            cause, help = "this library exports no entry point or function", "mark one with `[shader(...)]` or `export`"
        else:
            cause, help = f"there is no entry point `{options.entry or 'main'}`", "name the entry point with `-E`"
        call, message = program.linalg_calls[0], f"{cause}, so only the types of linalg calls are checked"
        Context(compilation, compilation.globals, 0).fail_at(
            "not-checked", message, call.name_start, call.name_end, help
        )


def _note_other_stages(compilation: Compilation, symbols: list[Symbol]) -> None:
    for symbol in symbols:
        if isinstance(symbol.node, nodes.Function) and (stage := entries.stage_left_out(compilation, symbol)):
            name, profile = symbol.node.name, compilation.options.profile
            span, notes = compilation.unit.locate(symbol.base + name.start, symbol.base + name.end)
            message = f"`{profile}` leaves out the {stage} shader `{name.text}`, so only its types are checked"
            help = "check it with its own profile, or name the entry point that you mean with `-E`"
            compilation.program.diagnostics.append(Diagnostic("not-checked", "note", message, span, notes, help=help))
