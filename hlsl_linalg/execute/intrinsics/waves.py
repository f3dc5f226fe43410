"""The functions across the lanes of a wave or a quad. The lane is the last axis, and the wave the one before it."""

from collections.abc import Callable
from functools import partial
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array, Call, Implementation
from hlsl_linalg.execute.intrinsics.plain import THREAD_AXES, components, vector
from hlsl_linalg.execute.refusal import unsupported

_OPERATIONS: Final = {
    "Sum": np.add,
    "Product": np.multiply,
    "BitAnd": np.bitwise_and,
    "BitOr": np.bitwise_or,
    "BitXor": np.bitwise_xor,
}


def _numbers(call: Call, axis: int) -> Array:
    """The index of each lane, for the axis -1, or of each wave, for -2."""
    shape = [1] * THREAD_AXES
    shape[axis] = -1
    return np.arange(call.active.shape[axis], dtype=np.uint32).reshape(shape)


def _uniform(value: int) -> Array:
    return np.full([1] * THREAD_AXES, value)


def _first_lane(call: Call) -> Array:
    return np.asarray(call.active.argmax(axis=-1, keepdims=True))


def _read_lane(_: Call, value: Array, lane: Array) -> Array:
    """What a lane that is not active yields is undefined."""
    if value.shape[-1] == 1:
        return value
    return np.take_along_axis(value, np.expand_dims(lane, tuple(range(value.ndim - lane.ndim))) % value.shape[-1], -1)


def _read_first(call: Call, value: Array) -> Array:
    return _read_lane(call, value, _first_lane(call))


def _identity(operation: np.ufunc, value: Array) -> Array:
    return np.array(operation.identity).astype(value.dtype)


def _reduce(operation: np.ufunc, call: Call, value: Array) -> Array:
    # The minimum and the maximum have no identity, but an active lane's value may count twice.
    filler = _read_first(call, value) if operation.identity is None else _identity(operation, value)
    return np.asarray(operation.reduce(np.where(call.active, value, filler), -1, value.dtype, keepdims=True))


def _prefix(operation: np.ufunc, call: Call, value: Array) -> Array:
    identity = _identity(operation, value)
    before = np.roll(np.where(call.active, value, identity), 1, axis=-1)
    before[..., 0] = identity
    return operation.accumulate(before, -1, value.dtype)


