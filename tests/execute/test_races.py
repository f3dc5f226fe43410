import numpy as np
import pytest

from hlsl_linalg.execute import kernel as kernels
from tests.runs import expect, kernel, zeros

SHARED = """
    RWStructuredBuffer<uint> Out; groupshared uint S[256];
    using W = TILE(U32, 4, 8, Accumulator, Wave); using G = TILE(U32, 4, 8, Accumulator, ThreadGroup);
"""
FILLED = "S[t] = t; S[t + 64] = t; GroupMemoryBarrierWithGroupSync();\n"


@pytest.fixture(params=[1, 1 << 16], autouse=True, ids=["one group at a time", "all at once"])
def boxes(request, monkeypatch):
    monkeypatch.setattr(kernels, "_BOX_THREADS", request.param)


def race(body, groups=1, declarations=SHARED, threads=64):
    return expect(kernel(body, declarations, threads), {"Out": zeros(512)}, groups)["Out"]


@pytest.mark.parametrize(
    ("between", "orders_lanes", "orders_waves"),
    [
        ("", False, False),
        ("WaveActiveSum(t);", False, False),
        ("DeviceMemoryBarrierWithGroupSync();", False, False),
        ("G::Splat(0);", False, False),
        ("GroupMemoryBarrier();", True, False),
        ("Barrier(GROUP_SHARED_MEMORY, GROUP_SCOPE);", True, False),
        ("GroupMemoryBarrierWithGroupSync();", True, True),
        ("AllMemoryBarrierWithGroupSync();", True, True),
        ("Barrier(GROUP_SHARED_MEMORY, GROUP_SYNC);", True, True),
    ],
)
def test_what_orders_a_write_and_then_a_read(between, orders_lanes, orders_waves):
    for other, is_ordered, advice in (1, orders_lanes, "Barrier()"), (32, orders_waves, "BarrierWithGroupSync()"):
        race(
            f"S[t] = t; {between}\nOut[t] = S[t ^ {other}];"
            + f' // expect: missing-barrier "{advice}"' * (not is_ordered)
        )


@pytest.mark.parametrize(
    ("between", "is_ordered"),
    [("", False), ("WaveActiveSum(t);", True), ("DeviceMemoryBarrier();", True), ("W::Splat(0);", True)],
)
def test_what_orders_a_read_and_then_a_write_in_a_wave(between, is_ordered):
    race(f"{FILLED}uint x = S[t ^ 1]; {between}\nS[t] = x;" + " // expect: missing-barrier" * (not is_ordered))


def test_a_buffer_needs_a_device_barrier():
    body = "Out[t] = t; {}MemoryBarrierWithGroupSync();\nOut[64 + t] = Out[t ^ 32];"
    race(body.format("Group") + ' // expect: missing-barrier "DeviceMemoryBarrierWithGroupSync()"')
    race(body.format("Device"))


def test_a_neighbours_element_in_the_same_statement():
    race(FILLED + 'S[t] += S[t + 1]; // expect: missing-barrier "bytes 128 to 131 of `S`, which thread 31 read"')


def test_matrix_operations_of_one_wave_or_of_the_group_keep_their_order():
    race("uint at = t / 32 * 32; W::Splat(t).Store(S, at, 8, ROWS); W::Load(S, at, 8, ROWS).Store(S, at, 4, COLUMNS);")
    race("G::Splat(1).Store(S, 0, 8, ROWS); G::Load(S, 0, 8, ROWS).Store(S, 32, 8, ROWS);")
    race(FILLED + "G::Load(S, 0, 8, ROWS);\nG::Splat(1).Store(S, 0, 8, ROWS); // expect: missing-barrier")
    race("G::Splat(1).Store(S, 0, 8, ROWS);\nif (t == 0) Out[0] = S[0]; // expect: missing-barrier")


def test_a_matrix_and_the_lanes_of_its_wave():
    race("S[t] = t;\nW::Load(S, t / 32 * 32, 8, ROWS); // expect: missing-barrier")
    race(FILLED + "W::Load(S, t / 32 * 32, 8, ROWS); S[t] = 0;")
    race(FILLED + "Out[t] = S[t ^ 1]; W::Splat(0).Store(S, t / 32 * 32, 8, ROWS);")


def test_a_matrix_does_not_touch_the_padding_between_its_rows():
    race("W::Splat(t).Store(S, t / 32 * 8, 16, ROWS);")
    race('W::Splat(t).Store(S, t / 32 * 7, 16, ROWS); // expect: data-race "bytes 28 to 31 of `S`, which wave"')


