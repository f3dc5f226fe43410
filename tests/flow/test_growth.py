"""Large and deep shaders take work in proportion to their size, or say that they were not checked."""

import pytest

from hlsl_linalg.flow.interpreter import inlining, state, statements
from hlsl_linalg.prove import budget
from tests.flow.kernels import check, run


def put(offset):
    return f"acc.Store(Out, {offset}, 64, Row);"


def chain(depth, body):
    functions = [f"void f{n + 1}(Acc acc, uint at) {{ {body.replace('@', f'f{n}')} }}" for n in range(depth)]
    return "\n".join([f"void f0(Acc acc, uint at) {{ {put('at')} }}", *functions])


def test_a_long_expression():
    check(put(" + ".join(f"Table[{n}] * 128" for n in range(5000)) + " + 4") + " // expect: offset-alignment")


def test_a_long_chain_of_branches():
    branches = " else ".join(f"if (Mode == {n}) at = {n * 128 + (n == 900)};" for n in range(1000))
    check(f'uint at = 0; {branches}\n{put("at")} // expect: offset-alignment "when `Mode` is 900"')


def test_deeply_nested_loops():
    loops = "".join(
        f"for (uint k{n} = 0; k{n} < 1000; ++k{n}) {{ at += 128; if (Table[k{n}]) at *= 2;" for n in range(40)
    )
    check(f"uint at = 0; {loops} {put('at')} {'}' * 40} {put('at')}")


def test_calls_that_double_are_not_all_written_out(monkeypatch):
    monkeypatch.setattr(inlining, "_STATEMENTS_BEFORE_REUSE", 100)
    assert run("f40(acc, 0);", chain(40, "@(acc, at); @(acc, at + 128);")).diagnostics == []
    helpers = "uint g0(uint x) { return x * x; }" + "".join(
        f"uint g{n + 1}(uint x) {{ return g{n}(g{n}(x)); }}" for n in range(40)
    )
    check(put("g40(gid.x) * 128"), helpers)


@pytest.mark.parametrize(
    ("module", "limit", "rule"),
    [(statements, "MOST_STATEMENTS", "not-checked"), (inlining, "MOST_CALL_DEPTH", "limit-exceeded")],
)
def test_a_spent_budget_is_reported(monkeypatch, module, limit, rule):
    monkeypatch.setattr(module, limit, 5)
    assert [each.rule for each in run("f8(acc, 0);", chain(8, "@(acc, at); @(acc, at);")).diagnostics] == [rule]


def test_proofs_that_run_out_are_reported(monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS_FOR_AN_ENTRY", 1)
    assert [each.rule for each in run(put("gid.x * 4")).diagnostics] == ["not-checked"]


def assignments(count, line):
    declared = "".join(f"uint v{n} = Base;" for n in range(count))
    return declared + "".join(line.replace("@", str(n)) for n in range(count)) + ";"


def test_a_branch_costs_only_the_variables_that_it_assigns(monkeypatch):
    monkeypatch.setattr(state, "MOST_CARRIED_VALUES", 200)
    monkeypatch.setattr(state, "MOST_SELECTED_VALUES", 0)
    assert run(assignments(100, "if (Mode == @) v@ = 128;")).diagnostics == []


@pytest.mark.parametrize("limit", ["MOST_CARRIED_VALUES", "MOST_SELECTED_VALUES"])
def test_variables_times_branches_are_limited(monkeypatch, limit):
    monkeypatch.setattr(state, limit, 1000)
    (refusal,) = run(assignments(100, "if (Mode == @) v@ = 128; else ")).diagnostics
    assert refusal.rule == "not-checked" and "more than 1,000" in refusal.message
