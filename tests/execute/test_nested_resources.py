"""Resources that are reached through a struct or a descriptor heap."""

import numpy as np
import pytest

import hlsl_linalg

HEAP = """
    struct Scale { float2 unused; int by; };
    [numthreads(2, 1, 1)] void main(uint t : SV_GroupIndex) {
      ConstantBuffer<Scale> scale = ResourceDescriptorHeap[t + 1];
      RWBuffer<int> values = ResourceDescriptorHeap[0];
      values[t] *= scale.by;
    }"""


def run(text, **bindings):
    return hlsl_linalg.run("main.hlsl", text=text, groups=(1, 1, 1), bindings=bindings).buffers


def test_a_buffer_in_a_struct_comes_back_in_its_place():
    text = """
        struct Inner { RWBuffer<int> Lists[2]; }; struct Outer { int Add; Inner inner; }; Outer P;
        [numthreads(1, 1, 1)] void main() { P.inner.Lists[1][0] += P.Add; }"""
    found = run(text, P={"Add": 2, "inner": {"Lists": [np.array([1], "i4"), np.array([5], "i4")]}})["P"]
    assert found["Add"] == 2 and [each.tolist() for each in found["inner"]["Lists"]] == [[1], [7]]


def test_a_constant_buffer_in_a_heap_is_a_mapping_or_bytes():
    heap = [np.array([1, 10], "i4"), {"unused": [0, 0], "by": 3}, np.array([0, 0, 4], "i4")]
    assert run(HEAP, ResourceDescriptorHeap=heap)["ResourceDescriptorHeap"][0].tolist() == [3, 40]


def test_it_must_be_whole():
    with pytest.raises(hlsl_linalg.UserError, match=r"Heap\[1\]\.by` is read, but was not given"):
        run(HEAP, ResourceDescriptorHeap=[np.zeros(2, "i4"), {"unused": [0, 0]}, np.zeros(3, "i4")])
