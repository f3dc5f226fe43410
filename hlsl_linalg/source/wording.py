"""Small pieces of English that every layer's messages share."""

from collections.abc import Iterable


def either(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), spellings, n=1, cutoff=likeness)
    return spellings[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """The end of a message about a misspelt `word`; empty when nothing is close."""
    match = nearest(word, choices, likeness)
    return f"; did you mean `{match}`?" if match else ""
