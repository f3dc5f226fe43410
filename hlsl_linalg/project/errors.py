"""Mistakes in what the user asked for, as opposed to mistakes in a shader."""

from collections.abc import Collection, Iterable


class UserError(Exception):
    """A wrong option, configuration or file. The message names the cause and is all that the user sees."""


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), spellings, n=1, cutoff=likeness)
    return spellings[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """The end of a message about a misspelt `word`; empty when nothing is close."""
    match = nearest(word, choices, likeness)
    return f"; did you mean `{match}`?" if match else ""


def choose(what: str, word: str, choices: Collection[str]) -> str:
    """`word`, provided that it is one of `choices`."""
    if word in choices:
        return word
    listed = f" (one of {', '.join(choices)})" if len(choices) <= 8 else ""
    raise UserError(f"unknown {what} `{word}`{listed}{suggestion(word, choices)}")
