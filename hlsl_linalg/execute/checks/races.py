"""missing-barrier and data-race, from who touched what between barriers."""

from array import array
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.checks import ordering
from hlsl_linalg.execute.checks.findings import Draft, Findings, Witness, callers, name_of_actor, name_of_group
from hlsl_linalg.execute.checks.ordering import ACTOR, GROUP_SHIFT, GROUPS, LANES, SCOPE_SHIFT, TIME_SHIFT, Clocks
from hlsl_linalg.execute.checks.shadow import Shadow, Visit
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access, Kind
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.memory.storage import Memory
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.execute.values.masks import expand, select, some
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.builtin import Barrier
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_WAVE

_RIVALS: Final[dict[Kind, tuple[Kind, ...]]] = {
    "read": ("write", "atomic"),
    "write": ("write", "read", "atomic"),
    "atomic": ("write", "read"),
}
_DOES: Final = {"read": "reads", "write": "writes", "atomic": "atomically updates"}
_DID: Final = {"read": "read", "write": "wrote", "atomic": "atomically updated"}


@struct
class _Box:
    """What is kept about one box of groups."""

    groupshared: Clocks
    device: Clocks
    shadows: dict[Memory, Shadow]
    waits: set[tree.Loop]
    """The loops in which they may have waited for other groups."""

    def note_wait(self, machine: Machine, access: Access) -> None:
        is_poll = access.kind == "atomic" or (access.kind == "read" and access.memory.is_coherent)
        if is_poll and not access.memory.is_groupshared and not machine.loops[-1].is_counted:
            self.waits.add(machine.loops[-1].node)

    def has_waited(self, machine: Machine) -> bool:
        return bool(self.waits - {loop.node for loop in machine.loops})


