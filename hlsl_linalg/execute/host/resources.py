"""A buffer, texture or sampler that the host has given, or has not."""

from collections.abc import Mapping
from typing import Any, Final, get_args

import numpy as np

from hlsl_linalg.execute.convention import Array, Sampler
from hlsl_linalg.execute.host.constants import wrong
from hlsl_linalg.execute.host.inputs import COUNTER, Guarded, is_texture
from hlsl_linalg.execute.memory.storage import Memory
from hlsl_linalg.execute.refusal import Node, RefusalError
from hlsl_linalg.execute.values.numbers import BOOL, UINT, DType, dtype_of, saturate
from hlsl_linalg.execute.values.taint import GAP, TAINT, UNWRITTEN
from hlsl_linalg.ir.layout import leaf_count, leaves, size_of
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.types import Resource

_SAMPLER_STATES: Final = {name: get_args(choices) for name, choices in Sampler.__annotations__.items()}


def as_array(name: str, given: Any) -> Array:
    if isinstance(given, (bytes, bytearray, memoryview)):
        return np.frombuffer(bytes(given), np.uint8)
    if not isinstance(given, np.ndarray) or given.dtype.hasobject or not given.itemsize:
        raise wrong(name, "a NumPy array, which says the type of its elements", given)
    return given


def bytes_of(name: str, given: Any) -> Array:
    return np.ascontiguousarray(as_array(name, given)).reshape(-1).view(np.uint8)


def sampler_of(name: str, given: Any) -> Sampler:
    if not isinstance(given, Mapping) or set(given) != set(_SAMPLER_STATES):
        raise wrong(name, "a mapping with `filter` and `address`", given)
    for state, choices in _SAMPLER_STATES.items():
        if not isinstance(given[state], str) or given[state] not in choices:
            raise wrong(f"{name}.{state}", either([f"`{each}`" for each in choices]), given[state])
    return Sampler(**given)


def _in_format(values: Array, dtype: DType) -> Array:
    """Integers stand for floats as in the UNORM and SNORM formats."""
    is_integer, wants_integer = values.dtype.kind in "iu", dtype.kind in "iu"
    if is_integer and wants_integer:
        return values.astype(dtype) if values.itemsize == dtype.itemsize else np.asarray(saturate(values, dtype))
    if is_integer:
        return np.asarray(np.maximum(values / np.iinfo(values.dtype).max, -1).astype(dtype))
    if wants_integer:
        least = -1 if dtype.kind == "i" else 0
        return np.asarray(saturate(np.rint(values.astype(float).clip(least, 1) * np.iinfo(dtype).max), dtype))
    return values.astype(dtype)


