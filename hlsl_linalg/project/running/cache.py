"""Results kept between runs, one small file for each shader and its settings.

An entry lists every path that its check tried, with a digest of what was there, and counts only while they all
still match. Entries are renamed into place and carry a checksum, so concurrent runs and damage cost only time.
"""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from typing import Any
from weakref import WeakKeyDictionary

from hlsl_linalg import __version__
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.running.reports import Job, Report
from hlsl_linalg.source.files import SourceFile

MAX_BYTES = 128 << 20
_BLOCK = 4096
_DIGEST_LENGTH = 32


def user_cache_folder() -> str:
    if chosen := os.environ.get("HLSL_LINALG_CACHE_DIR"):
        return os.path.abspath(chosen)
    usual = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": "~/Library/Caches"}.get(sys.platform) or "~/.cache"
    return os.path.join(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or usual), "hlsl-linalg")


class Cache:
    """Serves one run: it looks at each source file once."""

    def __init__(self, folder: str, loader: DiskLoader) -> None:
        self.folder = folder
        self._loader = loader
        self._present: dict[str, str] = {}
        self._digests: WeakKeyDictionary[SourceFile, str] = WeakKeyDictionary()

    def load(self, job: Job) -> Report | None:
        entry = self.recall(self._key(job))
        if entry and all(self._digest_at(path) == digest for path, digest in entry["inputs"].items()):
            return Report.from_json(entry["report"])
        return None

    def store(self, job: Job, inputs: Mapping[str, SourceFile | None], report: Report) -> None:
        digests = {path: self._digest_of(path, file) for path, file in inputs.items()}
        self.remember(self._key(job), {"inputs": digests, "report": report})

    def _key(self, job: Job) -> str:
        return repr((job.path, job.settings, [self._digest_at(device) for device in job.settings.devices]))

    def _digest_at(self, path: str) -> str:
        if path not in self._present:
            self._present[path] = self._digest_of(path, self._loader.load(path))
        return self._present[path]

    def _digest_of(self, path: str, file: SourceFile | None) -> str:
        if file is None:
            return self._loader.refusal(path) or ""
        if file not in self._digests:
            self._digests[file] = _digest(f"{file.path}\0{file.text}")
        return self._digests[file]

    def _path(self, key: str) -> str:
        return os.path.join(self.folder, f"{_digest(__version__ + _installation() + key)}.result")

    def recall(self, key: str) -> Any:
        """What this installation of the tool was told to `remember`, or None."""
        try:
            with open(self._path(key), encoding="ascii") as stream:
                checksum, text = stream.read(_DIGEST_LENGTH), stream.read()
        except (OSError, ValueError):
            return None
        return json.loads(text) if checksum == _digest(text) else None

    def remember(self, key: str, value: object) -> None:
        path, text = self._path(key), json.dumps(value, separators=(",", ":"))
        temporary = f"{path}.{os.getpid()}"
        # A cache that cannot be written is no reason to fail.
        with suppress(OSError):
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            with open(temporary, "w", encoding="ascii") as stream:
                stream.write(_digest(text) + text)
            os.replace(temporary, path)
            # Names are evenly spread, so one write in 256 pays for the tidying.
            if os.path.basename(path).startswith("00"):
                self.trim()

    def trim(self, max_bytes: int = MAX_BYTES) -> None:
        """Remove the oldest entries until the rest fit."""
        entries = []
        for entry in os.scandir(self.folder):
            with suppress(OSError):
                if entry.name.startswith(".result", _DIGEST_LENGTH):
                    status = entry.stat()
                    entries.append((status.st_mtime_ns, max(status.st_size, _BLOCK), entry.path))
        for _, size, path in sorted(entries, reverse=True):
            max_bytes -= size
            if max_bytes < 0:
                with suppress(OSError):
                    os.remove(path)


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:_DIGEST_LENGTH]


@cache
def _installation() -> str:
    """Changes with our code, and with that of the parser."""
    parser = [spec.origin for spec in map(find_spec, ("tree_sitter", "tree_sitter_hlsl")) if spec and spec.origin]
    package = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    files = [*_files_below(package), *((path, os.stat(path)) for path in parser)]
    return _digest(repr((sys.version, sorted((path, each.st_size, each.st_mtime_ns) for path, each in files))))


def _files_below(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.path, entry.stat()
        elif entry.name != "__pycache__":
            yield from _files_below(entry.path)
