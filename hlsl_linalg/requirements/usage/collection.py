"""From the DXIL calls of an analysis to their needs."""

from collections.abc import Iterator
from dataclasses import field
from typing import Final, NamedTuple

from hlsl_linalg.flow.facts import CallFacts
from hlsl_linalg.ir.tree import Call, LinalgCall
from hlsl_linalg.requirements.usage.layouts import Tracer
from hlsl_linalg.requirements.usage.records import (
    GROUP_SHARED,
    NOT_MUL_OPTIMAL,
    RAW_BUFFER,
    TRANSPOSED,
    Kind,
    Need,
    Shape,
    Use,
)
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec import types
from hlsl_linalg.spec.resolution import DxilCall
from hlsl_linalg.spec.types import Matrix, Type, Vector

_DESTINATIONS: Final = {"MatrixAccumulateToDescriptor": RAW_BUFFER, "MatrixAccumulateToMemory": GROUP_SHARED}
_LAYOUT_FLAGS: Final = {"MulOptimal": 0, "MulOptimalTranspose": TRANSPOSED}


class Conversion(NamedTuple):
    """A written `Convert`, which no record shows and no query covers."""

    target: int
    call: LinalgCall
    callers: tuple[Call, ...]


@struct
class Usage:
    calls: list[CallFacts] = field(default_factory=list)
    """Those that lower to any DXIL. One is enough to set the feature bit."""
    uses: list[Use] = field(default_factory=list)
    conversions: list[Conversion] = field(default_factory=list)

    def add(self, facts: CallFacts, tracer: Tracer) -> None:
        lowered = facts.call.match.calls
        if not lowered:
            return
        self.calls.append(facts)
        # What comes before the last is the header's conversion of a bias, which every device performs.
        call = lowered[-1]
        if call.operation == "Convert":
            self.conversions.append(Conversion(_constant(call, "outputInterpretation"), facts.call, facts.callers))
        elif call.operation in ("MatVecMul", "MatVecMulAdd"):
            self.uses.append(_vector_multiply(call, facts, tracer))
        else:
            self.uses += [Use(need, facts.call, facts.callers) for need in dict.fromkeys(_needs(call, facts.call))]

    def extend(self, other: "Usage") -> None:
        self.calls += other.calls
        self.uses += other.uses
        self.conversions += other.conversions


def shape_of(matrix: Matrix) -> Shape:
    rows, columns = matrix.rows, matrix.columns
    return (Shape(m=rows, k=columns), Shape(k=rows, n=columns), Shape(m=rows, n=columns))[matrix.use]


def _needs(call: DxilCall, node: LinalgCall) -> Iterator[Need]:
    matrices = [each for each in call.overloads if isinstance(each, Matrix)]
    if call.operation in ("MatrixMultiply", "MatrixMultiplyAccumulate"):
        result, a, b = matrices[:3]
        kind = Kind.WaveMatrixMultiply if result.scope == types.SCOPE_WAVE else Kind.ThreadGroupMatrixMultiply
        yield Need(kind, (result.component, a.component, b.component), Shape(a.rows, b.columns, a.columns))
    elif call.operation == "MatrixOuterProduct":
        yield Need(Kind.OuterProduct, (matrices[0].component, _component(node.match.parameters[0])))
    elif call.operation in _DESTINATIONS:
        yield Need(Kind.AccumulateStore, (matrices[0].component,), flags=_DESTINATIONS[call.operation])
    elif call.operation == "VectorAccumulateToDescriptor":
        # This operation carries no sign, and DXC takes its integers for signed.
        yield Need(Kind.AccumulateStore, (_component(call.overloads[0], always_signed=True),), flags=RAW_BUFFER)
    else:
        wide = [matrix for matrix in matrices if matrix.scope != types.SCOPE_THREAD]
        yield from (Need(Kind.MatrixConstruction, (matrix.component,), shape_of(matrix)) for matrix in wide)


def _vector_multiply(call: DxilCall, facts: CallFacts, tracer: Tracer) -> Use:
    result, matrix = call.overloads[:2]
    assert isinstance(matrix, Matrix)
    has_bias = call.operation == "MatVecMulAdd"
    interpretation = _constant(call, "inputInterpretation" if has_bias else "interpretation")
    loads, is_traced = tracer.trace(facts)
    flags = 0 if is_traced else TRANSPOSED | NOT_MUL_OPTIMAL
    for load in loads:
        flags |= _LAYOUT_FLAGS.get(load.layout, NOT_MUL_OPTIMAL)
    transposes = not is_traced or any(load.layout.endswith("Transpose") for load in loads)
    key = _component(result), matrix.component, interpretation
    need = Need(Kind.ThreadMatrixVectorMultiply, key, flags=flags, has_bias=has_bias, transposes=transposes)
    return Use(need, facts.call, facts.callers, loads, is_traced)


def _constant(call: DxilCall, name: str) -> int:
    return next(operand.constant or 0 for operand in call.operands if operand.name == name)


def _component(vector: Type, *, always_signed: bool = False) -> int:
    assert isinstance(vector, Vector)
    scalar = vector.element
    letter = "F" if scalar.is_float else "I" if scalar.is_signed or always_signed else "U"
    return types.COMPONENT_ENUM.values[f"{letter}{scalar.bits}"]
