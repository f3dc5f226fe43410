"""What is declared of a built-in function or a resource's method. `intrinsics.py` has the table.

A signature is `result(parameter, ...)`. Parameters after `;` may be left out, and `|` parts the overloads.

| a type may be | meaning |
|---|---|
| `uint3` | That type. |
| `T` | The shape and the element that all its arguments have in common; `elements` narrows the element. |
| `T3`, `S` | A vector of three of that element, and one of it. |
| `uint<>` | The shape of `T`, with this element. |
| `product`, `transposed` | What `mul` and `transpose` make of their arguments. |
| `E`, `E4` | The resource's element, and four of its scalar. |
| `texel` | A typed resource's integer coordinates, and the level if it has levels. |
| `location`, `offset` | Its coordinates for sampling, and a distance in texels. |
| `sample` | The sample of a multisampled texture. This and `offset` are skipped where the resource has none. |
| `dimensions` | The sizes that a typed resource tells, after the level if one is asked about. |
| `integer32`, `integer64` | An integer of that width, signed if the argument is. |
| `A` | The template argument; without one, the type of the value given, or `uint`. |
| `any`, `...` | One argument, or any number of them, unconverted. |

`out` marks what the call assigns, and `ref` an atomic's destination, which decides `T`.
"""

from collections.abc import Callable
from typing import Final, Literal, NamedTuple

from hlsl_linalg.ir.arithmetic import Number
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import Scalar, Type

UAV_MEMORY: Final = 1
GROUP_SHARED_MEMORY: Final = 2
GROUP_SYNC: Final = 1
GROUP_SCOPE: Final = 2
DEVICE_SCOPE: Final = 4


class Barrier(NamedTuple):
    groupshared: bool
    """It orders accesses to groupshared memory."""
    device: bool
    """It orders accesses to writable resources."""
    syncs: bool
    """It waits for every thread of the group."""
    device_scope: bool
    """Other groups see that order too."""


@struct
class Builtin:
    name: str
    signatures: str
    elements: Literal["any", "numeric", "integer", "float", "float or double"] = "any"
    """What the element of `T` may be. Another becomes `int` for `integer`, and otherwise `float`."""
    accepts: Callable[[Type], bool] | None = None
    """Whether it works on this `T`, if not every shape and element will do."""
    by_component: bool = False
    memory: Literal["", "read", "write", "atomic", "counter"] = ""
    """A `write` takes at least one argument, and the last is what it writes."""
    resets_receiver: bool = False
    """What its object answers from then on depends on the arguments alone."""
    atomic: str = ""
    """What an atomic does to its destination, or a `counter` method to the buffer's counter."""
    is_barrier: bool = False
    barrier_flags: tuple[int, ...] = ()
    """The arguments of `Barrier` that a barrier with a name of its own stands for."""
    lanes: Literal["", "wave", "quad"] = ""
    """The threads whose values, or whose taking part, decide its result."""
    uniformity: Literal["arguments", "one_lane", "agreed", "wave", "thread"] = "arguments"
    """The result is as uniform as the `arguments`; the same across a `wave`; or each `thread`'s own. What is `agreed`
    is the same across a wave, and beyond it if the arguments are. So is `one_lane`, the first argument of some lane."""
    stops: bool = False
    """It may end the thread."""
    fold: Callable[..., Number] | None = None
    """One component of the result, from the arguments' type and their values."""
    is_constant: bool = False
    """DXC takes a call with constant arguments for a constant expression."""

    @property
    def is_pure(self) -> bool:
        """It involves no other thread. Plain reads and writes of resources do not count."""
        is_shared = self.lanes or self.is_barrier or self.atomic or self.stops
        return not is_shared and self.uniformity == "arguments"

    def evaluate(self, values: list[Number], type: Scalar) -> Number | None:
        """None if it does not fold, or has no defined result."""
        try:
            return self.fold(type, *values) if self.fold else None
        except (ArithmeticError, ValueError):
            return None
