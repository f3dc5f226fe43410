import pytest

from tests.rules.memory.kernels import CLEARED, ELEMENTS, check, run

RACE, BARRIER = " // expect: data-race\n", " // expect: missing-barrier\n"
OWN = "acc = Acc::Load(In, (gid.x * 4 + wave) * 1024, 64, Row);\n"


@pytest.mark.parametrize(
    ("statement", "races"),
    [
        ("Tile[tid / 2] = tid;", True),
        ("Tile[tid / 2] = Table[tid / 2];", False),
        ("Tile[tid % 16] = Table[tid % 16 + Base];", False),
        ("Tile[0] = 1;", False),
        ("Tile[0] = Scale * Count;", False),
        ("Tile[wave] = WaveActiveSum(Table[tid]);", False),
        ("Tile[0] = WaveActiveSum(Table[tid]);", True),
        ("float s = 0; for (uint k = 0; k < Count; ++k) s += Table[wave * Count + k]; Tile[wave] = s;", False),
        ("float s = 0; for (uint k = 0; k < Count; ++k) s += Table[tid * Count + k]; Tile[wave] = s;", True),
        ("if (WaveIsFirstLane()) Tile[wave] = tid;", False),
        ("if (lane > 3) if (WaveIsFirstLane()) Tile[0] = tid;", True),
        ("if (WavePrefixCountBits(true) == 0) Tile[wave] = tid;", False),
        ("if (dtid.x == Count - 1) Log[0] = Table[dtid.x];", False),
        ("for (uint m = tid; m; m &= m - 1) Tiles[tid * 8 + firstbitlow(m)] = m;", False),
        ("if (tid == Mode) Tile[0] = tid;", False),
        ("if (tid % 16 == Mode) Tile[tid / 16] = tid;", False),
        ("if (tid < Count) Tile[0] = tid;", True),
        ("if (lane == WaveActiveMin(Table[tid])) Tile[wave] = tid;", False),
        ("uint n; InterlockedAdd(Log[0], 1, n); if (n == 127) Tile[0] = tid;", False),
        ("uint n; InterlockedAdd(Log[0], 1, n); Tile[n] = tid;", False),
        ("Tile[Table[tid]] = tid;", False),
        ("Tile[tid * Pitch] = tid;", False),
        ("Tile[lane * Pitch + Base] = tid;", True),
        ("Tile[Flag ? tid : lane] = tid;", True),
        ("Tile[dtid.x % 128] = tid;", False),
        ("if (gid.x == 5) Tile[lane] = tid;", True),
        ("if (Pitch == 8) Tile[tid / 16 * Pitch + tid % 16] = tid;", True),
        ("if (Pitch <= 16) Tile[tid / 16 * Pitch + tid % 16] = tid;", False),
        ("Out.Store2(tid * 4, uint2(tid, 0));", True),
        ("Out.Store2(tid * 4, uint2(7, 7));", False),
        ("Out.InterlockedAdd(0, tid);", False),
        (ELEMENTS + "Tile[at.x * 16 + at.y] = acc.Get(i) + wave; }", True),
        (ELEMENTS + "Tiles[wave * 256 + at.x * 16 + at.y] = acc.Get(i); }", False),
        (ELEMENTS + "Tile[wave * 16 + at.x] = at.y; }", True),
        (ELEMENTS + "if (at.y == 0) Tile[wave * 16 + at.x] = acc.Get(i); }", False),
    ],
)
def test_one_statement(statement, races):
    check(statement + RACE * races)


def test_matrices_conflict_unless_they_have_the_same_inputs():
    store = "acc.Store(Tile, 0, 16, Row);"
    check("acc = Acc::Load(In, 0, 64, Row);" + store)
    check(OWN + store + RACE)
    check(OWN + "acc.InterlockedAccumulate(Out, 0, 64, Row);")
    check("acc = Acc::Load(In, 0, 64, Row); acc.Store(Tiles, wave * 128, 16, Row);" + RACE)
    check("acc.Store(Tiles, wave * 128, 16, Row);")


def test_groups_are_compared_along_the_ids_that_are_read():
    check("Log[tid] = tid;")
    check("Log[dtid.x] = Table[dtid.x];")
    check('Log[dtid.x] = Table[dtid.y]; // expect: data-race "group (0, 0) and group (0, 1)"')
    check('Log[dtid.x] = gid.z; // expect: data-race "a dispatch of 1 x 1 x 2"')
    check("if (gid.y == 0) Log[dtid.x] = Table[tid];")
    check("Log[Table[gid.x] + tid] = gid.x;")
    check("for (uint i = dtid.x; i < Count; i += Pitch) Log[i] += 1;")


def test_a_contract_says_which_groups_there_are():
    check("Log[dtid.x] = Table[dtid.y];", "// hlsl-linalg: groups Count")
    check("Log[dtid.x] = Table[dtid.y];" + RACE, "// hlsl-linalg: groups Count, 2")
    check("if (Mode == 0) Tile[0] = tid;", "// hlsl-linalg: assume Mode > 0")


