from functools import partial

import pytest

from tests.flow import kernels
from tests.flow.kernels import notes

check = partial(kernels.check, ignored=("data-race", "uninitialized-groupshared"))
HERE = " // expect: missing-barrier\n"


def load(offset="0", array="Tiles"):
    return f"\nacc = Acc::Load({array}, {offset}, 16, Row);"


def fill(offset="0"):
    return f"for (uint i = tid; i < 256; i += 128) Tiles[{offset} + i] = 1;"


@pytest.mark.parametrize(
    ("barrier", "orders"),
    [
        ("GroupMemoryBarrierWithGroupSync();", True),
        ("AllMemoryBarrierWithGroupSync();", True),
        ("Barrier(ALL_MEMORY, DEVICE_SCOPE | GROUP_SYNC);", True),
        ("Barrier(GROUP_SHARED_MEMORY | UAV_MEMORY, GROUP_SCOPE | GROUP_SYNC);", True),
        ("if (Flag) Sync(); else Sync();", True),
        ("for (uint k = 0; k < 2; ++k) Sync();", True),
        ("if (Flag) Sync(); if (!Flag) Sync();", True),
        ("", False),
        ("GroupMemoryBarrier();", False),
        ("DeviceMemoryBarrierWithGroupSync();", False),
        ("Barrier(GROUP_SHARED_MEMORY, GROUP_SCOPE);", False),
        ("Barrier(Out, GROUP_SCOPE | GROUP_SYNC);", False),
        ("if (Flag) Sync();", False),
        ("for (uint k = 0; k < Count; ++k) Sync();", False),
    ],
)
def test_what_orders_groupshared_memory(barrier, orders):
    mark = "" if orders else HERE
    check(fill() + barrier + load() + mark)
    check(f"acc.Store(Tiles, wave * 256, 16, Row);{mark} {barrier} Log[tid] = Tiles[1023 - tid * 8];")


def test_a_wave_needs_no_sync_for_its_own_data():
    own = "for (uint i = lane; i < 256; i += 32) Tiles[wave * 256 + i] = 1;"
    check(own + "GroupMemoryBarrier();" + load("wave * 256"))
    check(own + load("wave * 256") + HERE)
    check(
        own
        + "GroupMemoryBarrier();"
        + load("(wave ^ 1) * 256")
        + ' // expect: missing-barrier "waits for no other wave"'
    )
    check("Tiles[tid / 32 * 256 + tid % 32] = 1; AllMemoryBarrier();" + load("wave * 256"))
    check("acc.Store(Tiles, wave * 256, 16, Row); GroupMemoryBarrier(); Log[tid] = Tiles[wave * 256 + lane];")
    check("Tiles[tid] = 1; GroupMemoryBarrier();" + load(), threads="32, 1, 1")
    check("if (wave == 0) { Tiles[lane] = 1; GroupMemoryBarrier();" + load() + "}")
    check("for (uint k = 0; k < Count; ++k) {" + own + "GroupMemoryBarrier();" + load("wave * 256") + "}")


def test_atomics_and_compound_assignments():
    counts = """
        groupshared int Counts[256];
        using Sums = Matrix<ComponentType::I32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
        """
    check("InterlockedAdd(Counts[tid], 1);\nSums s = Sums::Load(Counts, 0, 16, Row);" + HERE, counts)
    check("acc.InterlockedAccumulate(Tile, 0, 16, Row);" + HERE + "Tile[tid] *= 2;")


def test_disjoint_parts_do_not_conflict():
    check(fill("256") + load() + load("512"))
    check(fill("256") + load("32") + HERE)
    check("if (tid == 0) for (uint i = 0; i < 1024; ++i) Tiles[i] = 1;" + load("512") + HERE)
    check("if (tid == 127) Tiles[tid + 129] = 1;" + load())
    check("if (tid == 127) Tiles[tid + 128] = 1;" + load() + HERE)
    check("Tiles[tid / 8 * 64 + 32 + tid % 8] = 1;\nacc = Acc::Load(Tiles, 0, 64, Row);")
    check("acc.Store(Tiles, 0, 16, Row); Log[tid] = Tiles[256 + tid];")
    shared = "struct Stage { float a[256]; float b[256]; }; groupshared Stage S;"
    check("S.b[tid] = 1;" + load(array="S.a"), shared)
    check("S.b[tid] = 1;" + load(array="S.b") + HERE, shared)


