"""Puts a witness into words: which iteration, which thread, which inputs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.graph.terms import HAS_GROUP_ID, HAS_LANE, Id, Loop, Term
from hlsl_linalg.flow.spelling import UNSPELLED, loop_variables, spell
from hlsl_linalg.source.wording import nth_iteration
from hlsl_linalg.spec.types import BOOL

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run

_MOST_PHRASES: Final = 3


def describe(run: Run | None, *, is_brief: bool = False) -> str:
    """Such as "on the second iteration (k = 1) in wave 3"; empty if it happens every time.

    Ids and iterations that are 0 are left out unless they all are, and even then if it `is_brief`.
    """
    if run is None:
        return ""
    group = run.analyses.group
    named = [
        each
        for each in dict.fromkeys([*run.relevant, *run.guards])
        if isinstance(each, Id) and (each.flags & (HAS_GROUP_ID | HAS_LANE) or each is group.wave)
    ]
    loops = [loop for loop, iteration in run.iterations.items() if iteration]
    ids = [each for each in named if run.number(each)]
    if not loops and not ids and not is_brief:
        loops = [loop for loop in run.iterations if loop in run.relevant][-1:]
        ids = [each for each in named if each in run.relevant and each.low != each.high]
    phrases = [_iterations(run, loops), *_ids(run, ids), _wave_size(run, ids), _inputs(run)]
    return " ".join([phrase for phrase in phrases if phrase])


def described(run: Run | None, clause: str) -> str:
    return f"{describe(run)} {clause}".lstrip()


def _iterations(run: Run, loops: list[Loop]) -> str:
    if not loops:
        return ""
    found = [(phi.variable.name, run.value(phi)) for loop in loops for phi in loop_variables(loop)[:1]]
    values = [f"{name} = {value}" for name, value in found if not isinstance(value, Term)]
    if len(loops) > 1 and len(values) == len(loops):
        return f"on the iteration with {' and '.join(values)}"
    counts = nth_iteration([run.iterations[loop] for loop in loops])
    return f"on the {counts} ({', '.join(values)})" if values else f"on the {counts}"


def _ids(run: Run, ids: list[Id]) -> list[str]:
    group = run.analyses.group
    nouns = {group.lane: "lane", group.wave: "wave"}
    positions = [f"{noun} {run.number(each)}" for each, noun in nouns.items() if each in ids]
    others = [f"{each.name} = {run.number(each)}" for each in ids if each not in nouns][:_MOST_PHRASES]
    return ["in " + " of ".join(positions) if positions else "", "for " + " and ".join(others) if others else ""]


def _wave_size(run: Run, ids: list[Id]) -> str:
    group = run.analyses.group
    is_open = len(group.wave_sizes) > 1 or group.is_assumed
    is_used = group.wave in ids or group.size in run.relevant or run.size != group.size.low
    return f"at a wave size of {run.size}" if is_open and is_used else ""


def _inputs(run: Run) -> str:
    from hlsl_linalg.prove.witnesses import unknowns_in

    settings = {}
    for unknown in [unknown for condition in run.conditions for unknown in unknowns_in(condition)]:
        name, value = spell(run.analyses, unknown), run.witness.value(unknown)
        if UNSPELLED not in name and not isinstance(value, Term):
            text = (
                f"{value:g}" if unknown.type.is_float else str(bool(value) if unknown.type is BOOL else value).lower()
            )
            settings[name] = f"`{name}` is {text}"
    return "when " + " and ".join(list(settings.values())[:_MOST_PHRASES]) if settings else ""
