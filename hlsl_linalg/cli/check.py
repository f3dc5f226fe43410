"""`hlsl-linalg check`."""

import sys
from typing import Annotated

from hlsl_linalg.cli.batch import (
    AllKernels,
    Batch,
    Changed,
    ExitZero,
    Format,
    Ignore,
    Jobs,
    NoCache,
    Select,
    rule_flags,
)
from hlsl_linalg.cli.output.console import terminal_of, write_lines
from hlsl_linalg.cli.output.formats import DOCUMENTS, FORMATS, complain_of_failures, show_run
from hlsl_linalg.cli.shaders import Devices, Shaders, Word, option, reads_shaders
from hlsl_linalg.project.configuration.settings import Settings, devices, revision
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.running.reports import Job
from hlsl_linalg.source.wording import counted


@reads_shaders
def check(
    shaders: Shaders,
    format: Format = "full",
    select: Select = None,
    ignore: Ignore = None,
    all_kernels: AllKernels = False,
    device: Devices = None,
    migrate_to: Annotated[Word, option("--migrate-to", "REVISION", "Report calls whose meaning changes there.")] = None,
    fix: Annotated[bool, option("--fix", None, "Apply the fixes that are certain.")] = False,
    diff: Annotated[bool, option("--diff", None, "Print what --fix would change, and change nothing.")] = False,
    changed: Changed = False,
    exit_zero: ExitZero = False,
    show_settings: Annotated[bool, option("--show-settings", None, "Explain each file's settings, and stop.")] = False,
    jobs: Jobs = None,
    no_cache: NoCache = False,
    dump: Annotated[Word, option("--dump", None, "")] = None,
) -> None:
    """Diagnose shader files and folders.

    DXC's other options are accepted too, and @FILE reads arguments from a file.
    The exit status is 0 when clean, 1 for errors or warnings, and 2 if something could not be checked.
    """
    choose("format", format, FORMATS)
    if diff and format in DOCUMENTS:
        raise UserError(f"`--diff` prints a diff, so it cannot go with `--format {format}`, which lists the fixes too")
    own = Settings(
        all_kernels=all_kernels or None, devices=devices(device), migrate_to=migrate_to and revision(migrate_to)
    )
    shaders.flags = own.over(rule_flags(select, ignore)).over(shaders.flags)
    if dump:
        from hlsl_linalg.cli.output.dump import print_stage

        print_stage(shaders, dump)
    batch = Batch(shaders, changed=changed, jobs=jobs, no_cache=no_cache)
    if show_settings:
        _show_settings(shaders, batch.jobs)
        return

    run = batch.run()
    if migrate_to and {report.api for _, report in batch.results if report.uses_linalg} == {migrate_to}:
        raise UserError(f"the shaders are already read as {migrate_to}: name their present revision with `--api`")
    if diff:
        from hlsl_linalg.cli.output.fixing import print_diff

        run, fixer = batch.fixed(run), batch.fixer
        print_diff(fixer.changes, shaders.stdin)
        complain_of_failures(run)
        write_lines([f"Would fix {counted(fixer.count, 'finding')}, leaving {len(run.findings)}."], sys.stderr)
        status = max(run.status, int(bool(fixer.changes)))
    elif fix:
        from hlsl_linalg.cli.output.fixing import save

        run, fixer = batch.fixed(run), batch.fixer
        if unsaved := save(fixer.changes, shaders.stdin):
            batch.scheduler.forget(fixer.undo(unsaved))
            run = batch.run()
        show_run(run, format, sys.stderr if shaders.stdin else sys.stdout, run.summary(fixer.count))
        status = 2 if unsaved else run.status
    else:
        show_run(run, format, sys.stdout, run.summary())
        status = run.status
    sys.exit(0 if exit_zero and status == 1 else status)


def _show_settings(shaders: Shaders, jobs: list[Job]) -> None:
    from hlsl_linalg.report.settings import explain_settings

    reporter = shaders.reporter
    lines: list[str] = []
    for job in jobs:
        try:
            choice = reporter.checker.revision(reporter.loader.open(job.path), job.settings)
        except UserError as error:
            raise UserError(job.problem or f"{job.name}: {error}") from None
        origin = relative(choice.header.path) if choice.header else "a guess"
        lines += explain_settings(job, shaders.configuration.layers_for(job.path), choice.api, origin)
    write_lines(map(terminal_of(sys.stdout).printable, lines), sys.stdout)
