"""Decides which elements of a result are wrong, allowing for rounding but for nothing else."""

from collections.abc import Iterable
from typing import Final

import numpy as np

from hlsl_linalg.contracts.arrays.elements import Array, float_info, is_integer, rounded, widened

NARROW_TOLERANCE: Final = 1e-2
"""For a kernel that uses floats of 16 bits or fewer."""
WIDE_TOLERANCE: Final = 1e-4


def default_tolerance(result: Array, has_narrow_floats: bool) -> float:
    return 0 if is_integer(result.dtype) else NARROW_TOLERANCE if has_narrow_floats else WIDE_TOLERANCE


def magnitude(array: Array) -> float:
    """The largest that is finite."""
    sizes = np.abs(widened(array).astype(np.float64))
    return float(sizes.max(initial=0, where=np.isfinite(sizes)))


def differs(actual: Array, expected: Array, slack: float | Array) -> Array:
    """Where `actual` is further than `slack` from `expected`, beyond the rounding to its own type."""
    wide = widened(actual)
    with np.errstate(all="ignore"):
        if is_integer(actual.dtype):
            return np.asarray((wide != expected) & ~(np.abs(wide.astype(np.float64) - expected) < slack * (1 + 1e-9)))
        type = float_info(actual.dtype)
        rounding = np.maximum(np.abs(wide) * float(type.eps), float(type.smallest_subnormal)) / 2
        is_near = np.isfinite(wide) & (np.abs(wide - expected) <= slack + rounding)
        if is_near.all():
            return np.asarray(~is_near)
        is_same = (wide == widened(rounded(expected, actual.dtype))) | (np.isnan(wide) & np.isnan(expected))
        return np.asarray(~(is_near | is_same))


def wrong_elements(
    actual: Array,
    expected: Array,
    tolerance: float,
    other_draws: Iterable[Array] = (),
    nudged: Iterable[Array] = (),
) -> Array:
    """`other_draws` gives the expected results for other data, and `nudged` those for nearly the same data.

    Both can only excuse a difference, so they are gone through only when there is one.
    """
    scale = magnitude(expected)
    wrong = differs(actual, expected, tolerance * scale)
    if wrong.any() and tolerance:
        scale = max([scale, *map(magnitude, other_draws)])
        wrong = differs(actual, expected, tolerance * scale)
    if not wrong.any():
        return wrong
    # Where a rounding error in the inputs would tip the result over a step, the kernel's own may have done so.
    shifts = np.zeros(expected.shape)
    with np.errstate(all="ignore"):
        for each in nudged:
            shifts = (
                np.fmax(shifts, np.abs(each.astype(np.float64) - expected)) if each.shape == shifts.shape else shifts
            )
    is_excused = not differs(actual, expected, tolerance * scale + np.nan_to_num(shifts, posinf=0) * 1.5).any()
    return np.zeros_like(wrong) if is_excused else wrong
