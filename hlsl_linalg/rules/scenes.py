"""Puts a witness into words: which iteration, which thread, which way the branches went."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.graph.evaluation import Undecided
from hlsl_linalg.flow.graph.terms import HAS_GROUP_ID, HAS_LANE, Id, Loop, Term
from hlsl_linalg.flow.spelling import UNSPELLED, loop_variables, spell
from hlsl_linalg.ir import tree
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.diagnostics import Note
from hlsl_linalg.spec.types import BOOL

if TYPE_CHECKING:
    from hlsl_linalg.flow.threads import Thread

_ORDINALS: Final = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_MOST_PHRASES: Final = 3


def _ordinal(index: int) -> str:
    if index < len(_ORDINALS):
        return _ORDINALS[index]
    number = index + 1
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def scene(thread: Thread | None, *, is_brief: bool = False) -> str:
    """Such as "on the second iteration (k = 1) in wave 3"; empty if it happens every time.

    Ids and iterations that are 0 are left out unless they all are, and even then if it `is_brief`.
    """
    if thread is None:
        return ""
    group = thread.analyses.group
    named = [symbol for symbol in thread.ids if symbol.flags & (HAS_GROUP_ID | HAS_LANE) or symbol is group.wave]
    loops = [loop for loop, iteration in thread.iterations.items() if iteration]
    ids = [symbol for symbol in named if thread.ids[symbol]]
    if not loops and not ids and not is_brief:
        loops = [loop for loop in thread.iterations if loop in thread.relevant][-1:]
        ids = [symbol for symbol in named if symbol in thread.relevant and symbol.low != symbol.high]
    phrases = [_iterations(thread, loops), *_ids(thread, ids), _wave_size(thread, ids), _inputs(thread)]
    return " ".join([phrase for phrase in phrases if phrase])


def in_scene(thread: Thread | None, clause: str) -> str:
    return f"{scene(thread)} {clause}".lstrip()


def _iterations(thread: Thread, loops: list[Loop]) -> str:
    if not loops:
        return ""
    values = []
    for loop in loops:
        for carried in loop_variables(loop)[:1]:
            try:
                value = thread.get(carried)
            except Undecided:
                continue
            if not isinstance(value, Term):
                values.append(f"{carried.variable.name} = {value}")
    if len(loops) > 1 and len(values) == len(loops):
        return f"on the iteration with {' and '.join(values)}"
    counts = " of the ".join([_ordinal(thread.iterations[loop]) + " iteration" for loop in reversed(loops)])
    return f"on the {counts} ({', '.join(values)})" if values else f"on the {counts}"


def _ids(thread: Thread, ids: list[Id]) -> list[str]:
    group = thread.analyses.group
    nouns = {group.lane: "lane", group.wave: "wave"}
    places = [f"{noun} {thread.ids[symbol]}" for symbol, noun in nouns.items() if symbol in ids]
    others = [f"{symbol.name} = {thread.ids[symbol]}" for symbol in ids if symbol not in nouns][:_MOST_PHRASES]
    return ["in " + " of ".join(places) if places else "", "for " + " and ".join(others) if others else ""]


def _wave_size(thread: Thread, ids: list[Id]) -> str:
    group = thread.analyses.group
    is_open = len(group.wave_sizes) > 1 or group.is_assumed
    is_used = group.wave in ids or (group.size in thread.relevant and group.size in thread.ids)
    is_other = thread.trial.numbers.get((group.size, 0), group.size.low) != group.size.low
    return f"at a wave size of {thread.place(group.size)}" if is_open and (is_used or is_other) else ""


def _inputs(thread: Thread) -> str:
    from hlsl_linalg.flow.solver import unknowns_in

    conditions = [each for each in thread.relevant if isinstance(each, Term) and each in thread.trial.decisions]
    settings = {}
    for unknown in [unknown for condition in conditions for unknown in unknowns_in(condition)]:
        name, value = spell(thread.analyses, unknown), thread.trial.inputs[unknown]
        if UNSPELLED not in name:
            settings[name] = f"`{name}` is {str(bool(value)).lower() if unknown.type is BOOL else value}"
    return "when " + " and ".join(list(settings.values())[:_MOST_PHRASES]) if settings else ""


def path_notes(reporter: Reporter, thread: Thread | None) -> list[Note]:
    """The branches and loops that gave the witness its values."""
    if thread is None:
        return []
    notes = []
    for step, is_taken in reversed(thread.relevant_branches):
        site = step.site
        if site is None:
            continue
        holds = is_taken == step.site_holds
        if isinstance(site, tree.Binary) and site.operator == "case":
            message = f"on that path this case is {'' if holds else 'not '}taken"
        else:
            message = f"on that path this test is {'true' if holds else 'false'}"
        notes.append(reporter.note(message, site.start, site.end))
    for loop, last in thread.exits.items():
        test = loop.node.condition or loop.node
        trips = last + (not loop.node.tests_first or loop.node.condition is None)
        times = ("does not run at all", "runs once")[trips] if trips < 2 else f"runs {trips} times"
        notes.append(reporter.note(f"on that path this loop {times}", test.start, test.end))
    return list({note.span: note for note in notes}.values())[-4:]
