"""What others want to know of a call's facts, as numbers and text."""

from math import gcd, lcm
from typing import NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.intervals import Range
from hlsl_linalg.flow.knowledge import Knowledge
from hlsl_linalg.flow.spelling import spell
from hlsl_linalg.flow.terms import (
    GROUP,
    HAS_CARRIED,
    HAS_COUNTER,
    HAS_OPAQUE,
    HAS_UNKNOWN,
    HAS_UNTRACKED,
    Choice,
    Cycle,
    Leaf,
    Operation,
    Term,
    Unknown,
    cycles_around,
)
from hlsl_linalg.sema.tree import Variable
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


def range_at(facts: EntryFacts, call: CallFacts, value: Leaf) -> Range:
    return facts.knowledge.ranges_at(call.path).of_raw(value)


def quantity(facts: EntryFacts, call: CallFacts, role: Role) -> Quantity:
    knowledge, value = facts.knowledge, call.arguments[role]
    values, level = range_at(facts, call, value), knowledge.level(value, call.path, GROUP)
    return Quantity(spell(knowledge, value), values.low, values.high, values.multiple, level)


def demands(facts: EntryFacts, call: CallFacts, role: Role, multiple: int) -> dict[str, int]:
    """What each named run-time value must be a multiple of, for its term of an argument to be one of `multiple`."""
    found: dict[str, int] = {}
    _add_demands(facts.knowledge, facts.knowledge.simplify(call.arguments[role]), multiple, found, set())
    return found


def _add_demands(
    knowledge: Knowledge, value: Leaf, multiple: int, found: dict[str, int], seen: set[tuple[Term, int]]
) -> None:
    form = knowledge.forms.of(value)
    for atom, factor in form.atoms.items() if form.constant % multiple == 0 else ():
        needed = multiple // gcd(multiple, factor)
        if (atom, needed) in seen or knowledge.ranges.of(atom).multiple % needed == 0:
            continue
        seen.add((atom, needed))
        if isinstance(atom, Unknown) and atom.label:
            name = spell(knowledge, atom)
            found[name] = lcm(found.get(name, 1), needed)
        elif isinstance(atom, Choice) or (isinstance(atom, Operation) and atom.operator in ("min", "max")):
            for option in atom.inputs()[-2:]:
                _add_demands(knowledge, option, needed, found, seen)
        elif isinstance(atom, Operation) and atom.operator == "*":
            # Of an index and a pitch, the host can only answer for the pitch.
            index, pitch = sorted(atom.operands, key=_is_the_hosts)
            if _is_the_hosts(pitch):
                _add_demands(knowledge, pitch, needed // gcd(needed, knowledge.ranges.of(index).multiple), found, seen)


def _is_the_hosts(value: Leaf) -> bool:
    return isinstance(value, Term) and value.flags == HAS_UNKNOWN


def trip_count(facts: EntryFacts, cycle: Cycle) -> int | None:
    """How often a loop's body starts, if that is one constant."""
    last = facts.knowledge.simplifier.last_iteration(cycle)
    return None if last is None else last + (not cycle.node.tests_first)


def is_run_time(facts: EntryFacts, call: CallFacts, role: Role) -> bool:
    """Whether a value that is not one constant is sure to stay so, even when loops are unrolled."""
    value = facts.knowledge.simplify(call.arguments[role])
    if not isinstance(value, Term) or value.flags & (HAS_OPAQUE | HAS_UNTRACKED):
        return False
    if value.flags & ~(HAS_COUNTER | HAS_CARRIED):
        return True
    symbols = facts.knowledge.symbols_in([value])
    return any(
        cycle.node.stays_rolled or (trip_count(facts, cycle) is None and not cycle.node.unrolled)
        for cycle in cycles_around(value.cycle)
        if cycle.counter in symbols
    )


def memory_of(facts: EntryFacts, call: CallFacts) -> str | None:
    """The name of the buffer or groupshared variable that a call touches."""
    if call.shared is not None:
        return call.shared.variable.name
    return spell(facts.knowledge, call.arguments["memory"]) if "memory" in call.arguments else None


def groupshared_variables(facts: EntryFacts) -> list[Variable]:
    return list(dict.fromkeys([access.variable for access in facts.shared_accesses]))
