import pytest

from tests.flow.kernels import check, notes, run

PUT = "acc.Store(Out, 0, 64, Row);"
WIDE = "GroupAcc::Splat(0.0f).Store(Out, ({}) * 128, 64, Row);"

GROUP_UNIFORM = [
    "gid.x + Base",
    "WaveGetLaneCount() + GetGroupWaveCount()",
    "AccumulatorLayout()",
    "gtid.y + dtid.z",
    "Table[gid.x] + Log[Base] + In.Load(4) + (uint)Tile[3]",
    "tid < 128",
    "tid / 128 + wave / 4",
    "dtid.x / 128",
    "dtid.x - gtid.x",
    "dtid.x < Count * 128",
    "tid * 0",
    "uint2(tid, gid.x).y",
    "(uint)(float2(tid, gid.x) * Scale).y",
    "WaveReadLaneFirst(gid.x)",
    "lane < WaveGetLaneCount()",
]
WAVE_UNIFORM = [
    "wave",
    "Table[wave]",
    "WaveReadLaneFirst(Table[tid])",
    "WaveReadLaneAt(tid, Mode)",
    "WaveReadLaneAt(wave, lane)",
    "WaveActiveSum(tid) + WaveActiveCountBits(lane > 3)",
    "WaveActiveBallot(Table[tid] != 0).x",
    "WaveActiveAllEqual(Table[tid]) || WaveActiveAnyTrue(Table[tid])",
    "WaveReadLaneFirst(uint2(tid, lane)).x",
]
BY_IDIOM = [
    "tid / 32",
    "tid >> 6",
    "tid < 96",
    "tid > 31",
    "tid & ~31u",
    "tid & 32",
    "tid - lane",
    "tid / WaveGetLaneCount()",
    "gtid.x / 32",
    "dtid.x / 32",
    "dtid.x % 128 / 64",
    "(gid.x * 128 + tid) >> 5",
    "(int)tid / 32",
    "dtid.x < Count * 32",
    "Table[tid / 32]",
    "(float)tid < 32.0",
    "(uint)floor(tid / 32.0)",
    "((int)tid - 63) / 32 * (tid < 64)",
    "(tid - 64) >> 5",
    "tid >> 37",
]
PER_THREAD = [
    "tid",
    "dtid.x",
    "lane",
    "tid / 16",
    "tid / 48",
    "(tid + 1) / 32",
    "(tid + Base) / 32",
    "tid < 48",
    "tid <= 32",
    "tid == 0",
    "tid % 32",
    "dtid.x < Count",
    "WaveIsFirstLane()",
    "WavePrefixCountBits(Flag)",
    "WaveReadLaneAt(tid, lane)",
    "QuadReadAcrossX(tid)",
    "Table[lane] + Base",
    "In.Load(tid * 4)",
    "(uint)Tile[tid]",
    "Log.IncrementCounter()",
    "acc.Length()",
    "acc.GetCoordinate(0).x",
    "acc.Get(0) > 0",
    "tid & 1 ? 1 : 2",
    "(uint)(sin(tid) * 4 + 4)",
    "(float)tid < 31.0",
    "(uint)round(tid / 32.0)",
    "((int)tid - 64) / 32",
    "tid / (tid / 32)",
]


def wave_and_group(value):
    found = run(f"acc.Store(Out, ({value}) * 128, 64, Row);\n" + WIDE.format(value)).diagnostics
    first = min([each.span.line for each in run("Acc::Splat(1.0f);").diagnostics])
    return [[each.rule for each in found if each.span.line == line] for line in (first, first + 1)]


@pytest.mark.parametrize(
    ("value", "expected"),
    [(value, [[], []]) for value in GROUP_UNIFORM]
    + [(value, [[], ["divergent-argument"]]) for value in WAVE_UNIFORM]
    + [(value, [["wave-index-idiom"], ["divergent-argument"]]) for value in BY_IDIOM]
    + [(value, [["divergent-argument"], ["divergent-argument"]]) for value in PER_THREAD],
)
def test_how_uniform_a_value_is(value, expected):
    assert wave_and_group(value) == expected


