"""Some events of a kernel, sorted into the loops that they stand in."""

from __future__ import annotations

from dataclasses import field

from hlsl_linalg.flow.facts import Event
from hlsl_linalg.flow.graph.terms import Loop, ScalarValue, loops_around
from hlsl_linalg.source.structs import struct


@struct
class Nest:
    """A loop, or with None the entry point, and what is in it."""

    loop: Loop | None
    items: list[Event | Nest] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    """At any depth."""
    subjects: list[ScalarValue] | None = None


def nest_of(events: list[Event]) -> Nest:
    nests: dict[Loop | None, Nest] = {None: Nest(None, events=events)}
    for event in events:
        for loop in loops_around(event.path.loop):
            if loop not in nests:
                nests[loop] = Nest(loop)
                nests[loop.parent].items.append(nests[loop])
            nests[loop].events.append(event)
        nests[event.path.loop].items.append(event)
    return nests[None]