class Races:
    def __init__(self, findings: Findings, memory_limit: int) -> None:
        self._findings = findings
        self._memory_limit = memory_limit
        self._shadows: dict[Memory, Shadow] = {}
        self._sites: dict[tree.Expression, int] = {}
        self._site_at = array("i", [-1])
        """By time."""
        self._early_reads: list[tree.Expression] = []
        """Those that came before a write that they conflict with."""
        self._pairs: list[tuple[tree.Expression, tree.Expression]] = []
        """The two accesses of each `missing-barrier`."""

    def start(self, machine: Machine) -> None:
        machine.observed = _Box(Clocks(machine, True), Clocks(machine, False), {}, set())

    def meet(self, machine: Machine) -> None:
        box, now = machine.observed, len(self._site_at) << TIME_SHIFT
        box.groupshared.met = box.device.met = ordering.advanced(box.device.met, machine.active, SCOPE_WAVE, now)

    def barrier(self, machine: Machine, barrier: Barrier) -> None:
        self.meet(machine)
        box = machine.observed
        for clocks, is_covered in (box.groupshared, barrier.groupshared), (box.device, barrier.device):
            if is_covered:
                clocks.pass_barrier(machine.active, len(self._site_at) << TIME_SHIFT, barrier.syncs)

    def access(self, machine: Machine, access: Access) -> None:
        memory, box = access.memory, machine.observed
        shadows, clocks = (box.shadows, box.groupshared) if memory.is_groupshared else (self._shadows, box.device)
        if machine.loops:
            box.note_wait(machine, access)
        shadow = shadows.get(memory)
        if shadow is None or access.alignment < shadow.cell:
            shadow = shadows.setdefault(memory, Shadow(memory))
            self._check_room(access)
            shadow.refine(access.alignment)
        if len(self._site_at) > ordering.MAX_TIME:
            raise RefusalError("the run makes more memory accesses than can be watched", access.node)
        visit = Visit(access, len(self._site_at) << TIME_SHIFT, clocks)
        self._site_at.append(self._sites.setdefault(access.node, len(self._sites)))
        rivals = [shadow.histories[kind] for kind in _RIVALS[access.kind]]
        rivals = [each for each in rivals if shadow.matters(each, clocks)]
        for history in rivals:
            shadow.settle(history)
        for records in visit.records() if rivals or access.kind == "write" else ():
            cells, old = shadow.cells(visit, records), None
            for history in rivals:
                for table in history.tables:
                    earlier = table.flat.take(cells)
                    old = earlier if old is None and history.kind == "write" else old
                    if clocks.may_be_unordered(earlier, history.kind, records, access.scope, shadow.floor(clocks)):
                        self._compare(machine, shadow, visit, records, earlier, history.kind, cells)
            if access.kind == "write" and shadow.enter(visit, records, cells, old) is not None:
                self._compare_writers(machine, shadow, access, records)
        if access.kind != "write":
            shadow.defer(visit)

    def _check_room(self, access: Access) -> None:
        """Two records of 8 bytes for each cell are the usual need."""
        cells = {memory: shadow.cell for memory, shadow in self._shadows.items()} | {access.memory: access.alignment}
        needed = sum([16 * memory.size // cell for memory, cell in cells.items()])
        if needed > self._memory_limit:
            message = f"watching `{access.memory.name}` needs about {needed:,} bytes, but the memory limit is "
            raise RefusalError(f"{message}{self._memory_limit:,}", access.node)

    def _compare(
        self, machine: Machine, shadow: Shadow, visit: Visit, records: Array, earlier: Array, kind: Kind, cells: Array
    ) -> None:
        access, memory = visit.access, shadow.memory
        levels = visit.clocks.unordered(earlier, kind, records, access.scope)
        if memory.is_coherent and ("read" in (kind, access.kind) or machine.observed.has_waited(machine)):
            levels = levels * (levels != GROUPS)
        if not some(levels) or self._findings.has("data-race", access.node):
            return
        if kind == access.kind:
            before = memory.bytes.gather(access.offsets, access.size, access.alignment, np.dtype(np.uint8))
            levels = levels * (_by_cell(before, shadow.cell) != _by_cell(access.data, shadow.cell, before.ndim - 1))
        level = levels.max()
        if not level or (level != GROUPS and self._findings.has("missing-barrier", access.node)):
            return
        is_actor = visit.clocks.actors[access.scope] + visit.time == records
        witness = Witness(machine, (levels == level) & is_actor, access.scope)
        record = witness.value(earlier)
        other = list(self._sites)[self._site_at[record >> TIME_SHIFT]]
        # As in `total += x`, where all read the old value and all write the new.
        is_update = other is access.node and kind == "read" and np.count_nonzero(cells == witness.value(cells)) > 1
        self._report(machine, witness, shadow, access, record, kind, other, level == GROUPS or is_update, level)

    def _compare_writers(self, machine: Machine, shadow: Shadow, access: Access, records: Array) -> None:
        """One execution writes some cell more than once. Are the bytes equal?"""
        if self._findings.has("data-race", access.node):
            return
        values = _by_cell(access.data, shadow.cell, access.offsets.ndim)
        places = access.offsets + shadow.cell * np.arange(len(values)).reshape(-1, *(1,) * access.offsets.ndim)
        if access.memory.is_groupshared:
            groups = np.broadcast(places, values, records).shape[-5:-2]
            places = places + access.memory.size * np.arange(np.prod(groups)).reshape(*groups, 1, 1)
        shape = np.broadcast(places, values, records).shape
        queued = [select(each, access.mask, shape) for each in (places, values, records)]
        order = queued[0].argsort(kind="stable")
        places, values, writers = [each[order] for each in queued]
        clashes = (places[1:] == places[:-1]) & (values[1:] != values[:-1]) & (writers[1:] != writers[:-1])
        if some(clashes):
            first, numbers = int(clashes.argmax()), np.arange(np.prod(shape)).reshape(shape)
            later = select(numbers, access.mask, shape)[order[first + 1]]
            witness = Witness(machine, numbers == later, access.scope)
            self._report(machine, witness, shadow, access, int(writers[first]), "write", access.node, True, 0)

    def _report(
        self,
        machine: Machine,
        witness: Witness,
        shadow: Shadow,
        access: Access,
        record: int,
        kind: Kind,
        other: tree.Expression,
        is_race: Any,
        level: int,
    ) -> None:
        launch, memory = machine.launch, access.memory
        rest, x = divmod((record & ACTOR) >> GROUP_SHIFT, launch.groups[0])
        group = witness.group if memory.is_groupshared else (x, *divmod(rest, launch.groups[1])[::-1])
        them = name_of_actor(record & (1 << GROUP_SHIFT) - 1, record >> SCOPE_SHIFT & 3, launch.wave_size)
        them += f" of {name_of_group(group)}" * (group != witness.group)
        cells = np.arange(0, access.size, shadow.cell).reshape(-1, *(1,) * access.offsets.ndim)
        start = witness.value(access.offsets + cells)
        place = f"byte {start}" if shadow.cell == 1 else f"bytes {start} to {start + shadow.cell - 1}"
        message = f"{name_of_actor(witness.thread, access.scope, launch.wave_size)} {_DOES[access.kind]} {place} "
        message += f"of `{memory.name}`, which {them} {(_DOES if is_race else _DID)[kind]}"
        message += " too" * (kind == access.kind) if is_race else " with no barrier in between"
        remarks = [(f"{them} {_DOES[kind]} here", other)] * (other is not access.node)
        if is_race:
            rule, help = "data-race", "no barrier can order these: give each its own bytes, or use atomics"
        else:
            name = (
                f"{'Group' if memory.is_groupshared else 'Device'}MemoryBarrier{'WithGroupSync' * int(level != LANES)}"
            )
            rule, help = "missing-barrier", f"put `{name}()` between them"
            help += ", where every thread of the group reaches it" * int(level != LANES)
            self._pairs.append((access.node, other))
        self._early_reads += [other] * (kind == "read")
        message += f" (in {witness.scene(names_actor=False)})"
        self._findings.add(Draft(rule, "warning", message, access.node, (*remarks, *callers(machine)), help))

    def finish(self) -> None:
        """One cause gives one finding: no barrier helps an access that races, and a racing write initialises."""
        findings = self._findings
        for node in self._early_reads:
            findings.remove("uninitialized-groupshared", node)
        for later, earlier in self._pairs:
            if findings.has("data-race", later) or findings.has("data-race", earlier):
                findings.remove("missing-barrier", later)

    def writers(self, memory: Memory) -> tuple[Array, list[tree.Expression]]:
        """For each byte, which of the accesses wrote it last, or -1."""
        shadow = self._shadows.get(memory) or Shadow(memory)
        last = np.zeros(-(-memory.size // shadow.cell), np.int64)
        for kind in "write", "atomic":
            shadow.settle(shadow.histories[kind])
            for table in shadow.histories[kind].tables[:1]:
                last = np.maximum(last, table.flat[: len(last)])
        sites = np.array(self._site_at, np.int32)[last >> TIME_SHIFT]
        return sites.repeat(shadow.cell)[: memory.size], list(self._sites)


def _by_cell(data: Array, cell: int, rank: int = 5) -> Array:
    """From runs along the last axis to their cells along the first, which is followed by `rank` or more."""
    words = expand(data, data.shape).view(f"u{cell}")
    return np.moveaxis(words[(None,) * (rank + 1 - words.ndim)], -1, 0)
