"""The value of a linalg Matrix, and which thread holds which of its elements."""

from functools import cached_property
from typing import Any

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.values.masks import SCOPE_AXES, Mask, expand, some
from hlsl_linalg.execute.values.taint import Value, moved
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_WAVE, Matrix


class LaneMapping:
    """A seed and a type decide an order of the elements, in which they are dealt out to the threads of the scope."""

    def __init__(self, type: Matrix, seed: int, thread_index: Array, group_size: int) -> None:
        self.type = type
        self._seed = seed
        self.size = type.rows * type.columns
        self.holder = thread_index[..., :1, :] if type.scope == SCOPE_WAVE else thread_index
        """Each thread's number within the scope."""
        self._holders = min(self.holder.size, group_size)

    @cached_property
    def _order(self) -> Array:
        type = self.type
        key = [self._seed % 2**64, type.component, type.rows, type.columns, type.use, type.scope]
        return np.random.default_rng(key).permutation(self.size)

    @cached_property
    def length(self) -> Any:
        if self.size % self._holders == 0:
            return np.uint32(self.size // self._holders)
        return ((self.size - 1 - self.holder) // self._holders + 1).astype(np.uint32)

    def element(self, index: Any) -> tuple[Array, Array]:
        """The row-major position of each thread's element, and whether the thread has one at that index."""
        dealt = index.astype(np.int64) * self._holders + self.holder
        return self._order.take(dealt, mode="clip"), dealt < self.size

    def held_by(self, mask: Array) -> Array:
        """The elements of the threads in a mask."""
        shape = np.broadcast(mask, self.holder).shape
        units = shape[: -len(SCOPE_AXES[self.type.scope])]
        held = expand(mask, shape).reshape(*units, -1)[..., self._order.argsort() % self._holders]
        return held.reshape(*units, *(1,) * (5 - len(units)), self.type.rows, self.type.columns)


@struct
class Fragment:
    mapping: LaneMapping
    elements: Value
    """The five thread axes, of which those within the scope have length 1, and then rows and columns."""
    identity: Any
    """For each thread, the operation that made it. Threads that differ have chosen among matrices."""


def merge_fragments(mask: Mask, new: Fragment, old: Fragment) -> Fragment:
    axes = SCOPE_AXES[new.mapping.type.scope]
    in_any = mask.any(axes, keepdims=True)
    is_split = some(in_any != mask)
    chosen = new.mapping.held_by(mask) if is_split else in_any[..., None, None]
    elements = moved(lambda yes, no: np.where(chosen, yes, no), new.elements, old.elements)
    if new.identity is old.identity:
        return Fragment(new.mapping, elements, new.identity)
    return Fragment(new.mapping, elements, np.where(mask if is_split else in_any, new.identity, old.identity))
