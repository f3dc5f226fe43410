"""Accesses that an unknown moves onto the elements of other threads."""

import pytest

from tests.shaders import expect

KERNEL = """
cbuffer Sizes { uint Count; };
groupshared float Sums[256];
[WaveSize(32)] [numthreads(256, 1, 1)] void main(uint t : SV_GroupIndex) {
  Sums[t] = In.Load<float>(t * 4);
  GroupMemoryBarrierWithGroupSync();
  BODY
}
"""


def check(body):
    expect(KERNEL.replace("BODY", body), all_kernels=True)


@pytest.mark.parametrize("guard", ["t < h", "t % Count < h"])
@pytest.mark.parametrize("end", ["GroupMemoryBarrierWithGroupSync(); }", '} // expect: missing-barrier "later"'])
def test_a_tree_of_run_time_size(guard, end):
    check(f"for (uint h = Count / 2; h > 0; h >>= 1) {{ if ({guard}) Sums[t] += Sums[t + h]; {end}")


@pytest.mark.parametrize(
    "body",
    [
        "Sums[t] += Sums[t + Count];",
        "if (t < Count) Sums[t] += Sums[t + Count];",
        "if (t < 128 && Count > 0) Sums[t] += Sums[t + Count];",
        "Sums[t] = t; if (t == 0 && Count > 0) Out.Store<float>(0, Sums[Count]); // expect: missing-barrier",
    ],
)
def test_a_shift_is_blamed_only_if_no_value_is_right(body):
    check(body)


def test_a_sorting_network_of_run_time_size_stays_in_its_array():
    check("""
    for (uint size = 2; size <= Count; size *= 2)
      for (uint step = size / 2; step > 0; step /= 2) {
        if (t < Count && (t ^ step) > t) Sums[t] = min(Sums[t], Sums[t ^ step]);
        GroupMemoryBarrierWithGroupSync();
      }
    """)
