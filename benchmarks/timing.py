"""Runs a process, and says what it cost."""

import argparse
import os
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    """CPU time, user and system."""
    mebibytes: float
    status: int


def run(command: list[str], statuses: tuple[int, ...] = (0,)) -> Cost:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        complaint = process.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
    status = os.waitstatus_to_exitcode(status)
    if status not in statuses:
        raise SystemExit(f"failed: {' '.join(command)[:400]}\n{complaint[:2000]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, status)


def median_seconds(command: list[str], repeats: int, statuses: tuple[int, ...] = (0,)) -> float:
    return statistics.median(run(command, statuses).seconds for _ in range(repeats))


def flags_of(shader: Path) -> list[str]:
    """The compiler flags that a shader gives on its first line."""
    return shader.read_text().partition("\n")[0].removeprefix("// flags:").split()


def add_dxc_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dxc", help="a DXC of revision 2026-08 to compare with")
    parser.add_argument("--dxc-include", help="the folder of its dx/linalg.h, if it does not find that itself")


def dxc_command(arguments: argparse.Namespace, shader: Path, *more: str) -> list[str]:
    include = ["-I", arguments.dxc_include] if arguments.dxc_include else []
    return [arguments.dxc, *flags_of(shader), *include, *more, "-Fo", os.devnull, str(shader)]
