"""Places as an editor names them: URIs, and columns in the code units that it chose."""

import os
from urllib.parse import quote

from lsprotocol import types as lsp
from pygls.uris import from_fs_path, to_fs_path

from hlsl_linalg.source.files import SourceFile, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def path_of(uri: str, folder: str) -> str:
    """A document that is no file, such as a new one or an old revision, gets a name of its own in `folder`."""
    path = to_fs_path(uri)
    return os.path.abspath(os.path.join(folder, quote(uri, safe="")) if path is None else path)


class Positions:
    def __init__(self) -> None:
        self.use_encoding("utf-16")
        self.uris: dict[str, str] = {}
        """Of open documents, by path, as the editor spells them."""

    def use_encoding(self, encoding: str) -> None:
        self._codec, self._unit_bytes = _CODECS[encoding]

    def uri(self, path: str) -> str:
        return self.uris.get(path) or from_fs_path(path) or path

    def offset(self, file: SourceFile, position: lsp.Position) -> int:
        """A position past the end of its line, or of the file, means that end."""
        if position.line >= len(file.line_starts):
            return len(file.text)
        units = file.line_text(position.line + 1).encode(self._codec, "replace")
        before = units[: position.character * self._unit_bytes].decode(self._codec, "ignore")
        return file.line_starts[position.line] + len(before)

    def position(self, file: SourceFile, offset: int) -> lsp.Position:
        line, column = file.position(offset)
        units = file.text[offset - column + 1 : offset].encode(self._codec, "replace")
        return lsp.Position(line - 1, len(units) // self._unit_bytes)

    def span(self, file: SourceFile, range: lsp.Range) -> Span:
        return Span(file, *sorted((self.offset(file, range.start), self.offset(file, range.end))))

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self.position(span.file, span.start), self.position(span.file, span.end))

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.uri(span.file.path), self.range(span))
