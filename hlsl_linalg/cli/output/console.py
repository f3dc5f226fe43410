"""Writing to the user's terminal, or to whatever stands in its place."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic
from typing import TextIO

from hlsl_linalg.report.terminal import Terminal


def terminal_of(stream: TextIO) -> Terminal:
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Terminal(colour, stream.encoding or "utf-8")


def write_lines(lines: Iterable[str], stream: TextIO) -> None:
    text = "".join(f"{line}\n" for line in lines)
    if os.name == "nt" and stream.isatty():
        import typer

        # This turns colours into calls on consoles that need it.
        typer.echo(text, stream, nl=False)
    else:
        with _closed_pipe_as_such():
            stream.write(text)
            stream.flush()


def complain(message: str) -> None:
    terminal = terminal_of(sys.stderr)
    prefix = terminal.paint("error", "error")
    write_lines((f"{prefix}: {terminal.printable(line)}" for line in message.split("\n")), sys.stderr)


def write_bytes(data: bytes) -> None:
    with _closed_pipe_as_such():
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


@contextmanager
def _closed_pipe_as_such() -> Iterator[None]:
    """Windows calls it an invalid argument."""
    try:
        yield
    except OSError as error:
        raise (
            BrokenPipeError(errno.EPIPE, "Broken pipe") if os.name == "nt" and error.errno == errno.EINVAL else error
        ) from None


class Progress:
    """A bar on stderr, which appears only on a terminal and only once a run has proved long."""

    _DELAY_SECONDS = 1.0
    _REDRAW_SECONDS = 0.1
    _WIDTH = 30

    def __init__(self, total: int, label: str = "Checking") -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._due = monotonic() + self._DELAY_SECONDS if sys.stderr.isatty() else inf
        self._shown = ""

    def advance(self) -> None:
        self.show(min(self._done + 1, self._total), self._total)

    def show_part(self, share: float) -> None:
        """Of the next item."""
        self.show(self._done, self._total, share)

    def show(self, done: int, total: int, share: float = 0) -> None:
        self._done, self._total = done, total
        if monotonic() >= self._due:
            self._due = monotonic() + self._REDRAW_SECONDS
            bar = "#" * int(self._WIDTH * min(done + share, total) / max(total, 1))
            self._shown = f"{self._label} [{bar:<{self._WIDTH}}] {done}/{total}"
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
