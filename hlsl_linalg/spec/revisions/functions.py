"""The free functions of `dx::linalg` in 2026-08, from which the other revisions are derived."""

from typing import Any, Final

from hlsl_linalg.spec.access import MemoryAccess
from hlsl_linalg.spec.constraints.elements import Carries, Converts, CoversK, HasComponent, IsArithmetic
from hlsl_linalg.spec.constraints.matrices import AlignMultiple
from hlsl_linalg.spec.model import Operation
from hlsl_linalg.spec.revisions.members import MAKES_MATRIX, OFFSET, RW_BUFFER
from hlsl_linalg.spec.revisions.notation import (
    VALIDATOR,
    align,
    component_of,
    components,
    is_signed,
    lowers_to,
    matrix,
    of_kind,
    operation,
    parameter,
    sizes,
    typenames,
    vector,
)
from hlsl_linalg.spec.terms import apply

_ANY_VECTOR: Final = typenames("T") + of_kind("int", "N")
_VECTOR: Final = parameter("Vec", vector("T", "N"), "vector", "the vector")
_THREAD_MATRIX: Final = parameter(
    "MatrixA", matrix("MatrixCT", "M", "K", "MatrixUse::A", "MatrixScope::Thread"), "matrix", "the matrix"
)
_PLAIN_INPUT: Final = parameter("Vec", vector("InputTy", "K"), "vector", "the vector")
_INTERPRETED_INPUT: Final = parameter(
    "Vec", apply("InterpretedVector", "InputTy", "VecK", "InputCT"), "vector", "the vector"
)
_PLAIN_BIAS: Final = parameter("Bias", vector("BiasTy", "M"), "bias", "the bias")
_STORED_BIAS: Final = parameter("Bias", apply("VectorRef", "BiasCT", "M"), "bias", "the bias")
_OUTPUT: Final = vector("OutputTy", "M")
_OUTPUT_AND_INPUT: Final = typenames("OutputTy", "InputTy")
_OUTPUT_SIGN: Final = is_signed("OutputTy")

ARITHMETIC_INPUT: Final = IsArithmetic.model_construct(subject="InputTy", noun="the vector's element type")
ARITHMETIC_BIAS: Final = IsArithmetic.model_construct(subject="BiasTy", noun="the bias's element type")
INPUT_HAS_COMPONENT: Final = HasComponent.model_construct(subject="InputTy", imposed_by=VALIDATOR)
_DXIL_OUTPUT: Final = IsArithmetic.model_construct(
    subject="OutputTy", noun="the result's element type", or_packed=True, imposed_by=VALIDATOR
)
_OUTPUT_HAS_COMPONENT: Final = HasComponent.model_construct(subject="OutputTy", imposed_by=VALIDATOR)
_BIAS_HAS_COMPONENT: Final = HasComponent.model_construct(subject="BiasTy", imposed_by=VALIDATOR)
_ORIGIN_CARRIED: Final = Carries.model_construct(component="OriginCT", element="T", imposed_by=VALIDATOR)


def _function(key: str, name: str, summary: str, **fields: Any) -> Operation:
    return operation(key=key, name=name, owner=None, summary=summary, **fields)


def _multiply(scope: str, mixed: bool) -> Operation:
    out, left, right = ("OutCT", "ACT", "BCT") if mixed else ("CT",) * 3
    in_scope = f"MatrixScope::{scope}"
    return _function(
        f"multiply-{scope.lower()}{'-mixed' * mixed}",
        "Multiply",
        f"Multiplies an MxK by a KxN {scope} matrix"
        + (", into the component named." if mixed else " of one component."),
        template_parameters=components(*dict.fromkeys((out, left, right))) + sizes("M", "N", "K"),
        parameters=(
            parameter(
                "MatrixA", matrix(left, "M", "K", "MatrixUse::A", in_scope), "matrix", "the left factor", is_const=True
            ),
            parameter(
                "MatrixB",
                matrix(right, "K", "N", "MatrixUse::B", in_scope),
                "matrix",
                "the right factor",
                is_const=True,
            ),
        ),
        result=matrix(out, "M", "N", "MatrixUse::Accumulator", in_scope),
        lowering=lowers_to("MatrixMultiply", matrixA="MatrixA", matrixB="MatrixB"),
        **MAKES_MATRIX,
    )


def _multiply_add(interpreted: bool, stored: bool) -> Operation:
    on_input = (CoversK.model_construct(exactly=False),) if interpreted else (ARITHMETIC_INPUT, INPUT_HAS_COMPONENT)
    on_bias = () if stored else (ARITHMETIC_BIAS, _BIAS_HAS_COMPONENT)
    return _function(
        f"multiply-add{'-interpreted' * interpreted}{'-stored-bias' * stored}",
        "MultiplyAdd",
        f"Multiplies a Thread matrix by {'an interpreted' if interpreted else 'a'} vector, "
        f"and adds a bias{' from a buffer' * stored}.",
        template_parameters=_OUTPUT_AND_INPUT
        + components("InputCT") * interpreted
        + (components("BiasCT") if stored else typenames("BiasTy"))
        + sizes("M", "K")
        + sizes("VecK") * interpreted
        + components("MatrixCT"),
        parameters=(
            _THREAD_MATRIX,
            _INTERPRETED_INPUT if interpreted else _PLAIN_INPUT,
            _STORED_BIAS if stored else _PLAIN_BIAS,
        ),
        result=_OUTPUT,
        constraints=(*on_input, *on_bias, _DXIL_OUTPUT, _OUTPUT_HAS_COMPONENT),
        lowering=lowers_to(
            "MatVecMulAdd",
            matrix="MatrixA",
            isOutputSigned=_OUTPUT_SIGN,
            inputVector="Vec.Data" if interpreted else "Vec",
            inputInterpretation="InputCT" if interpreted else component_of("InputTy"),
            biasVector="ConvertedBias",
            biasInterpretation=component_of("OutputTy"),
        ),
    )


