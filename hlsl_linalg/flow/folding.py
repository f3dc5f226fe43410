"""What an optimising compiler makes of each call: whether it stays, and which of its operands are constants.

It knows less than the value domain does, so it is asked only where that has found a dead path or a constant.
"""

from typing import Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.domains.intervals import Range, anything
from hlsl_linalg.flow.domains.ranges import PathRanges, Ranges
from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import Id, ScalarValue, Symbol, Term
from hlsl_linalg.spec.resolution import Role

_JUDGED_ROLES: Final[tuple[Role, ...]] = ("stride", "layout", "align")
"""Those that are legal or not according to the constant that they are."""


class _CompilersRanges(Ranges):
    """It takes no account of the group's size, or of what the built-in functions can yield."""

    def source(self, term: Id | Symbol, ranges: Ranges) -> Range:
        return anything(term.type)


def fold_calls(facts: EntryFacts) -> None:
    analyses = facts.analyses
    compiler = PathRanges(_CompilersRanges(analyses.simplifier))
    facts.calls = [call for call in facts.calls if analyses.ranges_on(call.path) or compiler.on(call.path)]
    _fold(facts, compiler, _JUDGED_ROLES)


def fold_offsets(facts: EntryFacts) -> None:
    """Add the offsets to the `constants` of each call. No rule needs them, and they cost the most."""
    _fold(facts, PathRanges(_CompilersRanges(facts.analyses.simplifier)), ("offset",))


def _fold(facts: EntryFacts, compiler: PathRanges, roles: tuple[Role, ...]) -> None:
    for call in facts.calls:
        for role in call.arguments:
            if role in roles:
                value = call.arguments[role]
                call.constants[role] = value if type(value) is int else _constant(facts.analyses, compiler, call, value)
    if facts.escaped:
        _merge_visits(facts.calls)


def _constant(analyses: Analyses, compiler: PathRanges, call: CallFacts, value: ScalarValue) -> int | None:
    value = analyses.simplify(value)
    if not isinstance(value, Term):
        return int(value)
    ranges = analyses.ranges_on(call.path)
    if ranges is not None and ranges.of(value).step:
        return None
    values = (compiler.on(call.path) or compiler.general).of(value)
    return None if values.step else values.low


def _merge_visits(calls: list[CallFacts]) -> None:
    """A function that is not inlined has one body for all its callers."""
    bodies: dict[tuple[object, ...], list[CallFacts]] = {}
    for call in calls:
        kept = [at for at, caller in enumerate(call.callers) if caller.function.is_noinline]
        if kept:
            bodies.setdefault((call.call, *call.callers[kept[-1] + 1 :]), []).append(call)
    for visits in bodies.values():
        for role in visits[0].constants:
            if len({visit.constants[role] for visit in visits}) > 1:
                for visit in visits:
                    visit.constants[role] = None
