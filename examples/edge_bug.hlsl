// flags: -T cs_6_10 -enable-16bit-types
// C = A * B for 16 rows or more, with a mistake that DXC compiles and `hlsl-linalg test` finds.
#include <dx/linalg.h>
using namespace dx::linalg;
using TileA = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, MatrixScope::Wave>;
using TileB = Matrix<ComponentType::F16, 16, 64, MatrixUse::B, MatrixScope::Wave>;
cbuffer Shape { uint M; };
ByteAddressBuffer A, B;
RWByteAddressBuffer C;

// hlsl-linalg: in A: f16[M, 16]
// hlsl-linalg: in B: f16[16, 64]
// hlsl-linalg: out C: f32[M, 64]
// hlsl-linalg: assume M >= 16
// hlsl-linalg: expect C == A @ B
[WaveSize(32)]
[numthreads(32, 1, 1)]
void main() {
  TileB b = TileB::Load(B, 0, 128, MatrixLayout::RowMajor);
  for (uint row = 0; row + 16 <= M; row += 16) {
    TileA a = TileA::Load(A, row * 32, 32, MatrixLayout::RowMajor);
    Multiply<ComponentType::F32>(a, b).Store(C, row * 256, 256, MatrixLayout::RowMajor);
  }
}
