"""A test in a process of its own, which can neither hold up the server nor take it down, and stops when killed."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from time import monotonic
from typing import IO

from hlsl_linalg.project import collector
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.findings import internal_error
from hlsl_linalg.project.running.reports import Job, Report, Reporter
from hlsl_linalg.source.files import SourceFile

_REPORT_SECONDS = 0.1


class Worker:
    def __init__(
        self, job: Job, texts: dict[str, str], on_progress: Callable[[float], object], on_end: Callable[[], object]
    ) -> None:
        """`texts` stand in for the files at their paths. Another thread makes the two calls."""
        self.report: Report | None = None
        # With `-P`, nothing is imported from the current folder, which is the user's workspace.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._thread = Thread(target=self._follow, args=(job, texts, on_progress, on_end), daemon=True)
        self._thread.start()

    def _follow(
        self, job: Job, texts: dict[str, str], on_progress: Callable[[float], object], on_end: Callable[[], object]
    ) -> None:
        process, news = self._process, None
        assert process.stdin and process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError), process:
            pickle.dump((job, texts), process.stdin)
            process.stdin.close()
            while isinstance(news := pickle.load(process.stdout), float):
                on_progress(news)
        died = internal_error(job.path, f"the test's process died with status {process.returncode}")
        self.report = news if isinstance(news, Report) else Report((died,))
        on_end()

    def stop(self) -> None:
        self._process.kill()
        self._thread.join()


def _serve(orders: IO[bytes], news: IO[bytes]) -> None:
    job, texts = pickle.load(orders)
    last = 0.0

    def tell(value: object) -> None:
        pickle.dump(value, news)
        news.flush()

    def progress(share: float) -> None:
        """It also ends the test when the server has gone, as the pipe is then broken."""
        nonlocal last
        if monotonic() - last > _REPORT_SECONDS:
            last = monotonic()
            tell(float(share))

    loader = DiskLoader()
    loader.buffers = {path: SourceFile(path, text) for path, text in texts.items()}
    reporter = Reporter(loader)
    reporter.progress = progress
    tell(reporter.report(job))


if __name__ == "__main__":
    collector.collect_rarely()
    with suppress(BrokenPipeError):
        _serve(sys.stdin.buffer, sys.stdout.buffer)
