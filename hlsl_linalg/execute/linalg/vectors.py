"""The operations of one thread on its vectors. While they last, a vector is a matrix of one column."""

from __future__ import annotations

import numpy as np

from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access
from hlsl_linalg.execute.linalg.components import STORED_AS, widened
from hlsl_linalg.execute.linalg.invocation import Invocation, retyped
from hlsl_linalg.execute.linalg.matrices import multiplied, result_type
from hlsl_linalg.execute.linalg.transfers import buffers
from hlsl_linalg.execute.memory.pointers import components_first, components_last
from hlsl_linalg.execute.memory.transfers import read
from hlsl_linalg.execute.values.aggregates import merge
from hlsl_linalg.execute.values.masks import with_axes
from hlsl_linalg.execute.values.numbers import DType, dtype_of
from hlsl_linalg.execute.values.propagation import settled
from hlsl_linalg.execute.values.taint import Value, data_of, moved, regrouped
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import InterpretedVector, Vector, VectorRef


def _column(vector: Value, dtype: DType | None = None, length: int | None = None) -> Value:
    """The first values of a type that a vector's bytes hold."""
    run = moved(components_last, vector)
    run = run if dtype is None or data_of(run).dtype == dtype else regrouped(run, dtype)
    return moved(lambda each: widened(each[..., :length, None]), run)


def _vector(call: Invocation, column: Value, dtype: DType, type: Vector) -> Value:
    """Packs values of `dtype`, and pads them with zero."""
    run, scalar = moved(lambda each: each[..., 0], retyped(column, dtype)), dtype_of(type, call.native_16bit)
    count = type.length * scalar.itemsize // dtype.itemsize

    def padded(values: Array) -> Array:
        result = np.zeros((*values.shape[:-1], count), values.dtype)
        result[..., : values.shape[-1]] = values
        return result

    return moved(components_first, run if scalar == dtype else regrouped(moved(padded, run), scalar))


def _bias(call: Invocation, result: DType) -> Value:
    bias, type = call.argument("bias"), call.match.parameters[call.match.roles.index("bias")]
    if isinstance(type, VectorRef):
        dtype, (handle, offset), bias = STORED_AS[type.component], bias, None
        offsets = with_axes(settled(call.machine, call.node, offset, "an address")).astype(np.int64)
        for memory, _, mask in buffers(call, handle, types.BYTE_ADDRESS_BUFFER):
            run = read(
                call.machine, Access(call.node, memory, "read", offsets, type.length * dtype.itemsize, mask), dtype
            )
            bias = merge(mask, moved(components_first, run), bias)
    return call.converted(_column(bias), data_of(bias).dtype, result)


def multiply(call: Invocation) -> Value:
    matrix, vector, type = call.elements(0), call.values[1], call.match.parameters[1]
    assert isinstance(call.match.result, Vector)
    result = dtype_of(call.match.result, call.native_16bit)
    if isinstance(type, InterpretedVector):
        column = _column(vector[0], STORED_AS[type.component], data_of(matrix).shape[-1])
    else:
        column = _column(vector)
    bias = _bias(call, result) if "bias" in call.match.roles else None
    return _vector(call, multiplied(call, matrix, column, bias, result), result, call.match.result)


def outer_product(call: Invocation) -> Value:
    row = moved(lambda each: each.swapaxes(-2, -1), _column(call.values[1]))
    return call.made(multiplied(call, _column(call.values[0]), row, None, STORED_AS[result_type(call).component]))


def convert(call: Invocation) -> Value:
    type, source = call.match.result, STORED_AS[call.control("inputInterpretation") or 0]
    assert isinstance(type, InterpretedVector)
    column = call.converted(_column(call.values[0], source), source, type.component)
    return (_vector(call, column, STORED_AS[type.component], type.data),)


def label(call: Invocation) -> Value:
    """An `InterpretedVector` of the same bits."""
    return (call.values[0],)
