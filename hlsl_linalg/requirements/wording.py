"""Needs in a shader author's words."""

from collections.abc import Iterable, Sequence

from hlsl_linalg.requirements.usage.records import MULTIPLIES, RAW_BUFFER, Kind, Need, Shape
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.types import COMPONENT_NAMES, USES


def component(code: int) -> str:
    return COMPONENT_NAMES.get(code, "Invalid")


def signature(kind: Kind, types: Sequence[int]) -> str:
    result, *inputs = map(component, types)
    if kind in MULTIPLIES:
        return f"{inputs[0]} x {inputs[1]} -> {result}"
    if kind is Kind.ThreadMatrixVectorMultiply:
        return f"{inputs[0]} matrix x {inputs[1]} vector -> {result}"
    return f"{inputs[0]} x {inputs[0]} -> {result}" if inputs else result


def dimensions(shape: Shape) -> str:
    """Rows by columns for a single matrix, as its type spells them."""
    if all(shape):
        return f"M={shape.m} N={shape.n} K={shape.k}"
    return "{}x{}".format(*filter(None, (shape.m, shape.k, shape.n)))


def operation(need: Need, *, with_shape: bool = False) -> str:
    types = signature(need.kind, need.types)
    if need.kind is Kind.MatrixConstruction:
        if with_shape:
            return f"{dimensions(need.shape)} {types} {USES[need.shape.use]} matrices"
        return f"Wave or ThreadGroup matrices of {types}"
    if need.kind in MULTIPLIES:
        shape = f" at {dimensions(need.shape)}" if with_shape else ""
        return f"the {need.kind.name.removesuffix('MatrixMultiply')} multiply {types}{shape}"
    if need.kind is Kind.ThreadMatrixVectorMultiply:
        return f"the multiply {types}{' with a bias' * need.has_bias}"
    if need.kind is Kind.OuterProduct:
        return f"the outer product {types}"
    return f"accumulating {types} into {destination(need.flags)}"


def destination(flag: int) -> str:
    return "a buffer" if flag == RAW_BUFFER else "groupshared memory"


def listing(sizes: Iterable[int], conjunction: str = "or") -> str:
    return either(map(str, sorted(sizes)), conjunction)
