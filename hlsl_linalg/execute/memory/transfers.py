"""Reads and writes of runs of elements. What lies outside the memory reads as zero and is not written."""

from dataclasses import replace
from typing import Any

import numpy as np

from hlsl_linalg.execute.events import Access
from hlsl_linalg.execute.machine import Machine, Poll
from hlsl_linalg.execute.memory.storage import alignment_of
from hlsl_linalg.execute.values.masks import narrow, some
from hlsl_linalg.execute.values.numbers import DType
from hlsl_linalg.execute.values.taint import (
    GAP,
    TAINT,
    UNWRITTEN,
    Tainted,
    Value,
    by_element,
    data_of,
    moved,
    tainted,
)


def confine(machine: Machine, access: Access, dtype: DType, end: Any) -> Access:
    """The access itself if it stays before `end`. Otherwise a run for each element, along a new first axis."""
    machine.observer.elements(access, dtype)
    offsets, last = access.offsets, (access.memory.size if end is None else end) - access.size
    beyond = offsets > last
    if some(beyond):
        if some(active := beyond & access.mask) or access.size > access.memory.size:
            machine.observer.outside(machine, access, active)
            rank = max(offsets.ndim, np.ndim(access.mask))
            offsets = offsets + np.arange(0, access.size, dtype.itemsize).reshape(-1, *(1,) * rank)
            beyond = offsets > last + access.size - dtype.itemsize
            access = replace(access, size=dtype.itemsize, mask=narrow(access.mask, ~beyond))
        access.offsets = np.where(beyond, 0, offsets)
    access.alignment = alignment_of(access.offsets, access.size)
    return access


def elements_first(value: Value, rank: int) -> Value:
    """The elements of each run as runs of their own, as `confine` makes them from offsets with `rank` axes."""
    return moved(lambda each: np.moveaxis(each[(None,) * (rank + 1 - each.ndim)], -1, 0)[..., None], value)


def read(machine: Machine, access: Access, dtype: DType, end: Any = None) -> Value:
    """The elements of each run lie along a last axis."""
    inside = confine(machine, access, dtype, end)
    memory = access.memory
    if memory.is_writable and inside.mask is not False:
        machine.observer.access(machine, inside)
    value = fetch(machine, inside, dtype)
    if inside is access:
        return value
    kept = np.asarray(inside.mask)[..., None]
    return moved(lambda each: np.moveaxis(np.where(kept, each, np.zeros((), each.dtype))[..., 0], 0, -1), value)


def fetch(machine: Machine, access: Access, dtype: DType) -> Value:
    memory, offsets = access.memory, access.offsets
    data = memory.bytes.gather(offsets, access.size, access.alignment, dtype)
    if memory.is_writable and machine.loops and not machine.loops[-1].is_counted:
        last, loop = machine.poll, machine.loops[-1]
        # One thread may poll a resource, and tell the others through groupshared memory.
        if not (memory.is_groupshared and last and last.loop is loop and not last.memory.is_groupshared):
            machine.poll = Poll(loop, access.node, memory, offsets, data)
    if memory.is_writable and machine.reads is not None:
        machine.reads.append(data)
    if memory.marks is None:
        return data
    marks = memory.marks.gather(2 * offsets, 2 * access.size, min(2 * access.alignment, 8), TAINT)
    if not some(marks):
        return data
    taint = by_element(marks, dtype.itemsize) * np.asarray(access.mask)[..., None]
    for mark in UNWRITTEN, GAP:
        if some(is_marked := taint == mark):
            taint[is_marked] = machine.observer.unwritten(machine, access, mark, is_marked.any(-1))
    return tainted(data, taint)


def write(machine: Machine, access: Access, value: Value, end: Any = None) -> None:
    """`value` has the elements of each run along its last axis."""
    inside = confine(machine, access, data_of(value).dtype, end)
    if inside.mask is False:
        return
    if inside is not access:
        value = elements_first(value, inside.offsets.ndim - 1)
    inside.data = data_of(value)
    machine.observer.access(machine, inside)
    inside.memory.bytes.scatter(inside.offsets, inside.alignment, inside.data, inside.mask)
    inside.data = None
    leave_taint(machine, inside, value)


def leave_taint(machine: Machine, access: Access, value: Value) -> None:
    """Groupshared memory keeps the taint of what is written. In a resource it has reached the host."""
    memory = access.memory
    if type(value) is Tainted and not memory.is_groupshared:
        machine.observer.reaches(machine, access.node, value.taint.max(-1), access.mask, f"`{memory.name}`")
        value = value.data
    if type(value) is Tainted:
        memory.mark(access.offsets, access.alignment, value.taint.repeat(value.data.itemsize, -1), access.mask)
    elif memory.marks is not None:
        memory.mark(access.offsets, access.alignment, np.zeros(access.size, TAINT), access.mask)
