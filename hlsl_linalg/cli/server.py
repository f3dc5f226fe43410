"""`hlsl-linalg server`."""

from typing import Annotated

import typer

from hlsl_linalg.project.configuration.settings import Settings, revision
from hlsl_linalg.project.files.paths import canonical_path
from hlsl_linalg.server.protocol.loop import serve


def server(
    api: Annotated[str | None, typer.Option(metavar="REVISION", help="As for `check`.")] = None,
    config: Annotated[str | None, typer.Option(metavar="FILE", help="As for `check`.")] = None,
    # Many editors pass it to every server.
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
) -> None:
    """Run the language server, on standard input and output. An editor starts it."""
    raise typer.Exit(serve(Settings(api=api and revision(api)), config and canonical_path(config)))
