"""What others want to know of a call's facts, as numbers and text."""

from typing import NamedTuple

from hlsl_linalg.flow.domains.intervals import Range
from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    GROUP,
    HAS_COUNTER,
    HAS_OPAQUE,
    HAS_PHI,
    HAS_UNTRACKED,
    Loop,
    ScalarValue,
    Term,
    loops_around,
)
from hlsl_linalg.flow.spelling import spell
from hlsl_linalg.spec.resolution import Role


class Quantity(NamedTuple):
    """An offset or a stride, in the units of its argument."""

    text: str
    low: int
    high: int
    multiple: int
    """What it is always a multiple of; 0 if it is always 0."""
    level: int
    """How uniform it is: `GROUP`, `WAVE`, `BY_IDIOM` or `THREAD` of `terms`."""


def range_at(facts: EntryFacts, call: CallFacts, value: ScalarValue) -> Range:
    return facts.analyses.ranges_at(call.path).of_raw(value)


def quantity(facts: EntryFacts, call: CallFacts, role: Role) -> Quantity:
    analyses, value = facts.analyses, call.arguments[role]
    values, level = range_at(facts, call, value), analyses.level(value, call.path, GROUP)
    return Quantity(spell(analyses, value), values.low, values.high, values.multiple, level)


def trip_count(facts: EntryFacts, loop: Loop) -> int | None:
    """How often a loop's body starts, if that is one constant."""
    last = facts.analyses.simplifier.last_iteration(loop)
    return None if last is None else last + (not loop.node.tests_first)


def is_run_time(facts: EntryFacts, call: CallFacts, role: Role) -> bool:
    """Whether a value that is not one constant is sure to stay so, even when loops are unrolled."""
    value = facts.analyses.simplify(call.arguments[role])
    if not isinstance(value, Term) or value.flags & (HAS_OPAQUE | HAS_UNTRACKED):
        return False
    if value.flags & ~(HAS_COUNTER | HAS_PHI):
        return True
    changing = {each.loop for each in facts.analyses.sources_of([value])}
    return any(
        loop.node.stays_rolled or (trip_count(facts, loop) is None and not loop.node.unrolled)
        for loop in loops_around(value.loop)
        if loop in changing
    )


def memory_of(facts: EntryFacts, call: CallFacts) -> str | None:
    """The name of the buffer or groupshared variable that a call touches."""
    if call.shared is not None:
        return call.shared.variable.name
    return spell(facts.analyses, call.arguments["memory"]) if "memory" in call.arguments else None