class Bound:
    """One in a descriptor heap has no type until it is used, so its contents are read then."""

    def __init__(self, name: str, given: Any, native_16bit: bool, normalized: str = "") -> None:
        self.name = name
        self.is_given = given is not None
        self._given = given.array if isinstance(given, Guarded) else given
        self._guarded = given if isinstance(given, Guarded) else None
        self._native_16bit = native_16bit
        self.is_coherent = False
        self.normalized = normalized
        self.contents: Memory | None = None
        self.counter: Memory | None = None
        self._texels: Array | None = None
        """A texture as the shader sees it, if that is not how it was given."""
        self._texture_type: Resource | None = None

    @property
    def raw_dtype(self) -> DType | None:
        """That of the array, if the shader sees its bytes."""
        return self._given.dtype if isinstance(self._given, np.ndarray) and self._texels is None else None

    def _require(self, node: Node | None) -> None:
        if not self.is_given:
            message = f"`{self.name}` is used, but was not given"
            raise RefusalError(message if self.name else "this resource variable has not been assigned", node)

    def sampler(self, node: Node) -> Sampler:
        self._require(node)
        return sampler_of(self.name, self._given)

    def memory(self, type: Resource, node: Node | None) -> Memory:
        if self.contents is None:
            self._require(node)
            data = bytes_of(self.name, self._given)
            if self._has_format(type):
                self._texels, self._texture_type = self._as_texels(type), type
                data = bytes_of(self.name, self._texels)
            self.contents = Memory(self.name, data, self._marks(data.size))
            if self._texels is not None and (self.normalized or self._texels.dtype != self._given.dtype):
                self.contents.rounding = self._as_stored
        if self._texture_type is not (type if self._has_format(type) else None) and not self._is_alike(type):
            raise RefusalError(f"cannot execute a use of `{self.name}` as two kinds of resource", node)
        self.contents.is_writable |= type.is_writable
        self.contents.is_coherent = self.is_coherent
        return self.contents

    def _has_format(self, type: Resource) -> bool:
        """Whether the array's type is the format of its elements. Any other buffer is bytes."""
        return is_texture(type) or (type.family == "typed" and bool(self.normalized))

    def _as_stored(self, values: Array) -> Array:
        """What a write leaves, and so what a later read finds."""
        kept = np.nan_to_num(values).clip(-(self.normalized == "snorm"), 1) if self.normalized else values
        return _in_format(_in_format(kept, self._given.dtype), values.dtype)

    def _is_alike(self, type: Resource) -> bool:
        first = self._texture_type
        return first is not None and self._has_format(type) and (first.element, first.rank) == (type.element, type.rank)

    def _marks(self, size: int) -> Array | None:
        if self._guarded is None:
            return None
        marks = np.zeros(size, TAINT)
        for mask, mark in (self._guarded.unwritten, UNWRITTEN), (self._guarded.gaps, GAP):
            if mask is not None and mask.size == size:
                marks[mask.reshape(-1)] = mark
        return marks if marks.any() else None

    def _as_texels(self, type: Resource) -> Array:
        """Components that the array lacks are 0, but the fourth is 1."""
        given = self._given
        assert type.element is not None
        count, dtype = leaf_count(type.element), dtype_of(leaves(type.element)[0], self._native_16bit)
        dtype = UINT if dtype == BOOL else dtype
        axes = ["depth or slices", "height", "width"][-type.rank :]
        is_array = isinstance(given, np.ndarray) and given.size and given.dtype.kind in "iufV" and not given.dtype.names
        if not is_array or given.ndim - type.rank not in (0, 1) or given.shape[type.rank :] > (4,):
            raise wrong(self.name, f"an array of [{', '.join(axes)}], with or without up to 4 components", given)
        if dtype.kind in "iu" and given.dtype.kind not in "iu":
            raise wrong(self.name, "an array of integers", given)
        texels = np.zeros((*given.shape[: type.rank], count), dtype)
        texels[..., 3:] = 1
        channels = given.reshape(*texels.shape[:-1], -1)[..., :count]
        texels[..., : channels.shape[-1]] = _in_format(channels, dtype)
        return texels

    def extent(self, type: Resource, node: Node) -> tuple[int, ...]:
        """Of a texture or typed buffer, in the order of the coordinates."""
        memory = self.memory(type, node)
        assert type.element is not None
        if self._texels is None:
            return (memory.size // size_of(type.element, self._native_16bit),)
        return self._texels.shape[-2::-1]

    def counter_memory(self, start: int = 0) -> Memory:
        if self.counter is None:
            self.counter = Memory(self.name + COUNTER, np.array([start], UINT).view(np.uint8), None)
        return self.counter

    def by_given_byte(self, numbers: Array | None) -> Array:
        """From a number for each byte of the contents, if they were read at all. What has none gets -1."""
        if numbers is not None and self._texels is None:
            return numbers
        result = np.full(bytes_of(self.name, self._given).size, -1, np.int32)
        if numbers is not None and self._texels is not None:
            given = result.reshape(*self._texels.shape[:-1], -1, self._given.itemsize)
            held = numbers.reshape(*self._texels.shape, -1)[..., : np.size(given, -2), :1]
            given[..., : np.size(held, -2), :] = held
        return result

    def result(self) -> Any:
        """With the type and shape that it was given in."""
        given = self._given
        if not isinstance(given, (np.ndarray, bytes, bytearray, memoryview)):
            return given
        data = bytes_of(self.name, given) if self.contents is None else self.contents.bytes.flat[: self.contents.size]
        if not isinstance(given, np.ndarray):
            return data.copy()
        if self._texels is None:
            return data.copy().view(given.dtype).reshape(given.shape)
        texels = data.view(self._texels.dtype).reshape(self._texels.shape)
        result = given.reshape(*texels.shape[:-1], -1).copy()
        shared = min(np.size(result, -1), np.size(texels, -1))
        changed = (texels != self._texels)[..., :shared]
        result[..., :shared][changed] = _in_format(texels[..., :shared][changed], given.dtype)
        return result.reshape(given.shape)
