"""`hlsl-linalg spec`."""

import json
import sys
from typing import Annotated

import typer

from hlsl_linalg.cli.output.console import write_lines
from hlsl_linalg.emit.differences import difference_lines
from hlsl_linalg.emit.reference import api_reference
from hlsl_linalg.project.configuration.settings import revision
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.spec.model import Revision
from hlsl_linalg.spec.revisions import DEFAULT_REVISION, REVISION_NAMES, revision_named

FORMATS = ("json", "markdown")


def spec(
    api: Annotated[
        str | None, typer.Option(metavar="REVISION", help=f"{', '.join(REVISION_NAMES)}. [default: {DEFAULT_REVISION}]")
    ] = None,
    format: Annotated[str | None, typer.Option(metavar="KIND", help=f"{', '.join(FORMATS)}. [default: json]")] = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print the JSON Schema of the model instead.")] = False,
    diff: Annotated[
        tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="List what differs between two revisions.")
    ] = None,
) -> None:
    """Print the model of the API, its JSON Schema, or the differences between revisions."""
    if diff is not None:
        if api or format or schema:
            raise UserError("--diff goes with no other option")
        lines = difference_lines(*(revision_named(revision(name)) for name in diff))
    else:
        model = revision_named(revision(api or DEFAULT_REVISION))
        if choose("format", format or "json", FORMATS) == "markdown":
            if schema:
                raise UserError("the schema is JSON: leave --format out")
            lines = api_reference(model).splitlines()
        else:
            lines = [json.dumps(Revision.model_json_schema(), indent=2) if schema else model.model_dump_json(indent=2)]
    write_lines(lines, sys.stdout)
