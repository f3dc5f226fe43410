"""The functions that work by component. Where C and DXC's lowering differ, a GPU gets DXC's."""

import math
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.intrinsics.plain import plain

_SPLITTER: Final = 2.0**27 + 1
_LEAST_NORMAL: Final = np.finfo(np.float32).smallest_normal


def _flushing(function: Callable[..., Any]) -> Callable[..., Any]:
    """Direct3D takes a denormal `float` for zero, so that `rsqrt` of one is infinite. Other widths keep theirs."""
    return lambda *arguments: function(*[x * (np.abs(x) >= _LEAST_NORMAL) if x.dtype == "f4" else x for x in arguments])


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


_ARITHMETIC: Final[dict[str, Callable[..., Any]]] = {
    **{name: getattr(np, name) for name in "sqrt log log2 log10 sinh".split()},
    "pow": _pow,
    "mad": lambda a, b, c: a * b + c,
    "rcp": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / np.sqrt(x, dtype=np.float64),
    "degrees": lambda x: x * (180 / math.pi),
    "radians": lambda x: x * (math.pi / 180),
}
"""Those in whose results the flushing of denormals shows."""
_OTHERS: Final[dict[str, Callable[..., Any]]] = {
    **{name: getattr(np, name) for name in "abs ceil floor trunc exp exp2 sin cos tan cosh tanh fmod".split()},
    **{name: getattr(np, name) for name in "isfinite isinf isnan".split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in "cos sin tan tan2".split()},
    "round": np.rint,
    "min": np.fmin,
    "max": np.fmax,
    "and": np.logical_and,
    "or": np.logical_or,
    "clamp": _clamp,
    "fma": _fma,
    "frexp": _frexp,
    "smoothstep": _smoothstep,
    "saturate": lambda x: _clamp(x, 0, 1),
    "sign": lambda x: (x > 0).astype(np.int32) - (x < 0),
    "frac": lambda x: x - np.floor(x),
    "modf": lambda x: (x - np.trunc(x), np.trunc(x)),
    "sincos": lambda x: (None, np.sin(x), np.cos(x)),
    "step": lambda edge, x: ~(x < edge),
    "lerp": lambda a, b, t: a + t * (b - a),
    "ldexp": lambda x, power: x * np.exp2(power),
    "isnormal": lambda x: np.isfinite(x) & (np.abs(x) >= np.finfo(x.dtype).smallest_normal),
}
FUNCTIONS: Final = {
    **plain(_OTHERS | {name: _flushing(function) for name, function in _ARITHMETIC.items()}, "components"),
    **plain({"lit": _lit}, "thread"),
}
