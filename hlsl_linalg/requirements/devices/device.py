"""What a device offers, in the terms of the usage records, and what Tier 1 promises of every device."""

from dataclasses import dataclass
from enum import IntFlag
from typing import Final

from hlsl_linalg.requirements.usage.records import MULTIPLIES, RAW_BUFFER, Kind, Shape
from hlsl_linalg.spec.threads import WAVE_SIZES
from hlsl_linalg.spec.types import COMPONENT_ENUM

_ANY_SHAPE: Final = Shape(1, 1, 1)
DATATYPES: Final = {
    COMPONENT_ENUM.values[component]: (name, number)
    for component, name, number in (
        ("I16", "SINT16", 2),
        ("U16", "UINT16", 3),
        ("I32", "SINT32", 4),
        ("U32", "UINT32", 5),
        ("F16", "FLOAT16", 7),
        ("F32", "FLOAT32", 8),
        ("I8", "SINT8", 18),
        ("U8", "UINT8", 19),
        ("F8_E4M3FN", "FLOAT8_E4M3FN", 20),
        ("F8_E5M2", "FLOAT8_E5M2", 21),
    )
}
"""D3D12's name and number for each DXIL component code that has them."""


class Support(IntFlag):
    SUPPORTED = 1
    EMULATED_INPUTS = 2
    EMULATED_OUTPUTS = 4
    TRANSPOSE = 8


@dataclass(frozen=True, slots=True)
class Capability:
    """One entry of a device's enumeration that it supports."""

    kind: Kind
    types: tuple[int, ...]
    """As in the records."""
    tile: Shape = _ANY_SHAPE
    wave_sizes: tuple[int, ...] = WAVE_SIZES
    support: Support = Support.SUPPORTED
    bias: int | None = None
    destinations: int = 0
    """The flags of an accumulate record."""
    group_sizes: range | None = None
    preferred_group_size: int = 0


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    wave_sizes: tuple[int, ...]
    """Empty for a tier, which stands for many devices and promises no wave size or group size."""
    capabilities: tuple[Capability, ...]
    has_linalg: bool = True

    @property
    def is_tier(self) -> bool:
        return not self.wave_sizes


def with_implied(listed: list[Capability]) -> tuple[Capability, ...]:
    """Whatever can be multiplied can be constructed, and the result of an outer product can be accumulated."""
    implied = []
    for each in listed:
        if each.kind in MULTIPLIES:
            implied += [Capability(Kind.MatrixConstruction, (type,), each.tile, each.wave_sizes) for type in each.types]
        elif each.kind is Kind.OuterProduct:
            implied.append(Capability(Kind.AccumulateStore, each.types[:1], destinations=RAW_BUFFER))
    return tuple(dict.fromkeys(listed + implied))


def _tier1() -> Device:
    def codes(names: str) -> tuple[int, ...]:
        return tuple(COMPONENT_ENUM.values[name] for name in names.split())

    # The result comes first. No native tile has a side above 16, or above 32 for 8-bit types.
    tiles = {"F16 F16 F16": 16, "I32 I8 I8": 32, "I32 U8 U8": 32}
    listed = [Capability(kind, codes(row), Shape(n, n, n)) for kind in MULTIPLIES for row, n in tiles.items()]
    for row in ("F16 F16 F16", "I32 I8 I8", "I32 U8 U8", "I32 I8 F32", "F16 F8_E4M3FN F16", "F16 F8_E5M2 F16"):
        support = Support.SUPPORTED | Support.EMULATED_INPUTS if "F8" in row else Support.SUPPORTED
        for bias in (None, codes(row)[0]):
            listed.append(Capability(Kind.ThreadMatrixVectorMultiply, codes(row), support=support, bias=bias))
    return Device("tier1", (), with_implied(listed))


TIER1: Final = _tier1()
