"""What the built-ins of `ir/intrinsics.py` compute, for those that touch no memory but a texture's."""

from typing import Final

from hlsl_linalg.execute.convention import Implementation
from hlsl_linalg.execute.intrinsics import bits, geometry, maths, textures, waves
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.intrinsics import FUNCTIONS, METHODS

IMPLEMENTATIONS: Final = {
    **{FUNCTIONS[name]: each for part in (bits, geometry, maths, waves) for name, each in part.FUNCTIONS.items()},
    **{METHODS["typed", name]: each for name, each in textures.METHODS.items()},
}


def implementation_of(node: tree.Intrinsic) -> Implementation | None:
    return IMPLEMENTATIONS.get(node.builtin)
