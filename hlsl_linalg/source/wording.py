"""Small pieces of English that every layer's messages share."""

from collections.abc import Iterable, Sequence
from typing import Final

_ORDINALS: Final = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def either(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _ordinal(index: int) -> str:
    if index < len(_ORDINALS):
        return _ORDINALS[index]
    number = index + 1
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def nth_iteration(indices: Sequence[int]) -> str:
    """From those of nested loops, outermost first and counted from 0."""
    *outer, inner = map(_ordinal, indices)
    if not outer:
        return f"{inner} iteration"
    loops = "the outer loop" if len(outer) == 1 else "the loops around it"
    return f"{inner} iteration of the inner loop, in the {either(reversed(outer), 'and')} of {loops}"


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), spellings, n=1, cutoff=likeness)
    return spellings[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """The end of a message about a misspelt `word`; empty when nothing is close."""
    match = nearest(word, choices, likeness)
    return f"; did you mean `{match}`?" if match else ""
