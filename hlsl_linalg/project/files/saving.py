"""Writes new text into a user's file, and changes nothing else about it."""

import codecs
import os
from contextlib import suppress
from shutil import copymode
from tempfile import mkstemp

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import decode, read_bytes
from hlsl_linalg.project.files.paths import relative


def encoded_like(data: bytes, text: str) -> bytes:
    """`text` in the encoding of `data`, with its byte-order mark and with the bytes that could not be decoded."""
    marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return next(filter(data.startswith, marks), b"") + text.encode(decode(data)[1], "surrogateescape")


def replace_file(path: str, text: str, expected: str) -> None:
    """Give a file new text in one step, keeping its encoding, its mode and any link to it.

    Refuses if its text is no longer `expected`.
    """
    real, temporary = os.path.realpath(path), ""
    try:
        data = read_bytes(real)
        if encoded_like(data, expected) != data:
            raise UserError("it was changed meanwhile, or would not be saved byte for byte")
        status = os.stat(real)
        # Version control marks files that are not checked out in this way, and a rename would get round it.
        if not status.st_mode & 0o222 or not os.access(real, os.W_OK):
            raise UserError("it is read-only")
        handle, temporary = mkstemp(dir=os.path.dirname(real), prefix=".hlsl-linalg-")
        with open(handle, "wb") as stream:
            stream.write(encoded_like(data, text))
            stream.flush()
            os.fsync(handle)
        with suppress(OSError, AttributeError):
            os.chown(temporary, status.st_uid, status.st_gid)
        copymode(real, temporary)
        os.replace(temporary, real)
    except (UserError, OSError, UnicodeError) as error:
        raise UserError(f"cannot change {relative(path)}: {getattr(error, 'strerror', None) or error}") from None
    finally:
        with suppress(OSError):
            os.remove(temporary)
