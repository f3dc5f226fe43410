"""What the host has to provide."""

import re

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from tests.requirements.reports import main

LOAD = "TileA::Load(In, {}, 32, ROWS);"
TICKET = "uint job = 0; if (WaveIsFirstLane()) Out.InterlockedAdd(0, 1, job); job = WaveReadLaneFirst(job);"


@pytest.mark.parametrize(
    ("body", "alignment", "size"),
    [
        ("TileA::Load(In, 128, 64, ROWS);", 128, 128 + 15 * 64 + 32),
        ("WAVE(I8, 4, 6, A)::Load(In, 0, 16, MatrixLayout::ColMajor);", 128, 96),
        ("TileA::Load<256>(In, 0, 32, ROWS);", 256, 512),
        ("InterlockedAccumulate(Out, 64, (float3)1);", 64, 80),
        ("for (uint i = 0; i < 4; i++)" + LOAD.format("i * 512 + GetGroupWaveIndex() * 2048"), 128, 4096),
        ("for (uint i = GetGroupWaveIndex(); i < 5; i += GetGroupWaveCount())" + LOAD.format("i * 512"), 128, 2560),
        ("if (group.x < 3)" + LOAD.format("group.x * 512"), 128, 1536),
        (LOAD.format("(n ? 1024 : 0) + group.x % 4 * 128"), 128, 1920),
        ("if (id > 100)" + LOAD.format(8192) + LOAD.format(0), 128, 512),
        (LOAD.format(0) + LOAD.format("group.x * 512"), 128, ["SV_GroupID.x * 512 + 512"]),
        (LOAD.format(1024) + LOAD.format("base"), 128, ["1536", "base + 512"]),
        ("for (uint i = 0; i < n; i++)" + LOAD.format("i * 512"), 128, ["n * 512"]),
        ("for (uint i = n; i > 0; i--)" + LOAD.format("(i - 1) * 512"), 128, ["n * 512"]),
        (LOAD.format("(n - 1 - group.x) * 512"), 128, ["n * 512"]),
        (LOAD.format("(n - base) * 512"), 128, ["n * 512 - base * 512 + 512"]),
        (LOAD.format("group.x % n * 512"), 128, ["min(SV_GroupID.x + 1, n) * 512"]),
        (LOAD.format("n * 512") + LOAD.format("n * 1024"), 128, ["n * 1024 + 512"]),
        ("for (uint i = base; i < n; i++)" + LOAD.format("i * 512"), 128, ["n * 512"]),
        ("for (uint i = base; i < min(pitch, n); i++)" + LOAD.format("i * 512"), 128, ["min(pitch, n) * 512"]),
        ("for (uint i = 0; i < n; i += 4)" + LOAD.format("i * 512"), 128, ["((n - 1) / 4) * 2048 + 512"]),
        ("for (uint i = 0; i != n; i++)" + LOAD.format("i * 512"), 128, ["n * 512"]),
        ("uint i = 0; do " + LOAD.format("i * 512") + "while (++i < n);", 128, ["max(n - 1, 0) * 512 + 512"]),
        ("if (group.x < n)" + LOAD.format("group.x * 512"), 128, ["min(n, SV_GroupID.x + 1) * 512"]),
        (
            "for (uint i = 0; i < n; i += 8) for (uint j = 0; j < min(8, n - i); j++)" + LOAD.format("(i + j) * 512"),
            128,
            ["n * 512"],
        ),
        ("for (uint i = group.x; i <= n; i += base)" + LOAD.format("i * 512"), 128, ["n * 512 + 512"]),
        ("for (uint i = base; i < n; i++)" + LOAD.format("i / 4 * pitch"), 128, ["((n - 1) / 4) * pitch + 512"]),
        (TICKET + "if (job >= n) return;" + LOAD.format("job * 512"), 128, ["n * 512"]),
        (TICKET + LOAD.format("(n - job) * 512"), 128, ["n * 512 + 512"]),
        ("TileA::Load(In, 0, pitch, ROWS);", 128, ["pitch * 15 + 32"]),
        ("OPTIMAL(F16);", 128, ["sizeof(MulOptimal 16x16 F16)"]),
    ],
)
def test_buffers(body, alignment, size):
    buffer = main(body)["buffers"][0]
    assert (buffer["alignment"], buffer["least_size"] or buffer["size_formulas"]) == (alignment, size)


