"""What `check --fix` and `check --diff` do with the fixed texts."""

import os
import sys
from codecs import BOM_UTF8

from hlsl_linalg.cli.output.console import complain, terminal_of, write_bytes, write_lines
from hlsl_linalg.cli.shaders import Stdin
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import read_bytes
from hlsl_linalg.project.files.paths import below, repository_of
from hlsl_linalg.project.files.saving import encoded_like, replace_file
from hlsl_linalg.project.fixes import Change
from hlsl_linalg.report.diff import unified


def save(changes: dict[str, Change], stdin: Stdin | None) -> list[str]:
    """Write the changed files, and return those that could not be written. What came on stdin leaves on stdout."""
    changes = dict(changes)
    if stdin:
        change = changes.pop(stdin.real_path, None)
        write_bytes(encoded_like(stdin.data, change.new) if change else stdin.data)
    unsaved = []
    for path, change in changes.items():
        try:
            replace_file(path, change.new, expected=change.old)
        except UserError as error:
            complain(str(error))
            unsaved.append(path)
    return unsaved


def print_diff(changes: dict[str, Change], stdin: Stdin | None) -> None:
    here = os.path.realpath(os.curdir)
    # Neither `git apply` nor `patch` follows a path upwards.
    base = here
    while base != os.path.dirname(base) and any(below(path, base) == path for path in changes):
        base = os.path.dirname(base)
    if base != here:
        base = repository_of(base) or base
        write_lines([f"Apply this patch in {terminal_of(sys.stderr).printable(base)}."], sys.stderr)
    for path, (old, new, _) in sorted(changes.items()):
        data = stdin.data if stdin and path == stdin.real_path else read_bytes(path)
        write_bytes(unified(below(path, base), old, new, has_mark=data.startswith(BOM_UTF8)))
