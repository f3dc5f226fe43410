"""Text as a terminal shows it: what it can print, how wide that is, and in which colour."""

from typing import NamedTuple
from unicodedata import category, east_asian_width

from hlsl_linalg.project.files.disk import valid_unicode

_COLOURS = {"error": "1;31", "warning": "1;33", "note": "1;36", "help": "1;32", "margin": "1;34", "strong": "1"}


class Terminal(NamedTuple):
    colour: bool = False
    encoding: str = "utf-8"

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if self.colour and text else text

    def printable(self, text: str) -> str:
        """One line that shows all of `text` and cannot steer the terminal."""
        if text.isascii() and text.isprintable():
            return text
        return "".join(map(_visible, text)).encode(self.encoding, "backslashreplace").decode(self.encoding)


def _visible(character: str) -> str:
    if character == "\t":
        return "    "
    if category(character) == "Cs":
        return valid_unicode(character)
    return character if character.isprintable() else character.encode("unicode_escape").decode()


def width(text: str) -> int:
    """The columns that printable text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if category(each) in ("Mn", "Me") else 2 if east_asian_width(each) in "WF" else 1 for each in text)
