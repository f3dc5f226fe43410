"""The little Markdown that hovers and documentation need. The user's text goes only into code."""

import re
from collections.abc import Iterable

_MARKUP = re.compile(r"(?ms)^(`{3,})\w*\n(.*?)\n\1$|(`+)(.+?)(?<!`)\3(?!`)|\*\*")


def code(text: str) -> str:
    text = " ".join(text.split())
    fence = "`" * (_longest_fence(text) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def block(lines: Iterable[str], language: str = "hlsl") -> str:
    text = "\n".join(lines)
    fence = "`" * max(3, _longest_fence(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def section(title: str, items: Iterable[str]) -> str:
    """Empty without items."""
    bullets = [f"- {item}" for item in dict.fromkeys(items)]
    return "\n".join([f"**{title}**", *bullets]) if bullets else ""


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def as_plain_text(markdown: str) -> str:
    return _MARKUP.sub(lambda match: match[2] or (match[4] or "").strip(), markdown)


def _longest_fence(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
