"""Choosing constants that meet the assumptions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.contracts.nodes import ContractError
from hlsl_linalg.contracts.testing.shrinking import shrink
from hlsl_linalg.contracts.testing.space import Space
from tests.contracts.kernels import kernel
from tests.shaders import analyse


def space(*lines):
    (contract,) = analyse(kernel("uint a, b, c; int s; float x;", "\n".join(lines), ""), prelude="").contracts
    return Space(contract, contract.unknowns)


SMALLEST = {
    "a % 16 == 0 and b >= a and b % 5 == 0": {"a": 16, "b": 20},
    "a >= 0 and b > 100000": {"a": 0, "b": 100001},
    "a % 65536 == 0": {"a": 65536},
    "c == a * b and a > 2 and b > 3": {"a": 3, "b": 4, "c": 12},
    "a * b == 391 and a > 1 and b > a": {"a": 17, "b": 23},
    "a + b == 5000 and a - b == 3000": {"a": 4000, "b": 1000},
    "a & a - 1 == 0 and a > 40": {"a": 64},
    "a == 2 ** b and b > 11": {"a": 4096, "b": 12},
    "s + 5 == 0 and s <= 0": {"s": -5},
    "s < 0": {"s": -1},
    "x == 1 / a and a == 8": {"a": 8, "x": 0.125},
}


@pytest.mark.parametrize("condition", SMALLEST)
def test_the_smallest_values(condition):
    assert space(f"assume {condition}").smallest == SMALLEST[condition]


@pytest.mark.parametrize("condition", list(SMALLEST)[:7])
@settings(max_examples=5, derandomize=True, deadline=None)
@given(aims=st.lists(st.integers(0, 300), min_size=3, max_size=3), spread=st.booleans())
def test_whatever_the_aim_the_assumptions_hold(condition, aims, spread):
    values = space(f"assume {condition}").nearest(dict(zip("abc", aims, strict=True)), spread=spread)
    assert values is None or eval(condition, {}, values)


def test_constants_that_are_tied_together_still_vary():
    tied = space("assume a * b == 4096")
    assert [tied.nearest({"a": aim, "b": 1})["a"] for aim in (8, 60, 130)] == [8, 64, 128]


def test_a_pitch_does_not_confine_its_row_and_leaves_a_gap():
    assert space("assume b >= a").nearest({"b": 3, "a": 70}, spread=True) == {"a": 70, "b": 73}


def test_only_the_conditions_that_conflict_are_named():
    with pytest.raises(ContractError, match=r"^no constants satisfy `a % 4 == 0` and `a < 4`$"):
        space("assume a % 4 == 0 and b > 2", "assume a < 4")


def test_a_costly_assumption_cannot_hold_up_the_search():
    with pytest.raises(ContractError, match="no constants were found"):
        space("assume sum(arange(10 ** 6) + a + b) < 0")


def test_shrinking_finds_the_first_edge_though_larger_sizes_pass():
    failures = []

    def fails(values):
        failures.extend([values] * (values["a"] > 16 and values["a"] % 16 != 0 and values["b"] >= 40))
        return values in failures

    shrink(space("assume a >= 1 and b % 8 == 0"), {"a": {16}}, {"a": 131, "b": 200}, fails, 80)
    assert failures[-1] == {"a": 17, "b": 40}
