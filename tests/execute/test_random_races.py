"""The shadow memory against a comparison of every pair of accesses in random straight-line kernels."""

import random
from itertools import combinations, product
from typing import NamedTuple

import pytest

from hlsl_linalg.execute import kernel as kernels
from tests.runs import kernel, launch, zeros

LANES, THREADS, WORDS = 4, 8, 64
BARRIERS = {
    "GroupMemoryBarrier()": ("S", False),
    "DeviceMemoryBarrier()": ("B", False),
    "GroupMemoryBarrierWithGroupSync()": ("S", True),
    "DeviceMemoryBarrierWithGroupSync()": ("B", True),
    "AllMemoryBarrierWithGroupSync()": ("SB", True),
    "WaveActiveSum(t)": ("", False),
}
GUARDS = {"true": range(THREADS), "t == 1": [1], "t < 4": range(4), "t >= 4": range(4, 8), "t % 4 == 2": [2, 6]}
INDICES = ("t", "t ^ 1", "t ^ 4", "t + 8", "3", "t / 4", "t * 4", "16 + t")
DECLARATIONS = f"""
RWByteAddressBuffer B; groupshared uint S[{WORDS}];
using W = TILE(U32, 2, 2, Accumulator, Wave); using G = TILE(U32, 2, 2, Accumulator, ThreadGroup);
"""


class Touch(NamedTuple):
    line: int
    kind: str
    scope: str
    memory: str
    group: int
    threads: frozenset
    word: int


def statement(rng, line, memory, apart, chosen):
    """The text, the words that it touches, and the waves whose lanes meet in it. No two writes have the same value."""
    kind, scope = rng.choice(["read", "read", "write", "atomic"]), rng.choice(["", "", "", "W", "G"])
    if not scope:
        guard, index = rng.choice(list(GUARDS)), rng.choice(INDICES)
        actors = [({thread}, [eval(index.replace("/", "//"), {"t": thread})]) for thread in GUARDS[guard]]
    elif scope == "W":
        guard, step, first = rng.choice(["true", "t < 4", "t >= 4"]), rng.choice([0, 4, 4]), rng.choice([0, 4, 8])
        index = f"{first} + t / 4 * {step}"
        waves = {thread // LANES for thread in GUARDS[guard]}
        actors = [
            (set(range(wave * 4, wave * 4 + 4)), range(first + wave * step, first + wave * step + 4)) for wave in waves
        ]
    else:
        guard, index = "true", rng.choice([0, 4, 8])
        actors = [(set(range(THREADS)), range(index, index + 4))]
    value = f"{line} * 100 + g.x * 10 + {'t / 4' if scope == 'W' else 0 if scope else 't'} + 1"
    at = f"{index}" if memory == "S" else f"(({index}) + g.x * {apart}) * 4"
    where = f"{memory}, {at}, {2 if memory == 'S' else 8}, ROWS"
    forms = {
        "read": (f"S[{at}]", f"B.Load({at})", f"{scope}::Load({where})"),
        "write": (f"S[{at}] = {value}", f"B.Store({at}, {value})", f"{scope}::Splat({value}).Store({where})"),
        "atomic": (
            f"InterlockedAdd(S[{at}], 0)",
            f"B.InterlockedAdd({at}, 0)",
            f"{scope}::Splat(0).InterlockedAccumulate({where})",
        ),
    }
    touches = [
        Touch(line, kind, scope, memory, group, frozenset(threads), word + group * apart * (memory == "B"))
        for group, (threads, words) in product(chosen, actors)
        for word in words
    ]
    meeting = {(group, thread // LANES) for group in chosen for thread in GUARDS[guard] if scope}
    return f"if ({guard}) {forms[kind][2 if scope else memory == 'B']};", touches, meeting


def conflicts(first, second, barriers, meetings):
    """The table of `memory-rules`, for a first access that stands no later than the second."""
    if first.word != second.word or (first.kind == second.kind != "write"):
        return False
    if first.group != second.group:
        return first.memory == "B"
    between = [
        each for (group, line), each in barriers.items() if group == first.group and first.line < line < second.line
    ]
    covering = [syncs for memories, syncs in between if first.memory in memories]
    waves = {(first.group, thread // LANES) for thread in first.threads | second.threads}
    if len(waves) > 1:
        return not any(covering) and not (first.scope == second.scope == "G" and first.kind != "read")
    if (first.scope and second.scope) or len(first.threads | second.threads) == 1:
        return False
    if first.kind != "read":
        return not covering
    has_met = any(waves & met for line, met in meetings.items() if first.line < line < second.line)
    return not (between or has_met or first.scope or second.scope)


@pytest.mark.parametrize("seed", range(250))
def test_the_first_conflict_is_found_and_nothing_before_it(seed, monkeypatch):
    rng = random.Random(seed)
    memory, apart, groups = rng.choice("SB"), rng.choice([32, 32, 32, 16]), rng.randint(1, 2)
    monkeypatch.setattr(kernels, "_BOX_THREADS", rng.choice([1, 1000]))
    lines, touches, barriers, meetings, wanted = [], [], {}, {}, None
    # Statements that would conflict are mostly drawn again, so that kernels get long before one does.
    while len(lines) < 10 and wanted is None:
        line = len(lines)
        chosen = rng.choice([range(groups), range(groups), [rng.randrange(groups)]])
        guard = f"if (g.x == {chosen[0]}) " * (len(chosen) < groups)
        if rng.random() < 0.25:
            text = rng.choice(list(BARRIERS))
            barriers |= {(group, line): BARRIERS[text] for group in chosen}
            lines.append(f"{guard}{text};")
            continue
        text, new, meeting = statement(rng, line, memory, apart, chosen)
        pairs = [*product(touches, new), *combinations(new, 2)]
        if any(conflicts(*pair, barriers, meetings) for pair in pairs):
            if rng.random() < 0.93:
                continue
            wanted = line
        lines.append(guard + text)
        touches += new
        meetings[line] = meeting
    text = kernel("\n".join(lines), DECLARATIONS, THREADS)
    findings = launch(text, {"B": zeros(2 * WORDS)}, groups, wave_size=LANES).findings
    races = [each for each in findings if each.rule in ("data-race", "missing-barrier")]
    last = len(text.splitlines()) - 1
    assert bool(races) == (wanted is not None), text
    assert all(last in {each.place.line for each in (race, *race.notes)} for race in races), text
