"""Cuts text at namespace scope into items, and finds their function bodies, without tokenising it."""

import re
from typing import Final

from hlsl_linalg.syntax.lexing import QUOTED, blanked, words_in

_ANNOTATIONS: Final = r"<\s*+(?:\w++\s++\w++\s*+=(?:[^;\"{}<]++|\"[^\"\n]*+\"|\{[^{}]*+\})*+;\s*+)+>"
_END_OF_ANNOTATIONS: Final = re.compile(r";\s*>")
_NAMESPACE: Final = r"\bnamespace\b\s*([\w$]*)\s*\Z"
_TECHNIQUE: Final = r"\s*(?:technique(?:1[01])?|Technique)\b"
_TAGS: Final = frozenset(["struct", "class", "enum", "interface", "union"])
_CONTAINERS: Final = frozenset(["struct", "class", "interface", "cbuffer", "tbuffer"])

Stretch = tuple[int, str, str | None]
"""The start and text of an item; or the start, head and name of a namespace."""

Masked = tuple[str, dict[int, str]]
"""An item's text with `{}` for each function body, and the text of each body by its start."""


class Outline:
    def __init__(self, text: str, code: str, pairs: dict[int, int]) -> None:
        """`code` is the text without what is quoted, and `pairs` are its braces."""
        self.pairs = pairs
        self._text = text
        if _END_OF_ANNOTATIONS.search(text):
            code = re.sub(f"{QUOTED}|{_ANNOTATIONS}", blanked, text)
        self._marks = code.replace("{", ";")
        """It has a `;` wherever a declaration may end or a scope begin."""

    def stretches(self, start: int, end: int) -> list[Stretch]:
        text, marks = self._text, self._marks
        found: list[Stretch] = []
        head = start
        while (mark := marks.find(";", head, end)) >= 0:
            if text[mark] == ";":
                head = mark + 1
            else:
                before = text[head:mark]
                head = self.pairs.get(mark, end - 1) + 1
                if "namespace" in before and (namespace := re.search(_NAMESPACE, before)):
                    keyword = mark - len(namespace[0])
                    stray = text[start:keyword].lstrip()
                    if stray.rstrip() not in ("", "inline"):
                        found.append((keyword - len(stray), stray, None))
                    found.append((keyword, namespace[0], namespace[1]))
                    start = head
                elif "echnique" in before and re.match(_TECHNIQUE, before):
                    start = head
                elif not _ends_in_parameters(before) and self._runs_on(before, head, end):
                    continue
            item = text[start:head].lstrip()
            if item and item != ";":
                found.append((head - len(item), item, None))
            start = head
        if item := text[start:end].lstrip():
            found.append((end - len(item), item, None))
        return found

    def without_bodies(self, start: int, item: str) -> Masked:
        if "{" not in item:
            return item, {}
        marks = self._marks[start : start + len(item)]
        pieces = []
        bodies = {}
        copied = head = 0
        while (mark := marks.find(";", head)) >= 0:
            before, head = item[head:mark], mark + 1
            if item[mark] == "{":
                after = self.pairs.get(start + mark, start + len(item) - 1) + 1 - start
                if _ends_in_parameters(before):
                    pieces += [item[copied:mark], "{}".ljust(after - mark if after < len(item) else 0)]
                    bodies[mark] = item[mark:after]
                    copied = head = after
                elif _CONTAINERS.isdisjoint(words_in(before)):
                    head = after
        return "".join(pieces) + item[copied:], bodies

    def _runs_on(self, head: str, position: int, end: int) -> bool:
        """Whether a declaration goes on after the braces that follow `head`."""
        while position < end and self._text[position].isspace():
            position += 1
        return self._text.startswith((";", ","), position, end) or "=" in head or not _TAGS.isdisjoint(words_in(head))


def _ends_in_parameters(head: str) -> bool:
    """Whether the text before a `{` is that of a function: `)`, then perhaps `const` and semantics."""
    before, closer, rest = head.rpartition(")")
    words = rest.replace(":", " ").split()
    if not closer or (words and not all(map(str.isidentifier, words))):
        return False
    before = before.rpartition("(")[0].rstrip()
    if before.endswith("register"):
        return before.removesuffix("register").rstrip().removesuffix(":").rstrip().endswith(")")
    return _CONTAINERS.isdisjoint(words)
