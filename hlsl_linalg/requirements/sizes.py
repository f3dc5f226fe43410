"""How many bytes things take when they are packed tightly."""

from typing import Final

from hlsl_linalg.spec.components import COMPONENTS
from hlsl_linalg.spec.types import Matrix, VectorRef

BITS: Final = {component.code: component.bits for component in COMPONENTS}
_PACKED: Final = {component.code for component in COMPONENTS if component.scalar is None}


def matrix_bytes(matrix: Matrix) -> int:
    return matrix.rows * matrix.columns * BITS[matrix.component] // 8


def bias_bytes(bias: VectorRef) -> int:
    """Components without an HLSL type are loaded as whole `uint`s."""
    size = bias.length * BITS[bias.component] // 8
    return size + -size % 4 if bias.component in _PACKED else size