def test_groups_hand_data_over_through_a_coherent_buffer():
    body = "if (gid.x == 0) Mail[tid] = tid;{} else Log[dtid.x] = Mail[tid];"
    check(body.format(""), "globallycoherent RWStructuredBuffer<uint> Mail;")
    check(body.format(RACE), "RWStructuredBuffer<uint> Mail;")
    check("Mail[tid] = gid.x;" + RACE, "globallycoherent RWStructuredBuffer<uint> Mail;")


@pytest.mark.parametrize(
    ("wait", "qualifier", "races"),
    [
        ("uint seen; do InterlockedOr(Turn[0], 0, seen); while (seen != gid.x);", "globallycoherent", False),
        ("uint seen = ~0u; while (seen != gid.x) InterlockedOr(Turn[0], 0, seen);", "globallycoherent", False),
        ("while (Turn[0] != gid.x) DeviceMemoryBarrier();", "globallycoherent", False),
        ("while (Turn[0] != gid.x) DeviceMemoryBarrier();", "", True),
        ("uint seen; for (uint k = 0; k < Count; ++k) InterlockedOr(Turn[0], 0, seen);", "globallycoherent", True),
    ],
)
def test_groups_take_turns_at_a_coherent_buffer(wait, qualifier, races):
    check(
        f"if (tid == 0) {{ {wait} }} DeviceMemoryBarrierWithGroupSync(); Sums[tid] = gid.x;" + RACE * races,
        f"globallycoherent RWStructuredBuffer<uint> Turn; {qualifier} RWStructuredBuffer<uint> Sums;",
    )


def test_the_last_group_to_finish_is_alone():
    check(
        """
        if (tid == 0) { uint n; InterlockedAdd(Log[0], 1, n); IsLast = n == Count - 1; }
        Sync();
        if (!IsLast) return;
        Out.Store(tid * 4, gid.x);
        """,
        "groupshared bool IsLast;",
    )


def test_members_and_components_have_their_own_bytes():
    pairs = "struct Pair { float a; float4 b; }; RWStructuredBuffer<Pair> Pairs;"
    check("Pairs[tid].a = tid; Pairs[tid ^ 1].b = tid;", pairs)
    check("Pairs[tid].b.xz = tid; Pairs[tid ^ 1].b.yw = tid;", pairs)
    check("Pairs[tid].b.xz = tid; Pairs[tid ^ 1].b.zw = tid;" + BARRIER, pairs)


def test_a_helper_without_linalg_is_followed():
    check("Put(lane, tid);", "void Put(uint at, float x) { Out.Store<float>(at * 4, x); }" + RACE)


@pytest.mark.parametrize(
    ("between", "after_read", "after_write"),
    [
        ("", False, False),
        ("Out.Store(tid * 4, WaveActiveSum(1));", True, False),
        ("DeviceMemoryBarrier();", True, False),
        ("GroupMemoryBarrier();", True, True),
    ],
)
def test_what_orders_the_lanes_of_a_wave(between, after_read, after_write):
    read, write = "Log[tid] = Tile[tid ^ 1];", "Tile[tid] = tid;"
    check(CLEARED + read + between + write + BARRIER * (not after_read))
    check(CLEARED + write + between + read + BARRIER * (not after_write))


def test_a_neighbour_in_the_same_statement():
    check(CLEARED + 'Tile[tid] += Tile[tid + 1]; // expect: missing-barrier "read into a variable first"')


def test_operations_of_the_whole_group():
    load, store = "GroupAcc all = GroupAcc::Load(Tile, 0, 16, Row);", "GroupAcc::Splat(1.0f).Store(Tile, 0, 16, Row);"
    check(store + load + "all.Store(Out, 0, 64, Row);")
    check(CLEARED + load + BARRIER + store + "all.Store(Out, 0, 64, Row);")
    check("for (uint k = 0; k < 2; ++k) {" + store + load + BARRIER + "all.Store(Out, 0, 64, Row); }")
    check(store + BARRIER + "Log[tid] = Tile[tid];")


def test_one_cause_gives_one_finding():
    check(OWN + "acc.Store(Tile, 0, 16, Row);" + RACE + "Log[dtid.x] = Tile[tid];")
    check("Tile[tid * 4] = tid; // expect: index-bounds\nLog[tid] = Tile[tid];")
    check("Tile[tid] = tid; if (wave == 0) Sync(); // expect: divergent-barrier\nLog[tid] = Tile[tid ^ 32];")
    check(OWN + "acc.Store(Out, wave * 256, 32, Row); // expect: stride-too-small")


def test_the_advice_never_makes_a_barrier_divergent():
    own = "Tile[lane] = lane; Log[tid] = Tile[lane ^ 1];"
    check(f'if (wave == 0) {{ {own} }} // expect: missing-barrier "call `GroupMemoryBarrier()` between"')
    check('if (tid < 32) Tile[tid] = 1; Log[tid] = Tile[lane]; // expect: missing-barrier "the whole group passes"')


