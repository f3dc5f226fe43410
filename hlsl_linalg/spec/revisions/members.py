"""The members of `Matrix` in 2026-08, from which the other revisions are derived."""

from typing import Any, Final

from hlsl_linalg.spec.access import LINEAR_LAYOUTS, MemoryAccess
from hlsl_linalg.spec.constraints.arrays import ArrayHolds
from hlsl_linalg.spec.constraints.elements import IsArithmetic
from hlsl_linalg.spec.constraints.matrices import AlignMultiple, IsNative, ScopeIs, UseIs
from hlsl_linalg.spec.model import Lowering, Operation
from hlsl_linalg.spec.revisions.notation import (
    HEADER,
    SPEC,
    VALIDATOR,
    align,
    components,
    is_signed,
    lowers_to,
    matrix,
    of_kind,
    operation,
    parameter,
    sizes,
    typenames,
)
from hlsl_linalg.spec.terms import Term, apply
from hlsl_linalg.spec.types import LAYOUTS

BUFFER: Final = parameter("Res", "ByteAddressBuffer", "memory", "the buffer")
RW_BUFFER: Final = parameter("Res", "RWByteAddressBuffer", "memory", "the buffer")
OFFSET: Final = parameter("StartOffset", "uint", "offset", "the offset")
_STRIDE: Final = parameter("Stride", "uint", "stride", "the stride")
_LAYOUT: Final = parameter("Layout", "MatrixLayoutEnum", "layout", "the layout")
_INDEX: Final = parameter("Index", "uint", "index", "the index")
_ARRAY_PLACE: Final = (
    parameter("Arr", apply("groupshared", "T", "Size"), "memory", "the array"),
    parameter("StartIdx", "uint", "offset", "the start"),
    _STRIDE,
    _LAYOUT,
)

_ALIGN: Final = align(128)
_USE_ECHO: Final = of_kind("MatrixUseEnum", "UseLocal", default="Use", is_echo=True)
_SCOPE_ECHO: Final = of_kind("MatrixScopeEnum", "ScopeLocal", default="Scope", is_echo=True)
_COMPONENT_ECHO: Final = of_kind("ComponentEnum", "LocalCT", default="CT", is_echo=True)
_ELEMENT: Final = typenames("T")
_SIZE: Final = sizes("Size")

_ALIGNED: Final = AlignMultiple.model_construct(multiple=128, imposed_by=VALIDATOR)
_IS_ACCUMULATOR: Final = UseIs.model_construct(use="Accumulator")
_IS_WAVE: Final = ScopeIs.model_construct(scope="Wave")
_IS_NATIVE: Final = IsNative.model_construct()
_ARRAY_IN_DXIL: Final = ArrayHolds.model_construct(accepts=("element", "32-bit integer"), imposed_by=VALIDATOR)
_ARRAY_RULE: Final = (
    ArrayHolds.model_construct(accepts=("element", "uint8_t4_packed"), imposed_by=HEADER),
    ArrayHolds.model_construct(accepts=("element", "integer"), imposed_by=SPEC),
    _ARRAY_IN_DXIL,
)

MAKES_MATRIX: Final[dict[str, Any]] = {"nodiscard": True, "must_use_result": True}
_CONSTRUCTS: Final[dict[str, Any]] = {"result": "Matrix", "is_static": True, **MAKES_MATRIX}


def _access(kind: str, unit: str = "byte", layouts: tuple[str, ...] = LINEAR_LAYOUTS) -> MemoryAccess:
    return MemoryAccess.model_construct(
        kind=kind, unit=unit, offset_multiple=128, stride_multiple=16, layouts=layouts, constant_layout=unit == "byte"
    )


def _on_buffer(dxil_operation: str, stride: Term = "Stride", layout: Term = "Layout") -> Lowering:
    return lowers_to(
        dxil_operation, matrix="this", handle="Res", offset="StartOffset", stride=stride, layout=layout, align="Align"
    )


def _on_array(dxil_operation: str, **operands: Term) -> Lowering:
    return lowers_to(
        dxil_operation, matrix="this", memory="Arr", offset="StartIdx", stride="Stride", layout="Layout", **operands
    )


def _wide(key: str, name: str, summary: str, **fields: Any) -> Operation:
    return operation(key=key, name=name, owner="wide", summary=summary, **fields)


