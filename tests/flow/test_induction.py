"""A loop's variable is known in terms of its counter at once, or the simplifier finds the same later."""

import pytest

from hlsl_linalg.flow.folding import fold_offsets
from hlsl_linalg.flow.interpreter import statements
from hlsl_linalg.flow.queries import quantity
from tests.flow.kernels import run
from tests.flow.programs import HELPER, THREADS, random_program

STORE = "acc.Store(Out, k * 128, 64, Row);"


@pytest.mark.parametrize(
    ("loop", "is_found", "low", "high"),
    [
        ("for (uint k = 0; k < 4; ++k) { @ }", True, 0, 3),
        ("for (int k = 9; k > 2; k -= 3) { @ }", True, 3, 9),
        ("for (uint k = 4; k != 0; k--) { if (Flag) @ }", True, 1, 4),
        ("for (uint k = 0; k < 8; ++k) { @ k += 3; }", False, 0, 4),
        ("for (uint k = 0; k < 8; ++k) { @ Skip(k); }", False, 0, 4),
        ("for (uint k = 0; k++ < 4; ++k) { @ }", False, 1, 3),
        ("for (uint k = 2; k < 8; ++k) { @ if (true) break; }", False, 2, 2),
    ],
)
def test_which_loops_count(loop, is_found, low, high):
    [entry] = run(loop.replace("@", STORE), "void Skip(inout uint k) { k += 3; }").entries
    store = entry.calls[-1]
    assert (store.path.loop.induction is not None) == is_found
    offset = quantity(entry, store, "offset")
    assert (offset.low, offset.high) == (low * 128, high * 128)


def test_the_variable_keeps_its_name_after_the_loop():
    [entry] = run(f"uint k = 0; for (; k < Count; ++k) Log[k] = 0; {STORE}").entries
    assert quantity(entry, entry.calls[-1], "offset").text == "k * 128"


def outcome(seed):
    analysis = run(random_program(seed).hlsl, HELPER, f"{THREADS}, 1, 1")
    [entry] = analysis.entries
    fold_offsets(entry)
    offsets = [(quantity(entry, each, "offset"), each.constants) for each in entry.calls if "offset" in each.arguments]
    return offsets, [each.message for each in analysis.diagnostics]


def test_the_simplifier_agrees(monkeypatch):
    at_once = [outcome(seed) for seed in range(40)]
    monkeypatch.setattr(statements, "induction_of", lambda *_: None)
    assert [outcome(seed) for seed in range(40)] == at_once