def test_rows_of_threads_can_be_waves():
    check("acc.Store(Out, gtid.y * 128, 64, Row); // expect: wave-index-idiom", threads="32, 4, 1")
    check("acc.Store(Out, (gtid.y * 8 + gtid.x) / 32 * 128, 64, Row); // expect: wave-index-idiom", threads="8, 8, 1")
    check("acc.Store(Out, gtid.y * 128, 64, Row); // expect: divergent-argument", threads="16, 4, 1")
    check("acc.Store(Out, dtid.x / 32 * 128, 64, Row); // expect: divergent-argument", threads="48, 2, 1")
    check("acc.Store(Out, tid / 32 * 128, 64, Row); // expect: divergent-argument", wave="32, 64")
    check("acc.Store(Out, tid / 32 * 128, 64, Row); // expect: divergent-argument", wave="", wave_sizes=(64,))
    check("acc.Store(Out, tid / 32 * 128, 64, Row); // expect: wave-index-idiom", wave="")


def test_one_wave_is_the_whole_group():
    check(WIDE.format("WaveActiveSum(tid) + tid / 32 + wave"), threads="32, 1, 1")
    check(WIDE.format("WaveActiveSum(tid)") + " // expect: divergent-argument", threads="32, 1, 1", wave="16, 32")


@pytest.mark.parametrize(
    "body",
    [
        "if (tid & 1) @",
        "if (tid & 1) return; @",
        "if (Flag) { if (tid & 1) return; } @",
        "if (tid & 1) { if (Flag) return; } @",
        "if (dtid.x >= Count) return; @",
        "if (tid & 1) {} else if (Flag) @",
        "if (Flag || tid == 0) @",
        "bool done = false; if (tid & 1) done = true; if (!done) @",
        "for (uint k = 0; k < tid; ++k) @",
        "for (uint k = tid; k < 200; k += 128) @",
        "for (uint k = 0; k < 4; ++k) { if (Table[tid] == k) continue; @ }",
        "for (uint k = 0; k < 4; ++k) { @ if (Table[tid] == k) break; }",
        "for (uint k = 0; k < 4; ++k) { @ if (Table[tid] == k) return; }",
        "for (uint k = 0; k < 4; ++k) { @ if (Table[tid]) ++k; }",
        "for (uint k = 0; k < 4; ++k) { if (Table[tid] == k) return; } @",
        "for (uint k = 0; k < tid; ++k) { if (Flag) return; } @",
        "for (uint i = 0; i < 4; ++i) { @ for (uint j = 0; j < 4; ++j) if (Table[tid] == j) return; }",
        "uint n = 0; for (uint k = 0; k < 4; ++k) { if (n < 9) @ n = tid; }",
        "uint v = Table[tid]; for (;;) { if (v == WaveReadLaneFirst(v)) { @ break; } }",
        "do { if (tid & 1) break; @ } while (false);",
        "switch (tid) { case 0: @ }",
        "switch (Mode) { case 0: if (tid & 1) break; @ }",
        "switch (Mode) { case 0: if (tid & 1) return; } @",
        "for (uint k = 0; k < 4; ++k) { switch (tid) { case 0: continue; } @ }",
    ],
)
def test_divergent_flow(body):
    check(body.replace("@", f"\n{PUT} // expect: divergent-call\n"))


