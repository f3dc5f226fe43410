"""What can only be said by looking at all the files of a batch."""

from collections.abc import Callable, Iterable

from hlsl_linalg.project.files.disk import is_header
from hlsl_linalg.project.running.reports import Job, Report, Result

Producer = Callable[[list[Job]], Iterable[Result]]


def check_together(jobs: list[Job], produce: Producer) -> list[Result]:
    """A result for each job, in order.

    An include is judged as the shaders that include it compile it, and on its own only if there are none:
    alone, it lacks their macros and declarations.
    """
    reports = {job.path: report for job, report in produce([job for job in jobs if not is_header(job.path)])}
    included = {path for report in reports.values() for path in report.includes}
    orphans = [job for job in jobs if is_header(job.path) and job.path not in included]
    reports |= {job.path: report for job, report in produce(orphans)}

    kept: dict[str, Report] = {}
    includers: dict[str, Report] = {}
    # A file has more includes than any that it includes, so it comes first.
    for path, report in sorted(reports.items(), key=lambda item: (-len(item[1].includes), item[0])):
        if path not in includers or (report.has_entries and not is_header(path)):
            kept[path] = report
            includers |= dict.fromkeys(report.includes, report)

    needed = {place for report in kept.values() for place in report.needed_suppressions}
    idle = {finding.place[:3]: finding for report in kept.values() for finding in report.idle_suppressions}
    results = []
    for job in jobs:
        if job.path in kept:
            report = kept[job.path]
            findings = [
                each for each in report.findings if each.rule != "unused-suppression" or each.place[:3] not in needed
            ]
        else:
            report = Report(api=includers[job.path].api if job.path in includers else None, is_left_to_includers=True)
            findings = [idle[place] for place in sorted(idle) if place[0] == job.path and place not in needed]
        results.append((job, report._replace(findings=tuple(findings))))
    return results
