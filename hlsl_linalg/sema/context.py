"""The state of typing one unit, and the ways in which typing can go wrong.

A mistake in linalg code is reported at once (`fail`). Any other `mistake`, or gap in our understanding (`doubt`),
gives an `Unknown` that stays silent unless it comes to touch linalg code (`escalate`).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Final, Literal

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.expressions.numeric import literal_reader
from hlsl_linalg.sema.lookup.scopes import MAX_NAMESPACE_VISITS, Argument, Meaning, Scope, Symbol, Trail, spell_instance
from hlsl_linalg.sema.relevance import API_WORDS, Relevance
from hlsl_linalg.source.diagnostics import Diagnostic, Fix, Note, Severity
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.types import BOOL, FLOAT, INT, UINT, VOID, Type
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.unit import Unit

MAX_CANDIDATES: Final = 250_000
_KEYWORDS: Final[dict[str, Meaning]] = {type.name: type for type in (UINT, INT, FLOAT, BOOL, VOID)}

ReferenceKind = Literal["type", "variable", "constant", "function", "member"]


class Compilation:
    def __init__(self, unit: Unit, options: Options, dialect: Dialect, records_references: bool) -> None:
        self.unit = unit
        self.options = options
        self.dialect = dialect
        self.native_16bit = options.native_16bit
        self.read_literal = literal_reader(options.native_16bit, options.hlsl_version > 2021)
        self.records_references = records_references
        self.program = tree.Program(native_16bit=options.native_16bit, row_major=options.row_major)
        api_words = API_WORDS.union(dialect.function_names) if unit.mentions_linalg else frozenset()
        self.relevance = Relevance(unit.items, api_words, {options.entry or "main", *options.exports})
        self.globals = Scope(None, None)
        self.globals.global_from = -1
        self.homes = self.globals.namespaces.homes
        self.globals.namespaces.on_limit = self._refuse_directives
        self.api = Scope(None, None)
        self.missing_header: Callable[[Context, nodes.Node], object] | None = None
        """Reports, at the first use of the API, why the header does not declare it."""
        self.extents: dict[Scope, list[tuple[int, int]]] = {}
        """Of each definition of the shader's own namespaces."""
        self.definitions: dict[str, list[Symbol]] = {}
        """Specialisations and out-of-line definitions, which lookup does not find."""
        self.specialisations: dict[tuple[Scope, str], object] = {}
        """Where `specialisations` keeps its index of each template's."""
        self.expansions: dict[tuple[Symbol, tuple[int, ...]], Symbol] = {}
        """Each variadic template, rewritten for the lengths of its packs."""
        self.expanded_nodes = 0
        self.assertions: list[tuple[Context, nodes.StaticAssert]] = []
        """Those at namespace scope that concern linalg. They wait until everything is declared."""
        self.specialised_traits: dict[tuple[Meaning, tuple[Argument, ...]], Type] = {}
        self.damaged_words: set[str] = set()
        """Names that text with a syntax error may have declared."""
        self.instance_count = 0
        self._candidate_count = 0
        self.suggestions: dict[tuple[Scope | Type | None, str], str] = {}
        self.spellings_compared = 0
        self.reported: set[tuple[str, int]] = set()
        self._first_reports: dict[tuple[str, str, SourceFile, int], int] = {}
        self.other_header: Diagnostic | None = None
        """Says that the shader uses Shader Model 6.9's header, or its own copy of one, once that shows."""
        self.suspects: dict[int, int] = {}
        """The index of the diagnostic of each variable whose declared type may be the mistake.

        A variable is known by its start, which is the same in all instances of a template.
        """

    def report(self, diagnostic: Diagnostic) -> None:
        """A type is often spelled twice in one declaration, and an unknown name all over: that is one mistake."""
        if self.unit.has_failed_macro and diagnostic.rule in ("syntax", "unknown-name"):
            return
        reports, span = self.program.diagnostics, diagnostic.span
        line = 0 if diagnostic.rule == "unknown-name" else span.line
        index = self._first_reports.setdefault((diagnostic.message, diagnostic.help, span.file, line), len(reports))
        if index == len(reports) or diagnostic.fix is not None:
            reports.append(diagnostic)
        elif span.line != reports[index].span.line:
            reports[index] = replace(reports[index], notes=(*reports[index].notes, Note("also used here", span)))

    def try_candidates(self, count: int, start: int, word: str) -> bool:
        """Each use of a name tries all its overloads, so their product has a limit."""
        was_within = self._candidate_count <= MAX_CANDIDATES
        self._candidate_count += count
        if was_within and self._candidate_count > MAX_CANDIDATES:
            message = f"the uses of overloads and specialisations have over {MAX_CANDIDATES:,} candidates in all"
            span = self.unit.locate(start, start + len(word))[0]
            self.report(
                Diagnostic("limit-exceeded", "error", message, span, help="give the overloads names of their own")
            )
        return self._candidate_count <= MAX_CANDIDATES

    def _refuse_directives(self, start: int) -> None:
        message = f"`using namespace` leads the uses of names to over {MAX_NAMESPACE_VISITS:,} namespaces in all"
        span = self.unit.locate(start, start + len("using"))[0]
        self.report(Diagnostic("limit-exceeded", "error", message, span, help="qualify the names instead"))

    def note(self, message: str, start: int, end: int) -> Note:
        return Note(message, self.unit.locate(start, end)[0])

    def trail_notes(self, trail: Trail | None) -> tuple[Note, ...]:
        steps = []
        while trail is not None:
            steps.append(trail)
            trail = trail.outer
        # Of a deep recursion, the two ends tell the story.
        shown = steps if len(steps) <= 8 else steps[:4] + steps[-4:]
        return tuple(self.note(f"in `{spell_instance(s.name, s.arguments)}`, used here", s.start, s.end) for s in shown)


