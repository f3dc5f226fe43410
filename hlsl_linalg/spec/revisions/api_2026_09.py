"""2026-09, as its differences from 2026-08."""

from typing import Final

from hlsl_linalg.spec.constraints.arrays import ArrayHolds
from hlsl_linalg.spec.constraints.elements import Carries, HasComponent
from hlsl_linalg.spec.constraints.matrices import AlignMultiple, ScopeIs
from hlsl_linalg.spec.revisions.api_2026_08 import REVISION as NEIGHBOUR
from hlsl_linalg.spec.revisions.functions import INPUT_HAS_COMPONENT
from hlsl_linalg.spec.revisions.notation import HEADER, VALIDATOR, Draft, align, component_of
from hlsl_linalg.spec.terms import apply

_draft = Draft(NEIGHBOUR)
_ON_BUFFERS: Final = ("load-buffer", "load-rw-buffer", "store-buffer", "accumulate-buffer")
_ARRAY_ACCUMULATES: Final = ("accumulate-array", "accumulate-packed-array")

# Wave and ThreadGroup matrices need only 4-byte alignment, and promise what their shape suggests.
_ALIGN: Final = align(apply("__detail::DefaultAlign", "CT", "M", "N", member="Value"))
for _key in _ON_BUFFERS:
    _draft.change(_key, template_parameters=_ALIGN + _draft.operations[_key].template_parameters[1:])
_draft.constrain(
    *_ON_BUFFERS, without=AlignMultiple, adding=(AlignMultiple.model_construct(multiple=4, imposed_by=VALIDATOR),)
)
_draft.change_access(*_ON_BUFFERS, offset_multiple=4, stride_multiple=4, direct3d_multiples=(128, 16))
_draft.change_access("load-array", "store-array", *_ARRAY_ACCUMULATES, offset_multiple=4, stride_multiple=4)
_draft.change_access("load-buffer", "load-rw-buffer", constant_layout=False)

# Any array of integers holds any matrix.
_ARRAY_RULE: Final = ArrayHolds.model_construct(accepts=("element", "integer"))
_draft.constrain("load-array", "store-array", without=ArrayHolds, adding=(_ARRAY_RULE,))

# Accumulating into an array converts nothing, and is open to ThreadGroup matrices.
for _key in _ARRAY_ACCUMULATES:
    _draft.without_template_parameters(_key, "TargetCT", "ScopeLocal")
_draft.constrain(*_ARRAY_ACCUMULATES, without=ScopeIs)
_draft.constrain("accumulate-array", adding=(ArrayHolds.model_construct(accepts=("element",), imposed_by=HEADER),))
_draft.order_operands("MatrixAccumulateToMemory", "matrix memory offset stride layout")

# A vector is sent as what it is, and the header refuses one that cannot hold its component.
_draft.send("multiply-vector", interpretation=component_of("InputTy"))
_draft.constrain("multiply-vector", without=HasComponent, adding=(INPUT_HAS_COMPONENT,))
_CARRIED: Final[dict[str, dict[str, str | None]]] = {
    "make-interpreted-vector": {"CT": "T"},
    "convert": {"DestCT": None, "OriginCT": "T"},
    "convert-same": {"OriginCT": "T"},
    "multiply-interpreted": {"InputCT": "InputTy"},
    "multiply-add-interpreted": {"InputCT": "InputTy"},
    "multiply-add-interpreted-stored-bias": {"InputCT": "InputTy"},
}
for _key, _carried in _CARRIED.items():
    _added = (Carries.model_construct(component=c, element=e, imposed_by=HEADER) for c, e in _carried.items())
    _draft.constrain(_key, without=Carries, adding=tuple(_added))

_draft.order_operands("FillMatrix", "isInputSigned value", isInputSigned="control i1")
_draft.order_operands("MatrixOuterProduct", "isInputSigned vectorA vectorB", isInputSigned="control i1")

REVISION: Final = _draft.finish(
    name="2026-09",
    summary="The newest draft of proposal 0035, with the header that followed it. No release ships it yet.",
    traits=(*NEIGHBOUR.traits, "IsComponentTypeAvailable", "IsCompatibleVectorElement", "DefaultAlign"),
    writes_usage_records=True,
    opcode_base=311,
    builtin_prefix="dx::__builtin_LinAlg_",
)
