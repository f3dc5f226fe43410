"""The functions that work by component. Where C and DXC's lowering differ, a GPU gets DXC's."""

import math
from typing import Final

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.intrinsics.plain import plain

_SPLITTER: Final = 2.0**27 + 1


def _clamp(x: Array, low: Array | int, high: Array | int) -> Array:
    """A NaN gives way to the other operand, as in `min` and `max`."""
    return np.asarray(np.fmin(np.fmax(x, low), high))


def _pow(x: Array, y: Array) -> Array:
    """It goes through `log2(x)`, so a negative `x` gives NaN. Only a constant power of 2 becomes a product."""
    return x * x if np.all(y == 2) else np.where(x < 0, np.nan, np.power(x, y))


def _lit(light: Array, half: Array, power: Array) -> Array:
    specular = np.where((light < 0) | (half < 0), 0, _pow(half, power))
    return np.stack(np.broadcast_arrays(1, np.where(light < 0, 0, light), specular, 1))


def _smoothstep(low: Array, high: Array, x: Array) -> Array:
    t = _clamp((x - low) / (high - low), 0, 1)
    return np.asarray(t * (t * (3 - 2 * t)))


def _frexp(x: Array) -> tuple[Array, Array]:
    """The mantissa has no sign."""
    bits, is_zero = x.view(np.int32), x == 0
    mantissa = (bits & 0x007FFFFF | 0x3F000000).view(np.float32)
    return np.where(is_zero, 0, mantissa), np.where(is_zero, 0, (bits >> 23 & 0xFF) - 126).astype(np.float32)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum, and what the rounding lost."""
    total = a + b
    kept = total - a
    return total, (a - (total - kept)) + (b - kept)


def _halves(x: Array) -> tuple[Array, Array]:
    scaled = x * _SPLITTER
    high = scaled - (scaled - x)
    return high, x - high


def _fma(a: Array, b: Array, c: Array) -> Array:
    """Rounds once, by Dekker's exact product and Boldo and Melquiond's rounding to odd."""
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    lost = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    total, remainder = _two_sum(c, product)
    tail, error = _two_sum(remainder, lost)
    is_even = tail.view(np.int64) & 1 == 0
    tail = np.where((error != 0) & is_even, np.nextafter(tail, np.copysign(np.inf, error)), tail)
    return np.where(np.isfinite(tail) & (tail != 0), total + tail, total)


FUNCTIONS: Final = {
    **plain(
        {
            **{
                name: getattr(np, name)
                for name in "abs ceil floor trunc sqrt exp exp2 log log2 log10 sin cos tan sinh cosh tanh fmod".split()
            },
            "acos": np.arccos,
            "asin": np.arcsin,
            "atan": np.arctan,
            "atan2": np.arctan2,
            "round": np.rint,
            "min": np.fmin,
            "max": np.fmax,
            "and": np.logical_and,
            "or": np.logical_or,
            "clamp": _clamp,
            "pow": _pow,
            "fma": _fma,
            "frexp": _frexp,
            "smoothstep": _smoothstep,
            "saturate": lambda x: _clamp(x, 0, 1),
            "sign": lambda x: (x > 0).astype(np.int32) - (x < 0),
            "mad": lambda a, b, c: a * b + c,
            "rcp": lambda x: 1 / x,
            "rsqrt": lambda x: 1 / np.sqrt(x, dtype=np.float64),
            "frac": lambda x: x - np.floor(x),
            "modf": lambda x: (x - np.trunc(x), np.trunc(x)),
            "sincos": lambda x: (None, np.sin(x), np.cos(x)),
            "step": lambda edge, x: ~(x < edge),
            "lerp": lambda a, b, t: a + t * (b - a),
            "ldexp": lambda x, power: x * np.exp2(power),
            "degrees": lambda x: x * (180 / math.pi),
            "radians": lambda x: x * (math.pi / 180),
            "isfinite": np.isfinite,
            "isinf": np.isinf,
            "isnan": np.isnan,
            "isnormal": lambda x: np.isfinite(x) & (np.abs(x) >= np.finfo(x.dtype).smallest_normal),
        },
        "components",
    ),
    **plain({"lit": _lit}, "thread"),
}
