"""Path patterns, which are written as in `.gitignore`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from hlsl_linalg.project.errors import UserError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Patterns(NamedTuple):
    folder: str
    spec: GitIgnoreSpec

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if the patterns take in this absolute path, False if a `!` takes it out, None if none applies."""
        inside = path.removeprefix(os.path.join(self.folder, ""))
        return self.spec.check_file(inside + "/" * is_folder).include


def path_patterns(patterns: Iterable[str]) -> GitIgnoreSpec:
    """Patterns from a configuration, where a backslash divides folders and `./` is the configuration's own."""
    from pathspec import GitIgnoreSpec

    lines = [pattern.replace("\\", "/") for pattern in patterns]
    if any(line.startswith("../") for line in lines):
        raise UserError("a pattern cannot reach above the configuration's folder")
    try:
        return GitIgnoreSpec.from_lines(line[1:] if line.startswith("./") else line for line in lines)
    except ValueError:
        raise UserError("not a valid pattern") from None


def gitignore_patterns(text: str) -> GitIgnoreSpec:
    """As Git does, pass over lines that are no pattern."""
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, text.splitlines()))
