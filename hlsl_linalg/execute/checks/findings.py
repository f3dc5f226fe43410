"""What a run has found, each place once, with the thread and the iteration that it happened in."""

from dataclasses import replace
from typing import Any

import numpy as np

from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.refusal import Node
from hlsl_linalg.source.diagnostics import Diagnostic, Note, Severity
from hlsl_linalg.source.structs import struct
from hlsl_linalg.source.wording import nth_iteration
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE
from hlsl_linalg.syntax.unit import Unit

Extent = Node | tuple[int, int]
Remark = tuple[str, Extent]


@struct
class Draft:
    """A finding that has not been located in the source yet."""

    rule: str
    severity: Severity
    message: str
    extent: Extent
    remarks: tuple[Remark, ...] = ()
    help: str = ""


def name_of_group(ids: tuple[int, ...]) -> str:
    return f"group ({', '.join(map(str, ids))})"


def name_of_actor(thread: int, scope: int, wave_size: int) -> str:
    if scope == SCOPE_THREAD:
        return f"thread {thread}"
    return f"wave {thread // wave_size}" if scope == SCOPE_WAVE else "the whole group"


class Witness:
    """The first thread, wave or group for which a condition holds. Axes before those of the threads count too."""

    def __init__(self, machine: Machine, condition: Any, scope: int = SCOPE_THREAD) -> None:
        condition = np.array(condition, ndmin=5)
        by_thread = np.moveaxis(condition, range(-5, 0), range(5))
        found = [int(each) for each in np.unravel_index(by_thread.argmax(), by_thread.shape)]
        self._position = (*found[5:], *found[:5])
        self._machine = machine
        self._scope = scope
        self.thread = int(self.value(machine.launch.thread_index))
        self.group = tuple([int(self.value(ids)) for ids in machine.group_ids])

    def value(self, values: Any) -> Any:
        values = np.asarray(values)
        position = ((0,) * values.ndim + self._position)[len(self._position) :]
        return values[tuple(map(min, position, [length - 1 for length in values.shape]))].item()

    def scene(self, names_actor: bool = True) -> str:
        machine = self._machine
        parts = [name_of_group(self.group)]
        if names_actor and self._scope <= SCOPE_WAVE:
            parts.append(name_of_actor(self.thread, self._scope, machine.launch.wave_size))
        if machine.loops:
            parts.append(f"on the {nth_iteration([loop.iteration for loop in machine.loops])}")
        return ", ".join(parts)

    def draft(
        self, rule: str, severity: Severity, message: str, extent: Extent, *remarks: Remark, help: str = ""
    ) -> Draft:
        return Draft(rule, severity, f"{message} (in {self.scene()})", extent, remarks + callers(self._machine), help)


def callers(machine: Machine) -> tuple[Remark, ...]:
    return tuple([(f"in this call of `{call.function.name}`", call) for call in reversed(machine.calls)])


def bounds_of(extent: Extent) -> tuple[int, int]:
    return extent if isinstance(extent, tuple) else (extent.start, extent.end)


class Findings:
    def __init__(self) -> None:
        self.drafts: dict[tuple[str, int, int], Draft] = {}

    def has(self, rule: str, extent: Extent) -> bool:
        return (rule, *bounds_of(extent)) in self.drafts

    def add(self, draft: Draft) -> None:
        self.drafts.setdefault((draft.rule, *bounds_of(draft.extent)), draft)

    def remove(self, rule: str, extent: Extent) -> None:
        self.drafts.pop((rule, *bounds_of(extent)), None)

    def located(self, unit: Unit) -> list[Diagnostic]:
        found: dict[tuple[str, str, int], Diagnostic] = {}
        for draft in self.drafts.values():
            span, in_macros = unit.locate(*bounds_of(draft.extent))
            notes = [Note(message, unit.locate(*bounds_of(extent))[0]) for message, extent in draft.remarks]
            diagnostic = Diagnostic(draft.rule, draft.severity, draft.message, span, (*in_macros, *notes))
            found.setdefault((draft.rule, span.file.path, span.start), replace(diagnostic, help=draft.help))
        return list(found.values())
