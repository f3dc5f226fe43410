"""The results of a run, as the formats read them."""

from collections import Counter
from collections.abc import Sequence

from hlsl_linalg.project.disk import relative
from hlsl_linalg.project.findings import Finding
from hlsl_linalg.project.reports import Job, Report


class Run:
    def __init__(self, results: Sequence[tuple[Job, Report]]) -> None:
        self.results = results
        self._names = {job.path: job.name for job, _ in results}
        self.findings = self._distinct()
        """In order of place. One in an include that several shaders share stands here once."""

    def _distinct(self) -> list[Finding]:
        seen: dict[object, Finding] = {}
        for _, report in self.results:
            for finding in report.findings:
                seen.setdefault((finding.rule, finding.severity, finding.message, finding.place), finding)
        return sorted(seen.values(), key=lambda finding: (finding.place[:3], finding.rule))

    def name(self, path: str) -> str:
        """A path as the user wrote it, or would."""
        return self._names.get(path) or relative(path)

    @property
    def status(self) -> int:
        if any(finding.is_failure for finding in self.findings):
            return 2
        return int(any(finding.severity != "note" for finding in self.findings))

    @property
    def summary(self) -> str:
        revisions = [report.api for _, report in self.results if report.api]
        against = f" against API {' and '.join(sorted(set(revisions)))}" if revisions else ""
        counts: Counter[str] = Counter(finding.severity for finding in self.findings)
        found = ", ".join(counted(counts[level], level) for level in ("error", "warning", "note") if counts[level])
        fixable = sum(bool(finding.edits) for finding in self.findings)
        offer = f" ({fixable} fixable with --fix)" if fixable else ""
        return f"Checked {counted(len(revisions), 'file')}{against}: {found or 'no problems'}{offer}."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
