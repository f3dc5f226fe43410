"""What a header or a snippet declares, read with the checker's own parser."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import field, replace
from typing import Final, NamedTuple

from hlsl_linalg.drift.excerpts import in_document
from hlsl_linalg.drift.spelling import Speller, integer, operands
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.frontend import Frontend
from hlsl_linalg.syntax.unit import Unit

_MATRIX_PARAMETERS: Final = ("$component", "$rows", "$columns", "$use", "$scope")
_GLUED_ANGLES: Final = r">>(?=\s*(?:::|\{|;))"


class Part(NamedTuple):
    """A piece of a declaration. Pieces that mean the same have the same `key`."""

    key: str
    shown: str
    span: Span
    default: "Part | None" = None


class Overload(NamedTuple):
    owner: str | None
    """`wide`, `thread`, or `either` for a snippet's `Matrix::`; None for a free function."""
    name: str
    span: Span
    template_parameters: list[Part]
    parameters: list[Part]
    result: Part
    constraints: list[Part]
    specifiers: frozenset[str]


class Enumerator(NamedTuple):
    value: int | None
    """None if it is no plain number."""
    span: Span


@struct
class Declarations:
    overloads: list[Overload] = field(default_factory=list)
    types: dict[str, Part] = field(default_factory=dict)
    """The struct templates of `dx::linalg`, each with its parameters and fields."""
    enumerations: dict[str, tuple[Span, dict[str, Enumerator]]] = field(default_factory=dict)
    matrix_parameters: dict[str, str] = field(default_factory=dict)
    """What this text calls the template parameters of `Matrix`."""
    examples: list[nodes.Function] = field(default_factory=list)
    """Functions with a body, outside every namespace."""
    shader_code: list[Span] = field(default_factory=list)
    """Where those stand, and the variables beside them."""
    last_line: int = 0
    """Where the last `namespace dx` closes."""
    problems: list[Diagnostic] = field(default_factory=list)


def read(
    text: str, document: SourceFile, loader: Loader, matrix_parameters: dict[str, str] | None = None
) -> Declarations:
    """`text` has the document's line numbers. A snippet is given the names that its annex has for `Matrix`."""
    found = Declarations(matrix_parameters=dict(matrix_parameters or {}))
    written = SourceFile(document.path, text)
    for glued in re.finditer(rf"//[^\n]*|/\*(?s:.*?)\*/|({_GLUED_ANGLES})", text):
        if glued[1]:
            span = in_document(Span(written, *glued.span()), document)
            message = "HLSL 2021 reads `>>` as a shift, not as the end of two templates"
            found.problems.append(Diagnostic("syntax", "error", message, span, help="write `> >`"))
    repaired = re.sub(_GLUED_ANGLES, "> >", text)
    repaired += ";" * repaired.rstrip().endswith(")")
    options = Options(defines=(("SIZE_TYPE", "int"),))
    parsed = Frontend(loader).parse(SourceFile(document.path, repaired), options, always=True)
    errors = (each for each in parsed.diagnostics if each.severity == "error")
    found.problems += [replace(each, span=in_document(each.span, document), notes=()) for each in errors]
    if parsed.unit is not None:
        _Reader(parsed.unit, document, found, is_snippet=matrix_parameters is not None).items(parsed.unit.items, 0, ())
    return found