VECTOR_FUNCTIONS: Final = (
    _function(
        "make-interpreted-vector",
        "MakeInterpretedVector",
        "Labels a vector with the component that its bits already hold.",
        template_parameters=components("CT") + _ANY_VECTOR,
        parameters=(_VECTOR,),
        result=apply("InterpretedVector", "T", "N", "CT"),
        constraints=(Carries.model_construct(component="CT", element="T", imposed_by=VALIDATOR),),
    ),
    _function(
        "convert",
        "Convert",
        "Converts a vector from one component to another, rounding to nearest even and saturating.",
        template_parameters=components("DestCT", "OriginCT") + _ANY_VECTOR,
        parameters=(_VECTOR,),
        result=apply(
            "InterpretedVector",
            apply("__detail::ComponentTypeTraits", "DestCT", member="Type"),
            apply("__detail::DstN", "DestCT", "OriginCT", "N", member="Value"),
            "DestCT",
        ),
        constraints=(
            Converts.model_construct(differing=True),
            Carries.model_construct(component="DestCT", element=None, imposed_by=VALIDATOR),
            _ORIGIN_CARRIED,
        ),
        lowering=lowers_to("Convert", inputVector="Vec", inputInterpretation="OriginCT", outputInterpretation="DestCT"),
    ),
    _function(
        "convert-same",
        "Convert",
        "Labels a vector whose component stays the same.",
        template_parameters=components("DestCT", "OriginCT") + _ANY_VECTOR,
        parameters=(_VECTOR,),
        result=apply("InterpretedVector", "T", "N", "DestCT"),
        constraints=(Converts.model_construct(differing=False), _ORIGIN_CARRIED),
    ),
)

MATRIX_FUNCTIONS: Final = (
    _function(
        "accumulator-layout",
        "AccumulatorLayout",
        "Tells whether the device lays accumulators out like A or like B matrices.",
        result="MatrixUseEnum",
        lowering=lowers_to("MatrixQueryAccumulatorLayout"),
    ),
    *(_multiply(scope, mixed) for scope in ("Wave", "ThreadGroup") for mixed in (True, False)),
    _function(
        "multiply-vector",
        "Multiply",
        "Multiplies a Thread matrix by a vector.",
        template_parameters=_OUTPUT_AND_INPUT + sizes("M", "K") + components("MatrixCT"),
        parameters=(_THREAD_MATRIX, _PLAIN_INPUT),
        result=_OUTPUT,
        constraints=(
            ARITHMETIC_INPUT,
            _DXIL_OUTPUT,
            HasComponent.model_construct(subject="InputTy", component="MatrixCT", imposed_by=VALIDATOR),
        ),
        must_use_result=True,
        lowering=lowers_to(
            "MatVecMul", matrix="MatrixA", isOutputSigned=_OUTPUT_SIGN, inputVector="Vec", interpretation="MatrixCT"
        ),
    ),
    _function(
        "multiply-interpreted",
        "Multiply",
        "Multiplies a Thread matrix by an interpreted vector.",
        template_parameters=_OUTPUT_AND_INPUT
        + components("InputCT")
        + sizes("M", "K", "VecK")
        + components("MatrixCT"),
        parameters=(_THREAD_MATRIX, _INTERPRETED_INPUT),
        result=_OUTPUT,
        constraints=(CoversK.model_construct(exactly=True), _DXIL_OUTPUT),
        must_use_result=True,
        lowering=lowers_to(
            "MatVecMul", matrix="MatrixA", isOutputSigned=_OUTPUT_SIGN, inputVector="Vec.Data", interpretation="InputCT"
        ),
    ),
    *(_multiply_add(interpreted, stored) for stored in (False, True) for interpreted in (False, True)),
    _function(
        "outer-product",
        "OuterProduct",
        "Multiplies a column of M by a row of N, into a Thread accumulator.",
        template_parameters=components("CT") + typenames("InputTy") + sizes("M", "N"),
        parameters=(
            parameter("VecA", vector("InputTy", "M"), "vector", "the first vector"),
            parameter("VecB", vector("InputTy", "N"), "vector", "the second vector"),
        ),
        result=matrix("CT", "M", "N", "MatrixUse::Accumulator", "MatrixScope::Thread"),
        constraints=(ARITHMETIC_INPUT,),
        lowering=lowers_to("MatrixOuterProduct", isInputSigned=is_signed("InputTy"), vectorA="VecA", vectorB="VecB"),
        **MAKES_MATRIX,
    ),
    _function(
        "accumulate-vector",
        "InterlockedAccumulate",
        "Adds each element of a vector atomically to its place in a buffer.",
        template_parameters=align(64) + typenames("InputTy") + sizes("M"),
        parameters=(RW_BUFFER, OFFSET, parameter("Vec", vector("InputTy", "M"), "vector", "the vector")),
        constraints=(ARITHMETIC_INPUT, AlignMultiple.model_construct(multiple=64, imposed_by=VALIDATOR)),
        access=MemoryAccess.model_construct(
            kind="accumulate", unit="byte", offset_multiple=64, stride_multiple=1, layouts=(), constant_layout=False
        ),
        lowering=lowers_to(
            "VectorAccumulateToDescriptor", handle="Res", offset="StartOffset", align="Align", vector="Vec"
        ),
    ),
)