@pytest.mark.parametrize(
    ("body", "size", "unit"),
    [
        ("Out.Store3(id * 16, 1);", 63 * 16 + 12, "bytes"),
        ("if (id < 10) Items[id].weight = 1;", 120, "bytes"),
        ("Colours[group.x * 64 + id] = 1;", ["SV_GroupID.x * 64 + 64"], "elements"),
        ("InterlockedAdd(Items[n].count, 1);", ["n * 12 + 12"], "bytes"),
        ("for (uint i = id; i < n; i += 64) Out.Store(i * 4, 0);", ["n * 4"], "bytes"),
        (
            "uint x = group.x * 8 + id % 8, y = group.y * 8 + id / 8;"
            "if (x < base && y < n) Out.Store((y * pitch + x) * 4, 0);",
            ["min(n - 1, SV_GroupID.y * 8 + 7) * pitch * 4 + min(base, SV_GroupID.x * 8 + 8) * 4"],
            "bytes",
        ),
    ],
)
def test_ordinary_accesses_count(body, size, unit):
    before = """struct Item { float weight; uint count; half2 range; };
        RWStructuredBuffer<Item> Items; RWBuffer<float4> Colours;"""
    [buffer] = main(f"AccumulatorLayout(); {body}", before)["buffers"]
    assert (buffer["least_size"] or buffer["size_formulas"], buffer["unit"]) == (size, unit)


def test_an_access_in_a_helper_that_only_computes_counts():
    before = "float Weigh(float x) { return x * In.Load<float>(4096); }"
    buffers = main(LOAD.format(0) + "Out.Store(0, Weigh(asfloat(n)));", before)["buffers"]
    assert {each["name"]: each["least_size"] for each in buffers} == {"In": 4112, "Out": 4}


def expressions(*names):
    def joined(inner):
        divided = st.builds("({} {} {})".format, inner, st.sampled_from("/%"), st.sampled_from(["3", "pitch"]))
        return st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner) | divided

    return st.recursive(st.sampled_from(["1", "4", "n", "base", *names]), joined, max_leaves=4)


def value_of(text, **names):
    return eval(text.replace("SV_GroupID.x", "group.x").replace("group.x", "x").replace("/", "//"), {}, names)


def never_wraps(text, **names):
    opened = []
    for at, character in enumerate(text):
        if character == "(":
            opened.append(at)
        elif character == ")" and value_of(text[opened.pop() : at + 1], **names) < 0:
            return False
    return True


