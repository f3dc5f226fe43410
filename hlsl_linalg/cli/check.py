"""`hlsl-linalg check`."""

import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Annotated, TextIO

import typer

from hlsl_linalg.cli.output.console import Progress, complain, terminal_of, write_lines
from hlsl_linalg.cli.shaders import Devices, Shaders, Word, Words, option, reads_shaders
from hlsl_linalg.project.configuration.settings import Settings, devices, revision
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.fixes import MOST_FIX_ROUNDS, Fixer
from hlsl_linalg.project.rule_pages import rules
from hlsl_linalg.project.running.batch import affected_by, check_together
from hlsl_linalg.project.running.reports import Job, Result
from hlsl_linalg.project.running.scheduler import Scheduler
from hlsl_linalg.report.run import Run
from hlsl_linalg.report.terminal import Terminal
from hlsl_linalg.source.wording import counted

FORMATS = {
    "full": "full.render",
    "concise": "lines.concise",
    "json": "records.render",
    "github": "lines.github",
    "sarif": "sarif.render",
    "msvc": "lines.msvc",
}
_DOCUMENTS = ("json", "sarif")


@reads_shaders
def check(
    shaders: Shaders,
    format: Annotated[str, option("--format", "FORMAT", f"{', '.join(FORMATS)}. [default: full]")] = "full",
    select: Annotated[Words, option("--select", "RULE,...", "Report only these rules.")] = None,
    ignore: Annotated[Words, option("--ignore", "RULE,...", "Do not report these rules.")] = None,
    all_kernels: Annotated[bool, option("--all-kernels", None, "Judge compute shaders without linalg too.")] = False,
    device: Devices = None,
    migrate_to: Annotated[Word, option("--migrate-to", "REVISION", "Report calls whose meaning changes there.")] = None,
    fix: Annotated[bool, option("--fix", None, "Apply the fixes that are certain.")] = False,
    diff: Annotated[bool, option("--diff", None, "Print what --fix would change, and change nothing.")] = False,
    changed: Annotated[
        bool, option("--changed", None, "Take the paths as changed files, and check the shaders that they affect.")
    ] = False,
    exit_zero: Annotated[bool, option("--exit-zero", None, "Exit with 0 despite errors and warnings.")] = False,
    show_settings: Annotated[bool, option("--show-settings", None, "Explain each file's settings, and stop.")] = False,
    jobs: Annotated[Word, option("--jobs", "N", "Processes to use. [default: several, when that pays]")] = None,
    no_cache: Annotated[bool, option("--no-cache", None, "Neither use nor keep results of other runs.")] = False,
) -> None:
    """Diagnose shader files and folders.

    DXC's other options are accepted too, and @FILE reads arguments from a file.
    The exit status is 0 when clean, 1 for errors or warnings, and 2 if something could not be checked.
    """
    choose("format", format, FORMATS)
    if jobs is not None and not (jobs.isdecimal() and int(jobs) > 0):
        raise UserError(f"`--jobs` takes a number from 1 up, not `{jobs}`")
    if diff and format in _DOCUMENTS:
        raise UserError(f"`--diff` prints a diff, so it cannot go with `--format {format}`, which lists the fixes too")
    shaders.flags = Settings(
        all_kernels=all_kernels or None,
        devices=devices(device),
        select=rules(select or ()) or None,
        levels=tuple((rule, "off") for rule in rules(ignore or ())),
        migrate_to=migrate_to and revision(migrate_to),
    ).over(shaders.flags)
    shaders.uses_cache = not no_cache
    found = shaders.jobs([".", *shaders.reporter.loader.buffers] if changed else shaders.paths)
    if show_settings:
        _show_settings(shaders, found)
        return

    fixer = Fixer(shaders.reporter, shaders.may_edit)
    with Progress(len(found)) as progress:
        scheduler = Scheduler(shaders.reporter, int(jobs) if jobs else None, progress.advance)

        def check_all() -> tuple[Run, list[Result]]:
            results = fixer.agreed(check_together(found, scheduler.produce))
            shown = affected_by(shaders.paths, results, shaders.configuration_file) if changed else results
            return Run(shown, shaders.name), results

        run, results = check_all()
        if migrate_to and {report.api for _, report in results if report.api} == {migrate_to}:
            raise UserError(f"the shaders are already read as {migrate_to}: name their present revision with `--api`")
        for _ in range(MOST_FIX_ROUNDS if fix or diff else 0):
            if not scheduler.forget(fixer.apply(run.findings, results)):
                break
            run, results = check_all()
    if diff:
        from hlsl_linalg.cli.output.fixing import print_diff

        print_diff(fixer.changes, shaders.stdin)
        _complain_of_failures(run)
        write_lines([f"Would fix {counted(fixer.count, 'finding')}, leaving {len(run.findings)}."], sys.stderr)
        status = max(run.status, int(bool(fixer.changes)))
    elif fix:
        from hlsl_linalg.cli.output.fixing import save

        if unsaved := save(fixer.changes, shaders.stdin):
            scheduler.forget(fixer.undo(unsaved))
            run, _ = check_all()
        _show(run, format, sys.stderr if shaders.stdin else sys.stdout, fixer.count)
        status = 2 if unsaved else run.status
    else:
        _show(run, format, sys.stdout)
        status = run.status
    raise typer.Exit(0 if exit_zero and status == 1 else status)


def _show(run: Run, format: str, stream: TextIO, fixed: int = 0) -> None:
    module, _, function = FORMATS[format].partition(".")
    render: Callable[[Run, Terminal], Iterator[str]] = getattr(import_module(f"hlsl_linalg.report.{module}"), function)
    write_lines(render(run, terminal_of(stream)), stream)
    if format in _DOCUMENTS:
        _complain_of_failures(run)
    write_lines([run.summary(fixed)], stream if format in ("full", "concise") else sys.stderr)


def _complain_of_failures(run: Run) -> None:
    for finding in run.findings:
        if finding.is_failure:
            complain(f"{run.name(finding.place.file)}: {finding.message}")


def _show_settings(shaders: Shaders, jobs: list[Job]) -> None:
    from hlsl_linalg.project.configuration.revision import RevisionFinder
    from hlsl_linalg.report.settings import explain_settings

    loader = shaders.reporter.loader
    revisions = RevisionFinder(loader)
    lines: list[str] = []
    for job in jobs:
        try:
            choice = revisions.find(loader.open(job.path), job.settings)
        except UserError as error:
            raise UserError(job.problem or f"{job.name}: {error}") from None
        origin = next((relative(header.path) for header in choice.dependencies.values() if header), "default")
        lines += explain_settings(job, shaders.configuration.layers_for(job.path), choice.api, origin)
    write_lines(map(terminal_of(sys.stdout).printable, lines), sys.stdout)
