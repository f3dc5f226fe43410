"""Atomic updates. Those of one operation take effect one after another, in order of group and thread."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.memory.transfers import confine, elements_first, fetch, leave_taint
from hlsl_linalg.execute.values.masks import Mask, expand, select, some
from hlsl_linalg.execute.values.propagation import derive
from hlsl_linalg.execute.values.taint import TAINT, Tainted, Value, data_of, moved, taint_of, tainted

Combine = Callable[[Array, Array], Array]
_COMBINE: Final[dict[str, Combine]] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "exchange": lambda earlier, later: later,
}


def _begin(machine: Machine, access: Access, value: Value, end: Any) -> tuple[Access, Value]:
    inside = confine(machine, access, data_of(value).dtype, end)
    if inside is not access:
        value = elements_first(value, inside.offsets.ndim - 1)
    if inside.mask is not False:
        machine.observer.access(machine, inside)
    return inside, value


def _queue(access: Access, *values: Array) -> tuple[Array, Array, tuple[int, ...]]:
    """The memory as runs, the position there of each update, and the shape that the updates were selected from."""
    table = access.memory.bytes
    shape = np.broadcast(access.offsets, access.mask, *values).shape
    table.separate(shape)
    starts = table.starts(access.offsets, access.alignment)
    shape = np.broadcast_shapes(shape, starts.shape)
    return table.runs(access.size, access.alignment), select(starts, access.mask, shape), shape


def _everyone(machine: Machine, access: Access) -> Array:
    """An array with an entry for each thread, wave or group that makes an update, even if all make the same."""
    threads = machine.launch.thread_index.shape[3:]
    groups = (1, 1, 1) if access.memory.is_groupshared else tuple(map(len, reversed(machine.box)))
    return np.broadcast_to(False, (*groups, *threads[: 2 - access.scope], *(1,) * access.scope))


def _greatest(access: Access, starts: Array, shape: tuple[int, ...], numbers: Array) -> Array:
    """For each update, the greatest of the numbers of all those that go to the same place."""
    places, which = np.unique(starts, return_inverse=True)
    greatest = np.zeros((len(places), *numbers.shape[1:]), numbers.dtype)
    np.maximum.at(greatest, which, numbers)
    return _unselect(greatest[which], access.mask, shape)


def _unselect(values: Array, mask: Mask, shape: tuple[int, ...]) -> Array:
    if mask is True:
        return values.reshape(shape + values.shape[1:])
    result = np.zeros(shape + values.shape[1:], values.dtype)
    result[expand(mask, shape)] = values
    return result


def update(machine: Machine, access: Access, operation: str, value: Value, compare: Array | None) -> Value:
    """An `Interlocked` function on scalars. Gives the value that each thread found."""
    dtype = data_of(value).dtype
    access, value = _begin(machine, access, moved(lambda each: each[..., None], value), None)
    if access.mask is False:
        return dtype.type(0)
    before = fetch(machine, access, dtype)
    operands = [data_of(value)[..., 0], *([] if compare is None else [compare])]
    runs, starts, shape = _queue(access, *operands, taint_of(before)[..., 0], _everyone(machine, access))
    # Floats are only exchanged, and are compared by their bits.
    words = runs.view(dtype) if dtype.kind != "f" else runs
    queued = [select(each.view(words.dtype), access.mask, shape) for each in operands]
    found = _scan(words, starts, _COMBINE[operation], *queued) if compare is None else _swap(words, starts, *queued)
    result = _unselect(found.view(dtype), access.mask, shape)
    if operation != "exchange" and Tainted in (type(before), type(value)):
        taint = select(np.maximum(taint_of(before), taint_of(value))[..., 0], access.mask, shape)
        value = tainted(data_of(value), _greatest(access, starts, shape, taint)[..., None])
    leave_taint(machine, access, value)
    return moved(lambda each: each.reshape(each.shape[-5:]), tainted(result, taint_of(before)[..., 0]))


def _scan(words: Array, starts: Array, combine: Combine, values: Array) -> Array:
    """A segmented scan, whose segments are the updates of each word."""
    order = starts.argsort(kind="stable")
    starts, totals = starts[order], values[order]
    distance = 1
    while some(is_same := starts[distance:] == starts[:-distance]):
        totals[distance:] = np.where(is_same, combine(totals[:-distance], totals[distance:]), totals[distance:])
        distance *= 2
    before = words[starts]
    after = combine(before, totals)
    before[1:] = np.where(starts[1:] == starts[:-1], after[:-1], before[1:])
    words[starts] = after
    found = np.empty_like(before)
    found[order] = before
    return found


def _swap(words: Array, starts: Array, values: Array, compares: Array) -> Array:
    places = starts.tolist()
    held, found = dict(zip(places, words[starts].tolist(), strict=True)), []
    for place, value, compare in zip(places, values.tolist(), compares.tolist(), strict=True):
        found.append(held[place])
        if found[-1] == compare:
            held[place] = value
    words[list(held)] = np.array(list(held.values()), words.dtype)
    return np.array(found, words.dtype)


def accumulate(machine: Machine, access: Access, value: Value, end: Any = None, *, add: Combine) -> None:
    """Adds runs of elements to memory. Every sum is rounded to the elements' type, as `add` does it."""
    access, value = _begin(machine, access, value, end)
    if access.mask is False:
        return
    data, memory = data_of(value), access.memory
    before = fetch(machine, access, data.dtype)
    runs, starts, shape = _queue(access, data[..., 0], taint_of(before)[..., 0], _everyone(machine, access))

    def queued(each: Array) -> Array:
        whole = np.broadcast_to(each, (*shape, data.shape[-1]))
        return whole.reshape(-1, data.shape[-1]) if access.mask is True else whole[expand(access.mask, shape)]

    _add(runs, starts, queued(data), access.size // access.alignment, add)
    after = memory.bytes.gather(access.offsets, access.size, access.alignment, data.dtype)
    sums = after if after.dtype.kind in "iuf" else after.astype(np.float32)
    if Tainted in (type(before), type(value)) or not np.isfinite(sums).all():

        def spread(held: Array, added: Array) -> Array:
            greatest = _greatest(access, starts, shape, queued(np.maximum(held, added)))
            return greatest[..., None, :]

        # As a matrix of one row, so that the mask lines up with the threads.
        summed = derive(
            machine, access.node, "the atomic sum", sums[..., None, :], (before, value), spread, access.mask
        )
        after = tainted(after, taint_of(summed)[..., 0, :].astype(TAINT))
    leave_taint(machine, access, after)


def _add(runs: Array, starts: Array, rows: Array, length: int, add: Combine) -> None:
    """`length` is that of a run, in the units of `starts`."""
    order = starts.argsort(kind="stable")
    ordered = starts[order]
    firsts = np.flatnonzero(np.diff(ordered, prepend=-1))
    places, counts = ordered[firsts], np.diff(firsts, append=len(starts))
    # Runs that overlap in part cannot be updated at once.
    batches = [np.arange(len(places))] if (np.diff(places) >= length).all() else np.arange(len(places))[:, None]
    for batch in batches:
        sums = runs[places[batch]][:, None].view(rows.dtype)
        first, count = firsts[batch], counts[batch]
        # NumPy sums its own types by the same rules, and all of one place at once.
        if len(batch) < count.max() and issubclass(rows.dtype.type, np.number):
            for index in range(len(batch)):
                mine = rows.take(order[first[index] : first[index] + count[index]], 0)
                mine[0] += sums[index]
                sums[index] = _in_turn(mine)
        else:
            for turn in range(count.max()):
                waiting = count > turn
                sums[waiting] = add(sums[waiting], rows[order[first[waiting] + turn]])
        runs[places[batch]] = sums.view(runs.dtype)[:, 0]


def _in_turn(rows: Array) -> Array:
    """The sum of the rows, rounded after each. NumPy would add a single column in pairs, and more exactly."""
    total: Array = np.add.reduce(rows, 0, rows.dtype) if rows.shape[1] > 1 else rows.cumsum(0, rows.dtype)[-1]
    return total
