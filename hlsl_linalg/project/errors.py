"""Mistakes in what the user asked for, as opposed to mistakes in a shader."""

from collections.abc import Collection

from hlsl_linalg.source.wording import suggestion


class UserError(Exception):
    """A wrong option, configuration or file. The message names the cause and is all that the user sees."""


def choose(what: str, word: str, choices: Collection[str]) -> str:
    """`word`, provided that it is one of `choices`."""
    if word in choices:
        return word
    listed = f" (one of {', '.join(choices)})" if len(choices) <= 16 else ""
    raise UserError(f"unknown {what} `{word}`{listed}{suggestion(word, choices)}")