class Context:
    """Where a node stands: its scope, what its offsets count from, and the function around it."""

    def __init__(self, compilation: Compilation, scope: Scope, base: int, is_speculative: bool = False) -> None:
        self.compilation = compilation
        self.scope = scope
        self.base = base
        self.is_speculative = is_speculative
        """Substitution failure is not an error."""
        self.function: tree.Function | None = None
        self.remembers = False
        """Set in a body, where only its own declarations change what a name means."""
        self.meanings = _KEYWORDS
        """Of the keywords and, if it `remembers`, of the names that have been declared or found and are in scope."""
        self.type_meanings = _KEYWORDS
        """The same, where only a type or a namespace may stand."""

    def forget(self) -> None:
        self.meanings, self.type_meanings = _KEYWORDS.copy(), _KEYWORDS.copy()

    def forget_names(self, names: Iterable[str]) -> None:
        for name in names:
            self.meanings.pop(name, None)
            self.type_meanings.pop(name, None)

    def leave(self, outer: Scope) -> None:
        """Close the blocks that were opened within `outer`."""
        scope = self.scope
        while scope is not outer and scope.parent is not None:
            self.forget_names(scope.symbols)
            if scope.directives:
                self.forget()
            scope = scope.parent
        self.scope = outer

    def step(self, name: str, arguments: tuple[Argument, ...], node: nodes.Node) -> Trail:
        outer = self.scope.trail
        depth = outer.depth + 1 if outer else 1
        return Trail(name, arguments, self.base + node.start, self.base + node.end, outer, depth)

    def opaque(self, node: nodes.Node, type: Type, operands: Iterable[tree.Expression] = ()) -> tree.Expression:
        return tree.Opaque(self.base + node.start, self.base + node.end, type, tuple(operands))

    def diagnostic(
        self,
        rule: str,
        message: str,
        start: int,
        end: int,
        help: str = "",
        notes: tuple[Note, ...] = (),
        fix: Fix | None = None,
    ) -> Diagnostic:
        span, through_macros = self.compilation.unit.locate(start, end)
        notes = through_macros + notes + self.compilation.trail_notes(self.scope.trail)
        severity: Severity = "warning" if rule == "not-checked" else "error"
        return Diagnostic(rule, severity, message, span, notes, help=help, fix=fix)

    def fail_at(
        self,
        rule: str,
        message: str,
        start: int,
        end: int,
        help: str = "",
        notes: tuple[Note, ...] = (),
        fix: Fix | None = None,
    ) -> ErrorType:
        """Report a mistake in linalg code at absolute offsets, once for all instances of its text."""
        if self.is_speculative:
            return ErrorType(lambda: self.diagnostic(rule, message, start, end, help, notes, fix), True)
        if (rule, start) not in self.compilation.reported:
            self.compilation.reported.add((rule, start))
            self.compilation.report(self.diagnostic(rule, message, start, end, help, notes, fix))
        return ErrorType(None, True)

    def blame(
        self,
        value: tree.Expression,
        rule: str,
        message: str,
        help: str,
        notes: tuple[Note, ...] = (),
        fix: Fix | None = None,
    ) -> ErrorType:
        """Report a value of the wrong type. Further uses of one misdeclared variable join the first as notes."""
        compilation, variable = self.compilation, tree.root_variable(value)
        reports = compilation.program.diagnostics
        if variable is None or self.is_speculative or fix is not None:
            return self.fail_at(rule, message, value.start, value.end, help, notes, fix)
        if variable.start in compilation.suspects:
            index, use = compilation.suspects[variable.start], compilation.note(message, value.start, value.end)
            first = reports[index]
            if use.span not in (first.span, *[note.span for note in first.notes]):
                reports[index] = replace(first, notes=(*first.notes, use))
            return ErrorType(None, True)
        if variable.end > variable.start and variable.name != "this":
            declared = f"`{variable.name}` is declared here as `{variable.type.name}`"
            notes += (compilation.note(declared, variable.start, variable.end),)
        count = len(reports)
        failure = self.fail_at(rule, message, value.start, value.end, help, notes)
        if len(reports) > count and isinstance(value, tree.Read) and variable.storage != "in":
            compilation.suspects[variable.start] = count
        return failure

    def fail(self, rule: str, message: str, node: nodes.Node, help: str = "") -> ErrorType:
        return self.fail_at(rule, message, self.base + node.start, self.base + node.end, help)

    def mistake(self, rule: str, message: str, node: nodes.Node, help: Callable[[], str] = str) -> ErrorType:
        """A mistake in ordinary HLSL, which is the compiler's to report unless it touches linalg."""
        start, end = self.base + node.start, self.base + node.end
        return ErrorType(lambda: self.diagnostic(rule, message, start, end, help()), True)

    def doubt(self, reason: str, node: nodes.Node) -> ErrorType:
        """Something that we do not understand, and that may be right."""
        start, end = self.base + node.start, self.base + node.end
        return ErrorType(lambda: self.diagnostic("not-checked", tree.NOT_CHECKED + reason, start, end))

    def escalate(self, unknown: ErrorType, start: int = -1, end: int = -1) -> None:
        """An unknown touches linalg code, at these absolute offsets if given: say why it is unknown."""
        if unknown.explain is None or self.is_speculative:
            return
        found = unknown.explain()
        unknown.explain = None
        notes = found.notes
        if start >= 0:
            use = self.compilation.note("linalg code depends on it here", start, end)
            if use.span and (use.span.file, use.span.line) != (found.span.file, found.span.line):
                notes += (use,)
        self.compilation.report(replace(found, notes=notes))

    def refer(
        self, node: nodes.Node, kind: ReferenceKind, name: str, type: Type, value: float | None, symbol: Symbol | None
    ) -> None:
        if self.compilation.records_references and not self.is_speculative:
            definition = (symbol.start, symbol.end) if symbol and symbol.start >= 0 else None
            start = self.base + node.start
            reference = tree.Reference(start, start + len(name), kind, name, type, value, definition)
            self.compilation.program.references.append(reference)


@struct
class Site:
    """A call, with its arguments typed."""

    context: Context
    node: nodes.Node
    name: nodes.Node
    word: str
    template_arguments: tuple[Argument, ...] | None
    arguments: tuple[tree.Expression, ...]