def _multi_prefix(operation: np.ufunc, call: Call, value: Array, mask: Array) -> Array:
    total, lanes = _identity(operation, value), _numbers(call, -1)
    for lane in range(lanes.size):
        counts = call.active[..., lane, None] & (lane < lanes) & (mask[lane // 32] >> lane % 32 & 1 != 0)
        total = np.where(counts, operation(total, value[..., lane % value.shape[-1], None]), total)
    return total


def _counting(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda call, value, *mask: function(np.add, call, value.astype(np.uint32), *mask)


def _ballot(call: Call, value: Array) -> Array:
    bits = (value & call.active).astype(np.uint32) << _numbers(call, -1) % 32
    return vector(*[np.bitwise_or.reduce(bits[..., at : at + 32], -1, keepdims=True) for at in range(0, 128, 32)])


def _match(call: Call, value: Array) -> Array:
    bits = components(value).view(f"u{value.itemsize}")
    words = np.zeros((4, *np.broadcast_shapes(bits.shape[1:], call.active.shape)), np.uint32)
    for lane in range(words.shape[-1]):
        agrees = (bits == bits[..., lane % bits.shape[-1], None]).all(axis=0) & call.active[..., lane, None]
        words[lane // 32] |= agrees.astype(np.uint32) << lane % 32
    return words


def _read_quad(call: Call, value: Array, choose: Callable[[Array], Any]) -> Array:
    """`choose` takes a thread's place in its quad to the place that it reads.

    Quads are 2x2 squares in a group of even width and height, and otherwise runs of four threads.
    """
    (width, height, _), (waves, lanes) = call.threads, call.active.shape[-2:]
    below = width if width % 2 == 0 and height % 2 == 0 else 2
    if below == 2 and np.prod(call.threads) % 4:
        raise unsupported(f"`{call.node.name}` in a group that is not made of whole quads", call.node)
    index = (_numbers(call, -2) * lanes + _numbers(call, -1)).astype(np.int64)
    own = index % 2 + index // below % 2 * 2
    other = np.asarray(choose(own)) % 4
    source = index + (other % 2 - own % 2) + (other // 2 - own // 2) * below
    whole = np.broadcast_to(value, (*value.shape[:-2], waves, lanes)).reshape(*value.shape[:-2], 1, -1)
    return _read_lane(call, whole, source)


def _across(flip: int) -> Implementation:
    return Implementation(lambda call, value: _read_quad(call, value, lambda own: own ^ flip), "moved")


def _vote(operation: np.ufunc, call: Call, value: Array) -> Array:
    votes = np.where(call.active, value, _identity(operation, value))
    return np.asarray(operation.reduce([_read_quad(call, votes, partial(np.add, step)) for step in range(4)]))


def _derivative(step: int, is_fine: bool, call: Call, value: Array) -> Array:
    """`step` is 1 along x, and 2 along y. A coarse one is the same for the whole quad."""
    kept = 3 - step if is_fine else 0
    ends = [_read_quad(call, value, lambda own: own & kept | end) for end in (0, step)]  # noqa: B023
    return np.asarray(ends[1] - ends[0])


_ACROSS_THE_WAVE: Final[dict[str, Callable[..., Array]]] = {
    "WaveGetLaneCount": lambda call: _uniform(call.wave_size),
    "WaveGetLaneIndex": lambda call: _numbers(call, -1),
    "GetGroupWaveCount": lambda call: _uniform(call.active.shape[-2]),
    "GetGroupWaveIndex": lambda call: _numbers(call, -2),
    "IsHelperLane": lambda _: _uniform(False),
    "WaveIsFirstLane": lambda call: _numbers(call, -1) == _first_lane(call),
    "WaveActiveAllEqual": lambda call, value: _reduce(np.logical_and, call, value == _read_first(call, value)),
    "WaveActiveAllTrue": partial(_reduce, np.logical_and),
    "WaveActiveAnyTrue": partial(_reduce, np.logical_or),
    "WaveActiveMin": partial(_reduce, np.fmin),
    "WaveActiveMax": partial(_reduce, np.fmax),
    "WaveActiveBallot": _ballot,
    "WaveMatch": _match,
    "WaveActiveCountBits": _counting(_reduce),
    "WavePrefixCountBits": _counting(_prefix),
    "WaveMultiPrefixCountBits": _counting(_multi_prefix),
    "WavePrefixSum": partial(_prefix, np.add),
    "WavePrefixProduct": partial(_prefix, np.multiply),
    **{f"WaveActive{name}": partial(_reduce, operation) for name, operation in _OPERATIONS.items()},
    **{f"WaveMultiPrefix{name}": partial(_multi_prefix, operation) for name, operation in _OPERATIONS.items()},
    "QuadAny": partial(_vote, np.logical_or),
    "QuadAll": partial(_vote, np.logical_and),
    **{
        name + grain: partial(_derivative, step, grain == "_fine")
        for name, step in (("ddx", 1), ("ddy", 2))
        for grain in ("", "_coarse", "_fine")
    },
    "fwidth": lambda call, value: (
        np.abs(_derivative(1, False, call, value)) + np.abs(_derivative(2, False, call, value))
    ),
}

FUNCTIONS: Final = {
    **{name: Implementation(function, "wave") for name, function in _ACROSS_THE_WAVE.items()},
    "WaveReadLaneFirst": Implementation(_read_first, "moved"),
    "WaveReadLaneAt": Implementation(_read_lane, "moved"),
    "QuadReadLaneAt": Implementation(lambda call, value, place: _read_quad(call, value, lambda _: place), "moved"),
    "QuadReadAcrossX": _across(1),
    "QuadReadAcrossY": _across(2),
    "QuadReadAcrossDiagonal": _across(3),
}
