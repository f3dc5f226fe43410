"""Types a template that nothing instantiates yet, by instantiating it with a few samples of each parameter.

What comes out the same for all samples does not depend on the parameters.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from hlsl_linalg.ir.tree import Program
from hlsl_linalg.sema.context import Compilation, Context
from hlsl_linalg.sema.declarations import functions, indexing, records
from hlsl_linalg.sema.linalg.api import declare_api
from hlsl_linalg.sema.lookup import type_names
from hlsl_linalg.sema.lookup.scopes import Argument, Scope, Symbol, define, spell
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec import types
from hlsl_linalg.spec.dialect import dialect_for
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.unit import Unit

Key = TypeVar("Key")
Text = TypeVar("Text")
"""A string, or a tuple that holds strings at any depth."""
Arguments = Mapping[str, str]
"""How one sample spells each template parameter; empty for code as the shader really compiles it."""

_NUMBERS = 16, 32, 64
# Whatever only an accumulator has must show in two samples, to tell what depends on the other parameters.
_ENUMERATORS = {
    types.USE_ENUM: ("Accumulator", "Accumulator", "A"),
    types.SCOPE_ENUM: ("Wave", "ThreadGroup", "Wave"),
    types.COMPONENT_ENUM: ("F32", "I32", "U32"),
    types.LAYOUT_ENUM: ("RowMajor", "ColMajor", "RowMajor"),
}
_UNKNOWN = "?"


def sampled_programs(unit: Unit, options: Options, offset: int) -> list[tuple[Program, Arguments]]:
    """Each holds the references and calls of the template around an offset of the unit. Empty outside templates."""
    found: list[tuple[Program, Arguments]] = []
    for index in range(len(_NUMBERS)):
        compilation = Compilation(unit, options, dialect_for(options.api, options.native_16bit), True)
        declare_api(compilation)
        sampler = _Sampler(compilation, offset, index)
        for symbol in indexing.index_items(compilation, compilation.globals, compilation.relevance.items, 0):
            sampler.visit(symbol)
        if not sampler.arguments:
            break
        found.append((compilation.program, sampler.arguments))
    return found


class _Sampler:
    def __init__(self, compilation: Compilation, offset: int, index: int) -> None:
        self._compilation = compilation
        self._offset = offset
        self._index = index
        self.arguments: dict[str, str] = {}

    def visit(self, symbol: Symbol) -> None:
        node = symbol.node
        if not isinstance(node, nodes.Function | nodes.Struct | nodes.Alias):
            return
        if not node.start <= self._offset - symbol.base <= node.end:
            return
        context = Context(self._compilation, Scope(symbol.scope, symbol.scope.trail), symbol.base)
        for parameter in (parameter for head in node.templates for parameter in head):
            argument = self._sample(context, parameter)
            define(context.scope, parameter.name, argument, symbol.base + parameter.start, symbol.base + parameter.end)
            self.arguments[parameter.name] = spell(argument)
        if isinstance(node, nodes.Struct):
            struct = records.open_struct(context, node, None, ())
            records.complete_struct(context, struct, node)
            for member in [member for members in struct.scope.symbols.values() for member in members]:
                self.visit(member)
        elif isinstance(node, nodes.Alias):
            type = type_names.resolve_type(context, node.type)
            context.refer(node.name, "type", node.name.text, type, None, symbol)
        elif self.arguments:
            functions.function_for(functions.Signature(node, symbol, context, ()), None).body()

    def _sample(self, context: Context, parameter: nodes.TemplateParameter) -> Argument:
        if parameter.type is None:
            return types.Record(parameter.name, [])
        type = type_names.resolve_type(context, parameter.type)
        if isinstance(type, types.Enumeration) and type in _ENUMERATORS:
            return types.Value(type, type.values[_ENUMERATORS[type][self._index]])
        if type is types.BOOL or isinstance(type, types.Enumeration):
            return types.Value(type, self._index % 2)
        # No two parameters get the same numbers, so that each can be recognised.
        return types.Value(type, _NUMBERS[self._index] + 4 * len(self.arguments))


def generalised(results: Sequence[tuple[Mapping[Key, Text], Arguments]]) -> dict[Key, Text]:
    """All that any sample gives, with the parameters' names for their values."""
    merged = {}
    for key in dict.fromkeys(key for result, _ in results for key in result):
        texts, samples = zip(*[(result[key], arguments) for result, arguments in results if key in result], strict=True)
        names = {tuple(each.get(name) for each in samples): name for name in samples[0]}
        merged[key] = _merge(texts, names)
    return merged


def _merge(values: Sequence[Any], names: Mapping[tuple[object, ...], str]) -> Any:
    first = values[0]
    if isinstance(first, tuple):
        parts = [_merge(each, names) for each in zip(*values, strict=False)]
        return type(first)(*parts) if hasattr(first, "_fields") else tuple(parts)
    if not isinstance(first, str) or len(set(values)) == 1:
        return first
    lines = []
    for readings in zip(*(each.split("\n") for each in values), strict=False):
        columns = zip(*(re.findall(r"\w+|\W", each) for each in readings), strict=False)
        line = "".join(words[0] if len(set(words)) == 1 else names.get(words, _UNKNOWN) for words in columns)
        if _UNKNOWN in line and line.endswith("."):
            # A declaration helps even with a gap in it, and a clause does not.
            known = "; ".join(clause for clause in line[:-1].split("; ") if _UNKNOWN not in clause)
            line = known and f"{known}."
        lines.append(line)
    return "\n".join(lines).strip()
