"""Where each file of a batch is checked."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator
from time import process_time

from hlsl_linalg.project.running.reports import Job, Report, Reporter, Result

_WORTH_SHARING_SECONDS = 0.5
_MOST_WORKERS = 8
_SAMPLE = 64
_OUTLIERS = 2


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
                from hlsl_linalg.project.running.workers import in_workers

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