def test_the_finding_shows_who_touches_which_bytes():
    [found] = run(OWN + "acc.Store(Tiles, wave * 128, 16, Row);").diagnostics
    assert found.message == "wave 0 and wave 1 both write bytes 512..1023 of `Tiles` at once"
    assert found.picture.splitlines() == [
        "wave 0 stores  ================XXXXXXXXXXXXXXXX                  bytes 0..1023",
        "wave 1 stores                  XXXXXXXXXXXXXXXX================  bytes 512..1535",
    ]
    [found] = run("Tile[tid] = 1; if (Mode) Sync(); Log[tid] = Tile[tid ^ 32];").diagnostics
    assert found.message.endswith("the barrier between them can be skipped")
    assert found.notes[0].span.text == "Tile[tid]"
    assert found.notes[-1].message == "it happens for example when `Mode` is 0"


def test_the_stage_that_the_last_iteration_left_alone_is_free():
    step = "Tile[k % 2 * 128 + tid] = k; Sync(); sum += Tile[k % 2 * 128 + 127 - tid];"
    check(f"float sum = 0; for (uint k = 0; k < Count; ++k) {{ {step} }} Tile[Count % 2 * 128 + tid] = sum;")


def test_many_stores_of_one_value():
    check("".join(f"if (Table[{at}] == 3) return; acc.Store(Out, gid.x * 1024, 64, Row);" for at in range(60)))


def test_a_long_loop_costs_no_budget():
    check("for (uint i = tid; i < 1 << 24; i += 128) Log[i / 4096 * Pitch + i % 4096] = i;")


def test_a_spent_budget_is_never_a_pass(monkeypatch):
    monkeypatch.setattr("hlsl_linalg.memory.order.schedule.MOST_VISITS", 3)
    body = "for (uint k = 0; k < 2; ++k) { Tile[tid] = k; Sync(); Log[tid] = Tile[tid ^ 32]; }"
    assert [each.rule for each in run(body).diagnostics] == ["not-checked"]


@pytest.mark.parametrize("last", ["stage", "(Count - 1) % 2"])
@pytest.mark.parametrize("barrier", ["Sync();", ""])
def test_the_tile_after_the_last_iteration(last, barrier):
    check(
        CLEARED
        + f"""
        uint stage = 0; float sum = 0;
        if (Count == 0) return;
        for (uint k = 1; k < Count; ++k) {{
          Sync(); sum += Tile[stage * 128 + 127 - tid]; stage ^= 1; Tile[stage * 128 + tid] = k;
        }}
        {barrier} Log[tid] = sum + Tile[{last} * 128 + 127 - tid];"""
        + BARRIER * (not barrier)
    )


@pytest.mark.parametrize("barrier", ["Sync();", ""])
def test_stages_that_start_at_an_unknown(barrier):
    step = "Tile[(k + 1) % 2 * 128 + tid] = k; sum += Tile[k % 2 * 128 + 127 - tid];"
    loop = f"float sum = 0; for (uint k = Base; k < Count; ++k) {{ {step} {barrier} }} Log[tid] = sum;"
    check(CLEARED + loop + BARRIER * (not barrier))


@pytest.mark.parametrize(
    ("write", "races"),
    [
        ("Out.Store4(tid * 8, Source.Load4(Base + tid * 8));", False),
        ("Out.Store4(tid * 8, Source.Load4(tid * 16));", True),
        ("Out.Store4(tid * 8, Source.Load4(tid * 8).wzyx);", True),
        ("Acc::Load(Source, wave * 512, 64, Row).Store(Out, wave * 512, 64, Row);", False),
        ("Acc::Load(Source, wave * 512, 64, Col).Store(Out, wave * 512, 64, Row);", True),
        ("acc = Acc::Load(Source, wave * 512, 64, Row); acc.Set(0, 1); acc.Store(Out, wave * 512, 64, Row);", True),
        ("uint v = Table[tid]; for (uint o = 16; o; o /= 2) v += WaveReadLaneAt(v, lane ^ o); Log[wave] = v;", False),
        ("uint v = Table[tid]; for (uint o = 16; o; o /= 2) v += WaveReadLaneAt(v, lane ^ o); Log[0] = v;", True),
    ],
)
def test_overlapping_writes_of_equal_values(write, races):
    check(write + " // expect: data-race" * races, "ByteAddressBuffer Source;")


@pytest.mark.parametrize(
    ("store", "rule"),
    [
        ("if (lane < 16) acc.Store(Out, 0, 64, Row);", "divergent-call"),
        ("acc.Store(Out, wave * 1022, 64, Row);", "offset-alignment"),
        ("acc.Store(Out, wave * 1024, 70, Row);", "stride-alignment"),
    ],
)
def test_a_call_that_is_misplaced_is_not_also_a_race(store, rule):
    check(f"acc = Acc::Splat((float)wave);\n{store} // expect: {rule}")
