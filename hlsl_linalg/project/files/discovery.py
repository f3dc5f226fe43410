"""From the paths on a command line to the shaders that they mean."""

import os
import re
from collections.abc import Container, Iterator

from hlsl_linalg.project.configuration.layers import Configuration
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import HEADER_SUFFIXES, decode, read_bytes, read_file
from hlsl_linalg.project.files.paths import below, canonical_path, current_folder, repository_of
from hlsl_linalg.project.files.patterns import Patterns
from hlsl_linalg.project.running.reports import Job

SUFFIXES = (".hlsl", ".fx", ".usf", ".compute", *HEADER_SUFFIXES)
_SHARED_SUFFIXES = (".comp", ".vert", ".frag", ".mesh", ".task", ".rgen", ".csh", ".vsh", ".psh", ".raytrace")
"""Other shading languages use these too, so such a file counts only if it has one of `_HLSL_WORDS`."""
_HLSL_WORDS = r"linalg|(?i:numthreads|\bSV_(?:Target|Position))"


def discover(arguments: list[str], configuration: Configuration, unsaved: Container[str] = ()) -> list[Job]:
    """One job for each file, in order. A file that is named is always checked; folders and globs heed excludes."""
    jobs: dict[str, Job] = {}
    for argument in arguments:
        names = [argument] if canonical_path(argument) in unsaved else list(_expand(argument, configuration))
        for name in names or [argument]:
            path = canonical_path(name)
            job = Job(name, path, configuration.settings_for(path)) if names else _nothing(name, path)
            jobs.setdefault(path, job)
    return list(jobs.values())


def _nothing(name: str, path: str) -> Job:
    kinds = f" ({', '.join(SUFFIXES)})" if os.path.isdir(path) else ""
    return Job(name, path, Settings(), f"`{name}` matches no shader{kinds} that is not excluded or ignored by Git")


def _expand(argument: str, configuration: Configuration) -> Iterator[str]:
    if os.path.isdir(argument):
        yield from _Walk(argument, configuration, is_whole=True).shaders(argument)
    elif os.path.lexists(argument) or not any(character in os.path.splitdrive(argument)[1] for character in "*?["):
        yield argument
    else:
        from glob import glob, has_magic

        base = argument
        # The drive may be `\\?\C:`.
        while has_magic(os.path.splitdrive(base)[1]):
            base = os.path.dirname(base)
        walk = _Walk(base or ".", configuration, is_whole=False)
        # `*.cginc` says which files it wants; `shaders/*` does not.
        is_wanted = _is_shader if argument.endswith("*") else os.path.lexists
        for match in sorted(glob(argument, recursive=True)):
            if os.path.isdir(match):
                yield from walk.shaders(match) if walk.reaches(canonical_path(match), True) else ()
            elif is_wanted(match) and walk.reaches(canonical_path(match), False):
                yield match


def _is_shader(path: str) -> bool:
    if not path.lower().endswith(SUFFIXES + _SHARED_SUFFIXES) or not os.path.isfile(path):
        return False
    try:
        return path.lower().endswith(SUFFIXES) or bool(re.search(_HLSL_WORDS, decode(read_bytes(path))[0]))
    except UserError:
        return False


class _Walk:
    """The search below one folder. Patterns that would hide that folder itself are set aside, as it was asked for."""

    def __init__(self, root: str, configuration: Configuration, *, is_whole: bool) -> None:
        self._root = canonical_path(root)
        self._is_whole = is_whole
        self._configuration = configuration
        self._top = _top_of(self._root)
        self._gitignores: dict[str, tuple[Patterns, ...]] = {}
        self._entered: set[str] = set()

    def shaders(self, folder: str) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in self._entered:
            return
        self._entered.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            # The attempt to read it as a file will report the reason.
            yield folder
            return
        base = canonical_path(folder)
        for entry in entries:
            name, path = os.path.normpath(entry.path), os.path.join(base, entry.name)
            if os.path.isdir(path):
                if not self._hides(path, True) and not (entry.is_symlink() and self._walks_target_of(path)):
                    yield from self.shaders(name)
            elif _is_shader(path) and not self._hides(path, False):
                yield name

    def _walks_target_of(self, link: str) -> bool:
        """A folder is better seen under its own name, from where `..` in an include leads to the right place."""
        real = os.path.realpath(link)
        inside = below(real, os.path.realpath(self._root))
        return self._is_whole and inside != real and self.reaches(os.path.join(self._root, inside), True)

    def reaches(self, path: str, is_folder: bool) -> bool:
        parent = os.path.dirname(path)
        is_top = len(path) <= len(self._root) or parent == path
        return is_top or (self.reaches(parent, True) and not self._hides(path, is_folder))

    def _hides(self, path: str, is_folder: bool) -> bool:
        folder, name = os.path.split(path)
        # macOS leaves a binary `._name` beside each file on a foreign disk.
        if name == ".git" or name.startswith("._"):
            return True
        exclude = self._configuration.excludes_in(folder)
        if exclude and exclude.verdict(path, is_folder) and not self._covers_root(exclude):
            return True
        verdicts = (patterns.verdict(path, is_folder) for patterns in self._gitignores_in(folder))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _covers_root(self, patterns: Patterns) -> bool:
        return len(patterns.folder) < len(self._root) and bool(patterns.verdict(self._root, True))

    def _gitignores_in(self, folder: str) -> tuple[Patterns, ...]:
        """Nearest first."""
        if folder not in self._gitignores:
            parent = os.path.dirname(folder)
            found = self._gitignores_in(parent) if len(folder) > len(self._top) and parent != folder else ()
            path = os.path.join(folder, ".gitignore")
            if os.path.isfile(path):
                patterns = Patterns(path, read_file(path).text.splitlines())
                found = found if self._covers_root(patterns) else (patterns, *found)
            self._gitignores[folder] = found
        return self._gitignores[folder]


def _top_of(root: str) -> str:
    """The highest folder whose `.gitignore` counts. Outside a repository, that is the current one at most."""
    return repository_of(root) or (root if below(root, current_folder()) == root else current_folder())
