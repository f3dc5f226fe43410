"""`hlsl-linalg requirements`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

from hlsl_linalg.analysis import Analysis, add_types
from hlsl_linalg.cli.output.console import terminal_of, write_bytes, write_lines
from hlsl_linalg.cli.shaders import Devices, Shader, Shaders, option, reads_shaders
from hlsl_linalg.project.configuration.devices import load_devices
from hlsl_linalg.project.configuration.settings import DEVICE_RULES, Settings, devices
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.disk import valid_unicode
from hlsl_linalg.project.running.checking import why_calls_are_missing
from hlsl_linalg.report.records import json_array
from hlsl_linalg.report.requirements import Data, as_data
from hlsl_linalg.report.requirements_text import block_dump, device_table, report, title
from hlsl_linalg.requirements.summary import summarise
from hlsl_linalg.requirements.usage.psv0 import Block
from hlsl_linalg.syntax.frontend import Frontend

FORMATS = ("text", "json", "table", "psv0", "psv0-binary")


class _Function(NamedTuple):
    data: Data
    block: Block | None


@reads_shaders
def requirements(
    shaders: Shaders,
    format: Annotated[str, option("--format", "FORMAT", f"{', '.join(FORMATS)}. [default: text]")] = "text",
    device: Devices = None,
) -> None:
    """Show what each entry point needs of a device and of its host, and what it costs.

    The exit status is 1 if a shader has errors or warnings, or may not run on one of the devices.
    """
    choose("format", format, FORMATS)
    # The report says what these rules would.
    quiet = tuple((rule, "off") for rule in DEVICE_RULES)
    shaders.flags = Settings(devices=devices(device), levels=quiet, main_only=True).over(shaders.flags)
    functions = [each for found in shaders.map(lambda shader: _examine(shaders, shader)) for each in found]
    data = [function.data for function in functions]
    if format == "json":
        write_lines([json_array(data)], sys.stdout)
    elif format == "psv0-binary":
        if not functions:
            shaders.finish(2)
        _write_block(functions)
    else:
        lines = _dumps(functions) if format == "psv0" else _text(data, only_table=format == "table")
        write_lines(map(terminal_of(sys.stdout).printable, lines), sys.stdout)
    verdicts = [verdict for each in data for verdict in each["devices"]]
    is_doubted = any(problem["severity"] != "note" for verdict in verdicts for problem in verdict["problems"])
    shaders.finish(int(is_doubted or any(verdict["verdict"] == "unknown" for verdict in verdicts)))


def _examine(shaders: Shaders, shader: Shader) -> list[_Function]:
    analysis = shader.analysis
    is_complete = why_calls_are_missing(analysis) is None
    if analysis.unit is None:
        analysis = _with_entry_points(analysis, shaders.reporter.checker.frontend)
    if analysis.unit is None:
        return []
    summary = summarise(
        analysis, load_devices(shader.settings.devices, shaders.reporter.loader)[0], is_complete=is_complete
    )
    variant = {"variant": shader.variant} if shader.variant else {}
    heading = {"shader": valid_unicode(shader.name), **variant, "api": analysis.options.api}
    described = as_data(summary, analysis.unit, lambda path: valid_unicode(shaders.name(path)))
    return [_Function(heading | data, each.block) for data, each in zip(described, summary.functions, strict=True)]


def _with_entry_points(analysis: Analysis, frontend: Frontend) -> Analysis:
    """Checking does not parse a shader without linalg, but its entry points belong in the report."""
    parsed = replace(analysis, unit=frontend.parse(analysis.file, analysis.options, always=True).unit)
    add_types(parsed)
    return parsed


def _text(functions: list[Data], *, only_table: bool) -> Iterator[str]:
    if only_table:
        yield from device_table([each | {"devices": each["devices"] or [each["tier1_verdict"]]} for each in functions])
        return
    blocks = [lines for lines in (*map(list, map(report, functions)), list(device_table(functions))) if lines]
    for index, lines in enumerate(blocks):
        if index and max(len(lines), len(blocks[index - 1])) > 1:
            yield ""
        yield from lines


def _dumps(functions: list[_Function]) -> Iterator[str]:
    for data, block in functions:
        if block and block.data:
            yield f"{title(data)}: {len(block.data)} bytes"
            yield from (f"  {line}" for line in block_dump(block))
        else:
            yield f"{title(data)}: no block, as {_why_no_block(data)}"


def _why_no_block(function: Data) -> str:
    if not function["in_container"]:
        return f"compilers of API {function['api']} write none"
    return "a library has RDAT instead (see --format json)" if function["rdat"] else "it has no usage records"


def _write_block(functions: list[_Function]) -> None:
    if len(functions) > 1:
        raise UserError(f"psv0-binary needs one entry point in one variant, but there are {len(functions)}")
    for data, block in functions:
        if block is None:
            raise UserError(f"{title(data)} has no PSV0 block, as {_why_no_block(data)}")
        write_bytes(block.data)
