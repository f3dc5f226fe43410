"""Loading, storing and atomically accumulating matrices and vectors."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Final, NamedTuple

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access, Kind, Placement
from hlsl_linalg.execute.linalg.components import STORED_AS, held_as, total, widened
from hlsl_linalg.execute.linalg.invocation import Invocation, retyped
from hlsl_linalg.execute.linalg.layouts import order_of
from hlsl_linalg.execute.memory import atomics
from hlsl_linalg.execute.memory.pointers import Target, components_last
from hlsl_linalg.execute.memory.transfers import read, write
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.execute.values.masks import ONE, Mask, narrow, partition
from hlsl_linalg.execute.values.numbers import DType, dtype_of
from hlsl_linalg.execute.values.taint import Value, data_of, moved
from hlsl_linalg.ir.layout import size_of
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.access import LINEAR_LAYOUTS
from hlsl_linalg.spec.types import LAYOUTS, Resource

_accumulate: Final = partial(atomics.accumulate, add=lambda old, new: total(widened(old), widened(new), old.dtype))


class _Region(NamedTuple):
    """A matrix in one memory and layout. Its runs are its rows or columns, or else all of it, along a first axis."""

    access: Access
    layout: str
    end: Any
    """Of a groupshared array."""


def buffers(call: Invocation, handle: Any, type: Resource) -> list[Target]:
    resources = call.machine.launch.bindings.resources
    start = np.zeros(ONE, np.int64)
    return [Target(resources[each].memory(type, call.node), start, mask) for each, mask in partition(handle, call.mask)]


def _targets(call: Invocation) -> list[Target]:
    memory, type = call.argument("memory"), call.match.parameters[call.match.roles.index("memory")]
    return buffers(call, call.agreed(memory), type) if isinstance(type, Resource) else memory


def _stored_as(call: Invocation) -> DType:
    match = call.match
    assert match.operation.access is not None and match.owner is not None
    if match.operation.access.unit == "array element":
        array = match.parameters[match.roles.index("memory")]
        assert isinstance(array, types.Array)
        return dtype_of(array.element, call.native_16bit)
    return STORED_AS[call.control("targetType") or match.owner.component]


def _number(call: Invocation, role: Any) -> Array:
    number: Array = call.agreed(call.argument(role)).astype(np.int64)
    return number


def _regions(call: Invocation, kind: Kind, dtype: DType) -> Iterator[_Region]:
    match, node, matrix = call.match, call.node, call.match.owner
    assert match.access is not None and match.operation.access is not None and matrix is not None
    unit = dtype.itemsize if match.access.groupshared else 1
    offset, stride = _number(call, "offset") * unit, _number(call, "stride") * unit
    for code, threads in partition(_number(call, "layout"), call.mask):
        layout = LAYOUTS[code] if 0 <= code < len(LAYOUTS) else f"the layout {code}"
        if layout not in match.operation.access.layouts:
            raise RefusalError(
                f"this `{match.name}` takes {either(match.operation.access.layouts)}, not {layout}", node
            )
        place = Placement(node, threads, offset, None, _number(call, "align"), 1, matrix.rows * matrix.columns)
        if layout in LINEAR_LAYOUTS:
            by_row = layout == "RowMajor"
            place.lines, place.line_bytes = (matrix.rows, matrix.columns) if by_row else (matrix.columns, matrix.rows)
            place.stride, place.line_noun = stride, "row" if by_row else "column"
        place.line_bytes *= dtype.itemsize
        call.machine.observer.placement(call.machine, place)
        starts = offset + np.arange(place.lines).reshape(-1, *ONE) * (0 if place.stride is None else stride)
        for memory, base, chosen in _targets(call):
            if (mask := narrow(threads, chosen)) is not False:
                array = match.parameters[match.roles.index("memory")]
                end = base + size_of(array, call.native_16bit) if match.access.groupshared else None
                yield _Region(
                    Access(node, memory, kind, starts + base, place.line_bytes, mask, match.scope), layout, end
                )


def _as_matrix(runs: Array, layout: str, rows: int, columns: int) -> Array:
    if layout in LINEAR_LAYOUTS:
        return np.ascontiguousarray(runs.transpose(1, 2, 3, 4, 5, *((0, 6) if layout == "RowMajor" else (6, 0))))
    return runs.take(order_of(rows, columns, layout).argsort(), -1).reshape(*runs.shape[1:6], rows, columns)


def _as_runs(matrix: Array, layout: str) -> Array:
    if layout in LINEAR_LAYOUTS:
        line, along = (5, 6) if layout == "RowMajor" else (6, 5)
        return matrix.transpose(line, 0, 1, 2, 3, 4, along)
    return matrix.reshape(1, *matrix.shape[:5], -1).take(order_of(*matrix.shape[5:], layout), -1)


def _where(mask: Mask, new: Value, old: Value) -> Value:
    return new if old is None else moved(lambda yes, no: np.where(mask[..., None, None], yes, no), new, old)


def load(call: Invocation) -> Value:
    matrix, dtype = call.match.owner, _stored_as(call)
    assert matrix is not None
    elements = None
    for access, layout, end in _regions(call, "read", dtype):
        runs = read(call.machine, access, dtype, end)
        part = moved(lambda each, layout=layout: _as_matrix(each, layout, matrix.rows, matrix.columns), runs)
        elements = _where(access.mask, part, elements)
    if elements is None:
        return call.made(np.zeros((*ONE, matrix.rows, matrix.columns), held_as(matrix.component)))
    return call.made(call.converted(moved(widened, elements), dtype, matrix.component))


def _send(call: Invocation, kind: Kind) -> None:
    matrix, dtype = call.match.owner, _stored_as(call)
    assert matrix is not None
    elements = retyped(call.converted(call.elements(), STORED_AS[matrix.component], dtype), dtype)
    for access, layout, end in _regions(call, kind, dtype):
        runs = moved(lambda each, layout=layout: _as_runs(each, layout), elements)
        (write if kind == "write" else _accumulate)(call.machine, access, runs, end)


def store(call: Invocation) -> None:
    _send(call, "write")


def accumulate(call: Invocation) -> None:
    _send(call, "atomic")


def accumulate_vector(call: Invocation) -> None:
    run, offset = moved(components_last, call.argument("vector")), _number(call, "offset")
    size = data_of(run).shape[-1] * data_of(run).itemsize
    call.machine.observer.placement(call.machine, Placement(call.node, call.mask, offset, None, _number(call, "align")))
    for memory, _, mask in _targets(call):
        _accumulate(call.machine, Access(call.node, memory, "atomic", offset, size, mask), run)
