"""Fixes as a unified diff that `git apply` and `patch` accept."""

import os
import re
from codecs import BOM_UTF8
from difflib import diff_bytes, unified_diff


def unified(name: str, old: str, new: str, *, has_mark: bool) -> bytes:
    """Bytes, so that those which are not UTF-8 stay as they are. `has_mark` says that the file has a UTF-8 BOM."""
    old_lines, new_lines = (
        re.findall(rb"[^\n]*\n|[^\n]+", BOM_UTF8 * has_mark + text.encode("utf-8", "surrogateescape"))
        for text in (old, new)
    )
    # The tab tells `patch` where a name with blanks ends.
    path = os.fsencode(name.replace(os.sep, "/").lstrip("/")) + b"\t" * (" " in name)
    lines = diff_bytes(unified_diff, old_lines, new_lines, b"a/" + path, b"b/" + path)
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
