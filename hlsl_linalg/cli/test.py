"""`hlsl-linalg test`."""

import os
import sys
from typing import Annotated

from hlsl_linalg.cli.batch import Batch, Changed, ExitZero, Format, Ignore, Jobs, NoCache, Select, rule_flags
from hlsl_linalg.cli.output.console import complain, terminal_of, write_lines
from hlsl_linalg.cli.output.formats import FORMATS, show_run
from hlsl_linalg.cli.shaders import Devices, Shader, Shaders, option, reads_shaders
from hlsl_linalg.cli.values.limits import MaxMemory, MaxSteps, MaxThreads, Seed, limits_of, whole_number
from hlsl_linalg.project.configuration.settings import Settings, Testing, devices
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.testing.commands import for_testing
from hlsl_linalg.report.run import Run
from hlsl_linalg.source.wording import counted


@reads_shaders
def test(
    shaders: Shaders,
    format: Format = "full",
    seed: Seed = "0",
    effort: Annotated[str, option("--effort", "N", "Try N times as many sizes, and larger ones. [default: 1]")] = "1",
    init: Annotated[bool, option("--init", None, "Print a first contract for each entry point, and stop.")] = False,
    select: Select = None,
    ignore: Ignore = None,
    device: Devices = None,
    max_steps: MaxSteps = None,
    max_threads: MaxThreads = None,
    max_memory: MaxMemory = None,
    changed: Changed = False,
    exit_zero: ExitZero = False,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Check shaders, then run each kernel that has a contract at many sizes, and report the smallest that fail.

    The exit status is 0 when clean, 1 for errors or warnings, and 2 if something could not be checked or there is no
    contract at all.
    """
    choose("format", format, FORMATS)
    if init:
        _print_drafts(shaders)
    # Small products gain nothing from threads, which would only spin and crowd out the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    limits = limits_of(max_steps, max_threads, max_memory)
    testing = Testing(whole_number("--seed", seed, 0), whole_number("--effort", effort, 1), limits)
    flags = Settings(devices=devices(device)).over(rule_flags(select, ignore)).over(shaders.flags)
    shaders.flags = for_testing(flags, testing, shaders.configuration_file)
    batch = Batch(shaders, changed=changed, jobs=jobs, no_cache=no_cache, label="Testing")
    shaders.reporter.progress = batch.progress.show_part
    run = batch.run()
    show_run(run, format, sys.stdout, _summary(run))
    # A commit need not touch a kernel that has a contract.
    if not changed and not any(report.has_contract for _, report in run.results):
        complain("no contract was found; `hlsl-linalg test --init FILE` prints a first one")
        sys.exit(2)
    sys.exit(0 if exit_zero and run.status == 1 else run.status)


def _summary(run: Run) -> str:
    reports = [report for _, report in run.results if report.api]
    tested, untested = sum(each.tested_entries for each in reports), sum(each.untested_entries for each in reports)
    scope = f"{counted(tested, 'entry point')} in {counted(len(reports), 'file')}{run.against}"
    runs = f", with {counted(sum(each.runs for each in reports), 'run')}" * bool(tested)
    outcome = run.counts or ("no problems" if tested else "nothing was run")
    gaps = {"untested": untested, "with no `expect` line": sum(each.uncompared_entries for each in reports)}
    told = ", ".join([f"{count} {what}" for what, count in gaps.items() if count])
    return f"Tested {scope}{runs}{f' ({told})' * bool(told)}: {outcome}."


def _print_drafts(shaders: Shaders) -> None:
    from hlsl_linalg.project.testing.drafts import draft_contract

    def drafts(shader: Shader) -> dict[str, list[str]]:
        program = shader.analysis.program
        kernels = [each for each in shader.analysis.entries if each.entry.stage == "compute"]
        return {
            f"// For `{each.entry.function.name}` in {shader.name}, directly above its attributes:": draft_contract(
                each, program
            )
            for each in kernels
            if program
        }

    shaders.flags = shaders.flags._replace(all_kernels=True)
    # Of several variants, the first speaks.
    found: dict[str, list[str]] = {}
    for each in shaders.map(drafts):
        found |= {title: lines for title, lines in each.items() if title not in found}
    if not found:
        raise UserError("there is no compute entry point to write a contract for")
    lines = [line for title, draft in found.items() for line in ("", title, *draft)]
    write_lines(map(terminal_of(sys.stdout).printable, lines[1:]), sys.stdout)
    sys.exit(0)
