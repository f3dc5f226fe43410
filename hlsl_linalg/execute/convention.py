"""How the executor calls a built-in function.

An argument or result is a plain array whose last five axes are the threads: group z, y and x, wave, and lane. An axis
along which the value does not vary has length 1. A scalar has only those axes. A vector has one more in front, and so
has a numeric matrix, row after row. Threads that are not active hold any value, and NumPy's warnings are off.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hlsl_linalg.ir import tree
from hlsl_linalg.spec.types import Type

Array = NDArray[Any]


class Sampler(NamedTuple):
    filter: Literal["point", "linear"]
    address: Literal["clamp", "wrap", "mirror", "border"]


class Texels(Protocol):
    """A texture or a typed buffer, as the receiver of a method."""

    @property
    def extent(self) -> tuple[int, ...]:
        """In the order of the coordinates: width, height, and depth or slices."""

    def read(self, coordinates: Array, wanted: Array | None = None) -> Array:
        """The elements at integer coordinates, which have a first axis even if there is only one.

        An element outside the extent is zero, and is reported. It is zero without a report where `wanted` is false.
        """


class Call(Protocol):
    @property
    def node(self) -> tree.Intrinsic: ...

    @property
    def wave_size(self) -> int: ...

    @property
    def threads(self) -> tuple[int, int, int]:
        """The group's `numthreads`."""

    @property
    def active(self) -> Array:
        """The threads that make the call. Its wave and lane axes have their full lengths.

        A group smaller than a wave has a shorter lane axis. Lanes past the end of a larger group are never active.
        """

    def dtype(self, type: Type) -> np.dtype[Any]:
        """That of a scalar, or of the components of a vector or numeric matrix. A `bool` is NumPy's own."""


Spread = Literal["components", "bits", "thread", "wave", "moved"]
"""What a result depends on, so that poison and the origin of a NaN can follow it.

- `components`: the same component of each argument.
- `bits`: the thread's arguments as bits, by component if the shapes agree: no infinity arises, and none is lost.
- `thread`: all of the thread's arguments.
- `wave`: the arguments of every active lane.
- `moved`: it is made of the first argument's values, rearranged. The function is also called with their taint in their
  place, so it must work on any dtype and keep it.
"""


class Implementation(NamedTuple):
    function: Callable[..., Any]
    """Takes the `Call`, a method's receiver as `Texels`, and each argument that is not an output; a sampler is a
    `Sampler`. It changes none of them. It returns the result or, if the node has outputs, a tuple of the result (None
    for `void`) and the outputs. The executor casts the result to its dtype, and converts each output to its lvalue."""
    spread: Spread = "components"
    narrows_to: type | None = None
    """The float type to which the arguments are converted first, where they may overflow."""
