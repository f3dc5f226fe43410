"""How taint follows a computation, and where an infinity or NaN first arises."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.refusal import Node
from hlsl_linalg.execute.values.masks import Mask, some, with_axes
from hlsl_linalg.execute.values.taint import POISON, Tainted, Value, data_of, taint_of, tainted

if TYPE_CHECKING:
    from hlsl_linalg.execute.machine import Machine

Spread = Callable[..., Any]
"""Given a number for each component of each operand, the greatest that each component of the result depends on."""


def by_component(*operands: Any) -> Any:
    return reduce(np.maximum, operands)


def _severity(values: Any) -> Array:
    """0 for a finite value, 1 for an infinity and 2 for NaN."""
    result: Array = (~np.isfinite(values)).astype(np.uint8) + np.isnan(values)
    return result


def derive(
    machine: Machine,
    node: Node,
    what: str,
    result: Any,
    operands: Sequence[Value],
    spread: Spread = by_component,
    matrices: Mask = None,
) -> Value:
    """The result of an operation, with the taint that it inherits or starts.

    `what` names the operation, and is empty if it cannot start any: it moves bits, or its operands are literals.
    `matrices` are the active ones, if the result is the elements of a Matrix.
    """
    kind = result.dtype.kind
    finite = np.isfinite(result) if kind == "f" else None
    is_finite = finite is None or np.count_nonzero(finite) == finite.size
    taint: Any = 0
    if any([type(each) is Tainted for each in operands]):
        taint = spread(*map(taint_of, operands))
        if finite is not None:
            taint = np.where(finite & (taint < POISON), 0, taint)
        elif kind == "b" or (what and any([data_of(each).dtype.kind == "f" for each in operands])):
            taint = np.where(taint < POISON, 0, taint)
    elif is_finite:
        return result
    if what and not is_finite:
        result, inputs = with_axes(result), [with_axes(data_of(each)) for each in operands]
        arose = (_severity(result) > spread(*map(_severity, inputs))) & (taint == 0)
        active = machine.active if matrices is None else matrices
        arose = arose & (active if matrices is None or active is True else active[..., None, None])
        if some(arose):
            shown = inputs if spread is by_component else []
            origin = machine.observer.non_finite(machine, node, what, arose, result, shown, matrices is not None)
            taint = np.where(arose, origin, taint)
    return tainted(result, taint)


def settled(machine: Machine, node: Node, value: Value, use: str) -> Any:
    """The plain data of a value that is about to decide something: `use` says what."""
    if type(value) is not Tainted:
        return value
    machine.observer.reaches(machine, node, np.where(value.taint < POISON, 0, value.taint), machine.active, use)
    return value.data
