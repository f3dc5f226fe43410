"""Faults that no sampling of values would find, traps that only a proof avoids, and what happens at the limits."""

import subprocess
import sys
from pathlib import Path

import pytest

from hlsl_linalg.prove.solving import search, smt
from tests.flow.kernels import check, run

MISALIGNED = "// expect: offset-alignment"
UNASSIGNED = "// expect: uninitialized-matrix"
USE = "m.Store(Out, 0, 64, Row);"


def load(offset, stride=64):
    return f"acc = Acc::Load(In, {offset}, {stride}, Row);"


@pytest.mark.parametrize(
    ("guard", "words"),
    [
        ("Count * 3 + 1 == 301", "`Count` is 100"),
        ("Count * Count == 5041", "`Count` is 71"),
        ("Count * 3 == 1", "`Count` is 2863311531"),
        ("Count * 2654435761u == 7", "`Count` is"),
        ("Count + 16 < 16", "`Count` is 4294967280"),
        ("Count + Base < Count", "`Count` is"),
        ("Count > 0xFFFFFFF0", "`Count` is 4294967281"),
        ("(Count ^ 0x5A5A) == 0x1234 && Mode % 1000 == 777", "`Mode` is 777"),
        ("Count + Mode == 77 && Count - Mode == 13", "`Count` is 45"),
        ("Count * Mode == 391 && Count > 1 && Mode > Count", "`Mode` is 23"),
        ("Count / 48 == 1000 && Count % 48 == 47", "`Count` is 48047"),
        ("(int)Count < -5", "`Count` is"),
        ("countbits(Count) == 3", "`Count` is 7"),
        ("(uint64_t)Count * Mode > 0x100000000ull", "`Count` is"),
        ("Scale > 0.25 && Scale < 0.26", "`Scale` is 0.25"),
        ("Scale * Scale > 4 && Count == 3", "`Count` is 3"),
        ("Table[Mode] != Table[0]", "`Table[0]` is"),
        ("gid.x * 7 % 60013 == 59999", "SV_GroupID.x = 60011"),
        ("gid.x == 3 * gid.y + 40000 && gid.y > 77", "SV_GroupID.x = 40234"),
    ],
)
def test_a_branch_can_be_taken_if_its_condition_can_hold(guard, words):
    check(f'uint at = 0; if ({guard}) at = 4;\n{load("at")} {MISALIGNED} "{words}"')


@pytest.mark.parametrize(
    "guard",
    [
        "Count * 2 == 7",
        "Count * Count % 4 == 3",
        "Count < Mode && Mode < Base && Base < Count",
        "Count + Mode == 77 && Count - Mode == 14",
        "Count % 6 == 1 && Count % 4 == 2",
        "Count > 0 && (Count + 15) / 16 == 0",
        "Count > 0 && Mode > 0 && Count * Mode == 0",
        "min(Count, Mode) > max(Count, Base)",
        "Mode == 0 && Table[Mode] != Table[0]",
        "countbits(Count) == 1 && Count % 4 == 3",
        "Scale > 1 && Scale < 0.5",
        "WaveActiveMin(Table[tid]) > WaveActiveMax(Table[tid])",
        "gid.x * (gid.x + 1) % 2 == 1",
    ],
)
def test_a_branch_that_cannot_be_taken_is_no_reason(guard):
    check(f"uint at = 0; if ({guard}) at = 4;\n{load('at')} if ({guard}) {load(4)} if ({guard}) {load(0, 16)}")


@pytest.mark.parametrize(
    ("loop", "offset", "words"),
    [
        ("for (uint k = 0; k < 200; ++k)", "k * 7 % 200 == 59 ? 4 : 0", "k = 37"),
        ("for (uint k = 0; k < 3000000; ++k)", "k % 1009 == 5 && k % 1013 == 7 ? 4 : 0", "k = 510559"),
        ("for (uint k = 0; k < Count; ++k)", "k % 1000 == 777 ? 4 : 0", "k = 777"),
        ("for (uint k = 0, x = 1; k < 900; ++k, x = x * 5 % 1009)", "x == 1008 ? 4 : 0", "k = 252"),
        ("for (uint k = 0, x = 0; k < Count; x += ++k)", "x == 300 ? 4 : 0", "k = 24"),
        ("for (uint k = 1000; k != 0; --k)", "k * k == 5041 ? 4 : 0", "k = 71"),
    ],
)
def test_one_iteration_of_many(loop, offset, words):
    check(f'{loop} {load(offset)} {MISALIGNED} "{words}"')


def test_one_value_of_an_unknown_must_serve_every_call():
    check(f'{load("Base")}\n{load("Base + 2")} {MISALIGNED} "`Base`, must both be multiples of 128 bytes"')
    check(f"{load('Base')} if (Flag)\n{load('Base + 64')} {MISALIGNED}")
    check(f"{load('Table[gid.x] * 2')}\n{load('Table[gid.x] + 32')} {MISALIGNED}")
    check(f"{load('Pitch * 3', 'Pitch + 66')} // expect: stride-alignment")
    check(
        f"for (uint k = 0; k < Count; ++k) {{ {load('Base + k * 1024')}\n{load('Base + k * 1024 + 4')} {MISALIGNED}\n}}"
    )


