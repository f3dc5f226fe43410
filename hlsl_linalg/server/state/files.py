"""What the server reads: the editor's buffers over the disk, and configuration that follows its files."""

import os
from contextlib import suppress

from hlsl_linalg.project.configuration.layers import FILE_NAMES, Configuration
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.files.disk import DiskLoader, Stamp, stamp_of
from hlsl_linalg.source.files import SourceFile


def name_of(path: str) -> str:
    return os.path.basename(path).casefold()


def stamp(path: str) -> Stamp:
    """Empty if there is no such file."""
    try:
        return stamp_of(os.stat(path))
    except (OSError, ValueError):
        return ()


class Files(DiskLoader):
    """Looks at each path once, until told to `forget`, and notes what it is asked for."""

    def __init__(self) -> None:
        super().__init__()
        self.asked: dict[str, SourceFile | None] = {}
        self._found: dict[str, SourceFile | None] = {}
        self._buffers_by_name: dict[str, list[str]] = {}

    def forget(self) -> None:
        """Call it when a buffer comes or goes, too."""
        self.asked, self._found, self._buffers_by_name = {}, {}, {}
        for path in self.buffers:
            self._buffers_by_name.setdefault(name_of(path), []).append(path)

    def load(self, path: str) -> SourceFile | None:
        if path not in self._found:
            file = super().load(path)
            self._found[path] = file and self._buffer_for(file)
        file = self._found[path]
        file = self.asked[path] = file and self.buffers.get(file.path, file)
        return file

    def still_holds(self, inputs: dict[str, SourceFile | None]) -> bool:
        return all(self._holds(path, file) for path, file in inputs.items())

    def _holds(self, path: str, old: SourceFile | None) -> bool:
        new = self.load(path)
        if new is old or new is None or old is None:
            return new is old
        # A file that was dropped from memory and read again is unchanged.
        return new.path not in self.buffers and (new.path, new.text) == (old.path, old.text)

    def _buffer_for(self, file: SourceFile) -> SourceFile:
        """The editor may have opened it through a link."""
        for buffer in () if file.path in self.buffers else self._buffers_by_name.get(name_of(file.path), ()):
            with suppress(OSError, ValueError):
                if os.path.samefile(buffer, file.path):
                    return self.buffers[buffer]
        return file


class LiveConfiguration(Configuration):
    def __init__(self, flags: Settings, file: str | None) -> None:
        super().__init__(flags, file)
        self._given = [file] if file else []
        self._stamps: dict[str, Stamp] = {}

    def settings_for(self, path: str) -> Settings:
        folder = os.path.dirname(path)
        while os.path.join(folder, FILE_NAMES[0]) not in self._stamps:
            paths = [*self._given, *(os.path.join(folder, name) for name in FILE_NAMES)]
            self._stamps = {each: stamp(each) for each in paths} | self._stamps
            folder = os.path.dirname(folder)
        return super().settings_for(path)

    def reload_if_changed(self) -> None:
        if any(stamp(path) != old for path, old in self._stamps.items()):
            self._stamps.clear()
            self.reload()
