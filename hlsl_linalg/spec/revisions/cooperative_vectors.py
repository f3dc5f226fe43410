"""The names of Shader Model 6.9's cooperative vectors, which `dx::linalg` replaced, and what each has become."""

from typing import Final

_FUNCTIONS: Final = {
    "MatVecMul": "`Multiply<T>(matrix, vector)`",
    "MatVecMulAdd": "`MultiplyAdd<T>(matrix, vector, bias)`",
    "OuterProductAccumulate": "`OuterProduct<C>(u, v).InterlockedAccumulate(buffer, offset)`",
    "VectorAccumulate": "`InterlockedAccumulate`, which takes the buffer, the offset and the vector",
}
_COMPONENTS: Final = {
    **{f"{old}{bits}": f"{new}{bits}" for old, new in (("SINT", "I"), ("UINT", "U")) for bits in (8, 16, 32)},
    "SINT8_T4_PACKED": "I8",
    "UINT8_T4_PACKED": "U8",
    "FLOAT16": "F16",
    "FLOAT32": "F32",
    "FLOAT8_E4M3": "F8_E4M3FN",
    "FLOAT8_E5M2": "F8_E5M2",
}
_LAYOUTS: Final = {
    "ROW_MAJOR": "RowMajor",
    "COLUMN_MAJOR": "ColMajor",
    "MUL_OPTIMAL": "MulOptimal",
    "OUTER_PRODUCT_OPTIMAL": "OuterProductOptimal",
}

DISTINCT_NAMES: Final = {
    "coopvec": "`dx::linalg`, from `<dx/linalg.h>`",
    "MatrixRef": "a `Matrix<C, M, K, MatrixUse::A, MatrixScope::Thread>`, from its `Load<Layout>`",
    "RWMatrixRef": "the buffer and offset given to a Thread accumulator's `InterlockedAccumulate`",
    "RWVectorRef": "a `VectorRef<C, N>`, whose buffer is read-only",
    **{name: _FUNCTIONS[name] for name in ("OuterProductAccumulate", "VectorAccumulate")},
    **{f"__builtin_{name}": replacement for name, replacement in _FUNCTIONS.items()},
    **{f"DATA_TYPE_{old}": f"`ComponentType::{new}`" for old, new in _COMPONENTS.items()},
    **{f"MATRIX_LAYOUT_{old}": f"`MatrixLayout::{new}`" for old, new in _LAYOUTS.items()},
}
"""Those that show by themselves which API a shader is written for."""
REPLACEMENTS: Final = DISTINCT_NAMES | {
    "Mul": _FUNCTIONS["MatVecMul"],
    "MulAdd": _FUNCTIONS["MatVecMulAdd"],
    "DataType": "`ComponentEnum`",
}
