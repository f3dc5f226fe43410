"""Writes the user's files. Each is replaced whole, or left as it was."""

import codecs
import os
import stat
from contextlib import suppress

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import decode, read_bytes
from hlsl_linalg.project.files.paths import relative


def encoded_like(data: bytes, text: str) -> bytes:
    """`text` in the encoding of `data`, with its byte-order mark and with the bytes that could not be decoded."""
    marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return next(filter(data.startswith, marks), b"") + text.encode(decode(data)[1], "surrogateescape")


def replace_file(path: str, text: str, expected: str) -> None:
    """Give a file new text, keeping its encoding. Refuses if its text is no longer `expected`."""
    try:
        data = read_bytes(path)
        if encoded_like(data, expected) != data:
            raise UserError("it was changed meanwhile, or would not be saved byte for byte")
        _replace(os.path.realpath(path), encoded_like(data, text))
    except (UserError, OSError, UnicodeError) as error:
        raise UserError(f"cannot change {relative(path)}: {getattr(error, 'strerror', None) or error}") from None


def write_file(path: str, data: bytes) -> None:
    """Create a file, with its folders, or replace one."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device holds nothing that could be lost, and must stay what it is.
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            _replace(os.path.realpath(path), data)
    except (UserError, OSError) as error:
        raise UserError(f"cannot write {relative(path)}: {getattr(error, 'strerror', None) or error}") from None


def _replace(path: str, data: bytes) -> None:
    """In one step, keeping the owner and the mode."""
    old = os.stat(path) if os.path.exists(path) else None
    # Version control marks files that are not checked out in this way, and a rename would get round it.
    if old and (not old.st_mode & 0o222 or not os.access(path, os.W_OK)):
        raise UserError("it is read-only")
    if old and old.st_nlink > 1:
        raise UserError("it has other hard links, which would keep the old contents")
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    temporary = os.path.join(os.path.dirname(path), f".hlsl-linalg-{os.urandom(8).hex()}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if old:
            with suppress(OSError, AttributeError):
                os.chown(temporary, old.st_uid, old.st_gid)
            os.chmod(temporary, mode)
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            os.remove(temporary)
