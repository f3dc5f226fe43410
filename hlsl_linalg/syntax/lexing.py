"""What a token is, for the preprocessor and the normaliser alike."""

import re
from typing import Final

QUOTED: Final = r'"(?:[^"\\\n]+|\\.)*+"?' + r"|'(?:[^'\\\n]+|\\.)*+'?"
"""A string or a character; one that is not closed runs to the end of its line."""

# As in DXC, a number has one period at most, and ends before the swizzle of `1.xxx` or `1.rgb`.
_NUMBER_REST: Final = r"(?:[eE][+-]|\w)*+"
_NUMBER: Final = rf"\d{_NUMBER_REST}(?:\.(?![xr])(?:\#INF)?{_NUMBER_REST})?|\.\d{_NUMBER_REST}"
_OPERATOR: Final = r"::|[*/%^=!]=?|\+[+=]?|-[-=>]?|<<?=?|>>?=?|&[&=]?|\|[|=]?|\#\#|\.\.\."
# `\w` alone is slower: it asks Unicode's tables about each letter.
_WORD: Final = r"[A-Za-z_][A-Za-z0-9_\w$]*+"

SPELLING: Final = rf"{_WORD}|[(),;\[\]{{}}]|{_OPERATOR}|{_NUMBER}|{QUOTED}|[\w$]+|\S"
"""Of any token, the commonest first."""
TOKEN: Final = re.compile(rf"(?=\S)({SPELLING})")

LONGEST_LINE: Final = 2_000
"""How far back to look for the start of a line."""

_ESCAPES: Final = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_WORD_BREAKS: Final = bytes([code if chr(code).isalnum() or chr(code) in "_$" else 32 for code in range(256)])


def only_words(text: str) -> str:
    """The text with spaces for all else. Bytes translate several times quicker than a string."""
    return text.encode().translate(_WORD_BREAKS).decode() if text.isascii() else re.sub(r"[^\w$]", " ", text)


def words_in(text: str) -> frozenset[str]:
    """Every identifier, among numbers and the words of strings: several times quicker than tokenising."""
    return frozenset(only_words(text).split())


def blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])


def without_quoted(text: str) -> str:
    """The text with spaces for its strings and characters."""
    return re.sub(QUOTED, blanked, text) if '"' in text or "'" in text else text


def indentation(text: str, offset: int) -> int:
    """Of the line that holds an offset, in pairs of columns: a macro's expansion begins with one extra space."""
    reach = max(offset - LONGEST_LINE, 0)
    line = text[max(text.rfind("\n", reach, offset) + 1, reach) : offset + 1].expandtabs(4)
    return (len(line) - len(line.lstrip())) // 2


def is_word(token: str) -> bool:
    return token.isidentifier() or ("$" in token and token.replace("$", "_").isidentifier())


def is_closed(quoted: str) -> bool:
    """Whether a string or a character ends in its own quote, and no backslash escapes that."""
    inside = quoted[1:-1]
    return len(quoted) > 1 and quoted[-1] == quoted[0] and (len(inside) - len(inside.rstrip("\\"))) % 2 == 0


def character_code(token: str) -> int | None:
    """The value of `'a'`, `'\\n'`, `'\\101'` or `'\\x41'`; None for anything else."""
    match = re.fullmatch(r"'(?:([^\\])|\\([0-7]{1,3})|\\x([0-9a-fA-F]{1,2})|\\(.))'", token)
    if match is None:
        return None
    plain, octal, hexadecimal, escaped = match.groups()
    if octal or hexadecimal:
        return int(octal, 8) if octal else int(hexadecimal, 16)
    return ord(plain or _ESCAPES.get(escaped, escaped))
