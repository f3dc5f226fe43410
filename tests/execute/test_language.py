import numpy as np
import pytest

from hlsl_linalg.execute.values.halves import FLOAT, HALF, as_type
from tests.runs import computed, expect, kernel, zeros

GIVEN = "cbuffer Given { int One; float Half; };"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("-7 * One / 2", -3),
        ("-7 * One % 2", -1),
        ("7 * One % -2", 1),
        ("5u / uint(One - 1)", -1),
        ("One << 33", 2),
        ("-8 * One >> 1", -4),
        ("int16_t(40000 * One)", 40000 - 65536),
        ("uint16_t(One) * uint16_t(65535) + uint16_t(2)", 1),
        ("(uint64_t(One) << 40) >> 38", 4),
        ("int(-5 * Half)", -2),
        ("int(1e20f * Half)", 2**31 - 1),
        ("uint(-Half * 4)", 0),
        ("half(2049 * One)", 2048),
        ("(1 + double(Half) * 1e-10 - 1) * 1e12 + 0.5", 50),
        ("-5.5f * One % 2 * 2", -3),
        ("bool(Half) + !One + ~One", -1),
        ("int3(One, 2, 3).zyx.xy.y", 2),
        ("((int2x2)int3x3(One, 2, 3, 4, 5, 6, 7, 8, 9))[1][0]", 4),
        ("int2x2(One, 2, 3, 4)._m10_m01.x", 3),
        ("((vector<int, 40>)One * 3)[39]", 3),
        ("One.xxx.z", 1),
    ],
)
def test_expression(expression, value):
    assert computed(f"Out[0] = {expression};", GIVEN, count=1, bindings={"One": 1, "Half": 0.5}) == [value]


def test_wave_intrinsics_see_the_threads_that_reconverge():
    body = """
        uint seen = 0;
        for (uint i = 0; i < 2; ++i) {
          if (t == i) continue;
          if (t == 3) break;
          seen = seen * 10 + WaveActiveCountBits(true);
        }
        switch (t) { case 0: seen += 100; case 1: seen += 1000 * WaveActiveCountBits(true); break; }
        if (t == 2) return;
        Out[t] = seen * 10 + WaveActiveCountBits(true);
    """
    assert computed(body, threads=4, count=4) == [21023, 20023, 0, 3]


def test_methods_copy_their_object_unless_it_lies_in_memory():
    declarations = """
        struct Base { int n; void Add(int by) { n += by; } };
        struct Derived : Base { int more; };
        groupshared Derived Shared[2];
        void Halve(inout float x, out int was) { was = x; x /= 2; }
    """
    body = """
        Derived own = {1, 2};
        if (t) own.Add(10);
        Shared[t].n = 5; Shared[t].Add(t);
        int whole = 9; float was;
        Halve(whole, was);
        Out[t * 4] = own.n + own.more; Out[t * 4 + 1] = Shared[t].n; Out[t * 4 + 2] = whole; Out[t * 4 + 3] = was;
    """
    assert computed(body, declarations, threads=2) == [3, 5, 4, 9, 13, 6, 4, 9]


def test_statics_start_as_zero_or_their_initialiser_in_every_group():
    declarations = (
        "static int First = 3; static int Second = First + 1, Third; int Next() { static int n = 7; return n++; }"
    )
    assert computed("Next(); Out[g.x] = Second * 100 + Third++ + Next();", declarations, count=2, groups=2) == [408] * 2


def test_structured_layout_with_matrices_and_bit_fields():
    declarations = """
        struct Item { half h; double d; int2x2 m; row_major int2x2 r; int low : 3; int high : 5; bool flag; };
        RWStructuredBuffer<Item> Items;
    """
    body = "Item i = {1, 2, 3, 4, 5, 6, 3, 4, 5, 6, 7, 1, true}; Items[0] = i; Items[0].high = Items[0].low - 1;"
    words = expect(kernel(body, declarations, 1), {"Items": zeros(14)})["Items"]
    assert words.tolist() == [0x3C00, 0, 0, 0x40000000, 3, 5, 4, 6, 3, 4, 5, 6, 0b11110111, 1]


def test_a_swizzle_in_memory_touches_only_its_components():
    body = "if (t) Out[0].wx = uint2(1, 2); else Out[0].y = Out[0].z + 5;"
    assert expect(kernel(body, "RWStructuredBuffer<uint4> Out;", 2), {"Out": zeros(4)})["Out"].tolist() == [2, 5, 0, 1]


def test_atomics_take_effect_one_after_another():
    body = """
        int old, swapped, won;
        InterlockedAdd(Out[0], t + 1, old);
        InterlockedExchange(Out[1], t + 1, swapped);
        InterlockedCompareExchange(Out[2], t / 2, t / 2 + 1, won);
        InterlockedMin(Out[3], -int(t));
        Out[4 + t] = old * 100 + swapped * 10 + won;
    """
    assert computed(body, threads=4) == [10, 4, 2, -3, 0, 111, 321, 632]


def test_atomics_of_64_bits_and_on_floats():
    body = "uint64_t old; float f; Out.InterlockedAdd64(0, 1ull << 31, old); Out.InterlockedExchangeFloat(8, 1.0f, f);"
    words = expect(kernel(body, "RWByteAddressBuffer Out;", 4), {"Out": zeros(3)}, 2)["Out"]
    assert words.tolist() == [0, 4, 0x3F800000]


