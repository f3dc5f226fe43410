"""The 2605 preview, as its differences from 2026-08."""

from typing import Final

from hlsl_linalg.spec.constraints.arrays import ArrayFits, ArrayHolds
from hlsl_linalg.spec.constraints.elements import IsArithmetic
from hlsl_linalg.spec.constraints.matrices import AlignMultiple
from hlsl_linalg.spec.revisions.api_2026_08 import REVISION as NEIGHBOUR
from hlsl_linalg.spec.revisions.functions import ARITHMETIC_BIAS, ARITHMETIC_INPUT
from hlsl_linalg.spec.revisions.notation import VALIDATOR, Draft, parameter

_draft = Draft(NEIGHBOUR)
del _draft.operations["multiply-interpreted"], _draft.operations["accumulate-packed-array"]
_draft.change(*(key for key in _draft.operations if key != "splat"), nodiscard=False)

# The vector comes first.
_BUFFER, _OFFSET, _VECTOR = _draft.operations["accumulate-vector"].parameters
_draft.change("accumulate-vector", parameters=(_VECTOR, _BUFFER, _OFFSET))
_draft.order_operands("VectorAccumulateToDescriptor", "vector handle offset align")

# `Align` is a trailing argument, and nothing has to be a multiple of anything.
for _key, _operation in list(_draft.operations.items()):
    if _operation.access:
        _draft.change_access(_key, offset_multiple=1, stride_multiple=1, constant_layout=False, constant_stride=False)
        _draft.constrain(_key, without=AlignMultiple)
        _draft.without_template_parameters(_key, "Align")
    for _align in _operation.template_parameters:
        if _align.role == "align" and _key != "thread-accumulate":
            _trailing = parameter("Align", "uint", "align", "the alignment", default=_align.default)
            _draft.change(_key, parameters=(*_operation.parameters, _trailing))
_draft.send("thread-accumulate", align=0)

# A groupshared array holds converted values, and is indexed by its own elements.
_ON_ARRAYS: Final = ("load-array", "store-array", "accumulate-array")
_ARRAY_RULE: Final = (ArrayHolds.model_construct(accepts=("arithmetic scalar",)), ArrayFits.model_construct())
_draft.constrain(*_ON_ARRAYS, without=ArrayHolds, adding=_ARRAY_RULE)
_draft.change_access(*_ON_ARRAYS, unit="array element")
_draft.order_operands("MatrixAccumulateToMemory", "matrix memory offset stride layout")

# The header leaves the elements of a bias and of an outer product's vectors unchecked.
for _key in ("multiply-add", "multiply-add-interpreted"):
    _unchecked = ARITHMETIC_BIAS.model_copy(update={"imposed_by": VALIDATOR})
    _draft.change(
        _key, constraints=tuple(_unchecked if c is ARITHMETIC_BIAS else c for c in _draft.operations[_key].constraints)
    )
_draft.constrain(
    "outer-product",
    without=IsArithmetic,
    adding=(ARITHMETIC_INPUT.model_copy(update={"imposed_by": VALIDATOR, "or_packed": True}),),
)

for _key in ("multiply-add-interpreted", "multiply-add-interpreted-stored-bias"):
    *_first, _K, _VEC_K, _MATRIX_CT = _draft.operations[_key].template_parameters
    _draft.change(_key, template_parameters=(*_first, _VEC_K, _K, _MATRIX_CT))
_draft.order_operands(
    "MatVecMulAdd",
    "matrix isOutputSigned inputVector inputInterpretation biasVector biasInterpretation",
    biasInterpretation="control i32",
)

REVISION: Final = _draft.finish(
    name="preview-2605",
    summary="The preview releases v1.10.2605.24 and v1.10.2605.37 of DXC.",
    components=tuple(component for component in NEIGHBOUR.components if component.name != "BFloat16"),
    traits=tuple(
        name
        for name in NEIGHBOUR.traits
        if name not in ("is_same", "is_vector", "strip_vector_type", "is_arithmetic_vector")
    ),
    companions=(),
    enforces_k_limits=False,
)
