"""Finds the loops that give a matrix its value by setting every element."""

from functools import reduce

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import ScalarValue, Term
from hlsl_linalg.prove.prover import Given, Instance, Prover, prover_of
from hlsl_linalg.spec.types import SCOPE_WAVE, UINT


def fill_condition(entry: EntryFacts, sets: list[CallFacts]) -> ScalarValue:
    """Where the `Set`s on one matrix assign it; 0 if they are sure to leave an element out.

    Within loops, they are taken to be reached.
    """
    analyses, first = entry.analyses, sets[0]
    prover, size = prover_of(analyses), analyses.group.wave_sizes[-1]
    lengths: Given = {
        each.result: _length(each, size, analyses.group.threads)
        for each in entry.calls
        if each.call.match.name == "Length" and isinstance(each.result, Term)
    }
    length = _length(first, size, analyses.group.threads)
    instances = {each: prover.instance(each.path, size, lengths) for each in sets}
    if not _cover(prover, instances, length) or _may_skip(prover, instances, first, length):
        return 0
    ways = [prover.formulas.all([step.condition for step in each.path.steps() if step.loop is None]) for each in sets]
    return reduce(analyses.builder.either, ways)


def _length(facts: CallFacts, size: int, threads: int) -> int:
    """Each thread's share of the elements, if they are dealt out evenly."""
    matrix = facts.call.match.owner
    assert matrix is not None
    return -(-matrix.rows * matrix.columns // (size if matrix.scope == SCOPE_WAVE else threads or size))


def _cover(prover: Prover, instances: dict[CallFacts, Instance], length: int) -> bool:
    missing = set(range(length))
    for facts, instance in instances.items():
        indices = prover.values(instance.reaches, instance.value(facts.arguments["index"]))
        if indices is None:
            return True
        missing -= indices
    return not missing


def _may_skip(prover: Prover, instances: dict[CallFacts, Instance], first: CallFacts, length: int) -> bool:
    """Whether an iteration may pass all the `Set`s by, where they lie in one loop."""
    loop, builder, instance = first.path.loop, prover.analyses.builder, instances[first]
    if loop is None or any(each.path.loop is not loop for each in instances):
        return False
    steps = [step for step in first.path.steps() if step.loop is loop]
    body = Instance(instance.thread, steps[min(loop.node.tests_first, len(steps) - 1)])
    is_element = builder.binary("<", instance.value(first.arguments["index"]), length, UINT)
    skips = [builder.negate(each.reaches) for each in instances.values()]
    return prover.find(prover.formulas.all([body.reaches, is_element, *skips])).witness is not None
