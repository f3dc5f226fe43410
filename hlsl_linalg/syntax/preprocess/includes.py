"""Finds the file that an `#include` names."""

import os.path
import re
from functools import lru_cache
from typing import Final

from hlsl_linalg.source.files import Loader, SourceFile
from hlsl_linalg.source.options import Options

LINALG_HEADER: Final = "dx/linalg.h"
OLDER_HEADER: Final = "dx/coopvec.h"
_COMPANIONS: Final = ("enable_if", "type_traits", "vector_utils")
INCLUDE_DIRECTIVES: Final = ("include", "include_with_pragmas")

Folders = tuple[str, ...]
"""The folders of a file and of the files that include it, innermost first and each once."""


def builtin_header(name: str) -> str | None:
    """Which of DXC's own headers a spelling or a path stands for."""
    path = "/" + name.replace("\\", "/").replace("//", "/").lower()
    return next((each for each in (LINALG_HEADER, OLDER_HEADER, *_COMPANIONS) if path.endswith("/" + each)), None)


def is_linalg_header(file: SourceFile) -> bool:
    """Whether a file is DXC's header, or a copy of it in any folder."""
    return builtin_header(file.path) == LINALG_HEADER or declares_api(file)


def declares_api(file: SourceFile) -> bool:
    """Whether a file is a `linalg.h` with the API in it, and no stub."""
    is_named_so = os.path.basename(file.path).lower() == os.path.basename(LINALG_HEADER)
    return (
        is_named_so and re.search(r"(?s)\bnamespace\s+linalg\b.*\b(?:struct|class)\s+Matrix\b", file.text) is not None
    )


def _stands_for(file: SourceFile, builtin: str | None) -> SourceFile | str:
    """A file that is one of DXC's headers is not read. A project may have a `type_traits` of its own."""
    if is_linalg_header(file):
        return LINALG_HEADER
    return builtin if builtin == OLDER_HEADER or (builtin and "namespace hlsl" in file.text) else file


def header_name(operand: str) -> str | None:
    """The `"name"` or `<name>` with which an operand begins, delimiters included."""
    if not operand.startswith(('"', "<")):
        return None
    end = operand.find('"' if operand[0] == '"' else ">", 1)
    return operand[: end + 1] if end > 1 else None


def joined(inner: Folders, outer: Folders) -> Folders:
    return inner if inner == outer else tuple(dict.fromkeys(inner + outer))


def folder_of(file: SourceFile) -> Folders:
    return _folder(file.path)


class IncludeSearch:
    """The lookups of one shader. Each path is asked of the loader once, and kept in `tried`."""

    def __init__(self, loader: Loader, options: Options, builtin_headers: bool) -> None:
        self.tried: dict[str, SourceFile | None] = {}
        self._loader = loader
        self._include_dirs = options.include_dirs
        self._virtual_roots = options.virtual_roots
        self._builtin_headers = builtin_headers

    def find(self, header: str, folders: Folders) -> SourceFile | str | None:
        """The file that a `header_name` means, or the name of a built-in header."""
        builtin, namesake, paths = _candidates(header, folders, self._include_dirs, self._virtual_roots)
        # A `linalg.h` on disk is not compiled either, but it is looked for, since it tells the revision.
        for path in paths:
            if path in self.tried:
                file = self.tried[path]
            else:
                file = self.tried[path] = self._loader.load(path)
            if file is not None:
                return _stands_for(file, namesake) if namesake and self._builtin_headers else file
        return builtin if self._builtin_headers else None


@lru_cache(maxsize=4096)
def _folder(path: str) -> Folders:
    return (os.path.dirname(path),)


@lru_cache(maxsize=16384)
def _candidates(
    header: str, folders: Folders, include_dirs: tuple[str, ...], virtual_roots: tuple[tuple[str, str], ...]
) -> tuple[str | None, str | None, tuple[str, ...]]:
    """The built-in header that is named, the one whose file has the same name, and the paths to try."""
    name = header[1:-1].replace("\\", "/")
    paths = []
    for root, folder in sorted(virtual_roots, key=lambda entry: -len(entry[0])):
        prefix = root.replace("\\", "/").rstrip("/") + "/"
        if name.lower().startswith(prefix.lower()):
            paths.append(os.path.join(folder, name[len(prefix) :].lstrip("/")))
    searched = folders + include_dirs if header[0] == '"' else include_dirs
    paths += [name] if os.path.isabs(name) else [os.path.join(folder, name) for folder in searched]
    namesake = builtin_header("dx/" + name.rpartition("/")[2])
    return builtin_header(name), namesake, tuple(dict.fromkeys(map(os.path.normpath, paths)))
