// flags: -T cs_6_10 -enable-16bit-types
// Graph convolution step H' = relu(S * H + H0), with S in block compressed rows (16 x 16 half blocks) and H dense.
// Persistent waves pull block rows from a queue, since the rows differ greatly in length.
#include <dx/linalg.h>

using namespace dx::linalg;

static const uint kBlock = 16;
static const uint kStrip = 64;
static const uint kFeatures = 128;
static const uint kStrips = kFeatures / kStrip;
static const uint kRowBytes = kFeatures * sizeof(half);
static const uint kBlockBytes = kBlock * kBlock * sizeof(half);

cbuffer Graph : register(b0) {
  uint gBlockRows;
  uint gUseResidual;
};

StructuredBuffer<uint> gRowStart : register(t0);
StructuredBuffer<uint> gBlockColumn : register(t1);
ByteAddressBuffer gBlockValues : register(t2);
ByteAddressBuffer gFeaturesIn : register(t3);
ByteAddressBuffer gResidual : register(t4);
RWByteAddressBuffer gFeaturesOut : register(u0);
RWByteAddressBuffer gQueue : register(u1);

using SparseBlock = Matrix<ComponentType::F16, kBlock, kBlock, MatrixUse::A, MatrixScope::Wave>;
using DenseStrip = Matrix<ComponentType::F16, kBlock, kStrip, MatrixUse::B, MatrixScope::Wave>;
using SumStrip = Matrix<ComponentType::F32, kBlock, kStrip, MatrixUse::Accumulator, MatrixScope::Wave>;

uint stripOffset(uint blockRow, uint strip) {
  return blockRow * kBlock * kRowBytes + strip * kStrip * sizeof(half);
}

uint nextBlockRow() {
  uint ticket = 0;
  if (WaveIsFirstLane())
    gQueue.InterlockedAdd(0, 1, ticket);
  return WaveReadLaneFirst(ticket);
}

void processRow(uint row) {
  SumStrip sums[kStrips];
  [unroll]
  for (uint s = 0; s < kStrips; ++s) {
    sums[s] = SumStrip::Splat(0.0f);
    if (gUseResidual != 0)
      sums[s].Accumulate(DenseStrip::Load(gResidual, stripOffset(row, s), kRowBytes, MatrixLayout::RowMajor));
  }

  const uint last = gRowStart[row + 1];
  for (uint nz = gRowStart[row]; nz != last; ++nz) {
    const uint column = gBlockColumn[nz];
    const SparseBlock block =
        SparseBlock::Load<512>(gBlockValues, nz * kBlockBytes, kBlock * sizeof(half), MatrixLayout::RowMajor);

    [unroll]
    for (uint t = 0; t < kStrips; ++t) {
      const DenseStrip h = DenseStrip::Load(gFeaturesIn, stripOffset(column, t), kRowBytes, MatrixLayout::RowMajor);
      sums[t].MultiplyAccumulate(block, h);
    }
  }

  [unroll]
  for (uint u = 0; u < kStrips; ++u) {
    for (uint i = 0, n = sums[u].Length(); i < n; ++i)
      sums[u].Set(i, max(sums[u].Get(i), 0.0f));
    sums[u].Cast<ComponentType::F16>().Store(gFeaturesOut, stripOffset(row, u), kRowBytes, MatrixLayout::RowMajor);
  }
}

[numthreads(128, 1, 1)]
void main() {
  for (;;) {
    const uint row = nextBlockRow();
    if (row >= gBlockRows)
      break;
    processRow(row);
  }
}
