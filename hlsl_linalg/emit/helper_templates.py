"""The header's helper templates as HLSL, with their specialisations drawn from the model's tables."""

from collections.abc import Iterable
from typing import NamedTuple

from hlsl_linalg.spec import types
from hlsl_linalg.spec.components import ARITHMETIC_TYPES, INTEGER_TYPES, PACKED_TYPES, UNSIGNED_TYPES, Component
from hlsl_linalg.spec.model import Revision
from hlsl_linalg.spec.types import Scalar

_16_BIT = "__HLSL_ENABLE_16_BIT"


class Struct(NamedTuple):
    parameters: str
    name: str
    """With its arguments, if it is a specialisation."""
    members: tuple[str, ...]
    condition: str = ""
    """The `#if` that it stands under."""


def _value(parameters: str, name: str, value: str, condition: str = "") -> Struct:
    return Struct(parameters, name, (f"static const bool value = {value};",), condition)


def _type_set(name: str, members: Iterable[Scalar], inside: bool = True) -> list[Struct]:
    """`half` always exists; the 16-bit integers do not."""
    conditions = {each.name: _16_BIT if each in (types.INT16, types.UINT16) else "" for each in members}
    return [
        _value("typename T", name, str(not inside).lower()),
        *(_value("", f"{name}<{type}>", str(inside).lower(), condition) for type, condition in conditions.items()),
    ]


def _needs_16bit(component: Component) -> bool:
    return component.scalar is not None and component.bits == 16


def _component_traits(parameters: str, name: str, scalar: str | None, bits: int, condition: str = "") -> Struct:
    members = (
        f"using Type = {scalar or 'uint'};",
        f"static const bool IsNativeScalar = {str(bool(scalar)).lower()};",
        f"static const uint ElementsPerScalar = {1 if scalar else 32 // bits};",
    )
    return Struct(parameters, name, members, condition)


def _sizes(parameters: str, name: str, **values: str) -> Struct:
    return Struct(parameters, name, tuple(f"static const SIZE_TYPE {key} = {value};" for key, value in values.items()))


