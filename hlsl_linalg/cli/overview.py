"""The command without a subcommand: its help and its version."""

from typing import Annotated

import typer

from hlsl_linalg import __version__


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
