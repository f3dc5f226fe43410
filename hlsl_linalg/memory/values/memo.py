"""Remembers the results of a function. One is made in far less time than `functools.cache` takes."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")


class Memo(dict[Key, Result]):
    """Computes what is missing. That goes through the C stack, so it is not for deep recursion."""

    __slots__ = ("_compute",)

    def __init__(self, compute: Callable[[Key], Result]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Result:
        result = self[key] = self._compute(key)
        return result


def memoized(compute: Callable[[Key], Result]) -> Callable[[Key], Result]:
    return Memo(compute).__getitem__