@pytest.mark.parametrize(
    "body",
    [
        "if (tid & 1) Log[tid] = 1; @",
        "if (wave == 1) return; @",
        "if (tid >= 128) return; @",
        "if (tid >= 128) @",
        "if (tid & 1) { if (Flag) return; } else { if (Flag) return; } @",
        "for (uint k = 0; k < tid; ++k) Log[k] = 0; @",
        "for (uint k = tid; k < 256; k += 128) @",
        "for (uint k = wave; k < Count; k += 4) @",
        "for (uint k = 0; k < 4; ++k) { @ if (Table[tid] == k) continue; Log[tid] = k; }",
        "uint k = 0; while (k < 4) { @ if (tid & 1) { ++k; continue; } Log[tid] = 0; ++k; }",
        "for (uint k = 0; k < 4; ++k) { if (Table[tid] == k) break; } @",
        "for (uint k = 0; k < 1; ++k) { @ if (tid & 1) break; }",
        "do { @ if (tid & 1) break; } while (false);",
        "for (uint k = 0; k < 4; ++k) { if (Table[k]) return; if (tid & 1) Log[k] = 0; } @",
        "switch (Mode) { case 0: if (tid & 1) break; Log[0] = 0; break; case 1: @ }",
        "switch (Mode) { case 0: @ if (tid & 1) break; case 1: Log[0] = 0; } @",
        "switch (tid) { case 0: Log[0] = 0; default: @ }",
        "switch (tid) { case 0: case 1: Log[0] = 0; default: @ }",
        "uint v = tid; v = gid.x; if (v) @",
        "uint v = Flag ? tid : 0; if (!Flag && v < Count) @",
        "uint v = tid; for (uint k = 0; k < 4; ++k) { v = k; if (v) @ v = tid; }",
        "uint2 v = gid.xy; for (uint k = 0; k < Count; ++k) { v.x += tid; if (v.y++) @ }",
        "uint v[2] = {tid, gid.x}; if (v[1]) @",
        "bool any = tid > 3 && Flag; @",
    ],
)
def test_flow_that_stays_or_becomes_uniform(body):
    check(body.replace("@", PUT))


def test_the_chain_runs_from_the_id_to_the_call():
    [found] = check(
        """
        uint unrelated = tid / 16;
        uint row = tid / 16;
        uint at = 0;
        if (Half(row)) at = 1024;
        acc.Store(Out, at, 64, Row); // expect: divergent-argument "it depends on `SV_GroupIndex`"
        """,
        "bool Half(uint index) { return index > 2; }",
    ).diagnostics
    assert notes(found) == [
        ("it comes from `tid`, which holds SV_GroupIndex", "tid"),
        ("it flows into `row` here", "row"),
        ("it is passed as `index` here", "row"),
        ("`Half` returns it here", "index > 2"),
        ("which value is assigned depends on this test", "Half(row)"),
    ]


def test_one_test_gives_one_diagnostic():
    [found] = check(
        f"if (lane == 0) {{\n{PUT} // expect: divergent-call\n acc.Store(Out, tid * 128, 64, Row);\n}}"
    ).diagnostics
    assert [text for _, text in notes(found)] == ["lane", "lane == 0", "Store"]
    check(f"if (tid & 1) acc = Acc::Splat(1.0f); // expect: divergent-call\n{PUT}")
    check(
        """
        uint at = tid * 128;
        acc.Store(Out, at, 64, Row); // expect: divergent-argument
        acc.Store(Out, at + 128, 64, Row);
        """
    )


def test_calls_and_members():
    before = """
        struct Pair { uint mine; uint shared_; float weight; void Bump() { ++shared_; } };
        Pair Make(uint t, uint g) { Pair p = {t, g, Scale}; return p; }
        uint Early(uint t) { if (t > 3) return 128; return 0; }
        static uint Saved; void Save(uint v) { if (v > 9) return; Saved = 128; }
        """
    check("Pair p = Make(tid, gid.x); p.Bump(); if (p.weight > 0) acc.Store(Out, p.shared_ * 128, 64, Row);", before)
    check("acc.Store(Out, Early(tid), 64, Row); // expect: divergent-argument", before)
    check("Save(tid); acc.Store(Out, Saved, 64, Row); // expect: divergent-argument", before)
    check("Save(gid.x); acc.Store(Out, Saved + Early(wave), 64, Row);", before)


