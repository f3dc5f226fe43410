// flags: -T cs_6_10 -enable-16bit-types
// An optimiser step that orthogonalises each 64x128 momentum block with five quintic Newton-Schulz iterations in
// bfloat16, X <- a X + (b G + c G G) X with G = X X^T, and adds the result to the weights.
#include <dx/linalg.h>

namespace muon {
using namespace dx::linalg;

template <int R, int C> struct Shapes {
  using A = Matrix<ComponentType::BFloat16, R, C, MatrixUse::A, MatrixScope::ThreadGroup>;
  using B = Matrix<ComponentType::BFloat16, R, C, MatrixUse::B, MatrixScope::ThreadGroup>;
  using Acc = Matrix<ComponentType::F32, R, C, MatrixUse::Accumulator, MatrixScope::ThreadGroup>;

  static A lhs(Acc m) { return m.template Cast<ComponentType::BFloat16, MatrixUse::A>(); }
  static B rhs(Acc m) { return m.template Cast<ComponentType::BFloat16, MatrixUse::B>(); }

  static Acc scaled(Acc m, float s) {
    for (uint i = 0; i < m.Length(); ++i)
      m.Set(i, s * m.Get(i));
    return m;
  }
};

template <int R, int C> typename Shapes<R, C>::Acc iterate(typename Shapes<R, C>::Acc x, float3 abc) {
  using Wide = Shapes<R, C>;
  using Gram = Shapes<R, R>;

  typename Shapes<C, R>::B xt = x.template Cast<ComponentType::BFloat16, MatrixUse::B, true>();
  typename Gram::Acc g = Multiply<ComponentType::F32>(Wide::lhs(x), xt);
  typename Gram::Acc poly = Gram::scaled(g, abc.y);
  poly.MultiplyAccumulate(Gram::lhs(Gram::scaled(g, abc.z)), Gram::rhs(g));

  typename Wide::Acc next = Wide::scaled(x, abc.x);
  next.MultiplyAccumulate(Gram::lhs(poly), Wide::rhs(x));
  return next;
}
} // namespace muon

static const int kRows = 64, kCols = 128, kThreads = 256;
static const float3 kCoefficients[5] = {
    float3(4.0848, -6.8946, 2.9270), float3(3.9505, -6.3029, 2.6377), float3(3.7418, -5.5913, 2.3037),
    float3(2.8769, -3.1427, 1.2046), float3(2.8366, -3.0525, 1.2012),
};

struct Job {
  uint momentumIndex;
  uint weightIndex;
  uint offset; // of the block, in bytes
  uint pitch;
  float learningRate;
};
StructuredBuffer<Job> jobs : register(t0);

groupshared float waveSquares[kThreads / 4];

[numthreads(kThreads, 1, 1)]
void main(uint3 id : SV_GroupID) {
  using Block = muon::Shapes<kRows, kCols>;
  const Job job = jobs[id.x];
  ByteAddressBuffer momentum = ResourceDescriptorHeap[job.momentumIndex];
  RWByteAddressBuffer weights = ResourceDescriptorHeap[job.weightIndex];

  Block::Acc x = Block::Acc::Load(momentum, job.offset, job.pitch, dx::linalg::MatrixLayout::RowMajor);

  float squares = 0;
  for (uint i = 0; i < x.Length(); ++i)
    squares += x.Get(i) * x.Get(i);
  squares = WaveActiveSum(squares);
  if (WaveIsFirstLane())
    waveSquares[GetGroupWaveIndex()] = squares;
  Barrier(GROUP_SHARED_MEMORY, GROUP_SCOPE | GROUP_SYNC);

  float norm = 0;
  for (uint w = 0; w < GetGroupWaveCount(); ++w)
    norm += waveSquares[w];
  if (norm == 0)
    return;

  x = Block::scaled(x, rsqrt(norm));
  for (int step = 0; step < 5; ++step)
    x = muon::iterate<kRows, kCols>(x, kCoefficients[step]);

  Block::scaled(x, -job.learningRate)
      .InterlockedAccumulate(weights, job.offset, job.pitch, dx::linalg::MatrixLayout::RowMajor);
}
