"""The command without a subcommand: its help and its version."""

from typing import Annotated

import typer

from hlsl_linalg import __version__
from hlsl_linalg.cli import COMMANDS
from hlsl_linalg.cli.parsing import PROGRAM, new_application


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hlsl-linalg {__version__}")
        raise typer.Exit


def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check HLSL shaders that use dx::linalg, the linear algebra API of Shader Model 6.10."""


def run_overview(arguments: list[str]) -> None:
    application = new_application()
    application.callback(no_args_is_help=True)(overview)
    for name, summary in COMMANDS.items():
        application.command(name, help=summary, short_help=summary)(lambda: None)
    typer.main.get_command(application).main(arguments, PROGRAM)
