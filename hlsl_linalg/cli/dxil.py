"""`hlsl-linalg dxil`."""

import sys
from itertools import chain
from typing import Annotated

import typer

from hlsl_linalg.cli.output.console import terminal_of, write_lines
from hlsl_linalg.cli.output.findings import show
from hlsl_linalg.cli.shaders import Shader, Shaders, option, reads_shaders
from hlsl_linalg.emit.disassembly import check_lines, verify
from hlsl_linalg.emit.dxil import LoweredCall, as_llvm, as_records, lowered_calls
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.disk import read_file, valid_unicode
from hlsl_linalg.project.running.checking import why_calls_are_missing
from hlsl_linalg.project.running.variants import titled
from hlsl_linalg.report.records import json_array
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.wording import counted

FORMATS = ("text", "json", "filecheck")


@reads_shaders
def dxil(
    shaders: Shaders,
    format: Annotated[str, option("--format", "FORMAT", f"{', '.join(FORMATS)}. [default: text]")] = "text",
    disassembly: Annotated[
        str | None, typer.Option("--verify", metavar="FILE.ll", help="Compare the calls with a compiler's disassembly.")
    ] = None,
) -> None:
    """Show the DXIL calls that each entry point should lower to."""
    choose("format", format, FORMATS)
    shaders.flags = shaders.flags._replace(main_only=True)
    if disassembly is not None:
        if format != "text":
            raise UserError("--verify prints its own report: leave --format out")
        shaders.finish(_verify(shaders, read_file(disassembly)))

    if format == "json":
        records = shaders.map(lambda shader: _records(shaders, shader))
        write_lines([json_array([*chain.from_iterable(records)])], sys.stdout)
    else:
        listings = shaders.map(lambda shader: _listing(shaders, shader, format))
        lines = [line for listing in listings for line in (*listing, "")][:-1]
        write_lines(map(terminal_of(sys.stdout).printable, lines), sys.stdout)
    shaders.finish()


def _records(shaders: Shaders, shader: Shader) -> list[dict[str, object]]:
    variant = {"variant": shader.variant} if shader.variant else {}
    records = as_records(valid_unicode(shader.name), _calls(shader), lambda path: valid_unicode(shaders.name(path)))
    return [record | variant for record in records]


def _listing(shaders: Shaders, shader: Shader, format: str) -> list[str]:
    title, calls = titled(shader.name, shader.variant), _calls(shader)
    if format == "filecheck":
        return [f"// {title}", *check_lines(calls)]
    return as_llvm(title, calls, shaders.name, why_calls_are_missing(shader.analysis) is None)


def _calls(shader: Shader) -> list[LoweredCall]:
    analysis = shader.analysis
    return lowered_calls(analysis.unit, analysis.entries) if analysis.unit else []


def _verify(shaders: Shaders, disassembly: SourceFile) -> int:
    if "target triple" not in disassembly.text and "@dx.op." not in disassembly.text:
        raise UserError(f"{shaders.name(disassembly.path)} is no DXIL disassembly: write one with `dxc -Fc`")
    compilations = shaders.map(lambda each: _calls(each) if each.analysis.entries or not each.analysis.unit else None)
    if len(compilations) > 1:
        raise UserError(f"--verify needs one shader in one variant, but there are {len(compilations)}")
    if not compilations or (calls := compilations[0]) is None:
        return 2
    mismatches = verify(calls, disassembly)
    verdict = f"mismatches: {len(mismatches)}" if mismatches else "they agree"
    show(mismatches, f"Compared {counted(len(calls), 'call')} with {shaders.name(disassembly.path)}: {verdict}.")
    return int(bool(mismatches))
