"""Cuts text at namespace scope into items, and finds their function bodies, without tokenising it."""

import re
from typing import Final

from hlsl_linalg.syntax.lexing import QUOTED

_ANNOTATION: Final = r"<\s*+(?:\w++\s++\w++\s*+=(?:[^;\"{}<]++|\"[^\"\n]*+\"|\{[^{}]*+\})*+;\s*+)+>"
_MARK: Final = re.compile(rf";|\{{|{QUOTED}|{_ANNOTATION}")
_NAMESPACE: Final = re.compile(r"\bnamespace\b\s*([\w$]*)\s*\Z")
_TECHNIQUE: Final = re.compile(r"\s*(?:technique(?:1[01])?|Technique)\b")
_CONTINUES: Final = re.compile(r"\b(?:struct|class|enum|interface|union)\b|=")
_CONTAINER: Final = re.compile(r"\b(?:struct|class|interface|cbuffer|tbuffer)\b")
_SPACE: Final = re.compile(r"\s*")


class Stretch:
    """An item from `start` to `end`; or, if `namespace` is not None, one whose brace is at `opening`."""

    __slots__ = ("end", "namespace", "opening", "start")

    def __init__(self, start: int, end: int, namespace: str | None = None, opening: int = 0) -> None:
        self.start = start
        self.end = end
        self.namespace = namespace
        self.opening = opening


def stretches(text: str, start: int, end: int, pairs: dict[int, int]) -> list[Stretch]:
    found = []
    head = position = start = _skip_space(text, start, end)
    while (match := _MARK.search(text, position, end)) is not None:
        position = match.end()
        if match[0] == "{":
            opening = match.start()
            position = pairs.get(opening, end - 1) + 1
            before = text[head:opening]
            head = position
            namespace = _NAMESPACE.search(before) if "namespace" in before else None
            if namespace is not None:
                keyword = opening - len(before) + namespace.start()
                if text[start:keyword].strip() not in ("", "inline"):
                    found.append(Stretch(start, keyword))
                found.append(Stretch(keyword, position, namespace[1], opening))
            elif not _TECHNIQUE.match(before):
                if not _ends_in_parameters(before) and _runs_on(before, text, position, end):
                    continue
                found.append(Stretch(start, position))
        elif match[0] != ";":
            continue
        elif position > start + 1:
            found.append(Stretch(start, position))
        head = position = start = _skip_space(text, position, end)
    if start < end:
        found.append(Stretch(start, end))
    return found


def without_bodies(text: str, start: int, end: int, pairs: dict[int, int]) -> tuple[str, dict[int, int]]:
    """An item's text with `{}` for each function body, and the end of each by its start, counted from the item's."""
    if text.find("{", start, end) < 0:
        return text[start:end], {}
    pieces = []
    ends = {}
    copied = head = position = start
    while (match := _MARK.search(text, position, end)) is not None:
        position = match.end()
        if match[0] == "{":
            opening = match.start()
            before = text[head:opening]
            if _ends_in_parameters(before):
                position = pairs.get(opening, end - 1) + 1
                pieces += [text[copied:opening], "{}".ljust(position - opening if position < end else 0)]
                ends[opening - start] = position - start
                copied = position
            elif not _CONTAINER.search(before):
                position = pairs.get(opening, end - 1) + 1
        elif match[0] != ";":
            continue
        head = position
    return "".join([*pieces, text[copied:end]]), ends


def _skip_space(text: str, start: int, end: int) -> int:
    match = _SPACE.match(text, start, end)
    return start if match is None else match.end()


def _runs_on(head: str, text: str, position: int, end: int) -> bool:
    """Whether a declaration goes on after the braces that follow `head`."""
    following = _skip_space(text, position, end)
    return text[following : following + 1] in (";", ",") or _CONTINUES.search(head) is not None


def _ends_in_parameters(head: str) -> bool:
    """Whether the text before a `{` is that of a function: `)`, then perhaps `const` and semantics."""
    before, closer, rest = head.rpartition(")")
    if not closer or not all(map(str.isidentifier, rest.replace(":", " ").split())):
        return False
    before = before.rpartition("(")[0].rstrip()
    if before.endswith("register"):
        return before.removesuffix("register").rstrip().removesuffix(":").rstrip().endswith(")")
    return not _CONTAINER.search(rest)
