"""Sets of integers given by their ends and a congruence, and arithmetic on them."""

from __future__ import annotations

from functools import cache, lru_cache
from math import gcd
from typing import Final

from hlsl_linalg.spec.types import Scalar


class Range:
    """The integers from `low` to `high` that differ from `low` by a multiple of `step`, which is 0 if they are one."""

    __slots__ = ("high", "low", "step")

    def __init__(self, low: int, high: int, step: int) -> None:
        self.low = low
        self.high = high
        self.step = step if low != high else 0

    def __contains__(self, value: int) -> bool:
        return self.low <= value <= self.high and (not self.step or (value - self.low) % self.step == 0)

    def covers(self, other: Range) -> bool:
        return other.low in self and other.high <= self.high and (not self.step or other.step % self.step == 0)

    @property
    def multiple(self) -> int:
        """The greatest divisor of all its members; 0 if 0 is the only one."""
        return gcd(self.low, self.step)


FALSE: Final = Range(0, 0, 0)
TRUE: Final = Range(1, 1, 0)
EITHER: Final = Range(0, 1, 1)


@lru_cache(maxsize=1024)
def exactly(value: int) -> Range:
    return Range(value, value, 0)


@cache
def anything(type: Scalar) -> Range:
    return Range(type.least, type.greatest, 1)


def between(low: int, high: int, step: int, member: int) -> Range | None:
    """The integers from `low` to `high` that are congruent to `member`."""
    if not step:
        return exactly(member) if low <= member <= high else None
    if step != 1:
        low, high = low + (member - low) % step, high - (high - member) % step
    return Range(low, high, step) if low <= high else None


def _congruent(low: int, high: int, step: int, member: int) -> Range:
    # Only undefined arithmetic leaves nothing, and then any answer is right.
    return between(low, high, step, member) or exactly(low)


def fits(value: Range, type: Scalar) -> bool:
    return type.least <= value.low and value.high <= type.greatest


def wrap(value: Range, type: Scalar) -> Range:
    if type.least <= value.low and value.high <= type.greatest:
        return value
    shift = type.wrap(value.low) - value.low
    if value.high + shift <= type.greatest:
        return Range(value.low + shift, value.high + shift, value.step)
    return _congruent(type.least, type.greatest, gcd(value.step, 1 << type.bits), value.low)


def join(left: Range, right: Range) -> Range:
    return Range(min(left.low, right.low), max(left.high, right.high), gcd(left.step, right.step, left.low - right.low))


def meet(left: Range, right: Range) -> Range | None:
    """At least what both hold; None if that is nothing."""
    finer, other = (left, right) if not left.step or (right.step and left.step >= right.step) else (right, left)
    if other.step > 1 and (left.low - right.low) % gcd(left.step, right.step):
        return None
    low = other.low if other.low > finer.low else finer.low
    high = other.high if other.high < finer.high else finer.high
    return finer if low == finer.low and high == finer.high else between(low, high, finer.step, finer.low)


def widen(old: Range, new: Range, type: Scalar) -> Range:
    joined = join(old, new)
    low = joined.low if joined.low == old.low else type.least
    return _congruent(low, joined.high if joined.high == old.high else type.greatest, joined.step, joined.low)


def total(left: Range, right: Range) -> Range:
    return Range(left.low + right.low, left.high + right.high, gcd(left.step, right.step))


def product(left: Range, right: Range) -> Range:
    step = gcd(left.step * right.step, left.step * right.low, right.step * left.low)
    if left.low >= 0 and right.low >= 0:
        return Range(left.low * right.low, left.high * right.high, step)
    corners = (left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high)
    return _congruent(min(corners), max(corners), step, corners[0])


def _floor_quotient(value: Range, divisor: int) -> Range:
    step = value.step // divisor if value.step % divisor == 0 else 1
    return Range(value.low // divisor, value.high // divisor, step)


def _floor_remainder(value: Range, divisor: int) -> Range:
    if value.low // divisor == value.high // divisor:
        return Range(value.low % divisor, value.high % divisor, value.step)
    return _congruent(0, divisor - 1, gcd(value.step, divisor), value.low)


def quotient(left: Range, right: Range, type: Scalar) -> Range:
    if right.low < 0 or right.high == 0:
        return anything(type)
    if left.low < 0:
        return Range(-(-left.low // max(right.low, 1)), max(left.high, 0) // max(right.low, 1), 1)
    if not right.step:
        return _floor_quotient(left, right.low)
    return Range(left.low // right.high, left.high // max(right.low, 1), 1)


def remainder(left: Range, right: Range, type: Scalar) -> Range:
    if right.low < 0 or right.high == 0:
        return anything(type)
    if left.low >= 0 and not right.step:
        return _floor_remainder(left, right.low)
    low, high = max(min(left.low, 0), 1 - right.high), min(max(left.high, 0), right.high - 1)
    return _congruent(low, high, gcd(left.step, right.multiple), left.low)


def shift_right(left: Range, right: Range, type: Scalar) -> Range:
    if not right.step:
        return _floor_quotient(left, 1 << (right.low % type.bits))
    return Range(min(left.low, 0), max(left.high, 0), 1)


def shift_left(left: Range, right: Range, type: Scalar) -> Range:
    low, high = (right.low, right.high) if right.low >= 0 and right.high < type.bits else (0, type.bits - 1)
    return wrap(product(left, Range(1 << low, 1 << high, 1 << low)), type)


def _lowest_bit(value: int, type: Scalar) -> int:
    return value & -value or 1 << type.bits


def bitwise(operator: str, left: Range, right: Range, type: Scalar) -> Range:
    # The bits below `known` are the same in all the members of both.
    known = min(_lowest_bit(left.step, type), _lowest_bit(right.step, type))
    if operator != "&":
        member = left.low | right.low if operator == "|" else left.low ^ right.low
        if operator == "|" and not right.step:
            known = max(known, _lowest_bit(right.low + 1, type))
        if left.low < 0 or right.low < 0:
            return _congruent(type.least, type.greatest, known, member)
        high = min((1 << max(left.high, right.high).bit_length()) - 1, left.high + right.high)
        return _congruent(max(left.low, right.low) if operator == "|" else 0, high, known, member)
    if not right.step:
        mask, unit = right.low, _lowest_bit(right.low, type)
        if mask > 0 and mask & (mask + 1) == 0:
            return _floor_remainder(left, mask + 1)
        if mask and type.wrap(-unit) == mask:
            return product(_floor_quotient(left, unit), exactly(unit))
    zeros = max(_lowest_bit(left.multiple, type), _lowest_bit(right.multiple, type))
    ceilings = [each.high for each in (left, right) if each.low >= 0]
    low, high = (0, min(ceilings)) if ceilings else (type.least, type.greatest)
    return _congruent(low, high, max(known, zeros), left.low & right.low)


def extreme(operator: str, left: Range, right: Range) -> Range:
    """`min` or `max`."""
    if left.high <= right.low or right.high <= left.low:
        return left if (left.high <= right.low) == (operator == "min") else right
    both = join(left, right)
    if operator == "min":
        return Range(both.low, min(left.high, right.high), both.step)
    return Range(max(left.low, right.low), both.high, both.step)


def compare(operator: str, left: Range, right: Range) -> Range:
    if operator == "<":
        return TRUE if left.high < right.low else FALSE if left.low >= right.high else EITHER
    return FALSE if meet(left, right) is None else EITHER if left.step or right.step else TRUE