class _Reader:
    def __init__(self, unit: Unit, document: SourceFile, found: Declarations, is_snippet: bool) -> None:
        self._unit = unit
        self._document = document
        self._found = found
        self._is_snippet = is_snippet
        self._base = 0
        self._dxil_codes: dict[str, int | None] = {}
        self._defined: set[str] = set()

    def _span(self, node: nodes.Node) -> Span:
        return in_document(self._unit.locate(self._base + node.start, self._base + node.end)[0], self._document)

    def items(self, items: Iterable[nodes.Item], base: int, path: tuple[str, ...]) -> None:
        for item in items:
            for declaration in item.declarations:
                self._base = base + item.offset
                self._declaration(declaration, path)

    def _declaration(self, declaration: nodes.Statement, path: tuple[str, ...]) -> None:
        match declaration:
            case nodes.Namespace(name=name):
                if name == "dx" and not path:
                    self._found.last_line = self._document.position(self._span(declaration).end)[0]
                self.items(declaration.items, self._base, (*path, name) if name else path)
            # A snippet may leave its namespaces open; that is the fault without words.
            case nodes.Broken(message=message, words=words) if words or not self._is_snippet:
                self._found.problems.append(Diagnostic("syntax", "error", message, self._span(declaration)))
            case nodes.Enum() if path == ("dxil",):
                self._dxil_codes = self._values(declaration)
            case nodes.Struct(members=tuple()):
                self._struct(declaration, path)
            case nodes.Function():
                self._function(declaration, path)
            case nodes.Variable() | nodes.ConstantBuffer() if not path:
                self._found.shader_code.append(self._span(declaration))

    def _function(self, function: nodes.Function, path: tuple[str, ...]) -> None:
        qualifier = [part.text for part in function.qualifier]
        if qualifier[-1:] == ["Matrix"]:
            if self._is_snippet:
                self._add_overload(function, "either", self._found.matrix_parameters)
        elif "linalg" in (*path[-1:], *qualifier) or (self._is_snippet and not path and function.body is None):
            self._add_overload(function, None, {})
        elif not path and function.body is not None:
            self._found.examples.append(function)
            self._found.shader_code.append(self._span(function.name))

    def _struct(self, node: nodes.Struct, path: tuple[str, ...]) -> None:
        name, parameters = node.name, node.templates[-1] if node.templates else ()
        positions = {each.name: f"${number}" for number, each in enumerate(parameters)}
        key = "::".join((*path, Speller(positions).qualified((name,))))
        if key in self._defined:
            message = f"`{Speller().qualified((name,))}` is defined a second time"
            self._found.problems.append(Diagnostic("syntax", "error", message, self._span(name)))
        self._defined.add(key)
        if "linalg" not in path and "__detail" not in path:
            return
        if parameters and name.arguments is None:
            self._found.types[name.text] = self._part(name, positions, lambda spell: _outline(node, spell))
        names = {each.name: stand_in for each, stand_in in zip(parameters, _MATRIX_PARAMETERS, strict=False)}
        if name.text == "Matrix" and name.arguments is None:
            self._found.matrix_parameters = names
        for member in node.members or ():
            if isinstance(member, nodes.Enum) and not parameters:
                values = self._values(member)
                words = {each.name: Enumerator(values[each.name], self._span(each)) for each in member.enumerators}
                self._found.enumerations[name.text] = self._span(name), words
            elif isinstance(member, nodes.Function) and name.text == "Matrix":
                self._add_overload(member, "wide" if name.arguments is None else "thread", names)
            elif isinstance(member, nodes.Broken):
                self._declaration(member, path)

    def _values(self, enum: nodes.Enum) -> dict[str, int | None]:
        values: dict[str, int | None] = {}
        value: int | None = -1
        for enumerator in enum.enumerators:
            written = enumerator.value
            while isinstance(written, nodes.Cast):
                written = written.operand
            if written is None:
                value = None if value is None else value + 1
            elif isinstance(written, nodes.Name):
                value = self._dxil_codes.get(written.parts[-1].text)
            else:
                value = integer(Speller()(written))
            values[enumerator.name] = value
        return values

    def _part(self, node: nodes.Node, names: dict[str, str], spell: Callable[[Speller], str]) -> Part:
        return Part(spell(Speller(names)), spell(Speller()), self._span(node))

    def _expression(self, expression: nodes.Expression, names: dict[str, str]) -> Part:
        return self._part(expression, names, lambda spell: spell(expression))

    def _add_overload(self, function: nodes.Function, owner: str | None, outer: dict[str, str]) -> None:
        result, conditions = _without_enable_if(function.result)
        templates = list(function.templates[-1]) if function.templates else []
        # A parameter that repeats one of `Matrix` serves `enable_if` alone; it and its test say nothing of the API.
        for each in templates[:]:
            default = Speller()(each.default)
            echo = {f"{each.name} == {default}", f"{default} == {each.name}"}
            rest = [condition for condition in conditions if Speller()(condition) not in echo]
            if default in outer and len(rest) < len(conditions):
                conditions, outer = rest, outer | {each.name: outer[default]}
                templates.remove(each)
        names = outer | _stand_ins(templates, function.parameters)

        def declared(node: nodes.Node, key: str, shown: str, default: nodes.Expression | None) -> Part:
            return Part(key, shown, self._span(node), self._expression(default, names) if default else None)

        specifiers = {f"[[{each.name}]]" for each in function.attributes} | (function.modifiers & {"static"})
        overload = Overload(
            owner,
            function.name.text,
            self._span(function.name),
            [declared(p, names[p.name], f"{_kind(p, Speller())} {p.name}".strip(), p.default) for p in templates],
            [declared(p, _typed(p, Speller(names)), _typed(p, Speller()), p.initializer) for p in function.parameters],
            self._expression(result, names),
            [self._expression(condition, names) for condition in conditions],
            frozenset(specifiers),
        )
        self._found.overloads.append(overload)


def _without_enable_if(result: nodes.Expression) -> tuple[nodes.Expression, list[nodes.Expression]]:
    if isinstance(result, nodes.Name) and [part.text for part in result.parts[-2:]] == ["enable_if", "type"]:
        arguments = result.parts[-2].arguments or ()
        if len(arguments) == 2:
            return arguments[1], operands(arguments[0], "&&")
    return result, []


def _kind(parameter: nodes.TemplateParameter, spell: Speller) -> str:
    return spell(parameter.type) or "typename"


def _typed(variable: nodes.Variable, spell: Speller) -> str:
    """A by-value `const` is no part of a signature."""
    modifiers = sorted(variable.modifiers - {"const", "in"})
    return " ".join([*modifiers, spell(variable.type)]) + "".join(f"[{spell(each)}]" for each in variable.dimensions)


def _outline(node: nodes.Struct, spell: Speller) -> str:
    variables = (each for each in node.members or () if isinstance(each, nodes.Variable))
    fields = [v for v in variables if "static" not in v.modifiers and not v.name.text.startswith("__")]
    text = f"{node.name.text}<{', '.join(_kind(each, spell) for each in node.templates[-1])}>"
    return text + f" {{ {' '.join(f'{_typed(each, spell)} {each.name.text};' for each in fields)} }}" * bool(fields)


def _stand_ins(templates: list[nodes.TemplateParameter], parameters: tuple[nodes.Variable, ...]) -> dict[str, str]:
    """Names that follow from where a template parameter is used, so that renaming or reordering changes no type."""
    used = Speller()
    for parameter in parameters:
        _typed(parameter, used)
    order = {name: number for number, name in enumerate(dict.fromkeys(used.mentioned))}
    counts: Counter[str] = Counter()
    names = {}
    for each in sorted(templates, key=lambda each: order.get(each.name, -1)):
        kind = f"${'deduced' if each.name in order else 'given'} {_kind(each, Speller({}))}"
        counts[kind] += 1
        names[each.name] = f"{kind} {counts[kind]}"
    return names
