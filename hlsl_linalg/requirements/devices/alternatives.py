"""The nearest thing that a device offers to a need that it does not meet."""

from collections.abc import Sequence
from math import prod
from typing import Final

from hlsl_linalg.requirements.devices.device import DATATYPES, Capability, Device
from hlsl_linalg.requirements.sizes import BITS
from hlsl_linalg.requirements.usage.records import MULTIPLIES, SHAPED, Kind, Need, Shape
from hlsl_linalg.requirements.wording import component, destination, dimensions, signature

_WITHOUT: Final = {
    Kind.MatrixConstruction: "use Thread matrices, or ordinary arithmetic",
    Kind.ThreadMatrixVectorMultiply: "multiply Wave matrices, or use ordinary arithmetic",
    Kind.WaveMatrixMultiply: "multiply Thread matrices by vectors, or use ordinary arithmetic",
    Kind.ThreadGroupMatrixMultiply: "divide the work among the waves, with Wave matrices",
    Kind.OuterProduct: "stack the vectors as matrices and multiply those, or use ordinary arithmetic",
    Kind.AccumulateStore: "store each partial result, and add them up in a second pass",
}


def nearest_shape(need: Need, offered: Sequence[Capability]) -> str:
    tile = min((each.tile for each in offered), key=lambda tile: prod(filter(None, _padded(need.shape, tile))))
    unit = Shape(*(step if side else 0 for side, step in zip(need.shape, tile, strict=True)))
    return f"pad to {dimensions(_padded(need.shape, tile))}, a multiple of {dimensions(unit)}"


def _padded(shape: Shape, tile: Shape) -> Shape:
    return Shape(*(side + -side % step for side, step in zip(shape, tile, strict=True)))


def nearest_types(need: Need, device: Device) -> str:
    """For a need whose types, bias or destination the device lacks."""
    nameless = [component(code) for code in need.types if code not in DATATYPES]
    cause = f"Direct3D has no name for {nameless[0]}, so no device can offer it; " if nameless else ""
    same_kind = [each for each in device.capabilities if each.kind is need.kind]
    same_types = [each for each in same_kind if each.types == need.types]
    if need.kind is Kind.AccumulateStore:
        if any(each.destinations for each in same_types):
            return f"accumulate into {destination(max(each.destinations for each in same_types))}"
        same_kind = [each for each in same_kind if each.destinations & need.flags]
    elif need.has_bias and any(each.bias is None for each in same_types):
        return "use `Multiply`, and add the bias to its result"
    elif not need.has_bias and any(each.bias == each.types[0] for each in same_types):
        return "use `MultiplyAdd` with a bias of zeros"
    elif need.kind in MULTIPLIES:
        other = next(kind for kind in MULTIPLIES if kind is not need.kind)
        if any(each.kind is other and each.types == need.types for each in device.capabilities):
            return f"use {other.name.removesuffix('MatrixMultiply')} scope, which has these types"
    candidates = [each for each in same_kind if each.types != need.types]
    if not candidates:
        return cause + _WITHOUT[need.kind]
    types = min((each.types for each in candidates), key=lambda types: _distance(need.types, types))
    offered = [each for each in candidates if each.types == types]
    advice = f"{cause}the nearest is {signature(need.kind, types)}"
    if need.kind in SHAPED and not any(need.shape.is_multiple_of(each.tile) for each in offered):
        return f"{advice}; {nearest_shape(need, offered)}"
    return advice


def _distance(wanted: Sequence[int], offered: Sequence[int]) -> int:
    """Stored data is harder to change than a result, and a sign or a width easier than the kind of number."""
    costs = []
    for one, other in zip(wanted, offered, strict=True):
        is_other_kind = ("F" in component(one)) != ("F" in component(other))
        widths = abs(BITS.get(one, 0).bit_length() - BITS[other].bit_length())
        costs.append((one != other) + 2 * widths + 8 * is_other_kind)
    return sum(costs) + sum(costs[1:2])
