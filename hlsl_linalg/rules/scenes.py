"""Puts a witness into words: which iteration, which thread, which way the branches went."""

from typing import Final

from hlsl_linalg.flow.evaluation import Undecided
from hlsl_linalg.flow.solver import unknowns_in
from hlsl_linalg.flow.spelling import UNSPELLED, loop_variables, spell
from hlsl_linalg.flow.terms import Cycle, Id, Term
from hlsl_linalg.flow.witness import Thread
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.sema import tree
from hlsl_linalg.source.diagnostics import Note
from hlsl_linalg.spec.types import BOOL

_ORDINALS: Final = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_MOST_PHRASES: Final = 3


def ordinal(index: int) -> str:
    if index < len(_ORDINALS):
        return _ORDINALS[index]
    number = index + 1
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def scene(thread: Thread | None) -> str:
    """Such as "on the second iteration (k = 1) in wave 3"; empty if it happens every time."""
    if thread is None:
        return ""
    loops = [cycle for cycle, iteration in thread.iterations.items() if iteration]
    ids = [symbol for symbol, value in thread.ids.items() if value and symbol is not thread.knowledge.group.size]
    if not loops and not ids:
        loops = [cycle for cycle in thread.iterations if cycle in thread.relevant][-1:]
        ids = [symbol for symbol in thread.ids if symbol in thread.relevant and symbol.low != symbol.high]
    phrases = [_iterations(thread, loops), *[_id(thread, symbol) for symbol in ids[:_MOST_PHRASES]]]
    return " ".join([phrase for phrase in [*phrases, _wave_size(thread, ids), _inputs(thread)] if phrase])


def in_scene(thread: Thread | None, clause: str) -> str:
    return f"{scene(thread)} {clause}".lstrip()


def _iterations(thread: Thread, loops: list[Cycle]) -> str:
    if not loops:
        return ""
    values = []
    for cycle in loops:
        for carried in loop_variables(cycle)[:1]:
            try:
                value = thread.get(carried)
            except Undecided:
                continue
            if not isinstance(value, Term):
                values.append(f"{carried.variable.name} = {value}")
    if len(loops) > 1 and len(values) == len(loops):
        return f"on the iteration with {' and '.join(values)}"
    counts = " of the ".join([ordinal(thread.iterations[cycle]) + " iteration" for cycle in reversed(loops)])
    return f"on the {counts} ({', '.join(values)})" if values else f"on the {counts}"


def _id(thread: Thread, symbol: Id) -> str:
    group, value = thread.knowledge.group, thread.ids[symbol]
    if symbol is group.wave or symbol is group.lane:
        return f"in {'wave' if symbol is group.wave else 'lane'} {value}"
    return "" if symbol is group.size else f"for {symbol.name} = {value}"


def _wave_size(thread: Thread, ids: list[Id]) -> str:
    group = thread.knowledge.group
    matters = group.size in thread.ids or (group.wave in ids and (len(group.wave_sizes) > 1 or group.is_assumed))
    return f"at a wave size of {thread.place(group.size)}" if matters else ""


def _inputs(thread: Thread) -> str:
    conditions = [each for each in thread.relevant if isinstance(each, Term) and each in thread.trial.decisions]
    settings = {}
    for unknown in [unknown for condition in conditions for unknown in unknowns_in(condition)]:
        name, value = spell(thread.knowledge, unknown), thread.trial.inputs[unknown]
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
        if site is None or (not is_taken and step.parent is not None and step.sources):
            continue
        holds = is_taken == step.site_holds
        if isinstance(site, tree.Binary) and site.operator == "case":
            message = f"on that path this case is {'' if holds else 'not '}taken"
        else:
            message = f"on that path this test is {'true' if holds else 'false'}"
        notes.append(reporter.note(message, site.start, site.end))
    for cycle, last in thread.exits.items():
        test = cycle.node.condition or cycle.node
        trips = last + (not cycle.node.tests_first or cycle.node.condition is None)
        times = ("does not run at all", "runs once")[trips] if trips < 2 else f"runs {trips} times"
        notes.append(reporter.note(f"on that path this loop {times}", test.start, test.end))
    return list({note.span: note for note in notes}.values())[-4:]
