"""The functions that reinterpret, count, pack and unpack bits."""

from typing import Final

import numpy as np

from hlsl_linalg.execute.convention import Array, Call, Implementation
from hlsl_linalg.execute.intrinsics.plain import THREAD_AXES, plain, vector
from hlsl_linalg.execute.refusal import unsupported

_BYTE_SHIFTS: Final = np.arange(0, 32, 8, dtype=np.uint32).reshape(4, *[1] * THREAD_AXES)
_REVERSED_BYTES: Final = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def _unsigned(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def _reinterpret(call: Call, x: Array) -> Array | tuple[None, Array, Array]:
    if call.node.outputs:
        return None, _unsigned(x).astype(np.uint32), (_unsigned(x) >> 32).astype(np.uint32)
    dtype = call.dtype(call.node.type)
    if x.dtype.kind != "f":
        return x.astype(f"u{dtype.itemsize}", copy=False).view(dtype)
    if x.itemsize > dtype.itemsize:
        raise unsupported(f"`{call.node.name}` of a `{call.node.arguments[0].type.name}`", call.node)
    return x.astype(f"f{dtype.itemsize}", copy=False).view(dtype)


def _first_bit_high(x: Array) -> Array:
    """In a negative number, the highest bit that is clear."""
    smeared = _unsigned(np.where(x < 0, ~x, x))
    for shift in range((8 * x.itemsize).bit_length() - 1):
        smeared = smeared | smeared >> (1 << shift)
    return np.asarray(np.bitwise_count(smeared).astype(np.int32) - 1)


def _reverse_bits(x: Array) -> Array:
    return np.asarray(_REVERSED_BYTES[np.ascontiguousarray(x).view(np.uint8)].view(x.dtype).byteswap())


def _bytes(packed: Array, dtype: type) -> Array:
    return np.asarray((packed >> _BYTE_SHIFTS).astype(dtype).astype(np.int32))


def _pack(x: Array) -> Array:
    return np.asarray(np.bitwise_or.reduce((x.astype(np.uint32) & 0xFF) << _BYTE_SHIFTS, axis=0))


def _signed(x: Array) -> Array:
    return x.view(f"i{x.itemsize}")


def _add_uint64(a: Array, b: Array) -> Array:
    total = a + b
    total[1::2] += total[::2] < a[::2]
    return np.asarray(total)


def _masked_differences(reference: Array, source: Array, totals: Array) -> Array:
    wanted, window = _bytes(reference, np.uint8), np.concatenate([_bytes(word, np.uint8) for word in source])
    sums = [np.where(wanted != 0, np.abs(wanted - window[at : at + 4]), 0).sum(axis=0) for at in range(4)]
    return np.asarray(totals + vector(*sums))


FUNCTIONS: Final = {
    **dict.fromkeys("asfloat asint asuint asfloat16 asint16 asuint16".split(), Implementation(_reinterpret, "bits")),
    "f32tof16": Implementation(lambda _, x: _unsigned(x), "bits", np.float16),
    **plain(
        {
            "asdouble": lambda low, high: (high.astype(np.uint64) << 32 | low).view(np.float64),
            "f16tof32": lambda x: x.astype(np.uint16).view(np.float16),
            "countbits": lambda x: np.bitwise_count(_unsigned(x)),
            "firstbitlow": lambda x: _first_bit_high(_unsigned(x & -x)),
            "firstbithigh": _first_bit_high,
            "reversebits": _reverse_bits,
            "pack_s8": _pack,
            "pack_u8": _pack,
            "pack_clamp_s8": lambda x: _pack(np.clip(_signed(x), -128, 127)),
            "pack_clamp_u8": lambda x: _pack(np.clip(_signed(x), 0, 255)),
            **dict.fromkeys(("unpack_s8s16", "unpack_s8s32"), lambda x: _bytes(x, np.int8)),
            **dict.fromkeys(("unpack_u8u16", "unpack_u8u32"), lambda x: _bytes(x, np.uint8)),
            "CheckAccessFullyMapped": lambda status: status != 0,
        },
        "bits",
    ),
    **plain(
        {
            "dot4add_i8packed": lambda a, b, total: total + (_bytes(a, np.int8) * _bytes(b, np.int8)).sum(axis=0),
            "dot4add_u8packed": lambda a, b, total: total + (_bytes(a, np.uint8) * _bytes(b, np.uint8)).sum(axis=0),
            "AddUint64": _add_uint64,
            "msad4": _masked_differences,
            # The factor is DXC's: it makes the truncation round.
            "D3DCOLORtoUBYTE4": lambda colour: colour[[2, 1, 0, 3]] * 255.001953,
        },
        "thread",
    ),
    **plain({"NonUniformResourceIndex": lambda index: index}, "moved"),
}
