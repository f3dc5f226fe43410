"""A contract with its constants chosen: the dispatch, where each element lies, and the data for a run."""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from hlsl_linalg.contracts.arrays.elements import DTYPES, Array, drawn, rounded, usable_bounds
from hlsl_linalg.contracts.arrays.evaluation import Evaluator, failing_at
from hlsl_linalg.contracts.arrays.functions import Allowance
from hlsl_linalg.contracts.nodes import Buffer, Contract, ContractError, Node, Values
from hlsl_linalg.execute.linalg.layouts import to_layout

Data = dict[str, Array]
"""The memory of each buffer, as a flat array of its type."""


class Placement:
    """Where the elements of a buffer lie in its memory."""

    def __init__(self, buffer: Buffer, evaluator: Evaluator) -> None:
        self.buffer = buffer
        self.dtype = DTYPES[buffer.element]
        self.shape = tuple([evaluator.size(each) for each in buffer.shape])
        self._strides = [evaluator.size(each) for each in buffer.strides]
        self.length = prod(self.shape)
        if self._strides and self.length:
            self.length = 1 + sum([(size - 1) * stride for size, stride in zip(self.shape, self._strides, strict=True)])
        self.is_dense = not (self._strides or buffer.layout)
        with failing_at(buffer.span, evaluator.allowance):
            evaluator.allowance.charge([self.length])
            evaluator.allowance.charge(self.shape)

    def offsets(self) -> Array:
        if self._strides:
            axes = np.indices(self.shape, sparse=True)
            return np.asarray(sum([axis * stride for axis, stride in zip(axes, self._strides, strict=True)]))
        offsets = np.arange(self.length).reshape(self.shape)
        if self.buffer.layout and self.length:
            count = prod(self.shape[-2:])
            within = to_layout(np.arange(count).reshape(self.shape[-2:]), self.buffer.layout).argsort()
            return np.asarray(offsets - offsets % count + within.reshape(self.shape[-2:]))
        return offsets

    def elements(self, memory: Array) -> Array:
        """In the declared shape."""
        return memory.reshape(self.shape) if self.is_dense else memory[self.offsets()]

    def gaps(self) -> Array:
        found = np.full(self.length, bool(self._strides))
        if self._strides:
            found[self.offsets()] = False
        return found


class Instance:
    def __init__(self, contract: Contract, values: Values, memory: int) -> None:
        """`memory` bounds each evaluation of the contract."""
        self.contract = contract
        self.values = values
        self._memory = memory
        self._allowances: list[Allowance] = []
        self._constants = evaluator = self.evaluator()
        self.groups = (*[evaluator.size(each) for each in contract.groups], 1, 1, 1)[:3]
        self.placements = {name: Placement(buffer, evaluator) for name, buffer in contract.buffers.items()}

    @property
    def spent(self) -> int:
        """The elements that all its evaluations have made."""
        return sum([each.spent for each in self._allowances])

    @property
    def has_time(self) -> bool:
        """For evaluations that it can do without."""
        return self.spent < self._memory

    def evaluator(
        self, before: Mapping[str, Array] | None = None, after: Mapping[str, Array] | None = None
    ) -> Evaluator:
        self._allowances.append(Allowance(self._memory))
        return Evaluator(self.values, self._allowances[-1], before, after)

    def elements(self, data: Data) -> dict[str, Array]:
        return {name: self.placements[name].elements(memory) for name, memory in data.items()}

    def draw(self, seed: int, given: Data | None = None) -> Data:
        """Gaps and results are filled too, so that a change in them shows."""
        given = given or {}
        data = {
            name: given[name] if name in given else drawn(each.dtype, (each.length,), seed, name, self._bounds(each))
            for name, each in self.placements.items()
        }
        computed = {name: each for name, each in self.placements.items() if each.buffer.contents and name not in given}
        evaluator = self.evaluator(self.elements(data) if computed else None)
        for name, placement in computed.items():
            assert placement.buffer.contents
            contents = fitted(evaluator.array(placement.buffer.contents), placement.shape, placement.buffer.contents)
            data[name] = data[name].copy()
            data[name][placement.offsets()] = rounded(contents, placement.dtype)
        return data

    def _bounds(self, placement: Placement) -> tuple[Any, Any] | None:
        buffer = placement.buffer
        if buffer.bounds is None:
            return None
        low, high = [self._constants.number(each) for each in buffer.bounds]
        bounds = usable_bounds(placement.dtype, low, high)
        if bounds is None:
            raise ContractError(f"`{buffer.element}` cannot hold the values from {low} to {high}", buffer.span)
        return bounds


def fitted(array: Array, shape: tuple[int, ...], node: Node) -> Array:
    """Broadcast to a shape. A flat array, as `to_layout` gives, may also fill it in order."""
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        if array.size == prod(shape) and (array.ndim == 1 or array.shape[-len(shape) :] == shape or not shape):
            return array.reshape(shape)
        raise ContractError(f"this has the shape {list(array.shape)}, but {list(shape)} is needed", node.span) from None
