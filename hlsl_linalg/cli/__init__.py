"""The `hlsl-linalg` command. Each subcommand is the function of its name in the module of its name."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from hlsl_linalg import __version__
from hlsl_linalg.cli.console import complain
from hlsl_linalg.cli.parsing import Command, ShaderCommand
from hlsl_linalg.project.errors import UserError

COMMANDS = {
    "check": "Diagnose shader files and folders.",
}


def main() -> None:
    # Analyses are large graphs that die all at once; frequent collections would only walk them again and again.
    gc.set_threshold(100_000, 10, 10)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    # Spares the interpreter a last walk over everything.
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    program = "hlsl-linalg"
    if arguments and arguments[0] in COMMANDS:
        name, *arguments = arguments
        function = getattr(import_module(f"{__name__}.{name}"), name)
        app.command(cls=ShaderCommand if hasattr(function, "reads_shaders") else Command)(function)
        program += f" {name}"
    else:
        app.callback(no_args_is_help=True)(_overview)
        for name, summary in COMMANDS.items():
            app.command(name, help=summary)(lambda: None)
    try:
        typer.main.get_command(app).main(arguments, program)
    except UserError as error:
        complain(str(error))
        return 2
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hlsl-linalg {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check HLSL shaders that use dx::linalg, the linear algebra API of Shader Model 6.10."""