def _element_access(key: str, name: str, summary: str, dxil_operation: str, **fields: Any) -> Operation:
    lowering = lowers_to(dxil_operation, matrix="this", threadLocalIndex="Index", value="Value")
    fields |= {"template_parameters": _COMPONENT_ECHO, "constraints": (_IS_NATIVE,), "may_diverge": True}
    return _wide(key, name, summary, lowering=lowering, **fields)


def _transposed(dimension: str) -> Term:
    return apply("__detail::DimMN", "M", "N", "Transpose", member=dimension)


MEMBERS: Final = (
    _wide(
        "cast",
        "Cast",
        "Copies the matrix to another component type or use, and optionally transposes it.",
        template_parameters=components("NewCT")
        + of_kind("MatrixUseEnum", "NewUse", default="Use")
        + of_kind("bool", "Transpose", default="false"),
        result=matrix("NewCT", _transposed("M"), _transposed("N"), "NewUse", "Scope"),
        lowering=lowers_to("CopyConvertMatrix", srcMatrix="this", transpose="Transpose"),
        **MAKES_MATRIX,
    ),
    _wide(
        "splat",
        "Splat",
        "Fills a new matrix with the first active lane's value, converted to the component type.",
        template_parameters=_ELEMENT,
        parameters=(parameter("Val", "T", "value", "the value"),),
        constraints=(IsArithmetic.model_construct(subject="T", noun="the type of `Splat`'s value"),),
        lowering=lowers_to("FillMatrix", isInputSigned=is_signed("T"), value="Val"),
        **_CONSTRUCTS,
    ),
    *(
        _wide(
            key,
            "Load",
            f"Reads a matrix from {source}; what lies outside the buffer reads as zero.",
            template_parameters=_ALIGN,
            parameters=(buffer, OFFSET, _STRIDE, _LAYOUT),
            constraints=(_ALIGNED,),
            access=_access("load"),
            lowering=_on_buffer("MatrixLoadFromDescriptor"),
            **_CONSTRUCTS,
        )
        for key, buffer, source in (
            ("load-buffer", BUFFER, "a read-only buffer"),
            ("load-rw-buffer", RW_BUFFER, "a writable buffer"),
        )
    ),
    _wide(
        "load-array",
        "Load",
        "Reads a matrix from a groupshared array, which has no bounds check.",
        template_parameters=_ELEMENT + _SIZE,
        parameters=_ARRAY_PLACE,
        constraints=_ARRAY_RULE,
        access=_access("load", "matrix component"),
        lowering=_on_array("MatrixLoadFromMemory"),
        **_CONSTRUCTS,
    ),
    _element_access("length", "Length", "Counts the elements that this thread holds.", "MatrixLength", result="uint"),
    _element_access(
        "get-coordinate",
        "GetCoordinate",
        "Gives the row (x) and column (y) of one of this thread's elements.",
        "MatrixGetCoordinate",
        parameters=(_INDEX,),
        result="uint2",
    ),
    _element_access(
        "get",
        "Get",
        "Reads one of this thread's elements; zero if the index is out of range.",
        "MatrixGetElement",
        parameters=(_INDEX,),
        result="ElementType",
    ),
    _element_access(
        "set",
        "Set",
        "Writes one of this thread's elements; nothing if the index is out of range.",
        "MatrixSetElement",
        parameters=(_INDEX, parameter("Value", "ElementType", "value", "the value")),
        mutates_owner=True,
    ),
    _wide(
        "store-buffer",
        "Store",
        "Writes the matrix to a buffer; writes outside the buffer are dropped.",
        template_parameters=_ALIGN,
        parameters=(RW_BUFFER, OFFSET, _STRIDE, _LAYOUT),
        constraints=(_ALIGNED,),
        access=_access("store"),
        lowering=_on_buffer("MatrixStoreToDescriptor"),
    ),
    _wide(
        "store-array",
        "Store",
        "Writes the matrix to a groupshared array, which has no bounds check.",
        template_parameters=_ELEMENT + _SIZE,
        parameters=_ARRAY_PLACE,
        constraints=_ARRAY_RULE,
        access=_access("store", "matrix component"),
        lowering=_on_array("MatrixStoreToMemory"),
    ),
    _wide(
        "accumulate-buffer",
        "InterlockedAccumulate",
        "Adds each element atomically to its place in a buffer.",
        template_parameters=_ALIGN + _USE_ECHO,
        parameters=(RW_BUFFER, OFFSET, _STRIDE, _LAYOUT),
        constraints=(_IS_ACCUMULATOR, _ALIGNED),
        access=_access("accumulate"),
        lowering=_on_buffer("MatrixAccumulateToDescriptor"),
    ),
    _wide(
        "accumulate-array",
        "InterlockedAccumulate",
        "Adds each element atomically to its place in a groupshared array.",
        template_parameters=_ELEMENT + _USE_ECHO + _SCOPE_ECHO + _SIZE,
        parameters=_ARRAY_PLACE,
        constraints=(_IS_ACCUMULATOR, _IS_WAVE, ArrayHolds.model_construct(accepts=("arithmetic",)), _ARRAY_IN_DXIL),
        access=_access("accumulate", "matrix component"),
        lowering=_on_array("MatrixAccumulateToMemory", targetType="CT"),
    ),
    _wide(
        "accumulate-packed-array",
        "InterlockedAccumulate",
        "Adds each element atomically to its place in a groupshared array of packed data.",
        template_parameters=of_kind("ComponentEnum", "TargetCT", default="CT")
        + _ELEMENT
        + _USE_ECHO
        + _SCOPE_ECHO
        + _SIZE,
        parameters=_ARRAY_PLACE,
        constraints=(_IS_ACCUMULATOR, _IS_WAVE, ArrayHolds.model_construct(accepts=("uint8_t4_packed",))),
        access=_access("accumulate", "matrix component"),
        lowering=_on_array("MatrixAccumulateToMemory", targetType="TargetCT"),
    ),
    *(
        _wide(
            f"accumulate-{use.lower()}",
            "Accumulate",
            f"Adds a matrix of use {use} and the same shape to this accumulator.",
            template_parameters=components("AddendCT") + _USE_ECHO,
            parameters=(
                parameter(
                    "Addend",
                    matrix("AddendCT", "M", "N", f"MatrixUse::{use}", "Scope"),
                    "matrix",
                    "the addend",
                    is_const=True,
                ),
            ),
            constraints=(_IS_ACCUMULATOR,),
            mutates_owner=True,
            lowering=lowers_to("MatrixAccumulate", matrixLHS="this", matrixRHS="Addend"),
        )
        for use in "AB"
    ),
    _wide(
        "multiply-accumulate",
        "MultiplyAccumulate",
        "Adds the product of an MxK and a KxN matrix to this accumulator.",
        template_parameters=components("ACT", "BCT") + sizes("K") + _USE_ECHO,
        parameters=(
            parameter(
                "MatrixA", matrix("ACT", "M", "K", "MatrixUse::A", "Scope"), "matrix", "the left factor", is_const=True
            ),
            parameter(
                "MatrixB", matrix("BCT", "K", "N", "MatrixUse::B", "Scope"), "matrix", "the right factor", is_const=True
            ),
        ),
        constraints=(_IS_ACCUMULATOR,),
        mutates_owner=True,
        lowering=lowers_to("MatrixMultiplyAccumulate", matrixA="MatrixA", matrixB="MatrixB", matrixC="this"),
    ),
    operation(
        key="thread-load",
        name="Load",
        owner="thread",
        summary="Reads one thread's matrix from a read-only buffer, in any layout.",
        template_parameters=of_kind("MatrixLayoutEnum", "Layout", role="layout") + _ALIGN + _USE_ECHO,
        parameters=(BUFFER, OFFSET, _STRIDE),
        constraints=(UseIs.model_construct(use="A"), _ALIGNED),
        access=_access("load", layouts=LAYOUTS),
        lowering=_on_buffer("MatrixLoadFromDescriptor"),
        **_CONSTRUCTS,
    ),
    operation(
        key="thread-accumulate",
        name="InterlockedAccumulate",
        owner="thread",
        summary="Adds one thread's matrix atomically to a buffer in the OuterProductOptimal layout.",
        template_parameters=_ALIGN + _USE_ECHO,
        parameters=(RW_BUFFER, OFFSET),
        constraints=(_IS_ACCUMULATOR, _ALIGNED),
        access=_access("accumulate", layouts=("OuterProductOptimal",)),
        lowering=_on_buffer("MatrixAccumulateToDescriptor", 0, "MatrixLayout::OuterProductOptimal"),
    ),
)