@pytest.mark.parametrize(
    "body",
    [
        load("Base + 2") + load("Base + 514"),
        load("Base * 2") + load("Base + 64"),
        load("Base") + load("Base + Pitch + 2"),
        load("Table[0]") + load("Table[1] + 2"),
        load("Log[0]") + "Sync();" + load("Log[0] + 2"),
        f"if (Flag) {load('Base')} else {load('Base + 2')}",
        f"if (Mode == 0) {load('Base')} if (Mode == 1) {load('Base + 2')}",
        f"if (Base % 128 == 0) {load('Base')} if ((Base + 2) % 128 == 0) {load('Base + 2')}",
        f"if (gid.x < 4) {load('Table[gid.x]')} else {load('Table[gid.x] + 2')}",
    ],
)
def test_calls_that_one_value_serves_or_that_no_path_joins(body):
    check(body)


def test_equations_fix_an_offset():
    check(f'if (Count + Mode == 77 && Count - Mode == 13) {load("Count * 2")} {MISALIGNED} "`Count` is 45"')
    check(f"if (Count + Mode == 96 && Count - Mode == 32) {load('Count * 2')}")


@pytest.mark.parametrize(
    "test", ["tid * (tid + 1) % 2 == 0", "(gid.x * 128 + tid) / 128 < Count", "tid < 200 + Count % 8", "lane < tid + 1"]
)
def test_a_test_that_is_proved_to_go_one_way_is_uniform(test):
    check(f"if ({test}) {load(0)}")


def test_only_the_middle_iterations_leave_the_array():
    store = "acc = Acc::Load(Tiles, k * (12 - k) * 32, 16, Row);"
    check(f'for (uint k = 0; k <= 12; ++k) {store} // expect: groupshared-bounds "k = 3"')
    check(f"for (uint k = 0; k <= 12; ++k) if (k < 3 || k > 9) {store}")


@pytest.mark.parametrize(("first", "mark"), [(0, ""), (4, "// expect: groupshared-bounds")])
def test_a_size_in_an_address_is_whatever_keeps_it_in_its_array(first, mark):
    halving = "for (uint s = Count / 2; s; s >>= 1) if (wave < s)"
    check(f"{halving} acc = Acc::Load(Tiles, ({first} + wave + s) * 256, 16, Row); {mark}")


@pytest.mark.parametrize(
    ("guard", "mark"),
    [
        ("if (gid.x < Count)", ""),
        ("if (gid.x * 16 >= Log[0]) return;", ""),
        ("uint n = 0; for (uint k = 0; k < Count; ++k) n += Table[k] & 1; if (gid.x < n)", ""),
        ("if (gid.y < Count)", "// expect: groupshared-bounds"),
        ("if (gid.x < Count && gid.x < 5)", ""),
        ("if (gid.x < 5)", "// expect: groupshared-bounds"),
    ],
)
def test_the_host_sizes_a_dispatch_that_it_guards(guard, mark):
    check(f"{guard} acc = Acc::Load(Tiles, gid.x * 256, 16, Row); {mark}")


def test_a_guard_does_not_excuse_a_dispatch_id():
    check("if (dtid.x < Count) Tile[dtid.x] = 1; // expect: index-bounds")


def test_a_question_that_is_too_hard_is_not_a_pass(monkeypatch):
    monkeypatch.setattr(search, "_STEPS_BEFORE_Z3", 0)
    monkeypatch.setattr(smt, "RESOURCE_LIMIT", 10)
    [found] = run(
        f"Acc m; if (Count * Mode != 1000036000099ull || Count < 2 || Mode < 2) m = acc; {USE}".replace(
            "Count * Mode", "(uint64_t)Count * Mode"
        )
    ).diagnostics
    assert found.rule == "not-checked"
    assert "too hard" in found.message


def test_a_value_after_too_many_iterations_is_not_a_pass():
    [found] = run(f"uint x = gid.x; for (uint k = 0; k < 1000000; ++k) x = x * x + k;{load('x * 4')}").diagnostics
    assert found.rule == "not-checked"


def test_a_witness_does_without_a_value_that_it_does_not_need():
    endless = "uint x = gid.x; for (uint k = 0; k < 1000000; ++k) x = x * x + k;"
    check(f"{endless} Acc m; if (Flag && x == 7) m = acc;\n{USE} {UNASSIGNED}")


def test_correct_kernels_need_neither_z3_nor_numpy():
    program = """
import sys, pathlib, hlsl_linalg
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.hlsl")):
    hlsl_linalg.check_file(path, api="2026-08")
print(sorted({"hlsl_linalg.prove.prover", "hlsl_linalg.prove.words", "z3", "numpy"} & sys.modules.keys()))
"""
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", program, str(root / "examples" / "kernels")]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, cwd=root).stdout
    assert output.strip() == "['hlsl_linalg.prove.prover']"


@pytest.mark.parametrize(
    ("fact", "body", "mark"),
    [
        ("assume Count > 0", f"Acc m; for (uint k = 0; k < (Count + 15) / 16; ++k) m = acc; {USE}", UNASSIGNED),
        ("assume Count == 2 * Mode", f"uint at = Count % 2 ? 4 : 0; {load('at')}", MISALIGNED),
        ("groups 4", "acc = Acc::Load(Tiles, gid.x * 256, 16, Row);", "// expect: groupshared-bounds"),
    ],
)
def test_a_contract_rules_a_fault_out(fact, body, mark):
    check(body, f"// hlsl-linalg: {fact}")
    check(f"{body} {mark}")


def test_a_contract_leaves_an_unknown_no_right_value():
    check(load("Base + 2"))
    check(f'{load("Base + 2")} {MISALIGNED} "2 bytes past a multiple of 4"', "// hlsl-linalg: assume Base % 4 == 0")
