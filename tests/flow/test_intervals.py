"""Ranges against the sets of integers that they stand for."""

from itertools import product

from hlsl_linalg.flow.domains import intervals
from hlsl_linalg.flow.domains.intervals import Range

RANGES = [Range(low, low + step * n, step) for low, step, n in product((-5, 0, 2, 3), (1, 2, 3, 4), (0, 1, 4))]


def members(values):
    return set() if values is None else set(range(values.low, values.high + 1, values.step or 1))


def test_a_meet_holds_what_both_do_and_is_exact_where_one_step_divides_the_other():
    for left, right in product(RANGES, RANGES):
        met, both = members(intervals.meet(left, right)), members(left) & members(right)
        is_exact = not left.step or not right.step or not left.step % right.step or not right.step % left.step
        assert met == both if is_exact else met >= both


def test_a_product_holds_all_products_and_ends_at_one():
    for left, right in product(RANGES, RANGES):
        result, products = intervals.product(left, right), {x * y for x in members(left) for y in members(right)}
        assert members(result) >= products and (result.low, result.high) == (min(products), max(products))
