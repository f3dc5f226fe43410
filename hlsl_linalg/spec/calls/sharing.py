"""What follows from types alone is worked out once for all shaders."""

from collections.abc import Callable
from typing import Any, Final, TypeVar

MAX_RESULTS: Final = 4096

_Result = TypeVar("_Result")


class SharedResults(dict[tuple[Any, ...], _Result]):
    """`results[a, b]` is `function(a, b)`.

    One for a shader's own type is not kept, since it would keep that shader's analysis alive.
    """

    def __init__(self, function: Callable[..., _Result]) -> None:
        self._function = function

    def __missing__(self, arguments: tuple[Any, ...]) -> _Result:
        result = self._function(*arguments)
        if not _mentions_user_type(arguments):
            if len(self) >= MAX_RESULTS:
                self.clear()
            self[arguments] = result
        return result


def _mentions_user_type(arguments: tuple[Any, ...]) -> bool:
    parts = list(arguments)
    for part in parts:
        if type(part) is tuple:
            parts += part
        elif getattr(part, "is_user_defined", False):
            return True
    return False
