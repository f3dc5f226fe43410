"""The functions that `hlsl_linalg` exports. They heed configuration files as the command does."""

from __future__ import annotations

import atexit
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from hlsl_linalg.project import collector
from hlsl_linalg.project.configuration.dxc import meaningful_options
from hlsl_linalg.project.configuration.layers import Configuration
from hlsl_linalg.project.configuration.settings import devices as named_devices
from hlsl_linalg.project.configuration.settings import dxc_settings, revision
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.files.paths import canonical_path, relative
from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.project.running.reports import Job, Reporter
from hlsl_linalg.source.files import SourceFile

if TYPE_CHECKING:
    from hlsl_linalg.analysis import Analysis
    from hlsl_linalg.project.running.checking import Visitor
    from hlsl_linalg.project.running.variants import Variant

Path = str | os.PathLike[str]
Flags = str | Sequence[str]
Devices = Path | Sequence[Path]

# One checker serves every call, so that an include whose text is unchanged is parsed once.
_REPORTER = Reporter(DiskLoader())
_LOCK = threading.Lock()
# Freeing its trees takes a tenth of the time that the interpreter's last collections would spend on walking them.
atexit.register(_REPORTER.drop_checker)


class DxilCall(NamedTuple):
    entry: str
    variant: str
    """Such as `TILE=16`; empty when the shader has no variants."""
    place: Place
    callee: str
    opcode: int
    operands: dict[str, int | None]
    """The control operands under DXC's names; None where the value is not one constant."""


def check_file(path: Path, *, flags: Flags = (), api: str | None = None, devices: Devices = ()) -> list[Finding]:
    """The findings of a shader, in order of place. `flags` is a DXC command line."""
    return _check(path, None, flags, api, devices)


def check_text(
    text: str, *, path: Path = "shader.hlsl", flags: Flags = (), api: str | None = None, devices: Devices = ()
) -> list[Finding]:
    """The findings of `text`, as if it were saved at `path`."""
    return _check(path, text, flags, api, devices)


def dxil_calls(path: Path, *, text: str | None = None, flags: Flags = (), api: str | None = None) -> list[DxilCall]:
    """The calls that each entry point should lower to, in program order. Warns if a mistake may hide some."""
    from hlsl_linalg.emit.dxil import lowered_calls
    from hlsl_linalg.project.running.checking import why_calls_are_missing
    from hlsl_linalg.syntax.limits import TOO_LONG_A_CHAIN

    calls: list[DxilCall] = []
    gaps: list[str] = []

    def visit(analysis: Analysis, variant: Variant) -> None:
        if cause := why_calls_are_missing(analysis):
            gaps.append(f"{relative(cause.span.file.path)}:{cause.span.line}: {cause.message}")
        for each in lowered_calls(analysis.unit, analysis.entries) if analysis.unit else ():
            place, call = Place.of(each.span), each.call
            calls.append(DxilCall(each.entry, variant.name, place, call.callee, call.opcode, each.controls))

    try:
        _check(path, text, flags, api, (), visit)
    except RecursionError:
        gaps.append(TOO_LONG_A_CHAIN)
    if gaps:
        warnings.warn(f"calls may be missing from the list: {gaps[0]}", stacklevel=2)
    return calls


def _check(
    path: Path, text: str | None, flags: Flags, api: str | None, devices: Devices, visit: Visitor | None = None
) -> list[Finding]:
    with opened(path, text, flags, api, devices, main_only=visit is not None) as (reporter, job, file):
        return list(reporter.check(job, file, visit).findings)


@contextmanager
def opened(
    path: Path, text: str | None, flags: Flags, api: str | None, devices: Devices = (), main_only: bool = False
) -> Iterator[tuple[Reporter, Job, SourceFile]]:
    """A shader with its settings, and sole use of the library's checker."""
    path = canonical_path(path)
    given = dxc_settings(meaningful_options(flags), os.getcwd())._replace(api=api and revision(api))
    given = given._replace(
        main_only=main_only,
        devices=named_devices([devices] if isinstance(devices, str | os.PathLike) else devices),
    )
    with _LOCK, collector.paused():
        loader = _REPORTER.loader
        loader.reread()
        loader.buffers = {} if text is None else {path: SourceFile(path, text.removeprefix("\ufeff"))}
        try:
            file = loader.open(path)
        except UserError as error:
            raise UserError(f"{relative(path)}: {error}") from None
        yield _REPORTER, Job(path, path, Configuration(given).settings_for(path)), file
