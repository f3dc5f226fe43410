"""The analysis against concrete runs: its ranges hold every real value, and every witness really happens."""

from random import Random

from hlsl_linalg.analysis import Checker, add_types
from hlsl_linalg.flow.folding import fold_offsets
from hlsl_linalg.flow.graph.terms import BY_IDIOM, WAVE
from hlsl_linalg.flow.interpreter.entry import interpret
from hlsl_linalg.flow.queries import range_at
from hlsl_linalg.rules.addresses.remainders import find_remainder
from hlsl_linalg.source.files import MemoryLoader
from hlsl_linalg.source.options import Options
from tests.flow.kernels import DECLARATIONS, shader
from tests.flow.programs import HELPER, NUMBERS, THREADS, WAVE_SIZE, random_program
from tests.shaders import PRELUDE


def analyse(program):
    """The entry's facts, and those of each call by its number."""
    options = Options(api="2026-08")
    loader = MemoryLoader({"main.hlsl": PRELUDE + DECLARATIONS + shader(program.hlsl, HELPER, f"{THREADS}, 1, 1")})
    analysis = Checker(loader).parse(loader.load("main.hlsl"), options)
    add_types(analysis)
    assert not analysis.program.diagnostics
    entry = interpret(analysis.program.entries[0], options)
    fold_offsets(entry)
    starts = sorted(call.start for call in analysis.program.linalg_calls if call.match.name == "Store")
    return entry, {starts.index(each.call.start): each for each in entry.calls if each.call.match.name == "Store"}


def random_inputs(random):
    return {name: random.choice((*NUMBERS, random.getrandbits(32))) for name in ("Base", "Count")}


def check_values(program, entry, calls, random):
    for _ in range(12):
        group, thread = random.choice((0, 1, 2, 3, 65534, random.randrange(65535))), random.randrange(THREADS)
        for number, _, offset in program.run(group, thread, random_inputs(random)):
            facts = calls[number]
            assert entry.analyses.ranges_on(facts.path) is not None
            assert offset in range_at(entry, facts, facts.arguments["offset"])
            assert offset in entry.analyses.ranges.of_raw(facts.arguments["offset"])
            assert facts.constants["offset"] in (None, offset)


def check_uniformity(program, entry, calls, random):
    analyses, inputs = entry.analyses, random_inputs(random)
    group, first = random.randrange(4), random.choice((0, WAVE_SIZE))
    runs = [program.run(group, first + lane, inputs) for lane in (0, 1, 2, 7, 16, 31)]
    for number, facts in calls.items():
        level, _ = analyses.varying_test(facts.path, WAVE)
        if max(level, analyses.level(facts.arguments["offset"], facts.path, WAVE)) <= BY_IDIOM:
            assert len({tuple(call for call in each if call[0] == number) for each in runs}) == 1


def replay(program, number, run, inputs):
    """The offset of the one execution of a call that a witness names."""
    calls = program.run(run.number(run.analyses.group.group_id(0)), run.thread, inputs)
    [offset] = [offset for *where, offset in calls if where == [number, tuple(run.iterations.values())]]
    return offset


def check_witnesses(program, entry, calls, random):
    count = 0
    for number, facts in calls.items():
        found = find_remainder(entry.analyses, facts, facts.arguments["offset"], 128)
        if found is None or found.run is None:
            continue
        count += 1
        # The values that the witness leaves open must not matter.
        inputs = random_inputs(random) | {each.label: value for each, value in found.run.witness.inputs.items()}
        offsets = [replay(program, number, run, inputs) for run in (found.earlier, found.run) if run]
        assert any(offset % 128 for offset in offsets)
        assert not isinstance(found.value, int) or found.value == offsets[-1]
    return count


def check_seed(seed):
    program, random = random_program(seed), Random(seed)
    entry, calls = analyse(program)
    check_values(program, entry, calls, random)
    check_uniformity(program, entry, calls, random)
    return check_witnesses(program, entry, calls, random)


def test_against_concrete_runs():
    witnesses = sum(check_seed(seed) for seed in range(120))
    assert witnesses >= 30
