"""Small pieces of English that messages and documentation share."""

from collections.abc import Iterable


def either(words: Iterable[str], conjunction: str = "or") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def a_matrix(use: str) -> str:
    return f"{'a' if use == 'B' else 'an'} {use} matrix"


def requirements(clauses: Iterable[str]) -> str:
    """Clauses as one sentence."""
    text = "; ".join(dict.fromkeys(clauses))
    return f"{text[:1].upper()}{text[1:]}."
