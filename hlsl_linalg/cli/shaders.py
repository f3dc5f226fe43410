"""What the commands that read shaders share: their options, and the way from those to each shader's analysis."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, NoReturn, TypeVar

from hlsl_linalg.cli.output.console import terminal_of, write_lines
from hlsl_linalg.project.configuration.layers import Configuration
from hlsl_linalg.project.configuration.settings import GAVE_UP, Settings, axes, dxc_settings, revision
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.discovery import discover
from hlsl_linalg.project.files.disk import MAX_FILE_BYTES, DiskLoader, source_file
from hlsl_linalg.project.files.paths import canonical_path, relative
from hlsl_linalg.project.running.batch import check_together
from hlsl_linalg.project.running.reports import Job, Reporter, Result
from hlsl_linalg.report import full
from hlsl_linalg.report.run import Run
from hlsl_linalg.spec.revisions import REVISION_NAMES

if TYPE_CHECKING:
    from hlsl_linalg.analysis import Analysis
    from hlsl_linalg.project.running.variants import Variant

Output = TypeVar("Output")
Word = str | None
Words = list[str] | None


class Shader(NamedTuple):
    """One compilation of one file."""

    name: str
    """The path as the user gave it."""
    variant: str
    """Such as `TILE=16 TYPE=half`; empty when there are no variants."""
    settings: Settings
    analysis: Analysis


class Stdin(NamedTuple):
    path: str
    data: bytes

    @property
    def real_path(self) -> str:
        return os.path.realpath(self.path)


def _lost_text(analysis: Analysis) -> bool:
    return any(each.rule in GAVE_UP and each.severity == "error" for each in analysis.diagnostics)


def _read_stdin() -> bytes:
    if sys.stdin is None:
        raise UserError("stdin is closed")
    # One byte more than is allowed, so that too long a text is refused and not cut short.
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)


class Shaders:
    """The shaders that a command line names. A command may change `flags` and `uses_cache` before it asks for them."""

    def __init__(self, paths: list[str], flags: Settings, configuration_file: Word, stdin_name: Word) -> None:
        if stdin_name and "-" not in paths:
            raise UserError("`--stdin-filename` names the text on stdin, but `-` is not among the paths")
        stdin_name = stdin_name or "stdin.hlsl"
        self.paths = [stdin_name if path == "-" else path for path in paths]
        self.flags = flags
        self.uses_cache = False
        self.stdin = Stdin(canonical_path(stdin_name), _read_stdin()) if "-" in paths else None
        self.configuration_file = configuration_file and canonical_path(configuration_file)
        self._names: dict[str, str] = {}
        self._folders: tuple[str, ...] = ()
        self._results: list[Result] = []

    @cached_property
    def reporter(self) -> Reporter:
        loader = DiskLoader()
        if self.stdin:
            try:
                loader.buffers[self.stdin.path] = source_file(self.stdin.path, self.stdin.data)
            except UserError as error:
                raise UserError(f"stdin: {error}") from None
        if not self.uses_cache:
            return Reporter(loader)
        from hlsl_linalg.project.running.cache import Cache, user_cache_folder

        return Reporter(loader, Cache(user_cache_folder(), loader))

    @cached_property
    def configuration(self) -> Configuration:
        return Configuration(self.flags, self.configuration_file, self.reporter.cache)

    def jobs(self, paths: list[str]) -> list[Job]:
        jobs = discover(paths, self.configuration, self.reporter.loader.buffers)
        self._names = {job.path: job.name for job in jobs}
        self._folders = tuple(os.path.join(canonical_path(path), "") for path in paths if os.path.isdir(path))
        return jobs

    def name(self, path: str) -> str:
        """An absolute path as the user wrote it, or would."""
        return self._names.get(path) or relative(path)

    def may_edit(self, path: str) -> bool:
        """Only what the paths take in: another include may be someone else's, or serve shaders that were not seen."""
        if path in self._names or not path.startswith(self._folders):
            return path in self._names
        exclude = self.configuration.excludes_in(os.path.dirname(path))
        return not (exclude and exclude.verdict(path))

    def map(self, work: Callable[[Shader], Output]) -> list[Output]:
        """Call `work` on each variant of each shader that can be read. If it raises, that is an internal error."""
        outputs: dict[str, list[Output]] = {}
        unreached: dict[str, str] = {}

        def examine(job: Job) -> Result:
            def visit(analysis: Analysis, variant: Variant) -> None:
                if analysis.unit is not None and not analysis.entries and not _lost_text(analysis):
                    unreached[job.path] = f"note: {job.name} has no entry point or export; name one with -E"
                outputs.setdefault(job.path, []).append(work(Shader(job.name, variant.name, job.settings, analysis)))

            return job, self.reporter.report(job, visit)

        self._results = check_together(self.jobs(self.paths), lambda jobs: map(examine, jobs))
        shaders = [job.path for job, report in self._results if not report.is_left_to_includers]
        write_lines((terminal_of(sys.stderr).printable(unreached[p]) for p in shaders if p in unreached), sys.stderr)
        return [output for path in shaders for output in outputs.get(path, ())]

    def finish(self, status: int = 0) -> NoReturn:
        """Show on stderr what `map` found wrong with the shaders, and exit with their status or `status` if worse."""
        run = Run(self._results, self.name)
        write_lines(full.render(run, terminal_of(sys.stderr)), sys.stderr)
        if any(report.is_guess and report.uses_linalg for _, report in self._results):
            write_lines([f"note: checked{run.against}; state the revision with --api"], sys.stderr)
        sys.exit(max(status, run.status))


