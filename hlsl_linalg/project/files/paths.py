"""The one name of a file. Paths inside the tool are canonical, so they compare as plain strings."""

import os
import re
from functools import lru_cache

# Below this length, Windows needs no `\\?\` before a path.
_SHORT_PATH = 248


def canonical_path(path: str | os.PathLike[str]) -> str:
    """Absolute, and in the letter case that the disk has. The file need not exist.

    Links stay as they are, since `..` in an include leads on from the link.
    """
    path = os.path.abspath(path)
    if os.name == "nt" and len(path) < _SHORT_PATH:
        path = re.sub(r"(?i)^\\\\[?.]\\(?:(?=[a-z]:)|UNC(\\))", r"\1\1", path)
    try:
        return _spelling(path, os.lstat(path).st_ino)
    except (OSError, ValueError):
        folder, name = os.path.split(path)
        return os.path.join(canonical_path(folder), name) if name else as_on_disk(path)


@lru_cache(16384)
def _spelling(path: str, inode: int) -> str:
    return as_on_disk(path)


def as_on_disk(path: str) -> str:
    """An absolute path, each of whose parts has the letter case of the file that Windows would find there."""
    folder, name = os.path.split(path)
    if not name:
        return path.lower() if path.startswith("\\\\") else path.upper()
    if os.path.lexists(path) and not ignores_case(path):
        return path
    try:
        status = os.stat(folder)
        folder, names = _listing(folder, status.st_ino, status.st_mtime_ns)
    except (OSError, ValueError):
        respelt = as_on_disk(folder)
        return path if respelt == folder else as_on_disk(os.path.join(respelt, name))
    spelling = names.get(name) or names.get(name.casefold())
    # A short name, such as `PROGRA~1`, is not listed.
    if spelling is None and "~" in name and os.path.lexists(path):
        spelling = os.path.basename(os.path.realpath(path))
    return os.path.join(folder, spelling or name)


def ignores_case(path: str) -> bool:
    """Whether the folder of this existing file finds it in another letter case too."""
    folder, name = os.path.split(path)
    return os.path.lexists(os.path.join(folder, name.swapcase()))


@lru_cache(1024)
def _listing(folder: str, *version: int) -> tuple[str, dict[str, str]]:
    """The folder's own spelling, and those of its files: by themselves, and by their folded names."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        names = []
    return as_on_disk(folder), {name.casefold(): name for name in names} | {name: name for name in names}


def forget_spellings() -> None:
    _listing.cache_clear()
    _spelling.cache_clear()


def current_folder() -> str:
    return _canonical_folder(os.getcwd())


_canonical_folder = lru_cache(1)(canonical_path)


def below(path: str, folder: str) -> str:
    """A path from this folder on, if it lies there; else as it is."""
    return path.removeprefix(os.path.join(folder, ""))


def relative(path: str) -> str:
    """A path as people like to see it: from the current folder, if it lies there."""
    return below(path, current_folder())


def repository_of(folder: str) -> str | None:
    """The top of the Git checkout in which a folder lies."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder
