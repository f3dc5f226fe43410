"""missing-barrier."""

from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.hazards import Hazard, find_hazards
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.rules.scenes import path_notes, scene
from hlsl_linalg.source.diagnostics import Note

RULE: Final = "missing-barrier"


def check_barriers(reporter: Reporter, facts: EntryFacts, ignored: set[CallFacts]) -> None:
    causes: dict[object, int] = {}
    for hazard in find_hazards(facts, ignored):
        operation = hazard.operation.call
        assert operation is not None
        call = operation.call
        # One barrier would serve all that follow the same earlier one, and touch memory in the same direction.
        key = hazard.barrier, hazard.operation.old_kind == "load"
        cause = causes.setdefault(key, call.name_start)
        if reporter.has(RULE, cause):
            reporter.also(RULE, cause, f"this `{call.match.name}` lacks one too", call.name_start, call.name_end)
        else:
            _report(reporter, facts, hazard)


def _report(reporter: Reporter, facts: EntryFacts, hazard: Hazard) -> None:
    first, second = hazard.first, hazard.second
    operation, other = hazard.operation.call, second if hazard.operation is first else first
    assert operation is not None
    name, array = f"`{operation.call.match.name}`", f"`{reporter.array_name(hazard.operation)}`"
    later = " on the next iteration" if hazard.carrier else ""
    if other is first:
        message = f"{name} may reach {array} before the writes to it have landed"
        deed, place = f"is written here{' on the iteration before' if hazard.carrier else ''}", f"before the {name}"
    elif first.old_kind == "load":
        message = f"{array} is refilled{later} while other waves may still be in this {name}"
        deed, place = "is overwritten here", f"between the {name} and the refill"
    else:
        message = f"{array} may be read{later} before this {name} has landed"
        deed, place = "is read here", f"after the {name}"
    weak = _weak_barriers(reporter, facts, hazard)
    lack = f"no barrier {'on groupshared memory ' if weak else ''}lies between them"
    lack = "the barrier between them waits for no other wave" if hazard.is_fenced else lack
    thread = hazard.threads[other is second]
    when = scene(thread, is_brief=True)
    notes = [reporter.note(f"{array} {deed}{', ' + when if when else ''}", other.node.start, other.node.end)]
    notes += [*reporter.caller_notes(other.callers), *weak]
    notes += path_notes(reporter, hazard.threads[1])
    help = f"call `GroupMemoryBarrierWithGroupSync()` {place}"
    reporter.at_call(RULE, "warning", f"{message}: {lack}", operation, notes=notes, help=help)


def _weak_barriers(reporter: Reporter, facts: EntryFacts, hazard: Hazard) -> list[Note]:
    start, end = facts.shared_accesses.index(hazard.first), facts.shared_accesses.index(hazard.second)
    loop = hazard.carrier.node if hazard.carrier else None
    nodes = [
        node
        for position, node in facts.weak_barriers
        if (loop.start <= node.start < loop.end if loop else start < position <= end)
    ]
    message = "this barrier does not both order groupshared memory and wait for the group"
    return [reporter.note(message, node.start, node.end) for node in nodes[:2]]