def test_equal_bytes_do_not_conflict():
    race("S[0] = 7; Out[0] = 1; Out[1 + t / 32] = t / 32;", groups=3)
    race("if (t == 0) S[0] = 7;\nif (t == 40) S[0] = 7;")
    race("if (t == 0) S[0] = 7;\nif (t == 40) S[0] = 8; // expect: missing-barrier")
    race('Out[0] = t == 9; // expect: data-race "thread 9 writes bytes 0 to 3 of `Out`, which thread 8 writes too"')
    race("S[0] = g.x * (t == 5); // expect: data-race", groups=2)


def test_an_update_by_all_is_a_race_though_they_write_the_same():
    race("Out[0] += 1; // expect: data-race")


def test_neighbouring_halves_and_bit_fields():
    declarations = "RWByteAddressBuffer Out; struct Flags { uint a : 4; uint b : 4; }; groupshared Flags F;"
    race("Out.Store(t * 4, 1); DeviceMemoryBarrierWithGroupSync(); Out.Store<uint16_t>(t * 2, t);", 1, declarations)
    race("if (t == 0) F.a = 1;\nif (t == 1) F.b = 1; // expect: missing-barrier", 1, declarations)


def test_atomics_conflict_with_all_but_atomics():
    race("InterlockedAdd(Out[0], 1); InterlockedMax(Out[0], t);", groups=2)
    race("if (t == 0) S[0] = 0;\nInterlockedAdd(S[0], 1); // expect: missing-barrier")
    race("InterlockedAdd(Out[0], 1);\nOut[1 + t] = Out[0]; // expect: missing-barrier")


@pytest.mark.parametrize("writer", [0, 2])
def test_nothing_orders_groups_whichever_runs_first(writer):
    body = f"if (g.x == {writer}) Out[t] = 1; AllMemoryBarrierWithGroupSync(); if (g.x == 1) Out[64 + t] = Out[t];"
    race(body + ' // expect: data-race "of group"', groups=3)
    race(body, 3, "globallycoherent RWStructuredBuffer<uint> Out;")


def test_two_groups_may_not_write_even_a_coherent_buffer():
    race("Out[t] = g.x; // expect: data-race", 2, "globallycoherent RWStructuredBuffer<uint> Out;")


@pytest.mark.parametrize(
    "wait", ["while (Out[0] != g.x) {}", "uint seen; do InterlockedOr(Out[0], 0, seen); while (seen != g.x);"]
)
def test_groups_may_take_turns_at_a_coherent_buffer(wait):
    body = f"""
        if (t == 0) {{ {wait} }}
        DeviceMemoryBarrierWithGroupSync();
        Out[1 + t] += g.x + 1;
        DeviceMemoryBarrierWithGroupSync();
        if (t == 0) InterlockedAdd(Out[0], 1);
    """
    assert race(body, 3, "globallycoherent RWStructuredBuffer<uint> Out;")[:3].tolist() == [3, 6, 6]


def test_a_loop_that_takes_work_from_a_queue_waits_for_nobody():
    body = """
        while (true) {
            uint job; InterlockedAdd(Out[0], 1, job);
            Out[1] = job; // expect: data-race
            if (job >= 8) break;
        }
    """
    race(body, 2, "globallycoherent RWStructuredBuffer<uint> Out;", 1)


def test_an_early_reader_is_remembered_after_later_ones():
    race(FILLED + "if (t == 40) S[0]; if (t == 1) S[0]; if (t == 0) S[0]; GroupMemoryBarrier();\n"
         'if (t == 0) S[0] = 1; // expect: missing-barrier "thread 40 read"')  # fmt: skip


def test_a_barrier_orders_only_the_groups_that_reach_it():
    body = "S[t] = t; if (g.x != 1) GroupMemoryBarrierWithGroupSync();\n"
    race(body + 'Out[g.x * 64 + t] = S[63 - t]; // expect: missing-barrier "group (1, 0, 0)"', groups=3)
    race(body + "if (g.x != 1) Out[g.x * 64 + t] = S[63 - t];", groups=3)


def test_one_cause_gives_one_finding():
    race(
        'S[t] = t; if (t < 40) GroupMemoryBarrierWithGroupSync(); // expect: divergent-barrier "thread 40"\nS[63 - t];'
    )
    race("S[256 + t % 2] = t; // expect: index-bounds")
    race("if (t == 0) Out[0] = S[0];\nif (t == 40) S[0] = 1; // expect: missing-barrier")
    race("""
        W::Splat(t).Store(S, 0, 8, ROWS); // expect: data-race
        GroupMemoryBarrier();
        Out[t] = S[t % 32];
    """)


def test_different_buffers_do_not_alias():
    data = np.arange(64, dtype=np.uint32)
    text = kernel("A[t] = 1; B[t ^ 32] = 2;", "RWStructuredBuffer<uint> A, B;", 64)
    assert [each[0] for each in expect(text, {"A": data, "B": data}).values()] == [1, 2]
