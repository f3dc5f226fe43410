"""What a device profile may hold: D3D12's enumeration entries, under D3D12's names."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import Annotated, Any, Final, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails

from hlsl_linalg.project.configuration.validation import keys_of, mismatch, schema_text, unknown_key
from hlsl_linalg.requirements.devices.device import DATATYPES, Capability, Device, Support, with_implied
from hlsl_linalg.requirements.usage.records import GROUP_SHARED, RAW_BUFFER, Kind, Shape
from hlsl_linalg.source.wording import nearest, suggestion
from hlsl_linalg.spec.threads import MAX_GROUP_SIZE, WAVE_SIZES
from hlsl_linalg.spec.types import COMPONENT_NAMES

VERSION: Final = 1
_NONE: Final = 0
_TYPES: Final = {name: code for code, (name, _) in DATATYPES.items()}
_TIERS: Final = {"NOT_SUPPORTED": 0, "TIER_1_0": 0x10, "TIER_1": 0x10}
_EXPECTED: Final = {
    "string_type": "a string in quotes",
    "list_type": "a list of entries",
    "model_type": "a table with named fields",
    "int_type": "a whole number",
    "greater_than_equal": "at least {ge}",
    "less_than_equal": "at most {le}",
    "string_too_short": "some text",
}


def _datatype(value: object, *, or_none: bool = False) -> int:
    """The DXIL code of a D3D12 name or number."""
    names = _TYPES | {"NONE": _NONE} if or_none else _TYPES
    numbers = {DATATYPES[code][1] if code else 0: code for code in names.values()}
    if type(value) is int and value in numbers:
        return numbers[value]
    name = value.removeprefix("D3D12_LINEAR_ALGEBRA_DATATYPE_") if isinstance(value, str) else ""
    if name in names:
        return names[name]
    in_hlsl = {COMPONENT_NAMES[code]: own for own, code in _TYPES.items()}
    hint = suggestion(in_hlsl.get(name, name), names)
    raise ValueError(mismatch(f"one of {', '.join(names)}, or its D3D12 number", value) + hint)


def _support(value: object) -> int:
    if type(value) is int and 0 <= value <= sum(Support):
        return value
    names = list(Support.__members__)
    if not isinstance(value, list):
        raise ValueError(mismatch(f"a list of {', '.join(names)}, or their sum as a number", value))
    words = [str(word).removeprefix("D3D12_LINEAR_ALGEBRA_MULTIPLICATION_SUPPORT_FLAG_") for word in value]
    for word in words:
        if word not in names:
            raise ValueError(mismatch(f"one of {', '.join(names)}", word) + suggestion(word, names))
    return reduce(or_, (Support[word].value for word in words), 0)


def _tier(value: object) -> int:
    name = value.removeprefix("D3D12_LINEAR_ALGEBRA_").removeprefix("TIER_") if isinstance(value, str) else None
    for known, number in _TIERS.items():
        if name == known.removeprefix("TIER_"):
            return number
    if type(value) is int and value in _TIERS.values():
        return value
    raise ValueError(mismatch('"TIER_1_0" (16) or "NOT_SUPPORTED" (0)', value))


def _truth(value: object) -> bool:
    if isinstance(value, int) and value in (0, 1):
        return bool(value)
    raise ValueError(mismatch("true or false", value))


def _wave_size(value: int) -> int:
    if value not in WAVE_SIZES:
        raise ValueError(mismatch(f"a power of two from {WAVE_SIZES[0]} to {WAVE_SIZES[-1]}", value))
    return value


def _type_schema(*extra: str | int) -> WithJsonSchema:
    names = [*_TYPES, *(word for word in extra if isinstance(word, str))]
    in_full = [f"D3D12_LINEAR_ALGEBRA_DATATYPE_{name}" for name in names]
    numbers = [*(number for _, number in DATATYPES.values()), *(word for word in extra if isinstance(word, int))]
    return WithJsonSchema({"enum": [*names, *in_full, *numbers]})


_FLAG_SCHEMA: Final = {
    "anyOf": [
        {"type": "integer", "minimum": 0, "maximum": sum(Support)},
        {"type": "array", "items": {"pattern": f"^(D3D12_\\w+_FLAG_)?({'|'.join(Support.__members__)})$"}},
    ]
}
_TIER_SCHEMA: Final = {
    "enum": [*_TIERS, *(f"D3D12_LINEAR_ALGEBRA_TIER_{n}" for n in ("1_0", 1, "NOT_SUPPORTED")), 0, 16]
}

Datatype = Annotated[int, BeforeValidator(_datatype), _type_schema()]
BiasType = Annotated[int, BeforeValidator(lambda value: _datatype(value, or_none=True)), _type_schema("NONE", 0)]
Flags = Annotated[int, BeforeValidator(_support), WithJsonSchema(_FLAG_SCHEMA)]
Tier = Annotated[int, BeforeValidator(_tier), WithJsonSchema(_TIER_SCHEMA)]
Truth = Annotated[bool, BeforeValidator(_truth), WithJsonSchema({"enum": [True, False, 1, 0]})]
WaveSize = Annotated[int, AfterValidator(_wave_size), WithJsonSchema({"enum": list(WAVE_SIZES)})]
Positive = Annotated[int, Field(ge=1)]


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)

    def _require_order(self, least: str, most: str) -> None:
        if getattr(self, least) > getattr(self, most):
            raise ValueError(f"{least} is {getattr(self, least)}, which is above {most}, {getattr(self, most)}")


class MatrixShape(_Table):
    """A native tile: an M x K matrix times a K x N one. Every whole multiple of it is supported."""

    M: Positive
    K: Positive
    N: Positive


class _Tiled(_Table):
    MinWaveSize: Positive
    MaxWaveSize: Positive
    Shape: MatrixShape

    @model_validator(mode="after")
    def _check_wave_sizes(self) -> Self:
        self._require_order("MinWaveSize", "MaxWaveSize")
        return self

    def _capability(self, kind: Kind, types: tuple[int, ...], device_sizes: tuple[int, ...], **rest: Any) -> Capability:
        sizes = tuple(size for size in device_sizes if self.MinWaveSize <= size <= self.MaxWaveSize)
        return Capability(kind, types, Shape(self.Shape.M, self.Shape.N, self.Shape.K), sizes, **rest)


class ConstructionEntry(_Tiled):
    """D3D12_LINEAR_ALGEBRA_MATRIX_CONSTRUCTION_ENUMERATION_ENTRY"""

    ComponentType: Datatype

    def capability(self, device_sizes: tuple[int, ...]) -> Capability:
        return self._capability(Kind.MatrixConstruction, (self.ComponentType,), device_sizes)


class _Multiply(_Tiled):
    MatrixAComponentType: Datatype
    MatrixBComponentType: Datatype
    AccumulatorComponentType: Datatype
    SupportFlags: Flags

    def _multiply(self, kind: Kind, device_sizes: tuple[int, ...], **rest: Any) -> Capability:
        types = self.AccumulatorComponentType, self.MatrixAComponentType, self.MatrixBComponentType
        return self._capability(kind, types, device_sizes, support=Support(self.SupportFlags), **rest)


class WaveMultiplyEntry(_Multiply):
    """D3D12_LINEAR_ALGEBRA_WAVE_MATRIX_MULTIPLY_ENUMERATION_ENTRY"""

    def capability(self, device_sizes: tuple[int, ...]) -> Capability:
        return self._multiply(Kind.WaveMatrixMultiply, device_sizes)


class GroupMultiplyEntry(_Multiply):
    """D3D12_LINEAR_ALGEBRA_THREADGROUP_MATRIX_MULTIPLY_ENUMERATION_ENTRY"""

    MinThreadGroupSize: Annotated[int, Field(ge=1, le=MAX_GROUP_SIZE)]
    MaxThreadGroupSize: Positive
    PreferredThreadGroupSize: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _check_group_sizes(self) -> Self:
        self._require_order("MinThreadGroupSize", "MaxThreadGroupSize")
        return self

    def capability(self, device_sizes: tuple[int, ...]) -> Capability:
        least, most = self.MinThreadGroupSize, min(self.MaxThreadGroupSize, MAX_GROUP_SIZE)
        return self._multiply(
            Kind.ThreadGroupMatrixMultiply,
            device_sizes,
            group_sizes=range(least, most + 1, least),
            preferred_group_size=self.PreferredThreadGroupSize,
        )


class VectorMultiplyEntry(_Table):
    """D3D12_LINEAR_ALGEBRA_THREAD_VECTOR_MATRIX_MULTIPLY_ENUMERATION_ENTRY"""

    VectorInputType: Datatype
    MatrixInputType: Datatype
    BiasInputType: BiasType
    VectorResultType: Datatype
    SupportFlags: Flags

    def capability(self, device_sizes: tuple[int, ...]) -> Capability:
        types = self.VectorResultType, self.MatrixInputType, self.VectorInputType
        support = Support(self.SupportFlags)
        return Capability(Kind.ThreadMatrixVectorMultiply, types, support=support, bias=self.BiasInputType or None)


class OuterProductEntry(_Table):
    """D3D12_LINEAR_ALGEBRA_THREAD_OUTER_PRODUCT_ENUMERATION_ENTRY"""

    InputComponentType: Datatype
    ResultComponentType: Datatype

    def capability(self, device_sizes: tuple[int, ...]) -> Capability:
        return Capability(Kind.OuterProduct, (self.ResultComponentType, self.InputComponentType))


class AccumulateEntry(_Table):
    """D3D12_LINEAR_ALGEBRA_ATOMIC_ACCUMULATE_STORE_ENUMERATION_ENTRY"""

    ComponentType: Datatype
    RWByteAddressBufferSupported: Truth
    GroupSharedSupported: Truth

    def capability(self, device_sizes: tuple[int, ...]) -> Capability:
        destinations = RAW_BUFFER * self.RWByteAddressBufferSupported | GROUP_SHARED * self.GroupSharedSupported
        return Capability(Kind.AccumulateStore, (self.ComponentType,), destinations=destinations)


class Profile(_Table):
    """What one device and driver report about linear algebra."""

    json_schema: str = Field("", alias="$schema", description="For editors; ignored.")
    version: Literal[1] = Field(description="The version of this format.")
    name: Annotated[str, Field(min_length=1)] | None = Field(None, description="For reports. Default: the file's name.")
    description: str = Field("", description="Free text, such as the driver's version and the date.")
    LinearAlgebraTier: Tier
    WaveLaneCountMin: WaveSize
    WaveLaneCountMax: WaveSize
    MatrixConstruction: list[ConstructionEntry] = []
    WaveMatrixMultiply: list[WaveMultiplyEntry] = []
    ThreadGroupMatrixMultiply: list[GroupMultiplyEntry] = []
    ThreadVectorMatrixMultiply: list[VectorMultiplyEntry] = []
    ThreadOuterProduct: list[OuterProductEntry] = []
    AccumulateStore: list[AccumulateEntry] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._require_order("WaveLaneCountMin", "WaveLaneCountMax")
        for field in ("ThreadVectorMatrixMultiply", "AccumulateStore"):
            first: dict[object, int] = {}
            entries = [entry.capability(()) for entry in getattr(self, field)]
            for index, entry in enumerate(entries):
                earlier = first.setdefault((entry.types, entry.bias), index)
                if entries[earlier] != entry:
                    raise ValueError(f"{field}[{index}]: has the types of {field}[{earlier}], but disagrees with it")
        results = {entry.ResultComponentType for entry in self.ThreadOuterProduct}
        for index, store in enumerate(self.AccumulateStore):
            if store.ComponentType in results and not store.RWByteAddressBufferSupported:
                key = f"AccumulateStore[{index}].RWByteAddressBufferSupported"
                raise ValueError(f"{key}: expected true, as an outer product gives this type")
        return self

    def device(self, default_name: str) -> Device:
        sizes = tuple(size for size in WAVE_SIZES if self.WaveLaneCountMin <= size <= self.WaveLaneCountMax)
        listed = [entry.capability(sizes) for _, value in self if isinstance(value, list) for entry in value]
        usable = [each for each in listed if each.support & Support.SUPPORTED and each.wave_sizes]
        return Device(self.name or default_name, sizes, with_implied(usable), has_linalg=bool(self.LinearAlgebraTier))


def json_schema() -> str:
    return schema_text(Profile, "hlsl-linalg device profile")


def mistakes(invalid: ValidationError) -> Iterator[str]:
    """Each field that is wrong, with what was expected."""
    errors = invalid.errors()
    for error in errors:
        if error["loc"] == ("version",) and error["type"] != "missing":
            # The other fields may mean something else there.
            newer = type(error["input"]) is int and error["input"] > VERSION
            yield f"version: {mismatch(str(VERSION), error['input'])}{'; upgrade hlsl-linalg' * newer}"
            return
    meant = {(*each["loc"][:-1], _meant(each)) for each in errors if each["type"] == "extra_forbidden"}
    for error in errors:
        if error["loc"] not in meant or error["type"] != "missing":
            key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
            yield ": ".join(filter(None, (key.removeprefix("."), _explain(error))))


def _keys_beside(error: ErrorDetails) -> list[str]:
    table: type[BaseModel] = Profile
    for step in error["loc"][:-1]:
        if isinstance(step, str):
            annotation: Any = table.model_fields[step].annotation
            table = next(iter(get_args(annotation)), annotation)
    return keys_of(table)


def _meant(error: ErrorDetails) -> str | None:
    return nearest(str(error["loc"][-1]), _keys_beside(error))


def _explain(error: ErrorDetails) -> str:
    kind = error["type"]
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind == "missing":
        return f"is missing; write {VERSION}" if error["loc"] == ("version",) else "is missing"
    if kind == "extra_forbidden":
        # In TOML, a key that follows a table's heading falls into that table.
        if len(error["loc"]) > 1 and error["loc"][-1] in Profile.model_fields:
            return "belongs at the top of the file, above the first [[table]]"
        return unknown_key(error["loc"][-1], _keys_beside(error))
    expected = _EXPECTED.get(kind, error["msg"]).format_map(error.get("ctx", {}))
    if error["loc"][-1:] == ("Shape",):
        expected = "a table with M, K and N"
    return mismatch(expected, error["input"])


if __name__ == "__main__":
    print(json_schema())
