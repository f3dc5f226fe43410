"""The way of one shader through the passes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from typing import TYPE_CHECKING

from hlsl_linalg.source.diagnostics import Diagnostic, Filter
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.syntax.frontend import Frontend
from hlsl_linalg.syntax.limits import TOO_LONG_A_CHAIN

if TYPE_CHECKING:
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
        return Analysis(
            file, options, list(parsed.diagnostics), parsed.dependencies, parsed.includes, parsed.comments, parsed.unit
        )


def add_types(analysis: Analysis) -> None:
    if analysis.unit is None or analysis.program is not None:
        return
    # Imported here so that a tree without linalg never pays for the model.
    from hlsl_linalg.sema.program import build_program

    try:
        analysis.program = build_program(analysis.unit, analysis.options)
    except RecursionError:
        _refuse_chain(analysis, analysis.unit)


def add_findings(analysis: Analysis, is_suppressed: Filter | None = None) -> None:
    """The flow rules ask `is_suppressed`, since they tell of each mistake once and must choose a wanted path."""
    add_types(analysis)
    if analysis.unit is not None and analysis.program is not None:
        try:
            _run_passes(analysis, analysis.unit, analysis.program, is_suppressed)
        except RecursionError:
            _refuse_chain(analysis, analysis.unit)


def _run_passes(analysis: Analysis, unit: Unit, program: Program, is_suppressed: Filter | None) -> None:
    from hlsl_linalg.flow.interpreter.inlining import interpret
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
    analysis.unit, analysis.program, analysis.entries = None, None, []
    analysis.diagnostics.append(Diagnostic("limit-exceeded", "error", TOO_LONG_A_CHAIN, span))


def _without_echoes(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """One diagnostic for a mistake, though a macro may have copied it."""
    return list({(each.rule, each.span, each.message): each for each in reversed(diagnostics)}.values())[::-1]
