"""Path patterns, which are written as in `.gitignore`. They heed letter case where the disk does."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.paths import below, ignores_case

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns:
    def __init__(self, file: str, lines: Iterable[str]) -> None:
        """The patterns that stand in `file` count from its folder."""
        self.folder = os.path.dirname(file)
        self._fold = str.lower if ignores_case(file) else str
        # Compiling an engine's `.gitignore` takes longer than checking its shaders. A line can match only a path
        # that holds its longest plain piece, and few do.
        self._lines = [
            (max(re.split(r"\[.*\]|[*?/\\!\s]", line), key=len), line)
            for line in map(self._fold, lines)
            if line.strip() and not line.startswith("#")
        ]

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if the patterns take in this absolute path, False if a `!` takes it out, None if none applies."""
        inside = self._fold(below(path, self.folder))
        lines = tuple(line for piece, line in self._lines if piece in inside and _compiled((line,)))
        spec = _compiled(lines) if lines else None
        return spec.check_file(inside + "/" * is_folder).include if spec else None


@lru_cache(maxsize=1024)
def _compiled(lines: tuple[str, ...]) -> GitIgnoreSpec | None:
    """None if they are not valid."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        return None


def as_gitignore_line(pattern: str) -> str:
    """In a configuration, a backslash divides folders and `./` is the configuration's own."""
    return re.sub(r"^(!?)\./", r"\1/", pattern.replace("\\", "/"))


def validate_pattern(pattern: str) -> None:
    line = as_gitignore_line(pattern)
    if line.startswith("../"):
        raise UserError("a pattern cannot reach above the configuration's folder")
    if not _compiled((line,)):
        raise UserError("not a valid pattern")
