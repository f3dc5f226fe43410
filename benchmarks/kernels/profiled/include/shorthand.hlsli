// Short names and bindings for the dense kernels.
#include <dx/linalg.h>
using namespace dx::linalg;
template<uint M, uint K, MatrixScopeEnum S = MatrixScope::Wave> using HA = Matrix<ComponentType::F16, M, K, MatrixUse::A, S>;
template<uint K, uint N, MatrixScopeEnum S = MatrixScope::Wave> using HB = Matrix<ComponentType::F16, K, N, MatrixUse::B, S>;
template<uint M, uint N, MatrixScopeEnum S = MatrixScope::Wave> using FC = Matrix<ComponentType::F32, M, N, MatrixUse::Accumulator, S>;
#define ROW MatrixLayout::RowMajor
#define COL MatrixLayout::ColMajor
ByteAddressBuffer gA : register(t0); ByteAddressBuffer gB : register(t1); RWByteAddressBuffer gC : register(u0);
