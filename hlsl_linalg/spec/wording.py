"""Small pieces of English that messages and documentation share."""

from collections.abc import Iterable


def a_matrix(use: str) -> str:
    return f"{'a' if use == 'B' else 'an'} {use} matrix"


def requirements(clauses: Iterable[str]) -> str:
    """Clauses as one sentence."""
    text = "; ".join(dict.fromkeys(clauses))
    return f"{text[:1].upper()}{text[1:]}."
