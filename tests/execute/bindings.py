"""Bindings that fit any kernel, and mean nothing."""

import numpy as np

from hlsl_linalg.execute.host.inputs import is_heap, is_texture
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.spec.types import Array, Record, Resource


def anything(type, number=2):
    if is_heap(type) or (isinstance(type, Array) and not type.length):
        return [anything(type.element, number) for _ in range(8)]
    if isinstance(type, Array):
        return [anything(type.element, number) for _ in range(type.length)]
    if isinstance(type, Record):
        return {field.name: anything(field.type, min(number, field.bit_width or number)) for field in type.fields}
    if not isinstance(type, Resource):
        return [number] * leaf_count(type)
    if type.family == "sampler":
        return {"filter": "linear", "address": "wrap"}
    return np.ones((4,) * type.rank if is_texture(type) else 4096, np.uint32)


def bindings_for(kernel, number=2):
    return {
        each.name: anything(each.type, number) for each in kernel.inputs.values() if each.is_used and not each.block
    }
