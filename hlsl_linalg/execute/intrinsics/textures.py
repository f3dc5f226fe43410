"""The methods of textures and typed buffers. A texture that is bound has one level, and one sample to a texel."""

from itertools import product
from math import prod
from typing import Any, Final

import numpy as np

from hlsl_linalg.execute.convention import Array, Call, Implementation, Sampler, Texels
from hlsl_linalg.execute.intrinsics.plain import THREAD_AXES, components, vector
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.spec.types import Resource

_ONE: Final = np.ones([1] * THREAD_AXES, np.uint32)


def _resource(call: Call) -> Resource:
    receiver = call.node.receiver
    assert receiver is not None and isinstance(receiver.type, Resource)
    if receiver.type.is_cube or receiver.type.is_multisampled:
        raise unsupported(f"`{call.node.name}` of a `{receiver.type.kind}`", call.node)
    return receiver.type


def _require_first_level(call: Call, level: Array) -> None:
    if np.any(call.active & (level != 0)):
        raise unsupported(f"`{call.node.name}` on any level of a texture but the first", call.node)


def _with_status(call: Call, value: Array) -> Any:
    """All memory is mapped."""
    return (value, _ONE) if call.node.outputs else value


def _dimensions(call: Call, texels: Texels, level: Array | None = None) -> tuple[Array | None, ...]:
    _resource(call)
    sizes = [_ONE * size for size in texels.extent]
    if level is None:
        return None, *sizes
    _require_first_level(call, level)
    return None, *sizes, _ONE


def _load(call: Call, texels: Texels, position: Array, offset: Array | None = None) -> Any:
    coordinates = list(components(position))
    if _resource(call).has_levels:
        _require_first_level(call, coordinates.pop())
    for axis, step in enumerate([] if offset is None else components(offset)):
        coordinates[axis] = coordinates[axis] + step
    return _with_status(call, texels.read(vector(*coordinates)))


def _addressed(sampler: Sampler, index: Array, size: int) -> Array:
    if sampler.address == "mirror":
        return np.asarray(np.minimum(index % (2 * size), ~index % (2 * size)))
    return index % size if sampler.address == "wrap" else np.clip(index, 0, size - 1)


def _taps(sampler: Sampler, location: Array, offset: Array | int, size: int) -> list[tuple[Array, Array]]:
    """Along one axis, the texels that a sample touches, each with its weight."""
    position = np.clip(np.nan_to_num(location.astype(np.float64) * size), -(2**52), 2**52) + offset
    if sampler.filter == "linear":
        first = np.floor(position - 0.5)
        taps = [(first, first + 1.5 - position), (first + 1, position - 0.5 - first)]
    else:
        taps = [(np.floor(position), np.ones_like(position))]
    if sampler.address == "border":
        taps = [(index, np.where((index >= 0) & (index < size), weight, 0)) for index, weight in taps]
    return [(_addressed(sampler, index.astype(np.int64), size), weight) for index, weight in taps]


def _sample_level(
    call: Call, texels: Texels, sampler: Sampler, location: Array, _: Array, offset: Array | None = None
) -> Any:
    """Any level of detail is clamped to the one level. The border is zero."""
    coordinates, layer = list(components(location)), []
    if _resource(call).is_array:
        layer = [np.clip(np.rint(np.nan_to_num(coordinates.pop())), 0, texels.extent[-1] - 1).astype(np.int64)]
    offsets = [0] * len(coordinates) if offset is None else components(offset)
    total: Any = 0
    for corner in product(*[_taps(sampler, *axis) for axis in zip(coordinates, offsets, texels.extent, strict=False)]):
        indices, weights = zip(*corner, strict=True)
        weight = np.asarray(prod(weights))
        total = total + np.where(weight != 0, weight * texels.read(vector(*indices, *layer), weight != 0), 0)
    return _with_status(call, total)


METHODS: Final = {
    "GetDimensions": Implementation(_dimensions, "thread"),
    "Load": Implementation(_load, "thread"),
    "SampleLevel": Implementation(_sample_level, "thread"),
}
