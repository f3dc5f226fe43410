"""What is read back from groupshared memory at a uniform address is uniform, even if the writer keeps its own copy."""

import pytest

from tests.flow.kernels import run

DRAW = "uint mine = 0; if (tid == 0) { InterlockedAdd(Log[0], 1, mine); Slots[0] = mine; } Sync();"


def rules(body):
    return {each.rule for each in run(body, "groupshared uint Slots[2]; void Unseen();", ignored=()).diagnostics}


@pytest.mark.parametrize(
    "body",
    [
        f"{DRAW} if (Slots[0]) Sync();",
        f"{DRAW} if (tid != 0) mine = Slots[0]; if (mine) Sync();",
        f"{DRAW} if (tid > 0) mine = Slots[0]; for (uint k = 0; k < mine; ++k) Sync();",
        f"if (Flag) {{ {DRAW} if (tid == 0 ? mine : Slots[0]) Sync(); }}",
        f"for (;;) {{ {DRAW} if (tid) mine = Slots[0]; Sync(); if (mine >= Count) break; }}",
        """for (uint k = 1; k < Count; k *= 2) {
             uint n = Table[k + tid]; if (tid == 0) Slots[k & 1] = n; Sync();
             if (tid) n = Slots[k & 1]; Sync(); if (n) break; }""",
    ],
)
def test_a_broadcast_is_uniform(body):
    assert rules(body) == set()


@pytest.mark.parametrize(
    "body",
    [
        f"{DRAW} if (tid > 1) mine = Slots[0];",
        f"{DRAW} if (tid) mine = Slots[0]; else mine += 1;",
        f"{DRAW} if (tid) mine = Slots[1];",
        f"{DRAW} if (tid) mine = Slots[tid & 1];",
        f"{DRAW} if (tid == 5) Slots[0] = 7; Sync(); if (tid) mine = Slots[0];",
        f"{DRAW} InterlockedAdd(Slots[0], 1); Sync(); if (tid) mine = Slots[0];",
        f"{DRAW} Unseen(); if (tid) mine = Slots[0];",
        f"{DRAW} for (uint k = 0; k < 2; ++k) {{ if (tid ? Slots[0] : mine) Sync(); InterlockedOr(Slots[0], 1); }}",
        "uint mine = Table[tid]; if (Flag) if (tid == 0) Slots[0] = mine; Sync(); if (tid) mine = Slots[0];",
    ],
)
def test_a_copy_that_may_differ_from_the_memory_is_not(body):
    assert "divergent-barrier" in rules(body if "for" in body else f"{body} if (mine) Sync();")


def test_two_writers_are_a_race():
    assert "data-race" in rules(
        "uint mine = Table[tid]; if (tid < 2) Slots[0] = mine; Sync(); if (tid >= 2) mine = Slots[0]; if (mine) Sync();"
    )
