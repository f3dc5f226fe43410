"""Runs small shaders that have a few Matrix types at hand."""

from tests.shaders import PRELUDE, expect

TILES = PRELUDE + (
    "template <int N> using T = Matrix<ComponentType::F32, N, 16, MatrixUse::Accumulator, MatrixScope::Wave>;"
    "using Tile = T<16>; static const MatrixLayoutEnum RM = MatrixLayout::RowMajor;\n"
)


def check(source, **options):
    return expect(source, prelude=TILES, **options)
