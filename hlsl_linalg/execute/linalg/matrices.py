"""The arithmetic of Wave and ThreadGroup matrices, and access to their elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.linalg.components import STORED_AS, held_as, product, total, widened
from hlsl_linalg.execute.linalg.invocation import Invocation, retyped
from hlsl_linalg.execute.values.aggregates import stack
from hlsl_linalg.execute.values.masks import SCOPE_AXES, expand, select
from hlsl_linalg.execute.values.propagation import by_component
from hlsl_linalg.execute.values.taint import UNASSIGNED, Tainted, Value, data_of, moved
from hlsl_linalg.spec.types import USE_A, USE_B, Matrix


def result_type(call: Invocation) -> Matrix:
    result = call.match.owner if call.match.mutates_owner else call.match.result
    assert isinstance(result, Matrix)
    return result


def fill(call: Invocation) -> Value:
    matrix, value = result_type(call), moved(lambda each: widened(each)[..., None, None], call.agreed(call.values[0]))
    one = call.converted(value, data_of(call.values[0]).dtype, matrix.component)
    return call.made(moved(lambda each: expand(each, (*each.shape[:5], matrix.rows, matrix.columns)), one))


def cast(call: Invocation) -> Value:
    elements = call.converted(call.elements(), STORED_AS[call.this.mapping.type.component], result_type(call).component)
    return call.made(moved(lambda each: each.swapaxes(-2, -1), elements) if call.control("transpose") else elements)


def _through_product(left: Array, right: Array, *addends: Array) -> Any:
    return by_component(left.max(-1, keepdims=True), right.max(-2, keepdims=True), *addends)


def multiplied(call: Invocation, left: Value, right: Value, addend: Value, dtype: np.dtype[Any]) -> Value:
    result = total(product(data_of(left), data_of(right), dtype), data_of(addend), dtype)
    return call.derived(result, [left, right] + [addend] * (addend is not None), _through_product)


def multiply(call: Invocation) -> Value:
    old = call.elements() if call.match.mutates_owner else None
    return call.made(multiplied(call, call.elements(0), call.elements(1), old, STORED_AS[result_type(call).component]))


def add(call: Invocation) -> Value:
    component, old = result_type(call).component, call.elements()
    addend = call.converted(call.elements(0), STORED_AS[call.values[0].mapping.type.component], component)
    return call.made(call.derived(total(data_of(addend), data_of(old), STORED_AS[component]), [old, addend]))


def accumulator_layout(call: Invocation) -> Value:
    return np.int32((USE_A, USE_B)[call.machine.launch.seed % 2])


def length(call: Invocation) -> Value:
    return call.this.mapping.length


def coordinate(call: Invocation) -> Value:
    mapping = call.this.mapping
    position, exists = mapping.element(call.argument("index"))
    return stack([np.where(exists, each, -1).astype(np.uint32) for each in np.divmod(position, mapping.type.columns)])


def _starts(elements: Array) -> Array:
    """Where each matrix starts among the elements of all."""
    return np.arange(0, elements.size, elements.shape[5] * elements.shape[6]).reshape(elements.shape[:5])


def get(call: Invocation) -> Value:
    position, exists = call.this.mapping.element(call.argument("index"))
    position = position + _starts(data_of(call.this.elements))
    value = moved(lambda each: np.where(exists, each.take(position), each.dtype.type(0)), call.this.elements)
    if type(value) is Tainted:
        assert call.node.receiver is not None
        value = call.assigned(value, call.node.receiver, (value.taint == UNASSIGNED) & call.mask)
    return retyped(value, STORED_AS[call.this.mapping.type.component])


def set_element(call: Invocation) -> Value:
    """Changes the elements of the active threads only."""
    mapping = call.this.mapping
    position, exists = mapping.element(call.argument("index"))
    value, old = retyped(call.argument("value"), held_as(mapping.type.component)), data_of(call.this.elements)
    mask = exists & call.mask
    shape, within = np.broadcast(mask, data_of(value), old[..., 0, 0]).shape, len(SCOPE_AXES[mapping.type.scope])
    mask = True if np.count_nonzero(mask) == mask.size else mask

    def replaced(elements: Array, new: Any) -> Array:
        result = np.empty((*shape[:-within], *(1,) * within, *old.shape[5:]), elements.dtype)
        result[...] = elements
        result.reshape(-1)[select(position + _starts(result), mask, shape)] = select(new, mask, shape)
        return result

    return call.made(moved(replaced, call.this.elements, value))
