"""Locations as an editor names them: URIs, and columns in the code units that it chose."""

import os
from urllib.parse import quote

from pygls.uris import from_fs_path, to_fs_path

from hlsl_linalg.project.files.paths import canonical_path
from hlsl_linalg.server.protocol.transport import Json
from hlsl_linalg.source.files import SourceFile, Span

ENCODINGS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str, folder: str) -> str:
    """A document that is no file, such as a new one or an old revision, gets a name of its own in `folder`."""
    path = to_fs_path(uri)
    return canonical_path(os.path.join(folder, quote(uri, safe="")) if path is None else path)


class Positions:
    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self._codec, self._unit_bytes = ENCODINGS[encoding]
        self.uris: dict[str, str] = {}
        """Of open documents, by path, as the editor spells them."""

    def uri(self, path: str) -> str:
        return self.uris.get(path) or from_fs_path(path) or path

    def column(self, line: str, character: int) -> int:
        """In code points, from 0. A position past the end of its line means that end."""
        units = line.encode(self._codec, "replace")
        return len(units[: max(character, 0) * self._unit_bytes].decode(self._codec, "ignore"))

    def offset(self, file: SourceFile, line: int, character: int) -> int:
        if line >= len(file.line_starts):
            return len(file.text)
        return file.line_starts[line] + self.column(file.line_text(line + 1), character)

    def position(self, file: SourceFile, offset: int) -> Json:
        line, column = file.position(offset)
        units = file.text[offset - column + 1 : offset].encode(self._codec, "replace")
        return {"line": line - 1, "character": len(units) // self._unit_bytes}

    def range(self, span: Span) -> Json:
        return {"start": self.position(span.file, span.start), "end": self.position(span.file, span.end)}

    def location(self, span: Span) -> Json:
        return {"uri": self.uri(span.file.path), "range": self.range(span)}
