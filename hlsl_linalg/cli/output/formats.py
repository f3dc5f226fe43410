"""Shows findings in the format that was asked for."""

import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TextIO

from hlsl_linalg.cli.output.console import complain, terminal_of, write_lines
from hlsl_linalg.report.run import Run
from hlsl_linalg.report.terminal import Terminal

FORMATS = {
    "full": "full.render",
    "concise": "lines.concise",
    "json": "records.render",
    "github": "lines.github",
    "sarif": "sarif.render",
    "msvc": "lines.msvc",
}
DOCUMENTS = ("json", "sarif")


def show_run(run: Run, format: str, stream: TextIO, summary: str) -> None:
    module, _, function = FORMATS[format].partition(".")
    render: Callable[[Run, Terminal], Iterator[str]] = getattr(import_module(f"hlsl_linalg.report.{module}"), function)
    write_lines(render(run, terminal_of(stream)), stream)
    if format in DOCUMENTS:
        complain_of_failures(run)
    write_lines([summary], stream if format in ("full", "concise") else sys.stderr)


def complain_of_failures(run: Run) -> None:
    for finding in run.findings:
        if finding.is_failure:
            complain(f"{run.name(finding.place.file)}: {finding.message}")
