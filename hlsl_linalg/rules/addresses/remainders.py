"""Finds a run in which an offset or a stride is no multiple of what it must be, whatever the unknown values are."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial
from math import gcd
from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import CallFacts
from hlsl_linalg.flow.graph.terms import (
    HAS_COUNTER,
    HAS_GROUP_ID,
    HAS_LANE,
    HAS_PHI,
    HAS_POSITION,
    HAS_SYMBOL,
    HAS_UNTRACKED,
    HAS_VOLATILE,
    Operation,
    PathCondition,
    ScalarValue,
    Symbol,
    Term,
    conjuncts,
    loops_around,
)
from hlsl_linalg.flow.values import Analyses, Range, Ranges
from hlsl_linalg.prove.questions import counterexample, may_reach, prover_of
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import UINT

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run


@struct
class Remainder:
    value: ScalarValue
    run: Run | None
    """None if it is wrong every time."""
    earlier: Run | None = None
    """If given, either run could be right, but they are `gap` apart, so both cannot."""
    gap: int = 0
    values: Range | None = None
    """What is known of the value, which the path may narrow."""


def find_remainder(
    analyses: Analyses, facts: CallFacts, value: ScalarValue, multiple: int, *, is_note: bool = False
) -> Remainder | None:
    value, path = analyses.simplify(value), facts.path
    if multiple <= 1 or (value if isinstance(value, int) else analyses.ranges.of(value).multiple) % multiple == 0:
        return None
    ranges = analyses.ranges_on(path)
    if ranges is None or (values := ranges.of(value)).multiple % multiple == 0:
        return None
    if _is_never_multiple(values, multiple):
        if isinstance(value, Term):
            with prover_of(analyses).optional():
                run = _wrong_run(analyses, path, value, multiple)
            if run is not None and (found := _always_in(run, value, multiple, ranges)):
                return found
        always = Remainder(value if values.step else values.low, None, values=values)
        return always if may_reach(analyses, path) else None
    if _is_up_to_the_host(analyses, ranges, value, multiple) and not _has_equation(analyses, path, value):
        return None
    with prover_of(analyses).as_an_extra() if is_note else nullcontext():
        run = _wrong_run(analyses, path, value, multiple)
        if run is None:
            return _two_runs(analyses, path, value, multiple)
    return _always_in(run, value, multiple, ranges) or Remainder(run.number(value), run.pinning(run.value(value)))


def _wrong_run(analyses: Analyses, path: PathCondition, value: ScalarValue, multiple: int) -> Run | None:
    return counterexample(analyses, path, [value], partial(is_no_multiple, analyses, multiple), reads_anew=True)


def _always_in(run: Run, value: ScalarValue, multiple: int, ranges: Ranges) -> Remainder | None:
    """If the ranges show that a value is wrong in a run, whatever the unknowns are."""
    residue = run.value(value)
    for each in (run.analyses.ranges, ranges):
        if _is_never_multiple(each.of(residue), multiple):
            return Remainder(residue, run, values=each.of(residue))
    return None


def is_no_multiple(analyses: Analyses, multiple: int, value: ScalarValue) -> ScalarValue:
    builder = analyses.builder
    number = builder.cast(value, value.type, UINT) if isinstance(value, Term) else UINT.wrap(int(value))
    return builder.binary("!=", builder.binary("%", number, multiple, UINT), 0, UINT)


def _is_never_multiple(values: Range, multiple: int) -> bool:
    return values.low % gcd(values.step, multiple) != 0


def unknowns_of(analyses: Analyses, value: ScalarValue) -> set[Term]:
    return {each for each in analyses.sources_of([value]) if isinstance(each, Symbol)}


def _has_equation(analyses: Analyses, path: PathCondition, value: ScalarValue) -> bool:
    """Whether an equation on the path may leave the unknowns of a value less freedom than their ranges show."""
    conditions = [step.condition for step in path.steps() if isinstance(step.condition, Operation)]
    tests = [
        each for part in conditions for each in conjuncts(part) if type(each) is Operation and each.operator == "=="
    ]
    if not tests:
        return False
    named = [analyses.sources_of([test]) for test in tests if not any(map(_is_low_bits, test.operands))]
    own = analyses.forms.of(value).atoms
    return any(all(isinstance(term, Symbol) for term in each) and not own.keys().isdisjoint(each) for each in named)


def _is_low_bits(value: ScalarValue) -> bool:
    """Such as `pitch % 4`, a test of which the ranges take in."""
    from hlsl_linalg.memory.values.numbers import modulus_of

    return isinstance(value, Term) and modulus_of(value).bit_count() == 1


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
    # An unknown that is looked up by an id or a counter can make up for what that adds.
    looked_up = {
        index: gcd(multiple, factor)
        for atom, factor in form.atoms.items()
        if isinstance(atom, Symbol) and is_free(analyses, atom)
        for operand in atom.operands
        for index in analyses.forms.of(operand).atoms
    }
    for atom, factor in form.atoms.items():
        values = ranges.of(atom)
        if atom in looked_up and factor % looked_up[atom] == 0:
            continue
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


def _two_runs(analyses: Analyses, path: PathCondition, value: ScalarValue, multiple: int) -> Remainder | None:
    """Two iterations of one thread, or two threads in one iteration, that no one value of the unknowns serves."""
    from hlsl_linalg.prove.prover import ANY_GROUP, SAME_GROUP, SAME_THREAD

    sources = analyses.sources_of([value])
    if not any(isinstance(each, Symbol) for each in sources):
        return None
    ways = (SAME_THREAD, HAS_COUNTER | HAS_PHI), (SAME_GROUP, HAS_POSITION | HAS_LANE), (ANY_GROUP, HAS_GROUP_ID)
    prover, builder, forms = prover_of(analyses), analyses.builder, analyses.forms
    for one in prover.instances(path, reads_anew=True):
        for sharing in [sharing for sharing, flags in ways if any(each.flags & flags for each in sources)]:
            given = one.shared(sharing)
            given.update({loop: one.iteration(loop) for loop in loops_around(path.loop) if sharing != SAME_THREAD})
            other = prover.instance(path, one.size, given, copy=1, reads_anew=True)
            gap = forms.difference(other.value(value), one.value(value)).to_term(builder)
            fault = is_no_multiple(analyses, multiple, gap)
            witness = prover.refute(builder.both(one.reaches, other.reaches), fault).witness
            if witness is not None:
                first, second = sorted(
                    [witness.replay(each, [value]) for each in (one, other)], key=lambda run: run.rank
                )
                distance = forms.difference(second.value(value), first.value(value))
                return Remainder(second.value(value), second, first, 0 if distance.atoms else distance.constant)
    return None
