"""Tells at a glance whether a file may have a contract, so that the others never load the reader."""

import re
from typing import Final
from weakref import WeakKeyDictionary

from hlsl_linalg.source.files import SourceFile

KEYWORDS: Final = ("in", "out", "inout", "assume", "vary", "groups", "let", "expect")

_WORDS: Final[WeakKeyDictionary[SourceFile, frozenset[str]]] = WeakKeyDictionary()


def marked_words(file: SourceFile) -> frozenset[str]:
    """The first word of each `hlsl-linalg:` comment that is not plainly a suppression."""
    if file not in _WORDS:
        found = re.findall(r"hlsl-linalg\s*:\s*(?!ignore)([\w-]+)", file.text) if "hlsl-linalg" in file.text else ()
        _WORDS[file] = frozenset(found)
    return _WORDS[file]
