"""A uniform as the scalars that it is made of, each with a name such as `p.ldd`, `sizes.x` or `taps[2]`."""

from collections.abc import Mapping
from typing import Any, Final

from hlsl_linalg.spec.types import Array, Enumeration, Field, NumericMatrix, Record, Scalar, Type, Vector, vector_of

MOST_SCALARS: Final = 16_384
"""What a constant buffer can hold."""


def parts_of(type: Type) -> list[tuple[str, Type]]:
    """Each with what its name adds to that of the whole."""
    if isinstance(type, Record):
        return [(f".{field.name}", _type_of(field)) for field in type.fields]
    if isinstance(type, Vector) and type.length <= 4:
        return [(f".{letter}", type.element) for letter in "xyzw"[: type.length]]
    if isinstance(type, NumericMatrix):
        return [(f"[{row}]", vector_of(type.element, type.columns)) for row in range(type.rows)]
    return [(f"[{index}]", type.element) for index in range(type.length)] if isinstance(type, Vector | Array) else []


def _type_of(field: Field) -> Type:
    type = field.type
    return Scalar(type.name, type.kind, field.bit_width) if field.bit_width and isinstance(type, Scalar) else type


def scalars_in(name: str, type: Type) -> dict[str, Scalar]:
    if isinstance(type, Scalar | Enumeration):
        return {name: type.underlying if isinstance(type, Enumeration) else type}
    return {each: kind for suffix, part in parts_of(type) for each, kind in scalars_in(name + suffix, part).items()}


def assembled(name: str, type: Type, scalars: Mapping[str, Any]) -> Any:
    """The binding of a uniform. It is None if a scalar is missing, except that a struct may lack members."""
    if isinstance(type, Scalar | Enumeration):
        return scalars.get(name)
    parts = {suffix[1:]: assembled(name + suffix, part, scalars) for suffix, part in parts_of(type)}
    given = {key: value for key, value in parts.items() if value is not None}
    if isinstance(type, Record):
        return given or None
    return list(given.values()) if given and len(given) == len(parts) else None


def flattened(name: str, type: Type | None, binding: Any) -> dict[str, Any]:
    """The scalars that a binding gives. Packed bytes give none."""
    if isinstance(type, Record):
        given = binding if isinstance(binding, Mapping) else {}
        parts = [(suffix, part, given.get(suffix[1:])) for suffix, part in parts_of(type)]
    elif type and parts_of(type):
        items = binding if hasattr(binding, "__len__") and len(binding) == len(parts_of(type)) else ()
        parts = [(*part, item) for part, item in zip(parts_of(type), items, strict=False)]
    else:
        number = binding.item() if getattr(binding, "size", 0) == 1 else binding
        return {name: number} if isinstance(number, int | float) else {}
    return {key: value for suffix, part, item in parts for key, value in flattened(name + suffix, part, item).items()}
