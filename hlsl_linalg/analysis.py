"""The way of one shader through the passes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field, replace
from typing import TYPE_CHECKING

from hlsl_linalg.contracts.marks import KEYWORDS, marked_words
from hlsl_linalg.source.diagnostics import Diagnostic, Filter
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.syntax.frontend import Frontend
from hlsl_linalg.syntax.limits import TOO_LONG_A_CHAIN

if TYPE_CHECKING:
    from hlsl_linalg.contracts.nodes import Contract
    from hlsl_linalg.flow.facts import EntryFacts
    from hlsl_linalg.ir.tree import Program
    from hlsl_linalg.syntax.unit import Unit


@struct
class Analysis:
    """All that is known of one shader. `unit` and `program` are None if it has no linalg, or is refused."""

    file: SourceFile
    options: Options
    diagnostics: list[Diagnostic]
    dependencies: dict[str, SourceFile | None]
    """Every path that was tried for an include, with what was found there."""
    includes: list[SourceFile]
    """Those of them that it compiles."""
    comments: Callable[[SourceFile], list[Span]]
    """The comments that stand in the active text of one of its files."""
    unit: Unit | None = None
    program: Program | None = None
    entries: list[EntryFacts] = field(default_factory=list)
    contracts: list[Contract] = field(default_factory=list)
    """Those without a mistake."""

    @property
    def has_contract(self) -> bool:
        """Whether any of its files seems to, if only in text that is not compiled."""
        return any(not marked_words(file).isdisjoint(KEYWORDS) for file in (self.file, *self.includes))


class Checker:
    """Analyses shaders. Keep one for many, so that what they include is read and parsed once."""

    def __init__(self, loader: Loader) -> None:
        self.frontend = Frontend(loader)

    def analyse(self, file: SourceFile, options: Options) -> Analysis:
        analysis = self.parse(file, options)
        add_findings(analysis)
        return analysis

    def parse(self, file: SourceFile, options: Options) -> Analysis:
        """The beginning of an analysis, for `add_types` and `add_findings` to go on with."""
        parsed = self.frontend.parse(file, options)
        analysis = Analysis(
            file, options, list(parsed.diagnostics), parsed.dependencies, parsed.includes, parsed.comments, parsed.unit
        )
        # A contract asks for its kernel to be judged, with or without linalg.
        if not options.all_kernels and not (parsed.unit and parsed.unit.mentions_linalg) and analysis.has_contract:
            return self.parse(file, replace(options, all_kernels=True))
        return analysis


def add_types(analysis: Analysis, whole: bool = False) -> None:
    """`whole` keeps the included declarations that nothing leads to."""
    if analysis.unit is None or analysis.program is not None:
        return
    # Imported here so that a tree without linalg never pays for the model.
    from hlsl_linalg.sema.program import build_program

    try:
        # A contract may name what no code does.
        analysis.program = build_program(analysis.unit, analysis.options, whole=whole or analysis.has_contract)
        _read_contracts(analysis, analysis.unit, analysis.program)
    except RecursionError:
        _refuse_chain(analysis, analysis.unit)


def _read_contracts(analysis: Analysis, unit: Unit, program: Program) -> None:
    marked = [file for file in dict.fromkeys((analysis.file, *analysis.includes)) if marked_words(file)]
    if marked:
        from hlsl_linalg.contracts.reading.reader import read_contracts

        analysis.contracts, mistakes = read_contracts(unit, program, map(analysis.comments, marked))
        # Text that is missing, or does not parse, may have declared what a contract names.
        if unit.is_complete and not any(diagnostic.rule == "syntax" for diagnostic in program.diagnostics):
            analysis.diagnostics += mistakes


def add_findings(analysis: Analysis, is_suppressed: Filter | None = None) -> None:
    """The flow rules ask `is_suppressed`, since they tell of each mistake once and must choose a wanted path."""
    add_types(analysis)
    if analysis.unit is not None and analysis.program is not None:
        try:
            _run_passes(analysis, analysis.unit, analysis.program, is_suppressed)
        except RecursionError:
            _refuse_chain(analysis, analysis.unit)


def _run_passes(analysis: Analysis, unit: Unit, program: Program, is_suppressed: Filter | None) -> None:
    from hlsl_linalg.flow.interpreter.entry import interpret
    from hlsl_linalg.rules.judge import judge

    options, findings = analysis.options, []
    # Past a limit, the interpreter would only run into the same code again.
    if not any(diagnostic.rule == "limit-exceeded" for diagnostic in program.diagnostics):
        analysis.entries = [interpret(entry, options) for entry in program.entries]
        findings = judge(unit, program, analysis.entries, options, is_suppressed)
        if program.undeclared:
            from hlsl_linalg.rules.undeclared import check_undeclared

            findings = check_undeclared(unit, program, options.all_kernels) + findings
    analysis.diagnostics = _without_echoes(analysis.diagnostics + program.diagnostics + findings)


def _refuse_chain(analysis: Analysis, unit: Unit) -> None:
    """The passes recurse from a value to what it is made of, so Python's stack sets a limit."""
    functions = [entry.function for entry in analysis.program.entries] if analysis.program else []
    span = unit.locate(functions[0].start, functions[0].end)[0] if functions else Span(analysis.file, 0, 0)
    analysis.unit, analysis.program, analysis.entries, analysis.contracts = None, None, [], []
    analysis.diagnostics.append(Diagnostic("limit-exceeded", "error", TOO_LONG_A_CHAIN, span))


def _without_echoes(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """One diagnostic for a mistake, though a macro may have copied it."""
    return list({(each.rule, each.span, each.message): each for each in reversed(diagnostics)}.values())[::-1]
