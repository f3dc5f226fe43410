"""The user's names for Matrix types, read from the text. A probe tells which of them are in scope."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.syntax.lexing import words_in

_ALIAS = re.compile(
    r"(?:template\s*<([^;{}]*?)>\s*)?using\s+(\w+)\s*=([^;{}]*);|typedef\b([^;{}]*?)\b(\w+)\s*;",
)


class Alias(NamedTuple):
    name: str
    definition: str
    parameters: tuple[str, ...]
    """Those of an alias template that have no default."""


def matrix_aliases(files: Iterable[SourceFile]) -> list[Alias]:
    """Those that mention `Matrix`, or another of them."""
    aliases = [alias for file in files for alias in _aliases_in(file.text)]
    found: dict[str, Alias] = {}
    names = {"Matrix"}
    while names:
        more = {each.name: each for each, words in aliases if each.name not in found and words & names}
        found |= more
        names = set(more)
    return list(found.values())


@lru_cache(256)
def _aliases_in(text: str) -> list[tuple[Alias, frozenset[str]]]:
    found = []
    for head, name, type, old_type, old_name in _ALIAS.findall(text):
        parameters = tuple(each.split()[-1] for each in head.split(",") if each.strip() and "=" not in each)
        alias = Alias(name or old_name, " ".join((type or old_type).split()), parameters)
        found.append((alias, words_in(alias.definition)))
    return found
