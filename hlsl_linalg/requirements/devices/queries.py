"""The `CheckFeatureSupport` queries that settle whether a device will accept a function."""

from math import prod
from typing import Final, NamedTuple

from hlsl_linalg.ir.tree import Entry
from hlsl_linalg.requirements.devices.device import DATATYPES
from hlsl_linalg.requirements.devices.matching import Verdict
from hlsl_linalg.requirements.usage.records import (
    MULTIPLIES,
    NOT_MUL_OPTIMAL,
    RAW_BUFFER,
    SHAPED,
    Kind,
    Need,
    Use,
    by_need,
)
from hlsl_linalg.requirements.wording import component

_MULTIPLY_INPUTS: Final = ("AccumulatorComponentType", "MatrixAComponentType", "MatrixBComponentType")
_OPERATIONS: Final = {
    Kind.MatrixConstruction: ("MATRIX_CONSTRUCTION", ("ComponentType",)),
    Kind.WaveMatrixMultiply: ("WAVE_MATRIX_MULTIPLY", _MULTIPLY_INPUTS),
    Kind.ThreadGroupMatrixMultiply: ("THREADGROUP_MATRIX_MULTIPLY", _MULTIPLY_INPUTS),
    Kind.ThreadMatrixVectorMultiply: (
        "THREAD_VECTOR_MATRIX_MULTIPLY",
        ("VectorResultType", "MatrixInputType", "VectorInputType"),
    ),
    Kind.OuterProduct: ("THREAD_OUTER_PRODUCT", ("ResultComponentType", "InputComponentType")),
    Kind.AccumulateStore: ("ATOMIC_ACCUMULATE_STORE", ("ComponentType",)),
}

Inputs = dict[str, str | int | dict[str, int | None]]


class Query(NamedTuple):
    operation: str
    """A D3D12_LINEAR_ALGEBRA_OPERATION_TYPE, without that prefix."""
    inputs: Inputs
    """Under D3D12's names. A side of a shape is None where any will do."""
    expect: list[str]


def queries_for(entry: Entry, uses: list[Use], tier1: Verdict) -> list[Query]:
    """Those that remain once the device has reported Tier 1."""
    threads = prod(entry.numthreads or (0,))
    doubted = {need for problem in tier1.problems for need in problem.needs}
    needs = [need for need in by_need(uses) if need in doubted or (need.kind in SHAPED and entry.wave_sizes)]
    found: dict[str, Query] = {}
    for need in sorted(needs):
        if need.kind is Kind.MatrixConstruction and any(_constructs(other, need) for other in needs):
            continue
        for wave_size in entry.wave_sizes if need.kind in SHAPED and entry.wave_sizes else (0,):
            query = Query(_OPERATIONS[need.kind][0], _inputs(need, wave_size), [])
            known = found.setdefault(repr(query), query)
            known.expect.extend([each for each in _expectations(need, threads) if each not in known.expect])
    return list(found.values())


def _constructs(multiply: Need, matrix: Need) -> bool:
    return (
        multiply.kind in MULTIPLIES
        and matrix.types[0] in multiply.types
        and matrix.shape.is_multiple_of(multiply.shape)
    )


def _inputs(need: Need, wave_size: int) -> Inputs:
    result, *others = (
        (name, DATATYPES[code][0] if code in DATATYPES else component(code))
        for name, code in zip(_OPERATIONS[need.kind][1], need.types, strict=True)
    )
    inputs: Inputs = dict([*others, result])
    if need.kind is Kind.ThreadMatrixVectorMultiply:
        inputs["BiasInputType"] = result[1] if need.has_bias else "NONE"
    if need.kind in SHAPED:
        inputs["WaveSize"] = wave_size
        inputs["Shape"] = {"M": need.shape.m or None, "K": need.shape.k or None, "N": need.shape.n or None}
    return inputs


def _expectations(need: Need, threads: int) -> list[str]:
    if any(code not in DATATYPES for code in need.types):
        return ["nothing: Direct3D has no name for the type, so it cannot be queried"]
    if need.kind is Kind.AccumulateStore:
        return ["RWByteAddressBufferSupported" if need.flags == RAW_BUFFER else "GroupSharedSupported"]
    if need.kind in (Kind.MatrixConstruction, Kind.OuterProduct):
        return ["Supported"]
    expected = ["SUPPORTED"]
    if need.kind is Kind.ThreadGroupMatrixMultiply:
        size = threads or "the group size"
        expected += [f"{size} a multiple of MinThreadGroupSize", f"MaxThreadGroupSize >= {size}"]
    if need.transposes:
        expected.append("TRANSPOSE")
    if need.flags & NOT_MUL_OPTIMAL and component(need.types[1]).startswith("F8"):
        expected.append("not EMULATED_INPUTS")
    return expected
