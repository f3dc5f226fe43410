// flags: -T cs_6_10 -enable-16bit-types
// y = gelu(x * transpose(w) + bias): a linear layer as a software-pipelined NT GEMM. The next K slice is fetched
// into registers while the current one is multiplied out of a two-stage groupshared ring. The host pads the
// token and feature counts to the tile shape.
#include <dx/linalg.h>

using namespace dx::linalg;

struct LinearArgs {
  uint in_features;
  uint out_features;
  uint has_bias;
};

ConstantBuffer<LinearArgs> args : register(b0);
ByteAddressBuffer x_buf : register(t0);
ByteAddressBuffer w_buf : register(t1);
StructuredBuffer<float> bias_buf : register(t2);
RWByteAddressBuffer y_buf : register(u0);

template <int Rows, int Cols, int Depth, int Warps>
struct TileShape {
  static const int kM = Rows;
  static const int kN = Cols;
  static const int kK = Depth;
  static const int kThreads = Warps * 32;
  static const int kWarpM = Rows / Warps;
};

using Shape = TileShape<128, 64, 16, 4>;

static const int kPitch = Shape::kK + 8;  // skewed against bank conflicts
static const int kStageA = Shape::kM * kPitch;
static const int kStageSize = kStageA + Shape::kN * kPitch;

groupshared half ring[2 * kStageSize];

// Copies a Rows x kK slice of a row-major matrix in two phases.
template <int Rows>
struct SliceCopy {
  static const int kPerRow = Shape::kK / 4;
  static const int kPasses = Rows * kPerRow / Shape::kThreads;
  half4 regs[kPasses];

  void fetch(ByteAddressBuffer src, uint first_row, uint k, uint tid) {
    [unroll] for (int p = 0; p < kPasses; ++p) {
      const uint slot = p * Shape::kThreads + tid;
      const uint element = (first_row + slot / kPerRow) * args.in_features + k + (slot % kPerRow) * 4;
      regs[p] = src.Load<half4>(element * sizeof(half));
    }
  }

  void commit(uint base, uint tid) {
    [unroll] for (int p = 0; p < kPasses; ++p) {
      const uint slot = p * Shape::kThreads + tid;
      const uint at = base + (slot / kPerRow) * kPitch + (slot % kPerRow) * 4;
      [unroll] for (int c = 0; c < 4; ++c) ring[at + c] = regs[p][c];
    }
  }
};

struct BiasGelu {
  uint first_col;

  float apply(float v, uint2 coord) {
    if (args.has_bias) v += bias_buf[first_col + coord.y];
    return 0.5f * v * (1.0f + tanh(0.7978845608f * (v + 0.044715f * v * v * v)));
  }
};

template <int Frags, int Cols>
struct WarpMma {
  using A = Matrix<ComponentType::F16, 16, Shape::kK, MatrixUse::A, MatrixScope::Wave>;
  using B = Matrix<ComponentType::F16, Shape::kK, Cols, MatrixUse::B, MatrixScope::Wave>;
  using C = Matrix<ComponentType::F32, 16, Cols, MatrixUse::Accumulator, MatrixScope::Wave>;
  C acc[Frags];

  void clear() {
    [unroll] for (int f = 0; f < Frags; ++f) acc[f] = C::Splat(0.0f);
  }

  void step(uint a_base, uint b_base) {
    B b = B::Load(ring, b_base, kPitch, MatrixLayout::ColMajor);
    [unroll] for (int f = 0; f < Frags; ++f) {
      acc[f].MultiplyAccumulate(A::Load(ring, a_base + f * 16 * kPitch, kPitch, MatrixLayout::RowMajor), b);
    }
  }

  template <typename Epilogue>
  void finish(Epilogue op, uint offset, uint row_bytes) {
    [unroll] for (int f = 0; f < Frags; ++f) {
      for (uint i = 0; i < acc[f].Length(); ++i) {
        acc[f].Set(i, op.apply(acc[f].Get(i), acc[f].GetCoordinate(i)));
      }
      acc[f].template Cast<ComponentType::F16>().Store(y_buf, offset + f * 16 * row_bytes, row_bytes,
                                                       MatrixLayout::RowMajor);
    }
  }
};

[WaveSize(32)]
[numthreads(Shape::kThreads, 1, 1)]
void main(uint2 block : SV_GroupID, uint tid : SV_GroupIndex) {
  const uint row0 = block.y * Shape::kM;
  const uint col0 = block.x * Shape::kN;
  const uint warp_row = GetGroupWaveIndex() * Shape::kWarpM;
  const uint slices = args.in_features / Shape::kK;

  SliceCopy<Shape::kM> copy_x;
  SliceCopy<Shape::kN> copy_w;
  WarpMma<Shape::kWarpM / 16, Shape::kN> mma;
  mma.clear();

  copy_x.fetch(x_buf, row0, 0, tid);
  copy_w.fetch(w_buf, col0, 0, tid);
  copy_x.commit(0, tid);
  copy_w.commit(kStageA, tid);
  GroupMemoryBarrierWithGroupSync();

  uint read_stage = 0;
  for (uint s = 0; s < slices; ++s) {
    const bool more = s + 1 < slices;
    if (more) {
      copy_x.fetch(x_buf, row0, (s + 1) * Shape::kK, tid);
      copy_w.fetch(w_buf, col0, (s + 1) * Shape::kK, tid);
    }

    const uint base = read_stage * kStageSize;
    mma.step(base + warp_row * kPitch, base + kStageA);

    read_stage ^= 1;
    if (more) {
      copy_x.commit(read_stage * kStageSize, tid);
      copy_w.commit(read_stage * kStageSize + kStageA, tid);
    }
    GroupMemoryBarrierWithGroupSync();
  }

  BiasGelu epilogue = {col0};
  const uint row_bytes = args.out_features * sizeof(half);
  mma.finish(epilogue, (row0 + warp_row) * row_bytes + col0 * sizeof(half), row_bytes);
}
