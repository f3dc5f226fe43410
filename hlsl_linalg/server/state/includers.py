"""Finds, from `#include` lines alone, the shaders on disk that may include a file."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hlsl_linalg.project.configuration.layers import Configuration
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.discovery import SUFFIXES
from hlsl_linalg.project.files.disk import Stamp, is_header, read_file
from hlsl_linalg.server.state.files import name_of, stamp
from hlsl_linalg.syntax.preprocess.scanner import mentions_linalg

INCLUDE = re.compile(r"""#[ \t]*include\w*[ \t]*["<](?:[^">\r\n]*[/\\])?([^">\r\n]*)[">]""")
"""Its group is the file's name without its folder."""
_MOST_ENTRIES = 100_000


class _Summary(NamedTuple):
    stamp: Stamp
    includes: frozenset[str]
    mentions_linalg: bool


class Includers:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._summaries: dict[str, _Summary] = {}

    def candidates(self, path: str, top: str) -> Iterator[str]:
        """Those below `top`, nearest first. Those that cannot be using linalg come last."""
        if len(self._summaries) > _MOST_ENTRIES:
            self._summaries.clear()
        seen: dict[str, _Summary] = {}
        offered = {path}
        shaders: list[str] = []
        for ring in self._rings(os.path.dirname(path), top):
            seen |= {each: self._summary(each) for each in ring}
            shaders = [each for each in _reaching({name_of(path)}, seen) if not is_header(each)]
            mentioning = {name_of(each) for each, summary in seen.items() if summary.mentions_linalg}
            mentioning |= set(map(name_of, _reaching(mentioning, seen)))
            yield from (each for each in shaders if name_of(each) in mentioning and each not in offered)
            offered |= {each for each in shaders if name_of(each) in mentioning}
        yield from (each for each in shaders if each not in offered)

    def _rings(self, start: str, top: str) -> Iterator[list[str]]:
        """The shader files below a folder, then the further ones below its parent, and so on."""
        budget, done = _MOST_ENTRIES, ""
        while budget > 0 and done not in (top, start):
            ring = []
            for folder, inner, names in os.walk(start):
                paths = {name: os.path.join(folder, name) for name in sorted(inner) if not name.startswith(".")}
                budget -= len(inner) + len(names)
                inner[:] = [name for name, path in paths.items() if path != done and self._is_wanted(path, True)]
                ring += [os.path.join(folder, name) for name in sorted(names) if name.lower().endswith(SUFFIXES)]
                if budget <= 0:
                    break
            yield [path for path in ring if os.path.isfile(path) and self._is_wanted(path, False)]
            done, start = start, os.path.dirname(start)

    def _is_wanted(self, path: str, is_folder: bool) -> bool:
        try:
            exclude = self._configuration.excludes_in(os.path.dirname(path))
        except UserError:
            return False
        return not (exclude and exclude.verdict(path, is_folder))

    def _summary(self, path: str) -> _Summary:
        now = stamp(path)
        if path not in self._summaries or self._summaries[path].stamp != now:
            text = ""
            with suppress(UserError):
                text = read_file(path).text
            includes = frozenset(name.casefold() for name in INCLUDE.findall(text))
            self._summaries[path] = _Summary(now, includes, mentions_linalg(text))
        return self._summaries[path]


def _reaching(names: set[str], files: dict[str, _Summary]) -> list[str]:
    """The files that include one of these names, directly or not."""
    found: dict[str, None] = {}
    while names:
        more = [path for path, summary in files.items() if path not in found and summary.includes & names]
        found |= dict.fromkeys(more)
        names = set(map(name_of, more))
    return [path for path in files if path in found]
