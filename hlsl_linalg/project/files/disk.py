"""Source files on disk."""

import os
import re
import stat

import webencodings

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.paths import as_on_disk, canonical_path, forget_spellings, relative
from hlsl_linalg.source.files import SourceFile

HEADER_SUFFIXES = (".hlsli", ".fxh", ".ush")
MAX_FILE_BYTES = 64 << 20
_KEPT_BYTES = 16 << 20

Stamp = tuple[int, ...]


def is_header(path: str) -> bool:
    return path.lower().endswith(HEADER_SUFFIXES)


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            # A pipe or a device has no size, and perhaps no end.
            data = stream.read(min(os.fstat(stream.fileno()).st_size or MAX_FILE_BYTES, MAX_FILE_BYTES) + 1)
    except OSError as error:
        raise UserError(f"cannot read the file: {error.strerror}") from None
    return _within_limit(data)


def _within_limit(data: bytes) -> bytes:
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


def decode(data: bytes) -> tuple[str, str]:
    """The text and its codec's name. Bytes that are not UTF-8 survive as lone surrogates."""
    try:
        text, encoding = webencodings.decode(data, "utf-8", errors="surrogateescape")
    except UnicodeDecodeError as error:
        raise UserError(f"the file begins like UTF-16, but is damaged: {error.reason}") from None
    return text, encoding.codec_info.name


def valid_unicode(text: str) -> str:
    """Text with its lone surrogates spelt out, as strict JSON readers refuse them. Most stand for undecodable bytes."""

    def spelt(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code & 0xFF:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"

    return text if text.isascii() else re.sub("[\ud800-\udfff]", spelt, text)


def source_file(path: str, data: bytes) -> SourceFile:
    text, _ = decode(_within_limit(data))
    if "\0" in text.rstrip("\0"):
        raise UserError("the file holds NUL bytes: it is binary, or UTF-16 without a byte-order mark")
    return SourceFile(path, text)


def read_file(path: str) -> SourceFile:
    """A file that is no shader, such as a configuration. A refusal names it."""
    try:
        return source_file(canonical_path(path), read_bytes(path))
    except UserError as error:
        raise UserError(f"{relative(path)}: {error}") from None


def stamp_of(status: os.stat_result) -> Stamp:
    """Changes when the file does."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


class DiskLoader:
    """Finds includes as Windows would, whatever their slashes and letter case, and notices when they change."""

    def __init__(self) -> None:
        self.buffers: dict[str, SourceFile] = {}
        """Unsaved texts by canonical path, which stand in for what is on disk."""
        self._files: dict[str, tuple[Stamp, SourceFile]] = {}
        self._kept_bytes = 0
        self._round = 0

    def open(self, path: str) -> SourceFile:
        """A file that the user named. Raises `UserError` with the reason why it is no shader."""
        if path in self.buffers:
            return self.buffers[path]
        file = source_file(path, read_bytes(path))
        kept = self._files.get(path)
        return kept[1] if kept and kept[1].text == file.text else file

    def load(self, path: str) -> SourceFile | None:
        # A file that was read in this round is kept under its canonical path.
        if path not in self._files or self._files[path][0][0] != self._round:
            path = canonical_path(path.replace("\\", "/"))
        if path in self.buffers:
            return self.buffers[path]
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            respelt = path if os.name == "nt" else as_on_disk(path)
            return self.load(respelt) if respelt != path else None
        if not stat.S_ISREG(status.st_mode):
            return None
        stamp = (self._round, *stamp_of(status))
        kept = self._files.get(path)
        if kept and kept[0] == stamp:
            return kept[1]
        try:
            file = self.open(path)
        except UserError:
            return None
        self._keep(stamp, file)
        return file

    def reread(self) -> None:
        """Read every file once more, since time stamps miss a change made within the same few milliseconds."""
        self._round += 1
        forget_spellings()

    def refusal(self, path: str) -> str | None:
        """Why `load` gives nothing for a file that is there."""
        if os.path.isfile(path):
            try:
                self.open(path)
            except UserError as error:
                return str(error)
        return None

    def _keep(self, stamp: Stamp, file: SourceFile) -> None:
        if replaced := self._files.pop(file.path, None):
            self._kept_bytes -= len(replaced[1].text)
        while self._files and self._kept_bytes > _KEPT_BYTES:
            self._kept_bytes -= len(self._files.pop(next(iter(self._files)))[1].text)
        self._files[file.path] = stamp, file
        self._kept_bytes += len(file.text)
