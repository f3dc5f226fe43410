"""`hlsl-linalg run`."""

import os
import sys
from math import prod
from typing import Annotated

from hlsl_linalg.cli.batch import ExitZero, Format, Ignore, Select, rule_flags
from hlsl_linalg.cli.output.console import Progress, terminal_of
from hlsl_linalg.cli.output.formats import FORMATS, show_run
from hlsl_linalg.cli.shaders import Shaders, Word, Words, option, reads_shaders
from hlsl_linalg.cli.values import arrays
from hlsl_linalg.cli.values.bindings import BindingReader, assignments
from hlsl_linalg.cli.values.expected import Expected, describe, share
from hlsl_linalg.cli.values.limits import MaxMemory, MaxSteps, MaxThreads, Seed, limits_of, whole_number
from hlsl_linalg.contracts.arrays.diagnosis import Result
from hlsl_linalg.execute.limits import Limits
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.execution import Dispatch, Prepared, prepare
from hlsl_linalg.project.running.reports import Job, Report
from hlsl_linalg.report.run import Run
from hlsl_linalg.source.wording import counted, suggestion


@reads_shaders
def run(
    shaders: Shaders,
    groups: Annotated[Word, option("--groups", "X[,Y[,Z]]", "The dispatch. [default: the contract's, or 1]")] = None,
    given: Annotated[Words, option("--set", "NAME=VALUE", "Give a constant or a buffer.")] = None,
    save: Annotated[
        Words, option("--save", "NAME=FILE", "Write a buffer to a .npy file, or else as raw bytes.")
    ] = None,
    expect: Annotated[Words, option("--expect", "NAME=VALUE", "Report where a buffer differs from this.")] = None,
    within: Annotated[Word, option("--within", "SHARE", "The error allowed, as a share of the largest value.")] = None,
    wave_size: Annotated[Word, option("--wave-size", "N", "Lanes in a wave. [default: 32, if allowed]")] = None,
    seed: Seed = "0",
    format: Format = "full",
    select: Select = None,
    ignore: Ignore = None,
    max_steps: MaxSteps = None,
    max_threads: MaxThreads = None,
    max_memory: MaxMemory = None,
    exit_zero: ExitZero = False,
) -> None:
    """Execute a compute shader on the CPU, and watch every access.

    PATH must name one file. A value is a number, a list such as 1,2,3, a .npy file, a file of raw bytes, or a type and
    shape for random data, such as "f16[64,32]" or "u32[8] from 0 to 9". With a contract, only the constants are needed.
    The exit status is 0 when clean, 1 for errors or warnings, and 2 if the shader could not be run.
    """
    choose("format", format, FORMATS)
    limits, number = Limits(**dict(limits_of(max_steps, max_threads, max_memory))), whole_number("--seed", seed, 0)
    counts = None if groups is None else [whole_number("--groups", each.strip(), 0) for each in groups.split(",")]
    lanes = None if wave_size is None else whole_number("--wave-size", wave_size, 1)
    files, expectations, tolerance = assignments("--save", save), assignments("--expect", expect), share(within)
    if within and not expectations:
        raise UserError("`--within` applies to `--expect`; a contract says `within` on its `expect` line")
    shaders.flags = rule_flags(select, ignore).over(shaders.flags)
    job, prepared = _prepared(shaders)
    kernel = prepared.kernel()
    contract = prepared.contract(kernel)
    sizes = [name for name, type in contract.unknowns.items() if type is None] if contract else []
    bindings = BindingReader(kernel.inputs, sizes, number, limits.memory).read(assignments("--set", given))
    has_contract = contract or any(each.rule == "invalid-contract" for each in prepared.analysis.diagnostics)
    dispatch = Dispatch(prepared, kernel, counts or (None if has_contract else [1]), bindings, number, limits)
    _check_names(dispatch, files, expectations, job.path)
    expected = [Expected(name, text, dispatch, tolerance) for name, text in expectations.items()]

    with Progress(1, "Running groups") as progress:
        outcome, diagnostics = dispatch.run(lanes, progress.show)
    if outcome.is_complete:
        diagnostics += [found for each in expected for found in each.differences(outcome)]
    findings = tuple(prepared.findings(prepared.size_findings(kernel) + diagnostics))
    api, uses_linalg = prepared.variant.options.api, kernel.entry.function.uses_linalg
    report = Run([(job, Report(findings, api, is_guess=prepared.is_guess, uses_linalg=uses_linalg))], shaders.name)
    lines = [line for name, like in dispatch.results().items() for line in describe(name, outcome, like)]
    # Half a result must not take the place of a file that may hold a whole one.
    for name, path in files.items() if outcome.is_complete else ():
        arrays.save(path, Result.of(name, outcome, dispatch.results()[name]).values)
    lines += ["Nothing is saved, since the run did not finish."] * bool(files and not outcome.is_complete)
    scope = f"`{kernel.entry.function.name}` in {counted(prod(dispatch.groups), 'group')}"
    against = report.against + ", and held it to its contract" * dispatch.has_expectations
    lines.append(
        f"Ran {scope} of {counted(prod(kernel.group_size), 'thread')}{against}: {report.counts or 'no problems'}."
    )
    show_run(report, format, sys.stdout, "\n".join(map(terminal_of(sys.stdout).printable, lines)))
    sys.exit(0 if exit_zero and report.status == 1 else report.status)


def _prepared(shaders: Shaders) -> tuple[Job, Prepared]:
    if len(shaders.paths) > 1 or os.path.isdir(shaders.paths[0]) or len(jobs := shaders.jobs(shaders.paths)) != 1:
        raise UserError("`run` takes one shader file")
    try:
        file = shaders.reporter.loader.open(jobs[0].path)
    except UserError as error:
        raise UserError(jobs[0].problem or f"{jobs[0].name}: {error}") from None
    return jobs[0], prepare(shaders.reporter.checker, file, jobs[0].settings)


def _check_names(dispatch: Dispatch, files: dict[str, str], expectations: dict[str, str], shader: str) -> None:
    """Before the run, which may be long."""
    results = dispatch.results()
    for name in [*files, *expectations]:
        if name not in results:
            known = dispatch.kernel.inputs.get(name)
            reason = "is not given with `--set`" if known and known.is_writable else "is no writable buffer"
            raise UserError(f"`{name}` {reason}{'' if known else suggestion(name, results)}")
    if len({os.path.normcase(os.path.realpath(path)) for path in files.values()}) < len(files):
        raise UserError("`--save` names one file for two buffers")
    for path in filter(os.path.isdir, files.values()):
        raise UserError(f"cannot write {path}: it is a folder")
    for path in files.values():
        if os.path.exists(path) and os.path.exists(shader) and os.path.samefile(path, shader):
            raise UserError(f"cannot write {path}: it is the shader")
