"""The library's `test_file`."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from hlsl_linalg.project.configuration.dxc import meaningful_options
from hlsl_linalg.project.configuration.settings import Testing, dxc_settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.findings import Finding, failure
from hlsl_linalg.project.library import Flags, Path, opened
from hlsl_linalg.project.running.reports import Reporter
from hlsl_linalg.project.testing.commands import for_testing


def test_file(
    path: Path,
    *,
    text: str | None = None,
    flags: Flags = (),
    api: str | None = None,
    seed: int = 0,
    effort: int = 1,
    reference: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
) -> list[Finding]:
    """The findings of `check`, and of runs at many sizes. `reference` gives the expected buffers for some bindings."""
    if not isinstance(seed, int) or not isinstance(effort, int) or effort < 1:
        raise UserError(f"`seed` takes an integer and `effort` one from 1 up, not {seed!r} and {effort!r}")
    with opened(path, text, flags, api) as (_, job, file):
        given = dxc_settings(meaningful_options(flags), os.getcwd())._replace(api=api)
        testing = for_testing(given, Testing(seed, effort, reference=reference)).testing
    # With a checker of its own, it holds no lock while it runs, and `reference` may use the library.
    report = Reporter(DiskLoader()).check(job._replace(settings=job.settings._replace(testing=testing)), file)
    if not report.has_contract:
        raise UserError(f"{relative(job.path)}: no contract was found, so nothing was tested")
    findings = list(report.findings)
    if not report.tested_entries and all(finding.severity == "note" for finding in findings):
        findings.append(
            failure(job.path, "not-checked", "nothing was run, since no contract declares a buffer")._replace(
                severity="warning"
            )
        )
    return findings


# A test module that imports it by name must not have it collected as a test.
vars(test_file)["__test__"] = False