def test_what_the_peeling_loop_leaves_differs():
    peel = "uint v = Table[tid], r; for (;;) { r = WaveReadLaneFirst(v); if (r == v) break; }"
    check(f"{peel} acc.Store(Out, r * 128, 64, Row); // expect: divergent-argument")


def test_floating_point_keeps_its_components_apart():
    before = "float2 Twice(float2 v) { return v * 2; }"
    check(
        f"float2 v = Twice(tanh(float2(tid, Scale))); float t[8]; t[0] = v.x; t[1] = v.y; if (t[1] > 0) {PUT}", before
    )
    check(f"if (Twice(float2(tid, Scale)).x > 1) {PUT} // expect: divergent-call", before)


def test_the_choice_among_matrices():
    other = "Acc other = Acc::Splat(1.0f); Acc both[2] = {acc, other};"
    check(f'{other} if (tid & 1) acc = other;\n{PUT} // expect: divergent-argument "one matrix"\n{PUT}')
    check(f"{other} both[lane & 1].Store(Out, 0, 64, Row); // expect: divergent-argument")
    check(f"{other} for (uint i = 0; i < acc.Length(); ++i) acc = other;\n{PUT} // expect: divergent-argument")
    check(f"{other} both[wave & 1].Store(Out, 0, 64, Row); if (tid & 1) acc = other; acc = other; {PUT}")
    filled = "Acc all[2]; for (uint k = 0; k < 2; ++k) all[k] = Acc::Load(In, k * 1024, 64, Row);"
    check(f"{filled} all[tid & 1].Store(Out, 0, 64, Row); // expect: divergent-argument")
    changed = "Acc copy = acc; copy.Accumulate(acc.Cast<ComponentType::F32, MatrixUse::A>());"
    check(f"{changed} if (tid & 1) acc = copy;\n{PUT} // expect: divergent-argument")
    check(f"for (uint i = 0; i < acc.Length(); ++i) {{ Acc copy = acc; copy.Set(i, 0); acc = copy; }} {PUT}")
    check(f"if (tid & 1) Double(acc); {PUT}", "void Double(inout Acc m) { m.Set(0, m.Get(0) * 2); }")


def test_resources_layouts_and_threads():
    check(
        "RWByteAddressBuffer to = ResourceDescriptorHeap[tid]; acc.Store(to, 0, 64, Row); // expect: divergent-argument"
    )
    check("RWByteAddressBuffer to = ResourceDescriptorHeap[wave]; acc.Store(to, 0, 64, Row);")
    check("acc.Store(Tile, 0, 16, tid & 1 ? Row : Col); // expect: divergent-argument")
    check("if (tid & 1) { Weights w = Weights::Load<Row>(In, tid * 512, 32); }")


def test_partial_waves():
    def rules(body=PUT, **options):
        return [each.rule for each in run(body, **options).diagnostics]

    assert rules(threads="48, 1, 1", wave="") == ["partial-wave"]
    assert rules(threads="96, 1, 1", wave="32, 64") == ["partial-wave"]
    assert rules(threads="4, 4, 1") == ["partial-wave"]
    assert rules(threads="8, 4, 3", wave="") == []
    [found] = run("", threads="40, 1, 1").diagnostics
    assert "numthreads" in found.span.text
    assert "only 8 of 32 lanes" in found.message


@pytest.mark.parametrize(("origin", "diverges"), [("tid", True), ("gid.x", False)])
def test_a_ray_query_is_as_uniform_as_its_ray(origin, diverges):
    body = f"""
        RaytracingAccelerationStructure scene = ResourceDescriptorHeap[0];
        RayQuery<RAY_FLAG_NONE> query; RayDesc ray = (RayDesc)0; ray.Origin.x = {origin};
        for (uint k = 0; k < Count; ++k) {{ query.TraceRayInline(scene, 0, 255, ray); while (query.Proceed()) {{}} }}
        if (query.CommittedStatus() == COMMITTED_TRIANGLE_HIT) {PUT}"""
    check(body + " // expect: divergent-call" * diverges)
