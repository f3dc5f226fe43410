"""`check` and `run` share only the typed program, so each is the other's oracle. `RANDOM_KERNELS` raises the count."""

import os
import re
from random import Random

import numpy as np
import pytest

import hlsl_linalg
from tests.rules.memory.random_kernels import Maker
from tests.shaders import analyse

SEEDS = range(int(os.environ.get("RANDOM_KERNELS", "60")))
CONFLICTS = {"missing-barrier", "data-race"}
# After one of these, the two may differ in what they put down to it.
CAUSES = [{"index-bounds"}, {"divergent-barrier"}, CONFLICTS, {"uninitialized-groupshared"}]


def run(text, **constants):
    buffers = {name: np.zeros(4096, np.uint32) for name in ("Data", "Sums", "Tiles")}
    bindings = {"Count": 0, "Mode": 0, **buffers, **constants}
    return {
        each.rule for each in hlsl_linalg.run("random.hlsl", text=text, groups=(2, 1, 1), bindings=bindings).findings
    }


def first_cause(rules):
    return next((kind for kind in CAUSES if kind & rules), None)


@pytest.mark.parametrize("seed", SEEDS)
def test_without_unknowns_they_agree(seed):
    text = Maker(Random(seed), has_unknowns=False).kernel()
    found, seen = {each.rule for each in analyse(text, prelude="").diagnostics}, run(text)
    assert "not-checked" not in found, text
    assert first_cause(found) == first_cause(seen), text
    if first_cause(found) == CONFLICTS:
        assert ("data-race" in found) == ("data-race" in seen), text


@pytest.mark.parametrize("seed", SEEDS)
def test_with_unknowns_each_witness_replays(seed):
    text = Maker(Random(seed), has_unknowns=True).kernel()
    found = analyse(text, prelude="").diagnostics
    cause = first_cause({each.rule for each in found})
    assert "not-checked" not in {each.rule for each in found}, text
    if cause in (CONFLICTS, CAUSES[-1]):
        for each in [each for each in found if each.rule in cause]:
            words = " ".join(note.message for note in each.notes)
            constants = {name: int(value) for name, value in re.findall(r"`(\w+)` is (\d+)", words)}
            assert run(text, **constants) & cause, f"{each.message}\n{text}"