def test_counters():
    declarations = "ConsumeStructuredBuffer<uint> From; AppendStructuredBuffer<uint> To; RWStructuredBuffer<uint> Out;"
    text = kernel("if (t & 1) To.Append(From.Consume()); Out[Out.IncrementCounter()] = t;", declarations, 4)
    given = {"From": np.array([5, 6, 7], np.uint32), "From.counter": 3, "To": zeros(2), "Out": zeros(4)}
    buffers = expect(text, given)
    assert [buffers[f"{name}.counter"] for name in ("From", "To", "Out")] == [1, 2, 4]
    assert buffers["To"].tolist() == [7, 6]


def test_ids_with_a_last_wave_that_is_not_full():
    text = """
        RWStructuredBuffer<uint> Out;
        struct Ids { uint3 id : SV_DispatchThreadID; uint index : SV_GroupIndex; };
        [numthreads(3, 2, 1)] void main(Ids ids, uint2 within : SV_GroupThreadID) {
          Out[ids.id.y * 3 + ids.id.x] = ids.index * 100 + within.y * 10 + WaveActiveCountBits(true);
        }
    """
    wanted = [4, 104, 204, 314, 412, 512]
    assert expect(text, {"Out": zeros(12)}, (1, 2), wave_size=4)["Out"].tolist() == wanted * 2


def test_an_access_outside_its_buffer_is_dropped_element_by_element():
    body = """
        uint4 v = In.Load4(4); // expect: buffer-bounds "reads bytes 4 to 19 of `In`, which has 12 bytes"
        Out.Store4(0, v + 1);
        Out.Store2(16, 9); // expect: buffer-bounds "writes"
        Out.InterlockedAdd(20, 1); // expect: buffer-bounds "updates"
        Out.Store(2, 0x10001); // expect: offset-alignment "2 bytes, but must be a multiple of 4"
    """
    given = {"In": np.array([1, 2, 3], np.uint32), "Out": zeros(5)}
    text = kernel(body, "ByteAddressBuffer In; RWByteAddressBuffer Out;", 1)
    assert expect(text, given)["Out"].tolist() == [0x10003, 1, 1, 1, 9]


def test_a_subscript_keeps_to_its_own_dimension():
    body = """
        int grid[2][2] = {1, 2, 3, 4}; int2 v = 0;
        for (int i = 0; i < 3; ++i) grid[0][i] = 9; // expect: index-bounds "on the third iteration"
        v[int(t) - 1] = 5; // expect: index-bounds "the index is -1, but `v` has 2 elements"
        Out[t] = grid[1][0] + v.x + v.y;
    """
    assert computed(body, threads=2, count=2) == [3, 8]


def test_a_finding_names_the_iteration_of_each_loop():
    body = """
        int row[3] = {1, 2, 3};
        for (int i = 0; i < 2; ++i)
            for (int j = 0; j < 3; ++j)
                row[i + j] = 9; // expect: index-bounds "third iteration of the inner loop, in the second of the outer"
        Out[t] = row[0];
    """
    assert computed(body, threads=1, count=1) == [9]


def test_a_finding_in_a_function_is_told_once_and_leads_to_its_call():
    declarations = 'void Put(uint at) { Out[at] = 1; } // expect: buffer-bounds "in this call of `Put`"'
    computed("Put(8); Put(9);", declarations, groups=3)


def test_many_halves_round_as_a_few_do():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[1:] + halves[:-1]) / 2
    floats = np.concatenate([halves, ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), [65519, 65520, 1e-45]])
    floats = floats.astype(np.float32)
    with np.errstate(over="ignore"):
        for values in floats, np.append(floats, np.float32([np.nan, -1e9])):
            assert as_type(values, HALF).tobytes() == values.astype(HALF).tobytes()
    assert as_type(halves.astype(HALF), FLOAT).tobytes() == halves.tobytes()


def test_a_counter_that_outlives_its_loop_keeps_each_threads_value():
    text = "RWStructuredBuffer<uint> Out; [numthreads(3, 1, 1)] void main(uint t : SV_GroupIndex) {"
    text += "for (uint i = 0; i < t; ++i) {} Out[t] = i; }"
    assert expect(text, {"Out": zeros(3)}, flags="-HV 2018")["Out"].tolist() == [0, 1, 2]


def test_before_2021_a_struct_passes_for_another_of_the_same_scalars():
    text = """
        RWStructuredBuffer<uint> Out;
        struct Pair { uint a, b; };
        struct Both { uint2 v; };
        uint Sum(Both both) { return both.v.x + both.v.y; }
        struct Twin { uint c, d; };
        void Raise(inout Twin twin) { twin.c += 1; }
        void Swap(inout Both both) { both.v = both.v.yx; }
        void Fill(out uint values[2]) { values[0] = 5; values[1] = 6; }
        [numthreads(1, 1, 1)] void main() {
          Pair pair = {1, 2};
          Out[0] = Sum(pair);
          Raise(pair);
          Out[1] = pair.a;
          Fill(pair);
          Swap(pair);
          Out[2] = pair.a;
        }
    """
    assert expect(text, {"Out": zeros(3)}, flags="-HV 2018")["Out"].tolist() == [3, 2, 6]


def test_a_base_struct_is_an_lvalue():
    declarations = "struct Base { int n; }; struct Derived : Base { int more; }; void Bump(inout Base b) { ++b.n; }"
    body = "Derived d = {1, 20}; if (t) Bump(d); Bump((Base)d); ((Base)d).n += 100; Out[t] = d.n + d.more;"
    assert computed(body, declarations, threads=2, count=2) == [122, 123]
