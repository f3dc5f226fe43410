"""No size that is up to the host, such as a loop's length, is the reason why a value leaves its bounds."""

from typing import Final

from hlsl_linalg.flow.graph.terms import (
    HAS_GROUP_ID,
    HAS_SYMBOL,
    Counter,
    Id,
    LoopPhi,
    Operation,
    ScalarValue,
    Symbol,
    Term,
    conjuncts,
    loops_around,
)
from hlsl_linalg.prove.closing.formulas import Deferred, Iteration, comparison_in
from hlsl_linalg.prove.closing.instances import Instance
from hlsl_linalg.spec.types import UINT

_MOST_TURNS: Final = 64
"""A value with no more states than this takes them in turns, however long its loop runs."""


def small_sizes(instance: Instance, values: list[ScalarValue]) -> ScalarValue:
    """That no loop of unknown length has moved these values on, except to take turns, nor a size let them grow."""
    ranges, builder = instance.thread.analyses.ranges, instance.thread.builder
    closed = [instance.value(value) for value in values]
    held: list[Term] = [*_marching(instance, closed)]
    # A dispatch id in a group's own array is, guarded or not, the usual slip for the id within the group.
    sources = instance.thread.analyses.sources_of(values)
    has_dispatch_id = any(isinstance(each, Id) and each.definition and each.flags & HAS_GROUP_ID for each in sources)
    for value in closed:
        held += _limited_by_loops(instance, value) + ([] if has_dispatch_id else _limited_by_guards(instance, value))
    conditions = [builder.binary("==", each, ranges.of(each).low, each.type) for each in held]
    # An earlier loop may have to run for the point to be reached at all.
    ended = [each for each in _marching(instance, [instance.reaches]) if each.goes_on is not None]
    return instance.thread.formulas.all([*conditions, *[builder.binary("<=", each, 1, UINT) for each in ended]])


def _marching(instance: Instance, values: list[ScalarValue]) -> list[Iteration]:
    pending, seen = values[:], dict[Term, None]()
    while pending:
        term = pending.pop()
        if not isinstance(term, Term) or term in seen:
            continue
        seen[term] = None
        if isinstance(term, Deferred) or (isinstance(term, Operation) and term.operator in ("%", "&")):
            states = instance.thread.analyses.ranges.of(term)
            if states.high - states.low <= (_MOST_TURNS - 1) * states.step:
                continue
        if isinstance(term, Deferred):
            pending += [*term.inputs(), *_carried_around(instance, term)]
        elif not isinstance(term, Symbol):
            pending += term.inputs()
    return [term for term in seen if isinstance(term, Iteration) and term.is_open]


def _carried_around(instance: Instance, value: Deferred) -> list[ScalarValue]:
    """What the loops around its own put into a carried value, as `size` in `for (step = size / 2; ...)`."""
    phi = value.lane_value
    if not isinstance(phi, LoopPhi):
        return []
    outer = {*loops_around(phi.owner.parent)} & {*loops_around(instance.path.loop)}
    sources = instance.thread.analyses.sources_of([phi])
    return [instance.value(each) for each in sources if isinstance(each, (Counter, LoopPhi)) and each.owner in outer]


def _limited_by_loops(instance: Instance, value: ScalarValue) -> list[Term]:
    """The terms of a value that a loop's test limits, as `for (k = wave; k < Count; ...)` limits `wave` in `k`."""
    thread, forms = instance.thread, instance.thread.analyses.forms
    own, found = forms.of(value).atoms, []
    for loop in loops_around(instance.path.loop):
        variable = instance.iteration(loop)
        if not isinstance(variable, Iteration) or not variable.is_open:
            continue
        for test in thread.linear_tests(thread.frame(loop), variable):
            gap = forms.difference(test.moving, test.bound).atoms if test.slope > 0 else {}
            limited = [atom for atom in gap if not atom.flags & (HAS_SYMBOL | HAS_GROUP_ID)]
            if len(limited) < len(gap) and all(gap[atom] > 0 and own.get(atom, 0) > 0 for atom in limited):
                found += limited
    return found


def _limited_by_guards(instance: Instance, value: ScalarValue) -> list[Term]:
    """The ids that a guard keeps below an unknown, which then sizes the dispatch or the group's tile.

    The thread counts only if it stands alone there. `first + thread < Count` is about a larger whole.
    """
    analyses, found = instance.thread.analyses, list[Term]()
    forms = analyses.forms
    groups = [atom for atom in forms.of(value).atoms if isinstance(atom, Id) and atom.flags & HAS_GROUP_ID]
    thread = forms.of(instance.value(analyses.group.index)).atoms
    for part in conjuncts(instance.reaches):
        test = comparison_in(part)
        if test is not None and test.operator == "<":
            lesser, greater = test.operands if test is part else test.operands[::-1]
            if any(_is_size(instance, atom) for atom in forms.of(greater).atoms):
                guarded = forms.of(lesser).atoms
                found += thread if guarded == thread else [each for each in groups if guarded.get(each, 0) > 0]
    return found


def _is_size(instance: Instance, term: Term) -> bool:
    """Whether the host has a say in a value. It has none in the stride of a tree that halves from a constant."""
    if not isinstance(term, Deferred):
        return bool(term.flags & HAS_SYMBOL)
    iterations = [each for each in instance.thread.formulas.parts([term]) if isinstance(each, Iteration)]
    return instance.thread.is_carried_from_the_host(term) or any(each.is_open and each.goes_on for each in iterations)
