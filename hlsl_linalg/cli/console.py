"""Writing to the user's terminal, or to whatever stands in its place."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

import typer

from hlsl_linalg.report.terminal import Terminal


def terminal_of(stream: TextIO) -> Terminal:
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Terminal(colour, stream.encoding or "utf-8")


def write_lines(lines: Iterable[str], stream: TextIO) -> None:
    text = "".join(f"{line}\n" for line in lines)
    if stream.isatty():
        # This turns colours into calls on Windows consoles that need it.
        typer.echo(text, stream, nl=False)
    else:
        stream.write(text)
        stream.flush()


def complain(message: str) -> None:
    terminal = terminal_of(sys.stderr)
    prefix = terminal.paint("error", "error")
    write_lines((f"{prefix}: {terminal.printable(line)}" for line in message.split("\n")), sys.stderr)
