"""The way of one shader through the passes."""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING

from hlsl_linalg.source.diagnostics import Diagnostic, Filter
from hlsl_linalg.source.files import Loader, SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.syntax.frontend import Frontend

if TYPE_CHECKING:
    from hlsl_linalg.flow.facts import EntryFacts
    from hlsl_linalg.sema.tree import Program
    from hlsl_linalg.syntax.unit import Unit


@struct
class Analysis:
    """All that is known of one shader. `unit` and `program` are None when nothing in it mentions linalg."""

    file: SourceFile
    options: Options
    diagnostics: list[Diagnostic]
    dependencies: dict[str, SourceFile | None]
    """Every path that was tried for an include, with what was found there."""
    unit: Unit | None = None
    program: Program | None = None
    entries: list[EntryFacts] = field(default_factory=list)


class Checker:
    """Analyses shaders. Keep one for many, so that what they include is read and parsed once."""

    def __init__(self, loader: Loader) -> None:
        self.frontend = Frontend(loader)

    def analyse(self, file: SourceFile, options: Options, *, is_suppressed: Filter | None = None) -> Analysis:
        """The flow rules ask `is_suppressed`, since they tell of each mistake once and must choose a wanted path."""
        parsed = self.frontend.parse(file, options)
        analysis = Analysis(file, options, list(parsed.diagnostics), parsed.dependencies, parsed.unit)
        if parsed.unit is None:
            return analysis

        # Imported here so that a tree without linalg never pays for the model.
        from hlsl_linalg.flow.interpreter import interpret
        from hlsl_linalg.rules.judge import judge
        from hlsl_linalg.rules.reach import too_long_a_chain
        from hlsl_linalg.sema.program import build_program

        analysis.program = program = build_program(parsed.unit, options)
        findings = []
        # Past a limit, the interpreter would only run into the same code again.
        if not any(diagnostic.rule == "limit-exceeded" for diagnostic in program.diagnostics):
            try:
                analysis.entries = [interpret(entry, options) for entry in program.entries]
                findings = judge(parsed.unit, program, analysis.entries, options, is_suppressed)
            except RecursionError:
                analysis.entries, findings = [], [too_long_a_chain(parsed.unit, program)]
        analysis.diagnostics = _without_echoes(analysis.diagnostics + program.diagnostics + findings)
        return analysis


def _without_echoes(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """One diagnostic for a mistake, though a macro may have copied it."""
    return list({(each.rule, each.span, each.message): each for each in reversed(diagnostics)}.values())[::-1]
