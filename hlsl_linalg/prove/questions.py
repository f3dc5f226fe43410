"""The questions that several rules ask. The prover is loaded only for those that the ranges leave open."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.terms import (
    THREAD,
    WAVE,
    PathCondition,
    ScalarValue,
    Term,
    loops_around,
)
from hlsl_linalg.spec.types import UINT

if TYPE_CHECKING:
    from hlsl_linalg.prove.prover import Instance, Prover
    from hlsl_linalg.prove.runs import Run


def prover_of(analyses: Analyses) -> Prover:
    from hlsl_linalg.prove import prover

    return prover.prover_of(analyses)


def may_reach(analyses: Analyses, path: PathCondition) -> bool:
    """False only if it is proved that no thread takes the path."""
    return path.parent is None or prover_of(analyses).may_reach(path)


def counterexample(
    analyses: Analyses,
    path: PathCondition,
    values: list[ScalarValue],
    fault: Callable[..., ScalarValue],
    *,
    reads_anew: bool = False,
    is_bound: bool = False,
) -> Run | None:
    """A run with a fault whatever the unknowns are. `fault` is given the closed values, and gives a closed truth.

    If it `is_bound`, no size that is up to the host is the reason: neither a loop's length nor one in the values.
    """
    from hlsl_linalg.prove.sizes import small_sizes

    prover = prover_of(analyses)

    def question(instance: Instance) -> tuple[ScalarValue, ScalarValue]:
        reach = analyses.builder.both(small_sizes(instance, values) if is_bound else 1, instance.reaches)
        return reach, fault(*map(instance.value, values))

    for instance in prover.instances(path, reads_anew=reads_anew):
        witness = prover.refute(*question(instance)).witness
        if witness is not None:
            run = witness.replay(instance, values)
            if not is_bound or not _has_right_size(run, instance, values, question):
                return run
    return None


def _has_right_size(
    run: Run,
    instance: Instance,
    values: list[ScalarValue],
    question: Callable[[Instance], tuple[ScalarValue, ScalarValue]],
) -> bool:
    """Whether the unknowns in some values can let some threads in and none go wrong, as in `if (t < n) s[t + n]`."""
    from hlsl_linalg.prove.witnesses import unknowns_in

    prover, builder = prover_of(run.analyses), run.analyses.builder
    unknowns = [each for value in values for each in unknowns_in(run.value(value))]
    reach, fault = question(instance)
    right = prover.find(builder.both(reach, builder.negate(fault))).witness if unknowns else None
    if right is None:
        return False
    sized = prover.instance(instance.path, instance.size, {each: right.value(each) for each in unknowns})
    return prover.refute(*question(sized)).witness is None


def exceeds(analyses: Analyses, path: PathCondition, value: ScalarValue, limit: int) -> Run | None:
    """A run in which a value is negative or greater than the limit. No loop of unknown length is the reason."""
    value, builder = analyses.simplify(value), analyses.builder
    for ranges in (analyses.ranges, analyses.ranges_on(path)):
        if ranges is None or 0 <= ranges.of(value).low <= ranges.of(value).high <= limit:
            return None
    type = value.type if isinstance(value, Term) else UINT

    def is_outside(closed: ScalarValue) -> ScalarValue:
        above = builder.binary(">", closed, min(limit, type.greatest), type)
        return builder.either(above, builder.binary("<", closed, 0, type) if type.is_signed or closed is value else 0)

    return counterexample(analyses, path, [value], is_outside, is_bound=True)


def divergent_step(analyses: Analyses, path: PathCondition, tolerated: int) -> tuple[int, PathCondition | None]:
    """Like `Analyses.varying_test`, but without the tests that are proved to go one way for all who matter."""
    level, step = analyses.varying_test(path, tolerated)
    if step is None or (level < THREAD and tolerated == WAVE):
        return level, step
    is_even = _never(analyses, path, tolerated, lambda _, other: analyses.builder.negate(other.reaches))
    return (tolerated, None) if is_even else (level, step)


def may_differ(analyses: Analyses, path: PathCondition, value: Term, tolerated: int) -> bool:
    """False only if it is proved that the threads of a wave or group agree on an integer."""
    builder = analyses.builder

    def differs(one: Instance, other: Instance) -> ScalarValue:
        return builder.both(other.reaches, builder.binary("!=", one.value(value), other.value(value), value.type))

    return not _never(analyses, path, tolerated, differs)


def _never(
    analyses: Analyses, path: PathCondition, level: int, fault: Callable[[Instance, Instance], ScalarValue]
) -> bool:
    """Whether no thread on a path has a fault with another of its wave or group, in the same iterations."""
    from hlsl_linalg.prove.prover import SAME_GROUP, SAME_WAVE

    if not analyses.group.threads:
        return False
    prover, builder = prover_of(analyses), analyses.builder
    for one in prover.instances(path):
        given = one.shared(SAME_WAVE if level == WAVE else SAME_GROUP)
        given.update({loop: one.iteration(loop) for loop in loops_around(path.loop)})
        other = prover.instance(path, one.size, given, copy=1)
        if not prover.is_impossible(builder.both(builder.both(one.reaches, other.exists), fault(one, other))):
            return False
    return True