def test_unknown_addresses():
    check(fill("Base * 256") + load("Mode * 256"))
    check(fill("Base * 256") + load("(Base ^ 1) * 256"))
    check(fill("Base * 256") + load("Base * 256") + HERE)
    check("Tile[Base + tid] = 1;" + load(array="Tile") + HERE)
    check("for (uint i = tid; i < 1024; i += 128) Tiles[i] = 1;" + load("Mode * 256") + HERE)
    check("Tiles[Table[tid]] = 1;" + load() + HERE)
    check("Tiles[256 + Table[tid] % 256] = 1;" + load())
    elements = "for (uint i = 0; i < acc.Length(); ++i) {"
    elements += "uint2 at = acc.GetCoordinate(i); Tiles[256 + at.x * 16 + at.y] = 1; }"
    check(elements + load("256") + HERE)
    check(elements + load())


def test_paths_that_exclude_each_other():
    check(f"if (Flag) {{ {fill()} }} if (!Flag) {{ {load()} }}")
    check(f"if (Flag) {{ {fill()} }} if (Flag) Sync(); {load()}")
    check(f"if (Flag) {{ {fill()} return; }} {load()}")
    check(f"if (wave == 0) {{ Tiles[lane] = 1; }} if (wave == 1) {{ {load()}{HERE} }}")


@pytest.mark.parametrize("count", ["Count", "8", "1000000"])
@pytest.mark.parametrize(
    ("start", "now", "following", "step"),
    [
        ("", "k % 2 * 256", "(k + 1) % 2 * 256", ""),
        ("uint s = 0;", "s * 256", "(s ^ 1) * 256", "s ^= 1;"),
        ("int s = 0;", "s * 256", "(1 - s) * 256", "s = 1 - s;"),
        ("bool s = false;", "(s ? 256 : 0)", "(s ? 0 : 256)", "s = !s;"),
        ("uint a = 0, b = 256;", "a", "b", "uint t = a; a = b; b = t;"),
        ("uint s = 0;", "s * 256", "(s + 1) % 3 * 256", "if (++s == 3) s = 0;"),
    ],
)
def test_double_buffering(count, start, now, following, step):
    def loop(*parts):
        return f"{start} {fill()} Sync(); for (uint k = 0; k < {count}; ++k) {{ {' '.join(parts)} {step} }}"

    prefetch = f"if (k + 1 < {count}) {{ {fill(following)} }}"
    check(loop(prefetch, load(now), "Sync();"))
    check(loop(load(now), fill(following), "Sync();"))
    check(loop(fill(now), "Sync();", load(now)))
    check(loop(prefetch, load(now), HERE))
    check(loop(load(now), HERE, fill(following)))
    check(loop(fill(following), "Sync();", load(following), HERE, fill(following)))


def test_refills():
    body = f"for (uint k = 0; k < Count; ++k) {{ {fill()} Sync(); {load()}"
    check(body + ' // expect: missing-barrier "on a later iteration"\n}')
    check(body + "Sync(); }")
    check(body + "if (k + 1 < Count) Sync(); }")
    check(body + "break; }")
    check(body + "}", threads="32, 1, 1")
    check(f"for (uint k = 0; k < 4; ++k) {{ {fill('k * 256')} Sync(); {load('k * 256')} }}")
    check(f"for (uint k = 0; k < 4; ++k) {{ if (k == 0) {{ {fill()} }} Sync(); {load()} }}")
    check(f"for (uint k = 0; k < 4; ++k) {{ if (k) Sync(); {fill()} Sync(); {load()} }}")
    check(f"for (uint j = 0; j < 2; ++j) {{ {fill()} Sync(); for (uint k = 0; k < 4; ++k) {load()}{HERE} }}")


def test_a_store_can_be_the_refill():
    start = "for (uint k = 0; k < Count; ++k) { acc.Store(Tiles, wave * 256, 16, Row); Sync();"
    check(start + load("(wave ^ 1) * 256") + HERE + "}")
    check(start + load("(wave ^ 1) * 256") + "Sync(); }")
    check(start + load("wave * 256") + "}")


