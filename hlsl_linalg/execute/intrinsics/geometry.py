"""The functions of whole vectors and numeric matrices."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from hlsl_linalg.execute.convention import Array, Call, Implementation
from hlsl_linalg.execute.intrinsics.plain import THREAD_AXES, components, plain, vector
from hlsl_linalg.spec.types import NumericMatrix


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.add.reduce(components(a * b), axis=0, dtype=a.dtype))


def _length(x: Array) -> Array:
    return np.asarray(np.sqrt(_dot(x, x)) if len(components(x)) > 1 else np.abs(components(x)[0]))


def _refract(incident: Array, normal: Array, ratio: Array) -> Array:
    cosine = _dot(incident, normal)
    square = 1 - ratio * ratio * (1 - cosine * cosine)
    return np.where(square >= 0, ratio * incident - (ratio * cosine + np.sqrt(square)) * normal, 0)


def _rows(call: Call, value: Array) -> Array:
    type = call.node.arguments[0].type
    rows = type.rows if isinstance(type, NumericMatrix) else 1
    return value.reshape(rows, -1, *value.shape[-THREAD_AXES:])


def _mul(call: Call, left: Array, right: Array) -> Array:
    if THREAD_AXES in (left.ndim, right.ndim):
        return np.asarray(left * right)
    rows = _rows(call, left)
    columns = right.reshape(rows.shape[1], -1, *right.shape[1:])
    product = rows[:, 0, None] * columns[0]
    for inner in range(1, len(columns)):
        product += rows[:, inner, None] * columns[inner]
    has_matrix = any(isinstance(argument.type, NumericMatrix) for argument in call.node.arguments)
    return np.asarray(product.reshape(-1, *product.shape[2:]) if has_matrix else product[0, 0])


def _determinant(rows: Sequence[Sequence[Array]]) -> Array:
    """By cofactors, which is exact for small integers, as elimination is not."""
    if len(rows) == 1:
        return rows[0][0]
    minors = [[[*row[:at], *row[at + 1 :]] for row in rows[1:]] for at in range(len(rows))]
    return np.asarray(sum((-1) ** at * rows[0][at] * _determinant(minor) for at, minor in enumerate(minors)))


FUNCTIONS: Final = {
    **plain(
        {
            "all": lambda x: components(x).all(axis=0),
            "any": lambda x: components(x).any(axis=0),
            "dot": _dot,
            "dot2add": lambda a, b, total: total + _dot(a.astype(np.float32), b.astype(np.float32)),
            "length": _length,
            "distance": lambda a, b: _length(a - b),
            "normalize": lambda x: x / np.sqrt(_dot(x, x)),
            "cross": lambda a, b: a[[1, 2, 0]] * b[[2, 0, 1]] - a[[2, 0, 1]] * b[[1, 2, 0]],
            "dst": lambda a, b: vector(np.ones_like(a[0]), a[1] * b[1], a[2], b[3]),
            "reflect": lambda incident, normal: incident - 2 * _dot(incident, normal) * normal,
            "refract": _refract,
            "faceforward": lambda normal, incident, surface: np.where(_dot(incident, surface) < 0, normal, -normal),
        },
        "thread",
    ),
    "mul": Implementation(_mul, "thread"),
    "determinant": Implementation(lambda call, x: _determinant(list(_rows(call, x))), "thread"),
    "transpose": Implementation(lambda call, x: _rows(call, x).swapaxes(0, 1).reshape(x.shape), "moved"),
}
