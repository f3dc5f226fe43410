"""What the commands that read shaders share: their options, and the way from those to each shader's analysis."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, NoReturn, TypeVar

import typer

from hlsl_linalg.cli.console import terminal_of, write_lines
from hlsl_linalg.project.disk import DiskLoader, relative
from hlsl_linalg.project.reports import Job, Report, Reporter
from hlsl_linalg.project.settings import REVISIONS, Settings, dxc_settings, revision
from hlsl_linalg.project.variants import Variant, axis
from hlsl_linalg.report import full
from hlsl_linalg.report.run import Run

if TYPE_CHECKING:
    from hlsl_linalg.analysis import Analysis

Result = TypeVar("Result")


class Shader(NamedTuple):
    """One compilation of one file."""

    name: str
    """The path as the user gave it."""
    variant: str
    """Such as `TILE=16 T=half`; empty when there are no variants."""
    settings: Settings
    analysis: Analysis


class Shaders:
    """The shaders that a command line names, with the settings of each."""

    def __init__(self, paths: list[str], flags: Settings) -> None:
        self.paths = paths
        self.flags = flags
        self.reporter = Reporter(DiskLoader())
        self._names = {os.path.abspath(path): path for path in paths}
        self._results: list[tuple[Job, Report]] = []

    def jobs(self) -> list[Job]:
        return [Job(path, os.path.abspath(path), self.flags) for path in self.paths]

    def map(self, work: Callable[[Shader], Result]) -> list[Result]:
        """Call `work` on each variant of each shader that can be read. If it raises, that is an internal error."""
        results: list[Result] = []
        for job in self.jobs():

            def visit(analysis: Analysis, variant: Variant, job: Job = job) -> None:
                results.append(work(Shader(job.name, variant.name, job.settings, analysis)))

            self._results.append((job, self.reporter.report(job, visit)))
        return results

    def name(self, path: str) -> str:
        """An absolute path as the user wrote it, or would."""
        return self._names.get(path) or relative(path)

    def finish(self, status: int = 0) -> NoReturn:
        """Show on stderr what `map` found wrong with the shaders, and exit with their status or `status` if worse."""
        run = Run(self._results)
        write_lines(full.render(run, terminal_of(sys.stderr)), sys.stderr)
        raise typer.Exit(max(status, run.status))


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


_Word = str | None
_Words = list[str] | None


def _shaders(
    paths: Annotated[_Words, typer.Argument(help="Files, folders and globs, or - for stdin. [default: .]")] = None,
    api: Annotated[_Word, _option("--api", "REVISION", f"The API revision: {', '.join(REVISIONS)}.")] = None,
    profile: Annotated[_Word, _option("-T", "PROFILE", "The target profile, such as cs_6_10.")] = None,
    entry: Annotated[_Word, _option("-E", "NAME", "The entry point.")] = None,
    defines: Annotated[_Words, _option("-D", "NAME[=VALUE]", "Define a macro.")] = None,
    include_dirs: Annotated[_Words, _option("-I", "FOLDER", "Look for includes here.")] = None,
    hlsl_version: Annotated[_Word, _option("-HV", "YEAR", "The HLSL version. [default: 2021]")] = None,
    enable_16bit_types: Annotated[bool, _option("-enable-16bit-types", None, "Enable 16-bit types.")] = False,
    variants: Annotated[_Words, _option("--variant", "NAME=A,B", "Compile with each of these values.")] = None,
) -> Shaders:
    given = {"-T": [profile], "-E": [entry], "-HV": [hlsl_version], "-D": defines or [], "-I": include_dirs or []}
    options = [[name, value] for name, values in given.items() for value in values if value is not None]
    flags = dxc_settings(options, os.getcwd())._replace(
        api=api and revision(api),
        enable_16bit_types=enable_16bit_types or None,
        variants=tuple(dict(map(axis, variants or ())).items()),
    )
    return Shaders(paths or ["."], flags)


def reads_shaders(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options. They reach it as its first parameter, a `Shaders`."""
    shared = inspect.signature(_shaders, eval_str=True).parameters
    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*shared.values(), *own)]

    def with_shaders(**values: Any) -> None:
        command(_shaders(**{name: values.pop(name) for name in shared}), **values)

    with_shaders.__name__ = command.__name__
    with_shaders.__doc__ = command.__doc__
    with_shaders.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(with_shaders).update(__signature__=inspect.Signature(parameters), reads_shaders=True)
    return with_shaders
