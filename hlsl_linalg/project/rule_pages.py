"""The rules' pages: the one list of rule names, and the text behind `explain`, SARIF and the manual."""

import os
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from hlsl_linalg.project.errors import choose

_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "rules", "pages")


class RulePage(NamedTuple):
    name: str
    level: str
    summary: str
    text: str
    """The whole page, in Markdown."""


@cache
def rule_names() -> tuple[str, ...]:
    return tuple(sorted(name.removesuffix(".md") for name in os.listdir(_FOLDER) if name.endswith(".md")))


def rule(word: str) -> str:
    return choose("rule", word, rule_names())


def rules(words: Iterable[str]) -> tuple[str, ...]:
    """Rule names from words that may each hold several, with commas between."""
    return tuple(rule(name.strip()) for word in words for name in word.split(",") if name.strip())


def rule_page(name: str) -> RulePage:
    with open(os.path.join(_FOLDER, f"{rule(name)}.md"), encoding="utf-8") as stream:
        text = stream.read()
    heading, summary, *_ = text.split("\n\n")
    return RulePage(name, heading.partition("Level:")[2].strip(), " ".join(summary.split()), text)
