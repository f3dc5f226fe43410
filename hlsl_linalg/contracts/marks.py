"""Tells at a glance whether a file may have a contract or a suppression, so that the others are not read for them."""

import re
from typing import Final
from weakref import WeakKeyDictionary

from hlsl_linalg.source.files import SourceFile

MARK: Final = "hlsl-linalg"
KEYWORDS: Final = ("in", "out", "inout", "assume", "vary", "groups", "let", "expect")

_WORDS: Final[WeakKeyDictionary[SourceFile, frozenset[str] | None]] = WeakKeyDictionary()


def is_marked(file: SourceFile) -> bool:
    return _words(file) is not None


def marked_words(file: SourceFile) -> frozenset[str]:
    """The first word of each `hlsl-linalg:` comment that is not plainly a suppression."""
    return _words(file) or frozenset()


def _words(file: SourceFile) -> frozenset[str] | None:
    """A header is searched once, however many shaders include it."""
    if file not in _WORDS:
        text = file.text
        _WORDS[file] = frozenset(re.findall(rf"{MARK}\s*:\s*(?!ignore)([\w-]+)", text)) if MARK in text else None
    return _WORDS[file]
