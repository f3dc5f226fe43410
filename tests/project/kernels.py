"""The smallest kernels that give the findings which the project's machinery is tested with."""

HEAD = """\
#include <dx/linalg.h>
using namespace dx::linalg;
RWByteAddressBuffer Out;
using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
"""
FIRST_LINE = 8
"""The line of a kernel's first statement."""


def store(stride=64, offset=0, align=""):
    return f"tile.Store{align}(Out, {offset}, {stride}, MatrixLayout::RowMajor);"


def kernel(*statements, head=HEAD):
    body = "\n".join(statements)
    return f"{head}[numthreads(32, 1, 1)]\nvoid main() {{\nTile tile = Tile::Splat(0.0f);\n{body}\n}}\n"


CLEAN = kernel(store())
OVERLAPPING = kernel(store(32))
"""Gives `stride-too-small`."""
BY_STRIDE = kernel(store("STRIDE"))
"""Gives `stride-too-small` when STRIDE is below 64."""

OLD_STORE = "tile.Store(Out, 0, 64, MatrixLayout::RowMajor, 128);"
"""Written for the preview: gives `other-revision`, with a fix that makes it `NEW_STORE`."""
NEW_STORE = store(align="<128>")
