"""The header's helper templates, such as `hlsl::enable_if` and `__detail::DstN`, as functions."""

from collections.abc import Callable
from typing import Final, NamedTuple

from hlsl_linalg.spec.components import ARITHMETIC_TYPES, PACKED_TYPES, UNSIGNED_TYPES, Scalars, strip_vector
from hlsl_linalg.spec.types import BOOL, COMPONENT_ENUM, INT, UINT, Type, Value, Vector

HLSL: Final = "hlsl"
DETAIL: Final = "dx::linalg::__detail"

Members = dict[str, Type | Value]


class Trait(NamedTuple):
    namespace: str
    kinds: tuple[str, ...]
    """`typename`, or the type of each parameter."""
    members: Callable[..., Members]
    """Takes the `Scalars` and the arguments."""


def _truth(value: bool) -> Members:
    return {"value": Value(BOOL, int(value))}


def _component_traits(scalars: Scalars, code: int) -> Members:
    return {
        "Type": scalars.element_type(code),
        "IsNativeScalar": Value(BOOL, int(code in scalars.native)),
        "ElementsPerScalar": Value(UINT, scalars.per_scalar(code)),
    }


def _integers(**values: int) -> Members:
    return {name: Value(INT, value) for name, value in values.items()}


def _default_align(scalars: Scalars, code: int, rows: int, columns: int) -> Members:
    return _integers(Value=min(max(4 * scalars.scalar_count(code, min(rows, columns)), 4), 16))


_TYPE: Final = ("typename",)
_COMPONENT: Final = "ComponentEnum"

TRAITS: Final = {
    "enable_if": Trait(HLSL, ("bool", "typename"), lambda _, holds, type: {"type": type} if holds else {}),
    "is_same": Trait(HLSL, _TYPE * 2, lambda _, one, other: _truth(one is other)),
    "is_arithmetic": Trait(HLSL, _TYPE, lambda _, type: _truth(type in ARITHMETIC_TYPES)),
    "is_signed": Trait(HLSL, _TYPE, lambda _, type: _truth(type not in UNSIGNED_TYPES)),
    "is_vector": Trait(HLSL, _TYPE, lambda _, type: _truth(isinstance(type, Vector))),
    "strip_vector_type": Trait(HLSL, _TYPE, lambda _, type: {"type": strip_vector(type)}),
    "is_arithmetic_vector": Trait(HLSL, _TYPE, lambda _, type: _truth(strip_vector(type) in ARITHMETIC_TYPES)),
    "ComponentTypeTraits": Trait(DETAIL, (_COMPONENT,), _component_traits),
    "TypeTraits": Trait(DETAIL, _TYPE, lambda s, type: {"CompType": Value(COMPONENT_ENUM, s.component_of(type))}),
    "DstN": Trait(
        DETAIL,
        (_COMPONENT, _COMPONENT, "int"),
        lambda s, target, source, length: _integers(Value=s.scalar_count(target, length * s.per_scalar(source))),
    ),
    "DimMN": Trait(
        DETAIL,
        ("int", "int", "bool"),
        lambda _, rows, columns, swap: _integers(M=columns, N=rows) if swap else _integers(M=rows, N=columns),
    ),
    "ScalarCountFromPackedComponents": Trait(
        DETAIL,
        (_COMPONENT, "int"),
        lambda s, code, count: _integers(Value=s.scalar_count(code, count), ElementsPerScalar=s.per_scalar(code)),
    ),
    "IsComponentTypeAvailable": Trait(DETAIL, (_COMPONENT,), lambda s, code: _truth(not s.is_disabled(code))),
    "IsCompatibleVectorElement": Trait(
        DETAIL,
        (_COMPONENT, "typename"),
        lambda s, code, type: (
            _truth(s.carries(type, code)) | {"IsPackedCarrier": Value(BOOL, int(type in PACKED_TYPES))}
        ),
    ),
    "DefaultAlign": Trait(DETAIL, (_COMPONENT, "int", "int"), _default_align),
}
