"""Shows diagnostics that come from elsewhere than checking a shader."""

import sys

from hlsl_linalg.cli.output.console import terminal_of, write_lines
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.findings import Finding
from hlsl_linalg.project.running.reports import Job, Report
from hlsl_linalg.report import full
from hlsl_linalg.report.run import Run
from hlsl_linalg.source.diagnostics import Diagnostic


def show(diagnostics: list[Diagnostic], summary: str) -> None:
    terminal = terminal_of(sys.stdout)
    results = [(Job("", each.span.file.path, Settings()), Report((Finding.of(each),))) for each in diagnostics]
    write_lines([*full.render(Run(results, relative), terminal), terminal.printable(summary)], sys.stdout)