def option(name: str | None, metavar: str | None, help: str) -> tuple[str | None, str | None, str]:
    """What `parsing` tells typer of a parameter. Without a name it is an argument, and without help it is hidden."""
    return name, metavar, help


Devices = Annotated[Words, option("--device", "DEVICE", "Judge for this device: tier1, or a .json or .toml profile.")]


def _shaders(
    unlisted: list[list[str]],
    *,
    paths: Annotated[Words, option(None, "PATH", "Files, folders and globs; - is stdin. [default: .]")] = None,
    api: Annotated[Word, option("--api", "REVISION", f"The API revision: {', '.join(REVISION_NAMES)}.")] = None,
    profile: Annotated[Word, option("-T", "PROFILE", "The target profile, such as cs_6_10.")] = None,
    entry: Annotated[Word, option("-E", "NAME", "The entry point.")] = None,
    defines: Annotated[Words, option("-D", "NAME[=VALUE]", "Define a macro.")] = None,
    include_dirs: Annotated[Words, option("-I", "FOLDER", "Look for includes here.")] = None,
    hlsl_version: Annotated[Word, option("-HV", "YEAR", "The HLSL version. [default: 2021]")] = None,
    enable_16bit_types: Annotated[bool, option("-enable-16bit-types", None, "Enable 16-bit types.")] = False,
    variants: Annotated[Words, option("--variant", "NAME=A,B", "Compile with each of these values.")] = None,
    config: Annotated[Word, option("--config", "FILE", "Use this configuration file, not the nearest.")] = None,
    stdin_filename: Annotated[Word, option("--stdin-filename", "PATH", "Where the text on stdin belongs.")] = None,
) -> Shaders:
    """`unlisted` has those of DXC's options that the help leaves out."""
    options = [[name, word] for name, word in (("-T", profile), ("-E", entry), ("-HV", hlsl_version)) if word]
    options += [["-D", *(defines or ())], ["-I", *(include_dirs or ())], *unlisted]
    flags = dxc_settings(options, os.getcwd())._replace(
        api=api and revision(api),
        enable_16bit_types=enable_16bit_types or None,
        variants=axes(variants or ()),
    )
    return Shaders(paths or ["-" if stdin_filename else "."], flags, config, stdin_filename)


class ShaderCommand:
    """A command with the shared options. They reach it as its first parameter, a `Shaders`."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.parts = _shaders, function

    def __call__(self, **values: Any) -> None:
        shared = {name: values.pop(name) for name in ("unlisted", *(_shaders.__kwdefaults__ or ()))}
        self.parts[-1](_shaders(**shared), **values)


reads_shaders = ShaderCommand
