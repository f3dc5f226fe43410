"""2026-08 in full. The other revisions are lists of differences from it."""

from typing import Final

from hlsl_linalg.spec.components import COMPONENTS
from hlsl_linalg.spec.model import Revision
from hlsl_linalg.spec.revisions.functions import MATRIX_FUNCTIONS, VECTOR_FUNCTIONS
from hlsl_linalg.spec.revisions.members import MEMBERS
from hlsl_linalg.spec.revisions.notation import dxil


def _values(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "value")


def _controls(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "control i32")


_PLACE: Final = _controls("offset", "stride", "layout")
_IN_BUFFER: Final = _values("handle") | _PLACE | _controls("align")
_MATRIX: Final = _values("matrix")
_ELEMENT: Final = _MATRIX | {"threadLocalIndex": "i32"}
_MATRIX_VECTOR: Final = _MATRIX | {"isOutputSigned": "control i1", "inputVector": "value"}

_DXIL: Final = {
    **dxil(
        11,
        "MatrixMultiplyAccumulate",
        "result matrixA matrixB matrixC",
        _values("matrixA", "matrixB", "matrixC"),
        builtin="MatrixMatrixMultiplyAccumulate",
    ),
    **dxil(12, "FillMatrix", "result value", _values("value")),
    **dxil(13, "CopyConvertMatrix", "result srcMatrix", {"srcMatrix": "value", "transpose": "control i1"}),
    **dxil(14, "MatrixLoadFromDescriptor", "result", _IN_BUFFER),
    **dxil(15, "MatrixLoadFromMemory", "result memory", _values("memory") | _PLACE),
    **dxil(16, "MatrixLength", "matrix", _MATRIX, builtin_returns=True),
    **dxil(17, "MatrixGetCoordinate", "matrix", _ELEMENT, builtin_returns=True),
    **dxil(18, "MatrixGetElement", "result matrix", _ELEMENT),
    **dxil(19, "MatrixSetElement", "result matrix value", _ELEMENT | _values("value")),
    **dxil(20, "MatrixStoreToDescriptor", "matrix", _MATRIX | _IN_BUFFER),
    **dxil(21, "MatrixStoreToMemory", "matrix memory", _values("matrix", "memory") | _PLACE),
    **dxil(22, "MatrixQueryAccumulatorLayout", "", {}, builtin_returns=True),
    **dxil(
        23, "MatrixMultiply", "result matrixA matrixB", _values("matrixA", "matrixB"), builtin="MatrixMatrixMultiply"
    ),
    **dxil(24, "MatrixAccumulate", "result matrixLHS matrixRHS", _values("matrixLHS", "matrixRHS")),
    **dxil(
        25,
        "MatVecMul",
        "result matrix inputVector",
        _MATRIX_VECTOR | _controls("interpretation"),
        builtin="MatrixVectorMultiply",
    ),
    **dxil(
        26,
        "MatVecMulAdd",
        "result matrix inputVector biasVector",
        _MATRIX_VECTOR | _controls("inputInterpretation") | _values("biasVector"),
        builtin="MatrixVectorMultiplyAdd",
    ),
    **dxil(27, "MatrixAccumulateToDescriptor", "matrix", _MATRIX | _IN_BUFFER),
    **dxil(
        28, "MatrixAccumulateToMemory", "matrix memory", _values("matrix", "memory") | _controls("targetType") | _PLACE
    ),
    **dxil(29, "MatrixOuterProduct", "result vectorA vectorB", _values("vectorA", "vectorB")),
    **dxil(
        30,
        "Convert",
        "result inputVector",
        _values("inputVector") | _controls("inputInterpretation", "outputInterpretation"),
    ),
    **dxil(
        31,
        "VectorAccumulateToDescriptor",
        "vector",
        _values("handle") | _controls("offset", "align") | _values("vector"),
    ),
}

REVISION: Final = Revision.model_construct(
    name="2026-08",
    summary="Proposal 0035 at hlsl-specs 7ba7618, with the header of DXC 9a3e225da.",
    components=COMPONENTS,
    k_limits={"Thread": (4, 128), "Wave": (4, 128), "ThreadGroup": (1, 1024)},
    enforces_k_limits=True,
    max_vector_length=1024,
    traits=(
        *(
            "enable_if",
            "is_same",
            "is_arithmetic",
            "is_signed",
            "is_vector",
            "strip_vector_type",
            "is_arithmetic_vector",
        ),
        *("ComponentTypeTraits", "TypeTraits", "DstN", "DimMN", "ScalarCountFromPackedComponents"),
    ),
    companions=("enable_if", "type_traits"),
    operations=VECTOR_FUNCTIONS + MEMBERS + MATRIX_FUNCTIONS,
    writes_usage_records=False,
    opcode_base=-(2**31),
    builtin_prefix="__builtin_LinAlg_",
    dxil_operations=_DXIL,
)
