"""The prover's verdicts on random programs, against running them."""

from collections import Counter
from random import Random

from hlsl_linalg.flow.graph.terms import Symbol
from hlsl_linalg.prove.prover import BUDGET, prover_of
from hlsl_linalg.spec.types import UINT
from tests.flow.programs import NUMBERS, THREADS, WAVE_SIZE, random_program
from tests.flow.test_random_programs import analyse, replay

MODERATE = [number for number in NUMBERS if number <= 1024]
"""No sum of these wraps around, which the prover takes for granted of unknowns."""


def offsets_of(program, number, groups, threads, inputs):
    runs = [program.run(group, thread, each) for group in groups for thread in threads for each in inputs]
    return {offset for calls in runs for at, _, offset in calls if at == number}


def ask(program, entry, number, facts, relation, offsets):
    """The verdict on an offset that is in the relation to all of some others. A witness must really happen."""
    prover, builder = prover_of(entry.analyses), entry.analyses.builder
    instance = prover.instance(facts.path, WAVE_SIZE)
    offset = instance.value(facts.arguments["offset"])
    tests = [builder.binary(relation, offset, each, UINT) for each in offsets]
    verdict = prover.find(prover.formulas.all([instance.reaches, *tests]))
    if verdict.witness is not None:
        inputs = {each.label: value for each, value in verdict.witness.inputs.items() if isinstance(each, Symbol)}
        real = replay(program, number, verdict.witness.replay(instance, []), {"Base": 0, "Count": 0} | inputs)
        assert real == verdict.witness.value(offset)
        assert (real in offsets) == (relation == "==")
    return verdict


def check_with_unknowns(seed, tally):
    program, random = random_program(seed), Random(seed)
    entry, calls = analyse(program)
    inputs = [{name: random.choice(MODERATE) for name in ("Base", "Count")} for _ in range(2)]
    for number, facts in calls.items():
        seen = sorted(
            offsets_of(program, number, (0, random.randrange(65535)), random.sample(range(THREADS), 2), inputs)
        )
        if seen:
            verdict = ask(program, entry, number, facts, "==", [random.choice(seen)])
            assert not verdict.is_proved
            tally[verdict.reason or "refuted"] += 1


def check_without_unknowns(seed, tally):
    program = random_program(seed, sources=("tid", "wave"))
    entry, calls = analyse(program)
    for number, facts in calls.items():
        seen = sorted(offsets_of(program, number, [0], range(THREADS), [{"Base": 0, "Count": 0}]))
        if len(seen) <= THREADS:
            whole = ask(program, entry, number, facts, "!=", seen)
            partial = ask(program, entry, number, facts, "!=", seen[:-1])
            assert whole.witness is None
            assert not seen or not partial.is_proved
            tally[whole.reason or partial.reason or "decided"] += 1


def test_what_happens_is_never_proved_impossible():
    tally = Counter()
    for seed in range(60):
        check_with_unknowns(seed, tally)
    assert tally["refuted"] >= 0.95 * tally.total() > 50


def test_without_unknowns_only_the_budget_leaves_a_question_open():
    tally = Counter()
    for seed in range(60):
        check_without_unknowns(seed, tally)
    assert tally.keys() <= {"decided", BUDGET}
    assert tally["decided"] >= 0.98 * tally.total() > 50