def helper_templates(revision: Revision) -> dict[str, tuple[str, list[Struct]]]:
    """For each trait, a sentence about it and its structs; each uses only those before it."""
    components = {
        f"ComponentType::{each.name}": (each, _16_BIT * _needs_16bit(each))
        for each in sorted(revision.components, key=_needs_16bit)
    }
    packed = " || ".join(f"hlsl::is_same<T, {type}>::value" for type in PACKED_TYPES)
    stripped = "typename strip_vector_type<T>::type"
    return {
        "enable_if": (
            "Has a `type` only if the condition holds, so that an overload can opt out.",
            [
                Struct("bool Condition, typename T", "enable_if", ()),
                Struct("typename T", "enable_if<true, T>", ("using type = T;",)),
            ],
        ),
        "is_same": (
            "Whether two types are one.",
            [_value("typename T, typename U", "is_same", "false"), _value("typename T", "is_same<T, T>", "true")],
        ),
        "is_arithmetic": (
            "Whether T is a numeric scalar of definite size.",
            _type_set("is_arithmetic", ARITHMETIC_TYPES),
        ),
        "is_signed": ("False for the unsigned integers alone.", _type_set("is_signed", UNSIGNED_TYPES, inside=False)),
        "is_integral_or_packed_integral": (
            "Whether T is an integer, or four packed ones.",
            _type_set("is_integral_or_packed_integral", INTEGER_TYPES + PACKED_TYPES),
        ),
        "is_vector": (
            "Whether T is a vector.",
            [
                _value("typename T", "is_vector", "false"),
                _value("typename T, uint N", "is_vector<vector<T, N> >", "true"),
            ],
        ),
        "strip_vector_type": (
            "A vector's element type; any other type as it is.",
            [
                Struct("typename T", "strip_vector_type", ("using type = T;",)),
                Struct("typename T, SIZE_TYPE N", "strip_vector_type<vector<T, N> >", ("using type = T;",)),
            ],
        ),
        "is_arithmetic_vector": (
            "Whether T is arithmetic, or a vector of such a type.",
            [_value("typename T", "is_arithmetic_vector", f"is_arithmetic<{stripped}>::value")],
        ),
        "ComponentTypeTraits": (
            "The HLSL scalar that holds a component, and how many fit in one.",
            [
                _component_traits("ComponentEnum CT", "ComponentTypeTraits", None, 8),
                *(
                    _component_traits("", f"ComponentTypeTraits<{name}>", each.scalar, each.bits, condition)
                    for name, (each, condition) in components.items()
                    if each.bits != 8
                ),
            ],
        ),
        "TypeTraits": (
            "The component that an HLSL scalar stands for.",
            [
                Struct(
                    "typename T",
                    "TypeTraits",
                    ("static const ComponentEnum CompType = (ComponentEnum)dxil::ComponentType::Invalid;",),
                ),
                *(
                    Struct(
                        "", f"TypeTraits<{each.scalar}>", (f"static const ComponentEnum CompType = {name};",), condition
                    )
                    for name, (each, condition) in components.items()
                    if each.scalar
                ),
            ],
        ),
        "ScalarCountFromPackedComponents": (
            "How many scalars hold Count components.",
            [
                _sizes(
                    "ComponentEnum CT, SIZE_TYPE Count",
                    "ScalarCountFromPackedComponents",
                    ElementsPerScalar="ComponentTypeTraits<CT>::ElementsPerScalar",
                    Value="(Count + ElementsPerScalar - 1) / ElementsPerScalar",
                )
            ],
        ),
        "DstN": (
            "How many scalars a vector of N has after a conversion.",
            [
                _sizes(
                    "ComponentEnum DestCT, ComponentEnum OriginCT, int N",
                    "DstN",
                    Count="N * ComponentTypeTraits<OriginCT>::ElementsPerScalar",
                    Value="ScalarCountFromPackedComponents<DestCT, Count>::Value",
                )
            ],
        ),
        "DimMN": (
            "A matrix's shape, transposed on request.",
            [
                _sizes(
                    "SIZE_TYPE Rows, SIZE_TYPE Columns, bool Transpose",
                    "DimMN",
                    M="Transpose ? Columns : Rows",
                    N="Transpose ? Rows : Columns",
                )
            ],
        ),
        "IsComponentTypeAvailable": (
            "False for the 16-bit scalar components while 16-bit types are off.",
            [
                _value("ComponentEnum CT", "IsComponentTypeAvailable", "true"),
                *(
                    _value("", f"IsComponentTypeAvailable<{name}>", "false", f"!{condition}")
                    for name, (_, condition) in components.items()
                    if condition
                ),
            ],
        ),
        "IsCompatibleVectorElement": (
            "Whether a vector of T can hold the component.",
            [
                Struct(
                    "ComponentEnum CT, typename T",
                    "IsCompatibleVectorElement",
                    (
                        f"static const bool IsPackedCarrier = {packed};",
                        "static const bool value = IsComponentTypeAvailable<CT>::value && "
                        "(hlsl::is_same<T, typename ComponentTypeTraits<CT>::Type>::value || "
                        "(IsPackedCarrier && !ComponentTypeTraits<CT>::IsNativeScalar));",
                    ),
                )
            ],
        ),
        "DefaultAlign": (
            "Four bytes for each scalar along the matrix's shorter side, and at most 16.",
            [
                _sizes(
                    "ComponentEnum CT, SIZE_TYPE M, SIZE_TYPE N",
                    "DefaultAlign",
                    Scalars="ScalarCountFromPackedComponents<CT, (M < N ? M : N)>::Value",
                    Value="Scalars < 4 ? 4 * Scalars : 16",
                )
            ],
        ),
    }
