"""Wraps a few statements in a shader that has a matrix of every common kind."""

from textwrap import dedent

DECLARATIONS = """
#define M(c, m, n, use, scope) Matrix<ComponentType::c, m, n, MatrixUse::use, MatrixScope::scope>
using A = M(F16, 16, 32, A, Wave);
using B = M(F16, 32, 8, B, Wave);
using Acc = M(F32, 16, 8, Accumulator, Wave);
using Weights = M(F16, 8, 16, A, Thread);
groupshared float Floats[1024];
groupshared int Ints[1024];
groupshared uint Uints[1024];
groupshared uint8_t4_packed Packed[1024];
uint Unknown;
"""
SETUP = {
    "a": "A a = A::Splat(1);",
    "b": "B b = B::Splat(1);",
    "acc": "Acc acc = Acc::Splat(0);",
    "w": "Weights w = Weights::Load<MatrixLayout::MulOptimal>(In, 0, 0);",
    "x": "vector<half, 16> x = 1;",
}


def kernel(body, *locals):
    setup = " ".join(SETUP[name] for name in locals)
    return f"{DECLARATIONS}[numthreads(32, 1, 1)] void main() {{ {setup}\n{dedent(body)}\n}}\n"
