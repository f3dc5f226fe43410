"""Small kernels with contracts, and the way to test them."""

from textwrap import dedent

import hlsl_linalg


def kernel(declarations, lines, body, attributes="[numthreads(64, 1, 1)]"):
    contract = "".join(f"// hlsl-linalg: {line.strip()}\n" for line in lines.strip().splitlines())
    head = "void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint thread : SV_GroupIndex)"
    return f"{declarations}\n{contract}{attributes}\n{head} {{\n{dedent(body).strip()}\n}}\n"


def findings(text, **options):
    return [each for each in hlsl_linalg.test_file("k.hlsl", text=text, **options) if each.severity != "note"]


def line_of(finding):
    return finding.place.excerpt.strip()


SCALE = kernel(
    "cbuffer P { uint N; float Factor; }; StructuredBuffer<float> X; RWStructuredBuffer<float> Y;",
    """
    in X: f32[N]
    out Y: f32[N]
    groups cdiv(N, 64)
    expect Y == Factor * X
    """,
    "if (id.x < N) Y[id.x] = Factor * X[id.x];",
)

GEMM = kernel(
    """#include <dx/linalg.h>
using namespace dx::linalg;
using TileA = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave>;
using TileB = Matrix<ComponentType::F16, 16, 16, MatrixUse::B, MatrixScope::Wave>;
using TileC = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
struct Shape { uint M, N, K, pitch; };
ConstantBuffer<Shape> p; ByteAddressBuffer A, B; RWByteAddressBuffer C;""",
    """
    in A: f16[p.M, p.K]
    in B: f16[p.K, p.N]
    out C: f32[p.M, p.N] strides p.pitch, 1
    assume p.M % 16 == 0 and p.N % 16 == 0 and p.K % 16 == 0 and p.pitch >= p.N
    groups p.N // 16, p.M // 16
    expect C == A @ B
    """,
    """
    TileC sum = TileC::Splat(0.0f);
    for (uint k = 0; k < p.K; k += 16) {
      TileA a = TileA::Load(A, (group.y * 16 * p.K + k) * 2, p.K * 2, MatrixLayout::RowMajor);
      TileB b = TileB::Load(B, (k * p.N + group.x * 16) * 2, p.N * 2, MatrixLayout::RowMajor);
      sum.MultiplyAccumulate(a, b);
    }
    sum.Store(C, (group.y * p.pitch + group.x) * 64, p.pitch * 4, MatrixLayout::RowMajor);
    """,
    "[WaveSize(32)] [numthreads(32, 1, 1)]",
)
