"""Shows diagnostics that come from elsewhere than checking a shader."""

import sys

from hlsl_linalg.cli.console import terminal_of, write_lines
from hlsl_linalg.project.disk import relative
from hlsl_linalg.project.findings import Finding
from hlsl_linalg.project.reports import Job, Report
from hlsl_linalg.project.settings import Settings
from hlsl_linalg.report import full
from hlsl_linalg.report.run import Run
from hlsl_linalg.source.diagnostics import Diagnostic


def show(path: str, diagnostics: list[Diagnostic], summary: str) -> None:
    terminal = terminal_of(sys.stdout)
    run = Run([(Job(relative(path), path, Settings()), Report(tuple(map(Finding.of, diagnostics))))], relative)
    write_lines([*full.render(run, terminal), terminal.printable(summary)], sys.stdout)