def test_waves_that_meet_in_matrix_operations():
    add = "\nacc.InterlockedAccumulate(Tiles, 0, 16, Row);"
    check(fill() + add + HERE)
    check(add + load() + HERE)
    check(fill() + "Sync();" + add + add + "Sync();" + load())
    check(add + load(), threads="32, 1, 1")
    check("acc.Store(Tiles, wave * 256, 16, Row);" + load("(wave ^ 1) * 256") + HERE)
    check("if (wave == 0) acc.Store(Tiles, 0, 16, Row);" + load() + HERE)
    check("acc.Store(Tiles, wave * 256, 16, Row);" + load("wave * 256"))
    check(load() + HERE + "acc.Store(Tiles, wave * 256, 16, Row);")
    check("GroupAcc::Splat(0.0f).Store(Tile, 0, 16, Row); GroupAcc all = GroupAcc::Load(Tile, 0, 16, Row);")


def test_a_varying_or_stray_offset_is_the_one_mistake():
    check(fill("256") + load("lane * 256") + " // expect: divergent-argument")
    check("Tiles[1000 + tid % 8] = 1;" + load("896") + " // expect: groupshared-bounds")


def test_one_missing_barrier_gives_one_diagnostic():
    [found] = check(
        "Put(tid); Tile[tid] = 1; DeviceMemoryBarrierWithGroupSync();" + load() + HERE + load(array="Tile"),
        "void Put(uint at) { Tiles[at] = 1; }",
    ).diagnostics
    assert [text for _, text in notes(found)] == ["Tiles[at]", "Put(tid)", "DeviceMemoryBarrierWithGroupSync()", "Load"]


def test_the_message_names_the_member_and_the_kind_of_barrier():
    check(
        "both.second[tid] = 1; DeviceMemoryBarrierWithGroupSync();"
        + load(array="both.second")
        + ' // expect: missing-barrier "of `both.second`, and wave 0 loads them: no barrier on groupshared"',
        "struct Both { float first[256], second[256]; }; groupshared Both both;",
    )


def test_a_barrier_under_the_guard_of_the_write_needs_no_proof():
    stage = "if (Count > {0}) Tiles[tid] = 1; if (Count > {0}) Sync();" + load() + "if (Count > {0}) Sync();"
    [entry] = check(fill() + "Sync();" + "".join(stage.format(step) for step in range(30))).entries
    assert entry.analyses.prover is None


@pytest.mark.parametrize(("write", "barrier"), [("Count > 1", "Count > 2"), ("Flag", "Mode")])
def test_a_barrier_under_another_guard_does_not_count(write, barrier):
    check(f"if ({write}) Tiles[tid] = 1; if ({barrier}) Sync();" + load() + HERE)


@pytest.mark.parametrize("barrier", ["Sync();", ""])
def test_the_loop_that_drains_a_pipeline(barrier):
    fill = "Tiles[tid] = Tiles[128 + tid] = 1; Sync(); uint k = 0; float s = 0; for (; k + 2 < Count; ++k) { Sync();"
    fill += f"Tiles[(k + 2) % 3 * 128 + tid] = Table[k]; s += Tiles[k % 3 * 128 + 127 - tid]; }} {barrier}\n"
    drain = "for (; k < Count; ++k) s += Tiles[k % 3 * 128 + 127 - tid]; Log[tid] = s;"
    check(fill + drain + " // expect: missing-barrier" * (not barrier))


def test_a_conflict_among_too_many_executions_to_list():
    read = "for (uint j = 0; j < 1024; ++j) s += Tiles[j ^ tid]; // expect: missing-barrier\n"
    check("Tiles[tid] = tid; float s = 0;\n" + read + "Log[tid] = s;", threads="1024, 1, 1")


@pytest.mark.parametrize("barrier", ["DeviceMemoryBarrierWithGroupSync();", ""])
def test_buffers_that_a_loop_takes_in_turn(barrier):
    step = f"Both[~k & 1].Store(tid * 4, Both[k & 1].Load((127 - tid) * 4) + 1); {barrier} }}"
    expected = " // expect: missing-barrier" * (not barrier)
    check("for (uint k = 0; k < Count; ++k) {" + step + expected, "RWByteAddressBuffer Both[2];")


def test_two_writes_are_first_taken_for_a_wrong_address():
    check('Tile[tid] = tid; Tile[tid + 1] = tid; // expect: missing-barrier "give each its own bytes"')
