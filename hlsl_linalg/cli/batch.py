"""What the commands that diagnose many shaders share: their options, and the way from those to a `Run`."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from hlsl_linalg.cli.output.console import Progress
from hlsl_linalg.cli.output.formats import FORMATS
from hlsl_linalg.cli.shaders import Shaders, Word, Words, option
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.discovery import discover
from hlsl_linalg.project.files.disk import is_header
from hlsl_linalg.project.rule_pages import rules
from hlsl_linalg.project.running.batch import check_together
from hlsl_linalg.project.running.reports import Job, Result
from hlsl_linalg.project.running.scheduler import Scheduler
from hlsl_linalg.report.run import Run

if TYPE_CHECKING:
    from hlsl_linalg.project.fixes import Fixer

Format = Annotated[str, option("--format", "FORMAT", f"{', '.join(FORMATS)}. [default: full]")]
Select = Annotated[Words, option("--select", "RULE,...", "Report only these rules.")]
Ignore = Annotated[Words, option("--ignore", "RULE,...", "Do not report these rules.")]
AllKernels = Annotated[bool, option("--all-kernels", None, "Judge compute shaders without linalg too.")]
Changed = Annotated[bool, option("--changed", None, "Take the paths as changed files, and check what they affect.")]
ExitZero = Annotated[bool, option("--exit-zero", None, "Exit with 0 despite errors and warnings.")]
Jobs = Annotated[Word, option("--jobs", "N", "Processes to use. [default: several, when that pays]")]
NoCache = Annotated[bool, option("--no-cache", None, "Neither use nor keep results of other runs.")]


def rule_flags(select: Words, ignore: Words) -> Settings:
    return Settings(select=rules(select or ()) or None, levels=tuple((rule, "off") for rule in rules(ignore or ())))


class Batch:
    """The shaders of a command line, whose flags are settled."""

    def __init__(self, shaders: Shaders, *, changed: bool, jobs: Word, no_cache: bool, label: str = "Checking") -> None:
        if jobs is not None and not (jobs.isdecimal() and int(jobs) > 0):
            raise UserError(f"`--jobs` takes a number from 1 up, not `{jobs}`")
        shaders.uses_cache = not no_cache
        self._shaders = shaders
        self._changed = changed
        self._includers: list[Job] = []
        if changed:
            from hlsl_linalg.project.running.changes import candidates

            self.jobs = candidates(shaders.paths, shaders.reporter.loader, shaders.jobs)
        else:
            self.jobs = shaders.jobs(shaders.paths)
        self.progress = Progress(len(self.jobs), label)
        self.scheduler = Scheduler(shaders.reporter, int(jobs) if jobs else None, self.progress.advance)
        self.results: list[Result] = []
        """Of the last run, with those that it does not show."""

    @cached_property
    def fixer(self) -> "Fixer":
        from hlsl_linalg.project.fixes import Fixer

        return Fixer(self._shaders.reporter, self._shaders.may_edit)

    def fixed(self, run: Run) -> Run:
        """What is left once the fixer has applied the fixes of a run to its copies of the files."""
        from hlsl_linalg.project.fixes import MOST_FIX_ROUNDS

        if self._consult_includers(run):
            run = self.run()
        for _ in range(MOST_FIX_ROUNDS):
            if not self.scheduler.forget(self.fixer.apply(run.findings, self.results)):
                break
            run = self.run()
        return run

    def _consult_includers(self, run: Run) -> bool:
        """Give a say to the project's other shaders, if a fix is to a file that they may include."""
        edited = {place.file for finding in run.findings for place, _ in finding.edits}
        kernels = {job.path for job, report in run.results if report.has_entries and not is_header(job.path)}
        configuration = self._shaders.configuration
        projects = {configuration.project_of(os.path.dirname(path)) for path in edited - kernels}
        known = {job.path for job in self.jobs}
        others = discover(sorted(projects), configuration)
        self._includers = [job for job in others if not (job.problem or job.path in known or is_header(job.path))]
        return bool(self._includers)

    def run(self) -> Run:
        with self.progress:
            results = check_together(self.jobs, self.scheduler.produce)
            self.results = [*results, *self.scheduler.produce(self._includers)]
        if any(finding.edits for _, report in results for finding in report.findings):
            self.results = self.fixer.agreed(self.results)
        shown = self.results[: len(results)]
        if self._changed:
            from hlsl_linalg.project.running.changes import affected_by

            shown = affected_by(self._shaders.paths, shown, self._shaders.configuration_file)
        return Run(shown, self._shaders.name)
