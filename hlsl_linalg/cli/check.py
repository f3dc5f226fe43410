"""`hlsl-linalg check`."""

import sys
from typing import Annotated

import typer

from hlsl_linalg.cli.console import terminal_of, write_lines
from hlsl_linalg.cli.shaders import Shaders, reads_shaders
from hlsl_linalg.project.errors import choose
from hlsl_linalg.report import full, records
from hlsl_linalg.report.run import Run

FORMATS = {"full": full.render, "json": records.render}


@reads_shaders
def check(shaders: Shaders, format: Annotated[str, typer.Option(help=", ".join(FORMATS))] = "full") -> None:
    """Diagnose shader files and folders."""
    render = FORMATS[choose("format", format, FORMATS)]
    run = Run([(job, shaders.reporter.report(job)) for job in shaders.jobs()])
    write_lines(render(run, terminal_of(sys.stdout)), sys.stdout)
    write_lines([run.summary], sys.stdout if format == "full" else sys.stderr)
    raise typer.Exit(run.status)