@settings(derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(expressions("group.x"), expressions("group.x"), st.integers(1, 3), expressions("group.x", "i", "i", "i"))
def test_no_access_ends_beyond_the_size(start, stop, step, tile):
    host = {"n": 9, "base": 2, "pitch": 5}
    reached = []
    for x in range(3):
        assume(never_wraps(start + stop, x=x, **host))
        for i in range(value_of(start, x=x, **host), value_of(stop, x=x, **host), step):
            assume(never_wraps(tile, x=x, i=i, **host))
            reached.append(value_of(tile, x=x, i=i, **host))
    assume(reached)
    [buffer] = main(f"for (uint i = {start}; i < {stop}; i += {step})" + LOAD.format(f"{tile} * 512"))["buffers"]
    formulas = [str(buffer["least_size"])] if buffer["least_size"] else buffer["size_formulas"]
    assume(formulas and not any(re.search(r"\bi\b", each) for each in formulas))
    assert max(value_of(each, x=2, **host) for each in formulas) >= max(reached) * 512 + 512


def test_each_buffer_that_a_call_may_touch_is_listed():
    body = """ByteAddressBuffer source = In; if (n) source = ResourceDescriptorHeap[base];
        VectorRef<ComponentType::I8, 16> bias = {Biases, 6};
        MultiplyAdd<half>(Weights::Load<ROWS>(source, 0, 32), x, bias);"""
    found = main(body, before="ByteAddressBuffer Biases;")["buffers"]
    assert [(each["name"], each["alignment"], each["least_size"]) for each in found] == [
        ("In", 128, 512),
        ("ResourceDescriptorHeap[base]", 128, 512),
        ("Biases", 1, 22),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("TileA::Load(In, base + group.y * 16 * pitch, pitch, ROWS);", {"base": 128, "pitch": 16}),
        ("TileA::Load(In, base * 2 + group.y * pitch * 2, pitch * 2, ROWS);", {"base": 64, "pitch": 64}),
        (LOAD.format("base * 128 + (n << 7) + ((pitch + 127) & ~127)"), {}),
        (LOAD.format("base + 4"), {"base + 4": 128}),
        (LOAD.format("base + 4 + group.x * pitch"), {"base + 4": 128, "pitch": 128}),
        (LOAD.format("(n < 2 ? base : pitch) + 4"), {"((n < 2) ? base : pitch) + 4": 128}),
        (LOAD.format("group.x * pitch / 2"), {"((SV_GroupID.x * pitch) / 2)": 128}),
        (LOAD.format("group.x * pitch * group.y"), {"pitch": 128}),
        (LOAD.format("(base + group.x * 128) % pitch"), {"((base + SV_GroupID.x * 128) % pitch)": 128}),
        (LOAD.format("group.x * 4"), {}),
        (LOAD.format("n ? base : pitch * 4"), {"base": 128, "pitch": 32}),
        (LOAD.format("n * pitch"), {"(n * pitch)": 128}),
        (LOAD.format("n * pitch") + LOAD.format("pitch"), {"pitch": 128}),
        ("for (uint at = base; at < n; at += pitch)" + LOAD.format("at"), {"base": 128, "pitch": 128}),
        (LOAD.format("WaveReadLaneFirst(In.Load(id * 4))"), {"In.Load(SV_GroupIndex * 4)": 128}),
        ("InterlockedAccumulate(Out, base, x);", {"base": 64}),
        ("TileA::Load(tile, base, pitch, ROWS);", {"base": 2, "pitch": 2}),
    ],
)
def test_run_time_values(body, expected):
    found = main(body, before="groupshared half tile[1024];")["values"]
    assert {each["value"]: each["multiple_of"] for each in found} == expected


def test_a_stored_stride_has_to_span_a_row():
    [value] = main("Sum::Splat(0).Store(Out, 0, pitch * 4, ROWS);")["values"]
    assert (value["value"], value["multiple_of"], value["at_least"]) == ("pitch", 4, 16)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (LOAD.format("base + group.x * 128"), []),
        (LOAD.format("base + 4"), []),
        (LOAD.format(64), [("offset", 128)]),
        (LOAD.format("base + group.x * 4"), [("offset", 128)]),
        (LOAD.format("n ? base : 32"), [("offset", 128)]),
        ("for (uint k = 0; k < n; k++)" + LOAD.format("base + k * 32"), [("offset", 128)]),
        ("TileA::Load(In, base, 36, ROWS);", [("stride", 16)]),
    ],
)
def test_no_values_suffice_where_the_shader_itself_breaks_an_alignment(body, expected):
    function = main(body)
    assert [(each["argument"], each["multiple_of"]) for each in function["misaligned"]] == expected
    assert function["values_suffice"] == (not expected)


def test_a_contract_is_among_the_duties():
    lines = [
        "let tiles = n // 16",
        "in In: f16[tiles, 16, 16]",
        "out Out: f32[n + 1, 4] strides pitch, 1",
        "assume n % 16 == 0 and pitch >= 4",
        "groups tiles",
    ]
    contract = main(LOAD.format(0), "".join(f"\n// hlsl-linalg: {line}" for line in lines))["contract"]
    assert contract == {
        "assumptions": ["n % 16 == 0", "pitch >= 4"],
        "groups": ["tiles"],
        "buffers": [
            {"name": "In", "holds": "f16[tiles, 16, 16]", "size": "tiles * 16 * 16 * 2"},
            {"name": "Out", "holds": "f32[n + 1, 4]", "size": "(((n + 1) - 1) * pitch + (4 - 1) * 1 + 1) * 4"},
        ],
        "definitions": {"tiles": "n // 16"},
    }
