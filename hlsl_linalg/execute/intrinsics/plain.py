"""Most built-ins need nothing but their arguments."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array, Implementation, Spread

THREAD_AXES: Final = 5


def plain(functions: dict[str, Callable[..., Any]], spread: Spread) -> dict[str, Implementation]:
    return {name: Implementation(_without_call(function), spread) for name, function in functions.items()}


def _without_call(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _, *arguments: function(*arguments)


def components(value: Array) -> Array:
    """A scalar as a vector of one."""
    return value if value.ndim > THREAD_AXES else value[None]


def vector(*parts: Any) -> Array:
    return np.stack(np.broadcast_arrays(*parts))
