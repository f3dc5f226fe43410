"""Worker processes. Each has one file at a time, so a death is pinned on that file and costs no other."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any

from hlsl_linalg.project import collector
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.findings import internal_error
from hlsl_linalg.project.running.cache import Cache
from hlsl_linalg.project.running.reports import Job, Report, Reporter, Result

_MOST_AWAITED = 61
"""Windows cannot wait for more pipes at once."""


def in_workers(jobs: Iterable[Job], count: int, cache_folder: str | None) -> Iterator[Result]:
    """The results, in the order in which they arrive."""
    waiting = deque(jobs)
    count = min(count, _MOST_AWAITED) if os.name == "nt" else count
    idle: list[_Worker] = []
    busy: dict[Any, tuple[_Worker, Job]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                worker = idle.pop() if idle else _Worker(cache_folder)
                busy[worker.connection] = worker, waiting.popleft()
                # A worker that has died shows when its answer is due.
                with suppress(OSError):
                    worker.connection.send(busy[worker.connection][1])
            for connection in wait(list(busy)):
                worker, job = busy.pop(connection)
                try:
                    answer = worker.connection.recv()
                    idle.append(worker)
                except (EOFError, OSError):
                    answer = Report((internal_error(job.path, f"its process died with status {worker.stop()}"),))
                if isinstance(answer, UserError):
                    raise answer
                yield job, answer
    finally:
        for worker in [*idle, *(worker for worker, _ in busy.values())]:
            worker.stop()


class _Worker:
    def __init__(self, cache_folder: str | None) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(theirs, cache_folder), daemon=True)
        with _interrupts_deferred():
            self._process.start()
        theirs.close()

    def stop(self) -> int | None:
        self._process.kill()
        self._process.join()
        self.connection.close()
        return self._process.exitcode


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A forked worker must not take Ctrl-C before it has begun to ignore it."""
    received: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if received:
        raise KeyboardInterrupt


def _serve(connection: Any, cache_folder: str | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collector.collect_rarely()
    collector.keep_everything()
    loader = DiskLoader()
    reporter = Reporter(loader, Cache(cache_folder, loader) if cache_folder else None)
    parent = multiprocessing.parent_process()
    assert parent
    with suppress(EOFError, OSError):
        while parent.sentinel not in wait([connection, parent.sentinel]):
            try:
                connection.send(reporter.report(connection.recv()))
            except UserError as error:
                connection.send(error)
