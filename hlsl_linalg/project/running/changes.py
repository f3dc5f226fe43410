"""`--changed`: which shaders a list of changed files concerns."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from glob import glob

from hlsl_linalg.project.configuration.layers import FILE_NAMES
from hlsl_linalg.project.files.discovery import SUFFIXES
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.files.paths import canonical_path
from hlsl_linalg.project.running.reports import Job, Result

_COMMENT_OR_STRING = r'''//.*|/\*(?s:.*?)\*/|(?<![R"])"(?!"")(?:[^"\\\n]|\\.)*"'''
_SHADER_CODE = r"\blinalg\s*(?:::|;|\.h>)|\[\s*(?i:numthreads)\s*\("
_QUOTATION = r'`|R"|"""|~~~'
"""How documents and other languages hold a shader's text."""


def candidates(changed: Iterable[str], loader: DiskLoader, discover: Callable[[list[str]], list[Job]]) -> list[Job]:
    """The shaders below the current folder, and those that were named, wherever they lie."""
    named = [name for name in _names(changed) if _may_be_a_shader(name, loader)]
    jobs: dict[str, Job] = {}
    for job in discover(list(dict.fromkeys([".", *named]))):
        if not job.problem:
            jobs.setdefault(os.path.realpath(job.path), job)
    return list(jobs.values())


def _may_be_a_shader(name: str, loader: DiskLoader) -> bool:
    """A commit also changes files that are no HLSL at all, and deletes some."""
    if not os.path.exists(name):
        return canonical_path(name) in loader.buffers
    if os.path.isdir(name) or name.lower().endswith(SUFFIXES):
        return True
    file = loader.load(name)
    code = re.sub(_COMMENT_OR_STRING, " ", file.text) if file else ""
    return bool(re.search(_SHADER_CODE, code)) and not re.search(_QUOTATION, code)


def _names(changed: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for each in changed for name in (each, *glob(each, recursive=True))))


def affected_by(changed: Iterable[str], results: list[Result], configuration_file: str | None) -> list[Result]:
    """The results that depend on any of these files, folders and globs. A file may have been deleted."""
    names = _names(changed)
    if any(
        os.path.basename(name).lower() in FILE_NAMES or canonical_path(name) == configuration_file for name in names
    ):
        return results
    targets = {os.path.realpath(name).casefold() for name in names}
    folders = tuple(os.path.join(os.path.realpath(name).casefold(), "") for name in names if os.path.isdir(name))

    @cache
    def is_changed(path: str) -> bool:
        # An include finds its file whatever the slashes and the letter case.
        real = os.path.realpath(path.replace("\\", "/").replace("\0", "")).casefold()
        return real in targets or os.path.join(real, "").startswith(folders)

    return [
        (job, report)
        for job, report in results
        if any(map(is_changed, (job.path, *report.includes, *report.other_inputs)))
    ]
