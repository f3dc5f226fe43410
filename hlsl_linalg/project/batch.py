"""Many files at once: where each is checked, and what can only be said by looking at all of them."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from time import process_time

from hlsl_linalg.project.configuration import FILE_NAMES
from hlsl_linalg.project.disk import is_header
from hlsl_linalg.project.reports import Job, Report, Reporter, Result

Producer = Callable[[list[Job]], Iterable[Result]]

_WORTH_SHARING_SECONDS = 0.5
_MOST_WORKERS = 8
_SAMPLE = 64
_OUTLIERS = 2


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


def affected_by(changed: Iterable[str], results: list[Result], configuration_file: str | None) -> list[Result]:
    """The results that depend on any of these files, folders and globs. A file may have been deleted."""
    from glob import glob

    names = {name for each in changed for name in (each, *glob(each, recursive=True))}
    if any(os.path.basename(name) in FILE_NAMES or os.path.abspath(name) == configuration_file for name in names):
        return results
    targets = {os.path.realpath(name).casefold() for name in names}
    folders = tuple(os.path.join(os.path.realpath(name).casefold(), "") for name in names if os.path.isdir(name))

    @cache
    def is_changed(path: str) -> bool:
        # An include finds its file whatever the slashes and the letter case.
        real = os.path.realpath(path.replace("\\", "/").replace("\0", "")).casefold()
        return real in targets or os.path.join(real, "").startswith(folders)

    return [
        (job, report) for job, report in results if any(map(is_changed, (job.path, *report.includes, *report.absent)))
    ]


class Scheduler:
    """Answers each job from memory, from the cache, in this process or in a worker."""

    def __init__(self, reporter: Reporter, workers: int | None, advance: Callable[[], None]) -> None:
        """With `workers` None, they start once the work left is seen to repay them."""
        self._reporter = reporter
        self._workers = workers
        self._advance = advance
        self._known: dict[str, Report] = {}

    def forget(self, paths: set[str]) -> bool:
        """Drop the results that depend on these files, and say whether there were any."""
        count = len(self._known)
        self._known = {
            path: report for path, report in self._known.items() if paths.isdisjoint([path, *report.includes])
        }
        return len(self._known) < count

    def produce(self, jobs: list[Job]) -> Iterator[Result]:
        cache = self._reporter.cache
        unanswered = []
        for job in jobs:
            if report := self._known.get(job.path) or (cache.load(job) if cache else None):
                yield self._record(job, report)
            else:
                unanswered.append(job)
        for job, report in self._compute(unanswered):
            yield self._record(job, report)

    def _record(self, job: Job, report: Report) -> Result:
        self._known[job.path] = report
        self._advance()
        return job, report

    def _compute(self, jobs: list[Job]) -> Iterator[Result]:
        # Workers would not see unsaved text.
        count = 1 if self._reporter.loader.buffers else self._workers or min(_cores(), _MOST_WORKERS)
        times: deque[float] = deque(maxlen=_SAMPLE)
        began = process_time()
        for done, job in enumerate(jobs):
            left = len(jobs) - done
            is_long = process_time() - began > _WORTH_SHARING_SECONDS / 2
            pays = is_long and _seconds_each(times) * left > _WORTH_SHARING_SECONDS
            if count > 1 and left > 1 and (self._workers or pays):
                from hlsl_linalg.project.workers import in_workers

                cache = self._reporter.cache
                yield from in_workers(jobs[done:], count, cache.folder if cache else None)
                return
            started = process_time()
            yield job, self._reporter.report(job)
            times.append(process_time() - started)


def _seconds_each(times: Collection[float]) -> float:
    """The slowest files are left out: they paid for imports, and for includes that the rest reuse."""
    return sum(sorted(times)[:-_OUTLIERS]) / max(1, len(times) - _OUTLIERS)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
