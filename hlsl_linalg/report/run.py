"""The results of a run, as the formats read them."""

from collections import Counter
from collections.abc import Callable, Sequence

from hlsl_linalg.project.configuration.settings import GAVE_UP
from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.project.running.reports import Job, Result
from hlsl_linalg.source.wording import counted, either


class Run:
    def __init__(self, results: Sequence[Result], name: Callable[[str], str]) -> None:
        """`name` gives an absolute path as the user wrote it, or would."""
        self.results = results
        self.name = name
        self._shaders: dict[object, list[Job]] = {}
        distinct: dict[object, Finding] = {}
        for job, report in results:
            for finding in report.findings:
                distinct.setdefault(_identity(finding), finding)
                self._shaders.setdefault(_identity(finding), []).append(job)
        self.findings = sorted(distinct.values(), key=lambda finding: (finding.place[:3], finding.rule))
        """In order of place. One in an include that several shaders share stands here once."""

    def where(self, place: Place) -> str:
        return f"{self.name(place.file)}:{place.line}:{place.column}"

    def includers(self, finding: Finding) -> list[str]:
        """The shaders that have a finding, if its places do not show that already."""
        jobs = self._shaders[_identity(finding)]
        shown = {finding.place.file, *(note.place.file for note in finding.notes if note.place)}
        return [] if all(job.path in shown for job in jobs) else [job.name for job in jobs]

    @property
    def status(self) -> int:
        if any(finding.is_failure for finding in self.findings):
            return 2
        return int(any(finding.severity != "note" for finding in self.findings))

    @property
    def counts(self) -> str:
        """Such as `1 error, 2 notes`; empty without findings."""
        counts: Counter[str] = Counter(finding.severity for finding in self.findings)
        return ", ".join(counted(counts[level], level) for level in ("error", "warning", "note") if counts[level])

    def summary(self, fixed: int = 0) -> str:
        found = self.counts
        fixable = sum(bool(finding.edits) for finding in self.findings)
        offer = f" ({fixable} fixable with --fix)" if fixable else ""
        outcome = f"{fixed} fixed, {found or 'no problems'} left" if fixed else found or "no problems"
        return f"Checked {self._scope()}{self.against}: {outcome}{offer}."

    def _scope(self) -> str:
        files = [report for _, report in self.results if report.api]
        shaders = [report for report in files if report.uses_linalg]
        if not shaders:
            are_all_read = not any(finding.rule in GAVE_UP for finding in self.findings)
            return counted(len(files), "file") + " (no shader with linalg)" * bool(files and are_all_read)
        entries = counted(sum(report.linalg_entries for report in shaders), "entry point")
        return f"{counted(len(files), 'file')} ({counted(len(shaders), 'shader')} and {entries} with linalg)"

    @property
    def against(self) -> str:
        """The words that name the revisions, if any shader has linalg."""
        shaders = [report for _, report in self.results if report.uses_linalg]
        guesses = {report.api for report in shaders if report.is_guess}
        revisions = [f"{api}{' (a guess)' * (api in guesses)}" for api in sorted({str(each.api) for each in shaders})]
        return f" against API {either(revisions, 'and')}" if revisions else ""


def _identity(finding: Finding) -> object:
    return finding.rule, finding.severity, finding.message, finding.place
