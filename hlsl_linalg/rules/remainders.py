"""Finds a run in which an offset or a stride is no multiple of what it must be, whatever the unknown values are."""

from __future__ import annotations

from functools import partial
from math import gcd
from typing import TYPE_CHECKING

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.domains.intervals import Range, wrap
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.facts import CallFacts
from hlsl_linalg.flow.graph.evaluation import ANY_GROUP, SAME_GROUP, SAME_THREAD
from hlsl_linalg.flow.graph.terms import HAS_SYMBOL, HAS_UNTRACKED, HAS_VOLATILE, Operation, ScalarValue, Symbol, Term
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import UINT

if TYPE_CHECKING:
    from hlsl_linalg.flow.threads import Thread
    from hlsl_linalg.flow.witness import Trial


@struct
class Remainder:
    value: ScalarValue
    thread: Thread | None
    """None if it is wrong every time."""
    earlier: Thread | None = None
    """If given, either run could be right, but they are `gap` apart, so both cannot."""
    gap: int = 0
    values: Range | None = None
    """What the path says of the value, where that is the reason."""


def find_remainder(analyses: Analyses, facts: CallFacts, value: ScalarValue, multiple: int) -> Remainder | None:
    value, ranges = analyses.simplify(value), analyses.ranges_on(facts.path)
    if multiple <= 1 or ranges is None or analyses.ranges.of(value).multiple % multiple == 0:
        return None
    values = ranges.of(value)
    if values.multiple % multiple == 0:
        return None
    if not isinstance(value, Term):
        return Remainder(value, None)
    is_always_wrong = _is_never_multiple(values, multiple)
    if not is_always_wrong and _is_up_to_the_host(analyses, ranges, value, multiple):
        return None
    search = analyses.search([value], [facts.path], partial(_may_be_no_multiple, analyses, multiple))
    found = search.find(partial(_attempt, facts, value, multiple))
    return (
        Remainder(value if values.step else values.low, None, values=values)
        if found is None and is_always_wrong
        else found
    )


def _may_be_no_multiple(analyses: Analyses, multiple: int, value: ScalarValue) -> bool:
    return analyses.ranges.of(value).multiple % multiple != 0


def _is_never_multiple(values: Range, multiple: int) -> bool:
    return values.low % gcd(values.step, multiple) != 0


def is_free(analyses: Analyses, atom: Term) -> bool:
    """Whether a term is an unknown, or arithmetic on one that no choice of ids and iterations settles."""
    pending, seen = [atom], {atom}
    while pending:
        term = pending.pop()
        if isinstance(term, Symbol) and term.lane_value is None and term.flags & (HAS_SYMBOL | HAS_UNTRACKED):
            return True
        if isinstance(term, Operation) and term.operator not in ("min", "max", "*"):
            fresh = analyses.forms.of(term.operands[0]).atoms.keys() - seen
            seen |= fresh
            pending += fresh
    return False


def _is_up_to_the_host(analyses: Analyses, ranges: Ranges, value: ScalarValue, multiple: int) -> bool:
    """Whether some values of the unknowns plainly make it right, so that a search would be in vain."""
    form = analyses.forms.of(value)
    constant, reach = form.constant, multiple
    for atom, factor in form.atoms.items():
        values = ranges.of(atom)
        if factor * values.step % multiple == 0:
            constant += factor * values.low
        elif isinstance(atom, Symbol) and is_free(analyses, atom):
            reach = gcd(reach, factor)
        elif atom.flags & ~HAS_VOLATILE == HAS_SYMBOL and is_free(analyses, atom):
            constant, reach = constant + factor * values.low, gcd(reach, factor * values.step)
        elif factor * analyses.zeroed.of(atom).step % multiple == 0:
            constant += factor * analyses.zeroed.of(atom).low
        elif not _has_hosts_divisor(analyses, atom):
            return False
    return constant % reach == 0


def _has_hosts_divisor(analyses: Analyses, term: Term) -> bool:
    """Such a quotient or remainder can be made 0."""
    if not isinstance(term, Operation) or term.operator not in ("/", "%"):
        return False
    form = analyses.forms.of(term.operands[1])
    return not form.constant and all(is_free(analyses, atom) for atom in form.atoms)


def _thread(trial: Trial, facts: CallFacts, number: int, apart: int) -> Thread:
    thread = trial.thread(facts.path, number, apart)
    thread.speaks_for_wave, thread.reads_anew = facts.call.match.compute_only, True
    return thread


def _attempt(facts: CallFacts, value: ScalarValue, multiple: int, trial: Trial) -> Remainder | None:
    analyses, thread = trial.search.analyses, _thread(trial, facts, 0, SAME_THREAD)
    result = thread.get(value)
    if _is_never_multiple(analyses.ranges.of(result), multiple):
        return Remainder(result, thread) if thread.arrives() else None
    if not isinstance(result, Term) or not trial.counts or not trial.choose(2):
        return None
    distances = (SAME_THREAD, SAME_GROUP, ANY_GROUP) if thread.iterations else (SAME_GROUP, ANY_GROUP)
    later = _thread(trial, facts, 1, distances[trial.choose(len(distances))])
    second = later.get(value)
    gap = analyses.forms.difference(second, result)
    gaps = wrap(analyses.ranges.of_affine(gap), UINT)
    if _is_never_multiple(gaps, multiple) and thread.arrives() and later.arrives():
        return Remainder(second, later, thread, gap.constant if not gap.atoms else 0)
    return None
